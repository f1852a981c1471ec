//! Tests of the policy's limits, and of conditions on the time.

use ep_core::api::{ApplyPolicy, Erasable, ListLimits};
use ep_core::gate::{Outcome, Status};
use ep_core::{Action, Code};

use crate::callers::{AdminApproval, Admission};
use crate::world::{ALLOW, World, assert_mentions, code, refund};

const HOUR: i64 = 3600;

/// Allows everything, within a limit that has `keys`.
fn limited(keys: &str) -> String {
    format!("{ALLOW}[[limit]]\naction = 'refund'\nwindow = '24h'\n{keys}\n")
}

fn daily(max: &str, decision: &str) -> String {
    limited(&format!("per = 'agent'\nsum = 'args.amount'\nmax = {max}\ndecision = '{decision}'"))
}

fn with_args(args: &str) -> Action {
    Action::parse("refund", args).unwrap()
}

/// Each total of each limit, as `per=total`.
fn totals(world: &World) -> Vec<String> {
    let reports = world.operator.admin.call(ListLimits::new()).unwrap();
    let totals = reports.into_iter().flat_map(|report| report.totals);
    totals.map(|each| format!("{}={}", each.per.unwrap_or_default(), each.total)).collect()
}

#[test]
fn a_total_is_exact_and_slides_for_each_agent() {
    let world = World::new(&daily("0.3", "deny"));
    let tenth = |id: u64| with_args(&format!(r#"{{"id": {id}, "amount": 0.1}}"#));
    world.run(&tenth(1), Outcome::Succeeded);
    world.pass(HOUR);
    world.run(&tenth(2), Outcome::Failed);
    world.run(&with_args(r#"{"amount": "0.10"}"#), Outcome::Unknown);
    let smallest = with_args(r#"{"amount": "0.000000000000000001"}"#);
    assert_mentions(world.ask(&smallest), "would pass its limit of 0.3 in 24h");
    assert!(matches!(world.agent("other").begin(&tenth(3), None), Ok(Admission::Granted(_))));
    assert_eq!(totals(&world), ["bot=0.3", "other=0.1"]);

    world.pass(23 * HOUR - 1);
    assert_eq!(world.withheld(&world.bot, &tenth(4)), Code::PolicyDenied);
    world.pass(1);
    world.run(&tenth(4), Outcome::Succeeded);
    assert_eq!(world.withheld(&world.bot, &smallest), Code::PolicyDenied);
}

#[test]
fn what_cannot_be_read_is_past_the_limit() {
    let keys = "per = 'args.customer'\nsum = 'args.amount'\nmax = 100\ndecision = 'deny'";
    let world = World::new(&limited(keys));
    let amounts =
        ["-1", "null", "true", "[1]", "\"1e1\"", "\" 1\"", "1e30", "1.00000000000000000001"];
    let cases = amounts.map(|amount| format!(r#"{{"customer": "c", "amount": {amount}}}"#));
    let others = [
        r#"{"customer": "c"}"#,
        r#"{"customer": "c", "amount": 1, "Amount": 900}"#,
        r#"{"amount": 1}"#,
        r#"{"customer": null, "amount": 1}"#,
        r#"{"customer": " ", "amount": 1}"#,
        r#"{"customer": {"id": 1}, "amount": 1}"#,
    ];
    for args in cases.iter().map(String::as_str).chain(others) {
        assert_eq!(world.withheld(&world.bot, &with_args(args)), Code::PolicyDenied, "{args}");
    }
    assert!(totals(&world).is_empty());

    world.apply(&limited(&format!("{keys}\nwhen = 'args.currency == \"USD\"'")));
    world.start(&with_args(r#"{"customer": "c", "amount": 900, "currency": "JPY"}"#));
    let no_currency = with_args(r#"{"customer": "c", "amount": 900}"#);
    assert_eq!(world.withheld(&world.bot, &no_currency), Code::PolicyDenied);
}

#[test]
fn no_spelling_of_a_value_or_of_the_action_gets_a_total_of_its_own() {
    let world = World::new(&limited("per = 'args.customer'\nmax = 3\ndecision = 'deny'"));
    for (name, customer) in [("refund", "12"), ("Refund", "\" 12.0\""), ("REFUND", "[\"12\"]")] {
        let action = Action::parse(name, &format!(r#"{{"customer": {customer}}}"#)).unwrap();
        world.run(&action, Outcome::Succeeded);
    }
    let hidden = with_args(r#"{"customer": "1\u200b2"}"#);
    assert_eq!(world.withheld(&world.bot, &hidden), Code::PolicyDenied);
    world.start(&with_args(r#"{"customer": 13}"#));

    let report = world.operator.admin.call(ListLimits::new().per(Some("012".to_owned()))).unwrap();
    assert_eq!(report[0].totals[0].total, 3.into());
}

#[test]
fn a_value_with_an_empty_part_is_past_the_limit() {
    let world = World::new(&limited("per = '[agent, args.customer]'\nmax = 3\ndecision = 'deny'"));
    for customer in [r#"" ""#, "[]", r#"["a", ""]"#] {
        let action = with_args(&format!(r#"{{"customer": {customer}}}"#));
        assert_eq!(world.withheld(&world.bot, &action), Code::PolicyDenied);
    }
    world.start(&with_args(r#"{"customer": "a"}"#));
}

#[test]
fn a_denied_request_does_not_show_the_total() {
    let world = World::new(&daily("100", "deny"));
    world.run(&refund(1, 60), Outcome::Succeeded);
    let denied = world.ask(&refund(2, 50));
    assert_eq!((denied.status, denied.limits), (Status::Denied, Vec::new()));
}

#[test]
fn a_run_past_the_limit_is_signed_with_the_total_in_view_and_counts() {
    let world = World::new(&daily("100", "signoff"));
    let dana = world.enrol("dana");
    world.run(&refund(1, 60), Outcome::Succeeded);
    let held = world.ask(&refund(2, 50));
    assert_eq!(held.status, Status::Pending);
    assert!(!world.operator.page(&held.id).unwrap().is_delegable);

    world.run(&refund(3, 30), Outcome::Succeeded);
    let shown = world.operator.page(&held.id).unwrap().request;
    assert_mentions(&shown.limits[0], "90 so far, and 140 with this");
    world.sign(&dana, &held.id).unwrap();
    world.run(&refund(2, 50), Outcome::Succeeded);
    assert_eq!(totals(&world), ["bot=140"]);
    assert_eq!(world.withheld(&world.bot, &refund(4, 0)), Code::Pending);
}

#[test]
fn a_signature_from_before_the_limit_was_passed_does_not_pass_it() {
    let big = "[[rule]]\naction = 'refund'\nwhen = 'args.amount > 50'\ndecision = 'signoff'\n";
    let world = World::new(&format!("{}{big}", daily("100", "signoff")));
    let dana = world.enrol("dana");
    let signed = world.approved(&refund(1, 60), &[&dana]);
    let unsigned = world.ask(&refund(2, 45));
    assert_eq!(unsigned.status, Status::Approved);
    world.run(&refund(3, 50), Outcome::Succeeded);
    world.run(&refund(4, 10), Outcome::Succeeded);

    assert_eq!(code(world.bot.consume(&signed, &refund(1, 60))), Code::Pending);
    assert_eq!(code(world.bot.consume(&unsigned.id, &refund(2, 45))), Code::Pending);
    world.sign(&dana, &signed).unwrap();
    world.bot.consume(&signed, &refund(1, 60)).unwrap();
}

#[test]
fn a_run_with_no_effect_is_given_back_until_its_holder_says_otherwise() {
    let world = World::new(&daily("100", "deny"));
    world.run(&refund(1, 100), Outcome::NotExecuted);
    let lease = world.start(&refund(2, 70));
    world.pass(HOUR);
    assert_eq!(world.withheld(&world.bot, &refund(3, 40)), Code::PolicyDenied);
    let _ = world.operator.resolve(&lease.id, false, None, AdminApproval::Admin).unwrap();
    world.run(&refund(3, 40), Outcome::Succeeded);
    world.bot.report(&lease, Outcome::Succeeded, None).unwrap();
    assert_eq!(totals(&world), ["bot=110"]);
    world.pass(23 * HOUR);
    assert_eq!(totals(&world), ["bot=40"]);
}

#[test]
fn totals_outlast_edits_of_the_policy() {
    let policy = daily("100", "deny");
    let world = World::new(&policy);
    world.run(&refund(1, 70), Outcome::Succeeded);
    let edits = [
        format!("# A comment\n\n{policy}name = 'daily'"),
        policy.replace("100", "90").replace("'deny'", "'signoff'"),
        policy.replace("24h", "7d"),
        policy.replace("'args.amount'", "' args.amount '"),
        format!("{policy}when = 'args.amount > 0'"),
        policy.replace("'refund'", "'*'"),
        ALLOW.to_owned(),
        policy.replace("'refund'", "'*'"),
        format!("{policy}name = 'daily'"),
        format!("{policy}name = 'daily'")
            .replace("24h", "7d")
            .replace("args.amount", "args.amount + 0"),
    ];
    for edit in &edits {
        world.apply(edit);
        let expected = if edit == ALLOW { &[][..] } else { &["bot=70"] };
        assert_eq!(totals(&world), expected, "{edit}");
    }
    world.pass(48 * HOUR);
    assert_eq!(world.withheld(&world.bot, &refund(2, 31)), Code::PolicyDenied);

    let dropped = world.operator.admin.call(ApplyPolicy::new(ALLOW.to_owned()));
    assert_eq!(code(dropped), Code::PolicyLoosens);
}

#[test]
fn two_limits_on_one_total_book_a_run_once() {
    let both = format!("{}{}", daily("50", "signoff"), daily("100", "deny").replace(ALLOW, ""));
    let world = World::new(&both);
    world.run(&refund(1, 30), Outcome::Succeeded);
    world.run(&refund(2, 20), Outcome::Succeeded);
    assert_eq!(world.withheld(&world.bot, &refund(3, 50)), Code::Pending);
    assert_eq!(world.withheld(&world.bot, &refund(3, 51)), Code::PolicyDenied);
}

#[test]
fn calls_that_share_a_transaction_do_not_pass_a_limit() {
    let world = World::new(&daily("100", "deny"));
    let granted = world.all_at_once(24, |id| {
        matches!(world.bot.begin(&refund(id, 30), None), Ok(Admission::Granted(_)))
    });
    assert_eq!(granted.into_iter().filter(|is_granted| *is_granted).count(), 3);
}

#[test]
fn a_limit_has_a_bounded_number_of_totals_and_frees_the_expired_ones() {
    let world = World::new(&limited("per = 'args.id'\nmax = 2\ndecision = 'deny'"));
    for id in 0..70 {
        world.run(&refund(id, 1), Outcome::Succeeded);
    }
    let report = &world.operator.admin.call(ListLimits::new()).unwrap()[0];
    assert_eq!((report.in_use, report.totals.len()), (70, ListLimits::MAX_TOTALS));

    world.tamper("UPDATE tally_counts SET tallies = 1000000");
    assert_mentions(world.ask(&refund(100, 1)), "already has totals for 1000000 values");
    world.run(&refund(1, 2), Outcome::Succeeded);
    world.pass(24 * HOUR);
    world.run(&refund(100, 1), Outcome::Succeeded);
    assert_eq!(totals(&world), ["100=1"]);
}

#[test]
fn an_erased_run_still_counts_and_its_value_is_gone() {
    let world = World::new(&limited("per = 'args.id'\nmax = 1\ndecision = 'deny'"));
    let id = world.run(&refund(7, 1), Outcome::Succeeded);
    let _ = world.operator.erase(Erasable::Request(id), AdminApproval::Admin).unwrap();
    assert_eq!(totals(&world), ["=1"]);
    assert_eq!(world.withheld(&world.bot, &refund(7, 2)), Code::PolicyDenied);
}

#[test]
fn a_condition_reads_the_time_in_its_zone_when_the_request_is_consumed() {
    // The clock starts at 09:00 in Berlin, on a Friday.
    let hours =
        "now.getHours('Europe/Berlin') in [9, 10] && now.getDayOfWeek('Europe/Berlin') == 5";
    let world =
        World::new(&format!("[[rule]]\naction = '*'\ndecision = 'allow'\nwhen = \"{hours}\""));
    world.run(&refund(1, 1), Outcome::Succeeded);
    world.pass(2 * HOUR - 1);
    let asked = world.ask(&refund(2, 1));
    assert_eq!(asked.status, Status::Approved);
    world.pass(1);
    assert_eq!(code(world.bot.consume(&asked.id, &refund(2, 1))), Code::Pending);
}
