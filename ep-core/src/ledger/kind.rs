//! The kinds of ledger entry.

use crate::Json;
use crate::base::macros::string_enum;

string_enum! {
    /// What a ledger entry records. Its name in snake case is the entry's `kind`, which is hashed,
    /// so a variant is never renamed or removed.
    #[non_exhaustive]
    EventKind {
        // The lifecycle of a request
        /// A request was opened and decided.
        Requested,
        /// The agent added requirements to a request.
        AddedTo,
        /// A request's terms changed, so earlier signatures stopped counting.
        Revised,
        /// A request's deadline was brought forward.
        Shortened,
        /// A request was held back by a trust check, which asked for a step-up or throttled it.
        Held,
        /// A request had been pending for so long that more people may sign it.
        Escalated,
        /// An approver signed a request.
        Signed,
        /// A signature was dropped because its key was revoked.
        ApprovalRevoked,
        /// The gate refused a request.
        Denied,
        /// A person rejected a request.
        Rejected,
        /// A request was not signed and used in time.
        Expired,
        /// A request was withdrawn.
        Cancelled,
        /// A request's run began. This entry holds the receipt's content.
        Consumed,
        /// An attempt to consume a request was refused.
        AttemptRefused,
        /// The system that runs a request was named.
        Executor,
        /// A model claimed a run's outcome, which a person must confirm.
        Claimed,
        /// A run's outcome was recorded.
        Outcome,
        /// The lease holder renewed a lease that had lapsed.
        Revived,
        /// A retry of a run began.
        RetryBegun,
        /// A retry of a run succeeded.
        Retried,
        /// A request's receipt was issued while the outcome of its run was still open.
        ReceiptIssued,

        // Delegations
        /// A delegation was made, with these limits.
        Delegated,
        /// A run used part of a delegation.
        Drawn,
        /// A run's use of a delegation was returned, because the run had no effect.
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
        /// A receiver answered that it is gone, so it is sent nothing more.
        ReceiverStopped,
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
        /// The subject of a behavioural receipt confirmed or contested it.
        BehaviourAnswered,
        /// A dispute was filed.
        DisputeFiled,
        /// The other party responded to a dispute.
        DisputeAnswered,
        /// A dispute was withdrawn by the party that filed it.
        DisputeWithdrawn,
        /// The operator ruled on a dispute.
        DisputeResolved,
        /// A ruling on a dispute was appealed.
        DisputeAppealed,
        /// The operator ruled on the appeal.
        DisputeAppealResolved,
        /// A person reported an entity.
        ReportReceived,
        /// The operator closed a report on an entity.
        ReportClosed,
        /// A principal was created, or its description was updated.
        PrincipalDescribed,
        /// A principal was verified through one of its bindings.
        PrincipalVerified,
        /// A principal claimed an identity.
        BindingClaimed,
        /// The operator verified a principal's claim to an identity.
        BindingVerified,
        /// The operator rejected a principal's claim to an identity.
        BindingRejected,
        /// One entity was claimed to continue another.
        ContinuityClaimed,
        /// A continuity claim was challenged.
        ContinuityChallenged,
        /// The operator ruled on a continuity claim.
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

    /// Whether entries of this kind are never erased, because the audit needs to read them.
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
