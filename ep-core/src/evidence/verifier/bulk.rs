//! Verifies many documents at once, using issuer keys that are prepared once.
//!
//! A first pass checks each document as if its issuer's signatures were valid, and collects those
//! signatures. They are then verified together. A document with a bad signature is verified again
//! by the ordinary path, so a first-pass report is kept only if all its signatures are valid.

use super::Verifier;
use crate::base::keys::{Ed25519Signature, PreparedKey};
use crate::evidence::receipt::{self, IssuerCheck};
use crate::evidence::{Evidence, Format, VerificationReport};

impl Verifier<'_> {
    /// Gives the same reports as calling [`Verifier::verify`] on each document.
    ///
    /// It is about three times as fast for receipts, once the first few hundred have covered the
    /// cost of preparing the issuer's key.
    pub fn verify_each(&self, documents: &[Evidence]) -> Vec<VerificationReport> {
        let reports = self.with_deferred_signatures(documents, |evidence, issuers| {
            self.report(evidence, issuers)
        });
        reports
            .zip(documents)
            .map(|(report, evidence)| report.unwrap_or_else(|| self.verify(evidence)))
            .collect()
    }

    /// Like [`Verifier::verify_each`], but gives `None` for each valid document. This saves
    /// building the statements of the valid ones.
    pub fn failures(&self, documents: &[Evidence]) -> Vec<Option<VerificationReport>> {
        let plain = self.adds_no_checks_to(Format::Receipt);
        let valid =
            self.with_deferred_signatures(documents, |evidence, issuers| match evidence.format {
                Format::Receipt if plain => {
                    receipt::examine(&evidence.document, self.pins, self.trees(), issuers).valid()
                }
                _ => self.report(evidence, issuers).valid(),
            });
        let report = |(valid, evidence)| {
            if valid == Some(true) {
                return None;
            }
            let report = self.verify(evidence);
            if report.valid() { None } else { Some(report) }
        };
        valid.zip(documents).map(report).collect()
    }

    /// Runs `examine` on each document with the issuer's signatures assumed valid, and then
    /// verifies them. Gives `None` for a document that has an invalid one.
    fn with_deferred_signatures<T>(
        &self,
        documents: &[Evidence],
        examine: impl Fn(&Evidence, &mut DeferredSignatures) -> T,
    ) -> impl Iterator<Item = Option<T>> {
        let mut deferred = DeferredSignatures::default();
        let mut results = Vec::with_capacity(documents.len());
        for (index, evidence) in documents.iter().enumerate() {
            deferred.document = index;
            results.push(Some(examine(evidence, &mut deferred)));
        }
        let mut unproven = deferred.signatures;
        for (key, prepared) in self.pins.issuer_keys().zip(&self.prepared) {
            if unproven.is_empty() {
                break;
            }
            let Some(key) = prepared.get_or_init(|| PreparedKey::new(key)) else { continue };
            let signed = unproven.iter().map(|each| (each.message.as_bytes(), &each.signature));
            let mut verdicts = key.verify_each(&Vec::from_iter(signed)).into_iter();
            unproven.retain(|_| verdicts.next() != Some(true));
        }
        for invalid in unproven {
            if let Some(result) = results.get_mut(invalid.document) {
                *result = None;
            }
        }
        results.into_iter()
    }
}

/// Collects issuers' signatures for later verification, and reports each as valid meanwhile.
#[derive(Default)]
struct DeferredSignatures {
    /// The index of the document that is being checked.
    document: usize,
    signatures: Vec<DeferredSignature>,
}

struct DeferredSignature {
    document: usize,
    message: String,
    signature: Ed25519Signature,
}

impl IssuerCheck for DeferredSignatures {
    fn signed(&mut self, message: String, signature: Ed25519Signature) -> bool {
        self.signatures.push(DeferredSignature { document: self.document, message, signature });
        true
    }
}
