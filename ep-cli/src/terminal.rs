//! What needs a person at the keyboard. None of it can be given by a pipe, a flag or a variable.

use std::io::{self, IsTerminal as _};

use zeroize::Zeroizing;

use crate::output::{Failure, tell};

/// The option of every command that otherwise needs an approver's signoff.
#[derive(clap::Args)]
pub(crate) struct Recover {
    /// Go ahead without a signoff, because no approver can sign. Needs a terminal, and is logged
    #[arg(long)]
    recover: bool,
}

impl Recover {
    pub(crate) fn confirmed(&self) -> Result<bool, Failure> {
        if !self.recover {
            return Ok(false);
        }
        require("--recover")?;
        tell(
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
