//! What never changes during a check: the keys, the first store, and each policy's verdicts.

use ep_core::base::action::{BoundAction, HashedAction};
use ep_core::base::grant::Grant;
use ep_core::base::keys::{KeyClass, Secret, SigningKey};
use ep_core::delegation::{Bounds, Currency, Delegation, DelegationMatch};
use ep_core::evidence::signature::Signature;
use ep_core::evidence::webauthn::RelyingParty;
use ep_core::gate::{
    ActionKeys, ApproverKey, DecisionContext, Draft, GateKey, Request, RequestOptions, Roster,
};
use ep_core::policy::{Policy, Standings, Verdict};
use ep_core::{Action, DelegationId, Digest, InputError, Refusal, RequestId, Timestamp};

use super::scenario::{AGENTS, APPROVERS, BUDGET, Call, Index, MAX_CALLS, Scenario};
use super::store::Store;
use crate::secret;

/// The time of every step, except that a lapse or an expiry happens at its request's own deadline.
/// Deadlines can then pass in any order and any number of times, in a finite number of states.
pub(crate) const NOW: Timestamp = Timestamp::from_millis(1_800_000_000_000);

pub(super) struct Fixture {
    pub(super) key: GateKey,
    pub(super) roster: Roster,
    signing_keys: [SigningKey; 2],
    /// By call.
    pub(super) action_keys: Vec<ActionKeys>,
    /// By call, and then by version of the policy.
    pub(super) evaluations: Vec<Vec<Evaluation>>,
    pub(super) policy_hashes: Vec<Digest>,
    /// By agent. Empty if the scenario has no grant.
    pub(super) delegations: Vec<DelegationId>,
    pub(super) store: Store,
}

/// What a caller computes outside the lock.
pub(super) struct Evaluation {
    pub(super) action: HashedAction,
    pub(super) verdict: Result<Verdict, InputError>,
}

impl Fixture {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let key = gate_key();
        let signing_keys = [2, 3].map(|seed| SigningKey::new(&secret(seed)));
        let texts = Vec::from_iter(scenario.policies.iter().map(|rule| rule.text()));
        let policies = Vec::from_iter(texts.iter().map(|text| Policy::parse(text)));
        let evaluations = scenario.calls.iter().enumerate().map(|(index, call)| {
            let action = payment(call);
            let agent = AGENTS[call.agent];
            policies.iter().map(|policy| evaluate(&action, agent, policy.as_ref(), index)).collect()
        });
        let mut fixture = Self {
            roster: Roster(APPROVERS.into_iter().zip(&signing_keys).map(enrol).collect()),
            signing_keys,
            action_keys: scenario.calls.iter().map(|call| key.keys(&payment(call))).collect(),
            evaluations: evaluations.collect(),
            policy_hashes: texts.iter().map(|text| Policy::hash_of(text)).collect(),
            delegations: Vec::new(),
            store: Store::default(),
            key,
        };
        if scenario.has_grant {
            fixture.delegate();
        }
        fixture
    }

    /// The context of a decision by a gate that is not frozen and knows of no earlier run.
    pub(super) fn context<'a>(
        &'a self,
        evaluation: &'a Evaluation,
        delegation_match: &'a DelegationMatch,
    ) -> DecisionContext<'a> {
        DecisionContext {
            now: NOW,
            key: &self.key,
            frozen: false,
            restored: None,
            verdict: evaluation.verdict.as_ref(),
            roster: &self.roster,
            earlier: &[],
            tallies: &[],
            delegation_match,
            handshake: None,
        }
    }

    /// Adds the signature of `approver`, who read the page `shown` and was given `challenge`.
    pub(super) fn sign(
        &self,
        request: &mut Request,
        approver: usize,
        shown: Digest,
        challenge: Digest,
        context: &DecisionContext<'_>,
    ) -> Result<ApproverKey, Refusal> {
        let signature = Signature::Software(self.signing_keys[approver].sign(&challenge.0));
        let site = RelyingParty { rp_id: "localhost".to_owned(), allowed_origins: Vec::new() };
        let key_id = &self.roster.0[approver].id;
        request.sign(&draft(approver, shown), NOW, key_id, signature, site, context)
    }

    /// Stores a signed grant for the first agent, and its child for the second.
    fn delegate(&mut self) {
        let [holder, helper] = AGENTS.map(|name| name.parse::<ep_core::AgentName>().unwrap());
        let bounds = Bounds {
            scope: vec!["pay".parse().unwrap()],
            budget: Some(BUDGET.to_string().parse().unwrap()),
            currency: Some(Currency::usd()),
            ..Bounds::default()
        };
        let grant = Grant { agent: holder.clone(), limits: bounds.for_grant(NOW).unwrap() };
        let action = Action::new(Grant::ACTION, &grant).unwrap();
        let keys = self.key.keys(&action);
        let evaluation = evaluate(&action, "operator", Ok(&Policy::default()), MAX_CALLS);
        let no_delegation = DelegationMatch::default();
        let context = self.context(&evaluation, &no_delegation);
        let mut request = open(&evaluation, keys, RequestOptions::default(), &context);
        let shown = request.shown();
        let challenge = challenge(&mut request, 0, &context).unwrap();
        self.sign(&mut request, 0, shown, challenge, &context).unwrap();
        request.consume(keys.exact, &lease(MAX_CALLS), &context).unwrap();
        let root = request.granted().unwrap();
        self.store.put_delegation(&root);

        let parent = self.store.chain(root.id());
        let id = DelegationId::new([1; 16]);
        let child =
            Delegation::create(id, holder, helper, Bounds::default(), Some(&parent), NOW).unwrap();
        self.store.put_delegation(&child);
        self.delegations = vec![root.id().clone(), child.id().clone()];
    }
}

