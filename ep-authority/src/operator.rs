use std::sync::Arc;

use ep_core::gate::{ApproverKey, Code, Refusal, Remark, Request, RequestView, Roster, Status};
use ep_core::keys::PublicKey;
use ep_core::policy::Policy;
use ep_core::{ApproverId, InputError, Json, RequestId, Timestamp, object};

use crate::administration::Change;
use crate::store::Lookup;
use crate::{Administered, Authority, Error, Sanction, Sheet, Unavailable};

/// The rights of whoever runs the gate. It can stop anything alone; to enrol, resolve or unfreeze
/// it needs a [`Sanction`].
#[derive(Debug, Clone)]
pub struct Operator(pub(crate) Authority);

/// Which of a person's keys to end, and how.
#[derive(Debug, Clone)]
pub struct Revocation {
    /// Whose.
    pub approver: ApproverId,
    /// One key, or else all of them.
    pub key_id: Option<String>,
    /// Also void everything that the keys ever signed.
    pub compromised: bool,
}

impl Authority {
    /// The operator's rights.
    pub fn operator(&self) -> Operator {
        Operator(self.clone())
    }
}

/// Reading.
impl Operator {
    /// Any request, as it stands.
    pub fn get(&self, id: &RequestId) -> Result<RequestView, Error> {
        self.0.write(|work| {
            let mut request = work.load(Lookup::Id(id))?;
            work.review(&mut request)?;
            Ok(work.view(&request)?)
        })
    }

    /// The request, if it has changed since `seen`.
    pub fn poll(&self, seen: &RequestView) -> Result<Option<RequestView>, Error> {
        let unchanged = self.0.is_unchanged(Lookup::Id(&seen.id), seen.revision)?;
        if unchanged { Ok(None) } else { self.get(&seen.id).map(Some) }
    }

    /// What an approver of a pending request is shown.
    pub fn sheet(&self, id: &RequestId) -> Result<Sheet, Error> {
        self.0.write(|work| {
            let mut request = work.load(Lookup::Id(id))?;
            work.review(&mut request)?;
            match (request.status(), request.link()) {
                (Status::Pending, Some(link)) => work.sheet(link, &request),
                (status, _) => Err(Code::WrongStatus
                    .because(format!("the status of {id} is {status}, not pending"))
                    .into()),
            }
        })
    }

    /// The requests that wait for people, oldest first.
    pub fn pending(&self) -> Result<Vec<RequestView>, Error> {
        let mut ids = Vec::new();
        self.0.write(|work| {
            work.each_live(|request| {
                ids.extend((request.status() == Status::Pending).then(|| request.id().clone()))
            })
        })?;
        // Each is decided again in a turn of its own, so that a long list holds nobody up.
        let mut pending = ids.iter().map(|id| self.get(id)).collect::<Result<Vec<_>, _>>()?;
        pending.retain(|request| request.status == Status::Pending);
        Ok(pending)
    }

    /// Every request, oldest first. They are read one by one, so no lock is held in between.
    pub fn requests(&self) -> Result<impl Iterator<Item = Result<RequestView, Error>>, Error> {
        self.0.write(|work| work.catch_up())?;
        let mut from = Some(0);
        Ok(std::iter::from_fn(move || {
            let seq = from.take()?;
            let next = self.0.read(|work| {
                let Some((seq, request)) = work.store.request_from(seq)? else { return Ok(None) };
                from = Some(seq + 1);
                Ok(Some(work.view(&request)?))
            });
            next.transpose()
        }))
    }

    /// The ledger entries of one request, oldest first.
    pub fn history(&self, id: &RequestId) -> Result<Vec<Json>, Error> {
        self.0.write(|work| {
            let (mut next, mut entries) = (work.load(Lookup::Id(id))?.revision(), Vec::new());
            while let Some(seq) = next {
                let entry =
                    Json::parse(&work.ledger().entry(seq)?.text).map_err(Unavailable::corrupt)?;
                next = entry.get("previous").as_u64().filter(|previous| *previous < seq);
                entries.push(entry);
            }
            entries.reverse();
            Ok(entries)
        })
    }

    /// The receipt of any request, or the signed refusal.
    pub fn receipt(&self, id: &RequestId) -> Result<Json, Error> {
        self.0.write(|work| {
            let request = work.load(Lookup::Id(id))?;
            work.evidence(&request)
        })
    }

    /// The signed account of how any request's run ended.
    pub fn attestation(&self, id: &RequestId) -> Result<Json, Error> {
        self.0.write(|work| {
            let request = work.load(Lookup::Id(id))?;
            work.attestation(&request)
        })
    }

    /// The ledger as JSON Lines: each entry, then the signed head over them all.
    pub fn export(&self) -> Result<impl Iterator<Item = Result<String, Error>>, Error> {
        let head = self.0.checkpoint()?;
        let line = |seq| self.0.read(|work| Ok(work.ledger().stored_entry(seq)?.to_line()));
        Ok((0..head.entries()).map(line).chain([Ok(head.to_json().to_string())]))
    }

