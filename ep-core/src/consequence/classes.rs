//! The classes of consequence, with the severity and the keywords of each.

use std::time::Duration;

use crate::base::macros::string_enum;
use crate::trust::RiskTier;

string_enum! {
    "SCREAMING_SNAKE_CASE";

    /// How much harm an action can do. An action of `MEDIUM` severity or above is protected.
    #[expect(missing_docs, reason = "each name says it")]
    Severity {
        Low,
        Medium,
        High,
        Critical,
    }

    /// What an action can cause.
    #[expect(missing_docs, reason = "each name says it")]
    Consequence {
        MoneyMoved,
        DataDeleted,
        SecretExposed,
        ContractExecuted,
        PhysicalChanged,
        CodeExecuted,
        IdentityChanged,
        AccessGranted,
        ProductionChanged,
        InfraModified,
        MessageSent,
        DataWritten,
        DataRead,
        /// The action has no effect. Only an operator's override assigns this.
        None,
        /// Nothing is known about the action, so it is treated as dangerous.
        Unknown,
    }
}

/// Verbs with which the name of a read-only action starts.
pub(super) const READ_VERBS: &str =
    "get list read status search query fetch describe show view count preview";

impl Consequence {
    /// The classes that are more severe than a read. Between two of equal severity, the earlier one
    /// wins.
    pub(super) const ABOVE_READ: [Self; 12] = [
        Self::MoneyMoved,
        Self::DataDeleted,
        Self::SecretExposed,
        Self::ContractExecuted,
        Self::PhysicalChanged,
        Self::CodeExecuted,
        Self::IdentityChanged,
        Self::AccessGranted,
        Self::ProductionChanged,
        Self::InfraModified,
        Self::MessageSent,
        Self::DataWritten,
    ];

    /// The base severity, before the action's amount and record count are considered.
    pub fn severity(self) -> Severity {
        self.row().0
    }

    /// Whether an action of this class can usually be undone.
    pub(crate) fn is_reversible(self) -> bool {
        self.row().1
    }

    /// A phrase for what an action of this class does, such as "moves money".
    pub fn label(self) -> &'static str {
        self.row().2
    }

    /// The keywords that suggest this class, in the format of [`super::WordList::find`].
    pub(super) fn keywords(self) -> &'static str {
        self.row().3
    }

    /// The class's row of the table: severity, reversibility, label and keywords.
    #[rustfmt::skip]
    fn row(self) -> (Severity, bool, &'static str, &'static str) {
        use Severity::{Critical, High, Low, Medium};
        match self {
            Self::MoneyMoved =>        (High,     false, "moves money", "payment transfer payout refund charge wire treasury stripe ledger_move pay purchase withdraw"),
            Self::DataDeleted =>       (Critical, false, "deletes data", "delete destroy drop purge truncate wipe erase terminate remove rm"),
            Self::SecretExposed =>     (Critical, false, "exposes secrets", "secret credential token apikey api_key private_key password vault"),
            Self::ContractExecuted =>  (Critical, false, "binds to a contract", "contract sign execute_agreement onchain"),
            Self::PhysicalChanged =>   (Critical, false, "acts on the physical world", "device actuator valve door robot plc scada"),
            Self::CodeExecuted =>      (Critical, false, "runs code", "exec execute eval shell bash command script"),
            Self::IdentityChanged =>   (High,     true,  "changes an identity", "disable_user deactivate suspend_user user_update identity scim role_assign"),
            Self::AccessGranted =>     (High,     true,  "grants access", "grant permission policy_attach share acl invite"),
            Self::ProductionChanged => (High,     true,  "changes production", "deploy release rollback migrate prod k8s_apply helm production merge push"),
            Self::InfraModified =>     (High,     true,  "changes infrastructure", "terraform infra instance bucket dns firewall network cluster"),
            Self::MessageSent =>       (Medium,   false, "sends a message", "send email slack sms post_message notify publish tweet"),
            Self::DataWritten =>       (Medium,   true,  "writes data", "write create update insert upsert patch put edit add set move replace"),
            Self::DataRead =>          (Low,      true,  "reads data", "read get list search query select fetch export download dump backup"),
            Self::None =>              (Low,      true,  "has no effect", ""),
            Self::Unknown =>           (High,     false, "may do anything", ""),
        }
    }
}

impl Severity {
    /// Whether an action of this severity is worth guarding.
    pub fn is_protected(self) -> bool {
        self >= Self::Medium
    }

    /// The trust that a path to an action of this severity needs.
    pub(crate) fn trust_requirement(self) -> TrustRequirement {
        let (min_score, max_age, tier) = match self {
            Self::Critical => (0.90, Some(Duration::from_mins(5)), RiskTier::High),
            Self::High => (0.75, Some(Duration::from_mins(15)), RiskTier::High),
            Self::Medium => (0.60, Some(Duration::from_hours(1)), RiskTier::Medium),
            Self::Low => (0.0, None, RiskTier::Low),
        };
        TrustRequirement { min_score, max_age, tier }
    }
}

/// What a severity requires of the agents on a path.
pub(crate) struct TrustRequirement {
    /// The lowest trust that the path may have.
    pub(crate) min_score: f64,
    /// The oldest that an agent's evidence may be.
    pub(crate) max_age: Option<Duration>,
    /// How fast trust decays.
    pub(crate) tier: RiskTier,
}
