//! A client ends its server with a signal. Runs must be settled first.

/// Calls `stop` on another thread, when this process is told to end.
#[cfg(unix)]
pub(crate) fn on_termination(stop: impl FnOnce() + Send + 'static) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    match signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM]) {
        Ok(mut signals) => {
            drop(std::thread::spawn(move || signals.forever().next().map(|_| stop())))
        }
        Err(error) => crate::tell(format_args!("signals cannot be caught: {error}")),
    }
}

/// The leases lapse instead.
#[cfg(not(unix))]
pub(crate) fn on_termination(_: impl FnOnce()) {}
