//! `ep trust`: `.ttp` files, attestations, and the sealed formats.

mod attesting;
mod files;
mod sealed;

use std::path::PathBuf;
use std::time::SystemTime;

use ep_core::api::{ApplyGrounds, RemoveGrounds};
use ep_core::trust::primitives::Primitive;
use ep_core::trust::{TrustFile, instant};
use ep_core::{InputError, Timestamp};
use serde_json::json;

pub(crate) use self::files::fail;
use crate::gate::Gate;
use crate::input;
use crate::output::{Answer, Exit, Output};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Read a .ttp file, and report its first mistake
    Check { file: PathBuf },
    /// Say whether a subject's trust meets its threshold. The exit status is 0 if it may act
    Eval(files::Eval),
    /// Put a .ttp file in force at the gate
    Apply { file: PathBuf },
    /// Take it out of force
    Remove,
    /// Show an agent's trust at the gate, for each of its actions
    Show(attesting::Show),
    /// Make a key for an issuer of attestations
    Keygen(attesting::Keygen),
    /// Sign that an agent is still sound, and give that to the gate
    Attest(Box<attesting::Attest>),
    /// Give the gate an attestation that was signed elsewhere
    Submit { file: PathBuf },
    /// Make an attestation count for nothing
    Revoke(attesting::Revoke),
    /// Print requests as a chain of PCTR receipts, or one as a TTP authority
    Export(sealed::Export),
    /// Check such a chain or an authority, offline
    Verify(sealed::Verify),
    /// Run one of the protocol's pure functions
    Primitive {
        /// decay, band, threshold, delegation, transfer, route, isnad, attestation, composite or canonical
        name: Primitive,
        /// JSON, or @FILE
        input: String,
    },
}

pub(crate) fn run(command: Command, out: Output) -> Answer {
    match command {
        Command::Check { file } => files::check(&file, out),
        Command::Eval(args) => files::eval(&args, out),
        Command::Apply { file } => {
            let (text, read) =
                input::parse(&file, |text| Ok((text.to_owned(), TrustFile::parse(text)?)))?;
            Gate::open()?.call(ApplyGrounds::new().trust(Some(text)))?;
            let summary = read.summary();
            summary
                .warnings
                .iter()
                .for_each(|warning| out.note(format_args!("warning: {warning}")));
            out.result(&summary, "In force. `ep trust show AGENT` says where an agent stands.")
                .map(|()| Exit::Yes)
        }
        Command::Remove => {
            Gate::open()?.call(RemoveGrounds::new().trust(true))?;
            out.result(&json!({ "removed": true }), "No trust file is in force.")
                .map(|()| Exit::Yes)
        }
        Command::Show(args) => attesting::show(args, out),
        Command::Keygen(args) => attesting::keygen(&args, out),
        Command::Attest(args) => attesting::attest(*args, out),
        Command::Submit { file } => {
            attesting::submit(input::parse(&file, ep_core::Json::parse)?, out)
        }
        Command::Revoke(args) => attesting::revoke(args, out),
        Command::Export(args) => sealed::export(args, out),
        Command::Verify(args) => sealed::verify(&args, out),
        Command::Primitive { name, input } => {
            let output = name.run(&input::json("the input", &input)?);
            let holds = ["valid", "satisfied"]
                .iter()
                .all(|member| output.get(member) != Some(&json!(false)));
            out.document(&output).map(|()| Exit::yes_if(holds))
        }
    }
}

/// The value of `--at`.
pub(super) fn time(text: &str) -> Result<Timestamp, InputError> {
    let read = if text == "now" { Some(SystemTime::now().into()) } else { instant(text) };
    read.ok_or_else(|| {
        InputError::new("a time is `now`, or has a zone, as in 2026-07-01T10:00:00Z")
    })
}
