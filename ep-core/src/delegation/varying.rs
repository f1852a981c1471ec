//! Heuristics for a grant for "others like it": which arguments may differ by default, and what its
//! signers are warned of. They only choose defaults and words, and no decision depends on them.

use crate::ActionName;
use crate::base::action::Arg;
use crate::base::grant::{Amount, Limits, words_of};
use crate::base::visible::Quoted;

/// Words in the name of an argument that says who or what receives an action's effect.
const DESTINATIONS: &str = "\
    account acct address addr bank bcc beneficiary bic bucket buyer card cc channel client company \
    contact counterparty creditor customer dest destination domain dst email employee endpoint host \
    iban mail member merchant mobile org organization owner partner party payee payer person phone \
    receiver recipient routing seller supplier swift target team tenant to uri url user vendor \
    wallet webhook who";
/// The things that one action typically acts on.
const SUBJECTS: &str = "\
    bill booking case charge claim dispute expense idempotency incident intent invoice issue item \
    job message order payment payout purchase receipt refund request reservation shipment \
    subscription task ticket transaction transfer tx txn";
/// The last word in the name of an identifier.
const IDENTIFIERS: &str = "id key no number ref reference uuid";

/// Whether an argument's name suggests a payee, a recipient or another destination.
pub fn is_destination(name: &str) -> bool {
    // A long word is also found inside another, as in `payeeid`.
    let is_in = |word: &str, listed: &str| {
        word == listed
            || word.strip_suffix('s') == Some(listed)
            || listed.len() > 4 && word.contains(listed)
    };
    words_of(name).iter().any(|word| DESTINATIONS.split(' ').any(|listed| is_in(word, listed)))
}

/// Whether the argument `name` of `action` should be free to differ unless a person says otherwise:
/// it identifies the one thing acted on, and is no destination. `once` are the arguments that the
/// policy's `once` rules read.
pub fn differs_by_default(
    action: &ActionName,
    name: &str,
    value: Arg<'_>,
    once: &[String],
) -> bool {
    let is_listed = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let words = words_of(name);
    let stem = match words.split_last() {
        Some((last, stem)) if is_listed(IDENTIFIERS, last) => Some(stem),
        _ => None,
    };
    // The `id` of `accounts.credit` is an account.
    let is_bare = stem.is_some_and(<[String]>::is_empty);
    if is_destination(name) || is_bare && is_destination(action.as_str()) {
        return false;
    }
    match value {
        // A grant cannot compare a secret, so none can be made unless it may differ.
        Arg::Secret(_) => return true,
        Arg::Integer(_) => {}
        Arg::Text(text) if !text.contains(|it: char| it.is_whitespace() || "@/".contains(it)) => {}
        _ => return false,
    }
    let names_a_subject = match stem {
        Some([]) => words == ["id"],
        Some(stem) => stem.iter().all(|word| is_listed(SUBJECTS, word)),
        None => false,
    };
    let may_be_money = stem.is_none() && Amount::of(value).is_some()
        || words.iter().any(|word| is_listed("currency ccy", word));
    names_a_subject || once.iter().any(|read| read == name) && !may_be_money
}

impl Limits {
    /// Sentences for those who sign a grant for "others like it", if it covers less or more than they
    /// may think. `once` are the arguments that the policy's `once` rules read.
    pub fn warnings(&self, once: &[String]) -> Vec<String> {
        let Some(like) = self.like.as_ref().filter(|_| self.uses != Some(1)) else {
            return Vec::new();
        };
        let amount = self.money.as_ref().map(|money| money.amount_arg.to_string());
        let free =
            Vec::from_iter(like.varying.iter().filter(|name| Some(*name) != amount.as_ref()));
        let mut warnings = Vec::new();
        if free.is_empty() {
            let but = if amount.is_some() { " but the amount" } else { "" };
            warnings.push(format!(
                "Nothing{but} may differ, so this can only repeat the very same action."
            ));
        }
        if let Some(name) = once.first()
            && !once.iter().any(|name| like.varying.contains(name))
        {
            warnings.push(format!(
                "The policy lets each {} run only once, and it must stay the same. So this covers no second action.",
                Quoted(name)
            ));
        }
        warnings.extend(free.into_iter().filter(|name| is_destination(name)).map(|name| {
            format!("{} may differ, so the agent can choose any destination.", Quoted(name))
        }));
        warnings
    }
}
