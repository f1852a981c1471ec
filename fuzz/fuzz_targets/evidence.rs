//! Fuzzes evidence verification, with the pins and expectations of our own vectors.
//!
//! Any bytes must give a verdict or an error, bulk verification must agree with single
//! verification, and nothing may authorize a payment that nobody signed.
#![no_main]

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ep_core::evidence::{Demands, Evidence, Expectations, Format, Pins, Verifier};
use ep_core::{Action, Json, Timestamp};

static SUITE: LazyLock<Json> = LazyLock::new(|| {
    Json::parse(include_str!("../../conformance/vectors/reports.v1.json")).unwrap()
});
static PINS: LazyLock<Pins> =
    LazyLock::new(|| Pins::parse(&SUITE.get("common").get("pins").canonical()).unwrap());
static EXPECTATIONS: LazyLock<Vec<Expectations>> = LazyLock::new(|| {
    let vectors = SUITE.get("vectors").items().iter();
    let samples = vectors.filter(|vector| {
        vector.get("expectations").member("format").is_some()
            && vector.get("expect").get("valid").is_true()
    });
    samples
        .map(|sample| Expectations::parse(&sample.get("expectations").canonical()).unwrap())
        .collect()
});
static VERIFIERS: LazyLock<BTreeMap<Format, Verifier<'static>>> = LazyLock::new(|| {
    let now = SUITE.get("common").get("now").as_parsed::<Timestamp>().unwrap();
    let verifier = |expected| Verifier::new(&PINS).at(now).expecting(expected).unwrap();
    EXPECTATIONS.iter().map(|expected| (expected.format.unwrap(), verifier(expected))).collect()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(evidence) = Evidence::read(bytes) else { return };
    let verifier = &VERIFIERS[&evidence.format()];
    let report = verifier.verify(&evidence);
    let unsigned =
        Action::parse("payment.send", r#"{"amount": "41.00", "currency": "USD"}"#).unwrap();
    assert!(report.authorizes(&unsigned, &Demands::at_any_time()).is_err());
    serde_json::to_string(&report).expect("a report can be printed");
    if matches!(report.format(), Format::Receipt | Format::Jws | Format::Bundle) {
        assert_eq!(verifier.failures(&[evidence])[0].is_none(), report.valid());
    }
});
