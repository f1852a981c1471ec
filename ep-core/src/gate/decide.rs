//! Decides on a request: when it is opened, and again whenever it is shown, signed or consumed.
//!
//! Both paths call `evaluate`, which runs every check in order.

use std::sync::Arc;

use super::key::OnceKeys;
use super::request::State;
use super::terms::RequestTerms;
use super::{ActionKeys, Backup, Doubt, GateKey, Request, RequestOptions, Roster, Status};
use crate::base::Requirement;
use crate::base::action::HashedAction;
use crate::delegation::DelegationMatch;
use crate::handshake::Accepted;
use crate::ledger::{Event, EventKind};
use crate::policy::assessment::Assessment;
use crate::policy::{LoadedTally, Verdict};
use crate::{Code, InputError, Json, Refusal, Timestamp, object};

impl Request {
    /// Creates a request and decides on it. The result is approved, pending or denied.
    pub fn open(
        action: HashedAction,
        keys: ActionKeys,
        options: RequestOptions,
        context: &DecisionContext<'_>,
    ) -> Self {
        let policy_life =
            context.verdict.map_or(Verdict::DEFAULT_EXPIRY, |verdict| verdict.expires);
        let life = options.life.map_or(policy_life, |life| life.min(policy_life));
        let mut request = Self {
            action_hash: action.hash,
            action_key: keys.exact,
            hold_key: (keys.hold != keys.exact).then_some(keys.hold),
            twin_key: keys.twin,
            link: None,
            expires_at: action.requested_at + life,
            terms: RequestTerms::default(),
            approvals: Vec::new(),
            options,
            state: State::Open,
            erased: false,
            last_entry: None,
            unlogged: Vec::new(),
            first_entry: None,
            once_change: None,
            was_awaiting: false,
            action_text: Some(Arc::clone(&action.text)),
            action: action.bound,
        };

        let mut terms = RequestTerms::default();
        let result = request.evaluate(context, &mut terms);
        request.terms = terms;

        let details = request.terms.to_json().with("action", Json::Null);
        let event =
            Event::new(EventKind::Requested, details.with("expires_at", &request.expires_at));
        request.unlogged.push(event.with_action(&action.text));
        match result {
            Ok(()) => request.create_link_if_needed(context.key),
            Err(Obstacle::Final(refusal) | Obstacle::Temporary(refusal)) => {
                request.end(refusal, context.now, None)
            }
        }
        request
    }

    /// Runs every check on the request, and fills in `terms` with what it needs before it may run.
    ///
    /// After an obstacle, `terms` holds what was found up to that check, for the ledger.
    fn evaluate(
        &self,
        context: &DecisionContext<'_>,
        terms: &mut RequestTerms,
    ) -> Result<(), Obstacle> {
        self.require_not_frozen(context).map_err(Obstacle::Final)?;

        let verdict = context.verdict.map_err(|error| {
            let reason = format!("the policy cannot be read: {error}");
            Obstacle::Temporary(Code::PolicyUnreadable.because(reason))
        })?;
        let result = self.apply_verdict(verdict, context, terms);
        if !self.is_only_observed(verdict) {
            return result;
        }
        let refusal = result.err().map(|(Obstacle::Final(it) | Obstacle::Temporary(it))| it);
        self.observe(terms, refusal);
        Ok(())
    }

    /// The checks that an observing gate only records.
    fn apply_verdict(
        &self,
        verdict: &Verdict,
        context: &DecisionContext<'_>,
        terms: &mut RequestTerms,
    ) -> Result<(), Obstacle> {
        let limits = verdict.check_limits(context.tallies, context.now);
        let past_limits = verdict.past_limits(&limits);
        let verdict = past_limits.as_ref().unwrap_or(verdict);
        let passed = verdict.limits.iter().zip(&limits).filter(|(_, each)| each.is_passed());
        terms.passed_limits =
            passed.map(|(claim, _)| format!("{} {}", claim.limit.id, claim.limit.max)).collect();
        terms.policy_hash = Some(verdict.policy_hash);
        terms.findings.clone_from(&verdict.findings);
        terms.assessment = verdict.assessment.clone().map(Box::new);
        self.require_not_denied(terms).map_err(Obstacle::Final)?;

        terms.doubts = self.check_earlier_runs(verdict, context)?;
        terms.requirements = self.required_approvers(verdict, &terms.doubts);
        self.apply_delegation(verdict, context, terms);
        // This comes after the delegation, whose signers never count by an escalation.
        terms.keep_escalations_of(&self.terms);
        // The totals include other people's runs, so they are kept only if staff must sign.
        if !Requirement::need_no_staff(&terms.requirements) {
            terms.limits = limits;
        }

        self.require_handshake(verdict, context).map_err(Obstacle::Temporary)?;
        self.require_trust(terms).map_err(Obstacle::Temporary)
    }
}

