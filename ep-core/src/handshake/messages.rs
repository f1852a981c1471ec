//! The request and reply types of handshakes, with the reference implementation's routes and names.

use crate::base::json::Exact;
use crate::base::macros::{reply_types, request_types};
use crate::handshake::{
    Assurance, Binding, Disclosure, HandshakeOutcome, HandshakePolicy, HandshakeStatus,
    HandshakeSubject, IssuerProof, Mode, PresentationType, Role,
};
use crate::{ActionName, AgentName, DelegationId, HandshakeId, Remark, Timestamp};

request_types! {
    /// Opens a handshake. The caller is its initiator or, in `delegated` mode, its delegate.
    OpenHandshake {
        /// The kind of handshake.
        pub mode: Mode,
        /// The name of its policy.
        #[new(into)]
        pub policy_id: String,
        /// Two to four parties, with different roles.
        #[new(into_iter = "Party")]
        pub parties: Vec<Party>,
        [optional]
        /// The action that it can be spent on.
        pub action_type: Option<ActionName>,
        /// That action's exact arguments. Only their hash is kept.
        pub payload: Option<Exact>,
        /// With no payload, the action's `resource_ref` or `target_resource_id` must be this.
        pub resource_ref: Option<String>,
        /// The caller's own name for its purpose.
        pub intent_ref: Option<String>,
        /// The caller's own name for the exchange.
        pub interaction_id: Option<String>,
        /// How long it lasts, in milliseconds: from 1 to 30 minutes, and 10 by default.
        pub binding_ttl_ms: Option<u64>,
        /// With this key, the same request from the same caller returns the same handshake.
        pub idempotency_key: Option<String>,
        /// Accepted because the reference implementation's clients send it. Nothing in it is bound.
        pub binding: Option<Exact>,
    }

    /// A party to a handshake.
    Party {
        /// The party's role.
        pub role: Role,
        /// Its agent's name.
        pub entity_ref: AgentName,
        [optional]
        /// An assurance level that the party must reach, in addition to the policy's.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub assurance_level: Option<Assurance>,
        /// For a delegate, its delegation from the initiator.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub delegation_id: Option<DelegationId>,
        /// Accepted because the reference implementation's clients send it. It is neither trusted
        /// nor stored.
        #[serde(skip_serializing)]
        pub delegation_chain: Option<Exact>,
    }

    /// Presents claims for the caller's role.
    Present {
        /// The handshake.
        pub handshake_id: HandshakeId,
        /// The caller's role. A delegate may also present for the initiator.
        pub party_role: Role,
        /// A label for the kind of presentation.
        pub presentation_type: PresentationType,
        /// The claims, as an object of up to 16 KiB.
        pub claims: Exact,
        [optional]
        /// The name under which the policy registers their issuer.
        pub issuer_ref: Option<String>,
        /// The issuer's signature. Without it, the claims are not verified.
        pub issuer_proof: Option<IssuerProof>,
        /// What the parties see. By default, all that the handshake's mode allows.
        pub disclosure_mode: Option<Disclosure>,
    }

    /// Verifies a handshake against its stored binding. Each optional value that is given must
    /// match the binding.
    VerifyHandshake {
        /// The handshake.
        pub handshake_id: HandshakeId,
        [optional]
        /// The arguments that the caller believes it to be about.
        pub payload: Option<Exact>,
        /// The binding's nonce.
        pub nonce: Option<String>,
        /// The handshake's `action_hash`.
        pub action_hash: Option<String>,
        /// The handshake's `policy_hash`.
        pub policy_hash: Option<String>,
    }
}

request_types! {
    lenient;

    /// Lists the policies that a handshake can name.
    ListHandshakePolicies {}

    /// Reads a handshake that the caller is a party to.
    GetHandshake {
        /// The handshake.
        pub handshake_id: HandshakeId,
    }

    /// Lists the caller's newest 100 handshakes.
    #[derive(Default)]
    ListHandshakes {
        [optional]
        /// Only those with this status, among the newest 1,000.
        pub status: Option<HandshakeStatus>,
        /// Only those of this kind, among the newest 1,000.
        pub mode: Option<Mode>,
    }

    /// Withdraws a handshake that has not been spent. Any party may.
    RevokeHandshake {
        /// The handshake.
        pub handshake_id: HandshakeId,
        /// Why it is revoked.
        pub reason: Remark,
    }
}

