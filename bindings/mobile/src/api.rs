//! The operations that an agent can call, and the offline functions.
//!
//! Written by scripts/generate from the table of operations. Do not edit.
#![allow(clippy::too_many_arguments, reason = "Kotlin and Swift name them, and have defaults")]

use std::collections::HashMap;

use serde::de::IgnoredAny;

use crate::client::Client;
use crate::error::Result;
use crate::members::Members;
use crate::offline::run;
use crate::types::*;
use crate::values::*;

#[uniffi::export]
impl Client {
    /// Asks for an action without running it. A denial is an ordinary answer.
    ///
    /// `action`: The action.
    ///
    /// `call_id`: An id for the call, of at most 512 bytes. The same id and action always give
    /// the same request.
    ///
    /// `delegation`: A delegation that the agent holds. Its limits then apply to the request.
    ///
    /// `handshake`: An accepted handshake for this action, which consumption spends.
    ///
    /// `note`: A note for the approvers. They do not sign it, and it is not part of the action.
    ///
    /// `origin`: A digest of the call as it was before values such as a UUID were generated for
    /// it. With `call_id`, it finds the request of a replay whose values differ, so the reply may
    /// be one that has the first call's values.
    #[uniffi::method(default(call_id = None, delegation = None, handshake = None, note = None, origin = None))]
    async fn ask(
        &self,
        action: Action,
        call_id: Option<String>,
        delegation: Option<DelegationId>,
        handshake: Option<HandshakeId>,
        note: Option<Remark>,
        origin: Option<Digest>,
    ) -> Result<RequestView> {
        self.send(
            "Ask",
            Members::default()
                .with("action", action)?
                .with_some("call_id", call_id)?
                .with_some("delegation", delegation)?
                .with_some("handshake", handshake)?
                .with_some("note", note)?
                .with_some("origin", origin)?,
        )
        .await
    }

    /// Asks for an action and, if it is approved, consumes it, in one transaction.
    ///
    /// `action`: The action.
    ///
    /// `lease`: A new random secret. It is the run's lease, and lets the caller recover a lost
    /// reply.
    ///
    /// `call_id`: An id for the call, of at most 512 bytes. The same id and action always give
    /// the same request.
    ///
    /// `delegation`: A delegation that the agent holds. Its limits then apply to the request.
    ///
    /// `handshake`: An accepted handshake for this action, which consumption spends.
    ///
    /// `origin`: A digest of the call as it was before values such as a UUID were generated for
    /// it. With `call_id`, it finds the request of a replay whose values differ, so the reply may
    /// be one that has the first call's values.
    ///
    /// `signoff_reason`: Why a person should see this action. The policy's default approvers must
    /// then sign it, even if a rule allows it.
    #[uniffi::method(default(call_id = None, delegation = None, handshake = None, origin = None, signoff_reason = None))]
    async fn begin(
        &self,
        action: Action,
        lease: Secret,
        call_id: Option<String>,
        delegation: Option<DelegationId>,
        handshake: Option<HandshakeId>,
        origin: Option<Digest>,
        signoff_reason: Option<Remark>,
    ) -> Result<Admission> {
        self.send(
            "Begin",
            Members::default()
                .with("action", action)?
                .with("lease", lease)?
                .with_some("call_id", call_id)?
                .with_some("delegation", delegation)?
                .with_some("handshake", handshake)?
                .with_some("origin", origin)?
                .with_some("signoff_reason", signoff_reason)?,
        )
        .await
    }

    /// Decides again and spends a request. If several callers try with different leases, only one
    /// succeeds.
    ///
    /// `action`: The action, which must be the one that was asked for.
    ///
    /// `id`: The request.
    ///
    /// `lease`: A new random secret. It is the run's lease, and lets the caller recover a lost
    /// reply.
    async fn consume(&self, action: Action, id: RequestId, lease: Secret) -> Result<RequestView> {
        self.send(
            "Consume",
            Members::default().with("action", action)?.with("id", id)?.with("lease", lease)?,
        )
        .await
    }

    /// Renews the leases of runs. After ten seconds without a renewal, a run's outcome is unknown
    /// until the next one.
    ///
    /// `leases`: The leases, at most 1,000.
    async fn renew(&self, leases: Vec<Lease>) -> Result<Renewed> {
        self.send("Renew", Members::default().with("leases", leases)?).await
    }

    /// Reports how a run ended.
    ///
    /// `id`: The request that was consumed.
    ///
    /// `lease`: The lease that the request was consumed with.
    ///
    /// `outcome`: How it ended.
    ///
    /// `note`: A note for approvers and the ledger.
    ///
    /// `result`: What the tool returned. It is kept only if the run succeeded and its action has
    /// no secret.
    #[uniffi::method(default(note = None, result = None))]
    async fn report(
        &self,
        id: RequestId,
        lease: Secret,
        outcome: Outcome,
        note: Option<Remark>,
        result: Option<CallResult>,
    ) -> Result<()> {
        self.send(
            "Report",
            Members::default()
                .with("id", id)?
                .with("lease", lease)?
                .with("outcome", outcome)?
                .with_some("note", note)?
                .with_some("result", result)?,
        )
        .await
        .map(|IgnoredAny| ())
    }

    /// Reports the outcome that a model claims for a run that it carried out itself. A claim
    /// never counts as `not_executed`, and clears no doubt about this run or an earlier one.
    ///
    /// `id`: The request that was consumed.
    ///
    /// `lease`: The lease that the request was consumed with.
    ///
    /// `outcome`: The claimed outcome.
    ///
    /// `note`: A note for approvers and the ledger.
    #[uniffi::method(default(note = None))]
    async fn report_claim(
        &self,
        id: RequestId,
        lease: Secret,
        outcome: Outcome,
        note: Option<Remark>,
    ) -> Result<()> {
        self.send(
            "ReportClaim",
            Members::default()
                .with("id", id)?
                .with("lease", lease)?
                .with("outcome", outcome)?
                .with_some("note", note)?,
        )
        .await
        .map(|IgnoredAny| ())
    }

    /// Gives the kept result of one of the caller's own runs.
    ///
    /// `call_id`: The id of the call that ran.
    ///
    /// `id`: The request that was consumed.
    async fn get_result(&self, call_id: String, id: RequestId) -> Result<ResultReply> {
        self.send("GetResult", Members::default().with("call_id", call_id)?.with("id", id)?).await
    }

    /// Asks whether a run that stopped for input may continue. It is refused after a freeze or a
    /// revocation, or if, with the answers added to its arguments, the policy requires more
    /// approval than the run has.
    ///
    /// `action`: The action that the request was consumed for.
    ///
    /// `id`: The request that was consumed.
    ///
    /// `answers`: At most 100 objects, each the answer to one question. They are not stored.
    #[uniffi::method(default(answers = []))]
    async fn continue_run(&self, action: Action, id: RequestId, answers: Vec<Json>) -> Result<()> {
        self.send(
            "ContinueRun",
            Members::default().with("action", action)?.with("id", id)?.with("answers", answers)?,
        )
        .await
        .map(|IgnoredAny| ())
    }

    /// Reports the current definitions of the tools behind some actions. The first definition of
    /// each is pinned.
    ///
    /// `tools`: The definitions by action: at most 1,000, each of at most 256 KiB.
    async fn see_tools(&self, tools: HashMap<String, Json>) -> Result<ChangedTools> {
        self.send("SeeTools", Members::default().with("tools", tools)?).await
    }

    /// Asks approvers to accept a tool's changed definition. It is accepted as soon as the
    /// request is signed.
    ///
    /// `action`: The action that the tool carries out.
    ///
    /// `definition`: The tool's new definition.
    async fn propose_tool(&self, action: ActionName, definition: Json) -> Result<RequestView> {
        self.send(
            "ProposeTool",
            Members::default().with("action", action)?.with("definition", definition)?,
        )
        .await
    }

