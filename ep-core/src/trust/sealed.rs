//! Signs and verifies the two sealed formats, `TTPExecutionAuthority` and `PCTRExecutionReceipt`.

use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::Serialize;

use super::failure::Failures;
use super::{Failure, canonical, parse_time};
use crate::base::base64url;
use crate::base::json::Object;
use crate::base::keys::{PublicKey, SigningKey};
use crate::{Digest, InputError, Json, Timestamp, object};

const BEGIN: &str = "-----BEGIN PUBLIC KEY-----";
const END: &str = "-----END PUBLIC KEY-----";

/// The format of a sealed document, which is one that carries its own hash and a signature over it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SealedFormat {
    /// Permission for one execution.
    Authority,
    /// The record of one decision.
    Receipt,
}

/// A signer that the caller trusts. It is parsed from a key id, a PEM public key, or a key as `ep
/// pins` prints it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TrustedSigner(String);

/// The result of verifying an execution authority or a chain of receipts.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SealReport {
    /// Whether every check passed.
    pub valid: bool,
    /// The checks that failed.
    pub failures: Vec<Failure>,
}

/// The names that differ between the two formats.
struct FormatNames {
    type_name: &'static str,
    hash_field: &'static str,
    mismatch_code: &'static str,
}

impl SealedFormat {
    /// The format that the `type` of `document` names, if any.
    pub fn of(document: &Json) -> Option<Self> {
        [Self::Authority, Self::Receipt]
            .into_iter()
            .find(|format| document.get("type").is(format.names().type_name))
    }

    /// Hashes and signs `body`. Fails if `body` has a number that the hash would round.
    pub fn seal(self, body: Object, key: &SigningKey) -> Result<Json, InputError> {
        let FormatNames { type_name, hash_field, .. } = self.names();
        let pem = pem(&key.public_key());
        let TrustedSigner(id) = TrustedSigner::of(&key.public_key());
        let body = body.with("type", type_name).with("version", 1_u64).with("keyId", &id);
        if !canonical::is_exact(&body.clone().into()) {
            return Err(InputError::new(
                "this format hashes a double to six decimals, and would lose digits of one of its numbers",
            ));
        }
        let hash = Digest::of(canonical::text(&body.clone().into())?);
        let signature =
            object! { "alg": "ed25519", "keyId": id, "value": sign(key, &hash.to_string()) };
        Ok(body
            .with(hash_field, &hash)
            .with("signature", signature)
            .with("signerPublicKey", pem)
            .into())
    }

    fn names(self) -> FormatNames {
        match self {
            Self::Authority => FormatNames {
                type_name: "TTPExecutionAuthority",
                hash_field: "bindingHash",
                mismatch_code: "BINDING_HASH_MISMATCH",
            },
            Self::Receipt => FormatNames {
                type_name: "PCTRExecutionReceipt",
                hash_field: "receiptHash",
                mismatch_code: "RECEIPT_HASH_MISMATCH",
            },
        }
    }

    /// Checks a document's type, hash, signature and signer.
    fn check(self, document: &Json, pinned: &[TrustedSigner], checks: &mut Failures) {
        let FormatNames { type_name, hash_field, mismatch_code } = self.names();
        let signature = document.get("signature");
        let stated_hash = document.get(hash_field).as_str().unwrap_or_default();
        let key_id = document.get("keyId");
        let hash =
            canonical::text(&document.without(&[hash_field, "signature", "signerPublicKey"]))
                .map(Digest::of);
        let arguments = [document.get("materialParams"), document.get("requested").get("params")];
        let key = document.get("signerPublicKey").as_str().and_then(parse_public_key);
        let signer = key.as_ref().map(TrustedSigner::of);

        checks.require(
            Self::of(document) == Some(self) && document.get("version").as_u64() == Some(1),
            "INVALID_INPUT",
            format_args!("it is not a {type_name} of version 1"),
        );
        checks.require(
            hash.is_ok_and(|hash| hash.to_string() == stated_hash),
            mismatch_code,
            "it does not match its hash",
        );
        checks.require(
            arguments.into_iter().all(canonical::is_exact),
            mismatch_code,
            "an argument has digits that its hash does not cover",
        );
        checks.require(
            key.is_some_and(|key| verifies(&key, stated_hash, signature)),
            "SIGNATURE_INVALID",
            "its key did not sign its hash",
        );
        checks.require(
            signer.as_ref().is_some_and(|TrustedSigner(id)| key_id.is(id)),
            "SIGNER_KEY_ID_MISMATCH",
            "its keyId is not that of its key",
        );
        checks.require(
            signature.get("keyId") == key_id,
            "SIGNER_MISMATCH",
            "its two key ids differ",
        );
        checks.require(
            signer.is_some_and(|signer| pinned.contains(&signer)),
            "UNTRUSTED_SIGNER",
            "its key is not pinned",
        );
    }
}

