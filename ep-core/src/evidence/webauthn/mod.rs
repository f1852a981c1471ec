//! Verifies WebAuthn (passkey) signatures. User verification is always required.

#[cfg(feature = "api")]
mod registration;
mod sites;
#[cfg(feature = "api")]
mod software;

#[cfg(feature = "api")]
pub use registration::Credential;
#[cfg(feature = "api")]
pub use registration::Registration;
use serde::{Deserialize, Serialize};
pub use sites::{RelyingParty, Sites};
#[cfg(feature = "api")]
pub use software::SoftwareAuthenticator;

use crate::base::base64url;
use crate::base::json::Object;
use crate::base::keys::PublicKey;
use crate::{Digest, InputError, Json, object};

const USER_PRESENT: u8 = 0x01;
const USER_VERIFIED: u8 = 0x04;
const BACKUP_ELIGIBLE: u8 = 0x08;
const BACKED_UP: u8 = 0x10;

/// An authenticator's signature, each part in base64url.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
pub struct Assertion {
    /// The hash of the RP id, the flags and the counter.
    pub authenticator_data: String,
    /// The browser's record of the challenge and the origin.
    pub client_data_json: String,
    /// The signature over the other two parts: ES256 in DER, or RS256.
    pub signature: String,
}

impl Assertion {
    /// Checks that `key` signed `challenge` at one of `sites`, for a verified person.
    pub fn verify(
        &self,
        challenge: &Digest,
        key: &PublicKey,
        sites: &Sites,
    ) -> Result<Authenticator, WebAuthnError> {
        self.examine(challenge, key, sites)?.passed()
    }

    /// Runs every check, continuing after any that fail.
    pub(crate) fn examine(
        &self,
        challenge: &Digest,
        key: &PublicKey,
        sites: &Sites,
    ) -> Result<Ceremony, InputError> {
        let client_data = decode("client_data_json", &self.client_data_json)?;
        let data = decode("authenticator_data", &self.authenticator_data)?;
        let signature = decode("signature", &self.signature)?;
        let mut ceremony =
            Ceremony::examine("webauthn.get", challenge, &client_data, &data, sites)?;
        let message = [&data, Digest::of(&client_data).0.as_slice()].concat();
        // The key decides the algorithm, so a document cannot choose one.
        let signed = match key {
            #[cfg(feature = "rs256")]
            PublicKey::Rsa(key) => {
                holds(key.verifies(&message, &signature), WebAuthnError::Signature)
            }
            #[cfg(not(feature = "rs256"))]
            PublicKey::Rsa(_) => Err(WebAuthnError::Rs256NotBuilt),
            _ => holds(key.verifies_es256(&message, &signature), WebAuthnError::Signature),
        };
        ceremony.checks.push(("signature", signed));
        Ok(ceremony)
    }

    pub(crate) fn from_json(json: &Json) -> Option<Self> {
        let part = |name| json.get(name).as_str().map(str::to_owned);
        Some(Self {
            authenticator_data: part("authenticator_data")?,
            client_data_json: part("client_data_json")?,
            signature: part("signature")?,
        })
    }

    pub(crate) fn to_json(&self) -> Object {
        object! {
            "authenticator_data": &self.authenticator_data,
            "client_data_json": &self.client_data_json,
            "signature": &self.signature,
        }
    }
}

/// The counter and backup flags that an authenticator reports in each signature.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Authenticator {
    /// The signature counter. Zero if the authenticator has none.
    pub sign_count: u32,
    /// Whether the key can be synced to other devices.
    pub backup_eligible: bool,
    /// Whether the key has been synced.
    pub backup_state: bool,
}

/// Why a passkey's response was not accepted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message is the documentation")]
pub enum WebAuthnError {
    #[error(transparent)]
    Malformed(#[from] InputError),
    #[error("the client data is not of type {0}")]
    Ceremony(&'static str),
    #[error("the passkey answered a different challenge")]
    Challenge,
    #[error("no rp_id and allowed_origins are pinned, so a passkey's signature cannot be checked")]
    NoSitePinned,
    #[error("the passkey was used at an origin that is not pinned, or inside another site's frame")]
    Origin,
    #[error("the passkey belongs to a different rp_id")]
    RpId,
    #[error("the authenticator did not verify the person, by PIN or biometrics")]
    UserNotVerified,
    #[error("the authenticator says that the key is backed up, but not eligible for that")]
    BackupFlags,
    #[error("the signature does not verify under the approver's passkey")]
    Signature,
    #[error("the passkey is RS256, and ep-core was built without the feature `rs256`")]
    Rs256NotBuilt,
}

/// The checks that signing and enrolling have in common, each under the protocol's name.
pub(crate) struct Ceremony {
    pub(crate) checks: Vec<(&'static str, Result<(), WebAuthnError>)>,
    pub(crate) authenticator: Authenticator,
}

impl Ceremony {
    /// The length of the authenticator data's header: the RP id hash, the flags and the counter.
    const HEADER_BYTES: usize = 37;

    fn examine(
        kind: &'static str,
        challenge: &Digest,
        client_data: &[u8],
        authenticator_data: &[u8],
        sites: &Sites,
    ) -> Result<Self, InputError> {
        let client =
            str::from_utf8(client_data).map_err(InputError::caused_by).and_then(Json::parse);
        let client = client.map_err(|error| error.within("client_data_json"))?;
        let Some(&[ref rp_id_hash @ .., flags, c0, c1, c2, c3]) =
            authenticator_data.first_chunk::<{ Self::HEADER_BYTES }>()
        else {
            return Err(InputError::new("authenticator_data: shorter than 37 bytes"));
        };
        let authenticator = Authenticator {
            sign_count: u32::from_be_bytes([c0, c1, c2, c3]),
            backup_eligible: flags & BACKUP_ELIGIBLE != 0,
            backup_state: flags & BACKED_UP != 0,
        };
        let answers = client.get("challenge").is(&base64url::encode(challenge.0));
        let backup = authenticator.backup_eligible || !authenticator.backup_state;
        let checks = vec![
            ("client_data_type", holds(client.get("type").is(kind), WebAuthnError::Ceremony(kind))),
            ("challenge_binding", holds(answers, WebAuthnError::Challenge)),
            ("origin", sites.check_origin(&client)),
            ("rp_id_hash", sites.check_rp_id(&client, rp_id_hash)),
            ("user_present", holds(flags & USER_PRESENT != 0, WebAuthnError::UserNotVerified)),
            ("user_verified", holds(flags & USER_VERIFIED != 0, WebAuthnError::UserNotVerified)),
            ("backup_flags", holds(backup, WebAuthnError::BackupFlags)),
        ];
        Ok(Self { checks, authenticator })
    }

    fn passed(self) -> Result<Authenticator, WebAuthnError> {
        for (_, result) in self.checks {
            result?;
        }
        Ok(self.authenticator)
    }
}

fn holds(condition: bool, otherwise: WebAuthnError) -> Result<(), WebAuthnError> {
    if condition { Ok(()) } else { Err(otherwise) }
}

fn decode(field: &str, text: &str) -> Result<Vec<u8>, InputError> {
    base64url::decode(text).ok_or_else(|| InputError::new("not unpadded base64url").within(field))
}
