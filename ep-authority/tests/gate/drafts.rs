//! Tests of the grants that are proposed from a request's page.

use ep_authority::Error;
use ep_core::api::{Erasable, GetSheet, ProposeSimilar};
use ep_core::base::action::Parameters;
use ep_core::delegation::differs_by_default;
use ep_core::gate::{Outcome, RequestView, Status};
use ep_core::{Code, DelegationId, Json};
use serde_json::{Value, json};

use crate::callers::AdminApproval;
use crate::grants::{pay, typed};
use crate::world::{ONE_PERSON, TWO_PEOPLE, World, assert_mentions, code};

/// Proposes a grant from the page of `request`, in which `id` may differ.
fn propose(world: &World, request: &RequestView, mut similar: Value) -> Result<RequestView, Error> {
    (similar["minutes"], similar["varying"]) = (json!(60), json!(["id"]));
    let operation = json!({ "link": request.link(), "similar": similar });
    world.approvers.0.call(typed::<ProposeSimilar>(operation))
}

fn uses(world: &World, request: &RequestView, uses: u32) -> Result<RequestView, Error> {
    propose(world, request, json!({ "uses": uses }))
}

#[test]
fn a_draft_replaces_the_last_and_a_flood_only_has_to_wait() {
    let world = World::new(ONE_PERSON);
    let dana = world.enrol("dana");
    let origin = world.ask(&pay(1, 5));
    let mut drafts = Vec::new();
    for round in 0..3 {
        drafts.extend((1..=10).map(|count| uses(&world, &origin, count).unwrap()));
        world.pass(60);
        assert_mentions(uses(&world, &origin, 11).unwrap_err(), "Try again in 9 min");
        assert_eq!(world.operator.pending().unwrap().len(), 2, "round {round}");
        world.pass(540);
    }
    let replaced = || world.approvers.0.call(GetSheet::new(drafts[0].link().unwrap())).unwrap();
    assert_eq!(code(world.prepare(&dana, &replaced())), Code::WrongStatus);
    assert_mentions(world.operator.get(&drafts[0].id).unwrap(), &format!("by {}", drafts[1].id));

    // A draft's own link proposes for its origin.
    let last = uses(&world, &drafts[0], 2).unwrap();
    assert_eq!(uses(&world, &origin, 2).unwrap().id, last.id);
    assert_eq!(replaced().related.draft.unwrap().id, last.id);
    assert_eq!(world.sign(&dana, &last.id).unwrap(), Status::Succeeded);
    assert_eq!(world.status(&origin.id), Status::Approved);
}

#[test]
fn a_signed_draft_is_neither_replaced_nor_cancelled_with_its_origin() {
    let world = World::new(TWO_PEOPLE);
    let (dana, lee) = (world.enrol("dana"), world.enrol("lee"));
    let origin = world.ask(&pay(1, 5));
    let first = uses(&world, &origin, 2).unwrap();
    world.sign(&dana, &first.id).unwrap();
    assert_mentions(uses(&world, &origin, 3).unwrap_err(), "dana has signed");
    world.operator.reject(&first.id, None).unwrap();

    let second = uses(&world, &origin, 3).unwrap();
    world.sign(&dana, &second.id).unwrap();
    world.operator.reject(&origin.id, None).unwrap();
    let shown = world.operator.page(&second.id).unwrap().related.origin.unwrap();
    assert_eq!((shown.status, shown.is_delegable), (Status::Rejected, false));
    assert_eq!(world.sign(&lee, &second.id).unwrap(), Status::Succeeded);
    assert_eq!(world.withheld(&world.bot, &pay(1, 5)), Code::Rejected);
}