    /// Reads a request's current state.
    ///
    /// `id`: The request.
    async fn get(&self, id: RequestId) -> Result<RequestView> {
        self.send("Get", Members::default().with("id", id)?).await
    }

    /// Gives the request if it has changed, and otherwise `null`. Over HTTP it is a long poll.
    ///
    /// `after`: The `revision` that the caller has.
    ///
    /// `id`: The request.
    ///
    /// `wait_ms`: How long a server may wait for a change, up to 25 seconds.
    #[uniffi::method(default(wait_ms = 0))]
    async fn watch(&self, after: u64, id: RequestId, wait_ms: u64) -> Result<Option<RequestView>> {
        self.send(
            "Watch",
            Members::default().with("after", after)?.with("id", id)?.with("wait_ms", wait_ms)?,
        )
        .await
    }

    /// Withdraws an open request: one's own or, with `admin`, any. The agent may ask again at
    /// once.
    ///
    /// `id`: The request.
    async fn cancel(&self, id: RequestId) -> Result<RequestView> {
        self.send("Cancel", Members::default().with("id", id)?).await
    }

    /// Gives a request's ledger entries, oldest first. At most the newest 1,000.
    ///
    /// `id`: The request.
    async fn get_history(&self, id: RequestId) -> Result<Vec<UnverifiedEntry>> {
        self.send("GetHistory", Members::default().with("id", id)?).await
    }

    /// Gives the receipt of a consumed request, or the signed refusal of a refused one. A run
    /// that was not executed has only its outcome notice. Once the receipt is fetched, the holder
    /// cannot report `not_executed`.
    ///
    /// `id`: The request.
    async fn get_receipt(&self, id: RequestId) -> Result<UnverifiedReceipt> {
        self.send("GetReceipt", Members::default().with("id", id)?).await
    }

    /// Gives the signed statement of how a run ended.
    ///
    /// `id`: The request.
    async fn get_attestation(&self, id: RequestId) -> Result<UnverifiedAttestation> {
        self.send("GetAttestation", Members::default().with("id", id)?).await
    }

    /// Gives the public keys that verify everything that the gate has issued, except what guests
    /// signed.
    async fn get_pins(&self) -> Result<Pins> {
        self.send("GetPins", Members::default()).await
    }

    /// Gives the pins with guests' keys too.
    ///
    /// `guest`: The one guest to include. Without it they all are, which needs the permission
    /// `audit`.
    #[uniffi::method(default(guest = None))]
    async fn get_guest_pins(&self, guest: Option<GuestId>) -> Result<Pins> {
        self.send("GetGuestPins", Members::default().with_some("guest", guest)?).await
    }

    /// `ProposeGrant`, for an agent. It grants nothing until people sign it. Sending it again
    /// finds the same request, while that is pending or rejected, or its grant is in force.
    ///
    /// `agent`: The agent that will hold it.
    ///
    /// `bounds`: Its limits.
    ///
    /// `principal`: Whom the agent asks to delegate. If an approver has this id, they must be
    /// among those who sign. The grant is in the name of those who sign, whatever this says.
    async fn propose_delegation(
        &self,
        agent: AgentName,
        bounds: Bounds,
        principal: AgentName,
    ) -> Result<RequestView> {
        self.send(
            "ProposeDelegation",
            Members::default()
                .with("agent", agent)?
                .with("bounds", bounds)?
                .with("principal", principal)?,
        )
        .await
    }

    /// Passes on part of a delegation that the caller holds or, with no parent, limits what
    /// another agent may do in the caller's name. It applies only to requests that name it.
    ///
    /// `agent`: The agent that will hold it. Its consent is not needed, since it is free not to
    /// use it.
    ///
    /// `bounds`: Its limits, which are never wider than its parent's.
    ///
    /// `parent`: The parent delegation.
    #[uniffi::method(default(parent = None))]
    async fn delegate(
        &self,
        agent: AgentName,
        bounds: Bounds,
        parent: Option<DelegationId>,
    ) -> Result<DelegationView> {
        self.send(
            "Delegate",
            Members::default()
                .with("agent", agent)?
                .with("bounds", bounds)?
                .with_some("parent", parent)?,
        )
        .await
    }

    /// Lists the delegations that the caller holds or made or, with `audit`, all. Oldest first.
    ///
    /// `all`: Include those that have expired or were revoked.
    ///
    /// `from`: The `next` of the page before.
    ///
    /// `signed`: Only those that people signed, or only those that agents made.
    #[uniffi::method(default(all = false, from = 0, signed = None))]
    async fn list_delegations(
        &self,
        all: bool,
        from: u64,
        signed: Option<bool>,
    ) -> Result<DelegationPage> {
        self.send(
            "ListDelegations",
            Members::default().with("all", all)?.with("from", from)?.with_some("signed", signed)?,
        )
        .await
    }

    /// Reads a delegation that the caller holds or made, or that descends from one.
    ///
    /// `delegation`: The delegation.
    async fn get_delegation(&self, delegation: DelegationId) -> Result<DelegationView> {
        self.send("GetDelegation", Members::default().with("delegation", delegation)?).await
    }

    /// Ends a delegation and all its descendants, from their next use. The reply holds the signed
    /// statement.
    ///
    /// `delegation`: One that the caller could read or, with `admin`, any.
    ///
    /// `reason`: A reason, which the statement and the ledger keep.
    #[uniffi::method(default(reason = None))]
    async fn revoke_delegation(
        &self,
        delegation: DelegationId,
        reason: Option<Remark>,
    ) -> Result<DelegationView> {
        self.send(
            "RevokeDelegation",
            Members::default().with("delegation", delegation)?.with_some("reason", reason)?,
        )
        .await
    }

    /// Gives the gate an attestation, signed by one of the policy's `[attesters]`. The same one
    /// again changes nothing.
    ///
    /// `attestation`: The attestation, of at most 16 KiB.
    async fn submit_attestation(&self, attestation: Json) -> Result<VerifiedAttestation> {
        self.send("SubmitAttestation", Members::default().with("attestation", attestation)?).await
    }

    /// Gives an agent's attestations and assessments. It issues and consumes nothing.
    ///
    /// `agent`: The agent. It must be the caller, unless the caller has the `audit` permission.
    ///
    /// `action`: An action to assess for that agent.
    #[uniffi::method(default(action = None))]
    async fn get_trust(&self, agent: AgentName, action: Option<ActionName>) -> Result<AgentTrust> {
        self.send("GetTrust", Members::default().with("agent", agent)?.with_some("action", action)?)
            .await
    }

    /// Gives the public key, as PEM, that verifies exported authorities and execution receipts.
    async fn get_export_key(&self) -> Result<String> {
        self.send("GetExportKey", Members::default()).await
    }

    /// Exports a consumed request as a `TTPExecutionAuthority`.
    ///
    /// `id`: The request.
    async fn export_authority(&self, id: RequestId) -> Result<UnverifiedAuthority> {
        self.send("ExportAuthority", Members::default().with("id", id)?).await
    }

    /// Records a framework's events beside the gate's decisions. They are marked as observed, and
    /// decide nothing.
    ///
    /// `events`: At most 100, as the framework gives them.
    ///
    /// `framework`: The framework that produced the events.
    ///
    /// `run`: A name for the run, or the id of one of the caller's requests.
    async fn observe(
        &self,
        events: Vec<Json>,
        framework: Framework,
        run: AgentName,
    ) -> Result<Count> {
        self.send(
            "Observe",
            Members::default()
                .with("events", events)?
                .with("framework", framework)?
                .with("run", run)?,
        )
        .await
    }

