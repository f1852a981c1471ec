"""The gate's requests and replies, which are dictionaries.

Written by scripts/generate from the table of operations. Do not edit.
"""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    from typing_extensions import NotRequired

Amount: TypeAlias = str | float | Decimal


class Action(TypedDict):
    """An action's name, its arguments, and the command that carries it out, if there is one."""

    args: Exact
    name: ActionName
    command: NotRequired[Command | None]
    context: NotRequired[Exact | None]
    secrets: NotRequired[list[list[str]]]


ActionName: TypeAlias = str


class AddedReceiver(TypedDict):
    """A new receiver."""

    id: str
    secret: NotRequired[Confidential | None]


Address: TypeAlias = str


class Administered(TypedDict):
    """The result of an administrative change."""

    notice: NotRequired[str | None]
    pending: NotRequired[RequestView | None]


class Admission(TypedDict):
    """The answer to `Begin`."""

    granted: bool
    request: RequestView


Advice: TypeAlias = Literal["allow", "review", "deny"]

AgentName: TypeAlias = str


class AgentTrust(TypedDict):
    """The answer to `GetTrust`."""

    actions: list[AssessedAction]
    attestations: list[Vouch]


Alert: TypeAlias = Literal["moderate", "severe"]


class Anomaly(TypedDict):
    """A change in composite scores, between the last 7 days and the 23 before."""

    alert: Alert
    delta: float
    older_avg: float
    older_n: int
    period: str
    recent_avg: float
    recent_n: int
    recent_stddev: float
    type: Trend
    significance: NotRequired[float | None]


Answer: TypeAlias = Literal["approved", "rejected"]


class ApiKey(TypedDict):
    """An API key, without its secret."""

    created_at: Timestamp
    id: str
    name: AgentName
    permissions: list[Permission]
    revoked_at: NotRequired[Timestamp | None]


AppealRuling: TypeAlias = Literal["appeal_upheld", "appeal_reversed", "appeal_dismissed"]


class AppliedMap(TypedDict):
    """The answer to `GetAppliedMap`."""

    digest: NotRequired[Digest | None]
    folder: NotRequired[str | None]


class ApprovalView(TypedDict):
    """One approver's signature."""

    approver: ApproverId
    key_class: KeyClass
    signed_at: Timestamp
    comment: NotRequired[Remark | None]


class ApproverContext(TypedDict):
    """What one approver signed."""

    action_hash: str
    approver: str
    expires_at: Timestamp
    issued_at: Timestamp
    comment: NotRequired[str]


ApproverId: TypeAlias = str


class ApproverKey(TypedDict):
    """One enrolled key of an approver. A person may have several."""

    approver: ApproverId
    counter: int
    enrolled_at: Timestamp
    id: str
    public_key: PublicKey
    compromised_at: NotRequired[Timestamp | None]
    credential_id: NotRequired[str | None]
    revoked_at: NotRequired[Timestamp | None]


class ApproverPin(TypedDict):
    """One key of one approver."""

    approver_id: str
    public_key: PublicKey
    compromised_at: NotRequired[Timestamp | None]
    key_class: NotRequired[KeyClass | None]
    valid_from: NotRequired[Timestamp | None]
    valid_to: NotRequired[Timestamp | None]


ArgPath: TypeAlias = str


class Assertion(TypedDict):
    """An authenticator's signature, each part in base64url."""

    authenticator_data: str
    client_data_json: str
    signature: str


class AssessedAction(TypedDict):
    """The gate's assessment of an action with no arguments."""

    action: ActionName
    assessment: Assessment


class Assessment(TypedDict):
    """The assessment of a request's trust, chain of delegations and consequence."""

    agents: list[str]
    concerns: list[Concern]
    decision: RuntimeDecision
    rates: list[Rate]
    trust: TrustSummary
    consequence: NotRequired[Impact | None]
    rated: NotRequired[list[str]]
    retry_after: NotRequired[int | None]


Assurance: TypeAlias = Literal["low", "medium", "substantial", "high"]


class Backup(TypedDict):
    """The point in time that a backup captured."""

    entries: int
    taken_at: Timestamp


Band: TypeAlias = Literal["critical", "warning", "degraded", "active"]


class BatchItem(TypedDict):
    """The result for one item of a batch."""

    success: bool
    code: NotRequired[str | None]
    entity_id: NotRequired[AgentName | None]
    error: NotRequired[str | None]
    receipt_id: NotRequired[ReceiptId | None]


class BatchOutcome(TypedDict):
    """The answer to `SubmitBatch` and `AutoSubmit`."""

    accepted: int
    rejected: int
    receipt_ids: NotRequired[list[ReceiptId]]
    results: NotRequired[list[BatchItem]]


Behavior: TypeAlias = Literal[
    "completed", "retried_same", "retried_different", "abandoned", "disputed"
]


class Behavioral(TypedDict):
    """What submitters did after their transactions. Rates are weighted percentages."""

    score: float
    total_observed: int
    abandon_rate: NotRequired[float | None]
    completion_rate: NotRequired[float | None]
    dispute_rate: NotRequired[float | None]
    retry_rate: NotRequired[float | None]


BilateralStatus: TypeAlias = Literal["confirmed", "expired", "pending_confirmation", "disputed"]


class Binding(TypedDict):
    """A handshake's hashes, as bare hexadecimal. An issuer signs `binding_hash`, which
    covers the rest.
    """

    binding_hash: str
    context_hash: str
    expires_at: Timestamp
    nonce: str
    party_set_hash: str
    payload_hash: str


class BindingCheck(TypedDict):
    """Whether what ran is what was approved."""

    ok: bool
    required: bool
    mismatched_fields: NotRequired[list[str]]


BindingId: TypeAlias = str

BindingStatus: TypeAlias = Literal["pending", "verified", "rejected"]

BindingType: TypeAlias = Literal[
    "domain_control",
    "github_org",
    "npm_publisher",
    "chrome_store",
    "shopify_store",
    "mcp_server",
    "marketplace_account",
    "key_control",
    "enterprise_oidc",
    "verified_email",
    "passkey",
]


class BlastRadius(TypedDict):
    """How far an action reaches."""

    band: str
    score: int


class BoundFile(TypedDict):
    """A snapshot of a file, taken when the command was requested."""

    digest: Digest
    path: str
    text: NotRequired[str | None]


class BoundIdentity(TypedDict):
    """The answer to `BindIdentity` and `VerifyBinding`."""

    binding: IdentityBinding


class Bounds(TypedDict):
    """The limits requested for a delegation. A child inherits from its parent whatever it
    leaves out.
    """

    amount_arg: NotRequired[ArgPath | None]
    assume_currency: NotRequired[bool | None]
    budget: NotRequired[Amount | None]
    cap: NotRequired[Amount | None]
    commands: NotRequired[Commands | None]
    currency: NotRequired[Currency | None]
    currency_arg: NotRequired[ArgPath | None]
    expires_at: NotRequired[Timestamp | None]
    max_score: NotRequired[Score | None]
    one_of: NotRequired[dict[str, list[Exact]]]
    scope: NotRequired[list[ScopeToken]]
    transferable: NotRequired[bool | None]
    uses: NotRequired[int | None]
    when: NotRequired[str | None]


class BrowserCredential(TypedDict):
    """What `PublicKeyCredential.toJSON()` gives."""

    id: str
    response: Json


class CallResult(TypedDict):
    """What a tool returned, for the gate to keep for a day."""

    call_id: str
    json: Confidential


class Candidate(TypedDict):
    """One path to an action, with its evaluation."""

    admissible: bool
    agents: list[str]
    costUnits: Figure
    effectiveTrust: float
    hops: int
    latencyMs: Figure
    path: list[str]
    rejections: list[Concern]
    routeHash: Digest
    routeId: str
    trustStates: list[TrustState]


ChainContinuity: TypeAlias = Literal[
    "CHAIN_CONTINUOUS",
    "CHAIN_MISSING_LINK",
    "CHAIN_MULTI_MISSING_LINK",
    "CHAIN_SUSPENDED",
    "CHAIN_INFERRED",
    "CHAIN_UNKNOWN",
]

ChainGrade: TypeAlias = Literal[
    "TRUST_ACCEPTED",
    "TRUST_ACCEPTED_WITH_CONTROLS",
    "TRUST_REVIEW_RECOMMENDED",
    "TRUST_UNKNOWN",
    "TRUST_CONTRADICTED",
    "TRUST_DEFECTIVE",
    "TRUST_REJECTED",
]


class Challenge(TypedDict):
    """What an approver must sign. It is not stored, so any of the gate's processes can
    verify the signature.
    """

    context: Json
    digest: Digest
    issued_at: Timestamp


