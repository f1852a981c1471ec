//! Getting a request's link to a person, and waiting for them, within a client's patience.

use std::time::{Duration, Instant};

use ep_client::internal::{Deadline, Wait};
use ep_client::{Client, Error, RequestView, Status};
use ep_core::base::json::Object;
use ep_core::{Json, object};

use crate::downstream::{OWN_STATE, ToolCall};
use crate::message::{Id, notification};

/// The wait when none is given. Some clients give up after 5 seconds without cancelling, and a call
/// that then ran would be asked for again.
const DEFAULT_WAIT: Duration = Duration::from_millis(2500);
/// What replaces it for a client that shows that it is waiting. Those give up after 60 seconds, and
/// finding that a server has gone can take 25.
const LONG_WAIT: Duration = Duration::from_secs(30);
/// While the link has been only in a progress notice, which few clients show.
const FIRST_WAIT: Duration = Duration::from_secs(10);
const NOTICE_EVERY: Duration = Duration::from_secs(5);
const STEP: Duration = Duration::from_millis(500);

pub(crate) enum Waited {
    /// The request as it now stands, which may still be pending.
    Until(Box<RequestView>),
    /// This result has the client open the link, and call again.
    ForRetry(Object),
}

impl ToolCall {
    /// What the client says of the link only ever shortens the wait: the gate alone says yes.
    pub(crate) fn wait_for_people(
        &self,
        ep: &Client,
        mut request: RequestView,
        wait: Option<Duration>,
        was_asked_to: bool,
    ) -> Result<Waited, Error> {
        let Some(url) = request.url.clone().filter(|_| request.status == Status::Pending) else {
            return Ok(Waited::Until(request.into()));
        };
        let (is_news, token) = (self.downstream.tell_of(&request.id), self.progress_token());
        let elicits = is_news && self.can_open_links();
        if elicits {
            let message = format!(
                "{} needs a person's signature. Open the page to read it, and sign or reject.",
                request.action
            );
            let link = object! { "message": message, "mode": "url", "url": &url };
            if self.message.is_stateless() {
                return Ok(Waited::ForRetry(input_required(link, &request)));
            }
            let link = link.with("elicitationId", &request.id);
            self.downstream.send(&Id::own(&self.id).request("elicitation/create", &link));
            self.note_elicitation();
        }
        let longest = self.longest_wait(wait);
        let patience = match token {
            _ if elicits || was_asked_to || !is_news => longest,
            Json::Null => Duration::ZERO,
            _ => longest.min(FIRST_WAIT),
        };

        let mut next_notice = Instant::now();
        let mut polling = Wait::until(request.clone(), Deadline::NEVER);
        while !polling.is_over() && self.is_worth_waiting(patience) {
            if !token.is_null() && Instant::now() >= next_notice {
                next_notice += NOTICE_EVERY;
                self.note_progress(token, &url)?;
            }
            polling.poll(ep, STEP)?;
            // A signature that is seen too late is left for the next call.
            if !self.is_overdue(wait) {
                request.clone_from(polling.request());
            }
        }
        if elicits && request.status != Status::Pending {
            let done = object! { "elicitationId": &request.id };
            self.downstream.send(&notification("notifications/elicitation/complete", done));
        }
        Ok(Waited::Until(request.into()))
    }

    /// Whether it has been held for so long that the client may have given up on it.
    pub(crate) fn is_overdue(&self, wait: Option<Duration>) -> bool {
        self.arrived.elapsed() > self.longest_wait(wait) + STEP
    }

    fn longest_wait(&self, wait: Option<Duration>) -> Duration {
        let shows_that_it_waits = !self.progress_token().is_null() || self.has_an_elicitation();
        wait.unwrap_or(if shows_that_it_waits { LONG_WAIT } else { DEFAULT_WAIT })
    }

    fn progress_token(&self) -> &Json {
        self.message.params().get("_meta").get("progressToken")
    }

    fn is_worth_waiting(&self, patience: Duration) -> bool {
        let has_stopped =
            self.is_cancelled() || self.downstream.has_left() || self.has_declined_the_link();
        !has_stopped && self.arrived.elapsed() < patience
    }

    /// Progress must rise, so it stays far below whatever the tool will go on to report.
    fn note_progress(&self, token: &Json, url: &str) -> Result<(), Error> {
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
        "requestState": format!("{OWN_STATE}{}", request.id),
        "resultType": "input_required",
    }
}
