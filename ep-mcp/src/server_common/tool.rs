//! Declares a tool, and converts its answer into an MCP result.

use std::fmt::Display;

use ep_client::{Code, Error, InputError, Json, Problem, RequestId};
use ep_core::base::json::Object;
use ep_core::base::visible::{Escaped, Quoted};
use ep_core::object;
use ep_display::registry::Describe;
use rmcp::ErrorData;
use rmcp::model::{self, CallToolResponse, CallToolResult, ContentBlock, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::internal_error;
use super::schema::Schema;
use crate::downstream::ToolCall;

type ToolFn<S> = dyn Fn(&S, &ToolCall, Json) -> Result<Answer, Error> + Send + Sync;

/// A tool of a server whose state is an `S`.
pub(crate) struct Tool<S> {
    pub(crate) name: &'static str,
    /// Whether it is offered only when the registry tools are turned on.
    pub(crate) is_registry_tool: bool,
    effect: Effect,
    description: &'static str,
    schema: Schema,
    run: Box<ToolFn<S>>,
}

/// What a tool does to state. It sets the `readOnlyHint` and `destructiveHint` annotations.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Reads,
    /// It creates or records something.
    Adds,
    /// It irreversibly ends, spends or overwrites something.
    Destroys,
}

/// What a tool returns.
pub(crate) enum Answer {
    /// A success: text for the model, and the same as structured content.
    Done(String, Json),
    /// The same, for a result with `isError`.
    Failed(String, Json),
    /// An `input_required` result, which asks the client to open a signoff link and call again.
    InputRequired(Object),
}

impl<S: 'static> Tool<S> {
    /// A tool whose arguments are the fields of `A`. The doc comments on those fields become the
    /// descriptions in its input schema, so the model reads them.
    pub(crate) fn new<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        run: impl Fn(&S, &ToolCall, A) -> Result<Answer, Error> + Send + Sync + 'static,
    ) -> Self {
        let run = move |session: &S, call: &ToolCall, members: Json| {
            run(session, call, members.to_members()?)
        };
        Self {
            name,
            is_registry_tool: false,
            effect,
            description,
            schema: Schema::of::<A>(),
            run: Box::new(run),
        }
    }

    /// Finds the tool that `call` names.
    pub(crate) fn find<'t>(tools: &'t [Self], call: &ToolCall) -> Result<&'t Self, ErrorData> {
        tools.iter().find(|tool| tool.name == call.name()).ok_or_else(|| {
            let problem = format!("there is no tool {:.100}", Quoted(call.name()).to_string());
            ErrorData::invalid_params(problem, None)
        })
    }

    pub(crate) fn in_registry(self) -> Self {
        Self { is_registry_tool: true, ..self }
    }

    pub(crate) fn with_schema(self, change: impl FnOnce(Schema) -> Schema) -> Self {
        Self { schema: change(self.schema), ..self }
    }

    /// Runs the tool. A `null` argument counts as absent, and one that the schema hides is an
    /// error.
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

    /// The tool's entry in `tools/list`.
    pub(crate) fn list_entry(&self) -> model::Tool {
        let hints = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Destroys);
        model::Tool::new(self.name, self.description, self.schema.to_json())
            .with_annotations(hints.open_world(false))
    }
}

impl Answer {
    pub(crate) fn new(text: impl Display, content: &impl Serialize) -> Result<Self, Error> {
        Ok(Self::Done(text.to_string(), Json::from_serialize(content)?))
    }

    /// A success whose text is the reply's own description.
    pub(crate) fn from_reply(reply: &(impl Describe + Serialize)) -> Result<Self, Error> {
        Self::new(reply.text(), reply)
    }

    pub(crate) fn from_error(error: &Error) -> Self {
        let next_step = match error {
            Error::Pending(_) => Code::Pending.next_step(),
            Error::Denied { refusal, .. } | Error::AlreadyDone { refusal, .. } => {
                refusal.code.next_step()
            }
            Error::Unavailable(_) | Error::Api(Problem { status: 429, .. }) => {
                "Do not act without an answer. Try again later; if it lasts, ask a person."
            }
            _ => "Correct what the message names, or else ask a person.",
        };
        // The text already ends with the advice, where there is any to give.
        Self::failure_with_request(&error.code(), &error.to_string(), error.request_id())
            .with_member("next_step", next_step)
    }

    pub(crate) fn failure(code: &str, message: &str) -> Self {
        Self::failure_with_request(code, message, None)
    }

    fn failure_with_request(code: &str, message: &str, request: Option<&RequestId>) -> Self {
        let content = object! { "code": code, "message": message }.with_some("receipt_id", request);
        Self::Failed(format!("Error ({code}): {}", Escaped(message)), content.into())
    }

    /// Says what the model should do next: in the text, and as `next_step` in the structured
    /// content, which is all that some clients show it.
    pub(crate) fn with_next_step(self, step: impl Display) -> Self {
        self.with_paragraph(&step).with_member("next_step", step.to_string())
    }

    /// Adds something that the model should know: to the text, and to `notes` in the structured
    /// content.
    pub(crate) fn with_note(self, note: impl Display) -> Self {
        let (Self::Done(_, content) | Self::Failed(_, content)) = &self else { return self };
        let earlier = content.get("notes").items().iter().cloned();
        let notes = Json::from_iter(earlier.chain([note.to_string().into()]));
        self.with_paragraph(note).with_member("notes", notes)
    }

    /// Sets a member of the structured content.
    pub(crate) fn with_member(mut self, name: &str, value: impl Into<Json>) -> Self {
        if let Self::Done(_, Json::Object(content)) | Self::Failed(_, Json::Object(content)) =
            &mut self
        {
            *content = std::mem::take(content).with(name, value);
        }
        self
    }

    fn with_paragraph(mut self, paragraph: impl Display) -> Self {
        if let Self::Done(text, _) | Self::Failed(text, _) = &mut self {
            *text = format!("{}\n\n{paragraph}", text.trim_end());
        }
        self
    }

    pub(crate) fn into_response(self) -> Result<CallToolResponse, ErrorData> {
        let blocks = |text: &str| vec![ContentBlock::text(text.trim_end())];
        let (mut result, content) = match self {
            Self::Done(text, content) => (CallToolResult::success(blocks(&text)), content),
            Self::Failed(text, content) => (CallToolResult::error(blocks(&text)), content),
            Self::InputRequired(request) => {
                let request = serde_json::from_str(&request.to_string()).map_err(internal_error)?;
                return Ok(CallToolResponse::InputRequired(request));
            }
        };
        result.structured_content = serde_json::from_str(&content.to_string()).ok();
        Ok(result.into())
    }
}