class ChallengedContinuity(TypedDict):
    """The answer to `ChallengeContinuity`."""

    challenge: Objection


ChallengerType: TypeAlias = Literal[
    "old_entity_controller",
    "principal_owner",
    "bound_host",
    "dispute_counterparty",
    "operator",
    "enterprise_admin",
]


class ChangedTools(TypedDict):
    """The answer to `SeeTools`."""

    changed: list[ActionName]
    pinned: NotRequired[dict[str, Exact]]
    reworded: NotRequired[list[ActionName]]


class Claim(TypedDict):
    """A statement about an entity's receipts of the last 90 days."""

    threshold: float
    type: ClaimType
    domain: NotRequired[Domain | None]


ClaimType: TypeAlias = Literal["score_above", "domain_score_above", "receipt_count_above"]


class ClaimVerdict(TypedDict):
    """The answer to `VerifyClaim`."""

    claim: Claim
    entity_id: AgentName
    proof_id: ProofId
    valid: bool
    verified_at: Timestamp
    expires_at: NotRequired[Timestamp | None]
    reason: NotRequired[str | None]
    receipt_count: NotRequired[int | None]


class ClaimedContinuity(TypedDict):
    """The answer to `ClaimContinuity`."""

    challenge_deadline: Timestamp
    continuity: Continuity
    expires_at: Timestamp


Code: TypeAlias = Literal[
    "pending",
    "policy_denied",
    "policy_unreadable",
    "policy_loosens",
    "frozen",
    "rejected",
    "expired",
    "cancelled",
    "in_progress",
    "already_done",
    "once_spent",
    "action_mismatch",
    "not_found",
    "not_lease_holder",
    "lease_lost",
    "wrong_status",
    "not_eligible",
    "terms_changed",
    "challenge_expired",
    "signature_invalid",
    "invite_invalid",
    "key_exists",
    "already_enrolled",
    "too_many_open",
    "scope_escalation",
    "handshake_required",
    "step_up",
    "throttled",
    "erased",
]


class Command(TypedDict):
    """A program to run, its working directory, and the content of the files that it depends
    on.
    """

    argv: list[str]
    cwd: str
    files: NotRequired[list[BoundFile]]


Commands: TypeAlias = dict[str, Any] | Literal["none", "any"]


class Commit(TypedDict):
    """A signed decision. The members down to `nonce` are signed. Its serde form is the
    stored format.
    """

    action_type: ActionName
    commit_id: CommitId
    created_at: Timestamp
    decision: CommitDecision
    entity_id: AgentName
    expires_at: Timestamp
    kid: str
    nonce: str
    public_key: str
    signature: str
    status: CommitStatus
    context: NotRequired[Exact | None]
    counterparty_entity_id: NotRequired[AgentName | None]
    delegation_id: NotRequired[DelegationId | None]
    fulfilled_at: NotRequired[Timestamp | None]
    issued_by: NotRequired[AgentName | None]
    max_value_usd: NotRequired[Exact | None]
    principal_id: NotRequired[AgentName | None]
    receipt_id: NotRequired[str | None]
    request_id: NotRequired[RequestId | None]
    revoked_at: NotRequired[Timestamp | None]
    revoked_reason: NotRequired[Remark | None]
    scope: NotRequired[Exact | None]
    spent_at: NotRequired[Timestamp | None]


CommitDecision: TypeAlias = Literal["allow", "review", "deny"]

CommitId: TypeAlias = str


class CommitKey(TypedDict):
    """A key that signs commits, and nothing else."""

    algorithm: str
    kid: str
    public_key_base64: str
    status: str


class CommitKeys(TypedDict):
    """The answer to `GetCommitKeys`."""

    keys: list[CommitKey]


CommitStatus: TypeAlias = Literal["active", "fulfilled", "revoked", "expired", "not_found"]


class CommitVerdict(TypedDict):
    """The answer to `VerifyCommit`."""

    reasons: list[str]
    status: CommitStatus
    valid: bool
    decision: NotRequired[CommitDecision | None]
    expires_at: NotRequired[Timestamp | None]


class Components(TypedDict):
    """What a score is made of."""

    behavioral: Behavioral
    consistency: float
    provenance: ProvenanceMix
    signals: SignalScores


class Concern(TypedDict):
    """A reason to refuse, hold or throttle an action."""

    code: str
    decision: RuntimeDecision
    message: str
    is_out_of_reach: NotRequired[bool]


Confidence: TypeAlias = Literal["pending", "insufficient", "provisional", "emerging", "confident"]

Confidential: TypeAlias = str


class Confirmation(TypedDict):
    """The answer to `ConfirmReceipt`."""

    bilateral_status: BilateralStatus
    provenance_tier: Tier
    receipt_id: ReceiptId


Consequence: TypeAlias = Literal[
    "MONEY_MOVED",
    "DATA_DELETED",
    "SECRET_EXPOSED",
    "CONTRACT_EXECUTED",
    "PHYSICAL_CHANGED",
    "CODE_EXECUTED",
    "IDENTITY_CHANGED",
    "ACCESS_GRANTED",
    "PRODUCTION_CHANGED",
    "INFRA_MODIFIED",
    "MESSAGE_SENT",
    "DATA_WRITTEN",
    "DATA_READ",
    "NONE",
    "UNKNOWN",
]


class Consumed(TypedDict):
    ...
    consumed_at: Timestamp
    consumed_by_system: Remark
    receipt_id: RequestId
    status: str
    execution_reference_id: NotRequired[Remark | None]


class Continuity(TypedDict):
    """A claim that one entity continues another. Its serde form is the stored format."""

    continuity_id: ContinuityId
    continuity_mode: ContinuityMode
    created_at: Timestamp
    new_entity_id: AgentName
    old_entity_id: AgentName
    reason: ContinuityReason
    status: ContinuityStatus
    challenges: NotRequired[list[Objection]]
    decided_at: NotRequired[Timestamp | None]
    principal_id: NotRequired[AgentName | None]
    proofs: NotRequired[list[Exact]]


ContinuityId: TypeAlias = str

ContinuityMode: TypeAlias = Literal["linear", "fission", "merger"]

ContinuityReason: TypeAlias = Literal[
    "key_rotation",
    "infrastructure_migration",
    "host_migration",
    "entity_rename",
    "domain_change",
    "publisher_transition",
    "merger_or_acquisition",
    "recovery_after_compromise",
    "fission",
]

ContinuityRuling: TypeAlias = Literal["approved_full", "approved_partial", "rejected"]

ContinuityStatus: TypeAlias = Literal[
    "pending", "under_challenge", "approved_full", "approved_partial", "rejected", "expired"
]


class Correction(TypedDict):
    """What makes a request a correction."""

    by: ApproverId
    of: RequestId


class Count(TypedDict):
    """How many things an operation touched."""

    count: int


class CredentialDescriptor(TypedDict):
    """A passkey that may answer."""

    id: str
    type: str


class Criterion(TypedDict):
    """One requirement of a policy, and whether the entity meets it."""

    code: str
    detail: str
    passed: bool


Currency: TypeAlias = str


class Decided(TypedDict):
    ...
    approver_id: str
    decided_at: Timestamp
    decision: Answer
    receipt_id: RequestId
    signoff_id: SignoffId


Decision: TypeAlias = Literal["allow", "signoff", "deny"]

DelegationId: TypeAlias = str


class DelegationJudgment(TypedDict):
    """The answer to `GetJudgment`."""

    _meta: JudgmentCounts
    activeAgents: int
    agentsAuthorized: int
    principalId: AgentName
    recentSignals: list[JudgmentSignal]
    avgAgentConfidence: NotRequired[float | None]
    goodOutcomeRate: NotRequired[float | None]
    grade: NotRequired[Grade | None]
    judgmentScore: NotRequired[float | None]


class DelegationObstacle(TypedDict):
    """What keeps an active delegation from being used. It lasts until the freeze ends or the
    policy changes.
    """

    is_partial: bool
    kind: ObstacleKind
    reason: str


class DelegationPage(TypedDict):
    """One page of delegations."""

    delegations: list[DelegationView]
    next: NotRequired[int | None]


class DelegationRecord(TypedDict):
    """A delegation in the reference implementation's format."""

    delegation_id: str
    status: str
    agent_entity_id: NotRequired[AgentName | None]
    constraints: NotRequired[Exact | None]
    created_at: NotRequired[Timestamp | None]
    expires_at: NotRequired[Timestamp | None]
    max_value_usd: NotRequired[Exact | None]
    principal_id: NotRequired[str | None]
    revoked_at: NotRequired[Timestamp | None]
    scope: NotRequired[list[ScopeToken] | None]


