//! Stopping things, and starting them again.

use ep_core::{Remark, RequestId, api};
use serde_json::json;

use super::announce;
use crate::describe;
use crate::gate::Gate;
use crate::output::{Answer, Exit, Output};
use crate::terminal::Recover;

#[derive(clap::Args)]
pub(crate) struct Reject {
    /// The request
    id: RequestId,
    /// Words for the agent
    #[arg(long, value_name = "TEXT")]
    comment: Option<Remark>,
}

pub(crate) fn reject(Reject { id, comment }: Reject, out: Output) -> Answer {
    let request = Gate::open()?.call(api::Reject::new(id.clone()).comment(comment))?;
    out.result(&request, format_args!("Rejected {} ({id}).", request.action)).map(|()| Exit::Yes)
}

pub(crate) fn cancel(id: &RequestId, out: Output) -> Answer {
    let request = Gate::open()?.call(api::Cancel::new(id.clone()))?;
    out.result(&request, format_args!("Cancelled {} ({id}).", request.action)).map(|()| Exit::Yes)
}

#[derive(clap::Args)]
pub(crate) struct Resolve {
    /// The run
    id: RequestId,
    /// What you found out
    finding: Finding,
    /// How you know, for the ledger
    #[arg(long, value_name = "TEXT")]
    comment: Option<Remark>,
    #[command(flatten)]
    recover: Recover,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Finding {
    /// It had its effect
    Succeeded,
    /// It had none, so the same action may run again
    #[value(alias = "not_executed")]
    NotExecuted,
}

pub(crate) fn resolve(Resolve { id, finding, comment, recover }: Resolve, out: Output) -> Answer {
    let (took_effect, recover) = (finding == Finding::Succeeded, recover.confirmed()?);
    let change = Gate::open()?
        .call(api::Resolve::new(id.clone(), took_effect).note(comment).recover(recover))?;
    announce(change, &format!("Resolved {id}."), out)
}

#[derive(clap::Args)]
pub(crate) struct Freeze {
    /// Why, for the ledger
    #[arg(long, value_name = "TEXT")]
    reason: Option<Remark>,
}

pub(crate) fn freeze(Freeze { reason }: Freeze, out: Output) -> Answer {
    let gate = Gate::open_if_there()?.map_or_else(|| {
        crate::output::tell("ep: there was no gate here, so this freezes a new one. If you meant another, check EP_HOME.");
        Gate::open()
    }, Ok)?;
    let ended = gate.call(api::Freeze::new().reason(reason))?.count;
    let text = format!(
        "Frozen, and {} ended. Nothing new runs until `ep unfreeze`.",
        describe::count(ended, "open request")
    );
    out.result(&json!({ "status": "done", "ended": ended }), text).map(|()| Exit::Yes)
}

pub(crate) fn unfreeze(recover: &Recover, out: Output) -> Answer {
    announce(
        Gate::open_quietly()?.call(api::Unfreeze::new().recover(recover.confirmed()?))?,
        "The gate is not frozen.",
        out,
    )
}

pub(crate) fn status(out: Output) -> Answer {
    let gate = Gate::open_quietly()?.call(api::GetOverview::new())?;
    let state = match gate.frozen_at {
        Some(since) => format!("has been frozen since {since}"),
        None => "is not frozen".to_owned(),
    };
    let warning = gate.restored.map(api::Backup::warning).unwrap_or_default();
    let text = format!("The gate {state}. Ledger entries: {}.\n{warning}", gate.entries);
    out.result(&gate, text).map(|()| Exit::yes_if(gate.frozen_at.is_none()))
}
