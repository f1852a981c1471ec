//! Requests as text, for a terminal or an app.
//!
//! Each value takes one line, with invisible characters escaped.

use std::fmt::{self, Display};

use ep_core::api::PolicyProposal;
use ep_core::base::action::{Arg, BoundFile, Command, Parameters};
use ep_core::base::grant::{Commands, Grant, Limits};
use ep_core::base::visible::{Escaped, Quoted, is_plain_word};
use ep_core::gate::RequestView;

/// Labelled lines, displayed with their values aligned in one column.
#[derive(Debug, Default)]
pub struct FactList(pub Vec<(&'static str, String)>);

impl FactList {
    /// Adds one line. The value is escaped, so not even text from a server can break the line.
    pub fn add(&mut self, label: &'static str, value: impl Display) {
        self.0.push((label, Escaped(&value.to_string()).to_string()));
    }

    /// Adds a line for each value.
    pub fn add_each(
        &mut self,
        label: &'static str,
        values: impl IntoIterator<Item = impl Display>,
    ) {
        for value in values {
            self.add(label, value);
        }
    }

    /// Adds a delegation's limits.
    pub fn add_limits(&mut self, limits: &Limits) {
        self.add("Until", limits.expires_at);
        for (label, text) in limits.describe() {
            self.add(label, text);
        }
    }

    /// Adds an action's arguments, context and command, in full.
    pub fn add_action(
        &mut self,
        arguments: Option<&Parameters>,
        context: Option<&Parameters>,
        command: Option<&Command>,
    ) {
        for (label, values) in [("Argument", arguments), ("Context", context)] {
            match values.map(Parameters::root) {
                Some(map @ Arg::Map(_)) => self.add_each(
                    label,
                    map.members()
                        .map(|(name, value)| format!("{} = {value}", quote_if_needed(name))),
                ),
                other => self.add_each("Arguments", other),
            }
        }
        self.add_each("Command", command.map(command_line));
        self.add_each("Directory", command.map(|command| quote_if_needed(&command.cwd)));
        for file in command.iter().flat_map(|command| &command.files) {
            self.add_file(file);
        }
    }

    /// Adds a proposed version of the policy, with its difference. Each line of that starts with
    /// `|`, so that none can be mistaken for a fact.
    pub fn add_policy(&mut self, proposal: &PolicyProposal) {
        self.add("From", &proposal.source);
        self.add_each("May loosen", &proposal.loosens);
        for hunk in &proposal.difference {
            self.add("Difference", format_args!("at line {}", hunk.line));
            for line in &hunk.lines {
                let text = line.text().strip_suffix('\n');
                self.add("", format_args!("|{} {}", line.sign(), text.unwrap_or(line.text())));
                self.add_each("", text.is_none().then_some("(no line break)"));
            }
        }
        self.add("Old version", proposal.replaces);
        self.add("New version", proposal.policy_hash);
    }

    /// Adds a bound file. Each of its lines starts with `|`, so that none can be mistaken for a
    /// fact.
    pub fn add_file(&mut self, file: &BoundFile) {
        self.add("File", format_args!("{} ({})", quote_if_needed(&file.path), file.digest));
        match &file.text {
            Some(text) => {
                self.add_each("", text.split_terminator('\n').map(|line| format!("| {line}")))
            }
            None => self
                .add("", "It is signed by that hash, and not shown: it is long, not text, or may be settings."),
        }
    }
}

impl Display for FactList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(label, value)| writeln!(f, "  {label:<12}{value}"))
    }
}

/// Describes what a request asks for: its arguments and command, a grant's limits, or a policy's
/// difference.
pub fn action(request: &RequestView) -> FactList {
    let mut facts = FactList::default();
    let policy = PolicyProposal::asked_by(request.action.as_str(), request.parameters.as_ref());
    match Grant::asked_by(request.action.as_str(), request.parameters.as_ref()) {
        Some(Grant { agent, limits }) => {
            facts.add("Who", format_args!("{agent}, and any agent that it passes a part to"));
            facts.add_limits(&limits);
            facts.add_each("Warning", limits.warnings(&[]));
            if let Commands::Only(command) = &limits.commands {
                for file in &command.files {
                    facts.add_file(file);
                }
            }
            facts.add_action(None, request.context.as_ref(), request.command.as_ref());
        }
        None if let Some(proposal) = &policy => {
            facts.add_policy(proposal);
            facts.add_action(None, request.context.as_ref(), request.command.as_ref());
        }
        None => facts.add_action(
            request.parameters.as_ref(),
            request.context.as_ref(),
            request.command.as_ref(),
        ),
    }
    facts
}

/// Describes everything that an approver signs, and the request's status.
pub fn request(request: &RequestView) -> FactList {
    let mut facts = FactList::default();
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
    facts.add_each("Observed", &request.observed);
    facts.add_each("Comment", &request.comment);
    facts.add_each("Policy", &request.rules);
    facts.add_each("Limit", &request.limits);
    for (label, text) in request.assessment.iter().flat_map(|assessment| assessment.describe()) {
        facts.add(label, text);
    }
    facts.add_each("WARNING", &request.doubts);
    facts.add_each("WARNING", &request.recent_success);
    facts.add_each("Delegation", &request.delegation);
    let exception = "it is outside the delegation that it names";
    facts.add_each("WARNING", request.exceeds_delegation.then_some(exception));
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
    for (label, digest) in request.assessment.iter().flat_map(|assessment| assessment.digests()) {
        facts.add(label, digest);
    }
    facts
}

pub(crate) fn command_line(command: &Command) -> String {
    Vec::from_iter(command.argv.iter().map(|argument| quote_if_needed(argument))).join(" ")
}

/// Returns `text` unchanged if it is one plain word, and quoted otherwise.
pub fn quote_if_needed(text: &str) -> String {
    if is_plain_word(text) { text.to_owned() } else { Quoted(text).to_string() }
}
