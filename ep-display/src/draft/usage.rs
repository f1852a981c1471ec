//! What was seen of one action's requests, in a bounded amount of memory.

use std::collections::{BTreeMap, BTreeSet};

use ep_core::base::action::Arg;
use ep_core::consequence::WordList;
use ep_core::gate::RequestView;
use ep_core::{AgentName, Code, Digest};

const MAX_ARGUMENTS: usize = 32;
const MAX_DEPTH: usize = 3;
const MAX_NAME_BYTES: usize = 64;
/// The most agents whose requests are added up on one day.
const MAX_AGENTS: usize = 100;
/// How many of an id's first values are compared.
const SAMPLE: usize = 200;
const MILLIS_IN_A_DAY: i64 = 86_400_000;
/// Words that CEL does not accept as a member's name.
const RESERVED: [&str; 4] = ["false", "in", "null", "true"];
const ID_WORDS: &str = "id uuid reference ref invoice number";

/// The requests for one action.
#[derive(Default)]
pub(super) struct Usage {
    pub(super) requests: u64,
    /// How many were rejected, or denied by an enforced policy.
    pub(super) refused: u64,
    pub(super) with_command: u64,
    /// How many still have their arguments.
    pub(super) with_arguments: u64,
    pub(super) daily_requests: DailyPeak,
    /// The arguments that a condition can name, by their paths.
    pub(super) arguments: BTreeMap<String, Argument>,
    /// The paths of those that were stored as secrets.
    pub(super) secrets: BTreeSet<String>,
}

/// The values of one argument.
#[derive(Default)]
pub(super) struct Argument {
    /// How many were positive numbers, by their value after [`round_up`].
    numbers: BTreeMap<u64, u64>,
    pub(super) daily_sum: DailyPeak,
    /// How many were text or numbers.
    pub(super) present: u64,
    /// For an id, the hashes of its first values.
    sample: BTreeSet<Digest>,
}

/// The largest total that one agent reached on one day, in UTC.
#[derive(Default)]
pub(super) struct DailyPeak {
    day: i64,
    totals: BTreeMap<AgentName, f64>,
    peak: f64,
}

impl Usage {
    pub(super) fn add(&mut self, request: &RequestView) {
        self.requests += 1;
        let code = request.refusal.as_ref().map(|refusal| refusal.code);
        self.refused += u64::from(matches!(code, Some(Code::Rejected | Code::PolicyDenied)));
        self.with_command += u64::from(request.command.is_some());
        self.daily_requests.add(request, 1.0);
        if let Some(parameters) = &request.parameters {
            self.with_arguments += 1;
            self.add_members(request, parameters.root(), &mut Vec::new());
        }
    }

    fn add_members<'a>(&mut self, request: &RequestView, map: Arg<'a>, path: &mut Vec<&'a str>) {
        for (name, value) in map.members().filter(|(name, _)| is_identifier(name)) {
            path.push(name);
            match value {
                Arg::Map(_) if path.len() < MAX_DEPTH => self.add_members(request, value, path),
                Arg::Integer(_) | Arg::Number(_) | Arg::Text(_) => {
                    let path = path.join(".");
                    if self.arguments.len() < MAX_ARGUMENTS || self.arguments.contains_key(&path) {
                        self.arguments.entry(path).or_default().add(request, name, value);
                    }
                }
                Arg::Secret(_) if self.secrets.len() < MAX_ARGUMENTS => {
                    self.secrets.insert(path.join("."));
                }
                _ => {}
            }
            path.pop();
        }
    }
}

impl Argument {
    fn add(&mut self, request: &RequestView, name: &str, value: Arg<'_>) {
        self.present += 1;
        if WordList::of(name).find(ID_WORDS).is_some() {
            if self.present <= SAMPLE as u64 {
                self.sample.insert(Digest::of(value.to_string()));
            }
            return;
        }
        let number = match value {
            Arg::Integer(integer) => integer as f64,
            Arg::Number(text) => text.parse().unwrap_or_default(),
            _ => return,
        };
        if number > 0.0 {
            *self.numbers.entry(round_up(number)).or_default() += 1;
            self.daily_sum.add(request, number);
        }
    }

    /// If it is an id, how many of its values were compared, and how many of those were distinct.
    pub(super) fn distinct(&self) -> Option<(usize, usize)> {
        let compared = usize::try_from(self.present).unwrap_or(SAMPLE).min(SAMPLE);
        (!self.sample.is_empty()).then_some((compared, self.sample.len()))
    }

    /// How many of its values were positive numbers.
    pub(super) fn number_count(&self) -> u64 {
        self.numbers.values().sum()
    }

    /// A round number that `percent` of its positive values do not exceed.
    pub(super) fn percentile(&self, percent: u64) -> u64 {
        let wanted = (self.number_count() * percent).div_ceil(100);
        let mut seen = 0;
        let reached = self.numbers.iter().find(|(_, count)| {
            seen += *count;
            seen >= wanted
        });
        reached.map_or(0, |(number, _)| *number)
    }
}

impl DailyPeak {
    fn add(&mut self, request: &RequestView, amount: f64) {
        let day = request.requested_at.millis().div_euclid(MILLIS_IN_A_DAY);
        if day != self.day {
            self.day = day;
            self.totals.clear();
        }
        if self.totals.len() < MAX_AGENTS || self.totals.contains_key(&request.agent) {
            let total = self.totals.entry(request.agent.clone()).or_default();
            *total += amount;
            self.peak = self.peak.max(*total);
        }
    }

    /// The peak, after [`round_up`].
    pub(super) fn rounded(&self) -> u64 {
        round_up(self.peak)
    }
}

/// Whether CEL can read the member `name` after a dot. Such a name is also safe anywhere in TOML.
fn is_identifier(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES
        && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|each| each.is_ascii_alphanumeric() || each == '_')
        && !RESERVED.contains(&name)
}

/// Rounds up to a whole number with two significant digits, of at most 10^18.
fn round_up(number: f64) -> u64 {
    let whole = number.min(1e18).ceil() as u64;
    let unit = 10_u64.pow(whole.max(1).ilog10().saturating_sub(1));
    whole.next_multiple_of(unit)
}
