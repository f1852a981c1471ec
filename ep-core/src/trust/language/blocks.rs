//! Converts parsed blocks into a [`TrustFile`], and checks their keys, values and references.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::fields::{ErrorCollector, Fields, Stage};
use super::syntax::{self, Block, ValueKind};
use super::{
    AuthorityContext, DecayCurve, PolicyBlock, TrustClaim, TrustDelegation, TrustErrorCode as Code,
    TrustFile, TrustRule,
};
use crate::base::visible::Quoted;
use crate::trust::{Rate, RuntimeDecision};

struct BlockReader<'a> {
    blocks: &'a [Block<'a>],
    errors: &'a ErrorCollector,
    subjects: BTreeSet<String>,
    /// Whether the file is in the compact form, which any `policy` block selects. In that form, a
    /// claim declares its own subject and needs no dates.
    is_compact: bool,
}

pub(super) fn read(blocks: &[Block<'_>], errors: &ErrorCollector) -> TrustFile {
    let is_compact = blocks.iter().any(|block| block.kind == "policy");
    let mut reader = BlockReader { blocks, errors, subjects: BTreeSet::new(), is_compact };
    reader.subjects = reader.subjects();
    reader.check_required_blocks();

    let claims = reader.read_all(
        "trust",
        "subject issuer score issued_at expires_at decay scope evidence",
        BlockReader::claim,
    );
    let proofs = reader.read_all(
        "proof",
        "subject required_score mode freshness allowed_issuers",
        BlockReader::proof,
    );
    let proof_indices = HashMap::<_, _>::from_iter(
        proofs.iter().enumerate().map(|(index, proof)| (format!("proof.{}", proof.name), index)),
    );
    let contexts =
        reader.read_all("authority_context", "action resource requires", |reader, name, fields| {
            reader.context(name, fields, &proof_indices)
        });
    let delegations = reader.read_all(
        "delegation",
        "from to issuer scope max_score expires_at transferable",
        BlockReader::delegation,
    );
    let policies = reader.read_all(
        "policy",
        "action require_trust on_below execution_policy emit subject freshness allowed_issuers mode rate",
        BlockReader::policy,
    );
    TrustFile {
        subjects: reader.subjects,
        claims,
        proofs,
        contexts,
        delegations,
        policies: policies.into_iter().flatten().collect(),
    }
}

impl<'a> BlockReader<'a> {
    /// Reads every block of one `kind`. `keys` lists its allowed keys, separated by spaces.
    fn read_all<T>(
        &self,
        kind: &str,
        keys: &str,
        read: impl Fn(&Self, &'a str, Fields<'a>) -> T,
    ) -> Vec<T> {
        let mut names = HashSet::new();
        let read = |block: &'a Block<'a>| {
            if !names.insert(&block.name) && kind != "trust" {
                let problem =
                    format_args!("there is already a {kind} called {}", Quoted(&block.name));
                self.errors.record(Stage::Repeats, Code::Duplicate, block.offset, problem);
            }
            read(self, &block.name, self.errors.fields(block.offset, &block.entries, keys))
        };
        self.blocks.iter().filter(|block| block.kind == kind).map(read).collect()
    }

    fn subjects(&self) -> BTreeSet<String> {
        let declared =
            self.read_all("subject", "type issuer domain metadata", |_, name, fields| {
                let _ = ["type", "issuer", "domain"].map(|key| fields.text(key));
                name.to_owned()
            });
        let claims = self.blocks.iter().filter(|block| self.is_compact && block.kind == "trust");
        let named =
            claims.flat_map(|block| &block.entries).filter_map(|entry| match &entry.value.form {
                ValueKind::Text(subject) if entry.key == "subject" && !subject.is_empty() => {
                    Some(subject.clone())
                }
                _ => None,
            });
        declared.into_iter().chain(named).collect()
    }

    fn check_required_blocks(&self) {
        let has = |kind| self.blocks.iter().any(|block| block.kind == kind);
        let required = [
            (!self.subjects.is_empty(), Code::MissingSubject, "it declares no subject"),
            (has("trust"), Code::MissingTrust, "it has no trust block"),
            (
                has("proof") || self.is_compact,
                Code::MissingProof,
                "it has no proof or policy block",
            ),
        ];
        for (_, code, problem) in required.into_iter().filter(|(holds, ..)| !holds) {
            self.errors.record(Stage::Presence, code, 0, problem);
        }
    }

    /// Returns `subject`, and records an error if the file does not declare it.
    fn declared(&self, subject: &str, offset: usize) -> String {
        if !self.subjects.contains(subject) {
            let problem = format_args!("the subject {} is not declared", Quoted(subject));
            self.errors.record(Stage::Structure, Code::InvalidReference, offset, problem);
        }
        subject.to_owned()
    }

    fn subject(&self, fields: Fields<'_>, key: &str) -> Option<String> {
        fields.text(key).map(|subject| self.declared(subject, fields.offset_of(key)))
    }

    fn claim(&self, name: &str, fields: Fields<'a>) -> TrustClaim {
        let subject =
            self.subject(fields, "subject").unwrap_or_else(|| self.declared(name, fields.offset));
        fields.require(if self.is_compact {
            "issuer score"
        } else {
            "issuer score issued_at expires_at"
        });
        let score = fields.score("score").unwrap_or(1.0);
        let issued_at = fields.timestamp("issued_at");
        let expires_at = fields.timestamp("expires_at");
        let is_in_order =
            issued_at.zip(expires_at).is_none_or(|(issued, expires)| issued < expires);
        fields.check("expires_at", is_in_order, "must be after `issued_at`");
        fields.list::<String>("evidence");
        TrustClaim {
            subject,
            issuer: fields.text("issuer").unwrap_or_default().to_owned(),
            score,
            issued_at,
            expires_at,
            curve: self.curve(fields, score),
            scope: fields.list("scope").unwrap_or_default(),
        }
    }

    fn curve(&self, claim: Fields<'a>, score: f64) -> Option<DecayCurve> {
        let decay = claim.get("decay")?;
        let (fields, model, half_life_key) = match &decay.form {
            ValueKind::Call(model, entries) => (
                self.errors.fields(decay.offset, entries, "halflife minimum"),
                Some(*model),
                "halflife",
            ),
            ValueKind::Nested(entries) => {
                let fields = self.errors.fields(decay.offset, entries, "model half_life minimum");
                fields.require("model");
                (fields, fields.text("model"), "half_life")
            }
            _ => {
                claim.check("decay", false, "must be a block, or like exponential(halflife = 6h)");
                return None;
            }
        };
        fields.require(half_life_key);
        let half_life = fields.duration(half_life_key);
        let minimum = fields.score("minimum").unwrap_or(0.0);
        fields.check(half_life_key, half_life.is_none_or(|time| !time.is_zero()), "cannot be zero");
        fields.check("minimum", minimum <= score, "cannot be above `score`");
        Some(DecayCurve { model: model?.to_owned(), half_life: half_life?, minimum })
    }

    fn proof(&self, name: &str, fields: Fields<'a>) -> TrustRule {
        fields.require("subject required_score mode");
        self.rule(name, fields, "required_score")
    }

    fn rule(&self, name: &str, fields: Fields<'a>, threshold: &str) -> TrustRule {
        TrustRule {
            name: name.to_owned(),
            subject: self.subject(fields, "subject"),
            required: fields.score(threshold).unwrap_or(1.0),
            mode: fields.text("mode").unwrap_or(TrustRule::MODE).to_owned(),
            freshness: fields.duration("freshness"),
            allowed_issuers: fields.list("allowed_issuers"),
            on_below: None,
            rate: None,
        }
    }

    fn context(
        &self,
        name: &str,
        fields: Fields<'a>,
        proofs: &HashMap<String, usize>,
    ) -> AuthorityContext {
        let proof = fields.text("requires").and_then(|required| {
            let index = proofs.get(required).copied();
            if index.is_none() {
                let problem = format_args!(
                    "{} is not proof.NAME, for a proof in this file",
                    Quoted(required)
                );
                self.errors.record(
                    Stage::Structure,
                    Code::InvalidReference,
                    fields.offset_of("requires"),
                    problem,
                );
            }
            index
        });
        AuthorityContext {
            name: name.to_owned(),
            action: fields.parsed("action"),
            resource: fields.text("resource").map(str::to_owned),
            proof,
        }
    }

    fn delegation(&self, name: &str, fields: Fields<'a>) -> TrustDelegation {
        fields.require("from to issuer scope max_score expires_at");
        TrustDelegation {
            name: name.to_owned(),
            from: self.subject(fields, "from").unwrap_or_default(),
            to: self.subject(fields, "to").unwrap_or_default(),
            issuer: fields.text("issuer").unwrap_or_default().to_owned(),
            scope: fields.list("scope").unwrap_or_default(),
            max_score: fields.score("max_score").unwrap_or(0.0),
            expires_at: fields.timestamp("expires_at"),
            is_transferable: fields.flag("transferable").unwrap_or(false),
        }
    }

    fn policy(&self, name: &str, fields: Fields<'a>) -> Option<PolicyBlock> {
        fields.require("action require_trust");
        for (key, only) in [("execution_policy", "gate"), ("emit", "execution_receipt")] {
            fields.check(
                key,
                fields.text(key).is_none_or(|given| given == only),
                format_args!("can only be {only}"),
            );
        }
        let on_below = fields.text("on_below").and_then(|word| {
            let decision = word.parse().ok().filter(|decision| *decision != RuntimeDecision::Allow);
            fields.check(
                "on_below",
                decision.is_some(),
                "must be throttle, step-up, escalate or deny",
            );
            decision
        });
        let rate = fields.text("rate").and_then(|text| {
            let rate = text
                .split_once('/')
                .and_then(|(count, time)| Rate::new(count.parse().ok()?, syntax::duration(time)?));
            fields.check(
                "rate",
                rate.is_some(),
                format_args!("must be like \"10/1m\", with a count from 1 to {}", Rate::MAX_COUNT),
            );
            rate
        });
        let rule = TrustRule { on_below, rate, ..self.rule(name, fields, "require_trust") };
        Some(PolicyBlock { action: fields.parsed("action")?, rule })
    }
}
