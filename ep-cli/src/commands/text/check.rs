//! The `ep text` commands that inspect and verify a file without changing it.

use std::path::{Path, PathBuf};

use ep_core::base::visible::Escaped;
use ep_text::FileAccess::Read;
use ep_text::{Issue, TextOperation};
use serde_json::json;

use super::{FileArgs, failure, project};
use crate::describe::count;
use crate::input;
use crate::output::{CommandResult, Exit, Output};

#[derive(clap::Args)]
pub(crate) struct VerifyChainArgs {
    #[command(flatten)]
    target: FileArgs,
    /// A public key whose signatures you trust. May be repeated
    #[arg(long = "trust-root", value_name = "FILE", required = true)]
    trust_roots: Vec<PathBuf>,
    /// Accept text after the last anchor, although no signature covers it
    #[arg(long)]
    allow_trailing_text: bool,
}

#[derive(clap::Args)]
pub(crate) struct PinArgs {
    file: PathBuf,
    /// The hash that `ep text snapshot` printed [default: the content of FILE.snapshot]
    expected: Option<String>,
}

pub(super) fn inspect(target: FileArgs, out: Output) -> CommandResult {
    let (project, file) = target.open(Read)?;
    let found = project.inspect(&file).map_err(failure)?;
    let top =
        found.outline.blocks.iter().filter(|entry| entry.kind != "plain").map(|entry| (entry, 0));
    let nested = found.outline.nested_blocks.iter().map(|each| (&each.entry, each.depth));
    let mut entries = Vec::from_iter(top.chain(nested));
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

pub(super) fn verify(target: FileArgs, out: Output) -> CommandResult {
    let (project, file) = target.open(Read)?;
    let found = project.verify(&file).map_err(failure)?;
    out.result(
        &found,
        verdict("Sound. Nothing was decrypted, and no anchor checked.", &found.issues),
    )
    .map(|()| Exit::yes_if(found.ok))
}

pub(super) fn verify_chain(args: VerifyChainArgs, out: Output) -> CommandResult {
    let (project, file) = args.target.open(Read)?;
    let roots = args
        .trust_roots
        .iter()
        .map(|path| project.public_key(path))
        .collect::<Result<Vec<_>, _>>()
        .map_err(failure)?;
    let found = project.verify_chain(&file, &roots, args.allow_trailing_text).map_err(failure)?;
    let [only] = &found.files;
    let success_text = format!(
        "Valid: {}. Only a pin shows that none was cut off the end.",
        count(only.anchors_total, "anchor")
    );
    out.result(&found, verdict(&success_text, &only.errors)).map(|()| Exit::yes_if(found.ok))
}

pub(super) fn snapshot(file: &Path, out: Output) -> CommandResult {
    let (project, file) = FileArgs::of(file).open(Read)?;
    let head = project.snapshot(&file).map_err(failure)?;
    out.result(&json!({ "file": file.name(), "head": head }), &head).map(|()| Exit::Yes)
}

pub(super) fn pin(args: PinArgs, out: Output) -> CommandResult {
    let (_, file) = FileArgs::of(&args.file).open(Read)?;
    let saved = || input::parse(&file.snapshot_path(), |text| Ok(text.trim().to_owned()));
    let head = file.head().map_err(failure)?;
    let expected = args.expected.map_or_else(saved, Ok)?;
    let message = if head == expected {
        "OK".to_owned()
    } else {
        format!("MISMATCH: the head is {head}, and not {:.100}", Escaped(&expected).to_string())
    };
    out.result(
        &json!({ "file": file.name(), "ok": head == expected, "head": head, "expected": expected }),
        message,
    )?;
    Ok(Exit::yes_if(head == expected))
}

/// Checks the capability policy, assuming that a password is available: a person can be prompted.
pub(super) fn cap_check(word: &str, operation: TextOperation, out: Output) -> CommandResult {
    let found = project()?.check(word, operation, true).map_err(failure)?;
    out.result(
        &found,
        found.reason.as_ref().map_or("Allowed.".to_owned(), |why| format!("NOT allowed: {why}")),
    )?;
    Ok(Exit::yes_if(found.allowed))
}

fn verdict(success_text: &str, issues: &[Issue]) -> String {
    let listed =
        String::from_iter(issues.iter().map(|issue| format!("\n  {}", Escaped(&issue.message))));
    if issues.is_empty() { success_text.to_owned() } else { format!("NOT valid.{listed}") }
}
