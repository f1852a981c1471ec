//! The table of operations.

#[allow(clippy::wildcard_imports, reason = "the table names every type of the module")]
use super::*;

/// Calls the macro `$then` with every operation. The types of [`api`](crate::api) must be in scope.
///
/// A row is `Request => Reply, (columns);`. The columns fill in the request's [`Route`]: the method,
/// the status of a success, the path, the [`Access`] and the [`Retry`], and then any other field of
/// the route by name. To read them, use `Request::ROUTE`.
#[macro_export]
macro_rules! operations {
    ($then:ident) => { $then! {
        Ask               => RequestView,         (POST 200 "/api/ep/v1/requests",                  Act,   Usual,
            delegation_member: Some("delegation"));
        Begin             => Admission,           (POST 200 "/api/ep/v1/runs",                      Act,   WithinLease,
            delegation_member: Some("delegation"));
        Consume           => RequestView,         (POST 200 "/api/ep/v1/requests/{id}/consume",     Act,   WithinLease);
        Renew             => Renewed,             (POST 200 "/api/ep/v1/runs/renew",                Act,   Heartbeat);
        Report            => Done,                (POST 200 "/api/ep/v1/requests/{id}/outcome",     Act,   Persistent);
        ReportClaim       => Done,                (POST 200 "/api/ep/v1/requests/{id}/claim",       Act,   Usual);
        GetResult         => ResultReply,         (POST 200 "/api/ep/v1/requests/{id}/result",      Act,   Usual);
        ContinueRun       => Done,                (POST 200 "/api/ep/v1/requests/{id}/continue",    Act,   Usual);
        SeeTools          => ChangedTools,        (POST 200 "/api/ep/v1/tools",                     Act,   Usual);
        ProposeTool       => RequestView,         (POST 200 "/api/ep/v1/tools/propose",             Act,   Usual);
        Get               => RequestView,         (GET  200 "/api/ep/v1/requests/{id}",             Keyed, Usual);
        Watch             => Option<RequestView>, (POST 200 "/api/ep/v1/requests/{id}/watch",       Keyed, LongPoll);
        Cancel            => RequestView,         (POST 200 "/api/ep/v1/requests/{id}/cancel",      Keyed, Never);
        GetHistory        => Vec<UnverifiedEntry>, (GET  200 "/api/ep/v1/requests/{id}/history",     Keyed, Usual);
        GetReceipt        => UnverifiedReceipt,   (GET  200 "/api/ep/v1/requests/{id}/receipt",     Keyed, Usual);
        GetAttestation    => UnverifiedAttestation, (GET  200 "/api/ep/v1/requests/{id}/attestation", Keyed, Usual);
        GetPins           => Pins,                (GET  200 "/api/ep/v1/pins",                      Keyed, Usual);
        GetGuestPins      => Pins,                (GET  200 "/api/ep/v1/pins/guests",               Keyed, Usual);

        GetSheet          => ApprovalPage,        (GET  200 "/api/ep/v1/links/{link}",              Open,  Usual);
        GetChallenge      => Challenge,           (POST 200 "/api/ep/v1/links/{link}/challenge",    Open,  Usual);
        Approve           => ApprovalPage,        (POST 200 "/api/ep/v1/links/{link}/approve",      Open,  Never);
        RejectByLink      => ApprovalPage,        (POST 200 "/api/ep/v1/links/{link}/reject",       Open,  Never);
        GetEnrolment      => Enrolment,           (GET  200 "/api/ep/v1/enrolments/{token}",        Open,  Usual);
        Enrol             => Redeemed,            (POST 200 "/api/ep/v1/enrolments/{token}",        Open,  Never);

        ProposeGrant      => RequestView,         (POST 200 "/api/ep/v1/grants",                          Admin, Usual);
        ProposeDelegation => RequestView,         (POST 200 "/api/ep/v1/delegations/propose",             Act,   Usual);
        ProposeSimilar    => RequestView,         (POST 200 "/api/ep/v1/links/{link}/similar",            Open,  Never);
        RevokeByLink      => ApprovalPage,        (POST 200 "/api/ep/v1/links/{link}/revoke",             Open,  Usual);
        Delegate          => DelegationView,      (POST 200 "/api/ep/v1/delegations",                     Act,   Never);
        ListDelegations   => DelegationPage,      (POST 200 "/api/ep/v1/delegations/list",                Keyed, Usual);
        GetDelegation     => DelegationView,      (GET  200 "/api/ep/v1/delegations/{delegation}",        Keyed, Usual);
        RevokeDelegation  => DelegationView,      (POST 200 "/api/ep/v1/delegations/{delegation}/revoke", Keyed, Usual);

        ListRequests      => RequestPage,         (POST 200 "/api/ep/v1/list",                      Audit, Usual);
        Export            => LedgerPage,          (POST 200 "/api/ep/v1/ledger/export",             Audit, Usual);
        GetCheckpoint     => UnverifiedCheckpoint, (GET  200 "/api/ep/v1/ledger/checkpoint",         Audit, Usual);
        GetPolicy         => PolicyText,          (GET  200 "/api/ep/v1/policy",                    Audit, Usual);
        ListLimits        => Vec<LimitReport>,    (POST 200 "/api/ep/v1/policy/limits",             Audit, Usual);
        ListApprovers     => Vec<ApproverKey>,    (GET  200 "/api/ep/v1/approvers",                 Audit, Usual);
        GetOverview       => Overview,            (GET  200 "/api/ep/v1/overview",                  Audit, Usual);

        ListDoubts        => DoubtPage,           (POST 200 "/api/ep/v1/doubts",                    Reconcile, Usual);
        Reconcile         => Done,                (POST 200 "/api/ep/v1/requests/{id}/reconcile",   Reconcile, Never);

        Reject            => RequestView,         (POST 200 "/api/ep/v1/requests/{id}/reject",      Admin, Never);
        Resolve           => Administered,        (POST 200 "/api/ep/v1/requests/{id}/resolve",     Admin, Never);
        Freeze            => Count,               (POST 200 "/api/ep/v1/freeze",                    Admin, Never);
        Unfreeze          => Administered,        (POST 200 "/api/ep/v1/unfreeze",                  Admin, Never);
        ApplyPolicy       => PolicyApplied,       (POST 200 "/api/ep/v1/policy",                    Admin, Never);
        Erase             => Administered,        (POST 200 "/api/ep/v1/ledger/erase",              Admin, Never);
        GetInbox          => Inbox,               (GET  200 "/api/ep/v1/inbox",                     Admin, Usual);
        Invite            => Enrolment,           (POST 200 "/api/ep/v1/invitations",               Admin, Never);
        GetRedemption     => Option<Redeemed>,    (GET  200 "/api/ep/v1/invitations/{token}",       Admin, Usual);
        AddTerminalKey    => Administered,        (POST 200 "/api/ep/v1/approvers",                 Admin, Never);
        InviteGuest       => Enrolment,           (POST 200 "/api/ep/v1/guests",                    Guests, Never);
        RevokeApprover    => Vec<ApproverKey>,    (POST 200 "/api/ep/v1/approvers/revoke",          Admin, Never);
        RotateSigningKeys => Done,                (POST 200 "/api/ep/v1/pins/rotate",               Admin, Never);
        CreateKey         => IssuedKey,           (POST 200 "/api/ep/v1/keys",                      Admin, Never);
        ListKeys          => Vec<ApiKey>,         (GET  200 "/api/ep/v1/keys",                      Admin, Usual);
        RotateKey         => IssuedKey,           (POST 200 "/api/ep/v1/keys/rotate",               Admin, Never);
        RevokeKey         => Vec<ApiKey>,         (POST 200 "/api/ep/v1/keys/revoke",               Admin, Never);
        AddReceiver       => AddedReceiver,       (POST 200 "/api/ep/v1/receivers",                 Admin, Never);
        ListReceivers     => Vec<Receiver>,       (GET  200 "/api/ep/v1/receivers",                 Admin, Usual);
        RemoveReceiver    => Done,                (POST 200 "/api/ep/v1/receivers/remove",          Admin, Never);

        ApplyGrounds           => Done,                (POST 200 "/api/ep/v1/grounds",                         Admin, Usual);
        RemoveGrounds          => Done,                (POST 200 "/api/ep/v1/grounds/remove",                  Admin, Usual);
        GetAppliedMap          => AppliedMap,          (GET  200 "/api/ep/v1/grounds/map",                     Audit, Usual);
        SubmitAttestation      => VerifiedAttestation, (POST 200 "/api/ep/v1/trust/attestations",              Keyed, Usual);
        RevokeAttestation      => Done,                (POST 200 "/api/ep/v1/trust/attestations/revoke",       Admin, Usual);
        GetTrust               => AgentTrust,          (POST 200 "/api/ep/v1/trust",                           Keyed, Usual);
        GetExportKey           => String,              (GET  200 "/api/ep/v1/trust/key",                       Keyed, Usual);
        ExportAuthority        => UnverifiedAuthority, (GET  200 "/api/ep/v1/requests/{id}/authority",         Keyed, Usual);
        ExportExecutionReceipt => UnverifiedExecutionReceipt, (POST 200 "/api/ep/v1/requests/{id}/execution-receipt", Audit, Usual);
        Observe                => Count,               (POST 200 "/api/ep/v1/observations",                    Act,   Never);
        GetReplay              => Replay,              (POST 200 "/api/ep/v1/replay",                          Keyed, Usual);

        Health            => Readiness,           (GET  200 "/api/health",                                    Open,  Usual);
        GetPublicKeys     => PublishedKeys,       (GET  200 "/.well-known/ep-keys.json",                      Open,  Usual);
        Mint              => Minted,              (POST 201 "/api/v1/trust-receipts",                         Act,   Never,
            delegation_member: Some("delegation_id"));
        ReadState         => ReceiptState,        (GET  200 "/api/v1/trust-receipts/{receipt_id}",            Keyed, Usual);
        ReadEvidence      => EvidencePacket,      (GET  200 "/api/v1/trust-receipts/{receipt_id}/evidence",   Keyed, Usual);
        ConsumeReceipt    => Consumed,            (POST 200 "/api/v1/trust-receipts/{receipt_id}/consume",    Act,   Never,
            reads_idempotency_key: true);
        AttestExecution   => ExecutionRecorded,   (POST 201 "/api/v1/trust-receipts/{receipt_id}/execution",  Act,   Never);
        RequestSignoff    => SignoffRequested,    (POST 201 "/api/v1/signoffs/request",                       Act,   Never);
        ApproveByKey      => Decided,             (POST 200 "/api/v1/signoffs/{signoff_id}/approve",          Keyed, Never);
        RejectByKey       => Decided,             (POST 200 "/api/v1/signoffs/{signoff_id}/reject",           Keyed, Never);
        SigningOptions    => SigningOffer,        (POST 200 "/api/v1/signoffs/{signoff_id}/webauthn-options", Open,  Usual);
        DecideByPasskey   => Decided,             (POST 200 "/api/v1/signoffs/{signoff_id}/approve-webauthn", Open,  Never);
        RegisterOptions   => RegistrationOffer,   (POST 200 "/api/v1/approvers/webauthn/register-options",    Admin, Never);
        RegisterPasskey   => RegisteredPasskey,   (POST 201 "/api/v1/approvers/webauthn/register-verify",     Admin, Never);

        CreateDelegation      => DelegationRecord,  (POST 201 "/api/delegations/create",                 Act,   Never,
            upstream_reads: Some(&["principal_id", "agent_entity_id", "scope", "max_value_usd", "expires_at", "constraints"]));
        VerifyDelegation      => DelegationVerdict, (GET  200 "/api/delegations/{delegation_id}/verify", Keyed, Usual,
            upstream_reads: Some(&["delegation_id", "action_type"]));
        IssueCommit           => IssuedCommit,      (POST 201 "/api/commit/issue",                       Act,   Never,
            delegation_member: Some("delegation_id"));
        VerifyCommit          => CommitVerdict,     (POST 200 "/api/commit/verify",                      Keyed, Never,
            upstream_reads: Some(&["commit_id"]));
        GetCommitKeys         => CommitKeys,        (GET  200 "/api/commit/keys",                        Open,  Usual);
        GetCommit             => FoundCommit,       (GET  200 "/api/commit/{commit_id}",                 Keyed, Usual);
        RevokeCommit          => RevokedCommit,     (POST 200 "/api/commit/{commit_id}/revoke",          Keyed, Never);
        BindReceipt           => FulfilledCommit,   (POST 200 "/api/commit/{commit_id}/receipt",         Act,   Never);
        ListHandshakePolicies => HandshakePolicies, (GET  200 "/api/handshake-policies",                 Keyed, Usual);
        OpenHandshake         => HandshakeView,     (POST 201 "/api/handshake",                          Act,   Never);
        ListHandshakes        => Handshakes,        (GET  200 "/api/handshake",                          Act,   Usual);
        GetHandshake          => HandshakeView,     (GET  200 "/api/handshake/{handshake_id}",           Act,   Usual);
        Present               => Presentation,      (POST 201 "/api/handshake/{handshake_id}/present",   Act,   Never);
        VerifyHandshake       => HandshakeResult,   (POST 200 "/api/handshake/{handshake_id}/verify",    Act,   Never);
        RevokeHandshake       => RevokedHandshake,  (POST 200 "/api/handshake/{handshake_id}/revoke",    Act,   Never);

        RegisterEntity      => Registered,           (POST 201 "/api/entities/register",                    Lookup, Never,
            limits_outsiders: true);
        RotateOwnKey        => RotatedKey,           (POST 201 "/api/keys/rotate",                          Rate,   Never);
        SearchEntities      => FoundEntities,        (GET  200 "/api/entities/search",                      Lookup, Usual);
        GetLeaderboard      => Leaderboard,          (GET  200 "/api/leaderboard",                          Lookup, Usual);
        SubmitReceipt       => Submitted,            (POST 201 "/api/receipts/submit",                      Rate,   Usual);
        SubmitBatch         => BatchOutcome,         (POST 200 "/api/receipts/batch",                       Rate,   Usual);
        AutoSubmit          => BatchOutcome,         (POST 207 "/api/receipts/auto-submit",                 Rate,   Usual);
        ConfirmReceipt      => Confirmation,         (POST 200 "/api/receipts/confirm",                     Rate,   Never);
        VerifyReceipt       => ReceiptCheck,         (GET  200 "/api/verify/{receipt_id}",                  Lookup, Usual);
        GetProfile          => TrustProfile,         (GET  200 "/api/trust/profile/{entity_id}",            Lookup, Usual);
        GetDomainScores     => DomainScores,         (GET  200 "/api/trust/domain-score/{entity_id}",       Lookup, Usual);
        ListTrustPolicies   => TrustPolicies,        (GET  200 "/api/policies",                             Lookup, Usual);
        Evaluate            => TrustDecision,        (POST 200 "/api/trust/evaluate",                       Lookup, Usual);
        Preflight           => TrustDecision,        (POST 200 "/api/trust/install-preflight",              Lookup, Usual);
        TrustGate           => TrustDecision,        (POST 200 "/api/trust/gate",                           Lookup, Never,
            delegation_member: Some("delegation_id"));
        ProveClaim          => SignedClaim,          (POST 201 "/api/trust/zk-proof",                       Rate,   Never);
        VerifyClaim         => ClaimVerdict,         (GET  200 "/api/trust/zk-proof",                       Lookup, Usual);
        FileDispute         => DisputeStep,          (POST 201 "/api/disputes/file",                        Rate,   Never);
        RespondToDispute    => DisputeStep,          (POST 200 "/api/disputes/respond",                     Rate,   Never);
        WithdrawDispute     => DisputeStep,          (POST 200 "/api/disputes/withdraw",                    Rate,   Never);
        ResolveDispute      => DisputeStep,          (POST 200 "/api/disputes/resolve",                     Admin,  Never);
        AppealDispute       => DisputeStep,          (POST 201 "/api/disputes/appeal",                      Rate,   Never);
        ResolveAppeal       => DisputeStep,          (POST 200 "/api/disputes/appeal/resolve",              Admin,  Never);
        ReportIssue         => ReceivedReport,       (POST 201 "/api/disputes/report",                      Open,   Never,
            limits_outsiders: true);
        GetDispute          => DisputeView,          (GET  200 "/api/disputes/{dispute_id}",                Lookup, Usual);
        GetPrincipal        => PrincipalView,        (GET  200 "/api/identity/principal/{principal_id}",    Lookup, Usual);
        GetJudgment         => DelegationJudgment,   (GET  200 "/api/identity/principal/{principal_id}/delegation-judgment", Lookup, Usual);
        GetLineage          => Lineage,              (GET  200 "/api/identity/lineage/{entity_id}",         Lookup, Usual);
        BindIdentity        => BoundIdentity,        (POST 201 "/api/identity/bind",                        Lookup, Never);
        VerifyBinding       => BoundIdentity,        (POST 200 "/api/identity/verify",                      Admin,  Never);
        ClaimContinuity     => ClaimedContinuity,    (POST 201 "/api/identity/continuity",                  Lookup, Never);
        ChallengeContinuity => ChallengedContinuity, (POST 201 "/api/identity/continuity/challenge",        Rate,   Never);
        ResolveContinuity   => ResolvedContinuity,   (POST 200 "/api/identity/continuity/resolve",          Admin,  Never);
        CreatePrincipal     => PrincipalView,        (POST 200 "/api/ep/v1/principals",                     Lookup, Usual);
        ListReceipts        => ReceiptPage,          (POST 200 "/api/ep/v1/entities/{entity_id}/receipts",  Lookup, Usual);
        GetScoreHistory     => Vec<ScorePoint>,      (GET  200 "/api/ep/v1/entities/{entity_id}/scores",    Lookup, Usual);
        GetStanding         => Standing,             (GET  200 "/api/ep/v1/entities/{entity_id}/standing",  Lookup, Usual);
        SetAnchor           => EntitySummary,        (POST 200 "/api/ep/v1/entities/{entity_id}/anchor",    Admin,  Usual);
        SetEntityStatus     => EntitySummary,        (POST 200 "/api/ep/v1/entities/{entity_id}/status",    Admin,  Usual);
        AttestSoftware      => EntitySummary,        (POST 200 "/api/ep/v1/entities/{entity_id}/facts",     Admin,  Usual);
        GetQueue            => Queue,                (GET  200 "/api/ep/v1/queue",                          Admin,  Usual);
        CloseReport         => Done,                 (POST 200 "/api/ep/v1/reports/{report_id}/close",      Admin,  Never);
    }};
}

macro_rules! implement {
    ($($request:ident => $reply:ty, $columns:tt;)+) => {$(
        impl Operation for $request {
            type Reply = $reply;

            const ROUTE: Route = route!($request $columns);
        }
    )+};
}

macro_rules! route {
    ($request:ident ($method:ident $status:literal $path:literal, $access:ident, $retry:ident $(, $field:ident: $value:expr)*)) => {
        Route {
            $($field: $value,)*
            ..Route::new(stringify!($request), stringify!($method), $path, $status, access!($access), Retry::$retry)
        }
    };
}

macro_rules! access {
    (Open) => {
        Access::Open
    };
    (Lookup) => {
        Access::Lookup
    };
    (Keyed) => {
        Access::Keyed
    };
    ($permission:ident) => {
        Access::Needs(Permission::$permission)
    };
}

operations!(implement);
