//! The rows that a transaction has read, and fetching them for many operations at once.
//!
//! No other process writes during a transaction, so a cached row stays right until this transaction
//! changes it. Each method that writes to a cached table must therefore update its keys, or forget them.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use ep_core::Timestamp;
use foldhash::{HashMap, HashMapExt as _, HashSet};
use serde::de::DeserializeOwned;

use super::values::repeat_parameters;
use super::{Result, Row, Settings, Store, Value, ledger};

/// The cache is emptied when it holds more keys than this, as it would in a migration.
const MAX_KEYS: usize = 32_768;
/// The most keys in one statement.
const MAX_LIST: usize = 4096;
/// The most round trips of one prefetch: a grant's id, the grant, and its parent.
const MAX_ROUNDS: usize = 3;

/// A query whose results are cached.
pub(super) struct Query {
    sql: &'static str,
    /// If this is set, `?1` is the time that long ago, and the key's values follow it. The time is that
    /// of the first use, so a later one may also get rows that have just aged out.
    since: Option<Duration>,
    /// Whether it can be run for a list of keys. The key is then one value, which is both the last
    /// parameter, as in `IN (?1)`, and the first column.
    takes_list: bool,
    /// The keys that an operation is likely to read after it has read a row.
    leads_to: fn(&Row) -> Result<Vec<Key>>,
}

impl Query {
    pub(super) const fn new(sql: &'static str) -> Self {
        Self { sql, since: None, takes_list: false, leads_to: |_| Ok(Vec::new()) }
    }

    pub(super) const fn for_list(sql: &'static str) -> Self {
        Self { takes_list: true, ..Self::new(sql) }
    }

    pub(super) const fn since(self, age: Duration) -> Self {
        Self { since: Some(age), ..self }
    }

    pub(super) const fn leads_to(self, leads_to: fn(&Row) -> Result<Vec<Key>>) -> Self {
        Self { leads_to, ..self }
    }

    pub(super) fn key(&'static self, values: impl Into<Arc<[Value]>>) -> Key {
        Key { query: self, values: values.into() }
    }

    fn parameters<'a>(
        &self,
        now: Timestamp,
        values: impl IntoIterator<Item = &'a Value>,
    ) -> Vec<Value> {
        let time = self.since.map(|age| Value::Integer(now.millis() - age.as_millis() as i64));
        time.into_iter().chain(values.into_iter().cloned()).collect()
    }
}

/// Names some rows: a query, and the values of its parameters. Each table's file makes its own keys.
#[derive(Clone)]
pub(crate) struct Key {
    query: &'static Query,
    values: Arc<[Value]>,
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.query, other.query) && self.values == other.values
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.query, state);
        self.values.hash(state);
    }
}

/// What a transaction knows of the store.
#[derive(Default)]
pub(super) struct RowCache {
    pub(super) settings: Option<Arc<Settings>>,
    pub(super) ledger: ledger::Frontier,
    rows: HashMap<Key, Vec<Row>>,
}

impl RowCache {
    /// The part that is worth keeping for the next transaction.
    pub(super) fn without_rows(self) -> Self {
        Self { rows: HashMap::new(), ..self }
    }

    pub(super) fn copy_without_rows(&self) -> Self {
        Self { settings: self.settings.clone(), ledger: self.ledger.clone(), rows: HashMap::new() }
    }

    /// The rows of `key`, if they are cached.
    pub(super) fn get(&mut self, key: &Key) -> Option<&mut Vec<Row>> {
        self.rows.get_mut(key)
    }

    pub(super) fn set(&mut self, key: Key, rows: Vec<Row>) -> &[Row] {
        if self.rows.len() >= MAX_KEYS {
            self.rows.clear();
        }
        self.rows.entry(key).insert_entry(rows).into_mut()
    }

    pub(super) fn forget(&mut self, key: &Key) {
        self.rows.remove(key);
    }

