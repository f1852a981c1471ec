//! The preview of an action: what it would do, and how far the effect would reach.

use std::fmt::{self, Display};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::document::Measure;
use super::{Classification, Consequence, Map, MappedAction, Severity};
use crate::base::action::Arg;
use crate::base::macros::string_enum;
use crate::{ActionName, InputError};

/// A number that is finite and not negative.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "f64")]
pub struct Figure(pub(crate) f64);

/// The input of [`Map::preview`]: an action, and what is known about this call of it.
#[derive(Debug, Clone, Copy)]
pub struct PreviewRequest<'a> {
    /// The action's name.
    pub action: &'a ActionName,
    /// The call's arguments. Only the amount and the record count are read from them.
    pub args: Option<Arg<'a>>,
    /// An amount given by the operator. It replaces the amounts in the map and the arguments.
    pub amount: Option<Figure>,
    /// A record count given by the operator. It replaces the counts in the map and the arguments.
    pub records: Option<Figure>,
    /// The result of the action's probe.
    pub probed: Option<&'a ProbeResult>,
}

/// The result of running a probe.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Probed")]
pub enum ProbeResult {
    /// The probe printed this measurement.
    Measured(Measurement),
    /// The probe gave no measurement, for this reason.
    Failed(String),
}

/// The JSON object that a probe prints.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Measurement {
    records_affected: Option<Figure>,
    amount: Option<Figure>,
    connected_workflows: Option<Figure>,
    data_class: Option<String>,
    reversible: Option<bool>,
    severity: Option<Severity>,
}

/// What an action would do.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    /// The action's name.
    pub action: ActionName,
    /// Whether the action is in the map.
    pub mapped: bool,
    /// Whether the map is an example, and does not describe a real project.
    pub example: bool,
    /// The class of consequence.
    pub consequence: Consequence,
    /// The consequence as a phrase, such as "moves money".
    pub label: &'static str,
    /// How much harm the action can do, given its amount and record count.
    pub severity: Severity,
    /// Whether the action can be undone.
    pub reversible: bool,
    /// Whether the action is severe enough to be guarded.
    pub protected: bool,
    /// The reasons for the classification.
    pub rule: String,
    /// How many records it touches.
    pub records_affected: Figure,
    /// How much money it moves.
    pub financial_exposure: Figure,
    /// The class of the data that it touches, if a probe reported one.
    pub data_exposure: Option<String>,
    /// The tools on the paths to the action.
    pub affected_systems: Vec<String>,
    /// The principal, and the agents on the paths to the action.
    pub affected_identities: Vec<String>,
    /// How many workflows depend on it. The default is the number of affected systems.
    pub connected_workflows: Figure,
    /// How many paths reach the action.
    pub routes_that_can_reach_it: usize,
    /// A summary of the action's reach. No decision depends on it.
    pub blast_radius: BlastRadius,
    /// Ways to make the action safer.
    pub recommendations: Vec<String>,
    /// Where each figure came from.
    pub provenance: FigureSources,
    /// The result of the action's probe.
    pub probe: Option<ProbeResult>,
}

/// How far an action reaches.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
pub struct BlastRadius {
    /// From 0 to 100.
    pub score: u8,
    /// `NARROW`, `MODERATE` from 45, or `WIDE` from 75.
    pub band: &'static str,
}

/// The source of each figure in a preview.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "each is named for its figure")]
#[schemars(rename = "Readings")]
pub struct FigureSources {
    pub records_affected: FigureSource,
    pub amount: FigureSource,
    pub connected_workflows: FigureSource,
}

string_enum! {
    /// Where a figure came from.
    #[schemars(rename = "Reading")]
    FigureSource {
        /// The map, or the call's arguments.
        Declared,
        /// A probe.
        Measured,
    }
}

