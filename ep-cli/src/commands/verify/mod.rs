//! `ep verify`: verifies evidence from files, folders or standard input, in parallel.

mod args;
mod progress;
mod query;
mod result;
mod sources;

use std::path::Path;
use std::sync::Arc;

use ep_core::InputError;
use ep_core::base::visible::Escaped;
use ep_core::evidence::{Evidence, VerificationReport, Verifier};
use pariter::IteratorExt as _;
use serde_json::json;

pub(crate) use self::args::Args;
use self::progress::Progress;
use self::query::AuthorizationQuery;
use self::result::DocumentResult;
use self::sources::{Job, Lines};
use crate::describe::count;
use crate::output::{CommandResult, Exit, Failure, Output};

pub(crate) fn run(args: &Args, out: Output) -> CommandResult {
    let pins = args.pins()?;
    let expectations = args.expectations()?;
    let verifier = Verifier::new(&pins).at(args.now()).expecting(&expectations)?;
    let worker = Worker { verifier, query: args.query()?, each: args.each };
    let progress = Progress::new();
    let jobs = sources::jobs(&args.files, &args.option_files(), &progress);

    let mut printer =
        Printer { out, worst: Exit::Yes, lines: Tally::default(), files: Tally::default() };
    std::thread::scope(|scope| {
        let mut results = jobs.parallel_map_scoped(scope, |job| worker.work(job));
        results.try_for_each(|done| progress.suspend_if(done.prints(), || printer.print(done)))
    })?;
    drop(progress);
    printer.finish()
}

/// Runs verification jobs. The worker threads share one.
struct Worker<'a> {
    verifier: Verifier<'a>,
    query: Option<AuthorizationQuery>,
    /// Report every line, and not only those that fail.
    each: bool,
}

/// A job's result. Results arrive in the order of the input.
enum JobResult {
    Document(Box<DocumentResult>),
    Lines { checked: usize, results: Vec<DocumentResult> },
    EndOfLines(Arc<Path>),
    Skipped(Arc<Path>),
    Unreadable(InputError),
}

impl JobResult {
    fn prints(&self) -> bool {
        !matches!(self, Self::Lines { results, .. } if results.is_empty())
    }
}

impl Worker<'_> {
    fn work(&self, job: Job) -> JobResult {
        match job {
            Job::Document(file, evidence) => JobResult::Document(Box::new(self.result(
                &file,
                None,
                Ok(self.verifier.verify(&evidence)),
            ))),
            Job::Lines(lines) => {
                JobResult::Lines { checked: lines.len(), results: self.lines(&lines) }
            }
            Job::EndOfLines(file) => JobResult::EndOfLines(file),
            Job::Skipped(file) => JobResult::Skipped(file),
            Job::Unreadable(error) => JobResult::Unreadable(error),
        }
    }

    fn lines(&self, lines: &Lines) -> Vec<DocumentResult> {
        let mut numbers = Vec::new();
        let mut documents = Vec::new();
        let mut results = Vec::new();
        for (number, bytes) in lines.iter() {
            match Evidence::read(bytes) {
                Ok(evidence) => {
                    numbers.push(number);
                    documents.push(evidence);
                }
                Err(error) => results.push(self.result(&lines.file, Some(number), Err(error))),
            }
        }
        let reports = if self.each || self.query.is_some() {
            self.verifier.verify_each(&documents).into_iter().map(Some).collect()
        } else {
            self.verifier.failures(&documents)
        };
        let reported = numbers.into_iter().zip(reports).filter_map(|(number, report)| {
            Some(self.result(&lines.file, Some(number), Ok(report?)))
        });
        results.extend(reported.filter(|result| self.each || !result.passes()));
        results.sort_by_key(|result| result.line);
        results
    }

    fn result(
        &self,
        file: &Arc<Path>,
        line: Option<usize>,
        report: Result<VerificationReport, InputError>,
    ) -> DocumentResult {
        let authorization = self
            .query
            .as_ref()
            .zip(report.as_ref().ok())
            .map(|(query, report)| query.check(report));
        DocumentResult { file: Arc::clone(file), line, report, authorization }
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
    /// The line counts for the current file.
    lines: Tally,
    files: Tally,
}

impl Printer {
    fn print(&mut self, done: JobResult) -> Result<(), Failure> {
        match done {
            JobResult::Document(result) => {
                self.end_file(Exit::yes_if(result.passes()));
                self.out.result(&result, &result)
            }
            JobResult::Lines { checked, results } => {
                self.lines.checked += checked;
                self.lines.failed += results.iter().filter(|result| !result.passes()).count();
                results.iter().try_for_each(|result| self.out.result(result, result))
            }
            JobResult::EndOfLines(file) => {
                let Tally { checked, failed } = std::mem::take(&mut self.lines);
                self.end_file(Exit::yes_if(failed == 0));
                let file = file.to_string_lossy();
                let passed = checked - failed;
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
            JobResult::Skipped(file) => {
                let file = file.to_string_lossy();
                self.out.result(
                    &json!({ "file": file, "skipped": true }),
                    format_args!("{}: skipped, going by its name", Escaped(&file)),
                )
            }
            JobResult::Unreadable(error) => {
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

    fn finish(self) -> CommandResult {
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
