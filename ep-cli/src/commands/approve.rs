use ep_authority::{Authority, Sheet, Signed};
use ep_core::evidence::signature::Signature;
use ep_core::gate::{ApproverKey, Code, Draft, Remark, RequestView, Status};
use ep_core::keys::KeyClass;
use ep_core::{ApproverId, RequestId};
use serde_json::json;

use super::{authority, decided, requests, serve_pages};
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
    let authority = authority()?;
    let Some(id) = &args.id else { return serve_inbox(&authority, out) };
    let sheet = authority.operator().sheet(id)?;
    let is_here = |key: &&ApproverKey| terminal_key::path(authority.home(), &key.id).exists();
    let keys = Vec::from_iter(sheet.signers.iter().filter(is_here));

    let insists = args.approver.is_some() || args.comment.is_some();
    let request = if insists || !args.browser && !keys.is_empty() && terminal::is_present() {
        sign(&authority, &sheet, &keys, args)?
    } else {
        serve_request(&authority, id, out)?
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

fn serve_inbox(authority: &Authority, out: Output) -> Answer {
    let _pages = serve_pages(authority)?;
    let url = authority.operator().inbox_url()?;
    out.result(
        &json!({ "inbox": url }),
        format_args!("The inbox, for approvers' eyes only:\n\n    {url}"),
    )?;
    requests::list_pending(authority, out)?;
    out.note(
        "\nServing the pages until you press Ctrl-C. With a terminal key, use `ep approve ID`.",
    );
    loop {
        std::thread::park();
    }
}

fn serve_request(
    authority: &Authority,
    id: &RequestId,
    out: Output,
) -> Result<RequestView, Failure> {
    let _pages = serve_pages(authority)?;
    let request = authority.operator().get(id)?;
    let url = request.url.as_deref().unwrap_or_default();
    out.result(
        &request,
        format_args!("Serving this page until the request is decided:\n\n    {url}"),
    )?;
    if request.needs_enrolment {
        out.note("\nToo few approvers are enrolled. `ep approver invite EMAIL` enrols one.");
    }
    decided(&authority.operator(), request)
}

fn sign(
    authority: &Authority,
    sheet: &Sheet,
    keys: &[&ApproverKey],
    args: Args,
) -> Result<RequestView, Failure> {
    terminal::require("signing with a terminal key")?;
    let approver = args.approver.map_or_else(|| only_holder(keys), Ok)?;
    let draft = Draft { approver, comment: args.comment, shown: sheet.shown };
    let challenge = || authority.approvers().challenge(&sheet.link, &draft, KeyClass::Terminal);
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
    let signing_key = terminal_key::unlock(authority.home(), &key.id, &passphrase)?;

    let challenge = challenge()?;
    let signature = Signature::Software(signing_key.sign(&challenge.digest.0));
    let signed =
        Signed { draft, issued_at: challenge.issued_at, key_id: key.id.clone(), signature };
    Ok(authority.approvers().approve(&sheet.link, signed)?.request)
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
