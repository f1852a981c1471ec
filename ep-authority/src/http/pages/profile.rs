//! An entity's page: its score over time, the score's components, and the policies that it meets.

use ep_core::AgentName;
use ep_core::api::{
    EntityStatus, Evaluate, GetLineage, GetProfile, GetScoreHistory, Preflight, ScorePoint,
    TrustDecision, TrustProfile,
};
use ep_core::base::json::Exact;
use ep_core::reputation::{Advice, Components, NamedPolicy, Profile, Weights};
use ep_display::registry::{lineage_flag, software_facts};
use maud::{Markup, html};

use super::{layout, values};
use crate::{Authority, Error};

/// The size of the plot's view box. A score of 100 is at the top.
const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 200.0;

pub(super) fn page(authority: &Authority, name: &AgentName) -> Result<layout::Document, Error> {
    let registry = authority.operator();
    let entity_id = || name.clone();
    let profile = registry.call(GetProfile::new(entity_id()))?;
    let history = registry.call(GetScoreHistory::new(entity_id()))?;
    let flags = registry.call(GetLineage::new(entity_id()))?.flags;
    let decisions =
        [NamedPolicy::Permissive, NamedPolicy::Standard, NamedPolicy::Strict].map(|policy| {
            registry.call(Evaluate::new(entity_id()).policy(Some(Exact(policy.to_string().into()))))
        });
    let install =
        profile.entity_type.software_policy().map(|_| registry.call(Preflight::new(entity_id())));
    let attested = software_facts(&profile.software_meta.unwrap_or_default());
    let decisions = install.into_iter().chain(decisions).collect::<Result<Vec<_>, _>>()?;
    let content = html! {
        h1 { (values::text(&profile.display_name)) }
        p.quiet { code { bdi { (profile.entity_id) } } " · " (profile.entity_type) " · since " (layout::instant(profile.member_since)) }
        @if profile.status == Some(EntityStatus::Suspended) { p.notice.doubt { "The registry's operator has suspended it. Every policy refuses it." } }
        @if profile.is_anchor { p { span.status.good { "Trust anchor" } " Its receipts about others count in full." } }
        @for flag in &flags { p.notice { "It " (lineage_flag(flag)) "." } }
        @if let Some(description) = &profile.description { blockquote { (values::text(description)) } }

        section #score { h2 { "Score" } div.card { (headline(&profile)) (plot(&history)) } }
        @if let Some(components) = &profile.trust_profile {
            section #components { h2 { "What it is made of" } div.card { (components_table(components)) } }
        }
        @if !attested.is_empty() {
            section #attested { h2 { "What the operator attests" } ul.card.rows { @for fact in &attested { li { code { (fact) } } } } }
        }
        section #policies { h2 { "Under each policy" } ul.card.rows { @for decision in &decisions { li { (verdict(decision)) } } } }
        section #disputes {
            h2 { "Is this wrong?" }
            div.card {
                p {
                    "Disputes: " (profile.disputes.total) " filed, " (profile.disputes.active) " awaiting a ruling, "
                    (profile.disputes.reversed) " reversed. Only a ruling changes the score."
                }
                p { a href=[&profile.appeal_path] { "Report a problem" } ". It needs no account, and goes to the registry's operator." }
            }
        }
    };
    Ok(layout::page(name.as_str(), content))
}

fn headline(profile: &TrustProfile) -> Markup {
    let evidence = profile.effective_evidence_current;
    let established_evidence = profile.vouched_evidence.unwrap_or_default();
    html! {
        p {
            strong.figure { (profile.score.unwrap_or(Profile::NEUTRAL)) } " of 100 "
            span class={ "status " (if profile.historical_establishment { "plain" } else { "waiting" }) } { "Confidence: " (profile.current_confidence) }
        }
        p.quiet {
            "Receipts that count: " (profile.receipt_count.unwrap_or_default()) ". Submitters: " (profile.unique_submitters.unwrap_or_default())
            ". Together they weigh " (evidence) ", of which " (established_evidence) " is from anchors and established submitters. "
            "One submitter weighs at most 2, and so do all that are neither, together. A receipt's weight halves every 90 days."
            @if !profile.historical_establishment { " Until the weight reaches 5, the score is drawn towards 50." }
        }
        @if let Some(anomaly) = &profile.anomaly {
            p.notice { "Its receipts are " (anomaly.trend) ": " (anomaly.recent_avg) " in the last week, against " (anomaly.older_avg) " before." }
        }
    }
}

