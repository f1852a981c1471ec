//! Fuzzes the JSON parser. What it accepts must also be JSON to `serde_json`, and its canonical
//! text must parse to the same value.
#![no_main]

use ep_core::Json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(value) = Json::parse(text) else { return };
    serde_json::from_str::<serde::de::IgnoredAny>(text).expect("only JSON is accepted");
    assert_eq!(Json::parse(&value.canonical()).as_ref(), Ok(&value));
    if let Some(signed) = value.signed_text() {
        let theirs = serde_json::from_str::<Json>(&signed).expect("the profile is plain JSON");
        assert_eq!(theirs.canonical(), signed);
    }
});
