//! Disputes, people's reports, and the operator's queue.

use std::time::Duration;

use ep_core::api::{
    AppealDispute, CloseReport, DisputeStatus, DisputeStep, DisputeView, Done, FileDispute,
    GetDispute, GetQueue, IssueReport, Permission, Problem, Queue, ReceivedReport, ReportIssue,
    ResolveAppeal, ResolveDispute, RespondToDispute, WithdrawDispute,
};
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::{Dispute, to_entry};
use ep_core::{AgentName, DisputeId, ReceiptId, ReportId, Timestamp, object};
use serde::Serialize;

use crate::caller::Permitted;
use crate::store::Role;
use crate::work::Work;
use crate::{Error, Perform, random};

/// Each limit is the filer's own, so that nobody's disputes can keep another's out.
const MAX_DISPUTES_A_DAY: usize = 200;
const MAX_FILINGS_ON_ONE_RECEIPT: usize = 3;

impl Perform for FileDispute {
    fn perform(self, caller: &Permitted<'_>) -> Result<DisputeStep, Error> {
        caller.write(|work| {
            let (receipt, filer) =
                (work.behaviour(&self.receipt_id)?, work.entity(caller.entity()?)?);
            let (id, mut subject) =
                (work.room_to_dispute(&receipt.id, &filer.name)?, work.entity(&receipt.subject)?);
            let details = to_entry(&self)?.without("entity_id").with("by", &filer.name);
            let dispute = Dispute::file(id, self, &receipt, [&subject, &filer], work.now);
            dispute.count_in(&mut subject.tally, 1);
            work.store.put_entity(&subject)?;
            work.save_case(&dispute, EventKind::DisputeFiled, details)
                .map(|()| dispute.step(work.now))
        })
    }
}

impl Perform for RespondToDispute {
    fn perform(self, caller: &Permitted<'_>) -> Result<DisputeStep, Error> {
        let by = caller.entity()?;
        advance(caller, &self.dispute_id, (EventKind::DisputeAnswered, &self), |dispute, now| {
            dispute.respond(by, self.clone(), now)
        })
    }
}

impl Perform for WithdrawDispute {
    fn perform(self, caller: &Permitted<'_>) -> Result<DisputeStep, Error> {
        let by = caller.entity()?;
        advance(caller, &self.dispute_id, (EventKind::DisputeWithdrawn, &self), |dispute, now| {
            dispute.withdraw(by, now)
        })
    }
}

impl Perform for ResolveDispute {
    fn perform(self, caller: &Permitted<'_>) -> Result<DisputeStep, Error> {
        advance(caller, &self.dispute_id, (EventKind::DisputeResolved, &self), |dispute, now| {
            dispute.resolve(self.clone(), now)
        })
    }
}

impl Perform for AppealDispute {
    fn perform(self, caller: &Permitted<'_>) -> Result<DisputeStep, Error> {
        let by = caller.entity()?;
        advance(caller, &self.dispute_id, (EventKind::DisputeAppealed, &self), |dispute, now| {
            dispute.appeal(by, self.clone(), now)
        })
    }
}

impl Perform for ResolveAppeal {
    fn perform(self, caller: &Permitted<'_>) -> Result<DisputeStep, Error> {
        advance(
            caller,
            &self.dispute_id,
            (EventKind::DisputeAppealResolved, &self),
            |dispute, now| dispute.resolve_appeal(self.clone(), now),
        )
    }
}

/// One transition, with all that follows from it: the counts, the receipt's weight and the score.
fn advance(
    caller: &Permitted<'_>,
    id: &DisputeId,
    (step, asked): (EventKind, &(impl Serialize + Sync)),
    transition: impl FnOnce(&mut Dispute, Timestamp) -> Result<(), Problem> + Send,
) -> Result<DisputeStep, Error> {
    caller.write(|work| {
        let mut dispute: Dispute = work.case(id.as_str())?;
        let (mut subject, had_reversed) = (work.entity(dispute.subject())?, dispute.reverses());
        dispute.count_in(&mut subject.tally, -1);
        transition(&mut dispute, work.now)?;
        dispute.count_in(&mut subject.tally, 1);
        let details = to_entry(asked)?.without("dispute_id").with_some("by", caller.entity().ok());
        work.save_case(&dispute, step, details)?;
        if dispute.reverses() == had_reversed {
            work.store.put_entity(&subject)?;
        } else {
            let mut receipt = work.behaviour(dispute.receipt())?;
            receipt.reversals =
                receipt.reversals.saturating_add_signed(if had_reversed { -1 } else { 1 });
            work.reweigh(&receipt, &mut subject)?;
        }
        Ok(dispute.step(work.now))
    })
}

