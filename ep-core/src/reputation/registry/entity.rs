//! A registered entity, with the running counts that save reading its whole history.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::invalid;
use crate::base::Problem;
use crate::base::json::Exact;
use crate::base::keys::PublicKey;
use crate::reputation::registry::messages::{
    EntityName, EntityStatus, EntitySummary, EntityType, ListedEntity, RegisterEntity,
};
use crate::reputation::{
    Confidence, NamedPolicy, Observation, Profile, RatedEntity, SoftwareFacts, SubmitterStatus,
    TrackRecord,
};
use crate::{AgentName, Digest, Json, ReceiptId, Timestamp};

const RESERVED: [&str; 7] =
    ["admin", "local", "operator", "root", "service", "superuser", "system"];
const MAX_CAPABILITIES: usize = 50;
const MAX_STATUS_RECORDS: usize = 10;
const MAX_RECEIPTS_AN_HOUR: u32 = 10_000;
const DAY: Duration = Duration::from_hours(24);

/// An entity in the registry. Its serde form is the stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "most are members of `RegisterEntity`")]
pub struct Entity {
    pub id: String,
    pub name: AgentName,
    pub display_name: String,
    pub entity_type: EntityType,
    /// Absent for an agent that the gate has seen, but that has not described itself.
    pub description: Option<String>,
    pub category: Option<String>,
    pub capabilities: Vec<String>,
    pub details: Option<Exact>,
    pub public_key: Option<PublicKey>,
    pub declared: SoftwareFacts,
    pub attested: SoftwareFacts,
    pub status: EntityStatus,
    /// The newest suspensions and reinstatements, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub status_records: Vec<StatusRecord>,
    pub is_anchor: bool,
    /// The entity that registered this one, and so received its key.
    pub registrant: Option<AgentName>,
    /// Whether it was registered by a caller that had no key for the gate.
    pub is_from_outside: bool,
    pub principal: Option<AgentName>,
    pub created_at: Timestamp,
    pub tally: EntityCounts,
    pub snapshot: Option<Snapshot>,
    /// The rate limit on its submissions: when the current hour began, and the number of receipts
    /// since.
    #[serde(rename = "pace")]
    submission_window: Option<(Timestamp, u32)>,
}

/// A change of an entity's status.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct StatusRecord {
    /// The status from then on.
    pub status: EntityStatus,
    /// When it changed.
    pub at: Timestamp,
    /// The ledger entry that holds the reason. That is the only copy, so erasing it is enough.
    pub entry: u64,
}

/// All-time counts of the receipts and disputes about one entity.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is a count")]
pub struct EntityCounts {
    pub receipts: u64,
    pub submitters: u64,
    /// The newest receipt and its hash, to which the next one links.
    pub newest: Option<(ReceiptId, Digest)>,
    pub disputes: u64,
    pub active_disputes: u64,
    pub active_disputes_by_anchors: u64,
    pub reversals: u64,
}

/// A cached profile, for listings. Evidence only falls with time, so the cached evidence is an
/// upper bound.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is a member of `Profile`")]
pub struct Snapshot {
    pub at: Timestamp,
    pub score: f64,
    pub evidence: f64,
    pub confidence: Confidence,
    pub submitters: u64,
    pub is_poor: bool,
    /// When the entity's first snapshot was taken.
    since: Timestamp,
    /// The time of the point in the score history that this snapshot updates.
    pub point: Timestamp,
}

impl Entity {
    /// Creates the entity for an agent that the gate sees for the first time.
    pub fn agent(name: AgentName, random: [u8; 16], now: Timestamp) -> Self {
        Self {
            id: uuid::Builder::from_random_bytes(random).into_uuid().to_string(),
            display_name: name.to_string(),
            name,
            entity_type: EntityType::Agent,
            description: None,
            category: None,
            capabilities: Vec::new(),
            details: None,
            public_key: None,
            declared: SoftwareFacts::default(),
            attested: SoftwareFacts::default(),
            status: EntityStatus::Active,
            status_records: Vec::new(),
            is_anchor: false,
            registrant: None,
            is_from_outside: false,
            principal: None,
            created_at: now,
            tally: EntityCounts::default(),
            snapshot: None,
            submission_window: None,
        }
    }

