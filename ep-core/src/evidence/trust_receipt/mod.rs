//! `EP-AUTHORIZATION-RECEIPT-v1`: the trust receipt, which carries the approvers' own signatures.
//!
//! It holds an action, each approver's signed context, the time of consumption, and proof that all
//! of this is in a signed log.
//!
//! Verification checks authenticity as of the time of commitment. A receipt stays valid after its
//! contexts expire, and whatever its `audience`.
//! [`authorizes`](super::VerificationReport::authorizes) checks those.

mod optional_checks;

use std::collections::{HashMap, HashSet};

pub use optional_checks::{
    CurrencyCheck, Mode, OptionalChecks, PriorCheckpoint, TimestampCheck, WitnessCheck,
};

use super::receipt::Trees;
use super::signature::Signature;
use super::statement::approves;
use super::verdict::require;
use super::{ApproverPin, FormatVerdict, MAX_SIGNOFFS, Pins, Statement, VerifiedApprover, shape};
use crate::base::json::Object;
use crate::evidence::webauthn::Sites;
use crate::ledger::merkle::{self, Path};
use crate::ledger::{Checkpoint, Inclusion};
use crate::{Digest, Json, Timestamp, object};

const CHECKS: &[&str] = &[
    "structure",
    "action_hash",
    "context_commitments",
    "signoff_signatures",
    "sod",
    "inclusion",
    "checkpoint_signature",
    "windows",
];

/// An authentic trust receipt.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TrustReceipt {
    /// The whole receipt, as it was verified.
    pub document: Json,
    /// The digest of its action.
    pub action_hash: Digest,
    /// Every signoff, denials included.
    pub signoffs: Vec<ReceiptSignoff>,
}

impl TrustReceipt {
    /// The signoffs that approve the action.
    pub fn approvals(&self) -> impl Iterator<Item = &ReceiptSignoff> {
        self.signoffs.iter().filter(|signed| approves(&signed.context))
    }

    /// When the approval was consumed.
    pub fn committed_at(&self) -> Option<Timestamp> {
        committed_at(&self.document)
    }
}

/// A signoff in a trust receipt, whose signature has been verified.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ReceiptSignoff {
    /// The signoff as the receipt holds it. Its `key_class` is only a claim.
    pub signoff: Json,
    /// What was signed.
    pub context: Json,
    /// The key that signed it.
    pub pin: ApproverPin,
}

/// Runs the protocol's seven checks, and the `optional` ones.
///
/// If `now` is given, nothing in the receipt may be dated later, with no allowance for clock skew.
pub fn verify(
    document: &Json,
    pins: &Pins,
    optional: &OptionalChecks,
    now: Option<Timestamp>,
) -> FormatVerdict<TrustReceipt> {
    FormatVerdict::of(CHECKS, |checks| {
        let document = checks.record("structure", document.in_profile())?;
        let check = ReceiptCheck { document: &document, pins, sites: pins.sites(), optional, now };
        checks.record("structure", check.structure())?;

        let action_hash = Digest::of_json(document.get("action"));
        let states_hash = shape::digest(document.get("action_hash")) == Some(action_hash);
        checks.require("action_hash", states_hash, "`action_hash` is not the digest of `action`");
        checks.record("context_commitments", check.context_commitments(action_hash));

        let contexts =
            check.contexts().iter().map(|context| (Digest::of_json(context), context)).collect();
        let signoffs = check.signoffs().iter().enumerate().filter_map(|(index, signoff)| {
            let signed = check.signed(signoff, &contexts);
            checks.record(
                "signoff_signatures",
                signed.map_err(|problem| format!("signoffs[{index}]: {problem}")),
            )
        });
        let signoffs = Vec::from_iter(signoffs);
        checks.record("sod", check.separation_of_duties(&signoffs));
        checks.record("inclusion", check.inclusion());
        let has_path = document.get("log_proof").get("inclusion_path").as_array().is_some();
        checks.require(
            "checkpoint_signature",
            has_path,
            "there is no `inclusion_path` to the checkpoint",
        );
        checks.record(
            "checkpoint_signature",
            Checkpoint::check_signature(check.checkpoint(), &pins.log_keys()),
        );
        checks.record("windows", check.windows(&signoffs));
        check.run_optional_checks(checks, action_hash, &signoffs);
        Some(TrustReceipt { document: document.into_owned(), action_hash, signoffs })
    })
}

/// Builds a trust receipt by adding the proof of `inclusion` to `content`, which is in the ledger.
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

