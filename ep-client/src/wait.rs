//! Waiting for people to decide a request. Every wait, in every language, polls through [`Wait`].

use std::time::{Duration, Instant};

use ep_core::RequestId;
use ep_core::gate::{RequestView, Status};

use crate::executor::{block_on, sleep};
use crate::{Client, Error};

/// The shortest time from the start of one poll to the start of the next.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(100);

impl Client {
    /// Returns the request once it is no longer pending, or as it is after `timeout`.
    pub fn wait(&self, id: &RequestId, timeout: Duration) -> Result<RequestView, Error> {
        block_on(self.wait_async(id, timeout))
    }

    /// [`Client::wait`], without blocking.
    pub async fn wait_async(
        &self,
        id: &RequestId,
        timeout: Duration,
    ) -> Result<RequestView, Error> {
        let deadline = Deadline::after(timeout);
        let client = self.pinned();
        Wait::until(client.get_async(id).await?, deadline).finish_async(&client).await
    }
}

/// A wait for one request, in steps. Call [`Wait::poll`] until [`Wait::is_over`]. It consumes nothing,
/// so the caller may stop after any step.
#[derive(Debug)]
pub struct Wait {
    request: RequestView,
    deadline: Deadline,
    last_poll: Instant,
}

impl Wait {
    /// A wait for `request`, as it was last seen, that ends at `deadline`.
    pub fn until(request: RequestView, deadline: Deadline) -> Self {
        Self { request, deadline, last_poll: Instant::now() }
    }

    /// Whether the request is no longer pending, or the deadline has passed.
    pub fn is_over(&self) -> bool {
        self.request.status != Status::Pending || self.deadline.has_passed()
    }

    /// Sleeps until the next poll is due, and then asks whether the request has changed. The gate may
    /// hold that question open for up to `max_poll`.
    pub fn poll(&mut self, client: &Client, max_poll: Duration) -> Result<(), Error> {
        block_on(self.poll_async(client, max_poll))
    }

    pub(crate) async fn poll_async(
        &mut self,
        client: &Client,
        max_poll: Duration,
    ) -> Result<(), Error> {
        sleep(POLL_INTERVAL.saturating_sub(self.last_poll.elapsed())).await;
        self.last_poll = Instant::now();
        let timeout = self.deadline.remaining().min(max_poll);
        if let Some(changed) = client.gate.watch(&self.request, timeout).await? {
            self.request = changed;
        }
        Ok(())
    }

    /// Polls until the wait is over, and returns the request.
    pub fn finish(self, client: &Client) -> Result<RequestView, Error> {
        block_on(self.finish_async(client))
    }

    async fn finish_async(mut self, client: &Client) -> Result<RequestView, Error> {
        while !self.is_over() {
            self.poll_async(client, Duration::MAX).await?;
        }
        Ok(self.request)
    }

    /// The request, as it was last seen.
    pub fn request(&self) -> &RequestView {
        &self.request
    }

    /// Ends the wait, and returns the request as it was last seen.
    pub fn into_request(self) -> RequestView {
        self.request
    }
}

/// The time at which a wait ends. `None` if that is too far away to represent.
#[derive(Debug, Clone, Copy)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    /// For a wait that only a decision ends.
    pub const NEVER: Self = Self(None);

    /// The deadline that is `timeout` from now.
    pub fn after(timeout: Duration) -> Self {
        Self(Instant::now().checked_add(timeout))
    }

    pub(crate) fn has_passed(self) -> bool {
        self.remaining().is_zero()
    }

    fn remaining(self) -> Duration {
        self.0.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()))
    }
}
