//! Text for people and models, made from the gate's replies.
//!
//! The CLI, the MCP servers, the web pages and the bindings share it, so that their wording agrees.
//! Text from an agent or another outsider is always quoted or escaped.

#[cfg(feature = "api")]
pub mod draft;
pub mod evidence;
#[cfg(feature = "api")]
pub mod explain;
pub mod facts;
#[cfg(feature = "api")]
pub mod log;
#[cfg(feature = "api")]
pub mod registry;
#[cfg(feature = "api")]
pub mod request;
#[cfg(feature = "api")]
pub mod standing;