/// Verifies a whole chain, starting from its first receipt.
///
/// `head` is the hash of a receipt that was kept elsewhere. Without it, the removal of the newest
/// receipts cannot be detected.
pub fn verify_receipts(
    chain: &[Json],
    pinned: &[TrustedSigner],
    head: Option<Digest>,
    now: Timestamp,
) -> SealReport {
    let mut all = Failures::default();
    let mut prior = &Json::Null;
    for (number, receipt) in (1..).zip(chain) {
        let mut checks = Failures::default();
        SealedFormat::Receipt.check(receipt, pinned, &mut checks);
        let is_allowed = receipt.get("verifier").get("decision").is("EXECUTION_ALLOWED");
        checks.require(
            time_in(receipt, "issuedAt").is_some_and(|at| at <= now),
            "RECEIPT_TIME_INVALID",
            "its time is unreadable, or in the future",
        );
        checks.require(
            receipt.get("priorReceiptHash") == prior,
            "CHAIN_BROKEN",
            "it does not follow the one before",
        );
        checks.require(
            is_allowed || receipt.get("executed").is_null(),
            "EXECUTED_WITHOUT_AUTHORITY",
            "it ran, though it was not allowed",
        );
        all.0.extend(checks.0.into_iter().map(|each| Failure {
            message: format!("receipt {number}: {}", each.message),
            ..each
        }));
        prior = receipt.get("receiptHash");
    }
    let holds =
        |head| chain.iter().any(|receipt| receipt.get("receiptHash").as_parsed() == Some(head));
    all.require(
        !chain.is_empty() && head.is_none_or(holds),
        "CHAIN_BROKEN",
        "the chain is empty, or ends before its known head",
    );
    all.into()
}

/// Verifies an execution authority, and that it permits `execution` if that is given.
///
/// `execution` is an object with `action`, `target`, `principal` and `params`. An offline check
/// cannot tell whether the authority has already been used.
pub fn verify_authority(
    authority: &Json,
    execution: Option<&Json>,
    pinned: &[TrustedSigner],
    now: Timestamp,
) -> SealReport {
    let mut checks = Failures::default();
    SealedFormat::Authority.check(authority, pinned, &mut checks);
    let times = time_in(authority, "issuedAt").zip(time_in(authority, "expiresAt"));
    checks.require(times.is_some(), "AUTHORITY_TIME_INVALID", "its times are unreadable");
    if let Some((start, end)) = times {
        checks.require(
            start <= now,
            "AUTHORITY_NOT_YET_VALID",
            format_args!("it begins at {start}"),
        );
        checks.require(now < end, "AUTHORITY_EXPIRED", format_args!("it ended at {end}"));
    }
    if let Some(execution) = execution {
        check_execution(authority, execution, &mut checks);
    }
    checks.into()
}

