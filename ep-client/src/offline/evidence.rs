//! The offline functions that issue evidence, hash an action and audit a ledger.

use ep_core::base::keys::{PublicKey, Secret, SigningKey};
use ep_core::evidence::revocation::{self, Target};
use ep_core::evidence::{execution, receipt};
use ep_core::ledger::{Audit, Audited, Checkpoint};
use ep_core::object;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{function, now};
use crate::handshake::{Attestation, IssuerProof, Role};
use crate::{Action, AgentName, Digest, Exact, InputError, Json, Pins};

function! {
    /// Makes an Ed25519 key with which to issue evidence.
    GenerateKey {}
}

/// An Ed25519 key.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KeyPair {
    /// The signing key. Keep it secret.
    pub secret_key: Secret,
    /// The key that verifiers pin.
    pub public_key: PublicKey,
    /// The key's name in `revoker_keys` and `executor_keys`.
    pub key_id: String,
}

impl GenerateKey {
    /// Makes the key, from the system's random source.
    pub fn run(self) -> Result<KeyPair, InputError> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(InputError::new)?;
        let secret_key = Secret::new(seed);
        let public_key = SigningKey::new(&secret_key).public_key();
        Ok(KeyPair { secret_key, key_id: public_key.id(), public_key })
    }
}

function! {
    /// Signs a payload as an `EP-RECEIPT-v1`.
    IssueReceipt {
        /// An object whose numbers are integers within 2^53.
        pub payload: Json,
        /// The issuer's secret key.
        pub secret_key: Secret,
    }
}

impl IssueReceipt {
    /// Returns the signed document.
    pub fn run(self) -> Result<Json, InputError> {
        receipt::issue(self.payload, None, &SigningKey::new(&self.secret_key))
    }
}

function! {
    /// Signs an `EP-REVOCATION-v1`, as of now.
    IssueRevocation {
        /// `receipt`, `commit` or `delegation`.
        #[schemars(with = "String")]
        pub target_type: TargetType,
        /// The target's id.
        pub target_id: String,
        /// The hash of the target's action.
        pub action_hash: Digest,
        /// The revoker's secret key.
        pub secret_key: Secret,
        [optional]
        /// Why it is revoked.
        pub reason: Option<String>,
    }
}

/// What a revocation can name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TargetType {
    /// A receipt or a trust receipt.
    Receipt,
    /// A commit.
    Commit,
    /// A delegation.
    Delegation,
}

impl IssueRevocation {
    /// Returns the signed document.
    pub fn run(self) -> Result<Json, InputError> {
        let named = object! { "target_type": Json::from_serialize(&self.target_type)?, "target_id": self.target_id, "action_hash": &self.action_hash };
        let target = Target::read(&named.into())
            .ok_or_else(|| InputError::new("target_id: it must not be empty"))?;
        Ok(revocation::issue(
            &target,
            now(),
            self.reason.as_deref(),
            &SigningKey::new(&self.secret_key),
        ))
    }
}

function! {
    /// Signs an `EP-EXECUTION-INTEGRITY-v1`: the executor's statement that this action ran at the current time.
    IssueExecution {
        /// The action, as its receipt gives it.
        pub action: Json,
        /// The executor's own name for the run.
        pub execution_id: String,
        /// The executor's secret key.
        pub secret_key: Secret,
    }
}

impl IssueExecution {
    /// Returns the signed document.
    pub fn run(self) -> Result<Json, InputError> {
        let action = self.action.in_profile()?.into_owned();
        Ok(execution::issue(action, &self.execution_id, now(), &SigningKey::new(&self.secret_key)))
    }
}

function! {
    /// Signs a party's claims for one handshake, as its issuer. The result is its `issuer_proof`.
    AttestClaims {
        /// The handshake's binding hash.
        pub binding_hash: String,
        /// The party's role.
        pub party_role: Role,
        /// The party's name.
        pub entity_ref: AgentName,
        /// The claims, as an object.
        pub claims: Exact,
        /// The issuer's secret key.
        pub secret_key: Secret,
    }
}

impl AttestClaims {
    /// Returns the issuer's proof.
    pub fn run(self) -> Result<IssuerProof, InputError> {
        let Self { binding_hash, party_role, entity_ref, claims, secret_key } = &self;
        Ok(Attestation { binding_hash, party_role: *party_role, entity_ref, claims: &claims.0 }
            .sign(&SigningKey::new(secret_key)))
    }
}

function! {
    /// Returns a hash that is equal only for the same action, in any language. Unlike a receipt's
    /// `action_hash`, it does not depend on a request, and does not protect secret arguments.
    DigestAction {
        /// The action.
        pub action: Action,
    }
}

impl DigestAction {
    /// Returns the hash.
    pub fn run(self) -> Result<Digest, InputError> {
        Ok(self.action.digest())
    }
}

function! {
    /// Audits an exported ledger, as `ep log verify` does.
    AuditLedger {
        /// The lines of the export.
        pub lines: Vec<String>,
        /// The gate's keys.
        pub pins: Pins,
        [optional]
        /// An earlier checkpoint, to check that no entry has been removed since.
        pub checkpoint: Option<Json>,
    }
}

/// What an audit found.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LedgerAudit {
    /// Whether the ledger is intact.
    pub valid: bool,
    /// What is wrong, if it is not.
    pub problem: Option<String>,
    /// The ledger's counts and root hash, if it is intact.
    #[schemars(with = "Option<Json>")]
    pub summary: Option<Audited>,
}

impl AuditLedger {
    /// Returns the findings. It fails only if the earlier checkpoint does not verify.
    pub fn run(self) -> Result<LedgerAudit, InputError> {
        let earlier = self
            .checkpoint
            .map(|signed| Checkpoint::verify(&signed, &self.pins.log_keys()))
            .transpose()?;
        let mut audit = Audit::new(self.pins.log_keys(), earlier.as_ref());
        let mut lines = self.lines.iter().filter(|line| !line.trim().is_empty());
        Ok(match lines.try_for_each(|line| audit.line(line)).and_then(|()| audit.finish()) {
            Ok(audited) => LedgerAudit { valid: true, problem: None, summary: Some(audited) },
            Err(error) => {
                LedgerAudit { valid: false, problem: Some(error.to_string()), summary: None }
            }
        })
    }
}
