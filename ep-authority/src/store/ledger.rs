//! The ledger's table: appending entries, reading them, and proving their inclusion.
//!
//! Each row holds an entry, its leaf hash, and the roots of the subtrees that it completes. A
//! request's entries are stored in a short form (`compact.rs`), and only the first holds its action.

use std::num::NonZeroU64;

use ep_core::base::keys::SigningKey;
use ep_core::ledger::merkle::{Head, Tree};
use ep_core::ledger::{Checkpoint, Entry, Event, Inclusion, merkle};
use ep_core::{Digest, Json, Timestamp};

use super::cache::Query;
use super::compact::{self, compact, expand};
use super::transaction::WriteKind;
use super::{Key, Result, Row, Store, Value};
use crate::Unavailable;
use crate::base::random;

/// How the first entry of a request to resolve a run begins.
const RESOLUTION: &str = r#"{"action":{"action_type":"ep.admin.resolve","#;

/// Selects what [`entry_from_row`] reads.
const SELECT_ENTRIES: &str = "SELECT seq, hashes, entry,
    (SELECT entry FROM ledger AS earlier WHERE earlier.seq = ledger.action_seq) FROM ledger";

/// The rows of the [`Frontier`], if a segment's size is a power of two, as it is outside tests.
static FRONTIER: Query = Query::new(
    "SELECT seq, hashes FROM ledger WHERE seq = ANY (ARRAY(
         SELECT newest - (newest + 1) % (1 << height)
         FROM (SELECT MAX(seq) AS newest FROM ledger) AS head, generate_series(0, 20) AS height
     )) ORDER BY seq",
);

impl Key {
    /// All that appending to the ledger reads. This is only ever prefetched, so only PostgreSQL runs it.
    pub(super) fn frontier() -> Self {
        FRONTIER.key([])
    }
}

/// The ledger, inside one transaction.
pub(crate) struct Ledger<'a> {
    store: &'a mut Store,
    segment_entries: NonZeroU64,
}

/// A cache of the rows whose hashes later appends need, as pairs of sequence number and hashes. The
/// newest row is last, and older ones may be missing.
#[derive(Clone, Default)]
pub(super) struct Frontier(Vec<(u64, Vec<u8>)>);

impl Store {
    /// A random salt. They are drawn several at a time, since each draw is a system call.
    fn salt(&mut self) -> Result<[u8; 16]> {
        if self.salts.is_empty() {
            self.salts = random::bytes::<128>()?.as_chunks().0.to_vec();
        }
        self.salts.pop().ok_or_else(super::abandoned)
    }

    pub(crate) fn ledger(&mut self, segment_entries: NonZeroU64) -> Ledger<'_> {
        Ledger { store: self, segment_entries }
    }
}

