//! The routes of the reference implementation (upstream), which our server answers and our client
//! can call.
//!
//! Its "trust receipt" is our request, and its `signoff_id` is the secret part of our approval
//! link.
#![expect(missing_docs, reason = "the members are upstream's, under upstream's names")]

use std::collections::BTreeMap;

use super::{Problem, UnverifiedAttestation, UnverifiedReceipt};
use crate::base::json::Exact;
use crate::base::keys::PublicKey;
use crate::base::macros::{reply_types, request_types};
use crate::gate::{Outcome, Status};
use crate::{ApproverId, Digest, Json, Remark, RequestId, SignoffId, Timestamp};

request_types! {
    lenient;

    /// Says whether the store can be reached.
    Health {}

    /// Gives the gate's own public keys, present and past.
    GetPublicKeys {}

    /// Asks for the action `action_type`. Every other member is one of its arguments, and is bound.
    #[serde(transparent)]
    #[schemars(extend("required" = ["action_type"], "properties" = {"action_type": {"type": "string"}, "target_resource_id": {"type": "string"}}))]
    Mint {
        pub members: BTreeMap<String, Exact>,
    }

    /// Reads a request's status.
    ReadState {
        pub receipt_id: RequestId,
    }

    /// Gives a request's evidence. Its `document` is `null` until the request is consumed.
    ReadEvidence {
        pub receipt_id: RequestId,
    }

    /// Decides again and spends a request. With the same `Idempotency-Key` header, of 16 to 255
    /// random characters, a lost reply can be asked for again while the run lasts.
    ConsumeReceipt {
        pub receipt_id: RequestId,
        #[new(into)]
        pub action_hash: String,
        pub executing_system: Remark,
        [optional]
        #[serde(skip_serializing_if = "Option::is_none")]
        pub execution_reference_id: Option<Remark>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(skip)]
        pub idempotency_key: Option<String>,
    }

    /// Reports on a run that `consume` began. What was observed must agree with what was bound.
    AttestExecution {
        pub receipt_id: RequestId,
        pub executed_action: Exact,
        pub observed_action: Exact,
        pub executing_system: Remark,
        [optional]
        #[serde(skip_serializing_if = "Option::is_none")]
        pub execution_id: Option<Remark>,
        /// Our addition, for a run that did not succeed.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub outcome: Option<Outcome>,
    }

    /// Gives the link of a request that needs people. Naming an approver adds to what it needs.
    RequestSignoff {
        pub receipt_id: RequestId,
        [optional]
        #[serde(skip_serializing_if = "Option::is_none")]
        pub approver_id: Option<ApproverId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub expires_in_minutes: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub comment: Option<Remark>,
    }

    /// Always refused, because an API key can never approve.
    ApproveByKey {
        pub signoff_id: SignoffId,
    }

    /// Rejects a request.
    RejectByKey {
        pub signoff_id: SignoffId,
        [optional]
        pub approved_action_hash: Option<Digest>,
        pub comment: Option<Remark>,
    }

    /// Gives the WebAuthn options with which a person signs a decision.
    SigningOptions {
        pub signoff_id: SignoffId,
        pub approver_id: ApproverId,
        [optional]
        pub decision: Option<SignoffDecision>,
    }

    /// Takes a person's signed decision. The decision that counts is the one that they signed.
    DecideByPasskey {
        pub signoff_id: SignoffId,
        pub approver_id: ApproverId,
        pub assertion: BrowserCredential,
        [optional]
        pub decision: Option<SignoffDecision>,
    }

    /// Gives the WebAuthn options with which a person makes a passkey.
    RegisterOptions {
        pub approver_id: ApproverId,
    }

    /// Enrols the passkey that was made with those options.
    RegisterPasskey {
        pub approver_id: ApproverId,
        pub attestation: BrowserCredential,
    }
}

