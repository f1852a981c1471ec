//! What the gate can prove. Signatures are made on reading; their content was fixed long before.

use ep_core::base::json::Object;
use ep_core::base::keys::{PublicKey, SigningKey};
use ep_core::evidence::notice::Notice;
use ep_core::evidence::{KeyPins, Pins, receipt, trust_receipt};
use ep_core::gate::{GateKey, Proof, Request};
use ep_core::ledger::{Checkpoint, Inclusion};
use ep_core::{Digest, Json, object};
use serde::{Deserialize, Serialize};

use crate::store::Lookup;
use crate::work::Work;
use crate::{Error, Site, Unavailable, random};

/// Which signing keys are in use. They are derived from the gate's secret and a salt, so rotating
/// them is one commit, which every server sees.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Signing {
    pub(crate) salt: Digest,
    pub(crate) earlier: Vec<PublicKeys>,
    /// Those that were declared stolen.
    pub(crate) revoked: Vec<PublicKeys>,
}

/// Each has a key of its own, so that what one signed cannot be passed off as another's.
#[derive(Debug, Clone, Copy)]
pub(crate) enum KeyFor {
    Issuer,
    Log,
    Executor,
    Commit,
    Revoker,
    Export,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PublicKeys {
    issuer: PublicKey,
    log: PublicKey,
    executor: PublicKey,
    commit: PublicKey,
    revoker: PublicKey,
}

impl Signing {
    pub(crate) fn new() -> Result<Self, Unavailable> {
        Ok(Self { salt: Digest(random::bytes()?), earlier: Vec::new(), revoked: Vec::new() })
    }

    fn key(&self, gate: &GateKey, role: KeyFor) -> SigningKey {
        let name = match role {
            KeyFor::Issuer => "issuer",
            KeyFor::Log => "log",
            KeyFor::Executor => "executor",
            KeyFor::Commit => "commit",
            KeyFor::Revoker => "revoker",
            KeyFor::Export => "export",
        };
        SigningKey::new(&gate.secret(&["signing", name, &self.salt.bare()]))
    }

    pub(crate) fn public_keys(&self, gate: &GateKey) -> PublicKeys {
        let of = |role| self.key(gate, role).public_key();
        PublicKeys {
            issuer: of(KeyFor::Issuer),
            log: of(KeyFor::Log),
            executor: of(KeyFor::Executor),
            commit: of(KeyFor::Commit),
            revoker: of(KeyFor::Revoker),
        }
    }
}

impl PublicKeys {
    pub(crate) fn to_json(&self) -> Object {
        object! {
            "commit_public_key": &self.commit,
            "executor_public_key": &self.executor,
            "issuer_public_key": &self.issuer,
            "log_public_key": &self.log,
            "revoker_public_key": &self.revoker,
        }
    }
}

impl Work<'_> {
    pub(crate) fn signing_key(&self, role: KeyFor) -> SigningKey {
        self.settings.signing.key(&self.shared.key, role)
    }

    pub(crate) fn public_keys(&self) -> PublicKeys {
        self.settings.signing.public_keys(&self.shared.key)
    }

    /// Every key that has signed commits, with its status.
    pub(crate) fn commit_keys(&self) -> impl Iterator<Item = (PublicKey, &'static str)> {
        let Signing { earlier, revoked, .. } = &self.settings.signing;
        let past = earlier
            .iter()
            .map(|keys| (keys, "retired"))
            .chain(revoked.iter().map(|keys| (keys, "revoked")));
        [(self.signing_key(KeyFor::Commit).public_key(), "active")]
            .into_iter()
            .chain(past.map(|(keys, status)| (keys.commit.clone(), status)))
    }

