//! Verifies the delegation that a receipt was issued under.
//!
//! It checks the grant that approvers signed, that each sub-delegation only narrows its parent, and
//! that the action is within the last one's limits.

use serde::Deserialize;

use super::revocation::Dependency;
use super::trust_receipt::{self, OptionalChecks};
use super::verdict::{Checks, require};
use super::{Pins, Statement, VerifiedApprover, shape};
use crate::base::action::BoundAction;
use crate::base::grant::{Amount, Grant, Limits, MAX_DEPTH};
use crate::{AgentName, DelegationId, Digest, Json, Timestamp};

/// The delegation that an authentic receipt was issued under.
#[derive(Debug, Clone, serde::Serialize)]
#[non_exhaustive]
pub struct Delegated {
    /// The delegation ids, from the root to the one that was used.
    pub chain: Vec<DelegationId>,
    /// The people who signed the root delegation, if any did. They did not see this action.
    pub granted_by: Vec<VerifiedApprover>,
    /// The limits of the delegation that was used. They are within those of all its ancestors.
    pub limits: Limits,
    #[serde(skip)]
    pub(super) depends_on: Vec<Dependency>,
}

/// One delegation in the chain. `by` is the agent that made it, and `agent` is its holder.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DelegationLink {
    id: DelegationId,
    by: Option<AgentName>,
    agent: AgentName,
    limits: Limits,
}

/// Checks a `receipt` whose claim has an `ep_delegation`. That member holds the hashes of the
/// receipt's `grant` and `links`.
pub(super) fn examine(receipt: &Json, pins: &Pins, checks: &mut Checks) -> Option<Delegated> {
    let payload = receipt.get("payload");
    let claimed = payload.get("claim").get("ep_delegation");
    let grant = match shape::given(claimed.get("grant")) {
        Some(named) => {
            Some(checks.record("grant", signed_root(receipt.get("grant"), named, pins))?)
        }
        None => None,
    };
    let (root, signed) = grant.unzip();
    let signed: Statement = signed.unwrap_or_default();
    let links = checks.record("delegation_chain", chain(root, receipt.get("links"), claimed))?;
    let leaf = links.last()?;
    checks.record("within_delegation", within(leaf, payload, signed.at))?;

    let is_holder = |signer: &&VerifiedApprover| {
        links.iter().any(|link| link.agent.as_str().eq_ignore_ascii_case(&signer.approver))
    };
    let found = signed.approvals.iter().filter(|signer| !is_holder(signer)).count() as u64;
    let needed = claimed.get("grant").get("required_approvals").as_u64().unwrap_or_default();
    checks.require(
        "within_delegation",
        found >= needed,
        format_args!("the action needed {needed} people, and {found} signed the grant"),
    )?;

    let limits = leaf.limits.clone();
    if limits.uses.is_some() || limits.budget().is_some() {
        let problem = "only an audit of the ledger proves the total spent and used: `ep log verify FILE --pins PINS`";
        checks.advise("delegation_total", false, problem);
    }
    if !limits.conditions.is_empty() {
        checks.advise("delegation_condition", false, "that it held is the issuer's word");
    }
    let chain = Vec::from_iter(links.into_iter().map(|link| link.id));
    let revocable = chain.iter().map(|id| Dependency::Delegation(id.to_string()));
    let depends_on = revocable.chain(signed.depends_on).collect();
    Some(Delegated { chain, granted_by: signed.approvals, limits, depends_on })
}

/// Verifies the trust receipt of the root grant, and that it is the one `named` in the claim.
fn signed_root(
    document: &Json,
    named: &Json,
    pins: &Pins,
) -> Result<(DelegationLink, Statement), String> {
    require(!document.is_null(), "the signed grant that it names is not with it")?;
    require(!pins.approver_keys.is_empty(), "its grant needs the approvers' keys, so give pins")?;
    let signed =
        trust_receipt::verify(document, pins, &OptionalChecks::default(), None).into_result();
    let signed =
        Statement::from(signed.map_err(|problem| format!("it is not authentic: {problem}"))?);
    let is_guest = |signer: &VerifiedApprover| signer.approver.starts_with(crate::GuestId::PREFIX);
    require(!signed.approvals.iter().any(is_guest), "a guest cannot sign a grant")?;
    let is_named = signed.action_hash.is_some()
        && signed.action_hash == shape::digest(named.get("action_hash"));
    require(signed.grants && is_named, "it is not the grant that the receipt names")?;
    let grant =
        Grant::asked_by(signed.action.as_deref().unwrap_or_default(), signed.parameters.as_ref());
    let request = document.get("action").get("request_id").as_parsed();
    let (Grant { agent, limits }, request) =
        grant.zip(request).ok_or("what was signed is not a grant")?;
    Ok((DelegationLink { id: DelegationId::granted_by(&request), by: None, agent, limits }, signed))
}

/// Builds the chain from `root` and the `later` links, checking that each narrows its parent.
fn chain(
    root: Option<DelegationLink>,
    later: &Json,
    claimed: &Json,
) -> Result<Vec<DelegationLink>, String> {
    let named = claimed.get("links").items().iter().map(shape::digest);
    require(
        named.eq(later.items().iter().map(|link| Some(Digest::of_json(link)))),
        "the links that it names are not with it",
    )?;
    let later = later
        .items()
        .iter()
        .map(Json::to_typed::<DelegationLink>)
        .collect::<Result<Vec<_>, _>>()
        .map_err(|_| "its links are unreadable")?;
    let links = Vec::from_iter(root.into_iter().chain(later));
    require(
        links.len() <= MAX_DEPTH,
        format_args!("it is more than {MAX_DEPTH} delegations long"),
    )?;
    for [parent, child] in links.array_windows() {
        let id = &child.id;
        require(
            child.by.as_ref() == Some(&parent.agent),
            format_args!("{id} was not made by the holder of its parent"),
        )?;
        if let Some(limit) = child.limits.wider_than(&parent.limits) {
            return Err(format!("the `{limit}` of {id} goes beyond its parent's"));
        }
    }
    let ends_there = links.last().is_some_and(|leaf| claimed.get("id").is(leaf.id.as_str()));
    require(ends_there, "it does not end at the delegation that was used")?;
    Ok(links)
}

/// Checks that the receipt's action is within the limits of the last delegation.
fn within(
    leaf: &DelegationLink,
    payload: &Json,
    granted_at: Option<Timestamp>,
) -> Result<(), String> {
    let claim = payload.get("claim");
    let action =
        BoundAction::from_json(claim.get("canonical_action")).ok_or("the action is unreadable")?;
    let at =
        shape::instant(payload.get("authorization").get("consumed_at")).ok_or("it has no time")?;
    require(action.agent == leaf.agent, "the action is not its holder's")?;
    require(granted_at.is_none_or(|granted| granted <= at), "the action came before the grant")?;
    let booked = claim.get("ep_delegation").get("amount").as_parsed::<Amount>();
    require(
        leaf.limits.check_action(&action, at)? == booked,
        "the amount that was booked is not the action's",
    )
}