reply_types! {
    Readiness {
        pub status: String,
    }

    /// The members of a `Mint` reply that a client needs. The server also sends the reference
    /// implementation's others.
    Minted {
        pub receipt_id: RequestId,
        pub decision: String,
        pub receipt_status: String,
        pub enforcement_mode: String,
        pub evidence_status: String,
        pub signoff_required: bool,
        /// A client must send this back exactly as it is spelled here.
        pub action_hash: String,
        pub canonical_action: Json,
        pub expires_at: Timestamp,
        pub reasons: Vec<String>,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    ReceiptState {
        pub receipt_id: RequestId,
        pub action_type: String,
        pub decision: String,
        pub receipt_status: String,
        pub enforcement_mode: String,
        pub action_hash: String,
        pub expires_at: Timestamp,
        pub timeline_event_count: u64,
        /// Our own status, which also tells how a run ended.
        pub request_status: Option<Status>,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    Consumed {
        pub receipt_id: RequestId,
        pub status: String,
        pub consumed_at: Timestamp,
        pub consumed_by_system: Remark,
        pub execution_reference_id: Option<Remark>,
    }

    SignoffRequested {
        pub receipt_id: RequestId,
        /// The reference implementation leaves this out under a quorum.
        pub signoff_id: Option<SignoffId>,
        pub status: String,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    Decided {
        pub signoff_id: SignoffId,
        pub receipt_id: RequestId,
        pub decision: SignoffDecision,
        pub approver_id: String,
        pub decided_at: Timestamp,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    /// The gate's own public keys. Keys that a server sends are not pins: to verify, use a copy that
    /// you trust.
    PublishedKeys {
        /// The issuer's earlier keys, by id.
        #[serde(default)]
        pub historical_keys: BTreeMap<String, PublishedKey>,
        pub issuer_public_key: Option<PublicKey>,
        pub log_public_key: Option<PublicKey>,
        /// The issuer's present keys, by id.
        #[serde(default)]
        pub operator_signing_keys: BTreeMap<String, PublishedKey>,
        pub protocol_version: String,
        pub version: String,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    PublishedKey {
        /// The key, in base64url.
        pub public_key: String,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    /// A request's evidence. Only `document` is signed.
    EvidencePacket {
        /// The receipt, once the request is consumed.
        pub document: Option<UnverifiedReceipt>,
        pub expires_at: Timestamp,
        pub format: String,
        pub issued_at: Timestamp,
        /// The key that the server says signed `document`. It is not a pin.
        pub public_key: Option<PublicKey>,
        pub receipt_id: RequestId,
        /// How many attempts to consume it were refused.
        pub replay_attempts: u64,
        /// Whether there is a `document`.
        pub signed: bool,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    /// The answer to `AttestExecution`.
    ExecutionRecorded {
        pub approved_action_hash: String,
        pub binding_status: String,
        pub executed_action_hash: String,
        pub execution_binding_check: BindingCheck,
        pub execution_integrity: UnverifiedAttestation,
        pub receipt_id: RequestId,
        /// `executed`, `failed` or `unknown`.
        pub status: String,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    /// Whether what ran is what was approved.
    BindingCheck {
        #[serde(default)]
        pub mismatched_fields: Vec<String>,
        pub ok: bool,
        pub required: bool,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    /// What a person is asked to sign.
    SigningOffer {
        /// The action. The reference implementation leaves this out.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub canonical_action: Option<Json>,
        /// What is signed. Its hash is the challenge.
        pub context: Json,
        pub context_hash: String,
        pub options: PasskeyRequestOptions,
        /// The action as lines to show.
        pub rendering: Option<Json>,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    /// What `PublicKeyCredential.parseRequestOptionsFromJSON()` takes.
    #[serde(rename_all = "camelCase")]
    PasskeyRequestOptions {
        pub allow_credentials: Vec<CredentialDescriptor>,
        pub challenge: String,
        pub rp_id: String,
        /// In milliseconds.
        pub timeout: u64,
        pub user_verification: String,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    /// A passkey that may answer.
    CredentialDescriptor {
        pub id: String,
        #[serde(rename = "type")]
        pub kind: String,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    /// The answer to `RegisterOptions`.
    RegistrationOffer {
        pub options: PasskeyCreationOptions,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    /// What `PublicKeyCredential.parseCreationOptionsFromJSON()` takes.
    #[serde(rename_all = "camelCase")]
    PasskeyCreationOptions {
        pub attestation: String,
        pub authenticator_selection: Json,
        pub challenge: String,
        pub pub_key_cred_params: Json,
        pub rp: PasskeySite,
        /// In milliseconds.
        pub timeout: u64,
        pub user: PasskeyUser,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    /// The site that a passkey is made for.
    PasskeySite {
        pub id: String,
        pub name: String,
    }

    /// The person whom a passkey is made for.
    #[serde(rename_all = "camelCase")]
    PasskeyUser {
        pub display_name: String,
        pub id: String,
        pub name: String,
    }

    /// The answer to `RegisterPasskey`.
    RegisteredPasskey {
        pub approver_id: ApproverId,
        /// The name of the API key that enrolled it.
        pub attested_by: Option<String>,
        pub credential_id: String,
        /// False until an approver has signed at `signoff_url`.
        pub enrolled: bool,
        pub enrollment_basis: String,
        pub key_class: String,
        /// The reference implementation leaves this out.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub key_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub signoff_url: Option<String>,
        #[serde(flatten)]
        pub other: BTreeMap<String, Json>,
    }

    /// What `PublicKeyCredential.toJSON()` gives.
    BrowserCredential {
        pub id: String,
        pub response: Json,
    }
}

impl BrowserCredential {
    /// The text member `name` of the response. `field` is the credential's name in the request, for
    /// the error.
    pub fn part(&self, name: &str, field: &str) -> Result<String, Problem> {
        let missing = || {
            Problem::new(
                400,
                format!("{field}_invalid"),
                format!("{field}.response.{name} must be text"),
            )
            .with("field", field)
        };
        self.response.get(name).as_str().map(str::to_owned).ok_or_else(missing)
    }
}

/// An approver's decision.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Answer")]
pub enum SignoffDecision {
    Approved,
    #[serde(alias = "denied")]
    Rejected,
}
