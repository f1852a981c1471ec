//! Guard an action that cannot be undone. A policy decides; where it says so, a person signs the
//! exact action; it runs at most once; and a receipt proves it.
//!
//! ```
//! use ep_client::{Client, Error};
//! use serde_json::json;
//!
//! # let home = tempfile::tempdir()?;
//! # let ep = Client::builder().home(home.path()).build()?;
//! # #[cfg(any())]
//! let ep = Client::new()?;
//! let args = json!({ "payment_id": "p_1", "amount": 40 });
//!
//! match ep.guard("payments.refund", args, |args| Ok(format!("refunded {}", args["amount"]))) {
//!     Ok(result) => println!("{result}"),
//!     Err(Error::Pending(request)) => println!("{request}"), // who must sign, and the link
//!     Err(refused) => return Err(refused.into()),
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Client::guard`] is made of steps that can be used singly: [`Client::request`],
//! [`Client::wait`], [`Client::consume`] and [`Permit::report`]. [`Client::call`] adds options,
//! such as waiting for the person, and [`Client::send`] reaches delegations, commits, handshakes and the registry.
//! The same program works embedded, against `ep serve` and against
//! upstream's API: the environment gives its [`Location`].

mod backend;
mod call;
mod client;
mod config;
mod connection;
mod current;
mod error;
mod heartbeat;
mod http;
mod permit;

pub use call::Call;
pub use client::Client;
pub use config::{Builder, Config, Location, home_from_environment};
pub use connection::{Callable, Connection};
pub use current::{Run, current};
pub use ep_core::api::{self, Problem, Unavailable};
pub use ep_core::base::action::{BoundFile, Command};
pub use ep_core::base::json::Exact;
pub use ep_core::base::keys;
pub use ep_core::evidence::{Demands, Evidence, Expectations, Pins, VerificationReport, Verifier};
pub use ep_core::gate::{Outcome, RequestView, Status, replay};
pub use ep_core::policy::assessment;
pub use ep_core::{
    Action, AgentName, Code, CommitId, DelegationId, HandshakeId, InputError, Json, Refusal,
    Remark, RequestId, Timestamp, commit, consequence, delegation, handshake, reputation, trust,
};
pub use error::{Error, NotExecuted, ToolError};
pub use permit::Permit;

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/rust.md")]
#[doc = include_str!("../../docs/verifying.md")]
#[doc = include_str!("../../docs/delegations.md")]
#[doc = include_str!("../../docs/commits.md")]
#[doc = include_str!("../../docs/handshakes.md")]
#[doc = include_str!("../../docs/registry.md")]
struct Manual;
