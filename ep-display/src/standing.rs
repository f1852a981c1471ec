//! What a request is and how it stands, in words for a person. None of them names a command, since the
//! reader may have only a phone.

use ep_core::api::PolicyProposal;
use ep_core::base::action::Arg;
use ep_core::base::grant::Grant;
use ep_core::base::visible::Escaped;
use ep_core::gate::{RequestView, Status};
use ep_core::{ActionName, Code};

/// A change to the gate itself, in words.
pub struct GateChange {
    /// What it is, as a heading.
    pub title: String,
    /// What signing it does.
    pub if_signed: &'static str,
    /// What is so once it has been made.
    pub once_made: String,
    /// What is so if it was not made.
    pub if_not_made: &'static str,
}

impl GateChange {
    /// The change that `request` asks for, if it is an administrative request.
    pub fn of(request: &RequestView) -> Option<Self> {
        let args = request.parameters.as_ref().map_or(Arg::Null, |parameters| parameters.root());
        let arg = |name| args.members().find(|(each, _)| *each == name).map(|(_, arg)| arg);
        let text = |name, otherwise: &str| match arg(name) {
            Some(Arg::Text(text)) => Escaped(text).to_string(),
            _ => otherwise.to_owned(),
        };
        let change = |title: &str, if_signed, once_made: &str, if_not_made| {
            let [title, once_made] = [title, once_made].map(str::to_owned);
            Some(Self { title, if_signed, once_made, if_not_made })
        };
        let action = request.action.as_str();
        match action.strip_prefix(ActionName::ADMINISTRATION)? {
            "enrol" => change(
                &format!("A new key for {}", text("approver", "an approver")),
                "Signing lets this key approve actions in that person's name. \
                 Ask them for their key id, and compare it.",
                "The key was enrolled.",
                "This request enrolled no key.",
            ),
            "resolve" => {
                let (title, finding) = match arg("took_effect") {
                    Some(Arg::Bool(true)) => ("Record that a run took effect", "It took effect."),
                    Some(_) => ("Record that a run did not happen", "It did not run."),
                    None => ("Settle a run", "The run was settled."),
                };
                change(
                    title,
                    "Signing settles the run below. Check what really happened first.",
                    finding,
                    "This request settled nothing.",
                )
            }
            "unfreeze" => change(
                "End the freeze",
                "Signing ends the freeze, so that actions can run again.",
                "The freeze was ended.",
                "This request did not end the freeze.",
            ),
            "erase" => change(
                "Erase a record",
                "Signing removes that content from the ledger, for good.",
                "The content was erased.",
                "This request erased nothing.",
            ),
            "accept_tool" => change(
                &format!("Accept a change to {}", text("tool", "a tool")),
                "This tool has changed what it tells a model about itself. Read `now` for instructions \
                 that do not belong. Signing shows it to models, and releases any calls that were held.",
                "The tool's new definition was accepted.",
                "This request did not accept the new definition.",
            ),
            _ if action == PolicyProposal::ACTION => change(
                "A change to the policy",
                "Signing puts the new version in force for every agent. Until then, the present one stays.",
                "This version was put in force.",
                "This request did not change the policy.",
            ),
            _ if action == Grant::ACTION => change(
                &format!("Standing approval for {}", text("agent", "an agent")),
                "Signing lets every action within these limits run in your name, with nobody asked. \
                 You can revoke it at any time.",
                "The standing approval was granted.",
                "This request granted nothing.",
            ),
            _ => None,
        }
    }
}

/// Says what the status of `request` means.
pub fn standing(request: &RequestView) -> String {
    if let Some(change) = GateChange::of(request) {
        return match request.status {
            status if status.is_live() => change.if_signed.to_owned(),
            Status::Succeeded => change.once_made,
            _ => change.if_not_made.to_owned(),
        };
    }
    let code = request.refusal.as_ref().map(|refusal| refusal.code);
    let text = match request.status {
        Status::Pending => "It needs a signature.",
        Status::Approved if let Some(held) = &request.held => {
            return format!("It needs no more signatures, but cannot run yet: {}.", held.reason);
        }
        Status::Approved => "It will run once, as soon as the agent asks again.",
        Status::Running => "It is running now.",
        Status::Succeeded if request.parameters.is_none() => {
            "It ran once, and its proof has been erased."
        }
        Status::Succeeded => "It ran once.",
        Status::Failed | Status::Unknown if request.retried_as.is_some() => {
            "Nobody recorded whether this run took effect. A retry of it has since succeeded."
        }
        Status::Failed | Status::Unknown if request.is_in_doubt => {
            "It may have taken effect. Until someone finds out and settles it, a retry needs a signature."
        }
        Status::Failed | Status::Unknown => {
            "It may have taken effect. The policy lets it be repeated, so nothing waits for it."
        }
        Status::NotExecuted => "It did not run. The agent can ask again.",
        Status::Rejected if request.corrected_as.is_some() => {
            "This did not run. It was corrected, and the agent is told to use the new arguments."
        }
        Status::Rejected => "Nothing ran. The agent gets this answer if it asks again.",
        Status::Denied if code == Some(Code::OnceSpent) => {
            "This did not run, since an action with the same once-only value has."
        }
        Status::Denied | Status::Expired | Status::Cancelled
            if request.is_unsigned_correction() =>
        {
            "This correction was not used. It changed nothing about the request that it corrects."
        }
        Status::Denied if code == Some(Code::AlreadyDone) => {
            "This retry did not run, since the action has already succeeded."
        }
        Status::Denied | Status::Expired | Status::Cancelled => {
            "Nothing ran. If it is still needed, have the agent ask again: that makes a new request."
        }
    };
    text.to_owned()
}
