//! Accepts a party's claims, and stores only the part that may be disclosed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Attestation, Directory, Disclosure, Handshake, HandshakeStatus, Mode, Role};
use crate::base::json::Exact;
use crate::base::keys::PublicKey;
use crate::base::{Error, Problem};
use crate::handshake::messages::{Present, Presentation};
use crate::{AgentName, Digest, InputError, Json, Timestamp};

const MAX_CLAIMS_BYTES: usize = 16 << 10;
const MAX_PRESENTATIONS_PER_ROLE: usize = 8;

/// A presentation, with what is needed to verify it again without the undisclosed claims.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct StoredPresentation {
    /// What the parties see.
    pub(super) shown: Presentation,
    /// Whether each claim that the policy asks for was affirmed or denied.
    pub(super) findings: BTreeMap<String, bool>,
    /// The key under which its proof verified.
    pub(super) proven_by: Option<PublicKey>,
}

impl Handshake {
    /// Adds a presentation by `caller`. It replaces the role's earlier one from the same source.
    pub fn present(
        &mut self,
        presented: Present,
        caller: &AgentName,
        directory: &Directory,
        salt: Digest,
        now: Timestamp,
    ) -> Result<Presentation, Error> {
        let role = presented.party_role;
        let claims = &presented.claims.0;
        let entity_ref = self.subject_of(role, caller)?;
        if !matches!(
            self.status(now),
            HandshakeStatus::Initiated | HandshakeStatus::PendingVerification
        ) {
            return Err(self.wrong_status(now).into());
        }
        let text = claims.canonical();
        if claims.as_object().is_none() || text.len() > MAX_CLAIMS_BYTES {
            return Err(InputError::new(format!(
                "claims: they are an object of up to {MAX_CLAIMS_BYTES} bytes"
            ))
            .into());
        }
        Exact::require_storable(&text).map_err(|error| error.within("claims"))?;
        if presented
            .issuer_ref
            .as_ref()
            .map_or(presented.issuer_proof.is_some(), |name| name.len() > 256)
        {
            return Err(InputError::new(
                "issuer_ref: a proof needs its issuer's name, of up to 256 bytes",
            )
            .into());
        }
        let policy = self.policy_in(directory).map_err(|code| {
            Problem::new(409, code, "the handshake's policy has changed; open another")
        })?;
        let rule = policy.0.get(&role).cloned().unwrap_or_default();

        let attestation = Attestation {
            binding_hash: &self.binding.binding_hash,
            party_role: role,
            entity_ref,
            claims,
        };
        let (issuer_status, proven_by) = check_issuer_proof(&presented, &attestation, directory);
        let at_least =
            if self.mode == Mode::Selective { Disclosure::Selective } else { Disclosure::Full };
        let disclosure_mode = presented.disclosure_mode.unwrap_or(at_least).max(at_least);
        let required =
            rule.required().filter_map(|name| Some((name, claims.member(name)?.clone())));
        let disclosed = match disclosure_mode {
            Disclosure::Full => Some(claims.clone()),
            Disclosure::Selective => Some(Json::Object(required.collect())),
            Disclosure::Commitment => None,
        };
        let presentation_hash = Digest::of(format!("{}{text}", salt.bare())).bare();
        let id = format!("{presentation_hash:.32}");
        let shown = Presentation {
            presentation_id: Some(id.clone()),
            id,
            handshake_id: self.id.clone(),
            party_role: role,
            presentation_type: presented.presentation_type,
            issuer_ref: presented.issuer_ref.clone(),
            issuer_status: issuer_status.to_owned(),
            verified: proven_by.is_some(),
            disclosure_mode,
            claims: disclosed.map(Exact),
            presentation_hash,
            salt: None,
        };
        let findings = rule
            .required()
            .filter_map(|name| Some((name.clone(), rule.claim_value(name, claims)?)));
        self.store(StoredPresentation {
            shown: shown.clone(),
            findings: findings.collect(),
            proven_by,
        })?;
        Ok(Presentation { salt: Some(salt.bare()), ..shown })
    }

    /// The party that claims for `role` are about, if `caller` may present them. A delegate may
    /// present for the initiator.
    fn subject_of(&self, role: Role, caller: &AgentName) -> Result<&AgentName, Problem> {
        let holds = |role| self.party(role).is_some_and(|party| party.entity_ref == *caller);
        match self.party(role) {
            Some(party) if holds(role) || role == Role::Initiator && holds(Role::Delegate) => {
                Ok(&party.entity_ref)
            }
            _ => Err(Problem::new(403, "not_party", format!("the caller is not the {role}"))),
        }
    }

    /// Stores `new` in place of the role's earlier presentation from the same source. If the role is
    /// at its limit, presentations whose issuer's proof did not verify are dropped first.
    fn store(&mut self, new: StoredPresentation) -> Result<(), InputError> {
        let source = |stored: &StoredPresentation| {
            (stored.shown.party_role, stored.shown.issuer_ref.clone(), stored.shown.verified)
        };
        self.presentations.retain(|stored| source(stored) != source(&new));
        let role = new.shown.party_role;
        let is_full =
            |handshake: &Self| handshake.presented_as(role).count() >= MAX_PRESENTATIONS_PER_ROLE;
        if is_full(self) {
            self.presentations.retain(|stored| {
                stored.shown.party_role != role
                    || stored.shown.verified
                    || stored.shown.issuer_ref.is_none()
            });
        }
        if is_full(self) {
            return Err(InputError::new(format!(
                "a role presents from at most {MAX_PRESENTATIONS_PER_ROLE} sources"
            )));
        }
        self.presentations.push(new);
        self.status = HandshakeStatus::PendingVerification;
        Ok(())
    }
}

/// Returns the `issuer_status`, and the issuer's key if its signature is valid.
fn check_issuer_proof(
    presented: &Present,
    attestation: &Attestation<'_>,
    directory: &Directory,
) -> (&'static str, Option<PublicKey>) {
    let Some(name) = &presented.issuer_ref else { return ("self_asserted", None) };
    match (directory.issuer(name), &presented.issuer_proof) {
        (None, _) => ("authority_not_found", None),
        (Some(_), None) => ("proof_missing", None),
        (Some(issuer), Some(proof)) if attestation.is_signed(&issuer.public_key, proof) => {
            ("authority_valid", Some(issuer.public_key.clone()))
        }
        (Some(_), Some(_)) => ("proof_invalid", None),
    }
}
