//! Replay: recording the events that frameworks report, and reading a run back from the ledger.

pub mod framework_events;

use std::collections::BTreeSet;

use ep_core::api::{Count, GetReplay, Observe, Permission};
use ep_core::base::json::Exact;
use ep_core::consequence::{Annotations, PreviewRequest, classify};
use ep_core::gate::replay::{Replay, RunEventKind};
use ep_core::ledger::EventKind;
use ep_core::{InputError, Json, RequestId, object};

use crate::caller::Permitted;
use crate::gate::evidence::history_of;
use crate::gate::read::MAX_HISTORY;
use crate::replay::framework_events::Observation;
use crate::store::Key;
use crate::trust::assess::consequence_map;
use crate::txn::{Txn, no_such_request};
use crate::{Error, Perform, Unavailable};

/// The most requests that are included in the replay of an observed run.
const MAX_REQUESTS_PER_RUN: usize = 100;

impl Perform for Observe {
    fn perform(self, caller: &Permitted) -> Result<Count, Error> {
        if self.events.len() > Self::MAX_EVENTS {
            return Err(
                InputError::new(format!("events: at most {} at a time", Self::MAX_EVENTS)).into()
            );
        }
        let mut observed = Vec::new();
        for (index, Exact(event)) in self.events.iter().enumerate() {
            let observation = Observation::read(self.framework, event)
                .map_err(|error| error.within(format_args!("events[{index}]")))?;
            observed.extend(observation);
        }
        caller.write(move |txn, caller| {
            let agent = caller.agent()?;
            let mut count = 0;
            // A run that is named after a request must be one of the caller's own.
            if let Ok(id) = self.run.as_str().parse() {
                caller.load_own_state(txn, &id)?;
            }
            for observation in observed {
                let consequence = consequence_of(txn, &observation)?;
                for Observation { event, subject, detail } in
                    [observation].into_iter().chain(consequence)
                {
                    let details = object! {
                        "agent": agent,
                        "detail": detail,
                        "event": event.to_string(),
                        "framework": self.framework.to_string(),
                        "run": &self.run,
                        "subject": subject,
                    };
                    let entry = txn.record(EventKind::Observed, details)?;
                    txn.store.add_observation(entry, &self.run, agent)?;
                    count += 1;
                }
            }
            Ok(Count { count })
        })
    }
}

impl Perform for GetReplay {
    fn perform(self, caller: &Permitted) -> Result<Replay, Error> {
        let (run, observed, requests) = caller.write(move |txn, caller| {
            let run = match &self.run {
                Some(run) => run.to_string(),
                None => txn.store.newest_request()?.ok_or_else(no_such_request)?.to_string(),
            };
            let only_agent =
                if caller.holds(Permission::Audit) { None } else { Some(caller.agent()?) };
            let observed = txn.store.observations_in_run(&run, only_agent, Replay::MAX_ENTRIES)?;
            let mut requests = Vec::from_iter(run.parse::<RequestId>());
            if requests.is_empty() {
                // Include the requests that the agent made between the run's first and last events.

                let ((first, agent), (last, _)) =
                    observed.first().zip(observed.last()).ok_or_else(no_such_request)?;
                requests =
                    txn.store.requests_between(agent, *first, *last, MAX_REQUESTS_PER_RUN)?;
            }

            txn.store.prefetch(requests.iter().map(Key::request))?;
            let load = |id| caller.load_accessible_state(Permission::Audit, txn, id);
            Ok((run, observed, requests.iter().map(load).collect::<Result<Vec<_>, _>>()?))
        })?;
        caller.long_read(|txn| {
            let mut seqs = BTreeSet::from_iter(observed.iter().map(|(seq, _)| *seq));
            for request in &requests {
                let history = history_of(txn, request, MAX_HISTORY)?;
                seqs.extend(history.iter().filter_map(|entry| entry.get("seq").as_u64()));
            }
            let mut entries: Vec<Json> = Vec::new();
            for seq in seqs {
                entries.extend(txn.ledger().proven_content(seq)?);
            }
            Ok(Replay::of(&run, &entries))
        })
    }
}

/// For a proposed action, an observation of what it could cause. Uses the map of consequences if
/// there is one, and otherwise classifies the action by its name.
fn consequence_of(
    txn: &mut Txn<'_>,
    proposed: &Observation,
) -> Result<Option<Observation>, Unavailable> {
    if proposed.event != RunEventKind::ActionProposed {
        return Ok(None);
    }
    let Ok(action) = proposed.subject.parse() else { return Ok(None) };
    let (class, severity) =
        match consequence_map(txn)?.map(|map| map.preview(&PreviewRequest::of(&action))) {
            Some(preview) => (preview.consequence, preview.severity),
            None => {
                let found = classify(action.as_str(), &Annotations::default());
                (found.consequence, found.severity)
            }
        };
    let detail = object! { "class": class.to_string(), "severity": severity.to_string() };
    Ok(Some(Observation {
        event: RunEventKind::ConsequenceDetected,
        subject: proposed.subject.clone(),
        detail,
    }))
}
