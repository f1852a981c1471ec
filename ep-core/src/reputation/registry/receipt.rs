//! The life cycle of a behavioural receipt, from submission to confirmation.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Entity, forbidden, invalid, to_entry, wrong_state};
use crate::base::Problem;
use crate::base::json::{Exact, Object};
use crate::reputation::registry::messages::{
    BilateralStatus, ListedReceipt, ReceiptStub, SubmitReceipt,
};
use crate::reputation::{Behavior, Domain, Observation, Signals, SubmitterStatus, Tier};
use crate::{AgentName, Digest, InputError, Json, ReceiptId, Timestamp, object};

const CONFIRM_WITHIN: Duration = Duration::from_hours(48);
const SIGNATURE_MEMBERS: [&str; 5] =
    ["public_key", "signature", "signature_input_digest", "signature_v2", "signature_version"];

/// A submitted receipt that has at least one rating. Only [`Submission::of`] makes one.
#[derive(Debug, Clone)]
pub struct Submission {
    request: SubmitReceipt,
    signals: Signals,
    composite: f64,
}

/// A stored behavioural receipt. Its serde form is the stored format. The submitted data is in its
/// ledger entry.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BehaviorReceipt {
    /// The receipt's id.
    pub id: ReceiptId,
    /// The entity that the receipt is about.
    pub subject: AgentName,
    /// The index of its ledger entry.
    pub entry: u64,
    /// The leaf hash of that entry. It covers the submitted data, the time, the tier and the link
    /// to the previous receipt.
    pub hash: Digest,
    /// What the scorer reads.
    pub observation: Observation,
    /// The number of rulings in force that reverse the receipt.
    pub reversals: u64,
    /// The hash of what was submitted, unless that was erased.
    content: Option<Digest>,
    bilateral: Option<BilateralStatus>,
}

impl Submission {
    /// Runs the checks that need no stored data, and computes the ratings.
    pub fn of(request: SubmitReceipt) -> Result<Self, Problem> {
        let claims = request.claims.as_ref().map_or(&Json::Null, |claims| claims.json());
        let signals = request.ratings().with_facts(request.agent_behavior, claims);
        let composite = signals.composite().ok_or_else(|| {
            let detail = "a receipt needs agent_behavior, a rating, or a claim that gives one";
            Problem::new(400, "missing_signal", detail)
        })?;
        Ok(Self { request, signals, composite })
    }

    /// The original request.
    pub fn request(&self) -> &SubmitReceipt {
        &self.request
    }

    /// Builds the scorer's view of the receipt, with the tier that its signature earns and no graph
    /// discount yet.
    pub fn observe(
        &self,
        submitter: &Entity,
        submitter_status: SubmitterStatus,
        now: Timestamp,
    ) -> Result<Observation, Problem> {
        Ok(Observation {
            submitter: submitter.name.clone(),
            submitter_status,
            at: now,
            graph_weight: 1.0,
            tier: self.tier(submitter)?,
            behavior: self.request.agent_behavior,
            signals: self.signals,
            composite: self.composite,
            context: self.request.context.as_ref().map(|context| Exact(context.json().clone())),
            open_disputes: 0,
        })
    }

    /// Builds the ledger entry, which links to the newest receipt about `subject`.
    pub fn to_entry(
        &self,
        id: &ReceiptId,
        subject: &Entity,
        observation: &Observation,
    ) -> Result<Object, InputError> {
        let previous = subject
            .tally
            .newest
            .as_ref()
            .map(|(id, hash)| object! { "hash": hash.bare(), "id": id });
        let entry = object! {
            "entity_id": &subject.name,
            "id": id,
            "provenance_tier": observation.tier.to_string(),
            "submission": to_entry(&self.request)?.without("entity_id").without("provenance_tier"),
            "submitted_by": &observation.submitter,
        };
        Ok(entry.with_some("follows", previous))
    }

    /// Builds the stored receipt, from the index and the hash of its ledger entry.
    pub fn stored(
        &self,
        id: ReceiptId,
        subject: AgentName,
        observation: Observation,
        entry: u64,
        hash: Digest,
    ) -> BehaviorReceipt {
        let bilateral = (self.request.request_bilateral == Some(true))
            .then_some(BilateralStatus::PendingConfirmation);
        BehaviorReceipt {
            id,
            subject,
            entry,
            hash,
            observation,
            reversals: 0,
            content: Some(self.content_hash()),
            bilateral,
        }
    }

    /// Checks that this repeats the content of `earlier`, which has the same `transaction_ref`.
    pub fn require_same_as(&self, earlier: &BehaviorReceipt) -> Result<(), Problem> {
        let Some(content) = earlier.content else {
            let detail =
                format!("transaction_ref: {} has this reference, and was erased", earlier.id);
            return Err(
                Problem::new(409, "receipt_conflict", detail).with("receipt_id", &earlier.id)
            );
        };
        if content != self.content_hash() {
            let detail = format!(
                "transaction_ref: {} has this reference and other content. To correct it, file a dispute",
                earlier.id
            );
            return Err(
                Problem::new(409, "receipt_conflict", detail).with("receipt_id", &earlier.id)
            );
        }
        Ok(())
    }

    fn content_hash(&self) -> Digest {
        let whole = to_entry(&self.request).unwrap_or_default();
        Digest::of_json(&whole.without("entity_id").without("provenance_tier").into())
    }

