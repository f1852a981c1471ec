//! Commits, on upstream's routes and under its names.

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
    /// Asks the gate about an action, and gives its decision as a commit, whatever that is.
    IssueCommit {
        /// `install`, `connect`, `delegate` or `transact`.
        #[new(into)]
        pub action_type: String,
        /// The caller, or the one whom its delegation comes from.
        pub entity_id: AgentName,
        [optional]
        /// The same, or a person who signed its delegation.
        pub principal_id: Option<AgentName>,
        /// With whom. Only that agent can then spend the commit.
        pub counterparty_entity_id: Option<AgentName>,
        /// A delegation that the caller holds. An `allow` draws on it.
        pub delegation_id: Option<DelegationId>,
        /// What the action is about.
        pub scope: Option<Exact>,
        /// The most that it may cost.
        #[serde(default, serialize_with = "as_number")]
        pub max_value_usd: Option<Amount>,
        /// An object of the caller's own.
        pub context: Option<Exact>,
        /// A trust policy for the counterparty or, with none, the entity. If that is not met, a person must sign.
        pub policy: Option<NamedPolicy>,
        /// An earlier `allow` for the same action, which is given up for this one.
        pub gate_ref: Option<CommitId>,
        /// An accepted handshake for this action, which an `allow` spends.
        pub handshake_id: Option<HandshakeId>,
    }

    /// Says whether a commit is leave to act now. Whatever is given of the action at hand must agree.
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
        /// With whom.
        pub counterparty_entity_id: Option<AgentName>,
        /// On whose authority.
        pub principal_id: Option<AgentName>,
        /// What about.
        pub scope: Option<Exact>,
        /// In what context.
        pub context: Option<Exact>,
        /// What it costs. A commit with no `max_value_usd` covers no cost.
        pub value_usd: Option<Amount>,
        /// If it is valid, use it up, so that no other call finds it so. This needs `action_type`.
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

    /// Withdraws an active commit. What it drew from a delegation stays spent.
    RevokeCommit {
        /// The commit.
        pub commit_id: CommitId,
        /// Why.
        pub reason: Remark,
    }

    /// Fulfils a commit with the receipt of what was done under it. A receipt serves one commit.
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
        /// Only `allow` is leave to act.
        pub decision: CommitDecision,
        /// The signed decision.
        pub commit: Commit,
        /// The request behind it, with the link for a review and the reason for a denial.
        pub request: Option<RequestView>,
        /// What the registry holds against a party, if that is why a person must sign.
        pub trust: Option<TrustDecision>,
    }

    /// The answer to `VerifyCommit`.
    #[serde(remote = "Self")]
    #[schemars(rename = "CommitVerdict")]
    CommitVerdict {
        /// Whether it is leave to act. It is never true unless the decision is `allow`.
        pub valid: bool,
        /// Where the commit stands.
        pub status: CommitStatus,
        /// What it says.
        pub decision: Option<CommitDecision>,
        /// When it ends.
        pub expires_at: Option<Timestamp>,
        /// All that is against it.
        pub reasons: Vec<String>,
    }

    /// The answer to `GetCommit`.
    FoundCommit {
        /// As it stands.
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
        /// When.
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
        /// The one in use first.
        pub keys: Vec<CommitKey>,
    }

    /// A key that signs commits, and nothing else.
    CommitKey {
        /// Its name in commits.
        pub kid: String,
        /// `Ed25519`.
        pub algorithm: String,
        /// Its 32 bytes, in padded base64.
        pub public_key_base64: String,
        /// `active`; `retired`, whose commits still count; or `revoked`, whose do not.
        pub status: String,
    }
}

impl Serialize for CommitVerdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// Upstream calls a denied commit valid.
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
