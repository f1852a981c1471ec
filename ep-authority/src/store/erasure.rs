//! The index of each record's ledger entries, and the removal of its words from the other tables.

use ep_core::api::{Continuity, IdentityBinding, IssueReport, Principal, SignedClaim};
use ep_core::base::json::Object;
use ep_core::reputation::registry::Dispute;
use ep_core::{AgentName, Digest, Json, RequestId, Timestamp};

use super::{Case, Lookup, Result, Role, Store, Value};
use crate::Unavailable;
use crate::store::{CaseKind, Record};

/// What stands for the `ref` of an erased attestation, so that it is still known if it comes again.
pub(super) fn erased_reference(issuer: &str, reference: &str) -> String {
    format!("erased:{}", Digest::of(format!("{issuer}\0{reference}")).bare())
}

impl Store {
    pub(crate) fn index_entry(&mut self, seq: u64, entry: &Object) -> Result<()> {
        let sql = "INSERT INTO record_entries VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        Record::keys_of(seq, entry).try_for_each(|key| self.execute(sql, &[key.into(), seq.into()]))
    }

    /// Its own entries, unless it is a request, and those of the records that go with it.
    pub(crate) fn entries_of(&mut self, record: &Record) -> Result<Vec<u64>> {
        let sql = "SELECT seq FROM record_entries WHERE record_key = ?1";
        self.query(sql, &[record.key().into()])?.iter().map(|row| row.count(0)).collect()
    }

    pub(crate) fn remove_entries_of(&mut self, record: &Record) -> Result<()> {
        self.execute("DELETE FROM record_entries WHERE record_key = ?1", &[record.key().into()])
    }

    /// Whether there is such a record, erased or not. One that has no id is known only by its entry.
    pub(crate) fn has_record(&mut self, record: &Record) -> Result<bool> {
        Ok(match record {
            Record::Request(id) => self.request(Lookup::Id(id))?.is_some(),
            Record::Commit(id) => self.issued_commit(id)?.is_some(),
            Record::Handshake(id) => self.handshake(id)?.is_some(),
            Record::Delegation(id) => self.delegation(id)?.is_some(),
            Record::Receipt(id) => self.behaviour(id)?.is_some(),
            Record::Case(kind, id) => {
                let sql = "SELECT seq FROM cases WHERE kind = ?1 AND id = ?2";
                self.first(sql, &[kind.name().into(), id.as_str().into()])?.is_some()
            }
            _ => true,
        })
    }

    pub(crate) fn pins_a_tool(&mut self, seq: u64) -> Result<bool> {
        Ok(self.first("SELECT seq FROM tools WHERE seq = ?1", &[seq.into()])?.is_some())
    }

    /// Removes what `record` has outside the ledger. A request's own row is saved with its entry.
    pub(crate) fn erase_words(&mut self, record: &Record, now: Timestamp) -> Result<()> {
        match record {
            Record::Request(id) => self.erase_beside_request(id, now),
            Record::Commit(id) => self.issued_commit(id)?.map_or(Ok(()), |mut commit| {
                commit.erase();
                self.put_commit(&commit)
            }),
            Record::Handshake(id) => self.handshake(id)?.map_or(Ok(()), |mut handshake| {
                handshake.erase(now);
                self.put_handshake(&handshake)
            }),
            Record::Delegation(id) => self.delegation(id)?.map_or(Ok(()), |mut delegation| {
                let was_standing = delegation.is_standing();
                delegation.erase();
                self.put_delegation(&delegation, was_standing)
            }),
            Record::Receipt(id) => self.behaviour(id)?.map_or(Ok(()), |mut receipt| {
                receipt.erase();
                let columns = [receipt.entry.into(), Value::record(&receipt)?];
                self.execute("UPDATE receipts SET record = ?2 WHERE seq = ?1", &columns)
            }),
            Record::Case(kind, id) => self.erase_case(*kind, id, now),
            Record::Registration(name) => self.erase_registration(name),
            Record::Attestation { issuer, reference } => self.erase_attestation(issuer, reference),
            Record::Observation(seq) => {
                self.execute("DELETE FROM observations WHERE seq = ?1", &[(*seq).into()])
            }
            Record::Invitations(approver) => self.erase_invitations(approver),
        }
    }

