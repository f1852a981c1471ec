//! The records and enums of the operations.
//!
//! Written by scripts/generate from the table of operations. Do not edit.
#![allow(clippy::enum_variant_names, clippy::large_enum_variant, reason = "they follow the API")]

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::values::*;

/// An action's name, its arguments, and the command that carries it out, if there is one.
#[derive(uniffi::Record, Serialize)]
pub(crate) struct Action {
    pub(crate) args: Json,
    pub(crate) name: ActionName,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) command: Option<Command>,
    /// An object of facts that the program supplies, apart from a model's arguments. It is signed
    /// too.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) context: Option<Json>,
    /// The arguments to hide, besides the policy's secrets. Each is a path of names and list
    /// indexes.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) secrets: Vec<Vec<String>>,
}

text!(ActionName);

/// The answer to `Begin`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Admission {
    /// Whether the request was consumed for this caller, who must now run it and report.
    pub(crate) granted: bool,
    /// The request. If it was not granted, this says why.
    pub(crate) request: RequestView,
}

/// A trust policy's decision, ordered from most lenient to strictest.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum Advice {
    /// The entity meets the policy.
    #[serde(rename = "allow")]
    Allow,
    /// A person should review the entity.
    #[serde(rename = "review")]
    Review,
    /// The entity does not meet the policy.
    #[serde(rename = "deny")]
    Deny,
}

text!(AgentName);

/// The answer to `GetTrust`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct AgentTrust {
    /// The assessment of the given action or, by default, of each in the scope of the agent's
    /// claims.
    pub(crate) actions: Vec<AssessedAction>,
    /// Its newest attestations that count, oldest first.
    pub(crate) attestations: Vec<VerifiedAttestation>,
}

/// How large and how certain an anomaly is.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum AnomalyAlert {
    /// A change of at least 10 points and 2 standard errors.
    #[serde(rename = "moderate")]
    Moderate,
    /// A change of at least 20 points and 3 standard errors, with at least 10 receipts in each
    /// period.
    #[serde(rename = "severe")]
    Severe,
}

/// A change in composite scores, between the last 7 days and the 23 before.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Anomaly {
    pub(crate) alert: AnomalyAlert,
    pub(crate) delta: f64,
    pub(crate) older_avg: f64,
    pub(crate) older_n: u64,
    pub(crate) period: String,
    pub(crate) recent_avg: f64,
    pub(crate) recent_n: u64,
    pub(crate) recent_stddev: f64,
    pub(crate) r#type: Trend,
    /// The size of the change in standard errors. Absent if neither period varies, in which case
    /// the change is certain.
    #[uniffi(default)]
    pub(crate) significance: Option<f64>,
}

/// The operator's ruling on an appeal, which is final.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum AppealRuling {
    /// The first ruling is confirmed.
    #[serde(rename = "appeal_upheld")]
    AppealUpheld,
    /// The first ruling is overturned.
    #[serde(rename = "appeal_reversed")]
    AppealReversed,
    /// The appeal has no merit.
    #[serde(rename = "appeal_dismissed")]
    AppealDismissed,
}

/// One approver's signature.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ApprovalView {
    /// Who signed.
    pub(crate) approver: ApproverId,
    /// The kind of key that signed.
    pub(crate) key_class: KeyClass,
    /// When they signed.
    pub(crate) signed_at: Timestamp,
    /// Their comment for the agent.
    #[uniffi(default)]
    pub(crate) comment: Option<Remark>,
}

/// What one approver signed.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ApproverContext {
    /// The hash of the action.
    pub(crate) action_hash: String,
    /// The approver.
    pub(crate) approver: String,
    /// When the approval ends.
    pub(crate) expires_at: Timestamp,
    /// When the challenge was made.
    pub(crate) issued_at: Timestamp,
    /// The approver's comment.
    #[uniffi(default)]
    pub(crate) comment: Option<String>,
}

text!(ApproverId);

text!(ArgPath);

/// The gate's assessment of an action with no arguments.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct AssessedAction {
    /// The action.
    pub(crate) action: ActionName,
    /// Its assessment.
    pub(crate) assessment: Assessment,
}

/// The assessment of a request's trust, chain of delegations and consequence.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Assessment {
    /// The path: each agent that delegated the work, and then the one that made the request.
    pub(crate) agents: Vec<String>,
    /// The problems that were found. Each must be cleared separately.
    pub(crate) concerns: Vec<Concern>,
    /// The most restrictive of the concerns' decisions.
    pub(crate) decision: RuntimeDecision,
    /// The rate limits that apply.
    pub(crate) rates: Vec<Rate>,
    /// The trust of the agents on the path.
    pub(crate) trust: TrustSummary,
    /// What the action can cause, if there is a map.
    #[uniffi(default)]
    pub(crate) consequence: Option<Impact>,
    /// The agents whose runs count against those limits: each on the path, and each whose trust
    /// claim is used.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) rated: Vec<String>,
    /// If a rate limit is exceeded, the seconds until the action may run.
    #[uniffi(default)]
    pub(crate) retry_after: Option<u64>,
}

/// How well an issuer checks what it signs.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum Assurance {
    /// The lowest level, which self-asserted claims also have.
    #[serde(rename = "low")]
    Low,
    /// Above `low`.
    #[serde(rename = "medium")]
    Medium,
    /// Above `medium`.
    #[serde(rename = "substantial")]
    Substantial,
    /// The highest.
    #[serde(rename = "high")]
    High,
}

/// A range of scores.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum Band {
    /// Below 0.40.
    #[serde(rename = "critical")]
    Critical,
    /// From 0.40.
    #[serde(rename = "warning")]
    Warning,
    /// From 0.65.
    #[serde(rename = "degraded")]
    Degraded,
    /// From 0.85.
    #[serde(rename = "active")]
    Active,
}

/// The result for one item of a batch.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct BatchItem {
    pub(crate) success: bool,
    #[uniffi(default)]
    pub(crate) code: Option<String>,
    #[uniffi(default)]
    pub(crate) entity_id: Option<AgentName>,
    #[uniffi(default)]
    pub(crate) error: Option<String>,
    #[uniffi(default)]
    pub(crate) receipt_id: Option<ReceiptId>,
}

/// The answer to `SubmitBatch` and `AutoSubmit`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct BatchOutcome {
    pub(crate) accepted: u64,
    pub(crate) rejected: u64,
    /// The ids of the accepted receipts.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) receipt_ids: Vec<ReceiptId>,
    /// One for each item, in order.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) results: Vec<BatchItem>,
}

/// What the submitter did after the transaction. It counts for more than any rating.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum Behavior {
    /// It finished the task.
    #[serde(rename = "completed")]
    Completed,
    /// It had to try again with the same entity.
    #[serde(rename = "retried_same")]
    RetriedSame,
    /// It had to switch to another entity.
    #[serde(rename = "retried_different")]
    RetriedDifferent,
    /// It gave up.
    #[serde(rename = "abandoned")]
    Abandoned,
    /// It contests what happened.
    #[serde(rename = "disputed")]
    Disputed,
}

/// What submitters did after their transactions. Rates are weighted percentages.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Behavioral {
    pub(crate) score: f64,
    pub(crate) total_observed: u64,
    #[uniffi(default)]
    pub(crate) abandon_rate: Option<f64>,
    #[uniffi(default)]
    pub(crate) completion_rate: Option<f64>,
    #[uniffi(default)]
    pub(crate) dispute_rate: Option<f64>,
    #[uniffi(default)]
    pub(crate) retry_rate: Option<f64>,
}

/// The subject's answer to a receipt that asked for confirmation.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum BilateralStatus {
    #[serde(rename = "confirmed")]
    Confirmed,
    #[serde(rename = "expired")]
    Expired,
    /// The subject has 48 hours to answer.
    #[serde(rename = "pending_confirmation")]
    PendingConfirmation,
    /// The subject disagrees. This changes no weight, and opens no dispute.
    #[serde(rename = "disputed")]
    Disputed,
}

/// A handshake's hashes, as bare hexadecimal. An issuer signs `binding_hash`, which covers
/// the rest.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct HandshakeBinding {
    /// The hash of all the above, and of the policy.
    pub(crate) binding_hash: String,
    /// The hash of the subject.
    pub(crate) context_hash: String,
    /// When the handshake expires.
    pub(crate) expires_at: Timestamp,
    /// 32 random bytes.
    pub(crate) nonce: String,
    /// The hash of the parties and their roles.
    pub(crate) party_set_hash: String,
    /// The hash of the payload.
    pub(crate) payload_hash: String,
}

text!(BindingId);

/// Whether the operator has verified a binding.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum BindingStatus {
    #[serde(rename = "pending")]
    Pending,
    #[serde(rename = "verified")]
    Verified,
    #[serde(rename = "rejected")]
    Rejected,
}

/// The kind of an external identity.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum BindingType {
    #[serde(rename = "domain_control")]
    DomainControl,
    #[serde(rename = "github_org")]
    GithubOrg,
    #[serde(rename = "npm_publisher")]
    NpmPublisher,
    #[serde(rename = "chrome_store")]
    ChromeStore,
    #[serde(rename = "shopify_store")]
    ShopifyStore,
    #[serde(rename = "mcp_server")]
    McpServer,
    #[serde(rename = "marketplace_account")]
    MarketplaceAccount,
    #[serde(rename = "key_control")]
    KeyControl,
    #[serde(rename = "enterprise_oidc")]
    EnterpriseOidc,
    #[serde(rename = "verified_email")]
    VerifiedEmail,
    #[serde(rename = "passkey")]
    Passkey,
}

/// How far an action reaches.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct BlastRadius {
    /// `NARROW`, `MODERATE` from 45, or `WIDE` from 75.
    pub(crate) band: String,
    /// From 0 to 100.
    pub(crate) score: u8,
}

/// A snapshot of a file, taken when the command was requested.
#[derive(uniffi::Record, Deserialize, Serialize)]
pub(crate) struct BoundFile {
    /// The SHA-256 of its bytes.
    pub(crate) digest: Digest,
    /// The file's path. A relative path starts from the command's working directory.
    pub(crate) path: String,
    /// The content, for approvers to read. Absent if the file is long, is not text, or may hold
    /// settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) text: Option<String>,
}

/// The answer to `BindIdentity` and `VerifyBinding`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct BoundIdentity {
    pub(crate) binding: IdentityBinding,
}

/// The limits requested for a delegation. A child inherits from its parent whatever it leaves
/// out.
#[derive(uniffi::Record, Serialize)]
pub(crate) struct Bounds {
    /// The argument that holds the amount. By default, `amount`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) amount_arg: Option<ArgPath>,
    /// Treat an action without the currency argument as being in `currency`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) assume_currency: Option<bool>,
    /// The maximum amount for all actions together.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) budget: Option<Amount>,
    /// The maximum amount for one action. 0 is a cap of zero, not the absence of a cap.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) cap: Option<Amount>,
    /// The commands that it covers. By default a signed grant covers none, and a delegation made
    /// with a key covers any.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) commands: Option<CommandScope>,
    /// The currency of the cap and the budget. Required with either.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) currency: Option<Currency>,
    /// The argument that holds the currency. By default, `currency`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) currency_arg: Option<ArgPath>,
    /// When it expires, at most 366 days from now. By default, in 24 hours.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) expires_at: Option<Timestamp>,
    /// The highest trust score that the holder has under it. A holder with no score of its own
    /// borrows up to this much.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) max_score: Option<f64>,
    /// For each argument that is named, the strings, numbers or booleans that it may be. An
    /// action without that argument is not covered.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) one_of: HashMap<String, Vec<Json>>,
    /// The actions that it covers: up to 64 names, `prefix.*` or `*`.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) scope: Vec<ScopeToken>,
    /// With `false`, the holder cannot delegate further. Where the gate grades chains, delegating
    /// further needs `true`. It is not inherited.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) transferable: Option<bool>,
    /// The maximum number of actions.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) uses: Option<u32>,
    /// A CEL condition, as in a policy.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) when: Option<String>,
}

/// What a tool returned, for the gate to keep for a day.
#[derive(uniffi::Record, Serialize)]
pub(crate) struct CallResult {
    /// The id of the call that ran. Only the same id can read the result.
    pub(crate) call_id: String,
    /// The result, as JSON text of at most 256 KiB.
    pub(crate) json: Secret,
}

/// One path to an action, with its evaluation.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Candidate {
    /// Whether the path has no rejections.
    pub(crate) admissible: bool,
    /// The agents on the path.
    pub(crate) agents: Vec<String>,
    /// The sum of the agents' costs.
    #[serde(rename = "costUnits")]
    pub(crate) cost_units: f64,
    /// The lowest trust of any agent on the path, minus a penalty for each hand-off.
    #[serde(rename = "effectiveTrust")]
    pub(crate) effective_trust: f64,
    /// The length of `path`.
    pub(crate) hops: u64,
    /// The sum of the agents' latencies.
    #[serde(rename = "latencyMs")]
    pub(crate) latency_ms: f64,
    /// The principal, the agents, the tool and the action.
    pub(crate) path: Vec<String>,
    /// The reasons to reject the path.
    pub(crate) rejections: Vec<Concern>,
    /// The hash of the path's hops.
    #[serde(rename = "routeHash")]
    pub(crate) route_hash: Digest,
    /// The steps of `path`, joined by arrows.
    #[serde(rename = "routeId")]
    pub(crate) route_id: String,
    /// The trust of each agent.
    #[serde(rename = "trustStates")]
    pub(crate) trust_states: Vec<TrustState>,
}

/// Whether each hand-off follows from the one before.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum ChainContinuity {
    /// The chain has no gap, or there are no hand-offs.
    #[serde(rename = "CHAIN_CONTINUOUS")]
    ChainContinuous,
    /// The chain has one gap.
    #[serde(rename = "CHAIN_MISSING_LINK")]
    ChainMissingLink,
    /// The chain has several gaps.
    #[serde(rename = "CHAIN_MULTI_MISSING_LINK")]
    ChainMultiMissingLink,
    /// A link was revoked.
    #[serde(rename = "CHAIN_SUSPENDED")]
    ChainSuspended,
    /// The chain relies on a delegation that exists only in the trust file.
    #[serde(rename = "CHAIN_INFERRED")]
    ChainInferred,
    /// The chain has no links to check.
    #[serde(rename = "CHAIN_UNKNOWN")]
    ChainUnknown,
}

/// How far the agents behind an action can be relied on, ordered from best to worst.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum ChainGrade {
    /// Every check passed.
    #[serde(rename = "TRUST_ACCEPTED")]
    TrustAccepted,
    /// The action is allowed, under a rate limit.
    #[serde(rename = "TRUST_ACCEPTED_WITH_CONTROLS")]
    TrustAcceptedWithControls,
    /// Evidence is stale, or trust is below the threshold.
    #[serde(rename = "TRUST_REVIEW_RECOMMENDED")]
    TrustReviewRecommended,
    /// An agent's trust is unproven, and the action is protected.
    #[serde(rename = "TRUST_UNKNOWN")]
    TrustUnknown,
    /// Two issuers disagree.
    #[serde(rename = "TRUST_CONTRADICTED")]
    TrustContradicted,
    /// No delegation backs a hand-off.
    #[serde(rename = "TRUST_DEFECTIVE")]
    TrustDefective,
    /// A link is broken, expired, revoked or out of scope.
    #[serde(rename = "TRUST_REJECTED")]
    TrustRejected,
}

/// The answer to `ChallengeContinuity`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ChallengedContinuity {
    pub(crate) challenge: Objection,
}

/// The role that a challenger claims to have.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum ChallengerType {
    #[serde(rename = "old_entity_controller")]
    OldEntityController,
    #[serde(rename = "principal_owner")]
    PrincipalOwner,
    #[serde(rename = "bound_host")]
    BoundHost,
    #[serde(rename = "dispute_counterparty")]
    DisputeCounterparty,
    #[serde(rename = "operator")]
    Operator,
    #[serde(rename = "enterprise_admin")]
    EnterpriseAdmin,
}

