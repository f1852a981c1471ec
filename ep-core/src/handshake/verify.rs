//! Verifies a handshake: when a party asks, and again before the gate spends it.

use super::present::StoredPresentation;
use super::{
    Assurance, Directory, Handshake, HandshakeOutcome, HandshakePolicy, HandshakeStatus, Mode,
    Role, RoleRule, binding,
};
use crate::base::action::{Arg, BoundAction};
use crate::base::grant::ArgPath;
use crate::base::json::Object;
use crate::delegation::{DelegationChain, DelegationStatus};
use crate::handshake::messages::{HandshakeResult, Party, VerifyHandshake};
use crate::{DelegationId, Digest, HandshakeId, Timestamp, object};

const FALSE_CLAIM: &str = "policy_claim_false";

/// A handshake that can be spent now. Only [`Handshake::accepted`] makes one.
#[derive(Debug, Clone)]
pub struct Accepted {
    id: HandshakeId,
    policy_id: String,
    binding_hash: String,
    delegation: Option<DelegationId>,
    /// The parties that the action must name, each with the argument if the policy gives one.
    named: Vec<(Option<ArgPath>, Party)>,
}

impl Accepted {
    pub(crate) fn policy_id(&self) -> &str {
        &self.policy_id
    }

    pub(crate) fn delegation(&self) -> Option<&DelegationId> {
        self.delegation.as_ref()
    }

    /// Fails unless the action's arguments name the verified parties. Otherwise a handshake with
    /// one party could authorize an action that concerns another.
    pub(crate) fn require_parties_in(&self, action: &BoundAction) -> Result<(), String> {
        let args = action.parameters.as_ref().map_or(Arg::Null, |parameters| parameters.root());
        self.named.iter().try_for_each(|(path, party)| {
            let role = party.role;
            let is_its_name =
                |arg: Arg<'_>| matches!(arg, Arg::Text(name) if name == party.entity_ref.as_str());
            match path {
                Some(path) if path.find(args).is_some_and(is_its_name) => Ok(()),
                Some(path) => Err(format!("{path:?} is not the name of the handshake's {role}")),
                None if args.any(&is_its_name) => Ok(()),
                None => Err(format!("no argument is the name of the handshake's {role}")),
            }
        })
    }

    pub(crate) fn to_json(&self) -> Object {
        object! { "binding_hash": &self.binding_hash, "id": &self.id, "policy_id": &self.policy_id }
    }
}

impl Handshake {
    /// Verifies the handshake, with its `delegation` if it has one.
    ///
    /// Only acceptance or a false claim changes its status, so an early or mistaken call does no
    /// harm.
    pub fn verify(
        &mut self,
        request: &VerifyHandshake,
        directory: &Directory,
        delegation: Option<&DelegationChain>,
        now: Timestamp,
    ) -> HandshakeResult {
        let result = |outcome, reason_codes, assurance_achieved| HandshakeResult {
            handshake_id: self.id.clone(),
            outcome,
            reason_codes,
            assurance_achieved,
            evaluated_at: Some(now),
        };
        let refused =
            |reason: &str| result(HandshakeOutcome::Rejected, vec![reason.to_owned()], None);
        let mismatches = self.mismatches(request);
        if !mismatches.is_empty() {
            return result(HandshakeOutcome::Rejected, mismatches, None);
        }
        match self.status(now) {
            HandshakeStatus::Expired => {
                return result(HandshakeOutcome::Expired, vec!["binding_expired".to_owned()], None);
            }
            HandshakeStatus::Verified => return refused("already_accepted"),
            HandshakeStatus::Spent => return refused("binding_already_consumed"),
            HandshakeStatus::Rejected => return refused("already_rejected"),
            HandshakeStatus::Revoked => return refused("handshake_revoked"),
            HandshakeStatus::Initiated | HandshakeStatus::PendingVerification => {}
        }
        if self.has_delegation_ended(delegation, now) {
            return refused("delegation_ended");
        }
        let policy = match self.policy_in(directory) {
            Ok(policy) => policy,
            Err(code) => return refused(code),
        };
        let (result, status) = match self.evaluate(policy, directory) {
            Ok(level) => {
                (result(HandshakeOutcome::Accepted, Vec::new(), level), HandshakeStatus::Verified)
            }
            Err(reasons) if reasons.iter().any(|reason| reason.starts_with(FALSE_CLAIM)) => {
                (result(HandshakeOutcome::Rejected, reasons, None), HandshakeStatus::Rejected)
            }
            Err(reasons) => return result(HandshakeOutcome::Partial, reasons, None),
        };
        self.status = status;
        self.result = Some(result.clone());
        result
    }

    /// Verifies an accepted handshake again before the gate spends it, so that claims by an issuer
    /// that has since been removed do not count.
    pub fn accepted(
        &self,
        directory: &Directory,
        delegation: Option<&DelegationChain>,
        now: Timestamp,
    ) -> Result<Accepted, String> {
        let id = self.id.clone();
        if self.status(now) != HandshakeStatus::Verified {
            return Err(format!(
                "the status of handshake {id} is {}, not verified",
                self.status(now)
            ));
        }
        let lapsed = |reasons: &str| format!("handshake {id} no longer holds: {reasons}");
        if self.has_delegation_ended(delegation, now) {
            return Err(lapsed("delegation_ended"));
        }
        let policy = self.policy_in(directory).map_err(lapsed)?;
        self.evaluate(policy, directory).map_err(|reasons| lapsed(&reasons.join(", ")))?;
        let named = policy.0.iter().filter_map(|(role, rule)| {
            let is_a_vetted_responder =
                *role == Role::Responder && rule.required().next().is_some();
            let party = self.party(*role)?;
            (rule.named_in.is_some() || is_a_vetted_responder)
                .then(|| (rule.named_in.clone(), party.clone()))
        });
        Ok(Accepted {
            named: named.collect(),
            id,
            policy_id: self.subject.policy_id.clone(),
            binding_hash: self.binding.binding_hash.clone(),
            delegation: self.delegation.clone(),
        })
    }

