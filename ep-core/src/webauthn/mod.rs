//! Passkeys: checking what an authenticator signed, always with user verification.

#[cfg(feature = "gate")]
mod registration;
#[cfg(feature = "gate")]
mod software;

use serde::{Deserialize, Serialize};

#[cfg(feature = "gate")]
pub use registration::{Credential, Registration};
#[cfg(feature = "gate")]
pub use software::SoftwareAuthenticator;

use crate::json::Object;
use crate::keys::PublicKey;
use crate::{Digest, InputError, Json, base64url, object};

const USER_PRESENT: u8 = 0x01;
const USER_VERIFIED: u8 = 0x04;
const BACKUP_ELIGIBLE: u8 = 0x08;
const BACKED_UP: u8 = 0x10;

/// A site at which passkeys sign.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RelyingParty {
    /// The domain that the passkeys belong to.
    pub rp_id: String,
    /// The exact origins of the pages.
    pub allowed_origins: Vec<String>,
}

/// An authenticator's signature, each part in base64url.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assertion {
    /// The site, the flags and the counter.
    pub authenticator_data: String,
    /// The browser's account of the challenge and the origin.
    pub client_data_json: String,
    /// ES256 over both, in DER.
    pub signature: String,
}

impl Assertion {
    /// Checks that `key` signed `challenge` at one of `sites`, for a verified person. Returns the
    /// authenticator's counter, which is zero if it keeps none.
    pub fn verify(
        &self,
        challenge: &Digest,
        key: &PublicKey,
        sites: &[RelyingParty],
    ) -> Result<u32, WebAuthnError> {
        let client_data = decode("client_data_json", &self.client_data_json)?;
        let data = decode("authenticator_data", &self.authenticator_data)?;
        let signature = decode("signature", &self.signature)?;
        let ceremony = Ceremony::check("webauthn.get", challenge, &client_data, &data, sites)?;
        if !key.verifies_es256(&[&data, Digest::of(&client_data).0.as_slice()].concat(), &signature)
        {
            return Err(WebAuthnError::Signature);
        }
        Ok(ceremony.counter)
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

/// Why a passkey's answer was not accepted.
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
    #[error("the signature does not verify under the approver's P-256 key")]
    Signature,
}

/// What signing and enrolling have in common, once checked.
struct Ceremony {
    counter: u32,
}

impl Ceremony {
    /// The RP id hash, the flags and the counter.
    const HEADER_BYTES: usize = 37;

    fn check(
        kind: &'static str,
        challenge: &Digest,
        client_data: &[u8],
        authenticator_data: &[u8],
        sites: &[RelyingParty],
    ) -> Result<Self, WebAuthnError> {
        let client = str::from_utf8(client_data).map_err(InputError::new).and_then(Json::parse);
        let client = client.map_err(|error| error.within("client_data_json"))?;
        let Some(&[ref rp_id_hash @ .., flags, c0, c1, c2, c3]) =
            authenticator_data.first_chunk::<{ Self::HEADER_BYTES }>()
        else {
            return Err(InputError::new("authenticator_data: shorter than 37 bytes").into());
        };

        if client.get("type").as_str() != Some(kind) {
            return Err(WebAuthnError::Ceremony(kind));
        }
        if client.get("challenge").as_str() != Some(&base64url::encode(challenge.0)) {
            return Err(WebAuthnError::Challenge);
        }
        check_site(&client, rp_id_hash, sites)?;
        if flags & (USER_PRESENT | USER_VERIFIED) != USER_PRESENT | USER_VERIFIED {
            return Err(WebAuthnError::UserNotVerified);
        }
        if flags & (BACKUP_ELIGIBLE | BACKED_UP) == BACKED_UP {
            return Err(InputError::new("authenticator_data: backed up, but not eligible").into());
        }
        Ok(Self { counter: u32::from_be_bytes([c0, c1, c2, c3]) })
    }
}

fn check_site(
    client: &Json,
    rp_id_hash: &[u8; 32],
    sites: &[RelyingParty],
) -> Result<(), WebAuthnError> {
    if sites.is_empty() {
        return Err(WebAuthnError::NoSitePinned);
    }
    let origin = client.get("origin").as_str();
    let allows =
        |site: &&RelyingParty| site.allowed_origins.iter().any(|o| Some(o.as_str()) == origin);
    let mut at_origin = sites.iter().filter(allows).peekable();
    if at_origin.peek().is_none() || *client.get("crossOrigin") == Json::Bool(true) {
        return Err(WebAuthnError::Origin);
    }
    if !at_origin.any(|site| Digest::of(&site.rp_id).0 == *rp_id_hash) {
        return Err(WebAuthnError::RpId);
    }
    Ok(())
}

fn decode(field: &str, text: &str) -> Result<Vec<u8>, InputError> {
    base64url::decode(text).ok_or_else(|| InputError::new("not unpadded base64url").within(field))
}