/// The answer to `SeeTools`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ChangedTools {
    /// The actions whose definition is neither the first one, nor one that approvers have
    /// accepted.
    pub(crate) changed: Vec<ActionName>,
    /// For each changed one, the accepted definition to show a model in its place.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) pinned: HashMap<String, Json>,
    /// Those of them that differ from an accepted definition only in wording, or in how a schema
    /// spells the same constraints.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) reworded: Vec<ActionName>,
}

/// A statement about an entity's receipts of the last 90 days.
#[derive(uniffi::Record, Deserialize, Serialize)]
pub(crate) struct Claim {
    /// From 0 to 1 for a score, and a whole number for a count.
    pub(crate) threshold: f64,
    /// The kind of statement.
    pub(crate) r#type: ClaimType,
    /// The domain. It is required for `domain_score_above`, and not allowed otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) domain: Option<Domain>,
}

/// The kind of statement that a claim makes.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum ClaimType {
    /// The mean behaviour score, from 0 to 1, is at least the threshold.
    #[serde(rename = "score_above")]
    ScoreAbove,
    /// The mean behaviour score in one domain is at least the threshold.
    #[serde(rename = "domain_score_above")]
    DomainScoreAbove,
    /// The number of receipts that count is above the threshold.
    #[serde(rename = "receipt_count_above")]
    ReceiptCountAbove,
}

/// The answer to `VerifyClaim`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ClaimVerdict {
    pub(crate) claim: Claim,
    pub(crate) entity_id: AgentName,
    pub(crate) proof_id: ProofId,
    pub(crate) valid: bool,
    pub(crate) verified_at: Timestamp,
    #[uniffi(default)]
    pub(crate) expires_at: Option<Timestamp>,
    /// `proof_expired`, `entity_inactive_or_not_found` or `claim_no_longer_met`.
    #[uniffi(default)]
    pub(crate) reason: Option<String>,
    #[uniffi(default)]
    pub(crate) receipt_count: Option<u64>,
}

/// The answer to `ClaimContinuity`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ClaimedContinuity {
    pub(crate) challenge_deadline: Timestamp,
    pub(crate) continuity: Continuity,
    pub(crate) expires_at: Timestamp,
}

/// The reasons for which the gate can refuse.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum Code {
    /// The request is waiting for approvers to sign.
    #[serde(rename = "pending")]
    Pending,
    /// A rule denies the action.
    #[serde(rename = "policy_denied")]
    PolicyDenied,
    /// The policy cannot be read.
    #[serde(rename = "policy_unreadable")]
    PolicyUnreadable,
    /// A new policy would drop an action's last deny or signoff rule, or loosen the default.
    #[serde(rename = "policy_loosens")]
    PolicyLoosens,
    /// The gate is frozen, or was frozen after the request was made.
    #[serde(rename = "frozen")]
    Frozen,
    /// The request was rejected on its approval page, or by the operator.
    #[serde(rename = "rejected")]
    Rejected,
    /// The request was not signed and used in time.
    #[serde(rename = "expired")]
    Expired,
    /// The request was withdrawn.
    #[serde(rename = "cancelled")]
    Cancelled,
    /// The same action, or one with the same `once` value, is already running.
    #[serde(rename = "in_progress")]
    InProgress,
    /// The request was already used, or the run that it would repeat has succeeded.
    #[serde(rename = "already_done")]
    AlreadyDone,
    /// A run with the same `once` value has succeeded.
    #[serde(rename = "once_spent")]
    OnceSpent,
    /// The action presented is not the one that was asked for.
    #[serde(rename = "action_mismatch")]
    ActionMismatch,
    /// There is no such request, key or approver for this caller.
    #[serde(rename = "not_found")]
    NotFound,
    /// The caller does not hold this run's lease.
    #[serde(rename = "not_lease_holder")]
    NotLeaseHolder,
    /// The lease holder stopped reporting, and a person has since resolved the run or a retry has
    /// begun.
    #[serde(rename = "lease_lost")]
    LeaseLost,
    /// The request or the gate is not in a state that allows this.
    #[serde(rename = "wrong_status")]
    WrongStatus,
    /// This person or key may not sign this request.
    #[serde(rename = "not_eligible")]
    NotEligible,
    /// The content to be signed changed after it was shown.
    #[serde(rename = "terms_changed")]
    TermsChanged,
    /// The signature came too long after its challenge.
    #[serde(rename = "challenge_expired")]
    ChallengeExpired,
    /// The signature from a passkey or a terminal key does not verify.
    #[serde(rename = "signature_invalid")]
    SignatureInvalid,
    /// The enrolment link is unknown, used or expired.
    #[serde(rename = "invite_invalid")]
    InviteInvalid,
    /// That key is already enrolled, or was once.
    #[serde(rename = "key_exists")]
    KeyExists,
    /// The guest already has a passkey.
    #[serde(rename = "already_enrolled")]
    AlreadyEnrolled,
    /// The agent has reached its limit of open requests.
    #[serde(rename = "too_many_open")]
    TooManyOpen,
    /// A sub-delegation would be wider than its parent.
    #[serde(rename = "scope_escalation")]
    ScopeEscalation,
    /// The action needs an accepted, unspent handshake, and has none.
    #[serde(rename = "handshake_required")]
    HandshakeRequired,
    /// The agent's trust has decayed, or its evidence is stale.
    #[serde(rename = "step_up")]
    StepUp,
    /// The agent has reached the rate limit that its trust level sets for this action.
    #[serde(rename = "throttled")]
    Throttled,
    /// The record's content was erased from the ledger.
    #[serde(rename = "erased")]
    Erased,
}

/// A program to run, its working directory, and the content of the files that it depends on.
#[derive(uniffi::Record, Deserialize, Serialize)]
pub(crate) struct Command {
    /// The program, then its arguments.
    pub(crate) argv: Vec<String>,
    /// The working directory.
    pub(crate) cwd: String,
    /// The command's scripts, and any other files that the caller binds to the action.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) files: Vec<BoundFile>,
}

/// Which commands a delegation covers. A command can do anything, whatever its action is
/// called.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum CommandScope {
    /// Only actions that are not commands.
    #[serde(rename = "none")]
    NoCommand,
    /// Only this command, in its directory.
    #[serde(rename = "only")]
    Only(Command),
    /// Any action, with or without a command.
    #[serde(rename = "any")]
    AnyCommand,
}

/// A signed decision. The members down to `nonce` are signed. Its serde form is the stored
/// format.
#[derive(uniffi::Record, Deserialize)]
#[serde(remote = "Self")]
pub(crate) struct Commit {
    /// The signed document, to verify or to hand on.
    #[serde(skip)]
    pub(crate) json: Json,
    /// `install`, `connect`, `delegate` or `transact`.
    pub(crate) action_type: ActionName,
    /// The commit's id.
    pub(crate) commit_id: CommitId,
    /// When it was issued.
    pub(crate) created_at: Timestamp,
    /// The decision. Only `allow` permits acting.
    pub(crate) decision: CommitDecision,
    /// Who acts.
    pub(crate) entity_id: AgentName,
    /// When it expires, at most ten minutes later.
    pub(crate) expires_at: Timestamp,
    /// The id of the signing key.
    pub(crate) kid: String,
    /// 32 random bytes.
    pub(crate) nonce: String,
    /// The signer's key, for information only. Never trust it: look up `kid` in pinned keys.
    pub(crate) public_key: String,
    /// Ed25519, in padded base64.
    pub(crate) signature: String,
    /// The commit's status, which is independent of its decision.
    pub(crate) status: CommitStatus,
    /// The caller's own members, and the hash of the policy that decided.
    #[uniffi(default)]
    pub(crate) context: Option<Json>,
    /// The other party.
    #[uniffi(default)]
    pub(crate) counterparty_entity_id: Option<AgentName>,
    /// The delegation that it was issued under.
    #[uniffi(default)]
    pub(crate) delegation_id: Option<DelegationId>,
    /// When the receipt was bound.
    #[uniffi(default)]
    pub(crate) fulfilled_at: Option<Timestamp>,
    /// The agent that asked for it, which may be a delegate.
    #[uniffi(default)]
    pub(crate) issued_by: Option<AgentName>,
    /// The most that it may cost.
    #[uniffi(default)]
    pub(crate) max_value_usd: Option<Json>,
    /// On whose authority.
    #[uniffi(default)]
    pub(crate) principal_id: Option<AgentName>,
    /// The receipt of what was done under it.
    #[uniffi(default)]
    pub(crate) receipt_id: Option<String>,
    /// The request that decided it.
    #[uniffi(default)]
    pub(crate) request_id: Option<RequestId>,
    /// When it was revoked.
    #[uniffi(default)]
    pub(crate) revoked_at: Option<Timestamp>,
    /// Why it was revoked.
    #[uniffi(default)]
    pub(crate) revoked_reason: Option<Remark>,
    /// What the action is about.
    #[uniffi(default)]
    pub(crate) scope: Option<Json>,
    /// When it was spent.
    #[uniffi(default)]
    pub(crate) spent_at: Option<Timestamp>,
}
signed!(Commit);

/// A commit's decision.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum CommitDecision {
    /// The action may go ahead.
    #[serde(rename = "allow")]
    Allow,
    /// People must sign first. Then ask again.
    #[serde(rename = "review")]
    Review,
    /// The action may not go ahead.
    #[serde(rename = "deny")]
    Deny,
}

text!(CommitId);

/// A key that signs commits, and nothing else.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct CommitKey {
    /// `Ed25519`.
    pub(crate) algorithm: String,
    /// The key's id, as commits give it.
    pub(crate) kid: String,
    /// Its 32 bytes, in padded base64.
    pub(crate) public_key_base64: String,
    /// `active`; `retired`, whose commits are still valid; or `revoked`, whose commits are not.
    pub(crate) status: String,
}

/// The answer to `GetCommitKeys`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct CommitKeys {
    /// The keys, with the active one first.
    pub(crate) keys: Vec<CommitKey>,
}

/// The status of a commit.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum CommitStatus {
    /// It has not expired, been revoked or been fulfilled.
    #[serde(rename = "active")]
    Active,
    /// A receipt is bound to it.
    #[serde(rename = "fulfilled")]
    Fulfilled,
    /// Withdrawn.
    #[serde(rename = "revoked")]
    Revoked,
    /// It is past its expiry time.
    #[serde(rename = "expired")]
    Expired,
    /// There is no such commit. Only a verification returns this.
    #[serde(rename = "not_found")]
    NotFound,
}

/// The answer to `VerifyCommit`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct CommitVerdict {
    /// Every reason why it is not valid.
    pub(crate) reasons: Vec<String>,
    /// The commit's status.
    pub(crate) status: CommitStatus,
    /// Whether the commit permits acting. It is never true unless the decision is `allow`.
    pub(crate) valid: bool,
    /// The commit's decision.
    #[uniffi(default)]
    pub(crate) decision: Option<CommitDecision>,
    /// When the commit expires.
    #[uniffi(default)]
    pub(crate) expires_at: Option<Timestamp>,
}

/// What a score is made of.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Components {
    /// What submitters did next.
    pub(crate) behavioral: Behavioral,
    /// 100, minus twice the standard deviation of the receipts' composite scores.
    pub(crate) consistency: f64,
    /// How well the receipts are verified.
    pub(crate) provenance: ProvenanceMix,
    /// The weighted mean of each rating.
    pub(crate) signals: SignalScores,
}

/// A reason to refuse, hold or throttle an action.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Concern {
    /// A stable code for programs to match on, such as `STALE_EVIDENCE`.
    pub(crate) code: String,
    /// The decision that this concern calls for.
    pub(crate) decision: RuntimeDecision,
    /// A description for people.
    pub(crate) message: String,
    /// Whether the claim, or a cap on it, is below the threshold, so that no attestation can
    /// clear the concern.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) is_out_of_reach: bool,
}

/// How much evidence a score has, ordered from least to most. It does not say whether the
/// score is good.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum Confidence {
    /// No receipt counts.
    #[serde(rename = "pending")]
    Pending,
    /// Evidence below 1.
    #[serde(rename = "insufficient")]
    Insufficient,
    /// Evidence of at least 1, but not yet established.
    #[serde(rename = "provisional")]
    Provisional,
    /// Established: evidence of at least 5, and 3 submitters that are anchors or established.
    #[serde(rename = "emerging")]
    Emerging,
    /// Established, with evidence of at least 20.
    #[serde(rename = "confident")]
    Confident,
}

/// The answer to `ConfirmReceipt`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Confirmation {
    pub(crate) bilateral_status: BilateralStatus,
    pub(crate) provenance_tier: Tier,
    pub(crate) receipt_id: ReceiptId,
}

/// What an action can cause.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum Consequence {
    #[serde(rename = "MONEY_MOVED")]
    MoneyMoved,
    #[serde(rename = "DATA_DELETED")]
    DataDeleted,
    #[serde(rename = "SECRET_EXPOSED")]
    SecretExposed,
    #[serde(rename = "CONTRACT_EXECUTED")]
    ContractExecuted,
    #[serde(rename = "PHYSICAL_CHANGED")]
    PhysicalChanged,
    #[serde(rename = "CODE_EXECUTED")]
    CodeExecuted,
    #[serde(rename = "IDENTITY_CHANGED")]
    IdentityChanged,
    #[serde(rename = "ACCESS_GRANTED")]
    AccessGranted,
    #[serde(rename = "PRODUCTION_CHANGED")]
    ProductionChanged,
    #[serde(rename = "INFRA_MODIFIED")]
    InfraModified,
    #[serde(rename = "MESSAGE_SENT")]
    MessageSent,
    #[serde(rename = "DATA_WRITTEN")]
    DataWritten,
    #[serde(rename = "DATA_READ")]
    DataRead,
    /// The action has no effect. Only an operator's override assigns this.
    #[serde(rename = "NONE")]
    None,
    /// Nothing is known about the action, so it is treated as dangerous.
    #[serde(rename = "UNKNOWN")]
    Unknown,
}

/// A claim that one entity continues another. Its serde form is the stored format.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Continuity {
    pub(crate) continuity_id: ContinuityId,
    pub(crate) continuity_mode: ContinuityMode,
    pub(crate) created_at: Timestamp,
    pub(crate) new_entity_id: AgentName,
    pub(crate) old_entity_id: AgentName,
    pub(crate) reason: ContinuityReason,
    pub(crate) status: ContinuityStatus,
    /// The first 20 challenges, and up to 100 counting those from anchors and established
    /// entities. Shown only to the principal and the operator. The ledger records them all.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) challenges: Vec<Objection>,
    #[uniffi(default)]
    pub(crate) decided_at: Option<Timestamp>,
    #[uniffi(default)]
    pub(crate) principal_id: Option<AgentName>,
    /// Shown only to the principal and the operator.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) proofs: Vec<Json>,
}

text!(ContinuityId);

/// Whether a claim links one entity to one, splits one into several, or merges several.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum ContinuityMode {
    #[serde(rename = "linear")]
    Linear,
    #[serde(rename = "fission")]
    Fission,
    #[serde(rename = "merger")]
    Merger,
}

/// Why one entity continues another.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum ContinuityReason {
    #[serde(rename = "key_rotation")]
    KeyRotation,
    #[serde(rename = "infrastructure_migration")]
    InfrastructureMigration,
    #[serde(rename = "host_migration")]
    HostMigration,
    #[serde(rename = "entity_rename")]
    EntityRename,
    #[serde(rename = "domain_change")]
    DomainChange,
    #[serde(rename = "publisher_transition")]
    PublisherTransition,
    #[serde(rename = "merger_or_acquisition")]
    MergerOrAcquisition,
    #[serde(rename = "recovery_after_compromise")]
    RecoveryAfterCompromise,
    #[serde(rename = "fission")]
    Fission,
}

