//! Upstream's routes for requesting a signoff, and for approving or rejecting one.

use std::collections::BTreeMap;
use std::time::Duration;

use ep_core::api::{
    ApproveByKey, BrowserCredential, CredentialDescriptor, DecideByPasskey, Decided,
    PasskeyRequestOptions, Problem, RejectByKey, RequestSignoff, SignedChallenge, SigningOffer,
    SigningOptions, SignoffDecision, SignoffRequested,
};
use ep_core::base::json::Object;
use ep_core::base::keys::KeyClass;
use ep_core::base::{Requirement, base64url};
use ep_core::evidence::display::Rendering;
use ep_core::evidence::signature::Signature;
use ep_core::evidence::webauthn::Assertion;
use ep_core::gate::{
    CHALLENGE_LIFE, Draft, Rejecter, Request, RequestOptions, RequestView, Status,
};
use ep_core::{ApproverId, Code, Digest, Json, SignoffId, Timestamp, object};
use serde::{Deserialize, Serialize};

use super::{RECEIPT_CODES, members, to_upstream_error};
use crate::approvers::sign::add_signature;
use crate::caller::Permitted;
use crate::gate::decide::{context, load_inputs, review_request};
use crate::gate::stop::reject_request;
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Error, Perform};

const SIGNOFF_CODES: &[(Code, u16, &str)] = &[
    (Code::NotFound, 404, "signoff_not_found"),
    (Code::Expired, 410, "signoff_expired"),
    (Code::WrongStatus, 409, "signoff_already_decided"),
    (Code::NotEligible, 403, "approver_mismatch"),
    (Code::SignatureInvalid, 400, "assertion_invalid"),
];

/// The rule name of the requirement that is added when the agent names an approver.
const NAMED_BY_AGENT: &str = "named by the agent";

impl Perform for RequestSignoff {
    fn perform(self, caller: &Permitted) -> Result<SignoffRequested, Error> {
        let approver_id = self.approver_id.clone();
        let requested = caller.write(move |txn, caller| {
            let mut request = caller.load_own_request(txn, &self.receipt_id)?;
            let options = signoff_options(&self, &txn.view(&request)?, txn.now)?;
            txn.apply(&mut request, |request, now| request.add_options(options, now))?;
            review_request(txn, &mut request)?;
            let view = txn.view(&request)?;
            require_open(&view)?;
            Ok((view, request))
        });
        let (view, request) = requested.map_err(to_upstream_error(RECEIPT_CODES))?;
        let mut other = object! {
            "action_hash": &view.action_hash,
            "approver_id": approver_id.as_ref(),
            "expires_at": &view.expires_at,
            "initiator_id": &view.agent,
            "signoff_url": view.url.as_ref(),
        };
        // Only a mint with a `quorum_policy` sets a window.
        if request.options().window.is_some()
            && let Some(Requirement { approvers: Some(people), quorum, .. }) =
                request.options().requirements.first()
        {
            let mode = if request.options().order.is_empty() { "threshold" } else { "ordered" };
            let signoff_for =
                |person| object! { "approver_id": person, "signoff_id": request.link() };
            let summary = object! {
                "count": people.len() as u64,
                "mode": mode,
                "required": *quorum as u64,
            };
            other = other
                .with("quorum", summary)
                .with("signoffs", Json::from_iter(people.iter().map(signoff_for)));
        }
        Ok(SignoffRequested {
            receipt_id: view.id,
            signoff_id: request.link().cloned(),
            status: "pending".to_owned(),
            other: members(&other),
        })
    }
}

