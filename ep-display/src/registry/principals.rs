//! Principals, their identity bindings, lineage and judgment scores, as text.

use std::fmt::{self, Formatter};

use ep_core::api::{
    Continuity, DelegationJudgment, IdentityBinding, Lineage, LineageFlag, PrincipalView,
};
use ep_core::base::visible::Quoted;
use ep_core::reputation::registry::display::{RULE, line, named, or_unknown, section, yes_or_no};

use super::Describe;

impl Describe for IdentityBinding {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} {} [{}]",
            self.binding_id,
            self.binding_type,
            Quoted(&self.binding_target),
            self.status
        )
    }
}

impl Describe for Continuity {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { continuity_id, old_entity_id, new_entity_id, reason, status, .. } = self;
        write!(f, "{continuity_id} {old_entity_id} -> {new_entity_id} ({reason}) [{status}]")
    }
}

impl Describe for PrincipalView {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let principal = &self.principal;
        writeln!(
            f,
            "Principal: {}\n{RULE}",
            named(Some(&principal.display_name), &principal.principal_id)
        )?;
        writeln!(
            f,
            "Type: {}\nVerified: {}",
            principal.principal_type,
            yes_or_no(principal.bootstrap_verified)
        )?;
        section(
            f,
            "Entities",
            self.entities.iter().map(|each| format!("{} ({})", each.entity_id, each.entity_type)),
        )?;
        section(f, "Bindings", self.bindings.iter().map(Describe::text))?;
        section(f, "Continuity", self.continuity_claims.iter().map(Describe::text))
    }
}

/// Describes `flag` as a phrase that follows an entity's name, such as "continues …".
pub fn lineage_flag(flag: &LineageFlag) -> String {
    let tie = match flag.code.strip_prefix("same_") {
        Some(what) => format!("has the same {what} as"),
        None => "continues".to_owned(),
    };
    format!("{tie} {}, which is older, and is suspended or poorly rated", flag.entity_id)
}

impl Describe for LineageFlag {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "possible_whitewashing: it {}", lineage_flag(self))
    }
}

impl Describe for Lineage {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Lineage: {}", self.entity_id)?;
        for (title, arrow, links) in
            [("Predecessors", "<-", &self.predecessors), ("Successors", "->", &self.successors)]
        {
            let lines = links.iter().map(|link| {
                let other = or_unknown(link.from.as_ref().or(link.to.as_ref()), "");
                let transfer =
                    link.transfer_policy.as_ref().map(|policy| format!(" transfer: {policy}"));
                format!(
                    "{arrow} {other} ({}) [{}]{}",
                    link.reason,
                    link.status,
                    transfer.unwrap_or_default()
                )
            });
            section(f, title, lines)?;
            if links.is_empty() {
                writeln!(f, "\nNo {}.", title.to_lowercase())?;
            }
        }
        section(f, "Flags", self.flags.iter().map(Describe::text))
    }
}

impl Describe for DelegationJudgment {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Delegation Judgment: {}\n{RULE}", self.principal_id)?;
        match self.judgment_score.zip(self.grade) {
            Some((score, grade)) => writeln!(f, "Score: {score} ({grade})")?,
            None => writeln!(f, "Score: none yet")?,
        }
        writeln!(
            f,
            "Agents authorized: {}\nActive agents: {}",
            self.agents_authorized, self.active_agents
        )?;
        line(
            f,
            "Good outcome rate",
            self.good_outcome_rate.map(|rate| format!("{:.0}%", rate * 100.0)),
        )?;
        line(f, "Avg agent confidence", self.avg_agent_confidence)?;
        let signals = self.recent_signals.iter().map(|signal| match signal.outcome_positive {
            true => format!("✓ {} — positive", signal.agent_entity_id),
            false => format!("✗ {} — negative", signal.agent_entity_id),
        });
        section(f, "Recent signals", signals)
    }
}
