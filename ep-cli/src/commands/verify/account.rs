//! One document's result, in words and as JSON.

use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use ep_core::base::visible::{Escaped, Quoted};
use ep_core::evidence::{Format, NotAuthorized, Statement, VerificationReport};
use ep_core::{InputError, Json};
use serde::{Serialize, Serializer};

use super::question::Reply;
use crate::describe::{Facts, word};

pub(super) struct Account {
    pub(super) file: Arc<Path>,
    pub(super) line: Option<usize>,
    pub(super) report: Result<VerificationReport, InputError>,
    pub(super) answer: Option<Reply>,
}

impl Account {
    pub(super) fn passes(&self) -> bool {
        self.report.as_ref().is_ok_and(VerificationReport::valid)
            && self.answer.as_ref().is_none_or(|answer| answer.authorizes.is_ok())
    }

    fn conclusion(&self, report: &VerificationReport) -> String {
        match &self.answer {
            Some(Reply { action, authorizes: Ok(()), has_command }) => {
                let how =
                    if *has_command { ", as that command in the directory above" } else { "" };
                format!("It authorizes {action} with these arguments{how}.")
            }
            Some(Reply { action, authorizes: Err(why), has_command }) => {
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

impl Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Escaped(&self.file.to_string_lossy()))?;
        self.line.iter().try_for_each(|line| write!(f, ", line {line}"))?;
        let report = match &self.report {
            Ok(report) => report,
            Err(error) => return write!(f, ": NOT readable: {}", Escaped(&within_line(error))),
        };
        let format = report.format();
        let quality = match (report.valid(), format.is_signed()) {
            (true, true) => "an authentic",
            (true, false) => "a well-formed",
            (false, _) if report.is_only_unwanted() => "NOT an acceptable",
            (false, true) => "NOT an authentic",
            (false, false) => "NOT a well-formed",
        };
        let mut facts = report.statement().map(facts_of).unwrap_or_default();
        for check in report.checks() {
            let label = if check.advisory { "Unconfirmed" } else { "Failed" };
            facts.add_each(
                label,
                check
                    .problem
                    .as_ref()
                    .map(|problem| format!("{}: {}", check.name, Escaped(problem))),
            );
        }
        facts.add_each("Note", format.caveat().filter(|_| report.valid()));
        write!(f, ": {quality} {format}\n{facts}{}", self.conclusion(report))
    }
}

impl Serialize for Account {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Row<'a> {
            file: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            line: Option<usize>,
            #[serde(flatten)]
            result: Read<'a>,
            authorizes: Option<bool>,
            not_authorized_because: Option<String>,
        }
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Read<'a> {
            VerificationReport(&'a VerificationReport),
            Unreadable { valid: bool, error: String },
        }
        let authorizes = self.answer.as_ref().map(|answer| &answer.authorizes);
        let unreadable = |error| Read::Unreadable { valid: false, error: within_line(error) };
        Row {
            file: &self.file.to_string_lossy(),
            line: self.line,
            result: self.report.as_ref().map_or_else(unreadable, Read::VerificationReport),
            authorizes: authorizes.map(Result::is_ok),
            not_authorized_because: authorizes
                .and_then(|answer| answer.as_ref().err())
                .map(ToString::to_string),
        }
        .serialize(serializer)
    }
}

/// The reader saw one line by itself, and calls it the first.
fn within_line(error: &InputError) -> String {
    error.to_string().trim_start_matches("line 1, ").to_owned()
}

/// Who signed what.
fn facts_of(statement: &Statement) -> Facts {
    let mut facts = Facts::default();
    facts.add_each("Action", statement.action.as_deref().map(word));
    facts.add_action(
        statement.parameters.as_ref().map(|parameters| parameters.root()),
        statement.command.as_ref(),
    );
    if statement.parameters.is_none() {
        facts.add_each("Action hash", statement.action_hash);
        facts.add_each("Payload", statement.payload.as_ref().map(shown));
    }
    facts.add_each("Asked by", statement.agent.as_deref().map(word));
    for signer in &statement.approvals {
        let comment = signer
            .comment
            .as_deref()
            .map(|comment| format!(": {}", Quoted(comment)))
            .unwrap_or_default();
        facts.add(
            "Signed by",
            format_args!("{}, with a {}{comment}", word(&signer.approver), signer.key_class),
        );
    }
    facts.add_each("Signed by", statement.signed_by.iter().map(|name| word(name)));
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
        granted_by.map(|signer| format!("{}, with a {}", word(&signer.approver), signer.key_class)),
    );
    if let Some(delegated) = &statement.delegated {
        facts.add_each("Delegation", &delegated.chain);
        facts.add_limits(&delegated.limits);
    }
    facts.add_each("Reason", statement.reason.as_deref().map(Escaped));
    facts.add_each("Dated", statement.at);
    facts.add_each("Valid until", statement.expires_at);
    facts.add_each("Audience", statement.audience.iter().map(shown));
    facts.add_each("Id", statement.id.as_deref().map(word));
    for (name, value) in statement.facts.iter() {
        let values = value
            .as_array()
            .unwrap_or(std::slice::from_ref(value))
            .iter()
            .filter(|value| !value.is_null());
        facts.add_each("Detail", values.map(|value| format!("{name} = {}", shown(value))));
    }
    facts
}

fn shown(value: &Json) -> String {
    value.as_str().map_or_else(|| Escaped(&value.to_string()).to_string(), word)
}
