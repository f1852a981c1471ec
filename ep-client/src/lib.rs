//! Guard an action that cannot be undone. A policy decides whether it may run, and can require a
//! person to sign the exact action first. The action runs at most once, and a receipt proves that it
//! was authorized.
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
//! [`Client::guard`] consists of steps that you can also call yourself: [`Client::request`],
//! [`Client::wait`], [`Client::consume`] and [`Permit::report`]. [`Client::call`] adds options, such
//! as waiting for a signature. [`Client::send`] calls any other operation of [`api`], such as those on
//! delegations, commits, handshakes and the registry.
//!
//! Each of these has an async form, such as [`Client::guard_async`]. It works on any executor, and
//! under Tokio it calls a server on the caller's own runtime.
//!
//! The same program works with an embedded gate, with `ep serve`, and with the API of the EMILIA
//! Protocol's reference implementation ("upstream"). The environment selects the [`Location`].

// To follow one call, read `guard/mod.rs`, `guard/attempt.rs` and then `backend/connection.rs`.
mod backend;
mod background;
mod client;
mod config;
mod current;
mod error;
mod executor;
mod exports;
mod guard;
mod heartbeat;
mod http;
#[doc(hidden)]
pub mod internal;
pub mod offline;
mod pools;
mod result;
#[cfg(feature = "embedded")]
mod software_approver;
#[cfg(feature = "testing")]
pub mod testing;
mod wait;

pub use backend::connection::{Callable, Connection};
pub use client::Client;
pub use config::{Builder, Location};
pub use current::{Run, current};
pub use error::{Error, NotExecuted, ToolError};
pub use exports::*;
pub use guard::{Call, Permit};
pub use result::{DiscardResult, Keep, KeepResult, KeptResult};

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/rust.md")]
#[doc = include_str!("../../docs/verifying.md")]
#[doc = include_str!("../../docs/delegations.md")]
#[doc = include_str!("../../docs/commits.md")]
#[doc = include_str!("../../docs/handshakes.md")]
#[doc = include_str!("../../docs/registry.md")]
#[cfg_attr(feature = "testing", doc = include_str!("../../docs/testing.md"))]
struct Manual;
