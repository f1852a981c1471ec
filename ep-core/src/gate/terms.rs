//! The terms of a request: who must sign it, and the findings behind that.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::escalation::escalation_to_json;
use super::sign::StoredApproval;
use super::{Doubt, Observation, Roster};
use crate::base::Requirement;
use crate::base::json::Object;
use crate::base::visible::Quoted;
use crate::policy::assessment::Assessment;
use crate::policy::{Finding, LimitUse};
use crate::{ActionName, AgentName, Code, DelegationId, Digest, Json, Refusal, object};

/// What a request needs before it may run, and why. All its approvers sign the same terms.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct RequestTerms {
    /// Absent if the policy was unreadable.
    pub(super) policy_hash: Option<Digest>,
    pub(super) findings: Vec<Finding>,
    pub(super) requirements: Vec<Requirement>,
    pub(super) doubts: Vec<Doubt>,
    /// The delegation that consuming the request will use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) delegation: Option<DelegationId>,
    /// The requirements that the delegation meets, in place of signatures on this request.
    #[serde(default, skip_serializing_if = "is_default", rename = "stood_in_for")]
    pub(super) met_by_delegation: Vec<Requirement>,
    /// Approvers must sign this very request, and no delegation can replace them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) is_personal: bool,
    /// The request is outside the delegation that it names.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) exceeds_delegation: bool,
    /// For each delegation that was tried, why it does not cover the request.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) misses: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) assessment: Option<Box<Assessment>>,
    /// The step-up or rate limit that last held the request back, when it needed no more
    /// signatures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) held: Option<Refusal>,
    /// How the request stands against each limit, if staff must sign it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) limits: Vec<LimitUse>,
    /// The id and the maximum of each limit that the request was past when these terms were set.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) passed_limits: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) observed: Option<Box<Observation>>,
}

impl RequestTerms {
    /// The requirements that `approvals`, which are by distinct people, leave unmet.
    pub(super) fn unmet(&self, approvals: &[StoredApproval]) -> impl Iterator<Item = &Requirement> {
        self.requirements.iter().filter(move |requirement| !is_met(requirement, approvals))
    }

    /// Whether `approvals` are enough even without the delegation.
    pub(super) fn are_met_without_delegation_by(&self, approvals: &[StoredApproval]) -> bool {
        self.requirements.iter().chain(&self.met_by_delegation).all(|each| is_met(each, approvals))
    }

    pub(super) fn are_met_by(&self, approvals: &[StoredApproval]) -> bool {
        self.unmet(approvals).next().is_none()
    }

    /// Whether enough people are enrolled for a request by `agent` to be approved at all.
    pub(super) fn can_be_met(&self, roster: &Roster, agent: &AgentName) -> bool {
        self.requirements.iter().all(|requirement| {
            let keys = roster.active().filter(|key| requirement.admits(&key.approver, key.class()));
            let people =
                BTreeSet::from_iter(keys.map(|key| &key.approver).filter(|id| !id.is(agent)));
            people.len() >= requirement.quorum
        })
    }

    /// A lower bound on how many people must sign. Quorums add up where their groups are disjoint.
    pub(super) fn min_approvals(requirements: &[Requirement]) -> u64 {
        let mut largest_first = Vec::from_iter(requirements);
        largest_first.sort_by_key(|requirement| std::cmp::Reverse(requirement.quorum));
        let mut disjoint_groups = Vec::<&Requirement>::new();
        for requirement in largest_first {
            if disjoint_groups.iter().all(|other| requirement.is_disjoint_from(other)) {
                disjoint_groups.push(requirement);
            }
        }
        disjoint_groups.iter().map(|requirement| requirement.quorum as u64).sum()
    }

    /// Whether the same people must sign under `other`, whatever the rules' names and order.
    pub(super) fn need_the_same_approvers(&self, other: &Self) -> bool {
        let as_signed = |requirement: &Requirement| {
            let mut people = requirement.for_rule("");
            people.escalation.iter_mut().for_each(|escalation| escalation.is_due = false);
            people
        };
        let people = |terms: &Self| BTreeSet::from_iter(terms.requirements.iter().map(as_signed));
        people(self) == people(other)
    }

