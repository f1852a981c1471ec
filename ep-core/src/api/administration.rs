//! Running the gate.
//!
//! A change that loosens it takes an approver's signoff, unless there has never been an approver.
//! An admin key needs none. Nor does `recover`, for which an embedded caller must have made sure
//! that a person is at a terminal. The ledger says on whose word each change was made.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Address, Permission};
use crate::base::confidential::Confidential;
use crate::base::keys::PublicKey;
use crate::base::macros::{reply_types, request_types};
use crate::gate::{Backup, RequestView};
#[cfg(feature = "gate")]
use crate::policy::Policy;
use crate::policy::PolicyChanges;
use crate::{
    AgentName, ApproverId, BindingId, CommitId, ContinuityId, DelegationId, Digest, DisputeId,
    HandshakeId, ProofId, ReceiptId, Remark, ReportId, RequestId, Timestamp,
};

request_types! {
    /// Says no to an open request. The agent gets that answer until the request would have expired.
    Reject {
        /// The request.
        pub id: RequestId,
        [optional]
        /// Words for the agent.
        pub comment: Option<Remark>,
    }

    /// Settles a failed or unknown run, once a person has found out whether it took effect.
    Resolve {
        /// The run.
        pub id: RequestId,
        /// What they found.
        pub took_effect: bool,
        [optional]
        /// How they know.
        pub note: Option<Remark>,
        /// Go ahead without a signoff.
        #[serde(default)]
        pub recover: bool,
    }

    /// Ends every open request, counts them, and denies new ones. Runs that have begun go on.
    Freeze {
        [optional]
        /// For the ledger.
        pub reason: Option<Remark>,
    }

    /// Lets new requests through again.
    Unfreeze {
        [optional]
        /// Go ahead without a signoff.
        #[serde(default)]
        pub recover: bool,
    }

    /// Gives the policy in force.
    GetPolicy {}

    /// Checks a policy, and puts it in force for every server.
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
    }

    /// Removes the content of a record and of its ledger entries, for good. Their hashes stay, so
    /// every proof holds.
    Erase {
        /// A record's id, or the `seq` of an entry. An entry of a record stands for all of it.
        pub target: Erasable,
        [optional]
        /// For the ledger, which keeps it.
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
        /// Whose.
        pub approver: ApproverId,
        [optional]
        /// Let the key count without a signoff.
        #[serde(default)]
        pub recover: bool,
    }

    /// Gives the passkey that an invitation brought, or `null` while it is unused.
    GetRedemption {
        /// The last part of the link.
        #[new(into)]
        pub token: String,
    }

    /// Enrols an Ed25519 key that a file holds.
    AddTerminalKey {
        /// Whose.
        pub approver: ApproverId,
        /// The key.
        pub public_key: PublicKey,
        [optional]
        /// Go ahead without a signoff.
        #[serde(default)]
        pub recover: bool,
    }

    /// Lists every approver's key, revoked ones included.
    ListApprovers {}

    /// Ends a person's keys, with their unspent approvals, and gives those that it changed.
    RevokeApprover {
        /// Whose.
        pub approver: ApproverId,
        [optional]
        /// One key, or else all of them.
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
        /// The agent that it stands for. Keys of one name are one agent.
        pub name: AgentName,
        /// At least one.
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

    /// Ends API keys at once, and gives those that it changed.
    RevokeKey {
        /// An id, or a name for all the keys that have it.
        #[new(into)]
        pub key: String,
    }

    /// Adds an address that is told of each request that comes to need people.
    AddReceiver {
        /// What it understands.
        pub kind: ReceiverKind,
        /// Where it is.
        pub url: Address,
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
    /// The answer for `policy`, where it is compared with no other.
    pub fn unchanged(policy: &Policy) -> Self {
        Self {
            policy_hash: policy.hash(),
            rules: policy.rule_count(),
            changes: PolicyChanges::default(),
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
    }

    /// What became of a change.
    #[must_use]
    Administered {
        /// The request whose signing will make it. `null` if it was made.
        pub pending: Option<RequestView>,
        /// What the operator should know of it: what an erasure leaves, or a restored gate forgot.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub notice: Option<String>,
    }

    /// A policy as it was written.
    PolicyText {
        /// TOML.
        pub text: String,
    }

    /// The state of the whole gate.
    Overview {
        /// Where the pages are, and so where passkeys must sign.
        pub origin: String,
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
        /// A secret.
        pub url: String,
    }

    /// An API key, less its secret.
    ApiKey {
        /// Names it in lists, logs and the ledger.
        pub id: String,
        /// The agent that it stands for.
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
        /// What is kept of it.
        pub key: ApiKey,
    }

    /// A receiver of notifications.
    Receiver {
        /// Names it in lists and logs.
        pub id: String,
        /// What it understands.
        pub kind: ReceiverKind,
        /// Its address, less the path, which is often a secret.
        pub origin: String,
        /// How many notifications have yet to reach it.
        pub undelivered: u64,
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
    /// Whether it is for more than the registry.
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
    /// A request, with its commits, its handshake and whatever else holds its words.
    Request(RequestId),
    /// The entry at this place, with the record that it belongs to.
    Entry(u64),
    /// A commit, with the request that decided it.
    Commit(CommitId),
    /// A handshake.
    Handshake(HandshakeId),
    /// A delegation that is over, with its parts.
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

/// The forms that a notification can take.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReceiverKind {
    /// A signed event in the Standard Webhooks format.
    Webhook,
    /// A message for Slack's incoming webhooks, and for the services that take the same.
    Slack,
}
