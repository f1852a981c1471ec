//! Applying a `.ttp` file and a map; attestations; exports.

use ep_core::api::{
    AgentTrust, AppliedMap, ApplyGrounds, AssessedAction, Done, ExportAuthority,
    ExportExecutionReceipt, GetAppliedMap, GetExportKey, GetTrust, Permission, Problem,
    RemoveGrounds, RevokeAttestation, SubmitAttestation,
};
use ep_core::base::json::Exact;
use ep_core::consequence::{Inquiry, Map};
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::forbidden;
use ep_core::trust::{Attestation, Expected, TrustFile, VerifiedAttestation, agent_of, sealed};
use ep_core::{Code, Digest, InputError, object};

use super::assess::{
    assess_action, attestations_of, consequence_map, has_trust_config, trust_file,
};
use crate::base::signing_keys::KeyFor;
use crate::caller::Permitted;
use crate::policy::current::readable_policy;
use crate::store::{Applied, Lookup};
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
        problem.map_or(Ok(()), |problem| Err(InputError::new(problem)))?;
        caller.write(move |txn, _| {
            let trust = record_file(
                txn,
                EventKind::TrustFile,
                self.trust.as_deref(),
                txn.settings.trust.clone(),
            )?;
            let mut map =
                record_file(txn, EventKind::Map, self.map.as_deref(), txn.settings.map.clone())?;
            if let Some(map) = map.as_mut().filter(|_| self.map.is_some()) {
                map.folder = self.folder.filter(|_| has_probes);
            }
            txn.change_settings(|settings| (settings.trust, settings.map) = (trust, map))?;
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
                settings.trust.take_if(|_| self.trust);
                settings.map.take_if(|_| self.map);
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
        let (Exact(document), refused) = (self.attestation, |status, code, why: String| {
            Error::from(Problem::new(status, code, why))
        });
        let text = Some(document.to_string()).filter(|text| text.len() <= Attestation::MAX_BYTES);
        let text = text.ok_or_else(|| {
            InputError::new(format!("attestation: it is at most {} bytes", Attestation::MAX_BYTES))
        })?;
        caller.write(move |txn, _| {
            let policy = readable_policy(txn)?;
            let vouch = Attestation::verify(
                &document,
                &Expected::default(),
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
            match txn.store.vouch(&vouch.issuer, &vouch.reference)? {
                Some((_, true)) => Err(refused(
                    422,
                    "REVOKED_ATTESTATION",
                    "that attestation was revoked".to_owned(),
                )),
                Some((known, _)) if known == vouch => Ok(vouch),
                Some(_) => Err(refused(
                    409,
                    "attestation_conflict",
                    "its issuer has used that `ref` for another".to_owned(),
                )),
                None => {
                    let entry = txn.record(
                        EventKind::Attested,
                        object! { "agent": &vouch.agent, "attestation": text },
                    )?;
                    Ok(txn.store.add_vouch(entry, &vouch).map(|()| vouch)?)
                }
            }
        })
    }
}

impl Perform for RevokeAttestation {
    fn perform(self, caller: &Permitted) -> Result<Done, Error> {
        caller.write(move |txn, _| {
            let found = txn.store.vouch(self.issuer.as_str(), self.reference.as_str())?;
            let (vouch, was_revoked) =
                found.ok_or_else(|| Code::NotFound.because("there is no such attestation"))?;
            if !was_revoked {
                txn.record(
                    EventKind::AttestationRevoked,
                    object! { "issuer": &self.issuer, "ref": &self.reference },
                )?;
                txn.store.revoke_vouch(&vouch, txn.now)?;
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
            let (policy, file, map) =
                (readable_policy(txn)?, trust_file(txn)?, consequence_map(txn)?);
            let claimed = file.iter().flat_map(|file| file.scope_of(self.agent.as_str()));
            let mapped =
                map.iter().flat_map(|map| map.agent(name)).flat_map(|agent| &agent.authority);
            let mut actions = Vec::from_iter(
                claimed.chain(mapped).filter_map(|pattern| pattern.to_string().parse().ok()),
            );
            actions.sort();
            actions.dedup();
            actions.truncate(MAX_ACTIONS_SHOWN);

            let actions = self
                .action
                .clone()
                .filter(|_| has_trust_config(txn))
                .map_or(actions, |action| vec![action]);
            let assessed = actions.into_iter().map(|action| {
                let assessment =
                    assess_action(txn, &self.agent, None, &Inquiry::of(&action), &policy)?;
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
    fn perform(self, caller: &Permitted) -> Result<Exact, Error> {
        caller.write(move |txn, caller| {
            let mut request = caller.own_or(Permission::Audit, txn, &self.id)?;
            let authority = request.export_authority(&txn.signing_key(KeyFor::Export))?;
            txn.save(&mut request)?;
            Ok(Exact(authority))
        })
    }
}

impl Perform for ExportExecutionReceipt {
    fn perform(self, caller: &Permitted) -> Result<Exact, Error> {
        caller.write(move |txn, _| {
            txn.load(Lookup::Id(&self.id))?
                .export_receipt(self.prior, &txn.signing_key(KeyFor::Export))
                .map(Exact)
        })
    }
}

impl Perform for GetExportKey {
    fn perform(self, caller: &Permitted) -> Result<String, Error> {
        caller.read(|txn| Ok(sealed::pem(&txn.signing_key(KeyFor::Export).public_key())))
    }
}

/// Logs `text` if it is new, and gives what is then in force. The same text keeps its date, so
/// that applying a map again does not refresh the scores in it.
fn record_file(
    txn: &mut Txn<'_>,
    kind: EventKind,
    text: Option<&str>,
    before: Option<Applied>,
) -> Result<Option<Applied>, Unavailable> {
    let Some(text) =
        text.filter(|text| before.as_ref().is_none_or(|before| before.hash != Digest::of(text)))
    else {
        return Ok(before);
    };
    let hash = Digest::of(text);
    Ok(Some(Applied {
        hash,
        entry: txn.record(kind, object! { "hash": &hash, "text": text })?,
        at: txn.now,
        folder: None,
    }))
}