    /// Checks that `name` may be registered. The gate's own agents can have names that fail this
    /// check.
    pub fn require_registrable(name: &AgentName) -> Result<(), Problem> {
        let text = name.as_str();
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.:@/-".contains(&byte);
        let lower = text.to_ascii_lowercase();
        if RESERVED.contains(&lower.as_str())
            || lower.starts_with("ep:")
            || uuid::Uuid::try_parse(text).is_ok()
        {
            return Err(Problem::new(
                400,
                "reserved_entity_id",
                format!("entity_id: {name} is reserved"),
            ));
        }
        let is_well_formed = (3..=128).contains(&text.len())
            && text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.bytes().all(is_allowed);
        if !is_well_formed {
            return Err(invalid(
                "entity_id",
                "it is 3 to 128 ASCII letters, digits and `_.:@/-`, from a letter or a digit",
            ));
        }
        Ok(())
    }

    /// Replaces the entity's description of itself with the one in `request`.
    pub fn describe(&mut self, request: &RegisterEntity) -> Result<(), Problem> {
        let capabilities = request.capabilities.as_deref().unwrap_or_default();
        if capabilities.len() > MAX_CAPABILITIES {
            return Err(invalid("capabilities", format!("there are at most {MAX_CAPABILITIES}")));
        }
        if request.public_key.as_ref().is_some_and(|key| key.to_raw_base64().is_none()) {
            return Err(invalid("public_key", "it must be an Ed25519 key"));
        }
        let own_fields =
            ["capabilities", "category", "description", "display_name", "entity_id", "entity_type"];
        let whole = Json::from_serialize(request).unwrap_or(Json::Null).without(&own_fields);
        let details = whole.members();
        let details = details
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name, value.clone()));
        self.details = Some(Exact(Json::Object(details.collect())));
        self.display_name = request.display_name.as_str().to_owned();
        self.entity_type = request.entity_type;
        self.description = Some(request.description.as_str().to_owned());
        self.category = request.category.as_ref().map(|category| category.as_str().to_owned());
        self.capabilities = capabilities.iter().map(|each| each.as_str().to_owned()).collect();
        self.public_key.clone_from(&request.public_key);
        self.declared =
            SoftwareFacts::permissions_in("software_meta", request.software_meta.as_ref())?;
        Ok(())
    }

    /// Erases the entity's description of itself. Its name, key and track record stay.
    pub fn erase(&mut self) {
        self.display_name = self.name.to_string();
        self.description = None;
        self.category = None;
        self.details = None;
        self.capabilities.clear();
    }

    /// Suspends or reinstates the entity. Reinstating an active one leaves no record.
    pub fn set_status(&mut self, change: StatusRecord) {
        if self.is_suspended() || change.status == EntityStatus::Suspended {
            self.status_records.insert(0, change);
            self.status_records.truncate(MAX_STATUS_RECORDS);
        }
        self.status = change.status;
    }

    /// Whether the operator has suspended the entity.
    pub fn is_suspended(&self) -> bool {
        self.status == EntityStatus::Suspended
    }

    /// Whether the entity is suspended or poorly rated, and so would gain from a new name.
    pub fn is_tainted(&self) -> bool {
        self.is_suspended() || self.snapshot.is_some_and(|snapshot| snapshot.is_poor)
    }

    /// The values that can link this entity to others, each with the code of its
    /// [flag](crate::reputation::registry::messages::LineageFlag).
    pub fn ties(&self) -> Vec<(&'static str, String)> {
        let website = self
            .details
            .as_ref()
            .and_then(|details| details.0.get("website_url").as_parsed::<url::Url>());
        let website = website.and_then(|url| {
            Some(format!(
                "{}{}",
                url.host_str()?.trim_start_matches("www."),
                url.path().trim_end_matches('/')
            ))
        });
        let ties = [
            ("same_principal", self.principal.as_ref().map(ToString::to_string)),
            ("same_registrant", Some(self.name.to_string())),
            ("same_registrant", self.registrant.as_ref().map(ToString::to_string)),
            ("same_key", self.public_key.as_ref().map(PublicKey::id)),
            ("same_website", website),
        ];
        ties.into_iter().filter_map(|(code, value)| Some((code, value?))).collect()
    }

    /// Whether `principal` controls the entity. If no principal is recorded, the entity itself and
    /// its registrant do.
    pub fn is_controlled_by(&self, principal: &AgentName) -> bool {
        match &self.principal {
            Some(own) => own == principal,
            None => self.name == *principal || self.registrant.as_ref() == Some(principal),
        }
    }

    /// The status that a submitter earns by its own `profile`, ignoring whether it is an anchor.
    pub fn earned_status(profile: &Profile) -> SubmitterStatus {
        if profile.confidence.is_established() {
            SubmitterStatus::Established(profile.score)
        } else {
            SubmitterStatus::Unestablished
        }
    }

    /// Counts one submission against the hourly limit. The limit is per submitter, so nobody else
    /// can use it up.
    pub fn count_submission(&mut self, now: Timestamp) -> Result<(), Problem> {
        let hour = Duration::from_hours(1);
        let (began, count) = self
            .submission_window
            .filter(|(began, _)| now.since(*began) < hour)
            .unwrap_or((now, 0));
        if count >= MAX_RECEIPTS_AN_HOUR {
            let detail =
                format!("one entity submits at most {MAX_RECEIPTS_AN_HOUR} receipts an hour");
            return Err(Problem::new(429, "rate_limited", detail).until((began + hour).since(now)));
        }
        self.submission_window = Some((began, count + 1));
        Ok(())
    }

    /// Gathers everything that a trust decision depends on. `observations` must be ordered newest
    /// first.
    pub fn rated<'a>(&self, observations: &'a [Observation], now: Timestamp) -> RatedEntity<'a> {
        let mut subject = RatedEntity::new(TrackRecord::new(observations, now));
        subject.is_suspended = self.is_suspended();
        subject.attested = self.attested;
        subject.declared = self.declared;
        subject.disputes_by_anchors = self.tally.active_disputes_by_anchors;
        subject
    }

    /// Caches `profile`. A new point in the score history starts after a hundredth of the history's
    /// length, or after a day if that is sooner.
    pub fn take_snapshot(&mut self, profile: &Profile, now: Timestamp) -> Snapshot {
        let (since, point) = self.snapshot.map_or((now, now), |last| (last.since, last.point));
        let is_due = now.since(point) >= (now.since(since) / 100).min(DAY);
        *self.snapshot.insert(Snapshot {
            at: now,
            score: profile.score,
            evidence: profile.evidence,
            confidence: profile.confidence,
            submitters: profile.submitters as u64,
            is_poor: profile.is_poor,
            since,
            point: if is_due { now } else { point },
        })
    }

    /// Whether the snapshot is a day old, so that the entity must be scored again before it is
    /// listed.
    pub fn is_stale(&self, now: Timestamp) -> bool {
        self.snapshot.is_some_and(|snapshot| now.since(snapshot.at) >= DAY)
    }

    /// The confidence in the latest snapshot.
    pub fn confidence(&self) -> Confidence {
        self.snapshot.map(|snapshot| snapshot.confidence).unwrap_or_default()
    }

    /// The entity's id and display name.
    pub fn names(&self) -> EntityName {
        EntityName { entity_id: self.name.clone(), display_name: self.display_name.clone() }
    }

    /// A short summary of the entity.
    pub fn summary(&self) -> EntitySummary {
        EntitySummary {
            id: Some(self.id.clone()),
            entity_id: self.name.clone(),
            display_name: self.display_name.clone(),
            entity_type: self.entity_type,
            status: Some(self.status),
            confidence: Some(self.confidence()),
            created_at: self.created_at,
        }
    }

    /// The entity's row in a search result or a leaderboard.
    pub fn listed(self, rank: Option<u32>) -> ListedEntity {
        let snapshot = self.snapshot;
        let confidence = self.confidence();
        ListedEntity {
            rank,
            entity_id: self.name,
            display_name: self.display_name,
            entity_type: self.entity_type,
            description: self.description,
            category: self.category,
            capabilities: self.capabilities,
            score: Some(snapshot.map_or(Profile::NEUTRAL, |snapshot| snapshot.score)),
            confidence,
            effective_evidence: snapshot.map_or(0.0, |snapshot| snapshot.evidence),
            established: confidence.is_established(),
            unique_submitters: Some(snapshot.map_or(0, |snapshot| snapshot.submitters)),
            total_receipts: Some(self.tally.receipts),
        }
    }
}

impl EntityType {
    /// The policy for software of this type, if there is one.
    pub fn software_policy(self) -> Option<NamedPolicy> {
        match self {
            Self::GithubApp => Some(NamedPolicy::GithubPrivateRepoSafeV1),
            Self::NpmPackage => Some(NamedPolicy::NpmBuildtimeSafeV1),
            Self::ChromeExtension => Some(NamedPolicy::BrowserExtensionSafeV1),
            Self::McpServer => Some(NamedPolicy::McpServerSafeV1),
            _ => None,
        }
    }
}
