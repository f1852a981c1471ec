// Written by scripts/generate from the table of operations. Do not edit.

/** An action's name, its arguments, and the command that carries it out, if there is one. */
export type Action = {
  args: Exact;
  name: ActionName;
  command?: Command | null;
  /** An object of facts that the program supplies, apart from a model's arguments. It is signed too. */
  context?: Exact | null;
  /** The arguments to hide, besides the policy's secrets. Each is a path of names and list indexes. */
  secrets?: ((string)[])[];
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

/** The result of an administrative change. */
export type Administered = {
  /** A warning for the operator: what an erasure leaves behind, or what a restored gate has forgotten. */
  notice?: string | null;
  /** The request that must be signed for the change to happen. `null` if it has happened. */
  pending?: RequestView | null;
};

/** The answer to `Begin`. */
export type Admission = {
  /** Whether the request was consumed for this caller, who must now run it and report. */
  granted: boolean;
  /** The request. If it was not granted, this says why. */
  request: RequestView;
};

/** A trust policy's decision, ordered from most lenient to strictest. */
export type Advice = "allow" | "review" | "deny";

export type AgentName = string;

/** The answer to `GetTrust`. */
export type AgentTrust = {
  /** The assessment of the given action or, by default, of each in the scope of the agent's claims. */
  actions: (AssessedAction)[];
  /** Its newest attestations that count, oldest first. */
  attestations: (Vouch)[];
};

/** How large and how certain an anomaly is. */
export type Alert = "moderate" | "severe";

export type Amount = string | number;

/** A change in composite scores, between the last 7 days and the 23 before. */
export type Anomaly = {
  alert: Alert;
  delta: number;
  older_avg: number;
  older_n: number;
  period: string;
  recent_avg: number;
  recent_n: number;
  recent_stddev: number;
  type: Trend;
  /** The size of the change in standard errors. Absent if neither period varies, in which case the change is certain. */
  significance?: number | null;
};

/** An approver's decision. */
export type Answer = "approved" | "rejected";

/** An API key, without its secret. */
export type ApiKey = {
  /** When it was made. */
  created_at: Timestamp;
  /** The key's id in lists, logs and the ledger. */
  id: string;
  /** The agent that the key authenticates. */
  name: AgentName;
  /** What it may do. */
  permissions: (Permission)[];
  /** When it stopped working, or will. */
  revoked_at?: Timestamp | null;
};

/** The operator's ruling on an appeal, which is final. */
export type AppealRuling = "appeal_upheld" | "appeal_reversed" | "appeal_dismissed";

/** The answer to `GetAppliedMap`. */
export type AppliedMap = {
  /** The hash of its text. Absent if no map is in force. */
  digest?: Digest | null;
  /** Where its probes run, if it has any. */
  folder?: string | null;
};

/** One approver's signature. */
export type ApprovalView = {
  /** Who signed. */
  approver: ApproverId;
  /** The kind of key that signed. */
  key_class: KeyClass;
  /** When they signed. */
  signed_at: Timestamp;
  /** Their comment for the agent. */
  comment?: Remark | null;
};

/** What one approver signed. */
export type ApproverContext = {
  /** The hash of the action. */
  action_hash: string;
  /** The approver. */
  approver: string;
  /** When the approval ends. */
  expires_at: Timestamp;
  /** When the challenge was made. */
  issued_at: Timestamp;
  /** The approver's comment. */
  comment?: string;
  [other: string]: unknown;
};

export type ApproverId = string;

/** One enrolled key of an approver. A person may have several. */
export type ApproverKey = {
  /** The key's owner. */
  approver: ApproverId;
  /** The highest signature counter that the authenticator has reported. */
  counter: number;
  /** When the key was enrolled. */
  enrolled_at: Timestamp;
  /** The id of `public_key`. */
  id: string;
  /** P-256 or RSA for a passkey, Ed25519 for a terminal key. */
  public_key: PublicKey;
  /** When the key was declared compromised, which also voids its earlier signatures. */
  compromised_at?: Timestamp | null;
  /** A passkey's credential id, in base64url. */
  credential_id?: string | null;
  /** When the key was revoked. */
  revoked_at?: Timestamp | null;
};

/** One key of one approver. */
export type ApproverPin = {
  /** The approver who owns the key. */
  approver_id: string;
  /** P-256 or RSA for a passkey, otherwise Ed25519. */
  public_key: PublicKey;
  /** When the key was marked as compromised. If set, none of its signatures is valid. */
  compromised_at?: Timestamp | null;
  /** The key's class. It decides how a signature is checked, whatever class a document claims. */
  key_class?: KeyClass | null;
  /** When the key was enrolled. */
  valid_from?: Timestamp | null;
  /** When the key was revoked. Earlier signatures stay valid. */
  valid_to?: Timestamp | null;
};

export type ArgPath = string;

/** An authenticator's signature, each part in base64url. */
export type Assertion = {
  /** The hash of the RP id, the flags and the counter. */
  authenticator_data: string;
  /** The browser's record of the challenge and the origin. */
  client_data_json: string;
  /** The signature over the other two parts: ES256 in DER, or RS256. */
  signature: string;
};

/** The gate's assessment of an action with no arguments. */
export type AssessedAction = {
  /** The action. */
  action: ActionName;
  /** Its assessment. */
  assessment: Assessment;
};

/** The assessment of a request's trust, chain of delegations and consequence. */
export type Assessment = {
  /** The path: each agent that delegated the work, and then the one that made the request. */
  agents: (string)[];
  /** The problems that were found. Each must be cleared separately. */
  concerns: (Concern)[];
  /** The most restrictive of the concerns' decisions. */
  decision: RuntimeDecision;
  /** The rate limits that apply. */
  rates: (Rate)[];
  /** The trust of the agents on the path. */
  trust: TrustSummary;
  /** What the action can cause, if there is a map. */
  consequence?: Impact | null;
  /** The agents whose runs count against those limits: each on the path, and each whose trust claim is used. */
  rated?: (string)[];
  /** If a rate limit is exceeded, the seconds until the action may run. */
  retry_after?: number | null;
};

/** How well an issuer checks what it signs. */
export type Assurance = "low" | "medium" | "substantial" | "high";

/** The point in time that a backup captured. */
export type Backup = {
  /** The number of ledger entries at that time. */
  entries: number;
  /** When the backup was taken. */
  taken_at: Timestamp;
};

/** A range of scores. */
export type Band = "critical" | "warning" | "degraded" | "active";

/** The result for one item of a batch. */
export type BatchItem = {
  success: boolean;
  code?: string | null;
  entity_id?: AgentName | null;
  error?: string | null;
  receipt_id?: ReceiptId | null;
};

/** The answer to `SubmitBatch` and `AutoSubmit`. */
export type BatchOutcome = {
  accepted: number;
  rejected: number;
  /** The ids of the accepted receipts. */
  receipt_ids?: (ReceiptId)[];
  /** One for each item, in order. */
  results?: (BatchItem)[];
};

/** What the submitter did after the transaction. It counts for more than any rating. */
export type Behavior = "completed" | "retried_same" | "retried_different" | "abandoned" | "disputed";

/** What submitters did after their transactions. Rates are weighted percentages. */
export type Behavioral = {
  score: number;
  total_observed: number;
  abandon_rate?: number | null;
  completion_rate?: number | null;
  dispute_rate?: number | null;
  retry_rate?: number | null;
};

/** The subject's answer to a receipt that asked for confirmation. */
export type BilateralStatus = "confirmed" | "expired" | "pending_confirmation" | "disputed";

/** A handshake's hashes, as bare hexadecimal. An issuer signs `binding_hash`, which covers the rest. */
export type Binding = {
  /** The hash of all the above, and of the policy. */
  binding_hash: string;
  /** The hash of the subject. */
  context_hash: string;
  /** When the handshake expires. */
  expires_at: Timestamp;
  /** 32 random bytes. */
  nonce: string;
  /** The hash of the parties and their roles. */
  party_set_hash: string;
  /** The hash of the payload. */
  payload_hash: string;
};

/** Whether what ran is what was approved. */
export type BindingCheck = {
  ok: boolean;
  required: boolean;
  mismatched_fields?: (string)[];
  [other: string]: unknown;
};

export type BindingId = string;

/** Whether the operator has verified a binding. */
export type BindingStatus = "pending" | "verified" | "rejected";

/** The kind of an external identity. */
export type BindingType = "domain_control" | "github_org" | "npm_publisher" | "chrome_store" | "shopify_store" | "mcp_server" | "marketplace_account" | "key_control" | "enterprise_oidc" | "verified_email" | "passkey";

/** How far an action reaches. */
export type BlastRadius = {
  /** `NARROW`, `MODERATE` from 45, or `WIDE` from 75. */
  band: string;
  /** From 0 to 100. */
  score: number;
};

/** A snapshot of a file, taken when the command was requested. */
export type BoundFile = {
  /** The SHA-256 of its bytes. */
  digest: Digest;
  /** The file's path. A relative path starts from the command's working directory. */
  path: string;
  /** The content, for approvers to read. Absent if the file is long, is not text, or may hold settings. */
  text?: string | null;
};

/** The answer to `BindIdentity` and `VerifyBinding`. */
export type BoundIdentity = {
  binding: IdentityBinding;
};

/** The limits requested for a delegation. A child inherits from its parent whatever it leaves out. */
export type Bounds = {
  /** The argument that holds the amount. By default, `amount`. */
  amount_arg?: ArgPath | null;
  /** Treat an action without the currency argument as being in `currency`. */
  assume_currency?: boolean | null;
  /** The maximum amount for all actions together. */
  budget?: Amount | null;
  /** The maximum amount for one action. 0 is a cap of zero, not the absence of a cap. */
  cap?: Amount | null;
  /** The commands that it covers. By default a signed grant covers none, and a delegation made with a key covers any. */
  commands?: Commands | null;
  /** The currency of the cap and the budget. Required with either. */
  currency?: Currency | null;
  /** The argument that holds the currency. By default, `currency`. */
  currency_arg?: ArgPath | null;
  /** When it expires, at most 366 days from now. By default, in 24 hours. */
  expires_at?: Timestamp | null;
  /** The highest trust score that the holder has under it. A holder with no score of its own borrows up to this much. */
  max_score?: Score | null;
  /** For each argument that is named, the strings, numbers or booleans that it may be. An action without that argument is not covered. */
  one_of?: Record<string, (Exact)[]>;
  /** The actions that it covers: up to 64 names, `prefix.*` or `*`. */
  scope?: (ScopeToken)[];
  /** With `false`, the holder cannot delegate further. Where the gate grades chains, delegating further needs `true`. It is not inherited. */
  transferable?: boolean | null;
  /** The maximum number of actions. */
  uses?: number | null;
  /** A CEL condition, as in a policy. */
  when?: string | null;
};

/** What `PublicKeyCredential.toJSON()` gives. */
export type BrowserCredential = {
  id: string;
  response: Json;
};

/** What a tool returned, for the gate to keep for a day. */
export type CallResult = {
  /** The id of the call that ran. Only the same id can read the result. */
  call_id: string;
  /** The result, as JSON text of at most 256 KiB. */
  json: Confidential;
};

/** One path to an action, with its evaluation. */
export type Candidate = {
  /** Whether the path has no rejections. */
  admissible: boolean;
  /** The agents on the path. */
  agents: (string)[];
  /** The sum of the agents' costs. */
  costUnits: Figure;
  /** The lowest trust of any agent on the path, minus a penalty for each hand-off. */
  effectiveTrust: number;
  /** The length of `path`. */
  hops: number;
  /** The sum of the agents' latencies. */
  latencyMs: Figure;
  /** The principal, the agents, the tool and the action. */
  path: (string)[];
  /** The reasons to reject the path. */
  rejections: (Concern)[];
  /** The hash of the path's hops. */
  routeHash: Digest;
  /** The steps of `path`, joined by arrows. */
  routeId: string;
  /** The trust of each agent. */
  trustStates: (TrustState)[];
};

/** Whether each hand-off follows from the one before. */
export type ChainContinuity = "CHAIN_CONTINUOUS" | "CHAIN_MISSING_LINK" | "CHAIN_MULTI_MISSING_LINK" | "CHAIN_SUSPENDED" | "CHAIN_INFERRED" | "CHAIN_UNKNOWN";

/** How far the agents behind an action can be relied on, ordered from best to worst. */
export type ChainGrade = "TRUST_ACCEPTED" | "TRUST_ACCEPTED_WITH_CONTROLS" | "TRUST_REVIEW_RECOMMENDED" | "TRUST_UNKNOWN" | "TRUST_CONTRADICTED" | "TRUST_DEFECTIVE" | "TRUST_REJECTED";

/** What an approver must sign. It is not stored, so any of the gate's processes can verify the signature. */
export type Challenge = {
  /** The context itself, for a client that checks what it signs. */
  context: Json;
  /** The digest of the context. */
  digest: Digest;
  /** When the challenge was issued. It must be sent back with the signature. */
  issued_at: Timestamp;
};

/** The answer to `ChallengeContinuity`. */
export type ChallengedContinuity = {
  challenge: Objection;
};

/** The role that a challenger claims to have. */
export type ChallengerType = "old_entity_controller" | "principal_owner" | "bound_host" | "dispute_counterparty" | "operator" | "enterprise_admin";

/** The answer to `SeeTools`. */
export type ChangedTools = {
  /** The actions whose definition is neither the first one, nor one that approvers have accepted. */
  changed: (ActionName)[];
  /** For each changed one, the accepted definition to show a model in its place. */
  pinned?: Record<string, Exact>;
  /** Those of them that differ from an accepted definition only in wording, or in how a schema spells the same constraints. */
  reworded?: (ActionName)[];
};

/** A statement about an entity's receipts of the last 90 days. */
export type Claim = {
  /** From 0 to 1 for a score, and a whole number for a count. */
  threshold: number;
  /** The kind of statement. */
  type: ClaimType;
  /** The domain. It is required for `domain_score_above`, and not allowed otherwise. */
  domain?: Domain | null;
};

/** The kind of statement that a claim makes. */
export type ClaimType = "score_above" | "domain_score_above" | "receipt_count_above";

/** The answer to `VerifyClaim`. */
export type ClaimVerdict = {
  claim: Claim;
  entity_id: AgentName;
  proof_id: ProofId;
  valid: boolean;
  verified_at: Timestamp;
  expires_at?: Timestamp | null;
  /** `proof_expired`, `entity_inactive_or_not_found` or `claim_no_longer_met`. */
  reason?: string | null;
  receipt_count?: number | null;
};

/** The answer to `ClaimContinuity`. */
export type ClaimedContinuity = {
  challenge_deadline: Timestamp;
  continuity: Continuity;
  expires_at: Timestamp;
};

/** The reasons for which the gate can refuse. */
export type Code = "pending" | "policy_denied" | "policy_unreadable" | "policy_loosens" | "frozen" | "rejected" | "expired" | "cancelled" | "in_progress" | "already_done" | "once_spent" | "action_mismatch" | "not_found" | "not_lease_holder" | "lease_lost" | "wrong_status" | "not_eligible" | "terms_changed" | "challenge_expired" | "signature_invalid" | "invite_invalid" | "key_exists" | "already_enrolled" | "too_many_open" | "scope_escalation" | "handshake_required" | "step_up" | "throttled" | "erased";

/** A program to run, its working directory, and the content of the files that it depends on. */
export type Command = {
  /** The program, then its arguments. */
  argv: (string)[];
  /** The working directory. */
  cwd: string;
  /** The command's scripts, and any other files that the caller binds to the action. */
  files?: (BoundFile)[];
};

/** Which commands a delegation covers. A command can do anything, whatever its action is called. */
export type Commands = Record<string, any> | "none" | "any";

/** A signed decision. The members down to `nonce` are signed. Its serde form is the stored format. */
export type Commit = {
  /** `install`, `connect`, `delegate` or `transact`. */
  action_type: ActionName;
  /** The commit's id. */
  commit_id: CommitId;
  /** When it was issued. */
  created_at: Timestamp;
  /** The decision. Only `allow` permits acting. */
  decision: CommitDecision;
  /** Who acts. */
  entity_id: AgentName;
  /** When it expires, at most ten minutes later. */
  expires_at: Timestamp;
  /** The id of the signing key. */
  kid: string;
  /** 32 random bytes. */
  nonce: string;
  /** The signer's key, for information only. Never trust it: look up `kid` in pinned keys. */
  public_key: string;
  /** Ed25519, in padded base64. */
  signature: string;
  /** The commit's status, which is independent of its decision. */
  status: CommitStatus;
  /** The caller's own members, and the hash of the policy that decided. */
  context?: Exact | null;
  /** The other party. */
  counterparty_entity_id?: AgentName | null;
  /** The delegation that it was issued under. */
  delegation_id?: DelegationId | null;
  /** When the receipt was bound. */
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
  /** Why it was revoked. */
  revoked_reason?: Remark | null;
  /** What the action is about. */
  scope?: Exact | null;
  /** When it was spent. */
  spent_at?: Timestamp | null;
};

/** A commit's decision. */
export type CommitDecision = "allow" | "review" | "deny";

export type CommitId = string;

/** A key that signs commits, and nothing else. */
export type CommitKey = {
  /** `Ed25519`. */
  algorithm: string;
  /** The key's id, as commits give it. */
  kid: string;
  /** Its 32 bytes, in padded base64. */
  public_key_base64: string;
  /** `active`; `retired`, whose commits are still valid; or `revoked`, whose commits are not. */
  status: string;
};

/** The answer to `GetCommitKeys`. */
export type CommitKeys = {
  /** The keys, with the active one first. */
  keys: (CommitKey)[];
};

/** The status of a commit. */
export type CommitStatus = "active" | "fulfilled" | "revoked" | "expired" | "not_found";

/** The answer to `VerifyCommit`. */
export type CommitVerdict = {
  /** Every reason why it is not valid. */
  reasons: (string)[];
  /** The commit's status. */
  status: CommitStatus;
  /** Whether the commit permits acting. It is never true unless the decision is `allow`. */
  valid: boolean;
  /** The commit's decision. */
  decision?: CommitDecision | null;
  /** When the commit expires. */
  expires_at?: Timestamp | null;
};

/** What a score is made of. */
export type Components = {
  /** What submitters did next. */
  behavioral: Behavioral;
  /** 100, minus twice the standard deviation of the receipts' composite scores. */
  consistency: number;
  /** How well the receipts are verified. */
  provenance: ProvenanceMix;
  /** The weighted mean of each rating. */
  signals: SignalScores;
};

/** A reason to refuse, hold or throttle an action. */
export type Concern = {
  /** A stable code for programs to match on, such as `STALE_EVIDENCE`. */
  code: string;
  /** The decision that this concern calls for. */
  decision: RuntimeDecision;
  /** A description for people. */
  message: string;
  /** Whether the claim, or a cap on it, is below the threshold, so that no attestation can clear the concern. */
  is_out_of_reach?: boolean;
};

/** How much evidence a score has, ordered from least to most. It does not say whether the score is good. */
export type Confidence = "pending" | "insufficient" | "provisional" | "emerging" | "confident";

/** A secret string that `Debug` does not print. */
export type Confidential = string;

/** The answer to `ConfirmReceipt`. */
export type Confirmation = {
  bilateral_status: BilateralStatus;
  provenance_tier: Tier;
  receipt_id: ReceiptId;
};

/** What an action can cause. */
export type Consequence = "MONEY_MOVED" | "DATA_DELETED" | "SECRET_EXPOSED" | "CONTRACT_EXECUTED" | "PHYSICAL_CHANGED" | "CODE_EXECUTED" | "IDENTITY_CHANGED" | "ACCESS_GRANTED" | "PRODUCTION_CHANGED" | "INFRA_MODIFIED" | "MESSAGE_SENT" | "DATA_WRITTEN" | "DATA_READ" | "NONE" | "UNKNOWN";

export type Consumed = {
  consumed_at: Timestamp;
  consumed_by_system: Remark;
  receipt_id: RequestId;
  status: string;
  execution_reference_id?: Remark | null;
};

/** A claim that one entity continues another. Its serde form is the stored format. */
export type Continuity = {
  continuity_id: ContinuityId;
  continuity_mode: ContinuityMode;
  created_at: Timestamp;
  new_entity_id: AgentName;
  old_entity_id: AgentName;
  reason: ContinuityReason;
  status: ContinuityStatus;
  /** The first 20 challenges, and up to 100 counting those from anchors and established entities. Shown only to the principal and the operator. The ledger records them all. */
  challenges?: (Objection)[];
  decided_at?: Timestamp | null;
  principal_id?: AgentName | null;
  /** Shown only to the principal and the operator. */
  proofs?: (Exact)[];
};

export type ContinuityId = string;

/** Whether a claim links one entity to one, splits one into several, or merges several. */
export type ContinuityMode = "linear" | "fission" | "merger";

/** Why one entity continues another. */
export type ContinuityReason = "key_rotation" | "infrastructure_migration" | "host_migration" | "entity_rename" | "domain_change" | "publisher_transition" | "merger_or_acquisition" | "recovery_after_compromise" | "fission";

/** The operator's ruling on a continuity claim. An approval links the two entities, but transfers no trust. */
export type ContinuityRuling = "approved_full" | "approved_partial" | "rejected";

/** The status of a continuity claim. */
export type ContinuityStatus = "pending" | "under_challenge" | "approved_full" | "approved_partial" | "rejected" | "expired";

/** What makes a request a correction. */
export type Correction = {
  /** The approver who made it. */
  by: ApproverId;
  /** The request that it corrects. */
  of: RequestId;
};

/** How many things an operation touched. */
export type Count = {
  /** The number. */
  count: number;
};

/** A passkey that may answer. */
export type CredentialDescriptor = {
  id: string;
  type: string;
  [other: string]: unknown;
};

/** One requirement of a policy, and whether the entity meets it. */
export type Criterion = {
  /** A stable name, such as `dispute_rate`. */
  code: string;
  /** The value found, and the value required. */
  detail: string;
  /** Whether the requirement is met. */
  passed: boolean;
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

/** A rule's decision, from the most lenient to the strictest. */
export type Decision = "allow" | "signoff" | "deny";

export type DelegationId = string;

/** The answer to `GetJudgment`. */
export type DelegationJudgment = {
  _meta: JudgmentCounts;
  activeAgents: number;
  agentsAuthorized: number;
  principalId: AgentName;
  /** The newest 10 receipts about its agents. */
  recentSignals: (JudgmentSignal)[];
  /** The mean of its agents' scores, from 0 to 1. */
  avgAgentConfidence?: number | null;
  goodOutcomeRate?: number | null;
  grade?: Grade | null;
  /** From 0 to 1. Absent until there are enough receipts from anchors or established submitters. */
  judgmentScore?: number | null;
};

/** What keeps an active delegation from being used. It lasts until the freeze ends or the policy changes. */
export type DelegationObstacle = {
  /** Whether the delegation can still be used for some of its actions or amounts. */
  is_partial: boolean;
  /** Which obstacle it is. */
  kind: ObstacleKind;
  /** The cause in words, with the rule's name if there is one. */
  reason: string;
};

/** One page of delegations. */
export type DelegationPage = {
  /** The delegations. A page may be empty even though more follow. */
  delegations: (DelegationView)[];
  /** Where the next page begins, if there is one. */
  next?: number | null;
};

/** A delegation in the reference implementation's format. */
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

/** The status of a delegation. */
export type DelegationStatus = "active" | "exhausted" | "expired" | "revoked";

/** The answer to `VerifyDelegation`. A caller that neither holds nor made it or an ancestor gets only its status. */
export type DelegationVerdict = {
  /** The delegation. */
  delegation_id: string;
  /** As in `DelegationRecord` or, for the caller's own proposal that is not signed, that request's status. */
  status: string;
  /** Whether the delegation is live, and matches everything that was given. */
  valid: boolean;
  /** If an action was named, whether it is covered. */
  action_permitted?: boolean | null;
  /** As in `DelegationRecord`. */
  agent_entity_id?: AgentName | null;
  /** As in `DelegationRecord`. */
  expires_at?: Timestamp | null;
  /** As in `DelegationRecord`. */
  max_value_usd?: Exact | null;
  /** As in `DelegationRecord`. */
  principal_id?: string | null;
  /** Why it is not valid. */
  reason?: string | null;
  /** As in `DelegationRecord`. */
  scope?: (ScopeToken)[] | null;
};

/** A snapshot of a delegation, with its ancestors taken into account. */
export type DelegationView = {
  /** The agent that holds it. */
  agent: AgentName;
  /** When it was made. */
  created_at: Timestamp;
  /** Whether its signers, conditions, arguments and command were erased. */
  erased: boolean;
  /** The delegation's id. */
  id: DelegationId;
  /** What it allows. */
  limits: Limits;
  /** The approvers who signed that request. */
  signed_by: (ApproverId)[];
  /** The total amount of those actions. */
  spent: Amount;
  /** The delegation's status. */
  status: DelegationStatus;
  /** How many actions have run under it and its descendants. */
  used: number;
  /** The smallest budget that it or any ancestor has left. */
  budget_left?: Amount | null;
  /** The request that approvers signed, for this delegation or its root. */
  grant?: RequestId | null;
  /** The agent that made it, unless people signed it. */
  made_by?: AgentName | null;
  /** What keeps it from being used, although it is active. */
  obstacle?: DelegationObstacle | null;
  /** The parent delegation. */
  parent?: DelegationId | null;
  /** The part of what is left that is kept for the request from which the grant was proposed. */
  reserved?: Reservation | null;
  /** The signed statement of the revocation, an `EP-REVOCATION-v1`. */
  revocation?: Json | null;
  /** When it, or an ancestor, was revoked. */
  revoked_at?: Timestamp | null;
  /** The fewest uses that it or any ancestor has left. */
  uses_left?: number | null;
};

export type Digest = string;

/** What the parties see of a presentation's claims, from most to least. No more is stored. */
export type Disclosure = "full" | "selective" | "commitment";

/** A short summary of a dispute. */
export type DisputeBrief = {
  dispute_id: DisputeId;
  reason: DisputeReason;
  status: DisputeStatus;
};

/** The disputes over receipts about an entity. */
export type DisputeCounts = {
  /** The number not yet ruled on. */
  active: number;
  /** The newest five disputes. */
  recent: (DisputeBrief)[];
  reversed: number;
  total: number;
};

export type DisputeId = string;

/** What is said to be wrong with a receipt. */
export type DisputeReason = "fraudulent_receipt" | "inaccurate_signals" | "identity_dispute" | "context_mismatch" | "duplicate_transaction" | "coerced_receipt" | "other";

/** The status of a dispute. */
export type DisputeStatus = "withdrawn" | "open" | "under_review" | "upheld" | "reversed" | "dismissed" | "appealed" | "appeal_upheld" | "appeal_reversed" | "appeal_dismissed";

/** The state of a dispute just after a step. */
export type DisputeStep = {
  dispute_id: DisputeId;
  filed_by_type?: FilerType | null;
  receipt_id?: ReceiptId | null;
  /** The first ruling. */
  resolution?: Ruling | null;
  response_deadline?: Timestamp | null;
  /** Whether the dispute reverses its receipt. Absent until there is a ruling. */
  reverses?: boolean | null;
  status?: DisputeStatus | null;
};

/** A dispute. */
export type DisputeView = {
  created_at: Timestamp;
  dispute_id: DisputeId;
  /** The receipt's subject. */
  entity: EntityName;
  filed_by: EntityName;
  filed_by_type: FilerType;
  has_response: boolean;
  reason: DisputeReason;
  receipt_id: ReceiptId;
  response_deadline: Timestamp;
  status: DisputeStatus;
  appeal_rationale?: string | null;
  appeal_reason?: string | null;
  appeal_resolution?: AppealRuling | null;
  appeal_resolved_at?: Timestamp | null;
  appealed_at?: Timestamp | null;
  description?: string | null;
  /** The evidence sent with the `filing`, the `response` and the `appeal`. Shown only to the parties and the operator. */
  evidence?: Exact | null;
  resolution?: Ruling | null;
  resolution_rationale?: string | null;
  resolved_at?: Timestamp | null;
  responded_at?: Timestamp | null;
  /** Shown only to the parties and the operator. */
  response?: string | null;
};

/** A kind of work, which a receipt names as its `context.task_type`. */
export type Domain = "financial" | "code_execution" | "communication" | "delegation" | "infrastructure" | "content_creation" | "data_access";

/** An entity's results in one domain over the last 90 days. */
export type DomainScore = {
  /** The weighted share of completed tasks, as a whole percentage. */
  completion_rate: number;
  /** The confidence level, as in a profile. */
  confidence: string;
  /** The weighted share of disputed tasks, as a whole percentage. */
  dispute_rate: number;
  /** The total weight of those receipts. */
  effective_evidence: number;
  /** How many receipts count. */
  evidence_count: number;
};

/** The answer to `GetDomainScores`. */
export type DomainScores = {
  domains: Record<string, DomainScore>;
  entity_id: AgentName;
};

/** The empty reply. */
export type Done = Record<string, never>;

/** An earlier run that may already have had this request's effect. A person must therefore approve this request. */
export type Doubt = {
  /** The earlier request. */
  request: RequestId;
  /** Whether the earlier run was of the same action. If not, it had the same `once` value, or a near one. */
  same_action: boolean;
  /** The earlier run's status when the doubt was raised: `unknown` or `failed`. With `near_value`, it can also be `running` or `succeeded`. */
  status: Status;
  /** Whether the two `once` values differ only in spelling, such as letter case or spaces. */
  near_value?: boolean;
};

/** One page of runs in doubt. */
export type DoubtPage = {
  /** The runs. A page may be empty even though more follow. */
  runs: (DoubtfulRun)[];
  /** Where the next page begins, if there is one. */
  next?: number | null;
};

/** A run in doubt, with what is needed to find it at its provider. */
export type DoubtfulRun = {
  /** The action's name. */
  action: ActionName;
  /** The agent that ran it. */
  agent: AgentName;
  /** When it began. */
  consumed_at: Timestamp;
  /** When it came into doubt. */
  ended_at: Timestamp;
  /** The id of its request. */
  id: RequestId;
  /** The key that it shares with all its retries. */
  idempotency_key: string;
  /** Its receipt was handed out, so only a person can say that it had no effect. */
  is_receipt_issued: boolean;
  /** `failed` or `unknown`. */
  status: Status;
  /** The command, if the action is one. */
  command?: Command | null;
  /** The facts that the program supplied, apart from the arguments. */
  context?: Parameters | null;
  /** The note on its outcome. */
  note?: Remark | null;
  /** The arguments, secrets hidden. Absent if the request was erased. */
  parameters?: Parameters | null;
};

/** An approval that a person is about to sign. */
export type Draft = {
  /** The person who will sign. */
  approver: ApproverId;
  /** The [`Request::shown`] digest of what the person read. */
  shown: Digest;
  /** A comment for the agent. The signature covers it. */
  comment?: Remark | null;
};

/** Keys and sites that a gate has retired. */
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
  /** The person who is invited. */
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
  /** New in each reply, so that an authenticator never overwrites another passkey. */
  user_handle: Digest;
};

/** An entity's id and display name. */
export type EntityName = {
  display_name: string;
  entity_id: AgentName;
};

/** The score of a receipt's subject, with that receipt included. */
export type EntityScore = {
  /** The score in the subject's profile. */
  emilia_score: number;
  total_receipts: number;
};

/** Whether an entity may take part in the registry. */
export type EntityStatus = "active" | "suspended";

/** A short summary of an entity. */
export type EntitySummary = {
  created_at: Timestamp;
  display_name: string;
  entity_id: AgentName;
  entity_type: EntityType;
  confidence?: Confidence | null;
  /** A UUID, which can be used in place of the entity's name. */
  id?: string | null;
  status?: EntityStatus | null;
};

/** The kind of an entity. All but the first three are software. */
export type EntityType = "agent" | "merchant" | "service_provider" | "github_app" | "github_action" | "mcp_server" | "npm_package" | "chrome_extension" | "shopify_app" | "marketplace_plugin" | "agent_tool";

/** What can be erased. */
export type Erasable = RequestId | number | CommitId | HandshakeId | DelegationId | ReceiptId | DisputeId | ReportId | BindingId | ContinuityId | ProofId;

/** More people who may meet a requirement, if it is still unmet after some time. */
export type Escalation = {
  /** How long after the request was made, in seconds. */
  after_seconds: number;
  /** Who may then sign too. */
  to: (ApproverId)[];
  /** Whether it has happened. Signatures cover the escalation, but not this. */
  is_due?: boolean;
};

/** The kinds of event. */
export type EventKind = "AGENT_DISCOVERED" | "AGENT_STARTED" | "AGENT_DELEGATED" | "CAPABILITY_DISCOVERED" | "ACTION_PROPOSED" | "CONSEQUENCE_DETECTED" | "TRUST_CHANGED" | "ROUTE_SELECTED" | "ROUTE_INVALIDATED" | "AUTHORITY_REQUESTED" | "SIGNOFF_REQUESTED" | "SIGNOFF_DECIDED" | "AUTHORITY_ISSUED" | "EXECUTION_REQUESTED" | "EXECUTION_ALLOWED" | "EXECUTION_DENIED" | "EXECUTION_COMPLETED" | "RECEIPT_ISSUED";

/** A request's evidence. Only `document` is signed. */
export type EvidencePacket = {
  expires_at: Timestamp;
  format: string;
  issued_at: Timestamp;
  receipt_id: RequestId;
  /** How many attempts to consume it were refused. */
  replay_attempts: number;
  /** Whether there is a `document`. */
  signed: boolean;
  /** The receipt, once the request is consumed. */
  document?: UnverifiedReceipt | null;
  /** The key that the server says signed `document`. It is not a pin. */
  public_key?: PublicKey | null;
  [other: string]: unknown;
};

export type Exact = any;

/** The answer to `AttestExecution`. */
export type ExecutionRecorded = {
  approved_action_hash: string;
  binding_status: string;
  executed_action_hash: string;
  execution_binding_check: BindingCheck;
  execution_integrity: UnverifiedAttestation;
  receipt_id: RequestId;
  /** `executed`, `failed` or `unknown`. */
  status: string;
  [other: string]: unknown;
};

/** A check that failed. */
export type FailureReason = {
  /** A stable code for programs to match on. */
  code: string;
  /** A description for people. */
  message: string;
};

/** A number that is finite and not negative. */
export type Figure = number;

/** The number of blocks of each kind in a valid trust file, and its warnings. */
export type FileSummary = {
  authority_contexts: number;
  delegations: number;
  policies: number;
  proofs: number;
  subjects: number;
  trust_claims: number;
  /** Things that are valid, but may not do what the author meant. */
  warnings: (string)[];
};

/** Who filed a dispute. */
export type FilerType = "receipt_subject" | "third_party" | "affected_entity";

/** The result of evaluating one rule. */
export type Finding = {
  /** The rule's decision, if it matches. */
  decision: Decision;
  /** Whether the rule matches. */
  matches: boolean;
  /** The rule's name, or else its action and line. */
  rule: string;
  /** Why it could not be evaluated or, if it reads a reputation, what it found. */
  problem?: string | null;
};

/** The answer to `GetCommit`. */
export type FoundCommit = {
  /** The commit, with its current status. */
  commit: Commit;
  /** The signed statement of its revocation, if it was revoked. */
  revocation?: Json | null;
};

/** The answer to `SearchEntities`. */
export type FoundEntities = {
  entities: (ListedEntity)[];
  /** How many are listed. */
  total: number;
  /** Whether more may match. More words or a filter will narrow it. */
  truncated?: boolean;
};

/** The agent framework that produced a list of events. */
export type Framework = "mcp" | "openai-agents" | "autogen" | "claude-agents" | "langgraph" | "crewai" | "semantic-kernel" | "generic";

/** The answer to `BindReceipt`. */
export type FulfilledCommit = {
  /** The commit. */
  commit_id: CommitId;
  /** The receipt. */
  receipt_id: string;
  /** `fulfilled`. */
  status: CommitStatus;
};

/** The grade of a judgment score. */
export type Grade = "poor" | "fair" | "good" | "excellent";

export type GuestId = string;

export type HandshakeId = string;

/** The answer to one verification. */
export type HandshakeOutcome = "accepted" | "partial" | "rejected" | "expired";

/** The answer to `ListHandshakePolicies`. */
export type HandshakePolicies = {
  /** The policies, sorted by name. */
  policies: (ListedHandshakePolicy)[];
};

/** What each role must show. */
export type HandshakePolicy = Record<string, RoleRule>;

/** The answer to `VerifyHandshake`. */
export type HandshakeResult = {
  /** The handshake. */
  handshake_id: HandshakeId;
  /** The result of the verification. */
  outcome: HandshakeOutcome;
  /** A code for each thing that is missing or wrong. */
  reason_codes: (string)[];
  /** If it was accepted, the lowest level behind any claim that was needed. */
  assurance_achieved?: Assurance | null;
  /** When it was verified. */
  evaluated_at?: Timestamp | null;
};

/** The status of a handshake. */
export type HandshakeStatus = "initiated" | "pending_verification" | "verified" | "spent" | "rejected" | "expired" | "revoked";

/** A handshake, as each of its parties sees it. */
export type HandshakeView = {
  /** The handshake's id. */
  handshake_id: HandshakeId;
  /** The kind of handshake. */
  mode: Mode2;
  /** The name of its policy. */
  policy_id: string;
  /** The handshake's status. */
  status: HandshakeStatus;
  /** The hash of the action, its resource and its intent. */
  action_hash?: string | null;
  /** The action that it can be spent on. */
  action_type?: ActionName | null;
  /** The hashes that an issuer's signature covers. */
  binding?: Binding | null;
  /** Whether it has a payload, which the action's arguments must then equal. */
  binds_arguments?: boolean;
  /** When it was opened. */
  created_at?: Timestamp | null;
  /** The delegate's delegation. */
  delegation_id?: DelegationId | null;
  /** Whether this is an existing handshake, found by its `idempotency_key`. */
  idempotent?: boolean;
  /** The opener's own name for its purpose. */
  intent_ref?: string | null;
  /** The opener's own name for the exchange. */
  interaction_id?: string | null;
  /** Who takes part. */
  parties?: (PartyView)[];
  /** The hash of the policy's rules. */
  policy_hash?: string | null;
  /** What they have presented. A list leaves these out. */
  presentations?: (Presentation)[];
  /** The resource that the action applies to. */
  resource_ref?: string | null;
  /** The verification that closed it. */
  result?: HandshakeResult | null;
};

/** The answer to `ListHandshakes`. */
export type Handshakes = {
  /** The newest first. */
  handshakes: (HandshakeView)[];
};

/** A link between a principal and an external identity. Its serde form is the stored format. */
export type IdentityBinding = {
  binding_id: BindingId;
  binding_target: string;
  binding_type: BindingType;
  /** `self_attested` at first, and `operator_verified` after verification. */
  provenance: string;
  status: BindingStatus;
  principal_id?: AgentName | null;
  /** Shown only to the principal and the operator. */
  proof_payload?: Exact | null;
  proof_type?: string | null;
  verified_at?: Timestamp | null;
};

/** What an action can cause: the part of a preview that approvers sign. */
export type Impact = {
  /** How much money it moves. */
  amount: Figure;
  /** The blast radius, from 0 to 100. */
  blast_score: number;
  /** The kind of consequence. */
  class: Consequence;
  /** The hash of the map. */
  map_digest: Digest;
  /** How many records it touches. */
  records_affected: Figure;
  /** Whether it can be undone. */
  reversible: boolean;
  /** Why the action has this class. */
  rule: string;
  /** How bad it can be. */
  severity: Severity;
  /** The result of the action's probe. */
  probe?: Probed | null;
};

/** Where the inbox is. */
export type Inbox = {
  /** The inbox's address, which is a secret. */
  url: string;
};

/** Where an app is installed. */
export type InstallScope = "selected_repos" | "all_repos";

/** A person's report. Its serde form is the stored format. */
export type IssueReport = {
  created_at: Timestamp;
  entity_id: AgentName;
  report_id: ReportId;
  report_type: ReportType;
  closed_at?: Timestamp | null;
  contact_email?: string | null;
  description?: string | null;
};

/** The answer to `IssueCommit`. */
export type IssuedCommit = {
  /** The signed decision. */
  commit: Commit;
  /** The decision. Only `allow` permits acting. */
  decision: CommitDecision;
  /** The request behind it, with the link for a review and the reason for a denial. */
  request?: RequestView | null;
  /** The registry's decision on a party, if that is why a person must sign. */
  trust?: TrustDecision | null;
};

/** A new API key. */
export type IssuedKey = {
  /** The stored record of the key. */
  key: ApiKey;
  /** The key itself, which is never shown again. */
  secret: Confidential;
};

/** An issuer's signature of an [`Attestation`]. */
export type IssuerProof = {
  /** Ed25519, in base64url. */
  signature: string;
};

/** An issuer's signature. */
export type IssuerSignature = {
  /** `Ed25519`. */
  algorithm: string;
  /** The id of the key that it claims to be made with. */
  key_id: string;
  /** The signature, in base64url. */
  value: string;
  [other: string]: unknown;
};

export type Json = any;

/** The numbers of receipts behind a judgment score. */
export type JudgmentCounts = {
  negativeSignals: number;
  positiveSignals: number;
  totalSignals: number;
};

/** One receipt about a delegate. */
export type JudgmentSignal = {
  agent_entity_id: AgentName;
  created_at: Timestamp;
  outcome_positive: boolean;
  receipt_id: ReceiptId;
};

/** Where an approver's private key is stored, which determines how well it is protected. */
export type KeyClass = "A" | "B" | "C";

/** An Ed25519 key. */
export type KeyPair = {
  /** The key's name in `revoker_keys` and `executor_keys`. */
  key_id: string;
  /** The key that verifiers pin. */
  public_key: PublicKey;
  /** The signing key. Keep it secret. */
  secret_key: Secret;
};

/** One pinned key. It is kept as text, because documents must repeat that text exactly. */
export type KeyPin = {
  /** The base64url of the key's SPKI. */
  public_key: string;
  /** If set, the key id that documents must give. */
  key_id?: string | null;
};

/** Ed25519 keys, indexed by the id that documents use for them. */
export type KeyPins = Record<string, KeyPin>;

/** The answer to `GetLeaderboard`. */
export type Leaderboard = {
  leaderboard: (ListedEntity)[];
  limit: number;
  offset: number;
  /** The number of entities on all pages. */
  total: number;
};

/** The right to renew and report one run. */
export type Lease = {
  /** The request that was consumed. */
  id: RequestId;
  /** The lease that the request was consumed with. */
  lease: Secret;
};

/** What an audit found. */
export type LedgerAudit = {
  /** Whether the ledger is intact. */
  valid: boolean;
  /** What is wrong, if it is not. */
  problem?: string | null;
  /** The ledger's counts and root hash, if it is intact. */
  summary?: Json | null;
};

/** One page of a ledger export. */
export type LedgerPage = {
  /** The lines, each of which is JSON text. */
  lines: (string)[];
  /** Where the next page begins, if there is one. */
  next?: number | null;
};

/** Restricts arguments to those of one earlier request, except for some that may vary. */
export type Likeness = {
  /** All the other arguments, as canonical JSON text. They must match exactly. */
  same: string;
  /** The names of the arguments that may have any value. */
  varying: (string)[];
};

/** One of the policy's limits, and how much of it is used. */
export type LimitReport = {
  /** How many totals are above 0. */
  in_use: number;
  /** Its name, or else its action and line. */
  limit: string;
  /** The highest total that needs nobody. */
  max: Amount;
  /** The highest of those totals, up to 50. */
  totals: (LimitTotal)[];
  /** The length of the window. */
  window_seconds: number;
};

/** The total of a limit for one value of its `per`. */
export type LimitTotal = {
  /** How much more can run before the limit is passed. */
  left: Amount;
  /** The total over the window that ends now. */
  total: Amount;
  /** When the total next falls. */
  next_release?: Timestamp | null;
  /** The value, as the newest run spelt it. Absent if the limit has no `per`, or that run was erased. */
  per?: string | null;
};

/** How a request stands against one limit. */
export type LimitUse = {
  /** The limit's name, or else its action and line. */
  limit: string;
  /** The highest total that needs nobody. */
  max: Amount;
  /** The length of the window. */
  window_seconds: number;
  /** What this request adds. Absent if it cannot be read. */
  amount?: Amount | null;
  /** Why the request is past the limit, if it is. */
  problem?: string | null;
  /** The total so far, without this request. Absent if it cannot be found. */
  total?: Amount | null;
};

/** All the limits of a delegation. An unknown limit is an error, so that none is silently ignored. */
export type Limits = {
  /** The commands that an action may run. */
  commands: Commands;
  /** When the delegation expires. */
  expires_at: Timestamp;
  /** The actions that the delegation covers. The gate's administrative actions are never covered. */
  scope: (ScopeToken)[];
  /** CEL conditions, starting with those inherited from parent delegations. All must hold. */
  conditions?: (string)[];
  /** The arguments that must keep fixed values. */
  like?: Likeness | null;
  /** The highest trust score that the holder has under this delegation, in basis points (0 to 10,000). */
  max_score_bp?: number | null;
  /** The cap and the budget. */
  money?: Money | null;
  /** For each argument that is named, the values that it may have, as canonical JSON text. */
  one_of?: Record<string, (string)[]>;
  /** Whether the holder may sub-delegate. `false` forbids it. While a trust file or a map is in force, a sub-delegation can be used only if this is `true`. */
  transferable?: boolean | null;
  /** The maximum number of actions. */
  uses?: number | null;
};

/** The answer to `GetLineage`. */
export type Lineage = {
  entity_id: AgentName;
  predecessors: (LineageLink)[];
  successors: (LineageLink)[];
  /** Signs that it may be an old entity under a new name. */
  flags?: (LineageFlag)[];
};

/** A link to an older entity that is suspended or has a poor record. */
export type LineageFlag = {
  /** `poor_predecessor`, `same_principal`, `same_registrant`, `same_key` or `same_website`. */
  code: string;
  entity_id: AgentName;
};

/** A continuity claim, as seen from one of its two entities. */
export type LineageLink = {
  reason: ContinuityReason;
  status: ContinuityStatus;
  decided_at?: Timestamp | null;
  from?: AgentName | null;
  to?: AgentName | null;
  /** `full`, `partial` or `none`, once it is ruled on. */
  transfer_policy?: string | null;
};

/** An entity in a listing. Its figures are at most a day old. */
export type ListedEntity = {
  confidence: Confidence;
  display_name: string;
  effective_evidence: number;
  entity_id: AgentName;
  entity_type: EntityType;
  established: boolean;
  capabilities?: (string)[];
  category?: string | null;
  description?: string | null;
  /** The position on a leaderboard, counted from 1. */
  rank?: number | null;
  score?: number | null;
  total_receipts?: number | null;
  unique_submitters?: number | null;
};

/** One handshake policy. */
export type ListedHandshakePolicy = {
  /** `mutual` if it asks something of the responder. */
  mode: Mode2;
  /** The id to give to `OpenHandshake`. At this gate it equals the name. */
  policy_id: string;
  /** Its name. */
  policy_key: string;
  /** What each role must show. */
  rules?: HandshakePolicy;
};

/** A built-in trust policy. */
export type ListedPolicy = {
  description: string;
  /** `commerce` or `software`. */
  family: string;
  name: string;
  /** The policy's requirements, in the form that a custom policy takes. */
  requires?: TrustPolicy | null;
};

/** A receipt in the list that its subject sees. */
export type ListedReceipt = {
  composite_score: number;
  created_at: Timestamp;
  provenance_tier: Tier;
  receipt_id: ReceiptId;
  reversed: boolean;
  submitted_by: AgentName;
  agent_behavior?: Behavior | null;
  bilateral_status?: BilateralStatus | null;
};

/** A run whose lease cannot be renewed. */
export type LostLease = {
  /** The request that was consumed. */
  id: RequestId;
  /** What happened after the lease lapsed. */
  refusal: Refusal;
};

/** The JSON object that a probe prints. */
export type Measurement = {
  amount?: Figure | null;
  connectedWorkflows?: Figure | null;
  dataClass?: string | null;
  recordsAffected?: Figure | null;
  reversible?: boolean | null;
  severity?: Severity | null;
};

/** The members of a `Mint` reply that a client needs. The server also sends the reference implementation's others. */
export type Minted = {
  /** A client must send this back exactly as it is spelled here. */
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

/** Whether a policy's decisions take effect. */
export type Mode = "enforce" | "observe";

/** The kinds of handshake. */
export type Mode2 = "basic" | "mutual" | "selective" | "delegated";

/** Spending limits, and the arguments in which an action gives its amount and currency. */
export type Money = {
  /** The argument that holds the amount. */
  amount_arg: ArgPath;
  /** Whether an action without `currency_arg` is assumed to be in `currency`. */
  assume_currency: boolean;
  /** The currency of the cap, the budget and every amount. */
  currency: Currency;
  /** The argument that holds the currency. */
  currency_arg: ArgPath;
  /** The maximum total of all actions. */
  budget?: Amount | null;
  /** The maximum amount of one action. */
  cap?: Amount | null;
};

/** The built-in trust policies. */
export type NamedPolicy = "strict" | "standard" | "permissive" | "discovery" | "github_private_repo_safe_v1" | "npm_buildtime_safe_v1" | "browser_extension_safe_v1" | "mcp_server_safe_v1";

/** A challenge to a continuity claim. */
export type Objection = {
  challenger_type: ChallengerType;
  reason: string;
  challenger?: AgentName | null;
  evidence?: Exact | null;
};

/** What the gate would have decided, had it been enforcing the policy. */
export type Observation = {
  /** The decision. */
  would: Decision;
  /** What the agent would have been told, unless the request would have been allowed. */
  refusal?: Refusal | null;
};

/** The kinds of obstacle to a delegation. */
export type ObstacleKind = "frozen" | "policy_unreadable" | "denied" | "too_weak";

/** How a run ended. */
export type Outcome = "succeeded" | "failed" | "unknown" | "not_executed";

/** The state of the whole gate. */
export type Overview = {
  /** The length of the ledger. */
  entries: number;
  /** How many requests that needed people are still open or running. */
  live_signoffs: number;
  /** The origin of the approval pages, which passkeys are tied to. */
  origin: string;
  /** Since when it has been frozen. */
  frozen_at?: Timestamp | null;
  /** Whether the policy is enforced. */
  mode?: Mode;
  /** The backup that it was restored from, until it is unfrozen. */
  restored?: Backup | null;
};

/** Arguments encoded in the protocol's integer-only profile. Only secrets lose information. */
export type Parameters = Json;

/** A party to a handshake. */
export type Party = {
  /** Its agent's name. */
  entity_ref: AgentName;
  /** The party's role. */
  role: Role;
  /** An assurance level that the party must reach, in addition to the policy's. */
  assurance_level?: Assurance | null;
  /** Accepted because the reference implementation's clients send it. It is neither trusted nor stored. */
  delegation_chain?: Exact | null;
  /** For a delegate, its delegation from the initiator. */
  delegation_id?: DelegationId | null;
};

/** A party, and whether it has presented. */
export type PartyView = {
  /** Its agent's name. */
  entity_ref: AgentName;
  /** The party's role. */
  party_role: Role;
  /** An assurance level that the party must reach, in addition to the policy's. */
  assurance_level?: Assurance | null;
  /** Whether it has presented anything. */
  presented?: boolean;
};

/** What `PublicKeyCredential.parseCreationOptionsFromJSON()` takes. */
export type PasskeyCreationOptions = {
  attestation: string;
  authenticatorSelection: Json;
  challenge: string;
  pubKeyCredParams: Json;
  rp: PasskeySite;
  /** In milliseconds. */
  timeout: number;
  user: PasskeyUser;
  [other: string]: unknown;
};

/** What `PublicKeyCredential.parseRequestOptionsFromJSON()` takes. */
export type PasskeyRequestOptions = {
  allowCredentials: (CredentialDescriptor)[];
  challenge: string;
  rpId: string;
  /** In milliseconds. */
  timeout: number;
  userVerification: string;
  [other: string]: unknown;
};

/** The site that a passkey is made for. */
export type PasskeySite = {
  id: string;
  name: string;
};

/** The person whom a passkey is made for. */
export type PasskeyUser = {
  displayName: string;
  id: string;
  name: string;
};

/** What an API key may do. */
export type Permission = "rate" | "act" | "guests" | "audit" | "reconcile" | "admin";

/** How much a piece of software may do. */
export type PermissionClass = "no_access" | "metadata_read" | "read_only" | "limited_content_read" | "bounded_external_access" | "read_write" | "code_execution" | "admin";

/** The public keys that a verifier trusts. Obtain them through a different channel than the evidence. */
export type Pins = {
  "@version"?: Version;
  /** The origins at which approvers may sign. */
  allowed_origins?: (string)[];
  /** Approvers' keys by key id, revoked ones included. */
  approver_keys?: Record<string, ApproverPin>;
  /** The keys that sign commits, by `kid`. */
  commit_keys?: KeyPins;
  /** The keys that sign the links of a provenance chain, by delegator. */
  delegation_keys?: KeyPins;
  /** The keys that sign display attestations, by signer key id. */
  display_signer_keys?: KeyPins;
  /** Retired keys and sites, which still verify the evidence from their time. */
  earlier?: EarlierPins;
  /** The keys that sign execution and outcome attestations, by executor id. */
  executor_keys?: KeyPins;
  /** Guests' keys by key id, if they were asked for. A verifier counts them only if it is told to. */
  guest_keys?: Record<string, ApproverPin>;
  /** The key that signs receipts, refusals and outcome notices. */
  issuer_public_key?: PublicKey | null;
  /** The key that signs checkpoints. */
  log_public_key?: PublicKey | null;
  /** The keys that sign revocations, by revoker id. */
  revoker_keys?: KeyPins;
  /** The keys that sign RFC 3161 tokens. Each is an RSA or ECDSA public key, as PEM or base64. */
  rfc3161_keys?: (string)[];
  /** The domain of the approvers' passkeys. */
  rp_id?: string | null;
  /** The keys that sign time attestations and evidence records, by authority id. */
  tsa_keys?: KeyPins;
  /** The keys that cosign checkpoints. */
  witness_keys?: (WitnessPin)[];
};

/** The answer to `ApplyPolicy`. */
export type PolicyApplied = {
  /** How it differs from the last policy that could be read. */
  changes: PolicyChanges;
  /** The hash of the new policy. */
  policy_hash: Digest;
  /** How many rules it has. */
  rules: number;
  /** A warning for the operator, such as that too few people are enrolled to sign later changes. */
  notice?: string | null;
  /** The request that must be signed before it is in force, if it needs one. */
  pending?: RequestView | null;
};

/** What differs between the policy in force and a new one, a line for each difference. */
export type PolicyChanges = {
  /** The rules and tables that are new. An edited one is both added and removed. */
  added: (string)[];
  /** The changes that need `replace`, such as an action that loses its last deny rule, or a limit that is dropped. */
  losses: (string)[];
  /** The rules and tables that are gone. */
  removed: (string)[];
};

/** The score under the caller's weights, and under the default weights. */
export type PolicyScoring = {
  canonical_score: number;
  policy_score: number;
};

/** A policy as it was written. */
export type PolicyText = {
  /** TOML. */
  text: string;
  /** Why the home's `policy.toml` is neither in force nor waiting, if changes must be signed. */
  notice?: string | null;
  /** The request for a new version, while that waits for signatures. */
  pending?: RequestView | null;
};

/** What a party presented. */
export type Presentation = {
  /** How much of the claims the parties see. */
  disclosure_mode: Disclosure;
  /** The handshake. */
  handshake_id: HandshakeId;
  /** The presentation's id. */
  id: string;
  /** `authority_valid`, `self_asserted`, `authority_not_found`, `proof_missing` or `proof_invalid`. */
  issuer_status: string;
  /** The role that it was presented for. */
  party_role: Role;
  /** The SHA-256 of the salt, followed by all the claims as canonical JSON. */
  presentation_hash: string;
  /** Its label. */
  presentation_type: PresentationType;
  /** Whether a registered issuer signed these claims for this handshake. */
  verified: boolean;
  /** The disclosed claims. */
  claims?: Exact | null;
  /** The issuer that it names. */
  issuer_ref?: string | null;
  /** The same id, under the name that the reference implementation's clients read. */
  presentation_id?: string | null;
  /** The salt of `presentation_hash`. Only the presenter gets it, and can use it to prove what it presented. */
  salt?: string | null;
};

/** The declared kind of a presentation. It is only a label, and changes no check. */
export type PresentationType = "self_asserted" | "verifiable_credential" | "certificate" | "attestation" | "delegation_proof";

/** What an action would do. */
export type Preview = {
  /** The action's name. */
  action: ActionName;
  /** The principal, and the agents on the paths to the action. */
  affectedIdentities: (string)[];
  /** The tools on the paths to the action. */
  affectedSystems: (string)[];
  /** A summary of the action's reach. No decision depends on it. */
  blastRadius: BlastRadius;
  /** How many workflows depend on it. The default is the number of affected systems. */
  connectedWorkflows: Figure;
  /** The class of consequence. */
  consequence: Consequence;
  /** Whether the map is an example, and does not describe a real project. */
  example: boolean;
  /** How much money it moves. */
  financialExposure: Figure;
  /** The consequence as a phrase, such as "moves money". */
  label: string;
  /** Whether the action is in the map. */
  mapped: boolean;
  /** Whether the action is severe enough to be guarded. */
  protected: boolean;
  /** Where each figure came from. */
  provenance: Readings;
  /** Ways to make the action safer. */
  recommendations: (string)[];
  /** How many records it touches. */
  recordsAffected: Figure;
  /** Whether the action can be undone. */
  reversible: boolean;
  /** How many paths reach the action. */
  routesThatCanReachIt: number;
  /** The reasons for the classification. */
  rule: string;
  /** How much harm the action can do, given its amount and record count. */
  severity: Severity;
  /** The class of the data that it touches, if a probe reported one. */
  dataExposure?: string | null;
  /** The result of the action's probe. */
  probe?: Probed | null;
};

/** A pure function of the Trust Transfer Protocol. */
export type Primitive = "decay" | "band" | "threshold" | "delegation" | "transfer" | "route" | "isnad" | "attestation" | "composite" | "canonical";

/** A principal. Its serde form is the stored format. */
export type Principal = {
  /** Whether the operator has verified one of its bindings. */
  bootstrap_verified: boolean;
  created_at: Timestamp;
  display_name: string;
  principal_id: AgentName;
  principal_type: PrincipalType;
};

/** The kind of a principal. */
export type PrincipalType = "human" | "organization" | "merchant" | "seller" | "software_publisher" | "ai_operator" | "service_provider" | "marketplace_operator";

/** The answer to `GetPrincipal`. */
export type PrincipalView = {
  bindings: (IdentityBinding)[];
  continuity_claims: (Continuity)[];
  entities: (EntitySummary)[];
  principal: Principal;
};

/** The result of running a probe. */
export type Probed = Record<string, any> | Record<string, any>;

export type ProofId = string;

/** Whether a claim satisfies a rule. */
export type ProofResult = "TRUST_PROOF_VALID" | "TRUST_PROOF_INSUFFICIENT" | "TRUST_PROOF_EXPIRED" | "TRUST_PROOF_INVALID";

/** How well an entity's receipts are verified. */
export type ProvenanceMix = {
  /** The percentage of receipts that their subject confirmed. */
  bilateral_rate: number;
  /** The number of receipts in each tier. */
  breakdown: Record<string, number>;
};

export type PublicKey = string;

export type PublishedKey = {
  /** The key, in base64url. */
  public_key: string;
  [other: string]: unknown;
};

/** The gate's own public keys. Keys that a server sends are not pins: to verify, use a copy that you trust. */
export type PublishedKeys = {
  protocol_version: string;
  version: string;
  /** The issuer's earlier keys, by id. */
  historical_keys?: Record<string, PublishedKey>;
  issuer_public_key?: PublicKey | null;
  log_public_key?: PublicKey | null;
  /** The issuer's present keys, by id. */
  operator_signing_keys?: Record<string, PublishedKey>;
  [other: string]: unknown;
};

/** The answer to `GetQueue`. */
export type Queue = {
  bindings: (IdentityBinding)[];
  continuity_claims: (Continuity)[];
  /** The disputes that are open, under review or appealed. */
  disputes: (DisputeView)[];
  reports: (IssueReport)[];
  /** The `skip` that lists the next items, if there are more. */
  next_skip?: number | null;
  /** How many of each kind wait, whether or not they are listed. */
  waiting?: QueueCounts;
};

/** The number of items of each kind that wait for the operator. */
export type QueueCounts = {
  bindings: number;
  continuity_claims: number;
  disputes: number;
  reports: number;
};

/** The sort key of a listing. Both give the same order, since confidence rises with evidence. */
export type RankBy = "confidence" | "evidence";

/** A rate limit: the most runs of one action by one agent within a sliding window. */
export type Rate = {
  /** The number of runs allowed, from 1 to 10,000. */
  count: number;
  /** The length of the window, in milliseconds. */
  millis: number;
};

export type Readiness = {
  status: string;
};

/** Where a figure came from. */
export type Reading = "declared" | "measured";

/** The source of each figure in a preview. */
export type Readings = {
  amount: Reading;
  connectedWorkflows: Reading;
  recordsAffected: Reading;
};

/** An action as a document binds it. The reference implementation puts its arguments beside `action_type`, and has few of the other members. */
export type ReceiptAction = {
  /** The action's name. */
  action_type: ActionName;
  /** The command that performs it. */
  command?: Exact;
  /** Its context, written as the arguments are. */
  context?: Exact;
  /** The agent. */
  initiator?: string;
  /** Its arguments. A fraction or a large integer is written as `{"@number": "12.5"}`, and a secret as `{"@secret": HASH}`. */
  parameters?: Exact;
  /** The request. */
  request_id?: RequestId;
  /** When the request was made. */
  requested_at?: Timestamp;
  [other: string]: unknown;
};

/** A receipt's record of its consumption. */
export type ReceiptAuthorization = {
  /** Whether a person had to sign. */
  signoff_required: boolean;
  /** The state of the request, such as `consumed`. */
  status: string;
  /** When it was consumed. */
  consumed_at?: Timestamp | null;
  [other: string]: unknown;
};

/** A receipt's link to the one before it about the same entity. */
export type ReceiptChain = {
  chain_intact: boolean;
  previous_hash?: string | null;
};

/** The answer to `VerifyReceipt`. */
export type ReceiptCheck = {
  chain: ReceiptChain;
  created_at: Timestamp;
  /** Whether the ledger's entry has that hash. */
  hash_valid: boolean;
  receipt_hash: string;
  receipt_id: ReceiptId;
  /** Whether the entry has an inclusion proof under a signed head of the ledger. */
  anchored?: boolean | null;
  bilateral_status?: BilateralStatus | null;
  /** What was submitted. Shown only to the two parties and the operator. */
  data?: Exact | null;
  /** The submitted data as an `ep-behaviour-v1` document, which can be verified offline. */
  proof?: Json | null;
  provenance_tier?: Tier | null;
  /** Whether a ruling has reversed the receipt, so that it does not count. */
  reversed?: boolean | null;
  /** Whether the hash, the chain and the inclusion proof are all valid. It does not say whether the receipt is true. */
  verified?: boolean | null;
};

/** What a receipt says was allowed. */
export type ReceiptClaim = {
  /** The hash of `canonical_action`. */
  action_hash: string;
  /** The action's name. */
  action_type: ActionName;
  /** The action. */
  canonical_action: ReceiptAction;
  /** `enforce`, or `observe` if the policy was not enforced. */
  enforcement_mode: string;
  /** The decision, such as `allow`. */
  outcome: string;
  /** The hash of the policy that decided. */
  policy_hash?: string | null;
  [other: string]: unknown;
};

/** A trust receipt's record of its consumption. */
export type ReceiptConsumption = {
  /** When it was consumed. */
  committed_at: Timestamp;
  /** A value that only this consumption has. */
  nonce: string;
  /** `COMMITTED`. */
  state: string;
  [other: string]: unknown;
};

export type ReceiptId = string;

/** A page of receipts. */
export type ReceiptPage = {
  receipts: (ListedReceipt)[];
  next?: number | null;
};

/** What an issuer signed. A receipt has `claim`. A refusal and an outcome notice have `code`. */
export type ReceiptPayload = {
  /** In a refusal or a notice, the action. */
  action?: ReceiptAction;
  /** In a refusal or a notice, when the request ended. */
  at?: Timestamp;
  /** In a receipt, the record of its consumption. */
  authorization?: ReceiptAuthorization;
  /** In a receipt, what was allowed. */
  claim?: ReceiptClaim;
  /** A refusal's code, or a notice's outcome. */
  code?: string;
  /** In a receipt, when the request was made. */
  created_at?: Timestamp;
  /** In a receipt, when the authorization ends. */
  expires_at?: Timestamp;
  /** A refusal's reason, or the note that was reported with a notice's outcome. */
  reason?: string;
  /** In a receipt, the request. */
  receipt_id?: RequestId;
  /** In a refusal or a notice, the request. */
  request_id?: RequestId;
  /** In a notice, `model` if only a model reported the outcome. */
  source?: string;
  [other: string]: unknown;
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

/** A short summary of a stored receipt. */
export type ReceiptStub = {
  created_at: Timestamp;
  /** The hash of its ledger entry. */
  receipt_hash: string;
  receipt_id: ReceiptId;
  composite_score?: number | null;
  provenance_tier?: Tier | null;
};

/** The answer to `ReportIssue`. */
export type ReceivedReport = {
  entity_id: AgentName;
  report_id: ReportId;
};

/** A receiver of notifications. */
export type Receiver = {
  /** If there are any, it is told only of requests that one of these people may sign. */
  approvers: (ApproverId)[];
  /** The events that it gets. */
  events: (RequestEvent)[];
  /** The receiver's id in lists and logs. */
  id: string;
  /** The format of its notifications. */
  kind: ReceiverKind;
  /** Its address without the path, which is often a secret. */
  origin: string;
  /** How many notifications have yet to reach it. */
  undelivered: number;
  /** Why the last attempt to reach it failed, if it did. */
  last_error?: string | null;
  /** After a failure, the time before which nothing more is sent to it. */
  paused_until?: Timestamp | null;
  /** When it answered 410 Gone. It has been sent nothing since. */
  stopped_at?: Timestamp | null;
};

/** The forms that a notification can take. */
export type ReceiverKind = "webhook" | "slack" | "ntfy";

/** A run of the same action that succeeded shortly before a request was made. */
export type RecentSuccess = {
  /** When it succeeded. */
  at: Timestamp;
  /** The earlier request. */
  request: RequestId;
};

/** The passkey that was enrolled through an invitation. */
export type Redeemed = {
  /** Its key id. */
  key_id: string;
  /** Whether it is RS256. Other verifiers may accept only ES256, and so refuse the receipts that it signs. */
  is_rs256?: boolean;
  /** The request that must be signed before it counts, if one was needed. */
  request?: RequestView | null;
};

/** A refusal by the gate: a stable code, and the rule or check that caused it. `Display` adds what to do next. */
export type Refusal = {
  /** A stable code, for programs to match on. */
  code: Code;
  /** A one-line explanation for people and models. It quotes untrusted text, and includes no argument's value, except one that an approver wrote as a correction. */
  reason: string;
};

/** The answer to `RegisterEntity`. */
export type Registered = {
  entity: EntitySummary;
  /** The entity's registry key. It is shown only once. */
  api_key?: Confidential | null;
};

/** The answer to `RegisterPasskey`. */
export type RegisteredPasskey = {
  approver_id: ApproverId;
  credential_id: string;
  /** False until an approver has signed at `signoff_url`. */
  enrolled: boolean;
  enrollment_basis: string;
  key_class: string;
  /** The name of the API key that enrolled it. */
  attested_by?: string | null;
  /** The reference implementation leaves this out. */
  key_id?: string | null;
  signoff_url?: string | null;
  [other: string]: unknown;
};

/** An authenticator's response when it creates a passkey, each part in base64url. */
export type Registration = {
  /** CBOR that holds the new public key. */
  attestation_object: string;
  /** The browser's record of the challenge and the origin. */
  client_data_json: string;
};

/** The answer to `RegisterOptions`. */
export type RegistrationOffer = {
  options: PasskeyCreationOptions;
  [other: string]: unknown;
};

/** The tie between a request and the grants that are proposed from its page, which are its drafts. */
export type Related = {
  /** While a grant could approve this request or its origin, the arguments that the policy's `once` rules read. */
  once_arguments: (string)[];
  /** The newest draft of this request or of its origin, unless that is this request. */
  draft?: RelatedRequest | null;
  /** The delegation that was granted by signing that draft. */
  granted?: DelegationView | null;
  /** For a draft, the request that it was proposed from. */
  origin?: RelatedRequest | null;
};

/** An outline of a request, for the page of another that is tied to it. */
export type RelatedRequest = {
  /** The action's name. */
  action: ActionName;
  /** The request's id. */
  id: RequestId;
  /** Whether it is waiting for something that a grant could give. */
  is_delegable: boolean;
  /** The secret part of its page's address. */
  link: SignoffId;
  /** The fewest people who must sign it. */
  required_approvals: number;
  /** Who has signed it. */
  signed_by: (ApproverId)[];
  /** The request's status. */
  status: Status;
};

/** A site at which passkeys sign. */
export type RelyingParty = {
  /** The exact origins of the pages. */
  allowed_origins: (string)[];
  /** The domain that the passkeys belong to. */
  rp_id: string;
};

/** A person's comment, or a note on an outcome. `Display` quotes and escapes it. */
export type Remark = string;

/** The answer to `Renew`. */
export type Renewed = {
  /** How many of the runs are running. */
  count: number;
  /** The runs that were settled or retried after their lease had lapsed. */
  lost?: (LostLease)[];
};

/** The events of one request, or of one run of an agent framework. */
export type Replay = {
  /** The events, in ledger order. */
  events: (RunEvent)[];
  /** The request's id, or the run's name. */
  runId: string;
  /** The first action that was proposed. */
  objective?: string | null;
};

export type ReportId = string;

/** The kind of problem that a person reports. */
export type ReportType = "wrongly_downgraded" | "harmed_by_trusted_entity" | "fraudulent_entity" | "inaccurate_profile" | "other";

/** A turn in a request's life that receivers can be told of. */
export type RequestEvent = "request.pending" | "request.escalated" | "request.approved" | "request.rejected" | "request.expired" | "request.denied" | "request.cancelled" | "request.failed" | "request.unknown";

export type RequestId = string;

/** One page of requests. */
export type RequestPage = {
  /** The requests. A page may be short or empty even though more follow. */
  requests: (RequestView)[];
  /** Where the next page begins, if there is one. */
  next?: number | null;
  /** How many requests were left out because `condition` could not be evaluated for them. */
  untested?: number;
  /** Why that was so for the first of them. */
  untested_reason?: string | null;
};

/** A snapshot of a request. `Display` gives its status and the next step in a few sentences. */
export type RequestView = {
  /** The action's name. */
  action: ActionName;
  /** The digest of the action, which signatures and the receipt cover. */
  action_hash: Digest;
  /** The agent that made the request. */
  agent: AgentName;
  /** The signatures so far. */
  approvals: (ApprovalView)[];
  /** Earlier runs that may have taken effect. */
  doubts: (Doubt)[];
  /** The deadline for signing and consuming. */
  expires_at: Timestamp;
  /** The request's id. */
  id: RequestId;
  /** The request is pending, and too few of its approvers are enrolled to approve it. */
  needs_enrolment: boolean;
  /** When it was made. */
  requested_at: Timestamp;
  /** Who must sign. */
  requirements: (Requirement)[];
  /** The number of the request's newest ledger entry. It changes whenever the status, the signatures or the required approvers do. */
  revision: number;
  /** The result of each rule that names the action. */
  rules: (Finding)[];
  /** The request's status. */
  status: Status;
  /** The assessment of trust and consequence, if the gate has a `.ttp` file or a map. */
  assessment?: Assessment | null;
  /** The command, if the action is one. */
  command?: Command | null;
  /** The comment on a rejection, or the note on an outcome. */
  comment?: Remark | null;
  /** When it was consumed. */
  consumed_at?: Timestamp | null;
  /** The facts that the program supplied, apart from the arguments. */
  context?: Parameters | null;
  /** The correction that an approver signed in its place. */
  corrected_as?: RequestId | null;
  /** Set if an approver made this request, to correct another. */
  correction?: Correction | null;
  /** The delegation that the request uses. */
  delegation?: DelegationId | null;
  /** When the request was refused, or its outcome was last set. */
  ended_at?: Timestamp | null;
  /** It is outside the delegation that it names, and so is signed as an exception. */
  exceeds_delegation?: boolean;
  /** The step-up or rate limit that last held the request back, when it needed no more signatures. */
  held?: Refusal | null;
  /** Once the request is consumed, a key that a run in doubt shares with all its retries. */
  idempotency_key?: string | null;
  /** The run failed or has an unknown outcome, and holds back its action until it is settled. */
  is_in_doubt?: boolean;
  /** The receipt was handed out before the run was known to have succeeded, so the holder cannot report `not_executed`. */
  is_receipt_issued?: boolean;
  /** It was consumed under `repeatable` rules, so no later request depends on how it ends. */
  is_repeatable?: boolean;
  /** While the request runs, the hash of its lease. A caller compares it to tell whether it is the holder. */
  lease_hash?: Digest | null;
  /** How it stands against each of the policy's limits, if staff must sign it. */
  limits?: (LimitUse)[];
  /** What the agent wrote for the approvers. They do not sign it. */
  note?: Remark | null;
  /** If the gate only observed it, what would have been decided. */
  observed?: Observation | null;
  /** For each delegation that was tried, why it does not cover the request. */
  outside_delegations?: (string)[];
  /** The arguments, secrets hidden. Absent if the policy was unreadable. */
  parameters?: Parameters | null;
  /** The hash of the policy that set the request's terms. */
  policy_hash?: Digest | null;
  /** While the request is pending, a run of the same action that recently succeeded. */
  recent_success?: RecentSuccess | null;
  /** What it waits for, or why it was stopped. `None` if it is approved or was consumed. */
  refusal?: Refusal | null;
  /** The person who rejected it, if the gate knows who it was. */
  rejected_by?: ApproverId | null;
  /** The retry that succeeded, and so ended the doubt about this run. */
  retried_as?: RequestId | null;
  /** The retry that began after this run's lease had lapsed. */
  retried_by?: RequestId | null;
  /** The key with which to check a receipt's secret arguments. Only the initiator gets it. */
  secret_key?: Secret | null;
  /** The address of the approval page, if approvers were ever needed. */
  url?: string | null;
};

/** The signatures that one policy rule requires. */
export type Requirement = {
  /** Whether terminal keys are excluded. */
  passkey_only: boolean;
  /** How many distinct people must sign. */
  quorum: number;
  /** The name of the rule. */
  rule: string;
  /** Who may sign. `None` means any enrolled approver, which a guest is not. */
  approvers?: (ApproverId)[] | null;
  /** Who else may sign, once the request has waited. */
  escalation?: Escalation | null;
  /** `approvers` is the one person whom the rule's `signer` names. Only then can a guest count. */
  is_signer?: boolean;
};

/** One use of a grant, and an amount of its budget, that only one request can take. */
export type Reservation = {
  /** The request that it is kept for. */
  request: RequestId;
  /** That request's amount, if the grant limits money. */
  amount?: Amount | null;
};

/** The answer to `ResolveContinuity`. */
export type ResolvedContinuity = {
  continuity_id: ContinuityId;
  decision: ContinuityRuling;
  resolved_at: Timestamp;
};

/** The answer to `GetResult`. */
export type ResultReply = {
  /** The result as JSON text, or `null` if none is kept for that call. */
  json?: Confidential | null;
};

/** The answer to `RevokeCommit`. */
export type RevokedCommit = {
  /** The commit. */
  commit_id: CommitId;
  /** When it was revoked. */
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
  /** The reason that was given. */
  reason: Remark;
  /** `revoked`. */
  status: HandshakeStatus;
};

/** A party's role. At most one party has each. */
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
  /** The argument of the action that must be this party's name. Without it, some argument must name a responder that has claims to show. */
  named_in?: ArgPath | null;
  /** Whether claims with no issuer count. */
  self_asserted?: boolean;
};

/** The answer to `RotateOwnKey`. */
export type RotatedKey = {
  new_key: Confidential;
  old_key_invalidated: boolean;
  rotated_at: Timestamp;
};

/** Every path to an action, and the best of them. */
export type Routing = {
  /** The action's name. */
  action: ActionName;
  /** The paths with no rejection, best first. */
  admissible: (Candidate)[];
  /** The time at which the paths were evaluated. */
  at: Timestamp;
  /** All the paths. */
  candidates: (Candidate)[];
  /** The class of consequence. */
  consequence: Consequence;
  /** Whether the map is an example, and does not describe a real project. */
  example: boolean;
  /** Whether a person must sign, whichever path is used. */
  requiresApproval: boolean;
  /** How much harm the action can do. */
  severity: Severity;
  /** The trust that a path needs. */
  trustRequired: number;
  /** The best admissible path. */
  selected?: Candidate | null;
};

/** The operator's ruling on a receipt. */
export type Ruling = "upheld" | "reversed" | "dismissed";

/** One event in a replay. */
export type RunEvent = {
  /** When it was recorded. */
  at: string;
  /** The ids of the earlier events that caused this one. */
  because: (string)[];
  /** The relevant members of the ledger entry. */
  detail: Json;
  /** The number of the ledger entry that it comes from. */
  entry: number;
  /** Its kind. */
  event: EventKind;
  /** `e` followed by `seq`, such as `e3`. */
  id: string;
  /** Whether an agent reported the event. If so, it authorizes nothing and is not evidence. */
  observed: boolean;
  /** The event's position, counting from 1. */
  seq: number;
  /** The action or the agent that the event is about. */
  subject: string;
  /** A one-line description. */
  summary: string;
};

/** What to do with an action, ordered from least to most restrictive. */
export type RuntimeDecision = "allow" | "throttle" | "step-up" | "escalate" | "deny";

export type ScopeToken = string;

/** A number from 0 to 1. */
export type Score = number;

/** An entity's score at one time. */
export type ScorePoint = {
  at: Timestamp;
  evidence: number;
  score: number;
};

/** The result of verifying an execution authority or a chain of receipts. */
export type SealReport = {
  /** The checks that failed. */
  failures: (FailureReason)[];
  /** Whether every check passed. */
  valid: boolean;
};

export type Secret = string;

/** How much harm an action can do. An action of `MEDIUM` severity or above is protected. */
export type Severity = "LOW" | "MEDIUM" | "HIGH" | "CRITICAL";

/** Everything that an approver is shown. */
export type Sheet = {
  /** The earlier requests that this one follows, would settle or corrects. Another agent's are given only in outline, and so are those that a guest who must sign had no part in. */
  earlier: (RequestView)[];
  /** Whether a grant for it and others like it could approve it. */
  is_delegable: boolean;
  /** The secret part of the page's address. */
  link: SignoffId;
  /** When this reply was made. */
  now: Timestamp;
  /** The request. */
  request: RequestView;
  /** The domain of the passkeys. */
  rp_id: string;
  /** The digest that a draft must quote. */
  shown: Digest;
  /** The keys that could sign now. */
  signers: (ApproverKey)[];
  /** The delegation that was granted by signing this request. */
  granted?: DelegationView | null;
  /** What ties the request to a grant for others like it. */
  related?: Related;
};

/** A value for each of the four ratings that a score uses. */
export type SignalScores = {
  delivery_accuracy?: number | null;
  price_integrity?: number | null;
  product_accuracy?: number | null;
  return_processing?: number | null;
};

/** A signature that has not been checked. */
export type Signature = Record<string, any> | Record<string, any>;

/** An approver's signature of a challenge. */
export type Signed = {
  /** The draft that the challenge was requested with. */
  draft: Draft;
  /** The challenge's `issued_at`. */
  issued_at: Timestamp;
  /** The key that signed. */
  key_id: string;
  /** Its signature. */
  signature: Signature;
};

/** A signed claim. Its serde form is the stored format. */
export type SignedClaim = {
  claim: Claim;
  entity_id: AgentName;
  expires_at: Timestamp;
  generated_at: Timestamp;
  proof_id: ProofId;
  receipt_count: number;
  /** An `ep-trust-claim-v1`, which verifies offline. */
  statement?: Json | null;
};

/** What a person is asked to sign. */
export type SigningOffer = {
  /** What is signed. Its hash is the challenge. */
  context: Json;
  context_hash: string;
  options: PasskeyRequestOptions;
  /** The action. The reference implementation leaves this out. */
  canonical_action?: Json | null;
  /** The action as lines to show. */
  rendering?: Json | null;
  [other: string]: unknown;
};

export type SignoffId = string;

export type SignoffRequested = {
  receipt_id: RequestId;
  status: string;
  /** The reference implementation leaves this out under a quorum. */
  signoff_id?: SignoffId | null;
  [other: string]: unknown;
};

/** The limits of a grant for a request and others like it. Those have the same agent, action name and command. */
export type Similar = {
  /** How long the grant lasts. */
  minutes: number;
  /** How many actions, this one included. */
  uses: number;
  /** The argument that holds the amount, if there is a cap or a budget. By default, `amount`. */
  amount_arg?: ArgPath | null;
  /** The maximum amount for all of them together. */
  budget?: Amount | null;
  /** The maximum amount for one action. */
  cap?: Amount | null;
  /** The currency of the cap and the budget. */
  currency?: Currency | null;
  /** The arguments that may differ, besides the amount. */
  varying?: (string)[];
};

/** Where an extension runs. */
export type SiteScope = "declared_sites_only" | "all_sites";

/** The codes of a preflight's software checks. */
export type SoftwareChecks = {
  failed: (string)[];
  passed: (string)[];
};

/** Facts about a piece of software. An absent fact is unknown. */
export type SoftwareFacts = {
  install_scope?: InstallScope | null;
  listing_review_passed?: boolean | null;
  permission_class?: PermissionClass | null;
  /** From 0 to 100. */
  provenance_score?: number | null;
  provenance_verified?: boolean | null;
  publisher_verified?: boolean | null;
  recent_incidents?: number | null;
  registry_listed?: boolean | null;
  /** From 0 to 100. */
  runtime_score?: number | null;
  server_card_present?: boolean | null;
  site_scope?: SiteScope | null;
  trusted_publishing?: boolean | null;
};

/** The software facts that a policy requires. */
export type SoftwareRequirements = {
  install_scope?: InstallScope | null;
  listing_review_passed?: boolean;
  /** The most undecided disputes allowed. Only those that trust anchors filed count. */
  max_active_disputes?: number | null;
  max_permission_class?: PermissionClass | null;
  max_recent_incidents?: number | null;
  max_site_scope?: SiteScope | null;
  min_provenance_score?: number | null;
  min_runtime_score?: number | null;
  provenance_verified?: boolean;
  publisher_verified?: boolean;
  registry_listed?: boolean;
  reject_severe_anomaly?: boolean;
  server_card_present?: boolean;
  trusted_publishing?: boolean;
};

/** An entity's reputation, as a condition in the gate's policy sees it under the name `trust`. */
export type Standing = {
  /** The confidence level of the score. */
  confidence: Confidence;
  /** Whether the confidence is `emerging` or higher. */
  established: boolean;
  /** The total weight of the receipts behind the score. */
  evidence: number;
  /** Whether the entity is registered. */
  known: boolean;
  /** For each built-in policy, whether the entity passes it. */
  passes: Record<string, boolean>;
  /** The entity's score, from 0 to 100. */
  score: number;
  /** Whether the operator has suspended the entity. */
  suspended: boolean;
  /** While a dispute is open, the standing as it would be if none had been filed. A condition cannot read it. */
  undisputed?: Standing | null;
  /** The standings that rulings on the open disputes could leave. A condition cannot read them. */
  without_disputed?: (Standing)[];
};

/** The status of a request. */
export type Status = "pending" | "approved" | "running" | "succeeded" | "failed" | "unknown" | "not_executed" | "denied" | "rejected" | "expired" | "cancelled";

/** A suspension of an entity, or the end of one. */
export type StatusChange = {
  at: Timestamp;
  /** The status from then on. */
  status: EntityStatus;
  /** The operator's reason, unless it was erased. */
  reason?: string | null;
};

/** The answer to `SubmitReceipt`. */
export type Submitted = {
  receipt: ReceiptStub;
  /** Whether the receipt had been submitted before. */
  deduplicated?: boolean;
  entity_score?: EntityScore | null;
  /** Reasons that the receipt's weight is reduced. */
  warnings?: (string)[];
};

/** How well a receipt is verified. The registry assigns only the first three tiers. */
export type Tier = "self_attested" | "identified_signed" | "bilateral" | "platform_originated" | "carrier_verified" | "oracle_verified";

export type Timestamp = string;

/** The kind of transaction that a receipt is about. */
export type TransactionType = "purchase" | "service" | "task_completion" | "delivery" | "return" | "install" | "uninstall" | "permission_grant" | "permission_escalation" | "execution" | "incident" | "listing_review" | "provenance_check";

/** The direction of an anomaly. */
export type Trend = "declining" | "improving";

/** The fields of an attestation, without its signature. */
export type TrustAttestation = {
  /** The time of expiry, in RFC 3339. */
  expiresAt: string;
  /** The time of issue, in RFC 3339. */
  issuedAt: string;
  /** The party that signs the attestation. */
  issuer: AgentName;
  /** The issuer's identifier for this attestation. */
  ref: AgentName;
  /** The agent that is attested. */
  subject: AgentName;
  /** What was checked, in the issuer's own terms. */
  type: string;
  /** What the issuer found. */
  claims?: Record<string, any>;
  /** Whether the issuer has withdrawn the attestation. */
  revoked?: boolean;
  /** The new trust score, from which decay restarts. */
  score?: Score | null;
  /** Added to the decayed score when `score` is absent. If this is also 0, the score of the agent's claim is restored. */
  trustScoreDelta?: number;
};

/** A decision on an entity. Only `allow` means that it meets the policy. */
export type TrustDecision = {
  /** The confidence in the entity's profile, or `unknown` if there is no such entity. */
  confidence: string;
  decision: Advice;
  entity_id: AgentName;
  policy_used: string;
  /** The failed checks or, for an allow, the passed ones. */
  reasons: (string)[];
  warnings: (string)[];
  /** For the trust gate, the action that was checked. */
  action?: ActionName | null;
  /** Where anyone can contest the decision, without a key. */
  appeal_path?: string | null;
  /** Every check, each with a stable code. */
  checks?: (Criterion)[];
  /** The commit, if the trust gate issued one that allows the action. */
  commit_ref?: CommitId | null;
  context_used?: Exact | null;
  delegation_verified?: boolean | null;
  display_name?: string | null;
  handshake_verified?: boolean | null;
  score?: number | null;
  /** For a preflight, the codes of the software checks. */
  software_checks?: SoftwareChecks | null;
  /** For a preflight, the software facts that the operator attests. */
  software_meta?: SoftwareFacts | null;
};

/** The result of evaluating a subject's trust against a rule. */
export type TrustEvaluation = {
  /** The band of the effective score. */
  band: Band;
  /** The decision that a gate would make. */
  decision: RuntimeDecision;
  /** The score after decay, or 0 if the claim is invalid or has expired. */
  effective_score: number;
  /** The time of the evaluation. */
  evaluated_at: Timestamp;
  /** The rule's proof mode. */
  proof_mode: string;
  /** The reason for the result. */
  reason: string;
  /** The rule's threshold. */
  required_score: number;
  /** Whether the claim satisfies the rule. */
  result: ProofResult;
  /** The name of the proof or policy that decided. */
  rule: string;
  /** The subject that was evaluated. */
  subject: string;
  /** When the claim expires. */
  expires_at?: Timestamp | null;
  /** Always null. */
  receipt_hash_optional?: string | null;
};

/** The answer to `ListTrustPolicies`. */
export type TrustPolicies = {
  policies: (ListedPolicy)[];
};

/** The requirements of a trust policy. Rates are fractions, from 0 to 1. */
export type TrustPolicy = {
  /** Whether the trust gate asks for a review when one established submitter alone makes the entity fail. An ordinary evaluation only warns of that. */
  gate_reviews_dissent?: boolean;
  max_days_since_last_receipt?: number | null;
  max_dispute_rate?: number | null;
  min_completion_rate?: number | null;
  min_confidence?: Confidence | null;
  /** The minimum evidence at the trust gate. An ordinary evaluation does not check it. */
  min_gate_evidence?: number | null;
  min_receipts?: number | null;
  min_score?: number | null;
  /** Whether a severe recent decline fails the policy. */
  reject_anomaly?: boolean;
  signal_minimums?: SignalScores;
  software_requirements?: SoftwareRequirements | null;
};

/** The answer to `GetProfile`. */
export type TrustProfile = {
  current_confidence: Confidence;
  display_name: string;
  disputes: DisputeCounts;
  /** The total weight of its receipts, with all unestablished submitters capped as one. */
  effective_evidence_current: number;
  entity_id: AgentName;
  entity_type: EntityType;
  /** Whether it is established. */
  historical_establishment: boolean;
  member_since: Timestamp;
  anomaly?: Anomaly | null;
  /** Where anyone can report a wrong profile. */
  appeal_path?: string | null;
  capabilities?: (string)[];
  category?: string | null;
  description?: string | null;
  /** The other fields of its registration, as the entity gave them. */
  details?: Exact | null;
  /** How many of those submitters are anchors or established. */
  established_submitters?: number | null;
  is_anchor?: boolean;
  policy_scoring?: PolicyScoring | null;
  /** The number of receipts that count. */
  receipt_count?: number | null;
  /** The score, from 0 to 100. With little evidence it is pulled towards 50. */
  score?: number | null;
  /** The software facts that the operator attests. */
  software_meta?: SoftwareFacts | null;
  status?: EntityStatus | null;
  /** The newest ten suspensions and reinstatements, newest first. */
  status_changes?: (StatusChange)[];
  /** The number of receipts ever submitted about it. */
  total_receipts?: number | null;
  /** What the score is made of. Absent if no receipt counts. */
  trust_profile?: Components | null;
  /** The number of distinct submitters of the receipts that count. */
  unique_submitters?: number | null;
  /** The URL of its profile page. */
  url?: string | null;
  /** The part of that weight that comes from anchors and established submitters. */
  vouched_evidence?: number | null;
};

/** What a score is based on, ordered from weakest to strongest. */
export type TrustProvenance = "unproven" | "declared" | "attested";

/** One agent's trust. */
export type TrustState = {
  /** The agent's name. */
  agent: string;
  /** The band of that score. */
  band: Band;
  /** What the score is based on. */
  provenance: TrustProvenance;
  /** The score after decay. */
  trust: number;
  /** The time since the score was last set. */
  evidenceAgeSeconds?: number | null;
};

/** The trust of the agents on a path. Scores are basis points, from 0 to 10,000. */
export type TrustSummary = {
  /** The attestations that back it. */
  attestation_refs: (string)[];
  /** The band of the score. */
  band: Band;
  /** Whether each delegation follows from the one before it. */
  continuity: ChainContinuity;
  /** The delegations on the path. */
  delegation_refs: (string)[];
  /** The chain's grade. */
  grade: ChainGrade;
  /** The weakest source of any agent's trust. */
  provenance: TrustProvenance;
  /** The highest threshold that applies. */
  required_bp: number;
  /** The lowest score on the path. */
  score_bp: number;
  /** The hash of the `.ttp` file. */
  policy_digest?: Digest | null;
};

/** What the record of a run's end says. It proves nothing until it is verified. An execution attestation, which is for a success, has `executed_action`. An outcome notice has `payload`. */
export type UnverifiedAttestation = {
  /** `EP-EXECUTION-INTEGRITY-v1` or `ep-outcome-v1`. */
  "@version": string;
  /** The hash of the action that was authorized. */
  approved_action_hash?: string;
  /** `match`, if those are one action. */
  binding_status?: string;
  /** The action that ran. */
  executed_action?: ReceiptAction;
  /** The hash of `executed_action`. */
  executed_action_hash?: string;
  /** When the run ended. */
  executed_at?: Timestamp;
  /** The executor's name for the run, which at this gate is the request's id. */
  execution_id?: string;
  /** The executor. */
  executor_id?: string;
  /** In a notice, what the issuer signed. */
  payload?: ReceiptPayload;
  /** The executor's signature. */
  proof?: Exact;
  /** In a notice, the issuer's signature of `payload`. */
  signature?: IssuerSignature;
  [other: string]: unknown;
};

/** What a `TTPExecutionAuthority` says. It proves nothing until it is verified. */
export type UnverifiedAuthority = {
  /** The action's name. */
  action: ActionName;
  /** The hash that is signed. */
  bindingHash: Digest;
  /** When the authority ends. */
  expiresAt: Timestamp;
  /** When the request was consumed. */
  issuedAt: Timestamp;
  /** The id of the key that it claims to be signed with. */
  keyId: string;
  /** Its arguments. */
  materialParams: Exact;
  /** A value that only this authority has. */
  nonce: string;
  /** The agent. */
  principal: string;
  /** The request. */
  session: RequestId;
  /** The delegation that it ran under. */
  delegator?: DelegationId | null;
  [other: string]: unknown;
};

/** What a signed head of the ledger says. It proves nothing until it is verified. */
export type UnverifiedCheckpoint = {
  /** The id of the key that it claims to be signed with. */
  log_key_id: string;
  /** The signature, in base64url. */
  log_signature: string;
  /** The name of the tree's algorithm. */
  merkle_alg: string;
  /** The root of their tree. */
  root_hash: Digest;
  /** The number of the first entry of the ledger's last segment. */
  segment_start: number;
  /** How many entries that segment has. */
  tree_size: number;
  [other: string]: unknown;
};

/** What an entry of the ledger says. Each kind has further members. */
export type UnverifiedEntry = {
  /** When it was appended. */
  at: Timestamp;
  /** What it records, such as `requested`, `signed` or `consumed`. */
  kind: string;
  /** Its position in the ledger, from 0. */
  seq: number;
  /** The position of that request's previous entry. */
  previous?: number;
  /** The request that it is about. */
  request?: RequestId;
  /** Its salt, which only a caller with the permission `audit` gets. */
  salt?: string;
  [other: string]: unknown;
};

/** What a `PCTRExecutionReceipt` says. It proves nothing until it is verified. */
export type UnverifiedExecutionReceipt = {
  /** The id of the key that it claims to be signed with. */
  keyId: string;
  /** The agent. */
  principal: string;
  /** The hash that is signed. */
  receiptHash: Digest;
  /** Its id. */
  receiptId: string;
  /** The action, with its `params`. */
  requested: Exact;
  /** The gate's `decision`, with any `failures`. */
  verifier: Exact;
  /** The run's `status`, if the action ran. */
  executed?: Exact | null;
  /** When the request ended. */
  issuedAt?: Timestamp | null;
  /** The hash of the receipt that it follows. */
  priorReceiptHash?: Digest | null;
  [other: string]: unknown;
};

/** What a receipt says. It proves nothing until it is verified. A trust receipt, which people signed, has `action` and `contexts`. Any other receipt, a refusal and an outcome notice have `payload`. */
export type UnverifiedReceipt = {
  /** `EP-RECEIPT-v1`, `ep-refusal-v1` or `ep-outcome-v1`. A trust receipt has none. */
  "@version"?: string;
  /** In a trust receipt, the action. */
  action?: ReceiptAction;
  /** In a trust receipt, the hash of `action`. */
  action_hash?: string;
  /** The path from `payload` to a root of the ledger. */
  anchor?: Exact;
  /** In a trust receipt, the record of its consumption. */
  consumption?: ReceiptConsumption;
  /** In a trust receipt, what each approver signed. */
  contexts?: (ApproverContext)[];
  /** If the action ran under a grant, the trust receipt of that grant. */
  grant?: Exact;
  /** If the action ran under a delegation, the chain of delegations. */
  links?: Exact;
  /** In a trust receipt, the proof that it is in the ledger. */
  log_proof?: Exact;
  /** What the issuer signed. */
  payload?: ReceiptPayload;
  /** In a trust receipt, the request. */
  receipt_id?: RequestId;
  /** The issuer's signature of `payload`. */
  signature?: IssuerSignature;
  /** In a trust receipt, the signature of each context. */
  signoffs?: (Exact)[];
  [other: string]: unknown;
};

export type Version = "ep-pins-v1";

/** An attestation that was verified. Its serde form is the stored format. */
export type Vouch = {
  /** The agent that is attested. */
  agent: string;
  /** Added to the decayed score when `score` is absent. */
  delta: number;
  /** The time until which the agent's trust counts as attested. */
  expires_at: Timestamp;
  /** The time of issue, from which decay restarts. */
  issued_at: Timestamp;
  /** The party that signed the attestation. */
  issuer: string;
  /** The id of the signing key. */
  key_id: string;
  /** The issuer's identifier for this attestation. */
  reference: string;
  /** The new trust score, if the attestation sets one. */
  score?: number | null;
};

/** One witness of a log. */
export type WitnessPin = {
  /** The base64url of the key's SPKI. */
  public_key: string;
  /** The witness's id in cosignatures. */
  witness_id: string;
};

export interface Api {
  /** Asks for an action without running it. A denial is an ordinary answer. */
  ask(members: {
    /** The action. */
    action: Action;
    /** An id for the call, of at most 512 bytes. The same id and action always give the same request. */
    call_id?: string | null;
    /** A delegation that the agent holds. Its limits then apply to the request. */
    delegation?: DelegationId | null;
    /** An accepted handshake for this action, which consumption spends. */
    handshake?: HandshakeId | null;
    /** A note for the approvers. They do not sign it, and it is not part of the action. */
    note?: Remark | null;
    /** A digest of the call as it was before values such as a UUID were generated for it. With `call_id`, it finds the request of a replay whose values differ, so the reply may be one that has the first call's values. */
    origin?: Digest | null;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** Asks for an action and, if it is approved, consumes it, in one transaction. */
  begin(members: {
    /** The action. */
    action: Action;
    /** A new random secret. It is the run's lease, and lets the caller recover a lost reply. */
    lease: Secret;
    /** An id for the call, of at most 512 bytes. The same id and action always give the same request. */
    call_id?: string | null;
    /** A delegation that the agent holds. Its limits then apply to the request. */
    delegation?: DelegationId | null;
    /** An accepted handshake for this action, which consumption spends. */
    handshake?: HandshakeId | null;
    /** A digest of the call as it was before values such as a UUID were generated for it. With `call_id`, it finds the request of a replay whose values differ, so the reply may be one that has the first call's values. */
    origin?: Digest | null;
    /** Why a person should see this action. The policy's default approvers must then sign it, even if a rule allows it. */
    signoff_reason?: Remark | null;
  }, options?: { signal?: AbortSignal }): Promise<Admission>;
  /** Decides again and spends a request. If several callers try with different leases, only one succeeds. */
  consume(members: {
    /** The action, which must be the one that was asked for. */
    action: Action;
    /** The request. */
    id: RequestId;
    /** A new random secret. It is the run's lease, and lets the caller recover a lost reply. */
    lease: Secret;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** Renews the leases of runs. After ten seconds without a renewal, a run's outcome is unknown until the next one. */
  renew(members: {
    /** The leases, at most 1,000. */
    leases: (Lease)[];
  }, options?: { signal?: AbortSignal }): Promise<Renewed>;
  /** Reports how a run ended. */
  report(members: {
    /** The request that was consumed. */
    id: RequestId;
    /** The lease that the request was consumed with. */
    lease: Secret;
    /** How it ended. */
    outcome: Outcome;
    /** A note for approvers and the ledger. */
    note?: Remark | null;
    /** What the tool returned. It is kept only if the run succeeded and its action has no secret. */
    result?: CallResult | null;
  }, options?: { signal?: AbortSignal }): Promise<Done>;
  /** Reports the outcome that a model claims for a run that it carried out itself. A claim never counts as `not_executed`, and clears no doubt about this run or an earlier one. */
  reportClaim(members: {
    /** The request that was consumed. */
    id: RequestId;
    /** The lease that the request was consumed with. */
    lease: Secret;
    /** The claimed outcome. */
    outcome: Outcome;
    /** A note for approvers and the ledger. */
    note?: Remark | null;
  }, options?: { signal?: AbortSignal }): Promise<Done>;
  /** Gives the kept result of one of the caller's own runs. */
  getResult(members: {
    /** The id of the call that ran. */
    call_id: string;
    /** The request that was consumed. */
    id: RequestId;
  }, options?: { signal?: AbortSignal }): Promise<ResultReply>;
  /** Asks whether a run that stopped for input may continue. It is refused after a freeze or a revocation, or if, with the answers added to its arguments, the policy requires more approval than the run has. */
  continueRun(members: {
    /** The action that the request was consumed for. */
    action: Action;
    /** The request that was consumed. */
    id: RequestId;
    /** At most 100 objects, each the answer to one question. They are not stored. */
    answers?: (Exact)[];
  }, options?: { signal?: AbortSignal }): Promise<Done>;
  /** Reports the current definitions of the tools behind some actions. The first definition of each is pinned. */
  seeTools(members: {
    /** The definitions by action: at most 1,000, each of at most 256 KiB. */
    tools: Record<string, Exact>;
  }, options?: { signal?: AbortSignal }): Promise<ChangedTools>;
  /** Asks approvers to accept a tool's changed definition. It is accepted as soon as the request is signed. */
  proposeTool(members: {
    /** The action that the tool carries out. */
    action: ActionName;
    /** The tool's new definition. */
    definition: Exact;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** Reads a request's current state. */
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
  }, options?: { signal?: AbortSignal }): Promise<(UnverifiedEntry)[]>;
  /** Gives the receipt of a consumed request, or the signed refusal of a refused one. A run that was not executed has only its outcome notice. Once the receipt is fetched, the holder cannot report `not_executed`. */
  getReceipt(members: {
    /** The request. */
    id: RequestId;
  }, options?: { signal?: AbortSignal }): Promise<UnverifiedReceipt>;
  /** Gives the signed statement of how a run ended. */
  getAttestation(members: {
    /** The request. */
    id: RequestId;
  }, options?: { signal?: AbortSignal }): Promise<UnverifiedAttestation>;
  /** Gives the public keys that verify everything that the gate has issued, except what guests signed. */
  getPins(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<Pins>;
  /** Gives the pins with guests' keys too. */
  getGuestPins(members?: {
    /** The one guest to include. Without it they all are, which needs the permission `audit`. */
    guest?: GuestId | null;
  }, options?: { signal?: AbortSignal }): Promise<Pins>;
  /** Gives everything that an approver is shown. The request is decided again first, so its terms are current. */
  getSheet(members: {
    /** The last part of the request's `url`. */
    link: SignoffId;
  }, options?: { signal?: AbortSignal }): Promise<Sheet>;
  /** Gives what a person must sign. */
  getChallenge(members: {
    /** The kind of key that will sign. */
    class: KeyClass;
    /** Who will sign, and the digest of what they read. */
    draft: Draft;
    /** The last part of the request's `url`. */
    link: SignoffId;
  }, options?: { signal?: AbortSignal }): Promise<Challenge>;
  /** Adds one person's signature. The last one on an administrative request carries it out. */
  approve(members: {
    /** The last part of the request's `url`. */
    link: SignoffId;
    /** The signed challenge. */
    signed: Signed;
  }, options?: { signal?: AbortSignal }): Promise<Sheet>;
  /** Rejects a request. No signature is needed, since a rejection can only stop an action. */
  rejectByLink(members: {
    /** The last part of the request's `url`. */
    link: SignoffId;
    /** A comment for the agent. */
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
  /** Opens a request that, once signed, grants a standing approval. No API key can grant one by itself. */
  proposeGrant(members: {
    /** The agent that will hold it. */
    agent: AgentName;
    /** Its limits. */
    bounds: Bounds;
    /** Ask this many people to sign, if that is more than the policy seems to need. */
    quorum?: number | null;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** `ProposeGrant`, for an agent. It grants nothing until people sign it. Sending it again finds the same request, while that is pending or rejected, or its grant is in force. */
  proposeDelegation(members: {
    /** The agent that will hold it. */
    agent: AgentName;
    /** Its limits. */
    bounds: Bounds;
    /** Whom the agent asks to delegate. If an approver has this id, they must be among those who sign. The grant is in the name of those who sign, whatever this says. */
    principal: AgentName;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** Opens a request that, once signed, approves a pending request and others like it. It replaces the one that was last proposed for that request, and is refused if someone has signed that. */
  proposeSimilar(members: {
    /** The last part of the `url` of the pending request, or of an earlier proposal for it. */
    link: SignoffId;
    /** The limits of the grant. */
    similar: Similar;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** Revokes the delegation that a signed request granted. No signature is needed, since this can only stop actions. */
  revokeByLink(members: {
    /** The last part of that request's `url`. */
    link: SignoffId;
  }, options?: { signal?: AbortSignal }): Promise<Sheet>;
  /** Passes on part of a delegation that the caller holds or, with no parent, limits what another agent may do in the caller's name. It applies only to requests that name it. */
  delegate(members: {
    /** The agent that will hold it. Its consent is not needed, since it is free not to use it. */
    agent: AgentName;
    /** Its limits, which are never wider than its parent's. */
    bounds: Bounds;
    /** The parent delegation. */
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
    /** A reason, which the statement and the ledger keep. */
    reason?: Remark | null;
  }, options?: { signal?: AbortSignal }): Promise<DelegationView>;
  /** Lists the requests that meet every filter, a page at a time. */
  listRequests(members?: {
    /** Only those for this action, or for the actions under `prefix.*`. */
    action?: ActionName | null;
    /** Only those of this agent. */
    agent?: AgentName | null;
    /** Only those for which this CEL condition holds, as in a rule's `when`. */
    condition?: string | null;
    /** The `next` of the page before. */
    from?: number;
    /** Only the runs in doubt: they failed or have an unknown outcome, and hold back their action. */
    in_doubt?: boolean;
    /** The most requests in the page, from 1 to 1,000. The default is 100. */
    limit?: number | null;
    /** Only those that needed a signature, and are no longer pending. */
    needed_people?: boolean;
    /** Begin with the newest request, and not the oldest. */
    newest_first?: boolean;
    /** Only those that wait for people. */
    pending?: boolean;
    /** Only those that this person signed or rejected, or that name them as a guest. */
    person?: ApproverId | null;
    /** Only those that hold this approver's signature. */
    signer?: ApproverId | null;
    /** Only those made at this time or later. */
    since?: Timestamp | null;
    /** Only those that have this status now. */
    status?: Status | null;
    /** Only those made before this time. */
    until?: Timestamp | null;
  }, options?: { signal?: AbortSignal }): Promise<RequestPage>;
  /** Gives the ledger as JSON Lines, a page at a time. The final line is the signed head. */
  export(members?: {
    /** The `next` of the page before. */
    from?: number;
  }, options?: { signal?: AbortSignal }): Promise<LedgerPage>;
  /** Signs the head of the ledger. Kept elsewhere, it later shows that nothing was removed. */
  getCheckpoint(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<UnverifiedCheckpoint>;
  /** Gives the policy in force, and any version that waits for signatures. */
  getPolicy(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<PolicyText>;
  /** Lists the policy's limits, each with its highest totals. */
  listLimits(members?: {
    /** Give only the totals for this value of `per`, in any spelling. */
    per?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<(LimitReport)[]>;
  /** Lists every approver's key, revoked ones included. Guests are left out. */
  listApprovers(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<(ApproverKey)[]>;
  /** Gives the state of the whole gate. */
  getOverview(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<Overview>;
  /** Lists the runs in doubt that the policy lets a key settle, oldest first, a page at a time. */
  listDoubts(members?: {
    /** The `next` of the page before. */
    from?: number;
  }, options?: { signal?: AbortSignal }): Promise<DoubtPage>;
  /** Settles a failed or unknown run, if a rule for its action has `reconcile = true`. The ledger names the key as the source. */
  reconcile(members: {
    /** The run. */
    id: RequestId;
    /** Whether the provider's records show that the run took effect. */
    took_effect: boolean;
    /** What the records say, such as the provider's reference. */
    note?: Remark | null;
  }, options?: { signal?: AbortSignal }): Promise<Done>;
  /** Rejects an open request. The agent gets that answer until the request would have expired. */
  reject(members: {
    /** The request. */
    id: RequestId;
    /** A comment for the agent. */
    comment?: Remark | null;
  }, options?: { signal?: AbortSignal }): Promise<RequestView>;
  /** Settles a failed or unknown run, once a person has found out whether it took effect. */
  resolve(members: {
    /** The run. */
    id: RequestId;
    /** Whether the run took effect. */
    took_effect: boolean;
    /** How the person found out. */
    note?: Remark | null;
    /** Go ahead without a signoff. */
    recover?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<Administered>;
  /** Denies every open request and all new ones, and returns how many were open. Runs that have begun continue. */
  freeze(members?: {
    /** A reason, which the ledger records. */
    reason?: Remark | null;
  }, options?: { signal?: AbortSignal }): Promise<Count>;
  /** Lets new requests through again. */
  unfreeze(members?: {
    /** Go ahead without a signoff. */
    recover?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<Administered>;
  /** Checks a policy, and puts it in force for every server. If a rule of the present policy names `ep.admin.policy`, the new one first waits for signatures. */
  applyPolicy(members: {
    /** TOML. */
    text: string;
    /** Append the text to the policy in force, instead of replacing that. */
    add?: boolean;
    /** Answer as usual, but change nothing. */
    dry_run?: boolean;
    /** Go ahead without a signoff. It has no effect with an API key. */
    recover?: boolean;
    /** Go ahead even if an action loses its last deny or signoff rule, or the default loosens. */
    replace?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<PolicyApplied>;
  /** Permanently removes the content of a record and of its ledger entries. Their hashes stay, so every proof remains valid. */
  erase(members: {
    /** A record's id, or the `seq` of an entry. Naming one entry of a record erases the whole record. */
    target: Erasable;
    /** A reason, which the ledger keeps. */
    reason?: Remark | null;
    /** Go ahead without a signoff. */
    recover?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<Administered>;
  /** Gives the address of the inbox. Whoever has it can read and reject every pending request. */
  getInbox(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<Inbox>;
  /** Makes a link at which a person can make one passkey within the hour. */
  invite(members: {
    /** The person who is invited. */
    approver: ApproverId;
    /** Let the key count without a signoff. */
    recover?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<Enrolment>;
  /** Gives the passkey that was enrolled through an invitation, or `null` while the invitation is unused. */
  getRedemption(members: {
    /** The last part of the link. */
    token: string;
  }, options?: { signal?: AbortSignal }): Promise<Redeemed | null>;
  /** Enrols a terminal key: an Ed25519 key that is kept in a file. */
  addTerminalKey(members: {
    /** The key's owner. */
    approver: ApproverId;
    /** The key. */
    public_key: PublicKey;
    /** Go ahead without a signoff. */
    recover?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<Administered>;
  /** Makes a link at which a guest can make their passkey within the hour. It is refused while they have one, so that the caller cannot take over a guest. */
  inviteGuest(members: {
    /** The application's id for the person. */
    guest: GuestId;
  }, options?: { signal?: AbortSignal }): Promise<Enrolment>;
  /** Revokes a person's keys and their unspent approvals, and returns the keys that changed. */
  revokeApprover(members: {
    /** The keys' owner. */
    approver: ApproverId;
    /** Also void everything that the keys ever signed. */
    compromised?: boolean;
    /** The key to revoke. By default, all of the person's keys. */
    key_id?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<(ApproverKey)[]>;
  /** Replaces all the gate's own signing keys, and the inbox's link. */
  rotateSigningKeys(members?: {
    /** Also drop every earlier key from the pins. Evidence must then be fetched again. */
    compromised?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<Done>;
  /** Makes an API key. Only its hash is kept. */
  createKey(members: {
    /** The agent that the key authenticates. Keys with the same name are the same agent. */
    name: AgentName;
    /** The key's permissions. At least one is required. */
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
  /** Revokes API keys at once, and returns those that changed. */
  revokeKey(members: {
    /** An id, or a name for all the keys that have it. */
    key: string;
  }, options?: { signal?: AbortSignal }): Promise<(ApiKey)[]>;
  /** Adds an address that is told of requests' events. */
  addReceiver(members: {
    /** The format of the notifications. */
    kind: ReceiverKind;
    /** Where to send them. */
    url: Address;
    /** If there are any, it is told only of requests that one of these people may sign. At most 64. */
    approvers?: (ApproverId)[];
    /** The events to send. Without any, a webhook gets them all, and Slack and ntfy get those that need a person. */
    events?: (RequestEvent)[];
  }, options?: { signal?: AbortSignal }): Promise<AddedReceiver>;
  /** Lists the receivers of notifications. */
  listReceivers(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<(Receiver)[]>;
  /** Removes a receiver, and what was still to be sent to it. */
  removeReceiver(members: {
    /** Its id. */
    receiver: string;
  }, options?: { signal?: AbortSignal }): Promise<Done>;
  /** Puts a `.ttp` file and a map in force, together or either alone. */
  applyGrounds(members?: {
    /** Where its probes run. Only the gate's own operator can apply a map that has any. */
    folder?: string | null;
    /** The text of `pctr.json`. */
    map?: string | null;
    /** The text of the `.ttp` file. */
    trust?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<Done>;
  /** Removes the `.ttp` file, the map, or both. */
  removeGrounds(members?: {
    /** Remove the map. */
    map?: boolean;
    /** Remove the `.ttp` file. */
    trust?: boolean;
  }, options?: { signal?: AbortSignal }): Promise<Done>;
  /** Says which map is in force. */
  getAppliedMap(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<AppliedMap>;
  /** Gives the gate an attestation, signed by one of the policy's `[attesters]`. The same one again changes nothing. */
  submitAttestation(members: {
    /** The attestation, of at most 16 KiB. */
    attestation: Exact;
  }, options?: { signal?: AbortSignal }): Promise<Vouch>;
  /** Revokes an attestation, from the next decision on. */
  revokeAttestation(members: {
    /** Who made it. */
    issuer: AgentName;
    /** Its `ref`. */
    reference: AgentName;
  }, options?: { signal?: AbortSignal }): Promise<Done>;
  /** Gives an agent's attestations and assessments. It issues and consumes nothing. */
  getTrust(members: {
    /** The agent. It must be the caller, unless the caller has the `audit` permission. */
    agent: AgentName;
    /** An action to assess for that agent. */
    action?: ActionName | null;
  }, options?: { signal?: AbortSignal }): Promise<AgentTrust>;
  /** Gives the public key, as PEM, that verifies exported authorities and execution receipts. */
  getExportKey(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<string>;
  /** Exports a consumed request as a `TTPExecutionAuthority`. */
  exportAuthority(members: {
    /** The request. */
    id: RequestId;
  }, options?: { signal?: AbortSignal }): Promise<UnverifiedAuthority>;
  /** Exports a finished request as a `PCTRExecutionReceipt`. */
  exportExecutionReceipt(members: {
    /** The request. */
    id: RequestId;
    /** The hash of the receipt that it follows. */
    prior?: Digest | null;
  }, options?: { signal?: AbortSignal }): Promise<UnverifiedExecutionReceipt>;
  /** Records a framework's events beside the gate's decisions. They are marked as observed, and decide nothing. */
  observe(members: {
    /** At most 100, as the framework gives them. */
    events: (Exact)[];
    /** The framework that produced the events. */
    framework: Framework;
    /** A name for the run, or the id of one of the caller's requests. */
    run: AgentName;
  }, options?: { signal?: AbortSignal }): Promise<Count>;
  /** Reads a request or an observed run back from the ledger, checking each entry against its head. */
  getReplay(members?: {
    /** The request's id or the run's name. By default, the newest request. */
    run?: AgentName | null;
  }, options?: { signal?: AbortSignal }): Promise<Replay>;
  /** Says whether the store can be reached. */
  health(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<Readiness>;
  /** Gives the gate's own public keys, present and past. */
  getPublicKeys(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<PublishedKeys>;
  /** Asks for the action `action_type`. Every other member is one of its arguments, and is bound. */
  mint(members: {
    action_type: string;
    target_resource_id?: string;
    [other: string]: unknown;
  }, options?: { signal?: AbortSignal }): Promise<Minted>;
  /** Reads a request's status. */
  readState(members: {
    receipt_id: RequestId;
  }, options?: { signal?: AbortSignal }): Promise<ReceiptState>;
  /** Gives a request's evidence. Its `document` is `null` until the request is consumed. */
  readEvidence(members: {
    receipt_id: RequestId;
  }, options?: { signal?: AbortSignal }): Promise<EvidencePacket>;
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
  }, options?: { signal?: AbortSignal }): Promise<ExecutionRecorded>;
  /** Gives the link of a request that needs people. Naming an approver adds to what it needs. */
  requestSignoff(members: {
    receipt_id: RequestId;
    approver_id?: ApproverId | null;
    comment?: Remark | null;
    expires_in_minutes?: number | null;
  }, options?: { signal?: AbortSignal }): Promise<SignoffRequested>;
  /** Always refused, because an API key can never approve. */
  approveByKey(members: {
    signoff_id: SignoffId;
  }, options?: { signal?: AbortSignal }): Promise<Decided>;
  /** Rejects a request. */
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
  }, options?: { signal?: AbortSignal }): Promise<SigningOffer>;
  /** Takes a person's signed decision. The decision that counts is the one that they signed. */
  decideByPasskey(members: {
    approver_id: ApproverId;
    assertion: BrowserCredential;
    signoff_id: SignoffId;
    decision?: Answer | null;
  }, options?: { signal?: AbortSignal }): Promise<Decided>;
  /** Gives the WebAuthn options with which a person makes a passkey. */
  registerOptions(members: {
    approver_id: ApproverId;
  }, options?: { signal?: AbortSignal }): Promise<RegistrationOffer>;
  /** Enrols the passkey that was made with those options. */
  registerPasskey(members: {
    approver_id: ApproverId;
    attestation: BrowserCredential;
  }, options?: { signal?: AbortSignal }): Promise<RegisteredPasskey>;
  /** `Delegate`, on the reference implementation's route. */
  createDelegation(members: {
    /** The agent that will hold it. */
    agent_entity_id: AgentName;
    /** Names, `prefix.*` or `*`. */
    scope: (ScopeToken)[];
    /** Further limits, such as `budget`, `uses`, and `when`, a CEL condition. Any other name is an argument's, with the list of values that it may have. */
    constraints?: Record<string, Exact> | null;
    /** When it expires. By default, in 24 hours. */
    expires_at?: Timestamp | null;
    /** The cap on each action's `amount`. 0 is a cap of zero, not the absence of a cap. */
    max_value_usd?: Amount | null;
    /** The parent delegation. */
    parent_id?: DelegationId | null;
    /** Who delegates. By default, the caller. */
    principal_id?: AgentName | null;
  }, options?: { signal?: AbortSignal }): Promise<DelegationRecord>;
  /** Checks whether a delegation can be used. With no amount, it checks only the scope. */
  verifyDelegation(members: {
    /** The delegation. */
    delegation_id: string;
    /** The action to check. */
    action_type?: ActionName | null;
    /** The agent that presents the delegation. Required if the caller neither holds nor made it or an ancestor. */
    agent_entity_id?: AgentName | null;
    /** What it costs. */
    value_usd?: Amount | null;
  }, options?: { signal?: AbortSignal }): Promise<DelegationVerdict>;
  /** Asks the gate about an action, and returns the decision as a signed commit, even if it is a denial. */
  issueCommit(members: {
    /** `install`, `connect`, `delegate` or `transact`. */
    action_type: string;
    /** Who acts: the caller, or the agent that delegated to it. */
    entity_id: AgentName;
    /** An object for the caller's own data. */
    context?: Exact | null;
    /** The other party. Only that agent can then spend the commit. */
    counterparty_entity_id?: AgentName | null;
    /** A delegation that the caller holds. An `allow` counts against its limits. */
    delegation_id?: DelegationId | null;
    /** An earlier `allow` for the same action, which this commit replaces. */
    gate_ref?: CommitId | null;
    /** An accepted handshake for this action, which an `allow` spends. */
    handshake_id?: HandshakeId | null;
    /** The most that the action may cost. */
    max_value_usd?: Amount | null;
    /** A trust policy for the counterparty or, with none, the entity. If that is not met, a person must sign. */
    policy?: NamedPolicy | null;
    /** On whose authority: the caller, the agent that delegated to it, or a person who signed its delegation. */
    principal_id?: AgentName | null;
    /** What the action is about. */
    scope?: Exact | null;
  }, options?: { signal?: AbortSignal }): Promise<IssuedCommit>;
  /** Checks whether a commit permits acting now. Each detail that is given must match the commit. */
  verifyCommit(members: {
    /** The commit. */
    commit_id: string;
    /** The action's type. */
    action_type?: ActionName | null;
    /** The context that the commit was requested with. */
    context?: Exact | null;
    /** The other party. */
    counterparty_entity_id?: AgentName | null;
    /** Who acts. */
    entity_id?: AgentName | null;
    /** On whose authority. */
    principal_id?: AgentName | null;
    /** What the action is about. */
    scope?: Exact | null;
    /** If the commit is valid, spend it, so that no later call finds it valid. This needs `action_type`. */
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
  /** Revokes an active commit. What it used of a delegation stays spent. */
  revokeCommit(members: {
    /** The commit. */
    commit_id: CommitId;
    /** Why it is revoked. */
    reason: Remark;
  }, options?: { signal?: AbortSignal }): Promise<RevokedCommit>;
  /** Fulfils a commit with the receipt of what was done under it. A receipt can fulfil only one commit. */
  bindReceipt(members: {
    /** The commit. */
    commit_id: CommitId;
    /** A run that has succeeded since the commit was issued, or a behavioural receipt between its parties. */
    receipt_id: string;
  }, options?: { signal?: AbortSignal }): Promise<FulfilledCommit>;
  /** Lists the policies that a handshake can name. */
  listHandshakePolicies(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<HandshakePolicies>;
  /** Opens a handshake. The caller is its initiator or, in `delegated` mode, its delegate. */
  openHandshake(members: {
    /** The kind of handshake. */
    mode: Mode2;
    /** Two to four parties, with different roles. */
    parties: (Party)[];
    /** The name of its policy. */
    policy_id: string;
    /** The action that it can be spent on. */
    action_type?: ActionName | null;
    /** Accepted because the reference implementation's clients send it. Nothing in it is bound. */
    binding?: Exact | null;
    /** How long it lasts, in milliseconds: from 1 to 30 minutes, and 10 by default. */
    binding_ttl_ms?: number | null;
    /** With this key, the same request from the same caller returns the same handshake. */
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
    /** Only those of this kind, among the newest 1,000. */
    mode?: Mode2 | null;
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
    /** The claims, as an object of up to 16 KiB. */
    claims: Exact;
    /** The handshake. */
    handshake_id: HandshakeId;
    /** The caller's role. A delegate may also present for the initiator. */
    party_role: Role;
    /** A label for the kind of presentation. */
    presentation_type: PresentationType;
    /** What the parties see. By default, all that the handshake's mode allows. */
    disclosure_mode?: Disclosure | null;
    /** The issuer's signature. Without it, the claims are not verified. */
    issuer_proof?: IssuerProof | null;
    /** The name under which the policy registers their issuer. */
    issuer_ref?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<Presentation>;
  /** Verifies a handshake against its stored binding. Each optional value that is given must match the binding. */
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
    /** Why it is revoked. */
    reason: Remark;
  }, options?: { signal?: AbortSignal }): Promise<RevokedHandshake>;
  /** Registers an entity, and returns a key that works for the registry but not for the gate. An agent that the gate already knows can describe itself this way, and gets no key. */
  registerEntity(members: {
    description: string;
    display_name: string;
    /** 3 to 128 ASCII letters, digits and `_.:@/-`, such as `npm:@scope/name`. */
    entity_id: AgentName;
    entity_type: EntityType;
    a2a_endpoint?: string | null;
    /** At most 50. */
    capabilities?: (string)[] | null;
    category?: string | null;
    input_schema?: Record<string, any> | null;
    output_schema?: Record<string, any> | null;
    pricing_amount_cents?: number | null;
    pricing_model?: string | null;
    /** The Ed25519 key with which it signs receipts. */
    public_key?: PublicKey | null;
    service_area?: Record<string, any> | null;
    /** The software facts that it declares. Its `permission_class` can count against it, and nothing here counts in its favour. */
    software_meta?: Record<string, any> | null;
    ucp_profile_url?: string | null;
    website_url?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<Registered>;
  /** Replaces the caller's own registry key. The old key stops working at once. */
  rotateOwnKey(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<RotatedKey>;
  /** Searches for entities. Those with the most evidence come first. */
  searchEntities(members?: {
    capability?: string | null;
    category?: string | null;
    /** 20 by default, and at most 50. */
    limit?: number | null;
    min_confidence?: Confidence | null;
    min_score?: number | null;
    /** Search words. Each must be the start of a word in the entity's name, description, category or capabilities. */
    q?: string | null;
    rank_by?: RankBy | null;
    type?: EntityType | null;
  }, options?: { signal?: AbortSignal }): Promise<FoundEntities>;
  /** Ranks entities by their evidence, which says how well they are known, and not how good they are. */
  getLeaderboard(members?: {
    category?: string | null;
    /** Whether to include entities that are not established. */
    include_new?: boolean | null;
    /** 50 by default, and at most 100. */
    limit?: number | null;
    min_confidence?: Confidence | null;
    /** At most 1,000. */
    offset?: number | null;
    rank_by?: RankBy | null;
    type?: EntityType | null;
  }, options?: { signal?: AbortSignal }): Promise<Leaderboard>;
  /** Records how a transaction with another entity went. It needs a behaviour, a rating or a claim. */
  submitReceipt(members: {
    /** The other entity. */
    entity_id: AgentName;
    /** The caller's own reference for the transaction. Repeating it returns the same receipt, or a conflict if the content differs. */
    transaction_ref: string;
    transaction_type: TransactionType;
    agent_behavior?: Behavior | null;
    /** A number from 0 to 100. */
    agent_satisfaction?: number | null;
    /** Facts that replace ratings: `delivered`, `on_time`, `as_described`, `price_honored`, `return_accepted`. */
    claims?: Record<string, any> | null;
    /** The kind of transaction, such as `task_type`, `category` and `geo`. */
    context?: Record<string, any> | null;
    /** A delegation that the other entity acted under. The receipt then counts towards the judgment score of that delegation's principal. */
    delegation_id?: DelegationId | null;
    /** A number from 0 to 100. */
    delivery_accuracy?: number | null;
    /** References, which only the two parties and the operator can read. It may hold a `signature`. */
    evidence?: Record<string, any> | null;
    /** A number from 0 to 100. */
    price_integrity?: number | null;
    /** A number from 0 to 100. */
    product_accuracy?: number | null;
    /** The registry assigns the tier. With `identified_signed`, a missing signature is an error. */
    provenance_tier?: Tier | null;
    /** Asks the other entity to confirm it, which gives it more weight. */
    request_bilateral?: boolean | null;
    /** A number from 0 to 100. */
    return_processing?: number | null;
  }, options?: { signal?: AbortSignal }): Promise<Submitted>;
  /** Submits up to 50 receipts, each of which succeeds or fails alone. */
  submitBatch(members: {
    /** Each has the members of `SubmitReceipt`. */
    receipts: (Exact)[];
  }, options?: { signal?: AbortSignal }): Promise<BatchOutcome>;
  /** Like `SubmitBatch`, for records that a tool generates. An item's `outcome` gives its behaviour. */
  autoSubmit(members: {
    receipts: (Exact)[];
  }, options?: { signal?: AbortSignal }): Promise<BatchOutcome>;
  /** Confirms or disputes a receipt that asked for confirmation. The caller must be its subject. */
  confirmReceipt(members: {
    confirm: boolean;
    receipt_id: ReceiptId;
  }, options?: { signal?: AbortSignal }): Promise<Confirmation>;
  /** Checks a behavioural receipt against the ledger, and says whether it still counts. */
  verifyReceipt(members: {
    receipt_id: ReceiptId;
  }, options?: { signal?: AbortSignal }): Promise<ReceiptCheck>;
  /** Returns an entity's trust profile. */
  getProfile(members: {
    /** The entity's name or UUID. */
    entity_id: AgentName;
    /** JSON with a weight for each of the six components. The reply then includes a second score under those weights. */
    weights?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<TrustProfile>;
  /** Returns an entity's results over the last 90 days, for each domain in which it has receipts. */
  getDomainScores(members: {
    entity_id: AgentName;
    /** A comma-separated subset of the seven domains. */
    domains?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<DomainScores>;
  /** Lists the built-in trust policies. */
  listTrustPolicies(members?: Record<string, never>, options?: { signal?: AbortSignal }): Promise<TrustPolicies>;
  /** Says whether an entity meets a trust policy. A denial is an ordinary answer. */
  evaluate(members: {
    entity_id: AgentName;
    /** If given, the entity must also meet the policy on the receipts whose context contains these values. */
    context?: Record<string, any> | null;
    /** A built-in policy's name, or a custom policy as an object. The default is `standard`. */
    policy?: Exact | null;
  }, options?: { signal?: AbortSignal }): Promise<TrustDecision>;
  /** Says whether a piece of software may be installed. */
  preflight(members: {
    entity_id: AgentName;
    /** The planned install. `permission_class`, `install_scope` and `site_scope` are checked against the policy. `host`, `data_sensitivity` and `execution_mode` are only descriptive. */
    context?: Record<string, any> | null;
    /** A policy's name or a custom policy. The default is the policy for the entity's type of software, or else `standard`. */
    policy?: Exact | null;
  }, options?: { signal?: AbortSignal }): Promise<TrustDecision>;
  /** Says whether an entity's record is enough for an action. It is advice, and enforces nothing. */
  trustGate(members: {
    /** Any action name. When an agent is allowed to `install`, `connect`, `delegate` or `transact`, a commit is issued too. */
    action: ActionName;
    /** The entity to check: a counterparty, the caller, or the giver of the caller's delegation. */
    entity_id: AgentName;
    /** The commit's context. */
    context?: Exact | null;
    /** The commit's counterparty. The default is the entity, unless that is the caller or its principal. */
    counterparty_entity_id?: AgentName | null;
    /** A delegation that the caller or the entity holds. It must cover the action and the value. */
    delegation_id?: DelegationId | null;
    /** An accepted handshake for this action, between the caller and the entity. */
    handshake_id?: HandshakeId | null;
    /** The handshake's `intent_ref`. */
    intent_ref?: string | null;
    /** `strict`, `standard` or `permissive`. */
    policy?: NamedPolicy | null;
    /** The commit's principal. */
    principal_id?: AgentName | null;
    /** The handshake's `resource_ref`. */
    resource_ref?: string | null;
    /** The commit's scope. */
    scope?: Exact | null;
    /** The action's value in US dollars. Above 10,000, the `strict` policy applies. */
    value_usd?: Amount | null;
  }, options?: { signal?: AbortSignal }): Promise<TrustDecision>;
  /** Asks the registry to sign a claim about the caller's own record. This is an attestation, not a zero-knowledge proof: a reader trusts the registry, and sees no receipts. */
  proveClaim(members: {
    claim: Claim;
    entity_id: AgentName;
  }, options?: { signal?: AbortSignal }): Promise<SignedClaim>;
  /** Says whether a signed claim still holds. */
  verifyClaim(members: {
    proof_id: ProofId;
  }, options?: { signal?: AbortSignal }): Promise<ClaimVerdict>;
  /** Contests a receipt. Filing changes no score: only a ruling does. */
  fileDispute(members: {
    reason: DisputeReason;
    receipt_id: ReceiptId;
    /** Whoever can read the registry can read it. */
    description?: string | null;
    /** The UUID of the receipt's submitter. The EMILIA Protocol's server requires it, and ep ignores it. */
    entity_id?: AgentName | null;
    /** Only the parties and the operator can read it. */
    evidence?: Record<string, any> | null;
  }, options?: { signal?: AbortSignal }): Promise<DisputeStep>;
  /** Answers a dispute, as the receipt's submitter. */
  respondToDispute(members: {
    dispute_id: DisputeId;
    response: string;
    evidence?: Record<string, any> | null;
  }, options?: { signal?: AbortSignal }): Promise<DisputeStep>;
  /** Withdraws the caller's own dispute, before it is ruled on. */
  withdrawDispute(members: {
    dispute_id: DisputeId;
  }, options?: { signal?: AbortSignal }): Promise<DisputeStep>;
  /** Rules on a dispute, once its receipt's submitter has responded or 7 days have passed. A dismissal is allowed at once. */
  resolveDispute(members: {
    dispute_id: DisputeId;
    rationale: string;
    resolution: Ruling;
  }, options?: { signal?: AbortSignal }): Promise<DisputeStep>;
  /** Appeals a ruling, as the filer, the receipt's subject or its submitter. */
  appealDispute(members: {
    dispute_id: DisputeId;
    /** At least 10 characters. */
    reason: string;
    evidence?: Record<string, any> | null;
  }, options?: { signal?: AbortSignal }): Promise<DisputeStep>;
  /** Rules on an appeal. */
  resolveAppeal(members: {
    dispute_id: DisputeId;
    rationale: string;
    resolution: AppealRuling;
  }, options?: { signal?: AbortSignal }): Promise<DisputeStep>;
  /** Reports a problem with an entity's trust to the operator. It needs no key, and changes no score. */
  reportIssue(members: {
    /** The entity concerned. It need not be registered. */
    entity_id: AgentName;
    report_type: ReportType;
    /** Only the operator sees it. It is not in the ledger, and is deleted when the report is closed. */
    contact_email?: string | null;
    description?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<ReceivedReport>;
  /** Returns a dispute and its current status. */
  getDispute(members: {
    dispute_id: DisputeId;
  }, options?: { signal?: AbortSignal }): Promise<DisputeView>;
  /** Returns a principal, with its bindings, its entities and its newest continuity claims. */
  getPrincipal(members: {
    principal_id: AgentName;
  }, options?: { signal?: AbortSignal }): Promise<PrincipalView>;
  /** Reports how well the agents to which a principal delegated have performed. */
  getJudgment(members: {
    /** An agent that made delegations, or a person who signed them. */
    principal_id: AgentName;
  }, options?: { signal?: AbortSignal }): Promise<DelegationJudgment>;
  /** Returns an entity's predecessors and successors, and any sign that it was renamed to escape a poor record. */
  getLineage(members: {
    entity_id: AgentName;
  }, options?: { signal?: AbortSignal }): Promise<Lineage>;
  /** Claims an external identity for the caller's principal. The binding is pending until the operator checks it. */
  bindIdentity(members: {
    /** The identity, such as a domain name. */
    binding_target: string;
    binding_type: BindingType;
    principal_id: AgentName;
    /** For the operator to check. */
    proof_payload?: Record<string, any> | null;
    proof_type?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<BoundIdentity>;
  /** Rules on a pending binding. */
  verifyBinding(members: {
    binding_id: BindingId;
    /** Rejects the binding instead of verifying it. */
    reject?: boolean | null;
  }, options?: { signal?: AbortSignal }): Promise<BoundIdentity>;
  /** Claims that one entity continues another. The principal must control both. */
  claimContinuity(members: {
    new_entity_id: AgentName;
    old_entity_id: AgentName;
    principal_id: AgentName;
    reason: ContinuityReason;
    continuity_mode?: ContinuityMode | null;
    /** At most 8 proofs, for the operator to check. */
    proofs?: (Record<string, any>)[] | null;
  }, options?: { signal?: AbortSignal }): Promise<ClaimedContinuity>;
  /** Objects to a continuity claim, within its first 7 days. */
  challengeContinuity(members: {
    challenger_type: ChallengerType;
    continuity_id: ContinuityId;
    reason: string;
    evidence?: Record<string, any> | null;
  }, options?: { signal?: AbortSignal }): Promise<ChallengedContinuity>;
  /** Rules on a continuity claim, within its first 30 days. */
  resolveContinuity(members: {
    continuity_id: ContinuityId;
    decision: ContinuityRuling;
    reasoning?: string | null;
  }, options?: { signal?: AbortSignal }): Promise<ResolvedContinuity>;
  /** Makes the caller a principal, or adds entities to it. The operator may do so for anyone. */
  createPrincipal(members: {
    display_name: string;
    /** The caller's own name. */
    principal_id: AgentName;
    principal_type: PrincipalType;
    /** Entities that the principal registered. An entity belongs to at most one principal, permanently. */
    entities?: (AgentName)[] | null;
  }, options?: { signal?: AbortSignal }): Promise<PrincipalView>;
  /** Lists the receipts about an entity, newest first. Only that entity and the operator may call it. */
  listReceipts(members: {
    entity_id: AgentName;
    /** The `next` value of the previous page. */
    before?: number | null;
  }, options?: { signal?: AbortSignal }): Promise<ReceiptPage>;
  /** Returns an entity's score over time, oldest first. The last point is the present score. A period without receipts has points too, since receipts lose weight as they age. */
  getScoreHistory(members: {
    entity_id: AgentName;
  }, options?: { signal?: AbortSignal }): Promise<(ScorePoint)[]>;
  /** Returns an entity as a condition in the gate's policy sees it. The entity need not be registered. */
  getStanding(members: {
    entity_id: AgentName;
  }, options?: { signal?: AbortSignal }): Promise<Standing>;
  /** Sets whether an entity is a trust anchor. An anchor's receipts, including past ones, count in full. */
  setAnchor(members: {
    entity_id: AgentName;
    is_anchor: boolean;
  }, options?: { signal?: AbortSignal }): Promise<EntitySummary>;
  /** Suspends an entity, or reinstates it. */
  setEntityStatus(members: {
    entity_id: AgentName;
    /** The reason. It is recorded in the ledger, and shown in the entity's profile. */
    reason: string;
    status: EntityStatus;
  }, options?: { signal?: AbortSignal }): Promise<EntitySummary>;
  /** Records the facts that the operator has checked about a piece of software. It replaces any earlier attestation. */
  attestSoftware(members: {
    entity_id: AgentName;
    facts: SoftwareFacts;
  }, options?: { signal?: AbortSignal }): Promise<EntitySummary>;
  /** Counts what waits for the operator, and lists up to 100 items of each kind, oldest first. */
  getQueue(members?: {
    /** Whether to start from the newest instead. */
    newest?: boolean | null;
    /** How many items of each kind to skip. */
    skip?: number | null;
  }, options?: { signal?: AbortSignal }): Promise<Queue>;
  /** Takes a report off the queue. */
  closeReport(members: {
    /** What was done, for the ledger. */
    note: string;
    report_id: ReportId;
  }, options?: { signal?: AbortSignal }): Promise<Done>;
}

export interface Offline {
  /** Makes an Ed25519 key with which to issue evidence. */
  generateKey(members?: Record<string, never>): KeyPair;
  /** Signs a payload as an `EP-RECEIPT-v1`. */
  issueReceipt(members: {
    /** An object whose numbers are integers within 2^53. */
    payload: Json;
    /** The issuer's secret key. */
    secret_key: Secret;
  }): Json;
  /** Signs an `EP-REVOCATION-v1`, as of now. */
  issueRevocation(members: {
    /** The hash of the target's action. */
    action_hash: Digest;
    /** The revoker's secret key. */
    secret_key: Secret;
    /** The target's id. */
    target_id: string;
    /** `receipt`, `commit` or `delegation`. */
    target_type: string;
    /** Why it is revoked. */
    reason?: string | null;
  }): Json;
  /** Signs an `EP-EXECUTION-INTEGRITY-v1`: the executor's statement that this action ran at the current time. */
  issueExecution(members: {
    /** The action, as its receipt gives it. */
    action: Json;
    /** The executor's own name for the run. */
    execution_id: string;
    /** The executor's secret key. */
    secret_key: Secret;
  }): Json;
  /** Signs a party's claims for one handshake, as its issuer. The result is its `issuer_proof`. */
  attestClaims(members: {
    /** The handshake's binding hash. */
    binding_hash: string;
    /** The claims, as an object. */
    claims: Exact;
    /** The party's name. */
    entity_ref: AgentName;
    /** The party's role. */
    party_role: Role;
    /** The issuer's secret key. */
    secret_key: Secret;
  }): IssuerProof;
  /** Returns a hash that is equal only for the same action, in any language. Unlike a receipt's `action_hash`, it does not depend on a request, and does not protect secret arguments. */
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
    /** An earlier checkpoint, to check that no entry has been removed since. */
    checkpoint?: Json | null;
  }): LedgerAudit;
  /** Reads a `.ttp` file, as `ep trust check` does. An error gives the line, the column and the code. */
  checkTrust(members: {
    /** The file's text. */
    source: string;
  }): FileSummary;
  /** Says whether a subject's trust meets its threshold, as `ep trust eval` does. */
  evaluateTrust(members: {
    /** The text of a `.ttp` file. */
    source: string;
    /** The subject, as the file names it. */
    subject: string;
    /** An action's name. If it is given, scopes, contexts and delegations are checked too. */
    action?: string | null;
    /** The time at which to evaluate. The default is now. */
    at?: Timestamp | null;
    /** The issue time to assume for claims that have none. */
    issued_at?: Timestamp | null;
    /** What the action is done to. */
    resource?: string | null;
  }): TrustEvaluation;
  /** Shows what an action would do, as `ep map preview` does. It runs no probe. */
  previewAction(members: {
    /** The action's name. */
    action: ActionName;
    /** The text of a `pctr.json`. */
    map: string;
    /** The amount that it moves. */
    amount?: Figure | null;
    /** The action's arguments, which are read as the gate would read them. */
    params?: Exact | null;
    /** How many records it touches. */
    records?: Figure | null;
  }): Preview;
  /** Shows which paths to an action can be trusted, as `ep map route` does. It reads no attestation. */
  routeAction(members: {
    /** The action's name. */
    action: ActionName;
    /** The text of a `pctr.json`. */
    map: string;
    /** The amount that it moves. */
    amount?: Figure | null;
    /** The time at which to evaluate. The default is now. */
    at?: Timestamp | null;
    /** The action's arguments, which are read as the gate would read them. */
    params?: Exact | null;
    /** How many records it touches. */
    records?: Figure | null;
    /** What the action is done to. */
    target?: string | null;
    /** The text of the map's `.ttp` file. */
    trust?: string | null;
  }): Routing;
  /** Runs one of the trust protocol's pure functions, as `ep trust primitive` does. */
  runPrimitive(members: {
    /** The function's input, as an object. */
    input: Exact;
    /** The function's name. */
    name: Primitive;
  }): Json;
  /** Signs an attestation of an agent's trust, for `SubmitAttestation`. */
  attestTrust(members: {
    /** The attestation to sign. */
    attestation: TrustAttestation;
    /** The issuer's secret key. */
    secret_key: Secret;
  }): Json;
  /** Checks a chain of `PCTRExecutionReceipt`s or a `TTPExecutionAuthority`, as `ep trust verify` does. */
  verifySealed(members: {
    /** An array of receipts, or one authority. */
    document: Exact;
    /** The signers that you trust, by key id or public key. */
    keys: (string)[];
    /** The time at which to evaluate. The default is now. */
    at?: Timestamp | null;
    /** What an authority must be for: `action`, `target`, `principal` and `params`. */
    execution?: Exact | null;
    /** The hash of the newest receipt that you knew of. */
    head?: Digest | null;
  }): SealReport;
}