fn plot(history: &[ScorePoint]) -> Markup {
    let [first, .., last] = history else { return html! {} };
    let span = last.at.since(first.at).as_secs_f64().max(0.001);
    // A score holds until the next receipt changes it, so the line goes in steps.
    let step = |(before, point): (&ScorePoint, &ScorePoint)| {
        let x = point.at.since(first.at).as_secs_f64() / span * WIDTH;
        [before, point].map(|each| format!("{x:.1},{:.1}", (1.0 - each.score / 100.0) * HEIGHT))
    };
    let corners = [first].into_iter().chain(history).zip(history).flat_map(step);
    let scores = || history.iter().map(|point| point.score);
    let lowest = scores().fold(100.0, f64::min);
    let highest = scores().fold(0.0, f64::max);
    html! {
        figure.plot {
            div.scale aria-hidden="true" { span { "100" } span { "50" } span { "0" } }
            svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } preserveAspectRatio="none" role="img"
                aria-label={ "The score went from " (first.score) " to " (last.score) ". Its lowest was " (lowest) " and its highest " (highest) "." } {
                @for y in [0.0, HEIGHT / 2.0, HEIGHT] { line x1="0" x2=(WIDTH) y1=(y) y2=(y) {} }
                polyline points=(Vec::from_iter(corners).join(" ")) {}
            }
            figcaption.quiet { (layout::instant(first.at)) span { "now" } }
        }
    }
}

fn components_table(components: &Components) -> Markup {
    let rates = &components.behavioral;
    let signals = components.signals.each().map(|(_, value)| value);
    let values = [Some(rates.score), Some(components.consistency)].into_iter().chain(signals);
    let labels =
        ["What submitters did next", "Consistency", "Delivery", "Product", "Price", "Returns"];
    let rows = Vec::from_iter(labels.into_iter().zip(values).zip(Weights::DEFAULT.each()));
    let rated: f64 =
        rows.iter().filter(|((_, value), _)| value.is_some()).map(|(_, (_, weight))| weight).sum();
    let rates = [
        ("completed", rates.completion_rate),
        ("retried", rates.retry_rate),
        ("abandoned", rates.abandon_rate),
        ("disputed", rates.dispute_rate),
    ];
    let rates = Vec::from_iter(
        rates.into_iter().filter_map(|(name, rate)| Some(format!("{}% {name}", rate?))),
    );
    html! {
        table.parts {
            thead { tr { th { "Part" } th colspan="2" { "Value" } th { "Share" } } }
            tbody {
                @for ((label, value), (_, weight)) in rows {
                    tr {
                        th scope="row" { (label) }
                        @if let Some(value) = value {
                            td { meter min="0" max="100" value=(value) aria-label=(label) {} } td { (value) } td { (format!("{:.0}%", weight / rated * 100.0)) }
                        } @else { td.quiet colspan="3" { "Not rated" } }
                    }
                }
            }
        }
        p.quiet {
            @if !rates.is_empty() { "By weight, " (rates.join(", ")) ". " }
            "It has itself confirmed " (components.provenance.bilateral_rate) "% of the receipts."
        }
    }
}

fn verdict(decision: &TrustDecision) -> Markup {
    let (tone, label) = if decision.decision == Advice::Allow {
        ("good", "Meets")
    } else {
        ("bad", "Falls short of")
    };
    html! {
        span class={ "status " (tone) } { (label) " " (decision.policy_used) }
        @for failure in decision.checks.iter().filter(|check| !check.passed) { p.quiet.sentence { (failure.detail) } }
        @for dissent in decision.warnings.iter().filter_map(|warning| warning.strip_prefix("lone_dissent: ")) { p.quiet.sentence { (dissent) } }
    }
}
