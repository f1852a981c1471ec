//! An `rmcp` transport on standard input and output that keeps tool arguments exact.
//!
//! `rmcp`'s own message types would round large or precise numbers.

use std::io;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::mpsc;

use crate::downstream::{Downstream, Inbound};
use crate::message::{ErrorCode, Message};

pub(super) struct StdioTransport {
    downstream: Arc<Downstream>,
    inbox: mpsc::Receiver<ClientJsonRpcMessage>,
}

impl StdioTransport {
    pub(super) fn new() -> Self {
        let downstream = Arc::<Downstream>::default();
        let (sender, inbox) = mpsc::channel(16);
        let client = Arc::clone(&downstream);
        std::thread::spawn(move || {
            let mut messages = Arc::clone(&client)
                .messages()
                .filter_map(|inbound| to_rmcp_message(&client, inbound));
            let _ = messages.try_for_each(|message| sender.blocking_send(message).ok());
        });
        Self { downstream, inbox }
    }
}

/// Converts a message to `rmcp`'s type.
///
/// A tool call is converted without its arguments, and the original is attached as an extension.
/// Responses are dropped, because `rmcp` sends the client no requests.
fn to_rmcp_message(downstream: &Downstream, inbound: Inbound) -> Option<ClientJsonRpcMessage> {
    let read = |message: &Message| {
        let parsed = serde_json::from_str::<ClientJsonRpcMessage>(message.text()).ok();
        if parsed.is_none()
            && let Some(id) = message.id()
        {
            downstream.send(
                &ErrorCode::InvalidRequest.response(Some(&id), "it is not a request of MCP's"),
            );
        }
        parsed
    };
    match inbound {
        Inbound::Call(call) => {
            let mut typed = read(&call.message.without_params(&["arguments"]))?;
            typed.insert_extension(Arc::new(call));
            Some(typed)
        }
        Inbound::Other(message) if message.method().is_some() => read(&message),
        Inbound::Other(_) | Inbound::UnreadableResponse(..) => None,
    }
}

impl Transport<RoleServer> for StdioTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let text = serde_json::to_string(&message).map_err(io::Error::other);
        std::future::ready(text.map(|text| self.downstream.send(&text)))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.inbox.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
