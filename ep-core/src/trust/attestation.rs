//! Trust attestations: an issuer's signed statement that an agent can still be trusted.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::failure::Failures;
use super::sealed::{sign, verifies};
use super::{Failure, Score, agent_of, canonical, parse_time};
use crate::base::keys::{PublicKey, SigningKey};
use crate::{AgentName, InputError, Json, Timestamp, object};

/// The fields of an attestation, without its signature.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrustAttestation {
    /// The issuer's identifier for this attestation.
    #[serde(rename = "ref")]
    pub reference: AgentName,
    /// The agent that is attested.
    pub subject: AgentName,
    /// The party that signs the attestation.
    pub issuer: AgentName,
    /// What was checked, in the issuer's own terms.
    #[serde(rename = "type")]
    pub kind: String,
    /// The time of issue, in RFC 3339.
    pub issued_at: String,
    /// The time of expiry, in RFC 3339.
    pub expires_at: String,
    /// What the issuer found.
    #[serde(default)]
    pub claims: BTreeMap<String, serde_json::Value>,
    /// The new trust score, from which decay restarts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<Score>,
    /// Added to the decayed score when `score` is absent. If this is also 0, the score of the
    /// agent's claim is restored.
    #[serde(default)]
    pub trust_score_delta: f64,
    /// Whether the issuer has withdrawn the attestation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub revoked: bool,
}

/// Requirements on an attestation. A field that is not set accepts any value.
#[derive(Debug, Clone, Default)]
pub struct ExpectedAttestation<'a> {
    /// The required subject.
    pub subject: Option<&'a str>,
    /// The required issuer.
    pub issuer: Option<&'a str>,
    /// The required `type`.
    pub kind: Option<&'a str>,
    /// The keys that `claims` must contain.
    pub claims: &'a [String],
    /// The maximum time since issue.
    pub max_age: Option<Duration>,
}

/// An attestation that was verified. Its serde form is the stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
#[schemars(rename = "Vouch")]
pub struct VerifiedAttestation {
    /// The issuer's identifier for this attestation.
    pub reference: String,
    /// The agent that is attested.
    pub agent: String,
    /// The party that signed the attestation.
    pub issuer: String,
    /// The id of the signing key.
    pub key_id: String,
    /// The time of issue, from which decay restarts.
    pub issued_at: Timestamp,
    /// The time until which the agent's trust counts as attested.
    pub expires_at: Timestamp,
    /// The new trust score, if the attestation sets one.
    pub score: Option<f64>,
    /// Added to the decayed score when `score` is absent.
    pub delta: f64,
}

/// The usable attestations of each agent, by agent name, oldest first.
pub type Attestations = BTreeMap<String, Vec<VerifiedAttestation>>;

impl VerifiedAttestation {
    /// The number of an agent's newest attestations that are loaded for a decision.
    pub const MAX_LOADED: usize = 64;

    /// Adjusts an attestation whose predecessors were not loaded. The score that its delta was
    /// added to is unknown, so the delta is added to 0.
    #[must_use]
    pub fn without_history(self) -> Self {
        if self.score.is_some() || self.delta == 0.0 {
            return self;
        }
        Self { score: Some(self.delta.max(0.0)), ..self }
    }
}

impl TrustAttestation {
    /// The maximum size of an attestation.
    pub const MAX_BYTES: usize = 16 << 10;

    /// Returns the attestation as a signed JSON document.
    pub fn sign(&self, key: &SigningKey) -> Result<Json, InputError> {
        let body = Json::from_serialize(self)?;
        if !canonical::is_exact(&body) {
            return Err(InputError::new("a signature would cover only six decimals of a number"));
        }
        let signature = object! { "alg": "ed25519", "value": sign(key, &canonical::text(&body)?) };
        Ok(body.as_object().cloned().unwrap_or_default().with("signature", signature).into())
    }

    /// Verifies `document` under the key that `key_of` returns for its issuer. The error lists
    /// every failed check.
    pub fn verify<'k>(
        document: &Json,
        expected: &ExpectedAttestation<'_>,
        key_of: impl FnOnce(&str) -> Option<&'k PublicKey>,
        now: Timestamp,
    ) -> Result<VerifiedAttestation, Vec<Failure>> {
        // Parse the signed text, not `document`, so that unsigned digits have no effect.
        let invalid =
            |error: InputError| vec![Failure { code: "INVALID_INPUT", message: error.to_string() }];
        let signed = canonical::text(&document.without(&["signature"])).map_err(invalid)?;
        let (body, _) = crate::base::lenient::read::<Self>(&signed).map_err(invalid)?;
        let subject = body.subject.as_str();
        let issuer = body.issuer.as_str();
        let times = parse_time(&body.issued_at).zip(parse_time(&body.expires_at));
        let key = key_of(issuer);

        let mut checks = Failures::default();
        checks.require(
            expected.subject.is_none_or(|wanted| wanted == subject),
            "INVALID_SUBJECT",
            "it is about another subject",
        );
        checks.require(
            expected.issuer.is_none_or(|wanted| wanted == issuer),
            "INVALID_ISSUER",
            "it is by another issuer",
        );
        checks.require(
            agent_of(issuer) != agent_of(subject),
            "INVALID_ISSUER",
            "a subject cannot attest itself",
        );
        checks.require(
            expected.kind.is_none_or(|wanted| wanted == body.kind),
            "INVALID_INPUT",
            "it is of another type",
        );
        checks.require(
            times.is_some(),
            "INVALID_INPUT",
            "issuedAt and expiresAt must be times with a zone",
        );
        checks.require(
            expected.claims.iter().all(|name| body.claims.contains_key(name)),
            "INVALID_INPUT",
            "a required claim is absent",
        );
        checks.require(
            body.trust_score_delta.abs() <= 1.0,
            "INVALID_INPUT",
            "trustScoreDelta is from -1 to 1",
        );
        if let Some((issued_at, expires_at)) = times {
            checks.require(
                issued_at <= now,
                "FUTURE_ATTESTATION",
                format_args!("it is dated {issued_at}, and it is now {now}"),
            );
            checks.require(
                now <= expires_at && issued_at < expires_at,
                "EXPIRED_ATTESTATION",
                format_args!("it ends at {expires_at}"),
            );
            checks.require(
                expected.max_age.is_none_or(|limit| now.since(issued_at) <= limit),
                "STALE_ATTESTATION",
                "it is too old",
            );
        }
        checks.require(!body.revoked, "REVOKED_ATTESTATION", "it is marked as revoked");
        match (key, document.member("signature")) {
            (Some(key), Some(signature)) => checks.require(
                verifies(key, &signed, signature),
                "SIGNATURE_INVALID",
                "its issuer's key did not sign it",
            ),
            _ => checks.require(
                false,
                "UNTRUSTED_ATTESTATION",
                format_args!("it is unsigned, or no key is known for {issuer}"),
            ),
        }

        if !checks.0.is_empty() {
            return Err(checks.0);
        }
        let ((issued_at, expires_at), key) = times.zip(key).ok_or(checks.0)?;
        Ok(VerifiedAttestation {
            reference: body.reference.to_string(),
            agent: agent_of(subject).to_owned(),
            issuer: issuer.to_owned(),
            key_id: key.id(),
            issued_at,
            expires_at,
            score: body.score.map(Score::get),
            delta: body.trust_score_delta,
        })
    }
}