/// The status of a continuity claim.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum ContinuityStatus {
    #[serde(rename = "pending")]
    Pending,
    #[serde(rename = "under_challenge")]
    UnderChallenge,
    #[serde(rename = "approved_full")]
    ApprovedFull,
    #[serde(rename = "approved_partial")]
    ApprovedPartial,
    #[serde(rename = "rejected")]
    Rejected,
    #[serde(rename = "expired")]
    Expired,
}

/// What makes a request a correction.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Correction {
    /// The approver who made it.
    pub(crate) by: ApproverId,
    /// The request that it corrects.
    pub(crate) of: RequestId,
}

/// How many things an operation touched.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Count {
    /// The number.
    pub(crate) count: u64,
}

/// One requirement of a policy, and whether the entity meets it.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Criterion {
    /// A stable name, such as `dispute_rate`.
    pub(crate) code: String,
    /// The value found, and the value required.
    pub(crate) detail: String,
    /// Whether the requirement is met.
    pub(crate) passed: bool,
}

text!(Currency);

/// A rule's decision, from the most lenient to the strictest.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum Decision {
    /// It may run.
    #[serde(rename = "allow")]
    Allow,
    /// It may run once people have signed it.
    #[serde(rename = "signoff")]
    Signoff,
    /// It may not run.
    #[serde(rename = "deny")]
    Deny,
}

text!(DelegationId);

/// The answer to `GetJudgment`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct DelegationJudgment {
    #[serde(rename = "_meta")]
    pub(crate) meta: JudgmentCounts,
    #[serde(rename = "activeAgents")]
    pub(crate) active_agents: u64,
    #[serde(rename = "agentsAuthorized")]
    pub(crate) agents_authorized: u64,
    #[serde(rename = "principalId")]
    pub(crate) principal_id: AgentName,
    /// The newest 10 receipts about its agents.
    #[serde(rename = "recentSignals")]
    pub(crate) recent_signals: Vec<JudgmentSignal>,
    /// The mean of its agents' scores, from 0 to 1.
    #[serde(rename = "avgAgentConfidence")]
    #[uniffi(default)]
    pub(crate) avg_agent_confidence: Option<f64>,
    #[serde(rename = "goodOutcomeRate")]
    #[uniffi(default)]
    pub(crate) good_outcome_rate: Option<f64>,
    #[uniffi(default)]
    pub(crate) grade: Option<Grade>,
    /// From 0 to 1. Absent until there are enough receipts from anchors or established
    /// submitters.
    #[serde(rename = "judgmentScore")]
    #[uniffi(default)]
    pub(crate) judgment_score: Option<f64>,
}

/// What keeps an active delegation from being used. It lasts until the freeze ends or the
/// policy changes.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct DelegationObstacle {
    /// Whether the delegation can still be used for some of its actions or amounts.
    pub(crate) is_partial: bool,
    /// Which obstacle it is.
    pub(crate) kind: ObstacleKind,
    /// The cause in words, with the rule's name if there is one.
    pub(crate) reason: String,
}

/// One page of delegations.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct DelegationPage {
    /// The delegations. A page may be empty even though more follow.
    pub(crate) delegations: Vec<DelegationView>,
    /// Where the next page begins, if there is one.
    #[uniffi(default)]
    pub(crate) next: Option<u64>,
}

/// A delegation in the reference implementation's format.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct DelegationRecord {
    /// Its id.
    pub(crate) delegation_id: String,
    /// `active`, `exhausted`, `expired`, `revoked` or `not_found`.
    pub(crate) status: String,
    /// Its holder.
    #[uniffi(default)]
    pub(crate) agent_entity_id: Option<AgentName>,
    /// All its limits.
    #[uniffi(default)]
    pub(crate) constraints: Option<Json>,
    /// When it was made.
    #[uniffi(default)]
    pub(crate) created_at: Option<Timestamp>,
    /// When it ends.
    #[uniffi(default)]
    pub(crate) expires_at: Option<Timestamp>,
    /// Its cap, if that is in dollars.
    #[uniffi(default)]
    pub(crate) max_value_usd: Option<Json>,
    /// The agent that made it, or the first person who signed it.
    #[uniffi(default)]
    pub(crate) principal_id: Option<String>,
    /// When it was revoked.
    #[uniffi(default)]
    pub(crate) revoked_at: Option<Timestamp>,
    /// The actions that it covers.
    #[uniffi(default)]
    pub(crate) scope: Option<Vec<ScopeToken>>,
}

/// The status of a delegation.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum DelegationStatus {
    /// It can be used, unless it has an `obstacle`.
    #[serde(rename = "active")]
    Active,
    /// Its uses or its budget are gone, unless a run turns out not to have been executed.
    #[serde(rename = "exhausted")]
    Exhausted,
    /// It is past its expiry time.
    #[serde(rename = "expired")]
    Expired,
    /// It was withdrawn.
    #[serde(rename = "revoked")]
    Revoked,
}

/// The answer to `VerifyDelegation`. A caller that neither holds nor made it or an ancestor
/// gets only its status.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct DelegationVerdict {
    /// The delegation.
    pub(crate) delegation_id: String,
    /// As in `DelegationRecord` or, for the caller's own proposal that is not signed, that
    /// request's status.
    pub(crate) status: String,
    /// Whether the delegation is live, and matches everything that was given.
    pub(crate) valid: bool,
    /// If an action was named, whether it is covered.
    #[uniffi(default)]
    pub(crate) action_permitted: Option<bool>,
    /// As in `DelegationRecord`.
    #[uniffi(default)]
    pub(crate) agent_entity_id: Option<AgentName>,
    /// As in `DelegationRecord`.
    #[uniffi(default)]
    pub(crate) expires_at: Option<Timestamp>,
    /// As in `DelegationRecord`.
    #[uniffi(default)]
    pub(crate) max_value_usd: Option<Json>,
    /// As in `DelegationRecord`.
    #[uniffi(default)]
    pub(crate) principal_id: Option<String>,
    /// Why it is not valid.
    #[uniffi(default)]
    pub(crate) reason: Option<String>,
    /// As in `DelegationRecord`.
    #[uniffi(default)]
    pub(crate) scope: Option<Vec<ScopeToken>>,
}

/// A snapshot of a delegation, with its ancestors taken into account.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct DelegationView {
    /// The agent that holds it.
    pub(crate) agent: AgentName,
    /// When it was made.
    pub(crate) created_at: Timestamp,
    /// Whether its signers, conditions, arguments and command were erased.
    pub(crate) erased: bool,
    /// The delegation's id.
    pub(crate) id: DelegationId,
    /// What it allows.
    pub(crate) limits: Limits,
    /// The approvers who signed that request.
    pub(crate) signed_by: Vec<ApproverId>,
    /// The total amount of those actions.
    pub(crate) spent: Amount,
    /// The delegation's status.
    pub(crate) status: DelegationStatus,
    /// How many actions have run under it and its descendants.
    pub(crate) used: u64,
    /// The smallest budget that it or any ancestor has left.
    #[uniffi(default)]
    pub(crate) budget_left: Option<Amount>,
    /// The request that approvers signed, for this delegation or its root.
    #[uniffi(default)]
    pub(crate) grant: Option<RequestId>,
    /// The agent that made it, unless people signed it.
    #[uniffi(default)]
    pub(crate) made_by: Option<AgentName>,
    /// What keeps it from being used, although it is active.
    #[uniffi(default)]
    pub(crate) obstacle: Option<DelegationObstacle>,
    /// The parent delegation.
    #[uniffi(default)]
    pub(crate) parent: Option<DelegationId>,
    /// The part of what is left that is kept for the request from which the grant was proposed.
    #[uniffi(default)]
    pub(crate) reserved: Option<Reservation>,
    /// The signed statement of the revocation, an `EP-REVOCATION-v1`.
    #[uniffi(default)]
    pub(crate) revocation: Option<Json>,
    /// When it, or an ancestor, was revoked.
    #[uniffi(default)]
    pub(crate) revoked_at: Option<Timestamp>,
    /// The fewest uses that it or any ancestor has left.
    #[uniffi(default)]
    pub(crate) uses_left: Option<u64>,
}

text!(Digest);

/// What the parties see of a presentation's claims, from most to least. No more is stored.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum Disclosure {
    /// All of them.
    #[serde(rename = "full")]
    Full,
    /// Only those that the policy asks for.
    #[serde(rename = "selective")]
    Selective,
    /// None of them, only a salted hash.
    #[serde(rename = "commitment")]
    Commitment,
}

/// A short summary of a dispute.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct DisputeBrief {
    pub(crate) dispute_id: DisputeId,
    pub(crate) reason: DisputeReason,
    pub(crate) status: DisputeStatus,
}

/// The disputes over receipts about an entity.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct DisputeCounts {
    /// The number not yet ruled on.
    pub(crate) active: u64,
    /// The newest five disputes.
    pub(crate) recent: Vec<DisputeBrief>,
    pub(crate) reversed: u64,
    pub(crate) total: u64,
}

text!(DisputeId);

/// What is said to be wrong with a receipt.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum DisputeReason {
    #[serde(rename = "fraudulent_receipt")]
    FraudulentReceipt,
    #[serde(rename = "inaccurate_signals")]
    InaccurateSignals,
    #[serde(rename = "identity_dispute")]
    IdentityDispute,
    #[serde(rename = "context_mismatch")]
    ContextMismatch,
    #[serde(rename = "duplicate_transaction")]
    DuplicateTransaction,
    #[serde(rename = "coerced_receipt")]
    CoercedReceipt,
    #[serde(rename = "other")]
    Other,
}

/// The status of a dispute.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum DisputeStatus {
    #[serde(rename = "withdrawn")]
    Withdrawn,
    /// The receipt's submitter has 7 days to respond.
    #[serde(rename = "open")]
    Open,
    /// The dispute waits for the operator's ruling.
    #[serde(rename = "under_review")]
    UnderReview,
    /// The receipt was upheld, and still counts.
    #[serde(rename = "upheld")]
    Upheld,
    /// The receipt was reversed, and does not count.
    #[serde(rename = "reversed")]
    Reversed,
    /// The dispute was dismissed, and the receipt still counts.
    #[serde(rename = "dismissed")]
    Dismissed,
    /// The appeal waits for the operator. The first ruling applies meanwhile.
    #[serde(rename = "appealed")]
    Appealed,
    /// The first ruling is confirmed.
    #[serde(rename = "appeal_upheld")]
    AppealUpheld,
    /// The first ruling is overturned.
    #[serde(rename = "appeal_reversed")]
    AppealReversed,
    /// The appeal had no merit, and the first ruling applies.
    #[serde(rename = "appeal_dismissed")]
    AppealDismissed,
}

/// The state of a dispute just after a step.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct DisputeStep {
    pub(crate) dispute_id: DisputeId,
    #[uniffi(default)]
    pub(crate) filed_by_type: Option<FilerType>,
    #[uniffi(default)]
    pub(crate) receipt_id: Option<ReceiptId>,
    /// The first ruling.
    #[uniffi(default)]
    pub(crate) resolution: Option<Ruling>,
    #[uniffi(default)]
    pub(crate) response_deadline: Option<Timestamp>,
    /// Whether the dispute reverses its receipt. Absent until there is a ruling.
    #[uniffi(default)]
    pub(crate) reverses: Option<bool>,
    #[uniffi(default)]
    pub(crate) status: Option<DisputeStatus>,
}

/// A dispute.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct DisputeView {
    pub(crate) created_at: Timestamp,
    pub(crate) dispute_id: DisputeId,
    /// The receipt's subject.
    pub(crate) entity: EntityName,
    pub(crate) filed_by: EntityName,
    pub(crate) filed_by_type: FilerType,
    pub(crate) has_response: bool,
    pub(crate) reason: DisputeReason,
    pub(crate) receipt_id: ReceiptId,
    pub(crate) response_deadline: Timestamp,
    pub(crate) status: DisputeStatus,
    #[uniffi(default)]
    pub(crate) appeal_rationale: Option<String>,
    #[uniffi(default)]
    pub(crate) appeal_reason: Option<String>,
    #[uniffi(default)]
    pub(crate) appeal_resolution: Option<AppealRuling>,
    #[uniffi(default)]
    pub(crate) appeal_resolved_at: Option<Timestamp>,
    #[uniffi(default)]
    pub(crate) appealed_at: Option<Timestamp>,
    #[uniffi(default)]
    pub(crate) description: Option<String>,
    /// The evidence sent with the `filing`, the `response` and the `appeal`. Shown only to the
    /// parties and the operator.
    #[uniffi(default)]
    pub(crate) evidence: Option<Json>,
    #[uniffi(default)]
    pub(crate) resolution: Option<Ruling>,
    #[uniffi(default)]
    pub(crate) resolution_rationale: Option<String>,
    #[uniffi(default)]
    pub(crate) resolved_at: Option<Timestamp>,
    #[uniffi(default)]
    pub(crate) responded_at: Option<Timestamp>,
    /// Shown only to the parties and the operator.
    #[uniffi(default)]
    pub(crate) response: Option<String>,
}

/// A kind of work, which a receipt names as its `context.task_type`.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum Domain {
    #[serde(rename = "financial")]
    Financial,
    #[serde(rename = "code_execution")]
    CodeExecution,
    #[serde(rename = "communication")]
    Communication,
    #[serde(rename = "delegation")]
    Delegation,
    #[serde(rename = "infrastructure")]
    Infrastructure,
    #[serde(rename = "content_creation")]
    ContentCreation,
    #[serde(rename = "data_access")]
    DataAccess,
}

/// An entity's results in one domain over the last 90 days.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct DomainScore {
    /// The weighted share of completed tasks, as a whole percentage.
    pub(crate) completion_rate: f64,
    /// The confidence level, as in a profile.
    pub(crate) confidence: String,
    /// The weighted share of disputed tasks, as a whole percentage.
    pub(crate) dispute_rate: f64,
    /// The total weight of those receipts.
    pub(crate) effective_evidence: f64,
    /// How many receipts count.
    pub(crate) evidence_count: u64,
}

/// The answer to `GetDomainScores`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct DomainScores {
    pub(crate) domains: HashMap<String, DomainScore>,
    pub(crate) entity_id: AgentName,
}

/// An earlier run that may already have had this request's effect. A person must therefore
/// approve this request.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Doubt {
    /// The earlier request.
    pub(crate) request: RequestId,
    /// Whether the earlier run was of the same action. If not, it had the same `once` value, or a
    /// near one.
    pub(crate) same_action: bool,
    /// The earlier run's status when the doubt was raised: `unknown` or `failed`. With
    /// `near_value`, it can also be `running` or `succeeded`.
    pub(crate) status: Status,
    /// Whether the two `once` values differ only in spelling, such as letter case or spaces.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) near_value: bool,
}

/// An entity's id and display name.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct EntityName {
    pub(crate) display_name: String,
    pub(crate) entity_id: AgentName,
}

/// The score of a receipt's subject, with that receipt included.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct EntityScore {
    /// The score in the subject's profile.
    pub(crate) emilia_score: f64,
    pub(crate) total_receipts: u64,
}

/// Whether an entity may take part in the registry.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum EntityStatus {
    /// The entity may take part.
    #[serde(rename = "active")]
    Active,
    /// Every policy refuses the entity, it cannot submit receipts, and its past receipts do not
    /// count.
    #[serde(rename = "suspended")]
    Suspended,
}

/// A short summary of an entity.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct EntitySummary {
    pub(crate) created_at: Timestamp,
    pub(crate) display_name: String,
    pub(crate) entity_id: AgentName,
    pub(crate) entity_type: EntityType,
    #[uniffi(default)]
    pub(crate) confidence: Option<Confidence>,
    /// A UUID, which can be used in place of the entity's name.
    #[uniffi(default)]
    pub(crate) id: Option<String>,
    #[uniffi(default)]
    pub(crate) status: Option<EntityStatus>,
}

