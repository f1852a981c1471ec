//! Text for people and models, made from the gate's replies.
//!
//! The command, the MCP servers, the pages and the bindings share it, so that they say the same.
//! Text from an agent or another outsider is always quoted or escaped.

pub mod draft;
pub mod explain;
pub mod registry;
pub mod request;
