//! Deciding: once when a request is opened, and again whenever it is shown, signed or consumed.

use super::key::OnceKeys;
use super::request::State;
use super::terms::Terms;
use super::{ActionKeys, Backup, Doubt, GateKey, Request, RequestOptions, Roster, Status};
use crate::base::action::BoundAction;
use crate::delegation::DelegationMatch;
use crate::handshake::Accepted;
use crate::ledger::EventKind;
use crate::policy::assessment::Assessment;
use crate::policy::{Decision, Verdict};
use crate::{Code, InputError, Refusal, RequestId, Timestamp, object};

/// Everything outside a request that a decision on it depends on.
#[derive(Debug, Clone, Copy)]
pub struct DecisionContext<'a> {
    /// The time.
    pub now: Timestamp,
    /// The gate's key.
    pub key: &'a GateKey,
    /// Whether the gate is frozen.
    pub frozen: bool,
    /// The backup that it was restored from, until it is first unfrozen.
    pub restored: Option<Backup>,
    /// What the policy says of the action now, or why it cannot be read.
    pub verdict: Result<&'a Verdict, &'a InputError>,
    /// The approvers' keys. It may be left empty for a request that nobody has signed.
    pub roster: &'a Roster,
    /// Other requests, advanced to `now`: those that hold the same action or took one of its
    /// `once` values, and those named by [`Request::doubts`].
    pub earlier: &'a [Request],
    /// What the delegation that it names says of it, or else the agent's standing ones.
    pub cover: &'a DelegationMatch,
    /// The handshake that it names, or why that cannot be spent.
    pub handshake: Option<&'a Result<Accepted, String>>,
}

/// Why a request cannot go ahead.
enum Obstacle {
    /// This ends the request.
    Final(Refusal),
    /// This stops a new request, but an open one keeps its signatures and may go ahead later.
    ForNow(Refusal),
}

/// How far a review may go on its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Leeway {
    /// A request that needed people goes on needing them, so that a slip in editing the policy
    /// cannot release everything that is waiting.
    KeepWaiting,
    /// The agent is asking, and gets what a new request would.
    MayRelease,
}

impl Request {
    /// Decides on a new request. It comes out approved, pending or denied.
    pub fn open(
        action: BoundAction,
        keys: ActionKeys,
        wishes: RequestOptions,
        situation: &DecisionContext<'_>,
    ) -> Self {
        let life = situation.verdict.map_or(Verdict::DEFAULT_EXPIRY, |verdict| verdict.expires);
        let life = wishes.life.map_or(life, |wished| wished.min(life));
        let mut request = Self {
            action_hash: action.digest(),
            action_key: keys.exact,
            hold_key: Some(keys.hold).filter(|hold| *hold != keys.exact),
            twin_key: keys.twin,
            link: None,
            expires_at: action.requested_at + life,
            terms: Terms::default(),
            approvals: Vec::new(),
            wishes,
            state: State::Open,
            erased: false,
            last_entry: None,
            unlogged: Vec::new(),
            action,
        };
        let (terms, obstacle) = request.assess(situation);
        request.terms = terms;
        let details = request.terms.to_json().with("action", request.action.to_json());
        request.record(EventKind::Requested, details.with("expires_at", &request.expires_at));
        match obstacle {
            Some(Obstacle::Final(refusal) | Obstacle::ForNow(refusal)) => {
                request.end(refusal, situation.now, None)
            }
            None => request.link_if_needed(situation.key),
        }
        request
    }

    /// Decides again. An open request may be denied, lose revoked signatures, or need signing
    /// afresh under stricter terms. `Err` is an obstacle that leaves it open.
    pub fn review(&mut self, situation: &DecisionContext<'_>) -> Result<(), Refusal> {
        self.decide_again(situation, Leeway::KeepWaiting)
    }

    /// [`Request::review`], when its agent asks again: if no person is needed any more, it is
    /// approved.
    pub fn ask_again(&mut self, situation: &DecisionContext<'_>) -> Result<(), Refusal> {
        self.decide_again(situation, Leeway::MayRelease)
    }

    /// [`Request::review`], when its agent has just been given a grant: if that covers it, it is approved.
    pub fn try_grant(&mut self, situation: &DecisionContext<'_>) -> Result<(), Refusal> {
        let is_covered = situation.cover.draw.is_some();
        self.decide_again(
            situation,
            if is_covered { Leeway::MayRelease } else { Leeway::KeepWaiting },
        )
    }

    /// What trust, the chain and the consequence said when its terms were set.
    pub fn assessment(&self) -> Option<&Assessment> {
        self.terms.assessment.as_deref()
    }

