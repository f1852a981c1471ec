//! Upstream's routes for consuming a receipt and reporting its outcome.
//!
//! Its clients hold no lease and send no heartbeat, so the gate derives the lease from the
//! request's id.

use std::collections::BTreeMap;
use std::time::Duration;

use ep_core::api::{
    AttestExecution, BindingCheck, ConsumeReceipt, Consumed, ExecutionRecorded, Problem,
};
use ep_core::base::keys::Secret;
use ep_core::consequence::ProbeResult;
use ep_core::gate::{Outcome, RequestView, Status};
use ep_core::policy::assessment::Assessment;
use ep_core::{Code, Digest, Json, RequestId};

use super::{RECEIPT_CODES, to_upstream_error};
use crate::caller::Permitted;
use crate::gate::decide::{consume, load_inputs};
use crate::gate::evidence::issue_attestation;
use crate::gate::run::settle;
use crate::txn::Txn;
use crate::{Error, Perform};

/// How long a client has to report. After that, the outcome counts as unknown until it does.
const TIME_TO_REPORT: Duration = Duration::from_mins(5);

impl Perform for ConsumeReceipt {
    fn perform(self, caller: &Permitted) -> Result<Consumed, Error> {
        if self.idempotency_key.as_ref().is_some_and(|key| !(16..=255).contains(&key.len())) {
            return Err(Problem::new(
                400,
                "invalid_idempotency_key",
                "an Idempotency-Key is 16 to 255 random characters",
            )
            .into());
        }
        let Self { receipt_id, executing_system, execution_reference_id, .. } = self.clone();
        let consumed = caller.write(move |txn, caller| {
            let mut request = caller.load_own_request(txn, &self.receipt_id)?;
            let view = txn.view(&request)?;
            let lease = derived_lease(txn, request.id());
            let hash_matches =
                self.action_hash.parse().is_ok_and(|hash: Digest| hash == view.action_hash);
            let retry_key = self
                .idempotency_key
                .as_ref()
                .map(|key| txn.shared.key.token(&["idempotency", view.id.as_str(), key]));
            let is_repeat = match retry_key {
                Some(key) => txn.store.request_of_call(key)?.is_some(),
                None => false,
            };
            if is_repeat && hash_matches && request.is_running_under(&lease) {
                return Ok(view.consumed_at);
            }

            // A probe's result from when the request was opened may be out of date, so treat the
            // probe as not run.
            txn.probed =
                request.assessment().and_then(Assessment::probed).map(|_| ProbeResult::not_run());
            // With the wrong hash, present a key that matches nothing, so that the gate refuses.
            let (presented, inputs) = (
                if hash_matches { request.action_key() } else { Digest([0; 32]) },
                load_inputs(txn, &request)?,
            );
            match consume(txn, &mut request, presented, &lease, &inputs) {
                Err(Error::Refused(refusal))
                    if refusal.code == Code::InProgress && view.consumed_at.is_some() =>
                {
                    return Err(Code::AlreadyDone.because(refusal.reason).into());
                }
                consumed => consumed?,
            }
            if let Some(key) = retry_key {
                txn.store.put_call(key, request.id())?;
            }
            request.name_executor(&self.executing_system, self.execution_reference_id.as_ref());
            txn.apply(&mut request, |request, now| request.renew(&lease, now + TIME_TO_REPORT))?;
            Ok(txn.view(&request)?.consumed_at)
        });
        Ok(Consumed {
            consumed_at: consumed
                .map_err(to_upstream_error(RECEIPT_CODES))?
                .ok_or_else(not_consumed)?,
            receipt_id,
            status: "consumed".to_owned(),
            consumed_by_system: executing_system,
            execution_reference_id,
        })
    }
}

