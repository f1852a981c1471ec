//! Which record a ledger entry belongs to.

use ep_core::api::{Continuity, IdentityBinding, IssueReport, Principal, SignedClaim};
use ep_core::base::json::Object;
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::Dispute;
use ep_core::{AgentName, CommitId, DelegationId, Digest, HandshakeId, Json, ReceiptId, RequestId};

use crate::store::Case as _;

/// Something that is erased as a whole: its ledger entries, and its words in the other tables.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Record {
    Request(RequestId),
    Commit(CommitId),
    Handshake(HandshakeId),
    Delegation(DelegationId),
    Receipt(ReceiptId),
    Case(CaseKind, String),
    /// What an entity said of itself when it registered.
    Registration(AgentName),
    Attestation {
        issuer: String,
        reference: String,
    },
    /// The framework's event that this entry holds.
    Observation(u64),
    /// Every invitation of one approver.
    Invitations(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CaseKind {
    Dispute,
    Report,
    Principal,
    Binding,
    Continuity,
    Claim,
}

impl Record {
    /// The record of entry `seq`, if it has one.
    pub(crate) fn of(seq: u64, entry: &Object) -> Option<Self> {
        let member = |name| entry.get(name).unwrap_or(&Json::Null);
        let attestation = |names: &Json| {
            let (issuer, reference) =
                (names.get("issuer").as_parsed()?, names.get("ref").as_parsed()?);
            Some(Self::Attestation { issuer, reference })
        };
        if let Some(id) = member("request").as_parsed() {
            return Some(Self::Request(id));
        }
        match member("kind").as_parsed()? {
            EventKind::Handshake => member("handshake").as_parsed().map(Self::Handshake),
            EventKind::Delegated | EventKind::DelegationRevoked => {
                member("delegation").as_parsed().map(Self::Delegation)
            }
            EventKind::Behaviour => member("id").as_parsed().map(Self::Receipt),
            EventKind::BehaviourAnswered => member("receipt_id").as_parsed().map(Self::Receipt),
            EventKind::EntityRegistered => {
                member("registration").get("entity_id").as_parsed().map(Self::Registration)
            }
            EventKind::Attested => attestation(&Json::parse(member("attestation").as_str()?).ok()?),
            EventKind::AttestationRevoked => attestation(&entry.clone().into()),
            EventKind::Observed => Some(Self::Observation(seq)),
            EventKind::Invited => member("approver").as_parsed().map(Self::Invitations),
            EventKind::CommitIssued
            | EventKind::CommitSpent
            | EventKind::CommitRevoked
            | EventKind::CommitFulfilled => member("commit").as_parsed().map(Self::Commit),
            kind => Some(Self::Case(CaseKind::of(&kind.to_string())?, member("id").as_parsed()?)),
        }
    }

    /// The keys under which entry `seq` is indexed: of its own record, and of one that it is about.
    /// A request's entries link to each other, and so need no key of their own.
    pub(crate) fn keys_of(seq: u64, entry: &Object) -> impl Iterator<Item = Digest> + use<> {
        let own = Self::of(seq, entry).filter(|own| !matches!(own, Self::Request(_)));
        own.into_iter().chain(Self::behind(entry)).map(|record| record.key())
    }

    /// What the index knows it by. It is stored, so it never changes.
    pub(crate) fn key(&self) -> Digest {
        Digest::of(match self {
            Self::Request(id) => format!("request {id}"),
            Self::Commit(id) => format!("commit {id}"),
            Self::Handshake(id) => format!("handshake {id}"),
            Self::Delegation(id) => format!("delegation {id}"),
            Self::Receipt(id) => format!("receipt {id}"),
            Self::Case(kind, id) => format!("{} {id}", kind.name()),
            Self::Registration(name) => format!("registration {name}"),
            Self::Attestation { issuer, reference } => format!("attestation {issuer}\0{reference}"),
            Self::Observation(seq) => format!("observation {seq}"),
            Self::Invitations(approver) => format!("invitations {approver}"),
        })
    }

    /// Another record whose words the record of `entry` may repeat, and with which it is erased.
    fn behind(entry: &Object) -> Option<Self> {
        let member = |name| entry.get(name).unwrap_or(&Json::Null);
        match member("kind").as_parsed()? {
            EventKind::Requested if member("action").get("action_type").is("ep.admin.resolve") => {
                member("action").get("parameters").get("request").as_parsed().map(Self::Request)
            }
            EventKind::Handshake => member("spent_on").as_parsed().map(Self::Request),
            EventKind::Observed => member("run").as_parsed().map(Self::Request),
            EventKind::Delegated => member("parent").as_parsed().map(Self::Delegation),
            EventKind::DisputeFiled => member("receipt_id").as_parsed().map(Self::Receipt),
            EventKind::CommitIssued
            | EventKind::CommitSpent
            | EventKind::CommitRevoked
            | EventKind::CommitFulfilled => member("decided_by").as_parsed().map(Self::Request),
            _ => None,
        }
    }
}

impl CaseKind {
    const ALL: [Self; 6] = [
        Self::Dispute,
        Self::Report,
        Self::Principal,
        Self::Binding,
        Self::Continuity,
        Self::Claim,
    ];

    /// The one whose name `kind` begins with: that of a case, or of one of its entries.
    pub(crate) fn of(kind: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|case| kind.starts_with(case.name()))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Dispute => Dispute::KIND,
            Self::Report => IssueReport::KIND,
            Self::Principal => Principal::KIND,
            Self::Binding => IdentityBinding::KIND,
            Self::Continuity => Continuity::KIND,
            Self::Claim => SignedClaim::KIND,
        }
    }
}
