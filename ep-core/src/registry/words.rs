//! The registry's answers in words, for a terminal or a model. A stranger's text is quoted or escaped,
//! and so never begins a line.

use std::fmt::{self, Display, Formatter};

use crate::Json;
use crate::api::{
    BatchOutcome, ClaimVerdict, Continuity, DelegationJudgment, DisputeStatus, DisputeStep,
    DisputeView, DomainScores, FoundEntities, IdentityBinding, Leaderboard, Lineage, LineageFlag,
    ListedEntity, ListedReceipt, PrincipalView, Queue, ReceiptCheck, SignedClaim, Submitted,
    TrustDecision, TrustPolicies, TrustProfile,
};
use crate::reputation::{Advice, Claim, Components, Domain, SoftwareFacts};
use crate::visible::{Escaped, Quoted};

/// What stands under a heading.
pub const RULE: &str = "━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━";

/// A decision as it is printed, such as `✓ ALLOW`.
pub fn verdict(advice: Advice) -> &'static str {
    match advice {
        Advice::Allow => "✓ ALLOW",
        Advice::Review => "⚠ REVIEW",
        Advice::Deny => "✗ DENY",
    }
}

/// `label: value`, if there is a value.
pub fn line(f: &mut Formatter<'_>, label: &str, value: Option<impl Display>) -> fmt::Result {
    value.map_or(Ok(()), |value| writeln!(f, "{label}: {}", Escaped(&value.to_string())))
}

/// A title and its items, if there are any.
pub fn section(
    f: &mut Formatter<'_>,
    title: &str,
    items: impl IntoIterator<Item = impl Display>,
) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        if index == 0 {
            writeln!(f, "\n{title}:")?;
        }
        writeln!(f, "  {}", Escaped(&item.to_string()))
    })
}

/// `Yes` or `No`.
pub fn yes_or_no(holds: bool) -> &'static str {
    if holds { "Yes" } else { "No" }
}

fn named(display_name: Option<&str>, id: impl Display) -> String {
    match display_name.filter(|name| *name != id.to_string()) {
        Some(name) if is_a_plain_name(name) => format!("{} ({id})", Escaped(name)),
        Some(name) => format!("{} ({id})", Quoted(name)),
        None => id.to_string(),
    }
}

/// Any other could pass for our own words.
fn is_a_plain_name(name: &str) -> bool {
    name.split(' ').count() <= 3
        && name.chars().all(|each| each.is_alphanumeric() || " &-".contains(each))
}

fn or_unknown(value: Option<impl Display>, unit: &str) -> String {
    value.map_or_else(|| "unknown".to_owned(), |value| format!("{value}{unit}"))
}

impl Display for TrustProfile {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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
        self.trust_profile.iter().try_for_each(|components| components.fmt(f))?;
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
        let attested = self.software_meta.map(|facts| facts.in_words().join(", "));
        line(f, "Attested", attested.filter(|facts| !facts.is_empty()))?;
        line(f, "Page", self.url.as_ref())
    }
}

impl SoftwareFacts {
    /// Each that is known, as in `runtime_score: 90`.
    pub fn in_words(&self) -> Vec<String> {
        let all = Json::from_serialize(self).unwrap_or(Json::Null);
        let facts = all.members();
        facts
            .map(|(name, fact)| format!("{name}: {}", fact.to_string().trim_matches('"')))
            .collect()
    }
}

impl Display for Components {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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

impl Display for TrustDecision {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = named(self.display_name.as_deref(), &self.entity_id);
        match (&self.action, &self.software_checks) {
            (Some(action), _) => {
                writeln!(f, "Trust Gate: {action}\n{RULE}\nEntity: {}", self.entity_id)?
            }
            (None, Some(_)) => writeln!(f, "Install Preflight: {name}\n{RULE}")?,
            (None, None) => writeln!(f, "Trust Evaluation: {name}\n{RULE}")?,
        }
        let mut lines = [("Decision", verdict(self.decision)), ("Policy", &self.policy_used)];
        if self.action.is_none() && self.software_checks.is_none() {
            lines.reverse();
        }
        lines.into_iter().try_for_each(|(label, value)| line(f, label, Some(value)))?;
        line(f, "Confidence", Some(&self.confidence))?;
        line(f, "Context", self.context_used.as_ref().map(|context| &context.0))?;
        line(f, "Delegation verified", self.delegation_verified.map(yes_or_no))?;
        line(f, "Handshake verified", self.handshake_verified.map(yes_or_no))?;
        line(f, "Commit", self.commit_ref.as_ref())?;
        section(f, "Reasons", &self.reasons)?;
        section(f, "Warnings", &self.warnings)?;
        let software = self.software_meta.iter().flat_map(|facts| {
            [
                format!("Publisher verified: {}", or_unknown(facts.publisher_verified, "")),
                format!("Provenance verified: {}", or_unknown(facts.provenance_verified, "")),
                format!("Permission class: {}", or_unknown(facts.permission_class, "")),
            ]
        });
        section(f, "Software", software)?;
        let appeal = self.appeal_path.as_ref().filter(|_| self.decision != Advice::Allow);
        line(f, "\nAppeal", appeal.map(|path| format!("{path}, or `ep registry report`")))
    }
}

