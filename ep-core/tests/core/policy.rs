//! Tests of parsing policies, matching rules and evaluating conditions.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use ep_core::base::action::Command;
use ep_core::gate::GateKey;
use ep_core::policy::{Decision, Policy, Verdict};
use ep_core::{Action, InputError, RequestId, Timestamp};

use crate::{assert_mentions, secret};

fn try_decide(policy: &str, action: &Action) -> Result<Verdict, InputError> {
    let (policy, time) = (Policy::parse(policy)?, Timestamp::from_millis(0));
    let id = RequestId::new(time, [0; 10]);
    let bound = GateKey::new(secret(1)).bind(action, &"bot".parse()?, Some(&policy), id, time)?;
    // Simulate a timeout after a thousand evaluation steps.
    let steps = AtomicUsize::new(0);
    Ok(policy.decide(&bound, &Default::default(), time, &|| {
        steps.fetch_add(1, Ordering::Relaxed) > 1000
    }))
}

fn decide(policy: &str, name: &str, args: &str) -> Verdict {
    try_decide(policy, &Action::parse(name, args).unwrap()).unwrap()
}

fn rule(decision: &str, extra: &str) -> String {
    format!("[[rule]]\naction = 'pay'\ndecision = '{decision}'\n{extra}\n")
}

/// Returns the value of the condition `when`, or `None` if it cannot be evaluated. The result is
/// inferred from whether an allow rule and a deny rule match.
fn evaluate(when: &str, args: &str) -> Option<bool> {
    let secret = if args.contains("card") { "secret = ['card.number']" } else { "" };
    let extra = format!("when = '{when}'\n{secret}");
    let matches =
        |decision| decide(&rule(decision, &extra), "pay", args).decision != Decision::Signoff;
    match (matches("allow"), matches("deny")) {
        (false, true) => None,
        (allows, denies) if allows == denies => Some(allows),
        _ => panic!("{when} matches an allow rule but not a deny rule"),
    }
}

const EXAMPLE: &str = r#"
    [approvers]
    finance = ["dana@acme.example", "lee@acme.example"]
    [default]
    approvers = "finance"
    expires = "2h"
    [[rule]]
    name = "small refunds"
    action = "payments.refund"
    when = "args.amount > 0 && args.amount <= 500"
    decision = "allow"
    [[rule]]
    action = "payments.*"
    when = "args.amount >= 50000"
    decision = "signoff"
    quorum = 2
    expires = "1d"
    [[rule]]
    action = "*"
    when = "has(args.to) && args.to == 'mallory'"
    decision = "deny"
"#;

