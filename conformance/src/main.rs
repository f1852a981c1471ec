//! The conformance runner, which reads a file of test vectors and prints one result row for each.
//!
//! ep implements the EMILIA Protocol. That project's reference implementation ("upstream") defines
//! the format of vectors and rows, which is called the runner protocol.
//!
//! This program only converts arguments and builds rows: every verdict comes from `ep-core`. If an
//! argument cannot be converted to the library's type, the vector is reported as invalid. A pin (a
//! trusted key) that cannot be converted is left out.

mod arguments;
mod detailed_rows;
mod fixtures;
mod reports;
mod verdicts;

use std::error::Error;
use std::io::Write as _;
use std::process::ExitCode;

use ep_core::base::json::Object;
use ep_core::{Json, object};

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("ep-conformance: {error}");
            ExitCode::from(2)
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let [path] = &Vec::from_iter(std::env::args_os().skip(1))[..] else {
        return Err("usage: ep-conformance VECTORS.json".into());
    };
    let in_file = |error: &dyn Error| format!("{}: {error}", path.display());
    let text = std::fs::read_to_string(path).map_err(|error| in_file(&error))?;
    let suite = Json::parse(&text).map_err(|error| in_file(&error))?;
    let vectors = suite.get("vectors").as_array().ok_or("the file has no array of `vectors`")?;
    let rows = vectors
        .iter()
        .map(|vector| row(vector, suite.get("common")).with("id", vector.get("id").clone()));
    Ok(writeln!(std::io::stdout(), "{}", Json::from_iter(rows))?)
}

/// Runs one vector and returns its result row. The members that the vector has select the verifier.
fn row(vector: &Json, common: &Json) -> Object {
    let has = |name| vector.member(name).is_some();
    if has("proof") && has("docs") && has("opts") {
        detailed_rows::authority_join(vector)
    } else if vector.get("kind").is("predicate") {
        detailed_rows::predicate(vector)
    } else if vector.get("kind").is("graph") {
        detailed_rows::graph(vector)
    } else if has("attestation") && common.member("receipt").is_some() {
        detailed_rows::outcome_binding(vector, common)
    } else if has("revocation") {
        detailed_rows::revocation(vector)
    } else if has("evidence") {
        reports::any_evidence(vector, common)
    } else if has("display") {
        reports::display(vector)
    } else if has("execution") {
        reports::execution(vector)
    } else if has("input") {
        reports::provenance(vector.get("input"))
    } else if has("tool") {
        reports::tool_call(vector)
    } else {
        let selected = verdicts::HANDLERS.iter().find(|(member, _)| has(member));
        let verdict = selected.and_then(|(_, handler)| handler(vector));
        object! { "valid": verdict == Some(true) }
    }
}
