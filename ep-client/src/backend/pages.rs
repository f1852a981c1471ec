//! Keeping an embedded gate's pages served, from a client's first pending request.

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
    /// Returns whether they were not being served before.
    pub(super) fn serve(&self, authority: &Authority) -> bool {
        self.update(authority, |state| state.are_wanted = true)
    }

    /// A forked child would keep their port and their turn, and never answer.
    pub(super) fn suspend(&self, authority: &Authority) {
        self.update(authority, |state| (state.is_suspended, state.host) = (true, None));
    }

    pub(super) fn resume(&self, authority: &Authority) {
        self.update(authority, |state| state.is_suspended = false);
    }

    fn update(&self, authority: &Authority, change: impl FnOnce(&mut State)) -> bool {
        let mut state = self.0.lock();
        change(&mut state);
        let starts = state.are_wanted && !state.is_suspended && state.host.is_none();
        if starts {
            // Where this process may not listen, `ep approve` can still serve them.
            state.host = Host::start(authority)
                .inspect_err(|error| tracing::warn!(%error, "cannot serve the pages"))
                .ok();
        }
        starts
    }
}
