//! Anchors: signed lines that each cover all the text above them.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use sha3::{Digest as _, Sha3_256};

use crate::checking::MAX_ISSUES;
use crate::error::invalid;
use crate::markup::{BEGINS, Document, Fields, Kind, Node, look_alikes, walk};
use crate::{Algorithm, Edit, PrivateKey, PublicKey, Result};

const MAX_SIGNERS: usize = 16;

type Hash = [u8; 32];

/// What a new anchor says.
pub struct Anchoring<'k> {
    /// All of them sign. The first is its primary signer.
    pub keys: &'k [PrivateKey],
    /// What was done, such as `append`. It is not signed.
    pub operation: &'k str,
    /// Such as `20260725T143000Z`.
    pub time: Option<&'k str>,
    /// What becomes of earlier anchors that no longer fit the text above them.
    pub earlier: Earlier,
}

/// See [`Anchoring::earlier`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Earlier {
    /// They are an error, since the chain could never verify.
    MustFit,
    /// They stay.
    Kept,
    /// Every earlier anchor is removed, and the chain starts again.
    Removed,
}

/// What a chain must meet, besides its signatures.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChainRules {
    /// If there are any, each primary signer must be among them, as `ALG:FINGERPRINT`.
    pub trust_roots: Vec<String>,
    /// No anchor's time may sort before its parent's.
    pub require_monotonic_timestamps: bool,
    /// Text may follow the last anchor, though nothing covers it.
    #[serde(skip)]
    pub allow_trailing_text: bool,
}

/// How a file's anchors fared.
#[derive(Debug, Clone, Default)]
pub struct ChainReport {
    /// The primary signer of each anchor that is in the graph.
    pub signers: Vec<String>,
    /// A straight chain has one.
    pub tips: Vec<Tip>,
    /// It holds only if there is none.
    pub problems: Vec<String>,
}

/// An anchor that no other names as its parent.
#[derive(Debug, Clone, Serialize)]
pub struct Tip {
    /// Its id.
    pub anchor: String,
    /// Theirs.
    pub parents: Vec<String>,
}

pub(crate) struct Anchor<'a> {
    pub(crate) id: Hash,
    line: usize,
    parents: Vec<Hash>,
    /// Each with its signature.
    signers: Vec<(String, Vec<u8>)>,
    time: Option<&'a str>,
    signed: Vec<u8>,
}