impl Perform for AttestExecution {
    fn perform(self, caller: &Permitted) -> Result<ExecutionRecorded, Error> {
        let receipt_id = self.receipt_id.clone();
        let executed_hash = Digest::of_json(&self.executed_action.0);
        let claimed = self.outcome.unwrap_or(Outcome::Succeeded);
        // `NotExecuted` would let the action run again. Anyone with the agent's API key can call
        // this route, not just the executor, so it is refused.
        if claimed == Outcome::NotExecuted {
            return Err(Problem::new(
                400,
                "invalid_outcome",
                "outcome is succeeded, failed or unknown",
            )
            .with("field", "outcome")
            .into());
        }
        let reported = caller.write(move |txn, caller| {
            let mut request = caller.load_own_request(txn, &self.receipt_id)?;
            let view = caller.view(txn, &request)?;
            match view.status {
                Status::Running | Status::Unknown => request.require_not_erased()?,
                _ if view.consumed_at.is_none() => return Err(not_consumed().into()),
                _ => {
                    return Err(Problem::new(
                        409,
                        "execution_already_attested",
                        "its outcome has been reported",
                    )
                    .into());
                }
            }
            let mut mismatched = mismatched_fields(&view, &self.observed_action.0)?;
            if executed_hash != view.action_hash {
                mismatched.push("executed_action".to_owned());
            }
            let (outcome, note) = if mismatched.is_empty() {
                (claimed, None)
            } else {
                let note = "its executor reported something other than what was approved";
                (Outcome::Failed, note.parse().ok())
            };
            let lease = derived_lease(txn, request.id());
            // The executor is logged only if the report is accepted.
            let system = &self.executing_system;
            let reference = self.execution_id.as_ref();
            settle(txn, &mut request, |request, now| {
                request.report(&lease, outcome, note, now)?;
                request.name_executor(system, reference);
                Ok(())
            })?;
            Ok((view.action_hash, mismatched, issue_attestation(txn, &request)?))
        });
        let (approved_hash, mismatched, attestation) =
            reported.map_err(to_upstream_error(RECEIPT_CODES))?;

        let matches = mismatched.is_empty();
        let status = if claimed == Outcome::Succeeded {
            "executed".to_owned()
        } else {
            Status::from(claimed).to_string()
        };
        let reply = ExecutionRecorded {
            approved_action_hash: approved_hash.to_string(),
            binding_status: if matches { "match" } else { "drift" }.to_owned(),
            executed_action_hash: executed_hash.to_string(),
            execution_binding_check: BindingCheck {
                mismatched_fields: mismatched,
                ok: matches,
                required: true,
                other: BTreeMap::new(),
            },
            execution_integrity: attestation.into(),
            receipt_id,
            status,
            other: BTreeMap::new(),
        };
        if !matches {
            let mut problem = Problem::new(
                409,
                "execution_binding_mismatch",
                "what ran is not what was approved. The run is recorded as failed",
            );
            let details = Json::from_serialize(&reply)?.as_object().cloned().unwrap_or_default();
            problem.extras = details.without("status");
            return Err(problem.into());
        }
        Ok(reply)
    }
}

/// The lease that these routes use for `request`. A run that was consumed through our own routes
/// has another lease, so it cannot be reported here.
fn derived_lease(txn: &Txn<'_>, request: &RequestId) -> Secret {
    txn.shared.key.secret(&["lease", request.as_str()])
}

/// The names of the members of `observed` that differ from the approved action.
///
/// Members that the action does not have are ignored. Fails if that leaves nothing to compare.
fn mismatched_fields(request: &RequestView, observed: &Json) -> Result<Vec<String>, Problem> {
    let action = request.bound().to_json();
    // `None` if neither the action nor its arguments have this member. A match with either is
    // enough.
    let agrees = |name: &str, value: &Json| {
        let argument = request
            .parameters
            .iter()
            .flat_map(|parameters| parameters.root().members())
            .find(|(bound, _)| *bound == name);
        let as_argument =
            argument.map(|(_, bound)| bound.matches(value, request.secret_key.as_ref()));
        [as_argument, action.member(name).map(|bound| bound == value)].into_iter().flatten().max()
    };
    let members = observed.members();
    let compared =
        Vec::from_iter(members.filter_map(|(name, value)| Some((name, agrees(name, value)?))));
    if compared.is_empty() {
        let detail = "observed_action must hold at least one of the action's fields";
        return Err(
            Problem::new(400, "missing_observed_action", detail).with("field", "observed_action")
        );
    }
    Ok(compared
        .into_iter()
        .filter(|(_, agrees)| !agrees)
        .map(|(name, _)| name.to_owned())
        .collect())
}

fn not_consumed() -> Problem {
    Problem::new(409, "receipt_not_consumed", "the receipt has not been consumed")
}