impl Ledger<'_> {
    /// How many entries there are.
    pub(crate) fn len(&mut self) -> Result<u64> {
        if self.store.cache.ledger.0.is_empty() {
            let rows = match self.store.cache.get(&Key::frontier()) {
                Some(rows) => rows.clone(),
                None => self
                    .store
                    .query("SELECT seq, hashes FROM ledger ORDER BY seq DESC LIMIT 1", &[])?,
            };
            let rows = rows.iter().map(|row| Ok((row.count(0)?, row.bytes(1)?.to_vec())));
            self.store.cache.ledger = Frontier(rows.collect::<Result<_>>()?);
        }
        Ok(self.store.cache.ledger.0.last().map_or(0, |(seq, _)| seq + 1))
    }

    /// Appends `event`, and returns its sequence number. If the segment is full, it first starts
    /// the next.
    pub(crate) fn append(&mut self, event: Event, now: Timestamp) -> Result<u64> {
        self.append_after(None, event, now)
    }

    /// [`Self::append`], for an event of the request whose action is in the entry `first_entry`.
    pub(crate) fn append_after(
        &mut self,
        first_entry: Option<u64>,
        event: Event,
        now: Timestamp,
    ) -> Result<u64> {
        let mut seq = self.len()?;
        if seq > 0 && seq % self.segment_entries == 0 {
            let previous = self.head(seq - 1)?;
            self.insert(Event::segment(&previous), None, seq, now)?;
            seq += 1;
        }
        self.insert(event, first_entry, seq, now)?;
        Ok(seq)
    }

    /// The content of entry `seq`, or `None` if it was erased. It is checked against the leaf hash.
    pub(crate) fn content(&mut self, seq: u64) -> Result<Option<Json>> {
        let row = self.store.first(&format!("{SELECT_ENTRIES} WHERE seq = ?1"), &[seq.into()])?;
        let entry = entry_from_row(&row.ok_or_else(|| missing(seq))?)?;
        if entry.text.as_ref().is_some_and(|text| merkle::leaf(text) != entry.leaf) {
            return Err(Unavailable::corrupt(format!(
                "ledger entry {seq} does not match its hash"
            )));
        }
        entry.text.as_deref().map(Json::parse).transpose().map_err(Unavailable::corrupt)
    }

    /// [`Self::content`], after checking that the entry is included under its segment's current
    /// head.
    pub(crate) fn proven_content(&mut self, seq: u64) -> Result<Option<Json>> {
        let start = self.segment_start(seq);
        let last = self.len()?.min(start + self.segment_entries.get()) - 1;
        let head = self.head(last)?;
        let leaf = self.leaf(seq)?;
        if self.tree(start, head.size).inclusion(seq - start)?.fold(leaf) != head.root {
            return Err(Unavailable::corrupt(format!(
                "ledger entry {seq} does not lead to the head"
            )));
        }
        self.content(seq)
    }

    /// The hash that the tree holds for entry `seq`.
    pub(crate) fn leaf(&mut self, seq: u64) -> Result<Digest> {
        let row = self.store.first("SELECT hashes FROM ledger WHERE seq = ?1", &[seq.into()])?;
        nth_hash(row.ok_or_else(|| missing(seq))?.bytes(0)?, 0, seq)
    }

    /// The next batch of entries from `seq` on. They are not checked against their hashes; an audit
    /// does that.
    pub(crate) fn entry_batch_from(&mut self, seq: u64) -> Result<Vec<Entry>> {
        let sql = format!("{SELECT_ENTRIES} WHERE seq >= ?1 ORDER BY seq LIMIT 32");
        self.store.query(&sql, &[seq.into()])?.iter().map(entry_from_row).collect()
    }

    /// Removes the content of entry `seq`, and keeps its hashes.
    pub(crate) fn erase(&mut self, seq: u64) -> Result<()> {
        self.store.execute(
            "UPDATE ledger SET entry = NULL, action_seq = NULL WHERE seq = ?1",
            &[seq.into()],
        )
    }

    /// Signs the head that the ledger had when entry `last` was the newest.
    pub(crate) fn checkpoint(&mut self, last: u64, log_key: &SigningKey) -> Result<Checkpoint> {
        Ok(Checkpoint::sign(self.segment_start(last), self.head(last)?, log_key))
    }

    /// The inclusion proof of entry `seq` under the head that its append produced. The proof is
    /// therefore the same at any later time.
    pub(crate) fn inclusion(&mut self, seq: u64, log_key: &SigningKey) -> Result<Inclusion> {
        let start = self.segment_start(seq);
        let leaf_index = seq % self.segment_entries;
        let path = self.tree(start, leaf_index + 1).inclusion(leaf_index)?;
        Ok(Inclusion { leaf_index, path, checkpoint: self.checkpoint(seq, log_key)? })
    }

    fn insert(
        &mut self,
        event: Event,
        first_entry: Option<u64>,
        seq: u64,
        now: Timestamp,
    ) -> Result<()> {
        self.store.index_entry(seq, event.details())?;
        let is_of_request = event.details().get("request").is_some();
        let entry = event.seal(seq, now, self.store.salt()?);
        let start = self.segment_start(seq);
        let hashes = self.tree(start, seq - start).append(entry.leaf)?;
        let subtree_leaves = (1 << hashes.len()) / 2;
        let hashes = Vec::from_iter(hashes.iter().flat_map(|hash| hash.0));

        let mut text = entry.text.unwrap_or_default();
        // The details that were indexed above lack the action, and this one names another request.
        if text.starts_with(RESOLUTION)
            && let Ok(Json::Object(whole)) = Json::parse(&text)
        {
            self.store.index_entry(seq, &whole)?;
        }
        let mut action_seq = None;
        if let (Some(_), Some(action)) = (first_entry, entry.action_range) {
            text.replace_range(action, compact::ACTION);
            action_seq = first_entry;
        }
        let text = if is_of_request { compact(text) } else { text };
        let columns =
            vec![seq.into(), Value::Bytes(hashes.clone()), Value::Text(text), action_seq.into()];
        self.store.write(
            WriteKind::Insert,
            "INSERT INTO ledger VALUES (?1, ?2, ?3, ?4)",
            columns,
        )?;
        self.store.seal_block_if_due(seq)?;

        let Frontier(rows) = &mut self.store.cache.ledger;
        // Drop the rows of earlier segments, and those inside the subtree that this entry completes.
        rows.retain(|(row, _)| *row >= start && seq - row >= subtree_leaves);
        rows.push((seq, hashes));
        Ok(())
    }

    fn head(&mut self, last: u64) -> Result<Head> {
        let start = self.segment_start(last);
        let size = last - start + 1;
        Ok(Head { size, root: self.tree(start, size).root()? })
    }

    fn segment_start(&self, seq: u64) -> u64 {
        seq - seq % self.segment_entries
    }

    /// The tree of the first `size` entries of the segment that begins at `start`.
    fn tree(&mut self, start: u64, size: u64) -> Tree<impl FnMut(u64, usize) -> Result<Digest>> {
        Tree::new(size, move |index, height| {
            let seq = start + index;
            if let Some((_, hashes)) = self.store.cache.ledger.0.iter().find(|(row, _)| *row == seq)
            {
                return nth_hash(hashes, height, seq);
            }
            let row = self
                .store
                .first("SELECT hashes FROM ledger WHERE seq = ?1", &[Value::from(seq)])?;
            nth_hash(row.ok_or_else(|| missing(seq))?.bytes(0)?, height, seq)
        })
    }
}

