//! Issues challenges to approvers, and verifies and collects their signatures.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::terms::RequestTerms;
use super::{ApproverKey, DecisionContext, GateKey, Request, RequestView, Roster, Status};
use crate::base::action::BoundAction;
use crate::base::base64url;
use crate::base::json::Object;
use crate::base::keys::KeyClass;
use crate::base::visible::Quoted;
use crate::delegation::{Delegation, Signatory};
use crate::evidence::signature::{Signature, VerifiedSignoff};
use crate::evidence::webauthn::RelyingParty;
use crate::ledger::EventKind;
use crate::{AgentName, ApproverId, Code, Digest, Json, Refusal, Remark, Timestamp, object};

/// How long an approver has to sign a challenge. The signature is then valid until the request's
/// deadline.
pub const CHALLENGE_LIFE: Duration = Duration::from_mins(5);

/// An approval that a person is about to sign.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    /// The person who will sign.
    pub approver: ApproverId,
    /// A comment for the agent. The signature covers it.
    pub comment: Option<Remark>,
    /// The [`Request::shown`] digest of what the person read.
    pub shown: Digest,
}

/// What an approver must sign. It is not stored, so any of the gate's processes can verify the
/// signature.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Challenge {
    /// The digest of the context.
    pub digest: Digest,
    /// The context itself, for a client that checks what it signs.
    pub context: Json,
    /// When the challenge was issued. It must be sent back with the signature.
    pub issued_at: Timestamp,
}

/// One approver's verified signature on a request.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct StoredApproval {
    pub(super) approver: ApproverId,
    pub(super) key_id: String,
    pub(super) key_class: KeyClass,
    pub(super) signed_at: Timestamp,
    pub(super) comment: Option<Remark>,
    pub(super) context: Json,
    pub(super) signoff: Json,
}

impl StoredApproval {
    fn new(
        signoff: &VerifiedSignoff,
        context: Json,
        key: &ApproverKey,
        draft: &Draft,
        now: Timestamp,
    ) -> Self {
        Self {
            approver: key.approver.clone(),
            key_id: key.id.clone(),
            key_class: key.class(),
            signed_at: now,
            comment: draft.comment.clone(),
            context,
            signoff: signoff.to_json(now).into(),
        }
    }
}

impl Request {
    /// The digest of everything that approvers are shown and sign. A draft that quotes another
    /// digest is refused.
    pub fn shown(&self) -> Digest {
        Digest::of(self.shared_context().to_string())
    }

    /// Each signed context, with its signoff.
    pub fn signatures(&self) -> impl Iterator<Item = (&Json, &Json)> {
        self.approvals.iter().map(|approval| (&approval.context, &approval.signoff))
    }

    /// The delegation that this request grants, if it asks for one and has been signed and
    /// consumed.
    pub fn granted(&self) -> Option<Delegation> {
        let signers = self.approvals.iter().map(|approval| Signatory {
            approver: approval.approver.clone(),
            key_id: approval.key_id.clone(),
            key_class: approval.key_class,
        });
        Delegation::granted_by(&self.action, signers.collect(), self.consumed_at()?)
    }

