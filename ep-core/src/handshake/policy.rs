//! Handshake policies and issuers, as the gate's policy file gives them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Assurance, Role};
use crate::base::grant::ArgPath;
use crate::base::keys::PublicKey;
use crate::base::visible::Quoted;
use crate::{Digest, InputError, Json};

/// The handshake policies and the issuers that a gate knows, by name.
#[derive(Debug)]
pub struct Directory {
    policies: BTreeMap<String, HandshakePolicy>,
    issuers: BTreeMap<String, Issuer>,
}

/// An issuer of claims. Its signature makes a presentation verified.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Issuer {
    /// An Ed25519 key.
    #[serde(deserialize_with = "ed25519")]
    pub public_key: PublicKey,
    /// The assurance level of the claims that it signs.
    pub assurance: Assurance,
}

fn ed25519<'de, D: serde::Deserializer<'de>>(key: D) -> Result<PublicKey, D::Error> {
    match PublicKey::deserialize(key)? {
        key @ PublicKey::Ed25519(_) => Ok(key),
        _ => Err(serde::de::Error::custom("an issuer's key is an Ed25519 key")),
    }
}

/// What each role must show.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct HandshakePolicy(pub BTreeMap<Role, RoleRule>);

/// What one role must show.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RoleRule {
    /// Claims that must be true.
    pub claims: BTreeSet<String>,
    /// Claims that must be given, such as a name.
    pub details: BTreeSet<String>,
    /// The lowest level of issuer that counts.
    pub assurance: Option<Assurance>,
    /// The only issuers that count. By default, all do.
    pub issuers: Option<BTreeSet<String>>,
    /// Whether claims with no issuer count.
    pub self_asserted: bool,
    /// The argument of the action that must be this party's name. Without it, some argument must
    /// name a responder that has claims to show.
    pub named_in: Option<ArgPath>,
}

impl RoleRule {
    pub(super) fn required(&self) -> impl Iterator<Item = &String> {
        self.claims.union(&self.details)
    }
}

impl HandshakePolicy {
    pub(super) fn hash(&self) -> Result<Digest, InputError> {
        Json::from_serialize(self).map(|rules| Digest::of_json(&rules))
    }
}

impl Directory {
    /// A directory with the reference implementation's two built-in policies, and these issuers.
    pub(crate) fn with_issuers(issuers: BTreeMap<String, Issuer>) -> Self {
        let rule = |claim: &str, detail: Option<&str>, assurance| RoleRule {
            claims: [claim.to_owned()].into(),
            details: detail.map(str::to_owned).into_iter().collect(),
            assurance: Some(assurance),
            ..RoleRule::default()
        };
        let basic = [(Role::Initiator, rule("authorized_signer", None, Assurance::Medium))];
        let mutual = [
            (Role::Initiator, rule("authorized_signer", Some("legal_entity"), Assurance::High)),
            (
                Role::Responder,
                rule("sanctions_screened", Some("legal_name"), Assurance::Substantial),
            ),
        ];
        let policies = [
            ("authorized_signer_basic_v1".to_owned(), HandshakePolicy(basic.into())),
            ("mutual_counterparty_high_value_v1".to_owned(), HandshakePolicy(mutual.into())),
        ];
        Self { policies: policies.into(), issuers }
    }

    /// Adds a policy, or replaces a built-in one.
    #[cfg(feature = "gate")]
    pub(crate) fn add(&mut self, name: String, policy: HandshakePolicy) -> Result<(), InputError> {
        let mut rules = policy.0.values();
        let mut named = policy.0.values().flat_map(|rule| rule.issuers.iter().flatten());
        let problem = if !crate::base::visible::is_plain_word(&name) || name.len() > 128 {
            "a handshake's name is one word of up to 128 characters".to_owned()
        } else if policy.0.is_empty() {
            "a handshake needs a table for at least one role, such as `initiator`".to_owned()
        } else if let Some(unknown) = named.find(|issuer| !self.issuers.contains_key(*issuer)) {
            format!("[issuers] has no {}", Quoted(unknown))
        } else if rules.any(|rule| {
            rule.self_asserted && (rule.assurance > Some(Assurance::Low) || rule.issuers.is_some())
        }) {
            "`self_asserted` goes with neither `issuers` nor an `assurance` above low".to_owned()
        } else {
            self.policies.insert(name, policy);
            return Ok(());
        };
        Err(InputError::new(problem))
    }

    /// Every policy, with its name.
    pub fn policies(&self) -> impl Iterator<Item = (&String, &HandshakePolicy)> {
        self.policies.iter()
    }

    pub(crate) fn policy(&self, name: &str) -> Result<&HandshakePolicy, InputError> {
        self.policies.get(name).ok_or_else(|| {
            let known = Vec::from_iter(self.policies.keys().map(String::as_str)).join(", ");
            let name = format!("{name:.128}");
            InputError::new(format!(
                "there is no handshake policy {}; there are {known}",
                Quoted(&name)
            ))
        })
    }

    pub(super) fn issuer(&self, name: &str) -> Option<&Issuer> {
        self.issuers.get(name)
    }
}

impl Default for Directory {
    fn default() -> Self {
        Self::with_issuers(BTreeMap::new())
    }
}
