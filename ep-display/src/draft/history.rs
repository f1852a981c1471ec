//! Drafts a policy from the requests that a gate has seen.
//!
//! Agents chose every name in those requests. An action's name is written only as a quoted string, an
//! argument's only if it is an identifier, and no text that an argument holds is written at all.

use std::collections::{BTreeMap, BTreeSet};

use ep_core::consequence::{Annotations, WordList, classify};
use ep_core::gate::RequestView;
use ep_core::{ActionName, Json};

use super::usage::{Argument, Usage};
use super::{can_be_named, is_allowed, rule};

const MAX_ACTIONS: usize = 500;
const AMOUNT_WORDS: &str = "amount total price cost sum value cents quantity";
const SECRET_WORDS: &str = "password passphrase secret token api_key card_number cvc cvv ssn";

const PREAMBLE: &str = "\
# Read every rule: the actions' names were all there was to tell a read from a change.
# A line with no space after its # is a suggestion. Remove the # to take it, and choose your own numbers.
# Try the file with `ep policy test --history --policy FILE`.
# An action with no rule falls to [default], which asks a person unless it says otherwise.
";

/// Collects requests, oldest first, and drafts a rule for each action.
#[derive(Default)]
pub struct HistoryDraft {
    actions: BTreeMap<ActionName, Usage>,
    /// The requests for actions that did not fit, or that no rule can name.
    left_out: u64,
}

impl HistoryDraft {
    /// Takes note of `request`, unless it is for the gate's own administration.
    pub fn add(&mut self, request: &RequestView) {
        let action = &request.action;
        if action.is_administration() {
            return;
        }
        let fits = self.actions.len() < MAX_ACTIONS || self.actions.contains_key(action);
        if fits && can_be_named(action) {
            self.actions.entry(action.clone()).or_default().add(request);
        } else {
            self.left_out += 1;
        }
    }

    /// The draft as TOML, or `None` if there was no request to draft a rule from.
    pub fn finish(&self) -> Option<String> {
        let requests =
            self.actions.values().map(|usage| usage.requests).reduce(u64::saturating_add)?;
        let mut text =
            format!("# A draft from the gate's history. Requests: {requests}.\n{PREAMBLE}");
        if self.left_out > 0 {
            text += &format!(
                "# Requests left out: {}. A draft has at most {MAX_ACTIONS} actions, and none whose name is a pattern or a list.\n",
                self.left_out
            );
        }
        text.extend(self.actions.iter().map(|(action, usage)| section(action, usage)));
        Some(text)
    }
}

fn section(action: &ActionName, usage: &Usage) -> String {
    let annotations = Annotations::default();
    let classification = classify(action.as_str(), &annotations);
    let doubt = match usage {
        Usage { refused: 1.., .. } => Some("A person or the policy refused a request for it"),
        Usage { with_command: 1.., .. } => Some("It ran a command, which can do anything"),
        _ => None,
    };
    let mut text = format!("\n# Requests: {}.\n", usage.requests);
    text += &rule(action, &classification, &annotations, doubt);
    text.extend(secrets(usage));
    if is_allowed(action, &classification, &annotations, doubt) {
        return text;
    }
    let name = Json::from(action.as_str());
    let amount = amount(usage);
    text.extend(once(usage));
    text.extend(amount.map(|(path, argument)| threshold(&name, usage, path, argument)));
    text + &limit(&name, usage, amount)
}

/// Keeps the secrets that the action has had, and suggests the arguments that look like secrets.
fn secrets(usage: &Usage) -> Option<String> {
    let likely =
        usage.arguments.keys().filter(|path| WordList::of(path).find(SECRET_WORDS).is_some());
    let paths = BTreeSet::from_iter(usage.secrets.iter().chain(likely));
    let list = paths.iter().map(|path| format!("\"{path}\"")).reduce(|all, it| all + ", " + &it)?;
    Some(if usage.secrets.is_empty() {
        format!("# These look like secrets, and were stored as they came:\n#secret = [{list}]\n")
    } else {
        format!("# These were stored as secrets, or look like them:\nsecret = [{list}]\n")
    })
}

/// Suggests the id that every request had, and that was most often new.
fn once(usage: &Usage) -> Option<String> {
    let ids = (usage.arguments.iter())
        .filter(|(_, argument)| argument.present == usage.with_arguments)
        .filter_map(|(path, argument)| Some((path, argument.distinct()?)));
    let (path, (compared, distinct)) = ids.max_by_key(|(_, (_, distinct))| *distinct)?;
    (distinct * 10 >= compared * 8).then(|| {
        format!(
            "# `{path}` had {distinct} values in {compared} requests. To act on each value only once:\n\
             #once = \"args.{path}\"\n"
        )
    })
}

/// The argument that is most likely the action's amount. Nearly every request must have it.
fn amount(usage: &Usage) -> Option<(&str, &Argument)> {
    let numbers = (usage.arguments.iter())
        .filter(|(_, argument)| argument.number_count() * 10 >= usage.with_arguments * 8);
    let mut amounts = numbers.filter(|(path, _)| WordList::of(path).find(AMOUNT_WORDS).is_some());
    amounts.next().map(|(path, argument)| (path.as_str(), argument))
}

fn threshold(name: &Json, usage: &Usage, path: &str, argument: &Argument) -> String {
    let [median, most, largest] = [50, 90, 100].map(|percent| argument.percentile(percent));
    let (command, advice) = match usage.with_command {
        0 => ("", ""),
        _ => (" && command.argv == ['PROGRAM']", ", with your command in place of PROGRAM"),
    };
    let is_small = format!("args.{path} > 0 && args.{path} <= {most}{command}");
    format!(
        "# `{path}` was at most {median} in half of the requests, {most} in nine of ten, and {largest} in all.\n\
         # To need nobody up to {most}, take the next five lines{advice}:\n\
         #when = \"!({is_small})\"\n\
         #[[rule]]\n#action = {name}\n#when = \"{is_small}\"\n#decision = \"allow\"\n"
    )
}

fn limit(name: &Json, usage: &Usage, amount: Option<(&str, &Argument)>) -> String {
    let (seen, sum, max) = match amount {
        Some((path, argument)) => (
            format!("`{path}` added up to"),
            format!("#sum = \"args.{path}\"\n"),
            argument.daily_sum.rounded(),
        ),
        None => ("requests came to".to_owned(), String::new(), usage.daily_requests.rounded()),
    };
    format!(
        "# On an agent's busiest day, {seen} about {max}. To ask a person beyond that:\n\
         #[[limit]]\n#action = {name}\n#per = \"agent\"\n{sum}#max = {max}\n#window = \"24h\"\n#decision = \"signoff\"\n"
    )
}
