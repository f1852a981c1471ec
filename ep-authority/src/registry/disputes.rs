//! Disputes of receipts, reports of problems, and the operator's queue of open cases.

use std::time::Duration;

use ep_core::api::{
    AppealDispute, CloseReport, Continuity, DisputeStatus, DisputeStep, DisputeView, Done,
    FileDispute, GetDispute, GetQueue, IdentityBinding, IssueReport, Operation, Permission,
    Problem, Queue, QueueCounts, ReceivedReport, ReportIssue, ResolveAppeal, ResolveDispute,
    RespondToDispute, WithdrawDispute,
};
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::{Dispute, to_entry};
use ep_core::{AgentName, DisputeId, ReceiptId, ReportId, Timestamp, object};

use super::cases::{load_case, save_case};
use super::receipts::load_behaviour;
use super::score::update_weight;
use crate::base::random;
use crate::caller::Permitted;
use crate::entities::load_entity;
use crate::store::Role;
use crate::txn::Txn;
use crate::{Error, Perform};

/// This limit and the next apply to each filer, so that one entity's disputes cannot block
/// another's.
const MAX_DISPUTES_A_DAY: usize = 200;
const MAX_FILINGS_ON_ONE_RECEIPT: usize = 3;

impl Perform for FileDispute {
    fn perform(self, caller: &Permitted) -> Result<DisputeStep, Error> {
        caller.write(move |txn, caller| {
            let receipt = load_behaviour(txn, &self.receipt_id)?;
            let filer = load_entity(txn, caller.entity()?)?;
            let id = next_dispute_id(txn, &receipt.id, &filer.name)?;
            let mut subject = load_entity(txn, &receipt.subject)?;
            let details = to_entry(&self)?.without("entity_id").with("by", &filer.name);
            let dispute = Dispute::file(id, self, &receipt, [&subject, &filer], txn.now);
            dispute.count_in(&mut subject.tally, 1);
            txn.store.put_entity(&subject)?;
            txn.store.count_open_dispute(&receipt.id, 1)?;
            save_case(txn, &dispute, EventKind::DisputeFiled, details)?;
            Ok(dispute.step(txn.now))
        })
    }
}

impl Perform for RespondToDispute {
    fn perform(self, caller: &Permitted) -> Result<DisputeStep, Error> {
        let by = caller.entity()?.clone();
        update_dispute(
            caller,
            self.dispute_id.clone(),
            EventKind::DisputeAnswered,
            self,
            move |dispute, operation, now| dispute.respond(&by, operation, now),
        )
    }
}

impl Perform for WithdrawDispute {
    fn perform(self, caller: &Permitted) -> Result<DisputeStep, Error> {
        let by = caller.entity()?.clone();
        update_dispute(
            caller,
            self.dispute_id.clone(),
            EventKind::DisputeWithdrawn,
            self,
            move |dispute, _, now| dispute.withdraw(&by, now),
        )
    }
}

impl Perform for ResolveDispute {
    fn perform(self, caller: &Permitted) -> Result<DisputeStep, Error> {
        update_dispute(
            caller,
            self.dispute_id.clone(),
            EventKind::DisputeResolved,
            self,
            move |dispute, operation, now| dispute.resolve(operation, now),
        )
    }
}

impl Perform for AppealDispute {
    fn perform(self, caller: &Permitted) -> Result<DisputeStep, Error> {
        let by = caller.entity()?.clone();
        update_dispute(
            caller,
            self.dispute_id.clone(),
            EventKind::DisputeAppealed,
            self,
            move |dispute, operation, now| dispute.appeal(&by, operation, now),
        )
    }
}

impl Perform for ResolveAppeal {
    fn perform(self, caller: &Permitted) -> Result<DisputeStep, Error> {
        update_dispute(
            caller,
            self.dispute_id.clone(),
            EventKind::DisputeAppealResolved,
            self,
            move |dispute, operation, now| dispute.resolve_appeal(operation, now),
        )
    }
}

/// Applies one transition to a dispute, and updates the subject's counts. If the transition
/// reverses or restores the receipt, also updates the receipt's weight and the subject's score.
fn update_dispute<O: Operation>(
    caller: &Permitted,
    id: DisputeId,
    kind: EventKind,
    operation: O,
    transition: impl FnOnce(&mut Dispute, O, Timestamp) -> Result<(), Problem> + Clone + Send + 'static,
) -> Result<DisputeStep, Error> {
    caller.write(move |txn, caller| {
        let mut dispute: Dispute = load_case(txn, id.as_str())?;
        let mut subject = load_entity(txn, dispute.subject())?;
        let had_reversed = dispute.reverses();
        let was_active = dispute.is_active();
        dispute.count_in(&mut subject.tally, -1);
        transition(&mut dispute, operation.clone(), txn.now)?;
        dispute.count_in(&mut subject.tally, 1);
        let details =
            to_entry(&operation)?.without("dispute_id").with_some("by", caller.entity().ok());
        save_case(txn, &dispute, kind, details)?;
        if was_active && !dispute.is_active() {
            txn.store.count_open_dispute(dispute.receipt(), -1)?;
        }
        if dispute.reverses() == had_reversed {
            txn.store.put_entity(&subject)?;
        } else {
            let mut receipt = load_behaviour(txn, dispute.receipt())?;
            receipt.reversals =
                receipt.reversals.saturating_add_signed(if had_reversed { -1 } else { 1 });
            update_weight(txn, &receipt, &mut subject)?;
        }
        Ok(dispute.step(txn.now))
    })
}

