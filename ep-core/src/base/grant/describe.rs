//! Describes a delegation's limits for people: on a page, at a terminal or in a verifier's report.

use super::{Commands, FixedArguments, Limits, Money};
use crate::Json;
use crate::base::visible::{Escaped, Quoted};

impl Limits {
    /// A label and a description for every limit except the expiry. Limits that are not set are
    /// listed too.
    pub fn describe(&self) -> Vec<(&'static str, String)> {
        let scope = self.scope.iter().map(|token| match token.as_str().strip_suffix(".*") {
            Some(prefix) => format!("{prefix}, and every action under it"),
            None if token.as_str() == "*" => "ANY action".to_owned(),
            None => token.to_string(),
        });
        let mut lines = Vec::from_iter(scope.map(|actions| ("May run", actions)));
        lines.push(match self.uses {
            Some(1) => ("How often", "once".to_owned()),
            Some(uses) => ("How often", format!("at most {uses} times")),
            None => ("How often", "any number of times".to_owned()),
        });
        match &self.money {
            Some(money) => lines.extend(money.describe()),
            None => lines.push(("Money", "no cap and no budget".to_owned())),
        }
        lines.extend(self.conditions.iter().map(|when| ("Only if", Escaped(when).to_string())));
        lines.extend(self.allowed_values().map(|(path, values)| {
            ("Only if", format!("the argument {path:?} is {}", Escaped(&values.join(" or "))))
        }));
        match &self.like {
            Some(like) => lines.extend(like.describe()),
            None => lines.push(("Arguments", "any, within these limits".to_owned())),
        }
        lines.push(match &self.commands {
            Commands::None => ("Commands", "none".to_owned()),
            Commands::Any => ("Commands", "ANY command".to_owned()),
            Commands::Only(command) => (
                "Commands",
                format!("only {}, in {}", listed(&command.argv, " "), Quoted(&command.cwd)),
            ),
        });
        if let Commands::Only(command) = &self.commands {
            let files = command.files.iter();
            lines.extend(files.map(|file| {
                ("File", format!("{}, while it is {}", Quoted(&file.path), file.digest))
            }));
        }
        if let Some(points) = self.max_score_bp {
            lines.push(("Trust", format!("at most {}", f64::from(points) / 1e4)));
        }
        if let Some(transferable) = self.transferable {
            let answer = if transferable { "allowed" } else { "not allowed" };
            lines.push(("Passing on", answer.to_owned()));
        }
        lines
    }
}

impl Money {
    fn describe(&self) -> [(&'static str, String); 3] {
        let Self { currency, cap, budget, amount_arg, currency_arg, assume_currency } = self;
        let at_most = |limit: &Option<_>, otherwise: &str| {
            limit.map_or(otherwise.to_owned(), |limit| format!("at most {limit} {currency}"))
        };
        let or_absent = if *assume_currency {
            ", or be left out if no argument gives another currency"
        } else {
            ""
        };
        [
            ("Each time", at_most(cap, "no cap, only the budget")),
            ("In total", at_most(budget, "no budget, only the cap on each")),
            (
                "Amount",
                format!("is {amount_arg:?}; {currency_arg:?} must say {currency}{or_absent}"),
            ),
        ]
    }
}

impl FixedArguments {
    fn describe(&self) -> Vec<(&'static str, String)> {
        let mut lines = match Json::parse(&self.same) {
            Ok(Json::Object(members)) => Vec::from_iter(members.iter().map(|(name, value)| {
                ("Must match", format!("{} is {}", Quoted(name), Escaped(&value.to_string())))
            })),
            _ => vec![("Must match", format!("the arguments are {}", Escaped(&self.same)))],
        };
        lines.push(if self.varying.is_empty() {
            ("May differ", "nothing".to_owned())
        } else {
            ("May differ", format!("{}, and nothing else", listed(&self.varying, ", ")))
        });
        lines
    }
}

fn listed(texts: &[String], separator: &str) -> String {
    Vec::from_iter(texts.iter().map(|text| Quoted(text).to_string())).join(separator)
}
