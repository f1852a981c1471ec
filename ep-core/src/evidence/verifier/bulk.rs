//! Many documents at once, under issuer keys that are prepared once.
//!
//! Each document is first examined as if its issuer's signatures were good, and they are noted.
//! All of them are then checked together. A document that had a bad one is examined again by the
//! ordinary path, so no report from the first pass is kept unless its signatures hold.

use super::Verifier;
use crate::base::keys::{Ed25519Signature, PreparedKey};
use crate::evidence::receipt::{self, Issuers};
use crate::evidence::{Evidence, Format, VerificationReport};

impl Verifier<'_> {
    /// [`Verifier::verify`] for each document, with the same reports. It is about three times as
    /// fast for receipts, once a few hundred have paid for preparing their key.
    pub fn verify_each(&self, documents: &[Evidence]) -> Vec<VerificationReport> {
        let reports = self
            .with_signatures_put_off(documents, |evidence, issuers| self.report(evidence, issuers));
        reports
            .zip(documents)
            .map(|(report, evidence)| report.unwrap_or_else(|| self.verify(evidence)))
            .collect()
    }

    /// As [`Verifier::verify_each`], with a report only for each document that is not valid. It
    /// saves reading what the valid ones say.
    pub fn failures(&self, documents: &[Evidence]) -> Vec<Option<VerificationReport>> {
        let plain = self.asks_nothing_of(Format::Receipt);
        let valid =
            self.with_signatures_put_off(documents, |evidence, issuers| match evidence.format {
                Format::Receipt if plain => {
                    receipt::examine(&evidence.document, self.pins, self.trees(), issuers).valid()
                }
                _ => self.report(evidence, issuers).valid(),
            });
        let report = |(valid, evidence)| {
            (valid != Some(true)).then(|| self.verify(evidence)).filter(|report| !report.valid())
        };
        valid.zip(documents).map(report).collect()
    }

    /// What `examine` makes of each document, or `None` if it was misled about a signature.
    fn with_signatures_put_off<T>(
        &self,
        documents: &[Evidence],
        examine: impl Fn(&Evidence, &mut PutOff) -> T,
    ) -> impl Iterator<Item = Option<T>> {
        let mut put_off = PutOff::default();
        let mut results = Vec::with_capacity(documents.len());
        for (index, evidence) in documents.iter().enumerate() {
            put_off.document = index;
            results.push(Some(examine(evidence, &mut put_off)));
        }
        let mut unproven = put_off.signatures;
        for (key, prepared) in self.pins.issuer_keys().zip(&self.prepared) {
            if let Some(key) = unproven
                .first()
                .and_then(|_| prepared.get_or_init(|| PreparedKey::new(key)).as_ref())
            {
                let signed =
                    unproven.iter().map(|(_, message, signature)| (message.as_bytes(), signature));
                let mut verdicts = key.verify_each(&Vec::from_iter(signed)).into_iter();
                unproven.retain(|_| verdicts.next() != Some(true));
            }
        }
        for (index, ..) in unproven {
            results.get_mut(index).map(Option::take);
        }
        results.into_iter()
    }
}

#[derive(Default)]
struct PutOff {
    document: usize,
    signatures: Vec<(usize, String, Ed25519Signature)>,
}

impl Issuers for PutOff {
    fn signed(&mut self, message: String, signature: Ed25519Signature) -> bool {
        self.signatures.push((self.document, message, signature));
        true
    }
}
