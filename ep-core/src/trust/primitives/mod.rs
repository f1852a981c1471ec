//! The protocol's primitives: pure functions from JSON to JSON.
//!
//! They take their input on trust, so the gate passes them only data that it has verified.

mod grants;
pub(crate) mod isnad;
pub(crate) mod route;
mod scores;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::failure::Failures;
use super::{Failure, parse_time};
use crate::base::macros::string_enum;
use crate::{InputError, Json, Timestamp};

string_enum! {
    /// A pure function of the Trust Transfer Protocol.
    Primitive {
        /// Computes trust after decay and activity signals.
        Decay,
        /// Finds the band of a score.
        Band,
        /// Checks a score against a threshold, and hashes the result.
        Threshold,
        /// Checks that one delegation covers an action.
        Delegation,
        /// Checks that trust could be transferred. It changes no score.
        Transfer,
        /// Checks a route of hops, and computes the trust left at its end.
        Route,
        /// Checks and grades a chain of delegations from a root, and computes the trust left at its
        /// end.
        Isnad,
        /// Verifies a signed attestation.
        Attestation,
        /// Combines the results of other primitives into one proof.
        Composite,
        /// Gives the canonical text of some JSON, and its hash.
        Canonical,
    }
}

/// A primitive's output, or the reason that its input is invalid.
type Output = Result<Value, InputError>;

impl Primitive {
    /// Runs the primitive. Input that cannot be parsed gives the failure `INVALID_INPUT`.
    pub fn run(self, input: &Json) -> Value {
        fn parse_and_run<T: DeserializeOwned + JsonSchema>(
            input: &Json,
            run: impl FnOnce(T) -> Output,
        ) -> Output {
            run(crate::base::lenient::read(&input.to_string())?.0)
        }
        let output = match self {
            Self::Decay => parse_and_run(input, scores::decay),
            Self::Band => parse_and_run(input, scores::band),
            Self::Threshold => parse_and_run(input, scores::threshold),
            Self::Composite => parse_and_run(input, scores::composite),
            Self::Canonical => parse_and_run(input, scores::canonical),
            Self::Delegation => parse_and_run(input, grants::delegation),
            Self::Transfer => parse_and_run(input, grants::transfer),
            Self::Attestation => parse_and_run(input, grants::attestation),
            Self::Route => parse_and_run(input, route::RouteInput::output),
            Self::Isnad => {
                parse_and_run(input, |chain: isnad::Isnad| chain.output(input.get("links")))
            }
        };
        output.unwrap_or_else(|error| {
            with_verdict(
                json!({}),
                Failures(vec![Failure { code: "INVALID_INPUT", message: error.to_string() }]),
            )
        })
    }
}

/// Adds `valid` and `failureReasons` to `output`.
fn with_verdict(output: Value, failures: Failures) -> Value {
    merge(output, json!({ "valid": failures.0.is_empty(), "failureReasons": reasons(failures) }))
}

fn reasons(Failures(failures): Failures) -> Value {
    failures
        .into_iter()
        .map(|each| json!({ "code": each.code, "message": each.message, "details": {} }))
        .collect()
}

/// Merges the fields of the object `more` into `output`.
fn merge(mut output: Value, more: Value) -> Value {
    if let (Some(members), Value::Object(more)) = (output.as_object_mut(), more) {
        members.extend(more);
    }
    output
}

fn is_a_score(number: f64) -> bool {
    (0.0..=1.0).contains(&number)
}

/// A time that keeps its original text, so that it is echoed and hashed as it was written.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct WrittenTime {
    text: String,
    at: Timestamp,
}

crate::base::macros::schema_as!(WrittenTime, String);

impl TryFrom<String> for WrittenTime {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self {
            at: parse_time(&text).ok_or("a time has a zone, as in 2026-07-01T10:00:00Z")?,
            text,
        })
    }
}

impl From<WrittenTime> for String {
    fn from(time: WrittenTime) -> Self {
        time.text
    }
}

impl From<Timestamp> for WrittenTime {
    fn from(at: Timestamp) -> Self {
        Self { text: at.to_string(), at }
    }
}
