//! The form for "approve this and others like it". It proposes a grant, signed on the next page.

use std::collections::BTreeSet;

use ep_core::api::{ApprovalPage, GetSheet, ProposeSimilar};
use ep_core::base::action::Arg;
use ep_core::base::grant::{Amount, ArgPath, Currency, Grant};
use ep_core::delegation::{Similar, differs_by_default, is_destination};
use ep_core::gate::{RequestView, Status};
use ep_core::{InputError, SignoffId};
use maud::{Markup, html};
use serde::Deserialize;

use super::reader::Reader;
use super::{layout, values};
use crate::{Authority, Error};

const DURATIONS: [u32; 5] = [15, 60, 8 * 60, 24 * 60, 7 * 24 * 60];
const MAX_MINUTES: u32 = 366 * 24 * 60;
const MAX_USES: u32 = 1_000_000;

const MINUTES: &str = "For";
const USES: &str = "At most this many times";
const AMOUNT_ARG: &str = "The amount is";
const CURRENCY: &str = "Currency";
const CAP: &str = "Each at most";
const BUDGET: &str = "In total at most";
const VARYING: &str = "What may differ from this request";

/// The form as it is posted: each field as it was typed, unless it is empty.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Fields {
    minutes: String,
    uses: String,
    amount_arg: String,
    currency: String,
    cap: String,
    budget: String,
    varying: Vec<String>,
}

/// The form for the request at `link`. If that is a draft, it is the form for its origin, filled in
/// with the draft's limits.
pub(super) fn page(
    authority: &Authority,
    linked: &ApprovalPage,
    reader: &Reader,
) -> Result<layout::Document, Error> {
    let origin = linked.related.origin.as_ref().map(|origin| GetSheet::new(origin.link.clone()));
    let origin = origin.map(|operation| authority.anyone().call(operation)).transpose()?;
    let subject = origin.as_ref().unwrap_or(linked);
    if !subject.is_delegable {
        return Ok(layout::problem(
            "This request cannot be delegated",
            "It is no longer waiting, or people must sign this very action.",
        ));
    }
    let chosen = limits_of(&linked.request).unwrap_or_else(|| defaults(subject));
    Ok(layout::page("Others like it", form(subject, &chosen, reader)))
}

/// Proposes the grant that `fields` describe.
pub(super) fn propose(
    authority: &Authority,
    link: SignoffId,
    fields: Fields,
) -> Result<RequestView, Error> {
    match authority.anyone().call(ProposeSimilar::new(link, fields.read()?)) {
        Err(Error::Invalid(error)) => Err(with_label(&error).into()),
        proposal => proposal,
    }
}

impl Fields {
    fn read(self) -> Result<Similar, InputError> {
        let count = |text: &str, label, most: u32| {
            let number = text.trim().parse().ok().filter(|number| (1..=most).contains(number));
            number.ok_or_else(|| must_be(label, &format!("a whole number from 1 to {most}")))
        };
        let amount = "a number such as 20 or 35.50: with a point before any decimals, and with no \
                      comma, sign or currency";
        Ok(Similar {
            minutes: count(&self.minutes, MINUTES, MAX_MINUTES)?,
            uses: count(&self.uses, USES, MAX_USES)?,
            amount_arg: optional(&self.amount_arg, AMOUNT_ARG, "one of the request's arguments")?,
            currency: optional(self.currency.trim(), CURRENCY, "a code such as USD or EUR")?,
            cap: optional(self.cap.trim(), CAP, amount)?,
            budget: optional(self.budget.trim(), BUDGET, amount)?,
            varying: self.varying,
        })
    }
}

fn optional<T: std::str::FromStr>(
    text: &str,
    label: &str,
    expected: &str,
) -> Result<Option<T>, InputError> {
    if text.is_empty() {
        return Ok(None);
    }
    text.parse().map(Some).map_err(|_| must_be(label, expected))
}

fn must_be(label: &str, expected: &str) -> InputError {
    InputError::new(format!("“{label}” must be {expected}."))
}

/// `error`, with the form's label in place of the API's name for a field.
fn with_label(error: &InputError) -> InputError {
    let labels =
        [("amount_arg", AMOUNT_ARG), ("currency", CURRENCY), ("cap", CAP), ("varying", VARYING)];
    let message = error.to_string();
    let relabelled = labels.iter().find_map(|(name, label)| {
        Some(format!("“{label}”: {}", message.strip_prefix(name)?.strip_prefix(": ")?))
    });
    InputError::new(relabelled.unwrap_or(message))
}

fn arguments(request: &RequestView) -> Arg<'_> {
    request.parameters.as_ref().map_or(Arg::Null, |parameters| parameters.root())
}

/// What the form first holds for a request.
fn defaults(page: &ApprovalPage) -> Similar {
    let args = arguments(&page.request);
    let cap = args.members().find(|(name, _)| *name == "amount").and_then(|(_, it)| Amount::of(it));
    let varying = args.members().filter(|(name, value)| {
        differs_by_default(&page.request.action, name, *value, &page.related.once_arguments)
    });
    Similar {
        minutes: 60,
        uses: 10,
        varying: varying.map(|(name, _)| name.to_owned()).collect(),
        amount_arg: cap.and_then(|_| "amount".parse().ok()),
        cap,
        budget: None,
        currency: Currency::guess(args),
    }
}

