//! Tests of the `.ttp` language and the trust primitives.
//!
//! A prefix from `t1_` to `t12_` is the number of a weakness in the protocol that the test shows
//! this crate avoids.

use ep_core::base::keys::SigningKey;
use ep_core::trust::primitives::Primitive;
use ep_core::trust::sealed::{SealedFormat, TrustedSigner, verify_receipts};
use ep_core::trust::{
    Attestations, Band, TrustError, TrustEvaluation, TrustFile, TrustQuery, parse_time,
};
use ep_core::{Json, object};
use serde_json::{Value, json};

use crate::{json as parse, secret};

const FILE: &str = r#"subject "bot" {}
subject "helper" {}
subject "last" {}
trust "bot" {
  issuer = ci
  score = 0.9
  issued_at = "2026-07-01T10:00:00Z"
  expires_at = "2026-07-01T18:00:00Z"
  decay { model = linear half_life = 2h minimum = 0.3 }
  scope = [orders.*, users.get]
}
proof "p" { subject = bot required_score = 0.7 mode = cleartext-dev freshness = 1h }
authority_context "c" { action = orders.ship resource = "order:*" requires = proof.p }
policy "all" { action = "*" require_trust = 0.5 }
delegation "d" { from = bot to = helper issuer = ci scope = [orders.ship] max_score = 0.6 expires_at = "2026-07-01T12:00:00Z" }
delegation "e" { from = helper to = last issuer = ci scope = ["*"] max_score = 1 expires_at = "2026-07-01T12:00:00Z" }
"#;

fn edited(old: &str, new: &str) -> String {
    assert!(FILE.contains(old), "{old}");
    FILE.replacen(old, new, 1)
}

#[track_caller]
fn fault(old: &str, new: &str) -> String {
    let TrustError { code, line, column, .. } = TrustFile::parse(&edited(old, new)).unwrap_err();
    format!("{code} {}:{}", line.unwrap(), column.unwrap())
}

fn evaluate(
    text: &str,
    subject: &str,
    time: &str,
    action: Option<&str>,
    resource: Option<&str>,
) -> TrustEvaluation {
    let at = parse_time(&format!("2026-07-01T{time}:00Z")).unwrap();
    TrustFile::parse(text)
        .unwrap()
        .evaluate(
            &TrustQuery { subject, at, issued_at: None, action, resource },
            &Attestations::new(),
        )
        .unwrap()
}

fn decision(text: &str, subject: &str, time: &str, action: &str) -> String {
    let found = evaluate(text, subject, time, Some(action), None);
    format!("{} {} {}", found.rule, found.effective_score, found.decision)
}

