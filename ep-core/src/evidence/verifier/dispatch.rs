//! Hands each format what it needs from the pins, the expectations and the subject.

use super::Verifier;
use super::subject::Subject;
use crate::evidence::currency::Inquiry;
use crate::evidence::display::Needed;
use crate::evidence::notice::Notice;
use crate::evidence::provenance::Profiles;
use crate::evidence::receipt::Issuers;
use crate::evidence::revocation::{Footing, Target};
use crate::evidence::verdict::require;
use crate::evidence::{
    Evidence, Format, Statement, Verdict, authority, commit, consumption, display, execution,
    initiator, jws, outcome, provenance, quorum, receipt, record, registry, resolution, revocation,
    shape, signoff, time_attestation, timestamp, trust_receipt, witness,
};
use crate::ledger::Checkpoint;
use crate::{Digest, Json, Sha2Digest, Timestamp, object};

impl Verifier<'_> {
    /// An error names what the format needs from the caller, and was not given.
    pub(super) fn examine(
        &self,
        evidence: &Evidence,
        issuers: &mut impl Issuers,
    ) -> Result<Verdict<Statement>, String> {
        let (document, pins, expected) = (&evidence.document, self.pins, self.expected);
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
                // A clock that is a moment behind the gate's must not make a new receipt a forgery.
                let now = self.now.filter(|_| expected.trust_receipt.need_the_time());
                trust_receipt::verify(document, pins, &expected.trust_receipt, now).map(Into::into)
            }
            Format::Checkpoint => Verdict::of(&[], |checks| {
                let head = checks
                    .note("checkpoint_signature", Checkpoint::verify(document, &pins.log_keys()))?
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
                Profiles { root: pins, action: pins },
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
                let (receipt, own) =
                    (&self.subject()?.document, expected.predicted_effects.as_ref());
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
            Format::ToolCall => Verdict::refused(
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

    fn subject(&self) -> Result<&Subject, String> {
        needed(&self.subject, "about")
    }

    /// With no subject, a document is judged as a statement about the action that it names.
    fn action_hash_or(&self, claimed: &Json) -> Result<Digest, String> {
        let known = self.subject.as_ref().and_then(|subject| subject.statement.action_hash);
        Ok(known.or(shape::digest(claimed)).ok_or("it names no action")?)
    }

    fn target_of(&self, revocation: &Json) -> Option<Target> {
        match self.subject.as_ref().and_then(|subject| subject.statement.rests_on.first()) {
            Some(Footing::Target(receipt)) => Some(receipt.clone()),
            _ => Target::read(revocation),
        }
    }

    fn digest(&self) -> Option<Sha2Digest> {
        let subject =
            || self.subject.as_ref().map(|subject| Digest::of_json(&subject.document).into());
        self.expected.digest.clone().or_else(subject)
    }

    fn needed_digest(&self) -> Result<Sha2Digest, String> {
        needed(&self.digest(), "digest").cloned()
    }

    fn time_attestation(&self, document: &Json) -> Verdict<Statement> {
        let covered = document.get("hashed").as_str().and_then(Sha2Digest::labelled);
        let covers = self.digest().is_none_or(|digest| Some(digest) == covered);
        time_attestation::verify(document, self.pins, &time_attestation::Expected::default())
            .and("hash_bound", |_| require(covers, "it covers another digest"))
            .map(Into::into)
    }

    fn timestamp(&self, text: &str) -> Result<Verdict<Statement>, String> {
        let der = timestamp::any_base64(text).unwrap_or_default();
        #[cfg(feature = "rfc3161")]
        let der = timestamp::token_in_reply(&der).unwrap_or(der);
        Ok(timestamp::verify_der(&der, &self.needed_digest()?, self.pins).map(Into::into))
    }

    /// The document is a checkpoint with its `cosignatures`, or one cosignature by itself.
    fn witnesses(&self, document: &Json) -> Verdict<Statement> {
        let checkpoint =
            self.subject.as_ref().map_or(document.get("checkpoint"), Subject::checkpoint);
        let cosignatures =
            document.member("cosignatures").map_or(std::slice::from_ref(document), Json::items);
        witness::verify(checkpoint, cosignatures, self.pins, self.expected.witnesses.unwrap_or(1))
            .map(Into::into)
    }

    /// The document holds the protocol's arguments, except that the time is the verifier's own.
    fn currency(&self, document: &Json) -> Result<Verdict<Statement>, String> {
        let claimed = Inquiry::read(document);
        let action_hash = self
            .subject
            .as_ref()
            .map_or(claimed.action_hash, |subject| subject.statement.action_hash);
        let currency = Inquiry { now: Some(self.now()?), action_hash, ..claimed }.evaluate();
        Ok(Verdict::of(&[], |checks| {
            let authentic = document.get("authentic_as_of_commit").is_true();
            checks.require(
                "authentic_as_of_commit",
                authentic,
                "the receipt is not said to be authentic",
            );
            checks.note("currency", currency.require_fresh()).map(|()| Statement::default())
        }))
    }
}

pub(super) fn needed<'a, T>(expectation: &'a Option<T>, name: &str) -> Result<&'a T, String> {
    expectation.as_ref().ok_or_else(|| format!("this format needs the expectation `{name}`"))
}