    /// Reads a request or an observed run back from the ledger, checking each entry against its
    /// head.
    ///
    /// `run`: The request's id or the run's name. By default, the newest request.
    #[uniffi::method(default(run = None))]
    async fn get_replay(&self, run: Option<AgentName>) -> Result<Replay> {
        self.send("GetReplay", Members::default().with_some("run", run)?).await
    }

    /// Says whether the store can be reached.
    async fn health(&self) -> Result<Readiness> {
        self.send("Health", Members::default()).await
    }

    /// Gives the gate's own public keys, present and past.
    async fn get_public_keys(&self) -> Result<PublishedKeys> {
        self.send("GetPublicKeys", Members::default()).await
    }

    /// `Delegate`, on the reference implementation's route.
    ///
    /// `agent_entity_id`: The agent that will hold it.
    ///
    /// `scope`: Names, `prefix.*` or `*`.
    ///
    /// `constraints`: Further limits, such as `budget`, `uses`, and `when`, a CEL condition. Any
    /// other name is an argument's, with the list of values that it may have.
    ///
    /// `expires_at`: When it expires. By default, in 24 hours.
    ///
    /// `max_value_usd`: The cap on each action's `amount`. 0 is a cap of zero, not the absence of
    /// a cap.
    ///
    /// `parent_id`: The parent delegation.
    ///
    /// `principal_id`: Who delegates. By default, the caller.
    #[uniffi::method(default(constraints = None, expires_at = None, max_value_usd = None, parent_id = None, principal_id = None))]
    async fn create_delegation(
        &self,
        agent_entity_id: AgentName,
        scope: Vec<ScopeToken>,
        constraints: Option<HashMap<String, Json>>,
        expires_at: Option<Timestamp>,
        max_value_usd: Option<Amount>,
        parent_id: Option<DelegationId>,
        principal_id: Option<AgentName>,
    ) -> Result<DelegationRecord> {
        self.send(
            "CreateDelegation",
            Members::default()
                .with("agent_entity_id", agent_entity_id)?
                .with("scope", scope)?
                .with_some("constraints", constraints)?
                .with_some("expires_at", expires_at)?
                .with_some("max_value_usd", max_value_usd)?
                .with_some("parent_id", parent_id)?
                .with_some("principal_id", principal_id)?,
        )
        .await
    }

    /// Checks whether a delegation can be used. With no amount, it checks only the scope.
    ///
    /// `delegation_id`: The delegation.
    ///
    /// `action_type`: The action to check.
    ///
    /// `agent_entity_id`: The agent that presents the delegation. Required if the caller neither
    /// holds nor made it or an ancestor.
    ///
    /// `value_usd`: What it costs.
    #[uniffi::method(default(action_type = None, agent_entity_id = None, value_usd = None))]
    async fn verify_delegation(
        &self,
        delegation_id: String,
        action_type: Option<ActionName>,
        agent_entity_id: Option<AgentName>,
        value_usd: Option<Amount>,
    ) -> Result<DelegationVerdict> {
        self.send(
            "VerifyDelegation",
            Members::default()
                .with("delegation_id", delegation_id)?
                .with_some("action_type", action_type)?
                .with_some("agent_entity_id", agent_entity_id)?
                .with_some("value_usd", value_usd)?,
        )
        .await
    }

    /// Asks the gate about an action, and returns the decision as a signed commit, even if it is
    /// a denial.
    ///
    /// `action_type`: `install`, `connect`, `delegate` or `transact`.
    ///
    /// `entity_id`: Who acts: the caller, or the agent that delegated to it.
    ///
    /// `context`: An object for the caller's own data.
    ///
    /// `counterparty_entity_id`: The other party. Only that agent can then spend the commit.
    ///
    /// `delegation_id`: A delegation that the caller holds. An `allow` counts against its limits.
    ///
    /// `gate_ref`: An earlier `allow` for the same action, which this commit replaces.
    ///
    /// `handshake_id`: An accepted handshake for this action, which an `allow` spends.
    ///
    /// `max_value_usd`: The most that the action may cost.
    ///
    /// `policy`: A trust policy for the counterparty or, with none, the entity. If that is not
    /// met, a person must sign.
    ///
    /// `principal_id`: On whose authority: the caller, the agent that delegated to it, or a
    /// person who signed its delegation.
    ///
    /// `scope`: What the action is about.
    #[uniffi::method(default(context = None, counterparty_entity_id = None, delegation_id = None, gate_ref = None, handshake_id = None, max_value_usd = None, policy = None, principal_id = None, scope = None))]
    async fn issue_commit(
        &self,
        action_type: String,
        entity_id: AgentName,
        context: Option<Json>,
        counterparty_entity_id: Option<AgentName>,
        delegation_id: Option<DelegationId>,
        gate_ref: Option<CommitId>,
        handshake_id: Option<HandshakeId>,
        max_value_usd: Option<Amount>,
        policy: Option<NamedPolicy>,
        principal_id: Option<AgentName>,
        scope: Option<Json>,
    ) -> Result<IssuedCommit> {
        self.send(
            "IssueCommit",
            Members::default()
                .with("action_type", action_type)?
                .with("entity_id", entity_id)?
                .with_some("context", context)?
                .with_some("counterparty_entity_id", counterparty_entity_id)?
                .with_some("delegation_id", delegation_id)?
                .with_some("gate_ref", gate_ref)?
                .with_some("handshake_id", handshake_id)?
                .with_some("max_value_usd", max_value_usd)?
                .with_some("policy", policy)?
                .with_some("principal_id", principal_id)?
                .with_some("scope", scope)?,
        )
        .await
    }

    /// Checks whether a commit permits acting now. Each detail that is given must match the
    /// commit.
    ///
    /// `commit_id`: The commit.
    ///
    /// `action_type`: The action's type.
    ///
    /// `context`: The context that the commit was requested with.
    ///
    /// `counterparty_entity_id`: The other party.
    ///
    /// `entity_id`: Who acts.
    ///
    /// `principal_id`: On whose authority.
    ///
    /// `scope`: What the action is about.
    ///
    /// `spend`: If the commit is valid, spend it, so that no later call finds it valid. This
    /// needs `action_type`.
    ///
    /// `value_usd`: What it costs. A commit with no `max_value_usd` covers no cost.
    #[uniffi::method(default(action_type = None, context = None, counterparty_entity_id = None, entity_id = None, principal_id = None, scope = None, spend = false, value_usd = None))]
    async fn verify_commit(
        &self,
        commit_id: String,
        action_type: Option<ActionName>,
        context: Option<Json>,
        counterparty_entity_id: Option<AgentName>,
        entity_id: Option<AgentName>,
        principal_id: Option<AgentName>,
        scope: Option<Json>,
        spend: bool,
        value_usd: Option<Amount>,
    ) -> Result<CommitVerdict> {
        self.send(
            "VerifyCommit",
            Members::default()
                .with("commit_id", commit_id)?
                .with_some("action_type", action_type)?
                .with_some("context", context)?
                .with_some("counterparty_entity_id", counterparty_entity_id)?
                .with_some("entity_id", entity_id)?
                .with_some("principal_id", principal_id)?
                .with_some("scope", scope)?
                .with("spend", spend)?
                .with_some("value_usd", value_usd)?,
        )
        .await
    }

    /// Lists the keys that sign, or once signed, commits.
    async fn get_commit_keys(&self) -> Result<CommitKeys> {
        self.send("GetCommitKeys", Members::default()).await
    }

    /// Reads a commit that the caller asked for, or that is in its name.
    ///
    /// `commit_id`: The commit.
    async fn get_commit(&self, commit_id: CommitId) -> Result<FoundCommit> {
        self.send("GetCommit", Members::default().with("commit_id", commit_id)?).await
    }

