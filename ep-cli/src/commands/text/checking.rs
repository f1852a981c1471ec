//! The commands that change no block.

use std::path::{Path, PathBuf};

use ep_core::base::visible::Escaped;
use ep_text::Access::Read;
use ep_text::{Issue, Operation};
use serde_json::json;

use super::{Target, failure, project};
use crate::describe::count;
use crate::input;
use crate::output::{Answer, Exit, Output};

#[derive(clap::Args)]
pub(crate) struct Chain {
    #[command(flatten)]
    target: Target,
    /// A public key whose signatures count. May be repeated
    #[arg(long = "trust-root", value_name = "FILE", required = true)]
    trust_roots: Vec<PathBuf>,
    /// Accept text after the last anchor, though nothing covers it
    #[arg(long)]
    allow_trailing_text: bool,
}

#[derive(clap::Args)]
pub(crate) struct Pin {
    file: PathBuf,
    /// What `ep text snapshot` printed [default: what FILE.snapshot holds]
    expected: Option<String>,
}

pub(super) fn inspect(target: Target, out: Output) -> Answer {
    let (project, file) = target.open(Read)?;
    let found = project.inspect(&file).map_err(failure)?;
    let top =
        found.outline.blocks.iter().filter(|entry| entry.kind != "plain").map(|entry| (entry, 0));
    let mut entries = Vec::from_iter(
        top.chain(found.outline.nested_blocks.iter().map(|each| (&each.entry, each.depth))),
    );
    entries.sort_by_key(|(entry, _)| entry.line);
    let rows = String::from_iter(entries.iter().map(|(entry, depth)| {
        let about = entry.word.as_ref().or(entry.signer.as_ref()).map_or("", String::as_str);
        let kind = if entry.kind == "begin" { "clear" } else { entry.kind };
        format!("{:>6}  {}{kind:<10} {}\n", entry.line, "  ".repeat(*depth), Escaped(about))
    }));
    let none = "It has no directive. If it should, give its language with --lang.";
    out.result(
        &found,
        if rows.is_empty() { none.to_owned() } else { format!("  LINE  BLOCK\n{rows}") },
    )
    .map(|()| Exit::Yes)
}

pub(super) fn verify(target: Target, out: Output) -> Answer {
    let (project, file) = target.open(Read)?;
    let found = project.verify(&file).map_err(failure)?;
    out.result(
        &found,
        verdict("Sound. Nothing was decrypted, and no anchor checked.", &found.issues),
    )
    .map(|()| Exit::yes_if(found.ok))
}

pub(super) fn verify_chain(args: Chain, out: Output) -> Answer {
    let (project, file) = args.target.open(Read)?;
    let roots = args
        .trust_roots
        .iter()
        .map(|path| project.public_key(path))
        .collect::<Result<Vec<_>, _>>()
        .map_err(failure)?;
    let found = project.verify_chain(&file, &roots, args.allow_trailing_text).map_err(failure)?;
    let [only] = &found.files;
    let holds = format!(
        "Valid: {}. Only a pin shows that none was cut off the end.",
        count(only.anchors_total, "anchor")
    );
    out.result(&found, verdict(&holds, &only.errors)).map(|()| Exit::yes_if(found.ok))
}

pub(super) fn snapshot(file: &Path, out: Output) -> Answer {
    let (project, file) = Target::of(file).open(Read)?;
    let head = project.snapshot(&file).map_err(failure)?;
    out.result(&json!({ "file": file.name(), "head": head }), &head).map(|()| Exit::Yes)
}

pub(super) fn pin(args: Pin, out: Output) -> Answer {
    let (_, file) = Target::of(&args.file).open(Read)?;
    let saved = || input::parse(&file.snapshot_path(), |text| Ok(text.trim().to_owned()));
    let (head, expected) = (file.head().map_err(failure)?, args.expected.map_or_else(saved, Ok)?);
    let words = if head == expected {
        "OK".to_owned()
    } else {
        format!("MISMATCH: the head is {head}, and not {:.100}", Escaped(&expected).to_string())
    };
    out.result(
        &json!({ "file": file.name(), "ok": head == expected, "head": head, "expected": expected }),
        words,
    )?;
    Ok(Exit::yes_if(head == expected))
}

/// A person can always be asked for a password.
pub(super) fn cap_check(word: &str, operation: Operation, out: Output) -> Answer {
    let found = project()?.check(word, operation, true).map_err(failure)?;
    out.result(
        &found,
        found.reason.as_ref().map_or("Allowed.".to_owned(), |why| format!("NOT allowed: {why}")),
    )?;
    Ok(Exit::yes_if(found.allowed))
}

fn verdict(holds: &str, issues: &[Issue]) -> String {
    let listed =
        String::from_iter(issues.iter().map(|issue| format!("\n  {}", Escaped(&issue.message))));
    if issues.is_empty() { holds.to_owned() } else { format!("NOT valid.{listed}") }
}
