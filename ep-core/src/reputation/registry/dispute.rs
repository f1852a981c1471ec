//! The life cycle of a dispute.
//!
//! Its status is computed from its steps and the time, so deadlines need no scheduler.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{BehaviorReceipt, Entity, EntityCounts, forbidden, invalid, wrong_state};
use crate::base::Problem;
use crate::base::json::Exact;
use crate::reputation::registry::messages::{
    AppealDispute, AppealRuling, Attachment, DisputeBrief, DisputeReason, DisputeStatus,
    DisputeStep, DisputeView, EntityName, FileDispute, FilerType, ResolveAppeal, ResolveDispute,
    RespondToDispute, Ruling, Text,
};
use crate::{AgentName, DisputeId, ReceiptId, Timestamp, object};

const RESPOND_WITHIN: Duration = Duration::from_hours(7 * 24);
const SHORTEST_APPEAL: usize = 10;

/// A dispute over a receipt. Its serde form is the stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Dispute {
    id: DisputeId,
    receipt: ReceiptId,
    subject: EntityName,
    submitter: AgentName,
    filer: EntityName,
    is_by_an_anchor: bool,
    /// Whether the contested receipt is favourable to its subject.
    #[serde(rename = "is_about_praise")]
    is_receipt_favourable: bool,
    reason: DisputeReason,
    filing: Step,
    response: Option<Step>,
    is_withdrawn: bool,
    ruling: Option<(Ruling, Step)>,
    appeal: Option<Step>,
    #[serde(rename = "last_word")]
    appeal_ruling: Option<(AppealRuling, Step)>,
}

/// One step of a dispute: its time, and what was submitted with it.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Step {
    at: Timestamp,
    #[serde(rename = "words")]
    text: Option<Text<5000>>,
    evidence: Option<Attachment>,
}

impl Dispute {
    /// Opens a dispute. Any entity may file one. If the filer submitted the receipt, the operator
    /// need not wait for a response.
    pub fn file(
        id: DisputeId,
        request: FileDispute,
        receipt: &BehaviorReceipt,
        [subject, filer]: [&Entity; 2],
        now: Timestamp,
    ) -> Self {
        Self {
            id,
            receipt: receipt.id.clone(),
            subject: subject.names(),
            submitter: receipt.observation.submitter.clone(),
            filer: filer.names(),
            is_by_an_anchor: filer.is_anchor && !filer.is_suspended() && filer.name != subject.name,
            is_receipt_favourable: receipt.observation.is_favourable(),
            reason: request.reason,
            filing: Step { at: now, text: request.description, evidence: request.evidence },
            response: None,
            is_withdrawn: false,
            ruling: None,
            appeal: None,
            appeal_ruling: None,
        }
    }

    /// The dispute's id.
    pub fn id(&self) -> &DisputeId {
        &self.id
    }

    /// The receipt that is contested.
    pub fn receipt(&self) -> &ReceiptId {
        &self.receipt
    }

    /// The subject of that receipt.
    pub fn subject(&self) -> &AgentName {
        &self.subject.entity_id
    }

    /// The entity that filed the dispute.
    pub fn filer(&self) -> &AgentName {
        &self.filer.entity_id
    }

    /// When the dispute was filed.
    pub fn filed_at(&self) -> Timestamp {
        self.filing.at
    }

    /// Whether `name` is a party: the filer, or the receipt's subject or submitter.
    pub fn concerns(&self, name: &AgentName) -> bool {
        [self.filer(), self.subject(), &self.submitter].contains(&name)
    }

    /// The dispute's status at `now`.
    pub fn status(&self, now: Timestamp) -> DisputeStatus {
        match (&self.appeal_ruling, &self.appeal, &self.ruling) {
            (Some((AppealRuling::AppealUpheld, _)), ..) => DisputeStatus::AppealUpheld,
            (Some((AppealRuling::AppealReversed, _)), ..) => DisputeStatus::AppealReversed,
            (Some((AppealRuling::AppealDismissed, _)), ..) => DisputeStatus::AppealDismissed,
            (_, Some(_), _) => DisputeStatus::Appealed,
            (.., Some((Ruling::Upheld, _))) => DisputeStatus::Upheld,
            (.., Some((Ruling::Reversed, _))) => DisputeStatus::Reversed,
            (.., Some((Ruling::Dismissed, _))) => DisputeStatus::Dismissed,
            _ if self.is_withdrawn => DisputeStatus::Withdrawn,
            _ if self.response.is_some() || now > self.deadline() => DisputeStatus::UnderReview,
            _ => DisputeStatus::Open,
        }
    }

    /// Whether the operator has yet to rule on it, or on its appeal.
    pub fn is_waiting(&self) -> bool {
        self.is_active() || self.appeal.is_some() && self.appeal_ruling.is_none()
    }

