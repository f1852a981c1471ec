//! The form on which anyone can report a problem with an entity's record.

use ep_core::api::{ReceivedReport, ReportType};
use maud::html;

use super::layout;

const KINDS: [(ReportType, &str); 5] = [
    (ReportType::WronglyDowngraded, "It was wrongly refused or downgraded"),
    (ReportType::HarmedByTrustedEntity, "It is trusted, and it harmed me"),
    (ReportType::FraudulentEntity, "It is a fraud"),
    (ReportType::InaccurateProfile, "Its profile is inaccurate"),
    (ReportType::Other, "Something else"),
];

pub(super) fn page(entity: Option<&str>) -> layout::Document {
    let content = html! {
        h1 tabindex="-1" { "Report a problem" }
        p { "This goes to the operator of this registry, who can reverse receipts, and suspend or reinstate an entity. It needs no account." }
        form.card {
            div.fields { label { "The entity" input name="entity_id" value=[entity] required maxlength="256"; } }
            fieldset {
                legend { "What is wrong" }
                @for (kind, label_text) in KINDS { label.choice { input type="radio" name="report_type" value=(kind) required; (label_text) } }
            }
            label for="description" { "What happened" }
            textarea #description name="description" rows="6" maxlength="5000" required {}
            div.fields { label { "Your e-mail address, if you want an answer" input type="email" name="contact_email" maxlength="320"; } }
            p #error .error.sentence role="alert" {}
            div.buttons { button.primary value="report" { "Send the report" } }
        }
    };
    layout::page("Report a problem", content)
}

pub(super) fn received(report: &ReceivedReport) -> layout::Document {
    let content = html! {
        h1 tabindex="-1" { "Your report was received" }
        p.card { "It is " code { (report.report_id) } ", about " bdi { (report.entity_id) } ". It stays in the operator's queue until they close it." }
    };
    layout::page("Report received", content)
}
