//! Printing, and the exit status.

use std::fmt::Display;
use std::io::{self, IsTerminal as _, Write as _};

use ep_core::base::visible::{Escaped, harmless_json};
use ep_core::{Code, InputError, RequestId};
use serde::Serialize;

/// What a command ends with.
pub(crate) type Answer = Result<Exit, Failure>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Yes = 0,
    No = 1,
    BadInput = 2,
    Waiting = 3,
    CommandFailed = 4,
}

impl Exit {
    pub(crate) fn yes_if(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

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
    /// The reader has all that it wants, as with `ep log | head`, so nothing more is said.
    const READER_LEFT: &str = "broken_pipe";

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

/// Everything that is printed passes through here, and so cannot move the cursor or hide text.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// The command's result: `value` under `--json`, otherwise `text`.
    pub(crate) fn result(self, value: &impl Serialize, text: impl Display) -> Result<(), Failure> {
        if self.json { print(&to_json(value)?) } else { print(&harmless(text)) }
    }

    /// A result with no JSON counterpart, such as a heading.
    pub(crate) fn text(self, text: impl Display) -> Result<(), Failure> {
        if self.json { Ok(()) } else { print(&harmless(text)) }
    }

    /// JSON whatever the mode: indented for a terminal, otherwise on one line.
    pub(crate) fn document(self, value: &impl Serialize) -> Result<(), Failure> {
        if !io::stdout().is_terminal() {
            return print(&to_json(value)?);
        }
        print(&harmless_json(&serde_json::to_string_pretty(value).map_err(Failure::usage)?))
    }

    /// A file's text: byte for byte, unless a terminal would act on it.
    pub(crate) fn file(self, text: &str) -> Result<(), Failure> {
        if io::stdout().is_terminal() {
            return print(&harmless(text.replace("\r\n", "\n").replace('\t', "    ")));
        }
        io::stdout().write_all(text.as_bytes()).map_err(unwritable)
    }

    /// JSON text that is already written.
    pub(crate) fn json_line(self, line: &str) -> Result<(), Failure> {
        print(&harmless_json(line))
    }

    /// Words for the person, on stderr. They are left out under `--json`.
    pub(crate) fn note(self, text: impl Display) {
        if !self.json {
            tell(text);
        }
    }

    /// [`Output::result`] on stderr, for when stdout belongs to a guarded command.
    pub(crate) fn aside(self, value: &impl Serialize, text: impl Display) {
        match self.json.then(|| to_json(value)) {
            Some(Ok(json)) => tell(json),
            _ => tell(text),
        }
    }

    pub(crate) fn fail(self, failure: &Failure) -> Exit {
        let printed = self.json && to_json(failure).and_then(|json| print(&json)).is_ok();
        if !printed && failure.code != Failure::READER_LEFT {
            let id = failure.id.as_ref().map(|id| format!(" (request {id})")).unwrap_or_default();
            tell(format_args!("ep: {}: {}{id}", failure.code, Escaped(&failure.message)));
        }
        failure.exit
    }
}

/// Prints to stderr in either mode. If that is closed, there is nobody left to tell.
pub(crate) fn tell(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", harmless(text));
}

fn print(text: &str) -> Result<(), Failure> {
    writeln!(io::stdout(), "{text}").map_err(unwritable)
}

fn unwritable(error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::new(Failure::READER_LEFT, error),
        _ => Failure::usage(format_args!("cannot write the output: {error}")),
    }
}

fn harmless(text: impl Display) -> String {
    Vec::from_iter(text.to_string().trim_end().split('\n').map(|line| Escaped(line).to_string()))
        .join("\n")
}

fn to_json(value: &impl Serialize) -> Result<String, Failure> {
    Ok(harmless_json(&serde_json::to_string(value).map_err(Failure::usage)?))
}
