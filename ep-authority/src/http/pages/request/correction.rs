//! The form for correcting a request's arguments, and the part of a correction's page that says what changed.

use ep_core::Json;
use ep_core::base::action::Parameters;
use ep_core::base::visible::is_hidden;
use ep_core::gate::{Correction, Field, RequestView};
use maud::{Markup, html};

use super::load::RequestPage;
use super::page::link_to;
use crate::http::pages::{layout, row, values};

/// A text of this many characters gets a box of several lines.
const LONG_TEXT: usize = 60;

pub(super) fn form_page(page: &RequestPage<'_>) -> layout::Document {
    let request = &page.request;
    let fields = Field::all_of(request.parameters.as_ref());
    let may_correct = page.found.person.as_ref().is_some_and(|it| request.may_be_corrected_by(it));
    if !may_correct || fields.is_empty() {
        let reason = "It is no longer waiting, it has a secret argument, it may repeat a run in doubt, or you are not among the staff who may sign it.";
        return layout::problem("This request cannot be corrected", reason);
    }
    let content = html! {
        h1 tabindex="-1" { "Correct " (row::title(request)) }
        p {
            "Change what is wrong. You sign the result as a new action on the next page. That rejects this request, and tells "
            strong { bdi { (request.agent) } } " to use your values."
        }
        form #correct .card action=(page.url("/correct")) {
            div.fields.one-column { @for field in &fields { label { span.name { bdi { (field.path) } } (input(field)) (hidden_characters(field)) } } }
            @if let Some(command) = &request.command {
                div.notice { p { "The command stays as it is. It gets the new values only if it reads " code { "EP_PARAMS" } "." } (values::command(command)) }
            }
            (layout::error_place())
            div.buttons {
                button.primary value="correct" { "Review the correction" }
                a href=(page.url("")) { "Back to the request" }
            }
        }
    };
    layout::page("Correct an argument", content)
}

/// An element's name is never the argument's own, which could hide a property of the form from the script.
fn input(Field { path, value }: &Field) -> Markup {
    html! {
        @match value {
            Json::Bool(truth) => select name={ "value of " (path) } data-path=(path) {
                @for choice in [true, false] { option selected[choice == *truth] { (choice) } }
            },
            // A browser drops the first line break in a text area.
            Json::String(text) if text.len() > LONG_TEXT || text.contains(['\n', '\r']) => {
                textarea name={ "value of " (path) } data-path=(path) rows="5" spellcheck="false" { "\n" (text.as_str()) }
            },
            Json::String(text) => input name={ "value of " (path) } data-path=(path) value=(text.as_str()) autocapitalize="none" autocomplete="off" spellcheck="false";,
            number => input name={ "value of " (path) } data-path=(path) value=(number.to_string()) autocomplete="off";,
        }
    }
}

/// The value with its marks, if it has characters that a text box would not show.
fn hidden_characters(field: &Field) -> Markup {
    let is_suspect = |character: char| is_hidden(character) && !character.is_ascii_whitespace();
    html! {
        @if let Some(text) = field.value.as_str().filter(|text| text.contains(is_suspect)) {
            span.quiet { "It has hidden characters: " (values::text(text)) }
        }
    }
}

/// What `request` changes in the `original`.
pub(super) fn changes(
    request: &RequestView,
    correction: &Correction,
    original: &RequestView,
) -> Markup {
    let changed = Field::changed(original.parameters.as_ref(), request.parameters.as_ref());
    html! {
        section #correction .notice {
            h2 { "Corrected by " (correction.by) }
            dl.card.tree {
                @for (old, new) in changed {
                    div {
                        dt { bdi { (old.path) } }
                        dd { (values::change(Parameters::plain(&old.value).root(), Parameters::plain(&new.value).root())) }
                    }
                }
            }
            @if request.command.is_some() { p { "The command is unchanged. Check that it takes these values from " code { "EP_PARAMS" } "." } }
            p.quiet {
                @if original.corrected_as.as_ref() == Some(&request.id) { "It took the place of " (link_to(&original.id)) "." }
                @else if request.status.is_live() { "Once " (correction.by) " signs this, " (link_to(&original.id)) " is rejected, and the agent is told to use these values." }
                @else { "It did not replace " (link_to(&original.id)) "." }
            }
        }
    }
}
