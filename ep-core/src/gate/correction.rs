//! An approver's correction of a request's arguments.
//!
//! A correction is a new request in the same agent's name, which the policy decides on like any other. When
//! its author signs it, the request that it corrects is rejected. So at most one of the two can run.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use serde::{Deserialize, Serialize};

use super::{GateKey, Rejecter, Request, RequestOptions, RequestView, Status};
use crate::base::Requirement;
use crate::base::action::{Command, Parameters};
use crate::base::visible::{Quoted, escape_hidden_in_json};
use crate::{Action, ApproverId, Code, InputError, Json, Refusal, RequestId, Timestamp};

/// The most values of one action that can be corrected. They are the first ones.
const MAX_FIELDS: usize = 100;
const MAX_PATH_BYTES: usize = 200;
/// The longest text that can be corrected, before or after. The agent is sent each new one in a message.
const MAX_TEXT_CHARS: usize = 4000;

/// What makes a request a correction.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Correction {
    /// The request that it corrects.
    pub of: RequestId,
    /// The approver who made it.
    pub by: ApproverId,
}

/// One value in an action's arguments that can be corrected: a string, a number or a boolean.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    /// Where it is, such as `items[0].price`. It is `args` if the arguments are this one value.
    pub path: String,
    /// The value.
    pub value: Json,
}

impl Field {
    /// The fields of `parameters`, in order. There are none if any argument is a secret.
    pub fn all_of(parameters: Option<&Parameters>) -> Vec<Self> {
        let args = parameters.and_then(|parameters| parameters.root().to_json());
        let mut fields = Vec::new();
        map_leaves(&args.unwrap_or(Json::Null), &mut String::new(), &mut |path, value| {
            let is_short = path.len() <= MAX_PATH_BYTES && !value.as_str().is_some_and(is_too_long);
            if fields.len() < MAX_FIELDS && is_short && !value.is_null() {
                fields.push(Self { path: path.to_owned(), value: value.clone() });
            }
            Json::Null
        });
        fields
    }

    /// Each field that differs between a request's `old` arguments and their correction, before and after.
    pub fn changed(old: Option<&Parameters>, new: Option<&Parameters>) -> Vec<(Self, Self)> {
        let pairs = Self::all_of(old).into_iter().zip(Self::all_of(new));
        pairs.filter(|(old, new)| old != new).collect()
    }

    /// Reads `text` as a new value of the same type.
    fn read(&self, text: &str) -> Result<Json, InputError> {
        let problem = match (&self.value, Json::parse(text.trim())) {
            (Json::String(_), _) if is_too_long(text) => {
                format!("a corrected text is at most {MAX_TEXT_CHARS} characters")
            }
            // A browser sends every line break as a line feed.
            (Json::String(old), _) if old.contains("\r\n") && !text.contains('\r') => {
                return Ok(text.replace('\n', "\r\n").into());
            }
            (Json::String(_), _) => return Ok(text.into()),
            (Json::Number(_), Ok(new @ Json::Number(_))) => return Ok(new),
            (Json::Bool(_), Ok(new @ Json::Bool(_))) => return Ok(new),
            (Json::Bool(_), _) => "it must be true or false".to_owned(),
            _ => "it must be a number, such as 35.50, with no comma or currency".to_owned(),
        };
        Err(InputError::new(problem).within(&self.path))
    }
}

fn is_too_long(text: &str) -> bool {
    text.chars().nth(MAX_TEXT_CHARS).is_some()
}

/// A copy of `value` in which `replace` has given each leaf, from its path and its old value.
fn map_leaves(
    value: &Json,
    path: &mut String,
    replace: &mut impl FnMut(&str, &Json) -> Json,
) -> Json {
    let parent = path.len();
    let mut inner = |step: &dyn Fn(&mut String) -> std::fmt::Result, value: &Json| {
        let _ = step(path);
        let new = map_leaves(value, path, replace);
        path.truncate(parent);
        new
    };
    match value {
        Json::Array(items) => (items.iter().enumerate())
            .map(|(index, item)| inner(&|path| write!(path, "[{index}]"), item))
            .collect(),
        Json::Object(members) => {
            let members = members.iter().map(|(name, member)| {
                let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
                let step = |path: &mut String| match !name.is_empty() && name.bytes().all(is_word) {
                    true if parent == 0 => write!(path, "{name}"),
                    true => write!(path, ".{name}"),
                    false => write!(path, "[{}]", Quoted(name)),
                };
                (name, inner(&step, member))
            });
            Json::Object(members.collect())
        }
        leaf => replace(if parent == 0 { "args" } else { path }, leaf),
    }
}

/// Whether `value` is written in `command` or in one of its scripts, as a whole word.
fn is_written_in(command: &Command, value: &Json) -> bool {
    let word = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let is_in = |text: &String| {
        let is_edge = |next: Option<char>| !next.is_some_and(char::is_alphanumeric);
        text.match_indices(&word).filter_map(|(at, _)| text.split_at_checked(at)).any(
            |(before, rest)| {
                is_edge(before.chars().next_back())
                    && is_edge(rest.chars().nth(word.chars().count()))
            },
        )
    };
    let scripts = command.files.iter().filter_map(|file| file.text.as_ref());
    !word.is_empty() && command.argv.iter().chain(scripts).any(is_in)
}

