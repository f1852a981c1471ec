//! Verifies many documents at once, using issuer keys that are prepared once.
//!
//! A first pass checks each document as if its issuer's signatures were valid, and collects those
//! signatures. They are then verified together. A document with a bad signature is verified again
//! by the ordinary path, so a first-pass report is kept only if all its signatures are valid.

use std::sync::Arc;

use once_cell::race::OnceBox;

use super::Verifier;
use crate::base::keys::{Ed25519Signature, PreparedKey};
use crate::evidence::receipt::{self, IssuerCheck, PackedReceipt};
use crate::evidence::{Evidence, Format, Pins, VerificationReport};

/// The tables of the issuer keys, in the pins' order. Each is built when it is first needed. No thread waits
/// for another to build one, since a forked child would wait for ever.
pub(super) type KeyTables = [OnceBox<Option<PreparedKey>>];

/// Pins whose verifiers share the tables of bulk verification, so that those are built only once.
#[derive(Debug)]
pub struct PreparedPins {
    pins: Pins,
    tables: Arc<KeyTables>,
}

impl PreparedPins {
    /// The most issuer keys that get a table, of 4 MB. Further ones take the ordinary path.
    pub const MAX_KEYS: usize = 4;

    /// Takes `pins`. No table is built yet.
    pub fn new(pins: Pins) -> Self {
        let tables = pins.issuer_keys().take(Self::MAX_KEYS).map(|_| OnceBox::new()).collect();
        Self { pins, tables }
    }

    /// Like [`Verifier::new`].
    pub fn verifier(&self) -> Verifier<'_> {
        Verifier::with_tables(&self.pins, Arc::clone(&self.tables))
    }
}

impl Verifier<'_> {
    /// Gives the same reports as calling [`Verifier::verify`] on each document.
    ///
    /// It is about three times as fast for receipts, once the first few hundred have covered the
    /// cost of preparing the issuer's key.
    pub fn verify_each(&self, documents: &[Evidence]) -> Vec<VerificationReport> {
        let plain = self.adds_no_checks_to(Format::Receipt);
        let reports =
            self.with_deferred_signatures(documents, |evidence, issuers| match evidence.format {
                Format::Receipt if plain => self.packed_report(evidence, issuers),
                _ => self.report(evidence, issuers),
            });
        reports
            .zip(documents)
            .map(|(report, evidence)| report.unwrap_or_else(|| self.verify(evidence)))
            .collect()
    }

    /// Like [`Verifier::verify_each`], but gives `None` for each valid document.
    pub fn failures(&self, documents: &[Evidence]) -> Vec<Option<VerificationReport>> {
        let reports = self.verify_each(documents).into_iter();
        reports.map(|report| (!report.valid()).then_some(report)).collect()
    }

    /// The report of a receipt, without building its statement.
    fn packed_report(
        &self,
        evidence: &Evidence,
        issuers: &mut DeferredSignatures,
    ) -> VerificationReport {
        let verdict = receipt::examine(&evidence.document, self.pins, self.trees(), issuers);
        // A valid receipt has just added one signature, and its message is the payload.
        let signed_text = || issuers.signatures.last().map(|last| last.message.clone());
        VerificationReport::of_receipt(
            verdict.map(|receipt| PackedReceipt::new(receipt, signed_text().unwrap_or_default())),
        )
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
        for (key, prepared) in self.pins.issuer_keys().zip(self.tables.iter()) {
            if unproven.is_empty() {
                break;
            }
            let Some(key) = prepared.get_or_init(|| Box::new(PreparedKey::new(key))) else {
                continue;
            };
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
