//! Enrolment: one-time links at which a person creates a passkey.
//!
//! A link grants nothing by itself, unless it was made with an API key or in a recovery. An
//! existing approver signs the new key, so it does not matter who else saw the link, or when it was
//! made.

use std::time::Duration;

use ep_core::api::{Enrol, Enrolment, GetEnrolment, GetRedemption, Invite, InviteGuest, Redeemed};
use ep_core::base::base64url;
use ep_core::evidence::webauthn::Credential;
use ep_core::ledger::EventKind;
use ep_core::{Code, Digest, object};

use crate::admin::changes::{
    Change, administer, enrol_guest, enrolment_needs_signoff, require_no_guest_passkey,
};
use crate::base::admin_approval::AdminApproval;
use crate::base::random;
use crate::caller::Permitted;
use crate::store::{Invitation, Lookup};
use crate::txn::Txn;
use crate::{Error, Perform};

const INVITE_LIFE: Duration = Duration::from_hours(1);

impl Perform for Invite {
    fn perform(self, caller: &Permitted) -> Result<Enrolment, Error> {
        let token = base64url::encode(random::bytes::<24>()?);
        let approval = caller.admin_approval(self.recover);
        caller.write(move |txn, _| {
            require_no_guest_passkey(txn, &self.approver)?;
            txn.record(EventKind::Invited, object! { "approver": &self.approver })?;
            let invitation = Invitation {
                approver: self.approver,
                expires_at: txn.now + INVITE_LIFE,
                admin_approval: approval,
                key_id: None,
                is_rs256: false,
                request: None,
            };
            txn.store.put_invitation(Digest::of(&token), &invitation)?;
            enrolment_view(txn, &token, &invitation)
        })
    }
}

impl Perform for InviteGuest {
    fn perform(self, caller: &Permitted) -> Result<Enrolment, Error> {
        Invite::new(self.guest.into()).perform(caller)
    }
}

impl Perform for GetRedemption {
    fn perform(self, caller: &Permitted) -> Result<Option<Redeemed>, Error> {
        caller.read(|txn| match redemption_of(txn, &self.token)? {
            None => usable_invitation(txn, &self.token).map(|_| None),
            redeemed => Ok(redeemed),
        })
    }
}

impl Perform for GetEnrolment {
    fn perform(self, caller: &Permitted) -> Result<Enrolment, Error> {
        caller.read(|txn| {
            let invitation = usable_invitation(txn, &self.token)?;
            enrolment_view(txn, &self.token, &invitation)
        })
    }
}

impl Perform for Enrol {
    fn perform(self, caller: &Permitted) -> Result<Redeemed, Error> {
        caller.write(move |txn, _| {
            let mut invitation = usable_invitation(txn, &self.token)?;
            let credential = verify_credential(txn, &self)?;

            let key_id = credential.public_key.id();
            let is_rs256 = credential.public_key.is_rs256();
            let request = match invitation.guest_by_key() {
                Some((guest, by_key)) => {
                    enrol_guest(txn, guest, credential, by_key)?;
                    None
                }
                None => {
                    let person = invitation.approver.clone();
                    let change = Change::enrol(person, credential.public_key, Some(credential.id));
                    administer(txn, change, &invitation.admin_approval)?.pending
                }
            };
            invitation.key_id = Some(key_id.clone());
            invitation.is_rs256 = is_rs256;
            invitation.request = request.as_ref().map(|request| request.id.clone());
            txn.store.put_invitation(Digest::of(&self.token), &invitation)?;
            Ok(Redeemed { key_id, request, is_rs256 })
        })
    }
}

/// The original reply to `enrol`, if its link has already been used for this same passkey. It lets
/// a page retry after a lost reply.
pub(crate) fn earlier_reply_to(
    txn: &mut Txn<'_>,
    enrol: &Enrol,
) -> Result<Option<Redeemed>, Error> {
    let key_id = verify_credential(txn, enrol).ok().map(|credential| credential.public_key.id());
    let redeemed = redemption_of(txn, &enrol.token)?;
    Ok(redeemed.filter(|redeemed| Some(&redeemed.key_id) == key_id.as_ref()))
}

/// The result of using the link `token`, or `None` if it has not been used.
fn redemption_of(txn: &mut Txn<'_>, token: &str) -> Result<Option<Redeemed>, Error> {
    let Invitation { key_id: Some(key_id), request, is_rs256, .. } = load_invitation(txn, token)?
    else {
        return Ok(None);
    };
    let mut view = None;
    if let Some(id) = request
        && let Some(request) = txn.store.request(Lookup::Id(&id))?
    {
        view = Some(txn.view(&request)?);
    }
    Ok(Some(Redeemed { key_id, request: view, is_rs256 }))
}

fn verify_credential(txn: &Txn<'_>, enrol: &Enrol) -> Result<Credential, Error> {
    let sites = txn.settings.site.relying_party().into();
    let credential = enrol.registration.verify(&enrolment_challenge(txn, &enrol.token), &sites);
    Ok(credential.map_err(|error| Code::SignatureInvalid.because(error))?)
}

fn enrolment_challenge(txn: &Txn<'_>, token: &str) -> Digest {
    txn.shared.key.token(&["enrolment", token])
}

fn load_invitation(txn: &mut Txn<'_>, token: &str) -> Result<Invitation, Error> {
    let invitation = txn.store.invitation(Digest::of(token))?;
    Ok(invitation.ok_or_else(|| Code::InviteInvalid.because("there is no such enrolment link"))?)
}

/// Loads an invitation. Refuses one that is used or expired, or whose admin key has been revoked.
fn usable_invitation(txn: &mut Txn<'_>, token: &str) -> Result<Invitation, Error> {
    let invitation = load_invitation(txn, token)?;
    let fault = if invitation.key_id.is_some() {
        "has been used"
    } else if invitation.expires_at <= txn.now {
        "has expired"
    } else if let AdminApproval::AdminKey(id) = &invitation.admin_approval
        && !txn.store.api_keys()?.iter().any(|key| key.id == *id && key.works_at(txn.now))
    {
        "was made with a key that has since been revoked"
    } else {
        return Ok(invitation);
    };
    Err(Code::InviteInvalid.because(format!("this enrolment link {fault}")).into())
}

fn enrolment_view(
    txn: &mut Txn<'_>,
    token: &str,
    invitation: &Invitation,
) -> Result<Enrolment, Error> {
    let challenge = enrolment_challenge(txn, token);
    let needs_signoff = invitation.guest_by_key().is_none()
        && enrolment_needs_signoff(txn, &invitation.admin_approval)?;
    let site = &txn.settings.site;
    Ok(Enrolment {
        token: token.to_owned(),
        url: site.enrolment_url(token),
        approver: invitation.approver.clone(),
        expires_at: invitation.expires_at,
        needs_signoff,
        rp_id: site.rp_id().to_owned(),
        challenge,
        // The handle is always new, because an authenticator overwrites a passkey that has the same
        // one.
        user_handle: Digest(random::bytes()?),
    })
}
