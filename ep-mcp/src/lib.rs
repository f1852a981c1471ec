//! The gate, over the Model Context Protocol on standard input and output.
//!
//! [`server`] offers it to a model as tools, which the model may or may not call. [`proxy`] stands
//! before another server, so that no call reaches that one without it. [`text`] has tools for
//! protected text. All only use a [`Client`](ep_client::Client), and have an agent's rights.

mod downstream;
mod framing;
mod message;
mod parked;
pub mod proxy;
pub mod server;
mod serving;
mod signals;
pub mod text;
mod waiting;

use std::fmt::Display;
use std::io::Write as _;

pub use serving::Connect;

/// For whoever reads the log. Standard output is the protocol's.
fn tell(news: impl Display) {
    let line = format!("ep: {}\n", ep_core::base::visible::Escaped(&news.to_string()));
    let _ = std::io::stderr().write_all(line.as_bytes());
}
