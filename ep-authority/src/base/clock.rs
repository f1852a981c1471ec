//! The source of the current time.

use std::sync::Arc;
use std::time::SystemTime;

use ep_core::Timestamp;

/// The source of the current time.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// The current time, by the system's clock.
pub(crate) fn system_time() -> Timestamp {
    SystemTime::now().into()
}
