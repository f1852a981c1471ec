use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::verdict::require;
use crate::base::json;
use crate::base::keys::{KeyClass, PublicKey};
use crate::evidence::webauthn::{RelyingParty, Sites};
use crate::{InputError, InputKind, Json, Timestamp};

/// The public keys that a verifier trusts. They must reach it by another way than the evidence.
///
/// A key counts only in the role that it is pinned for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Pins {
    #[serde(rename = "@version")]
    version: Version,
    /// Signs receipts, refusals and outcome notices.
    pub issuer_public_key: Option<PublicKey>,
    /// Signs checkpoints.
    pub log_public_key: Option<PublicKey>,
    /// Approvers' keys by key id, revoked ones included.
    pub approver_keys: BTreeMap<String, ApproverPin>,
    /// The domain of the approvers' passkeys.
    pub rp_id: Option<String>,
    /// The origins at which they sign.
    pub allowed_origins: Vec<String>,
    /// What was in use before, and still verifies the evidence of its time.
    pub earlier: EarlierPins,
    /// Sign execution and outcome attestations. By executor id.
    #[serde(skip_serializing_if = "KeyPins::is_empty")]
    pub executor_keys: KeyPins,
    /// Sign revocations. By revoker id.
    #[serde(skip_serializing_if = "KeyPins::is_empty")]
    pub revoker_keys: KeyPins,
    /// Sign commits. By `kid`.
    #[serde(skip_serializing_if = "KeyPins::is_empty")]
    pub commit_keys: KeyPins,
    /// Sign the links of a provenance chain. By delegator.
    #[serde(skip_serializing_if = "KeyPins::is_empty")]
    pub delegation_keys: KeyPins,
    /// Sign display attestations. By signer key id.
    #[serde(skip_serializing_if = "KeyPins::is_empty")]
    pub display_signer_keys: KeyPins,
    /// Sign time attestations and evidence records. By authority id.
    #[serde(skip_serializing_if = "KeyPins::is_empty")]
    pub tsa_keys: KeyPins,
    /// Sign RFC 3161 tokens. Each is an RSA or ECDSA public key, as PEM or base64.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rfc3161_keys: Vec<String>,
    /// Cosign checkpoints.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub witness_keys: Vec<WitnessPin>,
    #[serde(skip)]
    sites: Option<Sites>,
}

impl Pins {
    /// Reads what `ep pins` prints, or upstream's verification file. An unknown member is an error.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let pins: Self =
            json::parse_settings(text).map_err(|error| error.with_kind(InputKind::Key))?;
        match pins.rfc3161_keys.iter().position(|key| !super::timestamp::is_key(key)) {
            Some(index) => Err(InputError::new(format!(
                "rfc3161_keys[{index}] is not an RSA or ECDSA public key; `openssl x509 -pubkey -noout` prints a certificate's"
            )).with_kind(InputKind::Key)),
            None => Ok(pins),
        }
    }

    /// Pins that trust one issuer and nobody else.
    pub fn issuer(key: PublicKey) -> Self {
        Self { issuer_public_key: Some(key), ..Self::default() }
    }

    /// The same keys, with `sites` in place of those that were pinned.
    #[must_use]
    pub fn at(self, sites: Sites) -> Self {
        Self { sites: Some(sites), ..self }
    }

    /// Where a passkey must have signed.
    pub fn sites(&self) -> Sites {
        let party = |rp_id| RelyingParty { rp_id, allowed_origins: self.allowed_origins.clone() };
        let parties = self.rp_id.clone().map(party).into_iter();
        (self.sites.clone())
            .unwrap_or_else(|| Sites::pinned(parties.chain(self.earlier.relying_parties.clone())))
    }

    pub(crate) fn issuer_keys(&self) -> impl Iterator<Item = &PublicKey> {
        self.issuer_public_key.iter().chain(&self.earlier.issuer_public_keys)
    }

    /// The keys that sign checkpoints: the present one, and those from before a rotation.
    pub fn log_keys(&self) -> Vec<PublicKey> {
        self.log_public_key.iter().chain(&self.earlier.log_public_keys).cloned().collect()
    }

    /// The passkeys that could have signed `context` for the approver that it names.
    pub(super) fn passkeys_for(&self, context: &Json) -> impl Iterator<Item = &PublicKey> {
        let usable =
            |pin: &&ApproverPin| pin.class() == KeyClass::Passkey && pin.covers(context).is_ok();
        self.approver_keys.values().filter(usable).map(|pin| &pin.public_key)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
enum Version {
    #[default]
    #[serde(rename = "ep-pins-v1", alias = "EP-AUTHORIZATION-RECEIPT-VERIFICATION-v1")]
    V1,
}

/// Keys and sites that a gate no longer uses.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct EarlierPins {
    /// Earlier issuer keys.
    pub issuer_public_keys: Vec<PublicKey>,
    /// Earlier log keys.
    pub log_public_keys: Vec<PublicKey>,
    /// Earlier domains, each with its origins.
    pub relying_parties: Vec<RelyingParty>,
}

