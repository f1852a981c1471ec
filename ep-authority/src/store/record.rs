//! Which record a ledger entry belongs to.

use ep_core::api::{Continuity, IdentityBinding, IssueReport, Principal, SignedClaim};
use ep_core::base::json::Object;
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::Dispute;
use ep_core::{AgentName, CommitId, DelegationId, Digest, HandshakeId, Json, ReceiptId, RequestId};

use crate::store::Case as _;

/// A unit of erasure: its ledger entries and its content in the other tables are erased together.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Record {
    Request(RequestId),
    Commit(CommitId),
    Handshake(HandshakeId),
    Delegation(DelegationId),
    Receipt(ReceiptId),
    Case(CaseKind, String),
    /// The description that an entity gave when it registered.
    Registration(AgentName),
    Attestation {
        issuer: String,
        reference: String,
    },
    /// The framework event in the ledger entry with this sequence number.
    Observation(u64),
    /// Every invitation of one approver.
    Invitations(String),
}

/// The kinds of record in the registry's `cases` table.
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
            let issuer = names.get("issuer").as_parsed()?;
            let reference = names.get("ref").as_parsed()?;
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

    /// The keys under which entry `seq` is indexed: that of its own record, and that of any record
    /// with which it is erased. A request's entries link to each other, so they need no key of
    /// their own.
    pub(crate) fn keys_of(seq: u64, entry: &Object) -> impl Iterator<Item = Digest> + use<> {
        let own = Self::of(seq, entry).filter(|own| !matches!(own, Self::Request(_)));
        own.into_iter().chain(Self::erased_with(entry)).map(|record| record.key())
    }

    /// The record's key in the index. Keys are stored, so this format must never change.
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

    /// The record whose erasure also erases the record of `entry`, because that may repeat its
    /// content.
    fn erased_with(entry: &Object) -> Option<Self> {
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

    /// The kind whose name is a prefix of `kind`, which is the name of a case's kind or of a ledger
    /// event.
    pub(crate) fn of(kind: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|case| kind.starts_with(case.name()))
    }

    /// The value of the `kind` column.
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
