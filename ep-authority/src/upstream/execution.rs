//! Consuming and reporting, for clients that hold no lease and send no heartbeat.

use std::time::Duration;

use ep_core::api::{AttestExecution, ConsumeReceipt, Consumed, Problem};
use ep_core::base::keys::Secret;
use ep_core::consequence::Probed;
use ep_core::gate::{Outcome, RequestView, Status};
use ep_core::policy::assessment::Assessment;
use ep_core::{Code, Digest, Json, RequestId, object};

use super::{RECEIPT_CODES, renamed};
use crate::caller::Permitted;
use crate::gate::decide::{consume, load_inputs};
use crate::gate::evidence::issue_attestation;
use crate::gate::run::settle;
use crate::txn::Txn;
use crate::{Error, Perform};

/// After this, the outcome counts as unknown until it is reported.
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
            let mut request = caller.own(txn, &self.receipt_id)?;
            let (view, lease) = (txn.view(&request)?, lease_of(txn, request.id()));
            let hash_matches =
                self.action_hash.parse().is_ok_and(|hash: Digest| hash == view.action_hash);
            let this_try = self
                .idempotency_key
                .as_ref()
                .map(|key| txn.shared.key.token(&["idempotency", view.id.as_str(), key]));
            let is_repeat = this_try
                .map(|this_try| txn.store.request_of_call(this_try))
                .transpose()?
                .flatten()
                .is_some();
            if is_repeat && hash_matches && request.is_running_under(&lease) {
                return Ok(view.consumed_at);
            }

            // What was measured when it was opened may no longer be so.
            txn.probed =
                request.assessment().and_then(Assessment::probed).map(|_| Probed::not_run());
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
            this_try.map(|this_try| txn.store.put_call(this_try, request.id())).transpose()?;
            request.name_executor(&self.executing_system, self.execution_reference_id.as_ref());
            txn.apply(&mut request, |request, now| request.renew(&lease, now + TIME_TO_REPORT))?;
            Ok(txn.view(&request)?.consumed_at)
        });
        Ok(Consumed {
            consumed_at: consumed.map_err(renamed(RECEIPT_CODES))?.ok_or_else(not_consumed)?,
            receipt_id,
            status: "consumed".to_owned(),
            consumed_by_system: executing_system,
            execution_reference_id,
        })
    }
}

impl Perform for AttestExecution {
    fn perform(self, caller: &Permitted) -> Result<Json, Error> {
        let receipt_id = self.receipt_id.clone();
        let executed_hash = Digest::of_json(&self.executed_action.0);
        let claimed = self.outcome.unwrap_or(Outcome::Succeeded);
        // Any holder of the agent's key can call this, so it must not be able to lift a hold.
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
            let mut request = caller.own(txn, &self.receipt_id)?;
            let view = caller.view(txn, &request)?;
            match view.status {
                Status::Running | Status::Unknown => request.require_whole()?,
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
            let mut drifted = differences(&view, &self.observed_action.0)?;
            drifted
                .extend((executed_hash != view.action_hash).then(|| "executed_action".to_owned()));
            let (outcome, note) = match drifted.is_empty() {
                true => (claimed, None),
                false => (
                    Outcome::Failed,
                    "its executor reported something other than what was approved".parse().ok(),
                ),
            };
            let lease = lease_of(txn, request.id());
            // It is logged only with a report that counts.
            let (system, reference) = (&self.executing_system, self.execution_id.as_ref());
            settle(txn, &mut request, |request, now| {
                request
                    .report(&lease, outcome, note, now)
                    .map(|()| request.name_executor(system, reference))
            })?;
            Ok((view.action_hash, drifted, issue_attestation(txn, &request)?))
        });
        let (approved_hash, drifted, attestation) = reported.map_err(renamed(RECEIPT_CODES))?;

        let matches = drifted.is_empty();
        let reply = object! {
            "approved_action_hash": &approved_hash,
            "binding_status": if matches { "match" } else { "drift" },
            "executed_action_hash": &executed_hash,
            "execution_binding_check": object! { "mismatched_fields": Json::from_iter(drifted), "ok": matches, "required": true },
            "execution_integrity": attestation,
            "receipt_id": &receipt_id,
        };
        if !matches {
            let mut problem = Problem::new(
                409,
                "execution_binding_mismatch",
                "what ran is not what was approved. The run is recorded as failed",
            );
            problem.extras = reply;
            return Err(problem.into());
        }
        Ok(reply
            .with(
                "status",
                if claimed == Outcome::Succeeded {
                    "executed".to_owned()
                } else {
                    Status::from(claimed).to_string()
                },
            )
            .into())
    }
}

/// A run that was consumed in another way has another lease, and cannot be reported on here.
fn lease_of(txn: &Txn<'_>, request: &RequestId) -> Secret {
    txn.shared.key.secret(&["lease", request.as_str()])
}

/// The observed members that differ from what was bound. At least one must be something that was.
fn differences(request: &RequestView, observed: &Json) -> Result<Vec<String>, Problem> {
    let action = request.bound().to_json();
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
