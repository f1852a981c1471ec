//! The report as Markdown, for a pull request.
//!
//! Names from the project are escaped, so that none can produce a link, an image, a mention or a
//! tag.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Formatter};

use ep_core::base::visible::Escaped;
use ep_core::consequence::{Map, Preview, Routing, Severity};

use super::{ScanReport, yes_or_no};

/// The number of edges at which the graph is cut off. Mermaid's own limit is 500, but a graph
/// becomes unreadable well before that.
const MAX_EDGES: usize = 150;

impl ScanReport {
    /// Renders the report as Markdown. `worst` is the preview and routing of
    /// [`ScanReport::worst_action`].
    pub fn markdown(&self, map: &Map, worst: Option<(&Preview, &Routing)>) -> String {
        let text = fmt::from_fn(|f| {
            writeln!(
                f,
                "## What these agents can break\n\n{}\n\n| Severity | Actions |\n|---|---|",
                self.headline()
            )?;
            for (severity, count) in self.summary.by_severity.iter().rev() {
                writeln!(f, "| {severity} | {count} |")?;
            }
            if let Some((preview, routing)) = worst {
                write_worst_action(f, preview, routing)?;
                self.graph(f, map)?;
                writeln!(
                    f,
                    "\n### Worth guarding\n\n| Severity | Action | It | Undo | Gated | Where | Why |\n|---|---|---|---|---|---|---|"
                )?;
            }
            for each in &self.protected {
                let id = code_span(each.id.as_str());
                let label = each.consequence.label();
                let source = each.source.as_deref().map(code_span).unwrap_or_default();
                writeln!(
                    f,
                    "| {} | {id} | {label} | {} | {} | {source} | {} |",
                    each.severity,
                    yes_or_no(each.reversible),
                    yes_or_no(each.gated),
                    code_span(&each.rule.replace('`', "'"))
                )?;
            }
            let notes = self.notes(code_span);
            if !notes.is_empty() {
                writeln!(f, "\n### Also\n")?;
            }
            notes.iter().try_for_each(|note| writeln!(f, "- {note}"))
        });
        text.to_string()
    }

    /// Writes a Mermaid graph from agents through tools to consequences. Findings are added in
    /// order of severity, so a graph that is cut off loses only the least severe.
    fn graph(&self, f: &mut Formatter<'_>, map: &Map) -> fmt::Result {
        let mut nodes = BTreeMap::new();
        let mut edges = BTreeSet::new();
        let mut is_cut = false;
        let mut node = |shape: (&'static str, &'static str), label: String| {
            let next = nodes.len();
            *nodes.entry((shape, label)).or_insert(next)
        };
        // The opening and closing Mermaid syntax of each node shape.
        let agent = ("([", "])");
        let tool = ("[", "]");
        let consequence = ("{{", "}}");
        let critical = ("{{", "}}:::critical");
        for finding in &self.protected {
            is_cut = edges.len() >= MAX_EDGES;
            if is_cut {
                break;
            }
            let shape = if finding.severity == Severity::Critical { critical } else { consequence };
            let end = node(shape, format!("{}: {}", finding.severity, finding.consequence.label()));
            edges.extend(
                finding.tools.iter().take(MAX_EDGES).map(|name| (node(tool, name.clone()), end)),
            );
            for (agents, last) in map.paths(&finding.id).take(MAX_EDGES / 5) {
                let last_agents = agents.iter().rev().take(6).rev();
                let path: Vec<_> =
                    last_agents.map(|each| node(agent, each.id.to_string())).collect();
                let targets = path.iter().copied().skip(1).chain([node(tool, last.id.to_string())]);
                edges.extend(path.iter().copied().zip(targets));
            }
        }
        writeln!(
            f,
            "\n```mermaid\nflowchart LR\n  classDef critical stroke:#d1242f,stroke-width:3px"
        )?;
        nodes.iter().try_for_each(|(((open, close), label), number)| {
            writeln!(f, "  n{number}{open}\"{}\"{close}", escape_mermaid(label))
        })?;
        edges.iter().try_for_each(|(from, to)| writeln!(f, "  n{from} --> n{to}"))?;
        writeln!(f, "```{}", if is_cut { "\n\nThe graph stops at the most severe." } else { "" })
    }
}

fn write_worst_action(f: &mut Formatter<'_>, preview: &Preview, routing: &Routing) -> fmt::Result {
    let Preview { action, label, severity, blast_radius: radius, .. } = preview;
    let can_or_cannot = if preview.reversible { "can" } else { "cannot" };
    writeln!(
        f,
        "\n### The worst: {}\n\nIt {label}, is {severity}, and {can_or_cannot} be undone. Its blast radius is {} of 100 ({}).",
        code_span(action.as_str()),
        radius.score,
        radius.band
    )?;
    match (&routing.selected, routing.candidates.first()) {
        (Some(best), _) => writeln!(
            f,
            "The most trusted path is {}, at {}.",
            code_span(&best.route_id),
            best.effective_trust
        ),
        (None, Some(first)) => {
            let codes = BTreeSet::from_iter(first.rejections.iter().map(|each| each.code.as_str()));
            writeln!(
                f,
                "No path to it is trusted enough to run it alone. One is {}: {}.",
                code_span(&first.route_id),
                Vec::from_iter(codes).join(", ")
            )
        }
        (None, None) => writeln!(f, "No agent that was found reaches it."),
    }
}

/// Formats `text` as a code span, escaping whatever could end the span or a table cell.
fn code_span(text: &str) -> String {
    let shown = Escaped(text).to_string().replace(" -> ", " → ");
    let safe = shown.chars().map(|each| {
        if "`|<>[]".contains(each) { each.escape_unicode().to_string() } else { each.to_string() }
    });
    format!("`{}`", String::from_iter(safe))
}

/// Escapes a node label with Mermaid's entity codes.
fn escape_mermaid(text: &str) -> String {
    text.chars()
        .map(|each| {
            if each.is_alphanumeric() || " -._:".contains(each) {
                each.to_string()
            } else {
                format!("#{};", u32::from(each))
            }
        })
        .collect()
}
