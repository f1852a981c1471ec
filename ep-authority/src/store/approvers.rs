//! Queries on approvers' keys and invitations.

use ep_core::gate::{ApproverKey, Roster};
use ep_core::{ApproverId, Digest, RequestId, Timestamp};
use serde::{Deserialize, Serialize};

use super::cache::Query;
use super::{Key, Result, Store, Value};
use crate::base::admin_approval::AdminApproval;

static ROSTER: Query = Query::new("SELECT record FROM approver_keys ORDER BY enrolled_at, id");

impl Key {
    pub(crate) fn roster() -> Self {
        ROSTER.key([])
    }
}

impl Store {
    /// Every approver key, revoked or not, in order of enrolment.
    pub(crate) fn roster(&mut self) -> Result<Roster> {
        self.cached_records(Key::roster()).map(Roster)
    }

    pub(crate) fn put_approver_key(&mut self, key: &ApproverKey) -> Result<()> {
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
    /// The request that must be signed before that passkey counts.
    pub(crate) request: Option<RequestId>,
}
