// Written by scripts/generate from the table of operations. Do not edit.

/** An action's name, its arguments, and the command that carries it out if it is one. */
export type Action = {
  args: Exact;
  name: ActionName;
  command?: Command | null;
};

export type ActionName = string;

/** A new receiver. */
export type AddedReceiver = {
  /** Its id. */
  id: string;
  /** For a webhook, the `whsec_` secret that verifies it. It is never shown again. */
  secret?: Confidential | null;
};

export type Address = string;

/** What became of a change. */
export type Administered = {
  /** The request whose signing will make it. `null` if it was made. */
  pending?: RequestView | null;
};

/** The answer to `Begin`. */
export type Admission = {
  /** Whether the request was consumed for this caller, who must now run it and report. */
  granted: boolean;
  /** If not, it says why. */
  request: RequestView;
};

export type AgentName = string;

export type Amount = string | number;

/** A person's answer. */
export type Answer = "approved" | "rejected";

/** An API key, less its secret. */
export type ApiKey = {
  /** When it was made. */
  created_at: Timestamp;
  /** Names it in lists, logs and the ledger. */
  id: string;
  /** The agent that it stands for. */
  name: AgentName;
  /** What it may do. */
  permissions: (Permission)[];
  /** When it stopped working, or will. */
  revoked_at?: Timestamp | null;
};

/** One person's signature. */
export type ApprovalView = {
  /** Who. */
  approver: ApproverId;
  /** With what. */
  key_class: KeyClass;
  /** When. */
  signed_at: Timestamp;
  /** Their words for the agent. */
  comment?: Remark | null;
};

export type ApproverId = string;

/** One enrolled key. A person may hold several. */
export type ApproverKey = {
  /** Whose it is. */
  approver: ApproverId;
  /** The highest counter that its authenticator has shown. */
  counter: number;
  /** When it began to count. */
  enrolled_at: Timestamp;
  /** The id of `public_key`. */
  id: string;
  /** P-256 for a passkey, Ed25519 for a terminal key. */
  public_key: PublicKey;
  /** When it was declared stolen, which also voids what it signed before. */
  compromised_at?: Timestamp | null;
  /** A passkey's name in its authenticator, in base64url. */
  credential_id?: string | null;
  /** When it stopped. */
  revoked_at?: Timestamp | null;
};

/** One key of one approver. */
export type ApproverPin = {
  /** Whose it is. */
  approver_id: string;
  /** P-256 for a passkey, otherwise Ed25519. */
  public_key: PublicKey;
  /** If set, nothing that it ever signed is valid. */
  compromised_at?: Timestamp | null;
  /** This, and never a document's own claim, chooses how a signature is checked. */
  key_class?: KeyClass | null;
  /** When it was enrolled. */
  valid_from?: Timestamp | null;
  /** When it was revoked. What it signed before stays valid. */
  valid_to?: Timestamp | null;
};

export type ArgPath = string;

/** An authenticator's signature, each part in base64url. */
export type Assertion = {
  /** The site, the flags and the counter. */
  authenticator_data: string;
  /** The browser's account of the challenge and the origin. */
  client_data_json: string;
  /** ES256 over both, in DER. */
  signature: string;
};

/** How well an issuer checks what it signs. */
export type Assurance = "low" | "medium" | "substantial" | "high";

/** A handshake's hashes, as bare hexadecimal. An issuer signs `binding_hash`, which covers the rest. */
export type Binding = {
  /** Of all these, and the policy. */
  binding_hash: string;
  /** Of the subject. */
  context_hash: string;
  /** When the handshake ends. */
  expires_at: Timestamp;
  /** 32 random bytes. */
  nonce: string;
  /** Of who has which role. */
  party_set_hash: string;
  /** Of the payload. */
  payload_hash: string;
};

/** The limits that are asked for. A child takes whatever it leaves out from its parent. */
export type Bounds = {
  /** The argument that holds the amount. By default, `amount`. */
  amount_arg?: ArgPath | null;
  /** Take an action that lacks that argument to be in `currency`. */
  assume_currency?: boolean | null;
  /** The most for all actions together. */
  budget?: Amount | null;
  /** The most for one action. 0 means 0. */
  cap?: Amount | null;
  /** By default a signed grant covers no commands, and a delegation made with a key covers any. */
  commands?: Commands | null;
  /** A cap or a budget needs one. */
  currency?: Currency | null;
  /** The argument that holds the currency. By default, `currency`. */
  currency_arg?: ArgPath | null;
  /** Within 366 days. By default, in 24 hours. */
  expires_at?: Timestamp | null;
  /** Up to 64 names, `prefix.*` or `*`. */
  scope?: (ScopeToken)[];
  /** The most actions. */
  uses?: number | null;
  /** A CEL condition, as in a policy. */
  when?: string | null;
};

/** What `PublicKeyCredential.toJSON()` gives. */
export type BrowserCredential = {
  id: string;
  response: Json;
};

/** What to sign. Nothing is stored: any process of the gate can check the answer. */
export type Challenge = {
  /** The context itself, for a client that checks what it signs. */
  context: Json;
  /** The digest of the context. */
  digest: Digest;
  /** To be sent back with the signature. */
  issued_at: Timestamp;
};

/** Every way in which the gate says no. */
export type Code = "pending" | "policy_denied" | "policy_unreadable" | "frozen" | "rejected" | "expired" | "cancelled" | "in_progress" | "already_done" | "once_spent" | "action_mismatch" | "not_found" | "not_lease_holder" | "wrong_status" | "not_eligible" | "terms_changed" | "challenge_expired" | "signature_invalid" | "invite_invalid" | "key_exists" | "too_many_open" | "scope_escalation" | "handshake_required" | "erased";

/** A program to run, and where. */
export type Command = {
  /** The program, then its arguments. */
  argv: (string)[];
  /** The working directory. */
  cwd: string;
};

/** Which commands a delegation covers. A command can do anything, whatever its action is called. */
export type Commands = Record<string, any> | "none" | "any";

/** A signed decision. The members down to `nonce` are signed. Its serde form is the stored format. */
export type Commit = {
  /** `install`, `connect`, `delegate` or `transact`. */
  action_type: ActionName;
  /** Its id. */
  commit_id: CommitId;
  /** When it was issued. */
  created_at: Timestamp;
  /** Only `allow` is leave to act. */
  decision: CommitDecision;
  /** In whose name. */
  entity_id: AgentName;
  /** At most ten minutes later. */
  expires_at: Timestamp;
  /** Names the key that signed. */
  kid: string;
  /** 32 random bytes. */
  nonce: string;
  /** Never to be trusted: look up `kid` in pinned keys. */
  public_key: string;
  /** Ed25519, in padded base64. */
  signature: string;
  /** Where it stands. It says nothing of the decision. */
  status: CommitStatus;
  /** The caller's own members, and the hash of the policy that decided. */
  context?: Exact | null;
  /** With whom. */
  counterparty_entity_id?: AgentName | null;
  /** Under which delegation. */
  delegation_id?: DelegationId | null;
  /** When that was bound. */
  fulfilled_at?: Timestamp | null;
  /** The agent that asked for it, which may be a delegate. */
  issued_by?: AgentName | null;
  /** The most that it may cost. */
  max_value_usd?: Exact | null;
  /** On whose authority. */
  principal_id?: AgentName | null;
  /** The receipt of what was done under it. */
  receipt_id?: string | null;
  /** The request that decided it. */
  request_id?: RequestId | null;
  /** When it was revoked. */
  revoked_at?: Timestamp | null;
  /** Why. */
  revoked_reason?: Remark | null;
  /** What the action is about. */
  scope?: Exact | null;
  /** When it was spent. */
  spent_at?: Timestamp | null;
};

