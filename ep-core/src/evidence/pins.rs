//! Pins: the public keys and sites that a verifier trusts.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::verdict::require;
use crate::base::json;
use crate::base::keys::{KeyClass, PublicKey};
use crate::evidence::webauthn::{RelyingParty, Sites};
use crate::{GuestId, InputError, InputKind, Json, Timestamp};

/// The public keys that a verifier trusts. Obtain them through a different channel than the
/// evidence.
///
/// A key is accepted only in the role that it is pinned for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Pins {
    #[serde(rename = "@version")]
    version: Version,
    /// The key that signs receipts, refusals and outcome notices.
    pub issuer_public_key: Option<PublicKey>,
    /// The key that signs checkpoints.
    pub log_public_key: Option<PublicKey>,
    /// Approvers' keys by key id, revoked ones included.
    pub approver_keys: BTreeMap<String, ApproverPin>,
    /// Guests' keys by key id, if they were asked for. A verifier counts them only if it is told to.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub guest_keys: BTreeMap<String, ApproverPin>,
    /// The domain of the approvers' passkeys.
    pub rp_id: Option<String>,
    /// The origins at which approvers may sign.
    pub allowed_origins: Vec<String>,
    /// Retired keys and sites, which still verify the evidence from their time.
    pub earlier: EarlierPins,
    /// The keys that sign execution and outcome attestations, by executor id.
    #[serde(skip_serializing_if = "KeyPins::is_empty")]
    pub executor_keys: KeyPins,
    /// The keys that sign revocations, by revoker id.
    #[serde(skip_serializing_if = "KeyPins::is_empty")]
    pub revoker_keys: KeyPins,
    /// The keys that sign commits, by `kid`.
    #[serde(skip_serializing_if = "KeyPins::is_empty")]
    pub commit_keys: KeyPins,
    /// The keys that sign the links of a provenance chain, by delegator.
    #[serde(skip_serializing_if = "KeyPins::is_empty")]
    pub delegation_keys: KeyPins,
    /// The keys that sign display attestations, by signer key id.
    #[serde(skip_serializing_if = "KeyPins::is_empty")]
    pub display_signer_keys: KeyPins,
    /// The keys that sign time attestations and evidence records, by authority id.
    #[serde(skip_serializing_if = "KeyPins::is_empty")]
    pub tsa_keys: KeyPins,
    /// The keys that sign RFC 3161 tokens. Each is an RSA or ECDSA public key, as PEM or base64.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rfc3161_keys: Vec<String>,
    /// The keys that cosign checkpoints.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub witness_keys: Vec<WitnessPin>,
    #[serde(skip)]
    sites: Option<Sites>,
    /// No file can set this, so whoever supplies the pins cannot make guests count.
    #[serde(skip)]
    counts_guests: bool,
}

impl Pins {
    /// Parses the output of `ep pins`, or the EMILIA Protocol's verification file. An unknown
    /// member is an error.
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

    /// Replaces the pinned sites with `sites`, and keeps the keys.
    #[must_use]
    pub fn at(self, sites: Sites) -> Self {
        Self { sites: Some(sites), ..self }
    }

    /// Lets guests' signatures verify. Without this, evidence that a guest signed is rejected.
    #[must_use]
    pub fn counting_guests(self) -> Self {
        Self { counts_guests: true, ..self }
    }

