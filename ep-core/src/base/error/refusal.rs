//! The gate's refusals, and their stable codes.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A refusal by the gate: a stable code, and the rule or check that caused it. `Display` adds what
/// to do next.
#[derive(
    Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error, schemars::JsonSchema,
)]
#[error("{reason}. {}", code.next_step())]
pub struct Refusal {
    /// A stable code, for programs to match on.
    pub code: Code,
    /// A one-line explanation for people and models. It quotes untrusted text, and includes no
    /// argument's value, except one that an approver wrote as a correction.
    pub reason: String,
}

macro_rules! codes {
    ($($(#[doc = $doc:literal])+ $code:ident => $next_step:literal,)+) => {
        /// The reasons for which the gate can refuse.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Code {
            $($(#[doc = $doc])+ $code,)+
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$code),+];

            /// Advice for the caller that was refused. It never tells a model to disable a check.
            pub fn next_step(self) -> &'static str {
                match self {
                    $(Self::$code => $next_step,)+
                }
            }
        }
    };
}

codes! {
    /// The request is waiting for approvers to sign.
    Pending => "Once it is signed, ask again with the same arguments.",
    /// A rule denies the action.
    PolicyDenied => "Do not retry. If it is needed, ask a person.",
    /// The policy cannot be read.
    PolicyUnreadable => "Nothing runs until a person mends the policy.",
    /// A new policy would drop an action's last deny or signoff rule, or loosen the default.
    PolicyLoosens => "Keep those rules or, if a person wants them gone, give `replace`.",
    /// The gate is frozen, or was frozen after the request was made.
    Frozen => "Stop, and ask a person.",
    /// The request was rejected on its approval page, or by the operator.
    Rejected => "Do not retry the same action.",
    /// The request was not signed and used in time.
    Expired => "If it is still needed, ask again in a new call.",
    /// The request was withdrawn.
    Cancelled => "Only if it is still needed, ask again in a new call.",
    /// The same action, or one with the same `once` value, is already running.
    InProgress => "Do not start it again; wait for that run to end.",
    /// The request was already used, or the run that it would repeat has succeeded.
    AlreadyDone => "Do not repeat this call.",
    /// A run with the same `once` value has succeeded.
    OnceSpent => "Do not retry: that value gets one effect, ever.",
    /// The action presented is not the one that was asked for.
    ActionMismatch => "Present the original, or ask for this action separately.",
    /// There is no such request, key or approver for this caller.
    NotFound => "Check the id.",
    /// The caller does not hold this run's lease.
    NotLeaseHolder => "Only the caller that started a run can report on it.",
    /// The lease holder stopped reporting, and a person has since resolved the run or a retry has
    /// begun.
    LeaseLost => "Stop if that is still possible, and report what happened.",
    /// The request or the gate is not in a state that allows this.
    WrongStatus => "Look at its present status.",
    /// This person or key may not sign this request.
    NotEligible => "Ask one of the people that the rule names.",
    /// The content to be signed changed after it was shown.
    TermsChanged => "Read the request again before you sign.",
    /// The signature came too long after its challenge.
    ChallengeExpired => "Sign again.",
    /// The signature from a passkey or a terminal key does not verify.
    SignatureInvalid => "Try again with an enrolled key.",
    /// The enrolment link is unknown, used or expired.
    InviteInvalid => "Ask for a new link.",
    /// That key is already enrolled, or was once.
    KeyExists => "Make a new key.",
    /// The guest already has a passkey.
    AlreadyEnrolled => "Let them sign with it. If it is lost, ask a person to revoke it first.",
    /// The agent has reached its limit of open requests.
    TooManyOpen => "Wait for some to be decided, or cancel them.",
    /// A sub-delegation would be wider than its parent.
    ScopeEscalation => "Ask for no more than the parent allows.",
    /// The action needs an accepted, unspent handshake, and has none.
    HandshakeRequired => "Complete a handshake for this action, and ask again with its id.",
    /// The agent's trust has decayed, or its evidence is stale.
    StepUp => "Ask again once an issuer has attested this agent, or ask a person.",
    /// The agent has reached the rate limit that its trust level sets for this action.
    Throttled => "Wait that long, then ask again.",
    /// The record's content was erased from the ledger.
    Erased => "Only a copy that was fetched before still has it.",
}

impl Code {
    /// A refusal with this code.
    pub fn because(self, reason: impl fmt::Display) -> Refusal {
        Refusal { code: self, reason: reason.to_string() }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
