//! Functions that need no gate, such as issuing evidence, hashing an action, and auditing a ledger.
//!
//! They are declared in a table like the gate's operations, and reach the bindings in the same way.

use ep_client::handshake::{Attestation, IssuerProof, Role};
use ep_client::{Action, AgentName, Exact, InputError, Json, Pins};
use ep_core::base::keys::{PublicKey, Secret, SigningKey};
use ep_core::base::visible::Quoted;
pub use ep_core::consequence::{Preview, Routing};
use ep_core::evidence::revocation::{self, Target};
use ep_core::evidence::{execution, receipt};
use ep_core::ledger::{Audit, Checkpoint};
pub use ep_core::trust::sealed::SealReport;
pub use ep_core::trust::{FileSummary, TrustEvaluation};
use ep_core::{Digest, object};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fault::catch_panic;
pub use crate::trust::*;
use crate::verify::now;
use crate::{Fault, read, write};

/// Calls the macro `$then` with every offline function and its reply.
#[macro_export]
macro_rules! functions {
    ($then:ident) => {
        $then! {
            GenerateKey     => KeyPair;
            IssueReceipt    => Json;
            IssueRevocation => Json;
            IssueExecution  => Json;
            AttestClaims    => IssuerProof;
            DigestAction    => Digest;
            AuditLedger     => LedgerAudit;
            CheckTrust      => FileSummary;
            EvaluateTrust   => TrustEvaluation;
            PreviewAction   => Preview;
            RouteAction     => Routing;
            RunPrimitive    => Json;
            AttestTrust     => Json;
            VerifySealed    => SealReport;
        }
    };
}

/// Runs the function called `name`.
pub fn call(name: &str, members: &str) -> Result<String, Fault> {
    macro_rules! dispatch {
        ($($function:ident => $reply:ty;)+) => {
            match name {
                $(stringify!($function) => read::<$function>(members)?.run().map_err(Fault::from).and_then(|reply: $reply| write(&reply)),)+
                _ => Err(InputError::new(format!("there is no function {}", Quoted(name))).into()),
            }
        };
    }
    catch_panic(|| functions!(dispatch))
}

/// The names of the functions.
pub fn names() -> Vec<&'static str> {
    macro_rules! names {
        ($($function:ident => $reply:ty;)+) => { vec![$(stringify!($function)),+] };
    }
    functions!(names)
}

/// Makes an Ed25519 key with which to issue evidence.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GenerateKey {}

/// An Ed25519 key.
#[derive(Debug, Serialize, JsonSchema)]
pub struct KeyPair {
    /// The signing key. Keep it secret.
    secret_key: Secret,
    /// The key that verifiers pin.
    public_key: PublicKey,
    /// The key's name in `revoker_keys` and `executor_keys`.
    key_id: String,
}

impl GenerateKey {
    fn run(self) -> Result<KeyPair, InputError> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(InputError::new)?;
        let secret_key = Secret::new(seed);
        let public_key = SigningKey::new(&secret_key).public_key();
        Ok(KeyPair { secret_key, key_id: public_key.id(), public_key })
    }
}

/// Signs a payload as an `EP-RECEIPT-v1`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IssueReceipt {
    /// An object whose numbers are integers within 2^53.
    payload: Json,
    /// The issuer's secret key.
    secret_key: Secret,
}

impl IssueReceipt {
    fn run(self) -> Result<Json, InputError> {
        receipt::issue(self.payload, None, &SigningKey::new(&self.secret_key))
    }
}

/// Signs an `EP-REVOCATION-v1`, as of now.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IssueRevocation {
    /// `receipt`, `commit` or `delegation`.
    target_type: String,
    /// The target's id.
    target_id: String,
    /// The hash of the target's action.
    action_hash: Digest,
    /// Why it is revoked.
    reason: Option<String>,
    /// The revoker's secret key.
    secret_key: Secret,
}

impl IssueRevocation {
    fn run(self) -> Result<Json, InputError> {
        let named = object! { "target_type": self.target_type, "target_id": self.target_id, "action_hash": &self.action_hash };
        let target = Target::read(&named.into()).ok_or_else(|| {
            InputError::new("the target is a receipt, a commit or a delegation, with an id")
        })?;
        Ok(revocation::issue(
            &target,
            now(),
            self.reason.as_deref(),
            &SigningKey::new(&self.secret_key),
        ))
    }
}

/// Signs an `EP-EXECUTION-INTEGRITY-v1`: the executor's statement that this action ran at the current time.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IssueExecution {
    /// The action, as its receipt gives it.
    action: Json,
    /// The executor's own name for the run.
    execution_id: String,
    /// The executor's secret key.
    secret_key: Secret,
}

impl IssueExecution {
    fn run(self) -> Result<Json, InputError> {
        let action = self.action.in_profile()?.into_owned();
        Ok(execution::issue(action, &self.execution_id, now(), &SigningKey::new(&self.secret_key)))
    }
}

/// Signs a party's claims for one handshake, as its issuer. The result is its `issuer_proof`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AttestClaims {
    /// The handshake's binding hash.
    binding_hash: String,
    /// The party's role.
    party_role: Role,
    /// The party's name.
    entity_ref: AgentName,
    /// The claims, as an object.
    claims: Exact,
    /// The issuer's secret key.
    secret_key: Secret,
}

impl AttestClaims {
    fn run(self) -> Result<IssuerProof, InputError> {
        let Self { binding_hash, party_role, entity_ref, claims, secret_key } = &self;
        Ok(Attestation { binding_hash, party_role: *party_role, entity_ref, claims: &claims.0 }
            .sign(&SigningKey::new(secret_key)))
    }
}

/// Returns a hash that is equal only for the same action, in any language. Unlike a receipt's
/// `action_hash`, it does not depend on a request, and does not protect secret arguments.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DigestAction {
    /// The action.
    action: Action,
}

impl DigestAction {
    fn run(self) -> Result<Digest, InputError> {
        Ok(self.action.digest())
    }
}

/// Audits an exported ledger, as `ep log verify` does.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditLedger {
    /// The lines of the export.
    lines: Vec<String>,
    /// The gate's keys.
    pins: Pins,
    /// An earlier checkpoint, to check that no entry has been removed since.
    checkpoint: Option<Json>,
}

/// What an audit found.
#[derive(Debug, Serialize, JsonSchema)]
pub struct LedgerAudit {
    /// Whether the ledger is intact.
    valid: bool,
    /// What is wrong, if it is not.
    problem: Option<String>,
    /// The ledger's counts and root hash, if it is intact.
    summary: Option<Json>,
}

impl AuditLedger {
    fn run(self) -> Result<LedgerAudit, InputError> {
        let earlier = self
            .checkpoint
            .map(|signed| Checkpoint::verify(&signed, &self.pins.log_keys()))
            .transpose()?;
        let mut audit = Audit::new(self.pins.log_keys(), earlier.as_ref());
        let mut lines = self.lines.iter().filter(|line| !line.trim().is_empty());
        Ok(match lines.try_for_each(|line| audit.line(line)).and_then(|()| audit.finish()) {
            Ok(audited) => LedgerAudit {
                valid: true,
                problem: None,
                summary: Some(Json::from_serialize(&audited)?),
            },
            Err(error) => {
                LedgerAudit { valid: false, problem: Some(error.to_string()), summary: None }
            }
        })
    }
}
