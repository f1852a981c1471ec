//! Verifies evidence chains and graphs, whose parts are documents of the other formats.

use super::Verifier;
use super::dispatch::needed;
use crate::evidence::graph::{self, Facts, GraphApproval, GraphStanding};
use crate::evidence::verdict::require;
use crate::evidence::{Evidence, Format, FormatVerdict, Statement, chain, shape};
use crate::{Digest, Json, object};

impl Verifier<'_> {
    /// Verifies an evidence chain. A component of a custom type counts only if it authorizes the
    /// action by itself.
    ///
    /// The chain is checked against its own action. `VerificationReport::authorizes` compares that
    /// with the caller's.
    pub(super) fn chain(&self, document: &Json) -> Result<FormatVerdict<Statement>, String> {
        let action = document.get("action").digest().unwrap_or(Digest::of([]));
        let authorizing_part = |kind: &str, evidence: &Json| {
            self.part(kind, evidence).filter(|statement| statement.grants)
        };
        let verdict = chain::verify(
            document,
            action,
            needed(&self.expected.chain, "chain")?,
            Some(self.now()?),
            authorizing_part,
        );
        let compromised = self.pins.personal_keys().filter(|(_, pin)| pin.compromised_at.is_some());
        let compromised = Vec::from_iter(compromised.map(|(_, pin)| pin.public_key.id()));
        let verdict = verdict.and("keys_not_compromised", |chain| {
            let mut signers = chain
                .components
                .iter()
                .flat_map(|part| &part.counted)
                .flat_map(|statement| &statement.approvals);
            require(
                !signers.any(|signer| compromised.contains(&signer.key_id)),
                "the pins mark a signer's key as compromised",
            )
        });
        Ok(verdict.map(Into::into))
    }

    /// Verifies an evidence graph. An admissible graph is only a record: it authorizes nothing,
    /// although the receipts in it may.
    pub(super) fn graph(&self, document: &Json) -> Result<FormatVerdict<Statement>, String> {
        let policy = needed(&self.expected.graph_policy, "graph_policy")?;
        let now = self.now()?;
        let mut whole = Statement {
            action_hash: shape::loose_digest(document.get("action_digest")),
            ..Statement::default()
        };
        let verify = |kind: &str, artifact: &Json| {
            let statement = self.part(kind, artifact)?;
            let facts = facts_of(&statement, artifact, self.expected.types.get(kind)?);
            // The graph's own action digest is unsigned, so keep it only if every node agrees with
            // it.
            whole.action_hash =
                whole.action_hash.filter(|claimed| statement.action_hash == Some(*claimed));
            whole.signed_by.extend(
                statement
                    .signed_by
                    .into_iter()
                    .chain(statement.approvals.into_iter().map(|signer| signer.approver)),
            );
            Some(facts)
        };
        let resolve = |_: &str| {
            self.subject.as_ref().map(|receipt| approval_of(&receipt.document, &receipt.statement))
        };
        let assessment = graph::assess(document, policy, now, verify, Some(&resolve));
        Ok(FormatVerdict::of(&[], |checks| {
            checks.require(
                "admissible",
                assessment.standing == GraphStanding::Admissible,
                assessment.reasons.join("; "),
            );
            Some(Statement { facts: object! { "standing": assessment.standing.name() }, ..whole })
        }))
    }

    /// Verifies one part, in the format that the caller maps its type to. The type label is
    /// untrusted, because the presenter chose it.
    fn part(&self, kind: &str, document: &Json) -> Option<Statement> {
        let format = *self.expected.types.get(kind)?;
        if !format.is_signed() || matches!(format, Format::EvidenceChain | Format::EvidenceGraph) {
            return None;
        }
        let evidence = Evidence::from_json(document.clone()).ok()?;
        if evidence.format != format {
            return None;
        }
        self.check_revocations(self.examine(&evidence, &mut &*self.pins).ok()?).into_result().ok()
    }
}

fn facts_of(statement: &Statement, artifact: &Json, format: &Format) -> Facts {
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
        || may_grant && !statement.grants
        || denies;
    let attested = |name| match format {
        Format::OutcomeAttestation => artifact.get(name).as_parsed(),
        _ => None,
    };
    Facts {
        action_digest: statement.action_hash.map(|digest| digest.to_string()),
        issued_at: statement.at,
        outcome: refuses.then(|| "refused".to_owned()),
        receipt_id: statement.id.clone(),
        receipt_digest: attested("receipt_digest"),
        consumption_nonce: attested("consumption_nonce"),
        observed_effect_digest: attested("observed_effects_digest"),
        observed_effects: statement.facts.get("observed_effects").cloned(),
        ..Facts::default()
    }
}

fn approval_of(receipt: &Json, statement: &Statement) -> GraphApproval {
    let action = receipt.get("action");
    GraphApproval {
        receipt_id: statement.id.clone(),
        action_digest: statement.action_hash.map(|digest| digest.to_string()),
        receipt_digest: receipt.digest().map(|digest| digest.to_string()),
        consumption_nonce: receipt.get("consumption").get("nonce").as_parsed(),
        committed_effect_digest: None,
        predicted_effects: action.member("predicted_effects").cloned(),
        predicted_effects_digest: action.get("predicted_effects_digest").as_parsed(),
    }
}
