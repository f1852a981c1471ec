//! Serves an embedded gate's approval pages, starting at a client's first pending request.

use ep_authority::Authority;
use ep_authority::pages::Host;
use parking_lot::Mutex;

#[derive(Debug, Default)]
pub(super) struct Pages(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    host: Option<Host>,
    are_wanted: bool,
    is_suspended: bool,
}

impl Pages {
    /// Starts the pages if they are not running, and returns whether it tried to.
    pub(super) fn serve(&self, authority: &Authority) -> bool {
        self.update(authority, |state| state.are_wanted = true)
    }

    /// Stops the pages before a fork. A child would inherit their port and their lock, but never answer.
    pub(super) fn suspend(&self, authority: &Authority) {
        self.update(authority, |state| {
            state.is_suspended = true;
            state.host = None;
        });
    }

    pub(super) fn resume(&self, authority: &Authority) {
        self.update(authority, |state| state.is_suspended = false);
    }

    fn update(&self, authority: &Authority, change: impl FnOnce(&mut State)) -> bool {
        let mut state = self.0.lock();
        change(&mut state);
        let starts = state.are_wanted && !state.is_suspended && state.host.is_none();
        if starts {
            // If this process is not allowed to listen, `ep approve` can still serve them.
            state.host = Host::start(authority)
                .inspect_err(|error| tracing::warn!(%error, "cannot serve the pages"))
                .ok();
        }
        starts
    }
}
