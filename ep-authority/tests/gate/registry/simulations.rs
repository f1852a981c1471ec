//! Simulated attacks on the reputation score. Each draws its moves from a fixed seed.

use ep_core::api::{ConfirmReceipt, GetStanding, TrustGate};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{DAY, Market, Party, blame, merged, praise};

/// The policies that allow `party`, in an evaluation or at the trust gate.
fn allowed_by(market: &Market, party: &Party) -> Vec<String> {
    let standing = market.operator.ask::<GetStanding>(json!({ "entity_id": party.name }));
    let passes =
        standing["passes"].as_object().unwrap().iter().filter(|(_, passes)| **passes == true);
    let gates = ["permissive", "standard", "strict"].into_iter().filter(|policy| {
        let asked = json!({ "entity_id": party.name, "action": "purchase", "policy": policy });
        market.operator.ask::<TrustGate>(asked)["decision"] == "allow"
    });
    passes.map(|(name, _)| name.clone()).chain(gates.map(|name| format!("gate {name}"))).collect()
}

/// Submits a receipt about `subject`, which confirms it three times in four.
fn deal(rng: &mut Rng, submitter: &Party, subject: &Party, account: Value) -> Value {
    let id = submitter.rate(subject, &merged(account, json!({ "request_bilateral": true })));
    if rng.u8(..4) > 0 {
        subject.ask::<ConfirmReceipt>(json!({ "receipt_id": id, "confirm": true }));
    }
    id
}

#[test]
fn r7_twenty_throwaway_accounts_earn_no_allow() {
    for seed in 0..3 {
        let (market, mut rng) = (Market::new(), Rng::with_seed(seed));
        let ring = market.crowd("sock", 21);
        // By seed, the ring boosts one account, a few that could then endorse others, or all of
        // them.
        let favoured = [1, 4, 21][seed as usize];
        for step in 1..=400 {
            let subject = rng.usize(..favoured);
            let submitter = (subject + rng.usize(1..21)) % 21;
            deal(&mut rng, &ring[submitter], &ring[subject], praise());
            market.world.pass(rng.i64(0..3600));
            if step % 100 == 0 {
                for member in &ring[..favoured] {
                    assert_eq!(allowed_by(&market, member), ["discovery"], "seed {seed}");
                }
            }
        }
        assert!(market.evidence(&ring[0]) > 0.5);
    }
}

#[test]
fn r4_one_hostile_submitter_cannot_sink_an_established_entity() {
    let (market, mut rng) = (Market::new(), Rng::with_seed(4));
    let (large, customers) = market.confident("large");
    let (small, stranger) = (market.established("small"), market.register("stranger"));
    let hostile = [stranger, market.established("rival"), market.register("rogue")];
    market.set_anchor(&hostile[2], true);
    let twins = [0, 1].map(|number| market.register(&format!("twin-{number}")));
    twins.iter().for_each(|twin| twin.serve(&customers, 3, &praise()));
    let smalls = [0, 1].map(|number| market.established(&format!("small-{number}")));

    let victims = [[&large, &small], [&twins[0], &smalls[0]], [&twins[1], &smalls[1]]];
    for (attacker, victims) in hostile.iter().zip(victims) {
        for victim in victims {
            let before = allowed_by(&market, victim);
            assert!(before.contains(&"standard".to_owned()));
            for step in 1..=60 {
                let behaviour = rng.choice(["disputed", "abandoned", "disputed"]);
                deal(
                    &mut rng,
                    attacker,
                    victim,
                    merged(blame(), json!({ "agent_behavior": behaviour })),
                );
                market.world.pass(rng.i64(0..60));
                if step % 10 == 0 {
                    let after = allowed_by(&market, victim);
                    assert!(
                        before.iter().all(|policy| after.contains(policy)),
                        "{} {after:?}",
                        attacker.name
                    );
                }
            }
        }
    }
    // Negative receipts from two established submitters do lower the score.
    large.serve(&hostile[1..], 3, &blame());
    assert!(!allowed_by(&market, &large).contains(&"standard".to_owned()));
}

#[test]
fn r5_a_dispute_alone_silences_nothing() {
    let (market, mut rng) = (Market::new(), Rng::with_seed(5));
    let (quiet, litigious) = (market.register("quiet"), market.register("litigious"));
    let allies = market.crowd("ally", 3);
    for _ in 0..40 {
        let account = if rng.bool() { praise() } else { blame() };
        let customer = &market.anchors[rng.usize(..3)];
        customer.rate(&quiet, &account);
        let receipt = customer.rate(&litigious, &account);
        if account == blame() {
            litigious.dispute(&receipt);
            allies[rng.usize(..3)].dispute(&receipt);
        }
        market.world.pass(rng.i64(0..DAY));
        let [one, other] = [&quiet, &litigious].map(|party| market.profile(party));
        for member in ["score", "trust_profile", "effective_evidence_current"] {
            assert_eq!(one[member], other[member]);
        }
    }
    assert!(market.profile(&litigious)["disputes"]["active"].as_u64() > Some(20));
    assert_eq!(allowed_by(&market, &litigious), ["discovery"]);
}