fn entry_from_row(row: &Row) -> Result<Entry> {
    let seq = row.count(0)?;
    let mut text = None;
    if !row.is_null(2) {
        let own = expand(row.text(2)?)?;
        text = Some(match row.is_null(3) {
            true => own.into_owned(),
            false => own.replacen(compact::ACTION, action_in(&expand(row.text(3)?)?)?, 1),
        });
    }
    Ok(Entry { seq, leaf: nth_hash(row.bytes(1)?, 0, seq)?, text, action_range: None })
}

/// The text of the action in a request's first entry. Members are sorted, so the action is the entry's
/// first member, and `requested_at` is the action's last. That finds it without parsing the arguments.
pub(super) fn action_in(entry: &str) -> Result<&str> {
    let find = || {
        let from_action = entry.strip_prefix(r#"{"action":"#)?;
        let last_member = from_action.rfind(r#","requested_at":""#)?;
        from_action.get(..=last_member + from_action.get(last_member..)?.find('}')?)
    };
    find().ok_or_else(|| Unavailable::corrupt("a request's first entry has no action"))
}

fn nth_hash(hashes: &[u8], height: usize, seq: u64) -> Result<Digest> {
    hashes.as_chunks().0.get(height).copied().map(Digest).ok_or_else(|| missing(seq))
}

fn missing(seq: u64) -> Unavailable {
    Unavailable::corrupt(format!("ledger entry {seq} is missing"))
}
