use std::fmt::Display;

use serde::Serialize;

/// Every check of one format and, only if all of them pass, what the document says.
#[derive(Debug, Clone)]
#[must_use]
pub struct Verdict<T> {
    checks: Checks,
    finding: Option<T>,
}

impl<T> Verdict<T> {
    /// Runs `steps`, which may stop early. Each of `names` fails unless a step passes it, so a
    /// forgotten check refuses.
    pub(super) fn of(names: &[&'static str], steps: impl FnOnce(&mut Checks) -> Option<T>) -> Self {
        let mut checks = Checks(names.iter().map(|name| Check::not_reached(name)).collect());
        let finding = steps(&mut checks).filter(|_| checks.all_pass());
        Self { checks, finding }
    }

    pub(super) fn refused(name: &'static str, problem: impl Display) -> Self {
        Self::of(&[], |checks| checks.note(name, Err(problem)))
    }

    /// Adds a check of what was found. It is not reached if an earlier one failed.
    pub(super) fn and(
        self,
        name: &'static str,
        check: impl FnOnce(&T) -> Result<(), String>,
    ) -> Self {
        let Self { mut checks, finding } = self;
        checks.entry(name);
        let finding = finding.filter(|finding| checks.note(name, check(finding)).is_some());
        Self { checks, finding }
    }

    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Verdict<U> {
        Verdict { checks: self.checks, finding: self.finding.map(convert) }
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

    /// Why each check that was made and failed did so.
    pub fn problems(&self) -> impl Iterator<Item = &str> {
        self.checks()
            .iter()
            .filter(|check| !check.advisory)
            .flat_map(|check| check.problem.as_deref())
    }

    /// What the document says, if it is valid.
    pub fn finding(&self) -> Option<&T> {
        self.finding.as_ref()
    }

    /// What the document says, or the first reason not to believe it.
    pub fn into_result(self) -> Result<T, String> {
        let problem = self.problems().next().unwrap_or("a check was not reached").to_owned();
        self.finding.ok_or(problem)
    }
}

/// One check. Its name is the protocol's, where the protocol has one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// Such as `signature` or `inclusion`.
    pub name: &'static str,
    /// Whether it was made, and holds.
    pub passed: bool,
    /// Why it failed. Absent too if an earlier failure kept it from being made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// It is recorded, but does not bear on validity.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub advisory: bool,
}

impl Check {
    fn not_reached(name: &'static str) -> Self {
        Self { name, passed: false, problem: None, advisory: false }
    }
}

/// The checks so far. A method that returns `None` has recorded a failure: `?` stops there.
#[derive(Debug, Clone)]
pub(super) struct Checks(Vec<Check>);

impl Checks {
    /// A check may be noted more than once. It keeps its first problem.
    pub(super) fn note<T>(
        &mut self,
        name: &'static str,
        result: Result<T, impl Display>,
    ) -> Option<T> {
        let check = self.entry(name);
        let found =
            result.map_err(|problem| check.problem.get_or_insert_with(|| problem.to_string())).ok();
        check.passed = check.problem.is_none();
        found
    }

    pub(super) fn require(
        &mut self,
        name: &'static str,
        holds: bool,
        problem: impl Display,
    ) -> Option<()> {
        self.note(name, holds.then_some(()).ok_or(problem))
    }

    /// Records a check that never refuses, and gives `holds` back.
    pub(super) fn advise(&mut self, name: &'static str, holds: bool, problem: &str) -> bool {
        self.entry(name).advisory = true;
        self.require(name, holds, problem).is_some()
    }

    /// Fails `names` and passes the rest, where the protocol pins that for a hopeless document.
    pub(super) fn blame_only<T>(&mut self, names: &[&str], problem: &str) -> Option<T> {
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
