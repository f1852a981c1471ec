//! Every operation of the gate, declared once.
//!
//! An operation is a request type, whose doc comment describes it, and a row of the
//! [`operations!`](crate::operations) table, which gives its reply, its route and who may call it.
//! The embedded call, the HTTP client, the router and the OpenAPI document are all made from that.

mod address;
mod administration;
mod approvals;
mod delegations;
mod documents;
mod limits;
mod log;
mod policy_proposal;
mod reconciling;
mod requests;
mod table;
mod tools;
mod trust;
mod unverified;
mod upstream;

use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::address::Address;
pub use self::administration::*;
pub use self::approvals::*;
pub use self::delegations::*;
pub use self::documents::*;
pub use self::limits::*;
pub use self::log::*;
pub use self::policy_proposal::*;
pub use self::reconciling::*;
pub use self::requests::*;
pub use self::tools::*;
pub use self::trust::*;
pub use self::unverified::Unverified;
pub use self::upstream::*;
pub use crate::Json;
pub use crate::base::confidential::Confidential;
pub use crate::base::error::operation::{Error, Problem, Unavailable};
pub use crate::base::json::Exact;
pub use crate::commit::messages::*;
pub use crate::delegation::DelegationView;
pub use crate::evidence::Pins;
pub use crate::gate::replay::Replay;
pub use crate::gate::{ApproverKey, Backup, Challenge, RelatedRequest, RequestEvent, RequestView};
pub use crate::handshake::messages::*;
pub use crate::reputation::Standing;
pub use crate::reputation::registry::messages::*;
pub use crate::trust::VerifiedAttestation;

/// The prefix of this gate's API keys. Such a key is never sent to the reference implementation's
/// hosted service.
pub const KEY_PREFIX: &str = "ep_live_own_";

/// The request type of an operation.
pub trait Operation: Serialize + DeserializeOwned + JsonSchema + Clone + Send + 'static {
    /// The type of its reply.
    type Reply: Serialize + DeserializeOwned + JsonSchema + Send + 'static;

    /// Its row of the table.
    const ROUTE: Route;
}

/// How an operation is served, and who may call it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Route {
    /// The request type's name.
    pub name: &'static str,
    /// `GET` or `POST`.
    pub method: &'static str,
    /// The path. A part in braces holds the request's member of that name. The other members go in
    /// the body or, for a `GET`, in the query.
    pub path: &'static str,
    /// The HTTP status of a success.
    pub status: u16,
    /// Who may call it.
    pub access: Access,
    /// Whether and how a client sends it again when no reply arrives.
    pub retry: Retry,
    /// The member that names a delegation. A client that acts under one must fill it in.
    pub delegation_member: Option<&'static str>,
    /// Whether callers without a key to the gate have a separate rate limit on this route.
    pub limits_outsiders: bool,
    /// Whether the `Idempotency-Key` header fills in the member `idempotency_key`.
    pub reads_idempotency_key: bool,
    /// The only members that the reference implementation reads, if it silently ignores some of ours.
    pub upstream_reads: Option<&'static [&'static str]>,
}

/// How a client sends an operation again when it does not know whether the first try arrived.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    /// It is not idempotent, so it is sent once.
    Never,
    /// A few more times.
    Usual,
    /// It starts a lease, so retries must end before that lease runs out.
    WithinLease,
    /// It renews leases, so each try has a timeout much shorter than a lease.
    Heartbeat,
    /// For long enough to outlast a server's restart.
    Persistent,
    /// Until its `wait_ms` is over. A server holds it open until there is something to answer.
    LongPoll,
}

impl Route {
    /// The longest that a server holds a [`Watch`] open.
    pub const LONGEST_WAIT: Duration = Duration::from_secs(25);

    const fn new(
        name: &'static str,
        method: &'static str,
        path: &'static str,
        status: u16,
        access: Access,
        retry: Retry,
    ) -> Self {
        Self {
            name,
            method,
            path,
            status,
            access,
            retry,
            delegation_member: None,
            limits_outsiders: false,
            reads_idempotency_key: false,
            upstream_reads: None,
        }
    }

    /// Whether this is a route of the reference implementation, whose error codes name the member
    /// at fault.
    pub fn is_upstreams(&self) -> bool {
        !self.path.starts_with("/api/ep/")
    }

    /// The names in the path's braces.
    pub fn parameters(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'))
    }
}

/// Who may call an operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Anyone. A link or a token in the path is its own credential.
    Open,
    /// Any key or, on a public registry, none.
    Lookup,
    /// Any key with `act`, `audit` or `admin`. An agent's key reaches only its own requests.
    Keyed,
    /// A key with this permission.
    Needs(Permission),
}

crate::base::macros::string_enum! {
    /// What an API key may do.
    Permission {
        /// Take part in the registry, as the entity that the key is named for.
        Rate,
        /// Everything that `rate` allows, and ask, consume and report at the gate as that agent.
        Act,
        /// Enrol guests, and nothing else. A key cannot have it together with another permission.
        Guests,
        /// Read every request, the ledger, the policy and the metrics.
        Audit,
        /// List and settle the runs in doubt that the policy lets a key settle. Such a key has no
        /// other permission.
        Reconcile,
        /// Everything that `audit` allows. Also change the policy, the approvers and the keys, and
        /// stop or settle any request.
        Admin,
    }
}

impl Permission {
    /// Whether a key that has it can have no other, and do nothing else.
    pub fn stands_alone(self) -> bool {
        matches!(self, Self::Guests | Self::Reconcile)
    }
}

/// The empty reply.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Done {}
