//! Queries on entities, their search words, their shared attributes and their score history.

use ep_core::api::ScorePoint;
use ep_core::reputation::Confidence;
use ep_core::reputation::registry::{Entity, Snapshot, search};
use ep_core::{AgentName, Digest};

use crate::store::{Result, Store, Value};

/// An entity's rank is its confidence level times this, plus its evidence in hundredths. Evidence
/// is at most a few hundred, so the levels do not overlap.
const RANKS_PER_CONFIDENCE: u64 = 1_000_000;
const MAX_POINTS: usize = 1000;

/// The statements to run for one search word, and for one attribute, of an entity.
struct IndexStatements {
    word: &'static str,
    attribute: &'static str,
}

const ADD_TO_INDEXES: IndexStatements = IndexStatements {
    word: "INSERT INTO entity_words VALUES (?1, ?2, ?3)",
    attribute: "INSERT INTO entity_ties VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
};
const REMOVE_FROM_INDEXES: IndexStatements = IndexStatements {
    word: "DELETE FROM entity_words WHERE confidence = ?1 AND word = ?2 AND entity = ?3",
    attribute: "DELETE FROM entity_ties WHERE tie = ?1 AND is_tainted = ?2 AND entity = ?3",
};

/// The hash of an attribute that entities can share, such as a principal, a website or a folded
/// name.
#[derive(Clone, Copy)]
pub(crate) struct AttributeKey(Digest);

/// An entity that matched one search term.
pub(crate) struct Candidate {
    pub(crate) name: AgentName,
    pub(crate) rank: u64,
    words: String,
}

impl AttributeKey {
    pub(crate) fn new(kind: &str, value: &str) -> Self {
        Self(Digest::of(format!("{kind}\0{value}")))
    }

    /// The key that names share if they differ only in case.
    pub(crate) fn of_name(name: &AgentName) -> Self {
        Self::new("name", &name.as_str().to_lowercase())
    }

    /// The keys of an entity's name and display name. Two entities that share one could be mistaken
    /// for each other.
    pub(crate) fn of_names(entity: &Entity) -> impl Iterator<Item = Self> + use<> {
        let folded = Some(search::folded(&entity.display_name)).filter(|name| !name.is_empty());
        [Self::of_name(&entity.name)]
            .into_iter()
            .chain(folded.map(|name| Self::new("display_name", &name)))
    }
}

impl Candidate {
    /// Whether every term is a prefix of one of the entity's words.
    pub(crate) fn has_all(&self, terms: &[String]) -> bool {
        terms.iter().all(|term| self.words.split(' ').any(|word| word.starts_with(term)))
    }
}

impl Store {
    pub(crate) fn has_entity(&mut self, name: &AgentName) -> Result<bool> {
        Ok(self
            .first("SELECT id FROM entities WHERE name = ?1", &[name.as_str().into()])?
            .is_some())
    }

    pub(crate) fn entity(&mut self, name: &AgentName) -> Result<Option<Entity>> {
        Ok(self
            .records("SELECT record FROM entities WHERE name = ?1", &[name.as_str().into()])?
            .pop())
    }

    /// The entity with this UUID.
    pub(crate) fn entity_by_id(&mut self, id: &str) -> Result<Option<Entity>> {
        Ok(self.records("SELECT record FROM entities WHERE id = ?1", &[id.into()])?.pop())
    }

    /// Stores `entity`. Its search words and attributes are indexed again only if a field that
    /// affects them has changed.
    pub(crate) fn put_entity(&mut self, entity: &Entity) -> Result<()> {
        let indexed_fields = |entity: &Entity| {
            (
                entity.confidence(),
                entity.status,
                entity.is_tainted(),
                entity.description.is_some(),
                entity.principal.is_some(),
            )
        };
        let earlier = self.entity(&entity.name)?;
        let evidence =
            entity.snapshot.map_or(0, |snapshot| (snapshot.evidence * 100.0).round() as u64);
        let rank = if entity.is_suspended() {
            None
        } else {
            Some(least_rank(entity.confidence()) + evidence)
        };
        let mut columns = vec![entity.name.as_str().into(), rank.into(), Value::record(entity)?];
        if earlier.as_ref().map(indexed_fields) == Some(indexed_fields(entity)) {
            return self
                .execute("UPDATE entities SET rank = ?2, record = ?3 WHERE name = ?1", &columns);
        }
        columns.extend([
            entity.id.as_str().into(),
            Value::Text(Vec::from_iter(search::words_of(entity)).join(" ")),
        ]);
        self.execute(
            "INSERT INTO entities (name, rank, record, id, words) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT (name) DO UPDATE SET rank = ?2, record = ?3, words = ?5",
            &columns,
        )?;
        if let Some(earlier) = &earlier {
            self.update_indexes(earlier, &REMOVE_FROM_INDEXES)?;
        }
        self.update_indexes(entity, &ADD_TO_INDEXES)
    }

    /// Up to 100 entities that have the attribute `key`, and are suspended or poorly rated.
    pub(crate) fn tainted_entities_with(&mut self, key: AttributeKey) -> Result<Vec<AgentName>> {
        self.entities_with(key, true)
    }

    /// Up to 100 entities that have the attribute `key`, and are neither suspended nor poorly rated.
    pub(crate) fn untainted_entities_with(&mut self, key: AttributeKey) -> Result<Vec<AgentName>> {
        self.entities_with(key, false)
    }

