//! The gate over the Model Context Protocol (MCP), on standard input and output.
//!
//! - [`server`] offers the gate to a model as tools. The model may or may not call them.
//! - [`proxy`] sits in front of another MCP server, so that every tool call must pass the gate.
//! - [`text`] offers tools for files with encrypted blocks.
//!
//! All three reach the gate only through a [`Client`](ep_client::Client), so they have the rights
//! of an agent and no more.

mod downstream;
mod frame;
mod message;
mod permit_store;
pub mod proxy;
pub mod server;
mod server_common;
mod signals;
mod signoff;
pub mod text;

use std::fmt::Display;
use std::io::Write as _;

pub use server_common::Connect;

/// Writes one line to standard error. Standard output is reserved for MCP messages.
fn log(message: impl Display) {
    let line = format!("ep: {}\n", ep_core::base::visible::Escaped(&message.to_string()));
    let _ = std::io::stderr().write_all(line.as_bytes());
}
