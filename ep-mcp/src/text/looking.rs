//! The six tools that change no block.

use std::path::PathBuf;

use ep_client::Json;
use ep_core::base::visible::Quoted;
use ep_core::object;
use ep_text::Access::Read;
use ep_text::{Operation, PublicKey, TextFile};
use schemars::JsonSchema;
use serde::Deserialize;

use super::gating::Terms;
use super::{Session, Stop, Tool, report, tool};
use crate::downstream::ToolCall;
use crate::serving::Answer;
use crate::serving::Effect::{Ends, Reads};

#[derive(Deserialize, JsonSchema)]
struct File {
    /// From the project's root.
    path: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
struct Chain {
    /// From the project's root.
    path: PathBuf,
    /// The paths of the public keys whose signatures count.
    #[serde(default)]
    trust_roots: Vec<PathBuf>,
    /// Accepts text after the last anchor, though nothing covers it.
    #[serde(default)]
    allow_trailing_text: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Pin {
    /// From the project's root.
    path: PathBuf,
    /// The head that enprot_snapshot gave.
    expected: String,
}

#[derive(Deserialize, JsonSchema)]
struct Check {
    word: String,
    #[schemars(with = "String", extend("enum" = ["encrypt", "decrypt", "store", "fetch", "verify"]))]
    op: Operation,
}

pub(super) fn tools() -> [Tool; 6] {
    let inspect_about = "Lists a file's blocks, with their words and whether each is encrypted, and its anchors and conflicts. It gives none of the text.";
    let verify_about = "Checks that a file parses, that its blobs are whole and that its immutable blocks are unchanged. It decrypts nothing.";
    let chain_about = "Checks that a file's anchors are signed by the trust roots and cover all of its text. With no anchor, it fails.";
    let snapshot_about =
        "Gives the hash of a file, and writes that to PATH.snapshot, over any earlier one.";
    let check_about = "Says whether the policy allows an operation on a word, and which of the operator's passwords can be named for it. \
        `held` is false if there is none: a password must then be given.";
    [
        tool(("enprot_inspect", Reads, inspect_about), |session, call, File { path }| {
            session.on_file(call, (&path, Read), plain, |file| {
                report(true, &session.project.inspect(file)?)
            })
        }),
        tool(("enprot_verify", Reads, verify_about), |session, call, File { path }| {
            session.on_file(call, (&path, Read), plain, |file| {
                let found = session.project.verify(file)?;
                report(found.ok, &found)
            })
        }),
        tool(("enprot_verify_chain", Reads, chain_about), verify_chain),
        tool(("enprot_snapshot", Ends, snapshot_about), |session, call, File { path }| {
            session.on_file(call, (&path, Read), plain, |file| {
                let head = session.project.snapshot(file)?;
                Ok(Answer::Done(
                    head.clone(),
                    object! { "$schema": "enprot/v1", "file": file.name(), "head": head }.into(),
                ))
            })
        }),
        tool(("enprot_pin", Reads, "Checks that a file's hash is the expected one."), pin),
        tool(("enprot_cap_check", Reads, check_about), cap_check),
    ]
}

fn plain(_: &TextFile) -> Result<Terms, Stop> {
    Ok(Terms::default())
}

fn verify_chain(session: &Session, call: &ToolCall, asked: Chain) -> Result<Answer, Stop> {
    let roots = asked
        .trust_roots
        .iter()
        .map(|path| session.project.public_key(path))
        .collect::<Result<Vec<_>, _>>()?;
    let terms = |_: &TextFile| {
        Terms::of(
            object! { "trust_roots": Json::from_iter(roots.iter().map(PublicKey::to_string)) },
        )
    };
    session.on_file(call, (&asked.path, Read), terms, |file| {
        let found = session.project.verify_chain(file, &roots, asked.allow_trailing_text)?;
        report(found.ok, &found)
    })
}

fn pin(session: &Session, call: &ToolCall, Pin { path, expected }: Pin) -> Result<Answer, Stop> {
    session.on_file(call, (&path, Read), |_| Terms::of(object! { "expected": &expected }), |file| {
        let head = file.head()?;
        let facts = object! { "$schema": "enprot/v1", "expected": &expected, "file": file.name(), "head": &head, "ok": head == expected };
        Ok(match head == expected {
            true => Answer::Done("OK".to_owned(), facts.into()),
            false => Answer::Failed(format!("MISMATCH: the head is {head}, and not {}", Quoted(&expected)), facts.into()),
        })
    })
}

fn cap_check(
    session: &Session,
    call: &ToolCall,
    Check { word, op }: Check,
) -> Result<Answer, Stop> {
    let work = || {
        let names = Vec::from_iter(session.passwords_for(&word));
        let found = Json::from_serialize(&session.project.check(&word, op, !names.is_empty())?)?;
        report(
            true,
            &Json::from(
                found
                    .as_object()
                    .cloned()
                    .unwrap_or_default()
                    .with("password_refs", Json::from_iter(names)),
            ),
        )
    };
    match session.gates(call) {
        true => session.through_the_gate(
            call,
            object! { "op": Json::from_serialize(&op)?, "word": &word },
            work,
        ),
        false => work(),
    }
}