/// What the form held when `draft` was proposed. `None` if that is no draft.
fn limits_of(draft: &RequestView) -> Option<Similar> {
    let limits = Grant::asked_by(draft.action.as_str(), draft.parameters.as_ref())?.limits;
    let minutes = limits.expires_at.since(draft.requested_at).as_secs_f64() / 60.0;
    let money = limits.money.as_ref();
    let amount_arg = money.map(|money| money.amount_arg.clone());
    let mut varying = limits.like.clone()?.varying;
    // The amount was free only because it was capped.
    varying.retain(|name| amount_arg.as_ref().is_none_or(|path| path.to_string() != *name));
    Some(Similar {
        minutes: (minutes.round() as u32).max(1),
        uses: limits.uses?,
        varying,
        amount_arg,
        cap: limits.cap(),
        budget: limits.budget(),
        currency: money.map(|money| money.currency.clone()),
    })
}

fn form(page: &ApprovalPage, chosen: &Similar, reader: &Reader) -> Markup {
    let request = &page.request;
    let args = arguments(request);
    let is_path = |name: &str| !name.contains('.') && name.parse::<ArgPath>().is_ok();
    let amounts =
        args.members().filter(|(name, value)| is_path(name) && Amount::of(*value).is_some());
    let amounts = Vec::from_iter(amounts.map(|(name, _)| name));
    let amount_arg = chosen.amount_arg.as_ref().map(ToString::to_string);
    let durations = BTreeSet::from_iter(DURATIONS.into_iter().chain([chosen.minutes]));
    html! {
        h1 tabindex="-1" { "Approve this and others like it" }
        p {
            "Let " strong { bdi { (request.agent) } } " run " strong.name { bdi { (request.action) } }
            @if request.command.is_some() { ", as the same command," } " without asking each time. "
            "You will see the limits once more before you sign. "
            a href=(reader.request_url(&request.id, &page.link, "")) { "Back to the request" }
        }
        @if let Some(draft) = page.related.draft.as_ref().filter(|it| it.status == Status::Pending) {
            p #replaces .notice {
                @match draft.signed_by.first() {
                    Some(signer) => {
                        (signer) " has signed " a href=(reader.request_url(&draft.id, &draft.link, "")) { "the present draft" }
                        ", so it cannot be replaced. To change its limits, first reject it."
                    }
                    None => { "These limits will replace " a href=(reader.request_url(&draft.id, &draft.link, "")) { "the present draft" } "." }
                }
            }
        }
        form #similar .card novalidate {
            div.fields {
                label { (MINUTES) select name="minutes" { @for minutes in durations { option value=(minutes) selected[minutes == chosen.minutes] { (duration(minutes)) } } } }
                label { (USES) input name="uses" inputmode="numeric" value=(chosen.uses) aria-describedby="own-use"; }
            }
            p #own-use .quiet {
                "This request is one of those times"
                @if !amounts.is_empty() { ", and its amount counts towards any total" }
                ". Its share is kept for it until it runs."
            }
            @if !amounts.is_empty() {
                div.fields {
                    label {
                        (AMOUNT_ARG)
                        select name="amount_arg" {
                            option value="" { "(not chosen)" }
                            @for name in &amounts { option value=(name) selected[amount_arg.as_deref() == Some(name)] { (name) } }
                        }
                    }
                    label { (CURRENCY) input name="currency" value=[&chosen.currency] placeholder="such as USD" autocapitalize="characters"; }
                    label { (CAP) " " span.quiet { "(the cap)" } input name="cap" inputmode="decimal" value=[chosen.cap] placeholder="no cap"; }
                    label { (BUDGET) " " span.quiet { "(the budget)" } input name="budget" inputmode="decimal" value=[chosen.budget] placeholder="no budget"; }
                }
                p.quiet { "A limit on money needs its amount chosen. For none, choose no amount and leave both limits empty." }
            }
            @if args.members().next().is_some() {
                fieldset {
                    legend { (VARYING) }
                    p.quiet { "Everything that is not ticked must stay the same, except an amount that has a cap or a budget." }
                    @for (name, value) in args.members() {
                        (choice(name, value, chosen.varying.iter().any(|it| it == name), amount_arg.as_deref() == Some(name)))
                    }
                }
            }
            p #repeats .notice {
                "Nothing " @if amount_arg.is_some() { "but the amount " } "may differ, so this can only repeat the very same action."
            }
            (layout::error_place())
            div.buttons { button.primary value="similar" { "Review the limits" } }
        }
    }
}

/// The checkbox of one argument. The style sheet shows the words that fit its state.
fn choice(name: &str, value: Arg<'_>, is_ticked: bool, is_amount: bool) -> Markup {
    html! {
        label.choice.argument.amount[is_amount] {
            input type="checkbox" name="varying" value=(name) checked[is_ticked];
            span {
                (values::text(name)) " " span.quiet { "now " (values::text(&format!("{:.80}", value.to_string()))) } " "
                @if is_amount {
                    span.if-ticked { "may differ" }
                    span.unless-ticked { "may differ only under a cap or a budget" }
                } @else {
                    span.if-ticked.risky[is_destination(name)] {
                        "may differ" @if is_destination(name) { ": the agent can choose any destination" }
                    }
                    span.unless-ticked {
                        @if value.to_json().is_some() { "must stay the same" }
                        @else { "holds a secret, which no grant can keep the same" }
                    }
                }
            }
        }
    }
}

/// `minutes` in the largest unit that divides it.
fn duration(minutes: u32) -> String {
    let units = [(7 * 24 * 60, "week"), (24 * 60, "day"), (60, "hour")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| minutes.is_multiple_of(*size)).unwrap_or((1, "minute"));
    format!("{} {unit}{}", minutes / size, if minutes == size { "" } else { "s" })
}
