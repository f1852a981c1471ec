//! The registry's replies as text, for a terminal or a model.
//!
//! Untrusted text is quoted or escaped, so it can never start a line.

use std::fmt::{self, Display, Formatter};

use ep_core::Json;
use ep_core::api::{
    BatchOutcome, ClaimVerdict, Continuity, DelegationJudgment, DisputeStatus, DisputeStep,
    DisputeView, DomainScores, FoundEntities, IdentityBinding, Leaderboard, Lineage, LineageFlag,
    ListedEntity, ListedReceipt, PrincipalView, Queue, ReceiptCheck, SignedClaim, Submitted,
    TrustDecision, TrustPolicies, TrustProfile,
};
use ep_core::base::visible::{Escaped, Quoted};
use ep_core::reputation::registry::display::{RULE, named, or_unknown};
pub use ep_core::reputation::registry::display::{line, section, verdict, yes_or_no};
use ep_core::reputation::{Claim, Components, Domain, SoftwareFacts};

/// A reply that can be written as text. It takes the place of `Display`, which this crate cannot
/// implement for `ep-core`'s types.
pub trait Describe {
    /// Writes the text.
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result;

    /// The text, for a format string.
    fn text(&self) -> impl Display {
        fmt::from_fn(|f| self.describe(f))
    }
}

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
        line(f, "Trust anchor", self.is_anchor.then_some("Yes"))?;
        line(f, "Score", self.score)?;
        line(
            f,
            "Score under the given weights",
            self.policy_scoring.as_ref().map(|scores| scores.policy_score),
        )?;
        writeln!(f, "Confidence: {}", self.current_confidence)?;
        writeln!(f, "Established: {}", yes_or_no(self.historical_establishment))?;
        writeln!(f, "Evidence: {}", self.effective_evidence_current)?;
        let counts = self.receipt_count.zip(self.unique_submitters);
        line(
            f,
            "Receipts",
            counts.map(|(receipts, submitters)| format!("{receipts} from {submitters} submitters")),
        )?;
        self.trust_profile.iter().try_for_each(|components| components.describe(f))?;
        let disputes = Some(&self.disputes).filter(|disputes| disputes.total > 0);
        line(
            f,
            "Disputes",
            disputes.map(|all| {
                format!("{} in all, {} active, {} reversed", all.total, all.active, all.reversed)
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

/// Formats each known fact, as in `runtime_score: 90`.
pub fn software_facts(facts: &SoftwareFacts) -> Vec<String> {
    let all = Json::from_serialize(facts).unwrap_or(Json::Null);
    let facts = all.members();
    facts.map(|(name, fact)| format!("{name}: {}", fact.to_string().trim_matches('"'))).collect()
}

impl Describe for Components {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (rates, signals) = (&self.behavioral, &self.signals);
        let rates = [
            ("Completion rate:", rates.completion_rate),
            ("Retry rate:", rates.retry_rate),
            ("Abandon rate:", rates.abandon_rate),
            ("Dispute rate:", rates.dispute_rate),
        ];
        section(
            f,
            "Behavioral",
            rates.map(|(label, rate)| format!("{label:16} {}", or_unknown(rate, "%"))),
        )?;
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

impl Describe for ListedEntity {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let bullet = self.rank.map_or_else(|| "-".to_owned(), |rank| format!("{rank}."));
        write!(
            f,
            "{bullet} {} {}: {}",
            self.entity_id,
            Quoted(&self.display_name),
            self.confidence
        )?;
        writeln!(f, ", evidence {}, score {}", self.effective_evidence, or_unknown(self.score, ""))
    }
}

impl Describe for FoundEntities {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Found {}{}.",
            self.entities.len(),
            if self.truncated { ", and more may match" } else { "" }
        )?;
        self.entities.iter().try_for_each(|entity| entity.describe(f))
    }
}

impl Describe for Leaderboard {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Leaderboard: {} of {}\n{RULE}", self.leaderboard.len(), self.total)?;
        if self.total == 0 {
            writeln!(f, "None is listed. By default, only established entities are.")?;
        }
        self.leaderboard.iter().try_for_each(|entity| entity.describe(f))
    }
}

impl Describe for Submitted {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Receipt {}submitted.", if self.deduplicated { "already " } else { "" })?;
        writeln!(
            f,
            "ID: {}\nHash: sha256:{}",
            self.receipt.receipt_id,
            Escaped(&self.receipt.receipt_hash)
        )?;
        line(f, "The entity's score", self.entity_score.as_ref().map(|score| score.emilia_score))?;
        section(f, "Warnings", &self.warnings)
    }
}

