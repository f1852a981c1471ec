"""Every operation of the gate.

Written by scripts/generate from the table of operations. Do not edit.
"""

from __future__ import annotations

from datetime import datetime
from typing import Any, cast

from . import types
from ._gate import Gate


class Api:
    """Every operation of the gate, with the client's own rights."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def ask(
        self,
        *,
        action: types.Action,
        call_id: str | None = None,
        delegation: types.DelegationId | None = None,
        handshake: types.HandshakeId | None = None,
        note: types.Remark | None = None,
        origin: types.Digest | None = None,
    ) -> types.RequestView:
        """Asks for an action without running it. A denial is an ordinary answer.

        action: The action.

        call_id: An id for the call, of at most 512 bytes. The same id and action always
        give the same request.

        delegation: A delegation that the agent holds. Its limits then apply to the
        request.

        handshake: An accepted handshake for this action, which consumption spends.

        note: A note for the approvers. They do not sign it, and it is not part of the
        action.

        origin: A digest of the call as it was before values such as a UUID were generated
        for it. With `call_id`, it finds the request of a replay whose values differ, so
        the reply may be one that has the first call's values.
        """
        return cast(
            "types.RequestView",
            self._gate.call(
                "Ask",
                {
                    "action": action,
                    "call_id": call_id,
                    "delegation": delegation,
                    "handshake": handshake,
                    "note": note,
                    "origin": origin,
                },
            ),
        )

    def begin(
        self,
        *,
        action: types.Action,
        lease: types.Secret,
        call_id: str | None = None,
        delegation: types.DelegationId | None = None,
        handshake: types.HandshakeId | None = None,
        origin: types.Digest | None = None,
        signoff_reason: types.Remark | None = None,
    ) -> types.Admission:
        """Asks for an action and, if it is approved, consumes it, in one transaction.

        action: The action.

        lease: A new random secret. It is the run's lease, and lets the caller recover a
        lost reply.

        call_id: An id for the call, of at most 512 bytes. The same id and action always
        give the same request.

        delegation: A delegation that the agent holds. Its limits then apply to the
        request.

        handshake: An accepted handshake for this action, which consumption spends.

        origin: A digest of the call as it was before values such as a UUID were generated
        for it. With `call_id`, it finds the request of a replay whose values differ, so
        the reply may be one that has the first call's values.

        signoff_reason: Why a person should see this action. The policy's default
        approvers must then sign it, even if a rule allows it.
        """
        return cast(
            "types.Admission",
            self._gate.call(
                "Begin",
                {
                    "action": action,
                    "lease": lease,
                    "call_id": call_id,
                    "delegation": delegation,
                    "handshake": handshake,
                    "origin": origin,
                    "signoff_reason": signoff_reason,
                },
            ),
        )

    def consume(
        self, *, action: types.Action, id: types.RequestId, lease: types.Secret
    ) -> types.RequestView:
        """Decides again and spends a request. If several callers try with different leases,
        only one succeeds.

        action: The action, which must be the one that was asked for.

        id: The request.

        lease: A new random secret. It is the run's lease, and lets the caller recover a
        lost reply.
        """
        return cast(
            "types.RequestView",
            self._gate.call("Consume", {"action": action, "id": id, "lease": lease}),
        )

    def renew(self, *, leases: list[types.Lease]) -> types.Renewed:
        """Renews the leases of runs. After ten seconds without a renewal, a run's outcome is
        unknown until the next one.

        leases: The leases, at most 1,000.
        """
        return cast("types.Renewed", self._gate.call("Renew", {"leases": leases}))

    def report(
        self,
        *,
        id: types.RequestId,
        lease: types.Secret,
        outcome: types.Outcome,
        note: types.Remark | None = None,
        result: types.CallResult | None = None,
    ) -> types.Done:
        """Reports how a run ended.

        id: The request that was consumed.

        lease: The lease that the request was consumed with.

        outcome: How it ended.

        note: A note for approvers and the ledger.

        result: What the tool returned. It is kept only if the run succeeded and its
        action has no secret.
        """
        return cast(
            "types.Done",
            self._gate.call(
                "Report",
                {"id": id, "lease": lease, "outcome": outcome, "note": note, "result": result},
            ),
        )

    def report_claim(
        self,
        *,
        id: types.RequestId,
        lease: types.Secret,
        outcome: types.Outcome,
        note: types.Remark | None = None,
    ) -> types.Done:
        """Reports the outcome that a model claims for a run that it carried out itself. A
        claim never counts as `not_executed`, and clears no doubt about this run or an
        earlier one.

        id: The request that was consumed.

        lease: The lease that the request was consumed with.

        outcome: The claimed outcome.

        note: A note for approvers and the ledger.
        """
        return cast(
            "types.Done",
            self._gate.call(
                "ReportClaim", {"id": id, "lease": lease, "outcome": outcome, "note": note}
            ),
        )

    def get_result(self, *, call_id: str, id: types.RequestId) -> types.ResultReply:
        """Gives the kept result of one of the caller's own runs.

        call_id: The id of the call that ran.

        id: The request that was consumed.
        """
        return cast(
            "types.ResultReply", self._gate.call("GetResult", {"call_id": call_id, "id": id})
        )

    def continue_run(
        self, *, action: types.Action, id: types.RequestId, answers: list[types.Exact] | None = None
    ) -> types.Done:
        """Asks whether a run that stopped for input may continue. It is refused after a
        freeze or a revocation, or if, with the answers added to its arguments, the policy
        requires more approval than the run has.

        action: The action that the request was consumed for.

        id: The request that was consumed.

        answers: At most 100 objects, each the answer to one question. They are not
        stored.
        """
        return cast(
            "types.Done",
            self._gate.call("ContinueRun", {"action": action, "id": id, "answers": answers}),
        )

    def see_tools(self, *, tools: dict[str, types.Exact]) -> types.ChangedTools:
        """Reports the current definitions of the tools behind some actions. The first
        definition of each is pinned.

        tools: The definitions by action: at most 1,000, each of at most 256 KiB.
        """
        return cast("types.ChangedTools", self._gate.call("SeeTools", {"tools": tools}))

    def propose_tool(
        self, *, action: types.ActionName, definition: types.Exact
    ) -> types.RequestView:
        """Asks approvers to accept a tool's changed definition. It is accepted as soon as
        the request is signed.

        action: The action that the tool carries out.

        definition: The tool's new definition.
        """
        return cast(
            "types.RequestView",
            self._gate.call("ProposeTool", {"action": action, "definition": definition}),
        )

    def get(self, *, id: types.RequestId) -> types.RequestView:
        """Reads a request's current state.

        id: The request.
        """
        return cast("types.RequestView", self._gate.call("Get", {"id": id}))

    def watch(
        self, *, after: int, id: types.RequestId, wait_ms: int | None = None
    ) -> types.RequestView | None:
        """Gives the request if it has changed, and otherwise `null`. Over HTTP it is a long
        poll.

        after: The `revision` that the caller has.

        id: The request.

        wait_ms: How long a server may wait for a change, up to 25 seconds.
        """
        return cast(
            "types.RequestView | None",
            self._gate.call("Watch", {"after": after, "id": id, "wait_ms": wait_ms}),
        )

    def cancel(self, *, id: types.RequestId) -> types.RequestView:
        """Withdraws an open request: one's own or, with `admin`, any. The agent may ask
        again at once.

        id: The request.
        """
        return cast("types.RequestView", self._gate.call("Cancel", {"id": id}))

    def get_history(self, *, id: types.RequestId) -> list[types.UnverifiedEntry]:
        """Gives a request's ledger entries, oldest first. At most the newest 1,000.

        id: The request.
        """
        return cast("list[types.UnverifiedEntry]", self._gate.call("GetHistory", {"id": id}))

    def get_receipt(self, *, id: types.RequestId) -> types.UnverifiedReceipt:
        """Gives the receipt of a consumed request, or the signed refusal of a refused one. A
        run that was not executed has only its outcome notice. Once the receipt is
        fetched, the holder cannot report `not_executed`.

        id: The request.
        """
        return cast("types.UnverifiedReceipt", self._gate.call("GetReceipt", {"id": id}))

    def get_attestation(self, *, id: types.RequestId) -> types.UnverifiedAttestation:
        """Gives the signed statement of how a run ended.

        id: The request.
        """
        return cast("types.UnverifiedAttestation", self._gate.call("GetAttestation", {"id": id}))

    def get_pins(self) -> types.Pins:
        """Gives the public keys that verify everything that the gate has issued, except what
        guests signed.
        """
        return cast("types.Pins", self._gate.call("GetPins", {}))

    def get_guest_pins(self, *, guest: types.GuestId | None = None) -> types.Pins:
        """Gives the pins with guests' keys too.

        guest: The one guest to include. Without it they all are, which needs the
        permission `audit`.
        """
        return cast("types.Pins", self._gate.call("GetGuestPins", {"guest": guest}))

    def get_sheet(self, *, link: types.SignoffId) -> types.Sheet:
        """Gives everything that an approver is shown. The request is decided again first, so
        its terms are current.

        link: The last part of the request's `url`.
        """
        return cast("types.Sheet", self._gate.call("GetSheet", {"link": link}))

    def get_challenge(
        self, *, class_: types.KeyClass, draft: types.Draft, link: types.SignoffId
    ) -> types.Challenge:
        """Gives what a person must sign.

        class_: The kind of key that will sign.

        draft: Who will sign, and the digest of what they read.

        link: The last part of the request's `url`.
        """
        return cast(
            "types.Challenge",
            self._gate.call("GetChallenge", {"class": class_, "draft": draft, "link": link}),
        )

    def approve(self, *, link: types.SignoffId, signed: types.Signed) -> types.Sheet:
        """Adds one person's signature. The last one on an administrative request carries it
        out.

        link: The last part of the request's `url`.

        signed: The signed challenge.
        """
        return cast("types.Sheet", self._gate.call("Approve", {"link": link, "signed": signed}))

    def reject_by_link(
        self, *, link: types.SignoffId, comment: types.Remark | None = None
    ) -> types.Sheet:
        """Rejects a request. No signature is needed, since a rejection can only stop an
        action.

        link: The last part of the request's `url`.

        comment: A comment for the agent.
        """
        return cast(
            "types.Sheet", self._gate.call("RejectByLink", {"link": link, "comment": comment})
        )

    def get_enrolment(self, *, token: str) -> types.Enrolment:
        """Gives the invitation behind a link, if it can still be used.

        token: The last part of the link.
        """
        return cast("types.Enrolment", self._gate.call("GetEnrolment", {"token": token}))

    def enrol(self, *, registration: types.Registration, token: str) -> types.Redeemed:
        """Uses up an invitation, for one new passkey.

        registration: The authenticator's answer.

        token: The last part of the link.
        """
        return cast(
            "types.Redeemed",
            self._gate.call("Enrol", {"registration": registration, "token": token}),
        )

    def propose_grant(
        self, *, agent: types.AgentName, bounds: types.Bounds, quorum: int | None = None
    ) -> types.RequestView:
        """Opens a request that, once signed, grants a standing approval. No API key can
        grant one by itself.

        agent: The agent that will hold it.

        bounds: Its limits.

        quorum: Ask this many people to sign, if that is more than the policy seems to
        need.
        """
        return cast(
            "types.RequestView",
            self._gate.call("ProposeGrant", {"agent": agent, "bounds": bounds, "quorum": quorum}),
        )

    def propose_delegation(
        self, *, agent: types.AgentName, bounds: types.Bounds, principal: types.AgentName
    ) -> types.RequestView:
        """`ProposeGrant`, for an agent. It grants nothing until people sign it. Sending it
        again finds the same request, while that is pending or rejected, or its grant is
        in force.

        agent: The agent that will hold it.

        bounds: Its limits.

        principal: Whom the agent asks to delegate. If an approver has this id, they must
        be among those who sign. The grant is in the name of those who sign, whatever this
        says.
        """
        return cast(
            "types.RequestView",
            self._gate.call(
                "ProposeDelegation", {"agent": agent, "bounds": bounds, "principal": principal}
            ),
        )

    def propose_similar(
        self, *, link: types.SignoffId, similar: types.Similar
    ) -> types.RequestView:
        """Opens a request that, once signed, approves a pending request and others like it.
        It replaces the one that was last proposed for that request, and is refused if
        someone has signed that.

        link: The last part of the `url` of the pending request, or of an earlier proposal
        for it.

        similar: The limits of the grant.
        """
        return cast(
            "types.RequestView",
            self._gate.call("ProposeSimilar", {"link": link, "similar": similar}),
        )

    def revoke_by_link(self, *, link: types.SignoffId) -> types.Sheet:
        """Revokes the delegation that a signed request granted. No signature is needed,
        since this can only stop actions.

        link: The last part of that request's `url`.
        """
        return cast("types.Sheet", self._gate.call("RevokeByLink", {"link": link}))

    def delegate(
        self,
        *,
        agent: types.AgentName,
        bounds: types.Bounds,
        parent: types.DelegationId | None = None,
    ) -> types.DelegationView:
        """Passes on part of a delegation that the caller holds or, with no parent, limits
        what another agent may do in the caller's name. It applies only to requests that
        name it.

        agent: The agent that will hold it. Its consent is not needed, since it is free
        not to use it.

        bounds: Its limits, which are never wider than its parent's.

        parent: The parent delegation.
        """
        return cast(
            "types.DelegationView",
            self._gate.call("Delegate", {"agent": agent, "bounds": bounds, "parent": parent}),
        )

    def list_delegations(
        self, *, all: bool | None = None, from_: int | None = None, signed: bool | None = None
    ) -> types.DelegationPage:
        """Lists the delegations that the caller holds or made or, with `audit`, all. Oldest
        first.

        all: Include those that have expired or were revoked.

        from_: The `next` of the page before.

        signed: Only those that people signed, or only those that agents made.
        """
        return cast(
            "types.DelegationPage",
            self._gate.call("ListDelegations", {"all": all, "from": from_, "signed": signed}),
        )

    def get_delegation(self, *, delegation: types.DelegationId) -> types.DelegationView:
        """Reads a delegation that the caller holds or made, or that descends from one.

        delegation: The delegation.
        """
        return cast(
            "types.DelegationView", self._gate.call("GetDelegation", {"delegation": delegation})
        )

    def revoke_delegation(
        self, *, delegation: types.DelegationId, reason: types.Remark | None = None
    ) -> types.DelegationView:
        """Ends a delegation and all its descendants, from their next use. The reply holds
        the signed statement.

        delegation: One that the caller could read or, with `admin`, any.

        reason: A reason, which the statement and the ledger keep.
        """
        return cast(
            "types.DelegationView",
            self._gate.call("RevokeDelegation", {"delegation": delegation, "reason": reason}),
        )

    def list_requests(
        self,
        *,
        action: types.ActionName | None = None,
        agent: types.AgentName | None = None,
        condition: str | None = None,
        from_: int | None = None,
        in_doubt: bool | None = None,
        limit: int | None = None,
        needed_people: bool | None = None,
        newest_first: bool | None = None,
        pending: bool | None = None,
        person: types.ApproverId | None = None,
        signer: types.ApproverId | None = None,
        since: str | datetime | None = None,
        status: types.Status | None = None,
        until: str | datetime | None = None,
    ) -> types.RequestPage:
        """Lists the requests that meet every filter, a page at a time.

        action: Only those for this action, or for the actions under `prefix.*`.

        agent: Only those of this agent.

        condition: Only those for which this CEL condition holds, as in a rule's `when`.

        from_: The `next` of the page before.

        in_doubt: Only the runs in doubt: they failed or have an unknown outcome, and hold
        back their action.

        limit: The most requests in the page, from 1 to 1,000. The default is 100.

        needed_people: Only those that needed a signature, and are no longer pending.

        newest_first: Begin with the newest request, and not the oldest.

        pending: Only those that wait for people.

        person: Only those that this person signed or rejected, or that name them as a
        guest.

        signer: Only those that hold this approver's signature.

        since: Only those made at this time or later.

        status: Only those that have this status now.

        until: Only those made before this time.
        """
        return cast(
            "types.RequestPage",
            self._gate.call(
                "ListRequests",
                {
                    "action": action,
                    "agent": agent,
                    "condition": condition,
                    "from": from_,
                    "in_doubt": in_doubt,
                    "limit": limit,
                    "needed_people": needed_people,
                    "newest_first": newest_first,
                    "pending": pending,
                    "person": person,
                    "signer": signer,
                    "since": since,
                    "status": status,
                    "until": until,
                },
            ),
        )

    def export(self, *, from_: int | None = None) -> types.LedgerPage:
        """Gives the ledger as JSON Lines, a page at a time. The final line is the signed
        head.

        from_: The `next` of the page before.
        """
        return cast("types.LedgerPage", self._gate.call("Export", {"from": from_}))

    def get_checkpoint(self) -> types.UnverifiedCheckpoint:
        """Signs the head of the ledger. Kept elsewhere, it later shows that nothing was
        removed.
        """
        return cast("types.UnverifiedCheckpoint", self._gate.call("GetCheckpoint", {}))

    def get_policy(self) -> types.PolicyText:
        """Gives the policy in force, and any version that waits for signatures."""
        return cast("types.PolicyText", self._gate.call("GetPolicy", {}))

    def list_limits(self, *, per: str | None = None) -> list[types.LimitReport]:
        """Lists the policy's limits, each with its highest totals.

        per: Give only the totals for this value of `per`, in any spelling.
        """
        return cast("list[types.LimitReport]", self._gate.call("ListLimits", {"per": per}))

    def list_approvers(self) -> list[types.ApproverKey]:
        """Lists every approver's key, revoked ones included. Guests are left out."""
        return cast("list[types.ApproverKey]", self._gate.call("ListApprovers", {}))

    def get_overview(self) -> types.Overview:
        """Gives the state of the whole gate."""
        return cast("types.Overview", self._gate.call("GetOverview", {}))

    def list_doubts(self, *, from_: int | None = None) -> types.DoubtPage:
        """Lists the runs in doubt that the policy lets a key settle, oldest first, a page at
        a time.

        from_: The `next` of the page before.
        """
        return cast("types.DoubtPage", self._gate.call("ListDoubts", {"from": from_}))

    def reconcile(
        self, *, id: types.RequestId, took_effect: bool, note: types.Remark | None = None
    ) -> types.Done:
        """Settles a failed or unknown run, if a rule for its action has `reconcile = true`.
        The ledger names the key as the source.

        id: The run.

        took_effect: Whether the provider's records show that the run took effect.

        note: What the records say, such as the provider's reference.
        """
        return cast(
            "types.Done",
            self._gate.call("Reconcile", {"id": id, "took_effect": took_effect, "note": note}),
        )

    def reject(
        self, *, id: types.RequestId, comment: types.Remark | None = None
    ) -> types.RequestView:
        """Rejects an open request. The agent gets that answer until the request would have
        expired.

        id: The request.

        comment: A comment for the agent.
        """
        return cast("types.RequestView", self._gate.call("Reject", {"id": id, "comment": comment}))

    def resolve(
        self,
        *,
        id: types.RequestId,
        took_effect: bool,
        note: types.Remark | None = None,
        recover: bool | None = None,
    ) -> types.Administered:
        """Settles a failed or unknown run, once a person has found out whether it took
        effect.

        id: The run.

        took_effect: Whether the run took effect.

        note: How the person found out.

        recover: Go ahead without a signoff.
        """
        return cast(
            "types.Administered",
            self._gate.call(
                "Resolve", {"id": id, "took_effect": took_effect, "note": note, "recover": recover}
            ),
        )

    def freeze(self, *, reason: types.Remark | None = None) -> types.Count:
        """Denies every open request and all new ones, and returns how many were open. Runs
        that have begun continue.

        reason: A reason, which the ledger records.
        """
        return cast("types.Count", self._gate.call("Freeze", {"reason": reason}))

    def unfreeze(self, *, recover: bool | None = None) -> types.Administered:
        """Lets new requests through again.

        recover: Go ahead without a signoff.
        """
        return cast("types.Administered", self._gate.call("Unfreeze", {"recover": recover}))

    def apply_policy(
        self,
        *,
        text: str,
        add: bool | None = None,
        dry_run: bool | None = None,
        recover: bool | None = None,
        replace: bool | None = None,
    ) -> types.PolicyApplied:
        """Checks a policy, and puts it in force for every server. If a rule of the present
        policy names `ep.admin.policy`, the new one first waits for signatures.

        text: TOML.

        add: Append the text to the policy in force, instead of replacing that.

        dry_run: Answer as usual, but change nothing.

        recover: Go ahead without a signoff. It has no effect with an API key.

        replace: Go ahead even if an action loses its last deny or signoff rule, or the
        default loosens.
        """
        return cast(
            "types.PolicyApplied",
            self._gate.call(
                "ApplyPolicy",
                {
                    "text": text,
                    "add": add,
                    "dry_run": dry_run,
                    "recover": recover,
                    "replace": replace,
                },
            ),
        )

    def erase(
        self,
        *,
        target: types.Erasable,
        reason: types.Remark | None = None,
        recover: bool | None = None,
    ) -> types.Administered:
        """Permanently removes the content of a record and of its ledger entries. Their
        hashes stay, so every proof remains valid.

        target: A record's id, or the `seq` of an entry. Naming one entry of a record
        erases the whole record.

        reason: A reason, which the ledger keeps.

        recover: Go ahead without a signoff.
        """
        return cast(
            "types.Administered",
            self._gate.call("Erase", {"target": target, "reason": reason, "recover": recover}),
        )

    def get_inbox(self) -> types.Inbox:
        """Gives the address of the inbox. Whoever has it can read and reject every pending
        request.
        """
        return cast("types.Inbox", self._gate.call("GetInbox", {}))

    def invite(self, *, approver: types.ApproverId, recover: bool | None = None) -> types.Enrolment:
        """Makes a link at which a person can make one passkey within the hour.

        approver: The person who is invited.

        recover: Let the key count without a signoff.
        """
        return cast(
            "types.Enrolment", self._gate.call("Invite", {"approver": approver, "recover": recover})
        )

    def get_redemption(self, *, token: str) -> types.Redeemed | None:
        """Gives the passkey that was enrolled through an invitation, or `null` while the
        invitation is unused.

        token: The last part of the link.
        """
        return cast("types.Redeemed | None", self._gate.call("GetRedemption", {"token": token}))

    def add_terminal_key(
        self,
        *,
        approver: types.ApproverId,
        public_key: types.PublicKey,
        recover: bool | None = None,
    ) -> types.Administered:
        """Enrols a terminal key: an Ed25519 key that is kept in a file.

        approver: The key's owner.

        public_key: The key.

        recover: Go ahead without a signoff.
        """
        return cast(
            "types.Administered",
            self._gate.call(
                "AddTerminalKey",
                {"approver": approver, "public_key": public_key, "recover": recover},
            ),
        )

    def invite_guest(self, *, guest: types.GuestId) -> types.Enrolment:
        """Makes a link at which a guest can make their passkey within the hour. It is
        refused while they have one, so that the caller cannot take over a guest.

        guest: The application's id for the person.
        """
        return cast("types.Enrolment", self._gate.call("InviteGuest", {"guest": guest}))

    def revoke_approver(
        self,
        *,
        approver: types.ApproverId,
        compromised: bool | None = None,
        key_id: str | None = None,
    ) -> list[types.ApproverKey]:
        """Revokes a person's keys and their unspent approvals, and returns the keys that
        changed.

        approver: The keys' owner.

        compromised: Also void everything that the keys ever signed.

        key_id: The key to revoke. By default, all of the person's keys.
        """
        return cast(
            "list[types.ApproverKey]",
            self._gate.call(
                "RevokeApprover",
                {"approver": approver, "compromised": compromised, "key_id": key_id},
            ),
        )

    def rotate_signing_keys(self, *, compromised: bool | None = None) -> types.Done:
        """Replaces all the gate's own signing keys, and the inbox's link.

        compromised: Also drop every earlier key from the pins. Evidence must then be
        fetched again.
        """
        return cast(
            "types.Done", self._gate.call("RotateSigningKeys", {"compromised": compromised})
        )

    def create_key(
        self, *, name: types.AgentName, permissions: list[types.Permission]
    ) -> types.IssuedKey:
        """Makes an API key. Only its hash is kept.

        name: The agent that the key authenticates. Keys with the same name are the same
        agent.

        permissions: The key's permissions. At least one is required.
        """
        return cast(
            "types.IssuedKey",
            self._gate.call("CreateKey", {"name": name, "permissions": permissions}),
        )

    def list_keys(self) -> list[types.ApiKey]:
        """Lists every API key, revoked ones included."""
        return cast("list[types.ApiKey]", self._gate.call("ListKeys", {}))

    def rotate_key(self, *, key: str, grace_seconds: int | None = None) -> types.IssuedKey:
        """Replaces an API key with a new one of the same name and permissions.

        key: Its id, or its name if no other live key has that.

        grace_seconds: How long the old one goes on working.
        """
        return cast(
            "types.IssuedKey",
            self._gate.call("RotateKey", {"key": key, "grace_seconds": grace_seconds}),
        )

    def revoke_key(self, *, key: str) -> list[types.ApiKey]:
        """Revokes API keys at once, and returns those that changed.

        key: An id, or a name for all the keys that have it.
        """
        return cast("list[types.ApiKey]", self._gate.call("RevokeKey", {"key": key}))

    def add_receiver(
        self,
        *,
        kind: types.ReceiverKind,
        url: types.Address,
        approvers: list[types.ApproverId] | None = None,
        events: list[types.RequestEvent] | None = None,
    ) -> types.AddedReceiver:
        """Adds an address that is told of requests' events.

        kind: The format of the notifications.

        url: Where to send them.

        approvers: If there are any, it is told only of requests that one of these people
        may sign. At most 64.

        events: The events to send. Without any, a webhook gets them all, and Slack and
        ntfy get those that need a person.
        """
        return cast(
            "types.AddedReceiver",
            self._gate.call(
                "AddReceiver", {"kind": kind, "url": url, "approvers": approvers, "events": events}
            ),
        )

    def list_receivers(self) -> list[types.Receiver]:
        """Lists the receivers of notifications."""
        return cast("list[types.Receiver]", self._gate.call("ListReceivers", {}))

    def remove_receiver(self, *, receiver: str) -> types.Done:
        """Removes a receiver, and what was still to be sent to it.

        receiver: Its id.
        """
        return cast("types.Done", self._gate.call("RemoveReceiver", {"receiver": receiver}))

    def apply_grounds(
        self, *, folder: str | None = None, map: str | None = None, trust: str | None = None
    ) -> types.Done:
        """Puts a `.ttp` file and a map in force, together or either alone.

        folder: Where its probes run. Only the gate's own operator can apply a map that
        has any.

        map: The text of `pctr.json`.

        trust: The text of the `.ttp` file.
        """
        return cast(
            "types.Done",
            self._gate.call("ApplyGrounds", {"folder": folder, "map": map, "trust": trust}),
        )

    def remove_grounds(self, *, map: bool | None = None, trust: bool | None = None) -> types.Done:
        """Removes the `.ttp` file, the map, or both.

        map: Remove the map.

        trust: Remove the `.ttp` file.
        """
        return cast("types.Done", self._gate.call("RemoveGrounds", {"map": map, "trust": trust}))

    def get_applied_map(self) -> types.AppliedMap:
        """Says which map is in force."""
        return cast("types.AppliedMap", self._gate.call("GetAppliedMap", {}))

    def submit_attestation(self, *, attestation: types.Exact) -> types.Vouch:
        """Gives the gate an attestation, signed by one of the policy's `[attesters]`. The
        same one again changes nothing.

        attestation: The attestation, of at most 16 KiB.
        """
        return cast(
            "types.Vouch", self._gate.call("SubmitAttestation", {"attestation": attestation})
        )

    def revoke_attestation(
        self, *, issuer: types.AgentName, reference: types.AgentName
    ) -> types.Done:
        """Revokes an attestation, from the next decision on.

        issuer: Who made it.

        reference: Its `ref`.
        """
        return cast(
            "types.Done",
            self._gate.call("RevokeAttestation", {"issuer": issuer, "reference": reference}),
        )

    def get_trust(
        self, *, agent: types.AgentName, action: types.ActionName | None = None
    ) -> types.AgentTrust:
        """Gives an agent's attestations and assessments. It issues and consumes nothing.

        agent: The agent. It must be the caller, unless the caller has the `audit`
        permission.

        action: An action to assess for that agent.
        """
        return cast(
            "types.AgentTrust", self._gate.call("GetTrust", {"agent": agent, "action": action})
        )

    def get_export_key(self) -> str:
        """Gives the public key, as PEM, that verifies exported authorities and execution
        receipts.
        """
        return cast("str", self._gate.call("GetExportKey", {}))

    def export_authority(self, *, id: types.RequestId) -> types.UnverifiedAuthority:
        """Exports a consumed request as a `TTPExecutionAuthority`.

        id: The request.
        """
        return cast("types.UnverifiedAuthority", self._gate.call("ExportAuthority", {"id": id}))

    def export_execution_receipt(
        self, *, id: types.RequestId, prior: types.Digest | None = None
    ) -> types.UnverifiedExecutionReceipt:
        """Exports a finished request as a `PCTRExecutionReceipt`.

        id: The request.

        prior: The hash of the receipt that it follows.
        """
        return cast(
            "types.UnverifiedExecutionReceipt",
            self._gate.call("ExportExecutionReceipt", {"id": id, "prior": prior}),
        )

    def observe(
        self, *, events: list[types.Exact], framework: types.Framework, run: types.AgentName
    ) -> types.Count:
        """Records a framework's events beside the gate's decisions. They are marked as
        observed, and decide nothing.

        events: At most 100, as the framework gives them.

        framework: The framework that produced the events.

        run: A name for the run, or the id of one of the caller's requests.
        """
        return cast(
            "types.Count",
            self._gate.call("Observe", {"events": events, "framework": framework, "run": run}),
        )

    def get_replay(self, *, run: types.AgentName | None = None) -> types.Replay:
        """Reads a request or an observed run back from the ledger, checking each entry
        against its head.

        run: The request's id or the run's name. By default, the newest request.
        """
        return cast("types.Replay", self._gate.call("GetReplay", {"run": run}))

    def health(self) -> types.Readiness:
        """Says whether the store can be reached."""
        return cast("types.Readiness", self._gate.call("Health", {}))

    def get_public_keys(self) -> types.PublishedKeys:
        """Gives the gate's own public keys, present and past."""
        return cast("types.PublishedKeys", self._gate.call("GetPublicKeys", {}))

    def mint(
        self, *, action_type: str, target_resource_id: str | None = None, **more: Any
    ) -> types.Minted:
        """Asks for the action `action_type`. Every other member is one of its arguments, and
        is bound.
        """
        return cast(
            "types.Minted",
            self._gate.call(
                "Mint",
                {"action_type": action_type, "target_resource_id": target_resource_id, **more},
            ),
        )

    def read_state(self, *, receipt_id: types.RequestId) -> types.ReceiptState:
        """Reads a request's status."""
        return cast("types.ReceiptState", self._gate.call("ReadState", {"receipt_id": receipt_id}))

    def read_evidence(self, *, receipt_id: types.RequestId) -> types.EvidencePacket:
        """Gives a request's evidence. Its `document` is `null` until the request is
        consumed.
        """
        return cast(
            "types.EvidencePacket", self._gate.call("ReadEvidence", {"receipt_id": receipt_id})
        )

    def consume_receipt(
        self,
        *,
        action_hash: str,
        executing_system: types.Remark,
        receipt_id: types.RequestId,
        execution_reference_id: types.Remark | None = None,
    ) -> types.Consumed:
        """Decides again and spends a request. With the same `Idempotency-Key` header, of 16
        to 255 random characters, a lost reply can be asked for again while the run lasts.
        """
        return cast(
            "types.Consumed",
            self._gate.call(
                "ConsumeReceipt",
                {
                    "action_hash": action_hash,
                    "executing_system": executing_system,
                    "receipt_id": receipt_id,
                    "execution_reference_id": execution_reference_id,
                },
            ),
        )

    def attest_execution(
        self,
        *,
        executed_action: types.Exact,
        executing_system: types.Remark,
        observed_action: types.Exact,
        receipt_id: types.RequestId,
        execution_id: types.Remark | None = None,
        outcome: types.Outcome | None = None,
    ) -> types.ExecutionRecorded:
        """Reports on a run that `consume` began. What was observed must agree with what was
        bound.

        outcome: Our addition, for a run that did not succeed.
        """
        return cast(
            "types.ExecutionRecorded",
            self._gate.call(
                "AttestExecution",
                {
                    "executed_action": executed_action,
                    "executing_system": executing_system,
                    "observed_action": observed_action,
                    "receipt_id": receipt_id,
                    "execution_id": execution_id,
                    "outcome": outcome,
                },
            ),
        )

    def request_signoff(
        self,
        *,
        receipt_id: types.RequestId,
        approver_id: types.ApproverId | None = None,
        comment: types.Remark | None = None,
        expires_in_minutes: int | None = None,
    ) -> types.SignoffRequested:
        """Gives the link of a request that needs people. Naming an approver adds to what it
        needs.
        """
        return cast(
            "types.SignoffRequested",
            self._gate.call(
                "RequestSignoff",
                {
                    "receipt_id": receipt_id,
                    "approver_id": approver_id,
                    "comment": comment,
                    "expires_in_minutes": expires_in_minutes,
                },
            ),
        )

    def approve_by_key(self, *, signoff_id: types.SignoffId) -> types.Decided:
        """Always refused, because an API key can never approve."""
        return cast("types.Decided", self._gate.call("ApproveByKey", {"signoff_id": signoff_id}))

    def reject_by_key(
        self,
        *,
        signoff_id: types.SignoffId,
        approved_action_hash: types.Digest | None = None,
        comment: types.Remark | None = None,
    ) -> types.Decided:
        """Rejects a request."""
        return cast(
            "types.Decided",
            self._gate.call(
                "RejectByKey",
                {
                    "signoff_id": signoff_id,
                    "approved_action_hash": approved_action_hash,
                    "comment": comment,
                },
            ),
        )

    def signing_options(
        self,
        *,
        approver_id: types.ApproverId,
        signoff_id: types.SignoffId,
        decision: types.Answer | None = None,
    ) -> types.SigningOffer:
        """Gives the WebAuthn options with which a person signs a decision."""
        return cast(
            "types.SigningOffer",
            self._gate.call(
                "SigningOptions",
                {"approver_id": approver_id, "signoff_id": signoff_id, "decision": decision},
            ),
        )

    def decide_by_passkey(
        self,
        *,
        approver_id: types.ApproverId,
        assertion: types.BrowserCredential,
        signoff_id: types.SignoffId,
        decision: types.Answer | None = None,
    ) -> types.Decided:
        """Takes a person's signed decision. The decision that counts is the one that they
        signed.
        """
        return cast(
            "types.Decided",
            self._gate.call(
                "DecideByPasskey",
                {
                    "approver_id": approver_id,
                    "assertion": assertion,
                    "signoff_id": signoff_id,
                    "decision": decision,
                },
            ),
        )

    def register_options(self, *, approver_id: types.ApproverId) -> types.RegistrationOffer:
        """Gives the WebAuthn options with which a person makes a passkey."""
        return cast(
            "types.RegistrationOffer",
            self._gate.call("RegisterOptions", {"approver_id": approver_id}),
        )

    def register_passkey(
        self, *, approver_id: types.ApproverId, attestation: types.BrowserCredential
    ) -> types.RegisteredPasskey:
        """Enrols the passkey that was made with those options."""
        return cast(
            "types.RegisteredPasskey",
            self._gate.call(
                "RegisterPasskey", {"approver_id": approver_id, "attestation": attestation}
            ),
        )

    def create_delegation(
        self,
        *,
        agent_entity_id: types.AgentName,
        scope: list[types.ScopeToken],
        constraints: dict[str, types.Exact] | None = None,
        expires_at: str | datetime | None = None,
        max_value_usd: types.Amount | None = None,
        parent_id: types.DelegationId | None = None,
        principal_id: types.AgentName | None = None,
    ) -> types.DelegationRecord:
        """`Delegate`, on the reference implementation's route.

        agent_entity_id: The agent that will hold it.

        scope: Names, `prefix.*` or `*`.

        constraints: Further limits, such as `budget`, `uses`, and `when`, a CEL
        condition. Any other name is an argument's, with the list of values that it may
        have.

        expires_at: When it expires. By default, in 24 hours.

        max_value_usd: The cap on each action's `amount`. 0 is a cap of zero, not the
        absence of a cap.

        parent_id: The parent delegation.

        principal_id: Who delegates. By default, the caller.
        """
        return cast(
            "types.DelegationRecord",
            self._gate.call(
                "CreateDelegation",
                {
                    "agent_entity_id": agent_entity_id,
                    "scope": scope,
                    "constraints": constraints,
                    "expires_at": expires_at,
                    "max_value_usd": max_value_usd,
                    "parent_id": parent_id,
                    "principal_id": principal_id,
                },
            ),
        )

    def verify_delegation(
        self,
        *,
        delegation_id: str,
        action_type: types.ActionName | None = None,
        agent_entity_id: types.AgentName | None = None,
        value_usd: types.Amount | None = None,
    ) -> types.DelegationVerdict:
        """Checks whether a delegation can be used. With no amount, it checks only the scope.

        delegation_id: The delegation.

        action_type: The action to check.

        agent_entity_id: The agent that presents the delegation. Required if the caller
        neither holds nor made it or an ancestor.

        value_usd: What it costs.
        """
        return cast(
            "types.DelegationVerdict",
            self._gate.call(
                "VerifyDelegation",
                {
                    "delegation_id": delegation_id,
                    "action_type": action_type,
                    "agent_entity_id": agent_entity_id,
                    "value_usd": value_usd,
                },
            ),
        )

    def issue_commit(
        self,
        *,
        action_type: str,
        entity_id: types.AgentName,
        context: types.Exact | None = None,
        counterparty_entity_id: types.AgentName | None = None,
        delegation_id: types.DelegationId | None = None,
        gate_ref: types.CommitId | None = None,
        handshake_id: types.HandshakeId | None = None,
        max_value_usd: types.Amount | None = None,
        policy: types.NamedPolicy | None = None,
        principal_id: types.AgentName | None = None,
        scope: types.Exact | None = None,
    ) -> types.IssuedCommit:
        """Asks the gate about an action, and returns the decision as a signed commit, even
        if it is a denial.

        action_type: `install`, `connect`, `delegate` or `transact`.

        entity_id: Who acts: the caller, or the agent that delegated to it.

        context: An object for the caller's own data.

        counterparty_entity_id: The other party. Only that agent can then spend the
        commit.

        delegation_id: A delegation that the caller holds. An `allow` counts against its
        limits.

        gate_ref: An earlier `allow` for the same action, which this commit replaces.

        handshake_id: An accepted handshake for this action, which an `allow` spends.

        max_value_usd: The most that the action may cost.

        policy: A trust policy for the counterparty or, with none, the entity. If that is
        not met, a person must sign.

        principal_id: On whose authority: the caller, the agent that delegated to it, or a
        person who signed its delegation.

        scope: What the action is about.
        """
        return cast(
            "types.IssuedCommit",
            self._gate.call(
                "IssueCommit",
                {
                    "action_type": action_type,
                    "entity_id": entity_id,
                    "context": context,
                    "counterparty_entity_id": counterparty_entity_id,
                    "delegation_id": delegation_id,
                    "gate_ref": gate_ref,
                    "handshake_id": handshake_id,
                    "max_value_usd": max_value_usd,
                    "policy": policy,
                    "principal_id": principal_id,
                    "scope": scope,
                },
            ),
        )

    def verify_commit(
        self,
        *,
        commit_id: str,
        action_type: types.ActionName | None = None,
        context: types.Exact | None = None,
        counterparty_entity_id: types.AgentName | None = None,
        entity_id: types.AgentName | None = None,
        principal_id: types.AgentName | None = None,
        scope: types.Exact | None = None,
        spend: bool | None = None,
        value_usd: types.Amount | None = None,
    ) -> types.CommitVerdict:
        """Checks whether a commit permits acting now. Each detail that is given must match
        the commit.

        commit_id: The commit.

        action_type: The action's type.

        context: The context that the commit was requested with.

        counterparty_entity_id: The other party.

        entity_id: Who acts.

        principal_id: On whose authority.

        scope: What the action is about.

        spend: If the commit is valid, spend it, so that no later call finds it valid.
        This needs `action_type`.

        value_usd: What it costs. A commit with no `max_value_usd` covers no cost.
        """
        return cast(
            "types.CommitVerdict",
            self._gate.call(
                "VerifyCommit",
                {
                    "commit_id": commit_id,
                    "action_type": action_type,
                    "context": context,
                    "counterparty_entity_id": counterparty_entity_id,
                    "entity_id": entity_id,
                    "principal_id": principal_id,
                    "scope": scope,
                    "spend": spend,
                    "value_usd": value_usd,
                },
            ),
        )

    def get_commit_keys(self) -> types.CommitKeys:
        """Lists the keys that sign, or once signed, commits."""
        return cast("types.CommitKeys", self._gate.call("GetCommitKeys", {}))

    def get_commit(self, *, commit_id: types.CommitId) -> types.FoundCommit:
        """Reads a commit that the caller asked for, or that is in its name.

        commit_id: The commit.
        """
        return cast("types.FoundCommit", self._gate.call("GetCommit", {"commit_id": commit_id}))

    def revoke_commit(
        self, *, commit_id: types.CommitId, reason: types.Remark
    ) -> types.RevokedCommit:
        """Revokes an active commit. What it used of a delegation stays spent.

        commit_id: The commit.

        reason: Why it is revoked.
        """
        return cast(
            "types.RevokedCommit",
            self._gate.call("RevokeCommit", {"commit_id": commit_id, "reason": reason}),
        )

    def bind_receipt(self, *, commit_id: types.CommitId, receipt_id: str) -> types.FulfilledCommit:
        """Fulfils a commit with the receipt of what was done under it. A receipt can fulfil
        only one commit.

        commit_id: The commit.

        receipt_id: A run that has succeeded since the commit was issued, or a behavioural
        receipt between its parties.
        """
        return cast(
            "types.FulfilledCommit",
            self._gate.call("BindReceipt", {"commit_id": commit_id, "receipt_id": receipt_id}),
        )

    def list_handshake_policies(self) -> types.HandshakePolicies:
        """Lists the policies that a handshake can name."""
        return cast("types.HandshakePolicies", self._gate.call("ListHandshakePolicies", {}))

    def open_handshake(
        self,
        *,
        mode: types.Mode2,
        parties: list[types.Party],
        policy_id: str,
        action_type: types.ActionName | None = None,
        binding: types.Exact | None = None,
        binding_ttl_ms: int | None = None,
        idempotency_key: str | None = None,
        intent_ref: str | None = None,
        interaction_id: str | None = None,
        payload: types.Exact | None = None,
        resource_ref: str | None = None,
    ) -> types.HandshakeView:
        """Opens a handshake. The caller is its initiator or, in `delegated` mode, its
        delegate.

        mode: The kind of handshake.

        parties: Two to four parties, with different roles.

        policy_id: The name of its policy.

        action_type: The action that it can be spent on.

        binding: Accepted because the reference implementation's clients send it. Nothing
        in it is bound.

        binding_ttl_ms: How long it lasts, in milliseconds: from 1 to 30 minutes, and 10
        by default.

        idempotency_key: With this key, the same request from the same caller returns the
        same handshake.

        intent_ref: The caller's own name for its purpose.

        interaction_id: The caller's own name for the exchange.

        payload: That action's exact arguments. Only their hash is kept.

        resource_ref: With no payload, the action's `resource_ref` or `target_resource_id`
        must be this.
        """
        return cast(
            "types.HandshakeView",
            self._gate.call(
                "OpenHandshake",
                {
                    "mode": mode,
                    "parties": parties,
                    "policy_id": policy_id,
                    "action_type": action_type,
                    "binding": binding,
                    "binding_ttl_ms": binding_ttl_ms,
                    "idempotency_key": idempotency_key,
                    "intent_ref": intent_ref,
                    "interaction_id": interaction_id,
                    "payload": payload,
                    "resource_ref": resource_ref,
                },
            ),
        )

    def list_handshakes(
        self, *, mode: types.Mode2 | None = None, status: types.HandshakeStatus | None = None
    ) -> types.Handshakes:
        """Lists the caller's newest 100 handshakes.

        mode: Only those of this kind, among the newest 1,000.

        status: Only those with this status, among the newest 1,000.
        """
        return cast(
            "types.Handshakes", self._gate.call("ListHandshakes", {"mode": mode, "status": status})
        )

    def get_handshake(self, *, handshake_id: types.HandshakeId) -> types.HandshakeView:
        """Reads a handshake that the caller is a party to.

        handshake_id: The handshake.
        """
        return cast(
            "types.HandshakeView", self._gate.call("GetHandshake", {"handshake_id": handshake_id})
        )

    def present(
        self,
        *,
        claims: types.Exact,
        handshake_id: types.HandshakeId,
        party_role: types.Role,
        presentation_type: types.PresentationType,
        disclosure_mode: types.Disclosure | None = None,
        issuer_proof: types.IssuerProof | None = None,
        issuer_ref: str | None = None,
    ) -> types.Presentation:
        """Presents claims for the caller's role.

        claims: The claims, as an object of up to 16 KiB.

        handshake_id: The handshake.

        party_role: The caller's role. A delegate may also present for the initiator.

        presentation_type: A label for the kind of presentation.

        disclosure_mode: What the parties see. By default, all that the handshake's mode
        allows.

        issuer_proof: The issuer's signature. Without it, the claims are not verified.

        issuer_ref: The name under which the policy registers their issuer.
        """
        return cast(
            "types.Presentation",
            self._gate.call(
                "Present",
                {
                    "claims": claims,
                    "handshake_id": handshake_id,
                    "party_role": party_role,
                    "presentation_type": presentation_type,
                    "disclosure_mode": disclosure_mode,
                    "issuer_proof": issuer_proof,
                    "issuer_ref": issuer_ref,
                },
            ),
        )

    def verify_handshake(
        self,
        *,
        handshake_id: types.HandshakeId,
        action_hash: str | None = None,
        nonce: str | None = None,
        payload: types.Exact | None = None,
        policy_hash: str | None = None,
    ) -> types.HandshakeResult:
        """Verifies a handshake against its stored binding. Each optional value that is given
        must match the binding.

        handshake_id: The handshake.

        action_hash: The handshake's `action_hash`.

        nonce: The binding's nonce.

        payload: The arguments that the caller believes it to be about.

        policy_hash: The handshake's `policy_hash`.
        """
        return cast(
            "types.HandshakeResult",
            self._gate.call(
                "VerifyHandshake",
                {
                    "handshake_id": handshake_id,
                    "action_hash": action_hash,
                    "nonce": nonce,
                    "payload": payload,
                    "policy_hash": policy_hash,
                },
            ),
        )

    def revoke_handshake(
        self, *, handshake_id: types.HandshakeId, reason: types.Remark
    ) -> types.RevokedHandshake:
        """Withdraws a handshake that has not been spent. Any party may.

        handshake_id: The handshake.

        reason: Why it is revoked.
        """
        return cast(
            "types.RevokedHandshake",
            self._gate.call("RevokeHandshake", {"handshake_id": handshake_id, "reason": reason}),
        )

    def register_entity(
        self,
        *,
        description: str,
        display_name: str,
        entity_id: types.AgentName,
        entity_type: types.EntityType,
        a2a_endpoint: str | None = None,
        capabilities: list[str] | None = None,
        category: str | None = None,
        input_schema: dict[str, Any] | None = None,
        output_schema: dict[str, Any] | None = None,
        pricing_amount_cents: int | None = None,
        pricing_model: str | None = None,
        public_key: types.PublicKey | None = None,
        service_area: dict[str, Any] | None = None,
        software_meta: dict[str, Any] | None = None,
        ucp_profile_url: str | None = None,
        website_url: str | None = None,
    ) -> types.Registered:
        """Registers an entity, and returns a key that works for the registry but not for the
        gate. An agent that the gate already knows can describe itself this way, and gets
        no key.

        entity_id: 3 to 128 ASCII letters, digits and `_.:@/-`, such as `npm:@scope/name`.

        capabilities: At most 50.

        public_key: The Ed25519 key with which it signs receipts.

        software_meta: The software facts that it declares. Its `permission_class` can
        count against it, and nothing here counts in its favour.
        """
        return cast(
            "types.Registered",
            self._gate.call(
                "RegisterEntity",
                {
                    "description": description,
                    "display_name": display_name,
                    "entity_id": entity_id,
                    "entity_type": entity_type,
                    "a2a_endpoint": a2a_endpoint,
                    "capabilities": capabilities,
                    "category": category,
                    "input_schema": input_schema,
                    "output_schema": output_schema,
                    "pricing_amount_cents": pricing_amount_cents,
                    "pricing_model": pricing_model,
                    "public_key": public_key,
                    "service_area": service_area,
                    "software_meta": software_meta,
                    "ucp_profile_url": ucp_profile_url,
                    "website_url": website_url,
                },
            ),
        )

    def rotate_own_key(self) -> types.RotatedKey:
        """Replaces the caller's own registry key. The old key stops working at once."""
        return cast("types.RotatedKey", self._gate.call("RotateOwnKey", {}))

    def search_entities(
        self,
        *,
        capability: str | None = None,
        category: str | None = None,
        limit: int | None = None,
        min_confidence: types.Confidence | None = None,
        min_score: float | None = None,
        q: str | None = None,
        rank_by: types.RankBy | None = None,
        type: types.EntityType | None = None,
    ) -> types.FoundEntities:
        """Searches for entities. Those with the most evidence come first.

        limit: 20 by default, and at most 50.

        q: Search words. Each must be the start of a word in the entity's name,
        description, category or capabilities.
        """
        return cast(
            "types.FoundEntities",
            self._gate.call(
                "SearchEntities",
                {
                    "capability": capability,
                    "category": category,
                    "limit": limit,
                    "min_confidence": min_confidence,
                    "min_score": min_score,
                    "q": q,
                    "rank_by": rank_by,
                    "type": type,
                },
            ),
        )

    def get_leaderboard(
        self,
        *,
        category: str | None = None,
        include_new: bool | None = None,
        limit: int | None = None,
        min_confidence: types.Confidence | None = None,
        offset: int | None = None,
        rank_by: types.RankBy | None = None,
        type: types.EntityType | None = None,
    ) -> types.Leaderboard:
        """Ranks entities by their evidence, which says how well they are known, and not how
        good they are.

        include_new: Whether to include entities that are not established.

        limit: 50 by default, and at most 100.

        offset: At most 1,000.
        """
        return cast(
            "types.Leaderboard",
            self._gate.call(
                "GetLeaderboard",
                {
                    "category": category,
                    "include_new": include_new,
                    "limit": limit,
                    "min_confidence": min_confidence,
                    "offset": offset,
                    "rank_by": rank_by,
                    "type": type,
                },
            ),
        )

    def submit_receipt(
        self,
        *,
        entity_id: types.AgentName,
        transaction_ref: str,
        transaction_type: types.TransactionType,
        agent_behavior: types.Behavior | None = None,
        agent_satisfaction: float | None = None,
        claims: dict[str, Any] | None = None,
        context: dict[str, Any] | None = None,
        delegation_id: types.DelegationId | None = None,
        delivery_accuracy: float | None = None,
        evidence: dict[str, Any] | None = None,
        price_integrity: float | None = None,
        product_accuracy: float | None = None,
        provenance_tier: types.Tier | None = None,
        request_bilateral: bool | None = None,
        return_processing: float | None = None,
    ) -> types.Submitted:
        """Records how a transaction with another entity went. It needs a behaviour, a rating
        or a claim.

        entity_id: The other entity.

        transaction_ref: The caller's own reference for the transaction. Repeating it
        returns the same receipt, or a conflict if the content differs.

        agent_satisfaction: A number from 0 to 100.

        claims: Facts that replace ratings: `delivered`, `on_time`, `as_described`,
        `price_honored`, `return_accepted`.

        context: The kind of transaction, such as `task_type`, `category` and `geo`.

        delegation_id: A delegation that the other entity acted under. The receipt then
        counts towards the judgment score of that delegation's principal.

        delivery_accuracy: A number from 0 to 100.

        evidence: References, which only the two parties and the operator can read. It may
        hold a `signature`.

        price_integrity: A number from 0 to 100.

        product_accuracy: A number from 0 to 100.

        provenance_tier: The registry assigns the tier. With `identified_signed`, a
        missing signature is an error.

        request_bilateral: Asks the other entity to confirm it, which gives it more
        weight.

        return_processing: A number from 0 to 100.
        """
        return cast(
            "types.Submitted",
            self._gate.call(
                "SubmitReceipt",
                {
                    "entity_id": entity_id,
                    "transaction_ref": transaction_ref,
                    "transaction_type": transaction_type,
                    "agent_behavior": agent_behavior,
                    "agent_satisfaction": agent_satisfaction,
                    "claims": claims,
                    "context": context,
                    "delegation_id": delegation_id,
                    "delivery_accuracy": delivery_accuracy,
                    "evidence": evidence,
                    "price_integrity": price_integrity,
                    "product_accuracy": product_accuracy,
                    "provenance_tier": provenance_tier,
                    "request_bilateral": request_bilateral,
                    "return_processing": return_processing,
                },
            ),
        )

    def submit_batch(self, *, receipts: list[types.Exact]) -> types.BatchOutcome:
        """Submits up to 50 receipts, each of which succeeds or fails alone.

        receipts: Each has the members of `SubmitReceipt`.
        """
        return cast("types.BatchOutcome", self._gate.call("SubmitBatch", {"receipts": receipts}))

    def auto_submit(self, *, receipts: list[types.Exact]) -> types.BatchOutcome:
        """Like `SubmitBatch`, for records that a tool generates. An item's `outcome` gives
        its behaviour.
        """
        return cast("types.BatchOutcome", self._gate.call("AutoSubmit", {"receipts": receipts}))

    def confirm_receipt(self, *, confirm: bool, receipt_id: types.ReceiptId) -> types.Confirmation:
        """Confirms or disputes a receipt that asked for confirmation. The caller must be its
        subject.
        """
        return cast(
            "types.Confirmation",
            self._gate.call("ConfirmReceipt", {"confirm": confirm, "receipt_id": receipt_id}),
        )

    def verify_receipt(self, *, receipt_id: types.ReceiptId) -> types.ReceiptCheck:
        """Checks a behavioural receipt against the ledger, and says whether it still counts."""
        return cast(
            "types.ReceiptCheck", self._gate.call("VerifyReceipt", {"receipt_id": receipt_id})
        )

    def get_profile(
        self, *, entity_id: types.AgentName, weights: str | None = None
    ) -> types.TrustProfile:
        """Returns an entity's trust profile.

        entity_id: The entity's name or UUID.

        weights: JSON with a weight for each of the six components. The reply then
        includes a second score under those weights.
        """
        return cast(
            "types.TrustProfile",
            self._gate.call("GetProfile", {"entity_id": entity_id, "weights": weights}),
        )

    def get_domain_scores(
        self, *, entity_id: types.AgentName, domains: str | None = None
    ) -> types.DomainScores:
        """Returns an entity's results over the last 90 days, for each domain in which it has
        receipts.

        domains: A comma-separated subset of the seven domains.
        """
        return cast(
            "types.DomainScores",
            self._gate.call("GetDomainScores", {"entity_id": entity_id, "domains": domains}),
        )

    def list_trust_policies(self) -> types.TrustPolicies:
        """Lists the built-in trust policies."""
        return cast("types.TrustPolicies", self._gate.call("ListTrustPolicies", {}))

    def evaluate(
        self,
        *,
        entity_id: types.AgentName,
        context: dict[str, Any] | None = None,
        policy: types.Exact | None = None,
    ) -> types.TrustDecision:
        """Says whether an entity meets a trust policy. A denial is an ordinary answer.

        context: If given, the entity must also meet the policy on the receipts whose
        context contains these values.

        policy: A built-in policy's name, or a custom policy as an object. The default is
        `standard`.
        """
        return cast(
            "types.TrustDecision",
            self._gate.call(
                "Evaluate", {"entity_id": entity_id, "context": context, "policy": policy}
            ),
        )

    def preflight(
        self,
        *,
        entity_id: types.AgentName,
        context: dict[str, Any] | None = None,
        policy: types.Exact | None = None,
    ) -> types.TrustDecision:
        """Says whether a piece of software may be installed.

        context: The planned install. `permission_class`, `install_scope` and `site_scope`
        are checked against the policy. `host`, `data_sensitivity` and `execution_mode`
        are only descriptive.

        policy: A policy's name or a custom policy. The default is the policy for the
        entity's type of software, or else `standard`.
        """
        return cast(
            "types.TrustDecision",
            self._gate.call(
                "Preflight", {"entity_id": entity_id, "context": context, "policy": policy}
            ),
        )

    def trust_gate(
        self,
        *,
        action: types.ActionName,
        entity_id: types.AgentName,
        context: types.Exact | None = None,
        counterparty_entity_id: types.AgentName | None = None,
        delegation_id: types.DelegationId | None = None,
        handshake_id: types.HandshakeId | None = None,
        intent_ref: str | None = None,
        policy: types.NamedPolicy | None = None,
        principal_id: types.AgentName | None = None,
        resource_ref: str | None = None,
        scope: types.Exact | None = None,
        value_usd: types.Amount | None = None,
    ) -> types.TrustDecision:
        """Says whether an entity's record is enough for an action. It is advice, and
        enforces nothing.

        action: Any action name. When an agent is allowed to `install`, `connect`,
        `delegate` or `transact`, a commit is issued too.

        entity_id: The entity to check: a counterparty, the caller, or the giver of the
        caller's delegation.

        context: The commit's context.

        counterparty_entity_id: The commit's counterparty. The default is the entity,
        unless that is the caller or its principal.

        delegation_id: A delegation that the caller or the entity holds. It must cover the
        action and the value.

        handshake_id: An accepted handshake for this action, between the caller and the
        entity.

        intent_ref: The handshake's `intent_ref`.

        policy: `strict`, `standard` or `permissive`.

        principal_id: The commit's principal.

        resource_ref: The handshake's `resource_ref`.

        scope: The commit's scope.

        value_usd: The action's value in US dollars. Above 10,000, the `strict` policy
        applies.
        """
        return cast(
            "types.TrustDecision",
            self._gate.call(
                "TrustGate",
                {
                    "action": action,
                    "entity_id": entity_id,
                    "context": context,
                    "counterparty_entity_id": counterparty_entity_id,
                    "delegation_id": delegation_id,
                    "handshake_id": handshake_id,
                    "intent_ref": intent_ref,
                    "policy": policy,
                    "principal_id": principal_id,
                    "resource_ref": resource_ref,
                    "scope": scope,
                    "value_usd": value_usd,
                },
            ),
        )

    def prove_claim(self, *, claim: types.Claim, entity_id: types.AgentName) -> types.SignedClaim:
        """Asks the registry to sign a claim about the caller's own record. This is an
        attestation, not a zero-knowledge proof: a reader trusts the registry, and sees no
        receipts.
        """
        return cast(
            "types.SignedClaim",
            self._gate.call("ProveClaim", {"claim": claim, "entity_id": entity_id}),
        )

    def verify_claim(self, *, proof_id: types.ProofId) -> types.ClaimVerdict:
        """Says whether a signed claim still holds."""
        return cast("types.ClaimVerdict", self._gate.call("VerifyClaim", {"proof_id": proof_id}))

    def file_dispute(
        self,
        *,
        reason: types.DisputeReason,
        receipt_id: types.ReceiptId,
        description: str | None = None,
        entity_id: types.AgentName | None = None,
        evidence: dict[str, Any] | None = None,
    ) -> types.DisputeStep:
        """Contests a receipt. Filing changes no score: only a ruling does.

        description: Whoever can read the registry can read it.

        entity_id: The UUID of the receipt's submitter. The EMILIA Protocol's server
        requires it, and ep ignores it.

        evidence: Only the parties and the operator can read it.
        """
        return cast(
            "types.DisputeStep",
            self._gate.call(
                "FileDispute",
                {
                    "reason": reason,
                    "receipt_id": receipt_id,
                    "description": description,
                    "entity_id": entity_id,
                    "evidence": evidence,
                },
            ),
        )

    def respond_to_dispute(
        self, *, dispute_id: types.DisputeId, response: str, evidence: dict[str, Any] | None = None
    ) -> types.DisputeStep:
        """Answers a dispute, as the receipt's submitter."""
        return cast(
            "types.DisputeStep",
            self._gate.call(
                "RespondToDispute",
                {"dispute_id": dispute_id, "response": response, "evidence": evidence},
            ),
        )

    def withdraw_dispute(self, *, dispute_id: types.DisputeId) -> types.DisputeStep:
        """Withdraws the caller's own dispute, before it is ruled on."""
        return cast(
            "types.DisputeStep", self._gate.call("WithdrawDispute", {"dispute_id": dispute_id})
        )

    def resolve_dispute(
        self, *, dispute_id: types.DisputeId, rationale: str, resolution: types.Ruling
    ) -> types.DisputeStep:
        """Rules on a dispute, once its receipt's submitter has responded or 7 days have
        passed. A dismissal is allowed at once.
        """
        return cast(
            "types.DisputeStep",
            self._gate.call(
                "ResolveDispute",
                {"dispute_id": dispute_id, "rationale": rationale, "resolution": resolution},
            ),
        )

    def appeal_dispute(
        self, *, dispute_id: types.DisputeId, reason: str, evidence: dict[str, Any] | None = None
    ) -> types.DisputeStep:
        """Appeals a ruling, as the filer, the receipt's subject or its submitter.

        reason: At least 10 characters.
        """
        return cast(
            "types.DisputeStep",
            self._gate.call(
                "AppealDispute", {"dispute_id": dispute_id, "reason": reason, "evidence": evidence}
            ),
        )

    def resolve_appeal(
        self, *, dispute_id: types.DisputeId, rationale: str, resolution: types.AppealRuling
    ) -> types.DisputeStep:
        """Rules on an appeal."""
        return cast(
            "types.DisputeStep",
            self._gate.call(
                "ResolveAppeal",
                {"dispute_id": dispute_id, "rationale": rationale, "resolution": resolution},
            ),
        )

    def report_issue(
        self,
        *,
        entity_id: types.AgentName,
        report_type: types.ReportType,
        contact_email: str | None = None,
        description: str | None = None,
    ) -> types.ReceivedReport:
        """Reports a problem with an entity's trust to the operator. It needs no key, and
        changes no score.

        entity_id: The entity concerned. It need not be registered.

        contact_email: Only the operator sees it. It is not in the ledger, and is deleted
        when the report is closed.
        """
        return cast(
            "types.ReceivedReport",
            self._gate.call(
                "ReportIssue",
                {
                    "entity_id": entity_id,
                    "report_type": report_type,
                    "contact_email": contact_email,
                    "description": description,
                },
            ),
        )

    def get_dispute(self, *, dispute_id: types.DisputeId) -> types.DisputeView:
        """Returns a dispute and its current status."""
        return cast("types.DisputeView", self._gate.call("GetDispute", {"dispute_id": dispute_id}))

    def get_principal(self, *, principal_id: types.AgentName) -> types.PrincipalView:
        """Returns a principal, with its bindings, its entities and its newest continuity
        claims.
        """
        return cast(
            "types.PrincipalView", self._gate.call("GetPrincipal", {"principal_id": principal_id})
        )

    def get_judgment(self, *, principal_id: types.AgentName) -> types.DelegationJudgment:
        """Reports how well the agents to which a principal delegated have performed.

        principal_id: An agent that made delegations, or a person who signed them.
        """
        return cast(
            "types.DelegationJudgment",
            self._gate.call("GetJudgment", {"principal_id": principal_id}),
        )

    def get_lineage(self, *, entity_id: types.AgentName) -> types.Lineage:
        """Returns an entity's predecessors and successors, and any sign that it was renamed
        to escape a poor record.
        """
        return cast("types.Lineage", self._gate.call("GetLineage", {"entity_id": entity_id}))

    def bind_identity(
        self,
        *,
        binding_target: str,
        binding_type: types.BindingType,
        principal_id: types.AgentName,
        proof_payload: dict[str, Any] | None = None,
        proof_type: str | None = None,
    ) -> types.BoundIdentity:
        """Claims an external identity for the caller's principal. The binding is pending
        until the operator checks it.

        binding_target: The identity, such as a domain name.

        proof_payload: For the operator to check.
        """
        return cast(
            "types.BoundIdentity",
            self._gate.call(
                "BindIdentity",
                {
                    "binding_target": binding_target,
                    "binding_type": binding_type,
                    "principal_id": principal_id,
                    "proof_payload": proof_payload,
                    "proof_type": proof_type,
                },
            ),
        )

    def verify_binding(
        self, *, binding_id: types.BindingId, reject: bool | None = None
    ) -> types.BoundIdentity:
        """Rules on a pending binding.

        reject: Rejects the binding instead of verifying it.
        """
        return cast(
            "types.BoundIdentity",
            self._gate.call("VerifyBinding", {"binding_id": binding_id, "reject": reject}),
        )

    def claim_continuity(
        self,
        *,
        new_entity_id: types.AgentName,
        old_entity_id: types.AgentName,
        principal_id: types.AgentName,
        reason: types.ContinuityReason,
        continuity_mode: types.ContinuityMode | None = None,
        proofs: list[dict[str, Any]] | None = None,
    ) -> types.ClaimedContinuity:
        """Claims that one entity continues another. The principal must control both.

        proofs: At most 8 proofs, for the operator to check.
        """
        return cast(
            "types.ClaimedContinuity",
            self._gate.call(
                "ClaimContinuity",
                {
                    "new_entity_id": new_entity_id,
                    "old_entity_id": old_entity_id,
                    "principal_id": principal_id,
                    "reason": reason,
                    "continuity_mode": continuity_mode,
                    "proofs": proofs,
                },
            ),
        )

    def challenge_continuity(
        self,
        *,
        challenger_type: types.ChallengerType,
        continuity_id: types.ContinuityId,
        reason: str,
        evidence: dict[str, Any] | None = None,
    ) -> types.ChallengedContinuity:
        """Objects to a continuity claim, within its first 7 days."""
        return cast(
            "types.ChallengedContinuity",
            self._gate.call(
                "ChallengeContinuity",
                {
                    "challenger_type": challenger_type,
                    "continuity_id": continuity_id,
                    "reason": reason,
                    "evidence": evidence,
                },
            ),
        )

    def resolve_continuity(
        self,
        *,
        continuity_id: types.ContinuityId,
        decision: types.ContinuityRuling,
        reasoning: str | None = None,
    ) -> types.ResolvedContinuity:
        """Rules on a continuity claim, within its first 30 days."""
        return cast(
            "types.ResolvedContinuity",
            self._gate.call(
                "ResolveContinuity",
                {"continuity_id": continuity_id, "decision": decision, "reasoning": reasoning},
            ),
        )

    def create_principal(
        self,
        *,
        display_name: str,
        principal_id: types.AgentName,
        principal_type: types.PrincipalType,
        entities: list[types.AgentName] | None = None,
    ) -> types.PrincipalView:
        """Makes the caller a principal, or adds entities to it. The operator may do so for
        anyone.

        principal_id: The caller's own name.

        entities: Entities that the principal registered. An entity belongs to at most one
        principal, permanently.
        """
        return cast(
            "types.PrincipalView",
            self._gate.call(
                "CreatePrincipal",
                {
                    "display_name": display_name,
                    "principal_id": principal_id,
                    "principal_type": principal_type,
                    "entities": entities,
                },
            ),
        )

    def list_receipts(
        self, *, entity_id: types.AgentName, before: int | None = None
    ) -> types.ReceiptPage:
        """Lists the receipts about an entity, newest first. Only that entity and the
        operator may call it.

        before: The `next` value of the previous page.
        """
        return cast(
            "types.ReceiptPage",
            self._gate.call("ListReceipts", {"entity_id": entity_id, "before": before}),
        )

    def get_score_history(self, *, entity_id: types.AgentName) -> list[types.ScorePoint]:
        """Returns an entity's score over time, oldest first. The last point is the present
        score. A period without receipts has points too, since receipts lose weight as
        they age.
        """
        return cast(
            "list[types.ScorePoint]", self._gate.call("GetScoreHistory", {"entity_id": entity_id})
        )

    def get_standing(self, *, entity_id: types.AgentName) -> types.Standing:
        """Returns an entity as a condition in the gate's policy sees it. The entity need not
        be registered.
        """
        return cast("types.Standing", self._gate.call("GetStanding", {"entity_id": entity_id}))

    def set_anchor(self, *, entity_id: types.AgentName, is_anchor: bool) -> types.EntitySummary:
        """Sets whether an entity is a trust anchor. An anchor's receipts, including past
        ones, count in full.
        """
        return cast(
            "types.EntitySummary",
            self._gate.call("SetAnchor", {"entity_id": entity_id, "is_anchor": is_anchor}),
        )

    def set_entity_status(
        self, *, entity_id: types.AgentName, reason: str, status: types.EntityStatus
    ) -> types.EntitySummary:
        """Suspends an entity, or reinstates it.

        reason: The reason. It is recorded in the ledger, and shown in the entity's
        profile.
        """
        return cast(
            "types.EntitySummary",
            self._gate.call(
                "SetEntityStatus", {"entity_id": entity_id, "reason": reason, "status": status}
            ),
        )

    def attest_software(
        self, *, entity_id: types.AgentName, facts: types.SoftwareFacts
    ) -> types.EntitySummary:
        """Records the facts that the operator has checked about a piece of software. It
        replaces any earlier attestation.
        """
        return cast(
            "types.EntitySummary",
            self._gate.call("AttestSoftware", {"entity_id": entity_id, "facts": facts}),
        )

    def get_queue(self, *, newest: bool | None = None, skip: int | None = None) -> types.Queue:
        """Counts what waits for the operator, and lists up to 100 items of each kind, oldest
        first.

        newest: Whether to start from the newest instead.

        skip: How many items of each kind to skip.
        """
        return cast("types.Queue", self._gate.call("GetQueue", {"newest": newest, "skip": skip}))

    def close_report(self, *, note: str, report_id: types.ReportId) -> types.Done:
        """Takes a report off the queue.

        note: What was done, for the ledger.
        """
        return cast(
            "types.Done", self._gate.call("CloseReport", {"note": note, "report_id": report_id})
        )


