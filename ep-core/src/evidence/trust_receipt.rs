//! The trust receipt (`EP-AUTHORIZATION-RECEIPT-v1`): an action, each approver's signed context,
//! the moment of consumption, and proof that all of it is in a signed log.

use std::collections::{HashMap, HashSet};

use super::signoff::Signature;
use super::{ApproverPin, Check, Format, Pins, Report, Signer, Statement, require};
use crate::json::Object;
use crate::keys::KeyClass;
use crate::ledger::{Checkpoint, Inclusion};
use crate::merkle::{self, Path};
use crate::webauthn::RelyingParty;
use crate::{Digest, Json, Timestamp, object};

/// The most contexts, and the most signoffs, that one receipt may hold.
pub const MAX_SIGNOFFS: usize = 256;

/// Completes a receipt whose `content` is in the ledger.
pub fn issue(content: Object, inclusion: &Inclusion) -> Json {
    let log_proof = object! {
        "alg": merkle::ALGORITHM,
        "checkpoint": inclusion.checkpoint.to_json(),
        "inclusion_path": inclusion.path.to_json(),
        "leaf_hash": &merkle::leaf(&content.to_string()),
        "leaf_index": inclusion.leaf_index,
    };
    content.with("log_proof", log_proof).into()
}

pub(super) fn verify(document: &Json, pins: &Pins) -> Report {
    match TrustReceipt::read(document) {
        Ok(receipt) => receipt.verify(pins),
        Err(problem) => {
            Report::new(Format::TrustReceipt, vec![Check::new("structure", Err(problem))], None)
        }
    }
}

struct TrustReceipt<'a> {
    document: &'a Json,
    members: &'a Object,
    action: &'a Json,
    contexts: &'a [Json],
    signoffs: &'a [Json],
}

/// A signoff whose signature is good, with its context and its key.
struct Signed<'a> {
    signoff: &'a Json,
    context: &'a Json,
    pin: &'a ApproverPin,
}

impl<'a> TrustReceipt<'a> {
    fn read(document: &'a Json) -> Result<Self, String> {
        let list = |name| {
            let items = document
                .get(name)
                .as_array()
                .filter(|items| (1..=MAX_SIGNOFFS).contains(&items.len()));
            items.ok_or_else(|| format!("`{name}` is not an array of 1 to {MAX_SIGNOFFS} items"))
        };
        let members = document.as_object().ok_or("not an object")?;
        let action = document.get("action");
        require(
            action.as_object().is_some_and(|action| !action.is_empty()),
            "`action` is not a non-empty object",
        )?;
        Ok(Self {
            document,
            members,
            action,
            contexts: list("contexts")?,
            signoffs: list("signoffs")?,
        })
    }

    fn verify(&self, pins: &Pins) -> Report {
        let action_hash = Digest::of_json(self.action);
        let (signed, signatures) = self.verified_signoffs(pins);
        let approvals = Vec::from_iter(signed.iter().filter(|signed| signed.approves()));
        let checkpoint = Checkpoint::verify(self.document.get("log_proof").get("checkpoint"), pins);
        let states_hash = self.document.get("action_hash").as_parsed() == Some(action_hash);
        let checks = vec![
            Check::new(
                "action_hash",
                require(states_hash, "`action_hash` is not the digest of `action`"),
            ),
            Check::new("context_commitments", self.context_commitments(action_hash)),
            Check::new("signoff_signatures", signatures),
            Check::new("sod", self.separation_of_duties(&approvals)),
            Check::new("inclusion", self.inclusion()),
            Check::new("checkpoint_signature", checkpoint.map(drop)),
            Check::new("windows", self.windows(&signed)),
        ];
        let statement = Statement {
            approvals: approvals.iter().map(|approval| approval.signer()).collect(),
            at: self.committed_at(),
            ..Statement::about(self.action, self.document.get("receipt_id"), true)
        };
        Report::new(Format::TrustReceipt, checks, Some(statement))
    }

    fn context_commitments(&self, action_hash: Digest) -> Result<(), String> {
        let mut policies = HashSet::<Digest>::new();
        for (index, context) in self.contexts.iter().enumerate() {
            let fault = |problem| format!("contexts[{index}] {problem}");
            if context.get("action_hash").as_parsed() != Some(action_hash) {
                return Err(fault("is for another action"));
            }
            if context.get("approver").as_str().is_none_or(str::is_empty) {
                return Err(fault("names no approver"));
            }
            policies.insert(
                context
                    .get("policy_hash")
                    .as_parsed()
                    .ok_or_else(|| fault("has no policy_hash"))?,
            );
        }
        require(policies.len() == 1, "the contexts name different policies")
    }

    /// The signoffs that verify, and the first reason why one does not.
    fn verified_signoffs(&self, pins: &'a Pins) -> (Vec<Signed<'a>>, Result<(), String>) {
        let contexts =
            self.contexts.iter().map(|context| (Digest::of_json(context), context)).collect();
        let sites = pins.sites();
        let (mut signed, mut outcome) = (Vec::new(), Ok(()));
        for (index, signoff) in self.signoffs.iter().enumerate() {
            match Signed::verify(signoff, &contexts, pins, &sites) {
                Ok(verified) => signed.push(verified),
                Err(problem) => outcome = outcome.and(Err(format!("signoffs[{index}]: {problem}"))),
            }
        }
        (signed, outcome)
    }

