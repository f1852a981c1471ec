use std::num::NonZeroU64;

use ep_core::keys::SigningKey;
use ep_core::ledger::{Checkpoint, Entry, Event, Inclusion};
use ep_core::merkle::{self, Head, Tree};
use ep_core::{Digest, Timestamp};

use super::{Result, Store, Value};
use crate::{Unavailable, random};

/// The ledger, inside one transaction.
pub(crate) struct Ledger<'s, 'a> {
    store: &'s mut Store<'a>,
    segment_entries: NonZeroU64,
}

impl<'a> Store<'a> {
    pub(crate) fn ledger(&mut self, segment_entries: NonZeroU64) -> Ledger<'_, 'a> {
        Ledger { store: self, segment_entries }
    }
}

impl Ledger<'_, '_> {
    /// How many entries there are.
    pub(crate) fn len(&mut self) -> Result<u64> {
        let last = self.store.first("SELECT seq FROM ledger ORDER BY seq DESC LIMIT 1", &[])?;
        last.map_or(Ok(0), |row| Ok(row.count(0)? + 1))
    }

    /// Returns the new entry's place. If the segment is full, the next is begun first.
    pub(crate) fn append(&mut self, event: Event, now: Timestamp) -> Result<u64> {
        let mut seq = self.len()?;
        if seq > 0 && seq % self.segment_entries == 0 {
            let previous = self.head(seq - 1)?;
            self.insert(Event::segment(&previous), seq, now)?;
            seq += 1;
        }
        self.insert(event, seq, now).map(|()| seq)
    }

    /// Entry `seq`, which must still match the hash that the tree holds for it.
    pub(crate) fn entry(&mut self, seq: u64) -> Result<Entry> {
        let entry = self.stored_entry(seq)?;
        if merkle::leaf(&entry.text) != entry.leaf {
            return Err(Unavailable::corrupt(format!(
                "ledger entry {seq} does not match its hash"
            )));
        }
        Ok(entry)
    }

    /// Entry `seq` as it is stored, for an audit to judge.
    pub(crate) fn stored_entry(&mut self, seq: u64) -> Result<Entry> {
        let row =
            self.store.first("SELECT hashes, entry FROM ledger WHERE seq = ?1", &[seq.into()])?;
        let row = row.ok_or_else(|| missing(seq))?;
        Ok(Entry { seq, leaf: nth_hash(row.bytes(0)?, 0, seq)?, text: row.text(1)?.to_owned() })
    }

    /// The signed head as it stood when entry `last` was the newest.
    pub(crate) fn checkpoint(&mut self, last: u64, log_key: &SigningKey) -> Result<Checkpoint> {
        Ok(Checkpoint::sign(self.segment_start(last), self.head(last)?, log_key))
    }

    /// Proves entry `seq` under the head that it made, so the proof is the same at any later time.
    pub(crate) fn inclusion(&mut self, seq: u64, log_key: &SigningKey) -> Result<Inclusion> {
        let (start, leaf_index) = (self.segment_start(seq), seq % self.segment_entries);
        let path = self.tree(start, leaf_index + 1).inclusion(leaf_index)?;
        Ok(Inclusion { leaf_index, path, checkpoint: self.checkpoint(seq, log_key)? })
    }

    fn insert(&mut self, event: Event, seq: u64, now: Timestamp) -> Result<()> {
        let entry = event.seal(seq, now, random::bytes()?);
        let start = self.segment_start(seq);
        let hashes = self.tree(start, seq - start).append(entry.leaf)?;
        let hashes = Value::Bytes(hashes.iter().flat_map(|hash| hash.0).collect());
        self.store.execute(
            "INSERT INTO ledger VALUES (?1, ?2, ?3)",
            &[seq.into(), hashes, Value::Text(entry.text)],
        )
    }

    fn head(&mut self, last: u64) -> Result<Head> {
        let start = self.segment_start(last);
        let size = last - start + 1;
        Ok(Head { size, root: self.tree(start, size).root()? })
    }

    fn segment_start(&self, seq: u64) -> u64 {
        seq - seq % self.segment_entries
    }

    fn tree(&mut self, start: u64, size: u64) -> Tree<impl FnMut(u64, usize) -> Result<Digest>> {
        Tree::new(size, move |index, height| {
            let seq = start + index;
            let row = self
                .store
                .first("SELECT hashes FROM ledger WHERE seq = ?1", &[Value::from(seq)])?;
            nth_hash(row.ok_or_else(|| missing(seq))?.bytes(0)?, height, seq)
        })
    }
}

fn nth_hash(hashes: &[u8], height: usize, seq: u64) -> Result<Digest> {
    hashes.as_chunks().0.get(height).copied().map(Digest).ok_or_else(|| missing(seq))
}

fn missing(seq: u64) -> Unavailable {
    Unavailable::corrupt(format!("ledger entry {seq} is missing"))
}
