//! An entity's page: its standing, its score and what that is made of, and the policies it meets.

use ep_core::AgentName;
use ep_core::api::{
    DisputeCounts, EntityStatus, Evaluate, GetLineage, GetProfile, GetScoreHistory, Preflight,
    StatusChange, TrustDecision, TrustProfile,
};
use ep_core::base::json::Exact;
use ep_core::reputation::{Advice, Behavioral, Components, NamedPolicy, Profile, Weights};
use ep_display::registry::{lineage_flag, software_facts, status_change};
use maud::{Markup, html};

use super::{layout, score_plot, values};
use crate::{Authority, Error};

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
        p.quiet { code { bdi { (profile.entity_id) } } " · " (in_words(&profile.entity_type.to_string())) " · known since " (layout::instant(profile.member_since)) }
        (suspension(&profile))
        @if profile.is_anchor && !is_suspended(&profile) { p { span.status.good { "Trust anchor" } " Its receipts about others count in full." } }
        @for flag in &flags { p.notice { "It " (lineage_flag(flag)) "." } }
        @if let Some(description) = &profile.description {
            section #about { h2 { "In its own words" } blockquote { (values::text(description)) } }
        }

        section #score { h2 { "Score" } div.card { (headline(&profile)) (score_plot::figure(&history)) } }
        section #policies { h2 { "Is it trusted enough?" } ul.card.rows { @for decision in &decisions { li { (verdict(decision)) } } } }
        @if let Some(components) = &profile.trust_profile {
            section #components { h2 { "What the score is made of" } div.card { (components_table(components)) (receipts(&profile, components)) } }
            @if components.behavioral.total_observed > 0 {
                section #outcomes { h2 { "How its dealings ended" } div.card { (outcomes(&components.behavioral)) } }
            }
        }
        @if !attested.is_empty() {
            section #attested { h2 { "What the operator has checked" } ul.card.rows { @for fact in &attested { li.sentence { (in_words(fact)) } } } }
        }
        @if !profile.status_changes.is_empty() {
            section #suspensions {
                h2 { "Suspensions" }
                ul.card.rows { @for change in &profile.status_changes { li { strong { (status_change(change.status)) } " " (layout::instant(change.at)) (reason(change)) } } }
            }
        }
        section #disputes {
            h2 { "Is this wrong?" }
            div.card {
                (contested(&profile.disputes))
                p { a href=[&profile.appeal_path] { "Report a problem" } ". It needs no account, and goes to the registry's operator." }
            }
        }
    };
    Ok(layout::page(name.as_str(), content))
}

fn is_suspended(profile: &TrustProfile) -> bool {
    profile.status == Some(EntityStatus::Suspended)
}

/// The notice of a present suspension, or of the last one.
fn suspension(profile: &TrustProfile) -> Markup {
    let latest = profile.status_changes.first();
    html! {
        @if is_suspended(profile) {
            div #suspension .notice.doubt {
                h2 { "Suspended" }
                p {
                    "The registry's operator suspended it" @if let Some(change) = latest { " on " (layout::instant(change.at)) } ". "
                    "Every policy refuses it, whatever its score, and its receipts about others do not count."
                }
                @if let Some(change) = latest { (reason(change)) }
            }
        } @else if let Some(change) = latest {
            p #suspension .notice { "It " a href="#suspensions" { "was suspended" } ", and was reinstated on " (layout::instant(change.at)) "." }
        }
    }
}

fn reason(change: &StatusChange) -> Markup {
    html! { @if let Some(reason) = &change.reason { blockquote { (values::text(reason)) } } }
}

