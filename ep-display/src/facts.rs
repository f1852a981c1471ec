//! Lists of labelled values. Each value takes one line, with invisible characters escaped.

use std::fmt::{self, Display};

use ep_core::base::action::{Arg, BoundFile, Command, Parameters};
use ep_core::base::grant::Limits;
use ep_core::base::visible::{Escaped, Quoted, is_plain_word};

/// Labelled lines, displayed with their values aligned in one column.
#[derive(Debug, Default)]
pub struct FactList(pub Vec<(&'static str, String)>);

impl FactList {
    /// Adds one line. The value is escaped, so not even text from a server can break the line.
    pub fn add(&mut self, label: &'static str, value: impl Display) {
        self.0.push((label, Escaped(&value.to_string()).to_string()));
    }

    /// Adds a line for each value.
    pub fn add_each(
        &mut self,
        label: &'static str,
        values: impl IntoIterator<Item = impl Display>,
    ) {
        for value in values {
            self.add(label, value);
        }
    }

    /// Adds a delegation's limits.
    pub fn add_limits(&mut self, limits: &Limits) {
        self.add("Until", limits.expires_at);
        for (label, text) in limits.describe() {
            self.add(label, text);
        }
    }

    /// Adds an action's arguments, context and command, in full.
    pub fn add_action(
        &mut self,
        arguments: Option<&Parameters>,
        context: Option<&Parameters>,
        command: Option<&Command>,
    ) {
        for (label, values) in [("Argument", arguments), ("Context", context)] {
            match values.map(Parameters::root) {
                Some(map @ Arg::Map(_)) => self.add_each(
                    label,
                    map.members()
                        .map(|(name, value)| format!("{} = {value}", quote_if_needed(name))),
                ),
                other => self.add_each("Arguments", other),
            }
        }
        self.add_each("Command", command.map(command_line));
        self.add_each("Directory", command.map(|command| quote_if_needed(&command.cwd)));
        for file in command.iter().flat_map(|command| &command.files) {
            self.add_file(file);
        }
    }

    /// Adds a bound file. Each of its lines starts with `|`, so that none can be mistaken for a
    /// fact.
    pub fn add_file(&mut self, file: &BoundFile) {
        self.add("File", format_args!("{} ({})", quote_if_needed(&file.path), file.digest));
        match &file.text {
            Some(text) => {
                self.add_each("", text.split_terminator('\n').map(|line| format!("| {line}")))
            }
            None => self
                .add("", "It is signed by that hash, and not shown: it is long, not text, or may be settings."),
        }
    }
}

impl Display for FactList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(label, value)| writeln!(f, "  {label:<12}{value}"))
    }
}

pub(crate) fn command_line(command: &Command) -> String {
    Vec::from_iter(command.argv.iter().map(|argument| quote_if_needed(argument))).join(" ")
}

/// Returns `text` unchanged if it is one plain word, and quoted otherwise.
pub fn quote_if_needed(text: &str) -> String {
    if is_plain_word(text) { text.to_owned() } else { Quoted(text).to_string() }
}
