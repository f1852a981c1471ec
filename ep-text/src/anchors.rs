//! Anchors: signed `CHAIN` lines that each cover all the text above them.
//!
//! An anchor holds a hash of that text (its payload) and the ids of its parent anchors, so a file's
//! anchors form a chain. This module adds anchors and verifies chains.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use sha3::{Digest as _, Sha3_256};

use crate::error::invalid;
use crate::markup::{BEGIN_KEYWORDS, Document, Fields, Kind, Node, find_foreign_directives, walk};
use crate::verify::MAX_ISSUES;
use crate::{Algorithm, Edit, PrivateKey, PublicKey, Result};

const MAX_SIGNERS: usize = 16;

const TEXT_CHANGED: &str = "the text above this anchor has changed";

type Hash = [u8; 32];

/// Options for adding an anchor.
pub struct AnchorOptions<'k> {
    /// The keys that sign the anchor. The first is the primary signer.
    pub keys: &'k [PrivateKey],
    /// The operation to record, such as `append`. The signatures do not cover it.
    pub operation: &'k str,
    /// The timestamp to record, such as `20260725T143000Z`.
    pub time: Option<&'k str>,
    /// What to do if the file's existing anchors are malformed or do not match its text.
    pub earlier: EarlierAnchors,
}

/// How adding an anchor treats the anchors that a file already has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EarlierAnchors {
    /// Fail if any of them is broken, since the chain could never verify.
    RequireValid,
    /// Keep them, even if they are broken.
    Keep,
    /// Remove them all, and start a new chain.
    Remove,
}

/// Requirements that a chain must meet in addition to having valid signatures.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChainRules {
    /// The allowed primary signers, each as `ALG:FINGERPRINT`. An empty list allows any.
    pub trust_roots: Vec<String>,
    /// Reject an anchor whose timestamp sorts before its parent's.
    pub require_monotonic_timestamps: bool,
    /// Accept text after the last anchor, although no signature covers it.
    #[serde(skip)]
    pub allow_trailing_text: bool,
}

/// The result of verifying a file's anchors.
#[derive(Debug, Clone, Default)]
pub struct ChainReport {
    /// The primary signer of each anchor in the chain.
    pub signers: Vec<String>,
    /// The ends of the chain. A chain without forks has exactly one.
    pub tips: Vec<Tip>,
    /// The problems found. The chain is valid only if this is empty.
    pub problems: Vec<String>,
}

/// An anchor that no other names as its parent.
#[derive(Debug, Clone, Serialize)]
pub struct Tip {
    /// The anchor's id, in hex.
    pub anchor: String,
    /// The ids of its parents, in hex.
    pub parents: Vec<String>,
}

/// A parsed `CHAIN` line.
pub(crate) struct Anchor<'a> {
    pub(crate) id: Hash,
    line: usize,
    parents: Vec<Hash>,
    /// Each signer's name (`ALG:FINGERPRINT`) and signature.
    signers: Vec<(String, Vec<u8>)>,
    time: Option<&'a str>,
    /// The bytes that the signatures cover.
    signed: Vec<u8>,
}

