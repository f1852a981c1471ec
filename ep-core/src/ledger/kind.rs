//! The kinds of ledger entry.

use crate::Json;
use crate::base::macros::string_enum;

string_enum! {
    /// What a ledger entry records. Its name in snake case is the entry's `kind`, which is hashed,
    /// so a variant is never renamed or removed.
    #[non_exhaustive]
    EventKind {
        // A request's life
        /// A request was opened and decided.
        Requested,
        /// Its agent added requirements to it.
        AddedTo,
        /// Its terms changed, so earlier signatures stopped counting.
        Revised,
        /// Its deadline came closer.
        Shortened,
        /// Trust held it back.
        Held,
        /// An approver signed it.
        Signed,
        /// A signature was dropped because its key was revoked.
        ApprovalRevoked,
        /// The gate refused it.
        Denied,
        /// A person refused it.
        Rejected,
        /// It was not signed and used in time.
        Expired,
        /// It was withdrawn.
        Cancelled,
        /// Its run began. This entry holds the receipt's content.
        Consumed,
        /// An attempt to consume it was refused.
        AttemptRefused,
        /// The system that runs it was named.
        Executor,
        /// Its holder claimed an outcome that a person must confirm.
        Claimed,
        /// Its outcome was recorded.
        Outcome,
        /// Its holder renewed a lease that had lapsed.
        Revived,
        /// A retry of its run began.
        RetryBegun,
        /// A retry of its run succeeded.
        Retried,
        /// Its receipt was handed out before it had run.
        ReceiptIssued,

        // Delegations
        /// A delegation was made, with these limits.
        Delegated,
        /// A run used part of a delegation.
        Drawn,
        /// That part was given back, because the run had no effect.
        Returned,
        /// A delegation was revoked.
        DelegationRevoked,

        // Commits and handshakes
        /// A commit was issued.
        CommitIssued,
        /// A commit was used.
        CommitSpent,
        /// A commit was revoked.
        CommitRevoked,
        /// A receipt was bound to a commit.
        CommitFulfilled,
        /// A handshake was opened or changed.
        Handshake,

        // The ledger itself
        /// The gate was created, with these public keys.
        Founded,
        /// A new segment began. This entry holds the root of the one before.
        Segment,
        /// The content of some earlier entries was removed.
        Erased,
        /// The store was restored from a backup.
        Restored,
        /// The store moved to another database.
        StoreMoved,

        // Administration
        /// A version of the policy came into force.
        Policy,
        /// The gate was frozen.
        Frozen,
        /// The gate was unfrozen.
        Unfrozen,
        /// An admin key authorized the next change.
        Administered,
        /// The next change was made at a terminal, without a signoff.
        Recovery,
        /// A person was invited to enrol.
        Invited,
        /// An approver's key was enrolled.
        Enrolled,
        /// An approver's key was revoked.
        Revoked,
        /// The gate's signing keys were replaced.
        KeysRotated,
        /// An API key was made.
        ApiKeyMade,
        /// An API key was revoked.
        ApiKeyRevoked,
        /// A receiver of notifications was added.
        ReceiverAdded,
        /// A receiver of notifications was removed.
        ReceiverRemoved,
        /// The approvers' pages moved to another origin.
        PagesMoved,
        /// A tool's definition was pinned when it was first seen.
        ToolSeen,
        /// A person accepted a tool's changed definition.
        ToolAccepted,

        // Decaying trust and consequences
        /// A `.ttp` file came into force.
        TrustFile,
        /// A map of consequences came into force.
        Map,
        /// The `.ttp` file or the map was taken out of force.
        GroundsRemoved,
        /// An attestation was accepted.
        Attested,
        /// An attestation was revoked.
        AttestationRevoked,
        /// An agent reported one of its framework's events.
        Observed,

        // The registry
        /// An entity was registered.
        EntityRegistered,
        /// An entity was made a trust anchor, or stopped being one.
        AnchorSet,
        /// An entity's status was set.
        EntityStatusSet,
        /// The operator recorded facts about a piece of software.
        SoftwareAttested,
        /// A receipt about an entity's behaviour was submitted.
        Behaviour,
        /// Its subject confirmed or contested that receipt.
        BehaviourAnswered,
        /// A dispute was filed.
        DisputeFiled,
        /// The other side responded to it.
        DisputeAnswered,
        /// Its filer withdrew it.
        DisputeWithdrawn,
        /// The operator ruled on it.
        DisputeResolved,
        /// That ruling was appealed.
        DisputeAppealed,
        /// The operator ruled on the appeal.
        DisputeAppealResolved,
        /// A person reported an entity.
        ReportReceived,
        /// The operator closed that report.
        ReportClosed,
        /// A principal was created or described again.
        PrincipalDescribed,
        /// A principal was verified through one of its bindings.
        PrincipalVerified,
        /// A principal claimed an identity.
        BindingClaimed,
        /// The operator verified that claim.
        BindingVerified,
        /// The operator rejected that claim.
        BindingRejected,
        /// One entity was claimed to continue another.
        ContinuityClaimed,
        /// That claim was challenged.
        ContinuityChallenged,
        /// The operator ruled on that claim.
        ContinuityResolved,
        /// The gate signed a claim about an entity's record.
        TrustClaimSigned,
    }
}

impl EventKind {
    /// The kind of a stored `entry`. It is `None` if the entry was erased, or is from a newer version.
    pub fn of(entry: &Json) -> Option<Self> {
        entry.get("kind").as_parsed()
    }

    /// Whether the audit must be able to read such an entry, so that it is never erased.
    pub fn must_be_kept(self) -> bool {
        matches!(
            self,
            Self::Segment
                | Self::Erased
                | Self::Delegated
                | Self::Drawn
                | Self::Returned
                | Self::DelegationRevoked
        )
    }

    /// Whether people are needed afresh if a request is pending after such an event.
    pub fn calls_for_people(self) -> bool {
        matches!(self, Self::Requested | Self::Revised | Self::ApprovalRevoked)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_from_a_newer_version_is_none() {
        let kind = |text| Json::parse(text).ok().as_ref().and_then(EventKind::of);
        assert_eq!(kind(r#"{"kind": "api_key_made"}"#), Some(EventKind::ApiKeyMade));
        assert_eq!(kind(r#"{"kind": "teleported"}"#), None);
        assert_eq!(kind("null"), None);
    }
}
