//! The result of verifying a document, as `ep verify` and the auditor's page word it.

use ep_core::Json;
use ep_core::base::visible::{Escaped, Quoted};
use ep_core::evidence::{Statement, VerificationReport};

use crate::facts::{FactList, quote_if_needed};

/// Says what the document is, as in "an authentic receipt" or "NOT an authentic receipt".
pub fn verdict(report: &VerificationReport) -> String {
    let format = report.format();
    let quality = match (report.valid(), format.is_signed()) {
        (true, true) => "an authentic",
        (true, false) => "a well-formed",
        (false, _) if report.failed_only_expectations() => "NOT an acceptable",
        (false, true) => "NOT an authentic",
        (false, false) => "NOT a well-formed",
    };
    format!("{quality} {format}")
}

/// Lists what a valid document states and does not prove, and the checks that failed.
pub fn facts(report: &VerificationReport) -> FactList {
    let mut facts = report.statement().map(facts_of).unwrap_or_default();
    for check in report.checks() {
        let label = if check.advisory { "Unconfirmed" } else { "Failed" };
        if let Some(problem) = &check.problem {
            facts.add(label, format_args!("{}: {}", check.name, Escaped(problem)));
        }
    }
    if report.valid() {
        facts.add_each("Note", report.format().caveat());
    }
    facts
}

/// Lists what the evidence states, and who signed it.
fn facts_of(statement: &Statement) -> FactList {
    let mut facts = FactList::default();
    facts.add_each("Action", statement.action.as_deref().map(quote_if_needed));
    facts.add_action(
        statement.parameters.as_ref(),
        statement.context.as_ref(),
        statement.command.as_ref(),
    );
    if statement.parameters.is_none() {
        facts.add_each("Action hash", statement.action_hash);
        facts.add_each("Payload", statement.payload.as_ref().map(display_value));
    }
    facts.add_each("Asked by", statement.agent.as_deref().map(quote_if_needed));
    for signer in &statement.approvals {
        let comment = signer
            .comment
            .as_deref()
            .map(|comment| format!(": {}", Quoted(comment)))
            .unwrap_or_default();
        facts.add(
            "Signed by",
            format_args!(
                "{}, with a {}{comment}",
                quote_if_needed(&signer.approver),
                signer.key_class
            ),
        );
    }
    facts.add_each("Signed by", statement.signed_by.iter().map(|name| quote_if_needed(name)));
    let granted_by = statement.delegated.iter().flat_map(|delegated| &delegated.granted_by);
    if statement.payload.is_some() {
        facts.add(
            "Signed by",
            if granted_by.clone().next().is_some() {
                "the issuer, under a grant that people signed"
            } else if statement.grants {
                "the issuer alone, whose policy allowed it"
            } else {
                "the issuer alone"
            },
        );
    }
    facts.add_each(
        "Granted by",
        granted_by.map(|signer| {
            format!("{}, with a {}", quote_if_needed(&signer.approver), signer.key_class)
        }),
    );
    if let Some(delegated) = &statement.delegated {
        facts.add_each("Delegation", &delegated.chain);
        facts.add_limits(&delegated.limits);
    }
    facts.add_each("Reason", statement.reason.as_deref().map(Escaped));
    facts.add_each("Dated", statement.at);
    facts.add_each("Valid until", statement.expires_at);
    facts.add_each("Audience", statement.audience.iter().map(display_value));
    facts.add_each("Id", statement.id.as_deref().map(quote_if_needed));
    for (name, value) in statement.facts.iter() {
        let values = value
            .as_array()
            .unwrap_or(std::slice::from_ref(value))
            .iter()
            .filter(|value| !value.is_null());
        facts.add_each("Detail", values.map(|value| format!("{name} = {}", display_value(value))));
    }
    facts
}

fn display_value(value: &Json) -> String {
    value.as_str().map_or_else(|| Escaped(&value.to_string()).to_string(), quote_if_needed)
}