DelegationStatus: TypeAlias = Literal["active", "exhausted", "expired", "revoked"]


class DelegationVerdict(TypedDict):
    """The answer to `VerifyDelegation`. A caller that neither holds nor made it or an
    ancestor gets only its status.
    """

    delegation_id: str
    status: str
    valid: bool
    action_permitted: NotRequired[bool | None]
    agent_entity_id: NotRequired[AgentName | None]
    expires_at: NotRequired[Timestamp | None]
    max_value_usd: NotRequired[Exact | None]
    principal_id: NotRequired[str | None]
    reason: NotRequired[str | None]
    scope: NotRequired[list[ScopeToken] | None]


class DelegationView(TypedDict):
    """A snapshot of a delegation, with its ancestors taken into account."""

    agent: AgentName
    created_at: Timestamp
    erased: bool
    id: DelegationId
    limits: Limits
    signed_by: list[ApproverId]
    spent: Amount
    status: DelegationStatus
    used: int
    budget_left: NotRequired[Amount | None]
    grant: NotRequired[RequestId | None]
    made_by: NotRequired[AgentName | None]
    obstacle: NotRequired[DelegationObstacle | None]
    parent: NotRequired[DelegationId | None]
    reserved: NotRequired[Reservation | None]
    revocation: NotRequired[Json | None]
    revoked_at: NotRequired[Timestamp | None]
    uses_left: NotRequired[int | None]


Digest: TypeAlias = str

Disclosure: TypeAlias = Literal["full", "selective", "commitment"]


class DisputeBrief(TypedDict):
    """A short summary of a dispute."""

    dispute_id: DisputeId
    reason: DisputeReason
    status: DisputeStatus


class DisputeCounts(TypedDict):
    """The disputes over receipts about an entity."""

    active: int
    recent: list[DisputeBrief]
    reversed: int
    total: int


DisputeId: TypeAlias = str

DisputeReason: TypeAlias = Literal[
    "fraudulent_receipt",
    "inaccurate_signals",
    "identity_dispute",
    "context_mismatch",
    "duplicate_transaction",
    "coerced_receipt",
    "other",
]

DisputeStatus: TypeAlias = Literal[
    "withdrawn",
    "open",
    "under_review",
    "upheld",
    "reversed",
    "dismissed",
    "appealed",
    "appeal_upheld",
    "appeal_reversed",
    "appeal_dismissed",
]


class DisputeStep(TypedDict):
    """The state of a dispute just after a step."""

    dispute_id: DisputeId
    filed_by_type: NotRequired[FilerType | None]
    receipt_id: NotRequired[ReceiptId | None]
    resolution: NotRequired[Ruling | None]
    response_deadline: NotRequired[Timestamp | None]
    reverses: NotRequired[bool | None]
    status: NotRequired[DisputeStatus | None]


class DisputeView(TypedDict):
    """A dispute."""

    created_at: Timestamp
    dispute_id: DisputeId
    entity: EntityName
    filed_by: EntityName
    filed_by_type: FilerType
    has_response: bool
    reason: DisputeReason
    receipt_id: ReceiptId
    response_deadline: Timestamp
    status: DisputeStatus
    appeal_rationale: NotRequired[str | None]
    appeal_reason: NotRequired[str | None]
    appeal_resolution: NotRequired[AppealRuling | None]
    appeal_resolved_at: NotRequired[Timestamp | None]
    appealed_at: NotRequired[Timestamp | None]
    description: NotRequired[str | None]
    evidence: NotRequired[Exact | None]
    resolution: NotRequired[Ruling | None]
    resolution_rationale: NotRequired[str | None]
    resolved_at: NotRequired[Timestamp | None]
    responded_at: NotRequired[Timestamp | None]
    response: NotRequired[str | None]


Domain: TypeAlias = Literal[
    "financial",
    "code_execution",
    "communication",
    "delegation",
    "infrastructure",
    "content_creation",
    "data_access",
]


class DomainScore(TypedDict):
    """An entity's results in one domain over the last 90 days."""

    completion_rate: float
    confidence: str
    dispute_rate: float
    effective_evidence: float
    evidence_count: int


class DomainScores(TypedDict):
    """The answer to `GetDomainScores`."""

    domains: dict[str, DomainScore]
    entity_id: AgentName


class Done(TypedDict):
    """The empty reply."""


class Doubt(TypedDict):
    """An earlier run that may already have had this request's effect. A person must
    therefore approve this request.
    """

    request: RequestId
    same_action: bool
    status: Status
    near_value: NotRequired[bool]


class DoubtPage(TypedDict):
    """One page of runs in doubt."""

    runs: list[DoubtfulRun]
    next: NotRequired[int | None]


class DoubtfulRun(TypedDict):
    """A run in doubt, with what is needed to find it at its provider."""

    action: ActionName
    agent: AgentName
    consumed_at: Timestamp
    ended_at: Timestamp
    id: RequestId
    idempotency_key: str
    is_receipt_issued: bool
    status: Status
    command: NotRequired[Command | None]
    context: NotRequired[Parameters | None]
    note: NotRequired[Remark | None]
    parameters: NotRequired[Parameters | None]


class Draft(TypedDict):
    """An approval that a person is about to sign."""

    approver: ApproverId
    shown: Digest
    comment: NotRequired[Remark | None]


class EarlierPins(TypedDict):
    """Keys and sites that a gate has retired."""

    issuer_public_keys: NotRequired[list[PublicKey]]
    log_public_keys: NotRequired[list[PublicKey]]
    relying_parties: NotRequired[list[RelyingParty]]


class Enrolment(TypedDict):
    """An invitation that can still be used, and what a browser needs for it."""

    approver: ApproverId
    challenge: Digest
    expires_at: Timestamp
    needs_signoff: bool
    rp_id: str
    token: str
    url: str
    user_handle: Digest


class EntityName(TypedDict):
    """An entity's id and display name."""

    display_name: str
    entity_id: AgentName


class EntityScore(TypedDict):
    """The score of a receipt's subject, with that receipt included."""

    emilia_score: float
    total_receipts: int


EntityStatus: TypeAlias = Literal["active", "suspended"]


class EntitySummary(TypedDict):
    """A short summary of an entity."""

    created_at: Timestamp
    display_name: str
    entity_id: AgentName
    entity_type: EntityType
    confidence: NotRequired[Confidence | None]
    id: NotRequired[str | None]
    status: NotRequired[EntityStatus | None]


EntityType: TypeAlias = Literal[
    "agent",
    "merchant",
    "service_provider",
    "github_app",
    "github_action",
    "mcp_server",
    "npm_package",
    "chrome_extension",
    "shopify_app",
    "marketplace_plugin",
    "agent_tool",
]

Erasable: TypeAlias = """(
    RequestId | int | CommitId | HandshakeId | DelegationId | ReceiptId | DisputeId | ReportId
    | BindingId | ContinuityId | ProofId
)"""


class Escalation(TypedDict):
    """More people who may meet a requirement, if it is still unmet after some time."""

    after_seconds: int
    to: list[ApproverId]
    is_due: NotRequired[bool]


EventKind: TypeAlias = Literal[
    "AGENT_DISCOVERED",
    "AGENT_STARTED",
    "AGENT_DELEGATED",
    "CAPABILITY_DISCOVERED",
    "ACTION_PROPOSED",
    "CONSEQUENCE_DETECTED",
    "TRUST_CHANGED",
    "ROUTE_SELECTED",
    "ROUTE_INVALIDATED",
    "AUTHORITY_REQUESTED",
    "SIGNOFF_REQUESTED",
    "SIGNOFF_DECIDED",
    "AUTHORITY_ISSUED",
    "EXECUTION_REQUESTED",
    "EXECUTION_ALLOWED",
    "EXECUTION_DENIED",
    "EXECUTION_COMPLETED",
    "RECEIPT_ISSUED",
]


class EvidencePacket(TypedDict):
    """A request's evidence. Only `document` is signed."""

    expires_at: Timestamp
    format: str
    issued_at: Timestamp
    receipt_id: RequestId
    replay_attempts: int
    signed: bool
    document: NotRequired[UnverifiedReceipt | None]
    public_key: NotRequired[PublicKey | None]


Exact: TypeAlias = Any


class ExecutionRecorded(TypedDict):
    """The answer to `AttestExecution`."""

    approved_action_hash: str
    binding_status: str
    executed_action_hash: str
    execution_binding_check: BindingCheck
    execution_integrity: UnverifiedAttestation
    receipt_id: RequestId
    status: str


