//! `EP-AEC-v1`: an evidence chain, which bundles several pieces of evidence about one action.
//!
//! Together the pieces must satisfy the relying party's rule. The bundle is unsigned, so its own
//! `requirement` member is ignored.

mod profile;

use std::collections::HashSet;

pub use profile::{Freshness, QuorumProfile, ReceiptProfile, RegistryEntry};
use serde::Deserialize;

use super::requirement::{Dialect, Malformed};
use super::shape::{self, SizeLimits};
use super::verdict::require;
use super::{FormatVerdict, Statement, VerifiedApprover};
use crate::base::visible::Quoted;
use crate::{Digest, Json, Timestamp, object};

pub(super) const VERSION: &str = "EP-AEC-v1";
pub(super) const SIZE_LIMITS: SizeLimits = SizeLimits { values: 50_000, bytes: 1 << 20 };
const MAX_COMPONENTS: usize = 64;

/// The relying party's rule, and the conditions under which each built-in type of evidence counts.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct ChainRule {
    /// An expression such as `ep-receipt AND (ep-quorum OR policy)`. The operators have equal
    /// precedence, and group from the left.
    pub requirement: String,
    /// The conditions for trust receipts. If `None`, no trust receipt counts.
    #[serde(rename = "ep-receipt")]
    pub receipt: Option<ReceiptProfile>,
    /// The conditions for quorums. If `None`, no quorum counts.
    #[serde(rename = "ep-quorum")]
    pub quorum: Option<QuorumProfile>,
}

/// A chain that meets the rule.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SatisfiedChain {
    /// The action that the chain is about.
    pub action: Json,
    /// Every component, whether or not it counted.
    pub components: Vec<Component>,
}

/// One piece of a chain.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Component {
    /// The component's type, such as `ep-receipt`.
    pub kind: String,
    /// The component's statement, if it is valid and about the chain's action. Otherwise, the
    /// reason that it does not count.
    pub counted: Result<Statement, String>,
}

/// Checks that `chain` meets `rule` for the action whose digest is `expected`, at the time `now`.
///
/// `custom` verifies components whose type is not built in. Given the type and the evidence, it
/// returns the evidence's statement, with its `action_hash`, or `None` if the evidence is invalid.
pub fn verify(
    chain: &Json,
    expected: Digest,
    rule: &ChainRule,
    now: Option<Timestamp>,
    custom: impl Fn(&str, &Json) -> Option<Statement>,
) -> FormatVerdict<SatisfiedChain> {
    FormatVerdict::of(
        &["structure", "expected_action", "declared_digest", "requirement"],
        |checks| {
            let chain = checks.record("structure", chain.in_profile().map_err(malformed))?;
            checks.record("structure", check_structure(&chain).map_err(malformed))?;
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
                let counted = rule.verify_component(kind, component.get("evidence"), now, &custom);
                let counted = counted.and_then(|statement| {
                    require(statement.action_hash == Some(expected), "it is for another action")?;
                    Ok(statement)
                });
                Component { kind: kind.to_owned(), counted }
            };
            let components = Vec::from_iter(chain.get("components").items().iter().map(component));
            let counts = |kind: &str| {
                components.iter().any(|part| part.kind == kind && part.counted.is_ok())
            };
            let met = checks.record(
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
            Some(SatisfiedChain { action: action.clone(), components })
        },
    )
}

fn check_structure(chain: &Json) -> Result<(), String> {
    SIZE_LIMITS.check(chain)?;
    shape::version(chain, VERSION)?;
    require(chain.get("action").as_object().is_some(), "`action` is not an object")?;
    let fits = (1..=MAX_COMPONENTS).contains(&chain.get("components").items().len());
    require(fits, format_args!("`components` is not an array of 1 to {MAX_COMPONENTS} items"))
}

fn malformed(problem: impl std::fmt::Display) -> String {
    format!("malformed_chain: {problem}")
}

impl ChainRule {
    fn verify_component(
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

/// The authorization dates from the oldest component that counted, and expires when the first of
/// them does.
impl From<SatisfiedChain> for Statement {
    fn from(SatisfiedChain { action, components }: SatisfiedChain) -> Self {
        let (kinds, parts): (Vec<_>, Vec<_>) =
            components.into_iter().filter_map(|part| Some((part.kind, part.counted.ok()?))).unzip();
        let dissent = Vec::from_iter(
            parts
                .iter()
                .flat_map(|part| part.facts.get("not_approved_by"))
                .flat_map(Json::items)
                .cloned(),
        );
        let first_policy = parts.first().and_then(|first| first.policy_hash);
        let same_policy = parts.iter().all(|part| part.policy_hash == first_policy);
        let mut whole = Self {
            grants: true,
            at: parts.iter().map(|part| part.at).min().flatten(),
            expires_at: parts.iter().filter_map(|part| part.expires_at).min(),
            policy_hash: if same_policy { first_policy } else { None },
            facts: object! { "counted": Json::from_iter(kinds), "not_approved_by": Json::from_iter(dissent) },
            ..Self::default()
        };
        let mut people = HashSet::new();
        let mut keys = HashSet::new();
        for part in parts {
            let is_new = |signer: &VerifiedApprover| {
                // `&` instead of `&&`, so that both sets are always updated.
                people.insert(signer.approver.clone()) & keys.insert(signer.key_id.clone())
            };
            whole.approvals.extend(part.approvals.into_iter().filter(is_new));
            whole.audience.extend(part.audience);
            whole.depends_on.extend(part.depends_on);
        }
        whole.audience.dedup();
        whole.about(&action)
    }
}
