//! `ep approve`: signs a request with a terminal key, or serves the approval pages.

use ep_core::api::{ApprovalPage, Approve, Get, GetChallenge, GetInbox, SignedChallenge};
use ep_core::base::keys::KeyClass;
use ep_core::evidence::signature::Signature;
use ep_core::gate::{ApproverKey, Draft, RequestView, Status};
use ep_core::{ApproverId, Code, Remark, RequestId};
use serde_json::json;

use super::requests;
use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Failure, Output, print_stderr};
use crate::{describe, terminal, terminal_key};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The request to sign: with a terminal key if an eligible one is here, otherwise on its page.
    /// Without an id, serves the inbox until you stop it
    id: Option<RequestId>,
    /// Sign with this person's terminal key
    #[arg(long = "as", value_name = "APPROVER", requires = "id")]
    approver: Option<ApproverId>,
    /// A comment for the agent, when signing with a terminal key
    #[arg(long, value_name = "TEXT", requires = "id")]
    comment: Option<Remark>,
    /// Serve the page even if a terminal key could sign
    #[arg(long, conflicts_with_all = ["approver", "comment"])]
    browser: bool,
}

pub(crate) fn run(args: Args, out: Output) -> CommandResult {
    let gate = Gate::open()?;
    let Some(id) = &args.id else { return serve_inbox(&gate, out) };
    let page = gate.approval_page(id)?;
    let keys = local_keys(&page);

    let requires_terminal_key = args.approver.is_some() || args.comment.is_some();
    let request =
        if requires_terminal_key || !args.browser && !keys.is_empty() && terminal::is_present() {
            sign(&gate, &page, &keys, args.approver, args.comment)?
        } else {
            serve_request(&gate, id, out)?
        };
    let id = &request.id;
    let status = request.status;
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

/// Signs at this terminal, if exactly one eligible approver has a key in this home. Otherwise
/// returns `None`, and the request must be signed on its page.
pub(super) fn sign_here_if_possible(
    gate: &Gate,
    id: &RequestId,
) -> Result<Option<RequestView>, Failure> {
    let page = gate.approval_page(id)?;
    let keys = local_keys(&page);
    match sole_approver(&keys) {
        Ok(signer) if terminal::is_present() => {
            sign(gate, &page, &keys, Some(signer), None).map(Some)
        }
        _ => Ok(None),
    }
}

fn local_keys(page: &ApprovalPage) -> Vec<&ApproverKey> {
    let home = ep_client::internal::home_from_environment();
    let is_here = |key: &&ApproverKey| {
        home.as_ref().is_ok_and(|home| terminal_key::path(home, &key.id).exists())
    };
    page.signers.iter().filter(is_here).collect()
}

fn serve_inbox(gate: &Gate, out: Output) -> CommandResult {
    let _pages = gate.serve_pages()?;
    let url = gate.call(GetInbox::new())?.url;
    out.result(
        &json!({ "inbox": url }),
        format_args!("The inbox, for approvers' eyes only:\n\n    {url}"),
    )?;
    requests::list_pending(gate, out)?;
    requests::list_doubts(gate, out)?;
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
    if let Some(advice) = request.enrolment_advice() {
        out.note(format_args!("\n{advice}"));
    }
    gate.wait_for_decision(request)
}

fn sign(
    gate: &Gate,
    page: &ApprovalPage,
    keys: &[&ApproverKey],
    approver: Option<ApproverId>,
    comment: Option<Remark>,
) -> Result<RequestView, Failure> {
    terminal::require("signing with a terminal key")?;
    let approver = approver.map_or_else(|| sole_approver(keys), Ok)?;
    let draft = Draft { approver, comment, shown: page.shown };
    let challenge =
        || gate.call(GetChallenge::new(page.link.clone(), draft.clone(), KeyClass::Terminal));
    // Request a challenge before the passphrase, so that an ineligible approver is refused at once.
    challenge()?;
    let key = keys.iter().rfind(|key| key.approver == draft.approver);
    let key = key.ok_or_else(|| {
        Failure::usage(format_args!("the terminal key of {} is not in this home", draft.approver))
    })?;

    for earlier in &page.earlier {
        print_stderr(format_args!("An earlier run:\n{}", describe::request(earlier)));
    }
    if let Some(related) = describe::related(&page.related) {
        print_stderr(format_args!("{related}"));
    }
    print_stderr(format_args!("You are about to sign:\n{}", describe::request(&page.request)));
    let passphrase = terminal::passphrase(&format!(
        "Passphrase of {}, to approve (Ctrl-C to stop): ",
        key.approver
    ))?;
    let signing_key =
        terminal_key::unlock(&ep_client::internal::home_from_environment()?, &key.id, &passphrase)?;

    let challenge = challenge()?;
    page.require_signs_what_it_shows(&draft, &challenge)?;
    let signature = Signature::Software(signing_key.sign(&challenge.digest.0));
    let signed = SignedChallenge::new(draft, challenge.issued_at, key.id.clone(), signature);
    Ok(gate.call(Approve::new(page.link.clone(), signed))?.request)
}

fn sole_approver(keys: &[&ApproverKey]) -> Result<ApproverId, Failure> {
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
