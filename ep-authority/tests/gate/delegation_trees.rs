//! Tests random delegation trees against a model that tracks spending independently.

use ep_core::api::Lease;
use ep_core::gate::Outcome;
use ep_core::{Action, Code, DelegationId};
use fastrand::Rng;
use serde_json::json;

use crate::callers::{Admission, Agent};
use crate::grants::typed;
use crate::world::{ONE_PERSON, World};

const ACTIONS: [&str; 4] = ["pay", "pay.card", "pay.wire", "payroll"];
/// Each scope token, with a bit mask of the actions that it covers. The highest bit represents
/// every other action name.
const TOKENS: [(&str, u8); 5] = [
    ("*", 0b11111),
    ("pay.*", 0b00111),
    ("pay.card", 0b00010),
    ("pay.wire", 0b00100),
    ("payroll", 0b01000),
];
const START: i64 = 1_800_000_000;

/// The model of one delegation. Amounts are in cents, and times in seconds from `START`.
#[derive(Debug, Clone)]
struct Node {
    id: DelegationId,
    parent: Option<usize>,
    token: usize,
    /// The per-action cap, the total budget, the number of uses and the expiry time.
    limits: [i64; 4],
    spent: i64,
    used: i64,
    is_revoked: bool,
}

struct Forest {
    world: World,
    holder: Agent,
    nodes: Vec<Node>,
    now: i64,
    running: Vec<(Lease, usize, i64)>,
}

fn decimal(cents: i64) -> String {
    format!("{}.{:02}", cents / 100, cents % 100)
}

fn bounds(token: Option<usize>, [cap, budget, uses, end]: [Option<i64>; 4]) -> serde_json::Value {
    json!({
        "scope": Vec::from_iter(token.map(|token| TOKENS[token].0)),
        "currency": "USD",
        "cap": cap.map(decimal),
        "budget": budget.map(decimal),
        "uses": uses,
        "expires_at": end.map(|end| ep_core::Timestamp::from_millis((START + end) * 1000)),
    })
}

impl Forest {
    fn new(dice: &mut Rng) -> Self {
        let world = World::new(ONE_PERSON);
        let (token, limits) =
            (dice.usize(..2), [dice.i64(500..3000), dice.i64(3000..9000), dice.i64(5..40), 3000]);
        let id = world.grant(&[&world.enrol("dana")], bounds(Some(token), limits.map(Some)));
        let root = Node { id, parent: None, token, limits, spent: 0, used: 0, is_revoked: false };
        Self { holder: world.agent("bot"), world, nodes: vec![root], now: 0, running: Vec::new() }
    }

    fn line(&self, node: usize) -> Vec<usize> {
        std::iter::successors(Some(node), |node| self.nodes[*node].parent).collect()
    }

    fn is_live(&self, node: usize) -> bool {
        self.line(node).into_iter().map(|node| &self.nodes[node]).all(|node| {
            let [_, budget, uses, end] = node.limits;
            !node.is_revoked
                && self.now < end
                && node.used < uses
                && (node.spent < budget || node.spent == 0)
        })
    }

    /// Tries to create a random child of `parent`. Returns whether the gate refused it for being
    /// wider than its parent.
    fn branch(&mut self, parent: usize, dice: &mut Rng) -> bool {
        let held = self.nodes[parent].clone();
        let token = dice.bool().then(|| dice.usize(..TOKENS.len()));
        let mut asked = held
            .limits
            .map(|limit| (dice.u8(..3) == 0).then(|| dice.i64(limit / 2..=limit + limit / 4 + 1)));
        asked[3] = asked[3].map(|end| end.max(self.now + 1));
        let made = self.holder.delegate("bot", Some(&held.id), bounds(token, asked));

        let (token, limits) = (
            token.unwrap_or(held.token),
            std::array::from_fn(|at| asked[at].unwrap_or(held.limits[at])),
        );
        let is_wider = TOKENS[token].1 & !TOKENS[held.token].1 != 0
            || (0..4).any(|at| limits[at] > held.limits[at]);
        let is_possible = self.is_live(parent) && self.line(parent).len() < 8;
        assert_eq!(made.is_ok(), is_possible && !is_wider, "{made:?} {held:?} {asked:?}");
        let was_escalation = matches!(&made, Err(ep_authority::Error::Refused(refusal)) if refusal.code == Code::ScopeEscalation);
        self.nodes.extend(made.ok().map(|id| Node {
            id,
            parent: Some(parent),
            token,
            limits,
            spent: 0,
            used: 0,
            is_revoked: false,
        }));
        was_escalation
    }

