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
mod trust;
mod verifying;

pub use approval::{Approval, Prompt};
use ep_core::{InputError, Json};
pub use fault::{Fault, Kind};
pub use gate::{Gate, Settings};
pub use run::{News, Options, Run, Running};
pub use verifying::{Inquiry, Question, Report};

/// Reads an object whose members a program gave, naming the one at fault.
pub fn read<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, Fault> {
    Ok(Json::parse(text)?.to_members()?)
}

fn write(value: &impl serde::Serialize) -> Result<String, Fault> {
    Ok(serde_json::to_string(value).map_err(InputError::new)?)
}