    fn entities_with(
        &mut self,
        AttributeKey(key): AttributeKey,
        is_tainted: bool,
    ) -> Result<Vec<AgentName>> {
        let sql = "SELECT entity FROM entity_ties WHERE tie = ?1 AND is_tainted = ?2 ORDER BY entity LIMIT 100";
        self.query(sql, &[key.into(), u64::from(is_tainted).into()])?
            .iter()
            .map(|row| row.parsed(0))
            .collect()
    }

    /// How many indexed words begin with `term` at one confidence level, counting no further than
    /// 64.
    pub(crate) fn count_words_with_prefix(
        &mut self,
        confidence: Confidence,
        term: &str,
    ) -> Result<u64> {
        let sql = "SELECT COUNT(*) FROM (SELECT 1 FROM entity_words WHERE confidence = ?1 AND word >= ?2 AND word < ?3 LIMIT 64) AS words";
        self.count(sql, &prefix_range(confidence, term))
    }

    /// The entity of each of up to `limit` indexed words that begin with `term`. An entity may
    /// appear more than once.
    pub(crate) fn candidates(
        &mut self,
        confidence: Confidence,
        term: &str,
        limit: usize,
    ) -> Result<Vec<Candidate>> {
        let sql = format!(
            "SELECT name, rank, words FROM (
                 SELECT entity FROM entity_words WHERE confidence = ?1 AND word >= ?2 AND word < ?3
                 ORDER BY word, entity LIMIT {limit}
             ) AS found CROSS JOIN entities WHERE name = entity"
        );
        let rows = self.query(&sql, &prefix_range(confidence, term))?;
        rows.iter()
            .map(|row| {
                Ok(Candidate {
                    name: row.parsed(0)?,
                    rank: row.count(1)?,
                    words: row.text(2)?.to_owned(),
                })
            })
            .collect()
    }

    /// The `limit` highest-ranked entities that have at least `confidence` and all of `labels` (at
    /// most two), and the total number of such entities.
    pub(crate) fn top_entities(
        &mut self,
        confidence: Confidence,
        labels: &[String],
        limit: u32,
    ) -> Result<(Vec<Entity>, u64)> {
        let mut parameters = vec![least_rank(confidence).into()];
        parameters.extend(labels.iter().map(|label| Value::Text(format!("%{label}%"))));
        let filters = String::from_iter(
            (2..=parameters.len()).map(|number| format!(" AND words LIKE ?{number}")),
        );
        let total = self.count(
            &format!("SELECT COUNT(*) FROM entities WHERE rank >= ?1{filters}"),
            &parameters,
        )?;
        parameters.push(u64::from(limit).into());
        let sql = format!(
            "SELECT record FROM entities WHERE rank >= ?1{filters} ORDER BY rank DESC, name LIMIT ?{}",
            parameters.len()
        );
        Ok((self.records(&sql, &parameters)?, total))
    }

    /// Stores a point of an entity's score history.
    pub(crate) fn put_score(&mut self, entity: &AgentName, snapshot: Snapshot) -> Result<()> {
        let point =
            ScorePoint { at: snapshot.at, score: snapshot.score, evidence: snapshot.evidence };
        self.execute(
            "INSERT INTO scores VALUES (?1, ?2, ?3) ON CONFLICT (entity, point) DO UPDATE SET record = ?3",
            &[entity.as_str().into(), snapshot.point.into(), Value::record(&point)?],
        )
    }

    /// The newest points of an entity's score history, newest first.
    pub(crate) fn scores(&mut self, entity: &AgentName) -> Result<Vec<ScorePoint>> {
        let sql = format!(
            "SELECT record FROM scores WHERE entity = ?1 ORDER BY point DESC LIMIT {MAX_POINTS}"
        );
        self.records(&sql, &[entity.as_str().into()])
    }

    /// Runs `statements` on each of the entity's search words and attributes. A suspended entity's
    /// words are not indexed.
    fn update_indexes(&mut self, entity: &Entity, statements: &IndexStatements) -> Result<()> {
        let name = entity.name.as_str();
        let confidence = entity.confidence() as u64;
        if !entity.is_suspended() {
            for word in search::words_of(entity) {
                let columns = [confidence.into(), Value::Bytes(word.into_bytes()), name.into()];
                self.execute(statements.word, &columns)?;
            }
        }
        let attributes =
            entity.ties().into_iter().map(|(kind, value)| AttributeKey::new(kind, &value));
        for AttributeKey(key) in attributes.chain(AttributeKey::of_names(entity)) {
            let columns = [key.into(), u64::from(entity.is_tainted()).into(), name.into()];
            self.execute(statements.attribute, &columns)?;
        }
        Ok(())
    }
}

/// The lowest rank of an entity with this confidence.
fn least_rank(confidence: Confidence) -> u64 {
    confidence as u64 * RANKS_PER_CONFIDENCE
}

/// The parameters that select the words that begin with `term`. The upper bound works because no
/// byte of UTF-8 is 0xFF.
fn prefix_range(confidence: Confidence, term: &str) -> [Value; 3] {
    [
        (confidence as u64).into(),
        Value::Bytes(term.into()),
        Value::Bytes([term.as_bytes(), &[0xFF]].concat()),
    ]
}