/// The kind of an entity. All but the first three are software.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum EntityType {
    #[serde(rename = "agent")]
    Agent,
    #[serde(rename = "merchant")]
    Merchant,
    #[serde(rename = "service_provider")]
    ServiceProvider,
    #[serde(rename = "github_app")]
    GithubApp,
    #[serde(rename = "github_action")]
    GithubAction,
    #[serde(rename = "mcp_server")]
    McpServer,
    #[serde(rename = "npm_package")]
    NpmPackage,
    #[serde(rename = "chrome_extension")]
    ChromeExtension,
    #[serde(rename = "shopify_app")]
    ShopifyApp,
    #[serde(rename = "marketplace_plugin")]
    MarketplacePlugin,
    #[serde(rename = "agent_tool")]
    AgentTool,
}

/// More people who may meet a requirement, if it is still unmet after some time.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Escalation {
    /// How long after the request was made, in seconds.
    pub(crate) after_seconds: u64,
    /// Who may then sign too.
    pub(crate) to: Vec<ApproverId>,
    /// Whether it has happened. Signatures cover the escalation, but not this.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) is_due: bool,
}

/// The kinds of event.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum RunEventKind {
    #[serde(rename = "AGENT_DISCOVERED")]
    AgentDiscovered,
    #[serde(rename = "AGENT_STARTED")]
    AgentStarted,
    #[serde(rename = "AGENT_DELEGATED")]
    AgentDelegated,
    #[serde(rename = "CAPABILITY_DISCOVERED")]
    CapabilityDiscovered,
    #[serde(rename = "ACTION_PROPOSED")]
    ActionProposed,
    #[serde(rename = "CONSEQUENCE_DETECTED")]
    ConsequenceDetected,
    #[serde(rename = "TRUST_CHANGED")]
    TrustChanged,
    #[serde(rename = "ROUTE_SELECTED")]
    RouteSelected,
    #[serde(rename = "ROUTE_INVALIDATED")]
    RouteInvalidated,
    #[serde(rename = "AUTHORITY_REQUESTED")]
    AuthorityRequested,
    #[serde(rename = "SIGNOFF_REQUESTED")]
    SignoffRequested,
    #[serde(rename = "SIGNOFF_DECIDED")]
    SignoffDecided,
    #[serde(rename = "AUTHORITY_ISSUED")]
    AuthorityIssued,
    #[serde(rename = "EXECUTION_REQUESTED")]
    ExecutionRequested,
    #[serde(rename = "EXECUTION_ALLOWED")]
    ExecutionAllowed,
    #[serde(rename = "EXECUTION_DENIED")]
    ExecutionDenied,
    #[serde(rename = "EXECUTION_COMPLETED")]
    ExecutionCompleted,
    #[serde(rename = "RECEIPT_ISSUED")]
    ReceiptIssued,
}

/// A check that failed.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct FailureReason {
    /// A stable code for programs to match on.
    pub(crate) code: String,
    /// A description for people.
    pub(crate) message: String,
}

/// The number of blocks of each kind in a valid trust file, and its warnings.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct FileSummary {
    pub(crate) authority_contexts: u64,
    pub(crate) delegations: u64,
    pub(crate) policies: u64,
    pub(crate) proofs: u64,
    pub(crate) subjects: u64,
    pub(crate) trust_claims: u64,
    /// Things that are valid, but may not do what the author meant.
    pub(crate) warnings: Vec<String>,
}

/// Who filed a dispute.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum FilerType {
    #[serde(rename = "receipt_subject")]
    ReceiptSubject,
    #[serde(rename = "third_party")]
    ThirdParty,
    /// The receipt's submitter.
    #[serde(rename = "affected_entity")]
    AffectedEntity,
}

/// The result of evaluating one rule.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Finding {
    /// The rule's decision, if it matches.
    pub(crate) decision: Decision,
    /// Whether the rule matches.
    pub(crate) matches: bool,
    /// The rule's name, or else its action and line.
    pub(crate) rule: String,
    /// Why it could not be evaluated or, if it reads a reputation, what it found.
    #[uniffi(default)]
    pub(crate) problem: Option<String>,
}

/// The answer to `GetCommit`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct FoundCommit {
    /// The commit, with its current status.
    pub(crate) commit: Commit,
    /// The signed statement of its revocation, if it was revoked.
    #[uniffi(default)]
    pub(crate) revocation: Option<Json>,
}

/// The answer to `SearchEntities`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct FoundEntities {
    pub(crate) entities: Vec<ListedEntity>,
    /// How many are listed.
    pub(crate) total: u64,
    /// Whether more may match. More words or a filter will narrow it.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) truncated: bool,
}

/// The agent framework that produced a list of events.
#[derive(uniffi::Enum, Serialize)]
pub(crate) enum Framework {
    #[serde(rename = "mcp")]
    Mcp,
    #[serde(rename = "openai-agents")]
    OpenaiAgents,
    #[serde(rename = "autogen")]
    Autogen,
    #[serde(rename = "claude-agents")]
    ClaudeAgents,
    #[serde(rename = "langgraph")]
    Langgraph,
    #[serde(rename = "crewai")]
    Crewai,
    #[serde(rename = "semantic-kernel")]
    SemanticKernel,
    /// `{"action", "params"}`, or `{"event", "subject"}` with one of our kinds.
    #[serde(rename = "generic")]
    Generic,
}

/// The answer to `BindReceipt`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct FulfilledCommit {
    /// The commit.
    pub(crate) commit_id: CommitId,
    /// The receipt.
    pub(crate) receipt_id: String,
    /// `fulfilled`.
    pub(crate) status: CommitStatus,
}

/// The grade of a judgment score.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum Grade {
    /// Below 0.5.
    #[serde(rename = "poor")]
    Poor,
    /// From 0.5.
    #[serde(rename = "fair")]
    Fair,
    /// From 0.7.
    #[serde(rename = "good")]
    Good,
    /// From 0.85.
    #[serde(rename = "excellent")]
    Excellent,
}

text!(GuestId);

text!(HandshakeId);

/// The answer to one verification.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum HandshakeOutcome {
    /// Every requirement is met. A handshake gives this answer only once.
    #[serde(rename = "accepted")]
    Accepted,
    /// Something is still missing, and it stays open.
    #[serde(rename = "partial")]
    Partial,
    /// The verification failed.
    #[serde(rename = "rejected")]
    Rejected,
    /// The handshake has expired.
    #[serde(rename = "expired")]
    Expired,
}

/// The answer to `ListHandshakePolicies`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct HandshakePolicies {
    /// The policies, sorted by name.
    pub(crate) policies: Vec<ListedHandshakePolicy>,
}

/// The answer to `VerifyHandshake`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct HandshakeResult {
    /// The handshake.
    pub(crate) handshake_id: HandshakeId,
    /// The result of the verification.
    pub(crate) outcome: HandshakeOutcome,
    /// A code for each thing that is missing or wrong.
    pub(crate) reason_codes: Vec<String>,
    /// If it was accepted, the lowest level behind any claim that was needed.
    #[uniffi(default)]
    pub(crate) assurance_achieved: Option<Assurance>,
    /// When it was verified.
    #[uniffi(default)]
    pub(crate) evaluated_at: Option<Timestamp>,
}

/// The status of a handshake.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum HandshakeStatus {
    /// Nobody has presented.
    #[serde(rename = "initiated")]
    Initiated,
    /// At least one party has presented.
    #[serde(rename = "pending_verification")]
    PendingVerification,
    /// It was accepted, and can be spent until it expires.
    #[serde(rename = "verified")]
    Verified,
    /// The gate spent it on an action.
    #[serde(rename = "spent")]
    Spent,
    /// A claim that it needs was false.
    #[serde(rename = "rejected")]
    Rejected,
    /// It was not spent in time.
    #[serde(rename = "expired")]
    Expired,
    /// A party withdrew it.
    #[serde(rename = "revoked")]
    Revoked,
}

/// A handshake, as each of its parties sees it.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct HandshakeView {
    /// The handshake's id.
    pub(crate) handshake_id: HandshakeId,
    /// The kind of handshake.
    pub(crate) mode: HandshakeMode,
    /// The name of its policy.
    pub(crate) policy_id: String,
    /// The handshake's status.
    pub(crate) status: HandshakeStatus,
    /// The hash of the action, its resource and its intent.
    #[uniffi(default)]
    pub(crate) action_hash: Option<String>,
    /// The action that it can be spent on.
    #[uniffi(default)]
    pub(crate) action_type: Option<ActionName>,
    /// The hashes that an issuer's signature covers.
    #[uniffi(default)]
    pub(crate) binding: Option<HandshakeBinding>,
    /// Whether it has a payload, which the action's arguments must then equal.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) binds_arguments: bool,
    /// When it was opened.
    #[uniffi(default)]
    pub(crate) created_at: Option<Timestamp>,
    /// The delegate's delegation.
    #[uniffi(default)]
    pub(crate) delegation_id: Option<DelegationId>,
    /// Whether this is an existing handshake, found by its `idempotency_key`.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) idempotent: bool,
    /// The opener's own name for its purpose.
    #[uniffi(default)]
    pub(crate) intent_ref: Option<String>,
    /// The opener's own name for the exchange.
    #[uniffi(default)]
    pub(crate) interaction_id: Option<String>,
    /// Who takes part.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) parties: Vec<PartyView>,
    /// The hash of the policy's rules.
    #[uniffi(default)]
    pub(crate) policy_hash: Option<String>,
    /// What they have presented. A list leaves these out.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) presentations: Vec<Presentation>,
    /// The resource that the action applies to.
    #[uniffi(default)]
    pub(crate) resource_ref: Option<String>,
    /// The verification that closed it.
    #[uniffi(default)]
    pub(crate) result: Option<HandshakeResult>,
}

/// The answer to `ListHandshakes`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Handshakes {
    /// The newest first.
    pub(crate) handshakes: Vec<HandshakeView>,
}

/// A link between a principal and an external identity. Its serde form is the stored format.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct IdentityBinding {
    pub(crate) binding_id: BindingId,
    pub(crate) binding_target: String,
    pub(crate) binding_type: BindingType,
    /// `self_attested` at first, and `operator_verified` after verification.
    pub(crate) provenance: String,
    pub(crate) status: BindingStatus,
    #[uniffi(default)]
    pub(crate) principal_id: Option<AgentName>,
    /// Shown only to the principal and the operator.
    #[uniffi(default)]
    pub(crate) proof_payload: Option<Json>,
    #[uniffi(default)]
    pub(crate) proof_type: Option<String>,
    #[uniffi(default)]
    pub(crate) verified_at: Option<Timestamp>,
}

/// What an action can cause: the part of a preview that approvers sign.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Impact {
    /// How much money it moves.
    pub(crate) amount: f64,
    /// The blast radius, from 0 to 100.
    pub(crate) blast_score: u8,
    /// The kind of consequence.
    pub(crate) class: Consequence,
    /// The hash of the map.
    pub(crate) map_digest: Digest,
    /// How many records it touches.
    pub(crate) records_affected: f64,
    /// Whether it can be undone.
    pub(crate) reversible: bool,
    /// Why the action has this class.
    pub(crate) rule: String,
    /// How bad it can be.
    pub(crate) severity: Severity,
    /// The result of the action's probe.
    #[uniffi(default)]
    pub(crate) probe: Option<ProbeResult>,
}

/// Where an app is installed.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum InstallScope {
    /// In selected repositories.
    #[serde(rename = "selected_repos")]
    SelectedRepos,
    /// In all repositories.
    #[serde(rename = "all_repos")]
    AllRepos,
}

/// The answer to `IssueCommit`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct IssuedCommit {
    /// The signed decision.
    pub(crate) commit: Commit,
    /// The decision. Only `allow` permits acting.
    pub(crate) decision: CommitDecision,
    /// The request behind it, with the link for a review and the reason for a denial.
    #[uniffi(default)]
    pub(crate) request: Option<RequestView>,
    /// The registry's decision on a party, if that is why a person must sign.
    #[uniffi(default)]
    pub(crate) trust: Option<TrustDecision>,
}

/// An issuer's signature of an [`Attestation`].
#[derive(uniffi::Record, Deserialize, Serialize)]
pub(crate) struct IssuerProof {
    /// Ed25519, in base64url.
    pub(crate) signature: String,
}

/// An issuer's signature.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct IssuerSignature {
    /// `Ed25519`.
    pub(crate) algorithm: String,
    /// The id of the key that it claims to be made with.
    pub(crate) key_id: String,
    /// The signature, in base64url.
    pub(crate) value: String,
}

/// The numbers of receipts behind a judgment score.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct JudgmentCounts {
    #[serde(rename = "negativeSignals")]
    pub(crate) negative_signals: u64,
    #[serde(rename = "positiveSignals")]
    pub(crate) positive_signals: u64,
    #[serde(rename = "totalSignals")]
    pub(crate) total_signals: u64,
}

/// One receipt about a delegate.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct JudgmentSignal {
    pub(crate) agent_entity_id: AgentName,
    pub(crate) created_at: Timestamp,
    pub(crate) outcome_positive: bool,
    pub(crate) receipt_id: ReceiptId,
}

/// Where an approver's private key is stored, which determines how well it is protected.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum KeyClass {
    /// Class A: an authenticator holds the key, and verifies the person for each signature.
    #[serde(rename = "A")]
    A,
    /// Class B: the key is in a file. This is weaker, because the file can be copied.
    #[serde(rename = "B")]
    B,
    /// Class C: an operator holds the key on the person's behalf. This gate never enrols such
    /// keys.
    #[serde(rename = "C")]
    C,
}

/// An Ed25519 key.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct KeyPair {
    /// The key's name in `revoker_keys` and `executor_keys`.
    pub(crate) key_id: String,
    /// The key that verifiers pin.
    pub(crate) public_key: PublicKey,
    /// The signing key. Keep it secret.
    pub(crate) secret_key: Secret,
}

/// The answer to `GetLeaderboard`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Leaderboard {
    pub(crate) leaderboard: Vec<ListedEntity>,
    pub(crate) limit: u32,
    pub(crate) offset: u32,
    /// The number of entities on all pages.
    pub(crate) total: u64,
}

/// The right to renew and report one run.
#[derive(uniffi::Record, Serialize)]
pub(crate) struct Lease {
    /// The request that was consumed.
    pub(crate) id: RequestId,
    /// The lease that the request was consumed with.
    pub(crate) lease: Secret,
}

/// What an audit found.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct LedgerAudit {
    /// Whether the ledger is intact.
    pub(crate) valid: bool,
    /// What is wrong, if it is not.
    #[uniffi(default)]
    pub(crate) problem: Option<String>,
    /// The ledger's counts and root hash, if it is intact.
    #[uniffi(default)]
    pub(crate) summary: Option<Json>,
}

/// Restricts arguments to those of one earlier request, except for some that may vary.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Likeness {
    /// All the other arguments, as canonical JSON text. They must match exactly.
    pub(crate) same: String,
    /// The names of the arguments that may have any value.
    pub(crate) varying: Vec<String>,
}

/// How a request stands against one limit.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct LimitUse {
    /// The limit's name, or else its action and line.
    pub(crate) limit: String,
    /// The highest total that needs nobody.
    pub(crate) max: Amount,
    /// The length of the window.
    pub(crate) window_seconds: u64,
    /// What this request adds. Absent if it cannot be read.
    #[uniffi(default)]
    pub(crate) amount: Option<Amount>,
    /// Why the request is past the limit, if it is.
    #[uniffi(default)]
    pub(crate) problem: Option<String>,
    /// The total so far, without this request. Absent if it cannot be found.
    #[uniffi(default)]
    pub(crate) total: Option<Amount>,
}

