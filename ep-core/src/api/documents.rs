//! The content of the documents that operations return. These types name the members that programs
//! commonly read. They cannot be serialized, since only the [`Unverified`] document is complete.

use schemars::Schema;
use serde_json::Value;

use super::Unverified;
use crate::base::json::Exact;
use crate::{ActionName, DelegationId, Digest, RequestId, Timestamp};

/// A receipt or a signed refusal, which has not been verified.
pub type UnverifiedReceipt = Unverified<ReceiptContent>;
/// The signed record of how a run ended, which has not been verified.
pub type UnverifiedAttestation = Unverified<AttestationContent>;
/// A signed head of the ledger, which has not been verified.
pub type UnverifiedCheckpoint = Unverified<CheckpointContent>;
/// An entry of the ledger, with no proof that it is there.
pub type UnverifiedEntry = Unverified<EntryContent>;
/// A `TTPExecutionAuthority`, which has not been verified.
pub type UnverifiedAuthority = Unverified<AuthorityContent>;
/// A `PCTRExecutionReceipt`, which has not been verified.
pub type UnverifiedExecutionReceipt = Unverified<ExecutionReceiptContent>;

/// Declares content types. Each field after `[optional]` is an `Option`, for a member that may be absent.
macro_rules! content_types {
    ($($(#[$meta:meta])* $name:ident {
        $($(#[$($required_meta:tt)*])* pub $required:ident: $required_type:ty,)*
        $([optional] $($(#[$($optional_meta:tt)*])* pub $optional:ident: $optional_type:ty,)+)?
    })+) => {$(
        #[derive(Debug, Clone, serde::Deserialize, schemars::JsonSchema)]
        #[schemars(extend("additionalProperties" = true))]
        #[non_exhaustive]
        $(#[$meta])*
        pub struct $name {
            $($(#[$($required_meta)*])* pub $required: $required_type,)*
            $($(
                $(#[$($optional_meta)*])*
                #[schemars(transform = never_null, skip_serializing_if = "Option::is_none")]
                pub $optional: Option<$optional_type>,
            )+)?
        }
    )+};
}

/// Removes `null` from the schema of an `Option`.
fn never_null(schema: &mut Schema) {
    if let Some(Value::Array(options)) = schema.remove("anyOf")
        && let Some(Value::Object(some)) = options.into_iter().next()
    {
        schema.ensure_object().extend(some);
    }
    if let Some(some) = schema.get("type").and_then(|kinds| kinds.get(0)).cloned() {
        schema.insert("type".to_owned(), some);
    }
}

content_types! {
    /// What a receipt says. It proves nothing until it is verified. A trust receipt, which people
    /// signed, has `action` and `contexts`. Any other receipt, a refusal and an outcome notice have
    /// `payload`.
    ReceiptContent {
        [optional]
        /// `EP-RECEIPT-v1`, `ep-refusal-v1` or `ep-outcome-v1`. A trust receipt has none.
        #[serde(rename = "@version")]
        pub version: String,
        /// What the issuer signed.
        pub payload: ReceiptPayload,
        /// The issuer's signature of `payload`.
        pub signature: IssuerSignature,
        /// The path from `payload` to a root of the ledger.
        pub anchor: Exact,
        /// If the action ran under a grant, the trust receipt of that grant.
        pub grant: Exact,
        /// If the action ran under a delegation, the chain of delegations.
        pub links: Exact,
        /// In a trust receipt, the request.
        pub receipt_id: RequestId,
        /// In a trust receipt, the action.
        pub action: ReceiptAction,
        /// In a trust receipt, the hash of `action`.
        pub action_hash: String,
        /// In a trust receipt, what each approver signed.
        pub contexts: Vec<ApproverContext>,
        /// In a trust receipt, the signature of each context.
        pub signoffs: Vec<Exact>,
        /// In a trust receipt, the record of its consumption.
        pub consumption: ReceiptConsumption,
        /// In a trust receipt, the proof that it is in the ledger.
        pub log_proof: Exact,
    }

    /// What an issuer signed. A receipt has `claim`. A refusal and an outcome notice have `code`.
    ReceiptPayload {
        [optional]
        /// In a receipt, the request.
        pub receipt_id: RequestId,
        /// In a receipt, what was allowed.
        pub claim: ReceiptClaim,
        /// In a receipt, the record of its consumption.
        pub authorization: ReceiptAuthorization,
        /// In a receipt, when the request was made.
        pub created_at: Timestamp,
        /// In a receipt, when the authorization ends.
        pub expires_at: Timestamp,
        /// In a refusal or a notice, the request.
        pub request_id: RequestId,
        /// In a refusal or a notice, the action.
        pub action: ReceiptAction,
        /// A refusal's code, or a notice's outcome.
        pub code: String,
        /// A refusal's reason, or the note that was reported with a notice's outcome.
        pub reason: String,
        /// In a refusal or a notice, when the request ended.
        pub at: Timestamp,
        /// In a notice, `model` if only a model reported the outcome.
        pub source: String,
    }

    /// What a receipt says was allowed.
    ReceiptClaim {
        /// The action's name.
        pub action_type: ActionName,
        /// The action.
        pub canonical_action: ReceiptAction,
        /// The hash of `canonical_action`.
        pub action_hash: String,
        /// The decision, such as `allow`.
        pub outcome: String,
        /// `enforce`, or `observe` if the policy was not enforced.
        pub enforcement_mode: String,
        /// The hash of the policy that decided.
        pub policy_hash: Option<String>,
    }

    /// A receipt's record of its consumption.
    ReceiptAuthorization {
        /// The state of the request, such as `consumed`.
        pub status: String,
        /// Whether a person had to sign.
        pub signoff_required: bool,
        /// When it was consumed.
        pub consumed_at: Option<Timestamp>,
    }

    /// An action as a document binds it. The reference implementation puts its arguments beside
    /// `action_type`, and has few of the other members.
    ReceiptAction {
        /// The action's name.
        pub action_type: ActionName,
        [optional]
        /// Its arguments. A fraction or a large integer is written as `{"@number": "12.5"}`, and a
        /// secret as `{"@secret": HASH}`.
        pub parameters: Exact,
        /// Its context, written as the arguments are.
        pub context: Exact,
        /// The command that performs it.
        pub command: Exact,
        /// The agent.
        pub initiator: String,
        /// The request.
        pub request_id: RequestId,
        /// When the request was made.
        pub requested_at: Timestamp,
    }

    /// An issuer's signature.
    IssuerSignature {
        /// `Ed25519`.
        pub algorithm: String,
        /// The id of the key that it claims to be made with.
        pub key_id: String,
        /// The signature, in base64url.
        pub value: String,
    }

    /// What one approver signed.
    ApproverContext {
        /// The approver.
        pub approver: String,
        /// The hash of the action.
        pub action_hash: String,
        /// When the challenge was made.
        pub issued_at: Timestamp,
        /// When the approval ends.
        pub expires_at: Timestamp,
        [optional]
        /// The approver's comment.
        pub comment: String,
    }

    /// A trust receipt's record of its consumption.
    ReceiptConsumption {
        /// `COMMITTED`.
        pub state: String,
        /// When it was consumed.
        pub committed_at: Timestamp,
        /// A value that only this consumption has.
        pub nonce: String,
    }

    /// What the record of a run's end says. It proves nothing until it is verified. An execution
    /// attestation, which is for a success, has `executed_action`. An outcome notice has `payload`.
    AttestationContent {
        /// `EP-EXECUTION-INTEGRITY-v1` or `ep-outcome-v1`.
        #[serde(rename = "@version")]
        pub version: String,
        [optional]
        /// The action that ran.
        pub executed_action: ReceiptAction,
        /// The hash of `executed_action`.
        pub executed_action_hash: String,
        /// The hash of the action that was authorized.
        pub approved_action_hash: String,
        /// `match`, if those are one action.
        pub binding_status: String,
        /// When the run ended.
        pub executed_at: Timestamp,
        /// The executor's name for the run, which at this gate is the request's id.
        pub execution_id: String,
        /// The executor.
        pub executor_id: String,
        /// The executor's signature.
        pub proof: Exact,
        /// In a notice, what the issuer signed.
        pub payload: ReceiptPayload,
        /// In a notice, the issuer's signature of `payload`.
        pub signature: IssuerSignature,
    }

    /// What a signed head of the ledger says. It proves nothing until it is verified.
    CheckpointContent {
        /// The number of the first entry of the ledger's last segment.
        pub segment_start: u64,
        /// How many entries that segment has.
        pub tree_size: u64,
        /// The root of their tree.
        pub root_hash: Digest,
        /// The name of the tree's algorithm.
        pub merkle_alg: String,
        /// The id of the key that it claims to be signed with.
        pub log_key_id: String,
        /// The signature, in base64url.
        pub log_signature: String,
    }

    /// What an entry of the ledger says. Each kind has further members.
    EntryContent {
        /// Its position in the ledger, from 0.
        pub seq: u64,
        /// When it was appended.
        pub at: Timestamp,
        /// What it records, such as `requested`, `signed` or `consumed`.
        pub kind: String,
        [optional]
        /// The request that it is about.
        pub request: RequestId,
        /// The position of that request's previous entry.
        pub previous: u64,
        /// Its salt, which only a caller with the permission `audit` gets.
        pub salt: String,
    }

    /// What a `TTPExecutionAuthority` says. It proves nothing until it is verified.
    #[serde(rename_all = "camelCase")]
    AuthorityContent {
        /// The action's name.
        pub action: ActionName,
        /// Its arguments.
        pub material_params: Exact,
        /// The agent.
        pub principal: String,
        /// The request.
        pub session: RequestId,
        /// The delegation that it ran under.
        pub delegator: Option<DelegationId>,
        /// When the request was consumed.
        pub issued_at: Timestamp,
        /// When the authority ends.
        pub expires_at: Timestamp,
        /// A value that only this authority has.
        pub nonce: String,
        /// The hash that is signed.
        pub binding_hash: Digest,
        /// The id of the key that it claims to be signed with.
        pub key_id: String,
    }

    /// What a `PCTRExecutionReceipt` says. It proves nothing until it is verified.
    #[serde(rename_all = "camelCase")]
    ExecutionReceiptContent {
        /// Its id.
        pub receipt_id: String,
        /// The agent.
        pub principal: String,
        /// The action, with its `params`.
        pub requested: Exact,
        /// The gate's `decision`, with any `failures`.
        pub verifier: Exact,
        /// The run's `status`, if the action ran.
        pub executed: Option<Exact>,
        /// When the request ended.
        pub issued_at: Option<Timestamp>,
        /// The hash of the receipt that it follows.
        pub prior_receipt_hash: Option<Digest>,
        /// The hash that is signed.
        pub receipt_hash: Digest,
        /// The id of the key that it claims to be signed with.
        pub key_id: String,
    }
}