impl<'a> Document<'a> {
    /// Verifies every anchor: its parents, the hash of the text above it, and its signatures.
    /// Each signer must be one of `roots`.
    pub fn verify_chain(&self, roots: &[PublicKey], rules: &ChainRules) -> Result<ChainReport> {
        let (chain, mut problems) = self.read_chain();
        let mut times =
            HashMap::<_, _>::from_iter(chain.iter().map(|anchor| (anchor.id, anchor.time)));
        for anchor in &chain {
            let mut require = |is_met: bool, problem| {
                if !is_met {
                    problems.push((anchor.line, problem));
                }
            };
            for (signer, signature) in &anchor.signers {
                match roots.iter().find(|root| root.has_name(signer)) {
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
            // An anchor without a timestamp inherits the latest one among its ancestors.
            times.insert(anchor.id, anchor.time.max(latest));
            let is_in_order = anchor.time.is_none_or(|time| Some(time) >= latest);
            require(
                is_in_order || !rules.require_monotonic_timestamps,
                "its time is before its parent's",
            );
        }
        let (_, broken_lines) = self.check_payloads()?;
        problems.extend(broken_lines.into_iter().map(|line| (line, TEXT_CHANGED)));

        for node in &self.nodes {
            if matches!(node.kind, Kind::Chain(fields) if fields.has_stray_tokens()) {
                problems.push((node.line, "this anchor has words that nothing covers"));
            }
        }

        let after_last_anchor =
            self.nodes.iter().rev().take_while(|node| !matches!(node.kind, Kind::Chain(_)));
        let first_uncovered =
            after_last_anchor.filter(|node| !matches!(node.kind, Kind::Empty)).last();
        if let Some(node) = first_uncovered
            && !rules.allow_trailing_text
            && !chain.is_empty()
        {
            problems.push((node.line, "no anchor covers the text or the blank lines from here on"));
        }

        problems.sort_unstable();
        let mut problems: Vec<_> = problems
            .iter()
            .take(MAX_ISSUES)
            .map(|(line, problem)| format!("line {line}: {problem}"))
            .collect();
        if chain.is_empty() {
            problems.push("it has no sound anchor".to_owned());
        }

        let parents = HashSet::<_>::from_iter(chain.iter().flat_map(|anchor| &anchor.parents));
        let tip = |anchor: &Anchor<'_>| Tip {
            anchor: const_hex::encode(anchor.id),
            parents: anchor.parents.iter().map(const_hex::encode).collect(),
        };
        Ok(ChainReport {
            signers: chain.iter().map(|anchor| anchor.primary().to_owned()).collect(),
            tips: chain.iter().filter(|anchor| !parents.contains(&anchor.id)).map(tip).collect(),
            problems,
        })
    }

    /// Appends an anchor to the document. Its parent is the last anchor already in the chain.
    pub fn anchor(&self, options: &AnchorOptions<'_>) -> Result<Edit> {
        let is_kept = |node: &&Node<'_>| {
            options.earlier != EarlierAnchors::Remove || !matches!(node.kind, Kind::Chain(_))
        };
        let mut edit = Edit { changed: 1, ..Edit::default() };
        edit.text.push(
            [self.bom].into_iter().chain(self.nodes.iter().filter(is_kept).map(|node| node.raw)),
        )?;
        edit.text.end_line(self.newline)?;

        let above = edit.text();
        let above = Document::parse(&above, self.separators)?;
        let (payload, broken_lines) = above.check_payloads()?;
        let (chain, mut problems) = above.read_chain();
        problems.extend(broken_lines.into_iter().map(|line| (line, TEXT_CHANGED)));
        if let Some((line, problem)) = problems.first()
            && options.earlier != EarlierAnchors::Keep
        {
            return Err(invalid(format_args!(
                "{problem}, so no later one can verify. Remove it, or restart the chain"
            ))
            .at_line(*line));
        }
        if let [only @ Node { kind: Kind::Plain, .. }] = above.nodes.as_slice()
            && let Some((line, _)) = find_foreign_directives(only, BEGIN_KEYWORDS).next()
        {
            return Err(
                invalid("this BEGIN has other separators. Give the file's language").at_line(line)
            );
        }
        let has_a_space = [options.operation]
            .iter()
            .chain(&options.time)
            .any(|text| text.contains(char::is_whitespace));
        if !(1..=MAX_SIGNERS).contains(&options.keys.len()) || has_a_space {
            return Err(invalid(format_args!(
                "an anchor has from 1 to {MAX_SIGNERS} keys, and no space in its operation or time"
            )));
        }
        let parent = chain.last().map(|anchor| anchor.id);
        let signers = Vec::from_iter(options.keys.iter().map(|key| key.public().to_string()));
        let signed = signed_bytes(parent.as_slice(), &signers, options.time, &payload);
        let signatures = options
            .keys
            .iter()
            .map(|key| key.sign(&signed).map(const_hex::encode))
            .collect::<Result<Vec<_>>>()?;
        // The `signers` and `sigs` fields are written only if there are several signers.
        let join_if_several = |items: &[String]| (items.len() > 1).then(|| items.join(","));
        let fields = [
            ("mut", Some(options.operation.to_owned())),
            ("parents", parent.map(const_hex::encode)),
            ("payload", Some(const_hex::encode(payload))),
            ("sig", signatures.first().cloned()),
            ("signer", signers.first().cloned()),
            ("signers", join_if_several(&signers)),
            ("sigs", join_if_several(&signatures)),
            ("ts", options.time.map(str::to_owned)),
        ];
        let fields =
            Fields::canonical(fields.into_iter().filter_map(|(key, value)| Some((key, value?))));
        edit.text
            .push([&*self.separators.format_line(format_args!("CHAIN{fields}")), self.newline])?;
        Ok(edit)
    }

