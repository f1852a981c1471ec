//! What the Python, Node and mobile bindings share. It is not an API of its own.
//!
//! Values cross as JSON text, which keeps every number exact. Operations are found by name in the
//! [table](ep_core::operations), so a new one needs nothing here. Everything blocks; each binding
//! decides on which thread. No function here panics: each gives a [`Fault`] instead.

mod approval;
mod fault;
mod gate;
pub mod offline;
mod process;
mod run;
mod verifying;

pub use approval::{Approval, Prompt};
pub use fault::{Fault, Kind};
pub use gate::{Gate, Settings};
pub use run::{News, Options, Run};
pub use verifying::{Inquiry, Question, Report};

use ep_core::json::Exact;
use ep_core::{InputError, Json};

/// Reads an object whose members a program gave, naming the one at fault.
pub fn read<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, Fault> {
    // The strict reader goes first: serde would keep the last of two members with one name.
    let text = Exact::readable(&Json::parse(text)?);
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&text)).map_err(
        |error| {
            let message = error.inner().to_string();
            let problem = InputError::new(
                message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message),
            );
            match error.path().to_string() {
                path if path == "." => problem.into(),
                path => problem.within(path).into(),
            }
        },
    )
}

fn write(value: &impl serde::Serialize) -> Result<String, Fault> {
    Ok(serde_json::to_string(value).map_err(InputError::new)?)
}
