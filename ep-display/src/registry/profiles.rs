//! Profiles, domain scores, trust policies and decisions, as text.

use std::fmt::{self, Display as _, Formatter};

use ep_core::Json;
use ep_core::api::{
    DisputeCounts, DomainScores, EntityStatus, TrustDecision, TrustPolicies, TrustProfile,
};
use ep_core::base::visible::{Escaped, Quoted};
use ep_core::reputation::registry::display::{RULE, line, named, or_unknown, section, yes_or_no};
use ep_core::reputation::{Components, Domain, SoftwareFacts};

use super::Describe;

/// What the dispute rate is, for a reader who also sees the number of disputes filed.
const DISPUTE_RATE: &str = "The dispute rate counts dealings that submitters say ended in a dispute, \
                            not disputes filed against receipts.";

impl Describe for TrustDecision {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.fmt(f)
    }
}

impl Describe for TrustProfile {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Trust Profile: {}\n{RULE}", named(Some(&self.display_name), &self.entity_id))?;
        line(f, "Description", self.description.as_deref().map(Quoted))?;
        line(f, "Status", self.status)?;
        for change in &self.status_changes {
            let reason = change.reason.as_deref().map(|reason| format!(", {}", Quoted(reason)));
            let when = format!("{}{}", change.at, reason.unwrap_or_default());
            line(f, status_change(change.status), Some(when))?;
        }
        line(f, "Trust anchor", self.is_anchor.then_some("Yes"))?;
        line(f, "Score", self.score)?;
        line(
            f,
            "Score under the given weights",
            self.policy_scoring.as_ref().map(|scores| scores.policy_score),
        )?;
        writeln!(f, "Confidence: {}", self.current_confidence)?;
        writeln!(f, "Established: {}", yes_or_no(self.historical_establishment))?;
        line(f, "To be established, it needs", self.shortfall())?;
        writeln!(f, "Evidence: {}", self.effective_evidence_current)?;
        let counts = self.receipt_count.zip(self.unique_submitters);
        line(
            f,
            "Receipts",
            counts.map(|(receipts, submitters)| format!("{receipts} from {submitters} submitters")),
        )?;
        if let Some(components) = &self.trust_profile {
            components.describe(f)?;
        }
        let disputes = Some(&self.disputes).filter(|disputes| disputes.total > 0);
        line(
            f,
            "Disputes",
            disputes.map(|all| {
                let DisputeCounts { total, active, reversed, .. } = all;
                format!(
                    "{total} filed against receipts about it, {active} active, {reversed} reversed"
                )
            }),
        )?;
        line(
            f,
            "Anomaly",
            self.anomaly.as_ref().map(|found| {
                format!(
                    "{}, by {} points in a week ({})",
                    found.trend,
                    found.delta.abs(),
                    found.alert
                )
            }),
        )?;
        let attested = self.software_meta.map(|facts| software_facts(&facts).join(", "));
        line(f, "Attested", attested.filter(|facts| !facts.is_empty()))?;
        line(f, "Page", self.url.as_ref())
    }
}

/// The word for a change to `status`.
pub fn status_change(status: EntityStatus) -> &'static str {
    if status == EntityStatus::Suspended { "Suspended" } else { "Reinstated" }
}

/// Formats each known fact, as in `runtime_score: 90`.
pub fn software_facts(facts: &SoftwareFacts) -> Vec<String> {
    let all = Json::from_serialize(facts).unwrap_or(Json::Null);
    let facts = all.members();
    facts.map(|(name, fact)| format!("{name}: {}", fact.to_string().trim_matches('"'))).collect()
}

impl Describe for Components {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rates = &self.behavioral;
        let signals = &self.signals;
        let rates = [
            ("Completion rate:", rates.completion_rate),
            ("Retry rate:", rates.retry_rate),
            ("Abandon rate:", rates.abandon_rate),
            ("Dispute rate:", rates.dispute_rate),
        ];
        let rates = rates.map(|(label, rate)| format!("{label:16} {}", or_unknown(rate, "%")));
        let has_disputed = self.behavioral.dispute_rate.is_some_and(|rate| rate > 0.0);
        let note = has_disputed.then(|| DISPUTE_RATE.to_owned());
        section(f, "Behavioral", rates.into_iter().chain(note))?;
        let signals = [
            ("Delivery:", signals.delivery_accuracy),
            ("Product:", signals.product_accuracy),
            ("Price:", signals.price_integrity),
            ("Returns:", signals.return_processing),
            ("Consistency:", Some(self.consistency)),
        ];
        section(
            f,
            "Signals",
            signals.map(|(label, value)| format!("{label:12} {}", or_unknown(value, ""))),
        )?;
        let tiers = self
            .provenance
            .breakdown
            .iter()
            .map(|(tier, count)| format!("{}: {count}", Escaped(tier)));
        writeln!(f, "\nProvenance: {}", Vec::from_iter(tiers).join(", "))?;
        writeln!(f, "  Bilateral rate: {}%\n", self.provenance.bilateral_rate)
    }
}

impl Describe for DomainScores {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Domain Scores: {}\n{RULE}", self.entity_id)?;
        if self.domains.is_empty() {
            writeln!(
                f,
                "No receipt of the last 90 days has a context.task_type among {}.",
                Domain::ALL.map(|domain| domain.to_string()).join(", ")
            )?;
        }
        self.domains.iter().try_for_each(|(domain, score)| {
            let lines = [
                format!("Confidence: {}", score.confidence),
                format!("Evidence: {} receipts", score.evidence_count),
                format!("Completion: {}%", score.completion_rate),
                format!("Dispute rate: {}%", score.dispute_rate),
            ];
            section(f, &Escaped(domain).to_string(), lines)
        })
    }
}

impl Describe for TrustPolicies {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Trust Policies ({})\n{RULE}", self.policies.len())?;
        self.policies.iter().try_for_each(|policy| {
            let floor = policy.requires.as_ref().and_then(|asked| asked.min_confidence);
            let floor =
                floor.map(|floor| format!(". Least confidence: {floor}")).unwrap_or_default();
            line(
                f,
                &Escaped(&policy.name).to_string(),
                Some(format!("[{}] {}{floor}", policy.family, policy.description)),
            )
        })
    }
}
