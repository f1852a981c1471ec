//! The `isnad` primitive: checks and grades a chain of delegations.
//!
//! An isnad is the protocol's name for such a chain, from a root authority to the agent that acts.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Failures, Output, WrittenTime, is_a_score, merge, with_verdict};
use crate::Json;
use crate::base::Score;
use crate::trust::source::MAX_HOPS;
use crate::trust::{ChainContinuity, ChainGrade, TrustPattern, canonical};

/// A chain of delegations, root first, and the limits to check it against.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Isnad {
    pub(crate) chain_id: Option<String>,
    pub(crate) root_authority: String,
    pub(crate) requested_action: String,
    pub(crate) current_time: WrittenTime,
    pub(crate) links: Vec<Link>,
    /// The agent that acts. It must be the subject of the last link.
    pub(crate) caller: Option<String>,
    pub(crate) max_length: Option<usize>,
    #[serde(default)]
    pub(crate) min_link_trust: Score,
    pub(crate) trusted_authorities: Option<Vec<String>>,
    #[serde(default)]
    pub(crate) enforce_monotonic: bool,
    #[serde(default)]
    pub(crate) attenuation: Attenuation,
}

/// One delegation: `issuer` gives `subject` an `amount` of trust within `scope`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Link {
    #[serde(default)]
    pub(crate) issuer: String,
    #[serde(default)]
    pub(crate) subject: String,
    pub(crate) amount: f64,
    pub(crate) scope: Vec<TrustPattern>,
    pub(crate) expires_at: WrittenTime,
    pub(crate) proof_refs: Option<Vec<String>>,
    pub(crate) transferable: Option<bool>,
    #[serde(default)]
    pub(crate) revoked: bool,
}

/// How the links' amounts combine into the chain's trust. Using only the last amount is not
/// offered, because a strong link could then hide a weak one before it.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Attenuation {
    #[default]
    Product,
    Min,
}

impl Isnad {
    /// Returns the chain's continuity, and the failed checks.
    pub(crate) fn check(&self) -> (ChainContinuity, Failures) {
        let max_length = self.max_length.unwrap_or(MAX_HOPS);
        let first = self.links.first();
        let last = self.links.last();
        let mut checks = Failures::default();
        checks.require(first.is_some(), "ISNAD_BROKEN_LINK", "it has no links");
        checks.require(
            self.links.len() <= max_length,
            "ISNAD_TOO_LONG",
            format_args!("it has more than {max_length} links"),
        );
        checks.require(
            first.is_none_or(|link| link.issuer == self.root_authority),
            "ISNAD_ROOT_MISMATCH",
            "it does not begin at the root",
        );

        let mut seen = HashSet::<&str>::from_iter(first.map(|link| link.issuer.as_str()));
        let mut previous = None::<&Link>;
        let mut gaps = 0;
        for (number, link) in (1..).zip(&self.links) {
            let mut require = |holds, code, problem| {
                checks.require(holds, code, format_args!("link {number} {problem}"))
            };
            let follows = previous.is_none_or(|previous| previous.subject == link.issuer);
            let is_named = ![&link.issuer, &link.subject]
                .into_iter()
                .chain(link.proof_refs.iter().flatten())
                .any(String::is_empty);
            gaps += usize::from(!follows);
            require(
                seen.insert(&link.subject),
                "ISNAD_BROKEN_LINK",
                "leads back to an earlier actor",
            );
            require(follows, "ISNAD_BROKEN_LINK", "is not from the subject before it");
            require(
                self.current_time.at <= link.expires_at.at,
                "ISNAD_LINK_EXPIRED",
                "has expired",
            );
            require(!link.revoked, "ISNAD_LINK_REVOKED", "was revoked");
            require(
                self.trusted_authorities.as_ref().is_none_or(|all| all.contains(&link.issuer)),
                "ISNAD_UNTRUSTED_NARRATOR",
                "is from an untrusted issuer",
            );
            require(
                link.scope.iter().any(|each| each.covers(&self.requested_action)),
                "ISNAD_SCOPE_VIOLATION",
                "does not cover the action",
            );
            require(
                number == self.links.len() || link.transferable == Some(true),
                "ISNAD_SCOPE_VIOLATION",
                "is not transferable",
            );
            require(is_named, "INVALID_INPUT", "has an empty name or reference");
            require(is_a_score(link.amount), "TRANSFER_INVALID", "has an amount outside 0 to 1");
            require(link.amount >= self.min_link_trust.get(), "ISNAD_WEAK_LINK", "is too weak");
            require(
                !self.enforce_monotonic
                    || previous.is_none_or(|previous| link.amount <= previous.amount),
                "ISNAD_TRUST_AMPLIFIED",
                "gives more than it got",
            );
            previous = Some(link);
        }
        let reaches_the_caller =
            self.caller.as_ref().zip(last).is_none_or(|(caller, link)| *caller == link.subject);
        checks.require(reaches_the_caller, UNBACKED, "no link leads to the caller");

        let continuity = match gaps + usize::from(!reaches_the_caller) {
            _ if self.links.is_empty() => ChainContinuity::ChainUnknown,
            _ if self.links.iter().any(|link| link.revoked) => ChainContinuity::ChainSuspended,
            0 => ChainContinuity::ChainContinuous,
            1 => ChainContinuity::ChainMissingLink,
            _ => ChainContinuity::ChainMultiMissingLink,
        };
        (continuity, checks)
    }

    /// Builds the primitive's output. `raw_links` are the links as the caller wrote them, which the
    /// chain's hash covers.
    pub(super) fn output(self, raw_links: &Json) -> Output {
        let (continuity, checks) = self.check();
        let amounts = self.links.iter().map(|link| link.amount);
        let trust = match self.attenuation {
            Attenuation::Product => amounts.reduce(|all, one| all * one),
            Attenuation::Min => amounts.reduce(f64::min),
        };
        let weak = self.links.iter().enumerate().filter(|(_, link)| link.amount < 1.0);
        let weakest = weak.min_by(|(_, one), (_, other)| one.amount.total_cmp(&other.amount));
        let proof = json!({
            "type": "IsnadChainProof",
            "chainId": self.chain_id,
            "rootAuthority": self.root_authority,
            "terminalSubject": self.links.last().map(|link| &link.subject),
            "action": self.requested_action,
            "length": self.links.len(),
            "continuous": checks.0.iter().all(|each| each.code != "ISNAD_BROKEN_LINK"),
            "attenuation": self.attenuation,
            "effectiveTrust": trust.unwrap_or(0.0),
            "weakestLink": weakest.map(|(index, link)| json!({ "index": index, "issuer": link.issuer, "subject": link.subject, "amount": link.amount })),
        });
        let hash = canonical::hash(&merge(proof.clone(), json!({ "links": raw_links })))?;
        let grade = checks
            .0
            .iter()
            .map(|each| grade_of(each.code))
            .max()
            .unwrap_or(ChainGrade::TrustAccepted);
        Ok(with_verdict(
            merge(proof, json!({ "chainHash": hash, "grade": grade, "continuity": continuity })),
            checks,
        ))
    }
}

const UNBACKED: &str = "ISNAD_UNBACKED_HANDOFF";

/// The grade of a chain that has a failure with this `code`.
pub(crate) fn grade_of(code: &str) -> ChainGrade {
    if code == UNBACKED { ChainGrade::TrustDefective } else { ChainGrade::TrustRejected }
}
