//! The index of each record's ledger entries, and the erasure of its content from the other tables.

use ep_core::api::{Continuity, IdentityBinding, IssueReport, Principal, SignedClaim};
use ep_core::base::json::Object;
use ep_core::reputation::registry::Dispute;
use ep_core::{AgentName, Digest, Json, RequestId, Timestamp};

use super::{Case, Lookup, Result, Role, Store, Value};
use crate::Unavailable;
use crate::store::{CaseKind, Record};

/// The hash that replaces the `ref` of an erased attestation, so that the attestation is still
/// recognized if it is submitted again.
pub(super) fn erased_reference(issuer: &str, reference: &str) -> String {
    format!("erased:{}", Digest::of(format!("{issuer}\0{reference}")).bare())
}

impl Store {
    /// Adds ledger entry `seq` to the index, under the keys of its records.
    pub(crate) fn index_entry(&mut self, seq: u64, entry: &Object) -> Result<()> {
        let sql = "INSERT INTO record_entries VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        Record::keys_of(seq, entry).try_for_each(|key| self.execute(sql, &[key.into(), seq.into()]))
    }

    /// The indexed entries of `record` and of the records that are erased with it. A request's own
    /// entries are not indexed.
    pub(crate) fn entries_of(&mut self, record: &Record) -> Result<Vec<u64>> {
        let sql = "SELECT seq FROM record_entries WHERE record_key = ?1";
        self.query(sql, &[record.key().into()])?.iter().map(|row| row.count(0)).collect()
    }

    /// Removes `record` from the index. The ledger is not changed.
    pub(crate) fn remove_entries_of(&mut self, record: &Record) -> Result<()> {
        self.execute("DELETE FROM record_entries WHERE record_key = ?1", &[record.key().into()])
    }

    /// Whether `record` exists, erased or not. It is always true for the kinds that can be named
    /// only by a ledger entry.
    pub(crate) fn has_record(&mut self, record: &Record) -> Result<bool> {
        Ok(match record {
            Record::Request(id) => self.request_state(Lookup::Id(id))?.is_some(),
            Record::Commit(id) => self.issued_commit(id)?.is_some(),
            Record::Handshake(id) => self.handshake(id)?.is_some(),
            Record::Delegation(id) => self.delegation(id)?.is_some(),
            Record::Receipt(id) => self.receipt(id)?.is_some(),
            Record::Case(kind, id) => {
                let sql = "SELECT seq FROM cases WHERE kind = ?1 AND id = ?2";
                self.first(sql, &[kind.name().into(), id.as_str().into()])?.is_some()
            }
            _ => true,
        })
    }

    /// Whether ledger entry `seq` pins a tool's definition.
    pub(crate) fn pins_a_tool(&mut self, seq: u64) -> Result<bool> {
        Ok(self.first("SELECT seq FROM tools WHERE seq = ?1", &[seq.into()])?.is_some())
    }

    /// Erases the content that `record` has outside the ledger. A request's own row is left to the
    /// caller, which saves it with a new ledger entry.
    pub(crate) fn erase_content(&mut self, record: &Record, now: Timestamp) -> Result<()> {
        match record {
            Record::Request(id) => self.erase_request_rows(id, now),
            Record::Commit(id) => {
                let Some(mut commit) = self.issued_commit(id)? else { return Ok(()) };
                commit.erase();
                self.put_commit(&commit)
            }
            Record::Handshake(id) => {
                let Some(mut handshake) = self.handshake(id)? else { return Ok(()) };
                handshake.erase(now);
                self.put_handshake(&handshake)
            }
            Record::Delegation(id) => {
                let Some(mut delegation) = self.delegation(id)? else { return Ok(()) };
                let was_standing = delegation.is_standing();
                delegation.erase();
                self.put_delegation(&delegation, was_standing)
            }
            Record::Receipt(id) => {
                let Some(mut receipt) = self.receipt(id)? else { return Ok(()) };
                receipt.erase();
                let columns = [receipt.entry.into(), Value::record(&receipt)?];
                self.execute("UPDATE receipts SET record = ?2 WHERE seq = ?1", &columns)
            }
            Record::Case(kind, id) => self.erase_case(*kind, id, now),
            Record::Registration(name) => self.erase_registration(name),
            Record::Attestation { issuer, reference } => self.erase_attestation(issuer, reference),
            Record::Observation(seq) => {
                self.execute("DELETE FROM observations WHERE seq = ?1", &[(*seq).into()])
            }
            Record::Invitations(approver) => self.erase_invitations(approver),
        }
    }

    /// The records whose rows refer to an erased ledger entry.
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
            let issuer = row.text(0)?.to_owned();
            let reference = row.text(1)?.to_owned();
            records.push(Record::Attestation { issuer, reference });
        }
        for row in erased("kind, id", "cases")? {
            let id = row.text(1)?.to_owned();
            records.extend(CaseKind::of(row.text(0)?).map(|kind| Record::Case(kind, id)));
        }
        Ok(records)
    }

    /// Every commit and registration. Unlike other records, their rows refer to no ledger entry.
    pub(crate) fn commits_and_registrations(&mut self) -> Result<Vec<Record>> {
        let commits = self.query("SELECT id FROM commits", &[])?;
        let entities = self.query("SELECT name FROM entities", &[])?;
        let commits = commits.iter().map(|row| row.parsed(0).map(Record::Commit));
        commits.chain(entities.iter().map(|row| row.parsed(0).map(Record::Registration))).collect()
    }

    /// Deletes a request's result, its notifications, and the signing ceremonies that hold its context.
    fn erase_request_rows(&mut self, id: &RequestId, now: Timestamp) -> Result<()> {
        self.remove_result(id)?;
        self.remove_notifications_of(id)?;
        let Some(request) = self.request_state(Lookup::Id(id))? else { return Ok(()) };
        let hash = format!("%{}%", request.action_hash().bare());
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
                // A report's entity name can be any text, so it is erased too.
                let placeholder: AgentName = "ep:erased".parse().map_err(Unavailable::corrupt)?;
                self.change_case(id, |report: &mut IssueReport| {
                    report.entity_id = placeholder;
                    report.description = None;
                    report.contact_email = None;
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

    /// Erases an entity's description, and its display name in the disputes that it is a party to.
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

    /// Erases an attestation's `ref`. The attestation still counts, because otherwise an erasure
    /// could raise an agent's trust.
    fn erase_attestation(&mut self, issuer: &str, reference: &str) -> Result<()> {
        let Some(stored) = self.attestation(issuer, reference)? else { return Ok(()) };
        let mut attestation = stored.attestation;
        attestation.reference = erased_reference(issuer, reference);
        let columns = [
            issuer.into(),
            reference.into(),
            attestation.reference.as_str().into(),
            Value::record(&attestation)?,
        ];
        self.cache.forget_all(&super::trust::ATTESTATIONS);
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
