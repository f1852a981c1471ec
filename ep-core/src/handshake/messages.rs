//! Handshakes, on upstream's routes and under its names.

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
        /// Its kind.
        pub mode: Mode,
        /// The name of its policy.
        #[new(into)]
        pub policy_id: String,
        /// Two to four, with different roles.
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
        /// How long it lasts: 10 minutes by default, and from 1 to 30.
        pub binding_ttl_ms: Option<u64>,
        /// With this, the same caller's same request finds the same handshake.
        pub idempotency_key: Option<String>,
        /// Upstream's clients send this. Nothing in it is bound.
        pub binding: Option<Exact>,
    }

    /// One who takes part.
    Party {
        /// As what.
        pub role: Role,
        /// Its agent's name.
        pub entity_ref: AgentName,
        [optional]
        /// A level that it must reach, besides the policy's.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub assurance_level: Option<Assurance>,
        /// For a delegate, its delegation from the initiator.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub delegation_id: Option<DelegationId>,
        /// Upstream's clients send this. Nothing in it is believed, or kept.
        #[serde(skip_serializing)]
        pub delegation_chain: Option<Exact>,
    }

    /// Presents claims for the caller's role.
    Present {
        /// The handshake.
        pub handshake_id: HandshakeId,
        /// The caller's role. A delegate may also present for the initiator.
        pub party_role: Role,
        /// A label.
        pub presentation_type: PresentationType,
        /// An object of up to 16 KiB.
        pub claims: Exact,
        [optional]
        /// The name under which the policy registers their issuer.
        pub issuer_ref: Option<String>,
        /// That issuer's signature. Without it, they are not verified.
        pub issuer_proof: Option<IssuerProof>,
        /// What the parties see. By default, all that the handshake's mode allows.
        pub disclosure_mode: Option<Disclosure>,
    }

    /// Judges a handshake against its stored binding. Whatever else is given must agree with that.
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
        /// Only those of this kind, likewise.
        pub mode: Option<Mode>,
    }

    /// Withdraws a handshake that has not been spent. Any party may.
    RevokeHandshake {
        /// The handshake.
        pub handshake_id: HandshakeId,
        /// Why.
        pub reason: Remark,
    }
}

reply_types! {
    /// The answer to `ListHandshakePolicies`.
    HandshakePolicies {
        /// By name.
        pub policies: Vec<ListedHandshakePolicy>,
    }

    /// One handshake policy.
    ListedHandshakePolicy {
        /// What `OpenHandshake` takes. Here it is the name.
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
        /// Its id.
        pub handshake_id: HandshakeId,
        /// Its kind.
        pub mode: Mode,
        /// The name of its policy.
        pub policy_id: String,
        /// Where it stands.
        pub status: HandshakeStatus,
        /// The action that it can be spent on.
        pub action_type: Option<ActionName>,
        /// What that is done to.
        pub resource_ref: Option<String>,
        /// As it was opened.
        pub intent_ref: Option<String>,
        /// As it was opened.
        pub interaction_id: Option<String>,
        /// The delegate's delegation.
        pub delegation_id: Option<DelegationId>,
        /// Of the action, its resource and its intent.
        pub action_hash: Option<String>,
        /// Of the policy's rules.
        pub policy_hash: Option<String>,
        /// When it was opened.
        pub created_at: Option<Timestamp>,
        /// Whether it has a payload, which the action's arguments must then be.
        #[serde(default)]
        pub binds_arguments: bool,
        /// Who takes part.
        #[serde(default)]
        pub parties: Vec<PartyView>,
        /// What they have presented. A list leaves these out.
        #[serde(default)]
        pub presentations: Vec<Presentation>,
        /// What an issuer signs for.
        pub binding: Option<Binding>,
        /// The verification that closed it.
        pub result: Option<HandshakeResult>,
        /// Whether an `idempotency_key` found it.
        #[serde(default)]
        pub idempotent: bool,
    }

    /// One who takes part, and whether it has presented.
    PartyView {
        /// As what.
        pub party_role: Role,
        /// Its agent's name.
        pub entity_ref: AgentName,
        /// A level that it must reach, besides the policy's.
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
        /// Its id.
        pub id: String,
        /// The same, under the name that upstream's clients read.
        pub presentation_id: Option<String>,
        /// The handshake.
        pub handshake_id: HandshakeId,
        /// For which role.
        pub party_role: Role,
        /// Its label.
        pub presentation_type: PresentationType,
        /// The issuer that it names.
        pub issuer_ref: Option<String>,
        /// `authority_valid`, `self_asserted`, `authority_not_found`, `proof_missing` or `proof_invalid`.
        pub issuer_status: String,
        /// Whether a registered issuer signed these claims for this handshake.
        pub verified: bool,
        /// What the parties see.
        pub disclosure_mode: Disclosure,
        /// Those claims.
        pub claims: Option<Exact>,
        /// The SHA-256 of the salt, followed by all the claims as canonical JSON.
        pub presentation_hash: String,
        /// Given only to the presenter, who can open the hash with it.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub salt: Option<String>,
    }

    /// The answer to `VerifyHandshake`.
    HandshakeResult {
        /// The handshake.
        pub handshake_id: HandshakeId,
        /// The answer.
        pub outcome: HandshakeOutcome,
        /// All that is missing or wrong.
        pub reason_codes: Vec<String>,
        /// If it was accepted, the lowest level behind any claim that was needed.
        pub assurance_achieved: Option<Assurance>,
        /// When.
        pub evaluated_at: Option<Timestamp>,
    }

    /// The answer to `RevokeHandshake`.
    RevokedHandshake {
        /// The handshake.
        pub handshake_id: HandshakeId,
        /// `revoked`.
        pub status: HandshakeStatus,
        /// As it was given.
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
