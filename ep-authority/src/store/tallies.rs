//! The totals of the policy's limits.
//!
//! An index of expiry times would cost each booking another write. So expired totals are found by
//! going round a limit's rows, a page for every few rows that are added.

use ep_core::gate::TallyId;
use ep_core::policy::{LimitId, Tally};
use ep_core::{RequestId, Timestamp};

use super::cache::Query;
use super::transaction::WriteKind;
use super::values::repeat_parameters;
use super::{Key, Result, Row, Store, Value};
use crate::Unavailable;

/// A page is four times what is added between two pages, so that expired rows cannot pile up.
const SWEEP_EVERY: u64 = 64;
const PAGE: &str =
    "SELECT id, expires_at FROM tallies WHERE id > ?1 AND id < ?2 ORDER BY id LIMIT 256";

static TALLY: Query = Query::for_list("SELECT id, request, tally FROM tallies WHERE id IN (?1)");
static COUNT: Query =
    Query::for_list("SELECT limit_id, tallies, swept_to FROM tally_counts WHERE limit_id IN (?1)");

impl Key {
    pub(crate) fn tally(id: &TallyId) -> Self {
        TALLY.key([id.as_str().into()])
    }

    pub(crate) fn tally_count(limit: LimitId) -> Self {
        COUNT.key([Value::Text(limit.to_string())])
    }
}

/// A total, with the newest run that was booked in it.
pub(crate) struct StoredTally {
    pub(crate) request: RequestId,
    pub(crate) tally: Tally,
}

impl Store {
    pub(crate) fn tally(&mut self, id: &TallyId) -> Result<Option<StoredTally>> {
        self.rows(Key::tally(id))?.first().map(stored_tally).transpose()
    }

    /// Stores a total. A new one must be counted too, with [`Store::count_new_tally`].
    pub(crate) fn put_tally(&mut self, id: &TallyId, stored: &StoredTally) -> Result<()> {
        let (request, bytes) = (stored.request.as_str(), Value::Bytes(stored.tally.to_bytes()));
        let row = vec![id.as_str().into(), request.into(), bytes];
        let columns = row.iter().cloned().chain([stored.tally.expires_at().into()]).collect();
        self.cache.set(Key::tally(id), vec![Row(row)]);
        let sql = "INSERT INTO tallies (id, request, tally, expires_at) VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT (id) DO UPDATE SET request = excluded.request, tally = excluded.tally,
                   expires_at = excluded.expires_at";
        self.write(WriteKind::Upsert, sql, columns)
    }

    /// How many totals `limit` has, with any expired ones that have not been deleted.
    pub(crate) fn count_tallies(&mut self, limit: LimitId) -> Result<u64> {
        Ok(self.count_and_cursor(limit)?.0)
    }

    pub(crate) fn count_new_tally(&mut self, limit: LimitId) -> Result<()> {
        let (count, swept_to) = self.count_and_cursor(limit)?;
        self.put_count(limit, count + 1, &swept_to)?;
        if (count + 1) % SWEEP_EVERY == 0 { self.sweep_tallies(limit) } else { Ok(()) }
    }

    /// Deletes the expired totals in the next page of `limit`'s.
    pub(crate) fn sweep_tallies(&mut self, limit: LimitId) -> Result<()> {
        let (count, swept_to) = self.count_and_cursor(limit)?;
        let page = self.query(PAGE, &[swept_to.as_str().into(), end_of(limit)])?;
        let expired = page.iter().filter(|row| row.time(1) <= Some(self.now));
        let expired = Vec::from_iter(expired.filter_map(|row| row.0.first().cloned()));
        if !expired.is_empty() {
            for id in &expired {
                self.cache.set(TALLY.key([id.clone()]), Vec::new());
            }
            let sql = repeat_parameters("DELETE FROM tallies WHERE id IN (?1)", expired.len());
            self.execute(sql, &expired)?;
        }
        let start = limit.to_string();
        let next = page.get(255).map_or(Ok(start.as_str()), |last| last.text(0))?;
        self.put_count(limit, count.saturating_sub(expired.len() as u64), next)
    }

