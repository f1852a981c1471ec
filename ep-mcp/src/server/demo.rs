//! What the server needs from the throw-away gate of `ep mcp --demo`.

use ep_client::{DisputeId, Error};

/// Added to every answer of a demo, so that nobody takes one for a fact.
pub(super) const LABEL: &str = "This is a demo. Its entities and their history are made up, and \
    say nothing about anyone of the same name. All of it is deleted when the server stops.";

/// A throw-away gate. Its maker has the operator's rights, which this crate never has.
pub trait Demo: Send + Sync {
    /// Tells a person how to become an approver of this gate.
    fn how_to_enrol(&self) -> String;

    /// Dismisses `dispute` if the session's agent filed it and it is still open, and returns whether
    /// it did. Only a ruling can be appealed, and a demo has no operator to give one.
    fn dismiss(&self, dispute: &DisputeId) -> Result<bool, Error>;

    /// Deletes the gate. The server calls this as it stops, even on a signal.
    fn delete(&self);
}