impl Describe for ListedReceipt {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { receipt_id, created_at, submitted_by, composite_score, .. } = self;
        write!(
            f,
            "{receipt_id}  {created_at}  {composite_score:5.1}  {}  from {submitted_by}",
            or_unknown(self.agent_behavior, "")
        )?;
        self.bilateral_status.iter().try_for_each(|status| write!(f, " [{status}]"))?;
        f.write_str(if self.reversed { " [reversed]" } else { "" })
    }
}

impl Describe for BatchOutcome {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Batch submission: {} succeeded, {} failed", self.accepted, self.rejected)?;
        self.results.iter().try_for_each(|item| {
            let name = or_unknown(item.entity_id.as_ref(), "");
            match &item.receipt_id {
                Some(id) => writeln!(f, "  ✓ {name} — {id}"),
                None => writeln!(
                    f,
                    "  ✗ {name} — {}",
                    Escaped(item.error.as_deref().unwrap_or_default())
                ),
            }
        })
    }
}

impl Describe for ReceiptCheck {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Receipt: {}\nHash: sha256:{}", self.receipt_id, Escaped(&self.receipt_hash))?;
        line(f, "Anchored", self.anchored.map(yes_or_no))?;
        writeln!(f, "Verified: {}", if self.is_verified() { "YES" } else { "FAILED" })?;
        line(f, "Reversed", self.reversed.map(yes_or_no))?;
        line(f, "Provenance", self.provenance_tier)?;
        line(f, "Confirmation", self.bilateral_status)?;
        line(f, "Submitted", self.data.as_ref().map(|data| &data.0))
    }
}

impl Describe for DisputeStep {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Dispute ID: {}", self.dispute_id)?;
        line(f, "Receipt", self.receipt_id.as_ref())?;
        line(f, "Status", self.status)?;
        let effect = |reverses| if reverses { "counts for nothing" } else { "stands" };
        line(f, "The receipt", self.reverses.map(effect))?;
        if self.status == Some(DisputeStatus::Open) {
            line(f, "Response deadline", self.response_deadline)?;
            writeln!(
                f,
                "The submitter has 7 days to respond. The receipt counts until a ruling reverses it."
            )?;
        }
        Ok(())
    }
}

impl Describe for DisputeView {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Dispute: {}\n{RULE}\nStatus: {}\nReceipt: {}",
            self.dispute_id, self.status, self.receipt_id
        )?;
        writeln!(f, "Entity: {}", named(Some(&self.entity.display_name), &self.entity.entity_id))?;
        writeln!(
            f,
            "Filed by: {} ({})\nReason: {}",
            self.filed_by.entity_id, self.filed_by_type, self.reason
        )?;
        let mut quote =
            |label, words: &Option<String>| line(f, label, words.as_deref().map(Quoted));
        quote("Description", &self.description)?;
        quote("Response", &self.response)?;
        quote("Rationale", &self.resolution_rationale)?;
        quote("Appeal", &self.appeal_reason)?;
        quote("Rationale on appeal", &self.appeal_rationale)?;
        line(f, "Response deadline", (!self.has_response).then_some(self.response_deadline))?;
        line(f, "Resolution", self.resolution)?;
        line(f, "Resolution on appeal", self.appeal_resolution)?;
        let evidence = self.evidence.as_ref().map(|evidence| evidence.0.to_string());
        line(f, "Evidence", evidence.filter(|evidence| evidence != "{}"))
    }
}

impl Describe for Queue {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let quoted =
            |words: &Option<String>| Quoted(words.as_deref().unwrap_or_default()).to_string();
        let disputes = self.disputes.iter().map(|each| {
            let DisputeView { dispute_id, status, filed_by, receipt_id, reason, .. } = each;
            format!(
                "{dispute_id} [{status}] by {} at {}, of {receipt_id}: {reason}",
                filed_by.entity_id, each.created_at
            )
        });
        let reports = self.reports.iter().map(|each| {
            let contact = each
                .contact_email
                .as_ref()
                .map(|_| format!(", from {}", quoted(&each.contact_email)));
            format!(
                "{} on {}{}: {} {}",
                each.report_id,
                each.entity_id,
                contact.unwrap_or_default(),
                each.report_type,
                quoted(&each.description)
            )
        });
        let bindings = self.bindings.iter().map(|each| {
            format!(
                "{} by {}. Proof: {}",
                each.text(),
                or_unknown(each.principal_id.as_ref(), ""),
                or_unknown(each.proof_payload.as_ref().map(|proof| &proof.0), "")
            )
        });
        let claims = self.continuity_claims.iter().map(|each| {
            let objections = each
                .challenges
                .iter()
                .map(|objection| format!("; challenged: {}", Quoted(&objection.reason)));
            format!("{}{}", each.text(), String::from_iter(objections))
        });
        writeln!(f, "Waiting: {}", disputes.len() + reports.len() + bindings.len() + claims.len())?;
        section(f, "Disputes", disputes)?;
        section(f, "Reports", reports)?;
        section(f, "Bindings", bindings)?;
        section(f, "Continuity claims", claims)
    }
}