    /// Forgets every key of `query`.
    pub(super) fn forget_all(&mut self, query: &'static Query) {
        self.rows.retain(|key, _| !std::ptr::eq(key.query, query));
    }
}

impl Store {
    /// The rows of `key`, from the cache if they are there.
    pub(super) fn rows(&mut self, key: Key) -> Result<&[Row]> {
        if self.cache.rows.contains_key(&key) {
            return Ok(self.cache.rows.get(&key).map_or(&[], Vec::as_slice));
        }
        let rows = self.fetch_one(&key)?;
        Ok(self.cache.set(key, rows))
    }

    fn fetch_one(&mut self, key: &Key) -> Result<Vec<Row>> {
        match key.query.since {
            Some(_) => self.query(key.query.sql, &key.query.parameters(self.now, &*key.values)),
            None => self.query(key.query.sql, &key.values),
        }
    }

    /// Deserializes the JSON in the last column of each row of `key`.
    pub(super) fn cached_records<T: DeserializeOwned>(&mut self, key: Key) -> Result<Vec<T>> {
        self.rows(key)?.iter().map(|row| row.record(row.0.len().saturating_sub(1))).collect()
    }

    /// Reads `keys` into the cache in one round trip, and the keys that their rows lead to in another.
    /// It does nothing for a local database.
    pub(crate) fn prefetch(&mut self, keys: impl IntoIterator<Item = Key>) -> Result<()> {
        if self.transaction.is_remote() { self.fill_cache(keys) } else { Ok(()) }
    }

    /// [`Store::prefetch`], for any database.
    pub(super) fn fill_cache(&mut self, keys: impl IntoIterator<Item = Key>) -> Result<()> {
        let mut wanted = HashSet::<Key>::from_iter(keys);
        for _ in 0..MAX_ROUNDS {
            wanted.retain(|key| !self.cache.rows.contains_key(key));
            if wanted.is_empty() {
                break;
            }
            for (key, rows) in self.fetch(std::mem::take(&mut wanted))? {
                // A damaged row is an error only for the operation that reads it.
                wanted.extend(
                    rows.iter().flat_map(|row| (key.query.leads_to)(row).unwrap_or_default()),
                );
                self.cache.set(key, rows);
            }
        }
        Ok(())
    }

    fn fetch(&mut self, keys: HashSet<Key>) -> Result<HashMap<Key, Vec<Row>>> {
        if !self.transaction.is_remote() {
            // SQLite is quickest with a statement that it has prepared before.
            return keys
                .into_iter()
                .map(|key| self.fetch_one(&key).map(|rows| (key, rows)))
                .collect();
        }
        let mut sorted = Vec::from_iter(&keys);
        sorted.sort_by_key(|key| std::ptr::from_ref(key.query));
        let share_a_statement =
            |a: &&Key, b: &&Key| a.query.takes_list && std::ptr::eq(a.query, b.query);
        let groups = sorted.chunk_by(share_a_statement).flat_map(|group| group.chunks(MAX_LIST));

        let mut statements = Vec::new();
        for group in groups {
            let [first, ..] = *group else { continue };
            let sql = match first.query.takes_list {
                true => repeat_parameters(first.query.sql, group.len()),
                false => first.query.sql.to_owned(),
            };
            let values = group.iter().flat_map(|key| &*key.values);
            statements.push((first, sql, first.query.parameters(self.now, values)));
        }
        let queries =
            statements.iter().map(|(_, sql, parameters)| (sql.as_str(), parameters.as_slice()));
        let answers = self.send(&Vec::from_iter(queries))?;

        let mut fetched = HashMap::<Key, Vec<Row>>::new();
        for ((first, ..), rows) in statements.into_iter().zip(answers) {
            for row in rows {
                let key = match row.0.first() {
                    Some(value) if first.query.takes_list => first.query.key([value.clone()]),
                    _ => first.clone(),
                };
                fetched.entry(key).or_default().push(row);
            }
        }
        for key in keys {
            fetched.entry(key).or_default();
        }
        Ok(fetched)
    }
}