    /// The keys that could add a signature now.
    pub fn signers<'a>(&self, roster: &'a Roster) -> impl Iterator<Item = &'a ApproverKey> {
        roster.active().filter(|key| self.require_eligible(key).is_ok())
    }

    /// Issues the challenge for an approver who has a key of `class`.
    pub fn challenge(
        &mut self,
        draft: &Draft,
        class: KeyClass,
        context: &DecisionContext<'_>,
    ) -> Result<Challenge, Refusal> {
        self.require_unchanged(draft, context)?;
        let key = context
            .roster
            .active()
            .find(|key| key.approver == draft.approver && key.class() == class);
        self.require_eligible(key.ok_or_else(|| {
            Code::NotEligible.because(format!("{} has no {class}", draft.approver))
        })?)?;
        let signed_context = self.approver_context(draft, context.now, context.key);
        Ok(Challenge {
            digest: Digest::of_json(&signed_context),
            context: signed_context,
            issued_at: context.now,
        })
    }

    /// Verifies and adds a signature of the challenge that was issued at `issued_at`. Returns the
    /// key with its updated counter, for the caller to store.
    pub fn sign(
        &mut self,
        draft: &Draft,
        issued_at: Timestamp,
        key_id: &str,
        signature: Signature,
        site: RelyingParty,
        context: &DecisionContext<'_>,
    ) -> Result<ApproverKey, Refusal> {
        let now = context.now;
        self.require_unchanged(draft, context)?;
        let key = context.roster.active_key(key_id).filter(|key| key.approver == draft.approver);
        let key = key.ok_or_else(|| {
            Code::NotEligible.because(format!("that key is not enrolled for {}", draft.approver))
        })?;
        self.require_eligible(key)?;
        if issued_at < key.enrolled_at || !(issued_at..=issued_at + CHALLENGE_LIFE).contains(&now) {
            return Err(Code::ChallengeExpired.because("the challenge is no longer fresh"));
        }

        let signed_context = self.approver_context(draft, issued_at, context.key);
        let signoff = signature.verify(&signed_context, &key.public_key, &site.into());
        let signoff = signoff.map_err(|error| Code::SignatureInvalid.because(error))?;
        let key = key.clone().with_counter(signoff.counter())?;

        let approval = StoredApproval::new(&signoff, signed_context, &key, draft, now);
        self.record(
            EventKind::Signed,
            object! { "context": approval.context.clone(), "signoff": approval.signoff.clone() },
        );
        self.approvals.push(approval);
        Ok(key)
    }

    /// Decides again, and refuses unless the request is pending under the terms that the approver
    /// read.
    fn require_unchanged(
        &mut self,
        draft: &Draft,
        context: &DecisionContext<'_>,
    ) -> Result<(), Refusal> {
        // A temporary obstacle need not stop a signature, since consumption decides again.
        let _ = self.review(context);
        if self.status() != Status::Pending {
            return Err(self.wrong_status("pending"));
        }
        if draft.shown != self.shown() {
            return Err(
                Code::TermsChanged.because("this request changed after it was shown to you")
            );
        }
        Ok(())
    }

    /// Refuses unless a signature by `key` would bring the request closer to approval.
    fn require_eligible(&self, key: &ApproverKey) -> Result<(), Refusal> {
        let person = &key.approver;
        let unmet_rules =
            Vec::from_iter(self.terms.unmet(&self.approvals).filter(|rule| rule.names(person)));
        let reason = if self.status() != Status::Pending {
            return Err(self.wrong_status("pending"));
        } else if person.is(&self.action.agent) {
            format!("{person} made this request, and so cannot approve it")
        } else if self.approvals.iter().any(|approval| approval.approver == *person) {
            format!("{person} has already signed, and each person counts once")
        } else if let Some(first) = self.prior_signer(person) {
            format!("{first} must sign before {person}")
        } else if unmet_rules.is_empty()
            && let Some(time) = self.escalates_to_at(person)
        {
            format!("{person} may sign only once the request has escalated, at {time}")
        } else if unmet_rules.is_empty() {
            format!("no rule that is still unmet names {person}")
        } else if let Some(strict) =
            unmet_rules.iter().find(|rule| !rule.admits(person, key.class()))
        {
            format!("rule {} takes a passkey, not a {}", Quoted(&strict.rule), key.class())
        } else {
            return Ok(());
        };
        Err(Code::NotEligible.because(reason))
    }

    fn shared_context(&self) -> Object {
        shared_context(&self.terms, self.action_hash, self.expires_at, &self.action.agent)
    }

    /// The document that one approver signs. Its nonce is keyed, so nobody can forge a context for
    /// a time at which no challenge was issued.
    fn approver_context(&self, draft: &Draft, issued_at: Timestamp, key: &GateKey) -> Json {
        let nonce = key.nonce(&[
            "context",
            self.id().as_str(),
            draft.approver.as_str(),
            &issued_at.to_string(),
        ]);
        with_approver(self.shared_context(), draft, issued_at, &base64url::encode(nonce))
    }
}

impl RequestView {
    /// Rebuilds the context that an approver of this view would sign, so that a client can check a
    /// challenge.
    pub(crate) fn context_for(&self, draft: &Draft, issued_at: Timestamp, nonce: &str) -> Json {
        let terms = RequestTerms {
            policy_hash: self.policy_hash,
            findings: self.rules.clone(),
            requirements: self.requirements.clone(),
            doubts: self.doubts.clone(),
            exceeds_delegation: self.exceeds_delegation,
            assessment: self.assessment.clone(),
            ..RequestTerms::default()
        };
        let shared = shared_context(&terms, self.action_hash, self.expires_at, &self.agent);
        with_approver(shared, draft, issued_at, nonce)
    }
}

/// What every approver's context has in common.
fn shared_context(
    terms: &RequestTerms,
    action: Digest,
    expires_at: Timestamp,
    agent: &AgentName,
) -> Object {
    (terms.to_json())
        .with("action_hash", &action)
        .with("context_type", "ep.signoff.v1")
        .with("decision", "approved")
        .with("ep_version", "1.0")
        .with("expires_at", &expires_at)
        .with("initiator", agent)
        .with("policy_id", BoundAction::POLICY_ID)
}

/// Adds one approver's own members to the `shared` context.
fn with_approver(shared: Object, draft: &Draft, issued_at: Timestamp, nonce: &str) -> Json {
    (shared.with("approver", &draft.approver))
        .with_some("comment", draft.comment.as_ref().map(Remark::as_str))
        .with("issued_at", &issued_at)
        .with("nonce", nonce)
        .into()
}