    pub(crate) fn pins(&mut self) -> Result<Pins, Unavailable> {
        let (keys, earlier) = (self.public_keys(), &self.settings.signing.earlier);
        let mut pins = Pins::issuer(keys.issuer.clone());
        pins.log_public_key = Some(keys.log.clone());
        pins.earlier.issuer_public_keys = earlier.iter().map(|keys| keys.issuer.clone()).collect();
        pins.earlier.log_public_keys = earlier.iter().map(|keys| keys.log.clone()).collect();
        let by_id = |role: fn(&PublicKeys) -> &PublicKey| {
            KeyPins(
                earlier.iter().chain([&keys]).map(role).map(|key| (key.id(), key.into())).collect(),
            )
        };
        pins.executor_keys = by_id(|keys| &keys.executor);
        pins.commit_keys = by_id(|keys| &keys.commit);
        pins.revoker_keys = by_id(|keys| &keys.revoker);

        let site = &self.settings.site;
        let (same_domain, others): (Vec<_>, Vec<_>) = [site]
            .into_iter()
            .chain(&self.settings.earlier_sites)
            .partition(|other| other.rp_id() == site.rp_id());
        pins.rp_id = Some(site.rp_id().to_owned());
        for origin in same_domain.iter().flat_map(|site| site.relying_party().allowed_origins) {
            if !pins.allowed_origins.contains(&origin) {
                pins.allowed_origins.push(origin);
            }
        }
        pins.earlier.relying_parties = others.into_iter().map(Site::relying_party).collect();
        pins.approver_keys =
            self.store.roster()?.0.iter().map(|key| (key.id.clone(), key.pin())).collect();
        Ok(pins)
    }

    pub(crate) fn checkpoint(&mut self) -> Result<Checkpoint, Unavailable> {
        let (key, mut ledger) = (self.signing_key(KeyFor::Log), self.ledger());
        let last = ledger.len()?.saturating_sub(1);
        ledger.checkpoint(last, &key)
    }

    /// Hands out its receipt, its signed refusal or, if it was given back, the notice of that.
    pub(crate) fn evidence(&mut self, request: &mut Request) -> Result<Json, Error> {
        Ok(match self.apply(request, |request, _| request.issue_proof())? {
            Proof::Outcome => self.attestation(request)?,
            Proof::Refusal(payload) => {
                Notice::Refusal.issue(payload, &self.signing_key(KeyFor::Issuer))
            }
            Proof::Receipt(seq) => {
                let (payload, inclusion) = self.proven_entry(seq)?;
                let receipt = receipt::issue(
                    payload.into(),
                    Some(&inclusion.path),
                    &self.signing_key(KeyFor::Issuer),
                )
                .map_err(Unavailable::corrupt)?;
                let grant = request.grant().map(|id| self.load(Lookup::Id(id))).transpose()?;
                let grant = grant.map(|mut grant| self.evidence(&mut grant)).transpose()?;
                let chain = request
                    .booking()
                    .map(|booking| self.store.chain(&booking.delegation))
                    .transpose()?
                    .flatten();
                if let Some(chain) =
                    chain.as_ref().filter(|chain| self.delegation_view(chain).erased)
                {
                    let reason = format!("it ran under {}, which was erased", chain.leaf().id());
                    return Err(ep_core::Code::Erased.because(reason).into());
                }
                let receipt =
                    receipt.as_object().cloned().unwrap_or_default().with_some("grant", grant);
                receipt.with_some("links", chain.map(|chain| chain.to_links())).into()
            }
            Proof::TrustReceipt(seq) => {
                let (content, inclusion) = self.proven_entry(seq)?;
                trust_receipt::issue(content, &inclusion)
            }
        })
    }

    pub(crate) fn attestation(&self, request: &Request) -> Result<Json, Error> {
        Ok(request
            .attest(&self.signing_key(KeyFor::Executor), &self.signing_key(KeyFor::Issuer))?)
    }

    /// The newest `limit` entries of `request` that are not erased, oldest first.
    pub(crate) fn history(
        &mut self,
        request: &Request,
        limit: usize,
    ) -> Result<Vec<Json>, Unavailable> {
        let (mut next, mut entries) = (request.revision(), Vec::new());
        while let Some(seq) = next.filter(|_| entries.len() < limit)
            && let Some(entry) = self.ledger().content(seq)?
        {
            next = entry.get("previous").as_u64().filter(|previous| *previous < seq);
            entries.push(entry);
        }
        entries.reverse();
        Ok(entries)
    }

    fn proven_entry(&mut self, seq: u64) -> Result<(Object, Inclusion), Unavailable> {
        let log_key = &self.signing_key(KeyFor::Log);
        match self.ledger().content(seq)? {
            Some(Json::Object(content)) => Ok((content, self.ledger().inclusion(seq, log_key)?)),
            _ => Err(Unavailable::corrupt(format!("ledger entry {seq} is not a receipt"))),
        }
    }
}