impl RequestView {
    /// Whether this is a correction that does not hold its author's signature.
    pub fn is_unsigned_correction(&self) -> bool {
        let has_signed = |author: &ApproverId| {
            self.approvals.iter().any(|approval| approval.approver == *author)
        };
        self.correction.as_ref().is_some_and(|correction| !has_signed(&correction.by))
    }

    /// Whether `person` may correct this request. A guest may not, or a customer could set their own price.
    /// Nor can a retry of a run in doubt be corrected, since the new action would not carry that doubt.
    pub fn may_be_corrected_by(&self, person: &ApproverId) -> bool {
        // Correcting an unsigned correction would leave the request behind it open.
        self.status == Status::Pending
            && !self.is_unsigned_correction()
            && self.doubts.is_empty()
            && !self.action.is_administration()
            && !person.is_guest()
            && !person.is(&self.agent)
            && self.requirements.iter().any(|each| each.names(person))
            && self.parameters.as_ref().is_some_and(|parameters| !parameters.has_secrets())
    }
}

impl Request {
    /// This request's action, with the value at each path of `changes` read from its text.
    pub fn corrected_action(
        &self,
        changes: &BTreeMap<String, String>,
        key: &GateKey,
    ) -> Result<Action, InputError> {
        let fields = Field::all_of(self.action.parameters.as_ref());
        let mut new_values = BTreeMap::new();
        for (path, text) in changes {
            let field = fields.iter().find(|field| field.path == *path).ok_or_else(|| {
                InputError::new(format!("{} is not a value that can be corrected", Quoted(path)))
            })?;
            if self.action.command.as_ref().is_some_and(|it| is_written_in(it, &field.value)) {
                let problem = "its value is also written in the command, which cannot be corrected. \
                               Reject the request with a comment";
                return Err(InputError::new(problem).within(path));
            }
            new_values.insert(path.as_str(), field.read(text)?);
        }
        let action = self.whole_action(key).ok_or_else(|| {
            InputError::new("this request cannot be corrected; reject it with a comment")
        })?;
        let args = map_leaves(action.args(), &mut String::new(), &mut |path, old| {
            new_values.remove(path).unwrap_or_else(|| old.clone())
        });
        if args == *action.args() {
            return Err(InputError::new("nothing was changed"));
        }
        action.with_args(args)
    }

    /// The action as its agent presented it. `None` if that is not all stored, as a secret is not.
    fn whole_action(&self, key: &GateKey) -> Option<Action> {
        let bound = &self.action;
        let args = bound.parameters.as_ref()?.root().to_json()?;
        let mut action = Action::from_json(bound.name.as_str(), args).ok()?;
        if let Some(context) = &bound.context {
            action = action.with_context(context.root().to_json()?).ok()?;
        }
        if let Some(command) = &bound.command {
            action = action.run_as(command.clone()).ok()?;
        }
        let forms = [action.clone(), action.minted()];
        forms.into_iter().find(|action| key.action(action) == self.action_key)
    }

    /// The options of a correction by `author`. It keeps what the agent asked for, and its author must sign.
    pub fn options_for_correction(&self, author: &ApproverId) -> RequestOptions {
        let mut requirements = self.options.requirements.clone();
        let own = Requirement {
            approvers: Some([author.clone()].into()),
            ..Requirement::anyone("who corrected it")
        };
        if !requirements.contains(&own) {
            requirements.push(own);
        }
        RequestOptions {
            requirements,
            // A handshake is for one exact action, and the note was about other arguments.
            handshake: None,
            note: None,
            correction: Some(Correction { of: self.id().clone(), by: author.clone() }),
            ..self.options.clone()
        }
    }

    /// The correction that took this request's place.
    pub fn corrected_as(&self) -> Option<&RequestId> {
        match self.rejecter()? {
            Rejecter::Correction { request, .. } => Some(request),
            _ => None,
        }
    }

    /// Rejects this request in favour of `correction`, which `author` has signed. The refusal tells the
    /// agent the new values.
    pub fn replace_with(
        &mut self,
        correction: &Self,
        author: &ApproverId,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        self.require_open(now)?;
        let changed =
            Field::changed(self.action.parameters.as_ref(), correction.action.parameters.as_ref());
        let values = changed.iter().map(|(_, Field { path, value })| {
            format!("{path} = {}", escape_hidden_in_json(&value.to_string()))
        });
        let by = Rejecter::Correction { by: author.clone(), request: correction.id().clone() };
        let reason = format!(
            "{}. Make the call again with {}, and every other argument as it was",
            by.reason(&self.action.name),
            Vec::from_iter(values).join(" and "),
        );
        self.end_as_rejected(by, Code::Rejected.because(reason), None, now);
        Ok(())
    }
}
