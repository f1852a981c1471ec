//! Upstream's passkey registration: an admin key creates and redeems a person's invitation.

use std::collections::BTreeMap;

use ep_core::api::{
    Enrol, Enrolment, Invite, PasskeyCreationOptions, PasskeySite, PasskeyUser, Problem,
    RegisterOptions, RegisterPasskey, RegisteredPasskey, RegistrationOffer,
};
use ep_core::base::base64url;
use ep_core::evidence::webauthn::Registration;
use ep_core::gate::CHALLENGE_LIFE;
use ep_core::{ApproverId, Code, Digest, Json, object};

use super::to_upstream_error;
use crate::caller::Permitted;
use crate::txn::Txn;
use crate::{Error, Perform};

const ENROLMENT_CODES: &[(Code, u16, &str)] = &[
    (Code::SignatureInvalid, 400, "attestation_invalid"),
    (Code::KeyExists, 409, "credential_exists"),
    (Code::InviteInvalid, 409, "challenge_replayed"),
];

impl Perform for RegisterOptions {
    fn perform(self, caller: &Permitted) -> Result<RegistrationOffer, Error> {
        let enrolment = Invite::new(self.approver_id).perform(caller)?;
        let Enrolment { approver, token, .. } = enrolment.clone();
        caller.write(move |txn, _| {
            Ok(txn.store.begin_ceremony(ceremony_key(txn, &approver), &token, txn.now)?)
        })?;
        // ES256 and RS256, in order of preference.
        let algorithms = Json::parse(
            r#"[{"alg": -7, "type": "public-key"}, {"alg": -257, "type": "public-key"}]"#,
        )?;
        let selection = object! { "residentKey": "preferred", "userVerification": "required" };
        let options = PasskeyCreationOptions {
            attestation: "none".to_owned(),
            authenticator_selection: selection.into(),
            challenge: base64url::encode(enrolment.challenge.0),
            pub_key_cred_params: algorithms,
            rp: PasskeySite { id: enrolment.rp_id, name: "ep".to_owned() },
            timeout: CHALLENGE_LIFE.as_secs() * 1000,
            user: PasskeyUser {
                display_name: enrolment.approver.to_string(),
                id: base64url::encode(enrolment.user_handle.0),
                name: enrolment.approver.to_string(),
            },
            other: BTreeMap::new(),
        };
        Ok(RegistrationOffer { options, other: BTreeMap::new() })
    }
}

impl Perform for RegisterPasskey {
    fn perform(self, caller: &Permitted) -> Result<RegisteredPasskey, Error> {
        let part = |name| self.attestation.part(name, "attestation");
        let registration = Registration {
            attestation_object: part("attestationObject")?,
            client_data_json: part("clientDataJSON")?,
        };
        let token: Option<String> = caller
            .read(|txn| Ok(txn.store.ceremony(ceremony_key(txn, &self.approver_id), txn.now)?))?;
        let token = token.ok_or_else(|| {
            Problem::new(
                404,
                "no_pending_challenge",
                "ask for the options first, and answer within five minutes",
            )
        })?;
        let redeemed = Enrol::new(token, registration)
            .perform(caller)
            .map_err(to_upstream_error(ENROLMENT_CODES))?;
        Ok(RegisteredPasskey {
            approver_id: self.approver_id,
            attested_by: caller.key().map(|key| key.name.to_string()),
            credential_id: self.attestation.id,
            enrolled: redeemed.request.is_none(),
            enrollment_basis: "operator_attested".to_owned(),
            key_class: "A".to_owned(),
            key_id: Some(redeemed.key_id),
            signoff_url: redeemed.request.and_then(|request| request.url),
            other: BTreeMap::new(),
        })
    }
}

/// The key under which an approver's pending registration is stored.
fn ceremony_key(txn: &Txn<'_>, approver: &ApproverId) -> Digest {
    txn.shared.key.token(&["registering", approver.as_str()])
}