    fn separation_of_duties(&self, approvals: &[&Signed<'_>]) -> Result<(), String> {
        let mut required = 1;
        for context in self.contexts {
            let count = match context.get("required_approvals") {
                Json::Null => Some(1),
                count => count.as_u64().filter(|count| *count >= 1),
            };
            required = required.max(count.ok_or("`required_approvals` is not a positive integer")?);
        }
        let (mut people, mut keys) = (HashSet::new(), HashSet::new());
        for Signed { context, pin, .. } in approvals {
            require(people.insert(&pin.approver_id), "one person approves twice")?;
            require(keys.insert(pin.public_key.to_string()), "one key approves twice")?;
            let initiators = [self.action, context].map(|json| json.get("initiator").as_str());
            require(
                !initiators.contains(&Some(&pin.approver_id)),
                "the initiator approves its own action",
            )?;
        }
        let found = approvals.len() as u64;
        require(found >= required, &format!("{found} of the {required} required approvals verify"))
    }

    fn inclusion(&self) -> Result<(), String> {
        let proof = self.document.get("log_proof");
        let checkpoint = proof.get("checkpoint");
        let given =
            |name| proof.member(name).filter(|json| !json.is_null() && json.as_str() != Some(""));
        let algorithm = given("alg").unwrap_or(checkpoint.get("merkle_alg"));
        require(
            algorithm.as_str() == Some(merkle::ALGORITHM),
            "`log_proof.alg` is not EP-MERKLE-v2",
        )?;
        let path =
            Path::from_json(proof.get("inclusion_path")).ok_or("`inclusion_path` is not a path")?;

        let size = checkpoint.get("tree_size").as_u64().unwrap_or(0);
        let fits = match proof.member("leaf_index") {
            Some(index) => index.as_u64().is_some_and(|index| path.fits(index, size)),
            None => !path.is_empty() || size == 1,
        };
        require(fits, "the path does not fit `leaf_index` and `tree_size`")?;

        let content = self.members.clone().without("log_proof").without("approver_key_proofs");
        let leaf = merkle::leaf(&content.to_string());
        let states_leaf = given("leaf_hash").is_none_or(|stated| stated.as_parsed() == Some(leaf));
        let reaches_root = checkpoint.get("root_hash").as_parsed() == Some(path.fold(leaf));
        require(
            states_leaf && reaches_root,
            "the receipt is not the one under the checkpoint's root",
        )
    }

    fn windows(&self, signed: &[Signed<'_>]) -> Result<(), String> {
        require(!signed.is_empty(), "no signoff verifies")?;
        let state = self.document.get("consumption").member("state");
        require(
            state.is_none_or(|state| state.as_str() == Some("COMMITTED")),
            "`consumption.state` is not COMMITTED",
        )?;
        let in_time = |signed: &Signed<'_>| in_window(signed.signed_at(), signed.context);
        require(signed.iter().all(in_time), "a `signed_at` is outside its context's window")?;
        let committed = self.contexts.iter().all(|context| in_window(self.committed_at(), context));
        require(committed, "`committed_at` is outside a context's window")
    }

    fn committed_at(&self) -> Option<Timestamp> {
        self.document.get("consumption").get("committed_at").as_parsed()
    }
}

impl<'a> Signed<'a> {
    fn verify(
        signoff: &'a Json,
        contexts: &HashMap<Digest, &'a Json>,
        pins: &'a Pins,
        sites: &[RelyingParty],
    ) -> Result<Self, String> {
        let context = signoff.get("context_hash").as_parsed().and_then(|hash| contexts.get(&hash));
        let context = *context.ok_or("`context_hash` matches no context")?;
        let pin = signoff.get("approver_key_id").as_str().and_then(|id| pins.approver_keys.get(id));
        let pin = pin.ok_or("the approver's key is not pinned")?;
        let is_theirs = !pin.approver_id.is_empty()
            && context.get("approver").as_str() == Some(&pin.approver_id);
        require(is_theirs, "the key is pinned for someone else")?;
        require(pin.compromised_at.is_none(), "the key is marked as compromised")?;
        let issued_at =
            context.get("issued_at").as_parsed::<Timestamp>().ok_or("`issued_at` is not a time")?;
        let in_date = pin.valid_from.is_none_or(|from| from <= issued_at)
            && pin.valid_to.is_none_or(|to| issued_at <= to);
        require(in_date, "the key was not valid at the time")?;

        let signed = Self { signoff, context, pin };
        let signature = Signature::from_json(signoff, signed.key_class());
        let signature = signature.ok_or("it holds no signature of the pinned key's class")?;
        signature.verify(context, &pin.public_key, sites).map_err(|error| error.to_string())?;
        Ok(signed)
    }

    fn approves(&self) -> bool {
        self.context.member("decision").is_none_or(|decision| decision.as_str() == Some("approved"))
    }

    fn key_class(&self) -> KeyClass {
        self.pin.key_class.unwrap_or(KeyClass::Terminal)
    }

    fn signed_at(&self) -> Option<Timestamp> {
        self.signoff.get("signed_at").as_parsed()
    }

    fn signer(&self) -> Signer {
        Signer {
            approver: self.pin.approver_id.clone(),
            key_class: self.key_class(),
            signed_at: self.signed_at(),
            comment: self.context.get("comment").as_parsed(),
        }
    }
}

/// Both ends must be there, and both count as inside.
fn in_window(instant: Option<Timestamp>, context: &Json) -> bool {
    let end = |name| context.get(name).as_parsed::<Timestamp>();
    matches!((end("issued_at"), instant, end("expires_at")), (Some(from), Some(at), Some(to)) if from <= at && at <= to)
}
