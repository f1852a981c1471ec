//! The registry's replies as text, for a terminal or a model.
//!
//! Untrusted text is quoted or escaped, so it can never start a line.

mod claims;
mod disputes;
mod listings;
mod principals;
mod profiles;
mod receipts;

use std::fmt::{self, Display, Formatter};

pub use ep_core::reputation::registry::display::{line, section, verdict, yes_or_no};

pub use self::principals::lineage_flag;
pub use self::profiles::{software_facts, status_change};

/// A reply that can be written as text. It takes the place of `Display`, which this crate cannot
/// implement for `ep-core`'s types.
pub trait Describe {
    /// Writes the text.
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result;

    /// The text, for a format string.
    fn text(&self) -> impl Display {
        fmt::from_fn(|f| self.describe(f))
    }
}
