//! A delegation with its ancestors, and the accounting of their use.

use serde::{Deserialize, Serialize};

use super::Delegation;
use super::record::Origin;
use crate::base::Requirement;
use crate::base::grant::{Amount, MAX_DEPTH};
use crate::base::json::Object;
use crate::{AgentName, Code, DelegationId, Json, Refusal, Timestamp, object};

/// A delegation and every one of its ancestors.
#[derive(Debug, Clone)]
pub struct DelegationChain {
    pub(super) leaf: Delegation,
    /// From the parent to the root.
    pub(super) ancestors: Vec<Delegation>,
}

/// Proof that an action is within every limit of a chain. Only [`DelegationChain::check_use`] makes
/// one.
#[derive(Debug, Clone)]
pub struct CheckedUse {
    pub(super) chain: DelegationChain,
    pub(super) amount: Option<Amount>,
}

/// The result of looking for a delegation that covers one request.
#[derive(Debug, Clone, Default)]
pub struct DelegationMatch {
    /// The use of the delegation that the request names or, if it names none, of a standing
    /// approval.
    pub checked_use: Option<CheckedUse>,
    /// For each other delegation that was tried, why it does not cover the request.
    pub misses: Vec<String>,
}

/// What one run used of a delegation and its ancestors.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// The delegation that it ran under.
    pub delegation: DelegationId,
    amount: Option<Amount>,
}

