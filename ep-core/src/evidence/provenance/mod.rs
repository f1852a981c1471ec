//! `EP-PROVENANCE-CHAIN-v1`: traces an executed action back to a person.
//!
//! A chain has a root trust receipt, delegations that each narrow the previous one, and a second
//! trust receipt for the exact action. The outer document is unsigned, so the keys and classes that
//! it carries are never trusted.

mod scope;

use serde::Deserialize;

use self::scope::ProvenanceScope;
use super::revocation::Dependency;
use super::shape::{self, SizeLimits};
use super::trust_receipt::{self, OptionalChecks, ReceiptSignoff, TrustReceipt};
use super::verdict::{Checks, require};
use super::{FormatVerdict, Pins, Statement};
use crate::base::base64url;
use crate::base::keys::KeyClass;
use crate::{Json, Timestamp, object};

pub(super) const VERSION: &str = "EP-PROVENANCE-CHAIN-v1";
const SIZE_LIMITS: SizeLimits = SizeLimits { values: 100_000, bytes: 4 << 20 };
const MAX_LINKS: usize = 256;
const SIGNED: &[&str] = &[
    "delegation_id",
    "delegator",
    "delegatee",
    "scope",
    "max_value_usd",
    "expires_at",
    "constraints",
];
const CHECKS: &[&str] = &[
    "version",
    "root_receipt_valid",
    "root_human_signoff",
    "per_action_required",
    "action_receipt_valid",
    "action_human_signoff",
    "execution_binding",
    "chain_anchored",
    "chain_links_bound",
    "delegations_signed",
    "proof_key_bound",
    "delegations_not_expired",
    "scope_containment",
    "constraints_monotonic",
    "leaf_permits_action",
    "temporal_containment",
];

/// The pins that verify each of the two receipts. The root's pins also hold the `delegation_keys`.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs, reason = "the type's own line says it")]
pub struct ProvenancePins<'a> {
    pub root: &'a Pins,
    pub action: &'a Pins,
}

/// Options for verifying a chain. They come from the caller, never from the document.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The classes of pinned key that count as a person. Passkeys, by default.
    pub human_key_classes: Vec<KeyClass>,
    /// Accept a link that has no proof.
    pub allow_unsigned_delegations: bool,
    /// The caller's assertion that the action can be undone, so that no person has to have signed
    /// it.
    pub reversible: bool,
    /// Fail `per_action_required` without an action receipt, even if `reversible`.
    pub require_action_approval_always: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            human_key_classes: vec![KeyClass::Passkey],
            allow_unsigned_delegations: false,
            reversible: false,
            require_action_approval_always: false,
        }
    }
}

/// A valid provenance chain.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Provenance {
    /// The approval that the chain starts from.
    pub root: TrustReceipt,
    /// The approval of the action itself.
    pub action: TrustReceipt,
    /// What the last link allows. The protocol does not compare these limits with the action, so
    /// the caller must.
    pub limits: ProvenanceLimits,
    /// The ids of the links.
    pub delegation_ids: Vec<String>,
}

/// The limits at the end of a chain.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ProvenanceLimits {
    /// The agent that may act. `None` if there are no links.
    pub delegatee: Option<String>,
    /// The smallest cap in the chain, in US dollars, as decimal text.
    pub max_value_usd: Option<String>,
    /// The last link's constraints, or `null`.
    pub constraints: Json,
    /// When the last link expires.
    pub expires_at: Option<Timestamp>,
}