fn failures(primitive: Primitive, base: &Value, changes: Value) -> Vec<String> {
    let mut input = base.clone();
    changes.as_object().unwrap().iter().for_each(|(pointer, value)| {
        match input.pointer_mut(pointer) {
            Some(place) => *place = value.clone(),
            None => input[pointer.trim_start_matches('/')] = value.clone(),
        }
    });
    let output = primitive.run(&parse(&input.to_string()));
    output["failureReasons"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| each["code"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn t1_nothing_is_skipped_and_nothing_in_a_comment_is_live() {
    assert_eq!(fault("trust \"bot\"", "never trust \"bot\""), "SYNTAX_ERROR 4:1");
    assert_eq!(fault("subject \"last\" {}", "/* subject \"last\" {} */"), "SYNTAX_ERROR 3:1");
    assert_eq!(fault("[orders.*", &"[".repeat(100_000)), "SYNTAX_ERROR 10:18");
    assert_eq!(
        decision(&edited("[orders.*,", "[ // orders.*,\r"), "bot", "10:00", "orders.get"),
        "all 0 deny"
    );
}

#[test]
fn t2_t3_t4_a_slip_is_an_error_with_its_place() {
    for (old, new, expected) in [
        ("freshness", "freshnes", "UNKNOWN_FIELD 12:69"),
        ("score = 0.9", "score = 0.1 score = 0.9", "DUPLICATE 6:15"),
        ("subject \"last\"", "subject \"bot\"", "DUPLICATE 3:1"),
        ("score = 0.9", "score = 7", "INVALID_VALUE 6:11"),
        ("score = 0.9", "score = \"0.9\"", "INVALID_VALUE 6:11"),
        ("minimum = 0.3", "minimum = 0.95", "INVALID_VALUE 9:51"),
        ("2h", "0h", "INVALID_VALUE 9:38"),
        ("10:00:00Z", "10:00:00", "SYNTAX_ERROR 7:15"),
        ("T18", "T09", "INVALID_VALUE 8:16"),
        ("proof.p", "proof.q", "INVALID_REFERENCE 13:78"),
        ("issuer = ci\n  score = 0.9", "score = 7", "SYNTAX_ERROR 4:1"),
        ("require_trust = 0.5", "require_trust = 0.5 on_below = allow", "INVALID_VALUE 14:60"),
    ] {
        assert_eq!(fault(old, new), expected, "{new}");
    }
    assert_eq!(evaluate(FILE, "bot", "09:59", None, None).reason, "trust claim is not yet valid");
}

#[test]
fn t5_an_action_brings_in_scopes_issuers_contexts_and_delegations() {
    assert_eq!(decision(FILE, "bot", "12:00", "orders.ship"), "p 0 step-up");
    assert_eq!(
        evaluate(FILE, "bot", "12:00", Some("orders.ship"), Some("parcel:1")).effective_score,
        0.6
    );
    assert_eq!(decision(FILE, "bot", "10:00", "orders"), "all 0 deny");
    assert_eq!(
        decision(&edited("= 0.5", "= 0.5 allowed_issuers = [other]"), "bot", "10:00", "users.get"),
        "all 0 deny"
    );
    assert_eq!(decision(FILE, "helper", "10:00", "orders.ship"), "all 0.6 allow");
    assert_eq!(decision(FILE, "helper", "12:01", "orders.ship"), "all 0 deny");
    assert_eq!(decision(FILE, "last", "10:00", "orders.ship"), "all 0 deny");
    assert_eq!(
        decision(
            &edited("max_score = 0.6", "max_score = 0.6 transferable = true"),
            "last",
            "10:00",
            "orders.ship"
        ),
        "all 0.6 allow"
    );
    assert_eq!(
        decision(&edited("= 0.5", "= 0.5 on_below = throttle"), "bot", "18:01", "users.get"),
        "all 0 step-up"
    );
}

#[test]
fn t6_t7_a_primitives_input_is_typed() {
    let now = "2026-07-01T10:00:00Z";
    let delegation = json!({ "delegator": "a", "delegatee": "b", "scope": ["pay"], "amount": 1, "expiresAt": now, "currentTime": now, "requestedAction": "pay" });
    let decay = json!({ "initialTrust": 0.5, "decayConstant": 0.1, "elapsedSeconds": 1 });
    assert!(failures(Primitive::Delegation, &delegation, json!({})).is_empty());
    for (primitive, base, changes) in [
        (Primitive::Delegation, &delegation, json!({ "/expiresAt": "never" })),
        (Primitive::Delegation, &delegation, json!({ "/scope": "payroll" })),
        (Primitive::Delegation, &delegation, json!({ "/transitiveRequst": true })),
        (Primitive::Decay, &decay, json!({ "/elapsedSeconds": -1 })),
        (Primitive::Decay, &decay, json!({ "/riskTier": "extreme" })),
    ] {
        assert_eq!(failures(primitive, base, changes), ["INVALID_INPUT"]);
    }
}

#[test]
fn t9_a_chain_needs_its_root_its_action_and_every_link() {
    let link = |issuer, subject, amount| json!({ "issuer": issuer, "subject": subject, "amount": amount, "scope": ["pay"], "expiresAt": "2026-07-01T10:00:00Z", "transferable": true });
    let chain = json!({ "rootAuthority": "cfo", "requestedAction": "pay", "currentTime": "2026-07-01T10:00:00Z", "links": [link("cfo", "a", 0.8), link("a", "b", 0.5)] });
    let output = Primitive::Isnad.run(&parse(&chain.to_string()));
    assert_eq!(
        [&output["effectiveTrust"], &output["weakestLink"]["index"], &output["grade"]],
        [&json!(0.4), &json!(1), &json!("TRUST_ACCEPTED")]
    );
    for (changes, expected) in [
        (json!({ "/rootAuthority": null }), "INVALID_INPUT"),
        (json!({ "/attenuation": "none" }), "INVALID_INPUT"),
        (json!({ "/rootAuthority": "ceo" }), "ISNAD_ROOT_MISMATCH"),
        (json!({ "/links/1/issuer": "c" }), "ISNAD_BROKEN_LINK"),
        (json!({ "/links/1/subject": "cfo" }), "ISNAD_BROKEN_LINK"),
        (json!({ "/links/0/transferable": null }), "ISNAD_SCOPE_VIOLATION"),
        (json!({ "/links/1/expiresAt": "2026-07-01T09:59:59Z" }), "ISNAD_LINK_EXPIRED"),
        (json!({ "/maxLength": 1 }), "ISNAD_TOO_LONG"),
        (json!({ "/trustedAuthorities": ["cfo"] }), "ISNAD_UNTRUSTED_NARRATOR"),
        (json!({ "/minLinkTrust": 0.6 }), "ISNAD_WEAK_LINK"),
        (json!({ "/enforceMonotonic": true, "/links/1/amount": 0.9 }), "ISNAD_TRUST_AMPLIFIED"),
        (json!({ "/caller": "c" }), "ISNAD_UNBACKED_HANDOFF"),
    ] {
        assert_eq!(failures(Primitive::Isnad, &chain, changes), [expected]);
    }
}

#[test]
fn t10_the_bands_have_one_set_of_edges() {
    assert_eq!([0.8, 0.6, 0.35].map(Band::of), [Band::Degraded, Band::Warning, Band::Critical]);
}

#[test]
fn t8_t11_t12_a_receipt_loses_no_digit_needs_a_pin_and_a_head_shows_a_cut() {
    let (key, now) = (SigningKey::new(&secret(1)), parse_time("2026-07-01T10:00:00Z").unwrap());
    let seal = |prior: &Json, amount| {
        SealedFormat::Receipt.seal(object! { "amount": parse(amount), "issuedAt": &now, "priorReceiptHash": prior.clone() }, &key)
    };
    assert!(
        seal(&Json::Null, "0.1234567").is_err() && seal(&Json::Null, "9007199254740993").is_err()
    );
    let first = seal(&Json::Null, "0.123456").unwrap();
    let second = seal(first.get("receiptHash"), "1").unwrap();
    let (head, pinned, chain) = (
        second.get("receiptHash").as_parsed(),
        [TrustedSigner::of(&key.public_key())],
        [first, second],
    );
    let valid = |chain, pinned| verify_receipts(chain, pinned, head, now).valid;
    assert_eq!(
        [valid(&chain, &pinned), valid(&chain, &[]), valid(&chain[..1], &pinned)],
        [true, false, false]
    );
}