    /// Revokes an active commit. What it used of a delegation stays spent.
    ///
    /// `commit_id`: The commit.
    ///
    /// `reason`: Why it is revoked.
    async fn revoke_commit(&self, commit_id: CommitId, reason: Remark) -> Result<RevokedCommit> {
        self.send(
            "RevokeCommit",
            Members::default().with("commit_id", commit_id)?.with("reason", reason)?,
        )
        .await
    }

    /// Fulfils a commit with the receipt of what was done under it. A receipt can fulfil only one
    /// commit.
    ///
    /// `commit_id`: The commit.
    ///
    /// `receipt_id`: A run that has succeeded since the commit was issued, or a behavioural
    /// receipt between its parties.
    async fn bind_receipt(
        &self,
        commit_id: CommitId,
        receipt_id: String,
    ) -> Result<FulfilledCommit> {
        self.send(
            "BindReceipt",
            Members::default().with("commit_id", commit_id)?.with("receipt_id", receipt_id)?,
        )
        .await
    }

    /// Lists the policies that a handshake can name.
    async fn list_handshake_policies(&self) -> Result<HandshakePolicies> {
        self.send("ListHandshakePolicies", Members::default()).await
    }

    /// Opens a handshake. The caller is its initiator or, in `delegated` mode, its delegate.
    ///
    /// `mode`: The kind of handshake.
    ///
    /// `parties`: Two to four parties, with different roles.
    ///
    /// `policy_id`: The name of its policy.
    ///
    /// `action_type`: The action that it can be spent on.
    ///
    /// `binding`: Accepted because the reference implementation's clients send it. Nothing in it
    /// is bound.
    ///
    /// `binding_ttl_ms`: How long it lasts, in milliseconds: from 1 to 30 minutes, and 10 by
    /// default.
    ///
    /// `idempotency_key`: With this key, the same request from the same caller returns the same
    /// handshake.
    ///
    /// `intent_ref`: The caller's own name for its purpose.
    ///
    /// `interaction_id`: The caller's own name for the exchange.
    ///
    /// `payload`: That action's exact arguments. Only their hash is kept.
    ///
    /// `resource_ref`: With no payload, the action's `resource_ref` or `target_resource_id` must
    /// be this.
    #[uniffi::method(default(action_type = None, binding = None, binding_ttl_ms = None, idempotency_key = None, intent_ref = None, interaction_id = None, payload = None, resource_ref = None))]
    async fn open_handshake(
        &self,
        mode: HandshakeMode,
        parties: Vec<Party>,
        policy_id: String,
        action_type: Option<ActionName>,
        binding: Option<Json>,
        binding_ttl_ms: Option<u64>,
        idempotency_key: Option<String>,
        intent_ref: Option<String>,
        interaction_id: Option<String>,
        payload: Option<Json>,
        resource_ref: Option<String>,
    ) -> Result<HandshakeView> {
        self.send(
            "OpenHandshake",
            Members::default()
                .with("mode", mode)?
                .with("parties", parties)?
                .with("policy_id", policy_id)?
                .with_some("action_type", action_type)?
                .with_some("binding", binding)?
                .with_some("binding_ttl_ms", binding_ttl_ms)?
                .with_some("idempotency_key", idempotency_key)?
                .with_some("intent_ref", intent_ref)?
                .with_some("interaction_id", interaction_id)?
                .with_some("payload", payload)?
                .with_some("resource_ref", resource_ref)?,
        )
        .await
    }

    /// Lists the caller's newest 100 handshakes.
    ///
    /// `mode`: Only those of this kind, among the newest 1,000.
    ///
    /// `status`: Only those with this status, among the newest 1,000.
    #[uniffi::method(default(mode = None, status = None))]
    async fn list_handshakes(
        &self,
        mode: Option<HandshakeMode>,
        status: Option<HandshakeStatus>,
    ) -> Result<Handshakes> {
        self.send(
            "ListHandshakes",
            Members::default().with_some("mode", mode)?.with_some("status", status)?,
        )
        .await
    }

    /// Reads a handshake that the caller is a party to.
    ///
    /// `handshake_id`: The handshake.
    async fn get_handshake(&self, handshake_id: HandshakeId) -> Result<HandshakeView> {
        self.send("GetHandshake", Members::default().with("handshake_id", handshake_id)?).await
    }

    /// Presents claims for the caller's role.
    ///
    /// `claims`: The claims, as an object of up to 16 KiB.
    ///
    /// `handshake_id`: The handshake.
    ///
    /// `party_role`: The caller's role. A delegate may also present for the initiator.
    ///
    /// `presentation_type`: A label for the kind of presentation.
    ///
    /// `disclosure_mode`: What the parties see. By default, all that the handshake's mode allows.
    ///
    /// `issuer_proof`: The issuer's signature. Without it, the claims are not verified.
    ///
    /// `issuer_ref`: The name under which the policy registers their issuer.
    #[uniffi::method(default(disclosure_mode = None, issuer_proof = None, issuer_ref = None))]
    async fn present(
        &self,
        claims: Json,
        handshake_id: HandshakeId,
        party_role: Role,
        presentation_type: PresentationType,
        disclosure_mode: Option<Disclosure>,
        issuer_proof: Option<IssuerProof>,
        issuer_ref: Option<String>,
    ) -> Result<Presentation> {
        self.send(
            "Present",
            Members::default()
                .with("claims", claims)?
                .with("handshake_id", handshake_id)?
                .with("party_role", party_role)?
                .with("presentation_type", presentation_type)?
                .with_some("disclosure_mode", disclosure_mode)?
                .with_some("issuer_proof", issuer_proof)?
                .with_some("issuer_ref", issuer_ref)?,
        )
        .await
    }

    /// Verifies a handshake against its stored binding. Each optional value that is given must
    /// match the binding.
    ///
    /// `handshake_id`: The handshake.
    ///
    /// `action_hash`: The handshake's `action_hash`.
    ///
    /// `nonce`: The binding's nonce.
    ///
    /// `payload`: The arguments that the caller believes it to be about.
    ///
    /// `policy_hash`: The handshake's `policy_hash`.
    #[uniffi::method(default(action_hash = None, nonce = None, payload = None, policy_hash = None))]
    async fn verify_handshake(
        &self,
        handshake_id: HandshakeId,
        action_hash: Option<String>,
        nonce: Option<String>,
        payload: Option<Json>,
        policy_hash: Option<String>,
    ) -> Result<HandshakeResult> {
        self.send(
            "VerifyHandshake",
            Members::default()
                .with("handshake_id", handshake_id)?
                .with_some("action_hash", action_hash)?
                .with_some("nonce", nonce)?
                .with_some("payload", payload)?
                .with_some("policy_hash", policy_hash)?,
        )
        .await
    }

    /// Withdraws a handshake that has not been spent. Any party may.
    ///
    /// `handshake_id`: The handshake.
    ///
    /// `reason`: Why it is revoked.
    async fn revoke_handshake(
        &self,
        handshake_id: HandshakeId,
        reason: Remark,
    ) -> Result<RevokedHandshake> {
        self.send(
            "RevokeHandshake",
            Members::default().with("handshake_id", handshake_id)?.with("reason", reason)?,
        )
        .await
    }

