//! Tests of trust evaluation, chains and the consequence map at the gate.
//!
//! A prefix from `m1_` to `m11_` is the number of a weakness in the protocol's consequence map that
//! the test shows the gate avoids.

use ep_authority::Error;
use ep_core::api::{
    ApplyGrounds, Exact, GetReplay, RemoveGrounds, RevokeAttestation, SubmitAttestation,
    VerifiedAttestation,
};
use ep_core::base::keys::{Secret, SigningKey};
use ep_core::gate::{Outcome, Status};
use ep_core::policy::assessment::Assessment;
use ep_core::trust::{
    ChainContinuity, ChainGrade, RuntimeDecision, TrustAttestation, TrustProvenance,
};
use ep_core::{Action, Code, DelegationId, Timestamp};
use serde_json::{Value, json};

use crate::callers::{Admission, Agent};
use crate::grants::typed;
use crate::keys::problem;
use crate::world::{ALLOW, DENY, ONE_PERSON, World, assert_mentions, code};

const CLAIM: &str = r#"trust "t" { subject = agent:bot issuer = ci score = 0.95 decay = exponential(halflife = 1h) scope = [orders.*] }"#;
const RULE: &str = r#"policy "p" { action = orders.update require_trust = 0.8"#;

fn key(issuer: &str) -> SigningKey {
    SigningKey::new(&Secret::new([issuer.len() as u8; 32]))
}

fn act(name: &str, args: Value) -> Action {
    Action::new(name, &args).unwrap()
}

fn update(n: u32) -> Action {
    act("orders.update", json!({ "n": n }))
}

fn map(agents: Value) -> Value {
    let actions = ["orders.get", "orders.update", "orders.refund", "orders.delete"];
    json!({ "agents": agents, "tools": [{ "id": "shop", "actions": actions }], "actions": actions.map(|id| json!({ "id": id })) })
}

fn agent(id: &str) -> Value {
    json!({ "id": id, "authority": ["*"], "tools": ["shop"] })
}

impl World {
    fn trusting(policy: &str, trust: Option<String>, map: Option<Value>) -> Self {
        let world = Self::new(&format!(
            "{policy}[attesters]\nci = '{}'\naudit = '{}'",
            key("ci").public_key(),
            key("audit").public_key()
        ));
        world
            .operator
            .admin
            .call(ApplyGrounds::new().trust(trust).map(map.map(|map| map.to_string())))
            .unwrap();
        world
    }

    /// Sets up a gate with a trust rule. `more` is the text of the rule's additional keys.
    fn with_rule(policy: &str, more: &str) -> Self {
        Self::trusting(policy, Some(format!("{CLAIM}\n{RULE} {more} }}")), None)
    }

    fn attestation(&self, members: &Value) -> TrustAttestation {
        self.pass(1);
        let now = self.stage.authority.now();
        let mut said = json!({ "ref": now, "subject": "bot", "issuer": "ci", "type": "t", "issuedAt": now, "expiresAt": Timestamp::from_millis(now.millis() + 3_600_000) });
        members.as_object().unwrap().iter().for_each(|(name, value)| said[name] = value.clone());
        typed(said)
    }

    fn attest(&self, members: Value) -> Result<VerifiedAttestation, Error> {
        let said = self.attestation(&members);
        self.bot
            .0
            .call(SubmitAttestation::new(Exact(said.sign(&key(said.issuer.as_str())).unwrap())))
    }

    fn assessed(&self, action: &Action) -> Assessment {
        *self.ask(action).assessment.unwrap()
    }
}

fn codes(assessment: &Assessment) -> Vec<&str> {
    assessment.concerns.iter().map(|concern| concern.code.as_str()).collect()
}

fn under(agent: &Agent, delegation: &DelegationId, action: &Action) -> Assessment {
    *match agent.begin_with(action, |begin| begin.delegation = Some(delegation.clone())).unwrap() {
        Admission::Granted(grant) => grant.request.assessment.unwrap(),
        Admission::Withheld(request) => request.assessment.unwrap(),
    }
}

#[test]
fn with_neither_file_nothing_is_assessed() {
    let world = World::with_rule(ALLOW, "");
    assert_eq!(world.withheld(&world.bot, &update(1)), Code::StepUp);
    world.operator.admin.call(RemoveGrounds::new().trust(true).map(true)).unwrap();
    let receipt = world.operator.receipt(&world.run(&update(1), Outcome::Succeeded)).unwrap();
    assert!(receipt.get("payload").get("claim").member("trust").is_none());
}

