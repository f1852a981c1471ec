//! Loading the `.ttp` file, the map and the attestations that a decision needs. With neither file
//! in force, nothing here reads the store.

use std::sync::Arc;

use ep_core::consequence::{Inquiry, Map, TrustInputs};
use ep_core::delegation::DelegationChain;
use ep_core::policy::Policy;
use ep_core::policy::assessment::{Assessment, TrustConfig, actors_in};
use ep_core::trust::{Attestations, TrustFile, VerifiedAttestation, agent_of};
use ep_core::{ActionName, AgentName, Digest, InputError};

use crate::Unavailable;
use crate::cache::Kept;
use crate::store::Applied;
use crate::txn::Txn;

pub(crate) fn has_trust_config(txn: &Txn<'_>) -> bool {
    txn.settings.trust.is_some() || txn.settings.map.is_some()
}

pub(crate) fn trust_file(txn: &mut Txn<'_>) -> Result<Option<Arc<TrustFile>>, Unavailable> {
    load_applied(txn, txn.settings.trust.clone(), &txn.shared.parsed.trust, |text| {
        Ok(TrustFile::parse(text)?)
    })
}

pub(crate) fn consequence_map(txn: &mut Txn<'_>) -> Result<Option<Arc<Map>>, Unavailable> {
    load_applied(txn, txn.settings.map.clone(), &txn.shared.parsed.map, Map::parse)
}

/// `chain` is the delegation that `agent` acts under.
pub(crate) fn assess_action(
    txn: &mut Txn<'_>,
    agent: &AgentName,
    chain: Option<&DelegationChain>,
    inquiry: &Inquiry<'_>,
    policy: &Policy,
) -> Result<Assessment, Unavailable> {
    let (file, map, now, mut vouches) =
        (trust_file(txn)?, consequence_map(txn)?, txn.now, Attestations::new());
    for actor in actors_in(agent, chain) {
        let lender = file
            .as_ref()
            .and_then(|file| file.lender_to(actor.as_str(), inquiry.action.as_str(), now));
        let name = lender.unwrap_or(agent_of(actor.as_str()));
        vouches.insert(name.to_owned(), attestations_of(txn, name, policy)?);
    }
    let mapped_at = txn.settings.map.as_ref().map_or(now, |map| map.at);
    let grounds = TrustConfig {
        footings: TrustInputs { now, mapped_at, file: file.as_deref(), vouches: &vouches },
        file_digest: txn.settings.trust.as_ref().map(|file| file.hash),
        map: map.as_deref(),
    };
    let mut assessment = grounds.assess(agent, chain, inquiry);
    assessment.pace(now, |agent, n| txn.store.nth_last_run(rate_key(agent, inquiry.action), n))?;
    Ok(assessment)
}

/// An attester that has left the policy, or changed its key, takes its word with it.
pub(crate) fn attestations_of(
    txn: &mut Txn<'_>,
    agent: &str,
    policy: &Policy,
) -> Result<Vec<VerifiedAttestation>, Unavailable> {
    let mut vouches = txn.store.vouches(agent)?;
    if vouches.len() == VerifiedAttestation::KEPT_IN_VIEW {
        // One issuer's many must not hide another's last word.
        let mut older = Vec::new();
        for issuer in policy.attesters().keys() {
            if vouches.iter().all(|vouch| vouch.issuer != *issuer) {
                older.extend(txn.store.last_vouch(agent, issuer)?);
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

fn load_applied<T>(
    txn: &mut Txn<'_>,
    applied: Option<Applied>,
    kept: &Kept<T>,
    parse: fn(&str) -> Result<T, InputError>,
) -> Result<Option<Arc<T>>, Unavailable> {
    let Some(Applied { hash, entry, .. }) = applied else { return Ok(None) };
    if let Some((_, parsed)) = kept.lock().as_ref().filter(|(known, _)| *known == hash) {
        return Ok(Some(Arc::clone(parsed)));
    }
    let content = txn.ledger().content(entry)?;
    let text = content.as_ref().and_then(|entry| entry.get("text").as_str());
    let text = text.ok_or_else(|| Unavailable::corrupt(format!("entry {entry} has no text")))?;
    let parsed = Arc::new(parse(text).map_err(Unavailable::corrupt)?);
    *kept.lock() = Some((hash, Arc::clone(&parsed)));
    Ok(Some(parsed))
}

/// What one agent's runs of one action are counted under, in any letter case.
pub(crate) fn rate_key(agent: &str, action: &ActionName) -> Digest {
    Digest::of(format!("{agent}\n{}", action.as_str().to_lowercase()))
}
