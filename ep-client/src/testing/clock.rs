//! A test gate's clock: the system's, plus the time that the test has skipped.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use ep_authority::Authority;
use parking_lot::Mutex;

use crate::{Error, InputError, Timestamp};

const MAX_SKIPPED: Duration = Duration::from_hours(100 * 366 * 24);

#[derive(Debug, Default)]
pub(super) struct Clock {
    skipped_ms: Arc<AtomicU64>,
    /// Held during a move, so that two at once add up.
    moving: Mutex<()>,
}

impl Clock {
    pub(super) fn source(&self) -> ep_authority::Clock {
        let skipped_ms = Arc::clone(&self.skipped_ms);
        Arc::new(move || Timestamp::from(SystemTime::now()) + read(&skipped_ms))
    }

    pub(super) fn advance(&self, authority: &Authority, duration: Duration) -> Result<(), Error> {
        let _moving = self.moving.lock();
        let total = read(&self.skipped_ms).saturating_add(duration);
        if total > MAX_SKIPPED {
            return Err(InputError::new("the clock moves by at most a hundred years in all").into());
        }
        let skipped_ms = Arc::clone(&self.skipped_ms);
        let set_clock = move || skipped_ms.store(total.as_millis() as u64, Ordering::SeqCst);
        Ok(authority.skip_to(authority.now() + duration, set_clock)?)
    }
}

fn read(milliseconds: &AtomicU64) -> Duration {
    Duration::from_millis(milliseconds.load(Ordering::SeqCst))
}