impl Perform for GetDispute {
    fn perform(self, caller: &Permitted<'_>) -> Result<DisputeView, Error> {
        caller.read(|work| {
            let dispute: Dispute = work.case(self.dispute_id.as_str())?;
            let is_party = caller.entity().is_ok_and(|name| dispute.concerns(name));
            Ok(dispute.view(is_party || caller.holds(Permission::Audit), work.now))
        })
    }
}

/// It takes any name, so that it tells a stranger nothing, and serves one who was refused as unknown.
impl Perform for ReportIssue {
    fn perform(self, caller: &Permitted<'_>) -> Result<ReceivedReport, Error> {
        caller.write(|work| {
            let report = IssueReport {
                report_id: ReportId::new(random::bytes()?),
                entity_id: self.entity_id,
                report_type: self.report_type,
                description: self.description.map(|text| text.as_str().to_owned()),
                contact_email: self.contact_email.map(|text| text.as_str().to_owned()),
                created_at: work.now,
                closed_at: None,
            };
            let details = object! { "entity_id": &report.entity_id, "report_type": report.report_type.to_string() };
            work.save_case(&report, EventKind::ReportReceived, details)?;
            Ok(ReceivedReport { report_id: report.report_id, entity_id: report.entity_id })
        })
    }
}

impl Perform for CloseReport {
    fn perform(self, caller: &Permitted<'_>) -> Result<Done, Error> {
        caller.write(|work| {
            let mut report: IssueReport = work.case(self.report_id.as_str())?;
            if report.closed_at.replace(work.now).is_some() {
                return Err(
                    Problem::new(409, "invalid_state", "this report is already closed").into()
                );
            }
            report.contact_email = None;
            work.save_case(&report, EventKind::ReportClosed, object! { "note": self.note.as_str() })
                .map(|()| Done {})
        })
    }
}

impl Perform for GetQueue {
    fn perform(self, caller: &Permitted<'_>) -> Result<Queue, Error> {
        caller.read(|work| {
            let (now, skip, store) = (work.now, self.skip.unwrap_or_default(), &mut work.store);
            Ok(Queue {
                disputes: store
                    .open_cases::<Dispute>(now, skip)?
                    .iter()
                    .map(|dispute| dispute.view(true, now))
                    .collect(),
                reports: store.open_cases(now, skip)?,
                bindings: store.open_cases(now, skip)?,
                continuity_claims: store.open_cases(now, skip)?,
            })
        })
    }
}

impl Work<'_> {
    /// The id of `filer`'s next dispute of `receipt`. It may file again only after withdrawing.
    fn room_to_dispute(
        &mut self,
        receipt: &ReceiptId,
        filer: &AgentName,
    ) -> Result<DisputeId, Error> {
        let filed: Vec<Dispute> = self.store.cases_of(Role::FILER, filer, MAX_DISPUTES_A_DAY)?;
        let frees_at = filed
            .get(MAX_DISPUTES_A_DAY - 1)
            .map(|oldest| oldest.filed_at() + Duration::from_hours(24));
        if let Some(frees_at) = frees_at.filter(|time| self.now < *time) {
            let detail = format!("one entity files at most {MAX_DISPUTES_A_DAY} disputes a day");
            return Err(Problem::new(429, "rate_limited", detail)
                .until(frees_at.since(self.now))
                .into());
        }
        let mut refusal = Problem::new(
            409,
            "dispute_filing_failed",
            "this caller has already disputed that receipt",
        );
        for filing in 0..MAX_FILINGS_ON_ONE_RECEIPT {
            let token = self.shared.key.token(&[
                "dispute",
                receipt.as_str(),
                filer.as_str(),
                &filing.to_string(),
            ]);
            let id: DisputeId = format!("ep_disp_{:.32}", token.bare()).parse()?;
            let Some(earlier) = self.store.case::<Dispute>(id.as_str())? else { return Ok(id) };
            refusal = refusal.with("existing_dispute", &id);
            if earlier.status(self.now) != DisputeStatus::Withdrawn {
                break;
            }
        }
        Err(refusal.into())
    }
}