    /// Every approver's key, revoked ones included.
    pub fn roster(&self) -> Result<Roster, Error> {
        self.0.read(|work| Ok(work.store.roster()?))
    }

    /// The policy in force.
    pub fn policy(&self) -> Result<Arc<Policy>, Error> {
        self.0.write(|work| Ok(work.policy()??))
    }

    /// Since when the gate has been frozen.
    pub fn frozen_at(&self) -> Result<Option<Timestamp>, Error> {
        self.0.read(|work| Ok(work.settings.frozen_at))
    }

    /// The address of the inbox. It is a secret: whoever has it can read every pending request.
    pub fn inbox_url(&self) -> Result<String, Error> {
        self.0.read(|work| Ok(work.site().inbox_url(&work.shared.keys.gate)))
    }
}

/// Stopping things.
impl Operator {
    /// Says no to an open request, with words for the agent.
    pub fn reject(&self, id: &RequestId, comment: Option<Remark>) -> Result<RequestView, Error> {
        self.stop(id, |request, now| request.reject(comment, now))
    }

    /// Withdraws an open request. Unlike a rejection, this lets the agent ask again at once.
    pub fn cancel(&self, id: &RequestId) -> Result<RequestView, Error> {
        self.stop(id, Request::cancel)
    }

    fn stop(
        &self,
        id: &RequestId,
        transition: impl FnOnce(&mut Request, Timestamp) -> Result<(), Refusal>,
    ) -> Result<RequestView, Error> {
        self.0.write(|work| {
            let mut request = work.load(Lookup::Id(id))?;
            work.apply(&mut request, transition)?;
            Ok(work.view(&request)?)
        })
    }

    /// Ends every open request and denies new ones. Runs that have begun go on. Returns how many
    /// requests it ended.
    pub fn freeze(&self, reason: Option<Remark>) -> Result<usize, Error> {
        self.0.write(|work| {
            let (now, mut ended) = (work.now, 0);
            work.change_settings(|settings| settings.frozen_at = Some(now))?;
            work.record(
                "frozen",
                object! {}.with_some("reason", reason.as_ref().map(Remark::as_str)),
            )?;
            work.each_live(|request| ended += usize::from(request.freeze(now)))?;
            Ok(ended)
        })
    }

    /// Ends keys, with their unspent approvals. Returns the keys that it changed.
    pub fn revoke(&self, revocation: &Revocation) -> Result<Vec<ApproverKey>, Error> {
        let Revocation { approver, key_id, compromised } = revocation;
        self.0.write(|work| {
            let mut keys = work.store.roster()?.0;
            keys.retain(|key| key.approver == *approver && key_id.as_ref().is_none_or(|id| *id == key.id));
            keys.retain(|key| key.revoked_at.is_none() || *compromised && key.compromised_at.is_none());
            if keys.is_empty() {
                return Err(Code::NotFound.because(format!("{approver} has no such key to revoke")).into());
            }
            for key in &mut keys {
                key.revoked_at.get_or_insert(work.now);
                key.compromised_at = compromised.then_some(work.now);
                work.store.put_key(key)?;
                work.record("revoked", object! { "approver": approver, "compromised": *compromised, "key_id": &key.id })?;
            }
            let roster = work.store.roster()?;
            work.each_live(|request| request.drop_revoked(&roster))?;
            Ok(keys)
        })
    }
}

/// Changing the rules.
impl Operator {
    /// Puts `policy` in force, and in the home's `policy.toml`.
    pub fn apply_policy(&self, policy: &Policy) -> Result<(), Error> {
        let mut written = false;
        match self.0.write(|work| work.replace_policy(policy).map(|()| written = true)) {
            Err(cause) if written => {
                let doing = "log the new policy, which is in policy.toml and so counts from the next decision";
                Err(Unavailable::Io { doing: doing.to_owned(), cause: cause.to_string() }.into())
            }
            result => result,
        }
    }

    /// Enrols a terminal key for `approver`.
    pub fn add_terminal_key(
        &self,
        approver: ApproverId,
        key: PublicKey,
        sanction: Sanction,
    ) -> Result<Administered, Error> {
        if !matches!(key, PublicKey::Ed25519(_)) {
            return Err(InputError::new("a terminal key is an Ed25519 key").into());
        }
        self.0.write(|work| work.administer(Change::enrol(approver, key, None), sanction))
    }

    /// Settles a failed or unknown run, once a person has found out whether it took effect.
    pub fn resolve(
        &self,
        id: &RequestId,
        took_effect: bool,
        note: Option<Remark>,
        sanction: Sanction,
    ) -> Result<Administered, Error> {
        self.0.write(|work| {
            work.administer(Change::Resolve { request: id.clone(), took_effect, note }, sanction)
        })
    }

    /// Lets new requests through again.
    pub fn unfreeze(&self, sanction: Sanction) -> Result<Administered, Error> {
        self.0.write(|work| match work.settings.frozen_at {
            Some(frozen_at) => work.administer(Change::Unfreeze { frozen_at }, sanction),
            None => Ok(Administered::Done),
        })
    }
}
