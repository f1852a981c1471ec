//! Tests of guests: how they enrol, what their application's key may do, and where they do not count.

use std::collections::BTreeSet;

use ep_authority::Error;
use ep_client::Connection;
use ep_core::api::{
    AddTerminalKey, Ask, CreateKey, Enrolment, GetGuestPins, GetPins, Invite, InviteGuest,
    ListApprovers, ListTrustPolicies, Permission, RevokeApprover, RevokeKey,
};
use ep_core::base::keys::SigningKey;
use ep_core::gate::Status;
use ep_core::{ApproverId, Code, GuestId};
use serde_json::json;

use crate::callers::AdminApproval;
use crate::world::{ONE_PERSON, Person, World, assert_mentions, code, refund};

impl World {
    /// A connection with a new key that enrols guests.
    pub(crate) fn shop(&self) -> Connection {
        self.stage.holder_of(&self.stage.issue_key("shop", Permission::Guests)).unwrap()
    }

    /// Enrols the guest `name`, as an application does.
    pub(crate) fn guest(&self, name: &str) -> Person {
        self.redeem(&invite(&self.shop(), name).unwrap()).unwrap()
    }

    fn redeem(&self, enrolment: &Enrolment) -> Result<Person, Error> {
        let person = self.person(enrolment.approver.as_str());
        let registration = person.device.register(&enrolment.challenge).unwrap();
        assert!(self.approvers.enrol(&enrolment.token, &registration)?.is_none());
        Ok(person)
    }
}

fn invite(shop: &Connection, name: &str) -> Result<Enrolment, Error> {
    shop.call(InviteGuest::new(name.parse().unwrap()))
}

#[track_caller]
fn assert_forbidden<T: std::fmt::Debug>(result: Result<T, Error>) {
    assert!(matches!(&result, Err(Error::Api(problem)) if problem.status == 403), "{result:?}");
}

#[test]
fn no_id_is_both_a_guests_and_staffs() {
    for staff in ["guest:ann", "guest.ann", "Guest", "guest@example.com"] {
        assert!(!staff.parse::<ApproverId>().unwrap().is_guest());
    }
    for name in ["dana", "guest/dana", "ep:operator"] {
        assert!(ApproverId::from(name.parse::<GuestId>().unwrap()).is_guest());
    }
    let long = format!("guest/{}", "a".repeat(129));
    let wrong =
        ["GUEST/a", "guest／a", "ɡuest/a", "guest/", "guest/guest/a", "guest/а", " guest/a"];
    for id in wrong.into_iter().chain([&*long]) {
        assert!(id.parse::<ApproverId>().is_err() && id.parse::<GuestId>().is_err(), "{id}");
    }
    assert_ne!("cus_aB".parse::<GuestId>().unwrap(), "cus_Ab".parse().unwrap());
}

#[test]
fn a_key_for_guests_does_nothing_else() {
    let world = World::new(ONE_PERSON);
    let (dana, ann, shop) = (world.enrol("dana"), world.guest("ann"), world.shop());
    assert_forbidden(shop.call(Invite::new("lee".parse().unwrap())));
    assert_forbidden(shop.call(RevokeApprover::new(ann.id)));
    assert_forbidden(shop.call(Ask::new(refund(1, 40))));
    assert_forbidden(shop.call(GetPins::new()));
    assert_forbidden(shop.call(ListTrustPolicies::new()));
    assert_forbidden(invite(&world.bot.0, "bob"));

    // A staff member's id makes a guest of that name, and leaves their own keys alone.
    assert_eq!(world.guest("dana").id.as_str(), "guest/dana");
    let staff = world.operator.admin.call(ListApprovers::new()).unwrap();
    assert_eq!(Vec::from_iter(staff.into_iter().map(|key| key.approver)), [dana.id]);

    let both = BTreeSet::from([Permission::Guests, Permission::Act]);
    let refused = world.operator.admin.call(CreateKey::new("both".parse().unwrap(), both));
    assert_mentions(refused.unwrap_err(), "`guests` goes with no other");
}

#[test]
fn only_one_operation_takes_a_key_for_guests() {
    #[allow(clippy::wildcard_imports, reason = "the table names every type of the module")]
    use ep_core::api::*;
    macro_rules! routes {
        ($($request:ident => $reply:ty, $columns:tt;)+) => { [$($request::ROUTE),+] };
    }
    let routes = ep_core::operations!(routes).into_iter();
    let open_to_it = routes.filter(|route| route.access == Access::Needs(Permission::Guests));
    assert_eq!(Vec::from_iter(open_to_it.map(|route| route.name)), ["InviteGuest"]);
}

