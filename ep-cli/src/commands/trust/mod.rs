//! `ep trust`: the subcommands for trust files, attestations and exported records.

mod attestations;
mod files;
mod sealed;

use std::path::PathBuf;
use std::time::SystemTime;

use ep_core::api::{ApplyGrounds, RemoveGrounds};
use ep_core::trust::primitives::Primitive;
use ep_core::trust::{TrustFile, parse_time};
use ep_core::{InputError, Timestamp};
use serde_json::json;

pub(crate) use self::files::fail;
use crate::gate::Gate;
use crate::input;
use crate::output::{CommandResult, Exit, Output};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Check a trust file (.ttp, the language of the Trust Transfer Protocol), and report its first
    /// error
    Check { file: PathBuf },
    /// Say whether a subject's trust meets its threshold. The exit status is 0 if it may act
    Eval(files::EvalArgs),
    /// Put a trust file in force at the gate
    Apply { file: PathBuf },
    /// Remove the trust file from the gate
    Remove,
    /// Show an agent's trust at the gate, for each of its actions
    Show(attestations::ShowArgs),
    /// Generate a key for an issuer of attestations
    Keygen(attestations::KeygenArgs),
    /// Sign an attestation that an agent is still trustworthy, and submit it to the gate
    Attest(Box<attestations::AttestArgs>),
    /// Submit an attestation that was signed elsewhere
    Submit { file: PathBuf },
    /// Revoke an attestation
    Revoke(attestations::RevokeArgs),
    /// Export requests as a chain of Protected Consequence Trust Routing (PCTR) receipts, or one
    /// request as a Trust Transfer Protocol (TTP) execution authority
    Export(sealed::ExportArgs),
    /// Verify an exported chain of receipts or an execution authority, offline
    Verify(sealed::VerifyArgs),
    /// Run one of the Trust Transfer Protocol's pure functions
    Primitive {
        /// decay, band, threshold, delegation, transfer, route, isnad, attestation, composite or canonical
        name: Primitive,
        /// JSON, or @FILE
        input: String,
    },
}

pub(crate) fn run(command: Command, out: Output) -> CommandResult {
    match command {
        Command::Check { file } => files::check(&file, out),
        Command::Eval(args) => files::eval(&args, out),
        Command::Apply { file } => {
            let (text, read) =
                input::parse(&file, |text| Ok((text.to_owned(), TrustFile::parse(text)?)))?;
            Gate::open()?.call(ApplyGrounds::new().trust(Some(text)))?;
            let summary = read.summary();
            for warning in &summary.warnings {
                out.note(format_args!("warning: {warning}"));
            }
            out.result(&summary, "In force. `ep trust show AGENT` says where an agent stands.")
                .map(|()| Exit::Yes)
        }
        Command::Remove => {
            Gate::open()?.call(RemoveGrounds::new().trust(true))?;
            out.result(&json!({ "removed": true }), "No trust file is in force.")
                .map(|()| Exit::Yes)
        }
        Command::Show(args) => attestations::show(args, out),
        Command::Keygen(args) => attestations::keygen(&args, out),
        Command::Attest(args) => attestations::attest(*args, out),
        Command::Submit { file } => {
            attestations::submit(input::parse(&file, ep_core::Json::parse)?, out)
        }
        Command::Revoke(args) => attestations::revoke(args, out),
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

/// Parses the value of `--at`.
pub(super) fn time(text: &str) -> Result<Timestamp, InputError> {
    let read = if text == "now" { Some(SystemTime::now().into()) } else { parse_time(text) };
    read.ok_or_else(|| {
        InputError::new("a time is `now`, or has a zone, as in 2026-07-01T10:00:00Z")
    })
}