impl DelegationChain {
    /// Loads the chain of `leaf`, calling `fetch` for each ancestor. `None` if one is missing, or
    /// the chain is too long.
    pub fn of<E>(
        leaf: Delegation,
        mut fetch: impl FnMut(&DelegationId) -> Result<Option<Delegation>, E>,
    ) -> Result<Option<Self>, E> {
        let mut chain = Self { leaf, ancestors: Vec::new() };
        while let Some(parent) = chain.root().parent() {
            match fetch(parent)? {
                Some(parent) if chain.ancestors.len() + 1 < MAX_DEPTH => {
                    chain.ancestors.push(parent)
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(chain))
    }

    /// The delegation itself.
    pub fn leaf(&self) -> &Delegation {
        &self.leaf
    }

    /// The ancestor that has no parent.
    pub fn root(&self) -> &Delegation {
        self.ancestors.last().unwrap_or(&self.leaf)
    }

    /// Every delegation in the chain, from the leaf to the root.
    pub fn links(&self) -> impl DoubleEndedIterator<Item = &Delegation> {
        [&self.leaf].into_iter().chain(&self.ancestors)
    }

    /// The delegations that agents made, from the root down, in the form that accompanies a
    /// receipt.
    pub fn to_links(&self) -> Json {
        self.links().rev().filter_map(Delegation::to_link).collect()
    }

    /// Whether `agent` holds, made or proposed any delegation in the chain, and so may read and
    /// revoke the leaf.
    pub fn concerns(&self, agent: &AgentName) -> bool {
        self.links().any(|link| link.agent == *agent || link.author() == Some(agent))
    }

    /// Whether the agent `name` made the root, which lets the holder act in that name.
    pub fn comes_from(&self, name: &AgentName) -> bool {
        self.root().made_by() == Some(name)
    }

    /// Whether a person called `name` signed its root.
    pub fn is_signed_by(&self, name: &AgentName) -> bool {
        self.root().signers().iter().any(|signer| signer.approver.is(name))
    }

    /// Whether the root's signers could have met `rule` themselves. A signer who also holds a
    /// delegation in the chain does not count.
    pub(crate) fn signers_meet(&self, rule: &Requirement) -> bool {
        let counted = self.root().signers().iter().filter(|signer| {
            rule.admits(&signer.approver, signer.key_class)
                && !self.links().any(|link| signer.approver.is(&link.agent))
        });
        counted.count() >= rule.quorum
    }

    /// Refuses anyone but the holder, with the same refusal as for an unknown id.
    pub fn require_holder(&self, agent: &AgentName) -> Result<(), Refusal> {
        if self.leaf.agent == *agent { Ok(()) } else { Err(Self::unknown()) }
    }

    /// The refusal for an id that is unknown, or that the caller may not see.
    pub fn unknown() -> Refusal {
        Code::NotFound.because("this caller has no such delegation")
    }

    /// Fails, with the reason, if any delegation in the chain is revoked, expired or used up.
    pub fn require_live(&self, now: Timestamp) -> Result<(), String> {
        self.check_each_link(|link| match &link.revoked {
            Some(revoked) => Err(format!("it was revoked at {}", revoked.at)),
            None if link.is_over(now) => Err(format!("it expired at {}", link.limits.expires_at)),
            None if link.uses_left() == Some(0) => Err("it has no uses left".to_owned()),
            None if link.is_used_up() => Err("its budget is spent".to_owned()),
            None => Ok(()),
        })
    }

    /// Fails, with the reason, if `amount` exceeds any cap or any remaining budget.
    pub fn require_within_budget(&self, amount: Amount) -> Result<(), String> {
        self.check_each_link(|link| {
            let Some(money) = &link.limits.money else { return Ok(()) };
            match (money.cap, link.budget_left()) {
                (Some(cap), _) if amount > cap => {
                    Err(format!("the amount is above its cap of {cap} {}", money.currency))
                }
                (_, Some(left)) if amount > left => {
                    Err(format!("only {left} {} of its budget is left", money.currency))
                }
                _ => Ok(()),
            }
        })
    }

    /// Counts `usage` against every delegation in the chain.
    pub fn add_usage(&mut self, usage: &Usage) {
        self.adjust(usage, |used| used.saturating_add(1), Amount::plus);
    }

    /// Reverses [`Self::add_usage`].
    pub fn remove_usage(&mut self, usage: &Usage) {
        self.adjust(usage, |used| used.saturating_sub(1), Amount::minus);
    }

    fn adjust(&mut self, usage: &Usage, count: fn(u64) -> u64, sum: fn(Amount, Amount) -> Amount) {
        for link in [&mut self.leaf].into_iter().chain(&mut self.ancestors) {
            let amount = if link.limits.money.is_some() { usage.amount } else { None };
            link.used = count(link.used);
            link.spent = sum(link.spent, amount.unwrap_or_default());
        }
    }

    fn check_each_link(
        &self,
        check: impl Fn(&Delegation) -> Result<(), String>,
    ) -> Result<(), String> {
        check(&self.leaf)?;
        self.ancestors.iter().try_for_each(|ancestor| {
            check(ancestor).map_err(|why| format!("as to its ancestor {}, {why}", ancestor.id))
        })
    }

    /// The message for an action that this delegation does not cover.
    pub(super) fn miss(&self, why: String) -> String {
        format!("delegation {} does not cover this: {why}", self.leaf.id)
    }
}

impl CheckedUse {
    /// The chain that the action uses.
    pub fn chain(&self) -> &DelegationChain {
        &self.chain
    }

    /// Fails unless the root's signers could have met `requirements` themselves.
    pub fn require_signers_meet(&self, requirements: &[Requirement]) -> Result<(), String> {
        requirements.iter().find(|rule| !self.chain.signers_meet(rule)).map_or(Ok(()), |rule| {
            Err(self
                .chain
                .miss(format!("it was not signed by {rule}, leaving out any who hold it")))
        })
    }

    pub(crate) fn granted_at(&self) -> Timestamp {
        self.chain.root().created_at
    }

    /// The usage that consuming the action would record.
    pub fn usage(&self) -> Usage {
        Usage { delegation: self.chain.leaf.id.clone(), amount: self.amount }
    }

    /// The `ep_delegation` member of a receipt. It refers to the grant and the links by their
    /// hashes.
    pub(crate) fn to_json(&self, required_approvals: u64) -> Object {
        let grant = match &self.chain.root().origin {
            Origin::Signed { request, action_hash, .. } => Some(object! {
                "action_hash": action_hash,
                "receipt_id": request,
                "required_approvals": required_approvals,
            }),
            Origin::Keyed { .. } => None,
        };
        let made = self.chain.links().rev().filter(|link| link.made_by().is_some());
        let links = Json::from_iter(made.map(|link| link.digest().to_string()));
        self.usage().to_json().with("links", links).with_some("grant", grant)
    }
}

impl Usage {
    pub(crate) fn to_json(&self) -> Object {
        object! { "id": &self.delegation }.with_some("amount", self.amount)
    }
}