/// All the limits of a delegation. An unknown limit is an error, so that none is silently
/// ignored.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Limits {
    /// The commands that an action may run.
    pub(crate) commands: CommandScope,
    /// When the delegation expires.
    pub(crate) expires_at: Timestamp,
    /// The actions that the delegation covers. The gate's administrative actions are never
    /// covered.
    pub(crate) scope: Vec<ScopeToken>,
    /// CEL conditions, starting with those inherited from parent delegations. All must hold.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) conditions: Vec<String>,
    /// The arguments that must keep fixed values.
    #[uniffi(default)]
    pub(crate) like: Option<Likeness>,
    /// The highest trust score that the holder has under this delegation, in basis points (0 to
    /// 10,000).
    #[uniffi(default)]
    pub(crate) max_score_bp: Option<u16>,
    /// The cap and the budget.
    #[uniffi(default)]
    pub(crate) money: Option<Money>,
    /// For each argument that is named, the values that it may have, as canonical JSON text.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) one_of: HashMap<String, Vec<String>>,
    /// Whether the holder may sub-delegate. `false` forbids it. While a trust file or a map is in
    /// force, a sub-delegation can be used only if this is `true`.
    #[uniffi(default)]
    pub(crate) transferable: Option<bool>,
    /// The maximum number of actions.
    #[uniffi(default)]
    pub(crate) uses: Option<u32>,
}

/// The answer to `GetLineage`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Lineage {
    pub(crate) entity_id: AgentName,
    pub(crate) predecessors: Vec<LineageLink>,
    pub(crate) successors: Vec<LineageLink>,
    /// Signs that it may be an old entity under a new name.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) flags: Vec<LineageFlag>,
}

/// A link to an older entity that is suspended or has a poor record.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct LineageFlag {
    /// `poor_predecessor`, `same_principal`, `same_registrant`, `same_key` or `same_website`.
    pub(crate) code: String,
    pub(crate) entity_id: AgentName,
}

/// A continuity claim, as seen from one of its two entities.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct LineageLink {
    pub(crate) reason: ContinuityReason,
    pub(crate) status: ContinuityStatus,
    #[uniffi(default)]
    pub(crate) decided_at: Option<Timestamp>,
    #[uniffi(default)]
    pub(crate) from: Option<AgentName>,
    #[uniffi(default)]
    pub(crate) to: Option<AgentName>,
    /// `full`, `partial` or `none`, once it is ruled on.
    #[uniffi(default)]
    pub(crate) transfer_policy: Option<String>,
}

/// An entity in a listing. Its figures are at most a day old.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ListedEntity {
    pub(crate) confidence: Confidence,
    pub(crate) display_name: String,
    pub(crate) effective_evidence: f64,
    pub(crate) entity_id: AgentName,
    pub(crate) entity_type: EntityType,
    pub(crate) established: bool,
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) capabilities: Vec<String>,
    #[uniffi(default)]
    pub(crate) category: Option<String>,
    #[uniffi(default)]
    pub(crate) description: Option<String>,
    /// The position on a leaderboard, counted from 1.
    #[uniffi(default)]
    pub(crate) rank: Option<u32>,
    #[uniffi(default)]
    pub(crate) score: Option<f64>,
    #[uniffi(default)]
    pub(crate) total_receipts: Option<u64>,
    #[uniffi(default)]
    pub(crate) unique_submitters: Option<u64>,
}

/// One handshake policy.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ListedHandshakePolicy {
    /// `mutual` if it asks something of the responder.
    pub(crate) mode: HandshakeMode,
    /// The id to give to `OpenHandshake`. At this gate it equals the name.
    pub(crate) policy_id: String,
    /// Its name.
    pub(crate) policy_key: String,
    /// What each role must show.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) rules: HashMap<String, RoleRule>,
}

/// A built-in trust policy.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ListedPolicy {
    pub(crate) description: String,
    /// `commerce` or `software`.
    pub(crate) family: String,
    pub(crate) name: String,
    /// The policy's requirements, in the form that a custom policy takes.
    #[uniffi(default)]
    pub(crate) requires: Option<TrustPolicy>,
}

/// A receipt in the list that its subject sees.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ListedReceipt {
    pub(crate) composite_score: f64,
    pub(crate) created_at: Timestamp,
    pub(crate) provenance_tier: Tier,
    pub(crate) receipt_id: ReceiptId,
    pub(crate) reversed: bool,
    pub(crate) submitted_by: AgentName,
    #[uniffi(default)]
    pub(crate) agent_behavior: Option<Behavior>,
    #[uniffi(default)]
    pub(crate) bilateral_status: Option<BilateralStatus>,
}

/// A run whose lease cannot be renewed.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct LostLease {
    /// The request that was consumed.
    pub(crate) id: RequestId,
    /// What happened after the lease lapsed.
    pub(crate) refusal: Refusal,
}

/// The JSON object that a probe prints.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ProbeMeasurement {
    #[uniffi(default)]
    pub(crate) amount: Option<f64>,
    #[serde(rename = "connectedWorkflows")]
    #[uniffi(default)]
    pub(crate) connected_workflows: Option<f64>,
    #[serde(rename = "dataClass")]
    #[uniffi(default)]
    pub(crate) data_class: Option<String>,
    #[serde(rename = "recordsAffected")]
    #[uniffi(default)]
    pub(crate) records_affected: Option<f64>,
    #[uniffi(default)]
    pub(crate) reversible: Option<bool>,
    #[uniffi(default)]
    pub(crate) severity: Option<Severity>,
}

/// The kinds of handshake.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum HandshakeMode {
    /// The initiator presents, and whoever else the policy names.
    #[serde(rename = "basic")]
    Basic,
    /// The responder must present too.
    #[serde(rename = "mutual")]
    Mutual,
    /// As `basic`, and no party sees more of another's claims than the policy asks for.
    #[serde(rename = "selective")]
    Selective,
    /// A delegate opens it for the initiator, under a delegation from it.
    #[serde(rename = "delegated")]
    Delegated,
}

/// Spending limits, and the arguments in which an action gives its amount and currency.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Money {
    /// The argument that holds the amount.
    pub(crate) amount_arg: ArgPath,
    /// Whether an action without `currency_arg` is assumed to be in `currency`.
    pub(crate) assume_currency: bool,
    /// The currency of the cap, the budget and every amount.
    pub(crate) currency: Currency,
    /// The argument that holds the currency.
    pub(crate) currency_arg: ArgPath,
    /// The maximum total of all actions.
    #[uniffi(default)]
    pub(crate) budget: Option<Amount>,
    /// The maximum amount of one action.
    #[uniffi(default)]
    pub(crate) cap: Option<Amount>,
}

/// The built-in trust policies.
#[derive(uniffi::Enum, Serialize)]
pub(crate) enum NamedPolicy {
    /// High value, and critical infrastructure.
    #[serde(rename = "strict")]
    Strict,
    /// Ordinary transactions.
    #[serde(rename = "standard")]
    Standard,
    /// Low risk.
    #[serde(rename = "permissive")]
    Permissive,
    /// Allows entities that have no receipts yet.
    #[serde(rename = "discovery")]
    Discovery,
    /// A GitHub App in a private repository.
    #[serde(rename = "github_private_repo_safe_v1")]
    GithubPrivateRepoSafeV1,
    /// An npm package in a build.
    #[serde(rename = "npm_buildtime_safe_v1")]
    NpmBuildtimeSafeV1,
    /// A browser extension.
    #[serde(rename = "browser_extension_safe_v1")]
    BrowserExtensionSafeV1,
    /// An MCP server.
    #[serde(rename = "mcp_server_safe_v1")]
    McpServerSafeV1,
}

/// A challenge to a continuity claim.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Objection {
    pub(crate) challenger_type: ChallengerType,
    pub(crate) reason: String,
    #[uniffi(default)]
    pub(crate) challenger: Option<AgentName>,
    #[uniffi(default)]
    pub(crate) evidence: Option<Json>,
}

/// What the gate would have decided, had it been enforcing the policy.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ObservedDecision {
    /// The decision.
    pub(crate) would: Decision,
    /// What the agent would have been told, unless the request would have been allowed.
    #[uniffi(default)]
    pub(crate) refusal: Option<Refusal>,
}

/// The kinds of obstacle to a delegation.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum ObstacleKind {
    /// The gate is frozen.
    #[serde(rename = "frozen")]
    Frozen,
    /// The policy cannot be read.
    #[serde(rename = "policy_unreadable")]
    PolicyUnreadable,
    /// The policy denies its actions.
    #[serde(rename = "denied")]
    Denied,
    /// Its signers do not meet what the policy requires.
    #[serde(rename = "too_weak")]
    TooWeak,
}

/// How a run ended.
#[derive(uniffi::Enum, Serialize)]
pub(crate) enum Outcome {
    /// The action had its effect.
    #[serde(rename = "succeeded")]
    Succeeded,
    /// The tool returned an error, which does not prove that nothing happened.
    #[serde(rename = "failed")]
    Failed,
    /// The run was interrupted, and nobody knows whether it had its effect.
    #[serde(rename = "unknown")]
    Unknown,
    /// It certainly had no effect.
    #[serde(rename = "not_executed")]
    NotExecuted,
}

/// A party to a handshake.
#[derive(uniffi::Record, Serialize)]
pub(crate) struct Party {
    /// Its agent's name.
    pub(crate) entity_ref: AgentName,
    /// The party's role.
    pub(crate) role: Role,
    /// An assurance level that the party must reach, in addition to the policy's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) assurance_level: Option<Assurance>,
    /// Accepted because the reference implementation's clients send it. It is neither trusted nor
    /// stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) delegation_chain: Option<Json>,
    /// For a delegate, its delegation from the initiator.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) delegation_id: Option<DelegationId>,
}

/// A party, and whether it has presented.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct PartyView {
    /// Its agent's name.
    pub(crate) entity_ref: AgentName,
    /// The party's role.
    pub(crate) party_role: Role,
    /// An assurance level that the party must reach, in addition to the policy's.
    #[uniffi(default)]
    pub(crate) assurance_level: Option<Assurance>,
    /// Whether it has presented anything.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) presented: bool,
}

/// How much a piece of software may do.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum PermissionClass {
    #[serde(rename = "no_access")]
    NoAccess,
    #[serde(rename = "metadata_read")]
    MetadataRead,
    #[serde(rename = "read_only")]
    ReadOnly,
    #[serde(rename = "limited_content_read")]
    LimitedContentRead,
    #[serde(rename = "bounded_external_access")]
    BoundedExternalAccess,
    #[serde(rename = "read_write")]
    ReadWrite,
    #[serde(rename = "code_execution")]
    CodeExecution,
    #[serde(rename = "admin")]
    Admin,
}

/// The score under the caller's weights, and under the default weights.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct PolicyScoring {
    pub(crate) canonical_score: f64,
    pub(crate) policy_score: f64,
}

/// What a party presented.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Presentation {
    /// How much of the claims the parties see.
    pub(crate) disclosure_mode: Disclosure,
    /// The handshake.
    pub(crate) handshake_id: HandshakeId,
    /// The presentation's id.
    pub(crate) id: String,
    /// `authority_valid`, `self_asserted`, `authority_not_found`, `proof_missing` or
    /// `proof_invalid`.
    pub(crate) issuer_status: String,
    /// The role that it was presented for.
    pub(crate) party_role: Role,
    /// The SHA-256 of the salt, followed by all the claims as canonical JSON.
    pub(crate) presentation_hash: String,
    /// Its label.
    pub(crate) presentation_type: PresentationType,
    /// Whether a registered issuer signed these claims for this handshake.
    pub(crate) verified: bool,
    /// The disclosed claims.
    #[uniffi(default)]
    pub(crate) claims: Option<Json>,
    /// The issuer that it names.
    #[uniffi(default)]
    pub(crate) issuer_ref: Option<String>,
    /// The same id, under the name that the reference implementation's clients read.
    #[uniffi(default)]
    pub(crate) presentation_id: Option<String>,
    /// The salt of `presentation_hash`. Only the presenter gets it, and can use it to prove what
    /// it presented.
    #[uniffi(default)]
    pub(crate) salt: Option<String>,
}

/// The declared kind of a presentation. It is only a label, and changes no check.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum PresentationType {
    /// Claims that the party makes about itself.
    #[serde(rename = "self_asserted")]
    SelfAsserted,
    /// A credential.
    #[serde(rename = "verifiable_credential")]
    VerifiableCredential,
    /// A certificate.
    #[serde(rename = "certificate")]
    Certificate,
    /// An attestation.
    #[serde(rename = "attestation")]
    Attestation,
    /// A proof of delegation.
    #[serde(rename = "delegation_proof")]
    DelegationProof,
}

/// What an action would do.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ActionPreview {
    /// The action's name.
    pub(crate) action: ActionName,
    /// The principal, and the agents on the paths to the action.
    #[serde(rename = "affectedIdentities")]
    pub(crate) affected_identities: Vec<String>,
    /// The tools on the paths to the action.
    #[serde(rename = "affectedSystems")]
    pub(crate) affected_systems: Vec<String>,
    /// A summary of the action's reach. No decision depends on it.
    #[serde(rename = "blastRadius")]
    pub(crate) blast_radius: BlastRadius,
    /// How many workflows depend on it. The default is the number of affected systems.
    #[serde(rename = "connectedWorkflows")]
    pub(crate) connected_workflows: f64,
    /// The class of consequence.
    pub(crate) consequence: Consequence,
    /// Whether the map is an example, and does not describe a real project.
    pub(crate) example: bool,
    /// How much money it moves.
    #[serde(rename = "financialExposure")]
    pub(crate) financial_exposure: f64,
    /// The consequence as a phrase, such as "moves money".
    pub(crate) label: String,
    /// Whether the action is in the map.
    pub(crate) mapped: bool,
    /// Whether the action is severe enough to be guarded.
    pub(crate) protected: bool,
    /// Where each figure came from.
    pub(crate) provenance: Readings,
    /// Ways to make the action safer.
    pub(crate) recommendations: Vec<String>,
    /// How many records it touches.
    #[serde(rename = "recordsAffected")]
    pub(crate) records_affected: f64,
    /// Whether the action can be undone.
    pub(crate) reversible: bool,
    /// How many paths reach the action.
    #[serde(rename = "routesThatCanReachIt")]
    pub(crate) routes_that_can_reach_it: u64,
    /// The reasons for the classification.
    pub(crate) rule: String,
    /// How much harm the action can do, given its amount and record count.
    pub(crate) severity: Severity,
    /// The class of the data that it touches, if a probe reported one.
    #[serde(rename = "dataExposure")]
    #[uniffi(default)]
    pub(crate) data_exposure: Option<String>,
    /// The result of the action's probe.
    #[uniffi(default)]
    pub(crate) probe: Option<ProbeResult>,
}

/// A pure function of the Trust Transfer Protocol.
#[derive(uniffi::Enum, Serialize)]
pub(crate) enum Primitive {
    /// Computes trust after decay and activity signals.
    #[serde(rename = "decay")]
    Decay,
    /// Finds the band of a score.
    #[serde(rename = "band")]
    Band,
    /// Checks a score against a threshold, and hashes the result.
    #[serde(rename = "threshold")]
    Threshold,
    /// Checks that one delegation covers an action.
    #[serde(rename = "delegation")]
    Delegation,
    /// Checks that trust could be transferred. It changes no score.
    #[serde(rename = "transfer")]
    Transfer,
    /// Checks a route of hops, and computes the trust left at its end.
    #[serde(rename = "route")]
    Route,
    /// Checks and grades a chain of delegations from a root, and computes the trust left at its
    /// end.
    #[serde(rename = "isnad")]
    Isnad,
    /// Verifies a signed attestation.
    #[serde(rename = "attestation")]
    Attestation,
    /// Combines the results of other primitives into one proof.
    #[serde(rename = "composite")]
    Composite,
    /// Gives the canonical text of some JSON, and its hash.
    #[serde(rename = "canonical")]
    Canonical,
}

