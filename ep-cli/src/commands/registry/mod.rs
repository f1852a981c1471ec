//! The trust registry: can this counterparty, or this plugin, be trusted?

mod disputes;
mod entities;
mod operating;
mod principals;
mod receipts;
mod trust;

use std::fmt::Display;

use ep_client::{Callable, Location};
use ep_core::api::{Access, Permission};

use crate::gate::Gate;
use crate::output::{Answer, Exit, Failure, Output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The entity to act as, at an embedded gate [default: EP_AGENT; else the operator, or "local"]
    #[arg(long, value_name = "NAME", global = true)]
    agent: Option<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Entities(entities::Command),
    #[command(flatten)]
    Trust(trust::Command),
    #[command(flatten)]
    Receipts(receipts::Command),
    /// Contest a receipt, answer, appeal and rule
    #[command(subcommand)]
    Dispute(disputes::Command),
    /// Those behind entities: their bindings, continuity claims and judgment
    #[command(subcommand)]
    Principal(principals::Command),
    #[command(flatten)]
    Operating(operating::Command),
}

pub(crate) fn run(Args { agent, command }: Args, out: Output) -> Answer {
    let registry = Registry { agent, out };
    match command {
        Command::Entities(command) => entities::run(command, &registry),
        Command::Trust(command) => trust::run(command, &registry),
        Command::Receipts(command) => receipts::run(command, &registry),
        Command::Dispute(command) => disputes::run(command, &registry),
        Command::Principal(command) => principals::run(command, &registry),
        Command::Operating(command) => operating::run(command, &registry),
    }
}

struct Registry {
    agent: Option<String>,
    out: Output,
}

impl Registry {
    /// Embedded, it is the operator's call, unless it takes an entity or one was named.
    fn call<O: Callable>(&self, operation: O) -> Result<O::Reply, Failure> {
        let is_embedded = matches!(Location::from_environment()?, Location::Home(_));
        let is_administration = O::ROUTE.access == Access::Needs(Permission::Admin);
        if self.agent.is_some() && (is_administration || !is_embedded) {
            let whose = if is_embedded { "the operator's" } else { "made as the key's own entity" };
            return Err(Failure::usage(format_args!("leave out --agent: this call is {whose}")));
        }
        let is_named = self.agent.is_some()
            || std::env::var_os("EP_AGENT").is_some_and(|name| !name.is_empty());
        let is_operators = match O::ROUTE.access {
            Access::Needs(_) => is_administration,
            _ => !is_named && is_embedded,
        };
        Ok(match is_operators {
            true => Gate::open()?.call(operation)?,
            false => crate::gate::client(self.agent.clone())?.send(operation)?,
        })
    }

    /// Prints the reply, in its own words.
    fn show<O: Callable<Reply: Display>>(&self, operation: O) -> Answer {
        self.judge(operation, |_| Exit::Yes)
    }

    fn judge<O: Callable<Reply: Display>>(
        &self,
        operation: O,
        exit: impl FnOnce(&O::Reply) -> Exit,
    ) -> Answer {
        let reply = self.call(operation)?;
        self.out.result(&reply, &reply).map(|()| exit(&reply))
    }

    fn tell<O: Callable>(&self, operation: O, words: impl FnOnce(&O::Reply) -> String) -> Answer {
        let reply = self.call(operation)?;
        self.out.result(&reply, words(&reply)).map(|()| Exit::Yes)
    }
}
