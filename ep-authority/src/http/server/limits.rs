//! Rate limits for each API key and each client address, and limits on the calls that a key has in progress.

use std::collections::HashMap;
use std::hash::Hash;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::Method;
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse as _, Response};
use ep_core::api::{Operation as _, Problem, ReportIssue};
use governor::clock::Clock as _;
use governor::{DefaultKeyedRateLimiter, Quota};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::http::pages;

/// The most long polls that one key can have open. It is well below the server's limit on
/// connections, so that one agent cannot use them all.
const MAX_HELD_POLLS: usize = 200;
/// The most calls of one key that the server has accepted, long polls apart. Each holds a connection.
const MAX_CALLS_ACCEPTED: usize = 512;
/// The most calls of one key that hold a thread. Others wait their turn.
const MAX_CALLS_IN_PROGRESS: usize = 256;
/// The hourly limit on registrations from one address, and again on reports. There is no limit for
/// each entity that they are about.
const HOURLY_LIMIT: NonZeroU32 = NonZeroU32::new(60).unwrap();

/// What a key's limits are counted for. Its urgent calls are counted apart, so that a flood of its other
/// calls cannot keep it from renewing a lease.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Share {
    pub(super) key_id: String,
    pub(super) is_urgent: bool,
}

/// Something that a key can have only so many of at once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    /// A call that is waiting for a thread, or has one.
    Accepted,
    Call,
    /// A large body that is being parsed and decided on. That can take a processor and 100 MB.
    LargeBody,
    LongPoll,
    /// The reply to a long poll. One change can end all of a key's polls, and each reply takes a thread.
    PollReply,
}

/// One server's rate limiters. Each `charge_` method counts a call, or fails with a 429.
pub(super) struct Limits {
    slots: Mutex<HashMap<(Share, Slot), Arc<Semaphore>>>,
    per_second: NonZeroU32,
    keys: DefaultKeyedRateLimiter<Share>,
    addresses: DefaultKeyedRateLimiter<Option<IpAddr>>,
    hourly: DefaultKeyedRateLimiter<(Option<IpAddr>, &'static str)>,
}

impl Limits {
    pub(super) fn new(per_second: NonZeroU32) -> Self {
        let quota = Quota::per_second(per_second);
        Self {
            slots: Mutex::default(),
            per_second,
            keys: DefaultKeyedRateLimiter::keyed(quota),
            addresses: DefaultKeyedRateLimiter::keyed(quota),
            hourly: DefaultKeyedRateLimiter::keyed(Quota::per_hour(HOURLY_LIMIT)),
        }
    }

    pub(super) fn charge_key(&self, share: &Share) -> Result<(), Problem> {
        charge(&self.keys, share, format_args!("{} calls a second", self.per_second))
    }

    pub(super) fn charge_address(&self, head: &Parts) -> Result<(), Problem> {
        charge(
            &self.addresses,
            &client_address(head),
            format_args!("{} calls a second", self.per_second),
        )
    }

    /// Counts a call of an `operation` that stores something and needs no gate key.
    pub(super) fn charge_hourly(
        &self,
        head: &Parts,
        operation: &'static str,
    ) -> Result<(), Problem> {
        charge(
            &self.hourly,
            &(client_address(head), operation),
            format_args!("{HOURLY_LIMIT} of these an hour from one address"),
        )
    }

    /// The semaphore that counts the slots of one kind for `share`.
    pub(super) fn slots(&self, share: &Share, slot: Slot) -> Arc<Semaphore> {
        let count = match slot {
            Slot::Accepted => MAX_CALLS_ACCEPTED,
            Slot::Call => MAX_CALLS_IN_PROGRESS,
            Slot::LargeBody => 1,
            Slot::PollReply => 16,
            Slot::LongPoll => MAX_HELD_POLLS,
        };
        let mut slots = self.slots.lock();
        Arc::clone(
            slots.entry((share.clone(), slot)).or_insert_with(|| Arc::new(Semaphore::new(count))),
        )
    }

    /// Waits for a `slot`, unless too many calls are waiting already.
    pub(super) async fn admit(
        &self,
        share: &Share,
        slot: Slot,
    ) -> Result<[OwnedSemaphorePermit; 2], Problem> {
        let too_many = || {
            let detail = format!(
                "a key may have {MAX_CALLS_ACCEPTED} calls in progress. Wait, then try again"
            );
            Problem::new(429, "rate_limited", detail).until(Duration::from_secs(1))
        };
        let accepted =
            self.slots(share, Slot::Accepted).try_acquire_owned().map_err(|_| too_many())?;
        Ok([accepted, self.slots(share, slot).acquire_owned().await.map_err(|_| too_many())?])
    }

    /// Periodically drops the limiters' state for idle keys and addresses. It never returns.
    pub(super) async fn evict_idle(self: Arc<Self>) {
        loop {
            tokio::time::sleep(Duration::from_secs(10)).await;
            self.slots.lock().retain(|_, slots| Arc::strong_count(slots) > 1);
            self.keys.retain_recent();
            self.addresses.retain_recent();
            self.hourly.retain_recent();
        }
    }
}

fn charge<K: Hash + Eq + Clone>(
    limiter: &DefaultKeyedRateLimiter<K>,
    who: &K,
    limit: std::fmt::Arguments<'_>,
) -> Result<(), Problem> {
    limiter.check_key(who).map_err(|next| {
        Problem::new(429, "rate_limited", format!("the limit is {limit}. Wait, then try again"))
            .until(next.wait_time_from(limiter.clock().now()))
    })
}

/// Middleware that limits calls by client address, for the routes that take no API key.
pub(super) async fn by_address(
    State(limits): State<Arc<Limits>>,
    request: Request,
    next: Next,
) -> Response {
    let (head, body) = request.into_parts();
    let is_report = head.method == Method::POST && head.uri.path() == pages::REPORT_PATH;
    let is_page = !head.uri.path().starts_with("/api/") && head.uri.path() != "/openapi.json";
    let charged = if is_report {
        limits.charge_hourly(&head, ReportIssue::ROUTE.name)
    } else {
        limits.charge_address(&head)
    };
    match charged {
        Ok(()) => next.run(Request::from_parts(head, body)).await,
        Err(problem) if is_page => pages::ErrorPage::from(problem).into_response(),
        Err(problem) => super::api::error_response(problem),
    }
}

/// The address that a call is counted against.
///
/// A peer on loopback or a private network is assumed to be a proxy, and the last address in
/// `X-Forwarded-For` is used. An IPv6 address is cut to its /64, since one client has a whole /64.
fn client_address(head: &Parts) -> Option<IpAddr> {
    let peer = head.extensions.get::<SocketAddr>()?.ip().to_canonical();
    let is_private = match peer {
        IpAddr::V4(peer) => peer.is_loopback() || peer.is_private(),
        IpAddr::V6(peer) => peer.is_loopback() || peer.is_unique_local(),
    };
    let forwarded = || {
        let last_header = head.headers.get_all("x-forwarded-for").iter().next_back()?;
        let last_address = last_header.to_str().ok()?.rsplit(',').next()?;
        last_address.trim().parse().ok()
    };
    let client = if is_private { forwarded().unwrap_or(peer) } else { peer };
    Some(match client.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    })
}