/// Runs every check of a chain, as of `now`.
pub fn verify(
    document: &Json,
    profiles: ProvenancePins<'_>,
    options: &Options,
    now: Timestamp,
) -> FormatVerdict<Provenance> {
    FormatVerdict::of(CHECKS, |checks| {
        let document = checks.record("chain_links_bound", document.in_profile())?;
        checks.record("chain_links_bound", SIZE_LIMITS.check(&document))?;
        checks.record("version", shape::version(&document, VERSION))?;
        let [root_json, action_json] =
            ["root_signoff", "action_approval"].map(|name| document.get(name).get("receipt"));
        let execution = document.get("execution");

        let root = checks.record("root_receipt_valid", receipt(root_json, profiles.root));
        let is_human = |receipt: &Option<TrustReceipt>| {
            receipt.iter().flat_map(TrustReceipt::approvals).any(|signed| options.is_human(signed))
        };
        checks.require("root_human_signoff", is_human(&root), "no person's key approved the root");

        let absent = action_json.is_null();
        let optional = options.reversible && !options.require_action_approval_always;
        checks.require(
            "per_action_required",
            !absent || optional,
            "there is no receipt for the action",
        );
        let action =
            if absent { Ok(None) } else { receipt(action_json, profiles.action).map(Some) };
        let action = checks.record("action_receipt_valid", action).flatten();
        let waived = absent || options.reversible && !execution.get("irreversible").is_true();
        checks.require(
            "action_human_signoff",
            waived || is_human(&action),
            "no person's key approved the action",
        );
        let executed = shape::digest(execution.get("action_hash"));
        let bound = absent
            || executed.is_some() && executed == shape::digest(action_json.get("action_hash"));
        checks.require("execution_binding", bound, "what was executed is not what was approved");

        let links =
            checks.record("chain_links_bound", sorted_links(document.get("delegation_chain")))?;
        let approved_root = |link: &&Json| {
            root.iter().flat_map(TrustReceipt::approvals).any(|signed| is_delegator(signed, link))
        };
        checks.require(
            "chain_anchored",
            links.first().is_none_or(approved_root),
            "the first delegator did not approve the root",
        );
        checks.record("delegations_signed", each(&links, |link| check_proof(link, options)));
        checks.record("proof_key_bound", each(&links, |link| check_key(link, profiles.root)));
        let in_date = |link: &Json| {
            require(expiry(link).is_some_and(|end| now <= end), "it has expired, or has no expiry")
        };
        checks.record("delegations_not_expired", each(&links, in_date));
        let (scope, limits) = check_links(root_json, &links, checks);

        let permitted = scope.permits(action_json.get("action").get("action_type"));
        checks.require(
            "leaf_permits_action",
            permitted,
            "the last scope does not permit the action",
        );
        let committed = shape::instant(action_json.get("consumption").get("committed_at"));
        let in_time = absent || committed.zip(limits.expires_at).is_some_and(|(at, end)| at <= end);
        checks.require(
            "temporal_containment",
            in_time,
            "the action was committed after the last link ended",
        );
        let delegation_ids =
            links.iter().filter_map(|link| link.get("delegation_id").as_parsed()).collect();
        Some(Provenance { root: root?, action: action?, limits, delegation_ids })
    })
}

fn receipt(document: &Json, pins: &Pins) -> Result<TrustReceipt, String> {
    let sites = pins.sites();
    require(
        sites.pins_rp_id() && sites.pins_origins(),
        "a provenance chain needs an rp_id and allowed_origins to be pinned, and checked",
    )?;
    trust_receipt::verify(document, pins, &OptionalChecks::default(), None).into_result()
}

impl Options {
    /// Whether a person made this signoff. The class that it declares is only a claim, so the
    /// pinned class must count as human too.
    fn is_human(&self, signed: &ReceiptSignoff) -> bool {
        let human = || self.human_key_classes.iter();
        human().any(|class| signed.signoff.get("key_class").is(class.letter()))
            && human().any(|class| signed.pin.key_class == Some(*class))
    }
}

fn is_delegator(signed: &ReceiptSignoff, link: &Json) -> bool {
    [signed.context.get("approver"), signed.signoff.get("approver_key_id")]
        .contains(&link.get("delegator"))
}

fn sorted_links(chain: &Json) -> Result<Vec<&Json>, String> {
    let listed =
        (chain.is_null() || chain.as_array().is_some()) && chain.items().len() <= MAX_LINKS;
    require(listed, format_args!("`delegation_chain` is not an array of up to {MAX_LINKS} links"))?;
    let sequence = |link: &Json| {
        shape::given(link.get("sequence")).map_or(Some(0.0), Json::as_f64).map(|place| place as i64)
    };
    let mut links = Vec::from_iter(chain.items());
    require(links.iter().all(|link| sequence(link).is_some()), "a `sequence` is not an integer")?;
    links.sort_by_key(|link| sequence(link));
    Ok(links)
}

/// Runs `check` on each link, and prefixes the first error with the link's index.
fn each(links: &[&Json], check: impl Fn(&Json) -> Result<(), String>) -> Result<(), String> {
    links.iter().enumerate().try_for_each(|(index, link)| check(link).map_err(in_link(index)))
}

fn in_link(index: usize) -> impl Fn(String) -> String {
    move |problem| format!("link {index}: {problem}")
}

