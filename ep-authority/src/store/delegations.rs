//! Queries on delegations, and on the index of usable grants.

use std::time::Duration;

use ep_core::delegation::{Delegation, DelegationChain};
use ep_core::{AgentName, DelegationId, Timestamp};

use super::cache::Query;
use super::transaction::WriteKind;
use super::{Key, Result, Row, Store, Value};
use crate::Unavailable;

static BY_ID: Query = Query::for_list("SELECT id, seq, record FROM delegations WHERE id IN (?1)")
    .leads_to(|row| Ok(Vec::from_iter(row.record::<Delegation>(2)?.parent().map(Key::delegation))));
static NEWEST: Query =
    Query::new("SELECT id FROM delegations WHERE agent = ?1 ORDER BY seq DESC LIMIT 16")
        .leads_to(the_delegation);
// The limit is not a parameter, because SQLite would plan the statement again each time it is bound.
static FIRST_GRANT: Query = Query::new(
    "SELECT delegation FROM standing WHERE expires_at > ?1 AND agent = ?2 AND token = ?3
     ORDER BY expires_at, delegation LIMIT 1",
)
.since(Duration::ZERO)
.leads_to(the_delegation);
static GRANTS: Query = Query::new(
    "SELECT delegation FROM standing WHERE expires_at > ?1 AND agent = ?2 AND token = ?3
     ORDER BY expires_at, delegation LIMIT 256",
)
.since(Duration::ZERO);

fn the_delegation(row: &Row) -> Result<Vec<Key>> {
    Ok(vec![Key::delegation(&row.parsed(0)?)])
}

impl Key {
    pub(crate) fn delegation(id: &DelegationId) -> Self {
        BY_ID.key([id.as_str().into()])
    }

    pub(crate) fn newest_delegations(agent: &AgentName) -> Self {
        NEWEST.key([agent.as_str().into()])
    }

    pub(crate) fn first_grant(agent: &AgentName, token: &str) -> Self {
        FIRST_GRANT.key([agent.as_str().into(), token.into()])
    }
}

/// A place in the order of [`Store::delegations_by_end`].
#[derive(Clone, Copy)]
pub(crate) struct EndOrder {
    pub(crate) ends_at: Timestamp,
    pub(crate) seq: u64,
}

impl Store {
    pub(crate) fn delegation(&mut self, id: &DelegationId) -> Result<Option<Delegation>> {
        Ok(self.cached_records(Key::delegation(id))?.pop())
    }

    /// Whether the delegation `id` exists, and was given to `agent`.
    pub(crate) fn is_held_by(&mut self, id: &DelegationId, agent: &AgentName) -> Result<bool> {
        Ok(self.delegation(id)?.is_some_and(|delegation| delegation.agent() == agent))
    }

    /// The delegation `id`, with its ancestors.
    pub(crate) fn chain(&mut self, id: &DelegationId) -> Result<Option<DelegationChain>> {
        self.delegation(id)?.map(|leaf| self.chain_of(leaf)).transpose()
    }

    /// Loads the ancestors of `leaf`.
    pub(crate) fn chain_of(&mut self, leaf: Delegation) -> Result<DelegationChain> {
        DelegationChain::of(leaf, |parent| self.delegation(parent))?
            .ok_or_else(|| Unavailable::corrupt("a delegation's parent is missing"))
    }

    /// The first of [`Store::usable_grant_ids`].
    pub(crate) fn first_usable_grant_id(
        &mut self,
        agent: &AgentName,
        token: &str,
    ) -> Result<Option<DelegationId>> {
        self.rows(Key::first_grant(agent, token))?.first().map(|row| row.parsed(0)).transpose()
    }

    /// Up to 256 of an agent's usable grants that have `token` in their scope, the soonest to expire first.
    pub(crate) fn usable_grant_ids(
        &mut self,
        agent: &AgentName,
        token: &str,
    ) -> Result<Vec<DelegationId>> {
        self.delegation_ids(GRANTS.key([agent.as_str().into(), token.into()]))
    }

