//! One-time links at which a person makes a passkey.
//!
//! A link grants nothing by itself. What an existing approver signs is the new key, so it does not
//! matter who else saw the link, or when it was made.

use std::time::Duration;

use ep_core::gate::{Code, RequestView};
use ep_core::webauthn::Registration;
use ep_core::{ApproverId, Digest, RequestId, Timestamp, base64url, object};
use serde::{Deserialize, Serialize};

use crate::administration::Change;
use crate::work::Work;
use crate::{Administered, Approvers, Error, Operator, Sanction, random};

const INVITE_LIFE: Duration = Duration::from_hours(1);

/// An invitation to enrol one passkey.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Invite {
    /// Whose passkey.
    pub approver: ApproverId,
    /// When the link stops working.
    pub expires_at: Timestamp,
    /// On whose word the key will be enrolled.
    pub sanction: Sanction,
    /// What it was used for, once it has been.
    pub redeemed: Option<Redeemed>,
}

/// The passkey that an invitation brought.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Redeemed {
    /// Its key id.
    pub key_id: String,
    /// The request that must be signed before it counts, if one was needed.
    pub request: Option<RequestId>,
}

/// An invitation that can still be used, and what a browser needs for it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Enrolment {
    /// The secret part of the link.
    pub token: String,
    /// The link.
    pub url: String,
    /// Whose passkey.
    pub approver: ApproverId,
    /// When the link stops working.
    pub expires_at: Timestamp,
    /// Whether an existing approver will have to sign for the new key.
    pub needs_signoff: bool,
    /// The WebAuthn challenge.
    pub challenge: Digest,
    /// New for each invitation, so that an authenticator never overwrites another passkey.
    pub user_handle: Digest,
}

impl Operator {
    /// Makes a link at which `approver` can make one passkey within the hour.
    pub fn invite(&self, approver: ApproverId, sanction: Sanction) -> Result<Enrolment, Error> {
        let token = base64url::encode(random::bytes::<24>()?);
        self.0.write(|work| {
            work.record("invited", object! { "approver": &approver })?;
            let invite =
                Invite { approver, expires_at: work.now + INVITE_LIFE, sanction, redeemed: None };
            work.store.put_invite(Digest::of(&token), &invite)?;
            work.enrolment(&token, &invite)
        })
    }

    /// What has become of an invitation.
    pub fn invitation(&self, token: &str) -> Result<Invite, Error> {
        self.0.read(|work| work.invite(token))
    }
}

impl Approvers {
    /// The invitation behind a link, if it can still be used.
    pub fn enrolment(&self, token: &str) -> Result<Enrolment, Error> {
        self.0.read(|work| {
            let invite = work.usable_invite(token)?;
            work.enrolment(token, &invite)
        })
    }

    /// Uses up the link. Returns the new key's id and, if it awaits a signoff, that request.
    pub fn enrol(
        &self,
        token: &str,
        registration: &Registration,
    ) -> Result<(String, Option<RequestView>), Error> {
        self.0.write(|work| {
            let mut invite = work.usable_invite(token)?;
            let challenge = work.enrolment(token, &invite)?.challenge;
            let credential = registration.verify(&challenge, &work.site().relying_party().into());
            let credential = credential.map_err(|error| Code::SignatureInvalid.because(error))?;

            let key_id = credential.public_key.id();
            let change =
                Change::enrol(invite.approver.clone(), credential.public_key, Some(credential.id));
            let pending = match work.administer(change, invite.sanction)? {
                Administered::Done => None,
                Administered::Pending(request) => Some(*request),
            };
            let request = pending.as_ref().map(|request| request.id.clone());
            invite.redeemed = Some(Redeemed { key_id: key_id.clone(), request });
            work.store.put_invite(Digest::of(token), &invite)?;
            Ok((key_id, pending))
        })
    }
}

impl Work<'_> {
    fn invite(&mut self, token: &str) -> Result<Invite, Error> {
        let invite = self.store.invite(Digest::of(token))?;
        Ok(invite.ok_or_else(|| Code::InviteInvalid.because("there is no such enrolment link"))?)
    }

    fn usable_invite(&mut self, token: &str) -> Result<Invite, Error> {
        let invite = self.invite(token)?;
        if invite.redeemed.is_some() {
            return Err(Code::InviteInvalid.because("this enrolment link has been used").into());
        }
        if invite.expires_at <= self.now {
            return Err(Code::InviteInvalid.because("this enrolment link has expired").into());
        }
        Ok(invite)
    }

    fn enrolment(&mut self, token: &str, invite: &Invite) -> Result<Enrolment, Error> {
        let key = &self.shared.keys.gate;
        Ok(Enrolment {
            token: token.to_owned(),
            url: self.site().enrolment_url(token),
            approver: invite.approver.clone(),
            expires_at: invite.expires_at,
            needs_signoff: invite.sanction == Sanction::Signoff
                && !self.store.roster()?.0.is_empty(),
            challenge: key.token(&["enrolment", token]),
            user_handle: key.token(&["user handle", token]),
        })
    }
}