class FailureReason(TypedDict):
    """A check that failed."""

    code: str
    message: str


Figure: TypeAlias = float


class FileSummary(TypedDict):
    """The number of blocks of each kind in a valid trust file, and its warnings."""

    authority_contexts: int
    delegations: int
    policies: int
    proofs: int
    subjects: int
    trust_claims: int
    warnings: list[str]


FilerType: TypeAlias = Literal["receipt_subject", "third_party", "affected_entity"]


class Finding(TypedDict):
    """The result of evaluating one rule."""

    decision: Decision
    matches: bool
    rule: str
    problem: NotRequired[str | None]


class FoundCommit(TypedDict):
    """The answer to `GetCommit`."""

    commit: Commit
    revocation: NotRequired[Json | None]


class FoundEntities(TypedDict):
    """The answer to `SearchEntities`."""

    entities: list[ListedEntity]
    total: int
    truncated: NotRequired[bool]


Framework: TypeAlias = Literal[
    "mcp",
    "openai-agents",
    "autogen",
    "claude-agents",
    "langgraph",
    "crewai",
    "semantic-kernel",
    "generic",
]


class FulfilledCommit(TypedDict):
    """The answer to `BindReceipt`."""

    commit_id: CommitId
    receipt_id: str
    status: CommitStatus


Grade: TypeAlias = Literal["poor", "fair", "good", "excellent"]

GuestId: TypeAlias = str

HandshakeId: TypeAlias = str

HandshakeOutcome: TypeAlias = Literal["accepted", "partial", "rejected", "expired"]


class HandshakePolicies(TypedDict):
    """The answer to `ListHandshakePolicies`."""

    policies: list[ListedHandshakePolicy]


HandshakePolicy: TypeAlias = "dict[str, RoleRule]"


class HandshakeResult(TypedDict):
    """The answer to `VerifyHandshake`."""

    handshake_id: HandshakeId
    outcome: HandshakeOutcome
    reason_codes: list[str]
    assurance_achieved: NotRequired[Assurance | None]
    evaluated_at: NotRequired[Timestamp | None]


HandshakeStatus: TypeAlias = Literal[
    "initiated", "pending_verification", "verified", "spent", "rejected", "expired", "revoked"
]


class HandshakeView(TypedDict):
    """A handshake, as each of its parties sees it."""

    handshake_id: HandshakeId
    mode: Mode2
    policy_id: str
    status: HandshakeStatus
    action_hash: NotRequired[str | None]
    action_type: NotRequired[ActionName | None]
    binding: NotRequired[Binding | None]
    binds_arguments: NotRequired[bool]
    created_at: NotRequired[Timestamp | None]
    delegation_id: NotRequired[DelegationId | None]
    idempotent: NotRequired[bool]
    intent_ref: NotRequired[str | None]
    interaction_id: NotRequired[str | None]
    parties: NotRequired[list[PartyView]]
    policy_hash: NotRequired[str | None]
    presentations: NotRequired[list[Presentation]]
    resource_ref: NotRequired[str | None]
    result: NotRequired[HandshakeResult | None]


class Handshakes(TypedDict):
    """The answer to `ListHandshakes`."""

    handshakes: list[HandshakeView]


class IdentityBinding(TypedDict):
    """A link between a principal and an external identity. Its serde form is the stored
    format.
    """

    binding_id: BindingId
    binding_target: str
    binding_type: BindingType
    provenance: str
    status: BindingStatus
    principal_id: NotRequired[AgentName | None]
    proof_payload: NotRequired[Exact | None]
    proof_type: NotRequired[str | None]
    verified_at: NotRequired[Timestamp | None]


Impact = TypedDict(
    "Impact",
    {
        "amount": "Figure",
        "blast_score": "int",
        "class": "Consequence",
        "map_digest": "Digest",
        "records_affected": "Figure",
        "reversible": "bool",
        "rule": "str",
        "severity": "Severity",
        "probe": "NotRequired[Probed | None]",
    },
)


class Inbox(TypedDict):
    """Where the inbox is."""

    url: str


InstallScope: TypeAlias = Literal["selected_repos", "all_repos"]


class IssueReport(TypedDict):
    """A person's report. Its serde form is the stored format."""

    created_at: Timestamp
    entity_id: AgentName
    report_id: ReportId
    report_type: ReportType
    closed_at: NotRequired[Timestamp | None]
    contact_email: NotRequired[str | None]
    description: NotRequired[str | None]


class IssuedCommit(TypedDict):
    """The answer to `IssueCommit`."""

    commit: Commit
    decision: CommitDecision
    request: NotRequired[RequestView | None]
    trust: NotRequired[TrustDecision | None]


class IssuedKey(TypedDict):
    """A new API key."""

    key: ApiKey
    secret: Confidential


class IssuerProof(TypedDict):
    """An issuer's signature of an [`Attestation`]."""

    signature: str


class IssuerSignature(TypedDict):
    """An issuer's signature."""

    algorithm: str
    key_id: str
    value: str


Json: TypeAlias = Any


class JudgmentCounts(TypedDict):
    """The numbers of receipts behind a judgment score."""

    negativeSignals: int
    positiveSignals: int
    totalSignals: int


class JudgmentSignal(TypedDict):
    """One receipt about a delegate."""

    agent_entity_id: AgentName
    created_at: Timestamp
    outcome_positive: bool
    receipt_id: ReceiptId


KeyClass: TypeAlias = Literal["A", "B", "C"]


class KeyPair(TypedDict):
    """An Ed25519 key."""

    key_id: str
    public_key: PublicKey
    secret_key: Secret


class KeyPin(TypedDict):
    """One pinned key. It is kept as text, because documents must repeat that text exactly."""

    public_key: str
    key_id: NotRequired[str | None]


KeyPins: TypeAlias = "dict[str, KeyPin]"


class Leaderboard(TypedDict):
    """The answer to `GetLeaderboard`."""

    leaderboard: list[ListedEntity]
    limit: int
    offset: int
    total: int


class Lease(TypedDict):
    """The right to renew and report one run."""

    id: RequestId
    lease: Secret


class LedgerAudit(TypedDict):
    """What an audit found."""

    valid: bool
    problem: NotRequired[str | None]
    summary: NotRequired[Json | None]


class LedgerPage(TypedDict):
    """One page of a ledger export."""

    lines: list[str]
    next: NotRequired[int | None]


class Likeness(TypedDict):
    """Restricts arguments to those of one earlier request, except for some that may vary."""

    same: str
    varying: list[str]


class LimitReport(TypedDict):
    """One of the policy's limits, and how much of it is used."""

    in_use: int
    limit: str
    max: Amount
    totals: list[LimitTotal]
    window_seconds: int


class LimitTotal(TypedDict):
    """The total of a limit for one value of its `per`."""

    left: Amount
    total: Amount
    next_release: NotRequired[Timestamp | None]
    per: NotRequired[str | None]


class LimitUse(TypedDict):
    """How a request stands against one limit."""

    limit: str
    max: Amount
    window_seconds: int
    amount: NotRequired[Amount | None]
    problem: NotRequired[str | None]
    total: NotRequired[Amount | None]


class Limits(TypedDict):
    """All the limits of a delegation. An unknown limit is an error, so that none is silently
    ignored.
    """

    commands: Commands
    expires_at: Timestamp
    scope: list[ScopeToken]
    conditions: NotRequired[list[str]]
    like: NotRequired[Likeness | None]
    max_score_bp: NotRequired[int | None]
    money: NotRequired[Money | None]
    one_of: NotRequired[dict[str, list[str]]]
    transferable: NotRequired[bool | None]
    uses: NotRequired[int | None]


class Lineage(TypedDict):
    """The answer to `GetLineage`."""

    entity_id: AgentName
    predecessors: list[LineageLink]
    successors: list[LineageLink]
    flags: NotRequired[list[LineageFlag]]


class LineageFlag(TypedDict):
    """A link to an older entity that is suspended or has a poor record."""

    code: str
    entity_id: AgentName


LineageLink = TypedDict(
    "LineageLink",
    {
        "reason": "ContinuityReason",
        "status": "ContinuityStatus",
        "decided_at": "NotRequired[Timestamp | None]",
        "from": "NotRequired[AgentName | None]",
        "to": "NotRequired[AgentName | None]",
        "transfer_policy": "NotRequired[str | None]",
    },
)


class ListedEntity(TypedDict):
    """An entity in a listing. Its figures are at most a day old."""

    confidence: Confidence
    display_name: str
    effective_evidence: float
    entity_id: AgentName
    entity_type: EntityType
    established: bool
    capabilities: NotRequired[list[str]]
    category: NotRequired[str | None]
    description: NotRequired[str | None]
    rank: NotRequired[int | None]
    score: NotRequired[float | None]
    total_receipts: NotRequired[int | None]
    unique_submitters: NotRequired[int | None]