#[test]
fn a_draft_belongs_to_one_request_and_goes_with_it() {
    let world = World::new(ONE_PERSON);
    let (origin, other) = (world.ask(&pay(1, 5)), world.ask(&pay(2, 5)));
    let drafts = Vec::from_iter((1..=7).map(|count| uses(&world, &origin, count).unwrap().id));
    assert_mentions(uses(&world, &other, 7).unwrap_err(), "from another request");
    assert!(world.operator.page(&other.id).unwrap().related.draft.is_none());

    world.operator.reject(&origin.id, None).unwrap();
    assert_eq!(world.status(&drafts[6]), Status::Cancelled);
    let _ = world.operator.erase(Erasable::Request(origin.id), AdminApproval::Admin).unwrap();
    assert!(drafts.iter().all(|id| world.operator.get(id).unwrap().parameters.is_none()));
}

#[test]
fn only_what_identifies_the_thing_acted_on_differs_by_default() {
    let defaults = |action: &str, args: &str, once: &[&str]| {
        let (action, args) =
            (action.parse().unwrap(), Parameters::plain(&Json::parse(args).unwrap()));
        let once = Vec::from_iter(once.iter().map(ToString::to_string));
        let members = args.root().members();
        let free = members.filter(|(name, value)| differs_by_default(&action, name, *value, &once));
        Vec::from_iter(free.map(|(name, _)| name)).join(" ")
    };
    let args = r#"{"id": 1, "invoiceNumber": "7", "payment_id": "p", "payment_method_id": "m",
        "account_id": "a", "payeeid": "b", "to_order_id": "o", "order_id": {"to": 1}, "key": "k"}"#;
    assert_eq!(defaults("refund", args, &[]), "id invoiceNumber payment_id");
    assert_eq!(defaults("accounts.credit", r#"{"id": 1}"#, &["id"]), "");

    let args = r#"{"slip": "s-1", "iban": "DE1", "total": "9.5", "ccy": "EUR", "for": "a@b.c"}"#;
    assert_eq!(defaults("pay", args, &["slip", "iban", "total", "ccy", "for"]), "slip");
}

#[test]
fn no_other_request_takes_the_origins_use_or_its_amount() {
    let world = World::new(ONE_PERSON);
    let origin = world.ask(&pay(1, 30));
    let draft = propose(&world, &origin, json!({ "uses": 3, "budget": 50, "currency": "USD" }));
    let draft = draft.unwrap().id;
    world.sign(&world.enrol("dana"), &draft).unwrap();
    let grant = DelegationId::granted_by(&draft);
    let reserved = world.delegation(&grant).reserved.unwrap();
    assert_eq!((&reserved.request, reserved.amount), (&origin.id, Some(30.into())));

    assert_mentions(world.held(&pay(2, 21)), "too little of its budget");
    let part = world.bot.delegate("helper", Some(&grant), json!({})).unwrap();
    let helper = world.agent("helper");
    assert_mentions(helper.attempt(&pay(3, 21), Some(&part)).unwrap_err(), origin.id.as_str());
    let ran = world.all_at_once(6, |id| world.bot.attempt(&pay(10 + id, 5), None).is_ok());
    assert_eq!(ran.iter().filter(|ran| **ran).count(), 2);
    assert_mentions(world.held(&pay(4, 1)), "its last use is kept");

    assert_eq!(world.run(&pay(1, 30), Outcome::Succeeded), origin.id);
    let view = world.delegation(&grant);
    assert_eq!((view.used, view.spent, view.reserved), (3, 40.into(), None));
    assert!(world.verify(&origin.id).valid());
    world.audit(&world.export(), None).unwrap();
}

#[test]
fn a_reserved_use_is_free_again_once_its_request_has_ended() {
    let endings: [fn(&World, &RequestView); 3] = [
        |world, origin| drop(world.operator.reject(&origin.id, None).unwrap()),
        |world, origin| drop(world.bot.cancel(&origin.id).unwrap()),
        |world, _| world.pass(601),
    ];
    for end in endings {
        let world = World::new("[default]\nexpires = '10m'\n");
        let origin = world.ask(&pay(1, 5));
        world.sign(&world.enrol("dana"), &uses(&world, &origin, 1).unwrap().id).unwrap();
        world.held(&pay(2, 5));
        end(&world, &origin);
        world.bot.attempt(&pay(3, 5), None).unwrap();
        assert_mentions(world.held(&pay(4, 5)), "no uses left");
    }
}
