//! Queries on cases: disputes, reports, principals, identity bindings, continuities and claims.

use ep_core::api::{
    BindingStatus, Continuity, GetQueue, IdentityBinding, IssueReport, Principal, Queue,
    SignedClaim,
};
use ep_core::reputation::registry::Dispute;
use ep_core::{AgentName, Timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::{Result, Store, Value};

const NO_DEADLINE: Timestamp = Timestamp::from_millis(i64::MAX);

/// A record in the `cases` table. It is found by its id or by a party, and may await the operator.
pub(crate) trait Case: Serialize + DeserializeOwned {
    /// The value of the `kind` column.
    const KIND: &str;

    fn id(&self) -> &str;

    /// The entities under which the case is indexed.
    fn parties(&self) -> Vec<(Role, &AgentName)> {
        Vec::new()
    }

    /// Until when the case awaits the operator, if it does.
    fn open_until(&self) -> Option<Timestamp> {
        None
    }
}

/// The role of an entity in a case.
#[derive(Clone, Copy)]
pub(crate) struct Role(&'static str);

impl Role {
    pub(crate) const DISPUTED: Self = Self("disputed");
    pub(crate) const FILER: Self = Self("filer");
    pub(crate) const BOUND: Self = Self("bound");
    pub(crate) const CLAIMANT: Self = Self("claimant");
    pub(crate) const PREDECESSOR: Self = Self("predecessor");
    pub(crate) const SUCCESSOR: Self = Self("successor");
}

impl Store {
    pub(crate) fn case<C: Case>(&mut self, id: &str) -> Result<Option<C>> {
        Ok(self
            .records(
                "SELECT record FROM cases WHERE kind = ?1 AND id = ?2",
                &[C::KIND.into(), id.into()],
            )?
            .pop())
    }

    /// Stores `case`. `entry` is the ledger entry that records the change, and becomes the sequence
    /// number of a new case.
    pub(crate) fn put_case<C: Case>(&mut self, case: &C, entry: u64) -> Result<()> {
        let sql = "INSERT INTO cases VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT (kind, id) DO UPDATE SET open_until = ?4, record = ?5 RETURNING seq";
        let columns = [
            entry.into(),
            C::KIND.into(),
            case.id().into(),
            case.open_until().into(),
            Value::record(case)?,
        ];
        let is_new = self.count(sql, &columns)? == entry;
        if is_new {
            for (Role(role), party) in case.parties() {
                let columns = [role.into(), party.as_str().into(), entry.into()];
                self.execute("INSERT INTO case_parties VALUES (?1, ?2, ?3)", &columns)?;
            }
        }
        Ok(())
    }

    /// The newest `limit` cases in which `party` has `role`, newest first.
    pub(crate) fn cases_of<C: Case>(
        &mut self,
        Role(role): Role,
        party: &AgentName,
        limit: usize,
    ) -> Result<Vec<C>> {
        let sql = format!(
            "SELECT (SELECT record FROM cases WHERE cases.seq = case_parties.seq) FROM case_parties
             WHERE role = ?1 AND party = ?2 ORDER BY seq DESC LIMIT {limit}"
        );
        self.records(&sql, &[role.into(), party.as_str().into()])
    }

    /// The id of every case in which `party` has `role`.
    pub(crate) fn case_ids_of(
        &mut self,
        Role(role): Role,
        party: &AgentName,
    ) -> Result<Vec<String>> {
        let sql =
            "SELECT (SELECT id FROM cases WHERE cases.seq = case_parties.seq) FROM case_parties
                   WHERE role = ?1 AND party = ?2";
        let rows = self.query(sql, &[role.into(), party.as_str().into()])?;
        rows.iter().map(|row| Ok(row.text(0)?.to_owned())).collect()
    }

    /// The page that `asked` names, of the cases that await the operator.
    pub(crate) fn open_cases<C: Case>(
        &mut self,
        now: Timestamp,
        asked: &GetQueue,
    ) -> Result<Vec<C>> {
        let order = if asked.newest == Some(true) { "DESC" } else { "ASC" };
        let sql = format!(
            "SELECT record FROM cases WHERE kind = ?1 AND open_until > ?2 ORDER BY seq {order} LIMIT {} OFFSET ?3",
            Queue::PAGE_SIZE
        );
        let skip = u64::from(asked.skip.unwrap_or_default());
        self.records(&sql, &[C::KIND.into(), now.into(), skip.into()])
    }

    /// The number of cases that await the operator.
    pub(crate) fn count_open_cases<C: Case>(&mut self, now: Timestamp) -> Result<u64> {
        let sql = "SELECT count(*) FROM cases WHERE kind = ?1 AND open_until > ?2";
        self.count(sql, &[C::KIND.into(), now.into()])
    }
}

impl Case for Dispute {
    const KIND: &str = "dispute";

    fn id(&self) -> &str {
        self.id().as_str()
    }

    fn parties(&self) -> Vec<(Role, &AgentName)> {
        vec![(Role::DISPUTED, self.subject()), (Role::FILER, self.filer())]
    }

    fn open_until(&self) -> Option<Timestamp> {
        self.is_waiting().then_some(NO_DEADLINE)
    }
}

impl Case for IssueReport {
    const KIND: &str = "report";

    fn id(&self) -> &str {
        self.report_id.as_str()
    }

    fn open_until(&self) -> Option<Timestamp> {
        self.closed_at.is_none().then_some(NO_DEADLINE)
    }
}

impl Case for Principal {
    const KIND: &str = "principal";

    fn id(&self) -> &str {
        self.principal_id.as_str()
    }
}

impl Case for IdentityBinding {
    const KIND: &str = "binding";

    fn id(&self) -> &str {
        self.binding_id.as_str()
    }

    fn parties(&self) -> Vec<(Role, &AgentName)> {
        self.principal_id.iter().map(|principal| (Role::BOUND, principal)).collect()
    }

    fn open_until(&self) -> Option<Timestamp> {
        (self.status == BindingStatus::Pending).then_some(NO_DEADLINE)
    }
}

impl Case for Continuity {
    const KIND: &str = "continuity";

    fn id(&self) -> &str {
        self.continuity_id.as_str()
    }

    fn parties(&self) -> Vec<(Role, &AgentName)> {
        let claimant = self.principal_id.iter().map(|principal| (Role::CLAIMANT, principal));
        claimant
            .chain([
                (Role::PREDECESSOR, &self.old_entity_id),
                (Role::SUCCESSOR, &self.new_entity_id),
            ])
            .collect()
    }

    fn open_until(&self) -> Option<Timestamp> {
        self.open_until()
    }
}

impl Case for SignedClaim {
    const KIND: &str = "trust_claim";

    fn id(&self) -> &str {
        self.proof_id.as_str()
    }
}