    /// The newest 16 delegations that an agent holds, whether or not they have ended.
    pub(crate) fn newest_delegations_of(&mut self, agent: &AgentName) -> Result<Vec<Delegation>> {
        let ids = self.delegation_ids(Key::newest_delegations(agent))?;
        ids.iter().filter_map(|id| self.delegation(id).transpose()).collect()
    }

    /// The ids that `key` lists. It also prefetches their delegations.
    fn delegation_ids(&mut self, key: Key) -> Result<Vec<DelegationId>> {
        let ids = self.rows(key)?.iter().map(|row| row.parsed(0)).collect::<Result<Vec<_>>>()?;
        self.prefetch(ids.iter().map(Key::delegation))?;
        Ok(ids)
    }

    /// Up to `limit` delegations from `seq` on that expire after `time`, with their sequence
    /// numbers. With `party`, only those that it holds or made are returned.
    pub(crate) fn list_delegations(
        &mut self,
        seq: u64,
        time: Timestamp,
        party: Option<&AgentName>,
        limit: u64,
    ) -> Result<Vec<(u64, Delegation)>> {
        let mut parameters = vec![seq.into(), time.into(), limit.into()];
        parameters.extend(party.map(|party| party.as_str().into()));
        let sql = match party {
            None => {
                "SELECT seq, record FROM delegations WHERE seq >= ?1 AND expires_at > ?2 ORDER BY seq LIMIT ?3"
            }
            Some(_) => {
                "SELECT seq, record FROM delegations WHERE seq >= ?1 AND expires_at > ?2
                 AND (agent = ?4 OR made_by = ?4) ORDER BY seq LIMIT ?3"
            }
        };
        self.query(sql, &parameters)?
            .iter()
            .map(|row| Ok((row.count(0)?, row.record(1)?)))
            .collect()
    }

    /// The delegation that the ledger entry `seq` created.
    pub(crate) fn delegation_at(&mut self, seq: u64) -> Result<Option<Delegation>> {
        Ok(self.records("SELECT record FROM delegations WHERE seq = ?1", &[seq.into()])?.pop())
    }