/// A principal. Its serde form is the stored format.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Principal {
    /// Whether the operator has verified one of its bindings.
    pub(crate) bootstrap_verified: bool,
    pub(crate) created_at: Timestamp,
    pub(crate) display_name: String,
    pub(crate) principal_id: AgentName,
    pub(crate) principal_type: PrincipalType,
}

/// The kind of a principal.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum PrincipalType {
    #[serde(rename = "human")]
    Human,
    #[serde(rename = "organization")]
    Organization,
    #[serde(rename = "merchant")]
    Merchant,
    #[serde(rename = "seller")]
    Seller,
    #[serde(rename = "software_publisher")]
    SoftwarePublisher,
    #[serde(rename = "ai_operator")]
    AiOperator,
    #[serde(rename = "service_provider")]
    ServiceProvider,
    #[serde(rename = "marketplace_operator")]
    MarketplaceOperator,
}

/// The answer to `GetPrincipal`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct PrincipalView {
    pub(crate) bindings: Vec<IdentityBinding>,
    pub(crate) continuity_claims: Vec<Continuity>,
    pub(crate) entities: Vec<EntitySummary>,
    pub(crate) principal: Principal,
}

/// The result of running a probe.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum ProbeResult {
    /// The probe printed this measurement.
    #[serde(rename = "measured")]
    Measured(ProbeMeasurement),
    /// The probe gave no measurement, for this reason.
    #[serde(rename = "failed")]
    Failed(String),
}

text!(ProofId);

/// Whether a claim satisfies a rule.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum ProofResult {
    /// The score meets the threshold.
    #[serde(rename = "TRUST_PROOF_VALID")]
    TrustProofValid,
    /// The score is below the threshold.
    #[serde(rename = "TRUST_PROOF_INSUFFICIENT")]
    TrustProofInsufficient,
    /// The claim has expired, or is older than the rule allows.
    #[serde(rename = "TRUST_PROOF_EXPIRED")]
    TrustProofExpired,
    /// The claim cannot be used: it is undated, not yet valid, out of scope, or from an issuer
    /// that is not allowed.
    #[serde(rename = "TRUST_PROOF_INVALID")]
    TrustProofInvalid,
}

/// How well an entity's receipts are verified.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ProvenanceMix {
    /// The percentage of receipts that their subject confirmed.
    pub(crate) bilateral_rate: f64,
    /// The number of receipts in each tier.
    pub(crate) breakdown: HashMap<String, u64>,
}

text!(PublicKey);

#[derive(uniffi::Record, Deserialize)]
pub(crate) struct PublishedKey {
    /// The key, in base64url.
    pub(crate) public_key: String,
}

/// The gate's own public keys. Keys that a server sends are not pins: to verify, use a copy
/// that you trust.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct PublishedKeys {
    pub(crate) protocol_version: String,
    pub(crate) version: String,
    /// The issuer's earlier keys, by id.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) historical_keys: HashMap<String, PublishedKey>,
    #[uniffi(default)]
    pub(crate) issuer_public_key: Option<PublicKey>,
    #[uniffi(default)]
    pub(crate) log_public_key: Option<PublicKey>,
    /// The issuer's present keys, by id.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) operator_signing_keys: HashMap<String, PublishedKey>,
}

/// The sort key of a listing. Both give the same order, since confidence rises with evidence.
#[derive(uniffi::Enum, Serialize)]
pub(crate) enum RankBy {
    #[serde(rename = "confidence")]
    Confidence,
    #[serde(rename = "evidence")]
    Evidence,
}

/// A rate limit: the most runs of one action by one agent within a sliding window.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Rate {
    /// The number of runs allowed, from 1 to 10,000.
    pub(crate) count: u32,
    /// The length of the window, in milliseconds.
    pub(crate) millis: u64,
}

#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Readiness {
    pub(crate) status: String,
}

/// Where a figure came from.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum Reading {
    /// The map, or the call's arguments.
    #[serde(rename = "declared")]
    Declared,
    /// A probe.
    #[serde(rename = "measured")]
    Measured,
}

/// The source of each figure in a preview.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Readings {
    pub(crate) amount: Reading,
    #[serde(rename = "connectedWorkflows")]
    pub(crate) connected_workflows: Reading,
    #[serde(rename = "recordsAffected")]
    pub(crate) records_affected: Reading,
}

/// An action as a document binds it. The reference implementation puts its arguments beside
/// `action_type`, and has few of the other members.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ReceiptAction {
    /// The action's name.
    pub(crate) action_type: ActionName,
    /// The command that performs it.
    #[uniffi(default)]
    pub(crate) command: Option<Json>,
    /// Its context, written as the arguments are.
    #[uniffi(default)]
    pub(crate) context: Option<Json>,
    /// The agent.
    #[uniffi(default)]
    pub(crate) initiator: Option<String>,
    /// Its arguments. A fraction or a large integer is written as `{"@number": "12.5"}`, and a
    /// secret as `{"@secret": HASH}`.
    #[uniffi(default)]
    pub(crate) parameters: Option<Json>,
    /// The request.
    #[uniffi(default)]
    pub(crate) request_id: Option<RequestId>,
    /// When the request was made.
    #[uniffi(default)]
    pub(crate) requested_at: Option<Timestamp>,
}

/// A receipt's record of its consumption.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ReceiptAuthorization {
    /// Whether a person had to sign.
    pub(crate) signoff_required: bool,
    /// The state of the request, such as `consumed`.
    pub(crate) status: String,
    /// When it was consumed.
    #[uniffi(default)]
    pub(crate) consumed_at: Option<Timestamp>,
}

/// A receipt's link to the one before it about the same entity.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ReceiptChain {
    pub(crate) chain_intact: bool,
    #[uniffi(default)]
    pub(crate) previous_hash: Option<String>,
}

/// The answer to `VerifyReceipt`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ReceiptCheck {
    pub(crate) chain: ReceiptChain,
    pub(crate) created_at: Timestamp,
    /// Whether the ledger's entry has that hash.
    pub(crate) hash_valid: bool,
    pub(crate) receipt_hash: String,
    pub(crate) receipt_id: ReceiptId,
    /// Whether the entry has an inclusion proof under a signed head of the ledger.
    #[uniffi(default)]
    pub(crate) anchored: Option<bool>,
    #[uniffi(default)]
    pub(crate) bilateral_status: Option<BilateralStatus>,
    /// What was submitted. Shown only to the two parties and the operator.
    #[uniffi(default)]
    pub(crate) data: Option<Json>,
    /// The submitted data as an `ep-behaviour-v1` document, which can be verified offline.
    #[uniffi(default)]
    pub(crate) proof: Option<Json>,
    #[uniffi(default)]
    pub(crate) provenance_tier: Option<Tier>,
    /// Whether a ruling has reversed the receipt, so that it does not count.
    #[uniffi(default)]
    pub(crate) reversed: Option<bool>,
    /// Whether the hash, the chain and the inclusion proof are all valid. It does not say whether
    /// the receipt is true.
    #[uniffi(default)]
    pub(crate) verified: Option<bool>,
}

/// What a receipt says was allowed.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ReceiptClaim {
    /// The hash of `canonical_action`.
    pub(crate) action_hash: String,
    /// The action's name.
    pub(crate) action_type: ActionName,
    /// The action.
    pub(crate) canonical_action: ReceiptAction,
    /// `enforce`, or `observe` if the policy was not enforced.
    pub(crate) enforcement_mode: String,
    /// The decision, such as `allow`.
    pub(crate) outcome: String,
    /// The hash of the policy that decided.
    #[uniffi(default)]
    pub(crate) policy_hash: Option<String>,
}

/// A trust receipt's record of its consumption.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ReceiptConsumption {
    /// When it was consumed.
    pub(crate) committed_at: Timestamp,
    /// A value that only this consumption has.
    pub(crate) nonce: String,
    /// `COMMITTED`.
    pub(crate) state: String,
}

text!(ReceiptId);

/// A page of receipts.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ReceiptPage {
    pub(crate) receipts: Vec<ListedReceipt>,
    #[uniffi(default)]
    pub(crate) next: Option<u64>,
}

/// What an issuer signed. A receipt has `claim`. A refusal and an outcome notice have `code`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ReceiptPayload {
    /// In a refusal or a notice, the action.
    #[uniffi(default)]
    pub(crate) action: Option<ReceiptAction>,
    /// In a refusal or a notice, when the request ended.
    #[uniffi(default)]
    pub(crate) at: Option<Timestamp>,
    /// In a receipt, the record of its consumption.
    #[uniffi(default)]
    pub(crate) authorization: Option<ReceiptAuthorization>,
    /// In a receipt, what was allowed.
    #[uniffi(default)]
    pub(crate) claim: Option<ReceiptClaim>,
    /// A refusal's code, or a notice's outcome.
    #[uniffi(default)]
    pub(crate) code: Option<String>,
    /// In a receipt, when the request was made.
    #[uniffi(default)]
    pub(crate) created_at: Option<Timestamp>,
    /// In a receipt, when the authorization ends.
    #[uniffi(default)]
    pub(crate) expires_at: Option<Timestamp>,
    /// A refusal's reason, or the note that was reported with a notice's outcome.
    #[uniffi(default)]
    pub(crate) reason: Option<String>,
    /// In a receipt, the request.
    #[uniffi(default)]
    pub(crate) receipt_id: Option<RequestId>,
    /// In a refusal or a notice, the request.
    #[uniffi(default)]
    pub(crate) request_id: Option<RequestId>,
    /// In a notice, `model` if only a model reported the outcome.
    #[uniffi(default)]
    pub(crate) source: Option<String>,
}

/// A short summary of a stored receipt.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ReceiptStub {
    pub(crate) created_at: Timestamp,
    /// The hash of its ledger entry.
    pub(crate) receipt_hash: String,
    pub(crate) receipt_id: ReceiptId,
    #[uniffi(default)]
    pub(crate) composite_score: Option<f64>,
    #[uniffi(default)]
    pub(crate) provenance_tier: Option<Tier>,
}

/// The answer to `ReportIssue`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ReceivedReport {
    pub(crate) entity_id: AgentName,
    pub(crate) report_id: ReportId,
}

/// A run of the same action that succeeded shortly before a request was made.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct RecentSuccess {
    /// When it succeeded.
    pub(crate) at: Timestamp,
    /// The earlier request.
    pub(crate) request: RequestId,
}

/// A refusal by the gate: a stable code, and the rule or check that caused it. `Display` adds
/// what to do next.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Refusal {
    /// A stable code, for programs to match on.
    pub(crate) code: Code,
    /// A one-line explanation for people and models. It quotes untrusted text, and includes no
    /// argument's value, except one that an approver wrote as a correction.
    pub(crate) reason: String,
}

/// The answer to `RegisterEntity`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Registered {
    pub(crate) entity: EntitySummary,
    /// The entity's registry key. It is shown only once.
    #[uniffi(default)]
    pub(crate) api_key: Option<Secret>,
}

text!(
/// A person's comment, or a note on an outcome. `Display` quotes and escapes it.
Remark);

/// The answer to `Renew`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Renewed {
    /// How many of the runs are running.
    pub(crate) count: u64,
    /// The runs that were settled or retried after their lease had lapsed.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) lost: Vec<LostLease>,
}

/// The events of one request, or of one run of an agent framework.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Replay {
    /// The events, in ledger order.
    pub(crate) events: Vec<RunEvent>,
    /// The request's id, or the run's name.
    #[serde(rename = "runId")]
    pub(crate) run_id: String,
    /// The first action that was proposed.
    #[uniffi(default)]
    pub(crate) objective: Option<String>,
}

text!(ReportId);

/// The kind of problem that a person reports.
#[derive(uniffi::Enum, Serialize)]
pub(crate) enum ReportType {
    #[serde(rename = "wrongly_downgraded")]
    WronglyDowngraded,
    #[serde(rename = "harmed_by_trusted_entity")]
    HarmedByTrustedEntity,
    #[serde(rename = "fraudulent_entity")]
    FraudulentEntity,
    #[serde(rename = "inaccurate_profile")]
    InaccurateProfile,
    #[serde(rename = "other")]
    Other,
}

text!(RequestId);

/// A snapshot of a request. `Display` gives its status and the next step in a few sentences.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct RequestView {
    /// The action's name.
    pub(crate) action: ActionName,
    /// The digest of the action, which signatures and the receipt cover.
    pub(crate) action_hash: Digest,
    /// The agent that made the request.
    pub(crate) agent: AgentName,
    /// The signatures so far.
    pub(crate) approvals: Vec<ApprovalView>,
    /// Earlier runs that may have taken effect.
    pub(crate) doubts: Vec<Doubt>,
    /// The deadline for signing and consuming.
    pub(crate) expires_at: Timestamp,
    /// The request's id.
    pub(crate) id: RequestId,
    /// The request is pending, and too few of its approvers are enrolled to approve it.
    pub(crate) needs_enrolment: bool,
    /// When it was made.
    pub(crate) requested_at: Timestamp,
    /// Who must sign.
    pub(crate) requirements: Vec<Requirement>,
    /// The number of the request's newest ledger entry. It changes whenever the status, the
    /// signatures or the required approvers do.
    pub(crate) revision: u64,
    /// The result of each rule that names the action.
    pub(crate) rules: Vec<Finding>,
    /// The request's status.
    pub(crate) status: Status,
    /// The assessment of trust and consequence, if the gate has a `.ttp` file or a map.
    #[uniffi(default)]
    pub(crate) assessment: Option<Assessment>,
    /// The command, if the action is one.
    #[uniffi(default)]
    pub(crate) command: Option<Command>,
    /// The comment on a rejection, or the note on an outcome.
    #[uniffi(default)]
    pub(crate) comment: Option<Remark>,
    /// When it was consumed.
    #[uniffi(default)]
    pub(crate) consumed_at: Option<Timestamp>,
    /// The facts that the program supplied, apart from the arguments.
    #[uniffi(default)]
    pub(crate) context: Option<Json>,
    /// The correction that an approver signed in its place.
    #[uniffi(default)]
    pub(crate) corrected_as: Option<RequestId>,
    /// Set if an approver made this request, to correct another.
    #[uniffi(default)]
    pub(crate) correction: Option<Correction>,
    /// The delegation that the request uses.
    #[uniffi(default)]
    pub(crate) delegation: Option<DelegationId>,
    /// When the request was refused, or its outcome was last set.
    #[uniffi(default)]
    pub(crate) ended_at: Option<Timestamp>,
    /// It is outside the delegation that it names, and so is signed as an exception.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) exceeds_delegation: bool,
    /// The step-up or rate limit that last held the request back, when it needed no more
    /// signatures.
    #[uniffi(default)]
    pub(crate) held: Option<Refusal>,
    /// Once the request is consumed, a key that a run in doubt shares with all its retries.
    #[uniffi(default)]
    pub(crate) idempotency_key: Option<String>,
    /// The run failed or has an unknown outcome, and holds back its action until it is settled.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) is_in_doubt: bool,
    /// The receipt was handed out before the run was known to have succeeded, so the holder
    /// cannot report `not_executed`.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) is_receipt_issued: bool,
    /// It was consumed under `repeatable` rules, so no later request depends on how it ends.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) is_repeatable: bool,
    /// While the request runs, the hash of its lease. A caller compares it to tell whether it is
    /// the holder.
    #[uniffi(default)]
    pub(crate) lease_hash: Option<Digest>,
    /// How it stands against each of the policy's limits, if staff must sign it.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) limits: Vec<LimitUse>,
    /// What the agent wrote for the approvers. They do not sign it.
    #[uniffi(default)]
    pub(crate) note: Option<Remark>,
    /// If the gate only observed it, what would have been decided.
    #[uniffi(default)]
    pub(crate) observed: Option<ObservedDecision>,
    /// For each delegation that was tried, why it does not cover the request.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) outside_delegations: Vec<String>,
    /// The arguments, secrets hidden. Absent if the policy was unreadable.
    #[uniffi(default)]
    pub(crate) parameters: Option<Json>,
    /// The hash of the policy that set the request's terms.
    #[uniffi(default)]
    pub(crate) policy_hash: Option<Digest>,
    /// While the request is pending, a run of the same action that recently succeeded.
    #[uniffi(default)]
    pub(crate) recent_success: Option<RecentSuccess>,
    /// What it waits for, or why it was stopped. `None` if it is approved or was consumed.
    #[uniffi(default)]
    pub(crate) refusal: Option<Refusal>,
    /// The person who rejected it, if the gate knows who it was.
    #[uniffi(default)]
    pub(crate) rejected_by: Option<ApproverId>,
    /// The retry that succeeded, and so ended the doubt about this run.
    #[uniffi(default)]
    pub(crate) retried_as: Option<RequestId>,
    /// The retry that began after this run's lease had lapsed.
    #[uniffi(default)]
    pub(crate) retried_by: Option<RequestId>,
    /// The key with which to check a receipt's secret arguments. Only the initiator gets it.
    #[uniffi(default)]
    pub(crate) secret_key: Option<Secret>,
    /// The address of the approval page, if approvers were ever needed.
    #[uniffi(default)]
    pub(crate) url: Option<String>,
}

