//! What the gate can prove. Signatures are made on reading; their content was fixed long before.

use ep_core::Json;
use ep_core::evidence::notice::Notice;
use ep_core::evidence::{Pins, receipt, trust_receipt};
use ep_core::gate::{Proof, Request};
use ep_core::ledger::{Checkpoint, Inclusion};

use crate::pages::Site;
use crate::work::Work;
use crate::{Authority, Error, Unavailable};

impl Authority {
    /// The public keys that verify everything that this gate has issued.
    pub fn pins(&self) -> Result<Pins, Error> {
        self.read(|work| {
            let (keys, settings) = (&work.shared.keys, &work.settings);
            let ports = [&settings.port].into_iter().chain(&settings.earlier_ports);
            let mut pins = Pins::issuer(keys.issuer.public_key());
            pins.log_public_key = Some(keys.log.public_key());
            let executor = keys.executor.public_key();
            pins.executor_keys.0.insert(executor.id(), (&executor).into());
            pins.rp_id = Some(Site::RP_ID.to_owned());
            pins.allowed_origins = ports.map(|port| Site::at(*port).origin()).collect();
            pins.approver_keys =
                work.store.roster()?.0.iter().map(|key| (key.id.clone(), key.pin())).collect();
            Ok(pins)
        })
    }

    /// The signed head of the ledger. Kept elsewhere, it later shows that nothing was removed.
    pub fn checkpoint(&self) -> Result<Checkpoint, Error> {
        self.write(|work| {
            work.catch_up()?;
            let (log_key, mut ledger) = (&work.shared.keys.log, work.ledger());
            let last = ledger.len()?.saturating_sub(1);
            Ok(ledger.checkpoint(last, log_key)?)
        })
    }
}

impl Work<'_> {
    pub(crate) fn evidence(&mut self, request: &Request) -> Result<Json, Error> {
        let issuer = &self.shared.keys.issuer;
        Ok(match request.proof()? {
            Proof::Refusal(payload) => Notice::Refusal.issue(payload, issuer),
            Proof::Receipt(seq) => {
                let (payload, inclusion) = self.proven_entry(seq)?;
                receipt::issue(payload, Some(&inclusion.path), issuer)
                    .map_err(Unavailable::corrupt)?
            }
            Proof::TrustReceipt(seq) => match self.proven_entry(seq)? {
                (Json::Object(content), inclusion) => trust_receipt::issue(content, &inclusion),
                _ => {
                    return Err(Unavailable::corrupt(format!(
                        "ledger entry {seq} is not a receipt"
                    ))
                    .into());
                }
            },
        })
    }

    pub(crate) fn attestation(&self, request: &Request) -> Result<Json, Error> {
        Ok(request.attest(&self.shared.keys.executor, &self.shared.keys.issuer)?)
    }

    fn proven_entry(&mut self, seq: u64) -> Result<(Json, Inclusion), Unavailable> {
        let (log_key, mut ledger) = (&self.shared.keys.log, self.ledger());
        let content = Json::parse(&ledger.entry(seq)?.text).map_err(Unavailable::corrupt)?;
        Ok((content, ledger.inclusion(seq, log_key)?))
    }
}
