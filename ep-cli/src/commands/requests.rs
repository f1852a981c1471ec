//! Reading requests and their evidence.

use std::time::SystemTime;

use ep_core::api::{GetAttestation, GetPins, GetReceipt};
use ep_core::{Json, RequestId, Timestamp};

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
    let evidence =
        if args.outcome { gate.call(GetAttestation { id }) } else { gate.call(GetReceipt { id }) };
    out.document(&evidence?).map(|()| Exit::Yes)
}

pub(crate) fn pins(out: Output) -> Answer {
    out.document(&Gate::open()?.call(GetPins {})?).map(|()| Exit::Yes)
}

/// One entry of a request, as a line.
pub(super) fn step(entry: &Json) -> String {
    let text = |json: &'_ Json| json.as_str().unwrap_or_default().to_owned();
    let (at, kind) = (text(entry.get("at")), text(entry.get("kind")));
    let detail = match kind.as_str() {
        "signed" => format!("by {}", text(entry.get("context").get("approver"))),
        "approval_revoked" => format!("the key of {} was revoked", text(entry.get("approver"))),
        "revised" if entry.get("required_approvals").as_u64() == Some(0) => {
            "it no longer needs a signature".to_owned()
        }
        "revised" => "the terms changed, so earlier signatures no longer count".to_owned(),
        "shortened" => format!("the deadline is now {}", text(entry.get("expires_at"))),
        "outcome" => {
            format!("{} (source: {})", text(entry.get("outcome")), text(entry.get("source")))
        }
        "drawn" | "returned" => {
            let booking = entry.get("delegation");
            format!("{} {}", text(booking.get("id")), text(booking.get("amount")))
        }
        "retried" => format!("succeeded as {}", text(entry.get("succeeded_as"))),
        _ => text(entry.get("reason")),
    };
    format!("{}\n", format!("  {at}  {kind:<16}  {detail}").trim_end())
}