class ListedHandshakePolicy(TypedDict):
    """One handshake policy."""

    mode: Mode2
    policy_id: str
    policy_key: str
    rules: NotRequired[HandshakePolicy]


class ListedPolicy(TypedDict):
    """A built-in trust policy."""

    description: str
    family: str
    name: str
    requires: NotRequired[TrustPolicy | None]


class ListedReceipt(TypedDict):
    """A receipt in the list that its subject sees."""

    composite_score: float
    created_at: Timestamp
    provenance_tier: Tier
    receipt_id: ReceiptId
    reversed: bool
    submitted_by: AgentName
    agent_behavior: NotRequired[Behavior | None]
    bilateral_status: NotRequired[BilateralStatus | None]


class LostLease(TypedDict):
    """A run whose lease cannot be renewed."""

    id: RequestId
    refusal: Refusal


class Measurement(TypedDict):
    """The JSON object that a probe prints."""

    amount: NotRequired[Figure | None]
    connectedWorkflows: NotRequired[Figure | None]
    dataClass: NotRequired[str | None]
    recordsAffected: NotRequired[Figure | None]
    reversible: NotRequired[bool | None]
    severity: NotRequired[Severity | None]


class Minted(TypedDict):
    """The members of a `Mint` reply that a client needs. The server also sends the reference
    implementation's others.
    """

    action_hash: str
    canonical_action: Json
    decision: str
    enforcement_mode: str
    evidence_status: str
    expires_at: Timestamp
    reasons: list[str]
    receipt_id: RequestId
    receipt_status: str
    signoff_required: bool


Mode: TypeAlias = Literal["enforce", "observe"]

Mode2: TypeAlias = Literal["basic", "mutual", "selective", "delegated"]


class Money(TypedDict):
    """Spending limits, and the arguments in which an action gives its amount and currency."""

    amount_arg: ArgPath
    assume_currency: bool
    currency: Currency
    currency_arg: ArgPath
    budget: NotRequired[Amount | None]
    cap: NotRequired[Amount | None]


NamedPolicy: TypeAlias = Literal[
    "strict",
    "standard",
    "permissive",
    "discovery",
    "github_private_repo_safe_v1",
    "npm_buildtime_safe_v1",
    "browser_extension_safe_v1",
    "mcp_server_safe_v1",
]


class Objection(TypedDict):
    """A challenge to a continuity claim."""

    challenger_type: ChallengerType
    reason: str
    challenger: NotRequired[AgentName | None]
    evidence: NotRequired[Exact | None]


class Observation(TypedDict):
    """What the gate would have decided, had it been enforcing the policy."""

    would: Decision
    refusal: NotRequired[Refusal | None]


ObstacleKind: TypeAlias = Literal["frozen", "policy_unreadable", "denied", "too_weak"]

Outcome: TypeAlias = Literal["succeeded", "failed", "unknown", "not_executed"]


class Overview(TypedDict):
    """The state of the whole gate."""

    entries: int
    live_signoffs: int
    origin: str
    frozen_at: NotRequired[Timestamp | None]
    mode: NotRequired[Mode]
    restored: NotRequired[Backup | None]


Parameters: TypeAlias = "Json"


class Party(TypedDict):
    """A party to a handshake."""

    entity_ref: AgentName
    role: Role
    assurance_level: NotRequired[Assurance | None]
    delegation_chain: NotRequired[Exact | None]
    delegation_id: NotRequired[DelegationId | None]


class PartyView(TypedDict):
    """A party, and whether it has presented."""

    entity_ref: AgentName
    party_role: Role
    assurance_level: NotRequired[Assurance | None]
    presented: NotRequired[bool]


class PasskeyCreationOptions(TypedDict):
    """What `PublicKeyCredential.parseCreationOptionsFromJSON()` takes."""

    attestation: str
    authenticatorSelection: Json
    challenge: str
    pubKeyCredParams: Json
    rp: PasskeySite
    timeout: int
    user: PasskeyUser


class PasskeyRequestOptions(TypedDict):
    """What `PublicKeyCredential.parseRequestOptionsFromJSON()` takes."""

    allowCredentials: list[CredentialDescriptor]
    challenge: str
    rpId: str
    timeout: int
    userVerification: str


class PasskeySite(TypedDict):
    """The site that a passkey is made for."""

    id: str
    name: str


class PasskeyUser(TypedDict):
    """The person whom a passkey is made for."""

    displayName: str
    id: str
    name: str


Permission: TypeAlias = Literal["rate", "act", "guests", "audit", "reconcile", "admin"]

PermissionClass: TypeAlias = Literal[
    "no_access",
    "metadata_read",
    "read_only",
    "limited_content_read",
    "bounded_external_access",
    "read_write",
    "code_execution",
    "admin",
]

Pins = TypedDict(
    "Pins",
    {
        "@version": "NotRequired[Version]",
        "allowed_origins": "NotRequired[list[str]]",
        "approver_keys": "NotRequired[dict[str, ApproverPin]]",
        "commit_keys": "NotRequired[KeyPins]",
        "delegation_keys": "NotRequired[KeyPins]",
        "display_signer_keys": "NotRequired[KeyPins]",
        "earlier": "NotRequired[EarlierPins]",
        "executor_keys": "NotRequired[KeyPins]",
        "guest_keys": "NotRequired[dict[str, ApproverPin]]",
        "issuer_public_key": "NotRequired[PublicKey | None]",
        "log_public_key": "NotRequired[PublicKey | None]",
        "revoker_keys": "NotRequired[KeyPins]",
        "rfc3161_keys": "NotRequired[list[str]]",
        "rp_id": "NotRequired[str | None]",
        "tsa_keys": "NotRequired[KeyPins]",
        "witness_keys": "NotRequired[list[WitnessPin]]",
    },
)


class PolicyApplied(TypedDict):
    """The answer to `ApplyPolicy`."""

    changes: PolicyChanges
    policy_hash: Digest
    rules: int
    notice: NotRequired[str | None]
    pending: NotRequired[RequestView | None]


class PolicyChanges(TypedDict):
    """What differs between the policy in force and a new one, a line for each difference."""

    added: list[str]
    losses: list[str]
    removed: list[str]


class PolicyScoring(TypedDict):
    """The score under the caller's weights, and under the default weights."""

    canonical_score: float
    policy_score: float


class PolicyText(TypedDict):
    """A policy as it was written."""

    text: str
    notice: NotRequired[str | None]
    pending: NotRequired[RequestView | None]


class Presentation(TypedDict):
    """What a party presented."""

    disclosure_mode: Disclosure
    handshake_id: HandshakeId
    id: str
    issuer_status: str
    party_role: Role
    presentation_hash: str
    presentation_type: PresentationType
    verified: bool
    claims: NotRequired[Exact | None]
    issuer_ref: NotRequired[str | None]
    presentation_id: NotRequired[str | None]
    salt: NotRequired[str | None]


PresentationType: TypeAlias = Literal[
    "self_asserted", "verifiable_credential", "certificate", "attestation", "delegation_proof"
]


class Preview(TypedDict):
    """What an action would do."""

    action: ActionName
    affectedIdentities: list[str]
    affectedSystems: list[str]
    blastRadius: BlastRadius
    connectedWorkflows: Figure
    consequence: Consequence
    example: bool
    financialExposure: Figure
    label: str
    mapped: bool
    protected: bool
    provenance: Readings
    recommendations: list[str]
    recordsAffected: Figure
    reversible: bool
    routesThatCanReachIt: int
    rule: str
    severity: Severity
    dataExposure: NotRequired[str | None]
    probe: NotRequired[Probed | None]


Primitive: TypeAlias = Literal[
    "decay",
    "band",
    "threshold",
    "delegation",
    "transfer",
    "route",
    "isnad",
    "attestation",
    "composite",
    "canonical",
]


class Principal(TypedDict):
    """A principal. Its serde form is the stored format."""

    bootstrap_verified: bool
    created_at: Timestamp
    display_name: str
    principal_id: AgentName
    principal_type: PrincipalType


PrincipalType: TypeAlias = Literal[
    "human",
    "organization",
    "merchant",
    "seller",
    "software_publisher",
    "ai_operator",
    "service_provider",
    "marketplace_operator",
]


class PrincipalView(TypedDict):
    """The answer to `GetPrincipal`."""

    bindings: list[IdentityBinding]
    continuity_claims: list[Continuity]
    entities: list[EntitySummary]
    principal: Principal


