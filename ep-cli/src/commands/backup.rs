//! `ep backup`: copies a running gate into a folder.

use std::path::PathBuf;

use serde_json::json;

use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A new or empty folder. To restore, copy its files into a gate's data folder (EP_HOME)
    folder: PathBuf,
}

pub(crate) fn run(Args { folder }: Args, out: Output) -> CommandResult {
    let backup = Gate::existing_authority()?.back_up(&folder)?;
    let folder = folder.display().to_string();
    let entries = backup.entries;
    let summary = json!({ "status": "done", "folder": folder, "taken_at": backup.taken_at, "entries": entries });
    let text = format!(
        "Backed up {entries} ledger entries to {folder}. It holds the gate's keys, so keep it as safe \
         as the home.\nTo restore, stop the gate and copy its files into a home; for PostgreSQL, then \
         run `ep migrate`. It opens frozen."
    );
    out.result(&summary, text).map(|()| Exit::Yes)
}
