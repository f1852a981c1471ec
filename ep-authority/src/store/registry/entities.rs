use ep_core::api::ScorePoint;
use ep_core::reputation::Confidence;
use ep_core::reputation::registry::{Entity, Snapshot, search};
use ep_core::{AgentName, Digest};

use crate::store::{Result, Store, Value};

/// Evidence is at most a few hundred, and is ranked in hundredths.
const RANKS_OF_ONE_CONFIDENCE: u64 = 1_000_000;
const MAX_POINTS: usize = 1000;

/// Something that entities can share.
#[derive(Clone, Copy)]
pub(crate) struct Tie(Digest);

/// An entity that has a word.
pub(crate) struct Candidate {
    pub(crate) name: AgentName,
    pub(crate) rank: u64,
    words: String,
}

impl Tie {
    pub(crate) fn new(kind: &str, value: &str) -> Self {
        Self(Digest::of(format!("{kind}\0{value}")))
    }

    /// Names that differ only in case share this.
    pub(crate) fn of_name(name: &AgentName) -> Self {
        Self::new("name", &name.as_str().to_lowercase())
    }

    /// Two entities with one of these could be taken for each other.
    pub(crate) fn of_looks(entity: &Entity) -> impl Iterator<Item = Self> + use<> {
        let shown = Some(search::folded(&entity.display_name)).filter(|look| !look.is_empty());
        [Self::of_name(&entity.name)]
            .into_iter()
            .chain(shown.map(|look| Self::new("display_name", &look)))
    }
}

impl Candidate {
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

    pub(crate) fn entity_by_id(&mut self, id: &str) -> Result<Option<Entity>> {
        Ok(self.records("SELECT record FROM entities WHERE id = ?1", &[id.into()])?.pop())
    }

    /// Its words and ties are written again only if they, or what they are filed under, have changed.
    pub(crate) fn put_entity(&mut self, entity: &Entity) -> Result<()> {
        let filed = |entity: &Entity| {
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
        let rank = (!entity.is_suspended()).then_some(least_rank(entity.confidence()) + evidence);
        let mut columns = vec![entity.name.as_str().into(), rank.into(), Value::record(entity)?];
        if earlier.as_ref().map(filed) == Some(filed(entity)) {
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
        let removals = [
            "DELETE FROM entity_words WHERE confidence = ?1 AND word = ?2 AND entity = ?3",
            "DELETE FROM entity_ties WHERE tie = ?1 AND is_tainted = ?2 AND entity = ?3",
        ];
        earlier.iter().try_for_each(|earlier| self.file(earlier, removals))?;
        self.file(
            entity,
            [
                "INSERT INTO entity_words VALUES (?1, ?2, ?3)",
                "INSERT INTO entity_ties VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
            ],
        )
    }

    /// Up to 100 entities with `tie`, among the tainted ones or among the others.
    pub(crate) fn tied_by(&mut self, Tie(tie): Tie, is_tainted: bool) -> Result<Vec<AgentName>> {
        let sql = "SELECT entity FROM entity_ties WHERE tie = ?1 AND is_tainted = ?2 ORDER BY entity LIMIT 100";
        self.query(sql, &[tie.into(), u64::from(is_tainted).into()])?
            .iter()
            .map(|row| row.parsed(0))
            .collect()
    }

    /// How many words begin with `term`, counting no further than 64.
    pub(crate) fn commonness(&mut self, confidence: Confidence, term: &str) -> Result<u64> {
        let sql = "SELECT COUNT(*) FROM (SELECT 1 FROM entity_words WHERE confidence = ?1 AND word >= ?2 AND word < ?3 LIMIT 64) AS words";
        self.count(sql, &beginning_with(confidence, term))
    }

    /// One for each of up to `limit` words that begin with `term`.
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
        let rows = self.query(&sql, &beginning_with(confidence, term))?;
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

    /// The first `limit` of at least `confidence` that have up to two `labels`, and how many there are.
    pub(crate) fn ranked(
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

    pub(crate) fn put_score(&mut self, entity: &AgentName, snapshot: Snapshot) -> Result<()> {
        let point =
            ScorePoint { at: snapshot.at, score: snapshot.score, evidence: snapshot.evidence };
        self.execute(
            "INSERT INTO scores VALUES (?1, ?2, ?3) ON CONFLICT (entity, point) DO UPDATE SET record = ?3",
            &[entity.as_str().into(), snapshot.point.into(), Value::record(&point)?],
        )
    }

    /// The newest points, newest first.
    pub(crate) fn scores(&mut self, entity: &AgentName) -> Result<Vec<ScorePoint>> {
        let sql = format!(
            "SELECT record FROM scores WHERE entity = ?1 ORDER BY point DESC LIMIT {MAX_POINTS}"
        );
        self.records(&sql, &[entity.as_str().into()])
    }

    fn file(&mut self, entity: &Entity, [for_words, for_ties]: [&str; 2]) -> Result<()> {
        let (name, confidence) = (entity.name.as_str(), entity.confidence() as u64);
        for word in search::words_of(entity).into_iter().filter(|_| !entity.is_suspended()) {
            self.execute(
                for_words,
                &[confidence.into(), Value::Bytes(word.into_bytes()), name.into()],
            )?;
        }
        let ties = entity.ties().into_iter().map(|(kind, value)| Tie::new(kind, &value));
        ties.chain(Tie::of_looks(entity)).try_for_each(|Tie(tie)| {
            self.execute(
                for_ties,
                &[tie.into(), u64::from(entity.is_tainted()).into(), name.into()],
            )
        })
    }
}

fn least_rank(confidence: Confidence) -> u64 {
    confidence as u64 * RANKS_OF_ONE_CONFIDENCE
}

/// No byte of UTF-8 is 0xFF.
fn beginning_with(confidence: Confidence, term: &str) -> [Value; 3] {
    [
        (confidence as u64).into(),
        Value::Bytes(term.into()),
        Value::Bytes([term.as_bytes(), &[0xFF]].concat()),
    ]
}
