//! What agents' actions can cause, and which paths to them can be trusted.
//!
//! This is compatible with Protected Consequence Trust Routing. A [`Map`] holds agents, tools and
//! actions; it gives a [`Preview`] of an action, and the [`Routing`] of the paths that reach it.

mod classes;
mod classify;
mod document;
mod evidence;
mod inputs;
mod keywords;
mod map;
mod preview;
mod prose;
pub(crate) mod routing;
mod schema;
mod verbs;

pub use self::classes::{Consequence, Severity};
pub use self::classify::{Classification, classify};
pub use self::document::{Agent, MappedAction, Override, Probe, Tool};
pub use self::evidence::Evidence;
pub use self::inputs::Annotations;
pub use self::keywords::Words;
pub use self::map::Map;
pub use self::preview::{
    BlastRadius, Figure, Inquiry, Measurement, Preview, Probed, Reading, Readings,
};
pub use self::routing::{Candidate, Concern, History, Routing, TrustInputs, TrustState};