/// The signatures that one policy rule requires.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Requirement {
    /// Whether terminal keys are excluded.
    pub(crate) passkey_only: bool,
    /// How many distinct people must sign.
    pub(crate) quorum: u64,
    /// The name of the rule.
    pub(crate) rule: String,
    /// Who may sign. `None` means any enrolled approver, which a guest is not.
    #[uniffi(default)]
    pub(crate) approvers: Option<Vec<ApproverId>>,
    /// Who else may sign, once the request has waited.
    #[uniffi(default)]
    pub(crate) escalation: Option<Escalation>,
    /// `approvers` is the one person whom the rule's `signer` names. Only then can a guest count.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) is_signer: bool,
}

/// One use of a grant, and an amount of its budget, that only one request can take.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Reservation {
    /// The request that it is kept for.
    pub(crate) request: RequestId,
    /// That request's amount, if the grant limits money.
    #[uniffi(default)]
    pub(crate) amount: Option<Amount>,
}

/// The answer to `GetResult`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ResultReply {
    /// The result as JSON text, or `null` if none is kept for that call.
    #[uniffi(default)]
    pub(crate) json: Option<Secret>,
}

/// The answer to `RevokeCommit`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct RevokedCommit {
    /// The commit.
    pub(crate) commit_id: CommitId,
    /// When it was revoked.
    pub(crate) revoked_at: Timestamp,
    /// `revoked`.
    pub(crate) status: CommitStatus,
    /// An `EP-REVOCATION-v1`.
    #[uniffi(default)]
    pub(crate) revocation: Option<Json>,
}

/// The answer to `RevokeHandshake`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct RevokedHandshake {
    /// The handshake.
    pub(crate) handshake_id: HandshakeId,
    /// The reason that was given.
    pub(crate) reason: Remark,
    /// `revoked`.
    pub(crate) status: HandshakeStatus,
}

/// A party's role. At most one party has each.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum Role {
    /// The party whose action it is.
    #[serde(rename = "initiator")]
    Initiator,
    /// The other side.
    #[serde(rename = "responder")]
    Responder,
    /// An observer, which only asks for the result.
    #[serde(rename = "verifier")]
    Verifier,
    /// An agent that acts for the initiator.
    #[serde(rename = "delegate")]
    Delegate,
}

/// What one role must show.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct RoleRule {
    /// The lowest level of issuer that counts.
    #[uniffi(default)]
    pub(crate) assurance: Option<Assurance>,
    /// Claims that must be true.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) claims: Vec<String>,
    /// Claims that must be given, such as a name.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) details: Vec<String>,
    /// The only issuers that count. By default, all do.
    #[uniffi(default)]
    pub(crate) issuers: Option<Vec<String>>,
    /// The argument of the action that must be this party's name. Without it, some argument must
    /// name a responder that has claims to show.
    #[uniffi(default)]
    pub(crate) named_in: Option<ArgPath>,
    /// Whether claims with no issuer count.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) self_asserted: bool,
}

/// The answer to `RotateOwnKey`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct RotatedKey {
    pub(crate) new_key: Secret,
    pub(crate) old_key_invalidated: bool,
    pub(crate) rotated_at: Timestamp,
}

/// Every path to an action, and the best of them.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Routing {
    /// The action's name.
    pub(crate) action: ActionName,
    /// The paths with no rejection, best first.
    pub(crate) admissible: Vec<Candidate>,
    /// The time at which the paths were evaluated.
    pub(crate) at: Timestamp,
    /// All the paths.
    pub(crate) candidates: Vec<Candidate>,
    /// The class of consequence.
    pub(crate) consequence: Consequence,
    /// Whether the map is an example, and does not describe a real project.
    pub(crate) example: bool,
    /// Whether a person must sign, whichever path is used.
    #[serde(rename = "requiresApproval")]
    pub(crate) requires_approval: bool,
    /// How much harm the action can do.
    pub(crate) severity: Severity,
    /// The trust that a path needs.
    #[serde(rename = "trustRequired")]
    pub(crate) trust_required: f64,
    /// The best admissible path.
    #[uniffi(default)]
    pub(crate) selected: Option<Candidate>,
}

/// The operator's ruling on a receipt.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum Ruling {
    /// The receipt still counts.
    #[serde(rename = "upheld")]
    Upheld,
    /// The receipt does not count.
    #[serde(rename = "reversed")]
    Reversed,
    /// The dispute has no merit, and the receipt still counts.
    #[serde(rename = "dismissed")]
    Dismissed,
}

/// One event in a replay.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct RunEvent {
    /// When it was recorded.
    pub(crate) at: String,
    /// The ids of the earlier events that caused this one.
    pub(crate) because: Vec<String>,
    /// The relevant members of the ledger entry.
    pub(crate) detail: Json,
    /// The number of the ledger entry that it comes from.
    pub(crate) entry: u64,
    /// Its kind.
    pub(crate) event: RunEventKind,
    /// `e` followed by `seq`, such as `e3`.
    pub(crate) id: String,
    /// Whether an agent reported the event. If so, it authorizes nothing and is not evidence.
    pub(crate) observed: bool,
    /// The event's position, counting from 1.
    pub(crate) seq: u64,
    /// The action or the agent that the event is about.
    pub(crate) subject: String,
    /// A one-line description.
    pub(crate) summary: String,
}

/// What to do with an action, ordered from least to most restrictive.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum RuntimeDecision {
    /// The action may run.
    #[serde(rename = "allow")]
    Allow,
    /// The action may run, under a rate limit.
    #[serde(rename = "throttle")]
    Throttle,
    /// The agent needs a fresh attestation.
    #[serde(rename = "step-up")]
    StepUp,
    /// A person must sign this exact action.
    #[serde(rename = "escalate")]
    Escalate,
    /// The action may not run.
    #[serde(rename = "deny")]
    Deny,
}

text!(ScopeToken);

/// An entity's score at one time.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ScorePoint {
    pub(crate) at: Timestamp,
    pub(crate) evidence: f64,
    pub(crate) score: f64,
}

/// The result of verifying an execution authority or a chain of receipts.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct SealReport {
    /// The checks that failed.
    pub(crate) failures: Vec<FailureReason>,
    /// Whether every check passed.
    pub(crate) valid: bool,
}

/// How much harm an action can do. An action of `MEDIUM` severity or above is protected.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum Severity {
    #[serde(rename = "LOW")]
    Low,
    #[serde(rename = "MEDIUM")]
    Medium,
    #[serde(rename = "HIGH")]
    High,
    #[serde(rename = "CRITICAL")]
    Critical,
}

/// A value for each of the four ratings that a score uses.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct SignalScores {
    #[uniffi(default)]
    pub(crate) delivery_accuracy: Option<f64>,
    #[uniffi(default)]
    pub(crate) price_integrity: Option<f64>,
    #[uniffi(default)]
    pub(crate) product_accuracy: Option<f64>,
    #[uniffi(default)]
    pub(crate) return_processing: Option<f64>,
}

/// A signed claim. Its serde form is the stored format.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct SignedClaim {
    pub(crate) claim: Claim,
    pub(crate) entity_id: AgentName,
    pub(crate) expires_at: Timestamp,
    pub(crate) generated_at: Timestamp,
    pub(crate) proof_id: ProofId,
    pub(crate) receipt_count: u64,
    /// An `ep-trust-claim-v1`, which verifies offline.
    #[uniffi(default)]
    pub(crate) statement: Option<Json>,
}

/// Where an extension runs.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum SiteScope {
    /// On the sites that it lists.
    #[serde(rename = "declared_sites_only")]
    DeclaredSitesOnly,
    /// On all sites.
    #[serde(rename = "all_sites")]
    AllSites,
}

/// The codes of a preflight's software checks.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct SoftwareChecks {
    pub(crate) failed: Vec<String>,
    pub(crate) passed: Vec<String>,
}

/// Facts about a piece of software. An absent fact is unknown.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct SoftwareFacts {
    #[uniffi(default)]
    pub(crate) install_scope: Option<InstallScope>,
    #[uniffi(default)]
    pub(crate) listing_review_passed: Option<bool>,
    #[uniffi(default)]
    pub(crate) permission_class: Option<PermissionClass>,
    /// From 0 to 100.
    #[uniffi(default)]
    pub(crate) provenance_score: Option<u8>,
    #[uniffi(default)]
    pub(crate) provenance_verified: Option<bool>,
    #[uniffi(default)]
    pub(crate) publisher_verified: Option<bool>,
    #[uniffi(default)]
    pub(crate) recent_incidents: Option<u32>,
    #[uniffi(default)]
    pub(crate) registry_listed: Option<bool>,
    /// From 0 to 100.
    #[uniffi(default)]
    pub(crate) runtime_score: Option<u8>,
    #[uniffi(default)]
    pub(crate) server_card_present: Option<bool>,
    #[uniffi(default)]
    pub(crate) site_scope: Option<SiteScope>,
    #[uniffi(default)]
    pub(crate) trusted_publishing: Option<bool>,
}

/// The software facts that a policy requires.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct SoftwareRequirements {
    #[uniffi(default)]
    pub(crate) install_scope: Option<InstallScope>,
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) listing_review_passed: bool,
    /// The most undecided disputes allowed. Only those that trust anchors filed count.
    #[uniffi(default)]
    pub(crate) max_active_disputes: Option<u64>,
    #[uniffi(default)]
    pub(crate) max_permission_class: Option<PermissionClass>,
    #[uniffi(default)]
    pub(crate) max_recent_incidents: Option<u32>,
    #[uniffi(default)]
    pub(crate) max_site_scope: Option<SiteScope>,
    #[uniffi(default)]
    pub(crate) min_provenance_score: Option<u8>,
    #[uniffi(default)]
    pub(crate) min_runtime_score: Option<u8>,
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) provenance_verified: bool,
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) publisher_verified: bool,
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) registry_listed: bool,
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) reject_severe_anomaly: bool,
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) server_card_present: bool,
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) trusted_publishing: bool,
}

/// An entity's reputation, as a condition in the gate's policy sees it under the name
/// `trust`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Standing {
    /// The confidence level of the score.
    pub(crate) confidence: Confidence,
    /// Whether the confidence is `emerging` or higher.
    pub(crate) established: bool,
    /// The total weight of the receipts behind the score.
    pub(crate) evidence: f64,
    /// Whether the entity is registered.
    pub(crate) known: bool,
    /// For each built-in policy, whether the entity passes it.
    pub(crate) passes: HashMap<String, bool>,
    /// The entity's score, from 0 to 100.
    pub(crate) score: f64,
    /// Whether the operator has suspended the entity.
    pub(crate) suspended: bool,
    /// While a dispute is open, the standing as it would be if none had been filed. A condition
    /// cannot read it.
    ///
    /// It is JSON, as a Swift struct cannot hold itself.
    #[uniffi(default)]
    pub(crate) undisputed: Option<Json>,
    /// The standings that rulings on the open disputes could leave. A condition cannot read them.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) without_disputed: Vec<Standing>,
}

/// The status of a request.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum Status {
    /// Waiting for approvers to sign.
    #[serde(rename = "pending")]
    Pending,
    /// Allowed or signed, and waiting to be consumed.
    #[serde(rename = "approved")]
    Approved,
    /// Consumed, and its holder is renewing the lease.
    #[serde(rename = "running")]
    Running,
    /// The action ran.
    #[serde(rename = "succeeded")]
    Succeeded,
    /// The tool returned an error. It may still have had its effect.
    #[serde(rename = "failed")]
    Failed,
    /// Nobody knows how the run ended.
    #[serde(rename = "unknown")]
    Unknown,
    /// Consumed, but certainly without effect.
    #[serde(rename = "not_executed")]
    NotExecuted,
    /// The gate refused it.
    #[serde(rename = "denied")]
    Denied,
    /// Someone rejected it, on its approval page or as the operator.
    #[serde(rename = "rejected")]
    Rejected,
    /// Not signed and used in time.
    #[serde(rename = "expired")]
    Expired,
    /// Withdrawn.
    #[serde(rename = "cancelled")]
    Cancelled,
}

/// A suspension of an entity, or the end of one.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct StatusChange {
    pub(crate) at: Timestamp,
    /// The status from then on.
    pub(crate) status: EntityStatus,
    /// The operator's reason, unless it was erased.
    #[uniffi(default)]
    pub(crate) reason: Option<String>,
}

/// The answer to `SubmitReceipt`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct Submitted {
    pub(crate) receipt: ReceiptStub,
    /// Whether the receipt had been submitted before.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) deduplicated: bool,
    #[uniffi(default)]
    pub(crate) entity_score: Option<EntityScore>,
    /// Reasons that the receipt's weight is reduced.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) warnings: Vec<String>,
}

/// How well a receipt is verified. The registry assigns only the first three tiers.
#[derive(uniffi::Enum, Deserialize, Serialize)]
pub(crate) enum Tier {
    /// Stated by the submitter, with no further proof.
    #[serde(rename = "self_attested")]
    SelfAttested,
    /// Signed with the submitter's own key.
    #[serde(rename = "identified_signed")]
    IdentifiedSigned,
    /// Confirmed by its subject.
    #[serde(rename = "bilateral")]
    Bilateral,
    /// From the platform on which it happened.
    #[serde(rename = "platform_originated")]
    PlatformOriginated,
    /// From a carrier.
    #[serde(rename = "carrier_verified")]
    CarrierVerified,
    /// From an oracle.
    #[serde(rename = "oracle_verified")]
    OracleVerified,
}

/// The kind of transaction that a receipt is about.
#[derive(uniffi::Enum, Serialize)]
pub(crate) enum TransactionType {
    #[serde(rename = "purchase")]
    Purchase,
    #[serde(rename = "service")]
    Service,
    #[serde(rename = "task_completion")]
    TaskCompletion,
    #[serde(rename = "delivery")]
    Delivery,
    #[serde(rename = "return")]
    Return,
    #[serde(rename = "install")]
    Install,
    #[serde(rename = "uninstall")]
    Uninstall,
    #[serde(rename = "permission_grant")]
    PermissionGrant,
    #[serde(rename = "permission_escalation")]
    PermissionEscalation,
    #[serde(rename = "execution")]
    Execution,
    #[serde(rename = "incident")]
    Incident,
    #[serde(rename = "listing_review")]
    ListingReview,
    #[serde(rename = "provenance_check")]
    ProvenanceCheck,
}

