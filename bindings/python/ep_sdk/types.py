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
    """An action's name, its arguments, and the command that carries it out if it is one."""

    args: Exact
    name: ActionName
    command: NotRequired[Command | None]


ActionName: TypeAlias = str


class AddedReceiver(TypedDict):
    """A new receiver."""

    id: str
    secret: NotRequired[Confidential | None]


Address: TypeAlias = str


class Administered(TypedDict):
    """What became of a change."""

    pending: NotRequired[RequestView | None]


class Admission(TypedDict):
    """The answer to `Begin`."""

    granted: bool
    request: RequestView


AgentName: TypeAlias = str

Answer: TypeAlias = Literal["approved", "rejected"]


class ApiKey(TypedDict):
    """An API key, less its secret."""

    created_at: Timestamp
    id: str
    name: AgentName
    permissions: list[Permission]
    revoked_at: NotRequired[Timestamp | None]


class ApprovalView(TypedDict):
    """One person's signature."""

    approver: ApproverId
    key_class: KeyClass
    signed_at: Timestamp
    comment: NotRequired[Remark | None]


ApproverId: TypeAlias = str


class ApproverKey(TypedDict):
    """One enrolled key. A person may hold several."""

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


Assurance: TypeAlias = Literal["low", "medium", "substantial", "high"]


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


class Bounds(TypedDict):
    """The limits that are asked for. A child takes whatever it leaves out from its parent."""

    amount_arg: NotRequired[ArgPath | None]
    assume_currency: NotRequired[bool | None]
    budget: NotRequired[Amount | None]
    cap: NotRequired[Amount | None]
    commands: NotRequired[Commands | None]
    currency: NotRequired[Currency | None]
    currency_arg: NotRequired[ArgPath | None]
    expires_at: NotRequired[Timestamp | None]
    scope: NotRequired[list[ScopeToken]]
    uses: NotRequired[int | None]
    when: NotRequired[str | None]


class BrowserCredential(TypedDict):
    """What `PublicKeyCredential.toJSON()` gives."""

    id: str
    response: Json


class Challenge(TypedDict):
    """What to sign. Nothing is stored: any process of the gate can check the answer."""

    context: Json
    digest: Digest
    issued_at: Timestamp


Code: TypeAlias = Literal[
    "pending",
    "policy_denied",
    "policy_unreadable",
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
    "wrong_status",
    "not_eligible",
    "terms_changed",
    "challenge_expired",
    "signature_invalid",
    "invite_invalid",
    "key_exists",
    "too_many_open",
    "scope_escalation",
    "handshake_required",
    "erased",
]


class Command(TypedDict):
    """A program to run, and where."""

    argv: list[str]
    cwd: str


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


Confidential: TypeAlias = str


class Consumed(TypedDict):
    ...
    consumed_at: Timestamp
    consumed_by_system: Remark
    receipt_id: RequestId
    status: str
    execution_reference_id: NotRequired[Remark | None]


class Count(TypedDict):
    """How many things an operation touched."""

    count: int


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


class DelegationPage(TypedDict):
    """Some delegations."""

    delegations: list[DelegationView]
    next: NotRequired[int | None]


class DelegationRecord(TypedDict):
    """A delegation in upstream's terms."""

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
    """The answer to `VerifyDelegation`. Only those whom the delegation concerns get more
    than its status.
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
    """A delegation at one moment, with its ancestors taken into account."""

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
    parent: NotRequired[DelegationId | None]
    revocation: NotRequired[Json | None]
    revoked_at: NotRequired[Timestamp | None]
    uses_left: NotRequired[int | None]


Digest: TypeAlias = str

Disclosure: TypeAlias = Literal["full", "selective", "commitment"]


class Done(TypedDict):
    """The reply of an operation that has nothing to add."""


class Doubt(TypedDict):
    """An earlier run that may have had its effect, so that a person must decide on this one."""

    request: RequestId
    same_action: bool
    status: Status


class Draft(TypedDict):
    """A person's intent to sign."""

    approver: ApproverId
    shown: Digest
    comment: NotRequired[Remark | None]


