//! How a tool is declared, and what it answers.

use std::fmt::{self, Display, Formatter};

use ep_client::{Callable, Error, InputError, Json};
use ep_core::json::Object;
use ep_core::object;
use ep_core::visible::Escaped;
use rmcp::ErrorData;
use rmcp::model::{self, CallToolResponse, CallToolResult, ContentBlock, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::schema::Schema;
use super::{Session, internal};
use crate::downstream::ToolCall;

type Run = dyn Fn(&Session, &ToolCall, Json) -> Result<Answer, Error> + Send + Sync;

pub(super) struct Tool {
    pub(super) name: &'static str,
    pub(super) is_of_the_registry: bool,
    effect: Effect,
    about: &'static str,
    schema: Schema,
    run: Box<Run>,
}

/// What its annotations say.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Reads,
    Adds,
    /// It ends or spends something, for good.
    Ends,
}

pub(super) enum Answer {
    /// For a reader, and for a program.
    Done(String, Json),
    Failed(String, Json),
    /// An `input_required`.
    ForRetry(Object),
}

impl Tool {
    /// One whose arguments are the members of `A`.
    pub(super) fn new<A: DeserializeOwned + JsonSchema + 'static>(
        (name, effect, about): (&'static str, Effect, &'static str),
        run: impl Fn(&Session, &ToolCall, A) -> Result<Answer, Error> + Send + Sync + 'static,
    ) -> Self {
        let run = move |session: &Session, call: &ToolCall, members: Json| {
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

    /// One that is an operation, and whose reply has words of its own.
    pub(super) fn of<O: Callable<Reply: Display>>(
        heading: (&'static str, Effect, &'static str),
    ) -> Self {
        Self::telling::<O>(heading, <O::Reply as Display>::fmt)
    }

    /// One that is an operation, whose reply is put in `words`.
    pub(super) fn telling<O: Callable>(
        heading: (&'static str, Effect, &'static str),
        words: fn(&O::Reply, &mut Formatter<'_>) -> fmt::Result,
    ) -> Self {
        Self::new(heading, move |session, _, operation: O| {
            let reply = session.ep()?.send(operation)?;
            Answer::new(fmt::from_fn(|f| words(&reply, f)), &reply)
        })
    }

    pub(super) fn in_the_registry(self) -> Self {
        Self { is_of_the_registry: true, ..self }
    }

    pub(super) fn with_schema(self, change: impl FnOnce(Schema) -> Schema) -> Self {
        Self { schema: change(self.schema), ..self }
    }

    /// An argument that is `null` was not given.
    pub(super) fn run(&self, session: &Session, call: &ToolCall) -> Result<Answer, Error> {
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

    pub(super) fn listing(&self) -> model::Tool {
        let hints = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Ends);
        model::Tool::new(self.name, self.about, self.schema.to_json())
            .with_annotations(hints.open_world(false))
    }
}

impl Answer {
    pub(super) fn new(words: impl Display, facts: &impl Serialize) -> Result<Self, Error> {
        Ok(Self::Done(words.to_string(), Json::from_serialize(facts)?))
    }

    pub(super) fn of(reply: &(impl Display + Serialize)) -> Result<Self, Error> {
        Self::new(reply, reply)
    }

    pub(super) fn of_error(error: &Error) -> Self {
        let (code, message) = (error.code(), error.to_string());
        let words = format!("Error ({code}): {}", Escaped(&message));
        Self::Failed(
            words,
            object! { "code": code, "message": message }
                .with_some("receipt_id", error.request_id())
                .into(),
        )
    }

    /// Adds a last line of our own.
    pub(super) fn and(mut self, line: impl Display) -> Self {
        if let Self::Done(words, _) | Self::Failed(words, _) = &mut self {
            *words = format!("{}\n\n{line}", words.trim_end());
        }
        self
    }

    pub(super) fn into_response(self) -> Result<CallToolResponse, ErrorData> {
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
