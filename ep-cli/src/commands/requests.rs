//! `ep pending`, `ep receipt` and `ep pins`.

use std::time::SystemTime;

use ep_core::api::{GetAttestation, GetGuestPins, GetPins, GetReceipt, ListRequests};
use ep_core::{GuestId, RequestId, Timestamp};

use crate::describe;
use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Failure, Output};

#[derive(clap::Args)]
pub(crate) struct RequestArg {
    /// The request's id, as listed by `ep log` or `ep pending`
    pub(crate) id: RequestId,
}

pub(crate) fn pending(out: Output) -> CommandResult {
    let gate = Gate::open()?;
    let pending = list_pending(&gate, out)?;
    let in_doubt = list_doubts(&gate, out)?;
    if pending > 0 {
        out.note("\n`ep approve ID` signs a request, and serves its page if nothing else does.");
    }
    if in_doubt > 0 {
        out.note(
            "\nA run in doubt may have taken effect. Find out, then run `ep resolve ID` with \
             `succeeded` or `not-executed`, or settle it in the inbox.",
        );
    }
    if pending + in_doubt == 0 {
        out.note("Nothing is waiting.");
    }
    Ok(Exit::Yes)
}

/// Prints the runs in doubt, and returns their number.
pub(super) fn list_doubts(gate: &Gate, out: Output) -> Result<usize, Failure> {
    let mut count = 0;
    for run in gate.search(ListRequests::new().in_doubt(true)) {
        let run = &run?;
        count += 1;
        let mut facts = describe::action(run);
        facts.add("Outcome", run.status);
        facts.add_each("Since", run.ended_at);
        facts.add_each("Note", &run.comment);
        let text =
            format_args!("\n{}  {}, from {}, in doubt\n{facts}", run.id, run.action, run.agent);
        out.result(run, text)?;
    }
    Ok(count)
}

/// Prints the pending requests, and returns their number.
pub(super) fn list_pending(gate: &Gate, out: Output) -> Result<usize, Failure> {
    let now = Timestamp::from(SystemTime::now());
    let mut count = 0;
    for request in gate.requests(true) {
        let request = &request?;
        count += 1;
        let mut facts = describe::action(request);
        facts.add_each("Waiting", request.refusal.as_ref().map(|refusal| &refusal.reason));
        facts.add_each("WARNING", &request.recent_success);
        facts.add_each("Page", &request.url);
        let left = describe::duration(request.expires_at.since(now));
        out.result(
            request,
            format_args!(
                "\n{}  {}, from {}, {left} left\n{facts}",
                request.id, request.action, request.agent
            ),
        )?;
    }
    Ok(count)
}

#[derive(clap::Args)]
pub(crate) struct ReceiptArgs {
    #[command(flatten)]
    request: RequestArg,
    /// Print the signed record of the run's outcome instead
    #[arg(long)]
    outcome: bool,
}

pub(crate) fn receipt(args: &ReceiptArgs, out: Output) -> CommandResult {
    let gate = Gate::open()?;
    let id = args.request.id.clone();
    if args.outcome {
        out.document(&gate.call(GetAttestation::new(id))?)?;
    } else {
        out.document(&gate.call(GetReceipt::new(id))?)?;
    }
    Ok(Exit::Yes)
}

#[derive(clap::Args)]
pub(crate) struct PinsArgs {
    /// Also print every guest's keys
    #[arg(long)]
    guests: bool,
    /// Also print this guest's keys
    #[arg(long, value_name = "ID", conflicts_with = "guests")]
    guest: Option<GuestId>,
}

pub(crate) fn pins(PinsArgs { guests, guest }: PinsArgs, out: Output) -> CommandResult {
    let gate = Gate::open()?;
    let pins = if guests || guest.is_some() {
        gate.call(GetGuestPins::new().guest(guest))?
    } else {
        gate.call(GetPins::new())?
    };
    out.document(&pins).map(|()| Exit::Yes)
}
