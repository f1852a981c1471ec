//! Decides past requests again under another policy, as the gate would have at their own times.
//!
//! Each goes through [`Request::open`]. What the gate would have stored of earlier runs is kept by the
//! caller, so that the memory needed does not grow with the history.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::limits::bookings_for;
use super::{
    ActionKeys, DecisionContext, GateKey, Outcome, Request, RequestOptions, RequestView, Roster,
    Status,
};
use crate::base::action::BoundAction;
use crate::base::keys::Secret;
use crate::delegation::DelegationMatch;
use crate::policy::{Coverage, Decision, LoadedTally, Mode, Policy, Standings, Tally, Verdict};
use crate::reputation::Standing;
use crate::{AgentName, Code, Digest, InputError, Json, RequestId, Timestamp};

/// The longest time between a request and its run.
const LONGEST_WAIT: Duration = Duration::from_hours(30 * 24);

/// A replay of requests, oldest first, under one policy.
#[derive(Debug)]
pub struct Backtest<'a> {
    policy: &'a Policy,
    since: Option<Timestamp>,
    key: GateKey,
    coverage: Coverage<'a>,
    /// The runs that have yet to be booked, by the time at which that is due.
    runs: BTreeMap<(Timestamp, RequestId), Run>,
}

/// What a [`Backtest`] needs from outside the core.
pub trait BacktestHost {
    /// Why the host failed.
    type Error: From<InputError>;

    /// What was last [put](Self::put) under `key`.
    fn get(&mut self, key: &str) -> Result<Option<Vec<u8>>, Self::Error>;

    /// Keeps `value` under `key` until the replay ends.
    fn put(&mut self, key: &str, value: &[u8]) -> Result<(), Self::Error>;

    /// The standing of a counterparty.
    fn standing(&mut self, entity: &AgentName) -> Result<Standing, Self::Error>;

    /// The time limit of one [`Policy::decide`].
    fn time_limit(&self) -> impl Fn() -> bool + Send + Sync;
}

/// The result of replaying one request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Replayed {
    /// It is from before the period under test.
    Earlier,
    /// It cannot be decided again.
    Unjudged(Unjudged),
    /// The two policies' decisions, which may be the same.
    Judged {
        /// What the policy of its time decided, or would have decided had it been enforced.
        was: Decision,
        /// What the policy under test decides.
        now: Decision,
        /// Why that is not an allow.
        reason: Option<String>,
    },
}

/// Why a request cannot be decided again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unjudged {
    /// Its arguments were erased.
    Erased,
    /// The policy reads an argument that was stored only as a secret's hash.
    Secret,
    /// No policy decided on it, because the gate was frozen or its policy was unreadable.
    Undecided,
}

#[derive(Debug)]
struct Run {
    /// The action, without its arguments.
    action: BoundAction,
    verdict: Verdict,
    outcome: Outcome,
}

impl<'a> Backtest<'a> {
    /// A replay that judges the requests from `since` on. `secret` is any random value.
    pub fn new(policy: &'a Policy, since: Option<Timestamp>, secret: Secret) -> Self {
        let coverage = Coverage::new(policy);
        Self { policy, since, key: GateKey::new(secret), coverage, runs: BTreeMap::new() }
    }

    /// The time of the oldest request that can affect the result, unless any can.
    pub fn needs_requests_since(&self) -> Option<Timestamp> {
        if self.policy.has_once() {
            return None;
        }
        let reach = self.policy.limits().map(|limit| limit.window + LONGEST_WAIT).max();
        let millis = self.since?.millis() - reach.unwrap_or_default().as_millis() as i64;
        Some(Timestamp::from_millis(millis.max(0)))
    }

