//! What ep's own two MCP servers share: declaring tools, and running on the `rmcp` crate.

mod schema;
mod tool;
mod transport;

use std::sync::{Arc, OnceLock};

use ep_client::{Client, Error, InputError};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt as _};

pub(crate) use self::schema::Schema;
pub(crate) use self::tool::{Answer, Effect, Tool};
use crate::downstream::ToolCall;

/// A function that connects to the gate. It is not called until a tool needs the gate.
pub type Connect = Box<dyn Fn() -> Result<Client, Error> + Send + Sync>;

pub(crate) type Context = RequestContext<RoleServer>;
pub(crate) type PageParams = Option<rmcp::model::PaginatedRequestParams>;

/// A [`Client`] that connects on first use. A failed connection is tried again at the next use.
pub(crate) struct LazyClient {
    connect: Connect,
    client: OnceLock<Client>,
}

impl LazyClient {
    pub(crate) fn new(connect: Connect) -> Self {
        Self { connect, client: OnceLock::new() }
    }

    pub(crate) fn get(&self) -> Result<&Client, Error> {
        match self.client.get() {
            Some(client) => Ok(client),
            None => (self.connect)().map(|client| self.client.get_or_init(|| client)),
        }
    }
}

/// Serves on standard input and output, until the client disconnects.
pub(crate) fn serve(handler: impl ServerHandler) -> Result<(), InputError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    runtime.map_err(InputError::new)?.block_on(async {
        match handler.serve(transport::StdioTransport::new()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(InputError::new),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(InputError::new(error)),
        }
    })
}

/// Runs `work`, which may block, on a thread outside the async runtime.
pub(crate) async fn run_blocking<S: Send + Sync + 'static, T: Send + 'static>(
    session: &Arc<S>,
    work: impl FnOnce(&S) -> Result<T, ErrorData> + Send + 'static,
) -> Result<T, ErrorData> {
    let session = Arc::clone(session);
    tokio::task::spawn_blocking(move || work(&session)).await.map_err(internal_error)?
}

/// The tool call with its exact arguments, which the transport attached to the request.
pub(crate) fn tool_call(context: &Context) -> Result<Arc<ToolCall>, ErrorData> {
    context.extensions.get().cloned().ok_or_else(|| internal_error("the call was lost"))
}

pub(crate) fn internal_error(problem: impl ToString) -> ErrorData {
    ErrorData::internal_error(problem.to_string(), None)
}
