//! The operations that administer the gate.
//!
//! A change that loosens the gate needs an approver's signoff, unless there has never been an
//! approver. A caller with an admin key needs none. Nor does one that sets `recover`, but an
//! embedded caller must first check that a person is at a terminal. The ledger records who
//! authorized each change.
//!
//! While a rule names `ep.admin.policy`, a new policy always needs a signoff or `recover`, and an
//! admin key's enrolments need a signoff too.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Address, Permission};
use crate::base::confidential::Confidential;
use crate::base::keys::PublicKey;
use crate::base::macros::{reply_types, request_types};
use crate::gate::{Backup, RequestEvent, RequestView};
#[cfg(feature = "gate")]
use crate::policy::Policy;
use crate::policy::PolicyChanges;
use crate::{
    AgentName, ApproverId, BindingId, CommitId, ContinuityId, DelegationId, Digest, DisputeId,
    GuestId, HandshakeId, ProofId, ReceiptId, Remark, ReportId, RequestId, Timestamp,
};

request_types! {
    /// Rejects an open request. The agent gets that answer until the request would have expired.
    Reject {
        /// The request.
        pub id: RequestId,
        [optional]
        /// A comment for the agent.
        pub comment: Option<Remark>,
    }

    /// Settles a failed or unknown run, once a person has found out whether it took effect.
    Resolve {
        /// The run.
        pub id: RequestId,
        /// Whether the run took effect.
        pub took_effect: bool,
        [optional]
        /// How the person found out.
        pub note: Option<Remark>,
        /// Go ahead without a signoff.
        #[serde(default)]
        pub recover: bool,
    }

    /// Denies every open request and all new ones, and returns how many were open. Runs that have
    /// begun continue.
    Freeze {
        [optional]
        /// A reason, which the ledger records.
        pub reason: Option<Remark>,
    }

    /// Lets new requests through again.
    Unfreeze {
        [optional]
        /// Go ahead without a signoff.
        #[serde(default)]
        pub recover: bool,
    }

    /// Gives the policy in force, and any version that waits for signatures.
    GetPolicy {}

    /// Checks a policy, and puts it in force for every server. If a rule of the present policy names
    /// `ep.admin.policy`, the new one first waits for signatures.
    ApplyPolicy {
        /// TOML.
        #[new(into)]
        pub text: String,
        [optional]
        /// Append the text to the policy in force, instead of replacing that.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub add: bool,
        /// Go ahead even if an action loses its last deny or signoff rule, or the default loosens.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub replace: bool,
        /// Answer as usual, but change nothing.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub dry_run: bool,
        /// Go ahead without a signoff. It has no effect with an API key.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub recover: bool,
    }

    /// Permanently removes the content of a record and of its ledger entries. Their hashes stay, so
    /// every proof remains valid.
    Erase {
        /// A record's id, or the `seq` of an entry. Naming one entry of a record erases the whole
        /// record.
        pub target: Erasable,
        [optional]
        /// A reason, which the ledger keeps.
        pub reason: Option<Remark>,
        /// Go ahead without a signoff.
        #[serde(default)]
        pub recover: bool,
    }

    /// Gives the state of the whole gate.
    GetOverview {}

    /// Gives the address of the inbox. Whoever has it can read and reject every pending request.
    GetInbox {}

    /// Makes a link at which a person can make one passkey within the hour.
    Invite {
        /// The person who is invited.
        pub approver: ApproverId,
        [optional]
        /// Let the key count without a signoff.
        #[serde(default)]
        pub recover: bool,
    }

    /// Makes a link at which a guest can make their passkey within the hour. It is refused while they
    /// have one, so that the caller cannot take over a guest.
    InviteGuest {
        /// The application's id for the person.
        pub guest: GuestId,
    }

    /// Gives the passkey that was enrolled through an invitation, or `null` while the invitation is
    /// unused.
    GetRedemption {
        /// The last part of the link.
        #[new(into)]
        pub token: String,
    }

    /// Enrols a terminal key: an Ed25519 key that is kept in a file.
    AddTerminalKey {
        /// The key's owner.
        pub approver: ApproverId,
        /// The key.
        pub public_key: PublicKey,
        [optional]
        /// Go ahead without a signoff.
        #[serde(default)]
        pub recover: bool,
    }

    /// Lists every approver's key, revoked ones included. Guests are left out.
    ListApprovers {}

    /// Revokes a person's keys and their unspent approvals, and returns the keys that changed.
    RevokeApprover {
        /// The keys' owner.
        pub approver: ApproverId,
        [optional]
        /// The key to revoke. By default, all of the person's keys.
        pub key_id: Option<String>,
        /// Also void everything that the keys ever signed.
        #[serde(default)]
        pub compromised: bool,
    }

    /// Replaces all the gate's own signing keys, and the inbox's link.
    RotateSigningKeys {
        [optional]
        /// Also drop every earlier key from the pins. Evidence must then be fetched again.
        #[serde(default)]
        pub compromised: bool,
    }

    /// Makes an API key. Only its hash is kept.
    CreateKey {
        /// The agent that the key authenticates. Keys with the same name are the same agent.
        pub name: AgentName,
        /// The key's permissions. At least one is required.
        pub permissions: BTreeSet<Permission>,
    }

    /// Lists every API key, revoked ones included.
    ListKeys {}

    /// Replaces an API key with a new one of the same name and permissions.
    RotateKey {
        /// Its id, or its name if no other live key has that.
        #[new(into)]
        pub key: String,
        [optional]
        /// How long the old one goes on working.
        #[serde(default)]
        pub grace_seconds: u32,
    }

    /// Revokes API keys at once, and returns those that changed.
    RevokeKey {
        /// An id, or a name for all the keys that have it.
        #[new(into)]
        pub key: String,
    }

    /// Adds an address that is told of requests' events.
    AddReceiver {
        /// The format of the notifications.
        pub kind: ReceiverKind,
        /// Where to send them.
        pub url: Address,
        [optional]
        /// The events to send. Without any, a webhook gets them all, and Slack and ntfy get those that need
        /// a person.
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        pub events: BTreeSet<RequestEvent>,
        /// If there are any, it is told only of requests that one of these people may sign. At most 64.
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        pub approvers: BTreeSet<ApproverId>,
    }

    /// Lists the receivers of notifications.
    ListReceivers {}

    /// Removes a receiver, and what was still to be sent to it.
    RemoveReceiver {
        /// Its id.
        #[new(into)]
        pub receiver: String,
    }
}

