//! Queries on behavioural receipts, and on the windows of them that are scored.

use std::cmp::Reverse;
use std::collections::HashMap;

use ep_core::api::ReceiptPage;
use ep_core::reputation::registry::{BehaviorReceipt, Entity};
use ep_core::reputation::{Observation, SubmitterStatus, TrackRecord};
use ep_core::{AgentName, Digest, ReceiptId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Unavailable;
use crate::store::{Result, Row, Store, Value};

/// How many receipts one query reads: enough to fill a window even if one submitter is excluded.
const BATCH_SIZE: usize = TrackRecord::WINDOW + TrackRecord::WINDOW_PER_SUBMITTER;
/// How many of an anchor's lightest receipts it takes to reach one submitter's cap on weight.
const RECEIPTS_TO_REACH_CAP: usize = 7;
const PAGE_SIZE: usize = 100;

/// The history of one submitter's receipts about one subject.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct PairHistory {
    pub(crate) count: u64,
    /// The ledger entries of the receipts that can still count, oldest first.
    pub(crate) recent: Vec<u64>,
}

/// The class of a receipt's submitter. Each pool is read separately, so that a flood of receipts
/// from unestablished submitters cannot crowd out the others.
#[derive(Clone, Copy)]
enum Pool {
    Unestablished,
    Established,
    Anchors,
}

impl Pool {
    /// The value of the `pool` column, which is null for a receipt that does not count.
    fn of(receipt: &BehaviorReceipt, submitter: &Entity) -> Option<u64> {
        let pool = match receipt.observation.submitter_status {
            _ if receipt.reversals > 0 || submitter.is_suspended() => return None,
            _ if submitter.is_anchor => Self::Anchors,
            SubmitterStatus::Unestablished => Self::Unestablished,
            _ => Self::Established,
        };
        Some(pool as u64)
    }
}

impl Store {
    /// The behavioural receipt with this id.
    pub(crate) fn receipt(&mut self, id: &ReceiptId) -> Result<Option<BehaviorReceipt>> {
        Ok(self.records("SELECT record FROM receipts WHERE id = ?1", &[id.as_str().into()])?.pop())
    }

    /// The receipt that ledger entry `entry` recorded.
    pub(crate) fn receipt_at(&mut self, entry: u64) -> Result<BehaviorReceipt> {
        let found =
            self.records("SELECT record FROM receipts WHERE seq = ?1", &[entry.into()])?.pop();
        found.ok_or_else(|| Unavailable::corrupt("a behavioural receipt is missing"))
    }

    /// The receipt that was stored under `reference`, the key that detects a repeated submission.
    pub(crate) fn receipt_by_reference(
        &mut self,
        reference: Digest,
    ) -> Result<Option<BehaviorReceipt>> {
        Ok(self
            .records("SELECT record FROM receipts WHERE reference = ?1", &[reference.into()])?
            .pop())
    }

    pub(crate) fn add_receipt(
        &mut self,
        receipt: &BehaviorReceipt,
        reference: Digest,
        submitter: &Entity,
    ) -> Result<()> {
        let columns = [
            receipt.entry.into(),
            receipt.id.as_str().into(),
            reference.into(),
            receipt.subject.as_str().into(),
            Pool::of(receipt, submitter).into(),
            Value::record(receipt)?,
        ];
        self.execute("INSERT INTO receipts VALUES (?1, ?2, ?3, ?4, ?5, ?6)", &columns)
    }

    /// Stores a changed receipt. It counts only while it is among the recent receipts of `history`.
    pub(crate) fn put_receipt(
        &mut self,
        receipt: &BehaviorReceipt,
        submitter: &Entity,
        history: &PairHistory,
    ) -> Result<()> {
        let is_recent = history.recent.contains(&receipt.entry);
        let pool = if is_recent { Pool::of(receipt, submitter) } else { None };
        self.execute(
            "UPDATE receipts SET pool = ?2, record = ?3 WHERE seq = ?1",
            &[receipt.entry.into(), pool.into(), Value::record(receipt)?],
        )
    }

    /// Adds `change` to the number of open disputes of the receipt `id`.
    pub(crate) fn count_open_dispute(&mut self, id: &ReceiptId, change: i64) -> Result<()> {
        let mut receipt = self
            .receipt(id)?
            .ok_or_else(|| Unavailable::corrupt("a disputed receipt is missing"))?;
        let count = &mut receipt.observation.open_disputes;
        *count = count.saturating_add_signed(change);
        self.execute(
            "UPDATE receipts SET record = ?2 WHERE seq = ?1",
            &[receipt.entry.into(), Value::record(&receipt)?],
        )
    }

    /// The observations that can count towards the score of `subject`, newest first.
    pub(crate) fn scoring_observations(&mut self, subject: &AgentName) -> Result<Vec<Observation>> {
        let mut receipts = Vec::new();
        for pool in [Pool::Unestablished, Pool::Established, Pool::Anchors] {
            receipts.append(&mut self.window(subject, pool)?);
        }
        receipts.sort_by_key(|receipt| Reverse(receipt.entry));
        Ok(receipts.into_iter().map(|receipt| receipt.observation).collect())
    }