/** What a commit says. */
export type CommitDecision = "allow" | "review" | "deny";

export type CommitId = string;

/** A key that signs commits, and nothing else. */
export type CommitKey = {
  /** `Ed25519`. */
  algorithm: string;
  /** Its name in commits. */
  kid: string;
  /** Its 32 bytes, in padded base64. */
  public_key_base64: string;
  /** `active`; `retired`, whose commits still count; or `revoked`, whose do not. */
  status: string;
};

/** The answer to `GetCommitKeys`. */
export type CommitKeys = {
  /** The one in use first. */
  keys: (CommitKey)[];
};

/** Where a commit stands. */
export type CommitStatus = "active" | "fulfilled" | "revoked" | "expired" | "not_found";

/** The answer to `VerifyCommit`. */
export type CommitVerdict = {
  /** All that is against it. */
  reasons: (string)[];
  /** Where the commit stands. */
  status: CommitStatus;
  /** Whether it is leave to act. It is never true unless the decision is `allow`. */
  valid: boolean;
  /** What it says. */
  decision?: CommitDecision | null;
  /** When it ends. */
  expires_at?: Timestamp | null;
};

/** A secret text, left out of `Debug`. */
export type Confidential = string;

export type Consumed = {
  consumed_at: Timestamp;
  consumed_by_system: Remark;
  receipt_id: RequestId;
  status: string;
  execution_reference_id?: Remark | null;
};

/** How many things an operation touched. */
export type Count = {
  /** The number. */
  count: number;
};

export type Currency = string;

export type Decided = {
  approver_id: string;
  decided_at: Timestamp;
  decision: Answer;
  receipt_id: RequestId;
  signoff_id: SignoffId;
  [other: string]: unknown;
};

/** From the most lenient to the strictest. */
export type Decision = "allow" | "signoff" | "deny";

export type DelegationId = string;

/** Some delegations. */
export type DelegationPage = {
  /** They may be none, though more follow. */
  delegations: (DelegationView)[];
  /** Where the next page begins, if there is one. */
  next?: number | null;
};

/** A delegation in upstream's terms. */
export type DelegationRecord = {
  /** Its id. */
  delegation_id: string;
  /** `active`, `exhausted`, `expired`, `revoked` or `not_found`. */
  status: string;
  /** Its holder. */
  agent_entity_id?: AgentName | null;
  /** All its limits. */
  constraints?: Exact | null;
  /** When it was made. */
  created_at?: Timestamp | null;
  /** When it ends. */
  expires_at?: Timestamp | null;
  /** Its cap, if that is in dollars. */
  max_value_usd?: Exact | null;
  /** The agent that made it, or the first person who signed it. */
  principal_id?: string | null;
  /** When it was revoked. */
  revoked_at?: Timestamp | null;
  /** The actions that it covers. */
  scope?: (ScopeToken)[] | null;
};

/** Where a delegation stands. */
export type DelegationStatus = "active" | "exhausted" | "expired" | "revoked";

/** The answer to `VerifyDelegation`. Only those whom the delegation concerns get more than its status. */
export type DelegationVerdict = {
  /** The delegation. */
  delegation_id: string;
  /** As in a record. */
  status: string;
  /** Whether it is live, and agrees with all that was asked. */
  valid: boolean;
  /** If an action was named, whether it is covered. */
  action_permitted?: boolean | null;
  /** As in a record. */
  agent_entity_id?: AgentName | null;
  /** As in a record. */
  expires_at?: Timestamp | null;
  /** As in a record. */
  max_value_usd?: Exact | null;
  /** As in a record. */
  principal_id?: string | null;
  /** Why it is not valid. */
  reason?: string | null;
  /** As in a record. */
  scope?: (ScopeToken)[] | null;
};

/** A delegation at one moment, with its ancestors taken into account. */
export type DelegationView = {
  /** Its holder. */
  agent: AgentName;
  /** When it was made. */
  created_at: Timestamp;
  /** Whether its signers, conditions, arguments and command were erased from these members. */
  erased: boolean;
  /** Its id. */
  id: DelegationId;
  /** What it allows. */
  limits: Limits;
  /** Who signed that. */
  signed_by: (ApproverId)[];
  /** What they spent. */
  spent: Amount;
  /** Where it stands. */
  status: DelegationStatus;
  /** How many actions have run under it and its descendants. */
  used: number;
  /** The least that it or any ancestor has left to spend. */
  budget_left?: Amount | null;
  /** The request that people signed, for it or for its root. */
  grant?: RequestId | null;
  /** The agent that made it, unless people signed it. */
  made_by?: AgentName | null;
  /** The delegation that it is part of. */
  parent?: DelegationId | null;
  /** The signed statement of that, an `EP-REVOCATION-v1`. */
  revocation?: Json | null;
  /** When it, or an ancestor, was revoked. */
  revoked_at?: Timestamp | null;
  /** The fewest uses that it or any ancestor has left. */
  uses_left?: number | null;
};

export type Digest = string;

/** What the parties see of a presentation's claims, from most to least. No more is stored. */
export type Disclosure = "full" | "selective" | "commitment";

/** The reply of an operation that has nothing to add. */
export type Done = Record<string, never>;

/** An earlier run that may have had its effect, so that a person must decide on this one. */
export type Doubt = {
  /** The earlier request. */
  request: RequestId;
  /** Whether it was the very same action. If not, it had the same `once` value. */
  same_action: boolean;
  /** `unknown` or `failed`, when the doubt was raised. */
  status: Status;
};

/** A person's intent to sign. */
export type Draft = {
  /** Who. */
  approver: ApproverId;
  /** The [`Request::shown`] digest of what the person read. */
  shown: Digest;
  /** Words for the agent. The signature covers them. */
  comment?: Remark | null;
};

/** Keys and sites that a gate no longer uses. */
export type EarlierPins = {
  /** Earlier issuer keys. */
  issuer_public_keys?: (PublicKey)[];
  /** Earlier log keys. */
  log_public_keys?: (PublicKey)[];
  /** Earlier domains, each with its origins. */
  relying_parties?: (RelyingParty)[];
};

/** An invitation that can still be used, and what a browser needs for it. */
export type Enrolment = {
  /** Whose passkey. */
  approver: ApproverId;
  /** The WebAuthn challenge. */
  challenge: Digest;
  /** When the link stops working. */
  expires_at: Timestamp;
  /** Whether an existing approver will have to sign for the new key. */
  needs_signoff: boolean;
  /** The domain of the passkeys. */
  rp_id: string;
  /** The secret part of the link. */
  token: string;
  /** The link. */
  url: string;
  /** New for each invitation, so that an authenticator never overwrites another passkey. */
  user_handle: Digest;
};

/** What can be erased. */
export type Erasable = RequestId | number;

export type Exact = any;