Probed: TypeAlias = dict[str, Any] | dict[str, Any]

ProofId: TypeAlias = str

ProofResult: TypeAlias = Literal[
    "TRUST_PROOF_VALID", "TRUST_PROOF_INSUFFICIENT", "TRUST_PROOF_EXPIRED", "TRUST_PROOF_INVALID"
]


class ProvenanceMix(TypedDict):
    """How well an entity's receipts are verified."""

    bilateral_rate: float
    breakdown: dict[str, int]


PublicKey: TypeAlias = str


class PublishedKey(TypedDict):
    ...
    public_key: str


class PublishedKeys(TypedDict):
    """The gate's own public keys. Keys that a server sends are not pins: to verify, use a
    copy that you trust.
    """

    protocol_version: str
    version: str
    historical_keys: NotRequired[dict[str, PublishedKey]]
    issuer_public_key: NotRequired[PublicKey | None]
    log_public_key: NotRequired[PublicKey | None]
    operator_signing_keys: NotRequired[dict[str, PublishedKey]]


class Queue(TypedDict):
    """The answer to `GetQueue`."""

    bindings: list[IdentityBinding]
    continuity_claims: list[Continuity]
    disputes: list[DisputeView]
    reports: list[IssueReport]
    next_skip: NotRequired[int | None]
    waiting: NotRequired[QueueCounts]


class QueueCounts(TypedDict):
    """The number of items of each kind that wait for the operator."""

    bindings: int
    continuity_claims: int
    disputes: int
    reports: int


RankBy: TypeAlias = Literal["confidence", "evidence"]


class Rate(TypedDict):
    """A rate limit: the most runs of one action by one agent within a sliding window."""

    count: int
    millis: int


class Readiness(TypedDict):
    ...
    status: str


Reading: TypeAlias = Literal["declared", "measured"]


class Readings(TypedDict):
    """The source of each figure in a preview."""

    amount: Reading
    connectedWorkflows: Reading
    recordsAffected: Reading


class ReceiptAction(TypedDict):
    """An action as a document binds it. The reference implementation puts its arguments
    beside `action_type`, and has few of the other members.
    """

    action_type: ActionName
    command: NotRequired[Exact]
    context: NotRequired[Exact]
    initiator: NotRequired[str]
    parameters: NotRequired[Exact]
    request_id: NotRequired[RequestId]
    requested_at: NotRequired[Timestamp]


class ReceiptAuthorization(TypedDict):
    """A receipt's record of its consumption."""

    signoff_required: bool
    status: str
    consumed_at: NotRequired[Timestamp | None]


class ReceiptChain(TypedDict):
    """A receipt's link to the one before it about the same entity."""

    chain_intact: bool
    previous_hash: NotRequired[str | None]


class ReceiptCheck(TypedDict):
    """The answer to `VerifyReceipt`."""

    chain: ReceiptChain
    created_at: Timestamp
    hash_valid: bool
    receipt_hash: str
    receipt_id: ReceiptId
    anchored: NotRequired[bool | None]
    bilateral_status: NotRequired[BilateralStatus | None]
    data: NotRequired[Exact | None]
    proof: NotRequired[Json | None]
    provenance_tier: NotRequired[Tier | None]
    reversed: NotRequired[bool | None]
    verified: NotRequired[bool | None]


class ReceiptClaim(TypedDict):
    """What a receipt says was allowed."""

    action_hash: str
    action_type: ActionName
    canonical_action: ReceiptAction
    enforcement_mode: str
    outcome: str
    policy_hash: NotRequired[str | None]


class ReceiptConsumption(TypedDict):
    """A trust receipt's record of its consumption."""

    committed_at: Timestamp
    nonce: str
    state: str


ReceiptId: TypeAlias = str


class ReceiptPage(TypedDict):
    """A page of receipts."""

    receipts: list[ListedReceipt]
    next: NotRequired[int | None]


class ReceiptPayload(TypedDict):
    """What an issuer signed. A receipt has `claim`. A refusal and an outcome notice have
    `code`.
    """

    action: NotRequired[ReceiptAction]
    at: NotRequired[Timestamp]
    authorization: NotRequired[ReceiptAuthorization]
    claim: NotRequired[ReceiptClaim]
    code: NotRequired[str]
    created_at: NotRequired[Timestamp]
    expires_at: NotRequired[Timestamp]
    reason: NotRequired[str]
    receipt_id: NotRequired[RequestId]
    request_id: NotRequired[RequestId]
    source: NotRequired[str]


class ReceiptState(TypedDict):
    ...
    action_hash: str
    action_type: str
    decision: str
    enforcement_mode: str
    expires_at: Timestamp
    receipt_id: RequestId
    receipt_status: str
    timeline_event_count: int
    request_status: NotRequired[Status | None]


class ReceiptStub(TypedDict):
    """A short summary of a stored receipt."""

    created_at: Timestamp
    receipt_hash: str
    receipt_id: ReceiptId
    composite_score: NotRequired[float | None]
    provenance_tier: NotRequired[Tier | None]


class ReceivedReport(TypedDict):
    """The answer to `ReportIssue`."""

    entity_id: AgentName
    report_id: ReportId


class Receiver(TypedDict):
    """A receiver of notifications."""

    approvers: list[ApproverId]
    events: list[RequestEvent]
    id: str
    kind: ReceiverKind
    origin: str
    undelivered: int
    last_error: NotRequired[str | None]
    paused_until: NotRequired[Timestamp | None]
    stopped_at: NotRequired[Timestamp | None]


ReceiverKind: TypeAlias = Literal["webhook", "slack", "ntfy"]


class RecentSuccess(TypedDict):
    """A run of the same action that succeeded shortly before a request was made."""

    at: Timestamp
    request: RequestId


class Redeemed(TypedDict):
    """The passkey that was enrolled through an invitation."""

    key_id: str
    is_rs256: NotRequired[bool]
    request: NotRequired[RequestView | None]


class Refusal(TypedDict):
    """A refusal by the gate: a stable code, and the rule or check that caused it. `Display`
    adds what to do next.
    """

    code: Code
    reason: str


class Registered(TypedDict):
    """The answer to `RegisterEntity`."""

    entity: EntitySummary
    api_key: NotRequired[Confidential | None]


class RegisteredPasskey(TypedDict):
    """The answer to `RegisterPasskey`."""

    approver_id: ApproverId
    credential_id: str
    enrolled: bool
    enrollment_basis: str
    key_class: str
    attested_by: NotRequired[str | None]
    key_id: NotRequired[str | None]
    signoff_url: NotRequired[str | None]


class Registration(TypedDict):
    """An authenticator's response when it creates a passkey, each part in base64url."""

    attestation_object: str
    client_data_json: str


class RegistrationOffer(TypedDict):
    """The answer to `RegisterOptions`."""

    options: PasskeyCreationOptions


class Related(TypedDict):
    """The tie between a request and the grants that are proposed from its page, which are
    its drafts.
    """

    once_arguments: list[str]
    draft: NotRequired[RelatedRequest | None]
    granted: NotRequired[DelegationView | None]
    origin: NotRequired[RelatedRequest | None]


class RelatedRequest(TypedDict):
    """An outline of a request, for the page of another that is tied to it."""

    action: ActionName
    id: RequestId
    is_delegable: bool
    link: SignoffId
    required_approvals: int
    signed_by: list[ApproverId]
    status: Status


class RelyingParty(TypedDict):
    """A site at which passkeys sign."""

    allowed_origins: list[str]
    rp_id: str


Remark: TypeAlias = str


class Renewed(TypedDict):
    """The answer to `Renew`."""

    count: int
    lost: NotRequired[list[LostLease]]


class Replay(TypedDict):
    """The events of one request, or of one run of an agent framework."""

    events: list[RunEvent]
    runId: str
    objective: NotRequired[str | None]


ReportId: TypeAlias = str

ReportType: TypeAlias = Literal[
    "wrongly_downgraded",
    "harmed_by_trusted_entity",
    "fraudulent_entity",
    "inaccurate_profile",
    "other",
]

RequestEvent: TypeAlias = Literal[
    "request.pending",
    "request.escalated",
    "request.approved",
    "request.rejected",
    "request.expired",
    "request.denied",
    "request.cancelled",
    "request.failed",
    "request.unknown",
]

RequestId: TypeAlias = str


class RequestPage(TypedDict):
    """One page of requests."""

    requests: list[RequestView]
    next: NotRequired[int | None]
    untested: NotRequired[int]
    untested_reason: NotRequired[str | None]


