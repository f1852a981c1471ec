//! Waking those who wait for a request to change.
//!
//! Requests are spread over 64 shards, and a commit names the shards that it changed. So a change wakes
//! few waiters, and its announcement to other processes is one number that reveals nothing.

use std::sync::atomic::{AtomicBool, Ordering};

use event_listener::{Event, EventListener};

use super::Lookup;

/// A set of shards, one for each bit.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Shards(pub(super) u64);

impl Shards {
    pub(super) fn add(&mut self, request: Lookup<'_>) {
        self.0 |= 1 << shard_of(request);
    }
}

/// Every process must get the same shard, so this is a plain sum. Ids and links are mostly random.
fn shard_of(request: Lookup<'_>) -> usize {
    let name = match request {
        Lookup::Id(id) => id.as_str(),
        Lookup::Link(link) => link.as_str(),
    };
    name.bytes().map(usize::from).sum::<usize>() % 64
}

/// What a waiter waits for. Only requests that have an approval page are announced.
#[derive(Clone, Copy)]
pub(crate) enum Topic {
    AnyRequest,
    Shard(usize),
}

impl From<Lookup<'_>> for Topic {
    fn from(request: Lookup<'_>) -> Self {
        Self::Shard(shard_of(request))
    }
}

/// The waiters of one process.
pub(crate) struct Changes {
    shards: [Event; 64],
    any: Event,
    /// Whether other processes' changes arrive here too. While they do not, waiters must also poll.
    pub(super) is_listening: AtomicBool,
}

impl Default for Changes {
    fn default() -> Self {
        Self { shards: [const { Event::new() }; 64], any: Event::new(), is_listening: false.into() }
    }
}

impl Changes {
    /// A listener for the next change. Make it before looking at the store, so that none is missed.
    pub(crate) fn listen(&self, topic: Topic) -> EventListener {
        match topic {
            Topic::Shard(shard) => self.shards.get(shard).unwrap_or(&self.any).listen(),
            Topic::AnyRequest => self.any.listen(),
        }
    }

    pub(crate) fn hears_other_processes(&self) -> bool {
        self.is_listening.load(Ordering::Relaxed)
    }

    pub(super) fn notify(&self, changed: Shards) {
        if changed == Shards::default() {
            return;
        }
        let shards =
            self.shards.iter().enumerate().filter(|(shard, _)| changed.0 >> shard & 1 == 1);
        for event in shards.map(|(_, event)| event).chain([&self.any]) {
            event.notify(usize::MAX);
        }
    }
}
