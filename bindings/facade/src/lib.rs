//! The code that the Python, Node and mobile bindings share. It is not a public API.
//!
//! Values cross the language boundary as JSON text, which keeps every number exact. Operations are
//! looked up by name in the [table](ep_core::operations), so a new one needs no code here. Functions
//! block, and each binding chooses the thread to call them on. A panic is returned as a [`Fault`].

mod approval;
mod call;
mod fault;
mod gate;
pub mod offline;
mod process;
mod testing;
mod verify;
mod wait;

pub use approval::{Approval, Prompt};
pub use call::{Call, CallOptions, Running, Update, outcome_name, outcome_of};
use ep_core::{InputError, Json};
pub use fault::{Fault, Kind};
pub use gate::{Gate, Settings};
pub use testing::TestGate;
pub use verify::{DemandOptions, Verification, VerifyOptions};
pub use wait::Waiter;

/// Parses a JSON object that the calling program supplied. An error names the invalid member.
pub fn read<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, Fault> {
    Ok(Json::parse(text)?.to_members()?)
}

fn write(value: &impl serde::Serialize) -> Result<String, Fault> {
    Ok(serde_json::to_string(value).map_err(InputError::new)?)
}
