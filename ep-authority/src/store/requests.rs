use ep_core::gate::{Request, Status};
use ep_core::{Digest, RequestId, SignoffId, Timestamp};

use super::{Result, Store, Value};

/// The two names of a request.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Lookup<'a> {
    Id(&'a RequestId),
    Link(&'a SignoffId),
}

impl Lookup<'_> {
    /// Parameters for `id = ?1 OR link = ?2`.
    fn parameters(self) -> [Value; 2] {
        match self {
            Self::Id(id) => [id.as_str().into(), Value::Null],
            Self::Link(link) => [Value::Null, link.as_str().into()],
        }
    }
}

impl Store<'_> {
    pub(crate) fn request(&mut self, name: Lookup<'_>) -> Result<Option<Request>> {
        Ok(self
            .records("SELECT record FROM requests WHERE id = ?1 OR link = ?2", &name.parameters())?
            .pop())
    }

    /// Whether a request is still at `revision`, with nothing due. It reads no record.
    pub(crate) fn is_unchanged(
        &mut self,
        name: Lookup<'_>,
        revision: u64,
        now: Timestamp,
    ) -> Result<bool> {
        let [id, link] = name.parameters();
        let sql = "SELECT 1 FROM requests
                   WHERE (id = ?1 OR link = ?2) AND revision = ?3 AND (due_at IS NULL OR due_at > ?4)";
        Ok(self.first(sql, &[id, link, revision.into(), now.into()])?.is_some())
    }

    /// The requests that bear on a new one for the same action.
    pub(crate) fn holding(&mut self, action_key: Digest, now: Timestamp) -> Result<Vec<Request>> {
        let sql = "SELECT record FROM requests WHERE action_key = ?1 AND held_until > ?2";
        self.records(sql, &[action_key.into(), now.into()])
    }

    /// The runs that took a `once` value and may have had an effect.
    pub(crate) fn took_once(&mut self, once_key: Digest) -> Result<Vec<Request>> {
        let sql =
            "SELECT record FROM once_values JOIN requests ON id = request WHERE once_key = ?1";
        self.records(sql, &[once_key.into()])
    }

    /// The ids of the open and running requests that fall due by `time`, oldest first.
    pub(crate) fn due_by(&mut self, time: Timestamp) -> Result<Vec<RequestId>> {
        let rows = self.0.query("SELECT id FROM requests WHERE due_at <= ?1", &[time.into()])?;
        let id = |row: &super::Row| row.text(0)?.parse().map_err(crate::Unavailable::corrupt);
        let mut ids = rows.iter().map(id).collect::<Result<Vec<_>>>()?;
        ids.sort();
        Ok(ids)
    }

    /// How many live requests have a page, and the newest revision among them.
    pub(crate) fn live_pages(&mut self, now: Timestamp) -> Result<(u64, u64)> {
        let sql = "SELECT COUNT(*), COALESCE(MAX(revision), 0) FROM requests WHERE due_at > ?1 AND link IS NOT NULL";
        self.first(sql, &[now.into()])?.map_or(Ok((0, 0)), |row| Ok((row.count(0)?, row.count(1)?)))
    }

    /// The first request at or after `seq`, and its own place.
    pub(crate) fn request_from(&mut self, seq: u64) -> Result<Option<(u64, Request)>> {
        let row = self.first(
            "SELECT seq, record FROM requests WHERE seq >= ?1 ORDER BY seq LIMIT 1",
            &[seq.into()],
        )?;
        row.map(|row| Ok((row.count(0)?, row.record(1)?))).transpose()
    }

    /// `first_entry` is given for a request that is new.
    pub(crate) fn put_request(
        &mut self,
        request: &Request,
        first_entry: Option<u64>,
    ) -> Result<()> {
        let mut columns = vec![
            request.id().as_str().into(),
            request.link().map(SignoffId::as_str).into(),
            request.revision().into(),
            request.due_at().into(),
            request.held_until().into(),
            Value::record(request)?,
        ];
        let sql = if let Some(seq) = first_entry {
            columns.extend([seq.into(), request.action_key().into()]);
            "INSERT INTO requests (id, link, revision, due_at, held_until, record, seq, action_key)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)"
        } else {
            "UPDATE requests SET link = ?2, revision = ?3, due_at = ?4, held_until = ?5, record = ?6 WHERE id = ?1"
        };
        self.execute(sql, &columns)?;
        let sql = match request.status() {
            Status::NotExecuted => "DELETE FROM once_values WHERE once_key = ?1 AND request = ?2",
            _ => "INSERT INTO once_values VALUES (?1, ?2) ON CONFLICT DO NOTHING",
        };
        request.once_values().iter().try_for_each(|once_key| {
            self.execute(sql, &[(*once_key).into(), request.id().as_str().into()])
        })
    }

    pub(crate) fn request_of_call(&mut self, call_key: Digest) -> Result<Option<Request>> {
        let sql = "SELECT record FROM calls JOIN requests ON id = request WHERE call_key = ?1";
        Ok(self.records(sql, &[call_key.into()])?.pop())
    }

    pub(crate) fn put_call(&mut self, call_key: Digest, request: &RequestId) -> Result<()> {
        self.execute(
            "INSERT INTO calls VALUES (?1, ?2) ON CONFLICT (call_key) DO UPDATE SET request = ?2",
            &[call_key.into(), request.as_str().into()],
        )
    }
}
