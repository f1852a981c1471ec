//! Tests of rules that name one signer for each request.

use ep_core::api::{GetGuestPins, ProposeSimilar, RevokeApprover};
use ep_core::evidence::{Demands, Evidence, Pins};
use ep_core::gate::{Outcome, Status};
use ep_core::policy::Policy;
use ep_core::{Action, Code, Json};
use serde_json::json;

use crate::context::in_context;
use crate::grants::typed;
use crate::world::{World, assert_mentions, code, refund};

const RULE: &str = "[[rule]]\naction = 'refund'\ndecision = 'signoff'\n";

fn signer_rule(more: &str) -> String {
    format!("{RULE}signer = 'context.user'\n{more}\n")
}

fn by(user: &str) -> Action {
    in_context(&json!({ "user": user }).to_string())
}

#[test]
fn a_guest_signs_their_own_request_and_nobody_else_does() {
    let world = World::new(&signer_rule("guests = true"));
    let id = world.ask(&by("ann")).id;
    assert_mentions(world.ask(&by("ann")), "A guest enrols through the application");
    let ann = world.guest("ann");
    for other in [world.guest("bob"), world.guest("Ann"), world.enrol("ann")] {
        assert_eq!(code(world.sign(&other, &id)), Code::NotEligible);
    }
    let signers = world.operator.page(&id).unwrap().signers;
    assert_eq!(Vec::from_iter(signers.iter().map(|key| &key.approver)), [&ann.id]);
    assert_eq!(world.sign(&ann, &id).unwrap(), Status::Approved);
    assert_eq!(world.start(&by("ann")).id, id);
}

#[test]
fn a_condition_that_cannot_be_evaluated_does_not_let_a_guest_displace_the_default() {
    let rule = signer_rule("guests = true\nwhen = 'args.missing <= 500'");
    let world = World::new(&format!("[default]\ndecision = 'deny'\n{rule}"));
    assert_eq!(world.ask(&by("ann")).status, Status::Denied);

    world.apply(&rule);
    let id = world.ask(&by("ann")).id;
    assert_eq!(world.sign(&world.guest("ann"), &id).unwrap(), Status::Pending);
    assert_eq!(world.sign(&world.enrol("dana"), &id).unwrap(), Status::Approved);
}

#[test]
fn a_guest_has_one_spelling_and_is_not_shown_a_limits_total() {
    let limit = "[[limit]]\naction = 'refund'\nmax = 9\nwindow = '1h'\ndecision = 'deny'";
    let world = World::new(&signer_rule(&format!("guests = true\n{limit}")));
    assert_eq!(world.ask(&by("guest/ann")).status, Status::Denied);
    let page = world.operator.page(&world.ask(&by("ann")).id).unwrap();
    assert_eq!(page.request.limits, []);
}

