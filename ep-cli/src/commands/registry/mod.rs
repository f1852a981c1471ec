//! The trust registry: can this counterparty, or this plugin, be trusted?

mod disputes;
mod entities;
mod operating;
mod principals;
mod receipts;
mod trust;

use ep_client::{Callable, Location};
use ep_core::api::{Access, Error, GetLineage, Operation as _, Permission, RegisterEntity};
use ep_core::{AgentName, Json};
use ep_display::registry::Describe;

use crate::gate::Gate;
use crate::output::{Answer, Exit, Failure, Output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The registered entity to act as, at an embedded gate [default: EP_AGENT; else the operator, or "local"]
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
        let from_environment = || std::env::var("EP_AGENT").ok().filter(|name| !name.is_empty());
        let named = self.agent.clone().or_else(from_environment);
        let is_operators = match O::ROUTE.access {
            Access::Needs(_) => is_administration,
            _ => named.is_none() && is_embedded,
        };
        if is_operators {
            return Ok(Gate::open()?.call(operation)?);
        }
        if let Some(name) = named.filter(|_| is_embedded) {
            self.require_entity(&name.parse()?, &operation)?;
        }
        Ok(crate::gate::client(self.agent.clone())?.send(operation)?)
    }

    /// A name that was typed must be an entity's already, or a typo would become one. It may register
    /// itself, and `EP_AGENT`, which is set for other commands too, may ask about others.
    fn require_entity<O: Callable>(&self, name: &AgentName, operation: &O) -> Result<(), Failure> {
        let asked = Json::from_serialize(operation)?;
        let is_about_itself = ["entity_id", "principal_id"]
            .into_iter()
            .any(|member| asked.get(member).is(name.as_str()));
        let is_harmless = if O::ROUTE.name == RegisterEntity::ROUTE.name {
            is_about_itself
        } else {
            self.agent.is_none() && !is_about_itself && !matches!(O::ROUTE.access, Access::Needs(_))
        };
        if is_harmless || name.as_str() == "local" {
            return Ok(());
        }
        match Gate::open()?.call(GetLineage::new(name.clone())) {
            Err(Error::Api(problem)) if problem.status == 404 => Err(Failure {
                exit: Exit::BadInput,
                ..Failure::new(
                    &problem.code,
                    format_args!(
                        "{name} is not registered, and has never used this gate. Check its spelling, or \
                         first run `ep registry register {name} --type agent --description TEXT`"
                    ),
                )
            }),
            found => Ok(found.map(drop)?),
        }
    }

    /// Prints the reply, in its own words.
    fn show<O: Callable<Reply: Describe>>(&self, operation: O) -> Answer {
        self.judge(operation, |_| Exit::Yes)
    }

    fn judge<O: Callable<Reply: Describe>>(
        &self,
        operation: O,
        exit: impl FnOnce(&O::Reply) -> Exit,
    ) -> Answer {
        let reply = self.call(operation)?;
        self.out.result(&reply, reply.text()).map(|()| exit(&reply))
    }

    fn tell<O: Callable>(&self, operation: O, words: impl FnOnce(&O::Reply) -> String) -> Answer {
        let reply = self.call(operation)?;
        self.out.result(&reply, words(&reply)).map(|()| Exit::Yes)
    }
}