impl Describe for Claim {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.threshold)?;
        self.domain.map_or(Ok(()), |domain| write!(f, " in {domain}"))
    }
}

impl Describe for SignedClaim {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Proof: {}\nEntity: {}\nClaim: {}",
            self.proof_id,
            self.entity_id,
            self.claim.text()
        )?;
        writeln!(f, "Receipts: {}\nExpires: {}", self.receipt_count, self.expires_at)?;
        writeln!(f, "This is the registry's signed word, and not a zero-knowledge proof.")
    }
}

impl Describe for ClaimVerdict {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Proof: {}\nEntity: {}\nClaim: {}",
            self.proof_id,
            self.entity_id,
            self.claim.text()
        )?;
        writeln!(f, "Valid: {}", yes_or_no(self.valid))?;
        line(f, "Reason", self.reason.as_ref())?;
        line(f, "Receipts", self.receipt_count)?;
        line(f, "Expires", self.expires_at)
    }
}

impl Describe for IdentityBinding {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} {} [{}]",
            self.binding_id,
            self.binding_type,
            Quoted(&self.binding_target),
            self.status
        )
    }
}

impl Describe for Continuity {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { continuity_id, old_entity_id, new_entity_id, reason, status, .. } = self;
        write!(f, "{continuity_id} {old_entity_id} -> {new_entity_id} ({reason}) [{status}]")
    }
}

impl Describe for PrincipalView {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let principal = &self.principal;
        writeln!(
            f,
            "Principal: {}\n{RULE}",
            named(Some(&principal.display_name), &principal.principal_id)
        )?;
        writeln!(
            f,
            "Type: {}\nVerified: {}",
            principal.principal_type,
            yes_or_no(principal.bootstrap_verified)
        )?;
        section(
            f,
            "Entities",
            self.entities.iter().map(|each| format!("{} ({})", each.entity_id, each.entity_type)),
        )?;
        section(f, "Bindings", self.bindings.iter().map(Describe::text))?;
        section(f, "Continuity", self.continuity_claims.iter().map(Describe::text))
    }
}

/// Describes `flag` as a phrase that follows an entity's name, such as "continues …".
pub fn lineage_flag(flag: &LineageFlag) -> String {
    let tie = match flag.code.strip_prefix("same_") {
        Some(what) => format!("has the same {what} as"),
        None => "continues".to_owned(),
    };
    format!("{tie} {}, which is older, and is suspended or poorly rated", flag.entity_id)
}

impl Describe for LineageFlag {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "possible_whitewashing: it {}", lineage_flag(self))
    }
}

impl Describe for Lineage {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Lineage: {}", self.entity_id)?;
        for (title, arrow, links) in
            [("Predecessors", "<-", &self.predecessors), ("Successors", "->", &self.successors)]
        {
            let lines = links.iter().map(|link| {
                let other = or_unknown(link.from.as_ref().or(link.to.as_ref()), "");
                let transfer =
                    link.transfer_policy.as_ref().map(|policy| format!(" transfer: {policy}"));
                format!(
                    "{arrow} {other} ({}) [{}]{}",
                    link.reason,
                    link.status,
                    transfer.unwrap_or_default()
                )
            });
            section(f, title, lines)?;
            if links.is_empty() {
                writeln!(f, "\nNo {}.", title.to_lowercase())?;
            }
        }
        section(f, "Flags", self.flags.iter().map(Describe::text))
    }
}

impl Describe for DelegationJudgment {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Delegation Judgment: {}\n{RULE}", self.principal_id)?;
        match self.judgment_score.zip(self.grade) {
            Some((score, grade)) => writeln!(f, "Score: {score} ({grade})")?,
            None => writeln!(f, "Score: none yet")?,
        }
        writeln!(
            f,
            "Agents authorized: {}\nActive agents: {}",
            self.agents_authorized, self.active_agents
        )?;
        line(
            f,
            "Good outcome rate",
            self.good_outcome_rate.map(|rate| format!("{:.0}%", rate * 100.0)),
        )?;
        line(f, "Avg agent confidence", self.avg_agent_confidence)?;
        let signals = self.recent_signals.iter().map(|signal| match signal.outcome_positive {
            true => format!("✓ {} — positive", signal.agent_entity_id),
            false => format!("✗ {} — negative", signal.agent_entity_id),
        });
        section(f, "Recent signals", signals)
    }
}
