//! `ep trust export` and `verify`, for `TTPExecutionAuthority` and `PCTRExecutionReceipt`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ep_core::api::{ExportAuthority, ExportExecutionReceipt, GetExportKey};
use ep_core::consequence::Map;
use ep_core::trust::sealed::{SealedFormat, TrustedSigner, verify_authority, verify_receipts};
use ep_core::{Digest, InputError, Json, RequestId, Timestamp};

use crate::gate::Gate;
use crate::input;
use crate::output::{CommandResult, Exit, Failure, Output};

const MAX_CHAIN_BYTES: usize = 64 << 20;

#[derive(clap::Args)]
pub(crate) struct ExportArgs {
    /// The requests to export, in this order [default: all that have ended]
    #[arg(value_name = "ID")]
    ids: Vec<RequestId>,
    /// Export this consumed request as an execution authority instead
    #[arg(long, value_name = "ID", conflicts_with = "ids")]
    authority: Option<RequestId>,
    /// Print the public key that verifies exports instead
    #[arg(long, conflicts_with_all = ["ids", "authority"])]
    key: bool,
}

#[derive(clap::Args)]
pub(crate) struct VerifyArgs {
    /// An execution authority, or receipts as JSON Lines or an array
    file: PathBuf,
    /// A signer that you trust: its key id, its public key, or a file with either. May be repeated
    #[arg(long, required_unless_present = "map", allow_hyphen_values = true)]
    key: Vec<String>,
    /// Trust the signers in this map's trustedSigners
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// The hash of the newest receipt that you know of, to detect a truncated chain
    #[arg(long, value_name = "HASH")]
    head: Option<Digest>,
    /// The execution that an authority must cover: {"action", "target", "principal", "params"}, or
    /// @FILE
    #[arg(long, value_name = "JSON")]
    execution: Option<String>,
    /// The time at which to verify, with a time zone
    #[arg(long, value_name = "TIME", default_value = "now", value_parser = super::time)]
    at: Timestamp,
}

pub(super) fn export(args: ExportArgs, out: Output) -> CommandResult {
    let gate = Gate::open()?;
    if args.key {
        let pem = gate.call(GetExportKey::new())?;
        return out.result(&pem, &pem).map(|()| Exit::Yes);
    }
    if let Some(id) = args.authority {
        return out.document(&gate.call(ExportAuthority::new(id))?).map(|()| Exit::Yes);
    }
    // Requests are sorted by when they ended, so that a later export extends an earlier one.
    let mut ended = BTreeSet::new();
    if args.ids.is_empty() {
        for request in gate.requests(false) {
            let request = request?;
            ended.extend(request.ended_at.map(|at| (at, request.id)));
        }
    }
    let mut prior = None;
    let mut exit = Exit::Yes;
    for id in args.ids.into_iter().chain(ended.into_iter().map(|(_, id)| id)) {
        match gate.call(ExportExecutionReceipt::new(id.clone()).prior(prior)).map_err(Failure::from)
        {
            Ok(receipt) => {
                prior = receipt.get("receiptHash").as_parsed();
                out.json_line(&receipt.to_string())?;
            }
            // A request that the format cannot represent is reported and left out of the chain.
            Err(failure) => {
                exit = exit.max(Output { json: false }.fail(&Failure { id: Some(id), ..failure }))
            }
        }
    }
    if let Some(head) = prior {
        out.note(format_args!("Its head, to keep elsewhere: {head}"));
    }
    Ok(exit)
}

pub(super) fn verify(args: &VerifyArgs, out: Output) -> CommandResult {
    let signer =
        |given: &String| given.parse().or_else(|_| input::parse(Path::new(given), str::parse));
    let mut pinned = args.key.iter().map(signer).collect::<Result<Vec<TrustedSigner>, _>>()?;
    if let Some(map) = &args.map {
        pinned.extend(input::parse(map, |text| Map::parse(text)?.trusted_signers())?);
    }
    let documents = input::parse_up_to(&args.file, MAX_CHAIN_BYTES, parse_documents)?;
    let execution =
        args.execution.as_deref().map(|given| input::json("--execution", given)).transpose()?;
    let (report, caveat) = match (documents.as_slice(), &execution) {
        ([only], _)
            if SealedFormat::of(only) == Some(SealedFormat::Authority) && args.head.is_none() =>
        {
            (
                verify_authority(only, execution.as_ref(), &pinned, args.at),
                " Nothing here can tell that it is unspent.",
            )
        }
        (_, Some(_)) => {
            return Err(InputError::new("--execution: only an authority is for one").into());
        }
        (chain, None) => (
            verify_receipts(chain, &pinned, args.head, args.at),
            if args.head.is_none() {
                " Without --head, the newest could have been cut off."
            } else {
                ""
            },
        ),
    };
    let failures =
        String::from_iter(report.failures.iter().map(|failure| format!("\n  {failure}")));
    out.result(
        &report,
        if report.valid { format!("Valid.{caveat}") } else { format!("NOT valid.{failures}") },
    )?;
    Ok(Exit::yes_if(report.valid))
}

/// Parses one JSON document, an array of documents, or JSON Lines.
fn parse_documents(text: &str) -> Result<Vec<Json>, InputError> {
    match Json::parse(text) {
        Ok(Json::Array(all)) => Ok(all.into_iter().collect()),
        Ok(one) => Ok(vec![one]),
        Err(_) => (1..)
            .zip(text.lines())
            .filter(|(_, line)| !line.trim().is_empty())
            .map(|(number, line)| {
                Json::parse(line).map_err(|error| error.within(format_args!("on line {number}")))
            })
            .collect(),
    }
}
