//! The verification result of one document, and its text and JSON forms.

use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use ep_core::InputError;
use ep_core::base::visible::Escaped;
use ep_core::evidence::{Format, NotAuthorized, VerificationReport};
use ep_display::evidence::{facts, verdict};
use serde::{Serialize, Serializer};

use super::query::Authorization;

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
        write!(f, ": {}\n{}{}", verdict(report), facts(report), self.conclusion(report))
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
