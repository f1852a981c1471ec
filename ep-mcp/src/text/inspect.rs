//! The six tools that inspect and verify a file, without changing its blocks.

use std::path::PathBuf;

use ep_client::Json;
use ep_core::base::visible::Quoted;
use ep_core::object;
use ep_text::FileAccess::Read;
use ep_text::{PublicKey, TextFile, TextOperation};
use schemars::JsonSchema;
use serde::Deserialize;

use super::gate::GateTerms;
use super::{TextSession, TextTool, TextToolError, json_answer, tool};
use crate::downstream::ToolCall;
use crate::server_common::Answer;
use crate::server_common::Effect::{Destroys, Reads};

#[derive(Deserialize, JsonSchema)]
struct FileArgs {
    /// From the project's root.
    path: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
struct VerifyChainArgs {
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
struct PinArgs {
    /// From the project's root.
    path: PathBuf,
    /// The head that enprot_snapshot gave.
    expected: String,
}

#[derive(Deserialize, JsonSchema)]
struct CapCheckArgs {
    word: String,
    #[schemars(with = "String", extend("enum" = ["encrypt", "decrypt", "store", "fetch", "verify"]))]
    op: TextOperation,
}

pub(super) fn tools() -> [TextTool; 6] {
    let inspect_description = "Lists a file's blocks, with their words and whether each is \
        encrypted, and its anchors and conflicts. It gives none of the text.";
    let verify_description = "Checks that a file parses, that its blobs are whole and that its \
        immutable blocks are unchanged. It decrypts nothing.";
    let chain_description = "Checks that a file's anchors are signed by the trust roots and \
        cover all of its text. With no anchor, it fails.";
    let snapshot_description = "Gives the hash of a file, and writes that to PATH.snapshot, over \
        any earlier one.";
    let check_description = "Says whether the policy allows an operation on a word, and which of \
        the operator's passwords can be named for it. `held` is false if there is none: a \
        password must then be given.";
    [
        tool("enprot_inspect", Reads, inspect_description, |session, call, FileArgs { path }| {
            session.with_file(call, &path, Read, no_details, |file| {
                json_answer(true, &session.project.inspect(file)?)
            })
        }),
        tool("enprot_verify", Reads, verify_description, |session, call, FileArgs { path }| {
            session.with_file(call, &path, Read, no_details, |file| {
                let found = session.project.verify(file)?;
                json_answer(found.ok, &found)
            })
        }),
        tool("enprot_verify_chain", Reads, chain_description, verify_chain),
        tool(
            "enprot_snapshot",
            Destroys,
            snapshot_description,
            |session, call, FileArgs { path }| {
                session.with_file(call, &path, Read, no_details, |file| {
                    let head = session.project.snapshot(file)?;
                    Ok(Answer::Done(
                        head.clone(),
                        object! { "$schema": "enprot/v1", "file": file.name(), "head": head }
                            .into(),
                    ))
                })
            },
        ),
        tool("enprot_pin", Reads, "Checks that a file's hash is the expected one.", pin),
        tool("enprot_cap_check", Reads, check_description, cap_check),
    ]
}

/// For a tool that has nothing to show approvers besides the file.
fn no_details(_: &TextFile) -> Result<GateTerms, TextToolError> {
    Ok(GateTerms::default())
}

fn verify_chain(
    session: &TextSession,
    call: &ToolCall,
    args: VerifyChainArgs,
) -> Result<Answer, TextToolError> {
    let roots = args
        .trust_roots
        .iter()
        .map(|path| session.project.public_key(path))
        .collect::<Result<Vec<_>, _>>()?;
    let terms = |_: &TextFile| {
        GateTerms::of(
            object! { "trust_roots": Json::from_iter(roots.iter().map(PublicKey::to_string)) },
        )
    };
    session.with_file(call, &args.path, Read, terms, |file| {
        let found = session.project.verify_chain(file, &roots, args.allow_trailing_text)?;
        json_answer(found.ok, &found)
    })
}

fn pin(
    session: &TextSession,
    call: &ToolCall,
    PinArgs { path, expected }: PinArgs,
) -> Result<Answer, TextToolError> {
    let terms = |_: &TextFile| GateTerms::of(object! { "expected": &expected });
    session.with_file(call, &path, Read, terms, |file| {
        let head = file.head()?;
        let content = object! {
            "$schema": "enprot/v1",
            "expected": &expected,
            "file": file.name(),
            "head": &head,
            "ok": head == expected,
        };
        if head == expected {
            return Ok(Answer::Done("OK".to_owned(), content.into()));
        }
        let text = format!("MISMATCH: the head is {head}, and not {}", Quoted(&expected));
        Ok(Answer::Failed(text, content.into()))
    })
}

fn cap_check(
    session: &TextSession,
    call: &ToolCall,
    CapCheckArgs { word, op }: CapCheckArgs,
) -> Result<Answer, TextToolError> {
    let work = || {
        let names = Vec::from_iter(session.passwords_for(&word));
        let found = Json::from_serialize(&session.project.check(&word, op, !names.is_empty())?)?;
        let found = found.as_object().cloned().unwrap_or_default();
        json_answer(true, &Json::from(found.with("password_refs", Json::from_iter(names))))
    };
    if !session.is_gated(call) {
        return work();
    }
    let details = object! { "op": Json::from_serialize(&op)?, "word": &word };
    session.run_gated(call, details, work)
}