/// Every input of a decision that is not part of the request itself.
#[derive(Debug, Clone, Copy)]
pub struct DecisionContext<'a> {
    /// The current time.
    pub now: Timestamp,
    /// The gate's hashing key.
    pub key: &'a GateKey,
    /// Whether the gate is frozen.
    pub frozen: bool,
    /// The backup that the gate was restored from. It is cleared when the gate is first unfrozen.
    pub restored: Option<Backup>,
    /// The current policy's verdict on the action, or why the policy cannot be read.
    pub verdict: Result<&'a Verdict, &'a InputError>,
    /// The approvers' keys. It may be left empty for a request that nobody has signed.
    pub roster: &'a Roster,
    /// Related requests, advanced to `now`: those that hold the same action or used one of its
    /// `once` values, and those named by [`Request::doubts`].
    pub earlier: &'a [Request],
    /// The total of each of the verdict's limits, in the same order.
    pub tallies: &'a [LoadedTally],
    /// The result of checking the action against the delegation that the request names or, if it
    /// names none, against the agent's standing approvals.
    pub delegation_match: &'a DelegationMatch,
    /// The handshake that the request names, or why that handshake cannot be spent.
    pub handshake: Option<&'a Result<Accepted, String>>,
}

/// Why a request cannot go ahead.
enum Obstacle {
    /// Ends the request.
    Final(Refusal),
    /// Denies a new request. An open one keeps its signatures, and may go ahead later.
    Temporary(Refusal),
}

/// What happens to a pending request that turns out to need no approvers any more.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ReviewMode {
    /// It stays pending, so that a mistake in editing the policy cannot release every waiting request.
    KeepPending,
    /// It is approved, as a new request would be.
    MayApprove,
}

// Deciding again on an open request.
impl Request {
    /// Decides again. An open request may be denied, lose revoked signatures, or need new
    /// signatures under stricter terms. `Err` is a temporary obstacle, which leaves it open.
    pub fn review(&mut self, context: &DecisionContext<'_>) -> Result<(), Refusal> {
        self.decide_again(context, ReviewMode::KeepPending)
    }

    /// Like [`Request::review`], for when the agent asks again. If the request needs no approvers
    /// any more, it is approved.
    pub fn ask_again(&mut self, context: &DecisionContext<'_>) -> Result<(), Refusal> {
        self.decide_again(context, ReviewMode::MayApprove)
    }

    /// Like [`Request::review`], for when the agent has just received a grant. If the grant covers
    /// the request, it is approved.
    pub fn try_grant(&mut self, context: &DecisionContext<'_>) -> Result<(), Refusal> {
        let is_covered = context.delegation_match.checked_use.is_some();
        let mode = if is_covered { ReviewMode::MayApprove } else { ReviewMode::KeepPending };
        self.decide_again(context, mode)
    }

    fn decide_again(
        &mut self,
        context: &DecisionContext<'_>,
        mode: ReviewMode,
    ) -> Result<(), Refusal> {
        if self.require_open(context.now).is_err() {
            return Ok(());
        }
        self.drop_revoked(|key_id| context.roster.active_key(key_id).is_none());

        let mut terms = RequestTerms::default();
        match self.evaluate(context, &mut terms) {
            Ok(()) => {}
            Err(Obstacle::Temporary(refusal)) => {
                self.record_trust_hold(&refusal, &terms);
                return Err(refusal);
            }
            Err(Obstacle::Final(refusal)) => {
                self.terms.observed = None;
                self.end(refusal, context.now, None);
                return Ok(());
            }
        }
        self.terms.held = None;

        // The shorter deadline may have passed already.
        self.shorten_deadline(context);
        if self.require_open(context.now).is_ok() {
            self.update_terms(terms, mode, context);
            self.escalate(context.now);
        }
        Ok(())
    }

