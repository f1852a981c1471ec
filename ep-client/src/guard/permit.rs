//! Holding a permit during a run, and reporting how the run ended.

use std::sync::Arc;

use ep_core::api::{self, CallResult, Confidential, Lease};
use ep_core::base::action::Parameters;
use ep_core::gate::{Outcome, RequestView};
use ep_core::{Action, Remark};
use serde::Serialize;
use tracing::Span;

use super::span;
use crate::background::Shielded;
use crate::executor::{block_on, is_blocking};
use crate::heartbeat::Renewal;
use crate::{Client, Error, NotExecuted, Run, ToolError};

/// Permission to run one action, once. Only consuming a request makes one, and it cannot be copied.
///
/// The run's lease is renewed for as long as the permit exists. If the permit is dropped without a
/// report, as in a panic, the outcome is recorded as unknown. That happens in the background if the permit
/// came from an async call, or is dropped on a thread of a Tokio runtime: see [`Client::flush`].
#[derive(Debug)]
#[must_use = "perform the action and report the outcome, or it is recorded as unknown"]
pub struct Permit {
    pub(crate) client: Client,
    action: Arc<Action>,
    pub(crate) request: Arc<RequestView>,
    pub(crate) lease: Lease,
    /// A report takes it, so that the lease is renewed until the gate has the outcome.
    renewal: Option<Renewal>,
    run: Run,
    /// Whether a blocking call got it.
    is_from_blocking_call: bool,
    /// What dropping the permit reports. `None` once an outcome has been reported.
    pub(crate) outcome_on_drop: Option<Outcome>,
    call_id: Option<String>,
    /// What a report of success gives the gate to keep.
    result: Option<CallResult>,
    /// The span of the call, which ends with the permit.
    pub(super) span: Span,
}

impl Permit {
    /// Until [`Permit::hand_over`], no tool can have run, so dropping it reports `NotExecuted`.
    pub(super) fn new(
        client: Client,
        action: Arc<Action>,
        lease: Lease,
        request: RequestView,
    ) -> Result<Self, Error> {
        let mut permit = Self {
            client,
            action,
            run: Run::new(&request),
            request: Arc::new(request),
            lease,
            renewal: None,
            is_from_blocking_call: false,
            outcome_on_drop: Some(Outcome::NotExecuted),
            call_id: None,
            result: None,
            span: Span::none(),
        };
        permit.renewal = Some(permit.client.heartbeat.register(&permit.lease, &permit.run)?);
        Ok(permit)
    }

    /// Notes whether the call that has just got this permit from its step is a blocking one.
    pub(super) fn received(mut self) -> Self {
        self.is_from_blocking_call = is_blocking();
        self
    }

    /// Names the call under which a result is kept.
    pub(super) fn for_call(mut self, call_id: Option<String>) -> Self {
        self.call_id = call_id;
        self
    }

    /// Marks the permit as given to the caller, who may run the action at any moment.
    pub(crate) fn hand_over(mut self) -> Self {
        self.outcome_on_drop = Some(Outcome::Unknown);
        self
    }

    /// The exact action that may be run.
    pub fn action(&self) -> &Action {
        &self.action
    }

    /// The request that was consumed, with its approvers' comments.
    pub fn request(&self) -> &RequestView {
        &self.request
    }

    /// The run, which has the idempotency key and tells whether the lease was lost.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Gives the gate `result` with the report of a success, so that a replay of the call can get it for a day.
    ///
    /// Nothing is kept if the call has no [id](crate::Call::id), if the action has a secret, or if the result is
    /// not JSON of at most [`CallResult::MAX_BYTES`].
    pub fn keep_result(&mut self, result: &impl Serialize) {
        if self.call_id.is_some()
            && let Ok(json) = serde_json::to_string(result)
        {
            self.keep_json(json);
        }
    }

    /// [`Permit::keep_result`], for a result that is already JSON text.
    pub fn keep_json(&mut self, json: String) {
        if let Some(call_id) = &self.call_id
            && json.len() <= CallResult::MAX_BYTES
            && !self.request.parameters.as_ref().is_some_and(Parameters::has_secrets)
        {
            self.result = Some(CallResult::new(call_id.clone(), Confidential(json)));
        }
    }

