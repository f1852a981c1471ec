//! Queries on approvers' and guests' keys, and on invitations.

use std::collections::BTreeSet;

use ep_core::gate::{ApproverKey, Request, Roster};
use ep_core::{ApproverId, Digest, GuestId, RequestId, Timestamp};
use serde::{Deserialize, Serialize};

use super::cache::Query;
use super::{Key, Result, Store, Value};
use crate::base::admin_approval::AdminApproval;

static ROSTER: Query = Query::new("SELECT record FROM approver_keys ORDER BY enrolled_at, id");
static GUEST: Query = Query::for_list("SELECT guest, record FROM guest_keys WHERE guest IN (?1)");

impl Key {
    pub(crate) fn roster() -> Self {
        ROSTER.key([])
    }

    pub(crate) fn guest(guest: &GuestId) -> Self {
        GUEST.key([guest.as_str().into()])
    }
}

impl Store {
    /// Every key of the staff, revoked or not, in order of enrolment. It has no guest's.
    pub(crate) fn roster(&mut self) -> Result<Roster> {
        self.cached_records(Key::roster()).map(Roster)
    }

    /// [`Store::roster`], with the keys of the guests whom `request` names.
    pub(crate) fn roster_for(&mut self, request: &Request) -> Result<Roster> {
        let mut roster = self.roster()?;
        for guest in BTreeSet::from_iter(request.guests()) {
            roster.0.extend(self.guest_keys(&guest)?);
        }
        Ok(roster)
    }

    /// The keys of one person, whether staff or a guest, revoked or not.
    pub(crate) fn keys_of(&mut self, person: &ApproverId) -> Result<Vec<ApproverKey>> {
        match person.as_guest() {
            Some(guest) => self.guest_keys(&guest),
            None => {
                Ok(self.roster()?.0.into_iter().filter(|key| key.approver == *person).collect())
            }
        }
    }

    pub(crate) fn guest_keys(&mut self, guest: &GuestId) -> Result<Vec<ApproverKey>> {
        self.cached_records(Key::guest(guest))
    }

    /// Every guest's keys. There may be very many, so no decision reads this.
    pub(crate) fn all_guest_keys(&mut self) -> Result<Vec<ApproverKey>> {
        self.records("SELECT record FROM guest_keys", &[])
    }

    /// The key `id`, if it was ever enrolled for anyone.
    pub(crate) fn approver_key(&mut self, id: &str) -> Result<Option<ApproverKey>> {
        let sql = "SELECT record FROM approver_keys WHERE id = ?1 UNION ALL SELECT record FROM guest_keys WHERE id = ?1";
        Ok(self.records(sql, &[id.into()])?.pop())
    }

    /// The passkeys that have this credential id. Whoever enrols chooses it, so there may be several.
    pub(crate) fn passkeys_with(&mut self, credential_id: &str) -> Result<Vec<ApproverKey>> {
        let mut keys = self.roster()?.0;
        keys.retain(|key| key.credential_id.as_deref() == Some(credential_id));
        let sql = "SELECT record FROM guest_keys WHERE credential_hash = ?1 LIMIT 8";
        keys.extend(self.records(sql, &[Digest::of(credential_id).into()])?);
        Ok(keys)
    }

    /// Stores `key` with the staff's or with the guests', as its owner's id says.
    pub(crate) fn put_approver_key(&mut self, key: &ApproverKey) -> Result<()> {
        if let Some(guest) = key.approver.as_guest() {
            self.cache.forget(&Key::guest(&guest));
            return self.execute(
                "INSERT INTO guest_keys VALUES (?1, ?2, ?3, ?4) ON CONFLICT (id) DO UPDATE SET record = ?3",
                &[
                    key.id.as_str().into(),
                    guest.as_str().into(),
                    Value::record(key)?,
                    key.credential_id.as_ref().map(Digest::of).into(),
                ],
            );
        }
        self.cache.forget(&Key::roster());
        self.execute(
            "INSERT INTO approver_keys VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET record = ?3",
            &[key.id.as_str().into(), key.enrolled_at.into(), Value::record(key)?],
        )
    }

    pub(crate) fn invitation(&mut self, token_hash: Digest) -> Result<Option<Invitation>> {
        Ok(self
            .records("SELECT record FROM invites WHERE token_hash = ?1", &[token_hash.into()])?
            .pop())
    }

    pub(crate) fn put_invitation(
        &mut self,
        token_hash: Digest,
        invitation: &Invitation,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO invites VALUES (?1, ?2) ON CONFLICT (token_hash) DO UPDATE SET record = ?2",
            &[token_hash.into(), Value::record(invitation)?],
        )
    }
}

/// An invitation to enrol a passkey.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Invitation {
    pub(crate) approver: ApproverId,
    pub(crate) expires_at: Timestamp,
    /// What authorizes the enrolment.
    #[serde(rename = "sanction")]
    pub(crate) admin_approval: AdminApproval,
    /// The passkey that was enrolled with it, once it has been used.
    pub(crate) key_id: Option<String>,
    /// Whether that key is RS256.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_rs256: bool,
    /// The request that must be signed before that passkey counts.
    pub(crate) request: Option<RequestId>,
}

impl Invitation {
    /// The guest and the id of the API key, if one invited a guest. Nobody then signs for the passkey.
    pub(crate) fn guest_by_key(&self) -> Option<(GuestId, &str)> {
        let AdminApproval::AdminKey(key) = &self.admin_approval else { return None };
        Some((self.approver.as_guest()?, key))
    }
}
