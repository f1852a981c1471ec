//! `ep log` without a subcommand: lists the requests that meet its filters.

use std::num::NonZeroU64;

use ep_core::api::ListRequests;
use ep_core::gate::{RequestView, Status};
use ep_core::{ActionName, AgentName, ApproverId, Timestamp};
use ep_display::log;

use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Failure, Output, print_stderr};
use crate::{describe, input};

#[derive(Default, PartialEq, Eq, clap::Args)]
pub(super) struct ListArgs {
    /// Only requests for this action, or for the actions under PREFIX.*
    #[arg(long, value_name = "NAME")]
    action: Option<ActionName>,
    /// Only this agent's requests
    #[arg(long, value_name = "NAME")]
    agent: Option<AgentName>,
    /// Only requests that have this status now, such as pending, succeeded or denied
    #[arg(long)]
    status: Option<Status>,
    /// Only requests that this approver signed
    #[arg(long, value_name = "ID")]
    signer: Option<ApproverId>,
    /// Only requests from this time on: a date in UTC, an instant, or a time ago such as 7d
    #[arg(long, value_name = "TIME", value_parser = input::start_time)]
    since: Option<Timestamp>,
    /// Only requests before this time. A date includes that day
    #[arg(long, value_name = "TIME", value_parser = input::end_time)]
    until: Option<Timestamp>,
    /// Only requests for which this condition holds, as in a rule's `when`
    #[arg(long = "where", value_name = "CEL")]
    condition: Option<String>,
    /// List the newest N, newest first [default: all, oldest first]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroU64>,
    /// How to print the requests
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// One line for each request
    #[default]
    Text,
    /// A table for a spreadsheet
    Csv,
}

pub(super) fn run(args: ListArgs, out: Output) -> CommandResult {
    let ListArgs { action, agent, status, signer, since, until, condition, limit, format } = args;
    if format == Format::Csv && out.json {
        return Err(Failure::usage("choose one of --json and --format csv"));
    }
    let mut query = ListRequests::new()
        .newest_first(limit.is_some())
        .action(action)
        .agent(agent)
        .status(status)
        .signer(signer)
        .since(since)
        .until(until)
        .condition(condition);
    let gate = Gate::open()?;
    let mut listed = 0;
    let mut untested = 0;
    let mut untested_reason = None;
    loop {
        let wanted = limit.map_or(u64::MAX, |limit| limit.get() - listed);
        query.limit = Some(u32::try_from(wanted).unwrap_or(u32::MAX).min(ListRequests::MAX_LIMIT));
        let page = gate.call(query.clone())?;
        if format == Format::Csv && query.from == 0 {
            print_csv(log::COLUMNS, out)?;
        }
        page.requests.iter().try_for_each(|request| print(request, format, out))?;
        listed += page.requests.len() as u64;
        untested += page.untested as usize;
        untested_reason = untested_reason.or(page.untested_reason);
        match page.next {
            Some(next) if limit.is_none_or(|limit| listed < limit.get()) => query.from = next,
            _ => break,
        }
    }
    if listed == 0 {
        out.note("No requests were found.");
    }
    if let Some(reason) = untested_reason {
        let count = describe::count(untested, "request");
        print_stderr(format_args!("ep: left out {count} that --where could not test: {reason}."));
    }
    Ok(Exit::Yes)
}

fn print(request: &RequestView, format: Format, out: Output) -> Result<(), Failure> {
    match format {
        Format::Text => out.result(request, log::line(request)),
        Format::Csv => print_csv(log::row(request), out),
    }
}

fn print_csv(cells: impl IntoIterator<Item: AsRef<[u8]>>, out: Output) -> Result<(), Failure> {
    let mut row = csv::Writer::from_writer(Vec::new());
    row.write_record(cells).map_err(Failure::usage)?;
    out.text(String::from_utf8_lossy(&row.into_inner().map_err(Failure::usage)?))
}