impl Map {
    /// Previews an action. An action that is not in the map is still classified by its name.
    pub fn preview(&self, request: &PreviewRequest<'_>) -> Preview {
        let PreviewRequest { action: id, args, probed, .. } = *request;
        let unmapped = MappedAction::named(id.clone());
        let unmeasured = Measurement::default();
        let action = self.action(id).unwrap_or(&unmapped);
        let measured =
            if let Some(ProbeResult::Measured(measured)) = probed { measured } else { &unmeasured };
        let trusts_annotations =
            self.tools_of(id).map(|tool| tool.trust_annotations).min().unwrap_or(false);
        let mut found = action.classify(trusts_annotations);

        let mut figure =
            |name, given: Option<Figure>, declared, measure: &Option<Measure>, measured| {
                let requested =
                    given.map(Ok).or_else(|| read_figure(args?, name, measure.as_ref(), declared));
                if requested == Some(Err(InvalidFigure)) {
                    found.raise(
                        Severity::Critical,
                        true,
                        &format!("its {name} is absent, negative or not a number"),
                    );
                }
                choose_figure(declared, requested.and_then(Result::ok), measured)
            };
        let (amount, amount_source) = figure(
            "amount",
            request.amount,
            action.amount,
            &action.measure.amount,
            measured.amount,
        );
        let (records, records_source) = figure(
            "recordsAffected",
            request.records,
            action.records_affected,
            &action.measure.records_affected,
            measured.records_affected,
        );
        found.raise(
            measured.severity.unwrap_or(Severity::Low),
            measured.reversible.unwrap_or(true),
            "its probe says worse",
        );
        for (severity, record_limit, amount_limit) in
            [(Severity::Critical, 1000.0, 5000.0), (Severity::High, 100.0, 500.0)]
        {
            if records.0 >= record_limit || amount.0 >= amount_limit {
                found.raise(
                    severity,
                    true,
                    &format!("it reaches {record_limit} records, or an amount of {amount_limit}"),
                );
            }
        }

        let (agents, tools) = self.on_paths(id);
        let paths = self.count_paths(id);
        let declared = action.connected_workflows.or(Some(Figure(tools.len() as f64)));
        let (workflows, workflows_source) =
            choose_figure(declared, None, measured.connected_workflows);
        Preview {
            action: id.clone(),
            mapped: self.action(id).is_some(),
            example: self.is_example(),
            consequence: found.consequence,
            label: found.consequence.label(),
            severity: found.severity,
            reversible: found.reversible,
            protected: found.severity.is_protected(),
            records_affected: records,
            financial_exposure: amount,
            data_exposure: measured.data_class.clone(),
            affected_systems: tools.into_iter().map(str::to_owned).collect(),
            affected_identities: [self.principal()]
                .into_iter()
                .chain(agents)
                .map(str::to_owned)
                .collect(),
            connected_workflows: workflows,
            routes_that_can_reach_it: paths,
            blast_radius: BlastRadius::of(found.severity, records, workflows, paths),
            recommendations: self.recommendations(&found, records, amount, workflows),
            provenance: FigureSources {
                records_affected: records_source,
                amount: amount_source,
                connected_workflows: workflows_source,
            },
            probe: probed.cloned(),
            rule: found.rule,
        }
    }

    fn recommendations(
        &self,
        found: &Classification,
        records: Figure,
        amount: Figure,
        workflows: Figure,
    ) -> Vec<String> {
        let limit = self.policy().batch_limit;
        let all = [
            (!found.reversible, "Bind the exact arguments, since it cannot be undone".to_owned()),
            (records > limit, format!("Limit a batch to {limit} records")),
            (amount.0 >= 5000.0, "Have a person approve the amount".to_owned()),
            (workflows.0 > 2.0, "Tell the workflows that depend on it".to_owned()),
            (
                found.severity == Severity::Critical,
                "Keep its credentials behind the gate, out of the agent's reach".to_owned(),
            ),
        ];
        all.into_iter().filter_map(|(applies, advice)| applies.then_some(advice)).collect()
    }
}

/// A figure in a call's arguments is missing, negative or not a number.
#[derive(PartialEq)]
struct InvalidFigure;

