//! What the auditor's page shows. All its text has its hidden characters escaped here.

use ep_core::base::visible::Escaped;
use ep_core::evidence::{Check, Pins};
use ep_core::{InputError, Timestamp};
use ep_display::evidence::{facts, verdict};
use ep_verifier::VerifyOptions;
use serde_json::{Value, json};

use crate::Arguments;

pub(crate) fn describe(arguments: &Arguments, now: Timestamp) -> Result<String, InputError> {
    let description = description(arguments, now);
    Ok(description.map_err(|error| InputError::new(Escaped(&error.to_string())))?.to_string())
}

fn description(arguments: &Arguments, now: Timestamp) -> Result<Value, InputError> {
    let trusted = arguments.text(1, "pins")?;
    let at = arguments.text(2, "at")?;
    let expect = arguments.text(3, "expect")?;
    // One field takes either pins, which are JSON, or an issuer's key, which is one word.
    let is_key = trusted.as_deref().map(str::trim).is_some_and(|text| {
        !text.is_empty() && !text.contains(|character: char| "{[\" \n".contains(character))
    });
    let (pins, key) = if is_key { (None, trusted.as_deref()) } else { (trusted.as_deref(), None) };
    let options = VerifyOptions {
        pins,
        key,
        at: at.as_deref(),
        expect: expect.as_deref(),
        guests: arguments.bytes(4).is_some(),
    };
    let document = Ok(arguments.bytes(0).unwrap_or_default());
    let results = ep_verifier::verify_many(&[document], &options, now).map_err(|error| {
        match arguments.text(0, "receipt") {
            Ok(Some(text)) if Pins::parse(&text).is_ok() => {
                InputError::new("the receipt's box holds pins. Put each file in its own box")
            }
            _ => error,
        }
    })?;
    let result = results.first().ok_or_else(|| InputError::new("nothing was verified"))?;
    let report = result.report().map_err(|error| error.clone().within("receipt"))?;
    Ok(json!({
        "valid": report.valid(),
        "verdict": verdict(report),
        "grants": report.statement().is_some_and(|statement| statement.grants),
        "facts": facts(report).0,
        "checks": Vec::from_iter(report.checks().iter().map(check)),
    }))
}

fn check(check: &Check) -> Value {
    let state = match (check.passed, &check.problem) {
        (true, _) => "Passed",
        (false, None) => "Not reached",
        (false, Some(_)) if check.advisory => "Unconfirmed",
        (false, Some(_)) => "Failed",
    };
    json!({ "name": check.name, "state": state })
}