#[test]
fn no_score_waives_a_signoff_or_lifts_a_denial() {
    for (policy, expected) in [(ONE_PERSON, Code::Pending), (DENY, Code::PolicyDenied)] {
        let world = World::with_rule(policy, "on_below = escalate");
        assert_eq!(world.withheld(&world.bot, &update(1)), expected);
        world.attest(json!({ "score": 1 })).unwrap();
        assert_eq!(
            (world.withheld(&world.bot, &update(2)), world.assessed(&update(2)).trust.score_bp),
            (expected, 9500)
        );
    }
}

#[test]
fn no_signature_stands_in_for_an_attestation_and_none_is_lost_waiting_for_one() {
    let world = World::with_rule(ONE_PERSON, "");
    world.attest(json!({})).unwrap();
    let id = world.approved(&update(1), &[&world.enrol("dana")]);
    world.pass(1800);
    assert_eq!(code(world.bot.consume(&id, &update(1))), Code::StepUp);
    assert_eq!(code(world.bot.begin(&update(1), None)), Code::StepUp);
    let replay =
        world.bot.0.call(GetReplay::new().run(Some(id.as_str().parse().unwrap()))).unwrap();
    assert_eq!(
        ep_display::explain::explain(&replay, None).would_clear,
        ["For TRUST_PROOF_INSUFFICIENT: a fresh attestation"]
    );
    world.attest(json!({})).unwrap();
    assert_eq!(world.start(&update(1)).id, id);
    assert!(world.verify(&id).valid());
}

#[test]
fn attestations_apply_in_order_and_within_the_claim() {
    let (world, mut serial) = (World::with_rule(ALLOW, ""), 0);
    let mut score = || {
        serial += 1;
        world.assessed(&update(serial)).trust.score_bp
    };
    world.attest(json!({ "score": 0.8 })).unwrap();
    world.pass(3599);
    world.attest(json!({ "trustScoreDelta": 0.25 })).unwrap();
    assert_eq!(score(), 6500);
    world.attest(json!({ "trustScoreDelta": 1, "ref": "raise" })).unwrap();
    assert_eq!(score(), 9500);
    world
        .operator
        .admin
        .call(RevokeAttestation::new("ci".parse().unwrap(), "raise".parse().unwrap()))
        .unwrap();
    assert_eq!(score(), 6499);
    assert_eq!(problem(world.attest(json!({ "ref": "raise" }))).1, "REVOKED_ATTESTATION");
    world.apply(ALLOW);
    assert_eq!(score(), 0);
}

#[test]
fn an_attestation_counts_only_as_its_issuer_signed_it() {
    let world = World::with_rule(ALLOW, "");
    for (members, expected) in [
        (json!({ "issuer": "stranger" }), "UNTRUSTED_ATTESTATION"),
        (json!({ "subject": "agent:ci" }), "INVALID_ISSUER"),
        (json!({ "issuedAt": "2099-01-01T00:00:00Z" }), "FUTURE_ATTESTATION"),
        (json!({ "expiresAt": "2020-01-01T00:00:00Z" }), "EXPIRED_ATTESTATION"),
        (json!({ "expiresAt": "never" }), "INVALID_INPUT"),
        (json!({ "revoked": true }), "REVOKED_ATTESTATION"),
    ] {
        assert_eq!(problem(world.attest(members)).1, expected);
    }
    let submit = |document| world.bot.0.call(SubmitAttestation::new(Exact(document)));
    let signed =
        world.attestation(&json!({ "score": 0.5, "ref": "once" })).sign(&key("ci")).unwrap();
    assert_eq!(problem(submit(signed.without(&["signature"]))).1, "UNTRUSTED_ATTESTATION");
    assert_eq!(problem(submit(signed.without(&["score"]))).1, "SIGNATURE_INVALID");
    assert_eq!(submit(signed.clone()).unwrap(), submit(signed).unwrap());
    assert_eq!(problem(world.attest(json!({ "ref": "once" }))).1, "attestation_conflict");
}