fn check_proof(link: &Json, options: &Options) -> Result<(), String> {
    let Some(proof) = shape::given(link.get("proof")) else {
        return require(options.allow_unsigned_delegations, "it is unsigned");
    };
    let message = shape::pick(link, SIGNED).to_string();
    require(
        proof.member("algorithm").is_none_or(|algorithm| algorithm.is("Ed25519")),
        "its proof is not Ed25519",
    )?;
    require(
        proof.get("signed_payload_b64u").is(&base64url::encode(&message)),
        "its proof is not over its own members",
    )?;
    let key = proof.get("public_key").as_str().unwrap_or_default();
    require(
        shape::is_signed_by(key, message, proof.get("signature_b64u")),
        "its signature does not verify",
    )
}

fn check_key(link: &Json, pins: &Pins) -> Result<(), String> {
    let Some(proof) = shape::given(link.get("proof")) else { return Ok(()) };
    let pin = pins
        .delegation_keys
        .named(link.get("delegator"))
        .ok_or("no key is pinned for its delegator")?;
    require(proof.get("public_key").is(&pin.public_key), "its key is not its delegator's")
}

/// Checks that each link narrows the previous one, and returns the scope and limits of the last.
fn check_links<'a>(
    root: &'a Json,
    links: &[&'a Json],
    checks: &mut Checks,
) -> (ProvenanceScope<'a>, ProvenanceLimits) {
    let mut scope = ProvenanceScope(std::slice::from_ref(root.get("action").get("action_type")));
    let expires_at = root.get("contexts").items().iter().filter_map(expiry).max();
    let mut parent = ProvenanceLimits {
        delegatee: None,
        max_value_usd: None,
        constraints: Json::Null,
        expires_at,
    };
    let mut contained = Ok(());
    let mut monotonic = Ok(());
    for (index, link) in links.iter().enumerate() {
        let named =
            ["delegator", "delegatee"].iter().all(|party| shape::name(link.get(party)).is_some());
        let continues =
            |holder: &str| link.get("delegator").is(holder) && link.get("parent_ref").is(holder);
        let bound = named && parent.delegatee.as_deref().is_none_or(continues);
        checks.require(
            "chain_links_bound",
            bound,
            format_args!(
                "link {index}: it does not pass from the previous delegatee to a named one"
            ),
        );

        let cap = scope::narrowed_cap(parent.max_value_usd.as_deref(), link.get("max_value_usd"));
        let ends_in_time =
            expiry(link).zip(parent.expires_at).is_some_and(|(own, limit)| own <= limit);
        let narrows = scope
            .contains(link.get("scope"))
            .and(cap.clone())
            .and(require(ends_in_time, "it outlasts its parent"));
        contained = contained.and(narrows.map_err(in_link(index)));
        monotonic = monotonic.and(
            scope::check_constraints(&parent.constraints, link.get("constraints"))
                .map_err(in_link(index)),
        );

        scope = ProvenanceScope(link.get("scope").items());
        parent = ProvenanceLimits {
            delegatee: link.get("delegatee").as_parsed(),
            max_value_usd: cap.unwrap_or(parent.max_value_usd),
            constraints: link.get("constraints").clone(),
            expires_at: expiry(link),
        };
    }
    checks.record("scope_containment", contained);
    checks.record("constraints_monotonic", monotonic);
    (scope, parent)
}

fn expiry(json: &Json) -> Option<Timestamp> {
    shape::instant(json.get("expires_at"))
}

/// The statement authorizes only the agent at the end of the chain, and only until the last link
/// expires.
impl From<Provenance> for Statement {
    fn from(Provenance { root, action, limits, delegation_ids }: Provenance) -> Self {
        let root = Self::from(root);
        let mut action = Self::from(action);
        if limits.delegatee.is_some() && limits.delegatee != action.agent {
            action.grants = false;
            action.reason = Some("the last delegatee is not who asked".to_owned());
        }
        action.expires_at = action.expires_at.into_iter().chain(limits.expires_at).min();
        action.depends_on.extend(
            root.depends_on
                .into_iter()
                .chain(delegation_ids.into_iter().map(Dependency::Delegation)),
        );
        let root_approvers = root.approvals.into_iter().map(|signer| signer.approver);
        let facts = object! {
            "root_approved_by": Json::from_iter(root_approvers),
            "delegatee": limits.delegatee,
            "max_value_usd": limits.max_value_usd,
            "constraints": limits.constraints,
        };
        action.facts =
            facts.with_some("not_approved_by", action.facts.get("not_approved_by").cloned());
        action
    }
}
