//! A wait for one request, in steps between which a binding can handle signals and cancellation.

use std::time::Duration;

use ep_client::RequestId;
use ep_client::internal::{Deadline, Wait};
use parking_lot::Mutex;

use crate::fault::catch_panic;
use crate::{Fault, Gate, write};

/// With the pause before each poll, this makes a step last at most a second.
pub(crate) const MAX_POLL: Duration = Duration::from_millis(900);

/// `Client::wait`, in steps. It holds no gate, so it cannot keep a closed client's store open.
#[derive(Debug)]
pub struct Waiter {
    id: RequestId,
    deadline: Deadline,
    wait: Mutex<Option<Wait>>,
}

impl Waiter {
    /// Prepares to wait up to `timeout_ms` for the request `id`.
    pub fn new(id: &str, timeout_ms: u64) -> Result<Self, Fault> {
        let deadline = Deadline::after(Duration::from_millis(timeout_ms));
        Ok(Self { id: id.parse()?, deadline, wait: Mutex::default() })
    }

    /// Returns the request as JSON once it is no longer pending, or the timeout has passed.
    pub fn step(&self, gate: &Gate) -> Result<Option<String>, Fault> {
        catch_panic(|| {
            let client = gate.client.get()?;
            let mut slot = self.wait.lock();
            let wait = match &mut *slot {
                Some(wait) => wait.poll(client, MAX_POLL).map(|()| wait)?,
                None => slot.insert(Wait::until(client.get(&self.id)?, self.deadline)),
            };
            if wait.is_over() { write(wait.request()).map(Some) } else { Ok(None) }
        })
    }
}