    /// The parts of the policy that the requests under test have not reached.
    pub fn coverage(&self) -> &Coverage<'a> {
        &self.coverage
    }

    /// Replays the next request.
    pub fn replay<H: BacktestHost>(
        &mut self,
        past: &RequestView,
        host: &mut H,
    ) -> Result<Replayed, H::Error> {
        self.book_runs_until(past.requested_at, host)?;
        let is_earlier = self.since.is_some_and(|since| past.requested_at < since);
        let stored = past.bound();
        let was = past_decision(past);
        let (Some(was), true) = (was, stored.parameters.is_some()) else {
            let is_undecided =
                stored.parameters.is_some() || code_of(past) == Some(Code::PolicyUnreadable);
            let why = if is_undecided { Unjudged::Undecided } else { Unjudged::Erased };
            return Ok(if is_earlier { Replayed::Earlier } else { Replayed::Unjudged(why) });
        };
        let action = self.bind(&stored);
        let verdict = self.verdict(&action, host)?;
        if !is_earlier {
            self.coverage.add(&stored, &verdict);
        }
        if is_earlier || self.policy.reads_a_secret_of(&stored) {
            self.schedule(past, past.consumed_at, verdict);
            return Ok(if is_earlier {
                Replayed::Earlier
            } else {
                Replayed::Unjudged(Unjudged::Secret)
            });
        }

        let tallies = self.tallies(&verdict, past.requested_at, host)?;
        let earlier = self.earlier_runs(past, &verdict, host)?;
        let request = self.decide(action, &verdict, &tallies, &earlier, |_, _| {});
        let now = match request.status() {
            Status::Approved => Decision::Allow,
            Status::Pending => Decision::Signoff,
            _ => Decision::Deny,
        };
        let had_grant = was == Decision::Signoff && past.delegation.is_some();
        // Nobody was asked about an observed run. Assuming a signature shows the limits that it would reach.
        let is_signed = past.observed.is_some()
            || !past.approvals.is_empty()
            || had_grant && !request.terms.is_personal;
        let begins = match now {
            // An agent that was stopped would have gone ahead.
            Decision::Allow if past.consumed_at.is_some() || was != now => Some(past.requested_at),
            Decision::Signoff if is_signed => past.consumed_at,
            _ => None,
        };
        self.schedule(past, begins, verdict);
        Ok(Replayed::Judged { was, now, reason: request.refusal().map(|refusal| refusal.reason) })
    }

    /// The stored action, with the arguments hidden that the policy under test calls secret.
    fn bind(&self, stored: &BoundAction) -> BoundAction {
        let secrets = self.policy.secrets(&stored.name);
        let mut action = stored.clone();
        if let Some(parameters) = &mut action.parameters
            && !secrets.paths.is_empty()
        {
            let args = parameters.root().to_json_with_secrets(&Json::Null);
            *parameters = secrets.hide(&args, &self.key.secret_key(&stored.id)).0;
        }
        action
    }

    /// The policy's verdict as if it were enforced. Handshakes are not replayed.
    fn verdict<H: BacktestHost>(
        &self,
        action: &BoundAction,
        host: &mut H,
    ) -> Result<Verdict, H::Error> {
        let now = action.requested_at;
        let mut standings = Standings::new();
        let counterparties = self.policy.counterparties(action, now, &host.time_limit());
        for name in counterparties {
            let standing = host.standing(&name)?;
            standings.insert(name, standing);
        }
        let verdict = self.policy.decide(action, &standings, now, &host.time_limit());
        Ok(Verdict { mode: Mode::Enforce, handshakes: Vec::new(), ..verdict })
    }

    /// Opens a request for `action`, and passes it to `then`. It shares its hold key with no other.
    fn decide(
        &self,
        action: BoundAction,
        verdict: &Verdict,
        tallies: &[LoadedTally],
        earlier: &[Request],
        then: impl FnOnce(&mut Request, &DecisionContext<'_>),
    ) -> Request {
        let own = Digest::of(action.id.as_str());
        let context = DecisionContext {
            now: action.requested_at,
            key: &self.key,
            frozen: false,
            restored: None,
            verdict: Ok(verdict),
            roster: &Roster::default(),
            earlier,
            tallies,
            delegation_match: &DelegationMatch::default(),
            handshake: None,
        };
        let keys = ActionKeys { exact: own, hold: own, twin: None };
        let mut request = Request::open(action.into(), keys, RequestOptions::default(), &context);
        then(&mut request, &context);
        request
    }

    fn tallies<H: BacktestHost>(
        &self,
        verdict: &Verdict,
        now: Timestamp,
        host: &mut H,
    ) -> Result<Vec<LoadedTally>, H::Error> {
        let mut tallies = Vec::new();
        for claim in &verdict.limits {
            let Some(id) = self.key.tally_of(claim) else {
                tallies.push(LoadedTally::Unidentified);
                continue;
            };
            let stored = host.get(id.as_str())?.and_then(|bytes| Tally::from_bytes(&bytes));
            tallies.push(LoadedTally::Found(stored.unwrap_or(Tally::new(claim.limit.window, now))));
        }
        Ok(tallies)
    }

    /// The runs that used the verdict's `once` values, or near ones.
    ///
    /// It leaves out a run that was in progress or in doubt when `past` was made. The request then
    /// depended on that, and not on the policy, and the run may have been settled since.
    fn earlier_runs<H: BacktestHost>(
        &self,
        past: &RequestView,
        verdict: &Verdict,
        host: &mut H,
    ) -> Result<Vec<Request>, H::Error> {
        let mut runs = Vec::new();
        if code_of(past) == Some(Code::InProgress) {
            return Ok(runs);
        }
        for key in self.key.once_lookups(&past.action, verdict) {
            for slot in [exact_slot(key), near_slot(key)] {
                let Some(bytes) = host.get(&slot)? else { continue };
                let run: Request = serde_json::from_slice(&bytes).map_err(InputError::caused_by)?;
                if !past.doubts.iter().any(|it| !it.near_value && it.request == *run.id()) {
                    runs.push(run);
                }
            }
        }
        Ok(runs)
    }

    /// Notes that the run of `past` begins at `time`, unless it had no effect or leaves nothing to book.
    fn schedule(&mut self, past: &RequestView, time: Option<Timestamp>, verdict: Verdict) {
        let outcome = match past.status {
            Status::NotExecuted => return,
            Status::Failed => Outcome::Failed,
            Status::Running | Status::Unknown => Outcome::Unknown,
            _ => Outcome::Succeeded,
        };
        if let Some(time) = time
            && !(verdict.limits.is_empty() && verdict.once.is_empty())
        {
            let action = BoundAction {
                parameters: None,
                context: None,
                command: None,
                requested_at: time,
                ..past.bound()
            };
            // Only a run that waited for people lets later requests go first. The times of the others
            // may be out of order, as when calls race.
            let has_waited = !past.approvals.is_empty() && time > past.requested_at;
            let due = if has_waited { time } else { Timestamp::from_millis(i64::MIN) };
            self.runs.insert((due, past.id.clone()), Run { action, verdict, outcome });
        }
    }

    fn book_runs_until<H: BacktestHost>(
        &mut self,
        now: Timestamp,
        host: &mut H,
    ) -> Result<(), H::Error> {
        while let Some(next) = self.runs.first_entry().filter(|next| next.key().0 <= now) {
            let run = next.remove();
            self.book(&run, host)?;
        }
        Ok(())
    }

    /// Adds `run` to its totals, and stores it under its `once` values.
    fn book<H: BacktestHost>(&self, run: &Run, host: &mut H) -> Result<(), H::Error> {
        let Run { action, verdict, outcome } = run;
        let tallies = self.tallies(verdict, action.requested_at, host)?;
        let allowed = Verdict {
            decision: Decision::Allow,
            findings: Vec::new(),
            requirements: Vec::new(),
            limits: Vec::new(),
            ..verdict.clone()
        };
        let mut bookings = Vec::new();
        let mut ran = Ok(());
        let request = self.decide(action.clone(), &allowed, &tallies, &[], |request, context| {
            let lease = self.key.secret(&["lease"]);
            bookings = bookings_for(verdict, context);
            ran = (request.consume(request.action_key, &lease, context))
                .and_then(|()| request.report(&lease, *outcome, None, context.now));
        });
        ran.map_err(|refusal| InputError::new(refusal.reason))?;

        for (claim, loaded) in verdict.limits.iter().zip(tallies) {
            let booking = bookings.iter().find(|booking| booking.tally.is_of(claim.limit.id));
            if let (Some(booking), LoadedTally::Found(mut tally)) = (booking, loaded) {
                tally.add(booking.at, booking.amount);
                host.put(booking.tally.as_str(), &tally.to_bytes())?;
            }
        }
        let once = self.key.once_keys(&action.name, &verdict.once);
        for slot in
            once.exact.into_iter().map(exact_slot).chain(once.folded.into_iter().map(near_slot))
        {
            // One run is enough for each slot, but a success outweighs a doubt.
            if *outcome == Outcome::Succeeded || host.get(&slot)?.is_none() {
                host.put(&slot, &serde_json::to_vec(&request).map_err(InputError::caused_by)?)?;
            }
        }
        Ok(())
    }
}

