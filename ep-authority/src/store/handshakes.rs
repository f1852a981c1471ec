//! Queries on handshakes and their parties.

use ep_core::handshake::Handshake;
use ep_core::{AgentName, Digest, HandshakeId, Timestamp};

use super::cache::Query;
use super::{Key, Result, Store, Value};

static BY_ID: Query = Query::for_list("SELECT id, record FROM handshakes WHERE id IN (?1)");

impl Key {
    pub(crate) fn handshake(id: &HandshakeId) -> Self {
        BY_ID.key([id.as_str().into()])
    }
}

impl Store {
    pub(crate) fn handshake(&mut self, id: &HandshakeId) -> Result<Option<Handshake>> {
        Ok(self.cached_records(Key::handshake(id))?.pop())
    }

    /// The handshake that was opened with an idempotency key. `token` is derived from the key and
    /// the agent.
    pub(crate) fn handshake_by_idempotency_token(
        &mut self,
        token: Digest,
    ) -> Result<Option<Handshake>> {
        Ok(self.records("SELECT record FROM handshakes WHERE opening = ?1", &[token.into()])?.pop())
    }

    /// The ids of up to `limit` handshakes of `party`, newest first.
    pub(crate) fn handshakes_of(
        &mut self,
        party: &AgentName,
        limit: u64,
    ) -> Result<Vec<HandshakeId>> {
        let sql =
            "SELECT handshake FROM handshake_parties WHERE party = ?1 ORDER BY seq DESC LIMIT ?2";
        self.query(sql, &[party.as_str().into(), limit.into()])?
            .iter()
            .map(|row| row.parsed(0))
            .collect()
    }

    /// The handshakes that could still be spent. It scans the whole table.
    pub(crate) fn open_handshakes(&mut self, now: Timestamp) -> Result<Vec<Handshake>> {
        self.search("handshakes", |handshake: &Handshake| handshake.is_open(now))
    }

    /// Stores a new handshake. `seq` is the ledger entry that opened it.
    pub(crate) fn add_handshake(
        &mut self,
        seq: u64,
        idempotency_token: Option<Digest>,
        handshake: &Handshake,
    ) -> Result<()> {
        self.cache.forget(&Key::handshake(handshake.id()));
        let id = handshake.id().as_str();
        self.execute(
            "INSERT INTO handshakes VALUES (?1, ?2, ?3)",
            &[id.into(), idempotency_token.into(), Value::record(handshake)?],
        )?;
        handshake.parties().try_for_each(|party| {
            self.execute(
                "INSERT INTO handshake_parties VALUES (?1, ?2, ?3)",
                &[party.as_str().into(), seq.into(), id.into()],
            )
        })
    }

    pub(crate) fn put_handshake(&mut self, handshake: &Handshake) -> Result<()> {
        self.cache.forget(&Key::handshake(handshake.id()));
        self.execute(
            "UPDATE handshakes SET record = ?2 WHERE id = ?1",
            &[handshake.id().as_str().into(), Value::record(handshake)?],
        )
    }
}