    /// Enough of one pool's newest receipts to fill its window. Receipts beyond a submitter's cap
    /// take no place in the window, so more are read to replace them.
    fn window(&mut self, subject: &AgentName, pool: Pool) -> Result<Vec<BehaviorReceipt>> {
        let sql = format!(
            "SELECT record, pool FROM receipts WHERE subject = ?1 AND pool = ?2 AND seq < ?3 ORDER BY seq DESC LIMIT {BATCH_SIZE}"
        );
        let mut receipts = Vec::<BehaviorReceipt>::new();
        let mut counts = HashMap::<AgentName, usize>::new();
        loop {
            let before = receipts.last().map_or(u64::MAX, |last| last.entry);
            let rows =
                self.query(&sql, &[subject.as_str().into(), (pool as u64).into(), before.into()])?;
            for row in &rows {
                let receipt = receipt_for_scoring(row)?;
                *counts.entry(receipt.observation.submitter.clone()).or_default() += 1;
                receipts.push(receipt);
            }
            let within_caps: usize =
                counts.values().map(|count| (*count).min(RECEIPTS_TO_REACH_CAP)).sum();
            if rows.len() < BATCH_SIZE
                || within_caps >= BATCH_SIZE
                || matches!(pool, Pool::Unestablished)
            {
                return Ok(receipts);
            }
        }
    }

    /// A page of the receipts about `subject` before ledger entry `before`, newest first.
    pub(crate) fn list_receipts(
        &mut self,
        subject: &AgentName,
        before: u64,
        now: Timestamp,
    ) -> Result<ReceiptPage> {
        let sql = format!(
            "SELECT record FROM receipts WHERE subject = ?1 AND seq < ?2 ORDER BY seq DESC LIMIT {PAGE_SIZE}"
        );
        let receipts: Vec<BehaviorReceipt> =
            self.records(&sql, &[subject.as_str().into(), before.into()])?;
        Ok(ReceiptPage {
            next: receipts.get(PAGE_SIZE - 1).map(|last| last.entry),
            receipts: receipts.into_iter().map(|receipt| receipt.listed(now)).collect(),
        })
    }

    /// The history of `submitter`'s receipts about `subject`, which is empty if there are none.
    pub(crate) fn pair_history(
        &mut self,
        subject: &AgentName,
        submitter: &AgentName,
    ) -> Result<PairHistory> {
        let sql = "SELECT record FROM dealings WHERE subject = ?1 AND submitter = ?2";
        Ok(self
            .records(sql, &[subject.as_str().into(), submitter.as_str().into()])?
            .pop()
            .unwrap_or_default())
    }

    pub(crate) fn put_pair_history(
        &mut self,
        subject: &AgentName,
        submitter: &AgentName,
        history: &PairHistory,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO dealings VALUES (?1, ?2, ?3) ON CONFLICT (subject, submitter) DO UPDATE SET record = ?3",
            &[subject.as_str().into(), submitter.as_str().into(), Value::record(history)?],
        )
    }

    /// Everyone who has submitted a receipt about `subject`. It has no limit, so use it only for a
    /// subject with few submitters.
    pub(crate) fn submitters_about(&mut self, subject: &AgentName) -> Result<Vec<AgentName>> {
        self.names("SELECT submitter FROM dealings WHERE subject = ?1", subject)
    }

    /// Every entity that `submitter` has submitted a receipt about.
    pub(crate) fn subjects_of(&mut self, submitter: &AgentName) -> Result<Vec<AgentName>> {
        self.names("SELECT subject FROM dealings WHERE submitter = ?1", submitter)
    }

    /// Indexes a receipt under a principal that its subject acted for.
    pub(crate) fn add_delegated_receipt(
        &mut self,
        principal: &AgentName,
        receipt: &BehaviorReceipt,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO delegated_receipts VALUES (?1, ?2)",
            &[principal.as_str().into(), receipt.entry.into()],
        )
    }

    /// The newest receipts about the delegates of `principal` that count, from established
    /// submitters and anchors only.
    pub(crate) fn delegated_receipts(
        &mut self,
        principal: &AgentName,
    ) -> Result<Vec<BehaviorReceipt>> {
        let sql = format!(
            "SELECT record, pool FROM delegated_receipts CROSS JOIN receipts
             WHERE principal = ?1 AND seq = receipt AND pool > 0 ORDER BY receipt DESC LIMIT {BATCH_SIZE}"
        );
        self.query(&sql, &[principal.as_str().into()])?.iter().map(receipt_for_scoring).collect()
    }

    fn names(&mut self, sql: &str, name: &AgentName) -> Result<Vec<AgentName>> {
        self.query(sql, &[name.as_str().into()])?.iter().map(|row| row.parsed(0)).collect()
    }
}

/// Reads a receipt, and marks its submitter as an anchor if it is in that pool. The stored record
/// keeps the submitter's earned status, which applies again if it stops being an anchor.
fn receipt_for_scoring(row: &Row) -> Result<BehaviorReceipt> {
    let mut receipt: BehaviorReceipt = row.record(0)?;
    if row.count(1)? == Pool::Anchors as u64 {
        receipt.observation.submitter_status = SubmitterStatus::Anchor;
    }
    Ok(receipt)
}