/** How one rule fared. */
export type Finding = {
  /** What it decides when it matches. */
  decision: Decision;
  /** Whether it does. */
  matches: boolean;
  /** The rule's name, or else its action and line. */
  rule: string;
  /** Why it could not be evaluated. */
  problem?: string | null;
};

/** The answer to `GetCommit`. */
export type FoundCommit = {
  /** As it stands. */
  commit: Commit;
  /** The signed statement of its revocation, if it was revoked. */
  revocation?: Json | null;
};

/** The answer to `BindReceipt`. */
export type FulfilledCommit = {
  /** The commit. */
  commit_id: CommitId;
  /** The receipt. */
  receipt_id: string;
  /** `fulfilled`. */
  status: CommitStatus;
};

export type HandshakeId = string;

/** The answer to one verification. */
export type HandshakeOutcome = "accepted" | "partial" | "rejected" | "expired";

/** The answer to `ListHandshakePolicies`. */
export type HandshakePolicies = {
  /** By name. */
  policies: (NamedPolicy)[];
};

/** What each role must show. */
export type HandshakePolicy = Record<string, RoleRule>;

/** The answer to `VerifyHandshake`. */
export type HandshakeResult = {
  /** The handshake. */
  handshake_id: HandshakeId;
  /** The answer. */
  outcome: HandshakeOutcome;
  /** All that is missing or wrong. */
  reason_codes: (string)[];
  /** If it was accepted, the lowest level behind any claim that was needed. */
  assurance_achieved?: Assurance | null;
  /** When. */
  evaluated_at?: Timestamp | null;
};

/** Where a handshake stands. */
export type HandshakeStatus = "initiated" | "pending_verification" | "verified" | "spent" | "rejected" | "expired" | "revoked";

/** A handshake, as each of its parties sees it. */
export type HandshakeView = {
  /** Its id. */
  handshake_id: HandshakeId;
  /** Its kind. */
  mode: Mode;
  /** The name of its policy. */
  policy_id: string;
  /** Where it stands. */
  status: HandshakeStatus;
  /** Of the action, its resource and its intent. */
  action_hash?: string | null;
  /** The action that it can be spent on. */
  action_type?: ActionName | null;
  /** What an issuer signs for. */
  binding?: Binding | null;
  /** Whether it has a payload, which the action's arguments must then be. */
  binds_arguments?: boolean;
  /** When it was opened. */
  created_at?: Timestamp | null;
  /** The delegate's delegation. */
  delegation_id?: DelegationId | null;
  /** Whether an `idempotency_key` found it. */
  idempotent?: boolean;
  /** As it was opened. */
  intent_ref?: string | null;
  /** As it was opened. */
  interaction_id?: string | null;
  /** Who takes part. */
  parties?: (PartyView)[];
  /** Of the policy's rules. */
  policy_hash?: string | null;
  /** What they have presented. A list leaves these out. */
  presentations?: (Presentation)[];
  /** What that is done to. */
  resource_ref?: string | null;
  /** The verification that closed it. */
  result?: HandshakeResult | null;
};

/** The answer to `ListHandshakes`. */
export type Handshakes = {
  /** The newest first. */
  handshakes: (HandshakeView)[];
};

/** Where the inbox is. */
export type Inbox = {
  /** A secret. */
  url: string;
};

/** The answer to `IssueCommit`. */
export type IssuedCommit = {
  /** The signed decision. */
  commit: Commit;
  /** Only `allow` is leave to act. */
  decision: CommitDecision;
  /** The request behind it, with the link for a review and the reason for a denial. */
  request?: RequestView | null;
};

/** A new API key. */
export type IssuedKey = {
  /** What is kept of it. */
  key: ApiKey;
  /** The key itself, which is never shown again. */
  secret: Confidential;
};

/** An issuer's signature of an [`Attestation`]. */
export type IssuerProof = {
  /** Ed25519, in base64url. */
  signature: string;
};

export type Json = any;

/** How well an approver's key is held. */
export type KeyClass = "A" | "B" | "C";

/** An Ed25519 key. */
export type KeyPair = {
  /** Its name in `revoker_keys` and `executor_keys`. */
  key_id: string;
  /** For verifiers to pin. */
  public_key: PublicKey;
  /** To be kept secret. */
  secret_key: Secret;
};

/** One pinned key. It is kept as text, because documents must repeat it letter for letter. */
export type KeyPin = {
  /** The base64url of its SPKI. */
  public_key: string;
  /** If set, the key id that documents must give. */
  key_id?: string | null;
};

/** Ed25519 keys, by the id that documents name them with. */
export type KeyPins = Record<string, KeyPin>;

/** The right to renew and report one run. */
export type Lease = {
  /** The request that was consumed. */
  id: RequestId;
  /** What it was consumed with. */
  lease: Secret;
};

/** What an audit found. */
export type LedgerAudit = {
  /** Whether the ledger is intact. */
  valid: boolean;
  /** Why not. */
  problem?: string | null;
  /** Its counts and its root, if it is. */
  summary?: Json | null;
};

/** Some lines of an export. */
export type LedgerPage = {
  /** Each is JSON text. */
  lines: (string)[];
  /** Where the next page begins, if there is one. */
  next?: number | null;
};

/** Arguments like those of one request. */
export type Likeness = {
  /** All the others, as canonical JSON text. */
  same: string;
  /** The names of the arguments that may have any value. */
  varying: (string)[];
};

/** All that bounds a delegation. A limit that this version does not know is an error, never passed over. */
export type Limits = {
  /** What the action may run as. */
  commands: Commands;
  /** When it ends. */
  expires_at: Timestamp;
  /** The actions that it covers. The gate's own administration is never among them. */
  scope: (ScopeToken)[];
  /** CEL conditions, its ancestors' first. All must hold. */
  conditions?: (string)[];
  /** What the arguments must be. */
  like?: Likeness | null;
  /** The cap and the budget. */
  money?: Money | null;
  /** The most actions. */
  uses?: number | null;
};

/** What a client needs of a mint's reply. The server adds upstream's other members. */
export type Minted = {
  /** A client sends it back as it was spelled. */
  action_hash: string;
  canonical_action: Json;
  decision: string;
  enforcement_mode: string;
  evidence_status: string;
  expires_at: Timestamp;
  reasons: (string)[];
  receipt_id: RequestId;
  receipt_status: string;
  signoff_required: boolean;
  [other: string]: unknown;
};

/** The kinds of handshake. */
export type Mode = "basic" | "mutual" | "selective" | "delegated";

/** How much may be spent, and where an action says how much it spends. */
export type Money = {
  /** The argument that holds the amount. */
  amount_arg: ArgPath;
  /** Whether an action that lacks that argument is taken to be in `currency`. */
  assume_currency: boolean;
  /** Of the cap, the budget and every amount. */
  currency: Currency;
  /** The argument that holds the currency. */
  currency_arg: ArgPath;
  /** The most for all of them together. */
  budget?: Amount | null;
  /** The most for one action. */
  cap?: Amount | null;
};

/** One handshake policy. */
export type NamedPolicy = {
  /** `mutual` if it asks something of the responder. */
  mode: Mode;
  /** What `OpenHandshake` takes. Here it is the name. */
  policy_id: string;
  /** Its name. */
  policy_key: string;
  /** What each role must show. */
  rules?: HandshakePolicy;
};

/** How a run ended. */
export type Outcome = "succeeded" | "failed" | "unknown" | "not_executed";

