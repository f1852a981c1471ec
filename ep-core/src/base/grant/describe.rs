//! Limits as a person reads them, on a page, at a terminal or in a verifier's report.

use super::{Commands, Likeness, Limits, Money};
use crate::Json;
use crate::base::visible::{Escaped, Quoted};

impl Limits {
    /// Every limit but the expiry, each with a label. What is not limited is said too.
    pub fn in_words(&self) -> Vec<(&'static str, String)> {
        let scope = self.scope.iter().map(|token| match token.as_str().strip_suffix(".*") {
            Some(prefix) => format!("{prefix}, and every action under it"),
            None if token.as_str() == "*" => "ANY action".to_owned(),
            None => token.to_string(),
        });
        let mut words = Vec::from_iter(scope.map(|actions| ("May run", actions)));
        words.push(match self.uses {
            Some(1) => ("How often", "once".to_owned()),
            Some(uses) => ("How often", format!("at most {uses} times")),
            None => ("How often", "any number of times".to_owned()),
        });
        match &self.money {
            Some(money) => words.extend(money.in_words()),
            None => words.push(("Money", "no cap and no budget".to_owned())),
        }
        words.extend(self.conditions.iter().map(|when| ("Only if", Escaped(when).to_string())));
        match &self.like {
            Some(like) => words.extend(like.in_words()),
            None => words.push(("Arguments", "any, within these limits".to_owned())),
        }
        words.push(match &self.commands {
            Commands::None => ("Commands", "none".to_owned()),
            Commands::Any => ("Commands", "ANY command".to_owned()),
            Commands::Only(command) => (
                "Commands",
                format!("only {}, in {}", listed(&command.argv, " "), Quoted(&command.cwd)),
            ),
        });
        if let Commands::Only(command) = &self.commands {
            let files = command.files.iter();
            words.extend(files.map(|file| {
                ("File", format!("{}, while it is {}", Quoted(&file.path), file.digest))
            }));
        }
        words.extend(
            self.max_score_bp
                .map(|points| ("Trust", format!("at most {}", f64::from(points) / 1e4))),
        );
        words.extend(
            self.transferable
                .map(|may| ("Passing on", if may { "allowed" } else { "not allowed" }.to_owned())),
        );
        words
    }
}

impl Money {
    fn in_words(&self) -> [(&'static str, String); 3] {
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

impl Likeness {
    fn in_words(&self) -> Vec<(&'static str, String)> {
        let mut words = match Json::parse(&self.same) {
            Ok(Json::Object(members)) => Vec::from_iter(members.iter().map(|(name, value)| {
                ("Always", format!("{} is {}", Quoted(name), Escaped(&value.to_string())))
            })),
            _ => vec![("Always", format!("the arguments are {}", Escaped(&self.same)))],
        };
        words.push(match self.varying.is_empty() {
            true => ("May differ", "nothing".to_owned()),
            false => ("May differ", format!("{}, and nothing else", listed(&self.varying, ", "))),
        });
        words
    }
}

fn listed(texts: &[String], separator: &str) -> String {
    Vec::from_iter(texts.iter().map(|text| Quoted(text).to_string())).join(separator)
}
