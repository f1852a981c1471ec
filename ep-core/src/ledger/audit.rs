//! The offline audit of an exported ledger.

use std::collections::BTreeSet;

use serde::Serialize;

use super::delegation_audit::DelegationAudit;
use super::{Checkpoint, EventKind};
use crate::base::keys::PublicKey;
use crate::ledger::merkle::{self, Frontier};
use crate::{DelegationId, Digest, InputError, Json};

/// Checks an exported ledger line by line.
///
/// It keeps only the positions of erased entries, each delegation's totals, and the uses that could
/// still be returned.
#[derive(Debug)]
pub struct Audit<'a> {
    log_keys: Vec<PublicKey>,
    earlier: Option<&'a Checkpoint>,
    entries: u64,
    segment: Frontier,
    signed_head: Option<Checkpoint>,
    erased: u64,
    /// The entries without content that no later `erased` entry has listed yet.
    blank: BTreeSet<u64>,
    delegation_audit: DelegationAudit,
}

impl<'a> Audit<'a> {
    /// Starts an audit. Pass a checkpoint that was saved `earlier` to detect entries that were cut
    /// off the end, which nothing else can show.
    pub fn new(log_keys: Vec<PublicKey>, earlier: Option<&'a Checkpoint>) -> Self {
        Self {
            log_keys,
            earlier,
            entries: 0,
            segment: Frontier::default(),
            signed_head: None,
            erased: 0,
            blank: BTreeSet::new(),
            delegation_audit: DelegationAudit::default(),
        }
    }

    /// Checks the next line of the export.
    pub fn line(&mut self, text: &str) -> Result<(), AuditError> {
        let line = Json::parse(text)?;
        let line = line.in_profile()?;
        if self.signed_head.is_some() {
            return Err(AuditError::AfterHead);
        }
        match line.member("entry") {
            Some(entry) => self.entry(&line, entry),
            None => self.head(&line),
        }
    }

    fn entry(&mut self, line: &Json, entry: &Json) -> Result<(), AuditError> {
        let seq = self.entries;
        let stated = line.get("leaf").as_parsed::<Digest>();
        let is_intact =
            stated == Some(merkle::leaf(&entry.canonical())) && line.get("seq") == entry.get("seq");
        let leaf = match stated {
            Some(leaf) if is_intact || entry.is_null() => leaf,
            _ => return Err(AuditError::Altered { seq }),
        };
        if line.get("seq").as_u64() != Some(seq) {
            return Err(AuditError::OutOfPlace { seq });
        }
        if entry.is_null() {
            self.blank.insert(seq);
        } else if EventKind::of(entry) == Some(EventKind::Erased) {
            let named = entry.get("entries").items().iter().filter_map(Json::as_u64);
            self.erased += named.filter(|seq| self.blank.remove(seq)).count() as u64;
        }
        if EventKind::of(entry) == Some(EventKind::Segment) {
            if entry.get("previous_root").as_parsed() != Some(self.segment.head().root) {
                return Err(AuditError::BrokenLink { seq });
            }
            self.segment = Frontier::default();
        }
        self.delegation_audit
            .entry(entry)
            .map_err(|problem| AuditError::Delegation { seq, problem })?;
        self.segment.push(leaf);
        self.entries += 1;
        match self.earlier {
            Some(earlier)
                if earlier.entries() == self.entries && earlier.head() != self.segment.head() =>
            {
                Err(AuditError::Rewritten { entries: self.entries })
            }
            _ => Ok(()),
        }
    }

    fn head(&mut self, line: &Json) -> Result<(), AuditError> {
        let signed = Checkpoint::verify(line, &self.log_keys)?;
        if signed.entries() != self.entries {
            return Err(AuditError::Count { signed: signed.entries(), found: self.entries });
        }
        if signed.head() != self.segment.head() {
            return Err(AuditError::WrongRoot);
        }
        self.signed_head = Some(signed);
        Ok(())
    }

    /// Completes the audit, after the last line.
    pub fn finish(self) -> Result<Audited, AuditError> {
        let complete_to = self.earlier.map(Checkpoint::entries);
        if let Some(known) = complete_to.filter(|known| *known > self.entries) {
            return Err(AuditError::Shortened { known, found: self.entries });
        }
        let signed = self.signed_head.ok_or(AuditError::NoHead)?;
        if let Some(&seq) = self.blank.first() {
            return Err(AuditError::Blanked { seq });
        }
        Ok(Audited {
            entries: self.entries,
            erased: self.erased,
            root: signed.head().root,
            delegations: self.delegation_audit.delegations(),
            overdrawn: self.delegation_audit.overdrawn(),
            complete_to,
        })
    }
}

/// A ledger whose entries are exactly those that the log key signed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Audited {
    /// The number of entries.
    pub entries: u64,
    /// The number of entries whose content was erased, as later entries record.
    pub erased: u64,
    /// The root of the last segment.
    pub root: Digest,
    /// The number of delegations. Every use was within its cap, budget, use count and expiry.
    pub delegations: u64,
    /// The delegations that still exceeded a limit, because a run whose use had been returned
    /// turned out to have taken effect.
    pub overdrawn: Vec<DelegationId>,
    /// The number of entries that the earlier checkpoint covers. `None` if completeness was not
    /// checked.
    pub complete_to: Option<u64>,
}

/// What is wrong with an exported ledger.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message is the documentation")]
pub enum AuditError {
    #[error(transparent)]
    Unreadable(#[from] InputError),
    #[error("entry {seq} was altered: it does not match its hash")]
    Altered { seq: u64 },
    #[error("entry {seq} belongs here: it was removed, or entries were reordered")]
    OutOfPlace { seq: u64 },
    #[error("the content of entry {seq} is gone, and no entry records that it was erased")]
    Blanked { seq: u64 },
    #[error("at entry {seq}, {problem}")]
    Delegation { seq: u64, problem: String },
    #[error("the segment that ends before entry {seq} was altered")]
    BrokenLink { seq: u64 },
    #[error(
        "the signed head covers {signed} entries, but there are {found}: some were removed or added"
    )]
    Count { signed: u64, found: u64 },
    #[error("an entry was altered: the entries do not lead to the signed root")]
    WrongRoot,
    #[error("there is more after the signed head")]
    AfterHead,
    #[error("the signed head that ends an export is missing, so nothing vouches for these entries")]
    NoHead,
    #[error("the log was rewritten: its first {entries} entries are not those of the checkpoint")]
    Rewritten { entries: u64 },
    #[error("the log was shortened: the checkpoint covers {known} entries, but there are {found}")]
    Shortened { known: u64, found: u64 },
}
