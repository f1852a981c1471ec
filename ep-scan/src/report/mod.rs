//! The scan report: its data, its comparison with a baseline, and the text shared by its formats.

mod markdown;
mod table;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ep_core::consequence::{Consequence, Map, MappedAction, PreviewRequest, Severity};
use ep_core::{ActionName, InputError};
use serde::{Deserialize, Serialize};

use crate::{Discovery, Skipped};

/// The findings of a scan. Its JSON can be given to a later scan as a [`Baseline`].
#[derive(Debug, Serialize)]
pub struct ScanReport {
    example: bool,
    summary: Summary,
    /// The actions worth guarding, most severe first and then by id.
    protected: Vec<Finding>,
    /// The other actions, whose severity is too low to need guarding. Neither name says whether an
    /// action is guarded yet.
    unprotected: Vec<Finding>,
    /// The MCP servers whose tools are unknown.
    unlisted: Vec<String>,
    /// The MCP servers whose listing differs from the one in the existing map or the baseline.
    changed: Vec<String>,
    /// The digest of each listed server's tools.
    digests: BTreeMap<String, String>,
    /// The agents that are assumed to reach every tool.
    assumed: Vec<String>,
    skipped: Vec<Skipped>,
    warnings: Vec<String>,
    /// With a baseline, the number of findings left out of `protected` for being neither new nor
    /// worse.
    unchanged: Option<usize>,
    /// With a baseline, the actions whose `override` is new or gives a lower severity than before.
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
    /// Whether every path to the action goes through the gate.
    gated: bool,
    source: Option<String>,
    tools: Vec<String>,
    paths: usize,
}

/// An earlier scan's report, against which new findings are compared.
#[derive(Debug, Deserialize)]
pub struct Baseline {
    protected: Vec<Finding>,
    unprotected: Vec<Finding>,
    skipped: Vec<Skipped>,
    digests: BTreeMap<String, String>,
    unchanged: Option<usize>,
}

impl ScanReport {
    /// Builds the report for `map`, the result of merging `found` into the existing map `declared`.
    pub fn new(map: &Map, declared: Option<&Map>, found: &Discovery) -> Self {
        let mut all = Vec::from_iter(map.actions().iter().map(|action| Finding::new(action, map)));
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
                .agents_reaching_all(|id| declared.is_some_and(|map| map.agent(id).is_some()))
                .cloned()
                .collect(),
            skipped: found.skipped.clone(),
            warnings: map.warnings().to_vec(),
            unchanged: None,
            overrides: Vec::new(),
        };
        report.record_changed_servers(&declared.map(digests_of).unwrap_or_default());
        report
    }

    /// Removes the findings that `baseline` already has. A finding stays if it is more severe, has
    /// become irreversible, has lost its gate, or can be reached by more paths.
    pub fn since(&mut self, baseline: &Baseline) {
        let baseline_findings = baseline.protected.iter().chain(&baseline.unprotected);
        let known = BTreeMap::from_iter(baseline_findings.map(|each| (&each.id, each)));
        let before = self.protected.len();
        let overridden = self.protected.iter().chain(&self.unprotected).filter(|current| {
            current.overridden
                && known.get(&current.id).is_none_or(|earlier| {
                    !earlier.overridden || current.severity < earlier.severity
                })
        });
        self.overrides = overridden.map(|each| each.id.clone()).collect();

        // Each skipped part of a file in the baseline cancels one in this scan.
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
        self.protected.retain(|current| {
            known.get(&current.id).is_none_or(|earlier| {
                current.severity > earlier.severity
                    || (earlier.reversible && !current.reversible)
                    || (earlier.gated && !current.gated)
                    || current.paths > earlier.paths
            })
        });
        self.unchanged = Some(before - self.protected.len());
        self.record_changed_servers(&baseline.digests);
    }

    /// Returns the highest severity in the report. A changed server, a new override, and a skipped
    /// file that may hide tools each count as `HIGH`.
    pub fn worst(&self) -> Option<Severity> {
        let needs_review = !self.changed.is_empty()
            || !self.overrides.is_empty()
            || self.skipped.iter().any(|each| each.may_hide_tools);
        let unprotected = if self.unchanged.is_none() { self.unprotected.as_slice() } else { &[] };
        let severities = self.protected.iter().chain(unprotected).map(|each| each.severity);
        severities.chain(needs_review.then_some(Severity::High)).max()
    }

    /// Returns the most severe protected action.
    pub fn worst_action(&self) -> Option<&ActionName> {
        self.protected.first().map(|each| &each.id)
    }

    fn record_changed_servers(&mut self, earlier: &BTreeMap<String, String>) {
        let changed = self
            .digests
            .iter()
            .filter(|(tool, current)| earlier.get(*tool).is_some_and(|digest| digest != *current));
        let all: BTreeSet<_> =
            changed.map(|(tool, _)| tool).chain(&self.changed).cloned().collect();
        self.changed = all.into_iter().collect();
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

    /// Returns the notes that follow the findings. `escape` is applied to all text from the
    /// project, so that it cannot act as markup.
    fn notes(&self, escape: fn(&str) -> String) -> Vec<String> {
        let note_each = |names: &[String], note: &str| {
            Vec::from_iter(names.iter().map(|name| format!("{} {note}", escape(name))))
        };
        let overridden =
            self.protected.iter().chain(&self.unprotected).filter(|each| each.overridden);
        let override_note = |finding: &Finding| {
            let newly = if self.overrides.contains(&finding.id) { "NEWLY " } else { "" };
            let id = escape(finding.id.as_str());
            format!(
                "{id} is {} only because it is {newly}{}",
                finding.severity,
                escape(&finding.rule)
            )
        };
        let skip_note = |skipped: &Skipped| {
            format!("{} was skipped: {}.", escape(&skipped.file), skipped.reason)
        };
        [
            note_each(&self.changed, "has CHANGED its tools since they were last listed."),
            note_each(
                &self.unlisted,
                "has not been listed, so it may do anything. Use --connect or --tools.",
            ),
            overridden.map(override_note).collect(),
            note_each(&self.assumed, "is assumed to reach every tool."),
            self.skipped.iter().map(skip_note).collect(),
            self.warnings.iter().map(|warning| escape(warning)).collect(),
        ]
        .concat()
    }
}

impl Finding {
    fn new(action: &MappedAction, map: &Map) -> Self {
        let preview = map.preview(&PreviewRequest::of(&action.id));
        let tools = Vec::from_iter(map.tools_of(&action.id));
        Self {
            id: preview.action,
            consequence: preview.consequence,
            severity: preview.severity,
            reversible: preview.reversible,
            rule: preview.rule,
            overridden: action.r#override.is_some(),
            gated: action.gated || (!tools.is_empty() && tools.iter().all(|tool| tool.gated)),
            source: action.source.clone(),
            tools: tools.iter().map(|tool| tool.id.to_string()).collect(),
            paths: preview.routes_that_can_reach_it,
        }
    }
}

impl Baseline {
    /// Parses the output of `ep map scan --json`.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let read: Self = serde_json::from_str(text).map_err(|error| {
            InputError::new(error).within("it is not what `ep map scan --json` printed")
        })?;
        if read.unchanged.is_some() {
            return Err(InputError::new("it was itself made with a baseline, and so is not whole"));
        }
        Ok(read)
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