impl Display for DomainScores {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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

impl Display for TrustPolicies {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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

impl Display for ListedEntity {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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

impl Display for FoundEntities {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Found {}{}.",
            self.entities.len(),
            if self.truncated { ", and more may match" } else { "" }
        )?;
        self.entities.iter().try_for_each(|entity| entity.fmt(f))
    }
}

impl Display for Leaderboard {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Leaderboard: {} of {}\n{RULE}", self.leaderboard.len(), self.total)?;
        if self.total == 0 {
            writeln!(f, "None is listed. By default, only established entities are.")?;
        }
        self.leaderboard.iter().try_for_each(|entity| entity.fmt(f))
    }
}

impl Display for Submitted {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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

impl Display for ListedReceipt {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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

impl Display for BatchOutcome {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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

impl ReceiptCheck {
    /// Upstream's reply does not say so in one word.
    pub fn is_verified(&self) -> bool {
        self.verified.unwrap_or(self.hash_valid && self.chain.chain_intact)
    }
}

impl Display for ReceiptCheck {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Receipt: {}\nHash: sha256:{}", self.receipt_id, Escaped(&self.receipt_hash))?;
        line(f, "Anchored", self.anchored.map(yes_or_no))?;
        writeln!(f, "Verified: {}", if self.is_verified() { "YES" } else { "FAILED" })?;
        line(f, "Reversed", self.reversed.map(yes_or_no))?;
        line(f, "Provenance", self.provenance_tier)?;
        line(f, "Confirmation", self.bilateral_status)?;
        line(f, "Submitted", self.data.as_ref().map(|data| &data.0))
    }
}

impl Display for DisputeStep {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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

impl Display for DisputeView {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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

impl Display for Queue {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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
                "{each} by {}. Proof: {}",
                or_unknown(each.principal_id.as_ref(), ""),
                or_unknown(each.proof_payload.as_ref().map(|proof| &proof.0), "")
            )
        });
        let claims = self.continuity_claims.iter().map(|each| {
            let objections = each
                .challenges
                .iter()
                .map(|objection| format!("; challenged: {}", Quoted(&objection.reason)));
            format!("{each}{}", String::from_iter(objections))
        });
        writeln!(f, "Waiting: {}", disputes.len() + reports.len() + bindings.len() + claims.len())?;
        section(f, "Disputes", disputes)?;
        section(f, "Reports", reports)?;
        section(f, "Bindings", bindings)?;
        section(f, "Continuity claims", claims)
    }
}

impl Display for Claim {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.threshold)?;
        self.domain.map_or(Ok(()), |domain| write!(f, " in {domain}"))
    }
}

impl Display for SignedClaim {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Proof: {}\nEntity: {}\nClaim: {}", self.proof_id, self.entity_id, self.claim)?;
        writeln!(f, "Receipts: {}\nExpires: {}", self.receipt_count, self.expires_at)?;
        writeln!(f, "This is the registry's signed word, and not a zero-knowledge proof.")
    }
}

impl Display for ClaimVerdict {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Proof: {}\nEntity: {}\nClaim: {}", self.proof_id, self.entity_id, self.claim)?;
        writeln!(f, "Valid: {}", yes_or_no(self.valid))?;
        line(f, "Reason", self.reason.as_ref())?;
        line(f, "Receipts", self.receipt_count)?;
        line(f, "Expires", self.expires_at)
    }
}

impl Display for IdentityBinding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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

impl Display for Continuity {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { continuity_id, old_entity_id, new_entity_id, reason, status, .. } = self;
        write!(f, "{continuity_id} {old_entity_id} -> {new_entity_id} ({reason}) [{status}]")
    }
}

impl Display for PrincipalView {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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
        section(f, "Bindings", &self.bindings)?;
        section(f, "Continuity", &self.continuity_claims)
    }
}

impl LineageFlag {
    /// What it says of the entity, as in "continues …".
    pub fn in_words(&self) -> String {
        let tie = self
            .code
            .strip_prefix("same_")
            .map_or_else(|| "continues".to_owned(), |what| format!("has the same {what} as"));
        format!("{tie} {}, which is older, and is suspended or poorly rated", self.entity_id)
    }
}

impl Display for LineageFlag {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "possible_whitewashing: it {}", self.in_words())
    }
}

impl Display for Lineage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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
        section(f, "Flags", &self.flags)
    }
}

impl Display for DelegationJudgment {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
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