    /// The earlier runs that its approvers are told of.
    pub fn doubts(&self) -> impl Iterator<Item = &RequestId> {
        self.terms.doubts.iter().map(|doubt| &doubt.request)
    }

    /// Takes back the unspent approvals whose keys can no longer sign.
    pub fn drop_revoked(&mut self, roster: &Roster) {
        if !matches!(self.state, State::Open) {
            return;
        }
        let revoked =
            self.approvals.extract_if(.., |approval| roster.active_key(&approval.key_id).is_none());
        for approval in Vec::from_iter(revoked) {
            self.record(
                EventKind::ApprovalRevoked,
                object! { "approver": &approval.approver, "key_id": approval.key_id },
            );
        }
    }

    fn decide_again(
        &mut self,
        situation: &DecisionContext<'_>,
        leeway: Leeway,
    ) -> Result<(), Refusal> {
        if self.require_open(situation.now).is_err() {
            return Ok(());
        }
        self.drop_revoked(situation.roster);
        let terms = match self.assess(situation) {
            (terms, None) => terms,
            (terms, Some(Obstacle::ForNow(refusal))) => return Err(self.note_hold(refusal, &terms)),
            (_, Some(Obstacle::Final(refusal))) => {
                self.end(refusal, situation.now, None);
                return Ok(());
            }
        };
        self.terms.held = None;
        let deadline = situation.verdict.map(|verdict| self.action.requested_at + verdict.expires);
        let wished = self.wishes.life.map(|life| self.action.requested_at + life);
        if let Some(sooner) =
            deadline.into_iter().chain(wished).min().filter(|deadline| *deadline < self.expires_at)
        {
            self.expires_at = sooner;
            self.record(EventKind::Shortened, object! { "expires_at": &sooner });
        }
        if self.require_open(situation.now).is_ok() {
            self.take_terms(terms, leeway, situation);
        }
        Ok(())
    }

    fn take_terms(&mut self, terms: Terms, leeway: Leeway, situation: &DecisionContext<'_>) {
        if self.terms.requirements.is_empty() && terms.requirements.is_empty() {
            // Still allowed: the receipt names the policy that allows it now.
            self.terms = terms;
            return;
        }
        let must_revise = match self.status() {
            _ if !self.terms.tell_of_all_in(&terms) || self.missed_its_window(situation.now) => {
                true
            }
            Status::Approved => !terms.are_met_by_only(&self.approvals),
            _ if terms.requirements.is_empty() => leeway == Leeway::MayRelease,
            _ => !self.terms.ask_the_same_people(&terms),
        };
        if must_revise {
            self.terms = terms;
            self.approvals.clear();
            self.link_if_needed(situation.key);
            self.record(
                EventKind::Revised,
                self.terms.to_json().with_some("delegation", self.terms.delegation.as_ref()),
            );
        } else {
            // People sign it, so it draws only on a delegation that it names.
            self.terms.delegation = terms.delegation.filter(|_| self.wishes.delegation.is_some());
            self.terms.misses = terms.misses;
        }
    }

    /// Logs that trust holds it back, the first time that it does.
    fn note_hold(&mut self, refusal: Refusal, terms: &Terms) -> Refusal {
        let is_news = self.terms.held.as_ref().is_none_or(|held| held.code != refusal.code);
        if let Some(found) = terms
            .assessment
            .as_ref()
            .filter(|_| is_news && matches!(refusal.code, Code::StepUp | Code::Throttled))
        {
            self.record(
                EventKind::Held,
                found
                    .to_json()
                    .with("code", refusal.code.to_string())
                    .with("reason", &refusal.reason),
            );
            self.terms.held = Some(refusal.clone());
        }
        refusal
    }

    /// People may sign meanwhile, but no signature stands in for an attestation or for time.
    fn require_trust(&self, terms: &Terms) -> Result<(), Refusal> {
        let hold = terms.assessment.as_ref().and_then(|found| found.hold());
        hold.filter(|_| terms.are_met_by(&self.approvals)).map_or(Ok(()), Err)
    }

    fn link_if_needed(&mut self, key: &GateKey) {
        if !self.terms.requirements.is_empty() {
            self.link = Some(key.link(self.id()));
        }
    }

