//! A request in a line or two, for a row of a list. Nothing is signed from it, so it may leave out.

use std::collections::VecDeque;

use ep_core::base::action::{Arg, Command};
use ep_core::base::visible::is_plain_word;
use ep_core::gate::RequestView;
use maud::{Markup, html};

use super::members::{is_short, words};
use super::renderer::clipped;

/// How many values are looked at, from the outermost in.
const MAX_VISITS: usize = 100;
const MAX_PAIRS: usize = 3;
/// Widths in characters: of a name, of a value, and of the whole.
const NAME_WIDTH: usize = 20;
const VALUE_WIDTH: usize = 36;
const WIDTH: usize = 72;

/// Words in the name of an argument, for each rank from the most telling down.
const AMOUNTS: &str = "amount total price sum cost";
const CURRENCIES: &str = "currency ccy";
const TARGETS: &str = "to recipient recipients payee beneficiary destination target path file \
    filename table url repo repository branch host bucket sql query command";
const SUBJECTS: &str = "customer account user email iban order invoice payment database db channel \
    service resource name subject title id";

/// A value with no values inside it.
struct Leaf<'a> {
    /// The name of the member that it is, or that holds its list.
    name: &'a str,
    /// The name of the member around that one.
    parent: &'a str,
    /// The map that it is in, numbered in the order of visits.
    map: usize,
    /// It follows another item of its list.
    is_later_item: bool,
    value: Arg<'a>,
}

/// The most telling arguments, or else the command, as phrasing content of bounded length and cost.
pub(in super::super) fn summary(request: &RequestView) -> Markup {
    let (leaves, is_all) =
        request.parameters.as_ref().map_or((Vec::new(), true), |all| leaves(all.root()));
    html! {
        span.summary {
            @match &request.command {
                _ if !leaves.is_empty() => (pairs(&leaves, is_all)),
                Some(command) => (command_line(command)),
                None if request.parameters.is_none() || !is_all => span.more { "Arguments not shown" },
                None => span.more { "No arguments" },
            }
        }
    }
}

/// The first leaves of `root`, and whether those are all.
fn leaves(root: Arg<'_>) -> (Vec<Leaf<'_>>, bool) {
    let mut queue =
        VecDeque::from([Leaf { name: "", parent: "", map: 0, is_later_item: false, value: root }]);
    let (mut leaves, mut visits, mut is_all) = (Vec::new(), 0, true);
    while let Some(outer) = queue.pop_front() {
        let map = visits;
        let members = outer.value.members().map(|(name, value)| Leaf {
            name,
            parent: outer.name,
            map,
            value,
            ..outer
        });
        let items = outer.value.items().enumerate().map(|(index, value)| Leaf {
            is_later_item: outer.is_later_item || index > 0,
            value,
            ..outer
        });
        for inner in members.chain(items) {
            if visits == MAX_VISITS {
                is_all = false;
                break;
            }
            visits += 1;
            queue.push_back(inner);
        }
        let is_empty_root = visits == 0 && matches!(outer.value, Arg::Map(_));
        if !is_empty_root
            && (is_short(outer.value) || matches!(outer.value, Arg::Text(_) | Arg::Number(_)))
        {
            leaves.push(outer);
        }
    }
    (leaves, is_all)
}

fn pairs(leaves: &[Leaf<'_>], is_all: bool) -> Markup {
    let mut ranked = Vec::from_iter(leaves.iter().filter(|leaf| !leaf.is_later_item));
    ranked.sort_by_cached_key(|leaf| leaf.rank());
    let currency = ranked.first().and_then(|amount| amount.currency(leaves));
    ranked.retain(|leaf| currency.is_none_or(|currency| !std::ptr::eq(*leaf, currency)));
    let mut width = 0;
    let shown = ranked.into_iter().take(MAX_PAIRS).enumerate().take_while(|(index, leaf)| {
        width += leaf.width();
        *index < 2 || width <= WIDTH
    });
    let shown = Vec::from_iter(shown);
    let left_out = leaves.len() - shown.len() - usize::from(currency.is_some());
    html! {
        @for (index, leaf) in shown {
            span.item {
                @if leaf.needs_parent() { (clipped(leaf.parent, NAME_WIDTH)) "." }
                (clipped(leaf.name, NAME_WIDTH)) " " (value(leaf.value))
                @if index == 0 && let Some(currency) = currency { " " (value(currency.value)) }
            }
            " "
        }
        @if !is_all { span.more { "and more" } } @else if left_out > 0 { span.more { "and " (left_out) " more" } }
    }
}

fn value(value: Arg<'_>) -> Markup {
    html! {
        @match value {
            Arg::Text(text) => span.value.string[!(is_short(value) && is_plain_word(text))] { (clipped(text, VALUE_WIDTH)) },
            Arg::Number(text) => span.value { (clipped(text, VALUE_WIDTH)) },
            _ => span.value { (value) },
        }
    }
}

fn command_line(command: &Command) -> Markup {
    let mut width = 0;
    let shown = Vec::from_iter(command.argv.iter().take_while(|word| {
        let has_room = width < WIDTH - VALUE_WIDTH / 2;
        width += word.len().min(VALUE_WIDTH) + 1;
        has_room
    }));
    html! {
        @for word in &shown { (value(Arg::Text(word))) " " }
        @if shown.len() < command.argv.len() { span.more { "and " (command.argv.len() - shown.len()) " more" } }
    }
}

fn has_word(name: &str, among: &str) -> bool {
    words(name).iter().any(|word| among.split(' ').any(|each| each == word))
}

impl Leaf<'_> {
    /// Lower is more telling.
    fn rank(&self) -> u8 {
        let is_named = |among| {
            has_word(self.name, among) || (self.needs_parent() && has_word(self.parent, among))
        };
        match self.value {
            Arg::Null | Arg::Secret(_) | Arg::List(_) | Arg::Map(_) | Arg::Text("") => 7,
            Arg::Bool(_) => 5,
            _ if self.is_number() && self.name == "amount" => 0,
            _ if self.is_number() && is_named(AMOUNTS) => 1,
            _ if is_named(TARGETS) => 2,
            _ if !is_short(self.value) => 6,
            _ if is_named(SUBJECTS) => 3,
            _ => 4,
        }
    }

    fn is_number(&self) -> bool {
        match self.value {
            Arg::Integer(_) | Arg::Number(_) => true,
            Arg::Text(text) => is_short(self.value) && text.contains(char::is_numeric),
            _ => false,
        }
    }

    /// Whether its name says little without its parent's.
    fn needs_parent(&self) -> bool {
        !self.parent.is_empty() && matches!(self.name, "id" | "name" | "value" | "type")
    }

    /// The currency beside this amount, unless there are several.
    fn currency<'l, 'a>(&self, leaves: &'l [Leaf<'a>]) -> Option<&'l Leaf<'a>> {
        let mut currencies = leaves.iter().filter(|leaf| {
            leaf.map == self.map && has_word(leaf.name, CURRENCIES) && !std::ptr::eq(*leaf, self)
        });
        let (only, None) = (currencies.next()?, currencies.next()) else { return None };
        let is_code = matches!(only.value, Arg::Text(code) if code.len() <= 5 && code.bytes().all(|byte| byte.is_ascii_alphabetic()));
        (self.rank() <= 1 && is_code).then_some(only)
    }

    fn width(&self) -> usize {
        let value = match self.value {
            Arg::Text(text) | Arg::Number(text) => text.len().min(VALUE_WIDTH),
            _ => 6,
        };
        self.name.len().min(NAME_WIDTH) + value + 2
    }
}