    /// The tier that the submission earns. Evidence may hold an unrelated `signature`, so a bad one
    /// is an error only if the signed tier was requested.
    fn tier(&self, submitter: &Entity) -> Result<Tier, Problem> {
        let signature = self
            .request
            .evidence
            .as_ref()
            .and_then(|evidence| evidence.json().get("signature").as_str());
        let signature =
            signature.map(|text| text.trim_end_matches('=').replace('+', "-").replace('/', "_"));
        let is_signed =
            submitter.public_key.as_ref().zip(signature).is_some_and(|(key, signature)| {
                key.verifies_ed25519(&Digest::of_json(&self.request.to_be_signed()).0, &signature)
            });
        match self.request.provenance_tier {
            _ if is_signed => Ok(Tier::IdentifiedSigned),
            Some(Tier::IdentifiedSigned) => Err(invalid(
                "evidence",
                "its `signature` is not that of the submitter's registered key",
            )),
            _ => Ok(Tier::SelfAttested),
        }
    }
}

impl SubmitReceipt {
    /// The submitter signs the SHA-256 of this, and puts the signature in `evidence.signature`.
    pub fn to_be_signed(&self) -> Json {
        let whole = Json::from_serialize(self).unwrap_or(Json::Null);
        let evidence =
            self.evidence.as_ref().map(|evidence| evidence.json().without(&SIGNATURE_MEMBERS));
        let signed = object! {
            "evidence": evidence.unwrap_or(object! {}.into()),
            "request_bilateral": self.request_bilateral.unwrap_or_default(),
            "signals": Json::from_serialize(&self.ratings()).ok(),
            "target_entity_ref": &self.entity_id,
            "type": "EP-IDENTIFIED-RECEIPT-SUBMISSION-v1",
        };
        let as_sent =
            ["agent_behavior", "claims", "context", "transaction_ref", "transaction_type"];
        as_sent
            .into_iter()
            .fold(signed, |signed, name| signed.with(name, whole.get(name).clone()))
            .into()
    }

    /// Converts an item of an [`AutoSubmit`](crate::reputation::registry::messages::AutoSubmit)
    /// into an item of an ordinary batch.
    pub fn from_automatic(item: &Json) -> Json {
        const BOOKKEEPING: [&str; 5] =
            ["auto_generated", "counterparty_id", "generated_at", "outcome", "provenance"];
        let behavior = match item.get("outcome") {
            outcome if outcome.get("completed").is_true() => Some(Behavior::Completed),
            outcome => outcome.get("error_occurred").is_true().then_some(Behavior::Abandoned),
        };
        let defaults = object! { "transaction_type": "service" }
            .with_some("agent_behavior", behavior.map(|kind| kind.to_string()));
        item.without(&BOOKKEEPING)
            .as_object()
            .map_or(Json::Null, |given| defaults.with_all(given).into())
    }

    fn ratings(&self) -> Signals {
        Signals {
            delivery_accuracy: self.delivery_accuracy.map(Into::into),
            product_accuracy: self.product_accuracy.map(Into::into),
            price_integrity: self.price_integrity.map(Into::into),
            return_processing: self.return_processing.map(Into::into),
            agent_satisfaction: self.agent_satisfaction.map(Into::into),
        }
    }
}

impl BehaviorReceipt {
    /// Whether `name` is the receipt's subject or submitter.
    pub fn concerns(&self, name: &AgentName) -> bool {
        [&self.subject, &self.observation.submitter].contains(&name)
    }

    /// The state of the subject's confirmation. `None` if none was requested.
    pub fn bilateral_status(&self, now: Timestamp) -> Option<BilateralStatus> {
        let is_late = now.since(self.observation.at) > CONFIRM_WITHIN;
        self.bilateral.map(|status| match status {
            BilateralStatus::PendingConfirmation if is_late => BilateralStatus::Expired,
            status => status,
        })
    }

    /// Records the subject's answer. Only a confirmation changes the receipt's weight.
    pub fn answer(
        &mut self,
        by: &AgentName,
        confirms: bool,
        now: Timestamp,
    ) -> Result<BilateralStatus, Problem> {
        match self.bilateral_status(now) {
            _ if *by != self.subject => Err(forbidden("only a receipt's subject can confirm it")),
            Some(BilateralStatus::PendingConfirmation) if confirms => {
                self.observation.tier = Tier::Bilateral;
                Ok(*self.bilateral.insert(BilateralStatus::Confirmed))
            }
            Some(BilateralStatus::PendingConfirmation) => {
                Ok(*self.bilateral.insert(BilateralStatus::Disputed))
            }
            Some(BilateralStatus::Expired) => {
                Err(Problem::new(410, "too_late", "its 48 hours have passed"))
            }
            Some(status) => Err(wrong_state("receipt", status)),
            None => {
                Err(Problem::new(409, "invalid_state", "this receipt asked for no confirmation"))
            }
        }
    }

    /// Erases the receipt's context, except for its domain, and the hash of its content. The
    /// receipt still counts, since only a dispute can reverse one.
    pub fn erase(&mut self) {
        let context = self.observation.context.take();
        let domain = context.and_then(|context| context.0.get("task_type").as_parsed::<Domain>());
        self.observation.context =
            domain.map(|domain| Exact(object! { "task_type": domain.to_string() }.into()));
        self.content = None;
    }

    /// A short summary of the receipt.
    pub fn stub(&self) -> ReceiptStub {
        ReceiptStub {
            receipt_id: self.id.clone(),
            receipt_hash: self.hash.bare(),
            composite_score: Some(self.observation.composite),
            provenance_tier: Some(self.observation.tier),
            created_at: self.observation.at,
        }
    }

    /// The receipt's row in its subject's list.
    pub fn listed(self, now: Timestamp) -> ListedReceipt {
        ListedReceipt {
            bilateral_status: self.bilateral_status(now),
            receipt_id: self.id,
            submitted_by: self.observation.submitter,
            created_at: self.observation.at,
            agent_behavior: self.observation.behavior,
            composite_score: self.observation.composite,
            provenance_tier: self.observation.tier,
            reversed: self.reversals > 0,
        }
    }
}
