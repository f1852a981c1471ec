//! Exports a request as a `TTPExecutionAuthority` or a `PCTRExecutionReceipt`.

use std::time::Duration;

use super::request::State;
use super::{Request, Status};
use crate::base::Error;
use crate::base::action::Command;
use crate::base::json::Object;
use crate::base::keys::SigningKey;
use crate::policy::assessment::Impact;
use crate::trust::canonical;
use crate::trust::sealed::SealedFormat;
use crate::{Digest, InputError, Json, object};

const AUTHORITY_LIFE: Duration = Duration::from_mins(5);

impl Request {
    /// Exports a consumed request as a `TTPExecutionAuthority`.
    ///
    /// The authority expires when the run ends, or five minutes after it began if that is sooner.
    /// As with a receipt, once it is handed out the holder cannot report `not_executed`.
    pub fn export_authority(&mut self, key: &SigningKey) -> Result<Json, Error> {
        if self.status() == Status::NotExecuted {
            return Err(self.wrong_status("that of a run that may have had an effect").into());
        }
        let authority = self.authority(key)?;
        self.note_receipt_issued();
        Ok(authority)
    }

    fn authority(&self, key: &SigningKey) -> Result<Json, Error> {
        let State::Consumed(run) = &self.state else {
            return Err(self.wrong_status("consumed").into());
        };
        self.require_enforced()?;
        let params = self.exported_params()?;
        let route = self.exported_route()?;
        let names = params.members().map(|(name, _)| name);
        let longest = run.consumed_at + AUTHORITY_LIFE;
        let body = object! {
            "action": &self.action.name,
            "consequence": self.impact().map(|impact| impact.class.to_string()),
            // Any required approvals were given before consumption.
            "constraints": object! { "materialParams": Json::from_iter(names), "requiresApproval": false },
            "delegator": self.terms.delegation.as_ref(),
            "expiresAt": &run.settled_at.map_or(longest, |ended| ended.min(longest)),
            "issuedAt": &run.consumed_at,
            "materialParams": params.clone(),
            "nonce": self.uuid("nonce"),
            "policyVersion": self.terms.policy_hash.as_ref(),
            "principal": &self.action.agent,
            "routeHash": route.get("routeHash").clone(),
            "routeId": route.get("routeId").clone(),
            "session": self.id(),
            "target": self.exported_target(),
        };
        Ok(SealedFormat::Authority.seal(body, key)?)
    }

    /// Exports a finished request as a `PCTRExecutionReceipt`. `prior` is the hash of the previous
    /// receipt in the chain.
    pub fn export_receipt(&self, prior: Option<Digest>, key: &SigningKey) -> Result<Json, Error> {
        self.require_over()?;
        let (authority, refusal, ended_at) = match &self.state {
            State::Consumed(run) => (Some(self.authority(key)?), None, run.settled_at),
            State::Ended { refusal, at, .. } => (None, Some(refusal), Some(*at)),
            State::Open => (None, None, None),
        };
        let bound = authority.map(|authority| {
            let members = ["bindingHash", "constraints", "expiresAt", "materialParams", "nonce"]
                .map(|name| (name, authority.get(name).clone()));
            Object::from_iter(members).with("signedBy", authority.get("keyId").clone())
        });
        let status = match self.status() {
            Status::Succeeded => Some("SUCCEEDED"),
            Status::Failed => Some("FAILED"),
            Status::Unknown => Some("UNKNOWN"),
            _ => None,
        };
        let impact = self.impact().map(|impact| {
            object! {
                "blastRadius": u64::from(impact.blast_score),
                "class": impact.class.to_string(),
                "reversible": impact.reversible,
                "severity": impact.severity.to_string(),
            }
        });
        let verifier = object! {
            "boundary": "ep",
            "decision": if bound.is_some() { "EXECUTION_ALLOWED" } else { "EXECUTION_DENIED" },
            "failures": Json::from_iter(refusal.map(|why| object! { "code": why.code.to_string().to_uppercase(), "message": &why.reason })),
            "signerVerified": bound.is_some(),
        };
        let body = object! {
            "authorityBound": bound,
            "consequence": impact,
            "delegator": self.terms.delegation.as_ref(),
            "executed": status.map(|status| object! { "executedAt": ended_at.as_ref(), "output": Json::Null, "status": status }),
            "issuedAt": ended_at.as_ref(),
            "policyVersion": self.terms.policy_hash.as_ref(),
            "principal": &self.action.agent,
            "priorReceiptHash": prior.as_ref(),
            "receiptId": format!("rcpt-{}", self.uuid("receipt")),
            "requested": object! { "action": &self.action.name, "params": self.exported_params()?, "target": self.exported_target() },
            "requestedBy": &self.action.agent,
            "routeSelected": self.exported_route()?,
            "verifier": verifier,
        };
        Ok(SealedFormat::Receipt.seal(body, key)?)
    }

    fn impact(&self) -> Option<&Impact> {
        self.assessment()?.consequence.as_ref()
    }

    fn exported_params(&self) -> Result<Json, Error> {
        self.require_not_erased()?;
        let params = self
            .action
            .parameters
            .as_ref()
            .map_or(Some(object! {}.into()), |params| params.root().to_json());
        let problem = "these formats hold an object of arguments in clear, and these are secret or are no object";
        Ok(params
            .filter(|params| params.as_object().is_some())
            .ok_or_else(|| InputError::new(problem))?)
    }

    /// The command and the context, as the `target`. They must be signed, and these formats have no
    /// other field for them.
    fn exported_target(&self) -> Option<String> {
        let mut target = self.action.command.as_ref().map(Command::to_json);
        if let Some(context) = &self.action.context {
            target =
                Some(target.unwrap_or_default().with_some("context", context.root().to_json()));
        }
        target.map(|target| target.to_string())
    }

    fn exported_route(&self) -> Result<Json, InputError> {
        let Some(found) = &self.terms.assessment else { return Ok(Json::Null) };
        let at_consumption = self.run().and_then(|run| run.trust_bp);
        let route = serde_json::json!({
            "agents": found.agents,
            "effectiveTrust": f64::from(at_consumption.unwrap_or(found.trust.score_bp)) / 1e4,
            "routeHash": canonical::hash(&(&found.agents, &self.action.name))?,
            "routeId": format!("{} -> {}", found.agents.join(" -> "), self.action.name),
        });
        Json::from_serialize(&route)
    }

    /// A UUID derived from the request's id, so that exporting an authority twice gives one nonce.
    fn uuid(&self, purpose: &str) -> String {
        let Digest(hash) = Digest::of(format!("{purpose} {}", self.id()));
        uuid::Builder::from_random_bytes(hash.first_chunk().copied().unwrap_or_default())
            .into_uuid()
            .to_string()
    }
}