/// A trust receipt, and everything that it is checked against.
struct ReceiptCheck<'a> {
    document: &'a Json,
    pins: &'a Pins,
    sites: Sites,
    optional: &'a OptionalChecks,
    now: Option<Timestamp>,
}

impl ReceiptCheck<'_> {
    fn contexts(&self) -> &[Json] {
        self.document.get("contexts").items()
    }

    fn signoffs(&self) -> &[Json] {
        self.document.get("signoffs").items()
    }

    fn checkpoint(&self) -> &Json {
        self.document.get("log_proof").get("checkpoint")
    }

    fn structure(&self) -> Result<(), String> {
        require(
            shape::has_members(self.document.get("action")),
            "`action` is not a non-empty object",
        )?;
        require(
            shape::name(self.document.get("action_hash")).is_some(),
            "`action_hash` is missing",
        )?;
        ["contexts", "signoffs"].into_iter().try_for_each(|name| {
            let fits = (1..=MAX_SIGNOFFS).contains(&self.document.get(name).items().len());
            require(fits, format_args!("`{name}` is not an array of 1 to {MAX_SIGNOFFS} items"))
        })
    }

    fn context_commitments(&self, action_hash: Digest) -> Result<(), String> {
        let mut policies = HashSet::new();
        for (index, context) in self.contexts().iter().enumerate() {
            let same_action = shape::digest(context.get("action_hash")) == Some(action_hash);
            require(same_action, format_args!("contexts[{index}] is for another action"))?;
            let named = shape::name(context.get("approver")).is_some();
            require(named, format_args!("contexts[{index}] names no approver"))?;
            let policy = shape::digest(context.get("policy_hash"));
            require(policy.is_some(), format_args!("contexts[{index}] has no policy_hash"))?;
            policies.insert(policy);
        }
        require(policies.len() == 1, "the contexts name different policies")
    }

    /// Verifies one signoff against its context and the approver's pinned key.
    fn signed(
        &self,
        signoff: &Json,
        contexts: &HashMap<Digest, &Json>,
    ) -> Result<ReceiptSignoff, String> {
        let context = shape::digest(signoff.get("context_hash"))
            .and_then(|hash| contexts.get_key_value(&hash));
        let (&context_hash, &context) = context.ok_or("`context_hash` matches no context")?;
        let key_id = signoff.get("approver_key_id").as_str().unwrap_or_default();
        let pin = self.pins.approver_key(key_id)?;
        pin.covers(context)?;
        self.check_not_future(shape::instant(context.get("issued_at")), "issued_at")?;
        self.check_not_future(shape::instant(signoff.get("signed_at")), "signed_at")?;
        if self.optional.verification_mode == Mode::Current {
            let current = self.now.is_some_and(|now| pin.is_bounded_around(now));
            require(current, "the key has no `valid_from` and `valid_to` around the present time")?;
        }
        let signature = Signature::from_json(signoff, pin.class());
        let signature = signature.ok_or("it holds no signature of the pinned key's class")?;
        let verified = signature
            .verify_digest(context_hash, &pin.public_key, &self.sites)
            .map_err(|error| error.to_string())?;
        self.optional.counter(key_id).check(verified.counter())?;
        Ok(ReceiptSignoff { signoff: signoff.clone(), context: context.clone(), pin: pin.clone() })
    }

    /// Checks that enough distinct people and keys approved, and that none of them is the
    /// initiator.
    fn separation_of_duties(&self, signoffs: &[ReceiptSignoff]) -> Result<(), String> {
        let mut required = 1;
        for context in self.contexts() {
            let count =
                shape::given(context.get("required_approvals")).map_or(Some(1), Json::as_u64);
            let count = count.filter(|count| *count >= 1);
            required = required.max(count.ok_or("`required_approvals` is not a positive integer")?);
        }
        let mut people = HashSet::new();
        let mut keys = HashSet::new();
        for ReceiptSignoff { context, pin, .. } in
            signoffs.iter().filter(|signed| approves(&signed.context))
        {
            require(people.insert(&pin.approver_id), "one person approves twice")?;
            require(keys.insert(pin.public_key.to_string()), "one key approves twice")?;
            let asked = |json: &Json| json.get("initiator").is(&pin.approver_id);
            require(
                !asked(self.document.get("action")) && !asked(context),
                "the initiator approves its own action",
            )?;
        }
        let found = people.len() as u64;
        require(
            found >= required,
            format_args!("{found} of the {required} required approvals verify"),
        )
    }

    /// Checks the Merkle path from the receipt to the checkpoint's root.
    fn inclusion(&self) -> Result<(), String> {
        let proof = self.document.get("log_proof");
        let checkpoint = self.checkpoint();
        let given = |name| shape::given(proof.get(name)).filter(|json| !json.is(""));
        let path = Path::from_json(proof.get("inclusion_path"))
            .ok_or("`inclusion_path` is not a path of at most 20 steps")?;
        let is_current = given("alg").unwrap_or(checkpoint.get("merkle_alg")).is(merkle::ALGORITHM);
        require(
            is_current || self.optional.trees() == Trees::AlsoLegacy,
            "`log_proof.alg` is not EP-MERKLE-v2",
        )?;

        let size = checkpoint.get("tree_size").as_u64().unwrap_or(0);
        let fits = match proof.member("leaf_index") {
            Some(index) if is_current || path.is_empty() => {
                index.as_u64().is_some_and(|index| path.fits(index, size))
            }
            _ => !path.is_empty() || size == 1,
        };
        require(fits, "the path does not fit `leaf_index` and `tree_size`")?;

        let content = self.document.without(&["log_proof", "approver_key_proofs"]).canonical();
        let root = if is_current {
            let leaf = merkle::leaf(&content);
            let stated =
                given("leaf_hash").is_none_or(|stated| shape::digest(stated) == Some(leaf));
            if stated { Some(path.fold(leaf)) } else { None }
        } else {
            Some(path.fold_legacy(Digest::of(content)))
        };
        let reaches_root = root.is_some() && root == shape::digest(checkpoint.get("root_hash"));
        require(reaches_root, "the receipt is not the one under the checkpoint's root")
    }

    /// Checks that the signatures and the commitment fall within the contexts' time windows.
    fn windows(&self, signoffs: &[ReceiptSignoff]) -> Result<(), String> {
        require(!signoffs.is_empty(), "no signoff verifies")?;
        let state = self.document.get("consumption").member("state");
        require(
            state.is_none_or(|state| state.is("COMMITTED")),
            "`consumption.state` is not COMMITTED",
        )?;
        let in_time = |signed: &ReceiptSignoff| in_window(signed.signed_at(), &signed.context);
        require(signoffs.iter().all(in_time), "a `signed_at` is outside its context's window")?;
        let committed_at = committed_at(self.document);
        let committed = self.contexts().iter().all(|context| in_window(committed_at, context));
        require(committed, "`committed_at` is outside a context's window")?;
        self.check_not_future(committed_at, "committed_at")
    }

    fn check_not_future(&self, instant: Option<Timestamp>, name: &str) -> Result<(), String> {
        let later = self.now.zip(instant).is_some_and(|(now, instant)| instant > now);
        require(!later, format_args!("`{name}` is after the present time"))
    }
}

