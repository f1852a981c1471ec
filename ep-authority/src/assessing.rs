//! Loading the `.ttp` file, the map and the attestations that a decision needs. With neither file
//! in force, nothing here reads the store.

use std::sync::Arc;

use ep_core::consequence::{Inquiry, Map, TrustInputs};
use ep_core::delegation::DelegationChain;
use ep_core::policy::Policy;
use ep_core::policy::assessment::{Assessment, TrustConfig, actors_in};
use ep_core::trust::{Attestations, TrustFile, VerifiedAttestation, agent_of};
use ep_core::{ActionName, AgentName, Digest, InputError};
use parking_lot::Mutex;

use crate::Unavailable;
use crate::store::Applied;
use crate::work::Work;

/// Each file as it was last read, under its ledger entry's hash of it.
#[derive(Default)]
pub(crate) struct Parsed {
    trust: Kept<TrustFile>,
    map: Kept<Map>,
}

type Kept<T> = Mutex<Option<(Digest, Arc<T>)>>;

impl Work<'_> {
    pub(crate) fn has_grounds(&self) -> bool {
        self.settings.trust.is_some() || self.settings.map.is_some()
    }

    pub(crate) fn trust_file(&mut self) -> Result<Option<Arc<TrustFile>>, Unavailable> {
        self.applied(self.settings.trust.clone(), &self.shared.parsed.trust, |text| {
            Ok(TrustFile::parse(text)?)
        })
    }

    pub(crate) fn map(&mut self) -> Result<Option<Arc<Map>>, Unavailable> {
        self.applied(self.settings.map.clone(), &self.shared.parsed.map, Map::parse)
    }

    /// `chain` is the delegation that `agent` acts under.
    pub(crate) fn assess_action(
        &mut self,
        agent: &AgentName,
        chain: Option<&DelegationChain>,
        inquiry: &Inquiry<'_>,
        policy: &Policy,
    ) -> Result<Assessment, Unavailable> {
        let (file, map, now, mut vouches) =
            (self.trust_file()?, self.map()?, self.now, Attestations::new());
        for actor in actors_in(agent, chain) {
            let lender = file
                .as_ref()
                .and_then(|file| file.lender_to(actor.as_str(), inquiry.action.as_str(), now));
            let name = lender.unwrap_or(agent_of(actor.as_str()));
            vouches.insert(name.to_owned(), self.vouches(name, policy)?);
        }
        let mapped_at = self.settings.map.as_ref().map_or(now, |map| map.at);
        let grounds = TrustConfig {
            footings: TrustInputs { now, mapped_at, file: file.as_deref(), vouches: &vouches },
            file_digest: self.settings.trust.as_ref().map(|file| file.hash),
            map: map.as_deref(),
        };
        let mut assessment = grounds.assess(agent, chain, inquiry);
        assessment.pace(now, |agent, n| self.store.nth_last_run(pace(agent, inquiry.action), n))?;
        Ok(assessment)
    }

    /// An attester that has left the policy, or changed its key, takes its word with it.
    pub(crate) fn vouches(
        &mut self,
        agent: &str,
        policy: &Policy,
    ) -> Result<Vec<VerifiedAttestation>, Unavailable> {
        let mut vouches = self.store.vouches(agent)?;
        if vouches.len() == VerifiedAttestation::KEPT_IN_VIEW {
            // One issuer's many must not hide another's last word.
            let mut older = Vec::new();
            for issuer in policy.attesters().keys() {
                if vouches.iter().all(|vouch| vouch.issuer != *issuer) {
                    older.extend(self.store.last_vouch(agent, issuer)?);
                }
            }
            older.sort_by_key(|vouch| vouch.issued_at);
            older.push(vouches.remove(0));
            vouches.splice(..0, older.into_iter().map(VerifiedAttestation::without_its_past));
        }
        vouches.retain(|vouch| {
            policy.attesters().get(&vouch.issuer).is_some_and(|key| key.id() == vouch.key_id)
        });
        Ok(vouches)
    }

    fn applied<T>(
        &mut self,
        applied: Option<Applied>,
        kept: &Kept<T>,
        parse: fn(&str) -> Result<T, InputError>,
    ) -> Result<Option<Arc<T>>, Unavailable> {
        let Some(Applied { hash, entry, .. }) = applied else { return Ok(None) };
        if let Some((_, parsed)) = kept.lock().as_ref().filter(|(known, _)| *known == hash) {
            return Ok(Some(Arc::clone(parsed)));
        }
        let content = self.ledger().content(entry)?;
        let text = content.as_ref().and_then(|entry| entry.get("text").as_str());
        let text =
            text.ok_or_else(|| Unavailable::corrupt(format!("entry {entry} has no text")))?;
        let parsed = Arc::new(parse(text).map_err(Unavailable::corrupt)?);
        *kept.lock() = Some((hash, Arc::clone(&parsed)));
        Ok(Some(parsed))
    }
}

/// What one agent's runs of one action are counted under, in any letter case.
pub(crate) fn pace(agent: &str, action: &ActionName) -> Digest {
    Digest::of(format!("{agent}\n{}", action.as_str().to_lowercase()))
}