#[cfg(feature = "gate")]
impl PolicyApplied {
    /// The reply for `policy` with no changes listed.
    pub fn unchanged(policy: &Policy) -> Self {
        Self {
            policy_hash: policy.hash(),
            rules: policy.rule_count(),
            changes: PolicyChanges::default(),
            pending: None,
            notice: None,
        }
    }
}

reply_types! {
    /// The answer to `ApplyPolicy`.
    PolicyApplied {
        /// The hash of the new policy.
        pub policy_hash: Digest,
        /// How many rules it has.
        pub rules: usize,
        /// How it differs from the last policy that could be read.
        pub changes: PolicyChanges,
        /// The request that must be signed before it is in force, if it needs one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub pending: Option<RequestView>,
        /// A warning for the operator, such as that too few people are enrolled to sign later changes.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub notice: Option<String>,
    }

    /// The result of an administrative change.
    #[must_use]
    Administered {
        /// The request that must be signed for the change to happen. `null` if it has happened.
        pub pending: Option<RequestView>,
        /// A warning for the operator: what an erasure leaves behind, or what a restored gate has
        /// forgotten.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub notice: Option<String>,
    }

    /// A policy as it was written.
    PolicyText {
        /// TOML.
        pub text: String,
        /// The request for a new version, while that waits for signatures.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub pending: Option<RequestView>,
        /// Why the home's `policy.toml` is neither in force nor waiting, if changes must be signed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub notice: Option<String>,
    }

    /// The state of the whole gate.
    Overview {
        /// The origin of the approval pages, which passkeys are tied to.
        pub origin: String,
        /// Whether the policy is enforced.
        #[serde(default)]
        pub mode: crate::policy::Mode,
        /// Since when it has been frozen.
        pub frozen_at: Option<Timestamp>,
        /// The backup that it was restored from, until it is unfrozen.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub restored: Option<Backup>,
        /// How many requests that needed people are still open or running.
        pub live_signoffs: u64,
        /// The length of the ledger.
        pub entries: u64,
    }

    /// Where the inbox is.
    Inbox {
        /// The inbox's address, which is a secret.
        pub url: String,
    }

    /// An API key, without its secret.
    ApiKey {
        /// The key's id in lists, logs and the ledger.
        pub id: String,
        /// The agent that the key authenticates.
        pub name: AgentName,
        /// What it may do.
        pub permissions: BTreeSet<Permission>,
        /// When it was made.
        pub created_at: Timestamp,
        /// When it stopped working, or will.
        pub revoked_at: Option<Timestamp>,
    }

    /// A new API key.
    IssuedKey {
        /// The key itself, which is never shown again.
        pub secret: Confidential,
        /// The stored record of the key.
        pub key: ApiKey,
    }

    /// A receiver of notifications.
    Receiver {
        /// The receiver's id in lists and logs.
        pub id: String,
        /// The format of its notifications.
        pub kind: ReceiverKind,
        /// Its address without the path, which is often a secret.
        pub origin: String,
        /// How many notifications have yet to reach it.
        pub undelivered: u64,
        /// The events that it gets.
        pub events: BTreeSet<RequestEvent>,
        /// If there are any, it is told only of requests that one of these people may sign.
        pub approvers: BTreeSet<ApproverId>,
        /// Why the last attempt to reach it failed, if it did.
        pub last_error: Option<String>,
        /// After a failure, the time before which nothing more is sent to it.
        pub paused_until: Option<Timestamp>,
        /// When it answered 410 Gone. It has been sent nothing since.
        pub stopped_at: Option<Timestamp>,
    }

    /// A new receiver.
    AddedReceiver {
        /// Its id.
        pub id: String,
        /// For a webhook, the `whsec_` secret that verifies it. It is never shown again.
        pub secret: Option<Confidential>,
    }
}

