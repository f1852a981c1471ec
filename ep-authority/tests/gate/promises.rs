//! Model-based test of the gate's guarantees, with random sequences of events.
//!
//! The model shares no logic with the gate. It records the gate's replies, and checks the
//! guarantees each time that an action is allowed to run.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ep_authority::Error;
use ep_core::api::{Lease, RevokeApprover};
use ep_core::evidence::{Demands, NotAuthorized};
use ep_core::gate::{Outcome, RequestView, Status};
use ep_core::{Action, Code, RequestId};
use fastrand::Rng;

use crate::callers::{AdminApproval, Admission, Grant};
use crate::stage::Stage;
use crate::world::{Person, World, refund};

const ROUNDS: u64 = 24;
const STEPS: usize = 400;
/// "dana" is both an agent and an approver.
const AGENTS: [&str; 2] = ["bot", "dana"];
const PEOPLE: [&str; 3] = ["dana", "lee", "sam"];
const OUTCOMES: [Outcome; 4] =
    [Outcome::Succeeded, Outcome::Failed, Outcome::Unknown, Outcome::NotExecuted];
const EXPIRY: i64 = 3600;
const LEASE: i64 = 10;

#[test]
fn the_promises_hold_in_any_order_of_events() {
    let mut seen = BTreeMap::<String, usize>::new();
    // Run fewer rounds behind a server, which adds only the transport and is four times as slow.
    for round in 0..if Stage::chosen().is_some() { ROUNDS / 3 } else { ROUNDS } {
        let mut model = Model::new(round);
        let mut checkpoint = model.world.checkpoint();
        for step in 0..STEPS {
            model.step();
            if step == STEPS / 2 {
                checkpoint = model.world.checkpoint();
            }
        }
        model.world.audit(&model.world.export(), Some(&checkpoint)).unwrap();
        model.check_evidence(&mut seen);
    }
    // Require that each case occurred. Otherwise the checks above could pass without being
    // exercised.
    let statuses = [
        "succeeded",
        "failed",
        "unknown",
        "not_executed",
        "denied",
        "rejected",
        "expired",
        "cancelled",
    ];
    for case in statuses.into_iter().chain([
        "0 signers",
        "1 signers",
        "2 signers",
        "retry",
        "once_spent",
        "frozen",
        "in_progress",
    ]) {
        assert!(seen.get(case).is_some_and(|count| *count >= 5), "too few of {case} in {seen:?}");
    }
}

/// A refund: its `once` value and its amount.
type Refund = (u64, u64);

#[derive(Clone, Copy, PartialEq)]
enum Rules {
    /// The number of approvers that a small refund and a large refund need. `None` means denied.
    People(Option<usize>, Option<usize>),
    Broken,
}

struct Asked {
    agent: &'static str,
    refund: Refund,
    at: i64,
    freezes: usize,
    /// For each signature: the approver, the key, and the earlier runs that the approver was shown.
    signatures: Vec<(&'static str, String, BTreeSet<RequestId>)>,
    stopped: bool,
    run: Option<Run>,
}

struct Run {
    lease: Lease,
    lease_until: i64,
    outcome: Option<Outcome>,
    signers: usize,
    after_doubt: bool,
    /// Whether a retry succeeded whose approvers had been told about this run.
    retried: bool,
    /// Whether a retry began while this run's outcome was in doubt.
    is_overtaken: bool,
}

struct Model {
    world: World,
    rng: Rng,
    round: u64,
    now: i64,
    rules: Rules,
    once: bool,
    frozen: bool,
    freezes: usize,
    people: [Person; 3],
    requests: Vec<(RequestId, Asked)>,
    calls: HashMap<(&'static str, String, Refund), RequestId>,
}

impl Model {
    fn new(round: u64) -> Self {
        let world = World::new("");
        let people = PEOPLE.map(|name| world.enrol(name));
        let (rng, rules, once) = (Rng::with_seed(round), Rules::Broken, round.is_multiple_of(2));
        let (requests, calls) = Default::default();
        let mut model = Self {
            world,
            rng,
            round,
            now: 0,
            rules,
            once,
            frozen: false,
            freezes: 0,
            people,
            requests,
            calls,
        };
        model.set_rules(Rules::People(Some(0), Some(1)));
        model
    }