    /// Calls `visit` on each total of `limit` that has not expired, in constant memory.
    pub(crate) fn visit_tallies(
        &mut self,
        limit: LimitId,
        mut visit: impl FnMut(StoredTally),
    ) -> Result<()> {
        let sql =
            "SELECT id, request, tally FROM tallies WHERE id > ?1 AND id < ?2 AND expires_at > ?3
                   ORDER BY id LIMIT 1024";
        let mut after = Value::Text(limit.to_string());
        loop {
            let page = self.query(sql, &[after, end_of(limit), self.now.into()])?;
            page.iter().try_for_each(|row| stored_tally(row).map(&mut visit))?;
            let Some(last) = page.last() else { return Ok(()) };
            after = last.text(0)?.into();
        }
    }

    /// Gives the limit `to` a copy of the totals of `from`, in place of its own. If its window is
    /// longer, `extra_life` is by how much.
    pub(crate) fn copy_tallies(
        &mut self,
        from: LimitId,
        to: LimitId,
        extra_life: u64,
    ) -> Result<()> {
        self.cache.forget_all(&TALLY);
        let [old, new] = [from, to].map(|limit| Value::Text(limit.to_string()));
        self.execute("DELETE FROM tallies WHERE id > ?1 AND id < ?2", &[new.clone(), end_of(to)])?;
        let sql = "INSERT INTO tallies (id, request, tally, expires_at)
                   SELECT CAST(?3 AS TEXT) || substr(id, 17), request, tally, expires_at + ?4
                   FROM tallies WHERE id > ?1 AND id < ?2";
        self.execute(sql, &[old, end_of(from), new, extra_life.into()])?;
        let count = self.count_tallies(from)?;
        self.put_count(to, count, &to.to_string())
    }

    /// Deletes the totals of each limit that is not one of `kept`, once they have all expired.
    pub(crate) fn remove_expired_limits(&mut self, kept: &[LimitId], now: Timestamp) -> Result<()> {
        for row in self.query("SELECT limit_id FROM tally_counts", &[])? {
            let limit = row.text(0)?;
            let range = [limit.into(), end_of(limit), now.into()];
            let sql =
                "SELECT id FROM tallies WHERE id > ?1 AND id < ?2 AND expires_at > ?3 LIMIT 1";
            if kept.iter().all(|id| id.to_string() != limit) && self.first(sql, &range)?.is_none() {
                self.cache.forget_all(&TALLY);
                self.cache.forget_all(&COUNT);
                self.execute("DELETE FROM tallies WHERE id > ?1 AND id < ?2", &range[..2])?;
                self.execute("DELETE FROM tally_counts WHERE limit_id = ?1", &range[..1])?;
            }
        }
        Ok(())
    }

    fn count_and_cursor(&mut self, limit: LimitId) -> Result<(u64, String)> {
        match self.rows(Key::tally_count(limit))?.first() {
            Some(row) => Ok((row.count(1)?, row.text(2)?.to_owned())),
            None => Ok((0, limit.to_string())),
        }
    }

    fn put_count(&mut self, limit: LimitId, count: u64, swept_to: &str) -> Result<()> {
        let columns = vec![Value::Text(limit.to_string()), count.into(), swept_to.into()];
        self.cache.set(Key::tally_count(limit), vec![Row(columns.clone())]);
        let sql = "INSERT INTO tally_counts VALUES (?1, ?2, ?3)
                   ON CONFLICT (limit_id) DO UPDATE SET tallies = excluded.tallies, swept_to = excluded.swept_to";
        self.write(WriteKind::Upsert, sql, columns)
    }
}

/// Text that sorts after every id of `limit`'s totals, which go on in hexadecimal.
fn end_of(limit: impl std::fmt::Display) -> Value {
    Value::Text(format!("{limit}g"))
}

fn stored_tally(row: &Row) -> Result<StoredTally> {
    let tally = Tally::from_bytes(row.bytes(2)?);
    let tally = tally.ok_or_else(|| Unavailable::corrupt("a limit's total is unreadable"))?;
    Ok(StoredTally { request: row.parsed(1)?, tally })
}