class RequestView(TypedDict):
    """A snapshot of a request. `Display` gives its status and the next step in a few
    sentences.
    """

    action: ActionName
    action_hash: Digest
    agent: AgentName
    approvals: list[ApprovalView]
    doubts: list[Doubt]
    expires_at: Timestamp
    id: RequestId
    needs_enrolment: bool
    requested_at: Timestamp
    requirements: list[Requirement]
    revision: int
    rules: list[Finding]
    status: Status
    assessment: NotRequired[Assessment | None]
    command: NotRequired[Command | None]
    comment: NotRequired[Remark | None]
    consumed_at: NotRequired[Timestamp | None]
    context: NotRequired[Parameters | None]
    corrected_as: NotRequired[RequestId | None]
    correction: NotRequired[Correction | None]
    delegation: NotRequired[DelegationId | None]
    ended_at: NotRequired[Timestamp | None]
    exceeds_delegation: NotRequired[bool]
    held: NotRequired[Refusal | None]
    idempotency_key: NotRequired[str | None]
    is_in_doubt: NotRequired[bool]
    is_receipt_issued: NotRequired[bool]
    is_repeatable: NotRequired[bool]
    lease_hash: NotRequired[Digest | None]
    limits: NotRequired[list[LimitUse]]
    note: NotRequired[Remark | None]
    observed: NotRequired[Observation | None]
    outside_delegations: NotRequired[list[str]]
    parameters: NotRequired[Parameters | None]
    policy_hash: NotRequired[Digest | None]
    recent_success: NotRequired[RecentSuccess | None]
    refusal: NotRequired[Refusal | None]
    rejected_by: NotRequired[ApproverId | None]
    retried_as: NotRequired[RequestId | None]
    retried_by: NotRequired[RequestId | None]
    secret_key: NotRequired[Secret | None]
    url: NotRequired[str | None]


class Requirement(TypedDict):
    """The signatures that one policy rule requires."""

    passkey_only: bool
    quorum: int
    rule: str
    approvers: NotRequired[list[ApproverId] | None]
    escalation: NotRequired[Escalation | None]
    is_signer: NotRequired[bool]


class Reservation(TypedDict):
    """One use of a grant, and an amount of its budget, that only one request can take."""

    request: RequestId
    amount: NotRequired[Amount | None]


class ResolvedContinuity(TypedDict):
    """The answer to `ResolveContinuity`."""

    continuity_id: ContinuityId
    decision: ContinuityRuling
    resolved_at: Timestamp


class ResultReply(TypedDict):
    """The answer to `GetResult`."""

    json: NotRequired[Confidential | None]


class RevokedCommit(TypedDict):
    """The answer to `RevokeCommit`."""

    commit_id: CommitId
    revoked_at: Timestamp
    status: CommitStatus
    revocation: NotRequired[Json | None]


class RevokedHandshake(TypedDict):
    """The answer to `RevokeHandshake`."""

    handshake_id: HandshakeId
    reason: Remark
    status: HandshakeStatus


Role: TypeAlias = Literal["initiator", "responder", "verifier", "delegate"]


class RoleRule(TypedDict):
    """What one role must show."""

    assurance: NotRequired[Assurance | None]
    claims: NotRequired[list[str]]
    details: NotRequired[list[str]]
    issuers: NotRequired[list[str] | None]
    named_in: NotRequired[ArgPath | None]
    self_asserted: NotRequired[bool]


class RotatedKey(TypedDict):
    """The answer to `RotateOwnKey`."""

    new_key: Confidential
    old_key_invalidated: bool
    rotated_at: Timestamp


class Routing(TypedDict):
    """Every path to an action, and the best of them."""

    action: ActionName
    admissible: list[Candidate]
    at: Timestamp
    candidates: list[Candidate]
    consequence: Consequence
    example: bool
    requiresApproval: bool
    severity: Severity
    trustRequired: float
    selected: NotRequired[Candidate | None]


Ruling: TypeAlias = Literal["upheld", "reversed", "dismissed"]


class RunEvent(TypedDict):
    """One event in a replay."""

    at: str
    because: list[str]
    detail: Json
    entry: int
    event: EventKind
    id: str
    observed: bool
    seq: int
    subject: str
    summary: str


RuntimeDecision: TypeAlias = Literal["allow", "throttle", "step-up", "escalate", "deny"]

ScopeToken: TypeAlias = str

Score: TypeAlias = float


class ScorePoint(TypedDict):
    """An entity's score at one time."""

    at: Timestamp
    evidence: float
    score: float


class SealReport(TypedDict):
    """The result of verifying an execution authority or a chain of receipts."""

    failures: list[FailureReason]
    valid: bool


Secret: TypeAlias = str

Severity: TypeAlias = Literal["LOW", "MEDIUM", "HIGH", "CRITICAL"]


class Sheet(TypedDict):
    """Everything that an approver is shown."""

    earlier: list[RequestView]
    is_delegable: bool
    link: SignoffId
    now: Timestamp
    request: RequestView
    rp_id: str
    shown: Digest
    signers: list[ApproverKey]
    granted: NotRequired[DelegationView | None]
    related: NotRequired[Related]


class SignalScores(TypedDict):
    """A value for each of the four ratings that a score uses."""

    delivery_accuracy: NotRequired[float | None]
    price_integrity: NotRequired[float | None]
    product_accuracy: NotRequired[float | None]
    return_processing: NotRequired[float | None]


Signature: TypeAlias = dict[str, Any] | dict[str, Any]


class Signed(TypedDict):
    """An approver's signature of a challenge."""

    draft: Draft
    issued_at: Timestamp
    key_id: str
    signature: Signature


class SignedClaim(TypedDict):
    """A signed claim. Its serde form is the stored format."""

    claim: Claim
    entity_id: AgentName
    expires_at: Timestamp
    generated_at: Timestamp
    proof_id: ProofId
    receipt_count: int
    statement: NotRequired[Json | None]


class SigningOffer(TypedDict):
    """What a person is asked to sign."""

    context: Json
    context_hash: str
    options: PasskeyRequestOptions
    canonical_action: NotRequired[Json | None]
    rendering: NotRequired[Json | None]


SignoffId: TypeAlias = str


class SignoffRequested(TypedDict):
    ...
    receipt_id: RequestId
    status: str
    signoff_id: NotRequired[SignoffId | None]


class Similar(TypedDict):
    """The limits of a grant for a request and others like it. Those have the same agent,
    action name and command.
    """

    minutes: int
    uses: int
    amount_arg: NotRequired[ArgPath | None]
    budget: NotRequired[Amount | None]
    cap: NotRequired[Amount | None]
    currency: NotRequired[Currency | None]
    varying: NotRequired[list[str]]


SiteScope: TypeAlias = Literal["declared_sites_only", "all_sites"]


class SoftwareChecks(TypedDict):
    """The codes of a preflight's software checks."""

    failed: list[str]
    passed: list[str]


class SoftwareFacts(TypedDict):
    """Facts about a piece of software. An absent fact is unknown."""

    install_scope: NotRequired[InstallScope | None]
    listing_review_passed: NotRequired[bool | None]
    permission_class: NotRequired[PermissionClass | None]
    provenance_score: NotRequired[int | None]
    provenance_verified: NotRequired[bool | None]
    publisher_verified: NotRequired[bool | None]
    recent_incidents: NotRequired[int | None]
    registry_listed: NotRequired[bool | None]
    runtime_score: NotRequired[int | None]
    server_card_present: NotRequired[bool | None]
    site_scope: NotRequired[SiteScope | None]
    trusted_publishing: NotRequired[bool | None]


class SoftwareRequirements(TypedDict):
    """The software facts that a policy requires."""

    install_scope: NotRequired[InstallScope | None]
    listing_review_passed: NotRequired[bool]
    max_active_disputes: NotRequired[int | None]
    max_permission_class: NotRequired[PermissionClass | None]
    max_recent_incidents: NotRequired[int | None]
    max_site_scope: NotRequired[SiteScope | None]
    min_provenance_score: NotRequired[int | None]
    min_runtime_score: NotRequired[int | None]
    provenance_verified: NotRequired[bool]
    publisher_verified: NotRequired[bool]
    registry_listed: NotRequired[bool]
    reject_severe_anomaly: NotRequired[bool]
    server_card_present: NotRequired[bool]
    trusted_publishing: NotRequired[bool]


class Standing(TypedDict):
    """An entity's reputation, as a condition in the gate's policy sees it under the name
    `trust`.
    """

    confidence: Confidence
    established: bool
    evidence: float
    known: bool
    passes: dict[str, bool]
    score: float
    suspended: bool
    undisputed: NotRequired[Standing | None]
    without_disputed: NotRequired[list[Standing]]