    /// Reports how the run ended. Approvers see `note`, and the ledger keeps it.
    ///
    /// If this fails, the run will count as unknown, which a person can resolve.
    pub fn report(self, outcome: Outcome, note: Option<Remark>) -> Result<(), Error> {
        block_on(self.report_async(outcome, note))
    }

    /// [`Permit::report`], without blocking. If the future is dropped, the report is sent in the background.
    pub fn report_async(
        mut self,
        outcome: Outcome,
        note: Option<Remark>,
    ) -> impl Future<Output = Result<(), Error>> + Send + 'static {
        let report = self.take_report(outcome, note);
        self.client.background.shield(&self.action, Box::pin(async { Ok(report.await?) }))
    }

    /// Reports what dropping the permit would report, and waits for that.
    pub(super) async fn conclude(mut self) {
        if let Some(report) = self.take_final_report() {
            report.await;
        }
    }

    /// A failure of this report is only logged, so that the caller still gets the tool's result.
    fn take_final_report(&mut self) -> Option<Shielded<()>> {
        let report = self.take_report(self.outcome_on_drop?, None);
        let id = self.lease.id.clone();
        let logged = async move {
            if let Err(error) = report.await {
                tracing::error!(request = %id, %error, "the outcome was not recorded, and will count as unknown");
            }
        };
        Some(self.client.background.shield(&self.action, Box::pin(logged)))
    }

    fn take_report(
        &mut self,
        outcome: Outcome,
        note: Option<Remark>,
    ) -> impl Future<Output = Result<(), api::Error>> + use<> {
        self.outcome_on_drop = None;
        span::record_outcome(&self.span, outcome);
        let client = self.client.clone();
        let lease = self.lease.clone();
        let result = self.result.take();
        let held = (self.renewal.take(), self.span.clone());
        async move {
            let _until_reported = held;
            match result {
                Some(result) if outcome == Outcome::Succeeded => {
                    client.gate.report_result(&lease, note, result).await
                }
                _ => client.gate.report(&lease, outcome, note).await,
            }
        }
    }

    /// Sets the outcome that dropping the permit reports, and returns the result for the caller.
    /// The tool's error message is not reported, because it could hold a secret.
    pub(super) fn set_result<T>(&mut self, result: Result<T, ToolError>) -> Result<T, Error> {
        let ending = match &result {
            Ok(_) => Ending::Returned,
            // An inner guard wraps its tool's error in `Error::Tool`, so this one is the tool's own.
            Err(error) if error.is::<NotExecuted>() => Ending::NotExecuted { is_spent: false },
            Err(_) => Ending::ReturnedError,
        };
        self.outcome_on_drop = Some(ending.outcome());
        result.map_err(|error| Error::Tool { error, request: self.request.id.clone() })
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let Some(report) = self.take_final_report() else { return };
        let is_in_tokio = tokio::runtime::Handle::try_current().is_ok();
        // Otherwise the report is dropped, and so goes on in the background.
        if is_blocking() || self.is_from_blocking_call && !is_in_tokio {
            block_on(report);
        }
    }
}

/// How a guarded tool ended, in Rust or in the language of a binding.
#[derive(Debug, Clone, Copy)]
pub enum Ending {
    /// It returned a result.
    Returned,
    /// It returned an error value, as only a Rust tool does.
    ReturnedError,
    /// It threw an exception, which like a panic may have interrupted it anywhere.
    Threw,
    /// It returned or threw `NotExecuted`.
    NotExecuted {
        /// Whether that has already ended another run, and so says nothing about this one.
        is_spent: bool,
    },
}

impl Ending {
    /// The outcome to report.
    pub fn outcome(self) -> Outcome {
        match self {
            Self::Returned => Outcome::Succeeded,
            Self::ReturnedError => Outcome::Failed,
            Self::NotExecuted { is_spent: false } => Outcome::NotExecuted,
            Self::NotExecuted { is_spent: true } | Self::Threw => Outcome::Unknown,
        }
    }
}
