//! The subcommands of `ep`, with one module for each group of related commands.

pub(crate) mod approve;
pub(crate) mod approver;
pub(crate) mod backup;
pub(crate) mod completions;
pub(crate) mod control;
pub(crate) mod delegate;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod key;
pub(crate) mod log;
pub(crate) mod map;
pub(crate) mod mcp;
mod mcp_demo;
pub(crate) mod notify;
pub(crate) mod policy;
pub(crate) mod protect;
pub(crate) mod registry;
pub(crate) mod replay;
pub(crate) mod requests;
pub(crate) mod serve;
pub(crate) mod text;
pub(crate) mod trust;
pub(crate) mod verify;

use ep_core::api::Administered;
use serde_json::json;

use crate::describe;
use crate::output::{CommandResult, Exit, Output};

/// Prints the result of an administrative change: `done` if it was made, or else who must sign it.
fn print_change(change: Administered, done: &str, out: Output) -> CommandResult {
    let Administered { pending, notice } = change;
    let message = notice.as_ref().map(|notice| format!("\n{notice}")).unwrap_or_default();
    let Some(request) = pending else {
        let mut summary = json!({ "status": "done" });
        if let (Some(members), Some(notice)) = (summary.as_object_mut(), notice) {
            members.insert("notice".to_owned(), notice.into());
        }
        return out.result(&summary, format_args!("{done}{message}")).map(|()| Exit::Yes);
    };
    let text =
        format!("{}It takes effect as soon as it is signed.{message}", describe::waiting(&request));
    out.result(&request, text).map(|()| Exit::Waiting)
}
