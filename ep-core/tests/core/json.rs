//! Tests of the JSON parser, canonical text and exact numbers.

use ep_core::Json;

use crate::{assert_mentions, json};

#[test]
fn malformed_text_is_refused_with_its_cause_and_place() {
    for (text, words) in [
        ("", "line 1, column 1: expected a JSON value, but the text ends"),
        ("\u{feff}{}", "found \"\\u{FEFF}\""),
        ("{\n  \"a\": 1,\n}", "line 3, column 1: expected a name"),
        ("[1,]", "column 4: expected a JSON value"),
        ("[,1]", "expected a JSON value"),
        ("[1 2]", "expected `,` or `]`"),
        ("{} x", "expected the end of the text"),
        ("{\"a\" 1}", "expected `:`"),
        (r#"{"a":1,"\u0061":2}"#, "two members named \"a\""),
        (r#""\ud800""#, "unpaired surrogate"),
        (r#""\udc00""#, "unpaired surrogate"),
        (r#""\ud800\u0041""#, "unpaired surrogate"),
        (r#""\u+123""#, "four hexadecimal digits"),
        (r#""\u12é""#, "four hexadecimal digits"),
        (r#""\x""#, "expected an escape"),
        ("\"a\nb\"", "expected a closing quote"),
        ("01", "cannot begin with a zero"),
        ("1.", "expected a digit"),
        ("+1", "expected a JSON value"),
        ("NaN", "expected a JSON value"),
        ("1e99999999999999999999", "more than nine digits"),
        ("// no\n1", "expected a JSON value"),
    ] {
        assert_mentions(Json::parse(text).unwrap_err(), words);
    }
}

#[test]
fn nesting_stops_at_64() {
    let nested = |depth: usize| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(json(&nested(64)).depth(), 64);
    assert_mentions(Json::parse(&nested(65)).unwrap_err(), "more than 64 deep");
    assert_mentions(Json::parse(&"[".repeat(1 << 20)).unwrap_err(), "more than 64 deep");
}

#[test]
fn canonical_text_sorts_by_utf16_and_escapes_little() {
    let text = r#"{ "\uff5e": 1, "😀": 2, "9": [ ], "10": "\u001f\b\/\u007f\u2028", "": null }"#;
    assert_eq!(
        json(text).to_string(),
        "{\"\":null,\"10\":\"\\u001f\\b/\u{7f}\u{2028}\",\"9\":[],\"😀\":2,\"～\":1}"
    );
}

#[test]
fn a_number_has_one_spelling_and_is_never_rounded() {
    for (spellings, canonical) in [
        (&["40", "40.0", "4e1", "4.000E+1", "400e-1"][..], "40"),
        (&["0", "-0", "-0.0", "0e999999999999"], "0"),
        (&["12.50", "125e-1"], "12.5"),
        (&["1e-7", "0.00000010"], "0.0000001"),
        (&["18446744073709551617", "1.8446744073709551617e19"], "18446744073709551617"),
        (&["-1.5e400", "-15e399"], "-15e399"),
        (&["0.1e-40"], "1e-41"),
    ] {
        for spelling in spellings {
            assert_eq!(json(spelling).to_string(), canonical);
            assert_eq!(json(spelling), json(canonical));
        }
    }
}

#[test]
fn the_profile_admits_only_what_reads_as_a_safe_integer() {
    for (text, integer) in
        [("9007199254740991", "9007199254740991"), ("1.0000000000000000001", "1"), ("1e-400", "0")]
    {
        assert_eq!(json(text).in_profile().unwrap().to_string(), integer);
    }
    for text in ["9007199254740992", "-9007199254740992", "1.5", "1e21", "1e400"] {
        let error = json(&format!(r#"{{"a": [0, {text}]}}"#)).in_profile().unwrap_err();
        assert_mentions(error, "\"a\": 1: a signed number must be an integer");
    }
}

#[test]
fn serde_carries_numbers_exactly() {
    let exact = json(r#"{"big":18446744073709551617,"small":0.1000000000000000000001}"#);
    let text = serde_json::to_string(&exact).unwrap();
    assert_eq!(text, exact.to_string());
    assert_mentions(serde_json::from_str::<Json>(&text).unwrap_err(), "numbers are integers");
    let stored = json(r#"{"a":[-1,true,null,{"$serde_json::private::RawValue":"1"}]}"#);
    assert_eq!(serde_json::from_str::<Json>(&stored.to_string()).unwrap(), stored);
    assert_mentions(stored.to_typed::<serde_json::Value>().unwrap_err(), "reserves names");
    assert_eq!(Json::from_serialize(&u128::MAX).unwrap().to_string(), u128::MAX.to_string());
}

/// `serde_json` is the oracle for valid JSON, except that it accepts duplicate names and cannot
/// read 1e400.
#[test]
fn mutated_text_gets_the_same_verdict_as_from_serde_json() {
    let sample = r#"{"a":[1,-2.5e3,true,null],"b":{"c":"\u00e9\ud83d\ude00\n","":0},"é":"x"}"#;
    let alphabet = Vec::from_iter("{}[]\",:\\u0123456789deE+-. \ntfn\u{1}é".chars());
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let mut characters = Vec::from_iter(sample.chars());
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..characters.len());
            characters.splice(
                at..at + rng.usize(0..2),
                rng.bool().then(|| alphabet[rng.usize(..alphabet.len())]),
            );
        }
        let text = String::from_iter(characters);
        match (Json::parse(&text), serde_json::from_str::<serde_json::Value>(&text)) {
            (Ok(ours), Ok(_)) => {
                accepted += 1;
                assert_eq!(json(&ours.to_string()), ours);
            }
            (Err(_), Err(_)) => {}
            (Err(error), Ok(_)) => assert_mentions(error, "two members"),
            (Ok(_), Err(error)) => assert_mentions(error, "out of range"),
        }
    }
    assert!(accepted > 2000, "{accepted}");
}
