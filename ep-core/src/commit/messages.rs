//! The request and reply types of commits, with the reference implementation's routes and names.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::grant::{Amount, as_number};
use crate::base::json::Exact;
use crate::base::keys::PublicKey;
use crate::base::macros::{reply_types, request_types};
use crate::commit::{Commit, CommitDecision, CommitStatus};
use crate::evidence::Pins;
use crate::gate::RequestView;
use crate::reputation::NamedPolicy;
use crate::reputation::registry::messages::TrustDecision;
use crate::{ActionName, AgentName, CommitId, DelegationId, HandshakeId, Json, Remark, Timestamp};

request_types! {
    /// Asks the gate about an action, and returns the decision as a signed commit, even if it is a
    /// denial.
    IssueCommit {
        /// `install`, `connect`, `delegate` or `transact`.
        #[new(into)]
        pub action_type: String,
        /// Who acts: the caller, or the agent that delegated to it.
        pub entity_id: AgentName,
        [optional]
        /// On whose authority: the caller, the agent that delegated to it, or a person who signed
        /// its delegation.
        pub principal_id: Option<AgentName>,
        /// The other party. Only that agent can then spend the commit.
        pub counterparty_entity_id: Option<AgentName>,
        /// A delegation that the caller holds. An `allow` counts against its limits.
        pub delegation_id: Option<DelegationId>,
        /// What the action is about.
        pub scope: Option<Exact>,
        /// The most that the action may cost.
        #[serde(default, serialize_with = "as_number")]
        pub max_value_usd: Option<Amount>,
        /// An object for the caller's own data.
        pub context: Option<Exact>,
        /// A trust policy for the counterparty or, with none, the entity. If that is not met, a person must sign.
        pub policy: Option<NamedPolicy>,
        /// An earlier `allow` for the same action, which this commit replaces.
        pub gate_ref: Option<CommitId>,
        /// An accepted handshake for this action, which an `allow` spends.
        pub handshake_id: Option<HandshakeId>,
    }

    /// Checks whether a commit permits acting now. Each detail that is given must match the commit.
    #[derive(Default)]
    VerifyCommit {
        /// The commit.
        #[new(into)]
        pub commit_id: String,
        [optional]
        /// The action's type.
        pub action_type: Option<ActionName>,
        /// Who acts.
        pub entity_id: Option<AgentName>,
        /// The other party.
        pub counterparty_entity_id: Option<AgentName>,
        /// On whose authority.
        pub principal_id: Option<AgentName>,
        /// What the action is about.
        pub scope: Option<Exact>,
        /// The context that the commit was requested with.
        pub context: Option<Exact>,
        /// What it costs. A commit with no `max_value_usd` covers no cost.
        pub value_usd: Option<Amount>,
        /// If the commit is valid, spend it, so that no later call finds it valid. This needs
        /// `action_type`.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub spend: bool,
    }
}

request_types! {
    lenient;

    /// Reads a commit that the caller asked for, or that is in its name.
    GetCommit {
        /// The commit.
        pub commit_id: CommitId,
    }

    /// Revokes an active commit. What it used of a delegation stays spent.
    RevokeCommit {
        /// The commit.
        pub commit_id: CommitId,
        /// Why it is revoked.
        pub reason: Remark,
    }

    /// Fulfils a commit with the receipt of what was done under it. A receipt can fulfil only one
    /// commit.
    BindReceipt {
        /// The commit.
        pub commit_id: CommitId,
        /// A run that has succeeded since the commit was issued, or a behavioural receipt between its parties.
        #[new(into)]
        pub receipt_id: String,
    }

    /// Lists the keys that sign, or once signed, commits.
    GetCommitKeys {}
}

reply_types! {
    /// The answer to `IssueCommit`.
    IssuedCommit {
        /// The decision. Only `allow` permits acting.
        pub decision: CommitDecision,
        /// The signed decision.
        pub commit: Commit,
        /// The request behind it, with the link for a review and the reason for a denial.
        pub request: Option<RequestView>,
        /// The registry's decision on a party, if that is why a person must sign.
        pub trust: Option<TrustDecision>,
    }

    /// The answer to `VerifyCommit`.
    #[serde(remote = "Self")]
    #[schemars(rename = "CommitVerdict")]
    CommitVerdict {
        /// Whether the commit permits acting. It is never true unless the decision is `allow`.
        pub valid: bool,
        /// The commit's status.
        pub status: CommitStatus,
        /// The commit's decision.
        pub decision: Option<CommitDecision>,
        /// When the commit expires.
        pub expires_at: Option<Timestamp>,
        /// Every reason why it is not valid.
        pub reasons: Vec<String>,
    }

    /// The answer to `GetCommit`.
    FoundCommit {
        /// The commit, with its current status.
        pub commit: Commit,
        /// The signed statement of its revocation, if it was revoked.
        pub revocation: Option<Json>,
    }

    /// The answer to `RevokeCommit`.
    RevokedCommit {
        /// The commit.
        pub commit_id: CommitId,
        /// `revoked`.
        pub status: CommitStatus,
        /// When it was revoked.
        pub revoked_at: Timestamp,
        /// An `EP-REVOCATION-v1`.
        pub revocation: Option<Json>,
    }

    /// The answer to `BindReceipt`.
    FulfilledCommit {
        /// The commit.
        pub commit_id: CommitId,
        /// `fulfilled`.
        pub status: CommitStatus,
        /// The receipt.
        pub receipt_id: String,
    }

    /// The answer to `GetCommitKeys`.
    CommitKeys {
        /// The keys, with the active one first.
        pub keys: Vec<CommitKey>,
    }

    /// A key that signs commits, and nothing else.
    CommitKey {
        /// The key's id, as commits give it.
        pub kid: String,
        /// `Ed25519`.
        pub algorithm: String,
        /// Its 32 bytes, in padded base64.
        pub public_key_base64: String,
        /// `active`; `retired`, whose commits are still valid; or `revoked`, whose commits are not.
        pub status: String,
    }
}

impl Serialize for CommitVerdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// The reference implementation reports a denied commit as valid. This corrects that.
impl<'de> Deserialize<'de> for CommitVerdict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut verdict = Self::deserialize(deserializer)?;
        if let Some(decision) =
            verdict.decision.filter(|said| verdict.valid && *said != CommitDecision::Allow)
        {
            verdict.reasons.push(format!("decision_{decision}"));
        }
        verdict.valid &= verdict.decision == Some(CommitDecision::Allow);
        Ok(verdict)
    }
}

impl CommitKeys {
    /// Pins for verifying commits offline, without the revoked keys.
    pub fn pins(&self) -> Pins {
        let usable =
            self.keys.iter().filter(|key| ["active", "retired"].contains(&key.status.as_str()));
        let pinned = usable.filter_map(|key| {
            Some((key.kid.clone(), (&PublicKey::from_raw_base64(&key.public_key_base64)?).into()))
        });
        let mut pins = Pins::default();
        pins.commit_keys.0 = pinned.collect();
        pins
    }
}