    fn step(&mut self) {
        match self.rng.u8(..100) {
            0..24 => self.ask(),
            24..50 => self.sign(),
            50..66 => self.consume(),
            66..80 => self.report(),
            80..82 => self.renew(),
            82..85 => self.resolve(),
            85..88 => self.stop(),
            88..92 => self.pass_time(),
            92..95 => self.change_rules(),
            95..96 => self.replace_a_key(),
            96..97 => self.freeze(),
            _ => self.mend(),
        }
    }

    /// Checks the guarantees at the moment when the gate allows a run.
    fn granted(&mut self, grant: Grant, presented: Refund) {
        let (round, index) = (self.round, self.index_of(&grant.request.id));
        let asked = &self.requests[index].1;
        assert_eq!(asked.refund, presented, "round {round}: exact");
        assert!(asked.run.is_none(), "round {round}: once");
        assert!(
            !asked.stopped && self.now < asked.at + EXPIRY,
            "round {round}: no and silence stay no"
        );
        assert!(
            !self.frozen && asked.freezes == self.freezes,
            "round {round}: a freeze stops everything"
        );

        let Rules::People(small, large) = self.rules else {
            panic!("round {round}: a broken policy refuses")
        };
        let mut needed = (if presented.1 < 100 { small } else { large })
            .unwrap_or_else(|| panic!("round {round}: denied"));
        let mut doubts = BTreeSet::new();
        for (id, other) in &self.requests {
            let Some(run) = &other.run else { continue };
            let same_once = self.once && other.refund.0 == presented.0;
            let related = same_once || other.refund == presented && !run.retried;
            match run.outcome {
                Some(Outcome::Succeeded) => {
                    assert!(!same_once, "round {round}: one effect per value")
                }
                Some(Outcome::NotExecuted) => {}
                None if self.now < run.lease_until => {
                    assert!(!related, "round {round}: one run at a time")
                }
                _ => doubts.extend(related.then(|| id.clone())),
            }
        }
        needed = needed.max(usize::from(!doubts.is_empty()));
        let is_current =
            |key: &String| self.people.iter().any(|person| person.device.public_key().id() == *key);
        let informed = asked.signatures.iter().filter(|(name, key, told)| {
            *name != asked.agent && is_current(key) && told.is_superset(&doubts)
        });
        let signers = BTreeSet::from_iter(informed.map(|(name, ..)| name)).len();
        assert!(
            signers >= needed,
            "round {round}: {signers} of {needed} people signed, knowing of {doubts:?}"
        );

        let (lease, lease_until, after_doubt) = (grant.lease, self.now + LEASE, !doubts.is_empty());
        for (_, other) in self.requests.iter_mut().filter(|(id, _)| doubts.contains(id)) {
            other.run.as_mut().unwrap().is_overtaken = true;
        }
        self.requests[index].1.run = Some(Run {
            lease,
            lease_until,
            outcome: None,
            signers: needed,
            after_doubt,
            retried: false,
            is_overtaken: false,
        });
    }

    /// Checks that exactly the actions that ran can be proved, and that the gate's record of each
    /// run matches the model's.
    fn check_evidence(&self, seen: &mut BTreeMap<String, usize>) {
        for (id, asked) in &self.requests {
            let request = self.world.operator.get(id).unwrap();
            let mut cases = vec![request.status.to_string()];
            if let Some(run) = &asked.run {
                let unreported =
                    if self.now < run.lease_until { Status::Running } else { Status::Unknown };
                assert_eq!(
                    request.status,
                    run.outcome.map_or(unreported, Status::from),
                    "round {}",
                    self.round
                );
                let demands = Demands { approvals: run.signers, ..Demands::at_any_time() };
                let given_back =
                    (request.status == Status::NotExecuted).then_some(NotAuthorized::NoGrant);
                assert_eq!(
                    self.world.verify(id).authorizes(&action(asked.refund), &demands).err(),
                    given_back
                );
                cases.extend(
                    [format!("{} signers", run.signers)]
                        .into_iter()
                        .chain(run.after_doubt.then(|| "retry".to_owned())),
                );
            } else if !matches!(request.status, Status::Pending | Status::Approved) {
                let report = self.world.verify(id);
                assert!(
                    report.valid()
                        && report
                            .authorizes(&action(asked.refund), &Demands::at_any_time())
                            .is_err()
                );
                cases.extend(
                    request
                        .refusal
                        .filter(|_| request.status == Status::Denied)
                        .map(|refusal| refusal.code.to_string()),
                );
            }
            cases.into_iter().for_each(|case| *seen.entry(case).or_default() += 1);
        }
    }

