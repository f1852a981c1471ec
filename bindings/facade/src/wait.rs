//! A wait for one request, in steps between which a binding can handle signals and cancellation.

use std::time::Duration;

use ep_client::internal::{Deadline, Wait, test_client};
use ep_client::{Client, RequestId};
use parking_lot::Mutex;

use crate::fault::catch_panic;
use crate::{Fault, Gate, write};

/// With the pause before each poll, this makes a step last at most a second.
pub(crate) const MAX_POLL: Duration = Duration::from_millis(900);

/// `Client::wait`, in steps. It holds no gate but a test gate, so it cannot keep a closed client's store open.
#[derive(Debug)]
pub struct Waiter {
    id: RequestId,
    deadline: Deadline,
    wait: Mutex<Option<Wait>>,
    /// The client of the test gate in which the wait began, if it began in one.
    test_client: Option<Client>,
}

impl Waiter {
    /// Prepares to wait up to `timeout_ms` for the request `id`.
    pub fn new(gate: &Gate, id: &str, timeout_ms: u64) -> Result<Self, Fault> {
        catch_panic(|| {
            let deadline = Deadline::after(Duration::from_millis(timeout_ms));
            let test_client = test_client(gate.client.get()?);
            Ok(Self { id: id.parse()?, deadline, wait: Mutex::default(), test_client })
        })
    }

    /// Returns the request as JSON once it is no longer pending, or the timeout has passed.
    pub fn step(&self, gate: &Gate) -> Result<Option<String>, Fault> {
        catch_panic(|| {
            let client = self.test_client.as_ref().unwrap_or(gate.client.get()?);
            let mut slot = self.wait.lock();
            let wait = match &mut *slot {
                Some(wait) => wait.poll(client, MAX_POLL).map(|()| wait)?,
                None => slot.insert(Wait::until(client.get(&self.id)?, self.deadline)),
            };
            if wait.is_over() { write(wait.request()).map(Some) } else { Ok(None) }
        })
    }
}