/** The state of the whole gate. */
export type Overview = {
  /** The length of the ledger. */
  entries: number;
  /** How many requests that needed people are still open or running. */
  live_signoffs: number;
  /** Where the pages are, and so where passkeys must sign. */
  origin: string;
  /** Since when it has been frozen. */
  frozen_at?: Timestamp | null;
};

/** Arguments in the protocol's integer-only profile, with nothing lost but the secrets. */
export type Parameters = Json;

/** One who takes part. */
export type Party = {
  /** Its agent's name. */
  entity_ref: AgentName;
  /** As what. */
  role: Role;
  /** A level that it must reach, besides the policy's. */
  assurance_level?: Assurance | null;
  /** For a delegate, its delegation from the initiator. */
  delegation_id?: DelegationId | null;
};

/** One who takes part, and whether it has presented. */
export type PartyView = {
  /** Its agent's name. */
  entity_ref: AgentName;
  /** As what. */
  party_role: Role;
  /** A level that it must reach, besides the policy's. */
  assurance_level?: Assurance | null;
  /** Whether it has presented anything. */
  presented?: boolean;
};

/** What an API key may do. */
export type Permission = "act" | "audit" | "admin";

/** The public keys that a verifier trusts. They must reach it by another way than the evidence. */
export type Pins = {
  "@version"?: Version;
  /** The origins at which they sign. */
  allowed_origins?: (string)[];
  /** Approvers' keys by key id, revoked ones included. */
  approver_keys?: Record<string, ApproverPin>;
  /** Sign commits. By `kid`. */
  commit_keys?: KeyPins;
  /** Sign the links of a provenance chain. By delegator. */
  delegation_keys?: KeyPins;
  /** Sign display attestations. By signer key id. */
  display_signer_keys?: KeyPins;
  /** What was in use before, and still verifies the evidence of its time. */
  earlier?: EarlierPins;
  /** Sign execution and outcome attestations. By executor id. */
  executor_keys?: KeyPins;
  /** Signs receipts, refusals and outcome notices. */
  issuer_public_key?: PublicKey | null;
  /** Signs checkpoints. */
  log_public_key?: PublicKey | null;
  /** Sign revocations. By revoker id. */
  revoker_keys?: KeyPins;
  /** Sign RFC 3161 tokens. Each is an RSA or ECDSA public key, as PEM or base64. */
  rfc3161_keys?: (string)[];
  /** The domain of the approvers' passkeys. */
  rp_id?: string | null;
  /** Sign time attestations and evidence records. By authority id. */
  tsa_keys?: KeyPins;
  /** Cosign checkpoints. */
  witness_keys?: (WitnessPin)[];
};

/** A policy as it was written. */
export type PolicyText = {
  /** TOML. */
  text: string;
};

/** What a party presented. */
export type Presentation = {
  /** What the parties see. */
  disclosure_mode: Disclosure;
  /** The handshake. */
  handshake_id: HandshakeId;
  /** Its id. */
  id: string;
  /** `authority_valid`, `self_asserted`, `authority_not_found`, `proof_missing` or `proof_invalid`. */
  issuer_status: string;
  /** For which role. */
  party_role: Role;
  /** The SHA-256 of the salt, followed by all the claims as canonical JSON. */
  presentation_hash: string;
  /** Its label. */
  presentation_type: PresentationType;
  /** Whether a registered issuer signed these claims for this handshake. */
  verified: boolean;
  /** Those claims. */
  claims?: Exact | null;
  /** The issuer that it names. */
  issuer_ref?: string | null;
  /** The same, under the name that upstream's clients read. */
  presentation_id?: string | null;
  /** Given only to the presenter, who can open the hash with it. */
  salt?: string | null;
};

/** What a presentation is said to be. It is a label, and changes no check. */
export type PresentationType = "self_asserted" | "verifiable_credential" | "certificate" | "attestation" | "delegation_proof";

export type PublicKey = string;

export type Readiness = {
  status: string;
};

export type ReceiptState = {
  action_hash: string;
  action_type: string;
  decision: string;
  enforcement_mode: string;
  expires_at: Timestamp;
  receipt_id: RequestId;
  receipt_status: string;
  timeline_event_count: number;
  /** Our own status, which also tells how a run ended. */
  request_status?: Status | null;
  [other: string]: unknown;
};

/** A receiver of notifications. */
export type Receiver = {
  /** Names it in lists and logs. */
  id: string;
  /** What it understands. */
  kind: ReceiverKind;
  /** Its address, less the path, which is often a secret. */
  origin: string;
  /** How many notifications have yet to reach it. */
  undelivered: number;
};

/** The forms that a notification can take. */
export type ReceiverKind = "webhook" | "slack";

/** The passkey that an invitation brought. */
export type Redeemed = {
  /** Its key id. */
  key_id: string;
  /** The request that must be signed before it counts, if one was needed. */
  request?: RequestView | null;
};

/** The gate's "no": a stable code, and the rule or check behind it. `Display` adds what to do next. */
export type Refusal = {
  /** For programs. */
  code: Code;
  /** For people and models: one line, with others' words quoted, and never an argument's value. */
  reason: string;
};

/** An authenticator's answer when it makes a passkey, each part in base64url. */
export type Registration = {
  /** CBOR that holds the new public key. */
  attestation_object: string;
  /** The browser's account of the challenge and the origin. */
  client_data_json: string;
};

/** A site at which passkeys sign. */
export type RelyingParty = {
  /** The exact origins of the pages. */
  allowed_origins: (string)[];
  /** The domain that the passkeys belong to. */
  rp_id: string;
};

/** A person's comment, or a note on an outcome. `Display` quotes it, so that it stays text. */
export type Remark = string;

export type RequestId = string;

/** Some requests. */
export type RequestPage = {
  /** They may be none, though more follow. */
  requests: (RequestView)[];
  /** Where the next page begins, if there is one. */
  next?: number | null;
};

/** A request at one moment. `Display` says in a few sentences where it stands and what to do. */
export type RequestView = {
  /** The action's name. */
  action: ActionName;
  /** The digest that signatures and the receipt hold. */
  action_hash: Digest;
  /** Who asked. */
  agent: AgentName;
  /** Who has. */
  approvals: (ApprovalView)[];
  /** Earlier runs that may have taken effect. */
  doubts: (Doubt)[];
  /** The deadline for signing and consuming. */
  expires_at: Timestamp;
  /** Its id. */
  id: RequestId;
  /** It is pending, and too few of those who may sign are enrolled. */
  needs_enrolment: boolean;
  /** When it was made. */
  requested_at: Timestamp;
  /** Who must sign. */
  requirements: (Requirement)[];
  /** Changes whenever anything else here does. */
  revision: number;
  /** How each rule that names the action fared. */
  rules: (Finding)[];
  /** Where it stands. */
  status: Status;
  /** The command, if the action is one. */
  command?: Command | null;
  /** The comment on a rejection, or the note on an outcome. */
  comment?: Remark | null;
  /** When it was consumed. */
  consumed_at?: Timestamp | null;
  /** The delegation that it draws on. */
  delegation?: DelegationId | null;
  /** What the agent wrote for the approvers. They do not sign it. */
  note?: Remark | null;
  /** Why delegations that might have covered it do not. */
  outside_delegations?: (string)[];
  /** The arguments, secrets hidden. Absent if the policy was unreadable. */
  parameters?: Parameters | null;
  /** The version of the policy behind its terms. */
  policy_hash?: Digest | null;
  /** What it waits for, or why it was stopped. `None` if it is approved or was consumed. */
  refusal?: Refusal | null;
  /** For the initiator only: with it, a receipt's secret arguments can be compared. */
  secret_key?: Secret | null;
  /** The page on which people decide, if any were needed. */
  url?: string | null;
};

