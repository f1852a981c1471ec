//! Reading requests and their evidence.

use std::time::SystemTime;

use ep_core::api::{GetAttestation, GetPins, GetReceipt};
use ep_core::{RequestId, Timestamp};

use crate::describe;
use crate::gate::Gate;
use crate::output::{Answer, Exit, Failure, Output};

#[derive(clap::Args)]
pub(crate) struct One {
    /// The request, as `ep log` or `ep pending` lists it
    pub(crate) id: RequestId,
}

pub(crate) fn pending(out: Output) -> Answer {
    match list_pending(&Gate::open()?, out)? {
        0 => out.note("Nothing is waiting."),
        _ => out.note("\n`ep approve ID` signs one, and serves its page if nothing else does."),
    }
    Ok(Exit::Yes)
}

/// Returns how many there are.
pub(super) fn list_pending(gate: &Gate, out: Output) -> Result<usize, Failure> {
    let (now, mut count) = (Timestamp::from(SystemTime::now()), 0);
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
pub(crate) struct Receipt {
    #[command(flatten)]
    request: One,
    /// Print the signed account of how its run ended instead
    #[arg(long)]
    outcome: bool,
}

pub(crate) fn receipt(args: &Receipt, out: Output) -> Answer {
    let (gate, id) = (Gate::open()?, args.request.id.clone());
    let evidence = if args.outcome {
        gate.call(GetAttestation::new(id))
    } else {
        gate.call(GetReceipt::new(id))
    };
    out.document(&evidence?).map(|()| Exit::Yes)
}

pub(crate) fn pins(out: Output) -> Answer {
    out.document(&Gate::open()?.call(GetPins::new())?).map(|()| Exit::Yes)
}
