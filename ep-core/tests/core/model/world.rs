//! The model that `stateright` explores: every step that an agent, a person or a crash can take.

use ep_core::gate::Status;
use stateright::{Model, Property};

use super::gate::Gate;
use super::history::History;
use super::operation::{Ending, Operation, Page, Prepared, Reply};
use super::scenario::{AGENTS, Event, Fault, Index, Scenario};
use super::store::{Shared, Store};

pub(super) struct World {
    pub(super) scenario: Scenario,
    pub(super) gate: Gate,
    pub(super) properties: Vec<Property<Self>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct State {
    pub(super) store: Shared<Store>,
    /// Each agent's current process, if it has calls left.
    pub(super) processes: [Option<Process>; AGENTS.len()],
    /// The page that the slow approver has read, and not signed yet.
    pub(super) page: Option<Page>,
    pub(super) history: History,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Process {
    pub(super) call: Index,
    pub(super) phase: Phase,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Phase {
    Idle,
    /// It has evaluated a policy, and waits for the lock.
    Prepared(Prepared),
    /// It has the permit for this request.
    Permitted(Index),
    Paid(Index),
    /// The reply to this report was lost.
    Reported(Index, Ending),
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Step {
    /// The agent's call is evaluated outside the lock, under a policy that may be out of date.
    Prepare {
        agent: usize,
        policy: usize,
    },
    Send {
        agent: usize,
        operation: Operation,
        delivery: Delivery,
    },
    /// The gate crashes before it commits the agent's prepared call.
    Abort {
        agent: usize,
    },
    Pay {
        agent: usize,
        request: Index,
    },
    /// The agent's process dies, and its next one starts.
    Crash {
        agent: usize,
    },
    /// An approver reads a page, and signs it at once.
    Approve {
        approver: usize,
        request: Index,
    },
    /// An operation of a person or of the clock.
    Perform(Operation),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Delivery {
    Complete,
    /// The gate crashes between the commit and the reply.
    ReplyLost,
    /// The gate crashes between the reply and the commit, which takes a planted fault.
    CommitLost,
}

impl Model for World {
    type State = State;
    type Action = Step;

    fn init_states(&self) -> Vec<State> {
        vec![State {
            store: self.gate.first_store(),
            processes: std::array::from_fn(|agent| self.start(agent, 0)),
            page: None,
            history: History::default(),
        }]
    }

    fn actions(&self, state: &State, steps: &mut Vec<Step>) {
        for process in state.processes.iter().flatten() {
            self.agent_steps(state, process, steps);
        }
        for (request, stored) in state.store.all() {
            self.request_steps(request, stored.status(), steps);
        }
        self.operator_steps(&state.history, steps);
        steps.extend(state.page.map(|page| Step::Perform(Operation::Sign(page))));
    }

    fn next_state(&self, before: &State, step: Step) -> Option<State> {
        let mut state = before.clone();
        match step {
            Step::Prepare { agent, policy } => {
                let is_read = self.scenario.fault.is_some_and(Fault::reads_before_lock);
                let snapshot = is_read.then(|| state.store.clone());
                state.enter(agent, Phase::Prepared(Prepared { policy, snapshot }));
            }
            Step::Send { agent, operation, delivery } => {
                self.send(&mut state, agent, &operation, delivery);
            }
            Step::Abort { agent } => state.enter(agent, Phase::Idle),
            Step::Pay { agent, request } => {
                state.history.pay(request);
                state.enter(agent, Phase::Paid(request));
            }
            Step::Crash { agent } => self.restart(&mut state, agent),
            Step::Approve { approver, request } => {
                let show = Operation::Show { approver, request };
                if let Reply::Page(page) = self.commit(&mut state, &show) {
                    self.commit(&mut state, &Operation::Sign(page));
                }
            }
            Step::Perform(operation) => match (self.commit(&mut state, &operation), operation) {
                (Reply::Page(page), _) => state.page = Some(page),
                (_, Operation::Sign(_)) => state.page = None,
                _ => {}
            },
        }
        Some(state)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        self.properties.clone()
    }
}

// The steps that are possible.
impl World {
    fn agent_steps(&self, state: &State, process: &Process, steps: &mut Vec<Step>) {
        let scenario = &self.scenario;
        let call = process.call;
        let agent = scenario.calls[call].agent;
        let send = |operation, delivery| Step::Send { agent, operation, delivery };
        let report = |request, ending| Operation::Report { call, request, ending };
        let mut operations = Vec::new();
        match process.phase {
            Phase::Idle => {
                steps
                    .extend((0..=state.store.policy).map(|policy| Step::Prepare { agent, policy }));
            }
            Phase::Prepared(ref prepared) => {
                let begin = Operation::Begin { call, prepared: prepared.clone() };
                if scenario.fault == Some(Fault::ReplyBeforeCommit) {
                    steps.push(send(begin.clone(), Delivery::CommitLost));
                }
                operations.push(begin);
                // It may try any of its agent's requests for this payment, even one that is over.
                for (request, _) in state.store.all() {
                    if scenario.calls[request] == scenario.calls[call] {
                        let prepared = prepared.clone();
                        operations.push(Operation::Consume { call, request, prepared });
                    }
                }
                if scenario.has(Event::GateCrash) {
                    steps.push(Step::Abort { agent });
                }
            }
            Phase::Permitted(request) => {
                steps.push(Step::Pay { agent, request });
                steps.push(send(Operation::Renew { call, request }, Delivery::Complete));
                if scenario.has(Event::Return) {
                    operations.push(report(request, Ending::NotExecuted));
                }
            }
            Phase::Paid(request) => {
                steps.push(send(Operation::Renew { call, request }, Delivery::Complete));
                operations.push(report(request, Ending::Succeeded));
                if scenario.has(Event::Failure) {
                    operations.push(report(request, Ending::Failed));
                    operations.push(report(request, Ending::Unknown));
                }
            }
            Phase::Reported(request, ending) => operations.push(report(request, ending)),
        }
        for operation in operations {
            if scenario.has(Event::GateCrash) {
                steps.push(send(operation.clone(), Delivery::ReplyLost));
            }
            steps.push(send(operation, Delivery::Complete));
        }
        // The crash of an agent's last process needs no step: it is never scheduled again.
        if scenario.next_call(agent, call + 1).is_some() {
            steps.push(Step::Crash { agent });
        }
    }

    fn request_steps(&self, request: Index, status: Status, steps: &mut Vec<Step>) {
        let scenario = &self.scenario;
        let advance = Step::Perform(Operation::Advance { request });
        match status {
            Status::Pending | Status::Approved => {
                steps.extend((0..scenario.approvers).map(|approver| {
                    if approver == 0 && scenario.has(Event::SlowApprover) {
                        Step::Perform(Operation::Show { approver, request })
                    } else {
                        Step::Approve { approver, request }
                    }
                }));
                steps.extend(scenario.has(Event::Expiry).then_some(advance));
            }
            Status::Running if scenario.has(Event::Lapse) => steps.push(advance),
            Status::Failed | Status::Unknown if scenario.has(Event::Resolution) => {
                let resolve = |took_effect| Operation::Resolve { request, took_effect };
                steps.extend([true, false].map(resolve).map(Step::Perform));
            }
            _ => {}
        }
    }

    fn operator_steps(&self, history: &History, steps: &mut Vec<Step>) {
        if self.scenario.has(Event::Freeze) {
            let toggle = if history.is_frozen { Operation::Unfreeze } else { Operation::Freeze };
            steps.push(Step::Perform(toggle));
        }
        if history.policy + 1 < self.scenario.policies.len() {
            steps.push(Step::Perform(Operation::ApplyNextPolicy));
        }
        if self.scenario.has(Event::Revocation) && !history.is_grant_revoked {
            steps.push(Step::Perform(Operation::RevokeGrant));
        }
    }
}

// What the steps do.
impl World {
    fn send(&self, state: &mut State, agent: usize, operation: &Operation, delivery: Delivery) {
        let before = state.store.clone();
        let reply = self.commit(state, operation);
        if delivery == Delivery::CommitLost && matches!(reply, Reply::Permit(_)) {
            state.store = before;
        }
        let is_answered = delivery != Delivery::ReplyLost;
        match (operation, reply) {
            // A tool is not stopped when its lease is lost.
            (Operation::Renew { .. }, _) => {}
            (Operation::Report { .. }, _) if is_answered => self.restart(state, agent),
            (Operation::Report { request, ending, .. }, _) => {
                state.enter(agent, Phase::Reported(*request, *ending));
            }
            (_, Reply::Permit(request)) if is_answered => {
                state.enter(agent, Phase::Permitted(request));
            }
            _ => state.enter(agent, Phase::Idle),
        }
    }

    fn commit(&self, state: &mut State, operation: &Operation) -> Reply {
        let (store, reply) = self.gate.perform(&state.store, operation);
        state.store = store;
        state.history.note(&self.scenario, operation, reply);
        reply
    }

    fn restart(&self, state: &mut State, agent: usize) {
        let ended = state.processes[agent].as_ref().unwrap().call;
        state.processes[agent] = self.start(agent, ended + 1);
    }

    fn start(&self, agent: usize, from: Index) -> Option<Process> {
        self.scenario.next_call(agent, from).map(|call| Process { call, phase: Phase::Idle })
    }
}

impl State {
    fn enter(&mut self, agent: usize, phase: Phase) {
        self.processes[agent].as_mut().unwrap().phase = phase;
    }
}