    /// Removes an open request's approvals whose keys have been revoked.
    pub fn drop_revoked(&mut self, is_revoked: impl Fn(&str) -> bool) {
        if !matches!(self.state, State::Open) {
            return;
        }
        let revoked = self.approvals.extract_if(.., |approval| is_revoked(&approval.key_id));
        for approval in Vec::from_iter(revoked) {
            self.record(
                EventKind::ApprovalRevoked,
                object! { "approver": &approval.approver, "key_id": approval.key_id },
            );
        }
    }

    /// Brings the deadline forward if the policy or the agent's options call for an earlier one.
    fn shorten_deadline(&mut self, context: &DecisionContext<'_>) {
        let policy_life = context.verdict.map(|verdict| verdict.expires);
        let Some(life) = policy_life.into_iter().chain(self.options.life).min() else { return };
        let deadline = self.action.requested_at + life;
        if deadline < self.expires_at {
            self.expires_at = deadline;
            self.record(EventKind::Shortened, object! { "expires_at": &deadline });
        }
    }

    /// Adopts the `new` terms, unless approvers are signing under the old ones and those still apply.
    fn update_terms(&mut self, new: RequestTerms, mode: ReviewMode, context: &DecisionContext<'_>) {
        if self.terms.requirements.is_empty() && new.requirements.is_empty() {
            // Still allowed. The receipt must name the current version of the policy.
            self.terms = new;
        } else if self.must_revise(&new, mode, context.now) {
            self.terms = new;
            self.approvals.clear();
            self.create_link_if_needed(context.key);
            let details =
                self.terms.to_json().with_some("delegation", self.terms.delegation.as_ref());
            self.record(EventKind::Revised, details);
        } else {
            // Approvers sign this request, so it uses a delegation only if it names one.
            self.terms.delegation =
                if self.options.delegation.is_some() { new.delegation } else { None };
            self.terms.misses = new.misses;
            self.terms.limits = new.limits;
        }
    }

    /// Whether the `new` terms must replace the old ones, which discards every signature so far.
    fn must_revise(&self, new: &RequestTerms, mode: ReviewMode, now: Timestamp) -> bool {
        let is_observed = new.observed.is_some();
        if !is_observed && !self.terms.disclose_all_risks_of(new) || self.missed_signing_window(now)
        {
            return true;
        }
        if self.status() == Status::Approved {
            // An observing gate checks nothing, so its receipt must not hold signatures.
            return is_observed || !new.are_met_without_delegation_by(&self.approvals);
        }
        if new.requirements.is_empty() {
            return mode == ReviewMode::MayApprove;
        }
        !self.terms.need_the_same_approvers(new)
    }

    /// Logs that a step-up or a rate limit holds the request back, unless that is already logged.
    fn record_trust_hold(&mut self, refusal: &Refusal, terms: &RequestTerms) {
        let is_new = self.terms.held.as_ref().is_none_or(|held| held.code != refusal.code);
        if is_new
            && matches!(refusal.code, Code::StepUp | Code::Throttled)
            && let Some(assessment) = &terms.assessment
        {
            let details = assessment.to_json().with("code", refusal.code.to_string());
            self.record(EventKind::Held, details.with("reason", &refusal.reason));
            self.terms.held = Some(refusal.clone());
        }
    }

    /// Gives the request an approval link if anyone must sign it.
    fn create_link_if_needed(&mut self, key: &GateKey) {
        if !self.terms.requirements.is_empty() {
            self.link = Some(key.link(self.id()));
        }
    }
}

// The checks of `evaluate`, in order. Those of delegations and handshakes have their own files.
impl Request {
    /// A frozen gate refuses everything but its own administration.
    fn require_not_frozen(&self, context: &DecisionContext<'_>) -> Result<(), Refusal> {
        if !context.frozen || self.action.name.is_administration() {
            return Ok(());
        }
        Err(match context.restored {
            None => Code::Frozen.because("the gate is frozen"),
            Some(backup) => Code::Frozen.because(format!(
                "the gate is frozen: it was restored from a backup of {}, and has forgotten \
                 the runs, revocations and erasures since then",
                backup.taken_at
            )),
        })
    }

