-- Format 2. The step in `schema.rs` that follows this script indexes the folded `once` values.

-- The ledger entries that go when a record is erased. `record_key` is a hash of its kind and id.
CREATE TABLE record_entries (
    record_key BYTES NOT NULL,
    seq BIGINT NOT NULL,
    PRIMARY KEY (record_key, seq)
) CLUSTERED;

-- If `action_seq` is set, `entry` has a marker in place of its request's action, which that entry holds.
ALTER TABLE ledger ADD COLUMN action_seq BIGINT;

-- PostgreSQL would compress a large entry while its writer holds the lock, which takes longer than the commit.
POSTGRES_ONLY ALTER TABLE ledger ALTER COLUMN entry SET STORAGE EXTERNAL;

-- The lanes of one receiver take turns. A lane holds the notifications about one agent.
ALTER TABLE outbox ADD COLUMN lane TEXT NOT NULL DEFAULT '';
CREATE INDEX outbox_lanes ON outbox (receiver, lane, due_at);

-- How delivery to each receiver stands, such as when it may next be posted to.
CREATE TABLE deliveries (
    receiver TEXT PRIMARY KEY,
    record TEXT NOT NULL
);

-- The runs in doubt. Each is held for ever, and is not running.
CREATE INDEX requests_in_doubt ON requests (seq) WHERE held_until = 9223372036854775807 AND due_at IS NULL;

-- `action_tag` is a short hash of the action's name. `ended_as` is the status, unless that is approved, running or
-- succeeded, as an allowed call's are. `seq + 0`, here and below, leaves the planner one index that gives a query its order.
ALTER TABLE requests ADD COLUMN action_tag BIGINT;
ALTER TABLE requests ADD COLUMN ended_as TEXT;
CREATE INDEX requests_by_ending ON requests (ended_as, (seq + 0)) WHERE ended_as IS NOT NULL;
CREATE INDEX requests_decided_on_page ON requests ((seq + 0)) WHERE link IS NOT NULL AND COALESCE(ended_as, '') <> 'pending';

-- Everyone who has had a part in the request whose first entry is `seq`, until it is erased.
CREATE TABLE request_people (
    person TEXT NOT NULL,
    seq BIGINT NOT NULL,
    PRIMARY KEY (person, seq)
) CLUSTERED;
CREATE INDEX request_people_by_request ON request_people ((seq + 0));

-- Whom each pending request and each run in doubt awaits. `inbox.rs` has the values of `awaited`.
CREATE TABLE inbox (
    awaited TEXT NOT NULL,
    agent TEXT NOT NULL,
    due_at BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    PRIMARY KEY (awaited, agent, due_at, seq)
) CLUSTERED;
CREATE INDEX inbox_by_request ON inbox (seq, awaited);

-- A short hash of each word of a request that is in the inbox.
CREATE TABLE inbox_words (
    tag BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    PRIMARY KEY (tag, seq)
) CLUSTERED;
CREATE INDEX inbox_words_by_request ON inbox_words ((seq + 0));

-- Who is signed in to the pages. A row outlives its session, so that a sign-in cannot be replayed.
CREATE TABLE sessions (
    token_hash BYTES PRIMARY KEY,
    key_id TEXT NOT NULL,
    ends_at BIGINT NOT NULL
) CLUSTERED;
CREATE INDEX sessions_by_end ON sessions (ends_at);

-- The blocks of the ledger that hold a request for an action by an agent. `request_index.rs` has the rest.
CREATE TABLE request_blocks (
    action_tag BIGINT NOT NULL,
    agent TEXT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (action_tag, agent, block)
) CLUSTERED;

-- An id begins with its time, but a clock can step back. These two tables keep a block's least id if no
-- later block has a lesser one, and its greatest id if no earlier block has a greater one. So in each,
-- ids and blocks have the same order.
CREATE TABLE earliest_requests (
    id TEXT PRIMARY KEY,
    block BIGINT NOT NULL
) CLUSTERED;
CREATE TABLE latest_requests (
    id TEXT PRIMARY KEY,
    block BIGINT NOT NULL
) CLUSTERED;

-- `serial` numbers the runs that used one value, and a writer takes the first number that it sees free.
-- So two writers that did not see each other collide, and cannot both start a run.
CREATE TABLE once_runs (
    once_key BYTES NOT NULL,
    serial BIGINT NOT NULL,
    request TEXT NOT NULL,
    PRIMARY KEY (once_key, serial)
) CLUSTERED;
INSERT INTO once_runs
    SELECT once_key, RANK() OVER (PARTITION BY once_key ORDER BY request), request FROM once_values;
DROP TABLE once_values;

-- When a pending request next escalates.
ALTER TABLE requests ADD COLUMN escalates_at BIGINT;
CREATE INDEX requests_escalating ON requests (escalates_at) WHERE escalates_at IS NOT NULL;

-- The order of the Delegations page. `ends_at` is a delegation's expiry or, if that was earlier, its revocation.
ALTER TABLE delegations ADD COLUMN is_grant BIGINT;
ALTER TABLE delegations ADD COLUMN ends_at BIGINT;
UPDATE delegations SET is_grant = CASE WHEN made_by IS NULL THEN 1 ELSE 0 END, ends_at = expires_at;
CREATE INDEX delegations_by_end ON delegations (is_grant, ends_at, seq);

-- Guests' keys. They are apart from `approver_keys`, which is read whole and counts for any rule.
CREATE TABLE guest_keys (
    id TEXT PRIMARY KEY,
    guest TEXT NOT NULL,
    record TEXT NOT NULL,
    credential_hash BYTES
);
CREATE INDEX guest_keys_by_guest ON guest_keys (guest);
CREATE INDEX guest_keys_by_credential ON guest_keys (credential_hash);

-- What a run returned, for a replay of its call. `sealed` is a nonce and then the ciphertext.
CREATE TABLE results (
    request TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL,
    sealed BYTES NOT NULL
);
CREATE INDEX results_by_expiry ON results (expires_at);

-- The totals of the policy's limits. `id` is the limit's id, then a keyed hash of the value of its `per`.
-- `request` is the newest run that was booked, and `tally` is in the form of `Tally::to_bytes`.
CREATE TABLE tallies (
    id TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL,
    request TEXT NOT NULL,
    tally BYTES NOT NULL
);
POSTGRES_ONLY ALTER TABLE tallies ALTER COLUMN tally SET STORAGE PLAIN;

-- How many tallies each limit has, and the id up to which expired ones were last looked for.
CREATE TABLE tally_counts (
    limit_id TEXT PRIMARY KEY,
    tallies BIGINT NOT NULL,
    swept_to TEXT NOT NULL
) CLUSTERED;
