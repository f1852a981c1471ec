//! The operations behind approval and enrolment links. A link allows reading and rejecting;
//! approving needs a key.

use crate::base::keys::KeyClass;
use crate::base::macros::{reply_types, request_types};
use crate::delegation::DelegationView;
use crate::evidence::signature::Signature;
use crate::evidence::webauthn::Registration;
use crate::gate::{ApproverKey, Challenge, Draft, RelatedRequest, RequestView};
use crate::{ApproverId, Code, Digest, Refusal, Remark, SignoffId, Timestamp};

request_types! {
    /// Gives everything that an approver is shown. The request is decided again first, so its terms
    /// are current.
    GetSheet {
        /// The last part of the request's `url`.
        pub link: SignoffId,
    }

    /// Gives what a person must sign.
    GetChallenge {
        /// The last part of the request's `url`.
        pub link: SignoffId,
        /// Who will sign, and the digest of what they read.
        pub draft: Draft,
        /// The kind of key that will sign.
        pub class: KeyClass,
    }

    /// Adds one person's signature. The last one on an administrative request carries it out.
    Approve {
        /// The last part of the request's `url`.
        pub link: SignoffId,
        /// The signed challenge.
        pub signed: SignedChallenge,
    }

    /// An approver's signature of a challenge.
    #[schemars(rename = "Signed")]
    SignedChallenge {
        /// The draft that the challenge was requested with.
        pub draft: Draft,
        /// The challenge's `issued_at`.
        pub issued_at: Timestamp,
        /// The key that signed.
        #[new(into)]
        pub key_id: String,
        /// Its signature.
        pub signature: Signature,
    }

    /// Rejects a request. No signature is needed, since a rejection can only stop an action.
    RejectByLink {
        /// The last part of the request's `url`.
        pub link: SignoffId,
        [optional]
        /// A comment for the agent.
        pub comment: Option<Remark>,
    }

    /// Gives the invitation behind a link, if it can still be used.
    GetEnrolment {
        /// The last part of the link.
        #[new(into)]
        pub token: String,
    }

    /// Uses up an invitation, for one new passkey.
    Enrol {
        /// The last part of the link.
        #[new(into)]
        pub token: String,
        /// The authenticator's answer.
        pub registration: Registration,
    }
}

reply_types! {
    /// Everything that an approver is shown.
    #[schemars(rename = "Sheet")]
    ApprovalPage {
        /// The secret part of the page's address.
        pub link: SignoffId,
        /// The request.
        pub request: RequestView,
        /// The digest that a draft must quote.
        pub shown: Digest,
        /// The earlier requests that this one follows, would settle or corrects. Another agent's are
        /// given only in outline, and so are those that a guest who must sign had no part in.
        pub earlier: Vec<RequestView>,
        /// The keys that could sign now.
        pub signers: Vec<ApproverKey>,
        /// Whether a grant for it and others like it could approve it.
        pub is_delegable: bool,
        /// The delegation that was granted by signing this request.
        pub granted: Option<DelegationView>,
        /// What ties the request to a grant for others like it.
        #[serde(default)]
        pub related: Related,
        /// The domain of the passkeys.
        pub rp_id: String,
        /// When this reply was made.
        pub now: Timestamp,
    }

    /// The tie between a request and the grants that are proposed from its page, which are its drafts.
    #[derive(Default)]
    Related {
        /// For a draft, the request that it was proposed from.
        pub origin: Option<RelatedRequest>,
        /// The newest draft of this request or of its origin, unless that is this request.
        pub draft: Option<RelatedRequest>,
        /// The delegation that was granted by signing that draft.
        pub granted: Option<DelegationView>,
        /// While a grant could approve this request or its origin, the arguments that the policy's `once` rules read.
        pub once_arguments: Vec<String>,
    }

    /// An invitation that can still be used, and what a browser needs for it.
    Enrolment {
        /// The secret part of the link.
        pub token: String,
        /// The link.
        pub url: String,
        /// The person who is invited.
        pub approver: ApproverId,
        /// When the link stops working.
        pub expires_at: Timestamp,
        /// Whether an existing approver will have to sign for the new key.
        pub needs_signoff: bool,
        /// The domain of the passkeys.
        pub rp_id: String,
        /// The WebAuthn challenge.
        pub challenge: Digest,
        /// New in each reply, so that an authenticator never overwrites another passkey.
        pub user_handle: Digest,
    }

    /// The passkey that was enrolled through an invitation.
    Redeemed {
        /// Its key id.
        pub key_id: String,
        /// The request that must be signed before it counts, if one was needed.
        pub request: Option<RequestView>,
        /// Whether it is RS256. Other verifiers may accept only ES256, and so refuse the receipts
        /// that it signs.
        #[serde(default)]
        pub is_rs256: bool,
    }
}

impl ApprovalPage {
    /// Refuses a page whose `action_hash`, which signatures cover, is not the hash of the action
    /// shown.
    pub fn require_consistent(&self) -> Result<(), Refusal> {
        if self.request.bound().digest() != self.request.action_hash {
            let reason = "the request's hash is not that of the action that it shows";
            return Err(Code::ActionMismatch.because(reason));
        }
        Ok(())
    }

    /// Refuses a challenge that does not match this page, so that a server cannot show one thing
    /// and have another signed.
    pub fn require_signs_what_it_shows(
        &self,
        draft: &Draft,
        challenge: &Challenge,
    ) -> Result<(), Refusal> {
        self.require_consistent()?;
        let request = &self.request;
        let context = &challenge.context;
        let nonce = context.get("nonce").as_str().unwrap_or_default();
        let agrees = request.context_for(draft, challenge.issued_at, nonce) == *context
            && Digest::of_json(context) == challenge.digest;
        if !agrees {
            return Err(Code::ActionMismatch.because("the challenge is not for what was shown"));
        }
        Ok(())
    }
}
