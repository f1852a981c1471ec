//! Upstream's routes for reading a receipt's state and its evidence.

use ep_core::api::{EvidencePacket, Permission, ReadEvidence, ReadState, ReceiptState};
use ep_core::base::json::Object;
use ep_core::gate::{Request, RequestView, Status};
use ep_core::ledger::EventKind;
use ep_core::{Json, object};

use super::{
    RECEIPT_CODES, common_members, decision, enforcement_mode, members, receipt_status,
    to_upstream_error,
};
use crate::caller::Permitted;
use crate::gate::evidence::{evidence_for, history_of, issue_proof};
use crate::gate::read::MAX_HISTORY;
use crate::pins::pins;
use crate::{Error, Perform};

impl Perform for ReadState {
    fn perform(self, caller: &Permitted) -> Result<ReceiptState, Error> {
        let read = caller.write(move |txn, caller| {
            let request =
                caller.load_accessible_request(Permission::Audit, txn, &self.receipt_id)?;
            request.require_not_erased()?;
            Ok((txn.view(&request)?, request))
        });
        let (request, stored) = read.map_err(to_upstream_error(RECEIPT_CODES))?;
        let events = caller.long_read(|txn| Ok(history_of(txn, &stored, MAX_HISTORY)?.len()))?;
        let other = common_members(&request)
            .with(
                "signoff_key_class",
                request.approvals.iter().map(|approval| approval.key_class.letter()).max(),
            )
            .with("signoff_required", !request.requirements.is_empty());
        Ok(ReceiptState {
            action_type: request.action.to_string(),
            decision: decision(&request).to_owned(),
            receipt_status: receipt_status(&request).to_owned(),
            enforcement_mode: enforcement_mode(&request).to_owned(),
            action_hash: request.action_hash.to_string(),
            expires_at: request.expires_at,
            timeline_event_count: events as u64,
            request_status: Some(request.status),
            receipt_id: request.id,
            other: members(&other),
        })
    }
}

impl Perform for ReadEvidence {
    fn perform(self, caller: &Permitted) -> Result<EvidencePacket, Error> {
        let read = caller.write(move |txn, caller| {
            let mut request =
                caller.load_accessible_request(Permission::Audit, txn, &self.receipt_id)?;
            request.require_not_erased()?;
            let view = txn.view(&request)?;
            let before = request.clone();
            let proof =
                if has_receipt(&view) { Some(issue_proof(txn, &mut request)?) } else { None };
            Ok((before, view, proof))
        });
        let (request, view, proof) = read.map_err(to_upstream_error(RECEIPT_CODES))?;
        let read = caller.long_read(|txn| {
            let history = history_of(txn, &request, MAX_HISTORY)?;
            let document = proof.map(|proof| evidence_for(txn, &request, proof)).transpose()?;
            let keys = pins(txn)?;
            let is_signed_off = !view.approvals.is_empty();
            let key = if is_signed_off { keys.log_public_key } else { keys.issuer_public_key };
            let other =
                packet_details(&view, &history).with("signoff", signoff_member(&request, &view));
            Ok(EvidencePacket {
                expires_at: view.expires_at,
                format: if is_signed_off { "trust-receipt" } else { "EP-RECEIPT-v1" }.to_owned(),
                issued_at: view.requested_at,
                public_key: if document.is_some() { key } else { None },
                receipt_id: view.id.clone(),
                replay_attempts: of_kind(&history, EventKind::AttemptRefused).count() as u64,
                signed: document.is_some(),
                document: document.map(Into::into),
                other: members(&other),
            })
        });
        read.map_err(to_upstream_error(RECEIPT_CODES))
    }
}

fn of_kind(history: &[Json], kind: EventKind) -> impl Iterator<Item = &Json> {
    history.iter().filter(move |entry| EventKind::of(entry) == Some(kind))
}

/// Whether `request` was consumed, and not then reported as not executed.
fn has_receipt(request: &RequestView) -> bool {
    request.consumed_at.is_some() && request.status != Status::NotExecuted
}

/// The members of upstream's evidence packet that only describe `request`, without the signoff.
fn packet_details(request: &RequestView, history: &[Json]) -> Object {
    let executor = of_kind(history, EventKind::Executor).next().unwrap_or(&Json::Null);
    let step = |entry: &Json| {
        object! {
            "event": entry.get("kind").clone(),
            "timestamp": entry.get("at").clone(),
        }
    };
    object! {
        "action": object! { "action_hash": &request.action_hash, "type": &request.action },
        "actor": object! { "id": &request.agent },
        "consume": object! {
            "consumed_at": request.consumed_at.as_ref(),
            "consumed_by_system": executor.get("system").clone(),
            "execution_reference_id": executor.get("reference").clone(),
        },
        "policy": object! {
            "decision": decision(request),
            "enforcement_mode": enforcement_mode(request),
            "hash": request.policy_hash.as_ref(),
        },
        "organization_id": common_members(request).get("organization_id").cloned(),
        "schema_version": "ep-guard-evidence-v1",
        "timeline": Json::from_iter(history.iter().map(step)),
        "verify_with": "ep verify FILE --pins PINS",
    }
}

/// The packet's `signoff` member. It has room for one signature, so it gets the last; the signed
/// document holds them all.
///
/// No signature is given out before consumption, because part of a quorum could be mistaken for an
/// approval.
fn signoff_member(request: &Request, view: &RequestView) -> Object {
    let last = if has_receipt(view) { view.approvals.last() } else { None };
    let evidence = last.zip(request.signatures().last()).map(|(approval, (context, signoff))| {
        let signed = object! {
            "@type": "ep.signoff",
            "context": context.clone(),
            "webauthn": signoff.get("webauthn").clone(),
        };
        object! {
            "action_hash": &view.action_hash,
            "approver_id": &approval.approver,
            "context_hash": &ep_core::Digest::of_json(context),
            "decided_at": &approval.signed_at,
            "decision": "approved",
            "key_class": approval.key_class.letter(),
            "signoff": signed,
        }
    });
    let decision = match last {
        Some(_) => Some("approved"),
        None if view.status == Status::Rejected => Some("rejected"),
        None => None,
    };
    object! {
        "approved_at": last.map(|approval| &approval.signed_at),
        "approver_id": last.map(|approval| &approval.approver),
        "decision": decision,
        "decision_evidence_signed": evidence.is_some(),
        "decision_evidence": evidence,
        "required": !view.requirements.is_empty(),
    }
}