/// One key of one approver.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
pub struct ApproverPin {
    /// Whose it is.
    pub approver_id: String,
    /// P-256 for a passkey, otherwise Ed25519.
    pub public_key: PublicKey,
    /// This, and never a document's own claim, chooses how a signature is checked.
    pub key_class: Option<KeyClass>,
    /// When it was enrolled.
    #[serde(default, deserialize_with = "open_if_empty")]
    pub valid_from: Option<Timestamp>,
    /// When it was revoked. What it signed before stays valid.
    #[serde(default, deserialize_with = "open_if_empty")]
    pub valid_to: Option<Timestamp>,
    /// If set, nothing that it ever signed is valid.
    pub compromised_at: Option<Timestamp>,
}

impl ApproverPin {
    /// A key with no class is a software key.
    pub(super) fn class(&self) -> KeyClass {
        self.key_class.unwrap_or(KeyClass::Terminal)
    }

    /// Whether this key could sign `context`, going by its `approver` and `issued_at`.
    pub(super) fn covers(&self, context: &Json) -> Result<(), String> {
        let issued_at = context.get("issued_at").as_parsed().ok_or("`issued_at` is not a time")?;
        self.speaks_for(context.get("approver"), issued_at)
    }

    pub(super) fn speaks_for(&self, person: &Json, at: Timestamp) -> Result<(), String> {
        let is_theirs = !self.approver_id.is_empty() && person.is(&self.approver_id);
        require(is_theirs, "the key is pinned for someone else")?;
        require(self.compromised_at.is_none(), "the key is marked as compromised")?;
        let in_date = self.valid_from.is_none_or(|from| from <= at)
            && self.valid_to.is_none_or(|to| at <= to);
        require(in_date, "the key was not valid at the time")
    }

    /// Whether both bounds are set, and hold `at`.
    pub(super) fn is_bounded_around(&self, at: Timestamp) -> bool {
        self.valid_from.zip(self.valid_to).is_some_and(|(from, to)| (from..=to).contains(&at))
    }
}

fn open_if_empty<'de, D: Deserializer<'de>>(bound: D) -> Result<Option<Timestamp>, D::Error> {
    let text = Option::<String>::deserialize(bound)?.filter(|text| !text.is_empty());
    text.map(|text| text.parse().map_err(de::Error::custom)).transpose()
}

/// Ed25519 keys, by the id that documents name them with.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
pub struct KeyPins(pub BTreeMap<String, KeyPin>);

impl KeyPins {
    pub(super) fn named(&self, id: &Json) -> Option<&KeyPin> {
        self.0.get(super::shape::name(id)?)
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// One pinned key. It is kept as text, because documents must repeat it letter for letter.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
pub struct KeyPin {
    /// The base64url of its SPKI.
    #[serde(deserialize_with = "ed25519_text")]
    pub public_key: String,
    /// If set, the key id that documents must give.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key_id: Option<String>,
}

impl KeyPin {
    pub(super) fn admits_key_id(&self, id: &Json) -> bool {
        self.key_id.as_ref().is_none_or(|pinned| id.is(pinned))
    }
}

impl From<&PublicKey> for KeyPin {
    fn from(key: &PublicKey) -> Self {
        Self { public_key: key.to_string(), key_id: None }
    }
}

/// One witness of a log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
pub struct WitnessPin {
    /// Its name in cosignatures.
    pub witness_id: String,
    /// The base64url of its SPKI.
    #[serde(deserialize_with = "ed25519_text")]
    pub public_key: String,
}

fn ed25519_text<'de, D: Deserializer<'de>>(key: D) -> Result<String, D::Error> {
    let text = Some(String::deserialize(key)?).filter(|text| super::shape::is_ed25519(text));
    text.ok_or_else(|| de::Error::custom("this key must be the base64url of an Ed25519 SPKI"))
}
