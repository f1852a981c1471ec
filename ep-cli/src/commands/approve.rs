use ep_core::api::{ApprovalPage, Approve, Get, GetChallenge, GetInbox, Signed};
use ep_core::base::keys::KeyClass;
use ep_core::evidence::signature::Signature;
use ep_core::gate::{ApproverKey, Draft, RequestView, Status};
use ep_core::{ApproverId, Code, Remark, RequestId};
use serde_json::json;

use super::requests;
use crate::gate::Gate;
use crate::output::{Answer, Exit, Failure, Output, tell};
use crate::{describe, terminal, terminal_key};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The request to sign: with a terminal key if one may, otherwise on its page. Without an id,
    /// the inbox is served until you stop it
    id: Option<RequestId>,
    /// Sign with this person's terminal key
    #[arg(long = "as", value_name = "APPROVER", requires = "id")]
    approver: Option<ApproverId>,
    /// Words for the agent, when signing with a terminal key
    #[arg(long, value_name = "TEXT", requires = "id")]
    comment: Option<Remark>,
    /// Serve the page even if a terminal key could sign
    #[arg(long, conflicts_with_all = ["approver", "comment"])]
    browser: bool,
}

pub(crate) fn run(args: Args, out: Output) -> Answer {
    let gate = Gate::open()?;
    let Some(id) = &args.id else { return serve_inbox(&gate, out) };
    let sheet = gate.sheet(id)?;
    let keys = keys_here(&sheet);

    let insists = args.approver.is_some() || args.comment.is_some();
    let request = if insists || !args.browser && !keys.is_empty() && terminal::is_present() {
        sign(&gate, &sheet, &keys, args.approver, args.comment)?
    } else {
        serve_request(&gate, id, out)?
    };
    let (id, status) = (&request.id, request.status);
    let text = match &request.refusal {
        Some(refusal) if status == Status::Pending => format!("Signed. Still, {}.", refusal.reason),
        _ => format!("The status of {id} is now {status}."),
    };
    out.result(&request, text)?;
    Ok(Exit::yes_if(!matches!(
        status,
        Status::Denied | Status::Rejected | Status::Expired | Status::Cancelled
    )))
}

/// Signs at this terminal, if one person's key in this home may. Otherwise it is for a page.
pub(super) fn sign_here_if_possible(
    gate: &Gate,
    id: &RequestId,
) -> Result<Option<RequestView>, Failure> {
    let sheet = gate.sheet(id)?;
    let keys = keys_here(&sheet);
    let signer = only_holder(&keys).ok().filter(|_| terminal::is_present());
    signer.map(|signer| sign(gate, &sheet, &keys, Some(signer), None)).transpose()
}

fn keys_here(sheet: &ApprovalPage) -> Vec<&ApproverKey> {
    let home = ep_client::internal::home_from_environment();
    let is_here = |key: &&ApproverKey| {
        home.as_ref().is_ok_and(|home| terminal_key::path(home, &key.id).exists())
    };
    sheet.signers.iter().filter(is_here).collect()
}

fn serve_inbox(gate: &Gate, out: Output) -> Answer {
    let _pages = gate.serve_pages()?;
    let url = gate.call(GetInbox::new())?.url;
    out.result(
        &json!({ "inbox": url }),
        format_args!("The inbox, for approvers' eyes only:\n\n    {url}"),
    )?;
    requests::list_pending(gate, out)?;
    if !gate.needs_host()? {
        out.note("\nThe pages are served by `ep serve`.");
        return Ok(Exit::Yes);
    }
    out.note(
        "\nServing the pages until you press Ctrl-C. With a terminal key, use `ep approve ID`.",
    );
    loop {
        std::thread::park();
    }
}

fn serve_request(gate: &Gate, id: &RequestId, out: Output) -> Result<RequestView, Failure> {
    let _pages = gate.serve_pages()?;
    let request = gate.call(Get::new(id.clone()))?;
    let url = request.url.as_deref().unwrap_or_default();
    out.result(
        &request,
        format_args!("Waiting until the request is decided on this page:\n\n    {url}"),
    )?;
    if request.needs_enrolment {
        out.note("\nToo few approvers are enrolled. `ep approver invite EMAIL` enrols one.");
    }
    gate.decided(request)
}

fn sign(
    gate: &Gate,
    sheet: &ApprovalPage,
    keys: &[&ApproverKey],
    approver: Option<ApproverId>,
    comment: Option<Remark>,
) -> Result<RequestView, Failure> {
    terminal::require("signing with a terminal key")?;
    let approver = approver.map_or_else(|| only_holder(keys), Ok)?;
    let draft = Draft { approver, comment, shown: sheet.shown };
    let challenge =
        || gate.call(GetChallenge::new(sheet.link.clone(), draft.clone(), KeyClass::Terminal));
    // Asked once before the passphrase, so that someone who may not sign is told why at once.
    challenge()?;
    let key = keys.iter().rfind(|key| key.approver == draft.approver);
    let key = key.ok_or_else(|| {
        Failure::usage(format_args!("the terminal key of {} is not in this home", draft.approver))
    })?;

    for earlier in &sheet.earlier {
        tell(format_args!("An earlier run:\n{}", describe::request(earlier)));
    }
    tell(format_args!("You are about to sign:\n{}", describe::request(&sheet.request)));
    let passphrase = terminal::passphrase(&format!(
        "Passphrase of {}, to approve (Ctrl-C to stop): ",
        key.approver
    ))?;
    let signing_key =
        terminal_key::unlock(&ep_client::internal::home_from_environment()?, &key.id, &passphrase)?;

    let challenge = challenge()?;
    sheet.require_signs_what_it_shows(&draft, &challenge)?;
    let signature = Signature::Software(signing_key.sign(&challenge.digest.0));
    let signed = Signed::new(draft, challenge.issued_at, key.id.clone(), signature);
    Ok(gate.call(Approve::new(sheet.link.clone(), signed))?.request)
}

fn only_holder(keys: &[&ApproverKey]) -> Result<ApproverId, Failure> {
    match keys {
        [] => Err(Code::NotEligible
            .because("no terminal key in this home may sign this request")
            .into()),
        [first, rest @ ..] if rest.iter().all(|key| key.approver == first.approver) => {
            Ok(first.approver.clone())
        }
        _ => {
            let names = Vec::from_iter(keys.iter().map(|key| key.approver.as_str())).join(", ");
            Err(Failure::usage(format_args!(
                "several people could sign; say who you are with --as: {names}"
            )))
        }
    }
}
