//! Keeps slow work out from under the write lock.
//!
//! An agent chooses its arguments, and so how long they take to parse and to evaluate. A job does such
//! work itself only while it is quick. Otherwise it *postpones* the work, and is rolled back. Its caller
//! does the work without the lock, and submits the job again, which then finds the result here.
//!
//! A result is stored under everything that it depends on. So if the policy has changed in the meantime,
//! the job finds no result, and starts over. The one exception is a [`Rating`].

mod lanes;

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ep_core::base::action::HashedAction;
use ep_core::delegation::Conditions;
use ep_core::gate::{ActionKeys, GateKey};
use ep_core::policy::{Policy, Standings, Verdict};
use ep_core::reputation::NamedPolicy;
use ep_core::{Action, AgentName, Digest, InputError, RequestId, Timestamp};
use foldhash::{HashMap, HashMapExt as _, HashSet};

pub(crate) use self::lanes::{LaneId, Place, Quotas};
use crate::base::random;
use crate::cache::ConditionCache;
use crate::store::LARGE_ACTION_BYTES;
use crate::{Error, Unavailable};

/// How long an evaluation may loop before it is postponed, and how long before it fails.
const QUICK: Duration = Duration::from_micros(500);
const SLOW: Duration = Duration::from_secs(1);
/// With this much postponed, a job postpones all further evaluations without trying them.
const MAX_FAILED_TRIES: usize = 4;

/// The time limit for [`Policy::decide`]: a function that returns true after one second.
pub fn time_limit() -> impl Fn() -> bool + Send + Sync {
    let started = Instant::now();
    move || started.elapsed() > SLOW
}

/// An action as an agent sent it, with the hashes by which its requests are found. Clones share it.
#[derive(Clone)]
pub(crate) struct KeyedAction {
    pub(crate) action: Arc<Action>,
    pub(crate) keys: ActionKeys,
    /// What also identifies the call, whatever values were generated for it. See [`Begin`](ep_core::api::Begin).
    pub(crate) origin: Option<Digest>,
}

impl KeyedAction {
    pub(crate) fn new(key: &GateKey, action: Action) -> Self {
        Self { keys: key.keys(&action), action: Arc::new(action), origin: None }
    }

    /// The keys under which `agent`'s call with the id `call_id` finds its request: by its action, and
    /// then by its origin.
    pub(crate) fn call_keys(
        &self,
        key: &GateKey,
        agent: &AgentName,
        call_id: Option<&str>,
    ) -> Vec<Digest> {
        let Some(call_id) = call_id else { return Vec::new() };
        let names = std::iter::once(self.keys.hold).chain(self.origin);
        names.map(|name| key.call(agent, call_id, &name)).collect()
    }
}

/// The results of one operation's slow work, and the work that it has postponed.
#[derive(Default)]
pub(crate) struct Offload {
    results: HashMap<Task, Box<dyn Any + Send>>,
    postponed: Vec<Postponed>,
    /// The actions that [`Offload::limit_postponed`] has let through, in any try.
    admitted: HashSet<Digest>,
    /// The id and the time of the request that the operation opens. They are the same in each try.
    new_request: Option<(RequestId, Timestamp)>,
    /// The `now` of the operation's conditions: the time when it first evaluated one. With a new time in
    /// each try, no result would be found again.
    now: Option<Timestamp>,
}

/// A piece of work, named by all that its result depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Task {
    action: Digest,
    question: Question,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Question {
    Binding { policy: Option<Digest> },
    Load,
    Counterparties { policy: Digest },
    Verdict { policy: Digest, standings: String },
    Conditions(Conditions),
    Rating(Rating),
}

/// A question about an entity's reputation.
///
/// It is answered from the receipts that the operation first read. Were they part of the question, a
/// steady flow of receipts about the entity would keep the job from ever finding its result.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Rating {
    pub(crate) entity: AgentName,
    pub(crate) is_suspended: bool,
    /// The policy that the entity must meet, or `None` for its standing.
    pub(crate) policy: Option<NamedPolicy>,
}

impl From<Rating> for Task {
    /// All the actions of a job share one rating, so it is filed under the entity.
    fn from(rating: Rating) -> Self {
        Self { action: Digest::of(rating.entity.as_str()), question: Question::Rating(rating) }
    }
}

struct Postponed {
    task: Task,
    subject: Subject,
    work: Work,
}

type Work = Box<dyn FnOnce(&TimeLimit) -> Box<dyn Any + Send> + Send>;