reply_types! {
    /// The answer to `ListHandshakePolicies`.
    HandshakePolicies {
        /// The policies, sorted by name.
        pub policies: Vec<ListedHandshakePolicy>,
    }

    /// One handshake policy.
    ListedHandshakePolicy {
        /// The id to give to `OpenHandshake`. At this gate it equals the name.
        pub policy_id: String,
        /// Its name.
        pub policy_key: String,
        /// `mutual` if it asks something of the responder.
        pub mode: Mode,
        /// What each role must show.
        #[serde(default)]
        pub rules: HandshakePolicy,
    }

    /// A handshake, as each of its parties sees it.
    HandshakeView {
        /// The handshake's id.
        pub handshake_id: HandshakeId,
        /// The kind of handshake.
        pub mode: Mode,
        /// The name of its policy.
        pub policy_id: String,
        /// The handshake's status.
        pub status: HandshakeStatus,
        /// The action that it can be spent on.
        pub action_type: Option<ActionName>,
        /// The resource that the action applies to.
        pub resource_ref: Option<String>,
        /// The opener's own name for its purpose.
        pub intent_ref: Option<String>,
        /// The opener's own name for the exchange.
        pub interaction_id: Option<String>,
        /// The delegate's delegation.
        pub delegation_id: Option<DelegationId>,
        /// The hash of the action, its resource and its intent.
        pub action_hash: Option<String>,
        /// The hash of the policy's rules.
        pub policy_hash: Option<String>,
        /// When it was opened.
        pub created_at: Option<Timestamp>,
        /// Whether it has a payload, which the action's arguments must then equal.
        #[serde(default)]
        pub binds_arguments: bool,
        /// Who takes part.
        #[serde(default)]
        pub parties: Vec<PartyView>,
        /// What they have presented. A list leaves these out.
        #[serde(default)]
        pub presentations: Vec<Presentation>,
        /// The hashes that an issuer's signature covers.
        pub binding: Option<Binding>,
        /// The verification that closed it.
        pub result: Option<HandshakeResult>,
        /// Whether this is an existing handshake, found by its `idempotency_key`.
        #[serde(default)]
        pub idempotent: bool,
    }

    /// A party, and whether it has presented.
    PartyView {
        /// The party's role.
        pub party_role: Role,
        /// Its agent's name.
        pub entity_ref: AgentName,
        /// An assurance level that the party must reach, in addition to the policy's.
        pub assurance_level: Option<Assurance>,
        /// Whether it has presented anything.
        #[serde(default)]
        pub presented: bool,
    }

    /// The answer to `ListHandshakes`.
    Handshakes {
        /// The newest first.
        pub handshakes: Vec<HandshakeView>,
    }

    /// What a party presented.
    Presentation {
        /// The presentation's id.
        pub id: String,
        /// The same id, under the name that the reference implementation's clients read.
        pub presentation_id: Option<String>,
        /// The handshake.
        pub handshake_id: HandshakeId,
        /// The role that it was presented for.
        pub party_role: Role,
        /// Its label.
        pub presentation_type: PresentationType,
        /// The issuer that it names.
        pub issuer_ref: Option<String>,
        /// `authority_valid`, `self_asserted`, `authority_not_found`, `proof_missing` or `proof_invalid`.
        pub issuer_status: String,
        /// Whether a registered issuer signed these claims for this handshake.
        pub verified: bool,
        /// How much of the claims the parties see.
        pub disclosure_mode: Disclosure,
        /// The disclosed claims.
        pub claims: Option<Exact>,
        /// The SHA-256 of the salt, followed by all the claims as canonical JSON.
        pub presentation_hash: String,
        /// The salt of `presentation_hash`. Only the presenter gets it, and can use it to prove
        /// what it presented.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub salt: Option<String>,
    }

    /// The answer to `VerifyHandshake`.
    HandshakeResult {
        /// The handshake.
        pub handshake_id: HandshakeId,
        /// The result of the verification.
        pub outcome: HandshakeOutcome,
        /// A code for each thing that is missing or wrong.
        pub reason_codes: Vec<String>,
        /// If it was accepted, the lowest level behind any claim that was needed.
        pub assurance_achieved: Option<Assurance>,
        /// When it was verified.
        pub evaluated_at: Option<Timestamp>,
    }

    /// The answer to `RevokeHandshake`.
    RevokedHandshake {
        /// The handshake.
        pub handshake_id: HandshakeId,
        /// `revoked`.
        pub status: HandshakeStatus,
        /// The reason that was given.
        pub reason: Remark,
    }
}

impl OpenHandshake {
    /// The party that has `role`.
    pub fn party(&self, role: Role) -> Option<&Party> {
        self.parties.iter().find(|party| party.role == role)
    }

    /// What it is about.
    pub fn subject(&self) -> HandshakeSubject {
        HandshakeSubject {
            policy_id: self.policy_id.clone(),
            action_type: self.action_type.clone(),
            resource_ref: self.resource_ref.clone(),
            intent_ref: self.intent_ref.clone(),
            interaction_id: self.interaction_id.clone(),
        }
    }
}
