//! The conformance runner: a file of vectors in, one row for each out.
//!
//! It moves arguments and builds rows. Every verdict is `ep-core`'s. An argument that cannot be
//! given the library's type is a refusal, and a pin that cannot is left out.

mod arguments;
mod fixtures;
mod long_rows;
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

/// The members of a vector choose the call.
fn row(vector: &Json, common: &Json) -> Object {
    let has = |name| vector.member(name).is_some();
    let verdict = match () {
        () if has("proof") && has("docs") && has("opts") => {
            return long_rows::authority_join(vector);
        }
        () if vector.get("kind").is("predicate") => return long_rows::predicate(vector),
        () if vector.get("kind").is("graph") => return long_rows::graph(vector),
        () if has("attestation") && common.member("receipt").is_some() => {
            return long_rows::outcome_binding(vector, common);
        }
        () if has("revocation") => return long_rows::revocation(vector),
        () if has("evidence") => return reports::one_way_in(vector, common),
        () if has("display") => return reports::display(vector),
        () if has("execution") => return reports::execution(vector),
        () if has("input") => return reports::provenance(vector.get("input")),
        () if has("tool") => return reports::tool_call(vector),
        () => verdicts::CALLS
            .iter()
            .find(|(member, _)| has(member))
            .and_then(|(_, call)| call(vector)),
    };
    object! { "valid": verdict == Some(true) }
}