/** The signatures that one rule asks for. */
export type Requirement = {
  /** Whether terminal keys are excluded. */
  passkey_only: boolean;
  /** How many distinct people must. */
  quorum: number;
  /** The rule that asks. */
  rule: string;
  /** Who may sign. `None` is any enrolled approver. */
  approvers?: (ApproverId)[] | null;
};

/** The answer to `RevokeCommit`. */
export type RevokedCommit = {
  /** The commit. */
  commit_id: CommitId;
  /** When. */
  revoked_at: Timestamp;
  /** `revoked`. */
  status: CommitStatus;
  /** An `EP-REVOCATION-v1`. */
  revocation?: Json | null;
};

/** The answer to `RevokeHandshake`. */
export type RevokedHandshake = {
  /** The handshake. */
  handshake_id: HandshakeId;
  /** As it was given. */
  reason: Remark;
  /** `revoked`. */
  status: HandshakeStatus;
};

/** A party's part. Each is held by at most one party. */
export type Role = "initiator" | "responder" | "verifier" | "delegate";

/** What one role must show. */
export type RoleRule = {
  /** The lowest level of issuer that counts. */
  assurance?: Assurance | null;
  /** Claims that must be true. */
  claims?: (string)[];
  /** Claims that must be given, such as a name. */
  details?: (string)[];
  /** The only issuers that count. By default, all do. */
  issuers?: (string)[] | null;
  /** The argument of the action that must be this party's name. */
  named_in?: ArgPath | null;
  /** Whether the party's own word counts. */
  self_asserted?: boolean;
};

export type ScopeToken = string;

export type Secret = string;

/** All that an approver is shown. */
export type Sheet = {
  /** The earlier runs that it follows or would settle. Of another agent's, only the outline. */
  earlier: (RequestView)[];
  /** Whether a grant for it and others like it could approve it. */
  is_delegable: boolean;
  /** The secret part of the page's address. */
  link: SignoffId;
  /** When this was drawn up. */
  now: Timestamp;
  /** The request. */
  request: RequestView;
  /** The domain of the passkeys. */
  rp_id: string;
  /** The digest that a draft must quote. */
  shown: Digest;
  /** The keys that could sign now. */
  signers: (ApproverKey)[];
  /** The delegation that signing it has granted. */
  granted?: DelegationView | null;
};

/** A signature that has not been checked. */
export type Signature = Record<string, any> | Record<string, any>;

/** The answer to a challenge. */
export type Signed = {
  /** As given for the challenge. */
  draft: Draft;
  /** As the challenge gave it. */
  issued_at: Timestamp;
  /** The key that signed. */
  key_id: string;
  /** Its signature. */
  signature: Signature;
};

export type SignoffId = string;

export type SignoffRequested = {
  receipt_id: RequestId;
  status: string;
  /** Upstream leaves it out under a quorum. */
  signoff_id?: SignoffId | null;
  [other: string]: unknown;
};

/** How far "others like it" goes. They have the same agent, name and command as the request. */
export type Similar = {
  /** For how long. */
  minutes: number;
  /** How many actions, this one included. */
  uses: number;
  /** The argument that holds the amount, if there is a cap or a budget. By default, `amount`. */
  amount_arg?: ArgPath | null;
  /** The most for all of them. */
  budget?: Amount | null;
  /** The most for one action. */
  cap?: Amount | null;
  /** Of the cap and the budget. */
  currency?: Currency | null;
  /** The arguments that may differ, besides the amount. */
  varying?: (string)[];
};

/** Where a request stands. */
export type Status = "pending" | "approved" | "running" | "succeeded" | "failed" | "unknown" | "not_executed" | "denied" | "rejected" | "expired" | "cancelled";

export type Timestamp = string;

export type Version = "ep-pins-v1";

/** One witness of a log. */
export type WitnessPin = {
  /** The base64url of its SPKI. */
  public_key: string;
  /** Its name in cosignatures. */
  witness_id: string;
};