    /// Whether this dispute reverses its receipt, so that the receipt is not scored. A successful
    /// appeal inverts the first ruling, whichever it was.
    pub fn reverses(&self) -> bool {
        matches!(self.ruling, Some((Ruling::Reversed, _)))
            != matches!(self.appeal_ruling, Some((AppealRuling::AppealReversed, _)))
    }

    /// Adds the dispute, in its current state, to its subject's counts if `sign` is 1. Removes it
    /// if `sign` is -1.
    pub fn count_in(&self, tally: &mut EntityCounts, sign: i64) {
        let counts = [
            (&mut tally.disputes, true),
            (&mut tally.active_disputes, self.is_active()),
            (&mut tally.active_disputes_by_anchors, self.is_active() && self.is_by_an_anchor),
            (&mut tally.reversals, self.reverses()),
        ];
        for (count, _) in counts.into_iter().filter(|(_, applies)| *applies) {
            *count = count.saturating_add_signed(sign);
        }
    }

    /// Records the response of the receipt's submitter.
    pub fn respond(
        &mut self,
        by: &AgentName,
        request: RespondToDispute,
        now: Timestamp,
    ) -> Result<(), Problem> {
        if *by != self.submitter {
            return Err(forbidden("only the receipt's submitter can respond"));
        }
        if self.is_active() && self.response.is_none() && now > self.deadline() {
            return Err(Problem::new(410, "too_late", "the 7 days for a response have passed"));
        }
        // If a ruling came before the deadline, the submitter can still respond during the appeal.
        let is_in_time = self.response.is_none() && now <= self.deadline();
        let allowed: &[_] = if is_in_time {
            &[DisputeStatus::Open, DisputeStatus::Appealed]
        } else {
            &[DisputeStatus::Open]
        };
        self.require_status(allowed, now)?;
        self.response =
            Some(Step { at: now, text: Some(request.response), evidence: request.evidence });
        Ok(())
    }

    /// Withdraws the dispute. Only its filer may.
    pub fn withdraw(&mut self, by: &AgentName, now: Timestamp) -> Result<(), Problem> {
        if by != self.filer() {
            return Err(forbidden("only its filer can withdraw a dispute"));
        }
        self.require_status(&[DisputeStatus::Open, DisputeStatus::UnderReview], now)?;
        self.is_withdrawn = true;
        Ok(())
    }

    /// Records the operator's ruling. A dismissal does not harm the submitter, so it need not wait
    /// for a response.
    pub fn resolve(&mut self, request: ResolveDispute, now: Timestamp) -> Result<(), Problem> {
        let needs_no_answer =
            *self.filer() == self.submitter || request.resolution == Ruling::Dismissed;
        let allowed: &[_] = if needs_no_answer {
            &[DisputeStatus::Open, DisputeStatus::UnderReview]
        } else {
            &[DisputeStatus::UnderReview]
        };
        self.require_status(allowed, now)?;
        self.ruling = Some((
            request.resolution,
            Step { at: now, text: Some(request.rationale), evidence: None },
        ));
        Ok(())
    }

    /// Records an appeal. Only a party that lost may appeal, since otherwise the winner could use
    /// up the one appeal.
    pub fn appeal(
        &mut self,
        by: &AgentName,
        request: AppealDispute,
        now: Timestamp,
    ) -> Result<(), Problem> {
        if request.reason.as_str().chars().count() < SHORTEST_APPEAL {
            return Err(invalid(
                "reason",
                format!("it takes at least {SHORTEST_APPEAL} characters"),
            ));
        }
        if !self.concerns(by) {
            return Err(forbidden(
                "only the filer, and the receipt's subject and submitter, can appeal",
            ));
        }
        self.require_status(
            &[DisputeStatus::Upheld, DisputeStatus::Reversed, DisputeStatus::Dismissed],
            now,
        )?;
        let wants_receipt_kept =
            by != self.filer() && (*by == self.submitter || self.is_receipt_favourable);
        let has_won = wants_receipt_kept != self.reverses();
        if has_won {
            return Err(forbidden(
                "the ruling went this caller's way, so it has nothing to appeal",
            ));
        }
        self.appeal =
            Some(Step { at: now, text: Some(request.reason), evidence: request.evidence });
        Ok(())
    }

    /// Records the operator's ruling on the appeal, which is final.
    pub fn resolve_appeal(
        &mut self,
        request: ResolveAppeal,
        now: Timestamp,
    ) -> Result<(), Problem> {
        self.require_status(&[DisputeStatus::Appealed], now)?;
        self.appeal_ruling = Some((
            request.resolution,
            Step { at: now, text: Some(request.rationale), evidence: None },
        ));
        Ok(())
    }

