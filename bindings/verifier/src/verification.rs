//! Verifying one document or many, and the result for each.

use std::sync::Arc;
use std::time::Duration;

use ep_core::evidence::{Demands, Evidence, Expectations, VerificationReport, Verifier};
use ep_core::{InputError, Timestamp};
use serde_json::json;

use crate::pins::{CachedPins, PinsForm};
use crate::{DemandOptions, VerifyOptions, parse_action};

/// The most documents that are held in parsed form at once.
const BATCH: usize = 64;

/// Verifies the bytes of a file. It fails only if the input cannot be read; see also
/// [`Verification::valid`].
pub fn verify(
    evidence: &[u8],
    options: &VerifyOptions<'_>,
    now: Timestamp,
) -> Result<Verification, InputError> {
    let settings = Settings::parse(options)?;
    let verifier = settings.verifier(now)?;
    let evidence = [Evidence::read(evidence)?];
    let report = reports(&verifier, &evidence, settings.pins.count_towards_bulk(1)).pop();
    Ok(Verification { report: report.ok_or_else(missing_report), at: settings.at })
}

/// Gives a result for each document, in order. It fails only if the options cannot be read.
///
/// A document is the bytes of a file, or the reason why a binding could not encode it.
pub fn verify_many(
    documents: &[Result<impl AsRef<[u8]>, String>],
    options: &VerifyOptions<'_>,
    now: Timestamp,
) -> Result<Vec<Verification>, InputError> {
    let settings = Settings::parse(options)?;
    let verifier = settings.verifier(now)?;
    let in_bulk = settings.pins.count_towards_bulk(documents.len());
    let mut results = Vec::with_capacity(documents.len());
    for batch in documents.chunks(BATCH) {
        let mut readable = Vec::with_capacity(batch.len());
        let readings = Vec::from_iter(batch.iter().map(|document| {
            readable.push(Evidence::read(document.as_ref().map_err(InputError::new)?.as_ref())?);
            Ok(())
        }));
        let mut reports = reports(&verifier, &readable, in_bulk).into_iter();
        results.extend(readings.into_iter().map(|reading| Verification {
            report: reading.and_then(|()| reports.next().ok_or_else(missing_report)),
            at: settings.at,
        }));
    }
    Ok(results)
}

/// The result of verifying one document.
#[derive(Debug)]
pub struct Verification {
    report: Result<VerificationReport, InputError>,
    at: Option<Timestamp>,
}

impl Verification {
    /// Whether the document is authentic.
    pub fn valid(&self) -> bool {
        self.report().is_ok_and(VerificationReport::valid)
    }

    /// The report, or why the document could not be read.
    pub fn report(&self) -> Result<&VerificationReport, &InputError> {
        self.report.as_ref()
    }

    /// `valid`, `format`, `checks` and `statement`; and `error`, if the document could not be read.
    pub fn to_json(&self) -> Result<String, InputError> {
        match self.report().map_err(ToString::to_string) {
            Ok(report) => serde_json::to_string(report).map_err(InputError::new),
            Err(error) => {
                let checks = json!([{ "name": "readable", "passed": false, "problem": error }]);
                let report = json!({
                    "valid": false, "format": "unknown", "checks": checks, "statement": null, "error": error,
                });
                Ok(report.to_string())
            }
        }
    }

    /// Why it does not authorize the action `name` with the JSON text `args`. `None` if it does.
    pub fn why_not(
        &self,
        name: &str,
        args: &str,
        options: DemandOptions,
        now: Timestamp,
    ) -> Result<Option<String>, InputError> {
        let action = parse_action(name, args, options.context, options.command)?;
        let demands = Demands {
            now: if options.any_time { None } else { Some(self.at.unwrap_or(now)) },
            max_age: options.max_age_ms.map(Duration::from_millis),
            approvals: options.approvals,
            passkey_only: options.passkey_only,
            agent: options.agent,
            audience: options.audience,
            policy_hash: options.policy_hash,
            secret_key: options.secret_key,
        };
        Ok(match &self.report {
            Ok(report) => report.authorizes(&action, &demands).err().map(|why| why.to_string()),
            Err(error) => Some(format!("the document cannot be read: {error}")),
        })
    }
}

/// [`VerifyOptions`], parsed.
struct Settings {
    pins: Arc<CachedPins>,
    expected: Option<Expectations>,
    at: Option<Timestamp>,
}

impl Settings {
    fn parse(options: &VerifyOptions<'_>) -> Result<Self, InputError> {
        let expected = options.expect.map(Expectations::parse).transpose();
        let expected = expected.map_err(|error| error.within("expect"))?;
        let at = options.at.map(str::parse::<Timestamp>).transpose();
        let at = at.map_err(|error| error.within("at"))?;
        let format = expected.as_ref().and_then(|expected| expected.format);
        let is_unsigned = format.is_some_and(|format| !format.is_signed());
        let form = if options.guests { PinsForm::PinsCountingGuests } else { PinsForm::Pins };
        let pins = match (options.pins, options.key) {
            (Some(pins), None) => {
                CachedPins::parse(form, pins).map_err(|error| error.within("pins"))
            }
            (None, Some(key)) => {
                CachedPins::parse(PinsForm::IssuerKey, key).map_err(|error| error.within("key"))
            }
            (None, None) if is_unsigned => CachedPins::parse(form, "{}"),
            _ => Err(InputError::new(
                "give either pins or a key: a document's own keys count for nothing",
            )),
        };
        Ok(Self { pins: pins?, expected, at })
    }

    fn verifier(&self, now: Timestamp) -> Result<Verifier<'_>, InputError> {
        let verifier = self.pins.pins.verifier().at(self.at.unwrap_or(now));
        match &self.expected {
            Some(expected) => verifier.expecting(expected),
            None => Ok(verifier),
        }
    }
}

/// Once its tables exist, the bulk path is the faster one even for a single document.
fn reports(
    verifier: &Verifier<'_>,
    documents: &[Evidence],
    in_bulk: bool,
) -> Vec<VerificationReport> {
    if in_bulk {
        verifier.verify_each(documents)
    } else {
        documents.iter().map(|evidence| verifier.verify(evidence)).collect()
    }
}

fn missing_report() -> InputError {
    InputError::new("the document got no report, which is a bug in ep")
}