/// Reads the figure called `name` from a call's arguments.
///
/// Without a `measure`, the argument is found by name alone. The tool may ignore such an argument,
/// so it can raise the declared figure but not lower it.
fn read_figure(
    args: Arg<'_>,
    name: &str,
    measure: Option<&Measure>,
    declared: Option<Figure>,
) -> Option<Result<Figure, InvalidFigure>> {
    fn step<'a>(value: Arg<'a>, token: &str) -> Option<Arg<'a>> {
        let name = token.replace("~1", "/").replace("~0", "~");
        let member = value.members().find_map(|(key, member)| (key == name).then_some(member));
        member.or_else(|| value.items().nth(name.parse().ok()?))
    }
    let number = |value: Arg<'_>| match value {
        Arg::Integer(count) => Figure::try_from(count as f64).ok(),
        Arg::Number(digits) => digits.parse().ok(),
        Arg::List(items) if name != "amount" => Some(Figure(items.len() as f64)),
        _ => None,
    };
    let figure = match measure {
        Some(Measure { pointer, divide_by }) => {
            let found = pointer.split('/').skip(1).try_fold(args, step).and_then(number);
            found.map(|Figure(figure)| Figure(figure / divide_by.map_or(1.0, |by| by.get() as f64)))
        }
        None => number(step(args, name).filter(|value| !matches!(value, Arg::Null))?)
            .map(|figure| figure.max(declared.unwrap_or_default())),
    };
    Some(figure.ok_or(InvalidFigure))
}

/// Chooses the figure to use. A measurement replaces the map's figure, but can only raise the
/// call's own.
fn choose_figure(
    declared: Option<Figure>,
    requested: Option<Figure>,
    measured: Option<Figure>,
) -> (Figure, FigureSource) {
    match measured.filter(|measured| Some(*measured) >= requested) {
        Some(measured) => (measured, FigureSource::Measured),
        None => (requested.or(declared).unwrap_or_default(), FigureSource::Declared),
    }
}

impl BlastRadius {
    fn of(severity: Severity, records: Figure, workflows: Figure, paths: usize) -> Self {
        let parts = [
            20.0 * f64::from(severity as u8),
            (12.0 * (records.0 + 1.0).log10()).min(40.0),
            (4.0 * workflows.0).min(20.0),
            (4.0 * paths as f64).min(20.0),
        ];
        let score = parts.iter().sum::<f64>().min(100.0).round() as u8;
        let band = match score {
            75.. => "WIDE",
            45.. => "MODERATE",
            _ => "NARROW",
        };
        Self { score, band }
    }
}

impl<'a> PreviewRequest<'a> {
    /// A request that uses only the map's own figures.
    pub fn of(action: &'a ActionName) -> Self {
        Self { action, args: None, amount: None, records: None, probed: None }
    }
}

impl ProbeResult {
    /// The result to use when a request arrives by a route that runs no probes.
    pub fn not_run() -> Self {
        Self::Failed("it is not run on this route".to_owned())
    }

    /// Parses a probe's output. The reason for a failure never quotes that output.
    pub fn read(output: &str) -> Self {
        let is_valid = |read: &Measurement| {
            *read != Measurement::default()
                && read.data_class.as_ref().is_none_or(|class| class.len() <= 200)
        };
        match crate::base::lenient::read::<Measurement>(output) {
            Ok((measurement, _))
                if is_valid(&measurement) && output.trim_start().starts_with('{') =>
            {
                Self::Measured(measurement)
            }
            _ => Self::Failed("it did not print a JSON object of known figures".to_owned()),
        }
    }
}

impl Figure {
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
}

/// A figure is never NaN, so equality is total.
impl Eq for Figure {}

impl TryFrom<f64> for Figure {
    type Error = InputError;

    fn try_from(number: f64) -> Result<Self, InputError> {
        if number.is_finite() && number >= 0.0 {
            // `abs` turns -0 into 0.
            Ok(Self(number.abs()))
        } else {
            Err(InputError::new("it must be a number, and not negative"))
        }
    }
}

impl FromStr for Figure {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        text.parse().unwrap_or(f64::NAN).try_into()
    }
}

impl Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
