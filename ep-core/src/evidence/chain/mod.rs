//! `EP-AEC-v1`: several pieces of evidence that must all concern one action, and together meet the
//! relying party's rule. The bundle is unsigned, and its own `requirement` counts for nothing.

mod profile;

use std::collections::HashSet;

pub use profile::{Freshness, QuorumProfile, ReceiptProfile, RegistryEntry};
use serde::Deserialize;

use super::requirement::{Dialect, Malformed};
use super::shape::{self, Bounds};
use super::verdict::require;
use super::{Signer, Statement, Verdict};
use crate::base::visible::Quoted;
use crate::{Digest, Json, Timestamp, object};

pub(super) const VERSION: &str = "EP-AEC-v1";
pub(super) const BOUNDS: Bounds = Bounds { values: 50_000, bytes: 1 << 20 };
const MAX_COMPONENTS: usize = 64;

/// The relying party's rule, and what it takes for each built-in type to count.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Rule {
    /// Such as `ep-receipt AND (ep-quorum OR policy)`. The operators rank alike, from the left.
    pub requirement: String,
    /// Without it, no trust receipt counts.
    #[serde(rename = "ep-receipt")]
    pub receipt: Option<ReceiptProfile>,
    /// Without it, no quorum counts.
    #[serde(rename = "ep-quorum")]
    pub quorum: Option<QuorumProfile>,
}

/// A chain that meets the rule.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Satisfied {
    /// The action that it is for.
    pub action: Json,
    /// Every component, whether or not it counted.
    pub components: Vec<Component>,
}

/// One piece of a chain.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Component {
    /// Its type.
    pub kind: String,
    /// What it says, if it is valid and for the chain's action. Otherwise, why it does not count.
    pub counted: Result<Statement, String>,
}

/// Checks that `chain` meets `rule` for the action whose digest is `expected`, at the time `now`.
///
/// `custom` is given a type that is not built in, with its evidence. If that verifies, it returns
/// what the evidence says, with the `action_hash` that it is for.
pub fn verify(
    chain: &Json,
    expected: Digest,
    rule: &Rule,
    now: Option<Timestamp>,
    custom: impl Fn(&str, &Json) -> Option<Statement>,
) -> Verdict<Satisfied> {
    Verdict::of(&["structure", "expected_action", "declared_digest", "requirement"], |checks| {
        let chain = checks.note("structure", chain.in_profile().map_err(malformed))?;
        checks.note("structure", check_structure(&chain).map_err(malformed))?;
        let action = chain.get("action");
        checks.require(
            "expected_action",
            Digest::of_json(action) == expected,
            "expected_action_mismatch",
        )?;
        let declared = shape::given(chain.get("action_digest"));
        checks.require(
            "declared_digest",
            declared.is_none_or(|digest| shape::loose_digest(digest) == Some(expected)),
            "declared_digest_mismatch",
        )?;

        let component = |component: &Json| {
            let kind = component.get("type").as_str().unwrap_or_default();
            let counted =
                rule.judge(kind, component.get("evidence"), now, &custom).and_then(|says| {
                    require(says.action_hash == Some(expected), "it is for another action")
                        .map(|()| says)
                });
            Component { kind: kind.to_owned(), counted }
        };
        let components = Vec::from_iter(chain.get("components").items().iter().map(component));
        let counts =
            |kind: &str| components.iter().any(|part| part.kind == kind && part.counted.is_ok());
        let met = checks.note(
            "requirement",
            Dialect::Chain.evaluate(&rule.requirement, counts).ok_or(Malformed),
        )?;
        let faults = components.iter().filter_map(|part| {
            Some(format!("; {}: {}", Quoted(&part.kind), part.counted.as_ref().err()?))
        });
        checks.require(
            "requirement",
            met,
            format_args!("requirement_not_met{}", String::from_iter(faults)),
        );
        Some(Satisfied { action: action.clone(), components })
    })
}

fn check_structure(chain: &Json) -> Result<(), String> {
    BOUNDS.check(chain)?;
    shape::version(chain, VERSION)?;
    require(chain.get("action").as_object().is_some(), "`action` is not an object")?;
    let fits = (1..=MAX_COMPONENTS).contains(&chain.get("components").items().len());
    require(fits, format_args!("`components` is not an array of 1 to {MAX_COMPONENTS} items"))
}

fn malformed(problem: impl std::fmt::Display) -> String {
    format!("malformed_chain: {problem}")
}

impl Rule {
    fn judge(
        &self,
        kind: &str,
        evidence: &Json,
        now: Option<Timestamp>,
        custom: impl Fn(&str, &Json) -> Option<Statement>,
    ) -> Result<Statement, String> {
        const NO_PROFILE: &str = "the rule has no profile for this type, or no time was given";
        let named = (1..=128).contains(&kind.len())
            && kind.chars().all(|c| Dialect::Chain.is_name_character(c));
        require(named && evidence.as_object().is_some(), "it has no `type`, or no `evidence`")?;
        match kind {
            "ep-receipt" => {
                let (profile, now) = self.receipt.as_ref().zip(now).ok_or(NO_PROFILE)?;
                profile.verify(evidence, now)
            }
            "ep-quorum" => {
                let (profile, now) = self.quorum.as_ref().zip(now).ok_or(NO_PROFILE)?;
                profile.verify(evidence, now)
            }
            "ep-platform-attestation" => Err("platform attestation is not implemented".to_owned()),
            _ => Ok(custom(kind, evidence).ok_or("no verifier of this type accepts it")?),
        }
    }
}

/// The leave is as old as the oldest part that counted, and lasts as long as they all do.
impl From<Satisfied> for Statement {
    fn from(Satisfied { action, components }: Satisfied) -> Self {
        let (kinds, parts): (Vec<_>, Vec<_>) =
            components.into_iter().filter_map(|part| Some((part.kind, part.counted.ok()?))).unzip();
        let dissent = Vec::from_iter(
            parts
                .iter()
                .flat_map(|part| part.facts.get("not_approved_by"))
                .flat_map(Json::items)
                .cloned(),
        );
        let policy_hash = parts.first().and_then(|first| first.policy_hash);
        let mut whole = Self {
            grants: true,
            at: parts.iter().map(|part| part.at).min().flatten(),
            expires_at: parts.iter().filter_map(|part| part.expires_at).min(),
            policy_hash: policy_hash
                .filter(|_| parts.iter().all(|part| part.policy_hash == policy_hash)),
            facts: object! { "counted": Json::from_iter(kinds), "not_approved_by": Json::from_iter(dissent) },
            ..Self::default()
        };
        let (mut people, mut keys) = (HashSet::new(), HashSet::new());
        for part in parts {
            let is_new = |signer: &Signer| {
                people.insert(signer.approver.clone()) & keys.insert(signer.key_id.clone())
            };
            whole.approvals.extend(part.approvals.into_iter().filter(is_new));
            whole.audience.extend(part.audience);
            whole.rests_on.extend(part.rests_on);
        }
        whole.audience.dedup();
        whole.about(&action)
    }
}