/// The options that `asked` adds to `request`: a named approver, a deadline and a note.
fn signoff_options(
    asked: &RequestSignoff,
    request: &RequestView,
    now: Timestamp,
) -> Result<RequestOptions, Error> {
    require_open(request)?;
    if request.requirements.is_empty() {
        return Err(Problem::new(
            409,
            "signoff_not_required",
            "the policy allows this without a signature",
        )
        .into());
    }
    if asked.approver_id.as_ref().is_some_and(|person| {
        person.is(&request.agent) || !request.requirements.iter().any(|rule| rule.names(person))
    }) {
        return Err(Problem::new(
            400,
            "invalid_approver_id",
            "the policy does not let approver_id sign this request",
        )
        .with("field", "approver_id")
        .into());
    }
    let names_another = |rule: &Requirement| {
        rule.rule == NAMED_BY_AGENT
            && asked.approver_id.as_ref().is_some_and(|person| !rule.names(person))
    };
    if request.requirements.iter().any(names_another) {
        let detail = "another approver has been named. To name this one, reject the request on its page or cancel it";
        return Err(Problem::new(409, "signoff_already_requested", detail).into());
    }
    let named = |person: &ApproverId| Requirement {
        approvers: Some([person.clone()].into()),
        ..Requirement::anyone(NAMED_BY_AGENT)
    };
    // A guest whom the policy lets sign is one whom it already requires.
    let staff = asked.approver_id.as_ref().filter(|person| !person.is_guest());
    let window =
        asked.expires_in_minutes.map(|minutes| Duration::from_mins(minutes.clamp(1, 1440).into()));
    Ok(RequestOptions {
        requirements: Vec::from_iter(staff.map(named)),
        life: window.map(|window| now.since(request.requested_at) + window),
        note: asked.comment.clone().filter(|comment| !comment.as_str().is_empty()),
        ..RequestOptions::default()
    })
}

/// Refuses a request that is neither pending nor ready to be consumed.
fn require_open(request: &RequestView) -> Result<(), Error> {
    match request.obstacle() {
        Some(refusal) if request.status != Status::Pending => Err(refusal.into()),
        _ => Ok(()),
    }
}

impl Perform for ApproveByKey {
    fn perform(self, _: &Permitted) -> Result<Decided, Error> {
        Err(Problem::new(
            403,
            "insufficient_assurance",
            "an API key never approves. Ask a person to sign on the request's page",
        )
        .into())
    }
}

impl Perform for RejectByKey {
    fn perform(self, caller: &Permitted) -> Result<Decided, Error> {
        let rejected = caller.write(move |txn, caller| {
            let mut request = txn.load(Lookup::Link(&self.signoff_id))?;
            if self.approved_action_hash.is_some_and(|hash| hash != request.action().digest()) {
                return Err(Problem::new(
                    409,
                    "action_hash_mismatch",
                    "approved_action_hash is not this request's",
                )
                .into());
            }
            let by = caller.key().map_or(Rejecter::Link, |key| Rejecter::Key(key.name.clone()));
            reject_request(txn, &mut request, by, self.comment)?;
            let name = caller.key().map(|key| key.name.to_string()).unwrap_or_default();
            Ok(decided_reply(
                txn,
                self.signoff_id,
                &request,
                SignoffDecision::Rejected,
                name,
                &object! {},
            ))
        });
        rejected.map_err(to_upstream_error(SIGNOFF_CODES))
    }
}

/// The challenge that an approver was last given for a request. It is stored until they answer.
#[derive(Serialize, Deserialize)]
struct PendingChallenge {
    draft: Draft,
    issued_at: Timestamp,
    context: Json,
    answer: SignoffDecision,
}

impl Perform for SigningOptions {
    fn perform(self, caller: &Permitted) -> Result<SigningOffer, Error> {
        let answer = self.decision.unwrap_or(SignoffDecision::Approved);
        let options = caller.write(move |txn, _| {
            let mut request = load_pending(txn, &self.signoff_id)?;
            let inputs = load_inputs(txn, &request)?;
            let context = context(txn, &inputs);
            let name = ceremony_key(txn, &request, &self.approver_id);
            let credentials = context
                .roster
                .active()
                .filter(|key| key.approver == self.approver_id)
                .filter_map(|key| key.credential_id.as_ref());
            let allowed = Vec::from_iter(credentials.map(|id| CredentialDescriptor {
                id: id.clone(),
                kind: "public-key".to_owned(),
                other: BTreeMap::new(),
            }));
            if allowed.is_empty() {
                return Err(Problem::new(
                    404,
                    "approver_not_enrolled",
                    format!("{} has no passkey", self.approver_id),
                )
                .into());
            }

            let (draft, challenge) = txn.apply(&mut request, |request, _| {
                let _ = request.review(&context);
                let draft =
                    Draft { approver: self.approver_id, comment: None, shown: request.shown() };
                let challenge = request.challenge(&draft, KeyClass::Passkey, &context)?;
                Ok((draft, challenge))
            })?;
            let context = match challenge.context {
                Json::Object(context) if answer == SignoffDecision::Rejected => {
                    context.with("decision", "denied").into()
                }
                context => context,
            };
            let digest = Digest::of_json(&context);
            let action = request.action().to_json();
            let pending = PendingChallenge {
                draft,
                issued_at: challenge.issued_at,
                context: context.clone(),
                answer,
            };
            txn.store.begin_ceremony(name, &pending, txn.now)?;
            let options = PasskeyRequestOptions {
                allow_credentials: allowed,
                challenge: base64url::encode(digest.0),
                rp_id: txn.settings.site.rp_id().to_owned(),
                timeout: CHALLENGE_LIFE.as_secs() * 1000,
                user_verification: "required".to_owned(),
                other: BTreeMap::new(),
            };
            Ok(SigningOffer {
                rendering: Rendering::of(&action).ok().map(|rendering| rendering.to_json().into()),
                canonical_action: Some(action),
                context,
                context_hash: digest.bare(),
                options,
                other: BTreeMap::new(),
            })
        });
        options.map_err(to_upstream_error(SIGNOFF_CODES))
    }
}

