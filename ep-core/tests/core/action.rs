//! Tests of an action's signed form, secret arguments and size limits.

use std::collections::{BTreeMap, HashSet};

use ep_core::base::action::{MAX_BYTES, MAX_DEPTH, Parameters, SecretPath, Secrets};
use ep_core::{Action, Digest, Json};

use crate::{assert_mentions, json, secret};

fn encode(args: &str, secrets: &[&str]) -> Parameters {
    let paths = Vec::<SecretPath>::from_iter(secrets.iter().map(|path| path.parse().unwrap()));
    let secrets = Secrets { paths: paths.iter().collect(), ..Secrets::default() };
    secrets.hide(&json(args), &secret(1)).0
}

fn signed_form(parameters: &Parameters) -> Json {
    Json::from_serialize(parameters).unwrap()
}

#[test]
fn different_arguments_never_share_a_signed_form() {
    let all = [
        "12.5",
        r#""12.5""#,
        r#"{"@number": "12.5"}"#,
        r#"{"@@number": "12.5"}"#,
        r#"{"@number": 12.5}"#,
        r#"{"@secret": "00"}"#,
        "1152921504606846976",
        "1152921504606846977",
        "18446744073709551616",
        "18446744073709551617",
        "1e-7",
        "1",
        "1.0000000000000000001",
        "[1]",
        r#"{"@": 1, "?": 2, "A": 3, "@a": 4}"#,
        "null",
    ];
    let mut digests = HashSet::new();
    for args in all {
        let parameters = encode(args, &[]);
        let form = signed_form(&parameters);
        assert_eq!(form.in_profile().as_deref(), Ok(&form), "{args} is outside the profile");
        assert!(digests.insert(Digest::of_json(&form)), "{args} collides");
        assert_eq!(
            Vec::from_iter(all.into_iter().filter(|other| parameters.matches(&json(other), None))),
            [args]
        );
        assert_eq!(json(&parameters.to_string()), json(args), "what is shown is what was asked");
    }
}

#[test]
fn order_and_spelling_do_not_matter() {
    let typed = Action::new("pay", &BTreeMap::from([("amount", 40.0), ("fee", 1e-7)])).unwrap();
    assert_eq!(typed, Action::parse("pay", r#"{"fee": 0.0000001, "amount": 40.00}"#).unwrap());
}

#[test]
fn a_secret_is_hidden_wherever_its_path_could_mean() {
    let args = r#"{"card": {"number": "S1", "name": "Ada"}, "cards": [{"cvv": "S2"}, {"cvv": 3.5}],
                   "a.b": "S3", "keys": ["open", "S4"], "token": {"any": ["S5"]}, "cardinal": "open"}"#;
    let parameters =
        encode(args, &["card.number", "cards.cvv", "a.b", "keys.1", "token", "absent.path"]);
    assert_eq!(
        parameters.to_string(),
        r#"{"a.b": <secret>, "card": {"name": "Ada", "number": <secret>}, "cardinal": "open", "#
            .to_owned()
            + r#""cards": [{"cvv": <secret>}, {"cvv": <secret>}], "keys": ["open", <secret>], "token": <secret>}"#
    );
    assert!(!signed_form(&parameters).to_string().contains('S'));
    assert!(parameters.matches(&json(args), Some(&secret(1))));
    assert!(!parameters.matches(&json(args), Some(&secret(2))));
    assert!(!parameters.matches(&json(args), None));
    assert!(!parameters.matches(&json(&args.replace("S2", "S9")), Some(&secret(1))));
}

#[test]
fn limits_are_stated_when_they_are_passed() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(Action::parse("a", &nested(MAX_DEPTH)).is_ok());
    assert_mentions(
        Action::parse("a", &nested(MAX_DEPTH + 1)).unwrap_err(),
        "nested 49 deep; the limit is 48",
    );
    assert!(Action::new("a", &"x".repeat(MAX_BYTES - 2)).is_ok());
    assert_mentions(
        Action::new("a", &"x".repeat(MAX_BYTES - 1)).unwrap_err(),
        "the limit is 1048576",
    );
}

#[test]
fn a_value_without_a_json_form_is_named_and_not_turned_into_null() {
    let args = BTreeMap::from([("amounts", vec![None, Some(f64::NAN)])]);
    assert_mentions(
        Action::new("pay", &args).unwrap_err(),
        "arguments: \"amounts\": 1: NaN has no JSON form",
    );
}

#[test]
fn an_awkward_action_has_the_digest_that_the_bindings_give() {
    let args = serde_json::json!({ "\u{10000}": 1e-7, "\u{ffff}": 1_u64 << 60, "\u{1f600}": [] });
    let digest = Action::new("pay", &args).unwrap().digest();
    assert_eq!(format!("{digest}\n"), include_str!("../../../tests/bindings/digest.txt"));
}