class EarlierPins(TypedDict):
    """Keys and sites that a gate no longer uses."""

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


Erasable: TypeAlias = "RequestId | int"

Exact: TypeAlias = Any


class Finding(TypedDict):
    """How one rule fared."""

    decision: Decision
    matches: bool
    rule: str
    problem: NotRequired[str | None]


class FoundCommit(TypedDict):
    """The answer to `GetCommit`."""

    commit: Commit
    revocation: NotRequired[Json | None]


class FulfilledCommit(TypedDict):
    """The answer to `BindReceipt`."""

    commit_id: CommitId
    receipt_id: str
    status: CommitStatus


HandshakeId: TypeAlias = str

HandshakeOutcome: TypeAlias = Literal["accepted", "partial", "rejected", "expired"]


class HandshakePolicies(TypedDict):
    """The answer to `ListHandshakePolicies`."""

    policies: list[NamedPolicy]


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
    mode: Mode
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


class Inbox(TypedDict):
    """Where the inbox is."""

    url: str


class IssuedCommit(TypedDict):
    """The answer to `IssueCommit`."""

    commit: Commit
    decision: CommitDecision
    request: NotRequired[RequestView | None]


class IssuedKey(TypedDict):
    """A new API key."""

    key: ApiKey
    secret: Confidential


class IssuerProof(TypedDict):
    """An issuer's signature of an [`Attestation`]."""

    signature: str


Json: TypeAlias = Any

KeyClass: TypeAlias = Literal["A", "B", "C"]


class KeyPair(TypedDict):
    """An Ed25519 key."""

    key_id: str
    public_key: PublicKey
    secret_key: Secret


class KeyPin(TypedDict):
    """One pinned key. It is kept as text, because documents must repeat it letter for
    letter.
    """

    public_key: str
    key_id: NotRequired[str | None]


KeyPins: TypeAlias = "dict[str, KeyPin]"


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
    """Some lines of an export."""

    lines: list[str]
    next: NotRequired[int | None]


class Likeness(TypedDict):
    """Arguments like those of one request."""

    same: str
    varying: list[str]


class Limits(TypedDict):
    """All that bounds a delegation. A limit that this version does not know is an error,
    never passed over.
    """

    commands: Commands
    expires_at: Timestamp
    scope: list[ScopeToken]
    conditions: NotRequired[list[str]]
    like: NotRequired[Likeness | None]
    money: NotRequired[Money | None]
    uses: NotRequired[int | None]


class Minted(TypedDict):
    """What a client needs of a mint's reply. The server adds upstream's other members."""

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


Mode: TypeAlias = Literal["basic", "mutual", "selective", "delegated"]


class Money(TypedDict):
    """How much may be spent, and where an action says how much it spends."""

    amount_arg: ArgPath
    assume_currency: bool
    currency: Currency
    currency_arg: ArgPath
    budget: NotRequired[Amount | None]
    cap: NotRequired[Amount | None]


class NamedPolicy(TypedDict):
    """One handshake policy."""

    mode: Mode
    policy_id: str
    policy_key: str
    rules: NotRequired[HandshakePolicy]


Outcome: TypeAlias = Literal["succeeded", "failed", "unknown", "not_executed"]


class Overview(TypedDict):
    """The state of the whole gate."""

    entries: int
    live_signoffs: int
    origin: str
    frozen_at: NotRequired[Timestamp | None]


Parameters: TypeAlias = "Json"


class Party(TypedDict):
    """One who takes part."""

    entity_ref: AgentName
    role: Role
    assurance_level: NotRequired[Assurance | None]
    delegation_id: NotRequired[DelegationId | None]


class PartyView(TypedDict):
    """One who takes part, and whether it has presented."""

    entity_ref: AgentName
    party_role: Role
    assurance_level: NotRequired[Assurance | None]
    presented: NotRequired[bool]


