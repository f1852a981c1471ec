//! Chains and graphs, whose parts are documents of the other formats.

use super::Verifier;
use super::dispatch::needed;
use crate::evidence::graph::{self, Approval, Facts, Standing};
use crate::evidence::verdict::require;
use crate::evidence::{Evidence, Format, Statement, Verdict, chain, shape};
use crate::{Digest, Json, object};

impl Verifier<'_> {
    /// A part of a further type counts only if it is itself leave to act. The chain's own action
    /// stands in for the caller's until the second question.
    pub(super) fn chain(&self, document: &Json) -> Result<Verdict<Statement>, String> {
        let action = document.get("action").digest().unwrap_or(Digest::of([]));
        let leave =
            |kind: &str, evidence: &Json| self.part(kind, evidence).filter(|says| says.grants);
        let verdict = chain::verify(
            document,
            action,
            needed(&self.expected.chain, "chain")?,
            Some(self.now()?),
            leave,
        );
        let stolen = self.pins.approver_keys.values().filter(|pin| pin.compromised_at.is_some());
        let stolen = Vec::from_iter(stolen.map(|pin| pin.public_key.id()));
        let verdict = verdict.and("keys_not_compromised", |chain| {
            let mut signers = chain
                .components
                .iter()
                .flat_map(|part| &part.counted)
                .flat_map(|says| &says.approvals);
            require(
                !signers.any(|signer| stolen.contains(&signer.key_id)),
                "the pins mark a signer's key as compromised",
            )
        });
        Ok(verdict.map(Into::into))
    }

    /// An admissible graph is a record. Whether an action may go ahead is for its receipts to say.
    pub(super) fn graph(&self, document: &Json) -> Result<Verdict<Statement>, String> {
        let (policy, now) = (needed(&self.expected.graph_policy, "graph_policy")?, self.now()?);
        let mut whole = Statement {
            action_hash: shape::loose_digest(document.get("action_digest")),
            ..Statement::default()
        };
        let verify = |kind: &str, artifact: &Json| {
            let says = self.part(kind, artifact)?;
            let facts = facts_of(&says, artifact, self.expected.types.get(kind)?);
            // The graph's own digest is unsigned, so it stands only if every node bears it out.
            whole.action_hash =
                whole.action_hash.filter(|claimed| says.action_hash == Some(*claimed));
            whole.signed_by.extend(
                says.signed_by
                    .into_iter()
                    .chain(says.approvals.into_iter().map(|signer| signer.approver)),
            );
            Some(facts)
        };
        let resolve = |_: &str| {
            self.subject.as_ref().map(|receipt| approval_of(&receipt.document, &receipt.statement))
        };
        let assessment = graph::assess(document, policy, now, verify, Some(&resolve));
        Ok(Verdict::of(&[], |checks| {
            checks.require(
                "admissible",
                assessment.standing == Standing::Admissible,
                assessment.reasons.join("; "),
            );
            Some(Statement { facts: object! { "standing": assessment.standing.name() }, ..whole })
        }))
    }

    /// What a part says, if it is authentic in the format that the caller ties its type to. The
    /// type alone is the presenter's word.
    fn part(&self, kind: &str, document: &Json) -> Option<Statement> {
        let format = *self.expected.types.get(kind)?;
        let simple =
            format.is_signed() && !matches!(format, Format::EvidenceChain | Format::EvidenceGraph);
        let evidence = Evidence::from_json(document.clone())
            .ok()
            .filter(|evidence| simple && evidence.format == format)?;
        self.unless_revoked(self.examine(&evidence, &mut &*self.pins).ok()?).into_result().ok()
    }
}

fn facts_of(says: &Statement, artifact: &Json, format: &Format) -> Facts {
    let may_grant = matches!(
        format,
        Format::Receipt
            | Format::Jws
            | Format::Commit
            | Format::Resolution
            | Format::ProvenanceChain
    );
    let denies = *format == Format::Signoff
        && !crate::evidence::statement::approves(artifact.get("context"));
    let refuses = matches!(format, Format::Refusal | Format::Revocation)
        || may_grant && !says.grants
        || denies;
    let attested =
        |name| artifact.get(name).as_parsed().filter(|_| *format == Format::OutcomeAttestation);
    Facts {
        action_digest: says.action_hash.map(|digest| digest.to_string()),
        issued_at: says.at,
        outcome: refuses.then(|| "refused".to_owned()),
        receipt_id: says.id.clone(),
        receipt_digest: attested("receipt_digest"),
        consumption_nonce: attested("consumption_nonce"),
        observed_effect_digest: attested("observed_effects_digest"),
        observed_effects: says.facts.get("observed_effects").cloned(),
        ..Facts::default()
    }
}

fn approval_of(receipt: &Json, says: &Statement) -> Approval {
    let action = receipt.get("action");
    Approval {
        receipt_id: says.id.clone(),
        action_digest: says.action_hash.map(|digest| digest.to_string()),
        receipt_digest: receipt.digest().map(|digest| digest.to_string()),
        consumption_nonce: receipt.get("consumption").get("nonce").as_parsed(),
        committed_effect_digest: None,
        predicted_effects: action.member("predicted_effects").cloned(),
        predicted_effects_digest: action.get("predicted_effects_digest").as_parsed(),
    }
}
