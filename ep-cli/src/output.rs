//! Prints results and errors as text or JSON, and defines the exit statuses.

use std::fmt::Display;
use std::io::{self, IsTerminal as _, Write as _};

use ep_core::base::visible::{Escaped, escape_hidden_in_json};
use ep_core::{Code, InputError, RequestId};
use serde::Serialize;

/// The result of a command: an exit status, or an error to print.
pub(crate) type CommandResult = Result<Exit, Failure>;

/// The process's exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Yes = 0,
    No = 1,
    BadInput = 2,
    Waiting = 3,
    CommandFailed = 4,
}

impl Exit {
    pub(crate) fn yes_if(condition: bool) -> Self {
        if condition { Self::Yes } else { Self::No }
    }
}

/// An error that ends a command. Under `--json` it is printed as an object.
#[derive(Debug, Serialize)]
pub(crate) struct Failure {
    #[serde(skip)]
    pub(crate) exit: Exit,
    pub(crate) code: String,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) id: Option<RequestId>,
}

impl Failure {
    /// The code for a closed stdout, as in `ep log | head`. This error is never printed.
    const BROKEN_PIPE: &str = "broken_pipe";

    pub(crate) fn new(code: &str, message: impl Display) -> Self {
        Self { exit: Exit::No, code: code.to_owned(), message: message.to_string(), id: None }
    }

    pub(crate) fn usage(message: impl Display) -> Self {
        InputError::new(message).into()
    }
}

impl<E: Into<ep_client::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let exit = match error {
            ep_client::Error::Invalid(_) => Exit::BadInput,
            ep_client::Error::Api(ref problem) if problem.status == 400 => Exit::BadInput,
            ep_client::Error::Pending(_) => Exit::Waiting,
            ep_client::Error::Denied { ref refusal, .. } if refusal.code == Code::StepUp => {
                Exit::Waiting
            }
            _ => Exit::No,
        };
        Self {
            exit,
            code: error.code(),
            message: error.to_string(),
            id: error.request_id().cloned(),
        }
    }
}

/// Prints a command's output. Control and invisible characters are escaped, so that untrusted text
/// cannot move the cursor or hide other text.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// Prints the command's result: `value` under `--json`, otherwise `text`.
    pub(crate) fn result(self, value: &impl Serialize, text: impl Display) -> Result<(), Failure> {
        if self.json { print(&to_json(value)?) } else { print(&escape_lines(text)) }
    }

    /// Prints text that has no JSON counterpart, such as a heading. Prints nothing under `--json`.
    pub(crate) fn text(self, text: impl Display) -> Result<(), Failure> {
        if self.json { Ok(()) } else { print(&escape_lines(text)) }
    }

    /// Prints JSON with or without `--json`: indented on a terminal, otherwise on one line.
    pub(crate) fn document(self, value: &impl Serialize) -> Result<(), Failure> {
        if !io::stdout().is_terminal() {
            return print(&to_json(value)?);
        }
        print(&escape_hidden_in_json(&serde_json::to_string_pretty(value).map_err(Failure::usage)?))
    }

    /// Prints a file's text. It is escaped on a terminal, and otherwise copied byte for byte.
    pub(crate) fn file(self, text: &str) -> Result<(), Failure> {
        if io::stdout().is_terminal() {
            return print(&escape_lines(text.replace("\r\n", "\n").replace('\t', "    ")));
        }
        io::stdout().write_all(text.as_bytes()).map_err(unwritable)
    }

    /// Prints a line of JSON that is already serialized.
    pub(crate) fn json_line(self, line: &str) -> Result<(), Failure> {
        print(&escape_hidden_in_json(line))
    }

    /// Prints a message for a person on stderr. Prints nothing under `--json`.
    pub(crate) fn note(self, text: impl Display) {
        if !self.json {
            print_stderr(text);
        }
    }

    /// [`Output::result`] on stderr, for when stdout belongs to a guarded command.
    pub(crate) fn result_on_stderr(self, value: &impl Serialize, text: impl Display) {
        if self.json
            && let Ok(json) = to_json(value)
        {
            print_stderr(json);
        } else {
            print_stderr(text);
        }
    }

    /// Prints `failure`, as JSON on stdout or as text on stderr, and returns its exit status.
    pub(crate) fn fail(self, failure: &Failure) -> Exit {
        let printed = self.json && to_json(failure).and_then(|json| print(&json)).is_ok();
        if !printed && failure.code != Failure::BROKEN_PIPE {
            let id = failure.id.as_ref().map(|id| format!(" (request {id})")).unwrap_or_default();
            print_stderr(format_args!("ep: {}: {}{id}", failure.code, Escaped(&failure.message)));
        }
        failure.exit
    }
}

/// Prints to stderr, with or without `--json`. A write error is ignored, as it cannot be reported.
pub(crate) fn print_stderr(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", escape_lines(text));
}

fn print(text: &str) -> Result<(), Failure> {
    writeln!(io::stdout(), "{text}").map_err(unwritable)
}

fn unwritable(error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::new(Failure::BROKEN_PIPE, error),
        _ => Failure::usage(format_args!("cannot write the output: {error}")),
    }
}

fn escape_lines(text: impl Display) -> String {
    Vec::from_iter(text.to_string().trim_end().split('\n').map(|line| Escaped(line).to_string()))
        .join("\n")
}

fn to_json(value: &impl Serialize) -> Result<String, Failure> {
    Ok(escape_hidden_in_json(&serde_json::to_string(value).map_err(Failure::usage)?))
}