#[test]
fn a_verifier_counts_a_guest_only_if_asked_to() {
    let world = World::new(&signer_rule("guests = true"));
    world.approved(&by("ann"), &[&world.guest("ann")]);
    let receipt = world.operator.receipt(&world.start(&by("ann")).id).unwrap();
    assert_eq!(receipt.get("contexts").items()[0].get("signers").to_string(), r#"["guest/ann"]"#);
    let verify = |pins: &Pins| Evidence::from_json(receipt.clone()).unwrap().verify(pins);

    let with_guests = world.operator.admin.call(GetGuestPins::new()).unwrap();
    let mut misfiled = world.pins();
    misfiled.approver_keys.clone_from(&with_guests.guest_keys);
    for pins in [&with_guests, &misfiled] {
        assert!(!verify(pins).valid());
        assert_mentions(format!("{:?}", verify(pins).checks()), "not asked to count guests");
    }
    assert!(!verify(&world.pins().counting_guests()).valid());
    let demands = Demands { approvals: 1, ..Demands::at_any_time() };
    assert_eq!(verify(&with_guests.counting_guests()).authorizes(&by("ann"), &demands), Ok(()));
}

#[test]
fn a_signer_is_one_of_the_rules_approvers() {
    let world = World::new(&signer_rule("approvers = ['dana', 'lee']"));
    let (dana, lee) = (world.enrol("dana"), world.enrol("lee"));
    let id = world.ask(&by("Dana")).id;
    assert_eq!(code(world.sign(&lee, &id)), Code::NotEligible);
    assert_eq!(world.sign(&dana, &id).unwrap(), Status::Approved);

    world.apply(&signer_rule("approvers = ['dana', 'lee']\nguests = true"));
    for (user, signer) in [("lee", "lee"), ("kim", "guest/kim"), ("guest/lee", "guest/lee")] {
        assert_eq!(world.ask(&by(user)).requirements[0].to_string(), signer);
    }
}

#[test]
fn a_signer_who_cannot_be_found_is_a_denial() {
    let also_anyone = format!("{}{RULE}", signer_rule("approvers = ['dana']"));
    let world = World::new(&also_anyone);
    for (context, why) in [
        ("{}", r#"reads "user", which is missing"#),
        (r#"{"user": null}"#, "gives a value of type null"),
        (r#"{"user": ""}"#, "does not give an id"),
        (r#"{"user": ["dana"]}"#, "does not give an id"),
        (r#"{"user": "dаna"}"#, "does not give an id"),
        (r#"{"user": "kim"}"#, "names someone who is not among its `approvers`"),
        (r#"{"user": "guest/dana"}"#, "names a guest"),
        (r#"{"user": "dana", "User": "kim"}"#, "reads `context.user`, and there is a member"),
        (r#"{"user": 1.00000000000000000001}"#, "reads a number that CEL would round"),
    ] {
        let request = world.ask(&in_context(context));
        assert_eq!(request.status, Status::Denied, "{context}");
        assert_mentions(request, &format!("its `signer` {why}"));
    }
    let as_argument = Action::parse("refund", r#"{"context": {"user": "dana"}}"#).unwrap();
    assert_eq!(world.ask(&as_argument).status, Status::Denied);

    world.apply(&format!("{RULE}signer = 'args.id'\nguests = true"));
    assert_eq!(world.ask(&refund(7, 40)).requirements[0].to_string(), "guest/7");
    world.apply(&format!("{RULE}signer = 'args.id'\nguests = true\nsecret = ['id']"));
    assert_mentions(world.ask(&refund(8, 40)), "its `signer` reads a secret");
}

#[test]
fn the_signer_is_one_of_a_larger_quorum() {
    let world =
        World::new(&signer_rule("approvers = ['dana', 'lee', 'kim']\nquorum = 2\nguests = true"));
    let [dana, lee, kim] = ["dana", "lee", "kim"].map(|name| world.enrol(name));
    let id = world.ask(&by("dana")).id;
    world.sign(&lee, &id).unwrap();
    assert_eq!(world.sign(&kim, &id).unwrap(), Status::Pending);
    assert_eq!(world.sign(&dana, &id).unwrap(), Status::Approved);

    let (id, ann) = (world.ask(&by("ann")).id, world.guest("ann"));
    assert_eq!(world.sign(&ann, &id).unwrap(), Status::Pending);
    assert_eq!(world.sign(&lee, &id).unwrap(), Status::Approved);
    let receipt = world.operator.receipt(&world.start(&by("ann")).id).unwrap();
    assert_eq!(receipt.get("contexts").items()[0].get("required_approvals"), &Json::from(2_u64));
}

#[test]
fn no_grant_lifts_a_signer() {
    let world = World::new(&format!("{RULE}signer = 'args.user'"));
    let action = Action::parse("refund", r#"{"user": "dana"}"#).unwrap();
    world.grant(&[&world.enrol("dana")], json!({ "scope": ["refund"] }));
    assert_eq!(world.withheld(&world.bot, &action), Code::Pending);
    let page = world.operator.page(&world.ask(&action).id).unwrap();
    assert!(!page.is_delegable);
    let similar: ProposeSimilar =
        typed(json!({ "link": page.link, "similar": { "minutes": 60, "uses": 5 } }));
    assert_eq!(code(world.approvers.0.call(similar)), Code::WrongStatus);
}

#[test]
fn a_guest_alone_clears_nothing_that_the_gate_wants_a_person_for() {
    let world = World::new(&signer_rule("guests = true"));
    let (ann, dana) = (world.guest("ann"), world.enrol("dana"));
    let needs_staff_too = |id| {
        assert_eq!(world.sign(&ann, &id).unwrap(), Status::Pending);
        assert_eq!(world.sign(&dana, &id).unwrap(), Status::Approved);
        world.bot.cancel(&id).unwrap();
    };

    let elsewhere =
        world.agent("boss").delegate("bot", None, json!({ "scope": ["other"] })).unwrap();
    let outside = ep_core::api::Ask::new(by("ann")).delegation(Some(elsewhere));
    needs_staff_too(world.bot.0.call(outside).unwrap().id);

    world.apply(&signer_rule("guests = true\nonce = 'args.missing'"));
    needs_staff_too(world.ask(&by("ann")).id);

    world.apply(&signer_rule("guests = true\n[[limit]]\naction = 'refund'\nsum = 'args.amount'\nmax = 1\nwindow = '1h'\ndecision = 'signoff'"));
    needs_staff_too(world.ask(&by("ann")).id);

    world.apply(&signer_rule("guests = true"));
    world.approved(&by("ann"), &[&ann]);
    world.run(&by("ann"), Outcome::Failed);
    needs_staff_too(world.ask(&by("ann")).id);
}

#[test]
fn a_guests_page_shows_no_arguments_of_anothers_run() {
    let world = World::new(&signer_rule("guests = true\nonce = 'args.id'"));
    world.approved(&by("ann"), &[&world.guest("ann")]);
    world.run(&by("ann"), Outcome::Failed);
    for (user, is_shown) in [("ann", true), ("bob", false)] {
        let run = world.operator.page(&world.ask(&by(user)).id).unwrap().earlier.remove(0);
        assert_eq!((run.parameters.is_some(), run.context.is_some()), (is_shown, is_shown));
    }
}

#[test]
fn only_revoking_that_guest_takes_their_signature_away() {
    let world = World::new(&signer_rule("guests = true"));
    let ann = world.guest("ann");
    let id = world.approved(&by("ann"), &[&ann]);
    for other in [world.enrol("dana"), world.guest("bob")] {
        world.operator.revoke(&RevokeApprover::new(other.id)).unwrap();
        assert_eq!(world.status(&id), Status::Approved);
    }
    world.operator.revoke(&RevokeApprover::new(ann.id.clone())).unwrap();
    assert_eq!(world.withheld(&world.bot, &by("ann")), Code::Pending);
    assert_eq!(code(world.sign(&ann, &id)), Code::NotEligible);
}

#[test]
fn a_decision_reads_no_other_guest() {
    let world = World::new(&signer_rule("guests = true"));
    let ann = world.guest("ann");
    world.tamper(
        "INSERT INTO guest_keys (id, guest, record) VALUES ('unreadable', 'guest/bob', 'not JSON')",
    );
    world.approved(&by("ann"), &[&ann]);
    world.run(&by("ann"), Outcome::Succeeded);
    assert!(world.pins().guest_keys.is_empty());
    assert!(world.operator.admin.call(GetGuestPins::new()).is_err());
}

#[test]
fn a_key_that_cannot_be_understood_is_an_error_with_its_line() {
    let allow = RULE.replace("signoff", "allow");
    let escalate = |table: &str| format!("{RULE}escalate = {table}");
    for (policy, problem) in [
        (format!("{RULE}guests = true"), "`guests` needs a `signer`"),
        (format!("{RULE}signer = 'customer'"), "`customer` is not defined"),
        (format!("{RULE}signer = 'trust.score'"), "cannot read `trust`"),
        (format!("{allow}signer = 'args.a'"), "`signer` needs decision"),
        (format!("{}signer = 'args.a'", RULE.replace("refund", "ep.admin.*")), "take no `signer`"),
        (format!("{RULE}approvers = ['guest/ann']"), "guest/ann is a guest"),
        (
            format!("{RULE}[approvers]").replace("decision = 'signoff'\n", "")
                + "\na = ['guest/ann']",
            "is a guest",
        ),
        (escalate("{ after = '15m', to = ['guest/ann'] }"), "guest/ann is a guest"),
        (escalate("{ after = '15m', to = 'bosses' }"), r#"has no group "bosses""#),
        (escalate("{ after = '15m', to = [] }"), "names nobody"),
        (escalate("{ after = 'soon', to = ['kim'] }"), "`after` is a time"),
        (escalate("{ after = '0s', to = ['kim'] }"), "`after` is a time"),
        (escalate("{ after = '4h', to = ['kim'] }"), "less than the rule's `expires` of 4h"),
        (escalate("'managers'"), "a table such as"),
        (
            escalate("{ after = '1m', to = ['kim'] }\nsigner = 'args.a'"),
            "never replaces a `signer`",
        ),
        (
            format!("{allow}escalate = {{ after = '1m', to = ['kim'] }}"),
            "`escalate` needs decision",
        ),
    ] {
        let error = Policy::parse(&policy).unwrap_err();
        assert_mentions(&error, problem);
        assert_mentions(&error, "line 4");
    }
}

#[test]
fn comparing_policies_shows_each_new_key() {
    let added = |old: &str, new: &str| {
        Policy::parse(old).unwrap().changes_to(&Policy::parse(new).unwrap()).added.concat()
    };
    assert_mentions(added(RULE, &signer_rule("")), "signer `context.user`");
    assert_mentions(added(&signer_rule(""), &signer_rule("guests = true")), ", guests");
    let escalating = format!("{RULE}escalate = {{ after = '15m', to = ['kim'] }}");
    assert_mentions(added(RULE, &escalating), "also kim, after 15m");
}
