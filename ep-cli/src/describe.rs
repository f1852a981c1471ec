//! Requests in words, for a terminal.

use std::fmt::{self, Display};
use std::time::Duration;

use ep_core::action::{Arg, Command};
use ep_core::delegation::{DelegationView, Grant, Limits};
use ep_core::gate::RequestView;
use ep_core::visible::{Quoted, is_plain_word};

/// Labelled lines, their values in one column.
#[derive(Default)]
pub(crate) struct Facts(Vec<(&'static str, String)>);

impl Facts {
    pub(crate) fn add(&mut self, label: &'static str, value: impl Display) {
        self.0.push((label, value.to_string()));
    }

    pub(crate) fn add_each(
        &mut self,
        label: &'static str,
        values: impl IntoIterator<Item = impl Display>,
    ) {
        values.into_iter().for_each(|value| self.add(label, value));
    }

    pub(crate) fn add_limits(&mut self, limits: &Limits) {
        self.add("Until", limits.expires_at);
        self.0.extend(limits.in_words());
    }

    /// An action's arguments and command, whole.
    pub(crate) fn add_action(&mut self, arguments: Option<Arg<'_>>, command: Option<&Command>) {
        match arguments {
            Some(map @ Arg::Map(_)) => {
                self.add_each(
                    "Argument",
                    map.members().map(|(name, value)| format!("{} = {value}", word(name))),
                );
            }
            other => self.add_each("Arguments", other),
        }
        self.add_each("Command", command.map(command_line));
        self.add_each("Directory", command.map(|command| word(&command.cwd)));
    }
}

impl Display for Facts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(label, value)| writeln!(f, "  {label:<12}{value}"))
    }
}

/// What a request asks for: its arguments and command or, for a grant, its limits in words.
pub(crate) fn action(request: &RequestView) -> Facts {
    let mut facts = Facts::default();
    match Grant::asked_by(request.action.as_str(), request.parameters.as_ref()) {
        Some(Grant { agent, limits }) => {
            facts.add("Who", format_args!("{agent}, and any agent that it passes a part to"));
            facts.add_limits(&limits);
        }
        None => facts.add_action(
            request.parameters.as_ref().map(|parameters| parameters.root()),
            request.command.as_ref(),
        ),
    }
    facts
}

/// A delegation, and what is left of it.
pub(crate) fn delegation(delegation: &DelegationView) -> String {
    let mut facts = Facts::default();
    facts.add("Left", delegation.left());
    facts.add("Until", delegation.limits.expires_at);
    facts.0.extend(delegation.in_words());
    facts.add_each("Made by", &delegation.made_by);
    facts.add_each("Part of", &delegation.parent);
    facts.add_each("Signed by", &delegation.signed_by);
    facts.add_each("Revoked", delegation.revoked_at);
    format!("{}  {}, held by {}\n{facts}", delegation.id, delegation.status, delegation.agent)
}

/// All that an approver signs, and where the request stands.
pub(crate) fn request(request: &RequestView) -> Facts {
    let mut facts = Facts::default();
    facts.add("Action", &request.action);
    facts.0.extend(action(request).0);
    facts.add("Asked by", format_args!("{} at {}", request.agent, request.requested_at));
    facts.add_each(
        "Note",
        request
            .note
            .as_ref()
            .map(|note| format!("{note} (the agent's words, which you do not sign)")),
    );
    facts.add("Status", request.status);
    facts.add_each("Comment", &request.comment);
    facts.add_each("Policy", &request.rules);
    facts.add_each("WARNING", &request.doubts);
    facts.add_each("Delegation", &request.delegation);
    facts.add_each("Outside", &request.outside_delegations);
    facts.add_each(
        "Must sign",
        request
            .requirements
            .iter()
            .map(|people| format!("{people} (rule {})", Quoted(&people.rule))),
    );
    for approval in &request.approvals {
        let comment =
            approval.comment.as_ref().map(|comment| format!(": {comment}")).unwrap_or_default();
        facts.add(
            "Signed",
            format_args!("{}, with a {}{comment}", approval.approver, approval.key_class),
        );
    }
    facts.add("Valid until", request.expires_at);
    facts.add("Request", &request.id);
    facts.add("Action hash", request.action_hash);
    facts.add_each("Policy hash", request.policy_hash);
    facts
}

/// Who is awaited, and how to reach them.
pub(crate) fn waiting(request: &RequestView) -> String {
    let reason = request.refusal.as_ref().map_or("", |refusal| &refusal.reason);
    let (id, url) = (&request.id, request.url.as_deref().unwrap_or_default());
    let hint = if request.is_local() {
        format!(" If it does not load, `ep approve {id}` serves it.")
    } else {
        String::new()
    };
    let mut text = format!(
        "ep: waiting for a person: {reason}.\n\n    {url}\n\nAsk a person to open that link.{hint}\n"
    );
    if request.needs_enrolment
        && request.action.is_administration()
        && request.action.as_str() != Grant::ACTION
    {
        text += "Too few approvers are left to sign this. A person can repeat it with --recover.\n";
    } else if request.needs_enrolment {
        text += "Too few approvers are enrolled. First, a person runs `ep approver invite EMAIL`,\n\
                 or `ep approver add EMAIL` on a machine with no browser.\n";
    }
    text
}

pub(crate) fn command_line(command: &Command) -> String {
    Vec::from_iter(command.argv.iter().map(|argument| word(argument))).join(" ")
}

/// Quoted, unless it is plainly one word.
pub(crate) fn word(text: &str) -> String {
    if is_plain_word(text) { text.to_owned() } else { Quoted(text).to_string() }
}

pub(crate) fn duration(time: Duration) -> String {
    match (time.as_secs() / 3600, time.as_secs() / 60 % 60) {
        (0, 0) => format!("{} s", time.as_secs()),
        (0, minutes) => format!("{minutes} min"),
        (hours, 0) => format!("{hours} h"),
        (hours, minutes) => format!("{hours} h {minutes} min"),
    }
}

/// "1 rule", "2 rules".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