    fn ask(&mut self) {
        let agent = AGENTS[usize::from(self.rng.u8(..4) == 0)];
        let recent = self.requests.len() as u64 / 12;
        let refund = (recent + self.rng.u64(..2), [40, 400][self.rng.usize(..2)]);
        let call = self.rng.bool().then(|| format!("call_{}", self.rng.u8(..2)));
        let (gate, action) = (self.world.agent(agent), action(refund));
        let answer = match self.rng.bool() {
            true => gate.begin(&action, call.as_deref()),
            false => gate
                .request(&action, call.as_deref())
                .map(|request| Admission::Withheld(Box::new(request))),
        };
        match accepted(answer) {
            Some(Admission::Withheld(request)) => self.note(&request, agent, refund, call),
            Some(Admission::Granted(grant)) => {
                self.note(&grant.request, agent, refund, call);
                self.granted(*grant, refund);
            }
            None => {}
        }
    }

    fn note(
        &mut self,
        request: &RequestView,
        agent: &'static str,
        refund: Refund,
        call: Option<String>,
    ) {
        if self.requests.iter().all(|(id, _)| *id != request.id) {
            let (at, freezes) = (self.now, self.freezes);
            let asked = Asked {
                agent,
                refund,
                at,
                freezes,
                signatures: Vec::new(),
                stopped: false,
                run: None,
            };
            self.requests.push((request.id.clone(), asked));
        }
        assert_eq!(self.requests[self.index_of(&request.id)].1.agent, agent);
        if let Some(call) = call.filter(|_| request.status != Status::Denied) {
            let first =
                self.calls.entry((agent, call, refund)).or_insert_with(|| request.id.clone());
            if *first != request.id && self.world.status(first) == Status::Expired {
                first.clone_from(&request.id);
            }
            assert_eq!(
                *first, request.id,
                "round {}: a call finds its request until that expires",
                self.round
            );
        }
    }

    fn sign(&mut self) {
        let (Some(index), who) =
            (self.pick(|asked| asked.run.is_none() && !asked.stopped), self.rng.usize(..3))
        else {
            return;
        };
        let (id, asked) = &mut self.requests[index];
        let Some(page) = accepted(self.world.operator.page(id)) else { return };
        if accepted(self.world.sign(&self.people[who], id)).is_some() {
            let told = page.earlier.into_iter().map(|run| run.id).collect();
            asked.signatures.push((PEOPLE[who], self.people[who].device.public_key().id(), told));
        }
    }

    fn consume(&mut self) {
        let Some(index) = self.pick(|_| true) else { return };
        let (id, asked) = &self.requests[index];
        let presented = if self.rng.u8(..8) == 0 {
            (asked.refund.0, 440 - asked.refund.1)
        } else {
            asked.refund
        };
        if let Some(grant) = accepted(self.world.agent(asked.agent).consume(id, &action(presented)))
        {
            self.granted(grant, presented);
        }
    }

    fn report(&mut self) {
        let Some(index) = self.pick(|asked| asked.run.is_some()) else { return };
        let (asked, outcome) = (&self.requests[index].1, OUTCOMES[self.rng.usize(..4)]);
        if accepted(self.world.agent(asked.agent).report(
            &asked.run.as_ref().unwrap().lease,
            outcome,
            None,
        ))
        .is_some()
        {
            self.settled(index, outcome);
        }
    }

    fn resolve(&mut self) {
        let (Some(index), took_effect) = (self.pick(|asked| asked.run.is_some()), self.rng.bool())
        else {
            return;
        };
        if accepted(self.world.operator.resolve(
            &self.requests[index].0,
            took_effect,
            None,
            AdminApproval::Recovery,
        ))
        .is_some()
        {
            self.settled(
                index,
                if took_effect { Outcome::Succeeded } else { Outcome::NotExecuted },
            );
        }
    }

    fn settled(&mut self, index: usize, outcome: Outcome) {
        let asked = &mut self.requests[index].1;
        let before = asked.run.as_mut().unwrap().outcome.replace(outcome);
        assert!(
            before != Some(Outcome::Succeeded) || before == Some(outcome),
            "round {}: a success stands",
            self.round
        );
        let (refund, told) = (
            asked.refund,
            asked.signatures.last().map(|(.., told)| told.clone()).unwrap_or_default(),
        );
        for (id, other) in &mut self.requests {
            if let Some(run) =
                other.run.as_mut().filter(|_| other.refund == refund && told.contains(id))
            {
                run.retried |= outcome == Outcome::Succeeded;
            }
        }
    }