impl ApiKey {
    /// Whether the key has any permission beyond the registry's `rate`.
    pub fn reaches_the_gate(&self) -> bool {
        self.permissions.iter().any(|permission| *permission != Permission::Rate)
    }

    /// Whether it has not been revoked by `time`.
    pub fn works_at(&self, time: Timestamp) -> bool {
        self.revoked_at.is_none_or(|end| time < end)
    }
}

/// What can be erased.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a record's id, or the seq of an entry")]
pub enum Erasable {
    /// A request, with its commits, its handshake and any other record that holds its content.
    Request(RequestId),
    /// The ledger entry with this `seq`, with the record that it belongs to.
    Entry(u64),
    /// A commit, with the request that decided it.
    Commit(CommitId),
    /// A handshake.
    Handshake(HandshakeId),
    /// A delegation that is over, with its descendants.
    Delegation(DelegationId),
    /// A behavioural receipt, with its disputes.
    Receipt(ReceiptId),
    /// A dispute.
    Dispute(DisputeId),
    /// A person's report on an entity.
    Report(ReportId),
    /// A principal's binding.
    Binding(BindingId),
    /// A continuity claim, with its challenges.
    Continuity(ContinuityId),
    /// A signed claim.
    Claim(ProofId),
}

crate::base::macros::string_enum! {
    /// The forms that a notification can take.
    ReceiverKind {
        /// A signed event in the Standard Webhooks format.
        Webhook,
        /// A message for Slack's incoming webhooks, and for the services that take the same.
        Slack,
        /// A message for a topic of ntfy, which shows it on phones.
        Ntfy,
    }
}

impl ReceiverKind {
    /// Whether people read its messages, and not a program.
    pub fn is_for_people(self) -> bool {
        self != Self::Webhook
    }

    /// The events that a receiver of this kind can get.
    pub fn events(self) -> BTreeSet<RequestEvent> {
        let all = RequestEvent::ALL.into_iter();
        all.filter(|event| !self.is_for_people() || event.needs_a_person()).collect()
    }
}
