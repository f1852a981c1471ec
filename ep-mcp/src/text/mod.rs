//! enprot's eight tools, on the files of one project.

mod changing;
mod gating;
mod looking;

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
use crate::serving::{self, Answer, Context, Effect, LazyClient, Page};

const INSTRUCTIONS: &str = "These tools work on files whose marked blocks are encrypted. Inspect a file before you edit it, \
    and never edit an ENCRYPTED block or the text above a CHAIN line by hand. If a call says PENDING, show the user its link: \
    only a person can sign. Then make the same call again. Never work around a refusal, or look for a password.";

type Tool = serving::Tool<Session>;

struct Handler(Arc<Session>);

struct Session {
    project: Project,
    policy: ToolPolicy,
    tools: Vec<Tool>,
    gate: LazyClient,
    longest_wait: Option<Duration>,
    /// Held while a file is in memory, so that many calls take no more of that than one.
    turn: Mutex<()>,
    /// Once a model has given a wrong password for a listed word, it is not told of any other guess.
    has_guessed: Mutex<bool>,
}

/// Why a tool did not do its work.
enum Stop {
    Text(ep_text::Error),
    Gate(Error),
}

/// Serves the project at `root` on standard input and output, until the client leaves. A gated call
/// waits for people up to `longest_wait`.
pub fn serve(
    root: &Path,
    connect: Connect,
    longest_wait: Option<Duration>,
) -> Result<(), InputError> {
    let policy = ToolPolicy::read(root).map_err(InputError::new)?;
    let tools = Vec::from_iter(looking::tools().into_iter().chain(changing::tools()));
    if let Some(name) = policy.gated.iter().find(|name| tools.iter().all(|tool| tool.name != *name))
    {
        return Err(InputError::new(format!(
            ".enprot/mcp-policy.toml: gated: there is no tool {}",
            Quoted(name)
        )));
    }
    let project = Project::confined(root, &policy).map_err(InputError::new)?;
    let (gate, turn) = (LazyClient::new(connect), Mutex::new(()));
    serving::serve(Handler(Arc::new(Session {
        project,
        policy,
        tools,
        gate,
        longest_wait,
        turn,
        has_guessed: Mutex::default(),
    })))
}

/// Only arguments that do not fit `A` are left as an error, which becomes one of JSON-RPC's.
fn tool<A: DeserializeOwned + JsonSchema + 'static>(
    heading: (&'static str, Effect, &'static str),
    run: fn(&Session, &ToolCall, A) -> Result<Answer, Stop>,
) -> Tool {
    Tool::new(heading, move |session, call, args| {
        Ok(run(session, call, args).unwrap_or_else(|stop| match stop {
            Stop::Text(error) => Answer::failure(error.cause.code(), &error.to_string()),
            Stop::Gate(error) => Answer::of_error(&error),
        }))
    })
}

/// As JSON, and as the text of that.
fn report(ok: bool, facts: &impl serde::Serialize) -> Result<Answer, Stop> {
    let facts = ep_client::Json::from_serialize(facts)?;
    let words = ep_core::base::visible::harmless_json(&facts.canonical());
    Ok(if ok { Answer::Done(words, facts) } else { Answer::Failed(words, facts) })
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let us = Implementation::new("ep-text", env!("CARGO_PKG_VERSION"));
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(us)
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Page, _: Context) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.tools.iter().map(Tool::listing).collect()))
    }

    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = serving::call_in(&context)?;
        serving::apart(&self.0, move |session| {
            let answer = Tool::called(&session.tools, &call)?.run(session, &call);
            answer
                .map_err(|error| ErrorData::invalid_params(error.to_string(), None))?
                .into_response()
        })
        .await
    }
}

impl From<ep_text::Error> for Stop {
    fn from(error: ep_text::Error) -> Self {
        Self::Text(error)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Gate(error)
    }
}

impl From<InputError> for Stop {
    fn from(error: InputError) -> Self {
        Self::Gate(error.into())
    }
}
