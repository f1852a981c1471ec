//! Prompts for confirmations and secrets, which only a person at a terminal can give.

use std::io::{self, IsTerminal as _};

use zeroize::Zeroizing;

use crate::output::{Failure, print_stderr};

/// The `--recover` option, shared by the commands that otherwise need an approver's signoff.
#[derive(clap::Args)]
pub(crate) struct RecoverArgs {
    /// Skip the signoff, when no approver can sign. Needs a terminal, and is recorded in the ledger
    #[arg(long)]
    recover: bool,
}

impl RecoverArgs {
    /// Whether `--recover` was given. If so, the person must confirm it, or this fails.
    pub(crate) fn confirmed(&self) -> Result<bool, Failure> {
        if !self.recover {
            return Ok(false);
        }
        require("--recover")?;
        print_stderr(
            "This skips the approvers, and the ledger will say so for good.\nType \"recover\" to go on:",
        );
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).map_err(Failure::usage)?;
        match answer.trim() {
            "recover" => Ok(true),
            _ => Err(Failure::usage("recovery was not confirmed, so nothing was changed")),
        }
    }
}

pub(crate) fn is_present() -> bool {
    io::stdin().is_terminal()
}

pub(crate) fn require(what: &str) -> Result<(), Failure> {
    if is_present() {
        Ok(())
    } else {
        Err(Failure::usage(format_args!("{what} needs a person at a terminal")))
    }
}

pub(crate) fn passphrase(prompt: &str) -> Result<Zeroizing<String>, Failure> {
    require("typing a secret")?;
    let typed = rpassword::prompt_password(prompt).map(Zeroizing::new);
    typed.map_err(|error| {
        Failure::usage(format_args!("cannot read a passphrase from the terminal: {error}"))
    })
}