fn headline(profile: &TrustProfile) -> Markup {
    let evidence = profile.effective_evidence_current;
    let (tone, standing) = if is_suspended(profile) {
        ("bad", "Suspended")
    } else if profile.historical_establishment {
        ("plain", "Established")
    } else {
        ("waiting", "Not established")
    };
    html! {
        p { strong.figure { (profile.score.unwrap_or(Profile::NEUTRAL)) } " of 100 " span class={ "status " (tone) } { (standing) } }
        @if profile.trust_profile.is_none() {
            p {
                @if profile.total_receipts > Some(0) { "Its receipts no longer count, after reversals or the suspension of their submitters" } @else { "Nobody has rated it yet" }
                ", so it has the neutral score."
            }
        } @else {
            @if let Some(needs) = profile.shortfall() { p #shortfall { "To be established, it needs " (needs) "." } }
            @if evidence < Profile::FULL_EVIDENCE {
                p { "While its evidence is below " (Profile::FULL_EVIDENCE) ", its score is drawn towards " (Profile::NEUTRAL) "." }
            }
            p.quiet {
                "A receipt is a rating by a submitter who dealt with it. Evidence is the receipts' total weight, and a receipt's weight halves every 90 days. "
                "With evidence of " (evidence) ", the confidence in this score is “" (profile.current_confidence) "”."
            }
        }
        @if let Some(anomaly) = &profile.anomaly {
            p.notice { "Its ratings are " (anomaly.trend) ": they average " (anomaly.recent_avg) " in the last week, against " (anomaly.older_avg) " in the weeks before." }
        }
    }
}

fn verdict(decision: &TrustDecision) -> Markup {
    let (tone, label) = match decision.decision {
        Advice::Allow => ("good", "Yes"),
        Advice::Review => ("waiting", "Needs review"),
        Advice::Deny => ("bad", "No"),
    };
    let purpose = decision.policy_used.parse().map_or("", NamedPolicy::description);
    let mut failures = Vec::from_iter(decision.checks.iter().filter(|check| !check.passed));
    failures.sort_by_key(|check| check.code != "suspended");
    html! {
        p { span class={ "status " (tone) } { (label) } " " strong { (purpose) } " " span.quiet { "(policy " code { (decision.policy_used) } ")" } }
        @for failure in failures { p.quiet.sentence { (reworded(&failure.detail)) "." } }
        @for dissent in decision.warnings.iter().filter_map(|warning| warning.strip_prefix("lone_dissent: ")) { p.quiet.sentence { (reworded(dissent)) "." } }
    }
}

/// Renames the protocol's "dispute rate", which a reader takes for a count of contested receipts.
fn reworded(detail: &str) -> String {
    detail.replace("dispute rate", "dealings that ended in a dispute")
}

fn components_table(components: &Components) -> Markup {
    let signals = components.signals.each().map(|(_, value)| value);
    let values = [Some(components.behavioral.score), Some(components.consistency)]
        .into_iter()
        .chain(signals);
    let labels = ["How dealings ended", "Consistency", "Delivery", "Product", "Price", "Returns"];
    let rows = Vec::from_iter(labels.into_iter().zip(values).zip(Weights::DEFAULT.each()));
    let rated: f64 =
        rows.iter().filter(|((_, value), _)| value.is_some()).map(|(_, (_, weight))| weight).sum();
    html! {
        table.parts {
            thead { tr { th scope="col" { "Part" } th.number scope="col" { "Of 100" } th.number scope="col" { "Share" } } }
            tbody {
                @for ((label, value), (_, weight)) in rows {
                    tr {
                        th scope="row" { (label) }
                        @if let Some(value) = value {
                            td.number { meter min="0" max="100" value=(value) aria-hidden="true" {} span { (format!("{value:.1}")) } }
                            td.number { (format!("{:.0}%", weight / rated * 100.0)) }
                        } @else { td.number.quiet { "Not rated" } td.number.quiet { "0%" } }
                    }
                }
            }
        }
        @if components.behavioral.total_observed == 0 { p.quiet { "No receipt says how a dealing ended, so that part is neutral." } }
    }
}

/// Where the evidence comes from.
fn receipts(profile: &TrustProfile, components: &Components) -> Markup {
    let counted = profile.receipt_count.unwrap_or_default() as u64;
    let total = profile.total_receipts.unwrap_or(counted);
    html! {
        table #receipts .parts {
            caption { "The receipts behind it" }
            tbody {
                tr { th scope="row" { "Receipts that count" } td.number { (counted) " of " (total) } }
                tr { th scope="row" { "Of those, confirmed by the entity" } td.number { (components.provenance.bilateral_rate) "%" } }
                tr { th scope="row" { "Submitters" } td.number { (profile.unique_submitters.unwrap_or_default()) } }
                tr { th scope="row" { "Of those, anchors or established" } td.number { (profile.established_submitters.unwrap_or_default()) } }
                tr { th scope="row" { "Evidence from them" } td.number { (profile.vouched_evidence.unwrap_or_default()) " of " (profile.effective_evidence_current) } }
            }
        }
        p.quiet {
            "An anchor is a submitter that the operator vouches for. One submitter gives evidence of at most 2. So do all together that are neither anchors nor established."
            @if counted < total { " A receipt stops counting if it is reversed, if its submitter is suspended, or if newer ones take its place." }
        }
    }
}

fn outcomes(rates: &Behavioral) -> Markup {
    let rows = [
        ("Completed", rates.completion_rate),
        ("Tried again", rates.retry_rate),
        ("Abandoned", rates.abandon_rate),
        ("Ended in a dispute", rates.dispute_rate),
    ];
    html! {
        table.parts {
            tbody { @for (label, rate) in rows { tr { th scope="row" { (label) } td.number { (rate.unwrap_or_default()) "%" } } } }
        }
        p.quiet { "This is what submitters say in their receipts, by weight." }
    }
}

/// The disputes of receipts. They are called objections here, because the page also has dealings
/// that ended in a dispute.
fn contested(disputes: &DisputeCounts) -> Markup {
    html! {
        @if disputes.total == 0 {
            p { "Nobody has objected to a receipt about it." }
        } @else {
            p {
                "Objections to receipts about it: " (disputes.total) ". Awaiting the operator's ruling: " (disputes.active)
                ". Ended with the receipt reversed: " (disputes.reversed) ". Only a ruling changes the score."
            }
        }
    }
}

/// One of our identifiers, such as `npm_package`, with spaces.
fn in_words(identifier: &str) -> String {
    identifier.replace('_', " ")
}
