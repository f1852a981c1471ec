//! The form for "approve this and others like it". It proposes a grant, signed on the next page.

use ep_core::api::ApprovalPage;
use ep_core::base::action::Arg;
use ep_core::base::grant::{Amount, ArgPath, Currency};
use maud::html;

use super::{layout, values};

const DURATIONS: [(u32, &str); 5] = [
    (15, "15 minutes"),
    (60, "1 hour"),
    (8 * 60, "8 hours"),
    (24 * 60, "1 day"),
    (7 * 24 * 60, "1 week"),
];

pub(super) fn page(approval_page: &ApprovalPage) -> layout::Document {
    let request = &approval_page.request;
    let args = request.parameters.as_ref().map_or(Arg::Null, |parameters| parameters.root());
    let is_path = |name: &str| !name.contains('.') && name.parse::<ArgPath>().is_ok();
    let amounts = args.members().filter_map(|(name, value)| Some((name, Amount::of(value)?)));
    let amounts = Vec::from_iter(amounts.filter(|(name, _)| is_path(name)));
    let amount = amounts.iter().find(|(name, _)| *name == "amount").map(|(_, amount)| amount);
    let currency = Currency::guess(args);
    let content = html! {
        h1 { "Approve this and others like it" }
        p {
            "Let " strong { bdi { (request.agent) } } " run " strong.name { bdi { (request.action) } }
            @if request.command.is_some() { ", as the same command," } " without asking each time. "
            "You will see the limits once more before you sign."
        }
        form #similar .card {
            div.fields {
                label { "For" select name="minutes" { @for (minutes, text) in DURATIONS { option value=(minutes) selected[minutes == 60] { (text) } } } }
                label { "At most this many times" input name="uses" type="number" min="1" max="1000000" value="10" required; }
            }
            @if !amounts.is_empty() {
                div.fields {
                    label {
                        "The amount is"
                        select name="amount_arg" {
                            option value="" { "(not chosen)" }
                            @for (name, _) in &amounts { option value=(name) selected[*name == "amount"] { (name) } }
                        }
                    }
                    label { "Currency" input name="currency" value=[&currency] placeholder="such as USD" autocapitalize="characters"; }
                    label { "Each at most" input name="cap" inputmode="decimal" value=[amount] placeholder="no cap"; }
                    label { "In total at most " span.quiet { "(optional)" } input name="budget" inputmode="decimal"; }
                }
                p.quiet { "A limit on money needs its amount chosen. For none, choose no amount and leave both limits empty." }
            }
            @if args.members().next().is_some() {
                fieldset {
                    legend { "What may differ from this request" }
                    p.quiet { "A capped amount always may. Everything that is not ticked must stay the same." }
                    @for (name, value) in args.members() {
                        @let is_secret = value.to_json().is_none();
                        label.choice {
                            input type="checkbox" name="varying" value=(name) checked[is_secret];
                            span { (values::text(name)) " " span.quiet { "now " (values::text(&format!("{:.80}", value.to_string()))) } }
                        }
                    }
                }
            }
            p #error .error.sentence role="alert" {}
            div.buttons { button.primary value="similar" { "Review the limits" } }
        }
    };
    layout::page("Others like it", content)
}