    /// The number of steps so far. Each step has a ledger entry.
    pub fn steps(&self) -> usize {
        let later = [
            self.response.is_some(),
            self.is_withdrawn,
            self.ruling.is_some(),
            self.appeal.is_some(),
            self.appeal_ruling.is_some(),
        ];
        1 + later.into_iter().filter(|is_taken| *is_taken).count()
    }

    /// Erases the text and the evidence of every step. The rulings stay in force.
    pub fn erase(&mut self) {
        let steps = [
            Some(&mut self.filing),
            self.response.as_mut(),
            self.ruling.as_mut().map(|(_, step)| step),
            self.appeal.as_mut(),
            self.appeal_ruling.as_mut().map(|(_, step)| step),
        ];
        for step in steps.into_iter().flatten() {
            step.text = None;
            step.evidence = None;
        }
    }

    /// Updates the stored names of `entity`, if it is the subject or the filer.
    pub fn rename(&mut self, entity: &Entity) {
        for party in [&mut self.subject, &mut self.filer] {
            if party.entity_id == entity.name {
                *party = entity.names();
            }
        }
    }

    /// The dispute as a reply. The response and all evidence are left out unless `show_private` is
    /// true.
    pub fn view(&self, show_private: bool, now: Timestamp) -> DisputeView {
        let filing = Some(&self.filing);
        let response = self.response.as_ref();
        let ruling = self.ruling.as_ref().map(|(_, step)| step);
        let appeal = self.appeal.as_ref();
        let appeal_ruling = self.appeal_ruling.as_ref().map(|(_, step)| step);
        let text = |step: Option<&Step>| Some(step?.text.as_ref()?.as_str().to_owned());
        let time = |step: Option<&Step>| Some(step?.at);
        let evidence = [("filing", filing), ("response", response), ("appeal", appeal)]
            .into_iter()
            .fold(object! {}, |all, (name, step)| {
                all.with_some(
                    name,
                    step.and_then(|step| Some(step.evidence.as_ref()?.json().clone())),
                )
            });
        DisputeView {
            dispute_id: self.id.clone(),
            receipt_id: self.receipt.clone(),
            status: self.status(now),
            entity: self.subject.clone(),
            filed_by: self.filer.clone(),
            filed_by_type: self.filer_type(),
            reason: self.reason,
            description: text(filing),
            created_at: self.filing.at,
            response_deadline: self.deadline(),
            has_response: response.is_some(),
            responded_at: time(response),
            resolution: self.ruling.as_ref().map(|(ruling, _)| *ruling),
            resolution_rationale: text(ruling),
            resolved_at: time(ruling),
            appeal_reason: text(appeal),
            appealed_at: time(appeal),
            appeal_resolution: self.appeal_ruling.as_ref().map(|(ruling, _)| *ruling),
            appeal_rationale: text(appeal_ruling),
            appeal_resolved_at: time(appeal_ruling),
            response: if show_private { text(response) } else { None },
            evidence: show_private.then(|| Exact(evidence.into())),
        }
    }

    /// The reply to an operation that has just added a step.
    pub fn step(&self, now: Timestamp) -> DisputeStep {
        DisputeStep {
            dispute_id: self.id.clone(),
            receipt_id: Some(self.receipt.clone()),
            status: Some(self.status(now)),
            filed_by_type: Some(self.filer_type()),
            response_deadline: Some(self.deadline()),
            resolution: self.ruling.as_ref().map(|(ruling, _)| *ruling),
            reverses: self.ruling.as_ref().map(|_| self.reverses()),
        }
    }

    /// The summary that a profile shows.
    pub fn brief(&self, now: Timestamp) -> DisputeBrief {
        DisputeBrief { dispute_id: self.id.clone(), status: self.status(now), reason: self.reason }
    }

    /// Whether the dispute is open: it has had no ruling, and is not withdrawn.
    pub fn is_active(&self) -> bool {
        !self.is_withdrawn && self.ruling.is_none()
    }

    fn deadline(&self) -> Timestamp {
        self.filing.at + RESPOND_WITHIN
    }

    fn filer_type(&self) -> FilerType {
        match self.filer() {
            filer if filer == self.subject() => FilerType::ReceiptSubject,
            filer if *filer == self.submitter => FilerType::AffectedEntity,
            _ => FilerType::ThirdParty,
        }
    }

    fn require_status(&self, allowed: &[DisputeStatus], now: Timestamp) -> Result<(), Problem> {
        let status = self.status(now);
        if allowed.contains(&status) {
            return Ok(());
        }
        Err(match status {
            DisputeStatus::Open => wrong_state(
                "dispute",
                format_args!(
                    "open: its receipt's submitter has until {} to respond",
                    self.deadline()
                ),
            ),
            status => wrong_state("dispute", status),
        })
    }
}
