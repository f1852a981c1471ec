//! Tests that `Policy::parse_checked` gives the same policy as `Policy::parse`.

use ep_core::base::action::{BoundAction, Command};
use ep_core::policy::{Decision, Policy, Standings};
use ep_core::{Action, Json};

use crate::assert_mentions;
use crate::model::{NOW, bind};

const POLICY: &str = r#"
    [[rule]]
    action = "pay"
    when = 'args.amount <= 100 && args.to.matches("^acct_[0-9]+$")'
    decision = "allow"
    once = "args.id"
    secret = ["card.number"]
    [[rule]]
    action = "pay"
    when = "has(args.card.numbers) || args.amount > 1000"
    decision = "deny"
    [[rule]]
    action = "pay.*"
    counterparty = "args.to"
    when = "trust.score < 50"
    decision = "signoff"
    quorum = 2
    [[rule]]
    action = "*"
    when = 'action.endsWith(".drop")'
    decision = "deny"
    [[rule]]
    action = "run"
    when = "command != null"
    decision = "allow"
    [[rule]]
    action = "read"
    when = "true"
    decision = "allow"
"#;

fn bound(policy: &Policy, action: &Action) -> BoundAction {
    bind(action, "bot", Some(policy), 0)
}

#[test]
fn a_checked_text_gives_the_same_verdicts_and_secrets() {
    let command = Command { argv: vec!["ls".into()], cwd: "/".into(), files: Vec::new() };
    let action = |name, args| Action::parse(name, args).unwrap();
    let small = r#"{"id": 7, "amount": 5, "to": "acct_1", "card": {"number": "4242"}}"#;
    let cases = [
        (action("pay", small), Decision::Allow),
        (action("PAY", small), Decision::Signoff),
        (action("pay", r#"{"amount": 5, "to": "acct_1", "card": {}}"#), Decision::Signoff),
        (action("pay", r#"{"id": 7, "amount": 5, "to": "x", "card": {}}"#), Decision::Signoff),
        (action("pay", r#"{"id": 7, "amount": 5, "card": {"numbers": 2}}"#), Decision::Deny),
        (action("pay", r#"{"id": 7, "amount": "5", "card": {}}"#), Decision::Deny),
        (action("pay.out", r#"{"to": "shop"}"#), Decision::Signoff),
        (action("table.drop", "{}"), Decision::Deny),
        (action("run", "{}").run_as(command.clone()).unwrap(), Decision::Allow),
        (action("read", "{}").run_as(command).unwrap(), Decision::Signoff),
    ];
    let full = Policy::parse(POLICY).unwrap();
    // Each question goes to a new policy, so that it is the first to need the expressions.
    let checked = || Policy::parse_checked(POLICY).unwrap();
    for (action, decision) in cases {
        let expected = bound(&full, &action);
        assert_eq!(bound(&checked(), &action), expected);
        assert!(!expected.to_json().to_string().contains("\"4242\""));

        let secrets = |policy: &Policy| format!("{:?}", policy.secrets(action.name()));
        assert_eq!(secrets(&checked()), secrets(&full));

        let counterparties = |policy: &Policy| policy.counterparties(&expected, NOW, &|| false);
        assert_eq!(counterparties(&checked()), counterparties(&full));

        let verdict = |policy: &Policy| policy.decide(&expected, &Standings::new(), NOW, &|| false);
        assert_eq!(verdict(&checked()), verdict(&full));
        assert_eq!(verdict(&full).decision, decision, "{expected:?}");
    }
    let changes = full.changes_to(&checked());
    assert!(changes.added.is_empty() && changes.removed.is_empty(), "{changes:?}");
}

#[test]
fn an_invalid_expression_is_unreadable_in_full_and_never_allows_when_trusted() {
    let allow = "[[rule]]\naction = 'pay'\ndecision = 'allow'\n";
    let cases = [
        (format!("{allow}when = 'args.('"), Decision::Signoff),
        (format!("{allow}once = 'args.('"), Decision::Signoff),
        (format!("{allow}[[rule]]\naction = '*'\ndecision = 'deny'\nwhen = 'x'"), Decision::Deny),
    ];
    for (text, decision) in cases {
        assert_mentions(Policy::parse(&text).unwrap_err(), "line");
        let policy = Policy::parse_checked(&text).unwrap();
        let action = bound(&policy, &Action::parse("pay", "{}").unwrap());
        let verdict = policy.decide(&action, &Standings::new(), NOW, &|| false);
        assert_eq!(verdict.decision, decision, "{text}");
        assert_mentions(format!("{:?}", verdict.findings), "cannot be compiled");
    }
}

#[test]
fn a_deep_expression_compiles_on_first_use_on_a_small_stack() {
    let when = format!("{}true{}", "(".repeat(20), ")".repeat(20));
    let text = format!("[[rule]]\naction = 'pay'\ndecision = 'allow'\nwhen = '{when}'");
    let decide = move || {
        Policy::parse(&text).unwrap();
        let policy = Policy::parse_checked(&text).unwrap();
        let action = bound(&policy, &Action::parse("pay", "{}").unwrap());
        policy.decide(&action, &Standings::new(), NOW, &|| false).decision
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(decide).unwrap();
    assert_eq!(thread.join().unwrap(), Decision::Allow);
}

#[test]
fn the_hash_of_a_text_is_that_of_its_policy() {
    let expected = ep_core::Digest::of(Json::from(POLICY).to_string());
    assert_eq!(Policy::hash_of(POLICY), expected);
    assert_eq!(Policy::parse(POLICY).unwrap().hash(), expected);
    assert_eq!(Policy::parse_checked(POLICY).unwrap().hash(), expected);
}
