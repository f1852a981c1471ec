//! Calls each format's verifier with what it needs from the pins and the expectations.

use super::Verifier;
use super::subject::ExpectedSubject;
use crate::evidence::currency::CurrencyQuery;
use crate::evidence::display::Needed;
use crate::evidence::notice::Notice;
use crate::evidence::provenance::ProvenancePins;
use crate::evidence::receipt::IssuerCheck;
use crate::evidence::revocation::{Dependency, Target};
use crate::evidence::verdict::require;
use crate::evidence::{
    Evidence, Format, FormatVerdict, Statement, authority, commit, consumption, display, execution,
    initiator, jws, outcome, provenance, quorum, receipt, record, registry, resolution, revocation,
    shape, signoff, time_attestation, timestamp, trust_receipt, witness,
};
use crate::ledger::Checkpoint;
use crate::{Digest, Json, Sha2Digest, Timestamp, object};

impl Verifier<'_> {
    /// Runs the checks of the document's format. An error names an input that the format needs, and
    /// that the caller did not give.
    pub(super) fn examine(
        &self,
        evidence: &Evidence,
        issuers: &mut impl IssuerCheck,
    ) -> Result<FormatVerdict<Statement>, String> {
        let document = &evidence.document;
        let pins = self.pins;
        let expected = self.expected;
        let text = document.as_str().unwrap_or_default();
        Ok(match evidence.format {
            Format::Receipt => {
                receipt::examine(document, pins, self.trees(), issuers).map(Into::into)
            }
            Format::Bundle => {
                receipt::examine_bundle(document, pins, self.trees(), issuers).map(Into::into)
            }
            Format::Jws => jws::examine(text, issuers).map(Into::into),
            Format::Commit => commit::verify(document, pins).map(Into::into),
            Format::Refusal => Notice::Refusal.examine(document, issuers),
            Format::OutcomeNotice => Notice::Outcome.examine(document, issuers),
            Format::BehaviourReceipt => {
                registry::examine(Notice::Behaviour, document, pins, issuers)
            }
            Format::TrustClaim => registry::examine(Notice::TrustClaim, document, pins, issuers),
            Format::TrustReceipt => {
                // Pass the time only if an optional check needs it. Otherwise a clock that is
                // slightly behind the gate's would reject a new receipt.
                let now = if expected.trust_receipt.need_current_time() { self.now } else { None };
                trust_receipt::verify(document, pins, &expected.trust_receipt, now).map(Into::into)
            }
            Format::Checkpoint => FormatVerdict::of(&[], |checks| {
                let head = checks
                    .record("checkpoint_signature", Checkpoint::verify(document, &pins.log_keys()))?
                    .head();
                Some(Statement {
                    facts: object! { "tree_size": head.size, "root_hash": &head.root },
                    ..Statement::default()
                })
            }),
            Format::Signoff => signoff::verify_pinned(document, pins).map(Into::into),
            Format::Quorum => {
                quorum::verify(document, needed(&expected.quorum_policy, "quorum_policy")?, pins)
                    .map(Into::into)
            }
            Format::Resolution => {
                let action =
                    self.action_hash_or(document.get("signoff").get("context").get("action_hash"))?;
                resolution::verify(
                    document,
                    action,
                    needed(&expected.resolution, "resolution")?,
                    pins,
                    self.now,
                )
                .map(Into::into)
            }
            Format::Revocation => revocation::verify(
                document,
                self.target_of(document).as_ref(),
                pins,
                Some(self.now()?),
            )
            .map(Into::into),
            Format::ProvenanceChain => provenance::verify(
                document,
                ProvenancePins { root: pins, action: pins },
                &expected.provenance,
                self.now()?,
            )
            .map(Into::into),
            Format::EvidenceChain => self.chain(document)?,
            Format::EvidenceGraph => self.graph(document)?,
            Format::AuthorityJoin => {
                authority::verify(document.get("proof"), document.get("docs"), &expected.authority)
                    .verdict
                    .map(Into::into)
            }
            Format::DisplayAttestation => {
                display::verify(self.subject()?.action(), Some(document), pins, Needed::Signature)
                    .map(Into::into)
            }
            Format::ExecutionAttestation => execution::verify(
                document,
                self.action_hash_or(document.get("approved_action_hash"))?,
                pins,
            )
            .map(Into::into),
            Format::OutcomeAttestation => {
                let receipt = &self.subject()?.document;
                let own = expected.predicted_effects.as_ref();
                outcome::verify(receipt, document, own, pins, Some(self.now()?))
                    .verdict
                    .map(Into::into)
            }
            Format::TimeAttestation => self.time_attestation(document),
            Format::Timestamp => self.timestamp(text)?,
            Format::EvidenceRecord => {
                record::verify(document, &self.needed_digest()?, pins).map(Into::into)
            }
            Format::WitnessQuorum => self.witnesses(document),
            Format::InitiatorAttestation => initiator::validate(document).map(Into::into),
            #[cfg(feature = "tool-call")]
            Format::ToolCall => crate::evidence::tool_call::examine(document),
            #[cfg(not(feature = "tool-call"))]
            Format::ToolCall => FormatVerdict::refused(
                "implemented",
                "this build of ep-core lacks the `tool-call` feature",
            ),
            Format::Currency => self.currency(document)?,
            Format::ConsumptionProof => match &self.subject {
                Some(receipt) => consumption::check_structure_for(
                    document,
                    receipt.document.get("consumption").get("nonce"),
                ),
                None => consumption::check_structure(document),
            }
            .map(Into::into),
        })
    }

    pub(super) fn now(&self) -> Result<Timestamp, String> {
        Ok(self.now.ok_or("this format needs the present time")?)
    }

    fn subject(&self) -> Result<&ExpectedSubject, String> {
        needed(&self.subject, "about")
    }

    /// The hash of the subject's action or, if there is no subject, the hash that the document
    /// claims.
    fn action_hash_or(&self, claimed: &Json) -> Result<Digest, String> {
        let known = self.subject.as_ref().and_then(|subject| subject.statement.action_hash);
        Ok(known.or(shape::digest(claimed)).ok_or("it names no action")?)
    }

    /// The target that a revocation must name: the subject if that is a receipt or a commit, and
    /// otherwise its own.
    fn target_of(&self, revocation: &Json) -> Option<Target> {
        match self.subject.as_ref().and_then(|subject| subject.statement.depends_on.first()) {
            Some(Dependency::Target(receipt)) => Some(receipt.clone()),
            _ => Target::read(revocation),
        }
    }

    /// The digest that a time-stamp must cover: the expected one, or else the subject's.
    fn digest(&self) -> Option<Sha2Digest> {
        let subject =
            || self.subject.as_ref().map(|subject| Digest::of_json(&subject.document).into());
        self.expected.digest.clone().or_else(subject)
    }

    fn needed_digest(&self) -> Result<Sha2Digest, String> {
        needed(&self.digest(), "digest").cloned()
    }

    fn time_attestation(&self, document: &Json) -> FormatVerdict<Statement> {
        let covered = document.get("hashed").as_str().and_then(Sha2Digest::labelled);
        let covers = self.digest().is_none_or(|digest| Some(digest) == covered);
        time_attestation::verify(
            document,
            self.pins,
            &time_attestation::TimeExpectations::default(),
        )
        .and("hash_bound", |_| require(covers, "it covers another digest"))
        .map(Into::into)
    }

    fn timestamp(&self, text: &str) -> Result<FormatVerdict<Statement>, String> {
        let der = timestamp::any_base64(text).unwrap_or_default();
        #[cfg(feature = "rfc3161")]
        let der = timestamp::token_in_reply(&der).unwrap_or(der);
        Ok(timestamp::verify_der(&der, &self.needed_digest()?, self.pins).map(Into::into))
    }

    /// Verifies witness cosignatures. The document is a checkpoint with its `cosignatures`, or a
    /// single cosignature.
    fn witnesses(&self, document: &Json) -> FormatVerdict<Statement> {
        let checkpoint =
            self.subject.as_ref().map_or(document.get("checkpoint"), ExpectedSubject::checkpoint);
        let cosignatures =
            document.member("cosignatures").map_or(std::slice::from_ref(document), Json::items);
        witness::verify(checkpoint, cosignatures, self.pins, self.expected.witnesses.unwrap_or(1))
            .map(Into::into)
    }

    /// Runs a currency check. The document holds the protocol's arguments, but the time is the
    /// verifier's own.
    fn currency(&self, document: &Json) -> Result<FormatVerdict<Statement>, String> {
        let claimed = CurrencyQuery::read(document);
        let action_hash = self
            .subject
            .as_ref()
            .map_or(claimed.action_hash, |subject| subject.statement.action_hash);
        let currency = CurrencyQuery { now: Some(self.now()?), action_hash, ..claimed }.evaluate();
        Ok(FormatVerdict::of(&[], |checks| {
            let authentic = document.get("authentic_as_of_commit").is_true();
            checks.require(
                "authentic_as_of_commit",
                authentic,
                "the receipt is not said to be authentic",
            );
            checks.record("currency", currency.require_fresh())?;
            Some(Statement::default())
        }))
    }
}

pub(super) fn needed<'a, T>(expectation: &'a Option<T>, name: &str) -> Result<&'a T, String> {
    expectation.as_ref().ok_or_else(|| format!("this format needs the expectation `{name}`"))
}