    /// Registers an entity, and returns a key that works for the registry but not for the gate.
    /// An agent that the gate already knows can describe itself this way, and gets no key.
    ///
    /// `entity_id`: 3 to 128 ASCII letters, digits and `_.:@/-`, such as `npm:@scope/name`.
    ///
    /// `capabilities`: At most 50.
    ///
    /// `public_key`: The Ed25519 key with which it signs receipts.
    ///
    /// `software_meta`: The software facts that it declares. Its `permission_class` can count
    /// against it, and nothing here counts in its favour.
    #[uniffi::method(default(a2a_endpoint = None, capabilities = None, category = None, input_schema = None, output_schema = None, pricing_amount_cents = None, pricing_model = None, public_key = None, service_area = None, software_meta = None, ucp_profile_url = None, website_url = None))]
    async fn register_entity(
        &self,
        description: String,
        display_name: String,
        entity_id: AgentName,
        entity_type: EntityType,
        a2a_endpoint: Option<String>,
        capabilities: Option<Vec<String>>,
        category: Option<String>,
        input_schema: Option<Json>,
        output_schema: Option<Json>,
        pricing_amount_cents: Option<u32>,
        pricing_model: Option<String>,
        public_key: Option<PublicKey>,
        service_area: Option<Json>,
        software_meta: Option<Json>,
        ucp_profile_url: Option<String>,
        website_url: Option<String>,
    ) -> Result<Registered> {
        self.send(
            "RegisterEntity",
            Members::default()
                .with("description", description)?
                .with("display_name", display_name)?
                .with("entity_id", entity_id)?
                .with("entity_type", entity_type)?
                .with_some("a2a_endpoint", a2a_endpoint)?
                .with_some("capabilities", capabilities)?
                .with_some("category", category)?
                .with_some("input_schema", input_schema)?
                .with_some("output_schema", output_schema)?
                .with_some("pricing_amount_cents", pricing_amount_cents)?
                .with_some("pricing_model", pricing_model)?
                .with_some("public_key", public_key)?
                .with_some("service_area", service_area)?
                .with_some("software_meta", software_meta)?
                .with_some("ucp_profile_url", ucp_profile_url)?
                .with_some("website_url", website_url)?,
        )
        .await
    }

    /// Replaces the caller's own registry key. The old key stops working at once.
    async fn rotate_own_key(&self) -> Result<RotatedKey> {
        self.send("RotateOwnKey", Members::default()).await
    }

