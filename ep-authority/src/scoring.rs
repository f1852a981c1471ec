//! Loading what the scorer needs, and keeping what it finds.

use ep_core::api::{IssueCommit, TrustDecision};
use ep_core::reputation::registry::{Entity, Receipt};
use ep_core::reputation::{
    Advice, NamedPolicy, Profile, Purpose, Record, Standing, Subject, TrustPolicy,
};
use ep_core::{AgentName, Digest};
use ep_display::registry::Describe as _;

use crate::work::Work;
use crate::{Error, Unavailable};

impl Work<'_> {
    pub(crate) fn profile(&mut self, name: &AgentName) -> Result<Profile, Unavailable> {
        Ok(Record::new(&self.store.observations(name)?, self.now).profile())
    }

    /// Stores `entity`, with its score as it now stands.
    pub(crate) fn rescore(&mut self, entity: &mut Entity) -> Result<Profile, Unavailable> {
        let profile = self.profile(&entity.name)?;
        let snapshot = entity.take_snapshot(&profile, self.now);
        self.store.put_score(&entity.name, snapshot)?;
        self.store.put_entity(entity).map(|()| profile)
    }

    /// Stores a change to `receipt`'s weight, and its effect on `subject`.
    pub(crate) fn reweigh(&mut self, receipt: &Receipt, subject: &mut Entity) -> Result<(), Error> {
        let submitter = self.entity(&receipt.observation.submitter)?;
        let dealings = self.store.dealings(&subject.name, &submitter.name)?;
        self.store.put_behaviour(receipt, &submitter, &dealings)?;
        Ok(self.rescore(subject).map(drop)?)
    }

    /// How `name` fares under a named policy. One that is not registered has an empty record.
    pub(crate) fn assess(
        &mut self,
        name: &AgentName,
        (label, policy): (String, TrustPolicy),
        purpose: Purpose<'_>,
    ) -> Result<TrustDecision, Unavailable> {
        let (found, entity, profile) = self.with_subject(name, |subject, entity| {
            (subject.assess(&policy, purpose), entity.cloned(), subject.profile().clone())
        })?;
        let appeal_path = self.appeal_path(entity.as_ref().map_or(name, |entity| &entity.name));
        let mut decision = TrustDecision::new(
            name,
            entity.as_ref().zip(Some(&profile)),
            label,
            found,
            appeal_path,
        );
        if let Some(entity) = entity {
            let disputes = Some(entity.tally.active_disputes).filter(|count| *count > 0);
            decision.warnings.extend(disputes.map(|count| {
                format!("active_disputes: {count} await a ruling, and change nothing until then")
            }));
            decision
                .warnings
                .extend(self.lineage_flags(&entity)?.iter().map(|flag| flag.text().to_string()));
        }
        Ok(decision)
    }

    pub(crate) fn standing(&mut self, name: &AgentName) -> Result<Standing, Unavailable> {
        self.with_subject(name, |subject, entity| subject.standing(entity.is_some()))
    }

    /// What the registry holds against a commit: a party that is suspended or poorly rated, or one
    /// that falls short of the policy that was named.
    pub(crate) fn objection_to_parties(
        &mut self,
        asked: &IssueCommit,
    ) -> Result<Option<TrustDecision>, Unavailable> {
        let mut named = asked.policy;
        for party in asked.counterparty_entity_id.iter().chain([&asked.entity_id]) {
            let policy = named.take().unwrap_or(NamedPolicy::Discovery);
            let mut decision = self.assess(
                party,
                (policy.to_string(), policy.policy()),
                Purpose::Evaluation(None),
            )?;
            if decision.decision == Advice::Allow
                && self.with_subject(party, |subject, _| subject.is_poor())?
            {
                decision.object(
                    Advice::Review,
                    "poor_record",
                    "established submitters rate it below neutral",
                );
            }
            if decision.decision != Advice::Allow {
                return Ok(Some(decision));
            }
        }
        Ok(None)
    }

    pub(crate) fn appeal_path(&self, name: &AgentName) -> String {
        self.settings.site.page_url("report", &[("entity", name.as_str())])
    }

    /// What opens an entity's page, where the registry is not public.
    pub(crate) fn profile_token(&self, name: &AgentName) -> Digest {
        self.shared.key.token(&["profile", name.as_str()])
    }

    fn with_subject<T>(
        &mut self,
        name: &AgentName,
        read: impl FnOnce(&Subject<'_>, Option<&Entity>) -> T,
    ) -> Result<T, Unavailable> {
        let Some(entity) = self.find_entity(name)? else {
            return Ok(read(&Subject::new(Record::new([], self.now)), None));
        };
        let observations = self.store.observations(&entity.name)?;
        Ok(read(&entity.subject(&observations, self.now), Some(&entity)))
    }
}
