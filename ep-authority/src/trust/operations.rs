//! The operations on the trust file, the map and attestations, and the exports of a run.

use ep_core::api::{
    AgentTrust, AppliedMap, ApplyGrounds, AssessedAction, Done, ExportAuthority,
    ExportExecutionReceipt, GetAppliedMap, GetExportKey, GetTrust, Permission, Problem,
    RemoveGrounds, RevokeAttestation, SubmitAttestation, UnverifiedAuthority,
    UnverifiedExecutionReceipt,
};
use ep_core::base::json::Exact;
use ep_core::consequence::{Map, PreviewRequest};
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::forbidden;
use ep_core::trust::{
    ExpectedAttestation, TrustAttestation, TrustFile, VerifiedAttestation, agent_of, sealed,
};
use ep_core::{Code, Digest, InputError, object};

use super::assess::{
    assess_action, attestations_of, consequence_map, has_trust_config, trust_file,
};
use crate::base::signing_keys::KeyFor;
use crate::caller::Permitted;
use crate::policy::current::readable_policy;
use crate::store::{AppliedFile, Lookup};
use crate::txn::Txn;
use crate::{Error, Perform, Unavailable};

const MAX_ACTIONS_SHOWN: usize = 50;

impl Perform for ApplyGrounds {
    fn perform(self, caller: &Permitted) -> Result<Done, Error> {
        let file = self
            .trust
            .as_deref()
            .map(TrustFile::parse)
            .transpose()
            .map_err(|error| InputError::from(error).within("trust"))?;
        let map =
            self.map.as_deref().map(Map::parse).transpose().map_err(|error| error.within("map"))?;
        let has_probes = map.as_ref().is_some_and(Map::has_probes);
        let problem = match &map {
            None if file.is_none() => Some("trust: give it, a map, or both"),
            Some(map) if map.is_example() => Some("map: it is a made-up example"),
            Some(map) if map.trust_file().is_some() && file.is_none() => {
                Some("trust: the map names a .ttp file, so give its text too")
            }
            _ if has_probes && caller.key().is_some() => Some(
                "map: its probes would run commands on the server, so apply it there, with no API key",
            ),
            _ if has_probes && self.folder.is_none() => Some("folder: the map's probes need one"),
            _ => None,
        };
        if let Some(problem) = problem {
            return Err(InputError::new(problem).into());
        }
        caller.write(move |txn, _| {
            let trust = record_file(
                txn,
                EventKind::TrustFile,
                self.trust.as_deref(),
                txn.settings.trust.clone(),
            )?;
            let mut map =
                record_file(txn, EventKind::Map, self.map.as_deref(), txn.settings.map.clone())?;
            if self.map.is_some()
                && let Some(map) = &mut map
            {
                map.folder = if has_probes { self.folder } else { None };
            }
            txn.change_settings(|settings| {
                settings.trust = trust;
                settings.map = map;
            })?;
            Ok(Done {})
        })
    }
}

impl Perform for RemoveGrounds {
    fn perform(self, caller: &Permitted) -> Result<Done, Error> {
        caller.write(move |txn, _| {
            txn.record(
                EventKind::GroundsRemoved,
                object! { "map": self.map, "trust_file": self.trust },
            )?;
            txn.change_settings(|settings| {
                if self.trust {
                    settings.trust = None;
                }
                if self.map {
                    settings.map = None;
                }
            })?;
            Ok(Done {})
        })
    }
}

impl Perform for GetAppliedMap {
    fn perform(self, caller: &Permitted) -> Result<AppliedMap, Error> {
        caller.read(|txn| {
            let map = txn.settings.map.as_ref();
            let folder = map.and_then(|map| map.folder.clone());
            Ok(AppliedMap { digest: map.map(|map| map.hash), folder })
        })
    }
}

impl Perform for SubmitAttestation {
    fn perform(self, caller: &Permitted) -> Result<VerifiedAttestation, Error> {
        let Exact(document) = self.attestation;
        let refused = |status, code, why: String| Error::from(Problem::new(status, code, why));
        let text = document.to_string();
        if text.len() > TrustAttestation::MAX_BYTES {
            let problem =
                format!("attestation: it is at most {} bytes", TrustAttestation::MAX_BYTES);
            return Err(InputError::new(problem).into());
        }
        caller.write(move |txn, _| {
            let policy = readable_policy(txn)?;
            let attestation = TrustAttestation::verify(
                &document,
                &ExpectedAttestation::default(),
                |issuer| policy.attesters().get(issuer),
                txn.now,
            )
            .map_err(|failures| {
                let all = Vec::from_iter(failures.iter().map(ToString::to_string)).join("; ");
                refused(
                    422,
                    failures.first().map_or("INVALID_INPUT", |first| first.code),
                    format!("the attestation is refused: {all}"),
                )
            })?;
            match txn.store.attestation(&attestation.issuer, &attestation.reference)? {
                Some(stored) if stored.is_revoked => Err(refused(
                    422,
                    "REVOKED_ATTESTATION",
                    "that attestation was revoked".to_owned(),
                )),
                Some(stored) if stored.attestation == attestation => Ok(attestation),
                Some(_) => Err(refused(
                    409,
                    "attestation_conflict",
                    "its issuer has used that `ref` for another".to_owned(),
                )),
                None => {
                    let entry = txn.record(
                        EventKind::Attested,
                        object! { "agent": &attestation.agent, "attestation": text },
                    )?;
                    txn.store.add_attestation(entry, &attestation)?;
                    Ok(attestation)
                }
            }
        })
    }
}

