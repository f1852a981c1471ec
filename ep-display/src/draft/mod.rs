//! Drafts a first policy for a set of actions, as commented TOML for a person to review.

mod history;
mod usage;

use ep_core::base::pattern::looks_like_a_list;
use ep_core::base::visible::Escaped;
use ep_core::consequence::{Annotations, Classification, Consequence, WordList};
use ep_core::{ActionName, Json};

pub use self::history::HistoryDraft;

/// Keywords that make a read suspect: it may contact another system, leave a copy behind, reveal a
/// credential, or not be a read at all.
const SUSPECT_KEYWORDS: &str =
    "backup download dump export fetch env environment key clear kill reset restore";
/// Phrases in which those keywords are harmless.
const PLAIN_PHRASES: &str = "by_key key_fact key_metric key_result list_backup list_download list_export backup_policy backup_status export_job export_status";
/// Words which show that `fetch` reaches any address, as opposed to a record of its own service.
const WEB_WORDS: &str =
    "content html http json link markdown page remote txt uri url web webpage website git";

/// The comment that follows the first line of a draft.
pub const PREAMBLE: &str = "\
# Read every rule: names, descriptions and schemas were all there was to go by.
# Then `ep policy add` this file, which keeps the rules that you have.
# An allowed action needs nobody, whatever its arguments. `when` can narrow that.
# An action with no rule falls to [default], which asks a person unless it says otherwise.
";

/// Drafts the rule for one action. Only a plain read is allowed. Any other action, and a read with
/// a `doubt`, needs a person's signoff.
pub fn rule(
    action: &ActionName,
    classification: &Classification,
    annotations: &Annotations,
    doubt: Option<&str>,
) -> String {
    let name = action.as_str();
    if !can_be_named(action) {
        return format!("# No rule can name {name}\n");
    }
    let (doubt, decision) = match doubt_about(action, classification, annotations, doubt) {
        _ if !is_a_read(classification) => (String::new(), "\"signoff\""),
        Some(doubt) => (format!(" But: {doubt}."), "\"signoff\""),
        None => (String::new(), "\"allow\"\nrepeatable = true"),
    };
    let label = classification.consequence.label();
    let why = Escaped(&classification.rule);
    format!(
        "# {}: it {label}; {why}.{doubt}\n[[rule]]\naction = {}\ndecision = {decision}\n",
        classification.severity,
        Json::from(name)
    )
}

/// Whether [`rule`] allows the action.
fn is_allowed(
    action: &ActionName,
    classification: &Classification,
    annotations: &Annotations,
    doubt: Option<&str>,
) -> bool {
    is_a_read(classification) && doubt_about(action, classification, annotations, doubt).is_none()
}

/// Whether a rule can name `action` and no other. In a rule, `get.*` would be a pattern.
fn can_be_named(action: &ActionName) -> bool {
    let name = action.as_str();
    !name.contains('*') && !looks_like_a_list(name) && !action.is_administration()
}

fn is_a_read(classification: &Classification) -> bool {
    !classification.severity.is_protected()
        && matches!(classification.consequence, Consequence::DataRead | Consequence::None)
}

/// `known`, or else a reason in the action's name or annotations to doubt that it only reads.
fn doubt_about(
    action: &ActionName,
    classification: &Classification,
    annotations: &Annotations,
    known: Option<&str>,
) -> Option<String> {
    let name = action.as_str();
    let is_overridden = classification.rule.starts_with("overridden");
    known.map(str::to_owned).or_else(|| {
        match suspect_keyword(name.rsplit('.').next().unwrap_or(name), annotations) {
            _ if is_overridden => None,
            Some(word) => Some(format!("Its name has `{word}`")),
            None if annotations.read_only_hint == Some(false) => {
                Some("Its server says that it acts".to_owned())
            }
            None => None,
        }
    })
}

fn suspect_keyword(tool: &str, annotations: &Annotations) -> Option<&'static str> {
    let words = WordList::of(tool);
    let fetches_a_record = words.words().last() != Some("fetch") && words.find(WEB_WORDS).is_none();
    // As in `get_export_job`. The file itself, or a link to it, is still a copy.
    let is_a_noun = |keyword: &str| {
        let mut after = words.words().skip_while(|word| *word != keyword).skip(1);
        words.find("get").is_some()
            && after.next().is_some()
            && words.find("content data file link url").is_none()
    };
    let is_plain = |keyword: &str| match keyword {
        "fetch" => fetches_a_record,
        "download" | "export" if annotations.read_only_hint == Some(true) => true,
        "backup" | "download" | "export" if is_a_noun(keyword) => true,
        // A plural is a list of them.
        "backup" | "environment" if !words.words().any(|word| word == keyword) => true,
        _ => PLAIN_PHRASES.split(' ').any(|it| it.contains(keyword) && words.find(it).is_some()),
    };
    SUSPECT_KEYWORDS.split(' ').find(|keyword| words.find(keyword).is_some() && !is_plain(keyword))
}
