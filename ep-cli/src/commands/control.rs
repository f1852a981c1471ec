//! `ep reject`, `cancel`, `resolve`, `reconcile`, `freeze`, `unfreeze` and `status`.

use ep_core::{Remark, RequestId, api};
use serde_json::json;

use super::print_change;
use crate::describe;
use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Output, print_stderr};
use crate::terminal::RecoverArgs;

#[derive(clap::Args)]
pub(crate) struct RejectArgs {
    /// The request's id
    id: RequestId,
    /// A comment for the agent
    #[arg(long, value_name = "TEXT")]
    comment: Option<Remark>,
}

pub(crate) fn reject(RejectArgs { id, comment }: RejectArgs, out: Output) -> CommandResult {
    let request = Gate::open()?.call(api::Reject::new(id.clone()).comment(comment))?;
    out.result(&request, format_args!("Rejected {} ({id}).", request.action)).map(|()| Exit::Yes)
}

pub(crate) fn cancel(id: &RequestId, out: Output) -> CommandResult {
    let request = Gate::open()?.call(api::Cancel::new(id.clone()))?;
    out.result(&request, format_args!("Cancelled {} ({id}).", request.action)).map(|()| Exit::Yes)
}

#[derive(clap::Args)]
pub(crate) struct ResolveArgs {
    /// The id of the run's request
    id: RequestId,
    /// What really happened
    finding: Finding,
    /// How you found out. Recorded in the ledger
    #[arg(long, value_name = "TEXT")]
    comment: Option<Remark>,
    #[command(flatten)]
    recover: RecoverArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Finding {
    /// The action took effect
    Succeeded,
    /// The action had no effect, so it may run again
    #[value(alias = "not_executed")]
    NotExecuted,
}

pub(crate) fn resolve(
    ResolveArgs { id, finding, comment, recover }: ResolveArgs,
    out: Output,
) -> CommandResult {
    let took_effect = finding == Finding::Succeeded;
    let recover = recover.confirmed()?;
    let change = Gate::open()?
        .call(api::Resolve::new(id.clone(), took_effect).note(comment).recover(recover))?;
    print_change(change, &format!("Resolved {id}."), out)
}

#[derive(clap::Args)]
pub(crate) struct ReconcileArgs {
    /// The run to settle. Without it, lists the runs that this key may settle
    #[arg(requires = "finding")]
    id: Option<RequestId>,
    /// What the provider's records show
    finding: Option<Finding>,
    /// What the records say. Recorded in the ledger
    #[arg(long, value_name = "TEXT", requires = "id")]
    comment: Option<Remark>,
}

pub(crate) fn reconcile(
    ReconcileArgs { id, finding, comment }: ReconcileArgs,
    out: Output,
) -> CommandResult {
    let gate = Gate::open()?;
    let Some((id, finding)) = id.zip(finding) else { return list_doubts(&gate, out) };
    gate.call(api::Reconcile::new(id.clone(), finding == Finding::Succeeded).note(comment))?;
    out.result(&json!({ "status": "done" }), format_args!("Settled {id}.")).map(|()| Exit::Yes)
}

fn list_doubts(gate: &Gate, out: Output) -> CommandResult {
    let mut is_empty = true;
    for run in gate.doubts() {
        let run = run?;
        let mut facts = describe::FactList::default();
        facts.add_action(run.parameters.as_ref(), run.context.as_ref(), run.command.as_ref());
        facts.add("Idempotency", &run.idempotency_key);
        facts.add("Began", format_args!("{}, by {}", run.consumed_at, run.agent));
        facts.add_each("Note", &run.note);
        out.result(&run, format_args!("{}  {}  {}\n{facts}", run.id, run.status, run.action))?;
        is_empty = false;
    }
    if is_empty {
        out.note("No run is in doubt, among the actions whose rule has `reconcile = true`.");
    }
    Ok(Exit::Yes)
}

#[derive(clap::Args)]
pub(crate) struct FreezeArgs {
    /// The reason. Recorded in the ledger
    #[arg(long, value_name = "TEXT")]
    reason: Option<Remark>,
}

pub(crate) fn freeze(FreezeArgs { reason }: FreezeArgs, out: Output) -> CommandResult {
    let gate = match Gate::open_if_exists()? {
        Some(gate) => gate,
        None => {
            print_stderr(
                "ep: there was no gate here, so this freezes a new one. If you meant another, check EP_HOME.",
            );
            Gate::open()?
        }
    };
    let ended = gate.call(api::Freeze::new().reason(reason))?.count;
    let text = format!(
        "Frozen, and {} ended. Nothing new runs until `ep unfreeze`.",
        describe::count(ended, "open request")
    );
    out.result(&json!({ "status": "done", "ended": ended }), text).map(|()| Exit::Yes)
}

pub(crate) fn unfreeze(recover: &RecoverArgs, out: Output) -> CommandResult {
    let gate = Gate::open_quietly()?;
    let change = gate.call(api::Unfreeze::new().recover(recover.confirmed()?))?;
    print_change(change, "The gate is not frozen.", out)
}

pub(crate) fn status(out: Output) -> CommandResult {
    let gate = Gate::open_quietly()?.call(api::GetOverview::new())?;
    let state = match gate.frozen_at {
        Some(since) => format!("has been frozen since {since}"),
        None => "is not frozen".to_owned(),
    };
    let warning = gate.restored.map(api::Backup::warning).unwrap_or_default();
    let mode = gate.mode.warning().map(|warning| format!("{warning}\n")).unwrap_or_default();
    let text = format!("The gate {state}. Ledger entries: {}.\n{mode}{warning}", gate.entries);
    out.result(&gate, text).map(|()| Exit::yes_if(gate.frozen_at.is_none()))
}