#[test]
fn the_strictest_matching_rule_wins() {
    for (name, args, decision, quorum, hours) in [
        ("payments.refund", r#"{"amount": 40}"#, Decision::Allow, None, 2),
        ("payments.refund", r#"{"amount": 12.5}"#, Decision::Allow, None, 2),
        ("payments.refund", r#"{"amount": 40, "to": "mallory"}"#, Decision::Deny, None, 2),
        ("payments.refund", r#"{"amount": 501}"#, Decision::Signoff, Some(1), 2),
        ("payments.refund", r#"{"amount": 50000}"#, Decision::Signoff, Some(2), 24),
        ("payments.refund", r#"{"amount": "40"}"#, Decision::Signoff, Some(2), 24),
        ("paymentsX", r#"{"amount": 50000}"#, Decision::Signoff, Some(1), 2),
    ] {
        let verdict = decide(EXAMPLE, name, args);
        let found = (
            verdict.decision,
            verdict.requirements.first().map(|people| people.quorum),
            verdict.expires,
        );
        assert_eq!(found, (decision, quorum, Duration::from_hours(hours)), "{name} {args}");
        assert!(
            verdict.requirements.iter().all(|people| people.approvers.as_ref().unwrap().len() == 2)
        );
    }
}

#[test]
fn no_rules_means_any_one_approver() {
    let verdict = decide("", "anything", "null");
    assert_eq!(verdict.requirements[0].to_string(), "any enrolled approver");
    assert_eq!(decide("[default]\ndecision = 'deny'", "anything", "null").decision, Decision::Deny);
}

#[test]
fn conditions_see_exact_numbers_or_none() {
    for (when, args, expected) in [
        ("args.n * 2 == 80", r#"{"n": 40.0}"#, Some(true)),
        ("args.n <= 500", r#"{"n": 500.01}"#, Some(false)),
        ("args.n <= 500", r#"{"n": 500.000000000000000001}"#, None),
        ("args.n > 0", r#"{"n": 1e-400}"#, None),
        ("args.n > 0", r#"{"n": 1e400}"#, None),
        ("args.n == 1152921504606846976", r#"{"n": 1152921504606846977}"#, Some(false)),
        ("args.n > 0", r#"{"n": 18446744073709551615}"#, Some(true)),
        ("args.n > 0", r#"{"n": 1, "other": 1e400}"#, Some(true)),
        ("args.n + 1 > 0", r#"{"n": 9223372036854775807}"#, None),
        ("-args.n > 0", r#"{"n": -9223372036854775808}"#, None),
        ("1 / args.n > 0", r#"{"n": 0}"#, None),
        ("args.n <= 500", r#"{"n": null}"#, None),
        ("args.n <= 500", r#"{"n": true}"#, None),
        ("args.n <= 500", "{}", None),
        ("args.n", r#"{"n": 1}"#, None),
        ("args.all(n, n < 3)", "[1, 2.5]", Some(true)),
        ("type(args) == string && args.lowerAscii().matches(\"^a+$\")", r#""AA""#, Some(true)),
        ("action == \"pay\" && agent == \"bot\"", "{}", Some(true)),
        ("command.argv[0] == \"ls\"", "{}", None),
        ("command == null", "{}", Some(true)),
    ] {
        assert_eq!(evaluate(when, args), expected, "{when} on {args}");
    }
}

#[test]
fn values_of_different_types_cannot_be_compared() {
    for (when, x, expected) in [
        ("args.x == true", r#""true""#, None),
        ("args.x == true", "1", None),
        ("args.x == true", "false", Some(false)),
        ("args.x != false", "0", None),
        ("1 == args.x", r#""1""#, None),
        ("args.x == 1", "1.0", Some(true)),
        ("args.x == 1u", "1.5", Some(false)),
        ("args.x == \"prod\"", r#"["prod"]"#, None),
        ("args.x == true", "null", Some(false)),
        ("args.x != null", "[]", Some(true)),
        ("args.x in [1, 2]", r#""1""#, None),
        ("args.x in [1, 2]", "3", Some(false)),
        ("args.x in [1, null]", "3", Some(false)),
        ("args.x in [1, \"a\"]", r#""a""#, Some(true)),
        ("args.x in [1, \"a\"]", r#""1""#, None),
        ("args.x in []", "1", Some(false)),
        ("args.x in {1: 0}", r#""1""#, None),
        ("args.x in {\"a\": 0}", r#""b""#, Some(false)),
        ("\"a\" in args.x", r#"[["a"]]"#, None),
        ("\"a\" in args.x", r#""[\"a\"]""#, None),
        ("args.x == [1, 2]", r#"["1", 2]"#, None),
        ("args.x == [1, 2]", r#"["1", 3]"#, Some(false)),
        ("args.x == [1, 2]", "[1, 2.0]", Some(true)),
        ("args.x == {\"a\": true}", r#"{"a": "true"}"#, None),
        ("args.x == {\"a\": true}", r#"{"b": true}"#, Some(false)),
        ("args.x == {\"a\": true}", r#"{"a": true}"#, Some(true)),
        ("args.x.exists(each, each == 1)", r#"[0, "1"]"#, None),
        ("args.?x.orValue(false) == true", r#""yes""#, None),
        ("args.?x == true", "true", None),
        ("args.x.?a == args.x.?b", r#"{"a": 1, "b": "1"}"#, None),
        ("args.x.?a == args.x.?b", r#"{"a": 1}"#, Some(false)),
        ("has(args.x.force)", r#""{\"force\": true}""#, None),
        ("args.x.?force.orValue(false)", r#""{\"force\": true}""#, None),
        ("has(args.x.force)", "{}", Some(false)),
        ("has(args.x.force) && args.x.force", r#"{"Force": true}"#, None),
        ("args.x.force", r#"{"force": false, "FORCE": true}"#, None),
        ("\"force\" in args.x", r#"{"Force": true}"#, None),
        ("args.x.exists(each, has(each.force))", r#"[{"Force": true}]"#, None),
        ("action == \"PAY\"", "1", None),
        ("action.endsWith(\"AY\")", "1", None),
        ("action in [\"PAY\", \"pay\"]", "1", Some(true)),
        ("action != \"other\" && args.x == \"P\"", r#""P""#, Some(true)),
        ("args.x.a == args.x.A", r#"{"a": 1, "A": 1}"#, Some(true)),
        ("type(args.x) == bool && args.x == true", r#""true""#, Some(false)),
        ("args.x.matches(\"^1$\")", "1", None),
        ("matches(args.x, \"^1$\")", r#""1""#, Some(true)),
    ] {
        assert_eq!(evaluate(when, &format!(r#"{{"x": {x}}}"#)), expected, "{when} on {x}");
    }
}

#[test]
fn a_strict_rule_matches_a_name_in_any_case_and_an_allow_rule_only_in_its_own() {
    let policy = rule("allow", "")
        + "[[rule]]\naction = 'db.*'\ndecision = 'deny'\n"
        + "[[rule]]\naction = 'Stra\u{df}e'\ndecision = 'deny'\n";
    for name in ["db.drop", "DB.Drop", "\u{ff44}b.drop", "STRASSE"] {
        assert_eq!(decide(&policy, name, "{}").decision, Decision::Deny, "{name}");
    }
    assert_eq!(decide(&policy, "Pay", "{}").decision, Decision::Signoff);
}

#[test]
fn no_way_of_reading_a_secret_can_be_evaluated() {
    let args = r#"{"card": {"number": "4111", "name": "Ada"}, "k": "card"}"#;
    for when in [
        "args.card.number == \"4111\"",
        "args.card.number != \"4111\"",
        "args.card.number == null",
        "args[\"card\"][\"number\"] == null",
        ".args.card.number == null",
        "args[args.k].number == null",
        "[args].exists(a, a.card.number == null)",
        "{\"x\": args.card}.x.number == null",
        "args.card.all(key, args.card[key] != \"4111\")",
        "dyn(args).card.number == null",
    ] {
        assert_eq!(evaluate(when, args), None, "{when}");
    }
    assert_eq!(evaluate("has(args.card) && args.card.name == \"Ada\"", args), Some(true));
    assert_eq!(evaluate("has(args.card.number.prefix)", args), None);
}

#[test]
fn a_condition_that_runs_out_of_time_cannot_be_evaluated() {
    let list = |length| format!("[{}]", vec!["1"; length].join(","));
    assert_eq!(evaluate("args.all(n, n in args)", &list(900)), Some(true));
    assert_eq!(evaluate("args.all(n, n in args) || true", &list(1100)), None);
}

#[test]
fn a_finding_quotes_the_policy_and_never_an_argument() {
    let policy = rule("deny", "when = 'args.amount > {\"acme\": 5}[args.payee]'");
    let finding = |args| decide(&policy, "pay", args).findings[0].to_string();
    assert_mentions(finding(r#"{"payee": "acme"}"#), "reads \"amount\", which is missing");
    assert!(!finding(r#"{"amount": 1, "payee": "Private Name"}"#).contains("Private"));
}

#[test]
fn once_and_secret_hold_whatever_the_condition() {
    let policy =
        rule("allow", "") + &rule("deny", "when = 'false'\nonce = 'args.id'\nsecret = ['pin']");
    assert_eq!(
        decide(&policy, "pay", r#"{"id": 12}"#).once,
        decide(&policy, "pay", r#"{"id": "12"}"#).once
    );
    assert_eq!(decide(&policy, "pay", r#"{"id": [12.50, "a"]}"#).once, [r#"["12.5","a"]"#]);
    for args in ["{}", r#"{"id": null}"#, r#"{"id": {}}"#] {
        assert_eq!(decide(&policy, "pay", args).decision, Decision::Signoff, "{args}");
    }
    assert_eq!(
        Policy::parse(&policy).unwrap().secrets(&"pay".parse().unwrap()).paths,
        [&"pin".parse().unwrap()]
    );
    assert_eq!(decide(&rule("deny", "once = 'args.id'"), "pay", "{}").decision, Decision::Deny);
}

#[test]
fn repeatable_needs_every_matching_rule_to_say_so() {
    let broad = "[[rule]]\naction = '*'\ndecision = 'allow'\nrepeatable = true\n";
    assert!(decide(broad, "pay", "{}").repeatable);
    assert!(!decide(&(broad.to_owned() + &rule("signoff", "")), "pay", "{}").repeatable);
    assert!(!decide("", "pay", "{}").repeatable);
}

#[test]
fn administration_needs_a_person_and_only_its_own_rules_reach_it() {
    for (pattern, decision) in [("*", "deny"), ("*", "allow"), ("ep.admin.*", "allow")] {
        let policy = format!("[[rule]]\naction = '{pattern}'\ndecision = '{decision}'");
        assert_eq!(decide(&policy, "ep.admin.enrol", "{}").decision, Decision::Signoff);
    }
    let two = "[[rule]]\naction = 'ep.admin.*'\ndecision = 'signoff'\nquorum = 2";
    assert_eq!(decide(two, "ep.admin.enrol", "{}").requirements[0].quorum, 2);
}

#[test]
fn a_command_can_be_matched_and_may_not_show_a_secret() {
    let policy = rule(
        "allow",
        "when = 'command.argv[0] == \"./pay\" && command.cwd == \"/srv\"'\nsecret = ['card']",
    );
    let run = |word: &str| {
        let command = Command {
            argv: vec!["./pay".to_owned(), word.to_owned()],
            cwd: "/srv".to_owned(),
            files: Vec::new(),
        };
        try_decide(
            &policy,
            &Action::parse("pay", r#"{"card": {"n": 41110000}}"#).unwrap().run_as(command).unwrap(),
        )
    };
    assert_eq!(run("--now").unwrap().decision, Decision::Allow);
    assert_mentions(
        run("--card=41110000").unwrap_err(),
        "a secret argument is also in the command",
    );
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, words) in [
        (rule("allow", "whn = 'true'"), "line 4, column 1: unknown field `whn`"),
        (rule("permit", ""), "line 3, column 12: unknown variant `permit`"),
        (rule("allow", "when = 'args.n >'"), "line 4, column 8: at character 9 of this CEL"),
        (rule("allow", "when = 'amount > 1'"), "line 4, column 8: `amount` is not defined"),
        (rule("allow", "when = 'args.s.startswith(\"a\")'"), "there is no function `startswith`"),
        (rule("deny", "when = 'args.s.matches(\"(?=a)\")'"), "line 4, column 8: the pattern"),
        (rule("deny", "when = 'args.n + 1'"), "line 4, column 8: a condition must give true or"),
        (rule("deny", "when = '\"true\"'"), "must give true or false"),
        (rule("deny", "when = 'args.a && size(args.b)'"), "must give true or false"),
        (rule("deny", "when = 'args.a.filter(x, x > 1)'"), "must give true or false"),
        (rule("deny", "when = 'command.argv[0]'"), "must give true or false"),
        ("[[rule]]\naction = 'a, b'\ndecision = 'deny'".to_owned(), "one rule for each action"),
        ("[[rule]]\naction = 'a.x b.y'\ndecision = 'deny'".to_owned(), "one rule for each action"),
        (rule("allow", "quorum = 2"), "need decision = \"signoff\""),
        (
            rule("signoff", "approvers = 'finance'"),
            "line 4, column 13: [approvers] has no group \"finance\"",
        ),
        (
            rule("signoff", "approvers = ['a', 'A']\nquorum = 2"),
            "line 5, column 10: a quorum of 2 can never be met",
        ),
        (rule("signoff", "approvers = []"), "can never be met"),
        (rule("signoff", "approvers = ['a b']"), "an approver's id"),
        (rule("signoff", "quorum = 0"), "a quorum is from 1 to 32"),
        (rule("signoff", "expires = 'soon'"), "line 4, column 11: `expires` is a time"),
        (rule("signoff", "expires = '-1h'"), "`expires` is a time"),
        (rule("allow", "secret = ['args.card']"), "leaves out `args.`"),
        (rule("allow", "secret = ['cards[0]']"), "a path such as"),
        ("[[rule]]\naction = 'pay*'\ndecision = 'deny'".to_owned(), "is not a name"),
        ("[[rule]]\naction = 'pay'".to_owned(), "missing field `decision`"),
        ("[[rules]]".to_owned(), "unknown field `rules`"),
        ("[default]\ndecision = 'allow'".to_owned(), "line 2, column 12: the default is"),
        ("a = \"".to_owned(), "line 1"),
    ] {
        assert_mentions(Policy::parse(&text).unwrap_err(), words);
    }
}

#[test]
fn a_huge_expression_is_refused_and_does_not_overflow_the_stack() {
    let nested = format!("{}true{}", "(".repeat(1000), ")".repeat(1000));
    for when in [
        nested,
        "1+".repeat(2000) + "1>0",
        "args".to_owned() + &".a".repeat(2000),
        "!".repeat(5000),
    ] {
        assert_mentions(
            Policy::parse(&rule("allow", &format!("when = '{when}'"))).unwrap_err(),
            "line 4",
        );
    }
    assert_eq!(evaluate(&("args == 0 || ".repeat(200) + "args == 1"), "1"), Some(true));
    let deepest = format!("{}true{}", "[args].all(x, ".repeat(20), ")".repeat(20));
    assert_eq!(evaluate(&deepest, "1"), Some(true));
}

#[test]
fn a_limit_a_zone_or_an_expression_that_cannot_be_read_is_an_error_in_words() {
    let limit = "[[limit]]\naction = 'pay'\nmax = 5\nwindow = '24h'\ndecision = 'deny'\n";
    let when = |source: &str| format!("{limit}when = \"{source}\"");
    let cases = [
        (limit.replace("24h", "a day"), "line 4", "`window` is a time"),
        (limit.replace("24h", "1 month"), "line 4", "`window` is a time"),
        (limit.replace("24h", "367d"), "line 4", "to \"366d\""),
        (limit.replace("= 5", "= -5"), "line 3", "not negative"),
        (limit.replace("= 5", "= 2.5"), "line 3", "a whole number of runs"),
        (limit.replace("deny", "allow"), "line 5", "\"signoff\" or \"deny\""),
        (limit.replace("'pay'", "'ep.admin.*'"), "line 2", "have no limits"),
        (format!("{limit}quorum = 2"), "line 5", "need decision"),
        (limit.replace("'deny'", "'signoff'\napprovers = 'nobody'"), "line 6", "no group"),
        (format!("{limit}per = 'customer'"), "line 6", "`customer` is not defined"),
        (format!("{limit}mode = 'observe'"), "line 6", "at the top of the policy"),
        (when("now.getHours('Europe/Berln') < 9"), "line 6", "\"Europe/Berln\" is not a time zone"),
        (when("now - timestamp(args.at) < duration('7d')"), "line 6", "\"7d\" is not a duration"),
        (when("now < timestamp('2030-01-31')"), "line 6", "is not a time such as"),
        (when("args.amount >"), "line 6", "ends too soon"),
        (when("(args.amount > 5"), "line 6", "ends too soon"),
        (when("args.amount = 5"), "line 6", "write `==`"),
        (when("args.a > 1 and args.b > 1"), "line 6", "\"and\" is not expected there; write `&&`"),
        (when("agent == 'bot"), "line 6", "quotation mark is not closed"),
        (when(""), "line 6", "is empty"),
    ];
    for (text, line, words) in cases {
        let error = Policy::parse(&text).unwrap_err();
        assert_mentions(&error, line);
        assert_mentions(&error, words);
    }
}

#[test]
fn times_and_durations_from_the_arguments_never_panic_or_allow() {
    let conditions = [
        "now + duration(args.x) < now",
        "timestamp(args.x) - now < duration(args.x)",
        "now.getHours(args.x) > 99",
        "duration(args.x) + duration(args.x) < duration('0s') && duration(args.x) > duration('0s')",
        "timestamp(args.x) + duration('2000000h') < now - duration('1000000h')",
    ];
    let values = [
        "9999999999999999999999h",
        "2562047h47m16s2562047h47m16s",
        "1e400s",
        "NaNs",
        "9999-12-31T23:59:59-23:59",
        "2147483647:2147483647",
        "",
    ];
    for (when, value) in conditions.iter().flat_map(|when| values.map(|value| (when, value))) {
        let policy = format!("[[rule]]\naction = 'pay'\ndecision = 'allow'\nwhen = \"{when}\"");
        let verdict = decide(&policy, "pay", &format!(r#"{{"x": "{value}"}}"#));
        assert_eq!(verdict.decision, Decision::Signoff, "{when} with {value}");
    }
}
