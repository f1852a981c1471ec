//! `ep text mcp`: an MCP server for a project's files with encrypted blocks.
//!
//! The files are in the format of the `enprot` tool, which is why the eight tools are named
//! `enprot_*`.

mod encryption;
mod gate;
mod inspect;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ep_client::{Error, InputError};
use ep_core::base::visible::Quoted;
use ep_text::{Project, ToolPolicy};
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, ServerCapabilities,
    ServerConfig,
};
use rmcp::{ErrorData, ServerHandler};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::Connect;
use crate::downstream::ToolCall;
use crate::server_common::{self, Answer, Context, Effect, LazyClient, PageParams};

const INSTRUCTIONS: &str = "These tools work on files whose marked blocks are encrypted. Inspect \
    a file before you edit it, and never edit an ENCRYPTED block or the text above a CHAIN line \
    by hand. If a call says PENDING, show the user its link: only a person can sign. Then make \
    the same call again. Never work around a refusal, or look for a password.";

type TextTool = server_common::Tool<TextSession>;

struct TextHandler(Arc<TextSession>);

/// The server's state, which all tool calls share.
struct TextSession {
    project: Project,
    policy: ToolPolicy,
    tools: Vec<TextTool>,
    gate: LazyClient,
    longest_wait: Option<Duration>,
    /// Held while a file is in memory, so that concurrent calls use no more memory than one.
    file_lock: Mutex<()>,
    /// Set once the model gives a wrong password for a word whose password the operator holds. From
    /// then on `enprot_encrypt` refuses every password given for such a word, so that it cannot be
    /// used to test guesses.
    has_guessed_wrong: Mutex<bool>,
}

/// Why a tool failed: an error from the file, or from the gate.
enum TextToolError {
    Text(ep_text::Error),
    Gate(Error),
}

/// Serves the project at `root` on standard input and output, until the client disconnects. A gated
/// call waits for a signature up to `longest_wait`.
pub fn serve(
    root: &Path,
    connect: Connect,
    longest_wait: Option<Duration>,
) -> Result<(), InputError> {
    let policy = ToolPolicy::read(root).map_err(InputError::new)?;
    let tools = Vec::from_iter(inspect::tools().into_iter().chain(encryption::tools()));
    if let Some(name) = policy.gated.iter().find(|name| tools.iter().all(|tool| tool.name != *name))
    {
        return Err(InputError::new(format!(
            ".enprot/mcp-policy.toml: gated: there is no tool {}",
            Quoted(name)
        )));
    }
    let project = Project::confined(root, &policy).map_err(InputError::new)?;
    let session = TextSession {
        project,
        policy,
        tools,
        gate: LazyClient::new(connect),
        longest_wait,
        file_lock: Mutex::new(()),
        has_guessed_wrong: Mutex::default(),
    };
    server_common::serve(TextHandler(Arc::new(session)))
}

/// Declares a tool whose failures become results with `isError`. Only arguments that do not
/// deserialise as `A` give a JSON-RPC error.
fn tool<A: DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    effect: Effect,
    description: &'static str,
    run: fn(&TextSession, &ToolCall, A) -> Result<Answer, TextToolError>,
) -> TextTool {
    TextTool::new(name, effect, description, move |session, call, args| {
        Ok(run(session, call, args).unwrap_or_else(|failure| match failure {
            TextToolError::Text(error) => Answer::failure(error.cause.code(), &error.to_string()),
            TextToolError::Gate(error) => Answer::from_error(&error),
        }))
    })
}

/// An answer whose text is its structured content as JSON. It is an error result unless `ok`.
fn json_answer(ok: bool, content: &impl serde::Serialize) -> Result<Answer, TextToolError> {
    let content = ep_client::Json::from_serialize(content)?;
    let text = ep_core::base::visible::escape_hidden_in_json(&content.canonical());
    Ok(if ok { Answer::Done(text, content) } else { Answer::Failed(text, content) })
}

impl ServerHandler for TextHandler {
    fn get_info(&self) -> ServerConfig {
        let server_info = Implementation::new("ep-text", env!("CARGO_PKG_VERSION"));
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(server_info)
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(&self, _: PageParams, _: Context) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.tools.iter().map(TextTool::list_entry).collect()))
    }

    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = server_common::tool_call(&context)?;
        server_common::run_blocking(&self.0, move |session| {
            let answer = TextTool::find(&session.tools, &call)?.run(session, &call);
            answer
                .map_err(|error| ErrorData::invalid_params(error.to_string(), None))?
                .into_response()
        })
        .await
    }
}

impl From<ep_text::Error> for TextToolError {
    fn from(error: ep_text::Error) -> Self {
        Self::Text(error)
    }
}

impl From<Error> for TextToolError {
    fn from(error: Error) -> Self {
        Self::Gate(error)
    }
}

impl From<InputError> for TextToolError {
    fn from(error: InputError) -> Self {
        Self::Gate(error.into())
    }
}