#[test]
fn a_guest_gets_another_passkey_only_once_the_first_is_revoked() {
    let world = World::new(ONE_PERSON);
    let shop = world.shop();
    let [first, second] = [(); 2].map(|()| invite(&shop, "ann").unwrap());
    let ann = world.redeem(&first).unwrap();
    assert_eq!(code(world.redeem(&second).map(drop)), Code::AlreadyEnrolled);
    assert_eq!(code(invite(&shop, "guest/ann")), Code::AlreadyEnrolled);

    world.operator.revoke(&RevokeApprover::new(ann.id)).unwrap();
    let again = invite(&shop, "ann").unwrap();
    let old_passkey = ann.device.register(&again.challenge).unwrap();
    assert_eq!(code(world.approvers.enrol(&again.token, &old_passkey)), Code::KeyExists);
    world.redeem(&again).unwrap();
}

#[test]
fn one_passkey_is_never_both_a_guests_and_staffs() {
    let world = World::new(ONE_PERSON);
    let (dana, ann) = (world.enrol("dana"), world.guest("ann"));
    let as_guest = invite(&world.shop(), "bob").unwrap();
    let as_staff = world.operator.invite("lee".parse().unwrap(), AdminApproval::Admin).unwrap();
    for (person, enrolment) in [(&dana, as_guest), (&ann, as_staff)] {
        let registration = person.device.register(&enrolment.challenge).unwrap();
        assert_eq!(code(world.approvers.enrol(&enrolment.token, &registration)), Code::KeyExists);
    }
    let key = SigningKey::new(&ep_authority::random_secret().unwrap()).public_key();
    let refused = world.operator.admin.call(AddTerminalKey::new("guest/bob".parse().unwrap(), key));
    assert_mentions(refused.unwrap_err(), "a guest signs with a passkey");
}

#[test]
fn a_link_dies_with_the_key_that_made_it() {
    let world = World::new(ONE_PERSON);
    let enrolment = invite(&world.shop(), "ann").unwrap();
    world.operator.admin.call(RevokeKey::new("shop")).unwrap();
    assert_eq!(code(world.redeem(&enrolment).map(drop)), Code::InviteInvalid);
}

#[test]
fn a_guest_is_not_an_enrolled_approver() {
    let world = World::new(ONE_PERSON);
    let ann = world.guest("ann");
    let request = world.ask(&refund(1, 40));
    assert!(request.needs_enrolment);
    assert_eq!(code(world.sign(&ann, &request.id)), Code::NotEligible);

    // The first member of staff still needs nobody's signature, and a guest cannot vouch for the next.
    let (dana, pending) = world.enrol_by("dana", AdminApproval::Signoff);
    assert!(pending.is_none());
    let vouching = world.enrol_by("lee", AdminApproval::Signoff).1.unwrap();
    let grant = world.propose("bot", json!({ "scope": ["refund"] })).unwrap();
    for id in [&vouching.id, &grant.id] {
        assert_eq!(code(world.sign(&ann, id)), Code::NotEligible);
        assert_eq!(world.sign(&dana, id).unwrap(), Status::Succeeded);
    }
}

#[test]
fn without_an_api_key_a_guest_is_signed_for_like_anyone() {
    let world = World::new(ONE_PERSON);
    let dana = world.enrol("dana");
    let vouching = world.enrol_by("guest/ann", AdminApproval::Signoff).1.unwrap();
    let pins = || world.operator.admin.call(GetGuestPins::new()).unwrap();
    assert!(pins().guest_keys.is_empty());
    world.sign(&dana, &vouching.id).unwrap();
    assert_eq!((pins().guest_keys.len(), pins().approver_keys.len()), (1, 1));
}

#[test]
fn pins_hold_guests_only_when_asked_and_an_agent_cannot_list_them() {
    let world = World::new(ONE_PERSON);
    let (ann, _) = (world.guest("ann"), world.guest("bob"));
    assert!(!serde_json::to_string(&world.pins()).unwrap().contains("guest"));
    assert_eq!(world.operator.admin.call(GetGuestPins::new()).unwrap().guest_keys.len(), 2);

    assert_forbidden(world.bot.0.call(GetGuestPins::new()));
    let one = world.bot.0.call(GetGuestPins::new().guest(ann.id.as_guest())).unwrap();
    assert_eq!(Vec::from_iter(one.guest_keys.into_keys()), [ann.device.public_key().id()]);
    assert!(one.approver_keys.is_empty());
}

#[test]
fn signed_policy_changes_do_not_hold_up_a_guest() {
    let world = World::new(ONE_PERSON);
    world.enrol("dana");
    world.apply("[[rule]]\naction = 'ep.admin.policy'\ndecision = 'signoff'");
    let enrolment = invite(&world.shop(), "ann").unwrap();
    assert!(!enrolment.needs_signoff);
    world.redeem(&enrolment).unwrap();
}
