//! The verification result of one document, and its text and JSON forms.

use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use ep_core::base::visible::{Escaped, Quoted};
use ep_core::evidence::{Format, NotAuthorized, Statement, VerificationReport};
use ep_core::{InputError, Json};
use serde::{Serialize, Serializer};

use super::query::Authorization;
use crate::describe::{FactList, quote_if_needed};

pub(super) struct DocumentResult {
    pub(super) file: Arc<Path>,
    pub(super) line: Option<usize>,
    pub(super) report: Result<VerificationReport, InputError>,
    pub(super) authorization: Option<Authorization>,
}

impl DocumentResult {
    pub(super) fn passes(&self) -> bool {
        self.report.as_ref().is_ok_and(VerificationReport::valid)
            && self
                .authorization
                .as_ref()
                .is_none_or(|authorization| authorization.authorizes.is_ok())
    }

    fn conclusion(&self, report: &VerificationReport) -> String {
        match &self.authorization {
            Some(Authorization { action, authorizes: Ok(()), has_command }) => {
                let how =
                    if *has_command { ", as that command in the directory above" } else { "" };
                format!("It authorizes {action} with these arguments{how}.")
            }
            Some(Authorization { action, authorizes: Err(why), has_command }) => {
                let hint = match why {
                    NotAuthorized::Expired { .. } | NotAuthorized::NoDeadline => {
                        " For an audit, add --any-time."
                    }
                    NotAuthorized::NotAuthentic
                        if matches!(
                            report.format(),
                            Format::ProvenanceChain | Format::Resolution | Format::EvidenceChain
                        ) =>
                    {
                        " This format is valid only in its own time; for an audit, give that with --at."
                    }
                    NotAuthorized::OtherCommand if !has_command => " Give the command after `--`.",
                    NotAuthorized::OnlyAHash => " Use --about.",
                    _ => "",
                };
                format!("It does NOT authorize {action}: {why}.{hint}")
            }
            None if report.format() == Format::Bundle => String::new(),
            None if report.statement().is_some_and(|statement| !statement.grants) => {
                "It authorizes nothing.".to_owned()
            }
            None => String::new(),
        }
    }
}

impl Display for DocumentResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Escaped(&self.file.to_string_lossy()))?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        let report = match &self.report {
            Ok(report) => report,
            Err(error) => return write!(f, ": NOT readable: {}", Escaped(&line_error(error))),
        };
        let format = report.format();
        let quality = match (report.valid(), format.is_signed()) {
            (true, true) => "an authentic",
            (true, false) => "a well-formed",
            (false, _) if report.failed_only_expectations() => "NOT an acceptable",
            (false, true) => "NOT an authentic",
            (false, false) => "NOT a well-formed",
        };
        let mut facts = report.statement().map(facts_of).unwrap_or_default();
        for check in report.checks() {
            let label = if check.advisory { "Unconfirmed" } else { "Failed" };
            if let Some(problem) = &check.problem {
                facts.add(label, format_args!("{}: {}", check.name, Escaped(problem)));
            }
        }
        if report.valid() {
            facts.add_each("Note", format.caveat());
        }
        write!(f, ": {quality} {format}\n{facts}{}", self.conclusion(report))
    }
}

impl Serialize for DocumentResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Row<'a> {
            file: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            line: Option<usize>,
            #[serde(flatten)]
            result: Outcome<'a>,
            authorizes: Option<bool>,
            not_authorized_because: Option<String>,
        }
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Outcome<'a> {
            Report(&'a VerificationReport),
            Unreadable { valid: bool, error: String },
        }
        let authorizes = self.authorization.as_ref().map(|authorization| &authorization.authorizes);
        let unreadable = |error| Outcome::Unreadable { valid: false, error: line_error(error) };
        Row {
            file: &self.file.to_string_lossy(),
            line: self.line,
            result: self.report.as_ref().map_or_else(unreadable, Outcome::Report),
            authorizes: authorizes.map(Result::is_ok),
            not_authorized_because: authorizes
                .and_then(|authorization| authorization.as_ref().err())
                .map(ToString::to_string),
        }
        .serialize(serializer)
    }
}

/// Formats the error for one line of JSON Lines. The parser saw that line alone, so its "line 1" is
/// removed.
fn line_error(error: &InputError) -> String {
    error.to_string().trim_start_matches("line 1, ").to_owned()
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
