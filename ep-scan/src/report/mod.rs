//! What a scan says: as data, as a table, and as Markdown.

mod markdown;
mod table;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ep_core::consequence::{Consequence, Inquiry, Map, MappedAction, Severity};
use ep_core::{ActionName, InputError};
use serde::{Deserialize, Serialize};

use crate::{Discovery, Skipped};

/// Its JSON is what a later scan takes as its [`Baseline`].
#[derive(Debug, Serialize)]
pub struct Report {
    example: bool,
    summary: Summary,
    /// By falling severity, and then by id.
    protected: Vec<Finding>,
    unprotected: Vec<Finding>,
    /// The servers whose tools are not known.
    unlisted: Vec<String>,
    /// Those whose listing is not the one that the map or the baseline had.
    changed: Vec<String>,
    digests: BTreeMap<String, String>,
    /// The agents that were taken to reach every tool.
    assumed: Vec<String>,
    skipped: Vec<Skipped>,
    warnings: Vec<String>,
    /// With a baseline, `protected` has only what is new or worse, and this counts the rest.
    unchanged: Option<usize>,
    /// With a baseline, the actions whose `override` is new or has changed.
    overrides: Vec<ActionName>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    agents: usize,
    tools: usize,
    actions: usize,
    consequences: usize,
    external_systems: usize,
    by_severity: BTreeMap<Severity, usize>,
    protected: usize,
    irreversible: usize,
}

#[derive(Debug, Serialize, Deserialize)]
struct Finding {
    id: ActionName,
    consequence: Consequence,
    severity: Severity,
    reversible: bool,
    rule: String,
    overridden: bool,
    /// Whether the gate sits on every way to it.
    gated: bool,
    source: Option<String>,
    tools: Vec<String>,
    paths: usize,
}

/// An earlier scan.
#[derive(Debug, Deserialize)]
pub struct Baseline {
    protected: Vec<Finding>,
    unprotected: Vec<Finding>,
    skipped: Vec<Skipped>,
    digests: BTreeMap<String, String>,
    unchanged: Option<usize>,
}

impl Report {
    /// `map` is what `found` and `declared` make together.
    pub fn new(map: &Map, declared: Option<&Map>, found: &Discovery) -> Self {
        let mut all = Vec::from_iter(map.actions().iter().map(|action| Finding::of(action, map)));
        all.sort_by(|one, other| {
            (Reverse(one.severity), &one.id).cmp(&(Reverse(other.severity), &other.id))
        });
        let count =
            |counts: &dyn Fn(&Finding) -> bool| all.iter().filter(|each| counts(each)).count();
        let severities = [Severity::Critical, Severity::High, Severity::Medium, Severity::Low];
        let summary = Summary {
            agents: map.agents().len(),
            tools: map.tools().len(),
            actions: all.len(),
            consequences: BTreeSet::from_iter(all.iter().map(|each| each.consequence)).len(),
            external_systems: map.tools().iter().filter(|tool| tool.is_external()).count(),
            by_severity: severities
                .into_iter()
                .map(|severity| (severity, count(&|each| each.severity == severity)))
                .collect(),
            protected: count(&|each| each.severity.is_protected()),
            irreversible: count(&|each| !each.reversible),
        };
        let (protected, unprotected) =
            all.into_iter().partition(|each| each.severity.is_protected());
        let mut report = Self {
            example: map.is_example(),
            summary,
            protected,
            unprotected,
            unlisted: map
                .tools()
                .iter()
                .filter(|tool| tool.listed == Some(false))
                .map(|tool| tool.id.to_string())
                .collect(),
            changed: Vec::new(),
            digests: digests_of(map),
            assumed: found
                .assumed(|id| declared.is_some_and(|map| map.agent(id).is_some()))
                .cloned()
                .collect(),
            skipped: found.skipped.clone(),
            warnings: map.warnings().to_vec(),
            unchanged: None,
            overrides: Vec::new(),
        };
        report.note_changes_since(&declared.map(digests_of).unwrap_or_default());
        report
    }

    /// Leaves out each finding that `baseline` has, unless it has got worse, has lost its gate or can be
    /// reached in more ways.
    pub fn since(&mut self, baseline: &Baseline) {
        let earlier = baseline.protected.iter().chain(&baseline.unprotected);
        let (known, before) =
            (BTreeMap::from_iter(earlier.map(|each| (&each.id, each))), self.protected.len());
        let overridden = self.protected.iter().chain(&self.unprotected).filter(|now| {
            now.overridden
                && known
                    .get(&now.id)
                    .is_none_or(|then| !then.overridden || now.severity < then.severity)
        });
        self.overrides = overridden.map(|each| each.id.clone()).collect();

        let mut unseen = BTreeMap::<&str, usize>::new();
        for each in baseline.skipped.iter().filter(|each| each.may_hide_tools) {
            *unseen.entry(&each.file).or_default() += 1;
        }
        self.skipped.retain(|each| match unseen.get_mut(&*each.file) {
            Some(known @ 1..) if each.may_hide_tools => {
                *known -= 1;
                false
            }
            _ => true,
        });
        self.protected.retain(|now| {
            known.get(&now.id).is_none_or(|then| {
                now.severity > then.severity
                    || then.reversible && !now.reversible
                    || then.gated && !now.gated
                    || now.paths > then.paths
            })
        });
        self.unchanged = Some(before - self.protected.len());
        self.note_changes_since(&baseline.digests);
    }

