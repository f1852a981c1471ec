//! Calling any operation of the table, in this process or over HTTP.

#[cfg(feature = "embedded")]
use ep_authority::Caller;
/// An operation of [`api`](crate::api).
#[cfg(feature = "embedded")]
pub use ep_authority::Perform as Callable;
/// An operation of [`api`](crate::api).
#[cfg(not(feature = "embedded"))]
pub use ep_core::api::Operation as Callable;
use ep_core::api::{Address, DelegationView, Error, Export, ListDelegations, ListRequests};
use ep_core::gate::RequestView;

use crate::http::Http;

/// A line to one of ep's own gates, with some caller's rights. It is for tools that administer or
/// audit a gate; an agent wants a [`Client`](crate::Client).
#[derive(Debug, Clone)]
pub struct Connection(Transport);

#[derive(Debug, Clone)]
enum Transport {
    #[cfg(feature = "embedded")]
    Embedded(Caller),
    Remote(Http),
}

#[cfg(feature = "embedded")]
impl From<Caller> for Connection {
    fn from(caller: Caller) -> Self {
        Self(Transport::Embedded(caller))
    }
}

impl From<Http> for Connection {
    fn from(http: Http) -> Self {
        Self(Transport::Remote(http))
    }
}

impl Connection {
    /// To the server at `base`, with the rights of `key`. Nothing is sent yet.
    pub fn remote(base: &Address, key: &str) -> Result<Self, Error> {
        Http::new(base, key).map(Self::from)
    }

    /// Carries out `operation`. Over HTTP, one that is safe to repeat is tried again after a failure.
    pub fn call<O: Callable>(&self, operation: O) -> Result<O::Reply, Error> {
        match &self.0 {
            #[cfg(feature = "embedded")]
            Transport::Embedded(caller) => caller.call(operation),
            Transport::Remote(http) => http.call(&operation),
        }
    }

    /// Every request, or only the pending ones, oldest first.
    pub fn requests(&self, pending: bool) -> impl Iterator<Item = Result<RequestView, Error>> {
        paged(move |from| {
            self.call(ListRequests::new().from(from).pending(pending))
                .map(|page| (page.requests, page.next))
        })
    }

    /// The delegations in force or, with `all`, also those that are over. Oldest first.
    pub fn delegations(&self, all: bool) -> impl Iterator<Item = Result<DelegationView, Error>> {
        paged(move |from| {
            self.call(ListDelegations::new().from(from).all(all))
                .map(|page| (page.delegations, page.next))
        })
    }

    /// The ledger as JSON Lines: each entry, then the signed head over them all.
    pub fn export(&self) -> impl Iterator<Item = Result<String, Error>> {
        paged(|from| self.call(Export::new().from(from)).map(|page| (page.lines, page.next)))
    }

    pub(crate) fn home(&self) -> Option<&std::path::Path> {
        match &self.0 {
            #[cfg(feature = "embedded")]
            Transport::Embedded(caller) => Some(caller.authority().home()),
            Transport::Remote(_) => None,
        }
    }

    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.0, Transport::Remote(_))
    }

    #[cfg(feature = "embedded")]
    pub(crate) fn authority(&self) -> Option<&ep_authority::Authority> {
        match &self.0 {
            Transport::Embedded(caller) => Some(caller.authority()),
            Transport::Remote(_) => None,
        }
    }
}

fn paged<T>(
    fetch: impl Fn(u64) -> Result<(Vec<T>, Option<u64>), Error>,
) -> impl Iterator<Item = Result<T, Error>> {
    let mut next = Some(0);
    let pages = std::iter::from_fn(move || {
        Some(match fetch(next.take()?) {
            Ok((items, following)) => {
                next = following;
                Vec::from_iter(items.into_iter().map(Ok))
            }
            Err(error) => vec![Err(error)],
        })
    });
    pages.flatten()
}