    fn renew(&mut self) {
        let Some(index) = self.pick(|asked| asked.run.is_some()) else { return };
        let asked = &mut self.requests[index].1;
        let run = asked.run.as_mut().unwrap();
        let is_renewed =
            self.world.agent(asked.agent).renew(std::slice::from_ref(&run.lease)).unwrap() == 1;
        assert_eq!(is_renewed, run.outcome.is_none() && !run.is_overtaken, "round {}", self.round);
        if is_renewed {
            run.lease_until = self.now + LEASE;
        }
    }

    fn stop(&mut self) {
        let Some(index) = self.pick(|_| true) else { return };
        let (id, asked) = &mut self.requests[index];
        let answer = if self.rng.bool() {
            self.world.operator.reject(id, None)
        } else {
            self.world.operator.cancel(id)
        };
        asked.stopped |= accepted(answer).is_some();
    }

    fn pass_time(&mut self) {
        let seconds = [1, LEASE - 1, LEASE, EXPIRY / 2, EXPIRY][self.rng.usize(..5)];
        self.now += seconds;
        self.world.pass(seconds);
    }

    fn change_rules(&mut self) {
        let [small, large] = [(); 2].map(|()| {
            [None, Some(0), Some(0), Some(1), Some(1), Some(2), Some(2)][self.rng.usize(..7)]
        });
        let rules = if self.rng.u8(..6) == 0 { Rules::Broken } else { Rules::People(small, large) };
        self.set_rules(rules);
    }

    fn set_rules(&mut self, rules: Rules) {
        self.rules = rules;
        let Rules::People(small, large) = rules else { return self.world.edit_policy("broken") };
        let once = if self.once { "once = 'args.id'" } else { "" };
        let rule = |when, people: Option<usize>| {
            let decision = match people {
                None => "'deny'".to_owned(),
                Some(0) => "'allow'".to_owned(),
                Some(quorum) => format!("'signoff'\nquorum = {quorum}"),
            };
            format!(
                "[[rule]]\naction = 'refund'\nwhen = 'args.amount {when} 100'\ndecision = {decision}\n{once}\n"
            )
        };
        self.world.edit_policy(format!(
            "[default]\nexpires = '1h'\n{}{}",
            rule("<", small),
            rule(">", large)
        ));
    }

    fn replace_a_key(&mut self) {
        let who = self.rng.usize(..3);
        let revocation = RevokeApprover::new(self.people[who].id.clone());
        self.world.operator.revoke(&revocation).unwrap();
        self.people[who] = self.world.enrol(PEOPLE[who]);
    }

    fn freeze(&mut self) {
        self.world.operator.freeze(None).unwrap();
        // A call id can be used again if the freeze ended its request, but never if it ran.
        let ran = |id: &RequestId| {
            self.requests.iter().any(|(known, asked)| known == id && asked.run.is_some())
        };
        let refusal = |id: &RequestId| {
            self.world.operator.get(id).unwrap().refusal.map(|refusal| refusal.code)
        };
        self.calls.retain(|_, id| ran(id) || refusal(id) != Some(Code::Frozen));
        (self.frozen, self.freezes) = (true, self.freezes + 1);
    }

    fn mend(&mut self) {
        let _ = self.world.operator.unfreeze(AdminApproval::Recovery).unwrap();
        self.frozen = false;
        if self.rules == Rules::Broken {
            self.change_rules();
        }
    }

    /// Picks at random one of the four most recent requests that satisfy `wanted`.
    fn pick(&mut self, wanted: impl Fn(&Asked) -> bool) -> Option<usize> {
        let recent =
            (0..self.requests.len()).rev().filter(|index| wanted(&self.requests[*index].1));
        self.rng.choice(Vec::from_iter(recent.take(4)))
    }

    fn index_of(&self, id: &RequestId) -> usize {
        self.requests.iter().position(|(known, _)| known == id).unwrap()
    }
}

fn action((id, amount): Refund) -> Action {
    refund(id, amount)
}

/// Turns a refusal, which is always acceptable, into `None`. Panics on any other error.
fn accepted<T>(result: Result<T, Error>) -> Option<T> {
    match result {
        Err(Error::Refused(_)) => None,
        other => Some(other.unwrap()),
    }
}
