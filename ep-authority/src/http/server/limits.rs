//! How often a key or an address may call.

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
use axum::response::Response;
use ep_core::api::{Operation as _, Problem, ReportIssue};
use governor::clock::Clock as _;
use governor::{DefaultKeyedRateLimiter, Quota};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::http::pages;

/// Well below the connections that a server takes, so that one agent's waiting shuts nobody out.
const MAX_HELD_POLLS: usize = 200;
/// Registrations from one address, and reports. No limit is on whom they are about.
const OUTSIDERS_AN_HOUR: NonZeroU32 = NonZeroU32::new(60).unwrap();

pub(super) struct Limits {
    held_polls: Mutex<HashMap<String, Arc<Semaphore>>>,
    per_second: NonZeroU32,
    keys: DefaultKeyedRateLimiter<String>,
    addresses: DefaultKeyedRateLimiter<Option<IpAddr>>,
    outsiders: DefaultKeyedRateLimiter<(Option<IpAddr>, &'static str)>,
}

impl Limits {
    pub(super) fn new(per_second: NonZeroU32) -> Self {
        let quota = Quota::per_second(per_second);
        Self {
            held_polls: Mutex::default(),
            per_second,
            keys: DefaultKeyedRateLimiter::keyed(quota),
            addresses: DefaultKeyedRateLimiter::keyed(quota),
            outsiders: DefaultKeyedRateLimiter::keyed(Quota::per_hour(OUTSIDERS_AN_HOUR)),
        }
    }

    pub(super) fn charge_key(&self, id: &String) -> Result<(), Problem> {
        charge(&self.keys, id, format_args!("{} calls a second", self.per_second))
    }

    pub(super) fn charge_address(&self, head: &Parts) -> Result<(), Problem> {
        charge(
            &self.addresses,
            &client_address(head),
            format_args!("{} calls a second", self.per_second),
        )
    }

    /// For an `operation` that stores something, and needs no key of the gate.
    pub(super) fn charge_outsider(
        &self,
        head: &Parts,
        operation: &'static str,
    ) -> Result<(), Problem> {
        charge(
            &self.outsiders,
            &(client_address(head), operation),
            format_args!("{OUTSIDERS_AN_HOUR} of these an hour from one address"),
        )
    }

    /// Leave for one key to hold one more long poll.
    pub(super) fn room_to_wait(&self, id: &str) -> Option<OwnedSemaphorePermit> {
        let mut held = self.held_polls.lock();
        Arc::clone(
            held.entry(id.to_owned()).or_insert_with(|| Arc::new(Semaphore::new(MAX_HELD_POLLS))),
        )
        .try_acquire_owned()
        .ok()
    }

    pub(super) async fn forget_the_quiet(self: Arc<Self>) {
        loop {
            tokio::time::sleep(Duration::from_secs(10)).await;
            self.keys.retain_recent();
            self.addresses.retain_recent();
            self.outsiders.retain_recent();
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

pub(super) async fn by_address(
    State(limits): State<Arc<Limits>>,
    request: Request,
    next: Next,
) -> Response {
    let (head, body) = request.into_parts();
    let is_report = head.method == Method::POST && head.uri.path() == pages::REPORT_PATH;
    let charged = if is_report {
        limits.charge_outsider(&head, ReportIssue::ROUTE.name)
    } else {
        limits.charge_address(&head)
    };
    match charged {
        Ok(()) => next.run(Request::from_parts(head, body)).await,
        Err(problem) => super::api::refuse(problem),
    }
}

/// A peer on a private network is taken for the proxy, and the address that it added is the client's.
/// One IPv6 client has a whole /64.
fn client_address(head: &Parts) -> Option<IpAddr> {
    let peer = head.extensions.get::<SocketAddr>()?.ip().to_canonical();
    let is_private = match peer {
        IpAddr::V4(peer) => peer.is_loopback() || peer.is_private(),
        IpAddr::V6(peer) => peer.is_loopback() || peer.is_unique_local(),
    };
    let forwarded = || {
        head.headers
            .get_all("x-forwarded-for")
            .iter()
            .next_back()?
            .to_str()
            .ok()?
            .rsplit(',')
            .next()?
            .trim()
            .parse()
            .ok()
    };
    Some(match is_private.then(forwarded).flatten().unwrap_or(peer).to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    })
}