Permission: TypeAlias = Literal["act", "audit", "admin"]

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
        "issuer_public_key": "NotRequired[PublicKey | None]",
        "log_public_key": "NotRequired[PublicKey | None]",
        "revoker_keys": "NotRequired[KeyPins]",
        "rfc3161_keys": "NotRequired[list[str]]",
        "rp_id": "NotRequired[str | None]",
        "tsa_keys": "NotRequired[KeyPins]",
        "witness_keys": "NotRequired[list[WitnessPin]]",
    },
)


class PolicyText(TypedDict):
    """A policy as it was written."""

    text: str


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

PublicKey: TypeAlias = str


class Readiness(TypedDict):
    ...
    status: str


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


class Receiver(TypedDict):
    """A receiver of notifications."""

    id: str
    kind: ReceiverKind
    origin: str
    undelivered: int


ReceiverKind: TypeAlias = Literal["webhook", "slack"]


class Redeemed(TypedDict):
    """The passkey that an invitation brought."""

    key_id: str
    request: NotRequired[RequestView | None]


class Refusal(TypedDict):
    """The gate's "no": a stable code, and the rule or check behind it. `Display` adds what
    to do next.
    """

    code: Code
    reason: str


class Registration(TypedDict):
    """An authenticator's answer when it makes a passkey, each part in base64url."""

    attestation_object: str
    client_data_json: str


class RelyingParty(TypedDict):
    """A site at which passkeys sign."""

    allowed_origins: list[str]
    rp_id: str


Remark: TypeAlias = str

RequestId: TypeAlias = str


class RequestPage(TypedDict):
    """Some requests."""

    requests: list[RequestView]
    next: NotRequired[int | None]


class RequestView(TypedDict):
    """A request at one moment. `Display` says in a few sentences where it stands and what to
    do.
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
    command: NotRequired[Command | None]
    comment: NotRequired[Remark | None]
    consumed_at: NotRequired[Timestamp | None]
    delegation: NotRequired[DelegationId | None]
    note: NotRequired[Remark | None]
    outside_delegations: NotRequired[list[str]]
    parameters: NotRequired[Parameters | None]
    policy_hash: NotRequired[Digest | None]
    refusal: NotRequired[Refusal | None]
    secret_key: NotRequired[Secret | None]
    url: NotRequired[str | None]


class Requirement(TypedDict):
    """The signatures that one rule asks for."""

    passkey_only: bool
    quorum: int
    rule: str
    approvers: NotRequired[list[ApproverId] | None]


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


ScopeToken: TypeAlias = str

Secret: TypeAlias = str


class Sheet(TypedDict):
    """All that an approver is shown."""

    earlier: list[RequestView]
    is_delegable: bool
    link: SignoffId
    now: Timestamp
    request: RequestView
    rp_id: str
    shown: Digest
    signers: list[ApproverKey]
    granted: NotRequired[DelegationView | None]


Signature: TypeAlias = dict[str, Any] | dict[str, Any]


class Signed(TypedDict):
    """The answer to a challenge."""

    draft: Draft
    issued_at: Timestamp
    key_id: str
    signature: Signature


SignoffId: TypeAlias = str


class SignoffRequested(TypedDict):
    ...
    receipt_id: RequestId
    status: str
    signoff_id: NotRequired[SignoffId | None]


class Similar(TypedDict):
    """How far "others like it" goes. They have the same agent, name and command as the
    request.
    """

    minutes: int
    uses: int
    amount_arg: NotRequired[ArgPath | None]
    budget: NotRequired[Amount | None]
    cap: NotRequired[Amount | None]
    currency: NotRequired[Currency | None]
    varying: NotRequired[list[str]]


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

Timestamp: TypeAlias = str

Version: TypeAlias = Literal["ep-pins-v1"]


class WitnessPin(TypedDict):
    """One witness of a log."""

    public_key: str
    witness_id: str
