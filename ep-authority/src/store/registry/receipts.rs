use std::cmp::Reverse;
use std::collections::HashMap;

use ep_core::api::ReceiptPage;
use ep_core::reputation::registry::{Entity, Receipt};
use ep_core::reputation::{Observation, Record, Witness};
use ep_core::{AgentName, Digest, ReceiptId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Unavailable;
use crate::store::{Result, Row, Store, Value};

/// A window's worth, even with any one submitter set aside.
const LOADED: usize = Record::WINDOW + Record::WINDOW_OF_ONE;
/// Of the lightest receipts that an anchor can give.
const TO_REACH_THE_CAP: usize = 7;
const PAGE: usize = 100;

/// One submitter's receipts about one subject.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Dealings {
    pub(crate) count: u64,
    /// The entries of those that can still count, oldest first.
    pub(crate) recent: Vec<u64>,
}

/// Whose word a receipt is. Each is read apart, so that a flood of strangers hides no other.
#[derive(Clone, Copy)]
enum Pool {
    Strangers,
    Established,
    Anchors,
}

impl Pool {
    fn of(receipt: &Receipt, submitter: &Entity) -> Option<u64> {
        let pool = match receipt.observation.witness {
            _ if receipt.reversals > 0 || submitter.is_suspended() => return None,
            _ if submitter.is_anchor => Self::Anchors,
            Witness::Stranger => Self::Strangers,
            _ => Self::Established,
        };
        Some(pool as u64)
    }
}

impl Store {
    pub(crate) fn behaviour(&mut self, id: &ReceiptId) -> Result<Option<Receipt>> {
        Ok(self.records("SELECT record FROM receipts WHERE id = ?1", &[id.as_str().into()])?.pop())
    }

    pub(crate) fn behaviour_at(&mut self, entry: u64) -> Result<Receipt> {
        let found =
            self.records("SELECT record FROM receipts WHERE seq = ?1", &[entry.into()])?.pop();
        found.ok_or_else(|| Unavailable::corrupt("a behavioural receipt is missing"))
    }

    pub(crate) fn behaviour_by_reference(&mut self, reference: Digest) -> Result<Option<Receipt>> {
        Ok(self
            .records("SELECT record FROM receipts WHERE reference = ?1", &[reference.into()])?
            .pop())
    }

