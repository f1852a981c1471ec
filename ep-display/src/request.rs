//! Requests as text, for a terminal or an app.
//!
//! Each value takes one line, with invisible characters escaped.

use ep_core::api::PolicyProposal;
use ep_core::base::grant::{Commands, Grant};
use ep_core::base::visible::Quoted;
use ep_core::gate::RequestView;

use crate::facts::FactList;

impl FactList {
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
