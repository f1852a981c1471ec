//! `ep policy limits`: what is left of each limit.

use std::fmt::Write as _;
use std::time::Duration;

use ep_core::api::{LimitReport, LimitTotal, ListLimits};
use ep_core::base::visible::Quoted;
use ep_core::policy::format_duration;

use crate::describe::quote_if_needed;
use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show only the totals for this value of `per`, such as an agent's name
    #[arg(long, value_name = "VALUE")]
    per: Option<String>,
}

pub(super) fn run(Args { per }: Args, out: Output) -> CommandResult {
    let wanted = if per.is_some() { "limit with a `per`" } else { "limits" };
    let reports = Gate::open()?.call(ListLimits::new().per(per))?;
    if reports.is_empty() {
        out.note(format_args!("The policy has no {wanted}."));
    }
    for report in &reports {
        out.result(report, describe(report))?;
    }
    Ok(Exit::Yes)
}

fn describe(LimitReport { limit, max, window_seconds, in_use, totals }: &LimitReport) -> String {
    let window = format_duration(Duration::from_secs(*window_seconds));
    let mut text = format!("{}: at most {max} in {window}", Quoted(limit));
    if totals.is_empty() {
        let _ = write!(text, "\n  {max} left, and nothing used");
    }
    for LimitTotal { per, total, left, next_release } in totals {
        let per = per.as_ref().map(|value| format!("{}: ", quote_if_needed(value)));
        let _ = write!(text, "\n  {}{left} left, and {total} used", per.unwrap_or_default());
        text.extend(next_release.map(|time| format!("; more is free at {time}")));
    }
    if let lower @ 1.. = in_use.saturating_sub(totals.len() as u64) {
        let _ = write!(text, "\n  {lower} more have lower totals. --per VALUE shows one");
    }
    text
}
