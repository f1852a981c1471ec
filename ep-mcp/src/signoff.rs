//! Sends a request's signoff link to the client, and waits for the signature for a limited time.

use std::time::{Duration, Instant};

use ep_client::internal::{Deadline, Wait};
use ep_client::{Client, Error, RequestView, Status};
use ep_core::base::json::Object;
use ep_core::{Json, object};

use crate::downstream::{SIGNOFF_STATE_PREFIX, ToolCall};
use crate::message::{Id, notification};

/// The wait when the operator has set none. It is short because some clients give up after 5
/// seconds without cancelling. If the call then ran, the client would not know, and would send it
/// again.
const DEFAULT_WAIT: Duration = Duration::from_millis(2500);
/// Replaces [`DEFAULT_WAIT`] for a client that asks for progress or has been sent an elicitation.
/// Such clients give up after 60 seconds, and detecting that a remote gate is down can take 25.
const LONG_WAIT: Duration = Duration::from_secs(30);
/// The limit on the first wait if the link was sent only in a progress notification. Few clients
/// show those, so the call should soon return a result with the link.
const FIRST_WAIT: Duration = Duration::from_secs(10);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);
/// The longest time that one poll of the gate waits.
const POLL_STEP: Duration = Duration::from_millis(500);

/// How a wait for a signature ended.
pub(crate) enum WaitResult {
    /// The latest state of the request, which may still be pending.
    Request(Box<RequestView>),
    /// An `input_required` result, which asks the client to open the link and call again.
    InputRequired(Object),
}

impl ToolCall {
    /// Sends the link of a pending `request` in the best way that the client supports, and waits
    /// for a decision.
    ///
    /// `wait` is the operator's limit, if any. `asked_to_wait` says that the model asked to wait.
    /// The client's response to an elicitation can only end the wait early. It never counts as an
    /// approval.
    pub(crate) fn wait_for_signoff(
        &self,
        ep: &Client,
        mut request: RequestView,
        wait: Option<Duration>,
        asked_to_wait: bool,
    ) -> Result<WaitResult, Error> {
        let url = match &request.url {
            Some(url) if request.status == Status::Pending => url.clone(),
            _ => return Ok(WaitResult::Request(request.into())),
        };
        let is_new_link = self.downstream.mark_link_sent(&request.id);
        let token = self.progress_token();
        let sends_elicitation = is_new_link && self.can_open_links();
        if sends_elicitation {
            let message = format!(
                "{} needs a person's signature. Open the page to read it, and sign or reject.",
                request.action
            );
            let link = object! { "message": message, "mode": "url", "url": &url };
            if self.message.is_stateless() {
                return Ok(WaitResult::InputRequired(input_required(link, &request)));
            }
            let link = link.with("elicitationId", &request.id);
            self.downstream.send(&Id::internal(&self.id).request("elicitation/create", &link));
            self.mark_elicitation_sent();
        }
        let longest = self.longest_wait(wait);
        let timeout = if sends_elicitation || asked_to_wait || !is_new_link {
            longest
        } else if token.is_null() {
            // The user has not seen the link, and can get it only from the result.
            Duration::ZERO
        } else {
            longest.min(FIRST_WAIT)
        };

        let mut next_progress = Instant::now();
        let mut polling = Wait::until(request.clone(), Deadline::NEVER);
        while !polling.is_over() && self.should_keep_waiting(timeout) {
            if !token.is_null() && Instant::now() >= next_progress {
                next_progress += PROGRESS_INTERVAL;
                self.send_progress(token, &url)?;
            }
            polling.poll(ep, POLL_STEP)?;
            // Ignore a decision that arrives after the client may have given up. Its next call will
            // find it.
            if !self.is_overdue(wait) {
                request.clone_from(polling.request());
            }
        }
        if sends_elicitation && request.status != Status::Pending {
            let done = object! { "elicitationId": &request.id };
            self.downstream.send(&notification("notifications/elicitation/complete", done));
        }
        Ok(WaitResult::Request(request.into()))
    }

    /// Whether the call has waited so long that the client may have given up on it.
    pub(crate) fn is_overdue(&self, wait: Option<Duration>) -> bool {
        self.arrived.elapsed() > self.longest_wait(wait) + POLL_STEP
    }

    fn longest_wait(&self, wait: Option<Duration>) -> Duration {
        let client_can_wait = !self.progress_token().is_null() || self.has_elicitation();
        wait.unwrap_or(if client_can_wait { LONG_WAIT } else { DEFAULT_WAIT })
    }

    fn progress_token(&self) -> &Json {
        self.message.params().get("_meta").get("progressToken")
    }

    fn should_keep_waiting(&self, timeout: Duration) -> bool {
        let has_stopped =
            self.is_cancelled() || self.downstream.has_disconnected() || self.has_declined_link();
        !has_stopped && self.arrived.elapsed() < timeout
    }

    /// Sends a progress notification with the link.
    ///
    /// MCP requires progress to increase, so the value is tiny: it must stay below whatever the
    /// tool itself reports later.
    fn send_progress(&self, token: &Json, url: &str) -> Result<(), Error> {
        let notice = object! {
            "message": format!("Waiting for a person to sign at {url}"),
            "progress": Json::parse(&format!("{}e-9", self.arrived.elapsed().as_millis()))?,
            "progressToken": token.clone(),
        };
        self.downstream.send(&notification("notifications/progress", notice));
        Ok(())
    }
}

fn input_required(link: Object, request: &RequestView) -> Object {
    let elicitation = object! { "method": "elicitation/create", "params": link };
    object! {
        "inputRequests": object! { "signoff": elicitation },
        "requestState": format!("{SIGNOFF_STATE_PREFIX}{}", request.id),
        "resultType": "input_required",
    }
}