/// Where the host keeps a run that had exactly the `once` value `key`.
fn exact_slot(key: Digest) -> String {
    format!("exact {}", key.bare())
}

/// Where the host keeps a run whose `once` value folds to `key`.
fn near_slot(key: Digest) -> String {
    format!("near {}", key.bare())
}

/// The code with which `past` was refused, or would have been had the policy been enforced.
fn code_of(past: &RequestView) -> Option<Code> {
    let observed = past.observed.as_ref().and_then(|observed| observed.refusal.as_ref());
    observed.or(past.refusal.as_ref()).map(|refusal| refusal.code)
}

/// What the policy's rules, limits and `once` values decided on `past`, if they were consulted.
fn past_decision(past: &RequestView) -> Option<Decision> {
    let matching = past.rules.iter().filter(|it| it.matches && it.rule != Verdict::ASSESSMENT);
    let by_rules = matching.map(|finding| finding.decision).max()?;
    // A request that has requirements was refused only later, while it waited.
    let by_once = if code_of(past) == Some(Code::OnceSpent) && past.requirements.is_empty() {
        Decision::Deny
    } else if past.doubts.iter().any(|doubt| doubt.near_value) {
        Decision::Signoff
    } else {
        Decision::Allow
    };
    Some(by_rules.max(by_once))
}
