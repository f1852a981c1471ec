//! Disputes and the operator's queue, as text.

use std::fmt::{self, Formatter};

use ep_core::api::{DisputeStatus, DisputeStep, DisputeView, Queue};
use ep_core::base::visible::Quoted;
use ep_core::reputation::registry::display::{RULE, line, named, or_unknown, section};

use super::Describe;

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
                "The submitter has 7 days to respond. Until a ruling, a decision that would differ \
                 without this receipt is REVIEW."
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
        let mut quote = |label, text: &Option<String>| line(f, label, text.as_deref().map(Quoted));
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
            |text: &Option<String>| Quoted(text.as_deref().unwrap_or_default()).to_string();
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
                "{} on {} at {}{}: {} {}",
                each.report_id,
                each.entity_id,
                each.created_at,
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
        let waiting = &self.waiting;
        writeln!(f, "Waiting: {}", waiting.each().iter().sum::<u64>())?;
        queue_section(f, "Disputes", disputes, waiting.disputes)?;
        queue_section(f, "Reports", reports, waiting.reports)?;
        queue_section(f, "Bindings", bindings, waiting.bindings)?;
        queue_section(f, "Continuity claims", claims, waiting.continuity_claims)
    }
}

/// Writes one kind of item. If only some of the `waiting` are listed, the title says how many.
fn queue_section(
    f: &mut Formatter<'_>,
    kind: &str,
    items: impl ExactSizeIterator<Item = String>,
    waiting: u64,
) -> fmt::Result {
    match items.len() as u64 {
        listed if listed >= waiting => section(f, kind, items),
        0 => writeln!(f, "\n{kind}: {waiting}, all skipped"),
        listed => section(f, &format!("{kind} ({listed} of {waiting})"), items),
    }
}
