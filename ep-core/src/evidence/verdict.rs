//! The named checks that each format runs, and the verdict that they produce.

use std::fmt::Display;

use serde::Serialize;

/// The result of every check of one format and, if all of them passed, the verified content.
#[derive(Debug, Clone)]
#[must_use]
pub struct FormatVerdict<T> {
    checks: Checks,
    finding: Option<T>,
}

impl<T> FormatVerdict<T> {
    /// Runs `steps`, which may stop early. Each check in `names` fails unless a step passes it, so
    /// a forgotten check rejects the document.
    pub(super) fn of(names: &[&'static str], steps: impl FnOnce(&mut Checks) -> Option<T>) -> Self {
        let mut checks = Checks(names.iter().map(|name| Check::not_reached(name)).collect());
        let finding = steps(&mut checks);
        let finding = if checks.all_pass() { finding } else { None };
        Self { checks, finding }
    }

    /// A verdict with a single check, which failed.
    pub(super) fn refused(name: &'static str, problem: impl Display) -> Self {
        Self::of(&[], |checks| checks.record(name, Err(problem)))
    }

    /// Adds a check of the verified content. It is not run if an earlier check failed.
    pub(super) fn and(
        self,
        name: &'static str,
        check: impl FnOnce(&T) -> Result<(), String>,
    ) -> Self {
        let Self { mut checks, finding } = self;
        checks.entry(name);
        let finding = finding.filter(|finding| checks.record(name, check(finding)).is_some());
        Self { checks, finding }
    }

    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> FormatVerdict<U> {
        FormatVerdict { checks: self.checks, finding: self.finding.map(convert) }
    }

    /// Whether every check passed.
    pub fn valid(&self) -> bool {
        self.finding.is_some()
    }

    /// Every check, in the format's order.
    pub fn checks(&self) -> &[Check] {
        &self.checks.0
    }

    /// Whether the check called `name` was made, and passed.
    pub fn passed(&self, name: &str) -> bool {
        self.checks().iter().any(|check| check.name == name && check.passed)
    }

    /// The problem of each check that ran and failed, except advisory checks.
    pub fn problems(&self) -> impl Iterator<Item = &str> {
        self.checks()
            .iter()
            .filter(|check| !check.advisory)
            .flat_map(|check| check.problem.as_deref())
    }

    /// The verified content, if every check passed.
    pub fn finding(&self) -> Option<&T> {
        self.finding.as_ref()
    }

    /// The verified content, or the first problem.
    pub fn into_result(self) -> Result<T, String> {
        let problem = self.problems().next().unwrap_or("a check was not reached").to_owned();
        self.finding.ok_or(problem)
    }
}

/// The result of one check. It has the protocol's name for the check, if there is one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// Such as `signature` or `inclusion`.
    pub name: &'static str,
    /// Whether the check ran and passed.
    pub passed: bool,
    /// Why the check failed. It is `None` if the check passed, or was skipped after an earlier
    /// failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// Whether the check is only informational, and does not affect validity.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub advisory: bool,
}

impl Check {
    fn not_reached(name: &'static str) -> Self {
        Self { name, passed: false, problem: None, advisory: false }
    }
}

/// The checks recorded so far. A method that returns `None` has recorded a failure, so `?` stops at
/// it.
#[derive(Debug, Clone)]
pub(super) struct Checks(Vec<Check>);

impl Checks {
    /// Records `result` for the check `name`. A check may be recorded more than once, and keeps its
    /// first problem.
    pub(super) fn record<T>(
        &mut self,
        name: &'static str,
        result: Result<T, impl Display>,
    ) -> Option<T> {
        let check = self.entry(name);
        let found = match result {
            Ok(found) => Some(found),
            Err(problem) => {
                check.problem.get_or_insert_with(|| problem.to_string());
                None
            }
        };
        check.passed = check.problem.is_none();
        found
    }

    /// Records whether the condition `holds` for the check `name`.
    pub(super) fn require(
        &mut self,
        name: &'static str,
        holds: bool,
        problem: impl Display,
    ) -> Option<()> {
        self.record(name, if holds { Ok(()) } else { Err(problem) })
    }

    /// Records an advisory check, which never rejects the document. Returns `holds`.
    pub(super) fn advise(&mut self, name: &'static str, holds: bool, problem: &str) -> bool {
        self.entry(name).advisory = true;
        self.require(name, holds, problem).is_some()
    }

    /// Fails the checks in `names` and passes the rest. The protocol's test vectors expect this for
    /// a document that is not an object.
    pub(super) fn fail_only<T>(&mut self, names: &[&str], problem: &str) -> Option<T> {
        for name in Vec::from_iter(self.0.iter().map(|check| check.name)) {
            self.require(name, !names.contains(&name), problem);
        }
        None
    }

    fn all_pass(&self) -> bool {
        self.0.iter().all(|check| check.passed || check.advisory)
    }

    fn entry(&mut self, name: &'static str) -> &mut Check {
        match self.0.iter().position(|check| check.name == name) {
            #[expect(clippy::indexing_slicing, reason = "the position was just found")]
            Some(index) => &mut self.0[index],
            None => self.0.push_mut(Check::not_reached(name)),
        }
    }
}

/// `Ok` if `holds`, else the problem.
pub(super) fn require(holds: bool, problem: impl Display) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_string()) }
}
