//! The evidence that a request leaves.

use super::request::State;
use super::{DecisionContext, Request, Status};
use crate::base::action::BoundAction;
use crate::base::base64url;
use crate::base::json::Object;
use crate::base::keys::SigningKey;
use crate::evidence::execution;
use crate::evidence::notice::Notice;
use crate::ledger::EventKind;
use crate::{Code, Json, Refusal, Remark, Timestamp, object};

/// What can be proved of a request, and where the content is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Proof {
    /// The policy or a delegation allowed it. This ledger entry is the payload of an `EP-RECEIPT-v1`.
    Receipt(u64),
    /// People signed it. This ledger entry is a trust receipt, less its `log_proof`.
    TrustReceipt(u64),
    /// It was refused. This is the payload of a signed refusal.
    Refusal(Object),
    /// It was given back, and so authorizes nothing. All that is left is [`Request::attest`].
    Outcome,
}

impl Request {
    /// What can be proved, for handing out. An open request has nothing yet.
    pub fn issue_proof(&mut self) -> Result<Proof, Refusal> {
        self.require_whole()?;
        self.note_receipt_issued();
        let proof = match &self.state {
            State::Open => None,
            State::Consumed(run) if run.status() == Status::NotExecuted => Some(Proof::Outcome),
            State::Consumed(run) if self.approvals.is_empty() => {
                run.receipt_entry.map(Proof::Receipt)
            }
            State::Consumed(run) => run.receipt_entry.map(Proof::TrustReceipt),
            State::Ended { refusal, at, rejecter, .. } => {
                let name = &self.action.name;
                let reason = match rejecter {
                    Some(by) => by.reason(name),
                    // Format 1 did not record who it was, and its stored words blame a person.
                    None if refusal.code == Code::Rejected => format!("{name} was rejected"),
                    None => refusal.reason.clone(),
                };
                let payload = object! {
                    "action": self.action.to_json(),
                    "code": refusal.code.to_string(),
                    "reason": reason,
                    "at": at,
                    "request_id": self.id(),
                };
                Some(Proof::Refusal(
                    payload.with_some("policy_hash", self.terms.policy_hash.as_ref()),
                ))
            }
        };
        proof.ok_or_else(|| self.wrong_status("consumed or refused, so there is no receipt yet"))
    }

    /// Logs the first time that evidence of its authority goes out while its outcome is open.
    pub(super) fn note_receipt_issued(&mut self) {
        if let State::Consumed(run) = &mut self.state
            && matches!(run.status(), Status::Running | Status::Failed | Status::Unknown)
            && !std::mem::replace(&mut run.is_receipt_issued, true)
        {
            self.record(EventKind::ReceiptIssued, object! {});
        }
    }

    /// The signed account of how its run ended: an execution attestation for a success, and for
    /// any other outcome, or a model's mere claim, a notice, which no verifier takes for one.
    pub fn attest(&self, executor: &SigningKey, issuer: &SigningKey) -> Result<Json, Refusal> {
        self.require_whole()?;
        let settled = match &self.state {
            State::Consumed(run) => {
                run.settled_at.map(|at| (at, run.note.as_ref(), run.is_claimed))
            }
            _ => None,
        };
        let (at, note, is_claimed) =
            settled.ok_or_else(|| self.wrong_status("that of a run that has ended"))?;
        if self.status() == Status::Succeeded && !is_claimed {
            return Ok(execution::issue(self.action.to_json(), self.id().as_str(), at, executor));
        }
        let payload = object! {
            "action": self.action.to_json(),
            "at": &at,
            "code": self.status().to_string(),
            "request_id": self.id(),
        };
        let payload = payload.with_some("source", is_claimed.then_some("model"));
        Ok(Notice::Outcome.issue(payload.with_some("reason", note.map(Remark::as_str)), issuer))
    }

    pub(super) fn receipt_content(
        &self,
        consumed_at: Timestamp,
        situation: &DecisionContext<'_>,
    ) -> Object {
        let (key, mandate) = (situation.key, self.mandate(situation));
        if self.approvals.is_empty() {
            return self.policy_receipt(consumed_at, mandate);
        }
        let content = object! {
            "action": self.action.to_json(),
            "action_hash": &self.action_hash,
            "consumption": object! {
                "committed_at": &consumed_at,
                "nonce": base64url::encode(key.nonce(&["consumption", self.id().as_str()])),
                "state": "COMMITTED",
            },
            "contexts": Json::from_iter(self.approvals.iter().map(|approval| approval.context.clone())),
            "receipt_id": self.id(),
            "signoffs": Json::from_iter(self.approvals.iter().map(|approval| approval.signoff.clone())),
        };
        content.with_all(&mandate)
    }

    /// In the shape that upstream's gate gives its evidence.
    fn policy_receipt(&self, consumed_at: Timestamp, mandate: Object) -> Object {
        let claim = (self.terms.to_json())
            .with_all(&mandate)
            .with("action_hash", &self.action_hash)
            .with("action_type", &self.action.name)
            .with("canonical_action", self.action.to_json())
            .with("enforcement_mode", "enforce")
            .with("outcome", "allow")
            .with("policy_id", BoundAction::POLICY_ID);
        object! {
            "authorization": object! { "consumed_at": &consumed_at, "signoff_required": false, "status": "consumed" },
            "claim": claim,
            "created_at": &self.action.requested_at,
            "expires_at": &self.expires_at,
            "protocol_version": "EP-CORE-v1.0",
            "receipt_id": self.id(),
        }
    }
}