#[test]
fn issuers_that_disagree_send_it_to_a_person_unless_the_rule_hears_only_one() {
    let world = World::with_rule(ALLOW, "");
    world.attest(json!({ "score": 0.3, "issuer": "audit" })).unwrap();
    world.attest(json!({ "score": 0.9 })).unwrap();
    let found = world.assessed(&update(1));
    assert_eq!(
        (found.decision, found.trust.grade),
        (RuntimeDecision::Escalate, ChainGrade::TrustContradicted)
    );

    let world = World::with_rule(ALLOW, "allowed_issuers = [ci]");
    world.attest(json!({ "issuer": "audit" })).unwrap();
    assert_eq!(world.withheld(&world.bot, &update(1)), Code::StepUp);
}

#[test]
fn no_attestation_nor_many_erase_another_issuers_low_score() {
    let world = World::with_rule(ALLOW, "");
    world.attest(json!({ "score": 0.1, "issuer": "audit" })).unwrap();
    for n in 0..=VerifiedAttestation::MAX_LOADED as u32 {
        world.attest(json!({})).unwrap();
        assert!(n % 32 != 0 || codes(&world.assessed(&update(n))) == ["TRUST_CONTRADICTED"]);
    }
}

#[test]
fn an_issuer_that_a_rule_does_not_hear_cannot_make_trust_attested() {
    let rule = r#"policy "p" { action = orders.* require_trust = 0.1 allowed_issuers = [ci] }"#;
    let world =
        World::trusting(ALLOW, Some(format!("{CLAIM}\n{rule}")), Some(map(json!([agent("bot")]))));
    world.attest(json!({ "expiresAt": Timestamp::from_millis(world.stage.authority.now().millis() + 5000) })).unwrap();
    world.pass(10);
    world.attest(json!({ "issuer": "audit" })).unwrap();
    assert_eq!(codes(&world.assessed(&act("orders.refund", json!({})))), ["TRUST_NOT_ATTESTED"]);
}

