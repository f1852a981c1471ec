//! `TTPExecutionAuthority` and `PCTRExecutionReceipt`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ep_core::api::{Exact, ExportAuthority, ExportExecutionReceipt, GetExportKey};
use ep_core::consequence::Map;
use ep_core::trust::sealed::{Kind, Signer, verify_authority, verify_receipts};
use ep_core::{Digest, InputError, Json, RequestId, Timestamp};

use crate::gate::Gate;
use crate::input;
use crate::output::{Answer, Exit, Failure, Output};

#[derive(clap::Args)]
pub(crate) struct Export {
    /// The requests, in this order [default: all that are over]
    #[arg(value_name = "ID")]
    ids: Vec<RequestId>,
    /// Print this consumed request as an authority instead
    #[arg(long, value_name = "ID", conflicts_with = "ids")]
    authority: Option<RequestId>,
    /// Print the public key that seals them instead
    #[arg(long, conflicts_with_all = ["ids", "authority"])]
    key: bool,
}

#[derive(clap::Args)]
pub(crate) struct Verify {
    /// An authority, or receipts as JSON Lines or an array
    file: PathBuf,
    /// A signer that you trust: its key id, its public key, or a file of that. May be repeated
    #[arg(long, required_unless_present = "map", allow_hyphen_values = true)]
    key: Vec<String>,
    /// Trust this map's trustedSigners
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// The hash of the newest receipt that you knew of, which shows that none was cut off
    #[arg(long, value_name = "HASH")]
    head: Option<Digest>,
    /// What an authority must be for: {"action", "target", "principal", "params"}, or @FILE
    #[arg(long, value_name = "JSON")]
    execution: Option<String>,
    /// A time with a zone
    #[arg(long, value_name = "TIME", default_value = "now", value_parser = super::time)]
    at: Timestamp,
}

pub(super) fn export(args: Export, out: Output) -> Answer {
    let gate = Gate::open()?;
    if args.key {
        let pem = gate.call(GetExportKey::new())?;
        return out.result(&pem, &pem).map(|()| Exit::Yes);
    }
    if let Some(id) = args.authority {
        return out.document(&gate.call(ExportAuthority::new(id))?).map(|()| Exit::Yes);
    }
    // In the order in which they ended, a later export continues an earlier one.
    let mut over = BTreeSet::new();
    for request in args.ids.is_empty().then(|| gate.requests(false)).into_iter().flatten() {
        let request = request?;
        over.extend(request.ended_at.map(|at| (at, request.id)));
    }
    let (mut prior, mut exit) = (None, Exit::Yes);
    for id in args.ids.into_iter().chain(over.into_iter().map(|(_, id)| id)) {
        match gate.call(ExportExecutionReceipt::new(id.clone()).prior(prior)).map_err(Failure::from)
        {
            Ok(Exact(receipt)) => {
                prior = receipt.get("receiptHash").as_parsed();
                out.json_line(&receipt.to_string())?;
            }
            // The chain goes on without one that these formats cannot hold.
            Err(failure) => {
                exit = exit.max(Output { json: false }.fail(&Failure { id: Some(id), ..failure }))
            }
        }
    }
    prior.iter().for_each(|head| out.note(format_args!("Its head, to keep elsewhere: {head}")));
    Ok(exit)
}

pub(super) fn verify(args: &Verify, out: Output) -> Answer {
    let signer =
        |given: &String| given.parse().or_else(|_| input::parse(Path::new(given), str::parse));
    let mut pinned = args.key.iter().map(signer).collect::<Result<Vec<Signer>, _>>()?;
    if let Some(map) = &args.map {
        pinned.extend(input::parse(map, |text| Map::parse(text)?.trusted_signers())?);
    }
    let documents =
        input::parse_up_to(&args.file, MAX_CHAIN_BYTES, |text| match Json::parse(text) {
            Ok(Json::Array(all)) => Ok(all.into_iter().collect()),
            Ok(one) => Ok(vec![one]),
            Err(_) => (1..)
                .zip(text.lines())
                .filter(|(_, line)| !line.trim().is_empty())
                .map(|(number, line)| {
                    Json::parse(line)
                        .map_err(|error| error.within(format_args!("on line {number}")))
                })
                .collect(),
        })?;
    let execution =
        args.execution.as_deref().map(|given| input::json("--execution", given)).transpose()?;
    let (report, caveat) = match (documents.as_slice(), &execution) {
        ([only], _) if Kind::of(only) == Some(Kind::Authority) && args.head.is_none() => (
            verify_authority(only, execution.as_ref(), &pinned, args.at),
            " Nothing here can tell that it is unspent.",
        ),
        (_, Some(_)) => {
            return Err(InputError::new("--execution: only an authority is for one").into());
        }
        (chain, None) => (
            verify_receipts(chain, &pinned, args.head, args.at),
            args.head.map_or(" Without --head, the newest could have been cut off.", |_| ""),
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

const MAX_CHAIN_BYTES: usize = 64 << 20;
