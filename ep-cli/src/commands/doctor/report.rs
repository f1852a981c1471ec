//! The findings of `ep doctor`, and how they are printed.

use std::fmt::Display;

use serde::Serialize;

use crate::describe;
use crate::output::{CommandResult, Exit, Output};

/// What a finding is about, in the order of printing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Check {
    Settings,
    Home,
    Store,
    Server,
    Key,
    Policy,
    Approvers,
    Pages,
    Freeze,
    Receivers,
    Clock,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    /// The check needs rights that the key lacks.
    Skipped,
    Warning,
    Fault,
}

#[derive(Serialize)]
struct Finding {
    check: Check,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<String>,
}

#[derive(Default)]
pub(super) struct Report(Vec<Finding>);

impl Report {
    pub(super) fn ok(&mut self, check: Check, message: impl Display) {
        self.add(check, Status::Ok, None, message, None);
    }

    pub(super) fn skip(&mut self, check: Check, message: impl Display) {
        self.add(check, Status::Skipped, None, message, None);
    }

    /// Adds something that may be intended, or that stops no action yet.
    pub(super) fn warn(
        &mut self,
        check: Check,
        code: &str,
        message: impl Display,
        advice: impl Display,
    ) {
        self.add(check, Status::Warning, Some(code), message, Some(advice.to_string()));
    }

    pub(super) fn fault(
        &mut self,
        check: Check,
        code: &str,
        message: impl Display,
        advice: impl Display,
    ) {
        self.add(check, Status::Fault, Some(code), message, Some(advice.to_string()));
    }

    /// Whether `check` has any finding so far.
    pub(super) fn has(&self, check: Check) -> bool {
        self.0.iter().any(|finding| finding.check == check)
    }

    pub(super) fn print(mut self, out: Output) -> CommandResult {
        self.0.sort_by_key(|finding| finding.check);
        for finding in &self.0 {
            let word = |value: &dyn std::fmt::Debug| format!("{value:?}").to_lowercase();
            let label = format!("{:9}{:11}", word(&finding.status), word(&finding.check));
            let lines = finding.message.lines().chain(finding.advice.as_deref());
            let text = Vec::from_iter(lines).join(&format!("\n{:1$}", "", label.len()));
            out.result(finding, format_args!("{label}{text}"))?;
        }
        let count = |status| self.0.iter().filter(|finding| finding.status == status).count();
        let faults = count(Status::Fault);
        out.text(format_args!(
            "\n{}, {}.",
            describe::count(faults, "fault"),
            describe::count(count(Status::Warning), "warning")
        ))?;
        Ok(Exit::yes_if(faults == 0))
    }

    fn add(
        &mut self,
        check: Check,
        status: Status,
        code: Option<&str>,
        message: impl Display,
        advice: Option<String>,
    ) {
        let code = code.map(str::to_owned);
        self.0.push(Finding { check, status, code, message: message.to_string(), advice });
    }
}

/// The cause in an error's message, without the advice for models that follows it.
pub(super) fn cause(error: &impl Display) -> String {
    let text = error.to_string();
    let end = [". Try again", ". Ask a person"].iter().filter_map(|advice| text.find(advice)).min();
    end.and_then(|end| text.get(..end)).unwrap_or(&text).to_owned()
}