#[test]
fn neither_a_helper_nor_another_spelling_escapes_an_agents_rate() {
    let world = World::with_rule(ALLOW, r#"rate = "1/1h" subject = agent:bot"#);
    world.attest(json!({})).unwrap();
    world.attest(json!({ "subject": "helper", "score": 1 })).unwrap();
    let part = world.bot.delegate("helper", None, json!({ "scope": ["*"] })).unwrap();
    world.agent("helper").attempt(&update(1), Some(&part)).unwrap();
    assert_eq!(world.withheld(&world.bot, &update(2)), Code::Throttled);
    assert_eq!(world.withheld(&world.agent("agent:bot"), &update(3)), Code::Throttled);
}

#[test]
fn a_rate_counts_the_runs_of_its_own_batch() {
    let world = World::with_rule(ALLOW, r#"rate = "70/1m""#);
    world.attest(json!({})).unwrap();
    (0..60).for_each(|n| _ = world.start(&update(n)));
    let admissions =
        world.all_at_once(16, |n| world.bot.begin(&update(100 + n as u32), None).unwrap());
    assert_eq!(admissions.iter().filter(|it| matches!(it, Admission::Granted(_))).count(), 10);
}

#[test]
fn a_rate_counts_runs_and_time_clears_it() {
    let world = World::with_rule(ALLOW, r#"rate = "2/1m""#);
    world.attest(json!({})).unwrap();
    let early = world.ask(&update(9)).id;
    for n in 0..2 {
        world.run(&update(n), Outcome::Succeeded);
        world.pass(10);
    }
    assert_eq!(code(world.bot.consume(&early, &update(9))), Code::Throttled);
    let Admission::Withheld(refused) = world.bot.begin(&update(3), Some("call")).unwrap() else {
        panic!()
    };
    assert_eq!(
        (refused.refusal.unwrap().code, refused.assessment.unwrap().retry_after),
        (Code::Throttled, Some(40))
    );
    world.pass(40);
    assert!(matches!(world.bot.begin(&update(3), Some("call")).unwrap(), Admission::Granted(_)));
    assert_eq!(world.withheld(&world.bot, &update(4)), Code::Throttled);
}

#[test]
fn with_no_rule_the_band_decides_and_a_claim_holds_only_within_its_scope() {
    let (world, read) = (World::with_rule(ALLOW, ""), |n: u32| act("orders.get", json!(n)));
    for (n, (score, expected)) in
        (0..).zip([(0.85, "allow"), (0.65, "throttle"), (0.4, "step-up"), (0.39, "deny")])
    {
        world.attest(json!({ "score": score })).unwrap();
        assert_eq!(world.assessed(&read(n)).decision.to_string(), expected);
    }
    world.attest(json!({})).unwrap();
    assert_eq!(
        world.withheld(&world.bot, &act("users.get", json!({ "score": 1 }))),
        Code::PolicyDenied
    );
    let stranger = world.agent("stranger");
    assert!(matches!(stranger.begin(&read(9), None).unwrap(), Admission::Granted(_)));
    assert_eq!(world.withheld(&stranger, &act("orders.delete", json!({}))), Code::Pending);
    assert_eq!(world.withheld(&stranger, &update(1)), Code::PolicyDenied);
}

#[test]
fn a_chain_is_the_gates_own_delegations_and_is_as_strong_as_its_weakest_link() {
    let world = World::with_rule(ALLOW, "");
    world.attest(json!({})).unwrap();
    let (helper, last) = (world.agent("helper"), world.agent("last"));
    let dana = world.enrol("dana");
    let grant = world.grant(&[&dana], json!({ "scope": ["orders.*"], "transferable": true }));
    let lend = |more: Value| {
        let bounds =
            json!({ "scope": ["orders.*"], "max_score": more[0], "transferable": more[1] });
        world.bot.delegate("helper", Some(&grant), bounds).unwrap()
    };
    let (strong, weak, open) =
        (lend(json!([0.9, null])), lend(json!([0.5, false])), lend(json!([0.9, true])));
    let found = under(&helper, &strong, &update(1));
    assert_eq!(
        (found.decision, found.trust.score_bp, found.agents.join(" ")),
        (RuntimeDecision::Allow, 9000, "bot helper".to_owned())
    );
    let capped = under(&helper, &weak, &update(2));
    assert_eq!(capped.decision, RuntimeDecision::StepUp);
    assert_mentions(capped.concerns[0].remedy(), "a higher claim or cap");
    let unsigned = world.bot.delegate("helper", None, json!({ "scope": ["*"], "max_score": 1 }));
    assert_eq!(under(&helper, &unsigned.unwrap(), &update(8)).decision, RuntimeDecision::Deny);
    assert_eq!(
        under(&helper, &lend(json!([null, null])), &update(3)).decision,
        RuntimeDecision::Deny
    );

    assert_eq!(code(helper.delegate("last", Some(&weak), json!({}))), Code::ScopeEscalation);
    assert_eq!(
        code(helper.delegate("last", Some(&open), json!({ "max_score": 0.95 }))),
        Code::ScopeEscalation
    );
    let part = |parent, to| helper.delegate(to, Some(parent), json!({})).unwrap();
    assert_eq!(codes(&under(&last, &part(&strong, "last"), &update(4))), ["ISNAD_SCOPE_VIOLATION"]);
    assert_eq!(codes(&under(&world.bot, &part(&open, "bot"), &update(5))), ["ISNAD_BROKEN_LINK"]);
    let sound = part(&open, "last");
    assert_eq!(under(&last, &sound, &update(6)).trust.grade, ChainGrade::TrustAccepted);
    world.end(&open);
    let trust = under(&last, &sound, &update(7)).trust;
    assert_eq!(
        (trust.grade, trust.continuity),
        (ChainGrade::TrustRejected, ChainContinuity::ChainSuspended)
    );
}

#[test]
fn m1_m2_an_unknown_action_is_dangerous_and_no_argument_says_otherwise() {
    let mut declared = map(json!([agent("bot")]));
    declared["actions"][1]["recordsAffected"] = json!(5000);
    let world = World::trusting(ALLOW, None, Some(declared));
    world.attest(json!({ "score": 1 })).unwrap();
    let mild = json!({ "consequence": "NONE", "severity": "LOW", "recordsAffected": 0 });
    for (name, expected) in [
        ("frobnicate", "ACTION_NOT_MAPPED"),
        ("orders.delete", "APPROVAL_REQUIRED"),
        ("orders.update", "APPROVAL_REQUIRED"),
    ] {
        assert_eq!(codes(&world.assessed(&act(name, mild.clone()))), [expected]);
    }
}

#[test]
fn m4_m8_high_risk_takes_an_attestation_or_a_signoff_and_a_declared_score_ages() {
    let (mut declared, refund) = (agent("bot"), |n: u32| act("orders.refund", json!({ "n": n })));
    declared["trust"] = json!(1);
    let world = World::trusting(ALLOW, None, Some(map(json!([declared, agent("new")]))));
    world.run(&update(1), Outcome::Succeeded);
    assert_eq!(codes(&world.assessed(&refund(1))), ["TRUST_NOT_ATTESTED"]);
    world.pass(3601);
    assert_eq!(codes(&world.assessed(&update(2))), ["STALE_EVIDENCE"]);
    world.attest(json!({})).unwrap();
    world.run(&refund(2), Outcome::Succeeded);

    let new = world.agent("new");
    assert!(matches!(
        new.begin(&act("orders.get", json!({})), None).unwrap(),
        Admission::Granted(_)
    ));
    let trust = new.request(&update(3), None).unwrap().assessment.unwrap().trust;
    assert_eq!(
        (trust.provenance, trust.grade),
        (TrustProvenance::Unproven, ChainGrade::TrustUnknown)
    );
}

#[test]
fn m5_m7_only_a_signature_on_this_action_clears_an_escalation_and_it_is_spent_once() {
    let world = World::trusting(ONE_PERSON, None, Some(map(json!([agent("bot")]))));
    let (dana, delete) = (world.enrol("dana"), act("orders.delete", json!({ "approval": "dana" })));
    world.grant(&[&dana], json!({ "scope": ["*"] }));
    assert_eq!(world.withheld(&world.bot, &delete), Code::Pending);
    let id = world.approved(&delete, &[&dana]);
    world.run(&delete, Outcome::Succeeded);
    assert_eq!(
        (code(world.bot.consume(&id, &delete)), world.status(&id)),
        (Code::AlreadyDone, Status::Succeeded)
    );
}

#[test]
fn m6_m10_the_path_that_is_used_is_judged_and_the_most_restrictive_wins() {
    let mut declared = map(
        json!([agent("best"), { "id": "bot", "authority": ["orders.get", "orders.delete"], "tools": ["shop"] }]),
    );
    declared["policy"] = json!({ "maxPerWindow": { "default": 5 } });
    let world = World::trusting(ALLOW, None, Some(declared));
    for subject in ["best", "bot"] {
        world.attest(json!({ "subject": subject, "score": 1 })).unwrap();
    }
    assert_mentions(world.ask(&update(1)), "INSUFFICIENT_AUTHORITY");
    assert_eq!(world.withheld(&world.agent("unmapped"), &update(1)), Code::PolicyDenied);
    assert_eq!(world.withheld(&world.bot, &act("orders.delete", json!({}))), Code::Pending);
    let lent = world.bot.delegate("best", None, json!({ "scope": ["*"] })).unwrap();
    assert_eq!(under(&world.agent("best"), &lent, &update(2)).decision, RuntimeDecision::Deny);
}

#[test]
fn m11_a_replay_refuses_a_ledger_that_was_edited() {
    let world = World::embedded(ALLOW);
    let id = world.run(&update(1), Outcome::Failed);
    world.run(&update(2), Outcome::Succeeded);
    let replay = || world.bot.0.call(GetReplay::new().run(Some(id.as_str().parse().unwrap())));
    let seq = replay().unwrap().events.last().unwrap().entry;
    assert_eq!(code(world.agent("other").0.call(GetReplay::new())), Code::NotFound);

    let select = format!("SELECT hashes FROM ledger WHERE seq = {seq}");
    let mut hashes: Vec<u8> = world.sql().query_row(&select, [], |row| row.get(0)).unwrap();
    let line = world.operator.admin.export().nth(seq as usize).unwrap().unwrap();
    let text = ep_core::Json::parse(&line).unwrap().get("entry").canonical();
    let forged = text.replace("failed", "succeeded");
    hashes[..32].copy_from_slice(&ep_core::ledger::merkle::leaf(&forged).0);
    world
        .sql()
        .execute(
            &format!("UPDATE ledger SET entry = ?1, hashes = ?2 WHERE seq = {seq}"),
            (forged, hashes),
        )
        .unwrap();
    assert_mentions(replay().unwrap_err(), "does not lead to the head");
}
