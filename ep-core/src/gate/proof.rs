//! Builds a request's evidence: its receipt, its signed refusal and the attestation of its outcome.

use super::request::State;
use super::run::RunRecord;
use super::terms::RequestTerms;
use super::{DecisionContext, Request, Status};
use crate::base::action::BoundAction;
use crate::base::base64url;
use crate::base::json::Object;
use crate::base::keys::SigningKey;
use crate::evidence::execution;
use crate::evidence::notice::Notice;
use crate::ledger::EventKind;
use crate::policy::assessment::Assessment;
use crate::{Code, Json, Refusal, Remark, Timestamp, object};

/// The kind of evidence that a request has, and where to find its content.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Proof {
    /// The policy or a delegation allowed the request. The ledger entry with this number is the
    /// payload of an `EP-RECEIPT-v1`.
    Receipt(u64),
    /// Approvers signed the request. The ledger entry with this number is a trust receipt, without
    /// its `log_proof`.
    TrustReceipt(u64),
    /// The request was refused. This is the payload of a signed refusal.
    Refusal(Object),
    /// The run was not executed, so the request authorizes nothing. Its only evidence is
    /// [`Request::attest`].
    Outcome,
}

impl Request {
    /// Returns the request's evidence, and notes that it was handed out. An open request has none.
    pub fn issue_proof(&mut self) -> Result<Proof, Refusal> {
        self.require_not_erased()?;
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
                    // Store format 1 did not record the rejecter, and its stored reason claims that
                    // it was a person.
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

    /// Logs the first time that a receipt is handed out for a run that is running, failed or
    /// unknown.
    pub(super) fn note_receipt_issued(&mut self) {
        if let State::Consumed(run) = &mut self.state
            && matches!(run.status(), Status::Running | Status::Failed | Status::Unknown)
            && !run.is_receipt_issued
        {
            run.is_receipt_issued = true;
            self.record(EventKind::ReceiptIssued, object! {});
        }
    }

    /// Signs a statement of how the run ended.
    ///
    /// A success gets an execution attestation. Any other outcome, and a success that only a model
    /// claims, gets a notice, which verifiers never accept as an attestation.
    pub fn attest(&self, executor: &SigningKey, issuer: &SigningKey) -> Result<Json, Refusal> {
        self.require_not_erased()?;
        let Some(&RunRecord { settled_at: Some(at), ref note, is_claimed, .. }) = self.run() else {
            return Err(self.wrong_status("that of a run that has ended"));
        };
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
        Ok(Notice::Outcome
            .issue(payload.with_some("reason", note.as_ref().map(Remark::as_str)), issuer))
    }

    /// The content of the `consumed` ledger entry, from which the receipt is made. It has a gap for
    /// the action.
    pub(super) fn receipt_content(
        &self,
        consumed_at: Timestamp,
        context: &DecisionContext<'_>,
    ) -> Object {
        let extras = self.receipt_extras(context);
        if self.approvals.is_empty() {
            return self.policy_receipt(consumed_at, extras);
        }
        let content = object! {
            "action": Json::Null,
            "action_hash": &self.action_hash,
            "consumption": object! {
                "committed_at": &consumed_at,
                "nonce": base64url::encode(context.key.nonce(&["consumption", self.id().as_str()])),
                "state": "COMMITTED",
            },
            "contexts": Json::from_iter(self.approvals.iter().map(|approval| approval.context.clone())),
            "receipt_id": self.id(),
            "signoffs": Json::from_iter(self.approvals.iter().map(|approval| approval.signoff.clone())),
        };
        content.with_all(&extras)
    }

    /// The receipt's members for the assessment, the delegation and the handshake.
    fn receipt_extras(&self, context: &DecisionContext<'_>) -> Object {
        let delegation = self.delegation_use(context).map(|checked| {
            if self.approvals.is_empty() {
                checked.to_json(RequestTerms::min_approvals(&self.terms.met_by_delegation))
            } else {
                checked.usage().to_json()
            }
        });
        let handshake = context.handshake.and_then(|found| found.as_ref().ok());
        let assessment = context.verdict.ok().and_then(|verdict| verdict.assessment.as_ref());
        (assessment.map_or(object! {}, Assessment::to_json))
            .with_some("ep_delegation", delegation)
            .with_some("ep_handshake", handshake.map(|accepted| accepted.to_json()))
    }

    /// The receipt of a request that nobody signed, in the reference implementation's format.
    fn policy_receipt(&self, consumed_at: Timestamp, extras: Object) -> Object {
        let claim = (self.terms.to_json())
            .with_all(&extras)
            .with("action_hash", &self.action_hash)
            .with("action_type", &self.action.name)
            .with("canonical_action", Json::Null)
            .with(
                "enforcement_mode",
                if self.observation().is_some() { "observe" } else { "enforce" },
            )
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