    /// The records that are filed under an entry whose content is gone.
    pub(crate) fn records_of_erased_entries(&mut self) -> Result<Vec<Record>> {
        let mut erased = |columns: &str, table: &str| {
            let sql = format!(
                "SELECT {columns} FROM {table} WHERE (SELECT entry FROM ledger WHERE ledger.seq = {table}.seq) IS NULL"
            );
            self.query(&sql, &[])
        };
        let mut records = Vec::new();
        for row in erased("id", "receipts")? {
            records.push(Record::Receipt(row.parsed(0)?));
        }
        for row in erased("handshake", "handshake_parties")? {
            records.push(Record::Handshake(row.parsed(0)?));
        }
        for row in erased("seq", "observations")? {
            records.push(Record::Observation(row.count(0)?));
        }
        for row in erased("issuer, reference", "attestations")? {
            let (issuer, reference) = (row.text(0)?.to_owned(), row.text(1)?.to_owned());
            records.push(Record::Attestation { issuer, reference });
        }
        for row in erased("kind, id", "cases")? {
            let id = row.text(1)?.to_owned();
            records.extend(CaseKind::of(row.text(0)?).map(|kind| Record::Case(kind, id)));
        }
        Ok(records)
    }

    /// The records whose rows name no entry.
    pub(crate) fn commits_and_registrations(&mut self) -> Result<Vec<Record>> {
        let (commits, entities) = (
            self.query("SELECT id FROM commits", &[])?,
            self.query("SELECT name FROM entities", &[])?,
        );
        let commits = commits.iter().map(|row| row.parsed(0).map(Record::Commit));
        commits.chain(entities.iter().map(|row| row.parsed(0).map(Record::Registration))).collect()
    }

    /// Its notifications, and the signing ceremonies that hold its context.
    fn erase_beside_request(&mut self, id: &RequestId, now: Timestamp) -> Result<()> {
        self.remove_notifications_of(id)?;
        let Some(request) = self.request(Lookup::Id(id))? else { return Ok(()) };
        let hash = format!("%{}%", request.action().digest().bare());
        let sql = "DELETE FROM ceremonies WHERE expires_at < ?1 OR record LIKE ?2";
        self.execute(sql, &[now.into(), Value::Text(hash)])
    }

    fn erase_case(&mut self, kind: CaseKind, id: &str, now: Timestamp) -> Result<()> {
        match kind {
            CaseKind::Dispute => self.change_case(id, Dispute::erase),
            CaseKind::Binding => self.change_case(id, IdentityBinding::erase),
            CaseKind::Continuity => self.change_case(id, Continuity::erase),
            CaseKind::Principal => self.change_case(id, |principal: &mut Principal| {
                principal.display_name = principal.principal_id.to_string();
            }),
            CaseKind::Report => {
                // A report takes any text for the name of its entity.
                let nobody: AgentName = "ep:erased".parse().map_err(Unavailable::corrupt)?;
                self.change_case(id, |report: &mut IssueReport| {
                    (report.entity_id, report.description, report.contact_email) =
                        (nobody, None, None);
                    report.closed_at.get_or_insert(now);
                })
            }
            CaseKind::Claim => {
                let sql = "DELETE FROM cases WHERE kind = ?1 AND id = ?2";
                self.execute(sql, &[SignedClaim::KIND.into(), id.into()])
            }
        }
    }

    fn change_case<C: Case>(&mut self, id: &str, change: impl FnOnce(&mut C)) -> Result<()> {
        let Some(mut case) = self.case::<C>(id)? else { return Ok(()) };
        change(&mut case);
        self.execute(
            "UPDATE cases SET open_until = ?3, record = ?4 WHERE kind = ?1 AND id = ?2",
            &[C::KIND.into(), id.into(), case.open_until().into(), Value::record(&case)?],
        )
    }

    /// Disputes hold their parties' display names.
    fn erase_registration(&mut self, name: &AgentName) -> Result<()> {
        let described = self.entity(name)?.filter(|entity| entity.description.is_some());
        let Some(mut entity) = described else { return Ok(()) };
        entity.erase();
        self.put_entity(&entity)?;
        for role in [Role::DISPUTED, Role::FILER] {
            for id in self.case_ids_of(role, name)? {
                self.change_case(&id, |dispute: &mut Dispute| dispute.rename(&entity))?;
            }
        }
        Ok(())
    }

    /// It goes on counting, or an erasure could raise an agent's trust.
    fn erase_attestation(&mut self, issuer: &str, reference: &str) -> Result<()> {
        let Some((mut vouch, _)) = self.vouch(issuer, reference)? else { return Ok(()) };
        vouch.reference = erased_reference(issuer, reference);
        let columns = [
            issuer.into(),
            reference.into(),
            vouch.reference.as_str().into(),
            Value::record(&vouch)?,
        ];
        let sql = "UPDATE attestations SET reference = ?3, record = ?4 WHERE issuer = ?1 AND reference = ?2";
        self.execute(sql, &columns)
    }

    fn erase_invitations(&mut self, approver: &str) -> Result<()> {
        for row in self.query("SELECT token_hash, record FROM invites", &[])? {
            if row.record::<Json>(1)?.get("approver").is(approver) {
                let token_hash = Value::Bytes(row.bytes(0)?.to_vec());
                self.execute("DELETE FROM invites WHERE token_hash = ?1", &[token_hash])?;
            }
        }
        Ok(())
    }
}
