//! How a tool is declared, and what it answers.

use std::fmt::Display;

use ep_client::{Error, InputError, Json, RequestId};
use ep_core::base::json::Object;
use ep_core::base::visible::{Escaped, Quoted};
use ep_core::object;
use ep_display::registry::Describe;
use rmcp::ErrorData;
use rmcp::model::{self, CallToolResponse, CallToolResult, ContentBlock, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::internal;
use super::schema::Schema;
use crate::downstream::ToolCall;

type Run<S> = dyn Fn(&S, &ToolCall, Json) -> Result<Answer, Error> + Send + Sync;

/// A tool of a server whose state is an `S`.
pub(crate) struct Tool<S> {
    pub(crate) name: &'static str,
    pub(crate) is_of_the_registry: bool,
    effect: Effect,
    about: &'static str,
    schema: Schema,
    run: Box<Run<S>>,
}

/// What its annotations say.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Reads,
    Adds,
    /// It ends or spends something, for good.
    Ends,
}

pub(crate) enum Answer {
    /// For a reader, and for a program.
    Done(String, Json),
    Failed(String, Json),
    /// An `input_required`.
    ForRetry(Object),
}

impl<S: 'static> Tool<S> {
    /// One whose arguments are the members of `A`.
    pub(crate) fn new<A: DeserializeOwned + JsonSchema + 'static>(
        (name, effect, about): (&'static str, Effect, &'static str),
        run: impl Fn(&S, &ToolCall, A) -> Result<Answer, Error> + Send + Sync + 'static,
    ) -> Self {
        let run = move |session: &S, call: &ToolCall, members: Json| {
            run(session, call, members.to_members()?)
        };
        Self {
            name,
            is_of_the_registry: false,
            effect,
            about,
            schema: Schema::of::<A>(),
            run: Box::new(run),
        }
    }

    /// The one among `tools` that `call` names.
    pub(crate) fn called<'t>(tools: &'t [Self], call: &ToolCall) -> Result<&'t Self, ErrorData> {
        tools.iter().find(|tool| tool.name == call.name()).ok_or_else(|| {
            let problem = format!("there is no tool {:.100}", Quoted(call.name()).to_string());
            ErrorData::invalid_params(problem, None)
        })
    }

    pub(crate) fn in_the_registry(self) -> Self {
        Self { is_of_the_registry: true, ..self }
    }

    pub(crate) fn with_schema(self, change: impl FnOnce(Schema) -> Schema) -> Self {
        Self { schema: change(self.schema), ..self }
    }

    /// An argument that is `null` was not given.
    pub(crate) fn run(&self, session: &S, call: &ToolCall) -> Result<Answer, Error> {
        let arguments = call.arguments();
        let given = Object::from_iter(
            arguments
                .iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(name, value)| (name, value.clone())),
        );
        if let Some(name) = self.schema.hidden.iter().find(|name| given.get(name).is_some()) {
            return Err(InputError::new(format!("{} takes no `{name}`", self.name)).into());
        }
        (self.run)(session, call, given.into())
    }

    pub(crate) fn listing(&self) -> model::Tool {
        let hints = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Ends);
        model::Tool::new(self.name, self.about, self.schema.to_json())
            .with_annotations(hints.open_world(false))
    }
}

impl Answer {
    pub(crate) fn new(words: impl Display, facts: &impl Serialize) -> Result<Self, Error> {
        Ok(Self::Done(words.to_string(), Json::from_serialize(facts)?))
    }

    pub(crate) fn of(reply: &(impl Describe + Serialize)) -> Result<Self, Error> {
        Self::new(reply.text(), reply)
    }

    pub(crate) fn of_error(error: &Error) -> Self {
        Self::failure_of(&error.code(), &error.to_string(), error.request_id())
    }

    pub(crate) fn failure(code: &str, message: &str) -> Self {
        Self::failure_of(code, message, None)
    }

    fn failure_of(code: &str, message: &str, request: Option<&RequestId>) -> Self {
        let facts = object! { "code": code, "message": message }.with_some("receipt_id", request);
        Self::Failed(format!("Error ({code}): {}", Escaped(message)), facts.into())
    }

    /// Adds a last line of our own.
    pub(crate) fn and(mut self, line: impl Display) -> Self {
        if let Self::Done(words, _) | Self::Failed(words, _) = &mut self {
            *words = format!("{}\n\n{line}", words.trim_end());
        }
        self
    }

    pub(crate) fn into_response(self) -> Result<CallToolResponse, ErrorData> {
        let text = |words: &str| vec![ContentBlock::text(words.trim_end())];
        let (mut result, facts) = match self {
            Self::Done(words, facts) => (CallToolResult::success(text(&words)), facts),
            Self::Failed(words, facts) => (CallToolResult::error(text(&words)), facts),
            Self::ForRetry(asking) => {
                let asking = serde_json::from_str(&asking.to_string()).map_err(internal)?;
                return Ok(CallToolResponse::InputRequired(asking));
            }
        };
        result.structured_content = serde_json::from_str(&facts.to_string()).ok();
        Ok(result.into())
    }
}