/// The action that postponed work is about.
#[derive(Clone)]
pub(crate) struct Subject {
    pub(crate) agent: AgentName,
    pub(crate) is_large: bool,
}

/// The error that ends a job which has postponed work. No caller sees it.
pub(crate) struct NotYet;

impl From<NotYet> for Unavailable {
    fn from(_: NotYet) -> Self {
        Self::failed("decide", "what the decision depends on keeps changing")
    }
}

impl From<NotYet> for Error {
    fn from(not_yet: NotYet) -> Self {
        Unavailable::from(not_yet).into()
    }
}

/// A deadline that remembers whether an evaluation ran into it.
struct TimeLimit {
    deadline: Instant,
    is_quick: bool,
    was_reached: AtomicBool,
}

impl TimeLimit {
    fn after(length: Duration) -> Self {
        Self {
            deadline: Instant::now() + length,
            is_quick: length <= QUICK,
            was_reached: false.into(),
        }
    }

    /// Whether a step may start that is slow and cannot be interrupted. If not, the limit counts as reached.
    fn allows_slow_step(&self) -> bool {
        self.was_reached.fetch_or(self.is_quick, Ordering::Relaxed);
        !self.is_quick
    }

    fn is_up(&self) -> bool {
        let is_up = Instant::now() > self.deadline;
        if is_up {
            self.was_reached.store(true, Ordering::Relaxed);
        }
        is_up
    }
}

// The work that a job can ask for.
impl Offload {
    /// [`GateKey::bind`], to the operation's new request. It is never postponed. An agent's call does
    /// this before it takes the lock, so its job has to only if the policy has just changed.
    pub(crate) fn bind(
        &mut self,
        key: &GateKey,
        action: &KeyedAction,
        agent: &AgentName,
        policy: Option<&Policy>,
        now: Timestamp,
    ) -> Result<HashedAction, Error> {
        let task = Task {
            action: action.keys.exact,
            question: Question::Binding { policy: policy.map(Policy::hash) },
        };
        if let Some(bound) = self.result::<Result<HashedAction, InputError>>(&task) {
            return Ok(bound?);
        }
        let (id, time) = match &self.new_request {
            Some(chosen) => chosen.clone(),
            None => self.new_request.insert((RequestId::new(now, random::bytes()?), now)).clone(),
        };
        let bound = key.bind(&action.action, agent, policy, id, time).map(HashedAction::from);
        self.results.insert(task, Box::new(bound.clone()));
        Ok(bound?)
    }

    /// The large stored action of `agent` that has `hash`. `load` reads it from the store.
    pub(crate) fn large_action(
        &mut self,
        hash: Digest,
        agent: &AgentName,
        load: impl FnOnce() -> Result<HashedAction, Unavailable> + Send + 'static,
    ) -> Result<Result<HashedAction, Unavailable>, NotYet> {
        let task = Task { action: hash, question: Question::Load };
        self.result(&task).ok_or_else(|| {
            let subject = Subject { agent: agent.clone(), is_large: true };
            self.postponed.push(Postponed { task, subject, work: Box::new(|_| Box::new(load())) });
            NotYet
        })
    }

    /// [`Policy::counterparties`].
    pub(crate) fn counterparties(
        &mut self,
        policy: &Arc<Policy>,
        action: &HashedAction,
        now: Timestamp,
    ) -> Result<Vec<AgentName>, NotYet> {
        let now = *self.now.get_or_insert(now);
        let policy = Arc::clone(policy);
        self.evaluate(
            action,
            Question::Counterparties { policy: policy.hash() },
            move |action, limit| {
                Vec::from_iter(policy.counterparties(action, now, &|| limit.is_up()))
            },
        )
    }

    /// [`Policy::decide`].
    pub(crate) fn verdict(
        &mut self,
        policy: &Arc<Policy>,
        action: &HashedAction,
        standings: Standings,
        now: Timestamp,
    ) -> Result<Verdict, NotYet> {
        let now = *self.now.get_or_insert(now);
        let policy = Arc::clone(policy);
        let question =
            Question::Verdict { policy: policy.hash(), standings: format!("{standings:?}") };
        self.evaluate(action, question, move |action, limit| {
            policy.decide(action, &standings, now, &|| limit.is_up())
        })
    }