impl Perform for GetDispute {
    fn perform(self, caller: &Permitted) -> Result<DisputeView, Error> {
        caller.read(|txn| {
            let dispute: Dispute = load_case(txn, self.dispute_id.as_str())?;
            let is_party = caller.entity().is_ok_and(|name| dispute.concerns(name));
            Ok(dispute.view(is_party || caller.holds(Permission::Audit), txn.now))
        })
    }
}

/// Accepts any name, registered or not. So the reply does not reveal which entities exist, and
/// someone who was refused for being unknown can still report it.
impl Perform for ReportIssue {
    fn perform(self, caller: &Permitted) -> Result<ReceivedReport, Error> {
        caller.write(move |txn, _| {
            let report = IssueReport {
                report_id: ReportId::new(random::bytes()?),
                entity_id: self.entity_id,
                report_type: self.report_type,
                description: self.description.map(|text| text.as_str().to_owned()),
                contact_email: self.contact_email.map(|text| text.as_str().to_owned()),
                created_at: txn.now,
                closed_at: None,
            };
            let details = object! {
                "entity_id": &report.entity_id,
                "report_type": report.report_type.to_string(),
            };
            save_case(txn, &report, EventKind::ReportReceived, details)?;
            Ok(ReceivedReport { report_id: report.report_id, entity_id: report.entity_id })
        })
    }
}

impl Perform for CloseReport {
    fn perform(self, caller: &Permitted) -> Result<Done, Error> {
        caller.write(move |txn, _| {
            let mut report: IssueReport = load_case(txn, self.report_id.as_str())?;
            if report.closed_at.replace(txn.now).is_some() {
                return Err(
                    Problem::new(409, "invalid_state", "this report is already closed").into()
                );
            }
            report.contact_email = None;
            let details = object! { "note": self.note.as_str() };
            save_case(txn, &report, EventKind::ReportClosed, details)?;
            Ok(Done {})
        })
    }
}

impl Perform for GetQueue {
    fn perform(self, caller: &Permitted) -> Result<Queue, Error> {
        caller.read(|txn| {
            let now = txn.now;
            let store = &mut txn.store;
            let waiting = QueueCounts {
                disputes: store.count_open_cases::<Dispute>(now)?,
                reports: store.count_open_cases::<IssueReport>(now)?,
                bindings: store.count_open_cases::<IdentityBinding>(now)?,
                continuity_claims: store.count_open_cases::<Continuity>(now)?,
            };
            let next_skip = self.skip.unwrap_or_default().saturating_add(Queue::PAGE_SIZE);
            let has_more = waiting.each().into_iter().any(|count| count > next_skip.into());
            Ok(Queue {
                disputes: store
                    .open_cases::<Dispute>(now, &self)?
                    .iter()
                    .map(|dispute| dispute.view(true, now))
                    .collect(),
                reports: store.open_cases(now, &self)?,
                bindings: store.open_cases(now, &self)?,
                continuity_claims: store.open_cases(now, &self)?,
                waiting,
                next_skip: has_more.then_some(next_skip),
            })
        })
    }
}

/// The id for `filer`'s next dispute of `receipt`. Fails if `filer` has reached a limit, or has a
/// dispute of this receipt that it has not withdrawn.
fn next_dispute_id(
    txn: &mut Txn<'_>,
    receipt: &ReceiptId,
    filer: &AgentName,
) -> Result<DisputeId, Error> {
    let filed: Vec<Dispute> = txn.store.cases_of(Role::FILER, filer, MAX_DISPUTES_A_DAY)?;
    let limit_ends_at = filed
        .get(MAX_DISPUTES_A_DAY - 1)
        .map(|oldest| oldest.filed_at() + Duration::from_hours(24));
    if let Some(limit_ends_at) = limit_ends_at.filter(|time| txn.now < *time) {
        let detail = format!("one entity files at most {MAX_DISPUTES_A_DAY} disputes a day");
        return Err(Problem::new(429, "rate_limited", detail)
            .until(limit_ends_at.since(txn.now))
            .into());
    }
    let mut refusal =
        Problem::new(409, "dispute_filing_failed", "this caller has already disputed that receipt");
    for filing in 0..MAX_FILINGS_ON_ONE_RECEIPT {
        let token = txn.shared.key.token(&[
            "dispute",
            receipt.as_str(),
            filer.as_str(),
            &filing.to_string(),
        ]);
        let id: DisputeId = format!("ep_disp_{:.32}", token.bare()).parse()?;
        let Some(earlier) = txn.store.case::<Dispute>(id.as_str())? else { return Ok(id) };
        refusal = refusal.with("existing_dispute", &id);
        if earlier.status(txn.now) != DisputeStatus::Withdrawn {
            break;
        }
    }
    Err(refusal.into())
}