    /// Returns the anchors that form the chain, and the line and description of each problem.
    ///
    /// An anchor is left out if it is malformed, is a duplicate, or has a parent that is not above
    /// it.
    pub(crate) fn read_chain(&self) -> (Vec<Anchor<'a>>, Vec<(usize, &'static str)>) {
        let mut chain = Vec::new();
        let mut problems = Vec::new();
        let mut ids = HashSet::new();
        for (node, depth) in walk(&self.nodes, Node::is_clear) {
            let Kind::Chain(fields) = node.kind else { continue };
            let mut note = |problem| problems.push((node.line, problem));
            match Anchor::read(fields, node.line) {
                None => note("this anchor is malformed"),
                Some(anchor) if !anchor.parents.iter().all(|parent| ids.contains(parent)) => {
                    note("its parent is not above it")
                }
                Some(anchor) if !ids.insert(anchor.id) => note("it repeats an earlier anchor"),
                Some(anchor) => chain.push(anchor),
            }
            if depth > 0 {
                note("an anchor inside a block covers nothing");
            }
        }
        (chain, problems)
    }

    /// Returns the payload hash for a new anchor at the end of the document, and the lines of the
    /// anchors whose payload does not match the text above them.
    fn check_payloads(&self) -> Result<(Hash, Vec<usize>)> {
        let mut above = Sha3_256::new_with_prefix(self.bom);
        let mut broken = Vec::new();
        for node in &self.nodes {
            if let Kind::Chain(fields) = node.kind
                && fields.get("payload") != Some(&const_hex::encode(above.clone().finalize()))
            {
                broken.push(node.line);
            }
            self.write_canonical(std::slice::from_ref(node), &mut |piece| above.update(piece))?;
        }
        Ok((above.finalize().into(), broken))
    }
}

impl<'a> Anchor<'a> {
    /// Parses the fields of a `CHAIN` line. Returns `None` if they are malformed.
    fn read(fields: Fields<'a>, line: usize) -> Option<Self> {
        let is_hex = |text: &&str| text.bytes().all(|digit| digit.is_ascii_hexdigit());
        let hash =
            |text: &str| const_hex::decode_to_array::<_, 32>(Some(text).filter(is_hex)?).ok();
        let signer = |text: &str| {
            let text = text.to_ascii_lowercase();
            let (algorithm, fingerprint) = text.split_once(':')?;
            let can_sign = algorithm.parse::<Algorithm>().ok()? != Algorithm::MlKem;
            (can_sign && hash(fingerprint).is_some()).then_some(text)
        };
        let (names, signatures) = match fields.get("signers") {
            Some(names) => {
                (Vec::from_iter(names.split(',')), Vec::from_iter(fields.get("sigs")?.split(',')))
            }
            None => (vec![fields.get("signer")?], vec![fields.get("sig")?]),
        };
        if names.len() != signatures.len() || names.len() > MAX_SIGNERS {
            return None;
        }
        let names = names.into_iter().map(signer).collect::<Option<Vec<_>>>()?;
        let signatures =
            signatures.into_iter().map(|text| const_hex::decode(Some(text).filter(is_hex)?).ok());
        let parents = fields
            .get("parents")
            .unwrap_or_default()
            .split(',')
            .filter(|parent| !parent.is_empty());
        let parents = parents.map(hash).collect::<Option<Vec<_>>>()?;
        let time = fields.get("ts");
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

/// Builds the message that an anchor's signers sign.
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