/// The direction of an anomaly.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum Trend {
    /// Scores are falling.
    #[serde(rename = "declining")]
    Declining,
    /// Scores are rising.
    #[serde(rename = "improving")]
    Improving,
}

/// The fields of an attestation, without its signature.
#[derive(uniffi::Record, Serialize)]
pub(crate) struct TrustAttestation {
    /// The time of expiry, in RFC 3339.
    #[serde(rename = "expiresAt")]
    pub(crate) expires_at: String,
    /// The time of issue, in RFC 3339.
    #[serde(rename = "issuedAt")]
    pub(crate) issued_at: String,
    /// The party that signs the attestation.
    pub(crate) issuer: AgentName,
    /// The issuer's identifier for this attestation.
    pub(crate) r#ref: AgentName,
    /// The agent that is attested.
    pub(crate) subject: AgentName,
    /// What was checked, in the issuer's own terms.
    pub(crate) r#type: String,
    /// What the issuer found.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) claims: Option<Json>,
    /// Whether the issuer has withdrawn the attestation.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) revoked: bool,
    /// The new trust score, from which decay restarts.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) score: Option<f64>,
    /// Added to the decayed score when `score` is absent. If this is also 0, the score of the
    /// agent's claim is restored.
    #[serde(rename = "trustScoreDelta", skip_serializing_if = "Option::is_none")]
    #[uniffi(default)]
    pub(crate) trust_score_delta: Option<f64>,
}

/// A decision on an entity. Only `allow` means that it meets the policy.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct TrustDecision {
    /// The confidence in the entity's profile, or `unknown` if there is no such entity.
    pub(crate) confidence: String,
    pub(crate) decision: Advice,
    pub(crate) entity_id: AgentName,
    pub(crate) policy_used: String,
    /// The failed checks or, for an allow, the passed ones.
    pub(crate) reasons: Vec<String>,
    pub(crate) warnings: Vec<String>,
    /// For the trust gate, the action that was checked.
    #[uniffi(default)]
    pub(crate) action: Option<ActionName>,
    /// Where anyone can contest the decision, without a key.
    #[uniffi(default)]
    pub(crate) appeal_path: Option<String>,
    /// Every check, each with a stable code.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) checks: Vec<Criterion>,
    /// The commit, if the trust gate issued one that allows the action.
    #[uniffi(default)]
    pub(crate) commit_ref: Option<CommitId>,
    #[uniffi(default)]
    pub(crate) context_used: Option<Json>,
    #[uniffi(default)]
    pub(crate) delegation_verified: Option<bool>,
    #[uniffi(default)]
    pub(crate) display_name: Option<String>,
    #[uniffi(default)]
    pub(crate) handshake_verified: Option<bool>,
    #[uniffi(default)]
    pub(crate) score: Option<f64>,
    /// For a preflight, the codes of the software checks.
    #[uniffi(default)]
    pub(crate) software_checks: Option<SoftwareChecks>,
    /// For a preflight, the software facts that the operator attests.
    #[uniffi(default)]
    pub(crate) software_meta: Option<SoftwareFacts>,
}

/// The result of evaluating a subject's trust against a rule.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct TrustEvaluation {
    /// The band of the effective score.
    pub(crate) band: Band,
    /// The decision that a gate would make.
    pub(crate) decision: RuntimeDecision,
    /// The score after decay, or 0 if the claim is invalid or has expired.
    pub(crate) effective_score: f64,
    /// The time of the evaluation.
    pub(crate) evaluated_at: Timestamp,
    /// The rule's proof mode.
    pub(crate) proof_mode: String,
    /// The reason for the result.
    pub(crate) reason: String,
    /// The rule's threshold.
    pub(crate) required_score: f64,
    /// Whether the claim satisfies the rule.
    pub(crate) result: ProofResult,
    /// The name of the proof or policy that decided.
    pub(crate) rule: String,
    /// The subject that was evaluated.
    pub(crate) subject: String,
    /// When the claim expires.
    #[uniffi(default)]
    pub(crate) expires_at: Option<Timestamp>,
    /// Always null.
    #[uniffi(default)]
    pub(crate) receipt_hash_optional: Option<String>,
}

/// The answer to `ListTrustPolicies`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct TrustPolicies {
    pub(crate) policies: Vec<ListedPolicy>,
}

/// The requirements of a trust policy. Rates are fractions, from 0 to 1.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct TrustPolicy {
    /// Whether the trust gate asks for a review when one established submitter alone makes the
    /// entity fail. An ordinary evaluation only warns of that.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) gate_reviews_dissent: bool,
    #[uniffi(default)]
    pub(crate) max_days_since_last_receipt: Option<u32>,
    #[uniffi(default)]
    pub(crate) max_dispute_rate: Option<f64>,
    #[uniffi(default)]
    pub(crate) min_completion_rate: Option<f64>,
    #[uniffi(default)]
    pub(crate) min_confidence: Option<Confidence>,
    /// The minimum evidence at the trust gate. An ordinary evaluation does not check it.
    #[uniffi(default)]
    pub(crate) min_gate_evidence: Option<f64>,
    #[uniffi(default)]
    pub(crate) min_receipts: Option<u64>,
    #[uniffi(default)]
    pub(crate) min_score: Option<f64>,
    /// Whether a severe recent decline fails the policy.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) reject_anomaly: bool,
    #[uniffi(default)]
    pub(crate) signal_minimums: Option<SignalScores>,
    #[uniffi(default)]
    pub(crate) software_requirements: Option<SoftwareRequirements>,
}

/// The answer to `GetProfile`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct TrustProfile {
    pub(crate) current_confidence: Confidence,
    pub(crate) display_name: String,
    pub(crate) disputes: DisputeCounts,
    /// The total weight of its receipts, with all unestablished submitters capped as one.
    pub(crate) effective_evidence_current: f64,
    pub(crate) entity_id: AgentName,
    pub(crate) entity_type: EntityType,
    /// Whether it is established.
    pub(crate) historical_establishment: bool,
    pub(crate) member_since: Timestamp,
    #[uniffi(default)]
    pub(crate) anomaly: Option<Anomaly>,
    /// Where anyone can report a wrong profile.
    #[uniffi(default)]
    pub(crate) appeal_path: Option<String>,
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) capabilities: Vec<String>,
    #[uniffi(default)]
    pub(crate) category: Option<String>,
    #[uniffi(default)]
    pub(crate) description: Option<String>,
    /// The other fields of its registration, as the entity gave them.
    #[uniffi(default)]
    pub(crate) details: Option<Json>,
    /// How many of those submitters are anchors or established.
    #[uniffi(default)]
    pub(crate) established_submitters: Option<u64>,
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) is_anchor: bool,
    #[uniffi(default)]
    pub(crate) policy_scoring: Option<PolicyScoring>,
    /// The number of receipts that count.
    #[uniffi(default)]
    pub(crate) receipt_count: Option<u64>,
    /// The score, from 0 to 100. With little evidence it is pulled towards 50.
    #[uniffi(default)]
    pub(crate) score: Option<f64>,
    /// The software facts that the operator attests.
    #[uniffi(default)]
    pub(crate) software_meta: Option<SoftwareFacts>,
    #[uniffi(default)]
    pub(crate) status: Option<EntityStatus>,
    /// The newest ten suspensions and reinstatements, newest first.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) status_changes: Vec<StatusChange>,
    /// The number of receipts ever submitted about it.
    #[uniffi(default)]
    pub(crate) total_receipts: Option<u64>,
    /// What the score is made of. Absent if no receipt counts.
    #[uniffi(default)]
    pub(crate) trust_profile: Option<Components>,
    /// The number of distinct submitters of the receipts that count.
    #[uniffi(default)]
    pub(crate) unique_submitters: Option<u64>,
    /// The URL of its profile page.
    #[uniffi(default)]
    pub(crate) url: Option<String>,
    /// The part of that weight that comes from anchors and established submitters.
    #[uniffi(default)]
    pub(crate) vouched_evidence: Option<f64>,
}

/// What a score is based on, ordered from weakest to strongest.
#[derive(uniffi::Enum, Deserialize)]
pub(crate) enum TrustProvenance {
    /// Nothing supports the score.
    #[serde(rename = "unproven")]
    Unproven,
    /// The score is written in a trust file or a map.
    #[serde(rename = "declared")]
    Declared,
    /// A signed attestation that has not expired supports the score.
    #[serde(rename = "attested")]
    Attested,
}

/// One agent's trust.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct TrustState {
    /// The agent's name.
    pub(crate) agent: String,
    /// The band of that score.
    pub(crate) band: Band,
    /// What the score is based on.
    pub(crate) provenance: TrustProvenance,
    /// The score after decay.
    pub(crate) trust: f64,
    /// The time since the score was last set.
    #[serde(rename = "evidenceAgeSeconds")]
    #[uniffi(default)]
    pub(crate) evidence_age_seconds: Option<u64>,
}

/// The trust of the agents on a path. Scores are basis points, from 0 to 10,000.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct TrustSummary {
    /// The attestations that back it.
    pub(crate) attestation_refs: Vec<String>,
    /// The band of the score.
    pub(crate) band: Band,
    /// Whether each delegation follows from the one before it.
    pub(crate) continuity: ChainContinuity,
    /// The delegations on the path.
    pub(crate) delegation_refs: Vec<String>,
    /// The chain's grade.
    pub(crate) grade: ChainGrade,
    /// The weakest source of any agent's trust.
    pub(crate) provenance: TrustProvenance,
    /// The highest threshold that applies.
    pub(crate) required_bp: u16,
    /// The lowest score on the path.
    pub(crate) score_bp: u16,
    /// The hash of the `.ttp` file.
    #[uniffi(default)]
    pub(crate) policy_digest: Option<Digest>,
}

/// What the record of a run's end says. It proves nothing until it is verified. An execution
/// attestation, which is for a success, has `executed_action`. An outcome notice has
/// `payload`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct AttestationContent {
    /// `EP-EXECUTION-INTEGRITY-v1` or `ep-outcome-v1`.
    #[serde(rename = "@version")]
    pub(crate) version: String,
    /// The hash of the action that was authorized.
    #[uniffi(default)]
    pub(crate) approved_action_hash: Option<String>,
    /// `match`, if those are one action.
    #[uniffi(default)]
    pub(crate) binding_status: Option<String>,
    /// The action that ran.
    #[uniffi(default)]
    pub(crate) executed_action: Option<ReceiptAction>,
    /// The hash of `executed_action`.
    #[uniffi(default)]
    pub(crate) executed_action_hash: Option<String>,
    /// When the run ended.
    #[uniffi(default)]
    pub(crate) executed_at: Option<Timestamp>,
    /// The executor's name for the run, which at this gate is the request's id.
    #[uniffi(default)]
    pub(crate) execution_id: Option<String>,
    /// The executor.
    #[uniffi(default)]
    pub(crate) executor_id: Option<String>,
    /// In a notice, what the issuer signed.
    #[uniffi(default)]
    pub(crate) payload: Option<ReceiptPayload>,
    /// The executor's signature.
    #[uniffi(default)]
    pub(crate) proof: Option<Json>,
    /// In a notice, the issuer's signature of `payload`.
    #[uniffi(default)]
    pub(crate) signature: Option<IssuerSignature>,
}
document!(UnverifiedAttestation, AttestationContent);

/// What a `TTPExecutionAuthority` says. It proves nothing until it is verified.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct AuthorityContent {
    /// The action's name.
    pub(crate) action: ActionName,
    /// The hash that is signed.
    #[serde(rename = "bindingHash")]
    pub(crate) binding_hash: Digest,
    /// When the authority ends.
    #[serde(rename = "expiresAt")]
    pub(crate) expires_at: Timestamp,
    /// When the request was consumed.
    #[serde(rename = "issuedAt")]
    pub(crate) issued_at: Timestamp,
    /// The id of the key that it claims to be signed with.
    #[serde(rename = "keyId")]
    pub(crate) key_id: String,
    /// Its arguments.
    #[serde(rename = "materialParams")]
    pub(crate) material_params: Json,
    /// A value that only this authority has.
    pub(crate) nonce: String,
    /// The agent.
    pub(crate) principal: String,
    /// The request.
    pub(crate) session: RequestId,
    /// The delegation that it ran under.
    #[uniffi(default)]
    pub(crate) delegator: Option<DelegationId>,
}
document!(UnverifiedAuthority, AuthorityContent);

/// What an entry of the ledger says. Each kind has further members.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct EntryContent {
    /// When it was appended.
    pub(crate) at: Timestamp,
    /// What it records, such as `requested`, `signed` or `consumed`.
    pub(crate) kind: String,
    /// Its position in the ledger, from 0.
    pub(crate) seq: u64,
    /// The position of that request's previous entry.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) previous: u64,
    /// The request that it is about.
    #[uniffi(default)]
    pub(crate) request: Option<RequestId>,
    /// Its salt, which only a caller with the permission `audit` gets.
    #[uniffi(default)]
    pub(crate) salt: Option<String>,
}
document!(UnverifiedEntry, EntryContent);

/// What a receipt says. It proves nothing until it is verified. A trust receipt, which people
/// signed, has `action` and `contexts`. Any other receipt, a refusal and an outcome notice
/// have `payload`.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct ReceiptContent {
    /// `EP-RECEIPT-v1`, `ep-refusal-v1` or `ep-outcome-v1`. A trust receipt has none.
    #[serde(rename = "@version")]
    #[uniffi(default)]
    pub(crate) version: Option<String>,
    /// In a trust receipt, the action.
    #[uniffi(default)]
    pub(crate) action: Option<ReceiptAction>,
    /// In a trust receipt, the hash of `action`.
    #[uniffi(default)]
    pub(crate) action_hash: Option<String>,
    /// The path from `payload` to a root of the ledger.
    #[uniffi(default)]
    pub(crate) anchor: Option<Json>,
    /// In a trust receipt, the record of its consumption.
    #[uniffi(default)]
    pub(crate) consumption: Option<ReceiptConsumption>,
    /// In a trust receipt, what each approver signed.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) contexts: Vec<ApproverContext>,
    /// If the action ran under a grant, the trust receipt of that grant.
    #[uniffi(default)]
    pub(crate) grant: Option<Json>,
    /// If the action ran under a delegation, the chain of delegations.
    #[uniffi(default)]
    pub(crate) links: Option<Json>,
    /// In a trust receipt, the proof that it is in the ledger.
    #[uniffi(default)]
    pub(crate) log_proof: Option<Json>,
    /// What the issuer signed.
    #[uniffi(default)]
    pub(crate) payload: Option<ReceiptPayload>,
    /// In a trust receipt, the request.
    #[uniffi(default)]
    pub(crate) receipt_id: Option<RequestId>,
    /// The issuer's signature of `payload`.
    #[uniffi(default)]
    pub(crate) signature: Option<IssuerSignature>,
    /// In a trust receipt, the signature of each context.
    #[serde(default)]
    #[uniffi(default)]
    pub(crate) signoffs: Vec<Json>,
}
document!(UnverifiedReceipt, ReceiptContent);

/// An attestation that was verified. Its serde form is the stored format.
#[derive(uniffi::Record, Deserialize)]
pub(crate) struct VerifiedAttestation {
    /// The agent that is attested.
    pub(crate) agent: String,
    /// Added to the decayed score when `score` is absent.
    pub(crate) delta: f64,
    /// The time until which the agent's trust counts as attested.
    pub(crate) expires_at: Timestamp,
    /// The time of issue, from which decay restarts.
    pub(crate) issued_at: Timestamp,
    /// The party that signed the attestation.
    pub(crate) issuer: String,
    /// The id of the signing key.
    pub(crate) key_id: String,
    /// The issuer's identifier for this attestation.
    pub(crate) reference: String,
    /// The new trust score, if the attestation sets one.
    #[uniffi(default)]
    pub(crate) score: Option<f64>,
}
