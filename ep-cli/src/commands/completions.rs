//! `ep completions`: prints a shell's completion script.

use clap_complete::Shell;
use serde_json::json;

use crate::output::{CommandResult, Exit, Output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell to print a script for
    shell: Shell,
}

pub(crate) fn run(args: &Args, mut ep: clap::Command, out: Output) -> CommandResult {
    // The generator panics if it cannot write, so it is not given stdout.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut ep, "ep", &mut script);
    let script = String::from_utf8_lossy(&script);
    if out.json {
        out.document(&json!({ "shell": args.shell.to_string(), "script": script }))?;
    } else {
        out.file(&script)?;
    }
    Ok(Exit::Yes)
}