impl Perform for RevokeAttestation {
    const IS_URGENT: bool = true;

    fn perform(self, caller: &Permitted) -> Result<Done, Error> {
        caller.write(move |txn, _| {
            let stored = txn.store.attestation(self.issuer.as_str(), self.reference.as_str())?;
            let stored =
                stored.ok_or_else(|| Code::NotFound.because("there is no such attestation"))?;
            if !stored.is_revoked {
                txn.record(
                    EventKind::AttestationRevoked,
                    object! { "issuer": &self.issuer, "ref": &self.reference },
                )?;
                txn.store.revoke_attestation(&stored.attestation, txn.now)?;
            }
            Ok(Done {})
        })
    }
}

impl Perform for GetTrust {
    fn perform(self, caller: &Permitted) -> Result<AgentTrust, Error> {
        if !caller.holds(Permission::Audit)
            && agent_of(caller.agent()?.as_str()) != agent_of(self.agent.as_str())
        {
            return Err(forbidden("an agent can read only its own trust").into());
        }
        caller.write(move |txn, _| {
            let name = agent_of(self.agent.as_str());
            let policy = readable_policy(txn)?;
            let file = trust_file(txn)?;
            let map = consequence_map(txn)?;
            let claimed = file.iter().flat_map(|file| file.scope_of(self.agent.as_str()));
            let mapped =
                map.iter().flat_map(|map| map.agent(name)).flat_map(|agent| &agent.authority);
            let mut actions = Vec::from_iter(
                claimed.chain(mapped).filter_map(|pattern| pattern.to_string().parse().ok()),
            );
            actions.sort();
            actions.dedup();
            actions.truncate(MAX_ACTIONS_SHOWN);

            if has_trust_config(txn)
                && let Some(action) = &self.action
            {
                actions = vec![action.clone()];
            }
            let assessed = actions.into_iter().map(|action| {
                let assessment =
                    assess_action(txn, &self.agent, None, &PreviewRequest::of(&action), &policy)?;
                Ok(AssessedAction { action, assessment })
            });
            Ok(AgentTrust {
                actions: assessed.collect::<Result<_, Unavailable>>()?,
                attestations: attestations_of(txn, name, &policy)?,
            })
        })
    }
}

impl Perform for ExportAuthority {
    fn perform(self, caller: &Permitted) -> Result<UnverifiedAuthority, Error> {
        caller.write(move |txn, caller| {
            let mut request = caller.load_accessible_request(Permission::Audit, txn, &self.id)?;
            let authority = request.export_authority(&txn.signing_key(KeyFor::Export))?;
            txn.save(&mut request)?;
            Ok(authority.into())
        })
    }
}

impl Perform for ExportExecutionReceipt {
    fn perform(self, caller: &Permitted) -> Result<UnverifiedExecutionReceipt, Error> {
        caller.write(move |txn, _| {
            txn.load(Lookup::Id(&self.id))?
                .export_receipt(self.prior, &txn.signing_key(KeyFor::Export))
                .map(Into::into)
        })
    }
}

impl Perform for GetExportKey {
    fn perform(self, caller: &Permitted) -> Result<String, Error> {
        caller.read(|txn| Ok(sealed::pem(&txn.signing_key(KeyFor::Export).public_key())))
    }
}

/// Logs `text` if it differs from `before`, and returns the file that is then in force. An
/// unchanged text keeps its date, so that applying a map again does not refresh the scores in it.
fn record_file(
    txn: &mut Txn<'_>,
    kind: EventKind,
    text: Option<&str>,
    before: Option<AppliedFile>,
) -> Result<Option<AppliedFile>, Unavailable> {
    let Some(text) = text else { return Ok(before) };
    let hash = Digest::of(text);
    if before.as_ref().is_some_and(|before| before.hash == hash) {
        return Ok(before);
    }
    let entry = txn.record(kind, object! { "hash": &hash, "text": text })?;
    Ok(Some(AppliedFile { hash, entry, at: txn.now, folder: None }))
}