    /// The severity of its worst finding. A changed server, a new override and what may hide tools are `HIGH`.
    pub fn worst(&self) -> Option<Severity> {
        let is_in_doubt = !self.changed.is_empty()
            || !self.overrides.is_empty()
            || self.skipped.iter().any(|each| each.may_hide_tools);
        let reads = self.unprotected.iter().filter(|_| self.unchanged.is_none());
        self.protected
            .iter()
            .chain(reads)
            .map(|each| each.severity)
            .chain(is_in_doubt.then_some(Severity::High))
            .max()
    }

    /// Its most severe protected action.
    pub fn worst_action(&self) -> Option<&ActionName> {
        self.protected.first().map(|each| &each.id)
    }

    fn note_changes_since(&mut self, earlier: &BTreeMap<String, String>) {
        let changed = self
            .digests
            .iter()
            .filter(|(tool, now)| earlier.get(*tool).is_some_and(|then| then != *now));
        self.changed =
            BTreeSet::from_iter(changed.map(|(tool, _)| tool).chain(&self.changed).cloned())
                .into_iter()
                .collect();
    }

    fn headline(&self) -> String {
        let Summary { agents, tools, actions, protected, irreversible, .. } = self.summary;
        let count = |number, noun| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
        let made_up = if self.example { "MADE-UP EXAMPLE. " } else { "" };
        let since = self
            .unchanged
            .map(|_| format!(" New or worse since the baseline: {}.", self.protected.len()))
            .unwrap_or_default();
        format!(
            "{made_up}{}, {} and {}. Worth guarding: {protected}. Cannot be undone: {irreversible}.{since}",
            count(agents, "agent"),
            count(tools, "tool"),
            count(actions, "action")
        )
    }

    /// What the reader must know beside the findings. `name` keeps others' text from being markup.
    fn notes(&self, name: fn(&str) -> String) -> Vec<String> {
        let each = |names: &[String], words: &str| {
            Vec::from_iter(names.iter().map(|each| format!("{} {words}", name(each))))
        };
        let overridden =
            self.protected.iter().chain(&self.unprotected).filter(|each| each.overridden);
        [
            each(&self.changed, "has CHANGED its tools since they were last listed."),
            each(
                &self.unlisted,
                "has not been listed, so it may do anything. Use --connect or --tools.",
            ),
            overridden
                .map(|each| {
                    format!(
                        "{} is {} only because it is {}{}",
                        name(each.id.as_str()),
                        each.severity,
                        if self.overrides.contains(&each.id) { "NEWLY " } else { "" },
                        name(&each.rule)
                    )
                })
                .collect(),
            each(&self.assumed, "is assumed to reach every tool."),
            self.skipped
                .iter()
                .map(|each| format!("{} was skipped: {}.", name(&each.file), each.reason))
                .collect(),
            self.warnings.iter().map(|warning| name(warning)).collect(),
        ]
        .concat()
    }
}

impl Finding {
    fn of(action: &MappedAction, map: &Map) -> Self {
        let (preview, tools) =
            (map.preview(&Inquiry::of(&action.id)), Vec::from_iter(map.tools_of(&action.id)));
        Self {
            id: preview.action,
            consequence: preview.consequence,
            severity: preview.severity,
            reversible: preview.reversible,
            rule: preview.rule,
            overridden: action.r#override.is_some(),
            gated: action.gated || !tools.is_empty() && tools.iter().all(|tool| tool.gated),
            source: action.source.clone(),
            tools: tools.iter().map(|tool| tool.id.to_string()).collect(),
            paths: preview.routes_that_can_reach_it,
        }
    }
}

impl Baseline {
    /// Reads what `ep map scan --json` printed.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let read: Self = serde_json::from_str(text).map_err(|error| {
            InputError::new(error).within("it is not what `ep map scan --json` printed")
        })?;
        read.unchanged.map_or(Ok(read), |_| {
            Err(InputError::new("it was itself made with a baseline, and so is not whole"))
        })
    }
}

fn digests_of(map: &Map) -> BTreeMap<String, String> {
    map.tools()
        .iter()
        .filter_map(|tool| Some((tool.id.to_string(), tool.digest.clone()?)))
        .collect()
}

fn yes_or_no(holds: bool) -> &'static str {
    if holds { "yes" } else { "no" }
}