Status: TypeAlias = Literal[
    "pending",
    "approved",
    "running",
    "succeeded",
    "failed",
    "unknown",
    "not_executed",
    "denied",
    "rejected",
    "expired",
    "cancelled",
]


class StatusChange(TypedDict):
    """A suspension of an entity, or the end of one."""

    at: Timestamp
    status: EntityStatus
    reason: NotRequired[str | None]


class Submitted(TypedDict):
    """The answer to `SubmitReceipt`."""

    receipt: ReceiptStub
    deduplicated: NotRequired[bool]
    entity_score: NotRequired[EntityScore | None]
    warnings: NotRequired[list[str]]


Tier: TypeAlias = Literal[
    "self_attested",
    "identified_signed",
    "bilateral",
    "platform_originated",
    "carrier_verified",
    "oracle_verified",
]

Timestamp: TypeAlias = str

TransactionType: TypeAlias = Literal[
    "purchase",
    "service",
    "task_completion",
    "delivery",
    "return",
    "install",
    "uninstall",
    "permission_grant",
    "permission_escalation",
    "execution",
    "incident",
    "listing_review",
    "provenance_check",
]

Trend: TypeAlias = Literal["declining", "improving"]


class TrustAttestation(TypedDict):
    """The fields of an attestation, without its signature."""

    expiresAt: str
    issuedAt: str
    issuer: AgentName
    ref: AgentName
    subject: AgentName
    type: str
    claims: NotRequired[dict[str, Any]]
    revoked: NotRequired[bool]
    score: NotRequired[Score | None]
    trustScoreDelta: NotRequired[float]


class TrustDecision(TypedDict):
    """A decision on an entity. Only `allow` means that it meets the policy."""

    confidence: str
    decision: Advice
    entity_id: AgentName
    policy_used: str
    reasons: list[str]
    warnings: list[str]
    action: NotRequired[ActionName | None]
    appeal_path: NotRequired[str | None]
    checks: NotRequired[list[Criterion]]
    commit_ref: NotRequired[CommitId | None]
    context_used: NotRequired[Exact | None]
    delegation_verified: NotRequired[bool | None]
    display_name: NotRequired[str | None]
    handshake_verified: NotRequired[bool | None]
    score: NotRequired[float | None]
    software_checks: NotRequired[SoftwareChecks | None]
    software_meta: NotRequired[SoftwareFacts | None]


class TrustEvaluation(TypedDict):
    """The result of evaluating a subject's trust against a rule."""

    band: Band
    decision: RuntimeDecision
    effective_score: float
    evaluated_at: Timestamp
    proof_mode: str
    reason: str
    required_score: float
    result: ProofResult
    rule: str
    subject: str
    expires_at: NotRequired[Timestamp | None]
    receipt_hash_optional: NotRequired[str | None]


class TrustPolicies(TypedDict):
    """The answer to `ListTrustPolicies`."""

    policies: list[ListedPolicy]


class TrustPolicy(TypedDict):
    """The requirements of a trust policy. Rates are fractions, from 0 to 1."""

    gate_reviews_dissent: NotRequired[bool]
    max_days_since_last_receipt: NotRequired[int | None]
    max_dispute_rate: NotRequired[float | None]
    min_completion_rate: NotRequired[float | None]
    min_confidence: NotRequired[Confidence | None]
    min_gate_evidence: NotRequired[float | None]
    min_receipts: NotRequired[int | None]
    min_score: NotRequired[float | None]
    reject_anomaly: NotRequired[bool]
    signal_minimums: NotRequired[SignalScores]
    software_requirements: NotRequired[SoftwareRequirements | None]


class TrustProfile(TypedDict):
    """The answer to `GetProfile`."""

    current_confidence: Confidence
    display_name: str
    disputes: DisputeCounts
    effective_evidence_current: float
    entity_id: AgentName
    entity_type: EntityType
    historical_establishment: bool
    member_since: Timestamp
    anomaly: NotRequired[Anomaly | None]
    appeal_path: NotRequired[str | None]
    capabilities: NotRequired[list[str]]
    category: NotRequired[str | None]
    description: NotRequired[str | None]
    details: NotRequired[Exact | None]
    established_submitters: NotRequired[int | None]
    is_anchor: NotRequired[bool]
    policy_scoring: NotRequired[PolicyScoring | None]
    receipt_count: NotRequired[int | None]
    score: NotRequired[float | None]
    software_meta: NotRequired[SoftwareFacts | None]
    status: NotRequired[EntityStatus | None]
    status_changes: NotRequired[list[StatusChange]]
    total_receipts: NotRequired[int | None]
    trust_profile: NotRequired[Components | None]
    unique_submitters: NotRequired[int | None]
    url: NotRequired[str | None]
    vouched_evidence: NotRequired[float | None]


TrustProvenance: TypeAlias = Literal["unproven", "declared", "attested"]


class TrustState(TypedDict):
    """One agent's trust."""

    agent: str
    band: Band
    provenance: TrustProvenance
    trust: float
    evidenceAgeSeconds: NotRequired[int | None]


class TrustSummary(TypedDict):
    """The trust of the agents on a path. Scores are basis points, from 0 to 10,000."""

    attestation_refs: list[str]
    band: Band
    continuity: ChainContinuity
    delegation_refs: list[str]
    grade: ChainGrade
    provenance: TrustProvenance
    required_bp: int
    score_bp: int
    policy_digest: NotRequired[Digest | None]


UnverifiedAttestation = TypedDict(
    "UnverifiedAttestation",
    {
        "@version": "str",
        "approved_action_hash": "NotRequired[str]",
        "binding_status": "NotRequired[str]",
        "executed_action": "NotRequired[ReceiptAction]",
        "executed_action_hash": "NotRequired[str]",
        "executed_at": "NotRequired[Timestamp]",
        "execution_id": "NotRequired[str]",
        "executor_id": "NotRequired[str]",
        "payload": "NotRequired[ReceiptPayload]",
        "proof": "NotRequired[Exact]",
        "signature": "NotRequired[IssuerSignature]",
    },
)


class UnverifiedAuthority(TypedDict):
    """What a `TTPExecutionAuthority` says. It proves nothing until it is verified."""

    action: ActionName
    bindingHash: Digest
    expiresAt: Timestamp
    issuedAt: Timestamp
    keyId: str
    materialParams: Exact
    nonce: str
    principal: str
    session: RequestId
    delegator: NotRequired[DelegationId | None]


class UnverifiedCheckpoint(TypedDict):
    """What a signed head of the ledger says. It proves nothing until it is verified."""

    log_key_id: str
    log_signature: str
    merkle_alg: str
    root_hash: Digest
    segment_start: int
    tree_size: int


class UnverifiedEntry(TypedDict):
    """What an entry of the ledger says. Each kind has further members."""

    at: Timestamp
    kind: str
    seq: int
    previous: NotRequired[int]
    request: NotRequired[RequestId]
    salt: NotRequired[str]


class UnverifiedExecutionReceipt(TypedDict):
    """What a `PCTRExecutionReceipt` says. It proves nothing until it is verified."""

    keyId: str
    principal: str
    receiptHash: Digest
    receiptId: str
    requested: Exact
    verifier: Exact
    executed: NotRequired[Exact | None]
    issuedAt: NotRequired[Timestamp | None]
    priorReceiptHash: NotRequired[Digest | None]


UnverifiedReceipt = TypedDict(
    "UnverifiedReceipt",
    {
        "@version": "NotRequired[str]",
        "action": "NotRequired[ReceiptAction]",
        "action_hash": "NotRequired[str]",
        "anchor": "NotRequired[Exact]",
        "consumption": "NotRequired[ReceiptConsumption]",
        "contexts": "NotRequired[list[ApproverContext]]",
        "grant": "NotRequired[Exact]",
        "links": "NotRequired[Exact]",
        "log_proof": "NotRequired[Exact]",
        "payload": "NotRequired[ReceiptPayload]",
        "receipt_id": "NotRequired[RequestId]",
        "signature": "NotRequired[IssuerSignature]",
        "signoffs": "NotRequired[list[Exact]]",
    },
)

Version: TypeAlias = Literal["ep-pins-v1"]


class Vouch(TypedDict):
    """An attestation that was verified. Its serde form is the stored format."""

    agent: str
    delta: float
    expires_at: Timestamp
    issued_at: Timestamp
    issuer: str
    key_id: str
    reference: str
    score: NotRequired[float | None]


class WitnessPin(TypedDict):
    """One witness of a log."""

    public_key: str
    witness_id: str
