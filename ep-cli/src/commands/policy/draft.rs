//! `ep policy draft`: chooses the source of a draft, and drafts from the gate's history.

use std::path::PathBuf;

use ep_core::Timestamp;
use ep_core::api::ListRequests;
use ep_display::draft::HistoryDraft;

use super::write_draft;
use crate::commands::mcp;
use crate::gate::Gate;
use crate::input;
use crate::output::{CommandResult, Failure, Output};

#[derive(clap::Args)]
#[command(
    mut_arg("name", |name| name.required(false).required_unless_present_any(["history", "since"])),
    mut_arg("url", |url| url.required_unless_present_any(["history", "since"])),
)]
pub(crate) struct Args {
    /// Draft from the requests that the gate has seen, and not from a server
    #[arg(long, conflicts_with = "ServerArgs")]
    history: bool,
    /// With --history, only requests from this time on: a date, an instant, or a time ago such as 7d
    #[arg(long, value_name = "TIME", requires = "history", conflicts_with = "ServerArgs", value_parser = input::start_time)]
    since: Option<Timestamp>,
    /// The file to write, which must not exist [default: NAME-policy.toml, or history-policy.toml]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    server: Option<mcp::ServerArgs>,
}

pub(super) fn run(Args { since, output, server, .. }: Args, out: Output) -> CommandResult {
    if let Some(server) = server {
        return mcp::draft(server, output, out);
    }
    let path = output.unwrap_or_else(|| "history-policy.toml".into());
    write_draft(&path, || from_history(since), out)
}

fn from_history(since: Option<Timestamp>) -> Result<String, Failure> {
    let mut draft = HistoryDraft::default();
    for request in Gate::open()?.search(ListRequests::new().since(since)) {
        draft.add(&request?);
    }
    draft.finish().ok_or_else(|| {
        Failure::usage(
            "there are no requests to draft from; to gather some without stopping any, \
             put `mode = \"observe\"` at the top of the policy",
        )
    })
}