/// Binds `action` to the request with this index.
pub(crate) fn bind(
    action: &Action,
    agent: &str,
    policy: Option<&Policy>,
    index: Index,
) -> BoundAction {
    let id = RequestId::new(NOW, [index as u8; 10]);
    gate_key().bind(action, &agent.parse().unwrap(), policy, id, NOW).unwrap()
}

pub(super) fn open(
    evaluation: &Evaluation,
    keys: ActionKeys,
    options: RequestOptions,
    context: &DecisionContext<'_>,
) -> Request {
    Request::open(evaluation.action.clone(), keys, options, context)
}

/// The digest that `approver` must sign, to approve the request as it is shown now.
pub(super) fn challenge(
    request: &mut Request,
    approver: usize,
    context: &DecisionContext<'_>,
) -> Result<Digest, Refusal> {
    let draft = draft(approver, request.shown());
    Ok(request.challenge(&draft, KeyClass::Terminal, context)?.digest)
}

pub(super) fn lease(call: Index) -> Secret {
    secret(100 + call as u8)
}

fn evaluate(
    action: &Action,
    agent: &str,
    policy: Result<&Policy, &InputError>,
    index: Index,
) -> Evaluation {
    let action = HashedAction::from(bind(action, agent, policy.ok(), index));
    let verdict = policy.map(|policy| policy.decide(&action, &Standings::new(), NOW, &|| false));
    Evaluation { action, verdict: verdict.map_err(InputError::clone) }
}

fn payment(Call { invoice, amount, .. }: &Call) -> Action {
    let args = serde_json::json!({ "invoice": invoice, "amount": amount, "currency": "USD" });
    Action::new("pay", &args).unwrap()
}

fn gate_key() -> GateKey {
    GateKey::new(secret(1))
}

fn draft(approver: usize, shown: Digest) -> Draft {
    Draft { approver: APPROVERS[approver].parse().unwrap(), comment: None, shown }
}

fn enrol((approver, key): (&str, &SigningKey)) -> ApproverKey {
    ApproverKey {
        id: key.public_key().id(),
        approver: approver.parse().unwrap(),
        public_key: key.public_key(),
        credential_id: None,
        counter: 0,
        enrolled_at: NOW,
        revoked_at: None,
        compromised_at: None,
    }
}