impl<'a> Document<'a> {
    /// Checks every anchor: its place in the chain, the text above it, and each signature under `roots`.
    pub fn verify_chain(&self, roots: &[PublicKey], rules: &ChainRules) -> Result<ChainReport> {
        let (graph, mut problems) = self.graph();
        let mut times =
            HashMap::<_, _>::from_iter(graph.iter().map(|anchor| (anchor.id, anchor.time)));
        for anchor in &graph {
            let mut require =
                |holds: bool, problem| problems.extend((!holds).then_some((anchor.line, problem)));
            for (signer, signature) in &anchor.signers {
                match roots.iter().find(|root| root.is(signer)) {
                    Some(root) => {
                        require(root.verifies(&anchor.signed, signature), "a signature is wrong")
                    }
                    None => require(false, "a signer is not among the trust roots"),
                }
            }
            let is_listed =
                rules.trust_roots.iter().any(|root| root.eq_ignore_ascii_case(anchor.primary()));
            require(
                is_listed || rules.trust_roots.is_empty(),
                "its signer is not in the policy's trust_roots",
            );
            let latest = anchor.parents.iter().filter_map(|parent| *times.get(parent)?).max();
            // An undated anchor passes its ancestors' time on.
            times.insert(anchor.id, anchor.time.max(latest));
            let is_in_order = anchor.time.is_none_or(|time| Some(time) >= latest);
            require(
                is_in_order || !rules.require_monotonic_timestamps,
                "its time is before its parent's",
            );
        }
        problems.extend(
            self.payloads()?
                .1
                .into_iter()
                .map(|line| (line, "the text above this anchor has changed")),
        );

        let has_strays =
            |node: &&Node<'_>| matches!(node.kind, Kind::Chain(fields) if fields.have_strays());
        problems.extend(
            self.nodes
                .iter()
                .filter(has_strays)
                .map(|node| (node.line, "this anchor has words that nothing covers")),
        );

        let is_an_anchor = |node: &&Node<'_>| matches!(node.kind, Kind::Chain(_));
        let after = self.nodes.iter().rev().take_while(|node| !is_an_anchor(node));
        let trailing = after
            .filter(|node| !matches!(node.kind, Kind::Empty))
            .last()
            .filter(|_| !rules.allow_trailing_text && !graph.is_empty());
        problems.extend(
            trailing.map(|node| {
                (node.line, "no anchor covers the text or the blank lines from here on")
            }),
        );
        problems.sort_unstable();
        let mut problems = Vec::from_iter(
            problems
                .iter()
                .take(MAX_ISSUES)
                .map(|(line, problem)| format!("line {line}: {problem}")),
        );
        problems.extend(graph.is_empty().then(|| "it has no sound anchor".to_owned()));

        let parents = HashSet::<_>::from_iter(graph.iter().flat_map(|anchor| &anchor.parents));
        let tip = |anchor: &Anchor<'_>| Tip {
            anchor: const_hex::encode(anchor.id),
            parents: anchor.parents.iter().map(const_hex::encode).collect(),
        };
        Ok(ChainReport {
            signers: graph.iter().map(|anchor| anchor.primary().to_owned()).collect(),
            tips: graph.iter().filter(|anchor| !parents.contains(&anchor.id)).map(tip).collect(),
            problems,
        })
    }

    /// Adds an anchor at the end, whose parent is the last before it.
    pub fn anchor(&self, how: &Anchoring<'_>) -> Result<Edit> {
        let is_kept = |node: &&Node<'_>| {
            how.earlier != Earlier::Removed || !matches!(node.kind, Kind::Chain(_))
        };
        let mut edit = Edit { changed: 1, ..Edit::default() };
        edit.text.push(
            [self.bom].into_iter().chain(self.nodes.iter().filter(is_kept).map(|node| node.raw)),
        )?;
        edit.text.end_line(self.newline)?;

        let above = edit.text();
        let above = Document::parse(&above, self.separators)?;
        let ((payload, broken), (graph, mut problems)) = (above.payloads()?, above.graph());
        problems.extend(
            broken.into_iter().map(|line| (line, "the text above this anchor has changed")),
        );
        if let Some((line, problem)) = problems.first().filter(|_| how.earlier != Earlier::Kept) {
            return Err(invalid(format_args!(
                "{problem}, so no later one can verify. Remove it, or restart the chain"
            ))
            .at(*line));
        }
        if let [only @ Node { kind: Kind::Plain, .. }] = above.nodes.as_slice()
            && let Some((line, _)) = look_alikes(only, BEGINS).next()
        {
            return Err(
                invalid("this BEGIN has other separators. Give the file's language").at(line)
            );
        }
        let has_a_space =
            [how.operation].iter().chain(&how.time).any(|text| text.contains(char::is_whitespace));
        if !(1..=MAX_SIGNERS).contains(&how.keys.len()) || has_a_space {
            return Err(invalid(format_args!(
                "an anchor has from 1 to {MAX_SIGNERS} keys, and no space in its operation or time"
            )));
        }
        let parent = graph.last().map(|anchor| anchor.id);
        let signers = Vec::from_iter(how.keys.iter().map(|key| key.public().to_string()));
        let signed = signed_bytes(parent.as_slice(), &signers, how.time, &payload);
        let signatures = how
            .keys
            .iter()
            .map(|key| key.sign(&signed).map(const_hex::encode))
            .collect::<Result<Vec<_>>>()?;
        let all = |each: &[String]| (each.len() > 1).then(|| each.join(","));
        let fields = [
            ("mut", Some(how.operation.to_owned())),
            ("parents", parent.map(const_hex::encode)),
            ("payload", Some(const_hex::encode(payload))),
            ("sig", signatures.first().cloned()),
            ("signer", signers.first().cloned()),
            ("signers", all(&signers)),
            ("sigs", all(&signatures)),
            ("ts", how.time.map(str::to_owned)),
        ];
        let fields =
            Fields::written(fields.into_iter().filter_map(|(key, value)| Some((key, value?))));
        edit.text.push([&*self.separators.line(format_args!("CHAIN{fields}")), self.newline])?;
        Ok(edit)
    }

    /// The anchors that have a place in the chain, and the line of each that is amiss, with why.
    pub(crate) fn graph(&self) -> (Vec<Anchor<'a>>, Vec<(usize, &'static str)>) {
        let (mut graph, mut problems, mut ids) = (Vec::new(), Vec::new(), HashSet::new());
        for (node, depth) in walk(&self.nodes, Node::is_clear) {
            let Kind::Chain(fields) = node.kind else { continue };
            let mut note = |problem| problems.push((node.line, problem));
            match Anchor::read(fields, node.line) {
                None => note("this anchor is malformed"),
                Some(anchor) if !anchor.parents.iter().all(|parent| ids.contains(parent)) => {
                    note("its parent is not above it")
                }
                Some(anchor) if !ids.insert(anchor.id) => note("it repeats an earlier anchor"),
                Some(anchor) => graph.push(anchor),
            }
            if depth > 0 {
                note("an anchor inside a block covers nothing");
            }
        }
        (graph, problems)
    }

    /// The payload of an anchor at the end, and the lines of those whose payload is wrong.
    fn payloads(&self) -> Result<(Hash, Vec<usize>)> {
        let (mut above, mut broken) = (Sha3_256::new_with_prefix(self.bom), Vec::new());
        for node in &self.nodes {
            if let Kind::Chain(fields) = node.kind
                && fields.get("payload") != Some(&const_hex::encode(above.clone().finalize()))
            {
                broken.push(node.line);
            }
            self.write_canon(std::slice::from_ref(node), &mut |piece| above.update(piece))?;
        }
        Ok((above.finalize().into(), broken))
    }
}