    /// Tries a random action under the delegation `node`. Returns whether it ran.
    fn spend(&mut self, node: usize, serial: u64, dice: &mut Rng) -> bool {
        let (name, cents) =
            (dice.usize(..ACTIONS.len()), dice.i64(0..=self.nodes[node].limits[0] * 5 / 4));
        let args = json!({ "id": serial, "amount": typed::<f64>(decimal(cents).parse().unwrap()), "currency": "USD" });
        let (action, id) =
            (Action::new(ACTIONS[name], &args).unwrap(), self.nodes[node].id.clone());
        let admission =
            self.holder.begin_with(&action, |begin| begin.delegation = Some(id)).unwrap();

        let has_room = |node: &Node| {
            TOKENS[node.token].1 >> name & 1 == 1
                && cents <= node.limits[0]
                && node.spent + cents <= node.limits[1]
        };
        let should_run = self.is_live(node)
            && self.line(node).into_iter().all(|node| has_room(&self.nodes[node]));
        assert_eq!(matches!(admission, Admission::Granted(_)), should_run, "{admission:?}");
        if let Admission::Granted(grant) = admission {
            self.book(node, cents, 1);
            self.running.push((grant.lease, node, cents));
        }
        should_run
    }

    fn settle(&mut self, dice: &mut Rng) {
        let Some((lease, node, cents)) = self.running.pop() else { return };
        let outcome = dice
            .choice([Outcome::Succeeded, Outcome::Failed, Outcome::Unknown, Outcome::NotExecuted])
            .unwrap();
        self.holder.report(&lease, outcome, None).unwrap();
        let proof = self.world.verify(&lease.id);
        assert_eq!(proof.statement().unwrap().grants, outcome != Outcome::NotExecuted);
        if outcome == Outcome::NotExecuted {
            self.book(node, -cents, -1);
        }
    }

    fn book(&mut self, node: usize, cents: i64, uses: i64) {
        for node in self.line(node) {
            self.nodes[node].spent += cents;
            self.nodes[node].used += uses;
        }
    }
}

#[test]
fn no_child_is_wider_than_its_parent_and_no_budget_is_overspent() {
    let (mut children, mut escalations, mut runs, mut deepest) = (0, 0, 0, 0);
    for seed in 0..8 {
        let mut dice = Rng::with_seed(seed);
        let mut forest = Forest::new(&mut dice);
        for serial in 0..120 {
            let node = dice.usize(..forest.nodes.len()).max(dice.usize(..forest.nodes.len()));
            match dice.u8(..40) {
                0..14 => escalations += u32::from(forest.branch(node, &mut dice)),
                14..30 => runs += u32::from(forest.spend(node, serial, &mut dice)),
                30..37 => forest.settle(&mut dice),
                37 if node > 0 => {
                    forest.nodes[node].is_revoked =
                        forest.world.end(&forest.nodes[node].id).revoked_at.is_some()
                }
                _ => {
                    forest.world.pass(200);
                    forest.now += 200;
                }
            }
        }
        for (place, node) in forest.nodes.iter().enumerate() {
            let kept = forest.world.delegation(&node.id);
            assert_eq!(
                (kept.spent, kept.used as i64),
                (decimal(node.spent).parse().unwrap(), node.used)
            );
            assert!(node.spent <= node.limits[1] && node.used <= node.limits[2], "{node:?}");
            deepest = deepest.max(forest.line(place).len());
        }
        assert_eq!(forest.world.audit(&forest.world.export(), None).unwrap().overdrawn, []);
        children += forest.nodes.len() - 1;
    }
    assert!(
        children > 50 && escalations > 50 && runs > 40 && deepest > 4,
        "{children} {escalations} {runs} {deepest}"
    );
}
