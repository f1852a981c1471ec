//! Handlers for ep's extensions to the runner protocol. Their rows name the checks that failed.

use ep_core::base::json::Object;
use ep_core::evidence::display::{self, Needed};
use ep_core::evidence::tool_call::ToolCall;
use ep_core::evidence::{Check, Demands, Evidence, Expectations, Pins, Verifier, execution};
use ep_core::{Action, InputError, Json, Timestamp, object};

use crate::arguments::{key_pins, pins, typed};
use crate::verdicts;

/// Verifies `evidence` of any format, using the vector's `pins` or else the file's. If the input
/// cannot be read, the row has `"error": true`.
pub(crate) fn any_evidence(vector: &Json, common: &Json) -> Object {
    report(vector, common).unwrap_or_else(|_| object! { "valid": false, "error": true })
}

fn report(vector: &Json, common: &Json) -> Result<Object, InputError> {
    let setting = |name| vector.member(name).unwrap_or(common.get(name));
    let pins = Pins::parse(&setting("pins").canonical())?;
    let expected = match vector.member("expectations") {
        Some(json) => Expectations::parse(&json.canonical())?,
        None => Expectations::default(),
    };
    let now = setting("now").to_typed::<Timestamp>()?;
    let report = Verifier::new(&pins)
        .at(now)
        .expecting(&expected)?
        .verify(&Evidence::from_json(vector.get("evidence").clone())?);

    let authorizes = vector.member("question").map(|question| {
        let action = Action::from_json(
            question.get("action").as_str().unwrap_or_default(),
            question.get("args").clone(),
        )?;
        let demands = Demands {
            approvals: typed(question.get("approvals")).unwrap_or(0),
            audience: question.get("audience").as_parsed(),
            ..Demands::at(now)
        };
        Ok::<_, InputError>(report.authorizes(&action, &demands).is_ok())
    });
    let statement = Json::from_serialize(&report.statement())?;
    let at_path = |path| (path, value_at_path(&statement, path));
    let says = vector
        .member("ask")
        .map(|paths| Object::from_iter(paths.items().iter().filter_map(Json::as_str).map(at_path)));
    Ok(outcome(report.valid(), report.checks())
        .with_some("authorizes", authorizes.transpose()?)
        .with_some("says", says))
}

fn value_at_path(json: &Json, path: &str) -> Json {
    path.split('.').fold(json, Json::get).clone()
}

pub(crate) fn display(vector: &Json) -> Object {
    let case = vector.get("display");
    let needed = match case.get("needed").as_str() {
        Some("nothing") => Needed::Nothing,
        Some("attestation") => Needed::Attestation,
        _ => Needed::Signature,
    };
    let pins = pins(|pins| pins.display_signer_keys = key_pins(case.get("display_signer_keys")));
    let verdict = display::verify(case.get("action"), case.member("attestation"), &pins, needed);
    outcome(verdict.valid(), verdict.checks())
}

pub(crate) fn execution(vector: &Json) -> Object {
    let case = vector.get("execution");
    let pins = pins(|pins| pins.executor_keys = key_pins(case.get("executor_keys")));
    let verdict = case
        .get("approved")
        .as_parsed()
        .map(|approved| execution::verify(case.get("attestation"), approved, &pins));
    verdict.map_or(object! { "valid": false }, |verdict| outcome(verdict.valid(), verdict.checks()))
}

pub(crate) fn provenance(input: &Json) -> Object {
    verdicts::provenance(input)
        .map_or(object! { "valid": false }, |verdict| outcome(verdict.valid(), verdict.checks()))
}

pub(crate) fn tool_call(vector: &Json) -> Object {
    object! { "identifier": ToolCall::read(vector).and_then(|call| call.identifier()).ok() }
}

fn outcome(valid: bool, checks: &[Check]) -> Object {
    let failed = checks.iter().filter(|check| check.problem.is_some() && !check.advisory);
    object! { "valid": valid, "failed": Json::from_iter(failed.map(|check| check.name)) }
}