    /// [`Conditions::check`].
    pub(crate) fn check_conditions(
        &mut self,
        conditions: Conditions,
        action: &HashedAction,
        cache: &Arc<ConditionCache>,
        now: Timestamp,
    ) -> Result<Result<(), String>, NotYet> {
        let now = *self.now.get_or_insert(now);
        let cache = Arc::clone(cache);
        self.evaluate(action, Question::Conditions(conditions.clone()), move |action, limit| {
            let compile = |source: &str| match cache.has(source) || limit.allows_slow_step() {
                true => cache.compile(source),
                false => Err(InputError::new("its condition has not been compiled")),
            };
            conditions.check(action, now, compile, &|| limit.is_up())
        })
    }

    /// The result of a rating that was postponed in an earlier try.
    pub(crate) fn rating<T: Clone + 'static>(&self, rating: Rating) -> Option<T> {
        self.result(&rating.into())
    }

    /// Postpones `work`, which answers `rating` for a call of `agent`.
    pub(crate) fn postpone_rating<T: Send + 'static>(
        &mut self,
        rating: Rating,
        agent: &AgentName,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> NotYet {
        let subject = Subject { agent: agent.clone(), is_large: false };
        let work: Work = Box::new(|_| Box::new(work()));
        self.postponed.push(Postponed { task: rating.into(), subject, work });
        NotYet
    }

    /// The result of `work`, if it is known or quick to get. Otherwise, the work is postponed.
    fn evaluate<T: Clone + Send + 'static>(
        &mut self,
        action: &HashedAction,
        question: Question,
        work: impl Fn(&HashedAction, &TimeLimit) -> T + Send + 'static,
    ) -> Result<T, NotYet> {
        let task = Task { action: action.hash(), question };
        if let Some(result) = self.result(&task) {
            return Ok(result);
        }
        let is_large = action.size() > LARGE_ACTION_BYTES;
        if !is_large && self.postponed.len() < MAX_FAILED_TRIES {
            let limit = TimeLimit::after(QUICK);
            let result = work(action, &limit);
            if !limit.was_reached.into_inner() {
                self.results.insert(task, Box::new(result.clone()));
                return Ok(result);
            }
        }
        let subject = Subject { agent: action.agent.clone(), is_large };
        let action = action.clone();
        self.postponed.push(Postponed {
            task,
            subject,
            work: Box::new(move |limit| Box::new(work(&action, limit))),
        });
        Err(NotYet)
    }

    fn result<T: Clone + 'static>(&self, task: &Task) -> Option<T> {
        self.results.get(task)?.downcast_ref().cloned()
    }
}

// Doing the postponed work.
impl Offload {
    /// What the postponed work is about, if there is any. A large action comes before a small one.
    pub(crate) fn postponed_subject(&self) -> Option<Subject> {
        self.postponed
            .iter()
            .map(|postponed| &postponed.subject)
            .max_by_key(|subject| subject.is_large)
            .cloned()
    }

    /// Ends the job if it has postponed anything.
    pub(crate) fn require_none_postponed(&self) -> Result<(), NotYet> {
        if self.postponed.is_empty() { Ok(()) } else { Err(NotYet) }
    }

    /// Drops the postponed work on all but the first `max_actions` actions that have needed any.
    pub(crate) fn limit_postponed(&mut self, max_actions: usize) {
        self.postponed.retain(|postponed| {
            let action = postponed.task.action;
            self.admitted.contains(&action)
                || self.admitted.len() < max_actions && self.admitted.insert(action)
        });
    }

    /// Does the postponed work. All the work on one action shares a second, however many grants it tries.
    pub(crate) fn run_postponed(&mut self) {
        let mut limits = HashMap::new();
        for Postponed { task, work, .. } in std::mem::take(&mut self.postponed) {
            // A job that was run again has postponed the same work twice.
            if self.results.contains_key(&task) {
                continue;
            }
            let limit = limits.entry(task.action).or_insert_with(|| TimeLimit::after(SLOW));
            self.results.insert(task, work(limit));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_was_postponed_twice_is_done_once() {
        let (hash, agent) = (Digest::of("action"), "bot".parse().unwrap());
        let mut offload = Offload::default();
        let _ = offload.large_action(hash, &agent, || Err(Unavailable::Full));
        let _ = offload.large_action(hash, &agent, || panic!("it ran again"));
        offload.run_postponed();
        let result = offload.large_action(hash, &agent, || panic!("the result was not kept"));
        assert!(matches!(result, Ok(Err(Unavailable::Full))));
    }
}
