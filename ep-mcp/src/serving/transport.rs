//! Standard input and output for `rmcp`, whose own types would round a tool's arguments.

use std::io;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::mpsc;

use crate::downstream::{Downstream, Inbound};
use crate::message::{Fault, Message};

pub(super) struct Stdio {
    downstream: Arc<Downstream>,
    inbox: mpsc::Receiver<ClientJsonRpcMessage>,
}

impl Stdio {
    pub(super) fn new() -> Self {
        let (downstream, (post, inbox)) = (Arc::<Downstream>::default(), mpsc::channel(16));
        let client = Arc::clone(&downstream);
        std::thread::spawn(move || {
            let mut messages =
                Arc::clone(&client).messages().filter_map(|inbound| typed(&client, inbound));
            let _ = messages.try_for_each(|message| post.blocking_send(message).ok());
        });
        Self { downstream, inbox }
    }
}

/// A call travels beside its typed form, which has no arguments. `rmcp` asks nothing, so gets no answers.
fn typed(downstream: &Downstream, inbound: Inbound) -> Option<ClientJsonRpcMessage> {
    let read = |message: &Message| {
        let refuse = |id| {
            downstream
                .send(&Fault::InvalidRequest.response(Some(&id), "it is not a request of MCP's"))
        };
        serde_json::from_str::<ClientJsonRpcMessage>(message.text())
            .map_err(|_| message.id().map(refuse))
            .ok()
    };
    match inbound {
        Inbound::Call(call) => {
            let mut typed = read(&call.message.without_params(&["arguments"]))?;
            typed.insert_extension(Arc::new(call));
            Some(typed)
        }
        Inbound::Other(message) if message.method().is_some() => read(&message),
        Inbound::Other(_) | Inbound::Garbled(..) => None,
    }
}

impl Transport<RoleServer> for Stdio {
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
