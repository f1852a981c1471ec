//! The metrics of the gate's decisions, as far as this server has committed them.

use std::collections::HashSet;

use ep_core::gate::Measurement;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

/// The most rules that get a label of their own. Each edit of the policy can bring new names.
const MAX_RULES: usize = 500;
const MAX_RULE_CHARS: usize = 200;
/// From five seconds to a day.
const SIGNING_SECONDS: [f64; 11] =
    [5.0, 15.0, 30.0, 60.0, 120.0, 300.0, 900.0, 1800.0, 3600.0, 14_400.0, 86_400.0];

type ByRuleAndOutcome = Family<[(&'static str, String); 2], Counter>;

#[derive(Debug)]
pub(super) struct DecisionMetrics {
    decisions: ByRuleAndOutcome,
    outcomes: ByRuleAndOutcome,
    time_to_sign: Histogram,
    rules: Mutex<HashSet<String>>,
}

impl Default for DecisionMetrics {
    fn default() -> Self {
        Self {
            decisions: Family::default(),
            outcomes: Family::default(),
            time_to_sign: Histogram::new(SIGNING_SECONDS),
            rules: Mutex::default(),
        }
    }
}

impl DecisionMetrics {
    pub(super) fn add(&self, measurement: Measurement) {
        match measurement {
            Measurement::Decided { rule, outcome } => {
                self.count(&self.decisions, &rule, outcome.to_owned());
            }
            Measurement::Ended { rule, status } => {
                self.count(&self.outcomes, &rule, status.to_string());
            }
            Measurement::Signed(took) => self.time_to_sign.observe(took.as_secs_f64()),
        }
    }

    pub(super) fn register(&self, registry: &mut Registry) {
        registry.register("decisions", "First decisions on requests", self.decisions.clone());
        registry.register("outcomes", "How requests and runs then ended", self.outcomes.clone());
        registry.register(
            "time_to_sign_seconds",
            "The time from a request to its last signature",
            self.time_to_sign.clone(),
        );
    }

    fn count(&self, family: &ByRuleAndOutcome, rule: &str, outcome: String) {
        family.get_or_create(&[("rule", self.label(rule)), ("outcome", outcome)]).inc();
    }

    fn label(&self, rule: &str) -> String {
        let label = String::from_iter(rule.chars().take(MAX_RULE_CHARS));
        let mut rules = self.rules.lock();
        if !rules.contains(&label) {
            if rules.len() >= MAX_RULES {
                return "(other)".to_owned();
            }
            rules.insert(label.clone());
        }
        label
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_past_the_limit_share_a_label() {
        let metrics = DecisionMetrics::default();
        for n in 0..MAX_RULES {
            assert_eq!(metrics.label(&n.to_string()), n.to_string());
        }
        assert_eq!([metrics.label("new"), metrics.label("7")], ["(other)", "7"]);
    }
}
