//! For a pull request. Every name is inert: no link, image, mention or tag can come of one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Formatter};

use ep_core::base::visible::Escaped;
use ep_core::consequence::{Map, Preview, Routing, Severity};

use super::{Report, yes_or_no};

/// Mermaid gives up at 500, and a reader long before.
const MAX_EDGES: usize = 150;

impl Report {
    /// `worst` is the preview and the routing of [`Report::worst_action`].
    pub fn markdown(&self, map: &Map, worst: Option<(&Preview, &Routing)>) -> String {
        let text = fmt::from_fn(|f| {
            writeln!(
                f,
                "## What these agents can break\n\n{}\n\n| Severity | Actions |\n|---|---|",
                self.headline()
            )?;
            self.summary
                .by_severity
                .iter()
                .rev()
                .try_for_each(|(severity, count)| writeln!(f, "| {severity} | {count} |"))?;
            if let Some((preview, routing)) = worst {
                the_worst(f, preview, routing)?;
                self.graph(f, map)?;
                writeln!(
                    f,
                    "\n### Worth guarding\n\n| Severity | Action | It | Undo | Gated | Where | Why |\n|---|---|---|---|---|---|---|"
                )?;
            }
            for each in &self.protected {
                let (id, label, source) = (
                    code(each.id.as_str()),
                    each.consequence.label(),
                    each.source.as_deref().map(code).unwrap_or_default(),
                );
                writeln!(
                    f,
                    "| {} | {id} | {label} | {} | {} | {source} | {} |",
                    each.severity,
                    yes_or_no(each.reversible),
                    yes_or_no(each.gated),
                    code(&each.rule.replace('`', "'"))
                )?;
            }
            let notes = self.notes(code);
            notes.first().map_or(Ok(()), |_| writeln!(f, "\n### Also\n"))?;
            notes.iter().try_for_each(|note| writeln!(f, "- {note}"))
        });
        text.to_string()
    }

    /// The most severe come first, so that a large graph is cut at its mildest.
    fn graph(&self, f: &mut Formatter<'_>, map: &Map) -> fmt::Result {
        let (mut nodes, mut edges, mut is_cut) = (BTreeMap::new(), BTreeSet::new(), false);
        let mut node = |shape: (&'static str, &'static str), label: String| {
            let next = nodes.len();
            *nodes.entry((shape, label)).or_insert(next)
        };
        let (agent, tool, consequence, critical) =
            (("([", "])"), ("[", "]"), ("{{", "}}"), ("{{", "}}:::critical"));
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
                let way = Vec::from_iter(
                    agents.iter().rev().take(6).rev().map(|each| node(agent, each.id.to_string())),
                );
                edges.extend(
                    way.iter()
                        .copied()
                        .zip(way.iter().copied().skip(1).chain([node(tool, last.id.to_string())])),
                );
            }
        }
        writeln!(
            f,
            "\n```mermaid\nflowchart LR\n  classDef critical stroke:#d1242f,stroke-width:3px"
        )?;
        nodes.iter().try_for_each(|(((open, close), label), number)| {
            writeln!(f, "  n{number}{open}\"{}\"{close}", entities(label))
        })?;
        edges.iter().try_for_each(|(from, to)| writeln!(f, "  n{from} --> n{to}"))?;
        writeln!(f, "```{}", if is_cut { "\n\nThe graph stops at the most severe." } else { "" })
    }
}

fn the_worst(f: &mut Formatter<'_>, preview: &Preview, routing: &Routing) -> fmt::Result {
    let Preview { action, label, severity, blast_radius: radius, .. } = preview;
    let undoing = if preview.reversible { "can" } else { "cannot" };
    writeln!(
        f,
        "\n### The worst: {}\n\nIt {label}, is {severity}, and {undoing} be undone. Its blast radius is {} of 100 ({}).",
        code(action.as_str()),
        radius.score,
        radius.band
    )?;
    match (&routing.selected, routing.candidates.first()) {
        (Some(best), _) => writeln!(
            f,
            "The most trusted path is {}, at {}.",
            code(&best.route_id),
            best.effective_trust
        ),
        (None, Some(first)) => {
            let codes = BTreeSet::from_iter(first.rejections.iter().map(|each| each.code.as_str()));
            writeln!(
                f,
                "No path to it is trusted enough to run it alone. One is {}: {}.",
                code(&first.route_id),
                Vec::from_iter(codes).join(", ")
            )
        }
        (None, None) => writeln!(f, "No agent that was found reaches it."),
    }
}

/// A span of code, which nothing in `text` can end, in a table or out of one.
fn code(text: &str) -> String {
    let shown = Escaped(text).to_string().replace(" -> ", " → ");
    let safe = shown.chars().map(|each| {
        if "`|<>[]".contains(each) { each.escape_unicode().to_string() } else { each.to_string() }
    });
    format!("`{}`", String::from_iter(safe))
}

fn entities(text: &str) -> String {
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