impl ReceiptSignoff {
    fn signed_at(&self) -> Option<Timestamp> {
        shape::instant(self.signoff.get("signed_at"))
    }
}

fn committed_at(document: &Json) -> Option<Timestamp> {
    shape::instant(document.get("consumption").get("committed_at"))
}

/// Whether `instant` is between the context's `issued_at` and `expires_at`, inclusive. Both must be
/// present.
fn in_window(instant: Option<Timestamp>, context: &Json) -> bool {
    let end = |name| shape::instant(context.get(name));
    let (Some(from), Some(at), Some(to)) = (end("issued_at"), instant, end("expires_at")) else {
        return false;
    };
    (from..=to).contains(&at)
}

impl From<TrustReceipt> for Statement {
    fn from(receipt: TrustReceipt) -> Self {
        let signer = |signed: &ReceiptSignoff| VerifiedApprover {
            signed_at: signed.signed_at(),
            ..VerifiedApprover::of(&signed.context, &signed.pin.public_key, signed.pin.class())
        };
        let contexts = receipt.document.get("contexts").items();
        let dissent = receipt.signoffs.iter().filter(|signed| !approves(&signed.context));
        let dissent = Json::from_iter(dissent.map(|signed| &signed.pin.approver_id));
        let statement = Self {
            id: receipt.document.get("receipt_id").as_parsed(),
            grants: true,
            action_hash: Some(receipt.action_hash),
            approvals: receipt.approvals().map(signer).collect(),
            at: receipt.committed_at(),
            policy_hash: contexts
                .first()
                .and_then(|context| shape::digest(context.get("policy_hash"))),
            facts: object! {}.with_some(
                "not_approved_by",
                Some(dissent).filter(|people| !people.items().is_empty()),
            ),
            ..Self::default()
        };
        statement.about(receipt.document.get("action")).within(contexts).revocable()
    }
}
