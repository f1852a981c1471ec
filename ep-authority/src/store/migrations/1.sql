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
    created_at BIGINT NOT NULL,
    record TEXT NOT NULL
);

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