class AsyncApi:
    """Every operation of the gate, with the client's own rights."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    async def ask(
        self,
        *,
        action: types.Action,
        call_id: str | None = None,
        delegation: types.DelegationId | None = None,
        handshake: types.HandshakeId | None = None,
        note: types.Remark | None = None,
        origin: types.Digest | None = None,
    ) -> types.RequestView:
        """Asks for an action without running it. A denial is an ordinary answer.

        action: The action.

        call_id: An id for the call, of at most 512 bytes. The same id and action always
        give the same request.

        delegation: A delegation that the agent holds. Its limits then apply to the
        request.

        handshake: An accepted handshake for this action, which consumption spends.

        note: A note for the approvers. They do not sign it, and it is not part of the
        action.

        origin: A digest of the call as it was before values such as a UUID were generated
        for it. With `call_id`, it finds the request of a replay whose values differ, so
        the reply may be one that has the first call's values.
        """
        return cast(
            "types.RequestView",
            await self._gate.call_async(
                "Ask",
                {
                    "action": action,
                    "call_id": call_id,
                    "delegation": delegation,
                    "handshake": handshake,
                    "note": note,
                    "origin": origin,
                },
            ),
        )

    async def begin(
        self,
        *,
        action: types.Action,
        lease: types.Secret,
        call_id: str | None = None,
        delegation: types.DelegationId | None = None,
        handshake: types.HandshakeId | None = None,
        origin: types.Digest | None = None,
        signoff_reason: types.Remark | None = None,
    ) -> types.Admission:
        """Asks for an action and, if it is approved, consumes it, in one transaction.

        action: The action.

        lease: A new random secret. It is the run's lease, and lets the caller recover a
        lost reply.

        call_id: An id for the call, of at most 512 bytes. The same id and action always
        give the same request.

        delegation: A delegation that the agent holds. Its limits then apply to the
        request.

        handshake: An accepted handshake for this action, which consumption spends.

        origin: A digest of the call as it was before values such as a UUID were generated
        for it. With `call_id`, it finds the request of a replay whose values differ, so
        the reply may be one that has the first call's values.

        signoff_reason: Why a person should see this action. The policy's default
        approvers must then sign it, even if a rule allows it.
        """
        return cast(
            "types.Admission",
            await self._gate.call_async(
                "Begin",
                {
                    "action": action,
                    "lease": lease,
                    "call_id": call_id,
                    "delegation": delegation,
                    "handshake": handshake,
                    "origin": origin,
                    "signoff_reason": signoff_reason,
                },
            ),
        )

    async def consume(
        self, *, action: types.Action, id: types.RequestId, lease: types.Secret
    ) -> types.RequestView:
        """Decides again and spends a request. If several callers try with different leases,
        only one succeeds.

        action: The action, which must be the one that was asked for.

        id: The request.

        lease: A new random secret. It is the run's lease, and lets the caller recover a
        lost reply.
        """
        return cast(
            "types.RequestView",
            await self._gate.call_async("Consume", {"action": action, "id": id, "lease": lease}),
        )

    async def renew(self, *, leases: list[types.Lease]) -> types.Renewed:
        """Renews the leases of runs. After ten seconds without a renewal, a run's outcome is
        unknown until the next one.

        leases: The leases, at most 1,000.
        """
        return cast("types.Renewed", await self._gate.call_async("Renew", {"leases": leases}))

    async def report(
        self,
        *,
        id: types.RequestId,
        lease: types.Secret,
        outcome: types.Outcome,
        note: types.Remark | None = None,
        result: types.CallResult | None = None,
    ) -> types.Done:
        """Reports how a run ended.

        id: The request that was consumed.

        lease: The lease that the request was consumed with.

        outcome: How it ended.

        note: A note for approvers and the ledger.

        result: What the tool returned. It is kept only if the run succeeded and its
        action has no secret.
        """
        return cast(
            "types.Done",
            await self._gate.call_async(
                "Report",
                {"id": id, "lease": lease, "outcome": outcome, "note": note, "result": result},
            ),
        )

    async def report_claim(
        self,
        *,
        id: types.RequestId,
        lease: types.Secret,
        outcome: types.Outcome,
        note: types.Remark | None = None,
    ) -> types.Done:
        """Reports the outcome that a model claims for a run that it carried out itself. A
        claim never counts as `not_executed`, and clears no doubt about this run or an
        earlier one.

        id: The request that was consumed.

        lease: The lease that the request was consumed with.

        outcome: The claimed outcome.

        note: A note for approvers and the ledger.
        """
        return cast(
            "types.Done",
            await self._gate.call_async(
                "ReportClaim", {"id": id, "lease": lease, "outcome": outcome, "note": note}
            ),
        )

    async def get_result(self, *, call_id: str, id: types.RequestId) -> types.ResultReply:
        """Gives the kept result of one of the caller's own runs.

        call_id: The id of the call that ran.

        id: The request that was consumed.
        """
        return cast(
            "types.ResultReply",
            await self._gate.call_async("GetResult", {"call_id": call_id, "id": id}),
        )

    async def continue_run(
        self, *, action: types.Action, id: types.RequestId, answers: list[types.Exact] | None = None
    ) -> types.Done:
        """Asks whether a run that stopped for input may continue. It is refused after a
        freeze or a revocation, or if, with the answers added to its arguments, the policy
        requires more approval than the run has.

        action: The action that the request was consumed for.

        id: The request that was consumed.

        answers: At most 100 objects, each the answer to one question. They are not
        stored.
        """
        return cast(
            "types.Done",
            await self._gate.call_async(
                "ContinueRun", {"action": action, "id": id, "answers": answers}
            ),
        )

    async def see_tools(self, *, tools: dict[str, types.Exact]) -> types.ChangedTools:
        """Reports the current definitions of the tools behind some actions. The first
        definition of each is pinned.

        tools: The definitions by action: at most 1,000, each of at most 256 KiB.
        """
        return cast("types.ChangedTools", await self._gate.call_async("SeeTools", {"tools": tools}))

    async def propose_tool(
        self, *, action: types.ActionName, definition: types.Exact
    ) -> types.RequestView:
        """Asks approvers to accept a tool's changed definition. It is accepted as soon as
        the request is signed.

        action: The action that the tool carries out.

        definition: The tool's new definition.
        """
        return cast(
            "types.RequestView",
            await self._gate.call_async(
                "ProposeTool", {"action": action, "definition": definition}
            ),
        )

    async def get(self, *, id: types.RequestId) -> types.RequestView:
        """Reads a request's current state.

        id: The request.
        """
        return cast("types.RequestView", await self._gate.call_async("Get", {"id": id}))

    async def watch(
        self, *, after: int, id: types.RequestId, wait_ms: int | None = None
    ) -> types.RequestView | None:
        """Gives the request if it has changed, and otherwise `null`. Over HTTP it is a long
        poll.

        after: The `revision` that the caller has.

        id: The request.

        wait_ms: How long a server may wait for a change, up to 25 seconds.
        """
        return cast(
            "types.RequestView | None",
            await self._gate.call_async("Watch", {"after": after, "id": id, "wait_ms": wait_ms}),
        )

    async def cancel(self, *, id: types.RequestId) -> types.RequestView:
        """Withdraws an open request: one's own or, with `admin`, any. The agent may ask
        again at once.

        id: The request.
        """
        return cast("types.RequestView", await self._gate.call_async("Cancel", {"id": id}))

    async def get_history(self, *, id: types.RequestId) -> list[types.UnverifiedEntry]:
        """Gives a request's ledger entries, oldest first. At most the newest 1,000.

        id: The request.
        """
        return cast(
            "list[types.UnverifiedEntry]", await self._gate.call_async("GetHistory", {"id": id})
        )

    async def get_receipt(self, *, id: types.RequestId) -> types.UnverifiedReceipt:
        """Gives the receipt of a consumed request, or the signed refusal of a refused one. A
        run that was not executed has only its outcome notice. Once the receipt is
        fetched, the holder cannot report `not_executed`.

        id: The request.
        """
        return cast(
            "types.UnverifiedReceipt", await self._gate.call_async("GetReceipt", {"id": id})
        )

    async def get_attestation(self, *, id: types.RequestId) -> types.UnverifiedAttestation:
        """Gives the signed statement of how a run ended.

        id: The request.
        """
        return cast(
            "types.UnverifiedAttestation", await self._gate.call_async("GetAttestation", {"id": id})
        )

    async def get_pins(self) -> types.Pins:
        """Gives the public keys that verify everything that the gate has issued, except what
        guests signed.
        """
        return cast("types.Pins", await self._gate.call_async("GetPins", {}))

    async def get_guest_pins(self, *, guest: types.GuestId | None = None) -> types.Pins:
        """Gives the pins with guests' keys too.

        guest: The one guest to include. Without it they all are, which needs the
        permission `audit`.
        """
        return cast("types.Pins", await self._gate.call_async("GetGuestPins", {"guest": guest}))

    async def get_sheet(self, *, link: types.SignoffId) -> types.Sheet:
        """Gives everything that an approver is shown. The request is decided again first, so
        its terms are current.

        link: The last part of the request's `url`.
        """
        return cast("types.Sheet", await self._gate.call_async("GetSheet", {"link": link}))

    async def get_challenge(
        self, *, class_: types.KeyClass, draft: types.Draft, link: types.SignoffId
    ) -> types.Challenge:
        """Gives what a person must sign.

        class_: The kind of key that will sign.

        draft: Who will sign, and the digest of what they read.

        link: The last part of the request's `url`.
        """
        return cast(
            "types.Challenge",
            await self._gate.call_async(
                "GetChallenge", {"class": class_, "draft": draft, "link": link}
            ),
        )

    async def approve(self, *, link: types.SignoffId, signed: types.Signed) -> types.Sheet:
        """Adds one person's signature. The last one on an administrative request carries it
        out.

        link: The last part of the request's `url`.

        signed: The signed challenge.
        """
        return cast(
            "types.Sheet", await self._gate.call_async("Approve", {"link": link, "signed": signed})
        )

    async def reject_by_link(
        self, *, link: types.SignoffId, comment: types.Remark | None = None
    ) -> types.Sheet:
        """Rejects a request. No signature is needed, since a rejection can only stop an
        action.

        link: The last part of the request's `url`.

        comment: A comment for the agent.
        """
        return cast(
            "types.Sheet",
            await self._gate.call_async("RejectByLink", {"link": link, "comment": comment}),
        )

    async def get_enrolment(self, *, token: str) -> types.Enrolment:
        """Gives the invitation behind a link, if it can still be used.

        token: The last part of the link.
        """
        return cast(
            "types.Enrolment", await self._gate.call_async("GetEnrolment", {"token": token})
        )

    async def enrol(self, *, registration: types.Registration, token: str) -> types.Redeemed:
        """Uses up an invitation, for one new passkey.

        registration: The authenticator's answer.

        token: The last part of the link.
        """
        return cast(
            "types.Redeemed",
            await self._gate.call_async("Enrol", {"registration": registration, "token": token}),
        )

    async def propose_grant(
        self, *, agent: types.AgentName, bounds: types.Bounds, quorum: int | None = None
    ) -> types.RequestView:
        """Opens a request that, once signed, grants a standing approval. No API key can
        grant one by itself.

        agent: The agent that will hold it.

        bounds: Its limits.

        quorum: Ask this many people to sign, if that is more than the policy seems to
        need.
        """
        return cast(
            "types.RequestView",
            await self._gate.call_async(
                "ProposeGrant", {"agent": agent, "bounds": bounds, "quorum": quorum}
            ),
        )

    async def propose_delegation(
        self, *, agent: types.AgentName, bounds: types.Bounds, principal: types.AgentName
    ) -> types.RequestView:
        """`ProposeGrant`, for an agent. It grants nothing until people sign it. Sending it
        again finds the same request, while that is pending or rejected, or its grant is
        in force.

        agent: The agent that will hold it.

        bounds: Its limits.

        principal: Whom the agent asks to delegate. If an approver has this id, they must
        be among those who sign. The grant is in the name of those who sign, whatever this
        says.
        """
        return cast(
            "types.RequestView",
            await self._gate.call_async(
                "ProposeDelegation", {"agent": agent, "bounds": bounds, "principal": principal}
            ),
        )

    async def propose_similar(
        self, *, link: types.SignoffId, similar: types.Similar
    ) -> types.RequestView:
        """Opens a request that, once signed, approves a pending request and others like it.
        It replaces the one that was last proposed for that request, and is refused if
        someone has signed that.

        link: The last part of the `url` of the pending request, or of an earlier proposal
        for it.

        similar: The limits of the grant.
        """
        return cast(
            "types.RequestView",
            await self._gate.call_async("ProposeSimilar", {"link": link, "similar": similar}),
        )

    async def revoke_by_link(self, *, link: types.SignoffId) -> types.Sheet:
        """Revokes the delegation that a signed request granted. No signature is needed,
        since this can only stop actions.

        link: The last part of that request's `url`.
        """
        return cast("types.Sheet", await self._gate.call_async("RevokeByLink", {"link": link}))

    async def delegate(
        self,
        *,
        agent: types.AgentName,
        bounds: types.Bounds,
        parent: types.DelegationId | None = None,
    ) -> types.DelegationView:
        """Passes on part of a delegation that the caller holds or, with no parent, limits
        what another agent may do in the caller's name. It applies only to requests that
        name it.

        agent: The agent that will hold it. Its consent is not needed, since it is free
        not to use it.

        bounds: Its limits, which are never wider than its parent's.

        parent: The parent delegation.
        """
        return cast(
            "types.DelegationView",
            await self._gate.call_async(
                "Delegate", {"agent": agent, "bounds": bounds, "parent": parent}
            ),
        )

    async def list_delegations(
        self, *, all: bool | None = None, from_: int | None = None, signed: bool | None = None
    ) -> types.DelegationPage:
        """Lists the delegations that the caller holds or made or, with `audit`, all. Oldest
        first.

        all: Include those that have expired or were revoked.

        from_: The `next` of the page before.

        signed: Only those that people signed, or only those that agents made.
        """
        return cast(
            "types.DelegationPage",
            await self._gate.call_async(
                "ListDelegations", {"all": all, "from": from_, "signed": signed}
            ),
        )

    async def get_delegation(self, *, delegation: types.DelegationId) -> types.DelegationView:
        """Reads a delegation that the caller holds or made, or that descends from one.

        delegation: The delegation.
        """
        return cast(
            "types.DelegationView",
            await self._gate.call_async("GetDelegation", {"delegation": delegation}),
        )

    async def revoke_delegation(
        self, *, delegation: types.DelegationId, reason: types.Remark | None = None
    ) -> types.DelegationView:
        """Ends a delegation and all its descendants, from their next use. The reply holds
        the signed statement.

        delegation: One that the caller could read or, with `admin`, any.

        reason: A reason, which the statement and the ledger keep.
        """
        return cast(
            "types.DelegationView",
            await self._gate.call_async(
                "RevokeDelegation", {"delegation": delegation, "reason": reason}
            ),
        )

    async def list_requests(
        self,
        *,
        action: types.ActionName | None = None,
        agent: types.AgentName | None = None,
        condition: str | None = None,
        from_: int | None = None,
        in_doubt: bool | None = None,
        limit: int | None = None,
        needed_people: bool | None = None,
        newest_first: bool | None = None,
        pending: bool | None = None,
        person: types.ApproverId | None = None,
        signer: types.ApproverId | None = None,
        since: str | datetime | None = None,
        status: types.Status | None = None,
        until: str | datetime | None = None,
    ) -> types.RequestPage:
        """Lists the requests that meet every filter, a page at a time.

        action: Only those for this action, or for the actions under `prefix.*`.

        agent: Only those of this agent.

        condition: Only those for which this CEL condition holds, as in a rule's `when`.

        from_: The `next` of the page before.

        in_doubt: Only the runs in doubt: they failed or have an unknown outcome, and hold
        back their action.

        limit: The most requests in the page, from 1 to 1,000. The default is 100.

        needed_people: Only those that needed a signature, and are no longer pending.

        newest_first: Begin with the newest request, and not the oldest.

        pending: Only those that wait for people.

        person: Only those that this person signed or rejected, or that name them as a
        guest.

        signer: Only those that hold this approver's signature.

        since: Only those made at this time or later.

        status: Only those that have this status now.

        until: Only those made before this time.
        """
        return cast(
            "types.RequestPage",
            await self._gate.call_async(
                "ListRequests",
                {
                    "action": action,
                    "agent": agent,
                    "condition": condition,
                    "from": from_,
                    "in_doubt": in_doubt,
                    "limit": limit,
                    "needed_people": needed_people,
                    "newest_first": newest_first,
                    "pending": pending,
                    "person": person,
                    "signer": signer,
                    "since": since,
                    "status": status,
                    "until": until,
                },
            ),
        )

    async def export(self, *, from_: int | None = None) -> types.LedgerPage:
        """Gives the ledger as JSON Lines, a page at a time. The final line is the signed
        head.

        from_: The `next` of the page before.
        """
        return cast("types.LedgerPage", await self._gate.call_async("Export", {"from": from_}))

    async def get_checkpoint(self) -> types.UnverifiedCheckpoint:
        """Signs the head of the ledger. Kept elsewhere, it later shows that nothing was
        removed.
        """
        return cast("types.UnverifiedCheckpoint", await self._gate.call_async("GetCheckpoint", {}))

    async def get_policy(self) -> types.PolicyText:
        """Gives the policy in force, and any version that waits for signatures."""
        return cast("types.PolicyText", await self._gate.call_async("GetPolicy", {}))

    async def list_limits(self, *, per: str | None = None) -> list[types.LimitReport]:
        """Lists the policy's limits, each with its highest totals.

        per: Give only the totals for this value of `per`, in any spelling.
        """
        return cast(
            "list[types.LimitReport]", await self._gate.call_async("ListLimits", {"per": per})
        )

    async def list_approvers(self) -> list[types.ApproverKey]:
        """Lists every approver's key, revoked ones included. Guests are left out."""
        return cast("list[types.ApproverKey]", await self._gate.call_async("ListApprovers", {}))

    async def get_overview(self) -> types.Overview:
        """Gives the state of the whole gate."""
        return cast("types.Overview", await self._gate.call_async("GetOverview", {}))

    async def list_doubts(self, *, from_: int | None = None) -> types.DoubtPage:
        """Lists the runs in doubt that the policy lets a key settle, oldest first, a page at
        a time.

        from_: The `next` of the page before.
        """
        return cast("types.DoubtPage", await self._gate.call_async("ListDoubts", {"from": from_}))

    async def reconcile(
        self, *, id: types.RequestId, took_effect: bool, note: types.Remark | None = None
    ) -> types.Done:
        """Settles a failed or unknown run, if a rule for its action has `reconcile = true`.
        The ledger names the key as the source.

        id: The run.

        took_effect: Whether the provider's records show that the run took effect.

        note: What the records say, such as the provider's reference.
        """
        return cast(
            "types.Done",
            await self._gate.call_async(
                "Reconcile", {"id": id, "took_effect": took_effect, "note": note}
            ),
        )

    async def reject(
        self, *, id: types.RequestId, comment: types.Remark | None = None
    ) -> types.RequestView:
        """Rejects an open request. The agent gets that answer until the request would have
        expired.

        id: The request.

        comment: A comment for the agent.
        """
        return cast(
            "types.RequestView",
            await self._gate.call_async("Reject", {"id": id, "comment": comment}),
        )

    async def resolve(
        self,
        *,
        id: types.RequestId,
        took_effect: bool,
        note: types.Remark | None = None,
        recover: bool | None = None,
    ) -> types.Administered:
        """Settles a failed or unknown run, once a person has found out whether it took
        effect.

        id: The run.

        took_effect: Whether the run took effect.

        note: How the person found out.

        recover: Go ahead without a signoff.
        """
        return cast(
            "types.Administered",
            await self._gate.call_async(
                "Resolve", {"id": id, "took_effect": took_effect, "note": note, "recover": recover}
            ),
        )

    async def freeze(self, *, reason: types.Remark | None = None) -> types.Count:
        """Denies every open request and all new ones, and returns how many were open. Runs
        that have begun continue.

        reason: A reason, which the ledger records.
        """
        return cast("types.Count", await self._gate.call_async("Freeze", {"reason": reason}))

    async def unfreeze(self, *, recover: bool | None = None) -> types.Administered:
        """Lets new requests through again.

        recover: Go ahead without a signoff.
        """
        return cast(
            "types.Administered", await self._gate.call_async("Unfreeze", {"recover": recover})
        )

    async def apply_policy(
        self,
        *,
        text: str,
        add: bool | None = None,
        dry_run: bool | None = None,
        recover: bool | None = None,
        replace: bool | None = None,
    ) -> types.PolicyApplied:
        """Checks a policy, and puts it in force for every server. If a rule of the present
        policy names `ep.admin.policy`, the new one first waits for signatures.

        text: TOML.

        add: Append the text to the policy in force, instead of replacing that.

        dry_run: Answer as usual, but change nothing.

        recover: Go ahead without a signoff. It has no effect with an API key.

        replace: Go ahead even if an action loses its last deny or signoff rule, or the
        default loosens.
        """
        return cast(
            "types.PolicyApplied",
            await self._gate.call_async(
                "ApplyPolicy",
                {
                    "text": text,
                    "add": add,
                    "dry_run": dry_run,
                    "recover": recover,
                    "replace": replace,
                },
            ),
        )

    async def erase(
        self,
        *,
        target: types.Erasable,
        reason: types.Remark | None = None,
        recover: bool | None = None,
    ) -> types.Administered:
        """Permanently removes the content of a record and of its ledger entries. Their
        hashes stay, so every proof remains valid.

        target: A record's id, or the `seq` of an entry. Naming one entry of a record
        erases the whole record.

        reason: A reason, which the ledger keeps.

        recover: Go ahead without a signoff.
        """
        return cast(
            "types.Administered",
            await self._gate.call_async(
                "Erase", {"target": target, "reason": reason, "recover": recover}
            ),
        )

    async def get_inbox(self) -> types.Inbox:
        """Gives the address of the inbox. Whoever has it can read and reject every pending
        request.
        """
        return cast("types.Inbox", await self._gate.call_async("GetInbox", {}))

    async def invite(
        self, *, approver: types.ApproverId, recover: bool | None = None
    ) -> types.Enrolment:
        """Makes a link at which a person can make one passkey within the hour.

        approver: The person who is invited.

        recover: Let the key count without a signoff.
        """
        return cast(
            "types.Enrolment",
            await self._gate.call_async("Invite", {"approver": approver, "recover": recover}),
        )

    async def get_redemption(self, *, token: str) -> types.Redeemed | None:
        """Gives the passkey that was enrolled through an invitation, or `null` while the
        invitation is unused.

        token: The last part of the link.
        """
        return cast(
            "types.Redeemed | None", await self._gate.call_async("GetRedemption", {"token": token})
        )

    async def add_terminal_key(
        self,
        *,
        approver: types.ApproverId,
        public_key: types.PublicKey,
        recover: bool | None = None,
    ) -> types.Administered:
        """Enrols a terminal key: an Ed25519 key that is kept in a file.

        approver: The key's owner.

        public_key: The key.

        recover: Go ahead without a signoff.
        """
        return cast(
            "types.Administered",
            await self._gate.call_async(
                "AddTerminalKey",
                {"approver": approver, "public_key": public_key, "recover": recover},
            ),
        )

    async def invite_guest(self, *, guest: types.GuestId) -> types.Enrolment:
        """Makes a link at which a guest can make their passkey within the hour. It is
        refused while they have one, so that the caller cannot take over a guest.

        guest: The application's id for the person.
        """
        return cast("types.Enrolment", await self._gate.call_async("InviteGuest", {"guest": guest}))

    async def revoke_approver(
        self,
        *,
        approver: types.ApproverId,
        compromised: bool | None = None,
        key_id: str | None = None,
    ) -> list[types.ApproverKey]:
        """Revokes a person's keys and their unspent approvals, and returns the keys that
        changed.

        approver: The keys' owner.

        compromised: Also void everything that the keys ever signed.

        key_id: The key to revoke. By default, all of the person's keys.
        """
        return cast(
            "list[types.ApproverKey]",
            await self._gate.call_async(
                "RevokeApprover",
                {"approver": approver, "compromised": compromised, "key_id": key_id},
            ),
        )

    async def rotate_signing_keys(self, *, compromised: bool | None = None) -> types.Done:
        """Replaces all the gate's own signing keys, and the inbox's link.

        compromised: Also drop every earlier key from the pins. Evidence must then be
        fetched again.
        """
        return cast(
            "types.Done",
            await self._gate.call_async("RotateSigningKeys", {"compromised": compromised}),
        )

    async def create_key(
        self, *, name: types.AgentName, permissions: list[types.Permission]
    ) -> types.IssuedKey:
        """Makes an API key. Only its hash is kept.

        name: The agent that the key authenticates. Keys with the same name are the same
        agent.

        permissions: The key's permissions. At least one is required.
        """
        return cast(
            "types.IssuedKey",
            await self._gate.call_async("CreateKey", {"name": name, "permissions": permissions}),
        )

    async def list_keys(self) -> list[types.ApiKey]:
        """Lists every API key, revoked ones included."""
        return cast("list[types.ApiKey]", await self._gate.call_async("ListKeys", {}))

    async def rotate_key(self, *, key: str, grace_seconds: int | None = None) -> types.IssuedKey:
        """Replaces an API key with a new one of the same name and permissions.

        key: Its id, or its name if no other live key has that.

        grace_seconds: How long the old one goes on working.
        """
        return cast(
            "types.IssuedKey",
            await self._gate.call_async("RotateKey", {"key": key, "grace_seconds": grace_seconds}),
        )

    async def revoke_key(self, *, key: str) -> list[types.ApiKey]:
        """Revokes API keys at once, and returns those that changed.

        key: An id, or a name for all the keys that have it.
        """
        return cast("list[types.ApiKey]", await self._gate.call_async("RevokeKey", {"key": key}))

    async def add_receiver(
        self,
        *,
        kind: types.ReceiverKind,
        url: types.Address,
        approvers: list[types.ApproverId] | None = None,
        events: list[types.RequestEvent] | None = None,
    ) -> types.AddedReceiver:
        """Adds an address that is told of requests' events.

        kind: The format of the notifications.

        url: Where to send them.

        approvers: If there are any, it is told only of requests that one of these people
        may sign. At most 64.

        events: The events to send. Without any, a webhook gets them all, and Slack and
        ntfy get those that need a person.
        """
        return cast(
            "types.AddedReceiver",
            await self._gate.call_async(
                "AddReceiver", {"kind": kind, "url": url, "approvers": approvers, "events": events}
            ),
        )

    async def list_receivers(self) -> list[types.Receiver]:
        """Lists the receivers of notifications."""
        return cast("list[types.Receiver]", await self._gate.call_async("ListReceivers", {}))

    async def remove_receiver(self, *, receiver: str) -> types.Done:
        """Removes a receiver, and what was still to be sent to it.

        receiver: Its id.
        """
        return cast(
            "types.Done", await self._gate.call_async("RemoveReceiver", {"receiver": receiver})
        )

    async def apply_grounds(
        self, *, folder: str | None = None, map: str | None = None, trust: str | None = None
    ) -> types.Done:
        """Puts a `.ttp` file and a map in force, together or either alone.

        folder: Where its probes run. Only the gate's own operator can apply a map that
        has any.

        map: The text of `pctr.json`.

        trust: The text of the `.ttp` file.
        """
        return cast(
            "types.Done",
            await self._gate.call_async(
                "ApplyGrounds", {"folder": folder, "map": map, "trust": trust}
            ),
        )

    async def remove_grounds(
        self, *, map: bool | None = None, trust: bool | None = None
    ) -> types.Done:
        """Removes the `.ttp` file, the map, or both.

        map: Remove the map.

        trust: Remove the `.ttp` file.
        """
        return cast(
            "types.Done", await self._gate.call_async("RemoveGrounds", {"map": map, "trust": trust})
        )

    async def get_applied_map(self) -> types.AppliedMap:
        """Says which map is in force."""
        return cast("types.AppliedMap", await self._gate.call_async("GetAppliedMap", {}))

    async def submit_attestation(self, *, attestation: types.Exact) -> types.Vouch:
        """Gives the gate an attestation, signed by one of the policy's `[attesters]`. The
        same one again changes nothing.

        attestation: The attestation, of at most 16 KiB.
        """
        return cast(
            "types.Vouch",
            await self._gate.call_async("SubmitAttestation", {"attestation": attestation}),
        )

    async def revoke_attestation(
        self, *, issuer: types.AgentName, reference: types.AgentName
    ) -> types.Done:
        """Revokes an attestation, from the next decision on.

        issuer: Who made it.

        reference: Its `ref`.
        """
        return cast(
            "types.Done",
            await self._gate.call_async(
                "RevokeAttestation", {"issuer": issuer, "reference": reference}
            ),
        )

    async def get_trust(
        self, *, agent: types.AgentName, action: types.ActionName | None = None
    ) -> types.AgentTrust:
        """Gives an agent's attestations and assessments. It issues and consumes nothing.

        agent: The agent. It must be the caller, unless the caller has the `audit`
        permission.

        action: An action to assess for that agent.
        """
        return cast(
            "types.AgentTrust",
            await self._gate.call_async("GetTrust", {"agent": agent, "action": action}),
        )

    async def get_export_key(self) -> str:
        """Gives the public key, as PEM, that verifies exported authorities and execution
        receipts.
        """
        return cast("str", await self._gate.call_async("GetExportKey", {}))

    async def export_authority(self, *, id: types.RequestId) -> types.UnverifiedAuthority:
        """Exports a consumed request as a `TTPExecutionAuthority`.

        id: The request.
        """
        return cast(
            "types.UnverifiedAuthority", await self._gate.call_async("ExportAuthority", {"id": id})
        )

    async def export_execution_receipt(
        self, *, id: types.RequestId, prior: types.Digest | None = None
    ) -> types.UnverifiedExecutionReceipt:
        """Exports a finished request as a `PCTRExecutionReceipt`.

        id: The request.

        prior: The hash of the receipt that it follows.
        """
        return cast(
            "types.UnverifiedExecutionReceipt",
            await self._gate.call_async("ExportExecutionReceipt", {"id": id, "prior": prior}),
        )

    async def observe(
        self, *, events: list[types.Exact], framework: types.Framework, run: types.AgentName
    ) -> types.Count:
        """Records a framework's events beside the gate's decisions. They are marked as
        observed, and decide nothing.

        events: At most 100, as the framework gives them.

        framework: The framework that produced the events.

        run: A name for the run, or the id of one of the caller's requests.
        """
        return cast(
            "types.Count",
            await self._gate.call_async(
                "Observe", {"events": events, "framework": framework, "run": run}
            ),
        )

    async def get_replay(self, *, run: types.AgentName | None = None) -> types.Replay:
        """Reads a request or an observed run back from the ledger, checking each entry
        against its head.

        run: The request's id or the run's name. By default, the newest request.
        """
        return cast("types.Replay", await self._gate.call_async("GetReplay", {"run": run}))

    async def health(self) -> types.Readiness:
        """Says whether the store can be reached."""
        return cast("types.Readiness", await self._gate.call_async("Health", {}))

    async def get_public_keys(self) -> types.PublishedKeys:
        """Gives the gate's own public keys, present and past."""
        return cast("types.PublishedKeys", await self._gate.call_async("GetPublicKeys", {}))

    async def mint(
        self, *, action_type: str, target_resource_id: str | None = None, **more: Any
    ) -> types.Minted:
        """Asks for the action `action_type`. Every other member is one of its arguments, and
        is bound.
        """
        return cast(
            "types.Minted",
            await self._gate.call_async(
                "Mint",
                {"action_type": action_type, "target_resource_id": target_resource_id, **more},
            ),
        )

    async def read_state(self, *, receipt_id: types.RequestId) -> types.ReceiptState:
        """Reads a request's status."""
        return cast(
            "types.ReceiptState",
            await self._gate.call_async("ReadState", {"receipt_id": receipt_id}),
        )

    async def read_evidence(self, *, receipt_id: types.RequestId) -> types.EvidencePacket:
        """Gives a request's evidence. Its `document` is `null` until the request is
        consumed.
        """
        return cast(
            "types.EvidencePacket",
            await self._gate.call_async("ReadEvidence", {"receipt_id": receipt_id}),
        )

    async def consume_receipt(
        self,
        *,
        action_hash: str,
        executing_system: types.Remark,
        receipt_id: types.RequestId,
        execution_reference_id: types.Remark | None = None,
    ) -> types.Consumed:
        """Decides again and spends a request. With the same `Idempotency-Key` header, of 16
        to 255 random characters, a lost reply can be asked for again while the run lasts.
        """
        return cast(
            "types.Consumed",
            await self._gate.call_async(
                "ConsumeReceipt",
                {
                    "action_hash": action_hash,
                    "executing_system": executing_system,
                    "receipt_id": receipt_id,
                    "execution_reference_id": execution_reference_id,
                },
            ),
        )

    async def attest_execution(
        self,
        *,
        executed_action: types.Exact,
        executing_system: types.Remark,
        observed_action: types.Exact,
        receipt_id: types.RequestId,
        execution_id: types.Remark | None = None,
        outcome: types.Outcome | None = None,
    ) -> types.ExecutionRecorded:
        """Reports on a run that `consume` began. What was observed must agree with what was
        bound.

        outcome: Our addition, for a run that did not succeed.
        """
        return cast(
            "types.ExecutionRecorded",
            await self._gate.call_async(
                "AttestExecution",
                {
                    "executed_action": executed_action,
                    "executing_system": executing_system,
                    "observed_action": observed_action,
                    "receipt_id": receipt_id,
                    "execution_id": execution_id,
                    "outcome": outcome,
                },
            ),
        )

    async def request_signoff(
        self,
        *,
        receipt_id: types.RequestId,
        approver_id: types.ApproverId | None = None,
        comment: types.Remark | None = None,
        expires_in_minutes: int | None = None,
    ) -> types.SignoffRequested:
        """Gives the link of a request that needs people. Naming an approver adds to what it
        needs.
        """
        return cast(
            "types.SignoffRequested",
            await self._gate.call_async(
                "RequestSignoff",
                {
                    "receipt_id": receipt_id,
                    "approver_id": approver_id,
                    "comment": comment,
                    "expires_in_minutes": expires_in_minutes,
                },
            ),
        )

    async def approve_by_key(self, *, signoff_id: types.SignoffId) -> types.Decided:
        """Always refused, because an API key can never approve."""
        return cast(
            "types.Decided", await self._gate.call_async("ApproveByKey", {"signoff_id": signoff_id})
        )

    async def reject_by_key(
        self,
        *,
        signoff_id: types.SignoffId,
        approved_action_hash: types.Digest | None = None,
        comment: types.Remark | None = None,
    ) -> types.Decided:
        """Rejects a request."""
        return cast(
            "types.Decided",
            await self._gate.call_async(
                "RejectByKey",
                {
                    "signoff_id": signoff_id,
                    "approved_action_hash": approved_action_hash,
                    "comment": comment,
                },
            ),
        )

    async def signing_options(
        self,
        *,
        approver_id: types.ApproverId,
        signoff_id: types.SignoffId,
        decision: types.Answer | None = None,
    ) -> types.SigningOffer:
        """Gives the WebAuthn options with which a person signs a decision."""
        return cast(
            "types.SigningOffer",
            await self._gate.call_async(
                "SigningOptions",
                {"approver_id": approver_id, "signoff_id": signoff_id, "decision": decision},
            ),
        )

    async def decide_by_passkey(
        self,
        *,
        approver_id: types.ApproverId,
        assertion: types.BrowserCredential,
        signoff_id: types.SignoffId,
        decision: types.Answer | None = None,
    ) -> types.Decided:
        """Takes a person's signed decision. The decision that counts is the one that they
        signed.
        """
        return cast(
            "types.Decided",
            await self._gate.call_async(
                "DecideByPasskey",
                {
                    "approver_id": approver_id,
                    "assertion": assertion,
                    "signoff_id": signoff_id,
                    "decision": decision,
                },
            ),
        )

    async def register_options(self, *, approver_id: types.ApproverId) -> types.RegistrationOffer:
        """Gives the WebAuthn options with which a person makes a passkey."""
        return cast(
            "types.RegistrationOffer",
            await self._gate.call_async("RegisterOptions", {"approver_id": approver_id}),
        )

    async def register_passkey(
        self, *, approver_id: types.ApproverId, attestation: types.BrowserCredential
    ) -> types.RegisteredPasskey:
        """Enrols the passkey that was made with those options."""
        return cast(
            "types.RegisteredPasskey",
            await self._gate.call_async(
                "RegisterPasskey", {"approver_id": approver_id, "attestation": attestation}
            ),
        )

    async def create_delegation(
        self,
        *,
        agent_entity_id: types.AgentName,
        scope: list[types.ScopeToken],
        constraints: dict[str, types.Exact] | None = None,
        expires_at: str | datetime | None = None,
        max_value_usd: types.Amount | None = None,
        parent_id: types.DelegationId | None = None,
        principal_id: types.AgentName | None = None,
    ) -> types.DelegationRecord:
        """`Delegate`, on the reference implementation's route.

        agent_entity_id: The agent that will hold it.

        scope: Names, `prefix.*` or `*`.

        constraints: Further limits, such as `budget`, `uses`, and `when`, a CEL
        condition. Any other name is an argument's, with the list of values that it may
        have.

        expires_at: When it expires. By default, in 24 hours.

        max_value_usd: The cap on each action's `amount`. 0 is a cap of zero, not the
        absence of a cap.

        parent_id: The parent delegation.

        principal_id: Who delegates. By default, the caller.
        """
        return cast(
            "types.DelegationRecord",
            await self._gate.call_async(
                "CreateDelegation",
                {
                    "agent_entity_id": agent_entity_id,
                    "scope": scope,
                    "constraints": constraints,
                    "expires_at": expires_at,
                    "max_value_usd": max_value_usd,
                    "parent_id": parent_id,
                    "principal_id": principal_id,
                },
            ),
        )

    async def verify_delegation(
        self,
        *,
        delegation_id: str,
        action_type: types.ActionName | None = None,
        agent_entity_id: types.AgentName | None = None,
        value_usd: types.Amount | None = None,
    ) -> types.DelegationVerdict:
        """Checks whether a delegation can be used. With no amount, it checks only the scope.

        delegation_id: The delegation.

        action_type: The action to check.

        agent_entity_id: The agent that presents the delegation. Required if the caller
        neither holds nor made it or an ancestor.

        value_usd: What it costs.
        """
        return cast(
            "types.DelegationVerdict",
            await self._gate.call_async(
                "VerifyDelegation",
                {
                    "delegation_id": delegation_id,
                    "action_type": action_type,
                    "agent_entity_id": agent_entity_id,
                    "value_usd": value_usd,
                },
            ),
        )

    async def issue_commit(
        self,
        *,
        action_type: str,
        entity_id: types.AgentName,
        context: types.Exact | None = None,
        counterparty_entity_id: types.AgentName | None = None,
        delegation_id: types.DelegationId | None = None,
        gate_ref: types.CommitId | None = None,
        handshake_id: types.HandshakeId | None = None,
        max_value_usd: types.Amount | None = None,
        policy: types.NamedPolicy | None = None,
        principal_id: types.AgentName | None = None,
        scope: types.Exact | None = None,
    ) -> types.IssuedCommit:
        """Asks the gate about an action, and returns the decision as a signed commit, even
        if it is a denial.

        action_type: `install`, `connect`, `delegate` or `transact`.

        entity_id: Who acts: the caller, or the agent that delegated to it.

        context: An object for the caller's own data.

        counterparty_entity_id: The other party. Only that agent can then spend the
        commit.

        delegation_id: A delegation that the caller holds. An `allow` counts against its
        limits.

        gate_ref: An earlier `allow` for the same action, which this commit replaces.

        handshake_id: An accepted handshake for this action, which an `allow` spends.

        max_value_usd: The most that the action may cost.

        policy: A trust policy for the counterparty or, with none, the entity. If that is
        not met, a person must sign.

        principal_id: On whose authority: the caller, the agent that delegated to it, or a
        person who signed its delegation.

        scope: What the action is about.
        """
        return cast(
            "types.IssuedCommit",
            await self._gate.call_async(
                "IssueCommit",
                {
                    "action_type": action_type,
                    "entity_id": entity_id,
                    "context": context,
                    "counterparty_entity_id": counterparty_entity_id,
                    "delegation_id": delegation_id,
                    "gate_ref": gate_ref,
                    "handshake_id": handshake_id,
                    "max_value_usd": max_value_usd,
                    "policy": policy,
                    "principal_id": principal_id,
                    "scope": scope,
                },
            ),
        )

    async def verify_commit(
        self,
        *,
        commit_id: str,
        action_type: types.ActionName | None = None,
        context: types.Exact | None = None,
        counterparty_entity_id: types.AgentName | None = None,
        entity_id: types.AgentName | None = None,
        principal_id: types.AgentName | None = None,
        scope: types.Exact | None = None,
        spend: bool | None = None,
        value_usd: types.Amount | None = None,
    ) -> types.CommitVerdict:
        """Checks whether a commit permits acting now. Each detail that is given must match
        the commit.

        commit_id: The commit.

        action_type: The action's type.

        context: The context that the commit was requested with.

        counterparty_entity_id: The other party.

        entity_id: Who acts.

        principal_id: On whose authority.

        scope: What the action is about.

        spend: If the commit is valid, spend it, so that no later call finds it valid.
        This needs `action_type`.

        value_usd: What it costs. A commit with no `max_value_usd` covers no cost.
        """
        return cast(
            "types.CommitVerdict",
            await self._gate.call_async(
                "VerifyCommit",
                {
                    "commit_id": commit_id,
                    "action_type": action_type,
                    "context": context,
                    "counterparty_entity_id": counterparty_entity_id,
                    "entity_id": entity_id,
                    "principal_id": principal_id,
                    "scope": scope,
                    "spend": spend,
                    "value_usd": value_usd,
                },
            ),
        )

    async def get_commit_keys(self) -> types.CommitKeys:
        """Lists the keys that sign, or once signed, commits."""
        return cast("types.CommitKeys", await self._gate.call_async("GetCommitKeys", {}))

    async def get_commit(self, *, commit_id: types.CommitId) -> types.FoundCommit:
        """Reads a commit that the caller asked for, or that is in its name.

        commit_id: The commit.
        """
        return cast(
            "types.FoundCommit", await self._gate.call_async("GetCommit", {"commit_id": commit_id})
        )

    async def revoke_commit(
        self, *, commit_id: types.CommitId, reason: types.Remark
    ) -> types.RevokedCommit:
        """Revokes an active commit. What it used of a delegation stays spent.

        commit_id: The commit.

        reason: Why it is revoked.
        """
        return cast(
            "types.RevokedCommit",
            await self._gate.call_async("RevokeCommit", {"commit_id": commit_id, "reason": reason}),
        )

    async def bind_receipt(
        self, *, commit_id: types.CommitId, receipt_id: str
    ) -> types.FulfilledCommit:
        """Fulfils a commit with the receipt of what was done under it. A receipt can fulfil
        only one commit.

        commit_id: The commit.

        receipt_id: A run that has succeeded since the commit was issued, or a behavioural
        receipt between its parties.
        """
        return cast(
            "types.FulfilledCommit",
            await self._gate.call_async(
                "BindReceipt", {"commit_id": commit_id, "receipt_id": receipt_id}
            ),
        )

    async def list_handshake_policies(self) -> types.HandshakePolicies:
        """Lists the policies that a handshake can name."""
        return cast(
            "types.HandshakePolicies", await self._gate.call_async("ListHandshakePolicies", {})
        )

    async def open_handshake(
        self,
        *,
        mode: types.Mode2,
        parties: list[types.Party],
        policy_id: str,
        action_type: types.ActionName | None = None,
        binding: types.Exact | None = None,
        binding_ttl_ms: int | None = None,
        idempotency_key: str | None = None,
        intent_ref: str | None = None,
        interaction_id: str | None = None,
        payload: types.Exact | None = None,
        resource_ref: str | None = None,
    ) -> types.HandshakeView:
        """Opens a handshake. The caller is its initiator or, in `delegated` mode, its
        delegate.

        mode: The kind of handshake.

        parties: Two to four parties, with different roles.

        policy_id: The name of its policy.

        action_type: The action that it can be spent on.

        binding: Accepted because the reference implementation's clients send it. Nothing
        in it is bound.

        binding_ttl_ms: How long it lasts, in milliseconds: from 1 to 30 minutes, and 10
        by default.

        idempotency_key: With this key, the same request from the same caller returns the
        same handshake.

        intent_ref: The caller's own name for its purpose.

        interaction_id: The caller's own name for the exchange.

        payload: That action's exact arguments. Only their hash is kept.

        resource_ref: With no payload, the action's `resource_ref` or `target_resource_id`
        must be this.
        """
        return cast(
            "types.HandshakeView",
            await self._gate.call_async(
                "OpenHandshake",
                {
                    "mode": mode,
                    "parties": parties,
                    "policy_id": policy_id,
                    "action_type": action_type,
                    "binding": binding,
                    "binding_ttl_ms": binding_ttl_ms,
                    "idempotency_key": idempotency_key,
                    "intent_ref": intent_ref,
                    "interaction_id": interaction_id,
                    "payload": payload,
                    "resource_ref": resource_ref,
                },
            ),
        )

    async def list_handshakes(
        self, *, mode: types.Mode2 | None = None, status: types.HandshakeStatus | None = None
    ) -> types.Handshakes:
        """Lists the caller's newest 100 handshakes.

        mode: Only those of this kind, among the newest 1,000.

        status: Only those with this status, among the newest 1,000.
        """
        return cast(
            "types.Handshakes",
            await self._gate.call_async("ListHandshakes", {"mode": mode, "status": status}),
        )

    async def get_handshake(self, *, handshake_id: types.HandshakeId) -> types.HandshakeView:
        """Reads a handshake that the caller is a party to.

        handshake_id: The handshake.
        """
        return cast(
            "types.HandshakeView",
            await self._gate.call_async("GetHandshake", {"handshake_id": handshake_id}),
        )

    async def present(
        self,
        *,
        claims: types.Exact,
        handshake_id: types.HandshakeId,
        party_role: types.Role,
        presentation_type: types.PresentationType,
        disclosure_mode: types.Disclosure | None = None,
        issuer_proof: types.IssuerProof | None = None,
        issuer_ref: str | None = None,
    ) -> types.Presentation:
        """Presents claims for the caller's role.

        claims: The claims, as an object of up to 16 KiB.

        handshake_id: The handshake.

        party_role: The caller's role. A delegate may also present for the initiator.

        presentation_type: A label for the kind of presentation.

        disclosure_mode: What the parties see. By default, all that the handshake's mode
        allows.

        issuer_proof: The issuer's signature. Without it, the claims are not verified.

        issuer_ref: The name under which the policy registers their issuer.
        """
        return cast(
            "types.Presentation",
            await self._gate.call_async(
                "Present",
                {
                    "claims": claims,
                    "handshake_id": handshake_id,
                    "party_role": party_role,
                    "presentation_type": presentation_type,
                    "disclosure_mode": disclosure_mode,
                    "issuer_proof": issuer_proof,
                    "issuer_ref": issuer_ref,
                },
            ),
        )

    async def verify_handshake(
        self,
        *,
        handshake_id: types.HandshakeId,
        action_hash: str | None = None,
        nonce: str | None = None,
        payload: types.Exact | None = None,
        policy_hash: str | None = None,
    ) -> types.HandshakeResult:
        """Verifies a handshake against its stored binding. Each optional value that is given
        must match the binding.

        handshake_id: The handshake.

        action_hash: The handshake's `action_hash`.

        nonce: The binding's nonce.

        payload: The arguments that the caller believes it to be about.

        policy_hash: The handshake's `policy_hash`.
        """
        return cast(
            "types.HandshakeResult",
            await self._gate.call_async(
                "VerifyHandshake",
                {
                    "handshake_id": handshake_id,
                    "action_hash": action_hash,
                    "nonce": nonce,
                    "payload": payload,
                    "policy_hash": policy_hash,
                },
            ),
        )

    async def revoke_handshake(
        self, *, handshake_id: types.HandshakeId, reason: types.Remark
    ) -> types.RevokedHandshake:
        """Withdraws a handshake that has not been spent. Any party may.

        handshake_id: The handshake.

        reason: Why it is revoked.
        """
        return cast(
            "types.RevokedHandshake",
            await self._gate.call_async(
                "RevokeHandshake", {"handshake_id": handshake_id, "reason": reason}
            ),
        )

    async def register_entity(
        self,
        *,
        description: str,
        display_name: str,
        entity_id: types.AgentName,
        entity_type: types.EntityType,
        a2a_endpoint: str | None = None,
        capabilities: list[str] | None = None,
        category: str | None = None,
        input_schema: dict[str, Any] | None = None,
        output_schema: dict[str, Any] | None = None,
        pricing_amount_cents: int | None = None,
        pricing_model: str | None = None,
        public_key: types.PublicKey | None = None,
        service_area: dict[str, Any] | None = None,
        software_meta: dict[str, Any] | None = None,
        ucp_profile_url: str | None = None,
        website_url: str | None = None,
    ) -> types.Registered:
        """Registers an entity, and returns a key that works for the registry but not for the
        gate. An agent that the gate already knows can describe itself this way, and gets
        no key.

        entity_id: 3 to 128 ASCII letters, digits and `_.:@/-`, such as `npm:@scope/name`.

        capabilities: At most 50.

        public_key: The Ed25519 key with which it signs receipts.

        software_meta: The software facts that it declares. Its `permission_class` can
        count against it, and nothing here counts in its favour.
        """
        return cast(
            "types.Registered",
            await self._gate.call_async(
                "RegisterEntity",
                {
                    "description": description,
                    "display_name": display_name,
                    "entity_id": entity_id,
                    "entity_type": entity_type,
                    "a2a_endpoint": a2a_endpoint,
                    "capabilities": capabilities,
                    "category": category,
                    "input_schema": input_schema,
                    "output_schema": output_schema,
                    "pricing_amount_cents": pricing_amount_cents,
                    "pricing_model": pricing_model,
                    "public_key": public_key,
                    "service_area": service_area,
                    "software_meta": software_meta,
                    "ucp_profile_url": ucp_profile_url,
                    "website_url": website_url,
                },
            ),
        )

    async def rotate_own_key(self) -> types.RotatedKey:
        """Replaces the caller's own registry key. The old key stops working at once."""
        return cast("types.RotatedKey", await self._gate.call_async("RotateOwnKey", {}))

    async def search_entities(
        self,
        *,
        capability: str | None = None,
        category: str | None = None,
        limit: int | None = None,
        min_confidence: types.Confidence | None = None,
        min_score: float | None = None,
        q: str | None = None,
        rank_by: types.RankBy | None = None,
        type: types.EntityType | None = None,
    ) -> types.FoundEntities:
        """Searches for entities. Those with the most evidence come first.

        limit: 20 by default, and at most 50.

        q: Search words. Each must be the start of a word in the entity's name,
        description, category or capabilities.
        """
        return cast(
            "types.FoundEntities",
            await self._gate.call_async(
                "SearchEntities",
                {
                    "capability": capability,
                    "category": category,
                    "limit": limit,
                    "min_confidence": min_confidence,
                    "min_score": min_score,
                    "q": q,
                    "rank_by": rank_by,
                    "type": type,
                },
            ),
        )

    async def get_leaderboard(
        self,
        *,
        category: str | None = None,
        include_new: bool | None = None,
        limit: int | None = None,
        min_confidence: types.Confidence | None = None,
        offset: int | None = None,
        rank_by: types.RankBy | None = None,
        type: types.EntityType | None = None,
    ) -> types.Leaderboard:
        """Ranks entities by their evidence, which says how well they are known, and not how
        good they are.

        include_new: Whether to include entities that are not established.

        limit: 50 by default, and at most 100.

        offset: At most 1,000.
        """
        return cast(
            "types.Leaderboard",
            await self._gate.call_async(
                "GetLeaderboard",
                {
                    "category": category,
                    "include_new": include_new,
                    "limit": limit,
                    "min_confidence": min_confidence,
                    "offset": offset,
                    "rank_by": rank_by,
                    "type": type,
                },
            ),
        )

    async def submit_receipt(
        self,
        *,
        entity_id: types.AgentName,
        transaction_ref: str,
        transaction_type: types.TransactionType,
        agent_behavior: types.Behavior | None = None,
        agent_satisfaction: float | None = None,
        claims: dict[str, Any] | None = None,
        context: dict[str, Any] | None = None,
        delegation_id: types.DelegationId | None = None,
        delivery_accuracy: float | None = None,
        evidence: dict[str, Any] | None = None,
        price_integrity: float | None = None,
        product_accuracy: float | None = None,
        provenance_tier: types.Tier | None = None,
        request_bilateral: bool | None = None,
        return_processing: float | None = None,
    ) -> types.Submitted:
        """Records how a transaction with another entity went. It needs a behaviour, a rating
        or a claim.

        entity_id: The other entity.

        transaction_ref: The caller's own reference for the transaction. Repeating it
        returns the same receipt, or a conflict if the content differs.

        agent_satisfaction: A number from 0 to 100.

        claims: Facts that replace ratings: `delivered`, `on_time`, `as_described`,
        `price_honored`, `return_accepted`.

        context: The kind of transaction, such as `task_type`, `category` and `geo`.

        delegation_id: A delegation that the other entity acted under. The receipt then
        counts towards the judgment score of that delegation's principal.

        delivery_accuracy: A number from 0 to 100.

        evidence: References, which only the two parties and the operator can read. It may
        hold a `signature`.

        price_integrity: A number from 0 to 100.

        product_accuracy: A number from 0 to 100.

        provenance_tier: The registry assigns the tier. With `identified_signed`, a
        missing signature is an error.

        request_bilateral: Asks the other entity to confirm it, which gives it more
        weight.

        return_processing: A number from 0 to 100.
        """
        return cast(
            "types.Submitted",
            await self._gate.call_async(
                "SubmitReceipt",
                {
                    "entity_id": entity_id,
                    "transaction_ref": transaction_ref,
                    "transaction_type": transaction_type,
                    "agent_behavior": agent_behavior,
                    "agent_satisfaction": agent_satisfaction,
                    "claims": claims,
                    "context": context,
                    "delegation_id": delegation_id,
                    "delivery_accuracy": delivery_accuracy,
                    "evidence": evidence,
                    "price_integrity": price_integrity,
                    "product_accuracy": product_accuracy,
                    "provenance_tier": provenance_tier,
                    "request_bilateral": request_bilateral,
                    "return_processing": return_processing,
                },
            ),
        )

    async def submit_batch(self, *, receipts: list[types.Exact]) -> types.BatchOutcome:
        """Submits up to 50 receipts, each of which succeeds or fails alone.

        receipts: Each has the members of `SubmitReceipt`.
        """
        return cast(
            "types.BatchOutcome", await self._gate.call_async("SubmitBatch", {"receipts": receipts})
        )

    async def auto_submit(self, *, receipts: list[types.Exact]) -> types.BatchOutcome:
        """Like `SubmitBatch`, for records that a tool generates. An item's `outcome` gives
        its behaviour.
        """
        return cast(
            "types.BatchOutcome", await self._gate.call_async("AutoSubmit", {"receipts": receipts})
        )

    async def confirm_receipt(
        self, *, confirm: bool, receipt_id: types.ReceiptId
    ) -> types.Confirmation:
        """Confirms or disputes a receipt that asked for confirmation. The caller must be its
        subject.
        """
        return cast(
            "types.Confirmation",
            await self._gate.call_async(
                "ConfirmReceipt", {"confirm": confirm, "receipt_id": receipt_id}
            ),
        )

    async def verify_receipt(self, *, receipt_id: types.ReceiptId) -> types.ReceiptCheck:
        """Checks a behavioural receipt against the ledger, and says whether it still counts."""
        return cast(
            "types.ReceiptCheck",
            await self._gate.call_async("VerifyReceipt", {"receipt_id": receipt_id}),
        )

    async def get_profile(
        self, *, entity_id: types.AgentName, weights: str | None = None
    ) -> types.TrustProfile:
        """Returns an entity's trust profile.

        entity_id: The entity's name or UUID.

        weights: JSON with a weight for each of the six components. The reply then
        includes a second score under those weights.
        """
        return cast(
            "types.TrustProfile",
            await self._gate.call_async("GetProfile", {"entity_id": entity_id, "weights": weights}),
        )

    async def get_domain_scores(
        self, *, entity_id: types.AgentName, domains: str | None = None
    ) -> types.DomainScores:
        """Returns an entity's results over the last 90 days, for each domain in which it has
        receipts.

        domains: A comma-separated subset of the seven domains.
        """
        return cast(
            "types.DomainScores",
            await self._gate.call_async(
                "GetDomainScores", {"entity_id": entity_id, "domains": domains}
            ),
        )

    async def list_trust_policies(self) -> types.TrustPolicies:
        """Lists the built-in trust policies."""
        return cast("types.TrustPolicies", await self._gate.call_async("ListTrustPolicies", {}))

    async def evaluate(
        self,
        *,
        entity_id: types.AgentName,
        context: dict[str, Any] | None = None,
        policy: types.Exact | None = None,
    ) -> types.TrustDecision:
        """Says whether an entity meets a trust policy. A denial is an ordinary answer.

        context: If given, the entity must also meet the policy on the receipts whose
        context contains these values.

        policy: A built-in policy's name, or a custom policy as an object. The default is
        `standard`.
        """
        return cast(
            "types.TrustDecision",
            await self._gate.call_async(
                "Evaluate", {"entity_id": entity_id, "context": context, "policy": policy}
            ),
        )

    async def preflight(
        self,
        *,
        entity_id: types.AgentName,
        context: dict[str, Any] | None = None,
        policy: types.Exact | None = None,
    ) -> types.TrustDecision:
        """Says whether a piece of software may be installed.

        context: The planned install. `permission_class`, `install_scope` and `site_scope`
        are checked against the policy. `host`, `data_sensitivity` and `execution_mode`
        are only descriptive.

        policy: A policy's name or a custom policy. The default is the policy for the
        entity's type of software, or else `standard`.
        """
        return cast(
            "types.TrustDecision",
            await self._gate.call_async(
                "Preflight", {"entity_id": entity_id, "context": context, "policy": policy}
            ),
        )

    async def trust_gate(
        self,
        *,
        action: types.ActionName,
        entity_id: types.AgentName,
        context: types.Exact | None = None,
        counterparty_entity_id: types.AgentName | None = None,
        delegation_id: types.DelegationId | None = None,
        handshake_id: types.HandshakeId | None = None,
        intent_ref: str | None = None,
        policy: types.NamedPolicy | None = None,
        principal_id: types.AgentName | None = None,
        resource_ref: str | None = None,
        scope: types.Exact | None = None,
        value_usd: types.Amount | None = None,
    ) -> types.TrustDecision:
        """Says whether an entity's record is enough for an action. It is advice, and
        enforces nothing.

        action: Any action name. When an agent is allowed to `install`, `connect`,
        `delegate` or `transact`, a commit is issued too.

        entity_id: The entity to check: a counterparty, the caller, or the giver of the
        caller's delegation.

        context: The commit's context.

        counterparty_entity_id: The commit's counterparty. The default is the entity,
        unless that is the caller or its principal.

        delegation_id: A delegation that the caller or the entity holds. It must cover the
        action and the value.

        handshake_id: An accepted handshake for this action, between the caller and the
        entity.

        intent_ref: The handshake's `intent_ref`.

        policy: `strict`, `standard` or `permissive`.

        principal_id: The commit's principal.

        resource_ref: The handshake's `resource_ref`.

        scope: The commit's scope.

        value_usd: The action's value in US dollars. Above 10,000, the `strict` policy
        applies.
        """
        return cast(
            "types.TrustDecision",
            await self._gate.call_async(
                "TrustGate",
                {
                    "action": action,
                    "entity_id": entity_id,
                    "context": context,
                    "counterparty_entity_id": counterparty_entity_id,
                    "delegation_id": delegation_id,
                    "handshake_id": handshake_id,
                    "intent_ref": intent_ref,
                    "policy": policy,
                    "principal_id": principal_id,
                    "resource_ref": resource_ref,
                    "scope": scope,
                    "value_usd": value_usd,
                },
            ),
        )

    async def prove_claim(
        self, *, claim: types.Claim, entity_id: types.AgentName
    ) -> types.SignedClaim:
        """Asks the registry to sign a claim about the caller's own record. This is an
        attestation, not a zero-knowledge proof: a reader trusts the registry, and sees no
        receipts.
        """
        return cast(
            "types.SignedClaim",
            await self._gate.call_async("ProveClaim", {"claim": claim, "entity_id": entity_id}),
        )

    async def verify_claim(self, *, proof_id: types.ProofId) -> types.ClaimVerdict:
        """Says whether a signed claim still holds."""
        return cast(
            "types.ClaimVerdict", await self._gate.call_async("VerifyClaim", {"proof_id": proof_id})
        )

    async def file_dispute(
        self,
        *,
        reason: types.DisputeReason,
        receipt_id: types.ReceiptId,
        description: str | None = None,
        entity_id: types.AgentName | None = None,
        evidence: dict[str, Any] | None = None,
    ) -> types.DisputeStep:
        """Contests a receipt. Filing changes no score: only a ruling does.

        description: Whoever can read the registry can read it.

        entity_id: The UUID of the receipt's submitter. The EMILIA Protocol's server
        requires it, and ep ignores it.

        evidence: Only the parties and the operator can read it.
        """
        return cast(
            "types.DisputeStep",
            await self._gate.call_async(
                "FileDispute",
                {
                    "reason": reason,
                    "receipt_id": receipt_id,
                    "description": description,
                    "entity_id": entity_id,
                    "evidence": evidence,
                },
            ),
        )

    async def respond_to_dispute(
        self, *, dispute_id: types.DisputeId, response: str, evidence: dict[str, Any] | None = None
    ) -> types.DisputeStep:
        """Answers a dispute, as the receipt's submitter."""
        return cast(
            "types.DisputeStep",
            await self._gate.call_async(
                "RespondToDispute",
                {"dispute_id": dispute_id, "response": response, "evidence": evidence},
            ),
        )

    async def withdraw_dispute(self, *, dispute_id: types.DisputeId) -> types.DisputeStep:
        """Withdraws the caller's own dispute, before it is ruled on."""
        return cast(
            "types.DisputeStep",
            await self._gate.call_async("WithdrawDispute", {"dispute_id": dispute_id}),
        )

    async def resolve_dispute(
        self, *, dispute_id: types.DisputeId, rationale: str, resolution: types.Ruling
    ) -> types.DisputeStep:
        """Rules on a dispute, once its receipt's submitter has responded or 7 days have
        passed. A dismissal is allowed at once.
        """
        return cast(
            "types.DisputeStep",
            await self._gate.call_async(
                "ResolveDispute",
                {"dispute_id": dispute_id, "rationale": rationale, "resolution": resolution},
            ),
        )

    async def appeal_dispute(
        self, *, dispute_id: types.DisputeId, reason: str, evidence: dict[str, Any] | None = None
    ) -> types.DisputeStep:
        """Appeals a ruling, as the filer, the receipt's subject or its submitter.

        reason: At least 10 characters.
        """
        return cast(
            "types.DisputeStep",
            await self._gate.call_async(
                "AppealDispute", {"dispute_id": dispute_id, "reason": reason, "evidence": evidence}
            ),
        )

    async def resolve_appeal(
        self, *, dispute_id: types.DisputeId, rationale: str, resolution: types.AppealRuling
    ) -> types.DisputeStep:
        """Rules on an appeal."""
        return cast(
            "types.DisputeStep",
            await self._gate.call_async(
                "ResolveAppeal",
                {"dispute_id": dispute_id, "rationale": rationale, "resolution": resolution},
            ),
        )

    async def report_issue(
        self,
        *,
        entity_id: types.AgentName,
        report_type: types.ReportType,
        contact_email: str | None = None,
        description: str | None = None,
    ) -> types.ReceivedReport:
        """Reports a problem with an entity's trust to the operator. It needs no key, and
        changes no score.

        entity_id: The entity concerned. It need not be registered.

        contact_email: Only the operator sees it. It is not in the ledger, and is deleted
        when the report is closed.
        """
        return cast(
            "types.ReceivedReport",
            await self._gate.call_async(
                "ReportIssue",
                {
                    "entity_id": entity_id,
                    "report_type": report_type,
                    "contact_email": contact_email,
                    "description": description,
                },
            ),
        )

    async def get_dispute(self, *, dispute_id: types.DisputeId) -> types.DisputeView:
        """Returns a dispute and its current status."""
        return cast(
            "types.DisputeView",
            await self._gate.call_async("GetDispute", {"dispute_id": dispute_id}),
        )

    async def get_principal(self, *, principal_id: types.AgentName) -> types.PrincipalView:
        """Returns a principal, with its bindings, its entities and its newest continuity
        claims.
        """
        return cast(
            "types.PrincipalView",
            await self._gate.call_async("GetPrincipal", {"principal_id": principal_id}),
        )

    async def get_judgment(self, *, principal_id: types.AgentName) -> types.DelegationJudgment:
        """Reports how well the agents to which a principal delegated have performed.

        principal_id: An agent that made delegations, or a person who signed them.
        """
        return cast(
            "types.DelegationJudgment",
            await self._gate.call_async("GetJudgment", {"principal_id": principal_id}),
        )

    async def get_lineage(self, *, entity_id: types.AgentName) -> types.Lineage:
        """Returns an entity's predecessors and successors, and any sign that it was renamed
        to escape a poor record.
        """
        return cast(
            "types.Lineage", await self._gate.call_async("GetLineage", {"entity_id": entity_id})
        )

    async def bind_identity(
        self,
        *,
        binding_target: str,
        binding_type: types.BindingType,
        principal_id: types.AgentName,
        proof_payload: dict[str, Any] | None = None,
        proof_type: str | None = None,
    ) -> types.BoundIdentity:
        """Claims an external identity for the caller's principal. The binding is pending
        until the operator checks it.

        binding_target: The identity, such as a domain name.

        proof_payload: For the operator to check.
        """
        return cast(
            "types.BoundIdentity",
            await self._gate.call_async(
                "BindIdentity",
                {
                    "binding_target": binding_target,
                    "binding_type": binding_type,
                    "principal_id": principal_id,
                    "proof_payload": proof_payload,
                    "proof_type": proof_type,
                },
            ),
        )

    async def verify_binding(
        self, *, binding_id: types.BindingId, reject: bool | None = None
    ) -> types.BoundIdentity:
        """Rules on a pending binding.

        reject: Rejects the binding instead of verifying it.
        """
        return cast(
            "types.BoundIdentity",
            await self._gate.call_async(
                "VerifyBinding", {"binding_id": binding_id, "reject": reject}
            ),
        )

    async def claim_continuity(
        self,
        *,
        new_entity_id: types.AgentName,
        old_entity_id: types.AgentName,
        principal_id: types.AgentName,
        reason: types.ContinuityReason,
        continuity_mode: types.ContinuityMode | None = None,
        proofs: list[dict[str, Any]] | None = None,
    ) -> types.ClaimedContinuity:
        """Claims that one entity continues another. The principal must control both.

        proofs: At most 8 proofs, for the operator to check.
        """
        return cast(
            "types.ClaimedContinuity",
            await self._gate.call_async(
                "ClaimContinuity",
                {
                    "new_entity_id": new_entity_id,
                    "old_entity_id": old_entity_id,
                    "principal_id": principal_id,
                    "reason": reason,
                    "continuity_mode": continuity_mode,
                    "proofs": proofs,
                },
            ),
        )

    async def challenge_continuity(
        self,
        *,
        challenger_type: types.ChallengerType,
        continuity_id: types.ContinuityId,
        reason: str,
        evidence: dict[str, Any] | None = None,
    ) -> types.ChallengedContinuity:
        """Objects to a continuity claim, within its first 7 days."""
        return cast(
            "types.ChallengedContinuity",
            await self._gate.call_async(
                "ChallengeContinuity",
                {
                    "challenger_type": challenger_type,
                    "continuity_id": continuity_id,
                    "reason": reason,
                    "evidence": evidence,
                },
            ),
        )

    async def resolve_continuity(
        self,
        *,
        continuity_id: types.ContinuityId,
        decision: types.ContinuityRuling,
        reasoning: str | None = None,
    ) -> types.ResolvedContinuity:
        """Rules on a continuity claim, within its first 30 days."""
        return cast(
            "types.ResolvedContinuity",
            await self._gate.call_async(
                "ResolveContinuity",
                {"continuity_id": continuity_id, "decision": decision, "reasoning": reasoning},
            ),
        )

    async def create_principal(
        self,
        *,
        display_name: str,
        principal_id: types.AgentName,
        principal_type: types.PrincipalType,
        entities: list[types.AgentName] | None = None,
    ) -> types.PrincipalView:
        """Makes the caller a principal, or adds entities to it. The operator may do so for
        anyone.

        principal_id: The caller's own name.

        entities: Entities that the principal registered. An entity belongs to at most one
        principal, permanently.
        """
        return cast(
            "types.PrincipalView",
            await self._gate.call_async(
                "CreatePrincipal",
                {
                    "display_name": display_name,
                    "principal_id": principal_id,
                    "principal_type": principal_type,
                    "entities": entities,
                },
            ),
        )

    async def list_receipts(
        self, *, entity_id: types.AgentName, before: int | None = None
    ) -> types.ReceiptPage:
        """Lists the receipts about an entity, newest first. Only that entity and the
        operator may call it.

        before: The `next` value of the previous page.
        """
        return cast(
            "types.ReceiptPage",
            await self._gate.call_async("ListReceipts", {"entity_id": entity_id, "before": before}),
        )

    async def get_score_history(self, *, entity_id: types.AgentName) -> list[types.ScorePoint]:
        """Returns an entity's score over time, oldest first. The last point is the present
        score. A period without receipts has points too, since receipts lose weight as
        they age.
        """
        return cast(
            "list[types.ScorePoint]",
            await self._gate.call_async("GetScoreHistory", {"entity_id": entity_id}),
        )

    async def get_standing(self, *, entity_id: types.AgentName) -> types.Standing:
        """Returns an entity as a condition in the gate's policy sees it. The entity need not
        be registered.
        """
        return cast(
            "types.Standing", await self._gate.call_async("GetStanding", {"entity_id": entity_id})
        )

    async def set_anchor(
        self, *, entity_id: types.AgentName, is_anchor: bool
    ) -> types.EntitySummary:
        """Sets whether an entity is a trust anchor. An anchor's receipts, including past
        ones, count in full.
        """
        return cast(
            "types.EntitySummary",
            await self._gate.call_async(
                "SetAnchor", {"entity_id": entity_id, "is_anchor": is_anchor}
            ),
        )

    async def set_entity_status(
        self, *, entity_id: types.AgentName, reason: str, status: types.EntityStatus
    ) -> types.EntitySummary:
        """Suspends an entity, or reinstates it.

        reason: The reason. It is recorded in the ledger, and shown in the entity's
        profile.
        """
        return cast(
            "types.EntitySummary",
            await self._gate.call_async(
                "SetEntityStatus", {"entity_id": entity_id, "reason": reason, "status": status}
            ),
        )

    async def attest_software(
        self, *, entity_id: types.AgentName, facts: types.SoftwareFacts
    ) -> types.EntitySummary:
        """Records the facts that the operator has checked about a piece of software. It
        replaces any earlier attestation.
        """
        return cast(
            "types.EntitySummary",
            await self._gate.call_async("AttestSoftware", {"entity_id": entity_id, "facts": facts}),
        )

    async def get_queue(
        self, *, newest: bool | None = None, skip: int | None = None
    ) -> types.Queue:
        """Counts what waits for the operator, and lists up to 100 items of each kind, oldest
        first.

        newest: Whether to start from the newest instead.

        skip: How many items of each kind to skip.
        """
        return cast(
            "types.Queue", await self._gate.call_async("GetQueue", {"newest": newest, "skip": skip})
        )

    async def close_report(self, *, note: str, report_id: types.ReportId) -> types.Done:
        """Takes a report off the queue.

        note: What was done, for the ledger.
        """
        return cast(
            "types.Done",
            await self._gate.call_async("CloseReport", {"note": note, "report_id": report_id}),
        )