    /// The terms that a request made now would get, and what would stop it.
    fn assess(&self, situation: &DecisionContext<'_>) -> (Terms, Option<Obstacle>) {
        let mut terms = Terms::default();
        let obstacle = match situation.verdict {
            _ if situation.frozen && !self.action.name.is_administration() => {
                let reason = situation.restored.map_or("the gate is frozen".to_owned(), |backup| {
                    format!(
                        "the gate is frozen: it was restored from a backup of {}, and has forgotten \
                         the runs, revocations and erasures since then",
                        backup.taken_at
                    )
                });
                Some(Obstacle::Final(Code::Frozen.because(reason)))
            }
            Err(error) => {
                let reason = format!("the policy cannot be read: {error}");
                Some(Obstacle::ForNow(Code::PolicyUnreadable.because(reason)))
            }
            Ok(verdict) => {
                terms.policy_hash = Some(verdict.policy_hash);
                terms.findings.clone_from(&verdict.findings);
                terms.assessment = verdict.assessment.clone().map(Box::new);
                self.denial(&terms).or_else(|| {
                    let weighed = self.weigh_history(verdict, situation, &mut terms);
                    weighed
                        .and_then(|()| {
                            self.weigh_delegation(verdict, situation, &mut terms);
                            self.require_handshake(verdict, situation)
                                .and_then(|()| self.require_trust(&terms))
                                .map_err(Obstacle::ForNow)
                        })
                        .err()
                })
            }
        };
        (terms, obstacle)
    }

    fn denial(&self, terms: &Terms) -> Option<Obstacle> {
        let mut findings = terms.findings.iter();
        let finding =
            findings.find(|finding| finding.matches && finding.decision == Decision::Deny)?;
        let mut reason = format!("{} may not run: {finding}", self.action.name);
        if let Some(missed) = terms.missed_allow().filter(|_| finding.problem.is_none()) {
            reason += &format!("; {missed}");
        }
        Some(Obstacle::Final(Code::PolicyDenied.because(reason)))
    }

    /// Fills in who must sign, given the verdict and what became of earlier runs.
    fn weigh_history(
        &self,
        verdict: &Verdict,
        situation: &DecisionContext<'_>,
        terms: &mut Terms,
    ) -> Result<(), Obstacle> {
        let OnceKeys { exact, folded } = situation.key.once_keys(&self.action.name, &verdict.once);
        let (mut doubts, mut running) = (Vec::new(), None);
        for earlier in situation.earlier {
            let State::Consumed(run) = &earlier.state else { continue };
            let (id, status) = (earlier.id(), run.status());
            let same_once = run.once.iter().any(|key| exact.contains(key));
            let near_once =
                earlier.once_keys().any(|key| exact.contains(key) || folded.contains(key));
            let same_action = [Some(self.hold_key()), self.twin_key]
                .contains(&Some(earlier.hold_key()))
                && run.holds_action()
                && !verdict.repeatable;
            let is_retry = |doubt: &Doubt| doubt.request == *id && doubt.same_action;

            if same_once && status == Status::Succeeded {
                let reason =
                    format!("{} already ran with this `once` value, as {id}", self.action.name);
                return Err(Obstacle::Final(Code::OnceSpent.because(reason)));
            }
            if let Some(success) =
                run.success(id).filter(|_| self.terms.doubts.iter().any(is_retry))
            {
                let reason = match success == id {
                    true => {
                        format!("this would retry {id}, which has turned out to have succeeded")
                    }
                    false => {
                        format!("this would retry {id}, and so did {success}, which succeeded")
                    }
                };
                return Err(Obstacle::Final(Code::AlreadyDone.because(reason)));
            }
            let near_value = near_once && !same_once && !same_action;
            let doubt = Doubt { request: id.clone(), status, same_action, near_value };
            match status {
                Status::NotExecuted => {}
                _ if near_value => doubts.push(doubt),
                _ if !same_once && !same_action => {}
                Status::Running => running = Some((id, same_action)),
                Status::Failed | Status::Unknown => doubts.push(doubt),
                _ => {}
            }
        }
        if let Some((id, same_action)) = running {
            let what = if same_action {
                "the same action"
            } else {
                "an action with the same `once` value"
            };
            return Err(Obstacle::ForNow(
                Code::InProgress.because(format!("{what} is running now, as {id}")),
            ));
        }

        terms.requirements.clone_from(&verdict.requirements);
        if terms.requirements.is_empty() && !doubts.is_empty() {
            let rule = match doubts.iter().all(|doubt| doubt.near_value) {
                true => "a near `once` value was used",
                false => "an earlier run is in doubt",
            };
            terms.requirements.push(verdict.overseers.for_rule(rule));
        }
        terms.requirements.extend(self.wishes.requirements.iter().cloned());
        terms.doubts = doubts;
        Ok(())
    }
}
