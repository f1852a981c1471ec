-- Times are milliseconds since the Unix epoch. A `record` is JSON.

CREATE TABLE settings (
    only_row ROW_NUMBER PRIMARY KEY CHECK (only_row = 1),
    record TEXT NOT NULL
);

-- `hashes` is the entry's leaf, then each subtree that it completes. Proofs read nothing else,
-- so an entry can be erased without breaking them.
CREATE TABLE ledger (
    seq ROW_NUMBER PRIMARY KEY,
    hashes BYTES NOT NULL,
    entry TEXT
);

-- `seq` is the request's first ledger entry. The other columns index what `record` holds.
CREATE TABLE requests (
    seq ROW_NUMBER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    link TEXT,
    agent TEXT NOT NULL,
    action_key BYTES NOT NULL,
    revision BIGINT NOT NULL,
    due_at BIGINT,
    held_until BIGINT,
    record TEXT NOT NULL
);
CREATE UNIQUE INDEX requests_by_link ON requests (link) WHERE link IS NOT NULL;
CREATE INDEX requests_live ON requests (agent, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX requests_holding ON requests (action_key, held_until) WHERE held_until IS NOT NULL;

CREATE TABLE once_values (
    once_key BYTES NOT NULL,
    request TEXT NOT NULL,
    PRIMARY KEY (once_key, request)
) CLUSTERED;

CREATE TABLE calls (
    call_key BYTES PRIMARY KEY,
    request TEXT NOT NULL
) CLUSTERED;

CREATE TABLE approver_keys (
    id TEXT PRIMARY KEY,
    enrolled_at BIGINT NOT NULL,
    record TEXT NOT NULL
);

CREATE TABLE invites (
    token_hash BYTES PRIMARY KEY,
    record TEXT NOT NULL
);

CREATE TABLE ceremonies (
    name BYTES PRIMARY KEY,
    expires_at BIGINT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX ceremonies_by_expiry ON ceremonies (expires_at);

CREATE TABLE api_keys (
    id TEXT PRIMARY KEY,
    hash BYTES NOT NULL UNIQUE,
    name TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX api_keys_by_name ON api_keys (name);

-- Notifications that have yet to be delivered. `due_at` is the time of the next try.
CREATE TABLE outbox (
    id TEXT PRIMARY KEY,
    receiver TEXT NOT NULL,
    request TEXT NOT NULL,
    due_at BIGINT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX outbox_due ON outbox (receiver, due_at);

CREATE TABLE policy_files (
    home TEXT PRIMARY KEY,
    record TEXT NOT NULL
);

-- `seq` is the entry that opened it. `made_by` is null if people signed it.
CREATE TABLE delegations (
    seq ROW_NUMBER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    agent TEXT NOT NULL,
    made_by TEXT,
    expires_at BIGINT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX delegations_by_agent ON delegations (agent, seq);
CREATE INDEX delegations_by_maker ON delegations (made_by, seq);

-- The signed delegations that have something left, under each token of their scope.
CREATE TABLE standing (
    agent TEXT NOT NULL,
    token TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    delegation TEXT NOT NULL,
    PRIMARY KEY (agent, token, expires_at, delegation)
) CLUSTERED;

CREATE TABLE commits (
    id TEXT PRIMARY KEY,
    receipt TEXT,
    record TEXT NOT NULL
);
CREATE UNIQUE INDEX commits_by_receipt ON commits (receipt) WHERE receipt IS NOT NULL;

-- `opening` is a keyed hash of the caller's name and its idempotency key.
CREATE TABLE handshakes (
    id TEXT PRIMARY KEY,
    opening BYTES,
    record TEXT NOT NULL
);
CREATE UNIQUE INDEX handshakes_by_opening ON handshakes (opening) WHERE opening IS NOT NULL;

-- `seq` is the entry that opened the handshake.
CREATE TABLE handshake_parties (
    party TEXT NOT NULL,
    seq BIGINT NOT NULL,
    handshake TEXT NOT NULL,
    PRIMARY KEY (party, seq)
) CLUSTERED;

-- `rank` orders by confidence and then by evidence, and is null while it is suspended.
CREATE TABLE entities (
    name TEXT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    rank BIGINT,
    words TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX entities_by_rank ON entities (rank DESC, name) WHERE rank IS NOT NULL;

-- A word is bytes, so that a prefix is a range under any collation.
CREATE TABLE entity_words (
    confidence BIGINT NOT NULL,
    word BYTES NOT NULL,
    entity TEXT NOT NULL,
    PRIMARY KEY (confidence, word, entity)
) CLUSTERED;

-- `tie` is the hash of something that entities can share, such as a principal.
CREATE TABLE entity_ties (
    tie BYTES NOT NULL,
    is_tainted BIGINT NOT NULL,
    entity TEXT NOT NULL,
    PRIMARY KEY (tie, is_tainted, entity)
) CLUSTERED;

CREATE TABLE scores (
    entity TEXT NOT NULL,
    point BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (entity, point)
) CLUSTERED;

-- `seq` is the receipt's ledger entry. `pool` says whose word it is, and is null once it no longer counts.
CREATE TABLE receipts (
    seq ROW_NUMBER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    reference BYTES NOT NULL UNIQUE,
    subject TEXT NOT NULL,
    pool BIGINT,
    record TEXT NOT NULL
);
CREATE INDEX receipts_by_subject ON receipts (subject, seq);
CREATE INDEX receipts_counting ON receipts (subject, pool, seq) WHERE pool IS NOT NULL;

CREATE TABLE dealings (
    subject TEXT NOT NULL,
    submitter TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (subject, submitter)
) CLUSTERED;
CREATE INDEX dealings_by_submitter ON dealings (submitter);

CREATE TABLE delegated_receipts (
    principal TEXT NOT NULL,
    receipt BIGINT NOT NULL,
    PRIMARY KEY (principal, receipt)
) CLUSTERED;

-- Disputes, reports, principals, bindings and claims. `seq` is the entry that opened one, and
-- `open_until` is set while it waits for the operator.
CREATE TABLE cases (
    seq ROW_NUMBER PRIMARY KEY,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    open_until BIGINT,
    record TEXT NOT NULL,
    UNIQUE (kind, id)
);
CREATE INDEX cases_open ON cases (kind, seq) WHERE open_until IS NOT NULL;

-- `role` is the part that the entity has in the case.
CREATE TABLE case_parties (
    role TEXT NOT NULL,
    party TEXT NOT NULL,
    seq BIGINT NOT NULL,
    PRIMARY KEY (role, party, seq)
) CLUSTERED;

-- Each definition that the tool behind an action may have. `seq` is the entry that admitted it.
CREATE TABLE tools (
    seq ROW_NUMBER PRIMARY KEY,
    action TEXT NOT NULL,
    definition TEXT NOT NULL
);
CREATE INDEX tools_by_action ON tools (action, seq);

-- `seq` is the entry that holds the attestation.
CREATE TABLE attestations (
    seq ROW_NUMBER PRIMARY KEY,
    issuer TEXT NOT NULL,
    reference TEXT NOT NULL,
    agent TEXT NOT NULL,
    issued_at BIGINT NOT NULL,
    revoked_at BIGINT,
    record TEXT NOT NULL,
    UNIQUE (issuer, reference)
);
CREATE INDEX attestations_by_agent ON attestations (agent, issued_at, seq) WHERE revoked_at IS NULL;
CREATE INDEX attestations_by_issuer ON attestations (agent, issuer, issued_at, seq) WHERE revoked_at IS NULL;

-- The latest runs that counted against a rate. `pace` is the hash of an agent and an action.
CREATE TABLE paces (
    pace BYTES NOT NULL,
    serial BIGINT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (pace, serial)
) CLUSTERED;

-- `seq` is the entry that holds the event.
CREATE TABLE observations (
    seq ROW_NUMBER PRIMARY KEY,
    run TEXT NOT NULL,
    agent TEXT NOT NULL
);
CREATE INDEX observations_by_run ON observations (run, seq);
