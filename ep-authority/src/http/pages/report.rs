//! The form on which anyone can report a problem with an entity's record.
//!
//! No field has a `maxlength`, with which a browser cuts pasted text in silence. The gate refuses a
//! text that is too long, and the form keeps it.

use ep_core::InputError;
use ep_core::api::{ReceivedReport, ReportIssue, ReportType, Text};
use maud::html;
use serde::Deserialize;

use super::layout;

const MAX_DESCRIPTION: usize = 5000;
const MAX_EMAIL: usize = 320;
const ENTITY: &str = "Who it is about";
const DESCRIPTION: &str = "What happened";
const EMAIL: &str = "Your e-mail address";

const KINDS: [(ReportType, &str); 5] = [
    (ReportType::WronglyDowngraded, "It was wrongly refused or downgraded"),
    (ReportType::HarmedByTrustedEntity, "It is trusted, and it harmed me"),
    (ReportType::FraudulentEntity, "It is a fraud"),
    (ReportType::InaccurateProfile, "Its profile is inaccurate"),
    (ReportType::Other, "Something else"),
];

/// The form's fields, as they were typed.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Form {
    #[serde(default)]
    entity_id: String,
    report_type: ReportType,
    #[serde(default)]
    description: String,
    #[serde(default)]
    contact_email: String,
}

impl Form {
    /// Checks the fields. An error names a field by its label.
    pub(super) fn into_report(self) -> Result<ReportIssue, InputError> {
        let entity = self.entity_id.trim().parse();
        let entity = entity.map_err(|error: InputError| error.within(format!("“{ENTITY}”")))?;
        let description = text::<MAX_DESCRIPTION>(DESCRIPTION, &self.description)?
            .ok_or_else(|| InputError::new(format!("“{DESCRIPTION}” is empty.")))?;
        Ok(ReportIssue::new(entity, self.report_type)
            .description(Some(description))
            .contact_email(text::<MAX_EMAIL>(EMAIL, &self.contact_email)?))
    }
}

/// The text of the field `label`, or `None` if it is blank.
fn text<const MAX: usize>(label: &str, typed: &str) -> Result<Option<Text<MAX>>, InputError> {
    match typed.trim().chars().count() {
        0 => Ok(None),
        length if length > MAX => Err(InputError::new(format!(
            "“{label}” has {length} characters, and the limit is {MAX}. Shorten it, and send the report again."
        ))),
        _ => typed.parse().map(Some),
    }
}

/// The error for a form that is too large to read.
pub(super) fn too_large() -> InputError {
    InputError::new(format!(
        "The report is too long: the limit for “{DESCRIPTION}” is {MAX_DESCRIPTION} characters. Shorten it, and send it again."
    ))
}

pub(super) fn page(entity: Option<&str>) -> layout::Document {
    let content = html! {
        h1 tabindex="-1" { "Report a problem" }
        p { "Your report goes to the operator of this registry, who can reverse a rating, and suspend or reinstate whoever it is about. It is not published, and you need no account." }
        form #report .card {
            div.fields { label { (ENTITY) input name="entity_id" value=[entity] required autocapitalize="none" spellcheck="false" aria-describedby="entity-hint"; } }
            p #entity-hint .hint.quiet { "The name that the registry knows it by." }
            fieldset {
                legend { "What is wrong" }
                @for (kind, label_text) in KINDS { label.choice { input type="radio" name="report_type" value=(kind) required; (label_text) } }
            }
            label for="description" { (DESCRIPTION) }
            textarea #description name="description" rows="6" required aria-describedby="description-hint" {}
            p #description-hint .hint.quiet { "At most " (MAX_DESCRIPTION) " characters." }
            div.fields { label { (EMAIL) " (optional)" input type="email" name="contact_email" autocomplete="email" aria-describedby="email-hint"; } }
            p #email-hint .hint.quiet { "Give it if you want an answer. Only the operator sees it, and it is deleted when the report is closed." }
            (layout::error_place())
            div.buttons { button.primary value="report" { "Send the report" } }
        }
    };
    layout::page("Report a problem", content)
}

pub(super) fn received(report: &ReceivedReport) -> layout::Document {
    let content = html! {
        h1 tabindex="-1" { "Your report was received" }
        div.card {
            p { "Your report about " strong { bdi { (report.entity_id) } } " waits for the registry's operator. It changes no score by itself." }
            p { "If you contact the operator, quote " code { (report.report_id) } ". You can close this page." }
        }
    };
    layout::page("Report received", content)
}