impl<'a> Anchor<'a> {
    fn read(fields: Fields<'a>, line: usize) -> Option<Self> {
        let is_hex = |text: &&str| text.bytes().all(|digit| digit.is_ascii_hexdigit());
        let hash =
            |text: &str| const_hex::decode_to_array::<_, 32>(Some(text).filter(is_hex)?).ok();
        let signer = |text: &str| {
            let text = text.to_ascii_lowercase();
            let (algorithm, fingerprint) = text.split_once(':')?;
            algorithm
                .parse::<Algorithm>()
                .ok()
                .filter(|algorithm| *algorithm != Algorithm::MlKem)
                .and(hash(fingerprint))
                .map(|_| text.clone())
        };
        let (names, signatures) = match fields.get("signers") {
            Some(names) => {
                (Vec::from_iter(names.split(',')), Vec::from_iter(fields.get("sigs")?.split(',')))
            }
            None => (vec![fields.get("signer")?], vec![fields.get("sig")?]),
        };
        (names.len() == signatures.len() && names.len() <= MAX_SIGNERS).then_some(())?;
        let names = names.into_iter().map(signer).collect::<Option<Vec<_>>>()?;
        let signatures =
            signatures.into_iter().map(|text| const_hex::decode(Some(text).filter(is_hex)?).ok());
        let parents = fields
            .get("parents")
            .unwrap_or_default()
            .split(',')
            .filter(|parent| !parent.is_empty());
        let (parents, time) = (parents.map(hash).collect::<Option<Vec<_>>>()?, fields.get("ts"));
        let signed = signed_bytes(&parents, &names, time, &hash(fields.get("payload")?)?);
        let id = Sha3_256::new_with_prefix(&signed)
            .chain_update(fields.get("mut").unwrap_or_default())
            .finalize()
            .into();
        let signers = names
            .into_iter()
            .zip(signatures)
            .map(|(name, signature)| Some((name, signature?)))
            .collect::<Option<_>>()?;
        Some(Self { id, line, parents, signers, time, signed })
    }

    pub(crate) fn primary(&self) -> &str {
        self.signers.first().map_or("", |(signer, _)| signer)
    }
}

fn signed_bytes(
    parents: &[Hash],
    signers: &[String],
    time: Option<&str>,
    payload: &Hash,
) -> Vec<u8> {
    [
        parents.as_flattened(),
        signers.concat().as_bytes(),
        time.unwrap_or_default().as_bytes(),
        payload,
    ]
    .concat()
}