impl Perform for DecideByPasskey {
    fn perform(self, caller: &Permitted) -> Result<Decided, Error> {
        let signature = Signature::Passkey(parse_assertion(&self.assertion)?);
        let decided = caller.write(move |txn, _| {
            let mut request = load_pending(txn, &self.signoff_id)?;
            let pending =
                txn.store.ceremony(ceremony_key(txn, &request, &self.approver_id), txn.now)?;
            let Some(PendingChallenge { draft, issued_at, context, answer }) = pending else {
                let detail = "ask for the options first, and answer within five minutes";
                return Err(Problem::new(404, "no_pending_challenge", detail).into());
            };
            if self.decision.is_some_and(|claimed| claimed != answer) {
                return Err(Problem::new(
                    409,
                    "decision_mismatch",
                    "decision is not the one that was signed",
                )
                .into());
            }
            let roster = txn.store.roster_for(&request)?;
            let key = roster.active().find(|key| {
                key.approver == self.approver_id
                    && key.credential_id.as_ref() == Some(&self.assertion.id)
            });
            let key = key.ok_or_else(|| {
                Problem::new(
                    403,
                    "credential_not_enrolled",
                    format!("that passkey is not enrolled for {}", self.approver_id),
                )
            })?;

            if answer == SignoffDecision::Approved {
                add_signature(
                    txn,
                    &mut request,
                    SignedChallenge::new(draft, issued_at, key.id.clone(), signature),
                )?;
            } else {
                let verified = signature.verify(
                    &context,
                    &key.public_key,
                    &txn.settings.site.relying_party().into(),
                );
                verified.map_err(|error| Code::SignatureInvalid.because(error))?;
                let by = Rejecter::Approver(self.approver_id.clone());
                reject_request(txn, &mut request, by, None)?;
            }
            let other = object! {
                "context_hash": Digest::of_json(&context).bare(),
                "key_class": "A",
                "signed_decision": context.get("decision").clone(),
            };
            Ok(decided_reply(
                txn,
                self.signoff_id,
                &request,
                answer,
                self.approver_id.to_string(),
                &other,
            ))
        });
        decided.map_err(to_upstream_error(SIGNOFF_CODES))
    }
}

fn parse_assertion(credential: &BrowserCredential) -> Result<Assertion, Problem> {
    let part = |name| credential.part(name, "assertion");
    Ok(Assertion {
        authenticator_data: part("authenticatorData")?,
        client_data_json: part("clientDataJSON")?,
        signature: part("signature")?,
    })
}

/// Loads the request behind `link`. Refuses unless it is pending.
fn load_pending(txn: &mut Txn<'_>, link: &SignoffId) -> Result<Request, Error> {
    let request = txn.load(Lookup::Link(link))?;
    match request.status() {
        Status::Pending => Ok(request),
        Status::Expired => Err(Code::Expired.because("the request has expired").into()),
        status => {
            Err(Code::WrongStatus.because(format!("the request's status is {status}")).into())
        }
    }
}

/// The key under which an approver's [`PendingChallenge`] for `request` is stored.
fn ceremony_key(txn: &Txn<'_>, request: &Request, approver: &ApproverId) -> Digest {
    txn.shared.key.token(&["signing", request.id().as_str(), approver.as_str()])
}

fn decided_reply(
    txn: &Txn<'_>,
    signoff_id: SignoffId,
    request: &Request,
    decision: SignoffDecision,
    approver_id: String,
    other: &Object,
) -> Decided {
    Decided {
        signoff_id,
        receipt_id: request.id().clone(),
        decision,
        approver_id,
        decided_at: txn.now,
        other: members(other),
    }
}