    /// The pin of the key `id`, if its signatures count.
    pub(super) fn approver_key(&self, id: &str) -> Result<&ApproverPin, &'static str> {
        let pin = match (self.guest_keys.get(id), self.approver_keys.get(id)) {
            (None, Some(pin)) if !pin.is_guest() => return Ok(pin),
            (None, None) => return Err("the approver's key is not pinned"),
            (Some(pin), _) | (_, Some(pin)) => pin,
        };
        if self.counts_guests {
            Ok(pin)
        } else {
            Err("the key is a guest's, and the verifier was not asked to count guests")
        }
    }

    /// Every person's key, whether or not it counts.
    pub(super) fn personal_keys(&self) -> impl Iterator<Item = (&String, &ApproverPin)> {
        self.approver_keys.iter().chain(&self.guest_keys)
    }

    /// The sites at which a passkey may have signed.
    pub fn sites(&self) -> Sites {
        if let Some(sites) = &self.sites {
            return sites.clone();
        }
        let party = |rp_id| RelyingParty { rp_id, allowed_origins: self.allowed_origins.clone() };
        let current = self.rp_id.clone().map(party);
        Sites::pinned(current.into_iter().chain(self.earlier.relying_parties.clone()))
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
        let theirs = self.personal_keys().filter(move |(_, pin)| usable(pin));
        theirs.filter_map(|(id, _)| Some(&self.approver_key(id).ok()?.public_key))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
enum Version {
    #[default]
    #[serde(rename = "ep-pins-v1", alias = "EP-AUTHORIZATION-RECEIPT-VERIFICATION-v1")]
    V1,
}

/// Keys and sites that a gate has retired.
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
    /// The approver who owns the key.
    pub approver_id: String,
    /// P-256 or RSA for a passkey, otherwise Ed25519.
    pub public_key: PublicKey,
    /// The key's class. It decides how a signature is checked, whatever class a document claims.
    pub key_class: Option<KeyClass>,
    /// When the key was enrolled.
    #[serde(default, deserialize_with = "none_if_empty")]
    pub valid_from: Option<Timestamp>,
    /// When the key was revoked. Earlier signatures stay valid.
    #[serde(default, deserialize_with = "none_if_empty")]
    pub valid_to: Option<Timestamp>,
    /// When the key was marked as compromised. If set, none of its signatures is valid.
    pub compromised_at: Option<Timestamp>,
}

impl ApproverPin {
    /// The key's class. A key with none is treated as a terminal key.
    pub(super) fn class(&self) -> KeyClass {
        self.key_class.unwrap_or(KeyClass::Terminal)
    }

    fn is_guest(&self) -> bool {
        self.approver_id.starts_with(GuestId::PREFIX)
    }

    /// Checks that this key could sign `context`, given its `approver` and `issued_at`.
    pub(super) fn covers(&self, context: &Json) -> Result<(), String> {
        let issued_at = context.get("issued_at").as_parsed().ok_or("`issued_at` is not a time")?;
        self.check_valid_for(context.get("approver"), issued_at)
    }

    /// Checks that this key belongs to `person`, is not compromised, and was valid at `at`.
    pub(super) fn check_valid_for(&self, person: &Json, at: Timestamp) -> Result<(), String> {
        let is_theirs = !self.approver_id.is_empty() && person.is(&self.approver_id);
        require(is_theirs, "the key is pinned for someone else")?;
        require(self.compromised_at.is_none(), "the key is marked as compromised")?;
        let in_date = self.valid_from.is_none_or(|from| from <= at)
            && self.valid_to.is_none_or(|to| at <= to);
        require(in_date, "the key was not valid at the time")
    }

    /// Whether `valid_from` and `valid_to` are both set, and `at` lies between them.
    pub(super) fn is_bounded_around(&self, at: Timestamp) -> bool {
        self.valid_from.zip(self.valid_to).is_some_and(|(from, to)| (from..=to).contains(&at))
    }
}

/// Deserializes an optional time, treating an empty string as no limit.
fn none_if_empty<'de, D: Deserializer<'de>>(bound: D) -> Result<Option<Timestamp>, D::Error> {
    let text = Option::<String>::deserialize(bound)?.filter(|text| !text.is_empty());
    text.map(|text| text.parse().map_err(de::Error::custom)).transpose()
}

/// Ed25519 keys, indexed by the id that documents use for them.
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

/// One pinned key. It is kept as text, because documents must repeat that text exactly.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
pub struct KeyPin {
    /// The base64url of the key's SPKI.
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
    /// The witness's id in cosignatures.
    pub witness_id: String,
    /// The base64url of the key's SPKI.
    #[serde(deserialize_with = "ed25519_text")]
    pub public_key: String,
}

fn ed25519_text<'de, D: Deserializer<'de>>(key: D) -> Result<String, D::Error> {
    let text = String::deserialize(key)?;
    if !super::shape::is_ed25519(&text) {
        return Err(de::Error::custom("this key must be the base64url of an Ed25519 SPKI"));
    }
    Ok(text)
}
