//! Queries on attestations, and on the runs that count against a rate limit.

use ep_core::trust::{Rate, VerifiedAttestation};
use ep_core::{Digest, Timestamp};

use super::cache::Query;
use super::transaction::WriteKind;
use super::{Key, Result, Row, Store, Value};

/// An attestation as the store holds it.
pub(crate) struct StoredAttestation {
    pub(crate) attestation: VerifiedAttestation,
    pub(crate) is_revoked: bool,
}

/// The times of runs are read this many at a time, so that a batch of calls needs one or two queries.
const RUNS_PER_PAGE: u64 = 64;

pub(super) static ATTESTATIONS: Query = Query::new(
    "SELECT record FROM attestations WHERE agent = ?1 AND revoked_at IS NULL ORDER BY issued_at DESC, seq DESC LIMIT ?2",
);
static RUN_COUNT: Query =
    Query::new("SELECT serial FROM paces WHERE pace = ?1 ORDER BY serial DESC LIMIT 1");
static RUN_TIMES: Query =
    Query::new("SELECT serial, at FROM paces WHERE pace = ?1 AND serial >= ?2 AND serial < ?3");

impl Key {
    pub(crate) fn attestations(agent: &str) -> Self {
        ATTESTATIONS.key([agent.into(), (VerifiedAttestation::MAX_LOADED as u64).into()])
    }

    pub(crate) fn run_count(rate_key: Digest) -> Self {
        RUN_COUNT.key([rate_key.into()])
    }

    /// The page that holds the run `serial`.
    fn run_times(rate_key: Digest, serial: u64) -> Self {
        let first = serial - serial % RUNS_PER_PAGE;
        RUN_TIMES.key([rate_key.into(), first.into(), (first + RUNS_PER_PAGE).into()])
    }
}

impl Store {
    /// The newest unrevoked attestations about `agent`, oldest first.
    pub(crate) fn recent_attestations(&mut self, agent: &str) -> Result<Vec<VerifiedAttestation>> {
        let mut newest = self.cached_records(Key::attestations(agent))?;
        newest.reverse();
        Ok(newest)
    }

    /// The newest unrevoked attestation about `agent` from `issuer`.
    pub(crate) fn newest_attestation_from(
        &mut self,
        agent: &str,
        issuer: &str,
    ) -> Result<Option<VerifiedAttestation>> {
        let sql = "SELECT record FROM attestations WHERE agent = ?1 AND issuer = ?2 AND revoked_at IS NULL ORDER BY issued_at DESC, seq DESC LIMIT 1";
        Ok(self.records(sql, &[agent.into(), issuer.into()])?.pop())
    }

    /// The attestation with this issuer and `ref`, even if it was revoked or erased.
    pub(crate) fn attestation(
        &mut self,
        issuer: &str,
        reference: &str,
    ) -> Result<Option<StoredAttestation>> {
        let sql = "SELECT record, revoked_at FROM attestations WHERE issuer = ?1 AND reference IN (?2, ?3)";
        let erased = super::erasure::erased_reference(issuer, reference);
        let row = self.first(sql, &[issuer.into(), reference.into(), Value::Text(erased)])?;
        let Some(row) = row else { return Ok(None) };
        Ok(Some(StoredAttestation { attestation: row.record(0)?, is_revoked: !row.is_null(1) }))
    }

    /// Stores a new attestation. `entry` is the ledger entry that records it.
    pub(crate) fn add_attestation(
        &mut self,
        entry: u64,
        attestation: &VerifiedAttestation,
    ) -> Result<()> {
        let VerifiedAttestation { issuer, reference, agent, issued_at, .. } = attestation;
        let columns = [
            entry.into(),
            issuer.as_str().into(),
            reference.as_str().into(),
            agent.as_str().into(),
            (*issued_at).into(),
            Value::record(attestation)?,
        ];
        self.cache.forget_all(&ATTESTATIONS);
        self.execute("INSERT INTO attestations VALUES (?1, ?2, ?3, ?4, ?5, NULL, ?6)", &columns)
    }

    pub(crate) fn revoke_attestation(
        &mut self,
        attestation: &VerifiedAttestation,
        now: Timestamp,
    ) -> Result<()> {
        self.cache.forget_all(&ATTESTATIONS);
        let sql = "UPDATE attestations SET revoked_at = ?3 WHERE issuer = ?1 AND reference = ?2";
        self.execute(
            sql,
            &[
                attestation.issuer.as_str().into(),
                attestation.reference.as_str().into(),
                now.into(),
            ],
        )
    }

    /// When the `n`th latest run under `rate_key` began.
    pub(crate) fn nth_last_run(&mut self, rate_key: Digest, n: u32) -> Result<Option<Timestamp>> {
        let Some(serial) = (self.count_runs(rate_key)? + 1).checked_sub(n.into()) else {
            return Ok(None);
        };
        let page = self.rows(Key::run_times(rate_key, serial))?;
        Ok(page.iter().find(|row| row.count(0).ok() == Some(serial)).and_then(|row| row.time(1)))
    }

    /// Counts a run under `rate_key`. Now and then, it deletes the runs that are too old for any rate
    /// limit to need.
    pub(crate) fn add_run(&mut self, rate_key: Digest, now: Timestamp) -> Result<()> {
        let serial = self.count_runs(rate_key)? + 1;
        self.cache.set(Key::run_count(rate_key), vec![Row(vec![serial.into()])]);
        if let Some(page) = self.cache.get(&Key::run_times(rate_key, serial)) {
            page.push(Row(vec![serial.into(), now.into()]));
        }
        let columns = vec![rate_key.into(), serial.into(), now.into()];
        self.write(WriteKind::Insert, "INSERT INTO paces VALUES (?1, ?2, ?3)", columns)?;
        if serial % RUNS_PER_PAGE != 0 {
            return Ok(());
        }
        self.execute(
            "DELETE FROM paces WHERE pace = ?1 AND serial <= ?2",
            &[rate_key.into(), serial.saturating_sub(Rate::MAX_COUNT.into()).into()],
        )
    }

    fn count_runs(&mut self, rate_key: Digest) -> Result<u64> {
        self.rows(Key::run_count(rate_key))?.first().map_or(Ok(0), |row| row.count(0))
    }
}