export interface Api {
  /** Asks for an action without running it. A denial is an ordinary answer. */
  ask(members: {
    /** What is asked for. */
    action: Action;
    /** With the same action, this always finds the same request. At most 512 bytes. */
    call_id?: string | null;
    /** A delegation that the agent holds, and is then held to. */
    delegation?: DelegationId | null;
    /** An accepted handshake for this action, which consumption spends. */
    handshake?: HandshakeId | null;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** Asks for an action and, if that leaves it approved, consumes it, in one commit. */
  begin(members: {
    /** What is asked for. */
    action: Action;
    /** New and random. It is the run's lease, and the key by which a lost reply is recovered. */
    lease: Secret;
    /** With the same action, this always finds the same request. At most 512 bytes. */
    call_id?: string | null;
    /** A delegation that the agent holds, and is then held to. */
    delegation?: DelegationId | null;
    /** An accepted handshake for this action, which consumption spends. */
    handshake?: HandshakeId | null;
  }, options?: { signal?: AbortSignal }): Promise<Admission>;
  /** Decides again and spends a request. Of all who try, with different leases, one succeeds. */
  consume(members: {
    /** It must be the action that was asked for. */
    action: Action;
    /** The request. */
    id: RequestId;
    /** New and random. It is the run's lease, and the key by which a lost reply is recovered. */
    lease: Secret;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** Says that these runs go on, and counts those that were still running. After ten seconds without this, a run's outcome is unknown. */
  renew(members: {
    /** At most 1,000. */
    leases: (Lease)[];
  }, options?: { signal?: AbortSignal }): Promise<Count>;
  /** Says how a run ended. */
  report(members: {
    /** The request that was consumed. */
    id: RequestId;
    /** What it was consumed with. */
    lease: Secret;
    /** How it ended. */
    outcome: Outcome;
    /** For approvers and the ledger. */
    note?: Remark | null;
  }, options?: { signal?: AbortSignal }): Promise<Done>;
  /** Reads a request as it stands. */
  get(members: {
    /** The request. */
    id: RequestId;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** Gives the request if it has changed, and otherwise `null`. Over HTTP it is a long poll. */
  watch(members: {
    /** The `revision` that the caller has. */
    after: number;
    /** The request. */
    id: RequestId;
    /** How long a server may wait for a change, up to 25 seconds. */
    wait_ms?: number;
  }, options?: { signal?: AbortSignal }): Promise<RequestView | null>;
  /** Withdraws an open request: one's own or, with `admin`, any. The agent may ask again at once. */
  cancel(members: {
    /** The request. */
    id: RequestId;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** Gives a request's ledger entries, oldest first. At most the newest 1,000. */
  getHistory(members: {
    /** The request. */
    id: RequestId;
  }, options?: { signal?: AbortSignal }): Promise<(Json)[]>;
  /** Gives the receipt of a consumed request, or the signed refusal of a refused one. */
  getReceipt(members: {
    /** The request. */
    id: RequestId;
  }, options?: { signal?: AbortSignal }): Promise<Json>;
  /** Gives the signed account of how a run ended. */
  getAttestation(members: {
    /** The request. */
    id: RequestId;
  }, options?: { signal?: AbortSignal }): Promise<Json>;
  /** Gives the public keys that verify everything that the gate has issued. */
  getPins(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<Pins>;
  /** Gives all that an approver is shown, decided again so that its terms are today's. */
  getSheet(members: {
    /** The last part of the request's `url`. */
    link: SignoffId;
  }, options?: { signal?: AbortSignal }): Promise<Sheet>;
  /** Gives what a person must sign. */
  getChallenge(members: {
    /** With which kind of key. */
    class: KeyClass;
    /** Who will sign, having read what. */
    draft: Draft;
    /** The last part of the request's `url`. */
    link: SignoffId;
  }, options?: { signal?: AbortSignal }): Promise<Challenge>;
  /** Adds one person's signature. The last one on an administrative request carries it out. */
  approve(members: {
    /** The last part of the request's `url`. */
    link: SignoffId;
    /** The answer to the challenge. */
    signed: Signed;
  }, options?: { signal?: AbortSignal }): Promise<Sheet>;
  /** Says no. This needs no signature, since it can only stop things. */
  rejectByLink(members: {
    /** The last part of the request's `url`. */
    link: SignoffId;
    /** Words for the agent. */
    comment?: Remark | null;
  }, options?: { signal?: AbortSignal }): Promise<Sheet>;
  /** Gives the invitation behind a link, if it can still be used. */
  getEnrolment(members: {
    /** The last part of the link. */
    token: string;
  }, options?: { signal?: AbortSignal }): Promise<Enrolment>;
  /** Uses up an invitation, for one new passkey. */
  enrol(members: {
    /** The authenticator's answer. */
    registration: Registration;
    /** The last part of the link. */
    token: string;
  }, options?: { signal?: AbortSignal }): Promise<Redeemed>;
  /** Opens the request whose signing grants a standing approval. No key can grant one by itself. */
  proposeGrant(members: {
    /** The agent that will hold it. */
    agent: AgentName;
    /** Its limits. */
    bounds: Bounds;
    /** Ask this many people to sign, if that is more than the policy seems to need. */
    quorum?: number | null;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** Opens the request whose signing approves a pending request and others like it. */
  proposeSimilar(members: {
    /** The last part of the pending request's `url`. */
    link: SignoffId;
    /** How far the grant goes. */
    similar: Similar;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** Ends the delegation that a signed request granted. This needs no signature, since it can only stop things. */
  revokeByLink(members: {
    /** The last part of that request's `url`. */
    link: SignoffId;
  }, options?: { signal?: AbortSignal }): Promise<Sheet>;
  /** Passes on part of a delegation that the caller holds or, with no parent, bounds what another agent does in the caller's name. It applies only to requests that name it. */
  delegate(members: {
    /** The agent that will hold it. Its consent is not needed, since it need never name it. */
    agent: AgentName;
    /** Its limits, which are never wider than its parent's. */
    bounds: Bounds;
    /** The delegation that it is part of. */
    parent?: DelegationId | null;
  }, options?: { signal?: AbortSignal }): Promise<DelegationView>;
  /** Lists the delegations that the caller holds or made or, with `audit`, all. Oldest first. */
  listDelegations(members?: {
    /** Include those that have expired or were revoked. */
    all?: boolean;
    /** The `next` of the page before. */
    from?: number;
    /** Only those that people signed, or only those that agents made. */
    signed?: boolean | null;
  }, options?: { signal?: AbortSignal }): Promise<DelegationPage>;
  /** Reads a delegation that the caller holds or made, or that descends from one. */
  getDelegation(members: {
    /** The delegation. */
    delegation: DelegationId;
  }, options?: { signal?: AbortSignal }): Promise<DelegationView>;
  /** Ends a delegation and all its descendants, from their next use. The reply holds the signed statement. */
  revokeDelegation(members: {
    /** One that the caller could read or, with `admin`, any. */
    delegation: DelegationId;
    /** For the statement and the ledger, which keep it. */
    reason?: Remark | null;
  }, options?: { signal?: AbortSignal }): Promise<DelegationView>;
  /** Lists requests, oldest first, a page at a time. */
  listRequests(members?: {
    /** The `next` of the page before. */
    from?: number;
    /** Only those that wait for people. */
    pending?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<RequestPage>;
  /** Gives the ledger as JSON Lines, a page at a time. The last line of all is the signed head. */
  export(members?: {
    /** The `next` of the page before. */
    from?: number;
  }, options?: { signal?: AbortSignal }): Promise<LedgerPage>;
  /** Signs the head of the ledger. Kept elsewhere, it later shows that nothing was removed. */
  getCheckpoint(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<Json>;
  /** Gives the policy in force. */
  getPolicy(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<PolicyText>;
  /** Lists every approver's key, revoked ones included. */
  listApprovers(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<(ApproverKey)[]>;
  /** Gives the state of the whole gate. */
  getOverview(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<Overview>;
  /** Says no to an open request. The agent gets that answer until the request would have expired. */
  reject(members: {
    /** The request. */
    id: RequestId;
    /** Words for the agent. */
    comment?: Remark | null;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** Settles a failed or unknown run, once a person has found out whether it took effect. */
  resolve(members: {
    /** The run. */
    id: RequestId;
    /** What they found. */
    took_effect: boolean;
    /** How they know. */
    note?: Remark | null;
    /** Go ahead without a signoff. */
    recover?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<Administered>;
  /** Ends every open request, counts them, and denies new ones. Runs that have begun go on. */
  freeze(members?: {
    /** For the ledger. */
    reason?: Remark | null;
  }, options?: { signal?: AbortSignal }): Promise<Count>;
  /** Lets new requests through again. */
  unfreeze(members?: {
    /** Go ahead without a signoff. */
    recover?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<Administered>;
  /** Checks a policy, and puts it in force for every server. */
  applyPolicy(members: {
    /** TOML. */
    text: string;
  }, options?: { signal?: AbortSignal }): Promise<Done>;
  /** Removes the content of ledger entries, for good. Their hashes stay, so every proof holds. */
  erase(members: {
    /** A request, or one entry. An entry of a request stands for all of that request. */
    target: Erasable;
    /** For the ledger, which keeps it. */
    reason?: Remark | null;
    /** Go ahead without a signoff. */
    recover?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<Administered>;
  /** Gives the address of the inbox. Whoever has it can read and reject every pending request. */
  getInbox(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<Inbox>;
  /** Makes a link at which a person can make one passkey within the hour. */
  invite(members: {
    /** Whose. */
    approver: ApproverId;
    /** Let the key count without a signoff. */
    recover?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<Enrolment>;
  /** Gives the passkey that an invitation brought, or `null` while it is unused. */
  getRedemption(members: {
    /** The last part of the link. */
    token: string;
  }, options?: { signal?: AbortSignal }): Promise<Redeemed | null>;
  /** Enrols an Ed25519 key that a file holds. */
  addTerminalKey(members: {
    /** Whose. */
    approver: ApproverId;
    /** The key. */
    public_key: PublicKey;
    /** Go ahead without a signoff. */
    recover?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<Administered>;
  /** Ends a person's keys, with their unspent approvals, and gives those that it changed. */
  revokeApprover(members: {
    /** Whose. */
    approver: ApproverId;
    /** Also void everything that the keys ever signed. */
    compromised?: boolean;
    /** One key, or else all of them. */
    key_id?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<(ApproverKey)[]>;
  /** Replaces all the gate's own signing keys, and the inbox's link. */
  rotateSigningKeys(members?: {
    /** Also drop every earlier key from the pins. Evidence must then be fetched again. */
    compromised?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<Done>;
  /** Makes an API key. Only its hash is kept. */
  createKey(members: {
    /** The agent that it stands for. Keys of one name are one agent. */
    name: AgentName;
    /** At least one. */
    permissions: (Permission)[];
  }, options?: { signal?: AbortSignal }): Promise<IssuedKey>;
  /** Lists every API key, revoked ones included. */
  listKeys(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<(ApiKey)[]>;
  /** Replaces an API key with a new one of the same name and permissions. */
  rotateKey(members: {
    /** Its id, or its name if no other live key has that. */
    key: string;
    /** How long the old one goes on working. */
    grace_seconds?: number;
  }, options?: { signal?: AbortSignal }): Promise<IssuedKey>;
  /** Ends API keys at once, and gives those that it changed. */
  revokeKey(members: {
    /** An id, or a name for all the keys that have it. */
    key: string;
  }, options?: { signal?: AbortSignal }): Promise<(ApiKey)[]>;
  /** Adds an address that is told of each request that comes to need people. */
  addReceiver(members: {
    /** What it understands. */
    kind: ReceiverKind;
    /** Where it is. */
    url: Address;
  }, options?: { signal?: AbortSignal }): Promise<AddedReceiver>;
  /** Lists the receivers of notifications. */
  listReceivers(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<(Receiver)[]>;
  /** Removes a receiver, and what was still to be sent to it. */
  removeReceiver(members: {
    /** Its id. */
    receiver: string;
  }, options?: { signal?: AbortSignal }): Promise<Done>;
  /** Says whether the store can be reached. */
  health(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<Readiness>;
  /** Gives the gate's own public keys, present and past. */
  getPublicKeys(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<Json>;
  /** Asks for the action `action_type`. Every other member is one of its arguments, and is bound. */
  mint(members: {
    action_type: string;
    target_resource_id?: string;
    [other: string]: unknown;
  }, options?: { signal?: AbortSignal }): Promise<Minted>;
  /** Reads where a request stands. */
  readState(members: {
    receipt_id: RequestId;
  }, options?: { signal?: AbortSignal }): Promise<ReceiptState>;
  /** Gives a request's evidence. Its `document` is `null` until the request is consumed. */
  readEvidence(members: {
    receipt_id: RequestId;
  }, options?: { signal?: AbortSignal }): Promise<Json>;
  /** Decides again and spends a request. With the same `Idempotency-Key` header, of 16 to 255 random characters, a lost reply can be asked for again while the run lasts. */
  consumeReceipt(members: {
    action_hash: string;
    executing_system: Remark;
    receipt_id: RequestId;
    execution_reference_id?: Remark | null;
  }, options?: { signal?: AbortSignal }): Promise<Consumed>;
  /** Reports on a run that `consume` began. What was observed must agree with what was bound. */
  attestExecution(members: {
    executed_action: Exact;
    executing_system: Remark;
    observed_action: Exact;
    receipt_id: RequestId;
    execution_id?: Remark | null;
    /** Our addition, for a run that did not succeed. */
    outcome?: Outcome | null;
  }, options?: { signal?: AbortSignal }): Promise<Json>;
  /** Gives the link of a request that needs people. Naming an approver adds to what it needs. */
  requestSignoff(members: {
    receipt_id: RequestId;
    approver_id?: ApproverId | null;
    comment?: Remark | null;
    expires_in_minutes?: number | null;
  }, options?: { signal?: AbortSignal }): Promise<SignoffRequested>;
  /** Always refused: a bearer key never approves. */
  approveByKey(members: {
    signoff_id: SignoffId;
  }, options?: { signal?: AbortSignal }): Promise<Decided>;
  /** Says no. */
  rejectByKey(members: {
    signoff_id: SignoffId;
    approved_action_hash?: Digest | null;
    comment?: Remark | null;
  }, options?: { signal?: AbortSignal }): Promise<Decided>;
  /** Gives the WebAuthn options with which a person signs a decision. */
  signingOptions(members: {
    approver_id: ApproverId;
    signoff_id: SignoffId;
    decision?: Answer | null;
  }, options?: { signal?: AbortSignal }): Promise<Json>;
  /** Takes a person's signed decision. What they signed decides. */
  decideByPasskey(members: {
    approver_id: ApproverId;
    assertion: BrowserCredential;
    signoff_id: SignoffId;
    decision?: Answer | null;
  }, options?: { signal?: AbortSignal }): Promise<Decided>;
  /** Gives the WebAuthn options with which a person makes a passkey. */
  registerOptions(members: {
    approver_id: ApproverId;
  }, options?: { signal?: AbortSignal }): Promise<Json>;
  /** Enrols the passkey that was made with those options. */
  registerPasskey(members: {
    approver_id: ApproverId;
    attestation: BrowserCredential;
  }, options?: { signal?: AbortSignal }): Promise<Json>;
  /** `Delegate`, on upstream's route. */
  createDelegation(members: {
    /** The agent that will hold it. */
    agent_entity_id: AgentName;
    /** Names, `prefix.*` or `*`. */
    scope: (ScopeToken)[];
    /** Further members of `Bounds`, such as `budget`, `uses` and `when`. Any other is refused. */
    constraints?: Record<string, Exact> | null;
    /** By default, in 24 hours. */
    expires_at?: Timestamp | null;
    /** The cap on each action's `amount`. 0 means 0. */
    max_value_usd?: Amount | null;
    /** Our addition: the delegation that it is part of. */
    parent_id?: DelegationId | null;
    /** The caller. */
    principal_id?: AgentName | null;
  }, options?: { signal?: AbortSignal }): Promise<DelegationRecord>;
  /** Says whether a delegation can be used. With no amount, it judges the scope alone. */
  verifyDelegation(members: {
    /** The delegation. */
    delegation_id: string;
    /** The action at hand. */
    action_type?: ActionName | null;
    /** Who presents the id. A caller that the delegation does not concern must say. */
    agent_entity_id?: AgentName | null;
    /** What it costs. */
    value_usd?: Amount | null;
  }, options?: { signal?: AbortSignal }): Promise<DelegationVerdict>;
  /** Asks the gate about an action, and gives its decision as a commit, whatever that is. */
  issueCommit(members: {
    /** `install`, `connect`, `delegate` or `transact`. */
    action_type: string;
    /** The caller, or the one whom its delegation comes from. */
    entity_id: AgentName;
    /** An object of the caller's own. */
    context?: Exact | null;
    /** With whom. Only that agent can then spend the commit. */
    counterparty_entity_id?: AgentName | null;
    /** A delegation that the caller holds. An `allow` draws on it. */
    delegation_id?: DelegationId | null;
    /** An earlier `allow` for the same action, which is given up for this one. */
    gate_ref?: CommitId | null;
    /** An accepted handshake for this action, which an `allow` spends. */
    handshake_id?: HandshakeId | null;
    /** The most that it may cost. */
    max_value_usd?: Amount | null;
    /** One of upstream's trust policies. It plays no part in this gate's decision. */
    policy?: string | null;
    /** The same, or a person who signed its delegation. */
    principal_id?: AgentName | null;
    /** What the action is about. */
    scope?: Exact | null;
  }, options?: { signal?: AbortSignal }): Promise<IssuedCommit>;
  /** Says whether a commit is leave to act now. Whatever is given of the action at hand must agree. */
  verifyCommit(members: {
    /** The commit. */
    commit_id: string;
    /** The action's type. */
    action_type?: ActionName | null;
    /** In what context. */
    context?: Exact | null;
    /** With whom. */
    counterparty_entity_id?: AgentName | null;
    /** Who acts. */
    entity_id?: AgentName | null;
    /** On whose authority. */
    principal_id?: AgentName | null;
    /** What about. */
    scope?: Exact | null;
    /** If it is valid, use it up, so that no other call finds it so. This needs `action_type`. */
    spend?: boolean;
    /** What it costs. A commit with no `max_value_usd` covers no cost. */
    value_usd?: Amount | null;
  }, options?: { signal?: AbortSignal }): Promise<CommitVerdict>;
  /** Lists the keys that sign, or once signed, commits. */
  getCommitKeys(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<CommitKeys>;
  /** Reads a commit that the caller asked for, or that is in its name. */
  getCommit(members: {
    /** The commit. */
    commit_id: CommitId;
  }, options?: { signal?: AbortSignal }): Promise<FoundCommit>;
  /** Withdraws an active commit. What it drew from a delegation stays spent. */
  revokeCommit(members: {
    /** The commit. */
    commit_id: CommitId;
    /** Why. */
    reason: Remark;
  }, options?: { signal?: AbortSignal }): Promise<RevokedCommit>;
  /** Fulfils a commit with the receipt of what was done under it. A receipt serves one commit. */
  bindReceipt(members: {
    /** The commit. */
    commit_id: CommitId;
    /** A run that has succeeded since the commit was issued. */
    receipt_id: string;
  }, options?: { signal?: AbortSignal }): Promise<FulfilledCommit>;
  /** Lists the policies that a handshake can name. */
  listHandshakePolicies(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<HandshakePolicies>;
  /** Opens a handshake. The caller is its initiator or, in `delegated` mode, its delegate. */
  openHandshake(members: {
    /** Its kind. */
    mode: Mode;
    /** Two to four, with different roles. */
    parties: (Party)[];
    /** The name of its policy. */
    policy_id: string;
    /** The action that it can be spent on. */
    action_type?: ActionName | null;
    /** Upstream's clients send this. Nothing in it is bound. */
    binding?: Exact | null;
    /** How long it lasts: 10 minutes by default, and from 1 to 30. */
    binding_ttl_ms?: number | null;
    /** With this, the same caller's same request finds the same handshake. */
    idempotency_key?: string | null;
    /** The caller's own name for its purpose. */
    intent_ref?: string | null;
    /** The caller's own name for the exchange. */
    interaction_id?: string | null;
    /** That action's exact arguments. Only their hash is kept. */
    payload?: Exact | null;
    /** With no payload, the action's `resource_ref` or `target_resource_id` must be this. */
    resource_ref?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<HandshakeView>;
  /** Lists the caller's newest 100 handshakes. */
  listHandshakes(members?: {
    /** Only those of this kind, likewise. */
    mode?: Mode | null;
    /** Only those with this status, among the newest 1,000. */
    status?: HandshakeStatus | null;
  }, options?: { signal?: AbortSignal }): Promise<Handshakes>;
  /** Reads a handshake that the caller is a party to. */
  getHandshake(members: {
    /** The handshake. */
    handshake_id: HandshakeId;
  }, options?: { signal?: AbortSignal }): Promise<HandshakeView>;
  /** Presents claims for the caller's role. */
  present(members: {
    /** An object of up to 16 KiB. */
    claims: Exact;
    /** The handshake. */
    handshake_id: HandshakeId;
    /** The caller's role. A delegate may also present for the initiator. */
    party_role: Role;
    /** A label. */
    presentation_type: PresentationType;
    /** What the parties see. By default, all that the handshake's mode allows. */
    disclosure_mode?: Disclosure | null;
    /** That issuer's signature. Without it, they are not verified. */
    issuer_proof?: IssuerProof | null;
    /** The name under which the policy registers their issuer. */
    issuer_ref?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<Presentation>;
  /** Judges a handshake against its stored binding. Whatever else is given must agree with that. */
  verifyHandshake(members: {
    /** The handshake. */
    handshake_id: HandshakeId;
    /** The handshake's `action_hash`. */
    action_hash?: string | null;
    /** The binding's nonce. */
    nonce?: string | null;
    /** The arguments that the caller believes it to be about. */
    payload?: Exact | null;
    /** The handshake's `policy_hash`. */
    policy_hash?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<HandshakeResult>;
  /** Withdraws a handshake that has not been spent. Any party may. */
  revokeHandshake(members: {
    /** The handshake. */
    handshake_id: HandshakeId;
    /** Why. */
    reason: Remark;
  }, options?: { signal?: AbortSignal }): Promise<RevokedHandshake>;
}

export interface Offline {
  /** Makes an Ed25519 key with which to issue evidence. */
  generateKey(members?: Record<string, never>): KeyPair;
  /** Signs a payload as an `EP-RECEIPT-v1`. */
  issueReceipt(members: {
    /** An object whose numbers are integers within 2^53. */
    payload: Json;
    /** The issuer's. */
    secret_key: Secret;
  }): Json;
  /** Signs an `EP-REVOCATION-v1`, as of now. */
  issueRevocation(members: {
    /** The hash of its action. */
    action_hash: Digest;
    /** The revoker's. */
    secret_key: Secret;
    /** Its id. */
    target_id: string;
    /** `receipt`, `commit` or `delegation`. */
    target_type: string;
    /** Why. */
    reason?: string | null;
  }): Json;
  /** Signs an `EP-EXECUTION-INTEGRITY-v1`: the executor's word that this action ran, now. */
  issueExecution(members: {
    /** The action, as its receipt gives it. */
    action: Json;
    /** The executor's own name for the run. */
    execution_id: string;
    /** The executor's. */
    secret_key: Secret;
  }): Json;
  /** Signs a party's claims for one handshake, as its issuer. The result is its `issuer_proof`. */
  attestClaims(members: {
    /** The handshake's. */
    binding_hash: string;
    /** An object. */
    claims: Exact;
    /** Its name. */
    entity_ref: AgentName;
    /** The party's role. */
    party_role: Role;
    /** The issuer's. */
    secret_key: Secret;
  }): IssuerProof;
  /** Gives a hash that is equal exactly for the same action, in any language. Unlike a receipt's `action_hash`, it belongs to no request, and hides no secret. */
  digestAction(members: {
    /** The action. */
    action: Action;
  }): Digest;
  /** Audits an exported ledger, as `ep log verify` does. */
  auditLedger(members: {
    /** The lines of the export. */
    lines: (string)[];
    /** The gate's keys. */
    pins: Pins;
    /** A checkpoint from earlier, which shows that nothing was removed. */
    checkpoint?: Json | null;
  }): LedgerAudit;
}