/// Checks that `execution` is the one that `authority` permits.
fn check_execution(authority: &Json, execution: &Json, checks: &mut Failures) {
    for (member, code) in [
        ("action", "ACTION_MISMATCH"),
        ("target", "TARGET_MISMATCH"),
        ("principal", "PRINCIPAL_MISMATCH"),
    ] {
        checks.require(
            authority.get(member) == execution.get(member),
            code,
            format_args!("it is for another {member}"),
        );
    }
    let bound = authority.get("materialParams");
    let given = execution.get("params");
    let constraints = authority.get("constraints");
    let members = |json| Json::as_object(json).into_iter().flat_map(Object::iter);
    let is_non_material =
        |name| constraints.get("nonMaterialParams").items().iter().any(|free| free.is(name));
    let is_same = [bound, given].iter().all(|json| json.is_null() || json.as_object().is_some())
        && members(bound).all(|(name, value)| given.member(name) == Some(value));
    checks.require(is_same, "PARAMETER_MISMATCH", "an argument differs");
    checks.require(
        members(given).all(|(name, _)| bound.member(name).is_some() || is_non_material(name)),
        "UNBOUND_EXECUTION_PARAMETER",
        "an argument is not bound",
    );
    for (name, maximum) in members(constraints.get("max")) {
        checks.require(
            maximum.as_f64().is_some(),
            "INVALID_CONSTRAINTS",
            "a maximum is not a number",
        );
        let is_within = given
            .get(name)
            .as_f64()
            .zip(maximum.as_f64())
            .is_some_and(|(value, maximum)| value <= maximum);
        checks.require(
            is_within,
            "CONSTRAINT_EXCEEDED",
            "an argument is above its maximum, or is no number",
        );
    }
    checks.require(
        !constraints.get("requiresApproval").is_true(),
        "APPROVAL_MISSING",
        "it needs an approval, which only a signed receipt proves",
    );
}

fn time_in(document: &Json, member: &str) -> Option<Timestamp> {
    document.get(member).as_str().and_then(parse_time)
}

impl From<Failures> for SealReport {
    fn from(Failures(failures): Failures) -> Self {
        Self { valid: failures.is_empty(), failures }
    }
}

impl TrustedSigner {
    /// The signer that holds `key`.
    pub fn of(key: &PublicKey) -> Self {
        Self(format!("ed25519:{:.32}", Digest::of(pem(key)).bare()))
    }

    /// The signer's key id.
    pub fn id(&self) -> &str {
        &self.0
    }
}

impl FromStr for TrustedSigner {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        match text.trim().strip_prefix("ed25519:").and_then(crate::base::digest::unhex::<16>) {
            Some(_) => Ok(Self(text.trim().to_ascii_lowercase())),
            None => parse_public_key(text).map(|key| Self::of(&key)).ok_or_else(|| {
                InputError::new("a signer is a key id, or a public key as PEM or base64url")
            }),
        }
    }
}

/// Encodes `key` as PEM, the form in which sealed documents carry it.
pub fn pem(key: &PublicKey) -> String {
    format!("{BEGIN}\n{}\n{END}", STANDARD.encode(key.spki()))
}

/// Parses a PEM public key, or a key as `ep pins` prints it.
pub fn parse_public_key(text: &str) -> Option<PublicKey> {
    match text.trim().strip_prefix(BEGIN).and_then(|rest| rest.strip_suffix(END)) {
        Some(body) => {
            base64url::encode(STANDARD.decode(String::from_iter(body.split_whitespace())).ok()?)
                .parse()
                .ok()
        }
        None => text.trim().parse().ok(),
    }
}

/// Signs `message`, and returns the signature in standard base64.
pub(super) fn sign(key: &SigningKey, message: &str) -> String {
    STANDARD.encode(base64url::decode(&key.sign(message.as_bytes())).unwrap_or_default())
}

/// Whether `signature`, an object with `alg` and `value`, is the signature of `key` on `message`.
pub(super) fn verifies(key: &PublicKey, message: &str, signature: &Json) -> bool {
    let bytes = signature.get("value").as_str().and_then(|value| STANDARD.decode(value).ok());
    signature.get("alg").is("ed25519")
        && bytes.is_some_and(|bytes| {
            key.verifies_ed25519(message.as_bytes(), &base64url::encode(bytes))
        })
}