    /// Refuses the request if a deny rule matches.
    fn require_not_denied(&self, terms: &RequestTerms) -> Result<(), Refusal> {
        let Some(finding) = terms.findings.iter().find(|finding| finding.denies()) else {
            return Ok(());
        };
        let mut reason = format!("{} may not run: {finding}", self.action.name);
        if finding.problem.is_none()
            && let Some(missed) = terms.missed_allow()
        {
            reason += &format!("; {missed}");
        }
        Err(Code::PolicyDenied.because(reason))
    }

    /// Looks for earlier runs of the same action, or with the same or a near `once` value.
    ///
    /// Returns those that approvers must be told about. A spent `once` value, or a retry of a run
    /// that turned out to have succeeded, is a final obstacle. A run in progress is a temporary one.
    fn check_earlier_runs(
        &self,
        verdict: &Verdict,
        context: &DecisionContext<'_>,
    ) -> Result<Vec<Doubt>, Obstacle> {
        if context.earlier.is_empty() {
            return Ok(Vec::new());
        }
        let OnceKeys { exact, folded } = context.key.once_keys(&self.action.name, &verdict.once);
        let mut doubts = Vec::new();
        let mut running = None;
        for earlier in context.earlier {
            let State::Consumed(run) = &earlier.state else { continue };
            let id = earlier.id();
            let status = run.status();
            let same_once = run.once.iter().any(|key| exact.contains(key));
            let near_once =
                earlier.once_keys().any(|key| exact.contains(key) || folded.contains(key));
            let same_key =
                earlier.hold_key() == self.hold_key() || Some(earlier.hold_key()) == self.twin_key;
            let same_action = same_key && run.holds_action() && !verdict.repeatable;

            if same_once && status == Status::Succeeded {
                let reason =
                    format!("{} already ran with this `once` value, as {id}", self.action.name);
                return Err(Obstacle::Final(Code::OnceSpent.because(reason)));
            }
            if self.is_retry_of(id)
                && let Some(success) = run.success(id)
            {
                let reason = if success == id {
                    format!("this would retry {id}, which has turned out to have succeeded")
                } else {
                    format!("this would retry {id}, and so did {success}, which succeeded")
                };
                return Err(Obstacle::Final(Code::AlreadyDone.because(reason)));
            }

            let is_repeat = same_once || same_action;
            let near_value = near_once && !is_repeat;
            let doubt = Doubt { request: id.clone(), status, same_action, near_value };
            match status {
                Status::NotExecuted => {}
                _ if near_value => doubts.push(doubt),
                Status::Running if is_repeat => running = Some(doubt),
                Status::Failed | Status::Unknown if is_repeat => doubts.push(doubt),
                _ => {}
            }
        }

        if let Some(Doubt { request, same_action, .. }) = running {
            let what = if same_action {
                "the same action"
            } else {
                "an action with the same `once` value"
            };
            let reason = format!("{what} is running now, as {request}");
            return Err(Obstacle::Temporary(Code::InProgress.because(reason)));
        }
        Ok(doubts)
    }

    /// Who must sign: those whom the policy names, and those whom the agent added. If the policy
    /// names no staff and an earlier run is in doubt, its default approvers must sign.
    fn required_approvers(&self, verdict: &Verdict, doubts: &[Doubt]) -> Vec<Requirement> {
        let mut requirements = verdict.requirements.clone();
        if !doubts.is_empty() && Requirement::need_no_staff(&requirements) {
            let rule = if doubts.iter().all(|doubt| doubt.near_value) {
                "a near `once` value was used"
            } else {
                "an earlier run is in doubt"
            };
            requirements.push(verdict.default_approvers.for_rule(rule));
        }
        requirements.extend(self.options.requirements.iter().cloned());
        requirements
    }

    /// Holds back a request that needs a fresh attestation or is over a rate limit, since no
    /// signature clears either. The hold applies only once the request has all its signatures, so
    /// that approvers can sign in the meantime.
    fn require_trust(&self, terms: &RequestTerms) -> Result<(), Refusal> {
        match terms.assessment.as_deref().and_then(Assessment::hold) {
            Some(refusal) if terms.are_met_by(&self.approvals) => Err(refusal),
            _ => Ok(()),
        }
    }
}
