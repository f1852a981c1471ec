//! Tests of the hashed bytes of commits and handshakes, and of delegation amounts and scopes.

use ep_core::base::grant::{Amount, ScopeToken};
use ep_core::handshake::{Binding, HandshakeSubject, Role};
use ep_core::{Digest, Timestamp};

use crate::{assert_mentions, json};

#[test]
fn a_handshakes_hashes_are_the_protocols_known_answers() {
    let subject = HandshakeSubject {
        policy_id: "p1".to_owned(),
        action_type: "install".parse().ok(),
        ..HandshakeSubject::default()
    };
    let (alice, agent, any) = ("alice".parse().unwrap(), "agent".parse().unwrap(), Digest([0; 32]));
    let parties = [(Role::Verifier, &alice), (Role::Initiator, &agent)];
    let binding =
        Binding::new(&subject, parties, &json("{}"), any, any, Timestamp::from_millis(0)).unwrap();
    assert_eq!(
        [subject.action_hash(), binding.party_set_hash, binding.context_hash],
        [
            "aa231324166184b8e4eaca01ca5d1b4d5e89862672d94c83678f794d94458a51",
            "10ccdda06e5145786dc240ed10695f36c25a64213726b04cae8564af554ea12e",
            "930fffff40f12ea227fdc3fa5165c37c787eb1f4c7fa348ceaa62c7c2efd79f0",
        ]
    );
}

#[test]
fn the_normal_form_is_what_javascript_writes() {
    let normal = |text| json(text).normal_text();
    let mixed =
        r#"{"b": "e\u0301", "10": 0.5, "9": [1e3, 0.000001], "09": null, "!": 1, "4294967295": 2}"#;
    assert_eq!(
        normal(mixed).unwrap(),
        r#"{"9":[1000,0.000001],"10":0.5,"!":1,"09":null,"4294967295":2,"b":"é"}"#
    );
    assert_mentions(normal(r#"{"e\u0301": 1, "\u00e9": 2}"#).unwrap_err(), "two names");
    for unportable in ["1e-7", "9007199254740993", "0.1000000000000000001", "1e400"] {
        assert_mentions(normal(unportable).unwrap_err(), "as text");
    }
}

#[test]
fn amounts_are_exact_from_the_smallest_to_the_largest() {
    let amount = |text: &str| text.parse::<Amount>();
    let (least, most) = ("0.000000000000000001", "99999999999999999999.999999999999999999");
    for text in ["0", "100", "19.99", least, most] {
        assert_eq!(amount(text).unwrap().to_string(), text);
    }
    assert_eq!(amount("0.1").unwrap().plus(amount("0.20").unwrap()), amount("0.3").unwrap());
    assert_eq!(amount(most).unwrap().plus(amount(most).unwrap()), amount(most).unwrap());
    let too_long = "9".repeat(60);
    for text in [
        "",
        "-0",
        "1.",
        ".5",
        "01",
        "1e2",
        " 1",
        "0.0000000000000000001",
        "100000000000000000000",
        &too_long,
    ] {
        assert!(amount(text).is_err(), "{text}");
    }
}

#[test]
fn the_tokens_that_are_looked_up_for_an_action_are_those_that_cover_it() {
    let looked_up = Vec::from_iter(ScopeToken::covering(&"a.b.c".parse().unwrap()));
    assert_eq!(looked_up, ["a.b.c", "a.b.c.*", "a.b.*", "a.*", "*"]);
    for token in
        ["a.b.c", "a.b.c.*", "a.b.*", "a.*", "*", "a", "a.b", "a.b.c.d", "a.b.cd", "ab.*", "b.*"]
    {
        let covers = token.parse::<ScopeToken>().unwrap().covers("a.b.c");
        assert_eq!(covers, looked_up.contains(&token.to_owned()), "{token}");
    }
}
