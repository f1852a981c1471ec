//! `ep verify`: any evidence, from files, folders or standard input, on every core.

mod account;
mod args;
mod progress;
mod question;
mod sources;

use std::path::Path;
use std::sync::Arc;

use ep_core::InputError;
use ep_core::base::visible::Escaped;
use ep_core::evidence::{Evidence, VerificationReport, Verifier};
use pariter::IteratorExt as _;
use serde_json::json;

use self::account::Account;
pub(crate) use self::args::Args;
use self::progress::Progress;
use self::question::Question;
use self::sources::{Job, Lines};
use crate::describe::count;
use crate::output::{Answer, Exit, Failure, Output};

pub(crate) fn run(args: &Args, out: Output) -> Answer {
    let (pins, expectations) = (args.pins()?, args.expectations()?);
    let verifier = Verifier::new(&pins).at(args.now()).expecting(&expectations)?;
    let judge = Judge { verifier, question: args.question()?, each: args.each };
    let progress = Progress::new();
    let jobs = sources::jobs(&args.files, &args.own_files(), &progress);

    let mut printer =
        Printer { out, worst: Exit::Yes, lines: Tally::default(), files: Tally::default() };
    std::thread::scope(|scope| {
        let mut results = jobs.parallel_map_scoped(scope, |job| judge.work(job));
        results.try_for_each(|done| progress.aside(done.prints(), || printer.print(done)))
    })?;
    drop(progress);
    printer.finish()
}

struct Judge<'a> {
    verifier: Verifier<'a>,
    question: Option<Question>,
    /// Give an account of every line, and not only of those that fail.
    each: bool,
}

/// A job's result. They come back in the order of the input.
enum Done {
    Document(Box<Account>),
    Lines { checked: usize, accounts: Vec<Account> },
    EndOfLines(Arc<Path>),
    Skipped(Arc<Path>),
    Unreadable(InputError),
}

impl Done {
    fn prints(&self) -> bool {
        !matches!(self, Self::Lines { accounts, .. } if accounts.is_empty())
    }
}

impl Judge<'_> {
    fn work(&self, job: Job) -> Done {
        match job {
            Job::Document(file, evidence) => Done::Document(Box::new(self.account(
                &file,
                None,
                Ok(self.verifier.verify(&evidence)),
            ))),
            Job::Lines(lines) => Done::Lines { checked: lines.len(), accounts: self.lines(&lines) },
            Job::EndOfLines(file) => Done::EndOfLines(file),
            Job::Skipped(file) => Done::Skipped(file),
            Job::Unreadable(error) => Done::Unreadable(error),
        }
    }

    fn lines(&self, lines: &Lines) -> Vec<Account> {
        let (mut numbers, mut documents, mut accounts) = (Vec::new(), Vec::new(), Vec::new());
        for (number, bytes) in lines.iter() {
            match Evidence::read(bytes) {
                Ok(evidence) => {
                    numbers.push(number);
                    documents.push(evidence);
                }
                Err(error) => accounts.push(self.account(&lines.file, Some(number), Err(error))),
            }
        }
        let reports = match self.each || self.question.is_some() {
            true => self.verifier.verify_each(&documents).into_iter().map(Some).collect(),
            false => self.verifier.failures(&documents),
        };
        let reported = numbers.into_iter().zip(reports).filter_map(|(number, report)| {
            Some(self.account(&lines.file, Some(number), Ok(report?)))
        });
        accounts.extend(reported.filter(|account| self.each || !account.passes()));
        accounts.sort_by_key(|account| account.line);
        accounts
    }

    fn account(
        &self,
        file: &Arc<Path>,
        line: Option<usize>,
        report: Result<VerificationReport, InputError>,
    ) -> Account {
        let answer = self
            .question
            .as_ref()
            .zip(report.as_ref().ok())
            .map(|(question, report)| question.put_to(report));
        Account { file: Arc::clone(file), line, report, answer }
    }
}

#[derive(Default)]
struct Tally {
    checked: usize,
    failed: usize,
}

struct Printer {
    out: Output,
    worst: Exit,
    /// Of the file that is being read.
    lines: Tally,
    files: Tally,
}

impl Printer {
    fn print(&mut self, done: Done) -> Result<(), Failure> {
        match done {
            Done::Document(account) => {
                self.end_file(Exit::yes_if(account.passes()));
                self.out.result(&account, &account)
            }
            Done::Lines { checked, accounts } => {
                self.lines.checked += checked;
                self.lines.failed += accounts.iter().filter(|account| !account.passes()).count();
                accounts.iter().try_for_each(|account| self.out.result(account, account))
            }
            Done::EndOfLines(file) => {
                let Tally { checked, failed } = std::mem::take(&mut self.lines);
                self.end_file(Exit::yes_if(failed == 0));
                let (file, passed) = (file.to_string_lossy(), checked - failed);
                let summary =
                    json!({ "file": file, "lines": checked, "passed": passed, "failed": failed });
                self.out.result(
                    &summary,
                    format_args!(
                        "{}: {}, {passed} passed, {failed} failed",
                        Escaped(&file),
                        count(checked, "line")
                    ),
                )
            }
            Done::Skipped(file) => {
                let file = file.to_string_lossy();
                self.out.result(
                    &json!({ "file": file, "skipped": true }),
                    format_args!("{}: skipped, going by its name", Escaped(&file)),
                )
            }
            Done::Unreadable(error) => {
                self.lines = Tally::default();
                self.end_file(self.out.fail(&error.into()));
                Ok(())
            }
        }
    }

    fn end_file(&mut self, exit: Exit) {
        self.worst = self.worst.max(exit);
        self.files.checked += 1;
        self.files.failed += usize::from(exit != Exit::Yes);
    }

    fn finish(self) -> Answer {
        let Tally { checked, failed } = self.files;
        if checked > 1 {
            self.out.text(format_args!(
                "{checked} files, {} passed, {failed} failed",
                checked - failed
            ))?;
        }
        Ok(self.worst)
    }
}
