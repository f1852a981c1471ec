//! Assessing an action with the trust file, the map of consequences and the attestations.
//!
//! A decision skips this, and its reads of the store, when neither file is in force.

use std::sync::Arc;

use ep_core::consequence::{Map, PreviewRequest, TrustInputs};
use ep_core::delegation::DelegationChain;
use ep_core::policy::Policy;
use ep_core::policy::assessment::{Assessment, TrustConfig, actors_in};
use ep_core::trust::{Attestations, TrustFile, VerifiedAttestation, agent_of};
use ep_core::{ActionName, AgentName, Digest, InputError};

use crate::Unavailable;
use crate::cache::CacheSlot;
use crate::store::AppliedFile;
use crate::txn::Txn;

/// Whether a trust file or a map is in force.
pub(crate) fn has_trust_config(txn: &Txn<'_>) -> bool {
    txn.settings.trust.is_some() || txn.settings.map.is_some()
}

/// The `.ttp` file in force, if any.
pub(crate) fn trust_file(txn: &mut Txn<'_>) -> Result<Option<Arc<TrustFile>>, Unavailable> {
    load_applied(txn, txn.settings.trust.clone(), &txn.shared.files.trust, |text| {
        Ok(TrustFile::parse(text)?)
    })
}

/// The map of consequences in force, if any.
pub(crate) fn consequence_map(txn: &mut Txn<'_>) -> Result<Option<Arc<Map>>, Unavailable> {
    load_applied(txn, txn.settings.map.clone(), &txn.shared.files.map, Map::parse)
}

/// Assesses the trust in `agent` for one action, with its rate limits. `chain` is the delegation
/// that the agent acts under.
pub(crate) fn assess_action(
    txn: &mut Txn<'_>,
    agent: &AgentName,
    chain: Option<&DelegationChain>,
    inquiry: &PreviewRequest<'_>,
    policy: &Policy,
) -> Result<Assessment, Unavailable> {
    let file = trust_file(txn)?;
    let map = consequence_map(txn)?;
    let now = txn.now;
    let mut attestations = Attestations::new();
    for actor in actors_in(agent, chain) {
        let lender = file
            .as_ref()
            .and_then(|file| file.claim_holder(actor.as_str(), inquiry.action.as_str(), now));
        let name = lender.unwrap_or(agent_of(actor.as_str()));
        attestations.insert(name.to_owned(), attestations_of(txn, name, policy)?);
    }
    let mapped_at = txn.settings.map.as_ref().map_or(now, |map| map.at);
    let trust_config = TrustConfig {
        inputs: TrustInputs { now, mapped_at, file: file.as_deref(), attestations: &attestations },
        file_digest: txn.settings.trust.as_ref().map(|file| file.hash),
        map: map.as_deref(),
    };
    let mut assessment = trust_config.assess(agent, chain, inquiry);
    assessment.apply_rate_limits(now, |agent, n| {
        txn.store.nth_last_run(rate_key(agent, inquiry.action), n)
    })?;
    Ok(assessment)
}

/// The attestations about `agent` that count, oldest first. One stops counting when its issuer is
/// removed from the policy or changes its key.
pub(crate) fn attestations_of(
    txn: &mut Txn<'_>,
    agent: &str,
    policy: &Policy,
) -> Result<Vec<VerifiedAttestation>, Unavailable> {
    let mut attestations = txn.store.recent_attestations(agent)?;
    if attestations.len() == VerifiedAttestation::MAX_LOADED {
        // Also load each issuer's newest attestation, so that a busy issuer cannot crowd out
        // another.
        let mut older = Vec::new();
        for issuer in policy.attesters().keys() {
            if attestations.iter().all(|attestation| attestation.issuer != *issuer) {
                older.extend(txn.store.newest_attestation_from(agent, issuer)?);
            }
        }
        older.sort_by_key(|attestation| attestation.issued_at);
        older.push(attestations.remove(0));
        attestations.splice(..0, older.into_iter().map(VerifiedAttestation::without_history));
    }
    attestations.retain(|attestation| {
        policy
            .attesters()
            .get(&attestation.issuer)
            .is_some_and(|key| key.id() == attestation.key_id)
    });
    Ok(attestations)
}

/// The parsed form of an applied file, from `cache` or else from its ledger entry.
fn load_applied<T>(
    txn: &mut Txn<'_>,
    applied: Option<AppliedFile>,
    cache: &CacheSlot<T>,
    parse: fn(&str) -> Result<T, InputError>,
) -> Result<Option<Arc<T>>, Unavailable> {
    let Some(AppliedFile { hash, entry, .. }) = applied else { return Ok(None) };
    if let Some((_, parsed)) = cache.lock().as_ref().filter(|(cached, _)| *cached == hash) {
        return Ok(Some(Arc::clone(parsed)));
    }
    let content = txn.ledger().content(entry)?;
    let text = content.as_ref().and_then(|entry| entry.get("text").as_str());
    let text = text.ok_or_else(|| Unavailable::corrupt(format!("entry {entry} has no text")))?;
    let parsed = Arc::new(parse(text).map_err(Unavailable::corrupt)?);
    *cache.lock() = Some((hash, Arc::clone(&parsed)));
    Ok(Some(parsed))
}

/// The key under which one agent's runs of one action are counted. It ignores the action's case.
pub(crate) fn rate_key(agent: &str, action: &ActionName) -> Digest {
    Digest::of(format!("{agent}\n{}", action.as_str().to_lowercase()))
}
