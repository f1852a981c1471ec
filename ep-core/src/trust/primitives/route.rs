//! The `route` primitive: checks a route of hops, each of which has a trust score.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Failures, Output, is_a_score, with_verdict};
use crate::base::Score;
use crate::trust::canonical;
use crate::{Digest, InputError};

/// A route to check, and the limits to check it against.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RouteInput {
    pub(crate) route_id: String,
    /// Each hop has a `subject`, an `issuer` and a `trustScore`. The route's hash covers its other
    /// fields too.
    #[serde(default)]
    pub(crate) hops: Vec<Value>,
    pub(crate) max_hops: usize,
    #[serde(default)]
    pub(crate) decay_per_hop: Score,
    #[serde(default)]
    pub(crate) min_intermediate_trust: Score,
    pub(crate) source_domain: String,
    pub(crate) target_domain: String,
    pub(crate) action: String,
    pub(crate) resource: String,
    #[serde(default)]
    pub(crate) route_policy: RoutePolicy,
}

/// The issuers, domains and actions that a route may use. An absent list allows everything.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub(crate) struct RoutePolicy {
    trusted_issuers: Option<Vec<String>>,
    allowed_domains: Option<Vec<String>>,
    allowed_actions: Option<Vec<String>>,
    refs: Vec<String>,
}

impl RouteInput {
    /// Returns the trust left at the end of the route, and the failed checks.
    pub(crate) fn check(&self) -> (f64, Failures) {
        let allows = |list: &Option<Vec<String>>, name: &str| {
            list.as_ref().is_none_or(|list| list.iter().any(|each| each == name))
        };
        let policy = &self.route_policy;
        let mut checks = Failures::default();
        let mut trust = 1.0;
        checks.require(!self.hops.is_empty(), "ROUTE_INVALID", "it has no hops");
        checks.require(
            self.hops.len() <= self.max_hops,
            "ROUTE_TOO_LONG",
            format_args!("it has more than {} hops", self.max_hops),
        );
        for (number, hop) in (1..).zip(&self.hops) {
            let [subject, issuer] = ["subject", "issuer"]
                .map(|name| hop.get(name).and_then(Value::as_str).unwrap_or_default());
            let score =
                hop.get("trustScore").and_then(Value::as_f64).filter(|score| is_a_score(*score));
            trust *= (score.unwrap_or(0.0) - self.decay_per_hop.get()).max(0.0);
            checks.require(
                score.is_some(),
                "INVALID_INPUT",
                format_args!("hop {number} has no trustScore from 0 to 1"),
            );
            checks.require(
                !subject.is_empty() && !issuer.is_empty(),
                "ROUTE_INVALID",
                format_args!("hop {number} lacks a subject or an issuer"),
            );
            checks.require(
                trust >= self.min_intermediate_trust.get(),
                "ROUTE_INVALID",
                format_args!("too little trust is left at hop {number}"),
            );
            checks.require(
                allows(&policy.trusted_issuers, issuer),
                "ROUTE_POLICY_VIOLATION",
                format_args!("the issuer of hop {number} is not trusted"),
            );
        }
        let domains = format!("{}->{}", self.source_domain, self.target_domain);
        checks.require(
            allows(&policy.allowed_domains, &domains),
            "ROUTE_POLICY_VIOLATION",
            "its domains are not allowed",
        );
        checks.require(
            allows(&policy.allowed_actions, &self.action),
            "ROUTE_POLICY_VIOLATION",
            "its action is not allowed",
        );
        (trust, checks)
    }

    pub(crate) fn hash(&self) -> Result<Digest, InputError> {
        canonical::hash(
            &json!({ "routeId": self.route_id, "hops": self.hops, "action": self.action, "resource": self.resource }),
        )
    }

    pub(super) fn output(self) -> Output {
        let (trust, checks) = self.check();
        let output = json!({
            "routeId": self.route_id,
            "routeHash": self.hash()?,
            "sourceDomain": self.source_domain,
            "targetDomain": self.target_domain,
            "delegationDepth": self.hops.len(),
            "effectiveTrust": if self.hops.is_empty() { 0.0 } else { trust },
            "policyRefs": self.route_policy.refs,
        });
        Ok(with_verdict(output, checks))
    }
}
