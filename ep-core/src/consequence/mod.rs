//! What agents' actions can cause, and which paths to them can be trusted.
//!
//! This is compatible with Protected Consequence Trust Routing. A [`Map`] holds agents, tools and
//! actions; it gives a [`Preview`] of an action, and the [`Routing`] of the paths that reach it.

pub(crate) mod actor;
mod annotations;
mod classes;
mod classify;
mod code;
mod concern;
mod definition;
mod document;
mod keywords;
mod languages;
mod lexicon;
mod map;
mod preview;
mod prose;
mod reads;
mod routing;
mod schema;
mod secrets;
mod sentences;
mod verbs;

pub use self::actor::TrustInputs;
pub use self::annotations::Annotations;
pub use self::classes::{Consequence, Severity};
pub use self::classify::{Classification, classify};
pub use self::concern::Concern;
pub use self::definition::RiskEvidence;
pub use self::document::{Agent, MappedAction, Override, Probe, Tool};
pub use self::keywords::WordList;
pub use self::map::Map;
pub use self::preview::{
    BlastRadius, Figure, FigureSource, FigureSources, Measurement, Preview, PreviewRequest,
    ProbeResult,
};
pub use self::routing::{Candidate, History, Routing, TrustState};