    /// The handshake's policy, or a reason code if that has been removed or changed since it was
    /// opened.
    pub(super) fn policy_in<'a>(
        &self,
        directory: &'a Directory,
    ) -> Result<&'a HandshakePolicy, &'static str> {
        let policy = directory.policy(&self.subject.policy_id).map_err(|_| "policy_not_found")?;
        (policy.hash() == Ok(self.policy_hash)).then_some(policy).ok_or("policy_hash_mismatch")
    }

    fn has_delegation_ended(&self, delegation: Option<&DelegationChain>, now: Timestamp) -> bool {
        let is_over = |chain: &DelegationChain| {
            matches!(chain.status(now), DelegationStatus::Revoked | DelegationStatus::Expired)
        };
        self.delegation.is_some() && delegation.is_none_or(is_over)
    }

    /// A reason code for each optional value in `request` that differs from the handshake's.
    fn mismatches(&self, request: &VerifyHandshake) -> Vec<String> {
        let differs = |given: &Option<String>, own: &str| {
            given.as_ref().is_some_and(|given| {
                given.parse().map(|hash: Digest| hash.bare()).as_deref() != Ok(own)
            })
        };
        let payload =
            request.payload.as_ref().map(|payload| binding::hash(&payload.0).unwrap_or_default());
        let each = [
            ("action_hash", differs(&request.action_hash, &self.subject.action_hash())),
            ("policy_hash", differs(&request.policy_hash, &self.policy_hash.bare())),
            ("nonce", differs(&request.nonce, &self.binding.nonce)),
            ("payload_hash", differs(&payload, &self.binding.payload_hash)),
        ];
        each.into_iter()
            .filter(|(_, differs)| *differs)
            .map(|(name, _)| format!("{name}_mismatch"))
            .collect()
    }

    /// Checks every party that must present. Returns the lowest assurance level among them, or
    /// every reason code.
    fn evaluate(
        &self,
        policy: &HandshakePolicy,
        directory: &Directory,
    ) -> Result<Option<Assurance>, Vec<String>> {
        let must_present = |party: &&Party| {
            party.role == Role::Initiator
                || party.role == Role::Responder && self.mode == Mode::Mutual
                || party.assurance_level.is_some()
                || policy.0.contains_key(&party.role)
        };
        let mut levels = Vec::new();
        let mut reasons = Vec::new();
        let no_rule = RoleRule::default();
        for party in self.parties.iter().filter(must_present) {
            match self.evaluate_party(
                party,
                policy.0.get(&party.role).unwrap_or(&no_rule),
                directory,
            ) {
                Ok(level) => levels.push(level),
                Err(reason) => reasons.push(format!("{reason}_{}", party.role)),
            }
        }
        if reasons.is_empty() { Ok(levels.into_iter().min()) } else { Err(reasons) }
    }

    /// Checks one party's presentations, and returns the assurance level that they reach. The level
    /// that the initiator set for the party is an extra requirement, never evidence.
    fn evaluate_party(
        &self,
        party: &Party,
        rule: &RoleRule,
        directory: &Directory,
    ) -> Result<Assurance, &'static str> {
        let presented = self.presented_as(party.role);
        let trusted = Vec::from_iter(
            presented
                .clone()
                .filter_map(|stored| Some((stored, level_of(stored, rule, directory)?))),
        );
        if trusted.iter().any(|(stored, _)| stored.findings.values().any(|holds| !holds)) {
            return Err(FALSE_CLAIM);
        }
        let Some(best) = trusted.iter().map(|(_, level)| *level).max() else {
            return Err(match presented.map(|stored| stored.proven_by.is_some()).max() {
                None => "missing_presentation",
                Some(false) => "unverified_presentation",
                Some(true) => "issuer_not_accepted",
            });
        };
        let mut level = best;
        for claim in rule.required() {
            let affirming =
                trusted.iter().filter(|(stored, _)| stored.findings.contains_key(claim));
            level =
                level.min(affirming.map(|(_, level)| *level).max().ok_or("policy_claims_missing")?);
        }
        if Some(level) < rule.assurance {
            Err("policy_assurance_below_minimum")
        } else if Some(level) < party.assurance_level {
            Err("assurance_not_met")
        } else {
            Ok(level)
        }
    }
}

/// The assurance level of a presentation under the current issuers. `None` if it does not count.
fn level_of(
    stored: &StoredPresentation,
    rule: &RoleRule,
    directory: &Directory,
) -> Option<Assurance> {
    let Some(name) = &stored.shown.issuer_ref else {
        return rule.self_asserted.then_some(Assurance::Low);
    };
    let issuer = directory
        .issuer(name)
        .filter(|issuer| stored.proven_by.as_ref() == Some(&issuer.public_key))?;
    rule.issuers.as_ref().is_none_or(|only| only.contains(name)).then_some(issuer.assurance)
}
