//! Catches termination signals, so that open runs are closed before the process exits.

/// Calls `stop` on another thread at the first SIGHUP, SIGINT or SIGTERM. MCP clients usually stop
/// their servers with one of these.
#[cfg(unix)]
pub(crate) fn on_termination(stop: impl FnOnce() + Send + 'static) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    match signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM]) {
        Ok(mut signals) => {
            std::thread::spawn(move || {
                if signals.forever().next().is_some() {
                    stop();
                }
            });
        }
        Err(error) => crate::log(format_args!("signals cannot be caught: {error}")),
    }
}

/// Does nothing on this platform. Open runs end when their leases expire.
#[cfg(not(unix))]
pub(crate) fn on_termination(_: impl FnOnce()) {}