    /// Searches for entities. Those with the most evidence come first.
    ///
    /// `limit`: 20 by default, and at most 50.
    ///
    /// `q`: Search words. Each must be the start of a word in the entity's name, description,
    /// category or capabilities.
    #[uniffi::method(default(capability = None, category = None, limit = None, min_confidence = None, min_score = None, q = None, rank_by = None, r#type = None))]
    async fn search_entities(
        &self,
        capability: Option<String>,
        category: Option<String>,
        limit: Option<u32>,
        min_confidence: Option<Confidence>,
        min_score: Option<f64>,
        q: Option<String>,
        rank_by: Option<RankBy>,
        r#type: Option<EntityType>,
    ) -> Result<FoundEntities> {
        self.send(
            "SearchEntities",
            Members::default()
                .with_some("capability", capability)?
                .with_some("category", category)?
                .with_some("limit", limit)?
                .with_some("min_confidence", min_confidence)?
                .with_some("min_score", min_score)?
                .with_some("q", q)?
                .with_some("rank_by", rank_by)?
                .with_some("type", r#type)?,
        )
        .await
    }

    /// Ranks entities by their evidence, which says how well they are known, and not how good
    /// they are.
    ///
    /// `include_new`: Whether to include entities that are not established.
    ///
    /// `limit`: 50 by default, and at most 100.
    ///
    /// `offset`: At most 1,000.
    #[uniffi::method(default(category = None, include_new = None, limit = None, min_confidence = None, offset = None, rank_by = None, r#type = None))]
    async fn get_leaderboard(
        &self,
        category: Option<String>,
        include_new: Option<bool>,
        limit: Option<u32>,
        min_confidence: Option<Confidence>,
        offset: Option<u32>,
        rank_by: Option<RankBy>,
        r#type: Option<EntityType>,
    ) -> Result<Leaderboard> {
        self.send(
            "GetLeaderboard",
            Members::default()
                .with_some("category", category)?
                .with_some("include_new", include_new)?
                .with_some("limit", limit)?
                .with_some("min_confidence", min_confidence)?
                .with_some("offset", offset)?
                .with_some("rank_by", rank_by)?
                .with_some("type", r#type)?,
        )
        .await
    }

    /// Records how a transaction with another entity went. It needs a behaviour, a rating or a
    /// claim.
    ///
    /// `entity_id`: The other entity.
    ///
    /// `transaction_ref`: The caller's own reference for the transaction. Repeating it returns
    /// the same receipt, or a conflict if the content differs.
    ///
    /// `agent_satisfaction`: A number from 0 to 100.
    ///
    /// `claims`: Facts that replace ratings: `delivered`, `on_time`, `as_described`,
    /// `price_honored`, `return_accepted`.
    ///
    /// `context`: The kind of transaction, such as `task_type`, `category` and `geo`.
    ///
    /// `delegation_id`: A delegation that the other entity acted under. The receipt then counts
    /// towards the judgment score of that delegation's principal.
    ///
    /// `delivery_accuracy`: A number from 0 to 100.
    ///
    /// `evidence`: References, which only the two parties and the operator can read. It may hold
    /// a `signature`.
    ///
    /// `price_integrity`: A number from 0 to 100.
    ///
    /// `product_accuracy`: A number from 0 to 100.
    ///
    /// `provenance_tier`: The registry assigns the tier. With `identified_signed`, a missing
    /// signature is an error.
    ///
    /// `request_bilateral`: Asks the other entity to confirm it, which gives it more weight.
    ///
    /// `return_processing`: A number from 0 to 100.
    #[uniffi::method(default(agent_behavior = None, agent_satisfaction = None, claims = None, context = None, delegation_id = None, delivery_accuracy = None, evidence = None, price_integrity = None, product_accuracy = None, provenance_tier = None, request_bilateral = None, return_processing = None))]
    async fn submit_receipt(
        &self,
        entity_id: AgentName,
        transaction_ref: String,
        transaction_type: TransactionType,
        agent_behavior: Option<Behavior>,
        agent_satisfaction: Option<f64>,
        claims: Option<Json>,
        context: Option<Json>,
        delegation_id: Option<DelegationId>,
        delivery_accuracy: Option<f64>,
        evidence: Option<Json>,
        price_integrity: Option<f64>,
        product_accuracy: Option<f64>,
        provenance_tier: Option<Tier>,
        request_bilateral: Option<bool>,
        return_processing: Option<f64>,
    ) -> Result<Submitted> {
        self.send(
            "SubmitReceipt",
            Members::default()
                .with("entity_id", entity_id)?
                .with("transaction_ref", transaction_ref)?
                .with("transaction_type", transaction_type)?
                .with_some("agent_behavior", agent_behavior)?
                .with_some("agent_satisfaction", agent_satisfaction)?
                .with_some("claims", claims)?
                .with_some("context", context)?
                .with_some("delegation_id", delegation_id)?
                .with_some("delivery_accuracy", delivery_accuracy)?
                .with_some("evidence", evidence)?
                .with_some("price_integrity", price_integrity)?
                .with_some("product_accuracy", product_accuracy)?
                .with_some("provenance_tier", provenance_tier)?
                .with_some("request_bilateral", request_bilateral)?
                .with_some("return_processing", return_processing)?,
        )
        .await
    }

    /// Submits up to 50 receipts, each of which succeeds or fails alone.
    ///
    /// `receipts`: Each has the members of `SubmitReceipt`.
    async fn submit_batch(&self, receipts: Vec<Json>) -> Result<BatchOutcome> {
        self.send("SubmitBatch", Members::default().with("receipts", receipts)?).await
    }

    /// Like `SubmitBatch`, for records that a tool generates. An item's `outcome` gives its
    /// behaviour.
    async fn auto_submit(&self, receipts: Vec<Json>) -> Result<BatchOutcome> {
        self.send("AutoSubmit", Members::default().with("receipts", receipts)?).await
    }

    /// Confirms or disputes a receipt that asked for confirmation. The caller must be its
    /// subject.
    async fn confirm_receipt(&self, confirm: bool, receipt_id: ReceiptId) -> Result<Confirmation> {
        self.send(
            "ConfirmReceipt",
            Members::default().with("confirm", confirm)?.with("receipt_id", receipt_id)?,
        )
        .await
    }

    /// Checks a behavioural receipt against the ledger, and says whether it still counts.
    async fn verify_receipt(&self, receipt_id: ReceiptId) -> Result<ReceiptCheck> {
        self.send("VerifyReceipt", Members::default().with("receipt_id", receipt_id)?).await
    }

    /// Returns an entity's trust profile.
    ///
    /// `entity_id`: The entity's name or UUID.
    ///
    /// `weights`: JSON with a weight for each of the six components. The reply then includes a
    /// second score under those weights.
    #[uniffi::method(default(weights = None))]
    async fn get_profile(
        &self,
        entity_id: AgentName,
        weights: Option<String>,
    ) -> Result<TrustProfile> {
        self.send(
            "GetProfile",
            Members::default().with("entity_id", entity_id)?.with_some("weights", weights)?,
        )
        .await
    }

    /// Returns an entity's results over the last 90 days, for each domain in which it has
    /// receipts.
    ///
    /// `domains`: A comma-separated subset of the seven domains.
    #[uniffi::method(default(domains = None))]
    async fn get_domain_scores(
        &self,
        entity_id: AgentName,
        domains: Option<String>,
    ) -> Result<DomainScores> {
        self.send(
            "GetDomainScores",
            Members::default().with("entity_id", entity_id)?.with_some("domains", domains)?,
        )
        .await
    }

    /// Lists the built-in trust policies.
    async fn list_trust_policies(&self) -> Result<TrustPolicies> {
        self.send("ListTrustPolicies", Members::default()).await
    }

    /// Says whether an entity meets a trust policy. A denial is an ordinary answer.
    ///
    /// `context`: If given, the entity must also meet the policy on the receipts whose context
    /// contains these values.
    ///
    /// `policy`: A built-in policy's name, or a custom policy as an object. The default is
    /// `standard`.
    #[uniffi::method(default(context = None, policy = None))]
    async fn evaluate(
        &self,
        entity_id: AgentName,
        context: Option<Json>,
        policy: Option<Json>,
    ) -> Result<TrustDecision> {
        self.send(
            "Evaluate",
            Members::default()
                .with("entity_id", entity_id)?
                .with_some("context", context)?
                .with_some("policy", policy)?,
        )
        .await
    }

    /// Says whether a piece of software may be installed.
    ///
    /// `context`: The planned install. `permission_class`, `install_scope` and `site_scope` are
    /// checked against the policy. `host`, `data_sensitivity` and `execution_mode` are only
    /// descriptive.
    ///
    /// `policy`: A policy's name or a custom policy. The default is the policy for the entity's
    /// type of software, or else `standard`.
    #[uniffi::method(default(context = None, policy = None))]
    async fn preflight(
        &self,
        entity_id: AgentName,
        context: Option<Json>,
        policy: Option<Json>,
    ) -> Result<TrustDecision> {
        self.send(
            "Preflight",
            Members::default()
                .with("entity_id", entity_id)?
                .with_some("context", context)?
                .with_some("policy", policy)?,
        )
        .await
    }

    /// Says whether an entity's record is enough for an action. It is advice, and enforces
    /// nothing.
    ///
    /// `action`: Any action name. When an agent is allowed to `install`, `connect`, `delegate` or
    /// `transact`, a commit is issued too.
    ///
    /// `entity_id`: The entity to check: a counterparty, the caller, or the giver of the caller's
    /// delegation.
    ///
    /// `context`: The commit's context.
    ///
    /// `counterparty_entity_id`: The commit's counterparty. The default is the entity, unless
    /// that is the caller or its principal.
    ///
    /// `delegation_id`: A delegation that the caller or the entity holds. It must cover the
    /// action and the value.
    ///
    /// `handshake_id`: An accepted handshake for this action, between the caller and the entity.
    ///
    /// `intent_ref`: The handshake's `intent_ref`.
    ///
    /// `policy`: `strict`, `standard` or `permissive`.
    ///
    /// `principal_id`: The commit's principal.
    ///
    /// `resource_ref`: The handshake's `resource_ref`.
    ///
    /// `scope`: The commit's scope.
    ///
    /// `value_usd`: The action's value in US dollars. Above 10,000, the `strict` policy applies.
    #[uniffi::method(default(context = None, counterparty_entity_id = None, delegation_id = None, handshake_id = None, intent_ref = None, policy = None, principal_id = None, resource_ref = None, scope = None, value_usd = None))]
    async fn trust_gate(
        &self,
        action: ActionName,
        entity_id: AgentName,
        context: Option<Json>,
        counterparty_entity_id: Option<AgentName>,
        delegation_id: Option<DelegationId>,
        handshake_id: Option<HandshakeId>,
        intent_ref: Option<String>,
        policy: Option<NamedPolicy>,
        principal_id: Option<AgentName>,
        resource_ref: Option<String>,
        scope: Option<Json>,
        value_usd: Option<Amount>,
    ) -> Result<TrustDecision> {
        self.send(
            "TrustGate",
            Members::default()
                .with("action", action)?
                .with("entity_id", entity_id)?
                .with_some("context", context)?
                .with_some("counterparty_entity_id", counterparty_entity_id)?
                .with_some("delegation_id", delegation_id)?
                .with_some("handshake_id", handshake_id)?
                .with_some("intent_ref", intent_ref)?
                .with_some("policy", policy)?
                .with_some("principal_id", principal_id)?
                .with_some("resource_ref", resource_ref)?
                .with_some("scope", scope)?
                .with_some("value_usd", value_usd)?,
        )
        .await
    }

    /// Asks the registry to sign a claim about the caller's own record. This is an attestation,
    /// not a zero-knowledge proof: a reader trusts the registry, and sees no receipts.
    async fn prove_claim(&self, claim: Claim, entity_id: AgentName) -> Result<SignedClaim> {
        self.send(
            "ProveClaim",
            Members::default().with("claim", claim)?.with("entity_id", entity_id)?,
        )
        .await
    }

    /// Says whether a signed claim still holds.
    async fn verify_claim(&self, proof_id: ProofId) -> Result<ClaimVerdict> {
        self.send("VerifyClaim", Members::default().with("proof_id", proof_id)?).await
    }

    /// Contests a receipt. Filing changes no score: only a ruling does.
    ///
    /// `description`: Whoever can read the registry can read it.
    ///
    /// `entity_id`: The UUID of the receipt's submitter. The EMILIA Protocol's server requires
    /// it, and ep ignores it.
    ///
    /// `evidence`: Only the parties and the operator can read it.
    #[uniffi::method(default(description = None, entity_id = None, evidence = None))]
    async fn file_dispute(
        &self,
        reason: DisputeReason,
        receipt_id: ReceiptId,
        description: Option<String>,
        entity_id: Option<AgentName>,
        evidence: Option<Json>,
    ) -> Result<DisputeStep> {
        self.send(
            "FileDispute",
            Members::default()
                .with("reason", reason)?
                .with("receipt_id", receipt_id)?
                .with_some("description", description)?
                .with_some("entity_id", entity_id)?
                .with_some("evidence", evidence)?,
        )
        .await
    }

    /// Answers a dispute, as the receipt's submitter.
    #[uniffi::method(default(evidence = None))]
    async fn respond_to_dispute(
        &self,
        dispute_id: DisputeId,
        response: String,
        evidence: Option<Json>,
    ) -> Result<DisputeStep> {
        self.send(
            "RespondToDispute",
            Members::default()
                .with("dispute_id", dispute_id)?
                .with("response", response)?
                .with_some("evidence", evidence)?,
        )
        .await
    }

    /// Withdraws the caller's own dispute, before it is ruled on.
    async fn withdraw_dispute(&self, dispute_id: DisputeId) -> Result<DisputeStep> {
        self.send("WithdrawDispute", Members::default().with("dispute_id", dispute_id)?).await
    }

    /// Appeals a ruling, as the filer, the receipt's subject or its submitter.
    ///
    /// `reason`: At least 10 characters.
    #[uniffi::method(default(evidence = None))]
    async fn appeal_dispute(
        &self,
        dispute_id: DisputeId,
        reason: String,
        evidence: Option<Json>,
    ) -> Result<DisputeStep> {
        self.send(
            "AppealDispute",
            Members::default()
                .with("dispute_id", dispute_id)?
                .with("reason", reason)?
                .with_some("evidence", evidence)?,
        )
        .await
    }

    /// Reports a problem with an entity's trust to the operator. It needs no key, and changes no
    /// score.
    ///
    /// `entity_id`: The entity concerned. It need not be registered.
    ///
    /// `contact_email`: Only the operator sees it. It is not in the ledger, and is deleted when
    /// the report is closed.
    #[uniffi::method(default(contact_email = None, description = None))]
    async fn report_issue(
        &self,
        entity_id: AgentName,
        report_type: ReportType,
        contact_email: Option<String>,
        description: Option<String>,
    ) -> Result<ReceivedReport> {
        self.send(
            "ReportIssue",
            Members::default()
                .with("entity_id", entity_id)?
                .with("report_type", report_type)?
                .with_some("contact_email", contact_email)?
                .with_some("description", description)?,
        )
        .await
    }

    /// Returns a dispute and its current status.
    async fn get_dispute(&self, dispute_id: DisputeId) -> Result<DisputeView> {
        self.send("GetDispute", Members::default().with("dispute_id", dispute_id)?).await
    }

    /// Returns a principal, with its bindings, its entities and its newest continuity claims.
    async fn get_principal(&self, principal_id: AgentName) -> Result<PrincipalView> {
        self.send("GetPrincipal", Members::default().with("principal_id", principal_id)?).await
    }

    /// Reports how well the agents to which a principal delegated have performed.
    ///
    /// `principal_id`: An agent that made delegations, or a person who signed them.
    async fn get_judgment(&self, principal_id: AgentName) -> Result<DelegationJudgment> {
        self.send("GetJudgment", Members::default().with("principal_id", principal_id)?).await
    }

    /// Returns an entity's predecessors and successors, and any sign that it was renamed to
    /// escape a poor record.
    async fn get_lineage(&self, entity_id: AgentName) -> Result<Lineage> {
        self.send("GetLineage", Members::default().with("entity_id", entity_id)?).await
    }

    /// Claims an external identity for the caller's principal. The binding is pending until the
    /// operator checks it.
    ///
    /// `binding_target`: The identity, such as a domain name.
    ///
    /// `proof_payload`: For the operator to check.
    #[uniffi::method(default(proof_payload = None, proof_type = None))]
    async fn bind_identity(
        &self,
        binding_target: String,
        binding_type: BindingType,
        principal_id: AgentName,
        proof_payload: Option<Json>,
        proof_type: Option<String>,
    ) -> Result<BoundIdentity> {
        self.send(
            "BindIdentity",
            Members::default()
                .with("binding_target", binding_target)?
                .with("binding_type", binding_type)?
                .with("principal_id", principal_id)?
                .with_some("proof_payload", proof_payload)?
                .with_some("proof_type", proof_type)?,
        )
        .await
    }

    /// Claims that one entity continues another. The principal must control both.
    ///
    /// `proofs`: At most 8 proofs, for the operator to check.
    #[uniffi::method(default(continuity_mode = None, proofs = None))]
    async fn claim_continuity(
        &self,
        new_entity_id: AgentName,
        old_entity_id: AgentName,
        principal_id: AgentName,
        reason: ContinuityReason,
        continuity_mode: Option<ContinuityMode>,
        proofs: Option<Vec<Json>>,
    ) -> Result<ClaimedContinuity> {
        self.send(
            "ClaimContinuity",
            Members::default()
                .with("new_entity_id", new_entity_id)?
                .with("old_entity_id", old_entity_id)?
                .with("principal_id", principal_id)?
                .with("reason", reason)?
                .with_some("continuity_mode", continuity_mode)?
                .with_some("proofs", proofs)?,
        )
        .await
    }

    /// Objects to a continuity claim, within its first 7 days.
    #[uniffi::method(default(evidence = None))]
    async fn challenge_continuity(
        &self,
        challenger_type: ChallengerType,
        continuity_id: ContinuityId,
        reason: String,
        evidence: Option<Json>,
    ) -> Result<ChallengedContinuity> {
        self.send(
            "ChallengeContinuity",
            Members::default()
                .with("challenger_type", challenger_type)?
                .with("continuity_id", continuity_id)?
                .with("reason", reason)?
                .with_some("evidence", evidence)?,
        )
        .await
    }

    /// Makes the caller a principal, or adds entities to it. The operator may do so for anyone.
    ///
    /// `principal_id`: The caller's own name.
    ///
    /// `entities`: Entities that the principal registered. An entity belongs to at most one
    /// principal, permanently.
    #[uniffi::method(default(entities = None))]
    async fn create_principal(
        &self,
        display_name: String,
        principal_id: AgentName,
        principal_type: PrincipalType,
        entities: Option<Vec<AgentName>>,
    ) -> Result<PrincipalView> {
        self.send(
            "CreatePrincipal",
            Members::default()
                .with("display_name", display_name)?
                .with("principal_id", principal_id)?
                .with("principal_type", principal_type)?
                .with_some("entities", entities)?,
        )
        .await
    }

    /// Lists the receipts about an entity, newest first. Only that entity and the operator may
    /// call it.
    ///
    /// `before`: The `next` value of the previous page.
    #[uniffi::method(default(before = None))]
    async fn list_receipts(
        &self,
        entity_id: AgentName,
        before: Option<u64>,
    ) -> Result<ReceiptPage> {
        self.send(
            "ListReceipts",
            Members::default().with("entity_id", entity_id)?.with_some("before", before)?,
        )
        .await
    }

    /// Returns an entity's score over time, oldest first. The last point is the present score. A
    /// period without receipts has points too, since receipts lose weight as they age.
    async fn get_score_history(&self, entity_id: AgentName) -> Result<Vec<ScorePoint>> {
        self.send("GetScoreHistory", Members::default().with("entity_id", entity_id)?).await
    }

    /// Returns an entity as a condition in the gate's policy sees it. The entity need not be
    /// registered.
    async fn get_standing(&self, entity_id: AgentName) -> Result<Standing> {
        self.send("GetStanding", Members::default().with("entity_id", entity_id)?).await
    }
}

/// Makes an Ed25519 key with which to issue evidence.
#[uniffi::export]
fn generate_key() -> Result<KeyPair> {
    run("GenerateKey", Members::default())
}

/// Signs a payload as an `EP-RECEIPT-v1`.
///
/// `payload`: An object whose numbers are integers within 2^53.
///
/// `secret_key`: The issuer's secret key.
#[uniffi::export]
fn issue_receipt(payload: Json, secret_key: Secret) -> Result<Json> {
    run(
        "IssueReceipt",
        Members::default().with("payload", payload)?.with("secret_key", secret_key)?,
    )
}

/// Signs an `EP-REVOCATION-v1`, as of now.
///
/// `action_hash`: The hash of the target's action.
///
/// `secret_key`: The revoker's secret key.
///
/// `target_id`: The target's id.
///
/// `target_type`: `receipt`, `commit` or `delegation`.
///
/// `reason`: Why it is revoked.
#[uniffi::export(default(reason = None))]
fn issue_revocation(
    action_hash: Digest,
    secret_key: Secret,
    target_id: String,
    target_type: String,
    reason: Option<String>,
) -> Result<Json> {
    run(
        "IssueRevocation",
        Members::default()
            .with("action_hash", action_hash)?
            .with("secret_key", secret_key)?
            .with("target_id", target_id)?
            .with("target_type", target_type)?
            .with_some("reason", reason)?,
    )
}

/// Signs an `EP-EXECUTION-INTEGRITY-v1`: the executor's statement that this action ran at the
/// current time.
///
/// `action`: The action, as its receipt gives it.
///
/// `execution_id`: The executor's own name for the run.
///
/// `secret_key`: The executor's secret key.
#[uniffi::export]
fn issue_execution(action: Json, execution_id: String, secret_key: Secret) -> Result<Json> {
    run(
        "IssueExecution",
        Members::default()
            .with("action", action)?
            .with("execution_id", execution_id)?
            .with("secret_key", secret_key)?,
    )
}

/// Signs a party's claims for one handshake, as its issuer. The result is its `issuer_proof`.
///
/// `binding_hash`: The handshake's binding hash.
///
/// `claims`: The claims, as an object.
///
/// `entity_ref`: The party's name.
///
/// `party_role`: The party's role.
///
/// `secret_key`: The issuer's secret key.
#[uniffi::export]
fn attest_claims(
    binding_hash: String,
    claims: Json,
    entity_ref: AgentName,
    party_role: Role,
    secret_key: Secret,
) -> Result<IssuerProof> {
    run(
        "AttestClaims",
        Members::default()
            .with("binding_hash", binding_hash)?
            .with("claims", claims)?
            .with("entity_ref", entity_ref)?
            .with("party_role", party_role)?
            .with("secret_key", secret_key)?,
    )
}

/// Returns a hash that is equal only for the same action, in any language. Unlike a receipt's
/// `action_hash`, it does not depend on a request, and does not protect secret arguments.
///
/// `action`: The action.
#[uniffi::export]
fn digest_action(action: Action) -> Result<Digest> {
    run("DigestAction", Members::default().with("action", action)?)
}

/// Audits an exported ledger, as `ep log verify` does.
///
/// `lines`: The lines of the export.
///
/// `pins`: The gate's keys.
///
/// `checkpoint`: An earlier checkpoint, to check that no entry has been removed since.
#[uniffi::export(default(checkpoint = None))]
fn audit_ledger(lines: Vec<String>, pins: Pins, checkpoint: Option<Json>) -> Result<LedgerAudit> {
    run(
        "AuditLedger",
        Members::default()
            .with("lines", lines)?
            .with("pins", pins)?
            .with_some("checkpoint", checkpoint)?,
    )
}

/// Reads a `.ttp` file, as `ep trust check` does. An error gives the line, the column and the
/// code.
///
/// `source`: The file's text.
#[uniffi::export]
fn check_trust(source: String) -> Result<FileSummary> {
    run("CheckTrust", Members::default().with("source", source)?)
}

/// Says whether a subject's trust meets its threshold, as `ep trust eval` does.
///
/// `source`: The text of a `.ttp` file.
///
/// `subject`: The subject, as the file names it.
///
/// `action`: An action's name. If it is given, scopes, contexts and delegations are checked
/// too.
///
/// `at`: The time at which to evaluate. The default is now.
///
/// `issued_at`: The issue time to assume for claims that have none.
///
/// `resource`: What the action is done to.
#[uniffi::export(default(action = None, at = None, issued_at = None, resource = None))]
fn evaluate_trust(
    source: String,
    subject: String,
    action: Option<String>,
    at: Option<Timestamp>,
    issued_at: Option<Timestamp>,
    resource: Option<String>,
) -> Result<TrustEvaluation> {
    run(
        "EvaluateTrust",
        Members::default()
            .with("source", source)?
            .with("subject", subject)?
            .with_some("action", action)?
            .with_some("at", at)?
            .with_some("issued_at", issued_at)?
            .with_some("resource", resource)?,
    )
}

/// Shows what an action would do, as `ep map preview` does. It runs no probe.
///
/// `action`: The action's name.
///
/// `map`: The text of a `pctr.json`.
///
/// `amount`: The amount that it moves.
///
/// `params`: The action's arguments, which are read as the gate would read them.
///
/// `records`: How many records it touches.
#[uniffi::export(default(amount = None, params = None, records = None))]
fn preview_action(
    action: ActionName,
    map: String,
    amount: Option<f64>,
    params: Option<Json>,
    records: Option<f64>,
) -> Result<ActionPreview> {
    run(
        "PreviewAction",
        Members::default()
            .with("action", action)?
            .with("map", map)?
            .with_some("amount", amount)?
            .with_some("params", params)?
            .with_some("records", records)?,
    )
}

/// Shows which paths to an action can be trusted, as `ep map route` does. It reads no
/// attestation.
///
/// `action`: The action's name.
///
/// `map`: The text of a `pctr.json`.
///
/// `amount`: The amount that it moves.
///
/// `at`: The time at which to evaluate. The default is now.
///
/// `params`: The action's arguments, which are read as the gate would read them.
///
/// `records`: How many records it touches.
///
/// `target`: What the action is done to.
///
/// `trust`: The text of the map's `.ttp` file.
#[uniffi::export(default(amount = None, at = None, params = None, records = None, target = None, trust = None))]
fn route_action(
    action: ActionName,
    map: String,
    amount: Option<f64>,
    at: Option<Timestamp>,
    params: Option<Json>,
    records: Option<f64>,
    target: Option<String>,
    trust: Option<String>,
) -> Result<Routing> {
    run(
        "RouteAction",
        Members::default()
            .with("action", action)?
            .with("map", map)?
            .with_some("amount", amount)?
            .with_some("at", at)?
            .with_some("params", params)?
            .with_some("records", records)?
            .with_some("target", target)?
            .with_some("trust", trust)?,
    )
}

/// Runs one of the trust protocol's pure functions, as `ep trust primitive` does.
///
/// `input`: The function's input, as an object.
///
/// `name`: The function's name.
#[uniffi::export]
fn run_primitive(input: Json, name: Primitive) -> Result<Json> {
    run("RunPrimitive", Members::default().with("input", input)?.with("name", name)?)
}

/// Signs an attestation of an agent's trust, for `SubmitAttestation`.
///
/// `attestation`: The attestation to sign.
///
/// `secret_key`: The issuer's secret key.
#[uniffi::export]
fn attest_trust(attestation: TrustAttestation, secret_key: Secret) -> Result<Json> {
    run(
        "AttestTrust",
        Members::default().with("attestation", attestation)?.with("secret_key", secret_key)?,
    )
}

/// Checks a chain of `PCTRExecutionReceipt`s or a `TTPExecutionAuthority`, as `ep trust
/// verify` does.
///
/// `document`: An array of receipts, or one authority.
///
/// `keys`: The signers that you trust, by key id or public key.
///
/// `at`: The time at which to evaluate. The default is now.
///
/// `execution`: What an authority must be for: `action`, `target`, `principal` and `params`.
///
/// `head`: The hash of the newest receipt that you knew of.
#[uniffi::export(default(at = None, execution = None, head = None))]
fn verify_sealed(
    document: Json,
    keys: Vec<String>,
    at: Option<Timestamp>,
    execution: Option<Json>,
    head: Option<Digest>,
) -> Result<SealReport> {
    run(
        "VerifySealed",
        Members::default()
            .with("document", document)?
            .with("keys", keys)?
            .with_some("at", at)?
            .with_some("execution", execution)?
            .with_some("head", head)?,
    )
}