    /// Whether approvers of these terms were shown every risk in `other`: that the action is
    /// outside its delegation or past a limit, the size of its consequence, and each earlier run in doubt.
    pub(super) fn disclose_all_risks_of(&self, other: &Self) -> bool {
        let shows_excess = self.exceeds_delegation || !other.exceeds_delegation;
        let shows_impact = other
            .assessment
            .as_ref()
            .is_none_or(|found| found.is_no_worse_than(self.assessment.as_deref()));
        let shows_doubt =
            |doubt: &Doubt| self.doubts.iter().any(|shown| shown.request == doubt.request);
        let shows_limits = other.passed_limits.iter().all(|it| self.passed_limits.contains(it));
        shows_excess && shows_limits && shows_impact && other.doubts.iter().all(shows_doubt)
    }

    /// The refusal that says who has yet to sign, unless `approvals` are enough.
    pub(super) fn waiting_for(
        &self,
        action: &ActionName,
        approvals: &[StoredApproval],
    ) -> Option<Refusal> {
        let unmet =
            self.unmet(approvals).map(|rule| format!("{rule} (rule {})", Quoted(&rule.rule)));
        let people = unmet.reduce(|first, second| format!("{first} and by {second}"))?;
        let passed_limit = || self.limits.iter().find_map(|limit| limit.problem.clone());
        let why = (self.doubts.last().map(Doubt::to_string))
            .or_else(passed_limit)
            .or_else(|| self.misses.first().cloned())
            .or_else(|| self.problem());
        let why = why.map(|why| format!(": {why}")).unwrap_or_default();
        Some(Code::Pending.because(format!("{action} must be signed by {people}{why}")))
    }

    /// The problem that a matching rule reported or, failing that, [`Self::missed_allow`].
    fn problem(&self) -> Option<String> {
        let mut matching = self.findings.iter().filter(|finding| finding.matches);
        matching.find_map(|finding| finding.problem.clone()).or_else(|| self.missed_allow())
    }

    /// Describes the first allow rule that failed to match for a reason other than a false
    /// condition.
    pub(super) fn missed_allow(&self) -> Option<String> {
        let missed =
            self.findings.iter().find(|finding| !finding.matches && finding.problem.is_some());
        missed.map(Finding::to_string)
    }

    /// The members that ledger entries and signed contexts share.
    pub(super) fn to_json(&self) -> Object {
        let matching = self.findings.iter().filter(|finding| finding.matches);
        let mut json = object! {
            "earlier_runs": Json::from_iter(self.doubts.iter().map(|doubt| &doubt.request)),
            "required_approvals": Self::min_approvals(&self.requirements),
            "rules": Json::from_iter(matching.map(|finding| &finding.rule)),
        };
        if let Some(assessment) = &self.assessment {
            json = json.with_all(&assessment.to_json());
        }
        if let Some(observed) = &self.observed {
            json = json.with_all(&observed.to_json());
        }
        let signers = self.requirements.iter().filter_map(Requirement::signer).map(Json::from);
        let escalations = self.requirements.iter().filter_map(escalation_to_json);
        let if_any = |items: Vec<Json>| (!items.is_empty()).then_some(Json::Array(items));
        json.with_some("signers", if_any(signers.collect()))
            .with_some("escalations", if_any(escalations.collect()))
            .with_some("policy_hash", self.policy_hash.as_ref())
            .with_some("outside_delegation", self.exceeds_delegation.then_some(true))
    }
}

fn is_met(requirement: &Requirement, approvals: &[StoredApproval]) -> bool {
    let counts =
        |approval: &&StoredApproval| requirement.admits(&approval.approver, approval.key_class);
    approvals.iter().filter(counts).count() >= requirement.quorum
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
