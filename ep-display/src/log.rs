//! The log of requests: a line for a terminal, or a row for a spreadsheet.

use ep_core::base::visible::Escaped;
use ep_core::gate::RequestView;
use ep_core::policy::Decision;

use crate::facts::{command_line, quote_if_needed};

/// The heading of each cell of a [`row`].
pub const COLUMNS: [&str; 11] = [
    "time",
    "id",
    "status",
    "action",
    "agent",
    "signers",
    "arguments",
    "context",
    "command",
    "observed",
    "reason",
];

/// Shown in place of arguments that were erased, or never stored.
const NO_ARGUMENTS: &str = "not kept";
/// The characters with which a spreadsheet's formula begins.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// Describes `request` on one line.
pub fn line(request: &RequestView) -> String {
    let RequestView { requested_at, id, action, agent, .. } = request;
    let status = request.status.to_string();
    let arguments = arguments_and_context(request);
    let mut line = format!("{requested_at}  {id}  {status:12}  {action}  ({agent})  {arguments}");
    if let Some(command) = &request.command {
        line += &format!("  -- {}", command_line(command));
    }
    if !request.approvals.is_empty() {
        line += &format!("  [signed by {}]", signers(request));
    }
    if let Some(observed) = &request.observed {
        line += &format!("  [observed: {}]", observed.would);
    }
    line
}

/// Describes a request that one policy decided as `was`, and another decides as `now` for `reason`.
pub fn change(request: &RequestView, was: Decision, now: Decision, reason: Option<&str>) -> String {
    let RequestView { requested_at, id, action, agent, .. } = request;
    let reason = reason.map(|reason| format!(": {}", Escaped(reason))).unwrap_or_default();
    let arguments = arguments_and_context(request);
    format!(
        "{requested_at}  {id}  {action}  ({agent})  {arguments}\n  was {was}, now {now}{reason}"
    )
}

/// The cells for `request`. A spreadsheet reads each as text.
pub fn row(request: &RequestView) -> [String; COLUMNS.len()] {
    let observed = request.observed.as_deref();
    let refusal = observed.and_then(|it| it.refusal.as_ref()).or(request.refusal.as_ref());
    [
        request.requested_at.to_string(),
        request.id.to_string(),
        request.status.to_string(),
        text_cell(request.action.as_str()),
        text_cell(request.agent.as_str()),
        text_cell(&signers(request)),
        text_cell(&arguments(request)),
        text_cell(&request.context.as_ref().map(ToString::to_string).unwrap_or_default()),
        text_cell(&request.command.as_ref().map(command_line).unwrap_or_default()),
        observed.map(|it| it.would.to_string()).unwrap_or_default(),
        text_cell(refusal.map_or("", |refusal| &refusal.reason)),
    ]
}

fn arguments(request: &RequestView) -> String {
    request.parameters.as_ref().map_or(NO_ARGUMENTS.to_owned(), ToString::to_string)
}

fn arguments_and_context(request: &RequestView) -> String {
    let context = request.context.as_ref().map(|context| format!("  [context {context}]"));
    arguments(request) + &context.unwrap_or_default()
}

fn signers(request: &RequestView) -> String {
    let names = request.approvals.iter().map(|each| quote_if_needed(each.approver.as_str()));
    Vec::from_iter(names).join(" ")
}

/// Escapes `text`, and puts an apostrophe before it if a spreadsheet might take it for a formula, a
/// number, a date or a truth value.
fn text_cell(text: &str) -> String {
    let text = Escaped(text).to_string();
    let mut parts = text.split(';');
    let mut cell = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        // Where the list separator is a semicolon, a spreadsheet begins a new cell here.
        let begins_formula = part.trim_start_matches([' ', '"']).starts_with(FORMULA_STARTS);
        cell.extend([if begins_formula { "\\u003b" } else { ";" }, part]);
    }
    if stays_text(&cell) { cell } else { format!("'{cell}") }
}

fn stays_text(cell: &str) -> bool {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    let Some(first) = cell.chars().next() else { return true };
    let word = cell.split(|each: char| !each.is_alphabetic()).next().unwrap_or_default();
    let is_whole_cell = word.len() == cell.len();
    let word = word.to_lowercase();
    let is_month = word.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(&word));
    let is_truth = is_whole_cell && ["true", "false"].contains(&word.as_str());
    matches!(first, '{' | '[') || first.is_alphabetic() && !is_month && !is_truth
}

#[cfg(test)]
mod tests {
    use super::text_cell;

    #[test]
    fn a_cell_that_a_spreadsheet_would_convert_is_marked_as_text() {
        let converted =
            "=1+1 +1 -1 @SUM(A1) 007 12345678901234567890 1e5 .5 TRUE MAR1 Sept-2 (5) $5 ＝1 'a";
        for text in converted.split(' ') {
            assert_eq!(text_cell(text), format!("'{text}"));
        }
        for text in ["", "payments.refund", "marketing", "true.x", "{\"id\": \"007\"}", "a; b"] {
            assert_eq!(text_cell(text), text);
        }
    }

    #[test]
    fn no_formula_can_begin_inside_a_cell() {
        assert_eq!(text_cell("a;=1"), "a\\u003b=1");
        assert_eq!(text_cell("a\t=1\n=2"), "a\\t=1\\n=2");
        assert_eq!(text_cell("\t=1"), "'\\t=1");
    }
}