    /// Up to `limit` grants, or else delegations that agents made, with their sequence numbers. They
    /// are in descending order of [`Delegation::ends_at`] and that number, begin at `start`, and all
    /// end after `after`.
    pub(crate) fn delegations_by_end(
        &mut self,
        are_grants: bool,
        start: EndOrder,
        after: Timestamp,
        limit: usize,
    ) -> Result<Vec<(u64, Delegation)>> {
        // Parts share their parent's end, so there may be many ties. SQLite would step through them
        // if this were one comparison of pairs.
        let sql = "SELECT * FROM (
                       SELECT seq, record, ends_at FROM delegations
                       WHERE is_grant = ?1 AND ends_at = ?2 AND ?2 > ?4 AND seq <= ?3 ORDER BY seq DESC LIMIT ?5
                   ) AS tied UNION ALL SELECT * FROM (
                       SELECT seq, record, ends_at FROM delegations
                       WHERE is_grant = ?1 AND ends_at < ?2 AND ends_at > ?4 ORDER BY ends_at DESC, seq DESC LIMIT ?5
                   ) AS earlier ORDER BY ends_at DESC, seq DESC LIMIT ?5";
        let parameters = [
            u64::from(are_grants).into(),
            start.ends_at.into(),
            start.seq.into(),
            after.into(),
            (limit as u64).into(),
        ];
        let rows = self.query(sql, &parameters)?;
        rows.iter().map(|row| Ok((row.count(0)?, row.record(1)?))).collect()
    }

    /// The newest delegations that `giver` made, and the newest unexpired grants that it signed.
    pub(crate) fn delegations_given_by(
        &mut self,
        giver: &AgentName,
        now: Timestamp,
    ) -> Result<Vec<Delegation>> {
        let sql = "SELECT record FROM delegations WHERE made_by = ?1 ORDER BY seq DESC LIMIT 200";
        let mut given = self.records(sql, &[giver.as_str().into()])?;
        let sql = "SELECT record FROM delegations WHERE made_by IS NULL AND expires_at > ?1 ORDER BY seq DESC LIMIT 200";
        given.extend(
            self.records::<Delegation>(sql, &[now.into()])?
                .into_iter()
                .filter(|grant| grant.delegators().contains(giver)),
        );
        Ok(given)
    }

    /// Every unexpired grant. A grant is a delegation that approvers signed.
    pub(crate) fn grants(&mut self, now: Timestamp) -> Result<Vec<Delegation>> {
        self.records(
            "SELECT record FROM delegations WHERE made_by IS NULL AND expires_at > ?1 ORDER BY seq",
            &[now.into()],
        )
    }

    /// Stores a new delegation. `seq` is the ledger entry that created it.
    pub(crate) fn add_delegation(&mut self, seq: u64, delegation: &Delegation) -> Result<()> {
        self.cache.forget(&Key::newest_delegations(delegation.agent()));
        self.write_delegation(seq, delegation)?;
        self.update_grant_index(delegation, false)
    }

    /// Stores a changed delegation. `was_standing` is what [`Delegation::is_standing`] returned
    /// when it was loaded.
    pub(crate) fn put_delegation(
        &mut self,
        delegation: &Delegation,
        was_standing: bool,
    ) -> Result<()> {
        let stored = self.rows(Key::delegation(delegation.id()))?.first();
        let seq =
            stored.ok_or_else(|| Unavailable::corrupt("a delegation is missing"))?.count(1)?;
        self.write_delegation(seq, delegation)?;
        self.update_grant_index(delegation, was_standing)
    }

    /// Stores when a revoked delegation ended. It is apart from [`Store::put_delegation`], or each use
    /// would rewrite that column's index.
    pub(crate) fn update_end(&mut self, delegation: &Delegation) -> Result<()> {
        let sql = "UPDATE delegations SET ends_at = ?2 WHERE id = ?1 AND ends_at > ?2";
        self.execute(sql, &[delegation.id().as_str().into(), delegation.ends_at().into()])
    }

    fn write_delegation(&mut self, seq: u64, delegation: &Delegation) -> Result<()> {
        let id = Value::from(delegation.id().as_str());
        let record = Value::record(delegation)?;
        self.cache.set(
            Key::delegation(delegation.id()),
            vec![Row(vec![id.clone(), seq.into(), record.clone()])],
        );
        let columns = vec![
            seq.into(),
            id,
            delegation.agent().as_str().into(),
            delegation.made_by().map(AgentName::as_str).into(),
            delegation.limits().expires_at.into(),
            record,
            u64::from(delegation.grant().is_some()).into(),
            delegation.ends_at().into(),
        ];
        let sql = "INSERT INTO delegations VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
                   ON CONFLICT (seq) DO UPDATE SET record = excluded.record";
        self.write(WriteKind::Upsert, sql, columns)
    }

    /// Adds a grant to the `standing` table when it becomes usable, and removes it when it stops
    /// being so.
    fn update_grant_index(&mut self, delegation: &Delegation, was_standing: bool) -> Result<()> {
        let sql = match (was_standing, delegation.is_standing()) {
            (false, true) => "INSERT INTO standing VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
            (true, false) => {
                "DELETE FROM standing WHERE agent = ?1 AND token = ?2 AND expires_at = ?3 AND delegation = ?4"
            }
            _ => return Ok(()),
        };
        self.cache.forget_all(&FIRST_GRANT);
        self.cache.forget_all(&GRANTS);
        let agent = delegation.agent().as_str();
        let limits = delegation.limits();
        limits.scope.iter().try_for_each(|token| {
            self.execute(
                sql,
                &[
                    agent.into(),
                    token.as_str().into(),
                    limits.expires_at.into(),
                    delegation.id().as_str().into(),
                ],
            )
        })
    }
}
