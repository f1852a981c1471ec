//! Text for people and models, made from the gate's replies.
//!
//! The CLI, the MCP servers, the web pages and the bindings share it, so that their wording agrees.
//! Text from an agent or another outsider is always quoted or escaped.

pub mod draft;
pub mod explain;
pub mod log;
pub mod registry;
pub mod request;
pub mod standing;
