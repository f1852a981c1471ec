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

    pub(crate) fn is_held_by(&mut self, id: &DelegationId, agent: &AgentName) -> Result<bool> {
        let holder =
            self.first("SELECT agent FROM delegations WHERE id = ?1", &[id.as_str().into()])?;
        holder.map_or(Ok(false), |holder| Ok(holder.text(0)? == agent.as_str()))
    }

    pub(crate) fn chain(&mut self, id: &DelegationId) -> Result<Option<DelegationChain>> {
        self.delegation(id)?.map(|leaf| self.chain_of(leaf)).transpose()
    }

    pub(crate) fn chain_of(&mut self, leaf: Delegation) -> Result<DelegationChain> {
        DelegationChain::of(leaf, |parent| self.delegation(parent))?
            .ok_or_else(|| Unavailable::corrupt("a delegation's parent is missing"))
    }

    /// Up to `limit` of an agent's standing grants with `token` in their scope, the soonest to expire first.
    pub(crate) fn standing(
        &mut self,
        agent: &AgentName,
        token: &str,
        now: Timestamp,
        limit: u64,
    ) -> Result<Vec<DelegationId>> {
        // SQLite plans a statement again whenever a parameter that is its limit is bound.
        let sql = format!(
            "SELECT delegation FROM standing WHERE agent = ?1 AND token = ?2 AND expires_at > ?3
             ORDER BY expires_at, delegation LIMIT {limit}"
        );
        let rows = self.query(&sql, &[agent.as_str().into(), token.into(), now.into()])?;
        rows.iter().map(|row| row.parsed(0)).collect()
    }

    /// The newest few that an agent holds, ended or not.
    pub(crate) fn newest_delegations_of(&mut self, agent: &AgentName) -> Result<Vec<Delegation>> {
        self.records(
            "SELECT record FROM delegations WHERE agent = ?1 ORDER BY seq DESC LIMIT 16",
            &[agent.as_str().into()],
        )
    }

    /// Up to `limit` from `seq` on that expire after `time`: all, or those that `party` holds or made.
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

    /// The newest few that `giver` made, and those in force that it signed.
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
                .filter(|grant| grant.givers().contains(giver)),
        );
        Ok(given)
    }

    /// Every signed one that has not expired.
    pub(crate) fn grants(&mut self, now: Timestamp) -> Result<Vec<Delegation>> {
        self.records(
            "SELECT record FROM delegations WHERE made_by IS NULL AND expires_at > ?1 ORDER BY seq",
            &[now.into()],
        )
    }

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
        self.index_standing(delegation, false)
    }

    /// `was_standing` is what [`Delegation::is_standing`] said when it was loaded.
    pub(crate) fn put_delegation(
        &mut self,
        delegation: &Delegation,
        was_standing: bool,
    ) -> Result<()> {
        self.execute(
            "UPDATE delegations SET record = ?2 WHERE id = ?1",
            &[delegation.id().as_str().into(), Value::record(delegation)?],
        )?;
        self.index_standing(delegation, was_standing)
    }

    fn index_standing(&mut self, delegation: &Delegation, was_standing: bool) -> Result<()> {
        let sql = match (was_standing, delegation.is_standing()) {
            (false, true) => "INSERT INTO standing VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
            (true, false) => {
                "DELETE FROM standing WHERE agent = ?1 AND token = ?2 AND expires_at = ?3 AND delegation = ?4"
            }
            _ => return Ok(()),
        };
        let (agent, limits) = (delegation.agent().as_str(), delegation.limits());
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
