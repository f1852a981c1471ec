//! Queries on delegations, and on the index of usable grants.

use ep_core::delegation::{Delegation, DelegationChain};
use ep_core::{AgentName, DelegationId, Timestamp};

use super::{Result, Store, Value};
use crate::Unavailable;

impl Store {
    pub(crate) fn delegation(&mut self, id: &DelegationId) -> Result<Option<Delegation>> {
        Ok(self
            .records("SELECT record FROM delegations WHERE id = ?1", &[id.as_str().into()])?
            .pop())
    }

    /// Whether the delegation `id` exists, and was given to `agent`.
    pub(crate) fn is_held_by(&mut self, id: &DelegationId, agent: &AgentName) -> Result<bool> {
        let holder =
            self.first("SELECT agent FROM delegations WHERE id = ?1", &[id.as_str().into()])?;
        holder.map_or(Ok(false), |holder| Ok(holder.text(0)? == agent.as_str()))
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

    /// Up to `limit` of an agent's usable grants that have `token` in their scope, the soonest to
    /// expire first.
    pub(crate) fn usable_grant_ids(
        &mut self,
        agent: &AgentName,
        token: &str,
        now: Timestamp,
        limit: u64,
    ) -> Result<Vec<DelegationId>> {
        // The limit is not a parameter, because SQLite would plan the statement again each time it
        // is bound.
        let sql = format!(
            "SELECT delegation FROM standing WHERE agent = ?1 AND token = ?2 AND expires_at > ?3
             ORDER BY expires_at, delegation LIMIT {limit}"
        );
        let rows = self.query(&sql, &[agent.as_str().into(), token.into(), now.into()])?;
        rows.iter().map(|row| row.parsed(0)).collect()
    }

    /// The newest 16 delegations that an agent holds, whether or not they have ended.
    pub(crate) fn newest_delegations_of(&mut self, agent: &AgentName) -> Result<Vec<Delegation>> {
        self.records(
            "SELECT record FROM delegations WHERE agent = ?1 ORDER BY seq DESC LIMIT 16",
            &[agent.as_str().into()],
        )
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
        let columns = [
            seq.into(),
            delegation.id().as_str().into(),
            delegation.agent().as_str().into(),
            delegation.made_by().map(AgentName::as_str).into(),
            delegation.limits().expires_at.into(),
            Value::record(delegation)?,
        ];
        self.execute("INSERT INTO delegations VALUES (?1, ?2, ?3, ?4, ?5, ?6)", &columns)?;
        self.update_grant_index(delegation, false)
    }

    /// Stores a changed delegation. `was_standing` is what [`Delegation::is_standing`] returned
    /// when it was loaded.
    pub(crate) fn put_delegation(
        &mut self,
        delegation: &Delegation,
        was_standing: bool,
    ) -> Result<()> {
        self.execute(
            "UPDATE delegations SET record = ?2 WHERE id = ?1",
            &[delegation.id().as_str().into(), Value::record(delegation)?],
        )?;
        self.update_grant_index(delegation, was_standing)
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