    pub(crate) fn add_behaviour(
        &mut self,
        receipt: &Receipt,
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

    /// It counts only while it is among the recent ones of its `dealings`.
    pub(crate) fn put_behaviour(
        &mut self,
        receipt: &Receipt,
        submitter: &Entity,
        dealings: &Dealings,
    ) -> Result<()> {
        let pool =
            Pool::of(receipt, submitter).filter(|_| dealings.recent.contains(&receipt.entry));
        self.execute(
            "UPDATE receipts SET pool = ?2, record = ?3 WHERE seq = ?1",
            &[receipt.entry.into(), pool.into(), Value::record(receipt)?],
        )
    }

    /// All that can count for `subject`, newest first.
    pub(crate) fn observations(&mut self, subject: &AgentName) -> Result<Vec<Observation>> {
        let mut receipts = Vec::new();
        for pool in [Pool::Strangers, Pool::Established, Pool::Anchors] {
            receipts.append(&mut self.window(subject, pool)?);
        }
        receipts.sort_by_key(|receipt| Reverse(receipt.entry));
        Ok(receipts.into_iter().map(|receipt| receipt.observation).collect())
    }

    /// What lies past a regular's cap takes no room in the window, so more is read in its place.
    fn window(&mut self, subject: &AgentName, pool: Pool) -> Result<Vec<Receipt>> {
        let sql = format!(
            "SELECT record, pool FROM receipts WHERE subject = ?1 AND pool = ?2 AND seq < ?3 ORDER BY seq DESC LIMIT {LOADED}"
        );
        let (mut receipts, mut counts) =
            (Vec::<Receipt>::new(), HashMap::<AgentName, usize>::new());
        loop {
            let before = receipts.last().map_or(u64::MAX, |last| last.entry);
            let rows =
                self.query(&sql, &[subject.as_str().into(), (pool as u64).into(), before.into()])?;
            for row in &rows {
                let receipt = as_it_counts(row)?;
                *counts.entry(receipt.observation.submitter.clone()).or_default() += 1;
                receipts.push(receipt);
            }
            let within_caps: usize =
                counts.values().map(|count| (*count).min(TO_REACH_THE_CAP)).sum();
            if rows.len() < LOADED || within_caps >= LOADED || matches!(pool, Pool::Strangers) {
                return Ok(receipts);
            }
        }
    }

    pub(crate) fn list_behaviour(
        &mut self,
        subject: &AgentName,
        before: u64,
        now: Timestamp,
    ) -> Result<ReceiptPage> {
        let sql = format!(
            "SELECT record FROM receipts WHERE subject = ?1 AND seq < ?2 ORDER BY seq DESC LIMIT {PAGE}"
        );
        let receipts: Vec<Receipt> =
            self.records(&sql, &[subject.as_str().into(), before.into()])?;
        Ok(ReceiptPage {
            next: receipts.get(PAGE - 1).map(|last| last.entry),
            receipts: receipts.into_iter().map(|receipt| receipt.listed(now)).collect(),
        })
    }

    pub(crate) fn dealings(
        &mut self,
        subject: &AgentName,
        submitter: &AgentName,
    ) -> Result<Dealings> {
        let sql = "SELECT record FROM dealings WHERE subject = ?1 AND submitter = ?2";
        Ok(self
            .records(sql, &[subject.as_str().into(), submitter.as_str().into()])?
            .pop()
            .unwrap_or_default())
    }

    pub(crate) fn put_dealings(
        &mut self,
        subject: &AgentName,
        submitter: &AgentName,
        dealings: &Dealings,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO dealings VALUES (?1, ?2, ?3) ON CONFLICT (subject, submitter) DO UPDATE SET record = ?3",
            &[subject.as_str().into(), submitter.as_str().into(), Value::record(dealings)?],
        )
    }

    /// For a subject that has few.
    pub(crate) fn submitters_about(&mut self, subject: &AgentName) -> Result<Vec<AgentName>> {
        self.names("SELECT submitter FROM dealings WHERE subject = ?1", subject)
    }

    pub(crate) fn subjects_of(&mut self, submitter: &AgentName) -> Result<Vec<AgentName>> {
        self.names("SELECT subject FROM dealings WHERE submitter = ?1", submitter)
    }

    pub(crate) fn add_delegated(&mut self, principal: &AgentName, receipt: &Receipt) -> Result<()> {
        self.execute(
            "INSERT INTO delegated_receipts VALUES (?1, ?2)",
            &[principal.as_str().into(), receipt.entry.into()],
        )
    }

    /// The vouched receipts about `principal`'s delegates that count, newest first.
    pub(crate) fn delegated_by(&mut self, principal: &AgentName) -> Result<Vec<Receipt>> {
        let sql = format!(
            "SELECT record, pool FROM delegated_receipts CROSS JOIN receipts
             WHERE principal = ?1 AND seq = receipt AND pool > 0 ORDER BY receipt DESC LIMIT {LOADED}"
        );
        self.query(&sql, &[principal.as_str().into()])?.iter().map(as_it_counts).collect()
    }

    fn names(&mut self, sql: &str, name: &AgentName) -> Result<Vec<AgentName>> {
        self.query(sql, &[name.as_str().into()])?.iter().map(|row| row.parsed(0)).collect()
    }
}

/// The record keeps what its submitter had earned, for when it is no longer an anchor.
fn as_it_counts(row: &Row) -> Result<Receipt> {
    let mut receipt: Receipt = row.record(0)?;
    if row.count(1)? == Pool::Anchors as u64 {
        receipt.observation.witness = Witness::Anchor;
    }
    Ok(receipt)
}
