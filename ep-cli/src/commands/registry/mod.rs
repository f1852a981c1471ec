//! `ep registry`: the subcommands, and the choice of which identity makes each call.

mod disputes;
mod entities;
mod operator;
mod principals;
mod receipts;
mod trust;

use ep_client::{Callable, Location};
use ep_core::api::{Access, Error, GetLineage, Operation as _, Permission, RegisterEntity};
use ep_core::{AgentName, Json};
use ep_display::registry::Describe;

use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Failure, Output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The registered entity to act as, for an embedded gate [default: EP_AGENT; else the operator,
    /// or "local"]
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
    /// File, answer, appeal and resolve disputes over receipts
    #[command(subcommand)]
    Dispute(disputes::Command),
    /// Manage principals, which take responsibility for entities: identity bindings, continuity
    /// claims and delegates' records
    #[command(subcommand)]
    Principal(principals::Command),
    #[command(flatten)]
    Operator(operator::Command),
}

pub(crate) fn run(Args { agent, command }: Args, out: Output) -> CommandResult {
    let registry = Registry { agent, out };
    match command {
        Command::Entities(command) => entities::run(command, &registry),
        Command::Trust(command) => trust::run(command, &registry),
        Command::Receipts(command) => receipts::run(command, &registry),
        Command::Dispute(command) => disputes::run(command, &registry),
        Command::Principal(command) => principals::run(command, &registry),
        Command::Operator(command) => operator::run(command, &registry),
    }
}

struct Registry {
    agent: Option<String>,
    out: Output,
}

impl Registry {
    /// Calls the registry. Administration is done as the operator, and so is a call to an embedded
    /// gate that needs no permission and names no agent. Any other call is made as the agent.
    fn call<O: Callable>(&self, operation: O) -> Result<O::Reply, Failure> {
        let is_embedded = matches!(Location::from_environment()?, Location::Home(_));
        let is_administration = O::ROUTE.access == Access::Needs(Permission::Admin);
        if self.agent.is_some() && (is_administration || !is_embedded) {
            let whose = if is_embedded { "the operator's" } else { "made as the key's own entity" };
            return Err(Failure::usage(format_args!("leave out --agent: this call is {whose}")));
        }
        let from_environment = || std::env::var("EP_AGENT").ok().filter(|name| !name.is_empty());
        let named = self.agent.clone().or_else(from_environment);
        let as_operator = match O::ROUTE.access {
            Access::Needs(_) => is_administration,
            _ => named.is_none() && is_embedded,
        };
        if as_operator {
            return Ok(Gate::open()?.call(operation)?);
        }
        if is_embedded && let Some(name) = named {
            self.require_entity(&name.parse()?, &operation)?;
        }
        Ok(crate::gate::client(self.agent.clone())?.send(operation)?)
    }

    /// Fails if the gate does not know `name`, since acting under a mistyped name would create an
    /// entity. An unknown name may still register itself. If it comes from `EP_AGENT`, which other
    /// commands also read, it may also query other entities.
    fn require_entity<O: Callable>(&self, name: &AgentName, operation: &O) -> Result<(), Failure> {
        let request = Json::from_serialize(operation)?;
        let is_about_itself = ["entity_id", "principal_id"]
            .into_iter()
            .any(|member| request.get(member).is(name.as_str()));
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

    /// Makes the call, and prints the reply's standard description.
    fn show<O: Callable<Reply: Describe>>(&self, operation: O) -> CommandResult {
        self.show_with_exit(operation, |_| Exit::Yes)
    }

    /// Like [`Self::show`], with an exit status that depends on the reply.
    fn show_with_exit<O: Callable<Reply: Describe>>(
        &self,
        operation: O,
        exit: impl FnOnce(&O::Reply) -> Exit,
    ) -> CommandResult {
        let reply = self.call(operation)?;
        self.out.result(&reply, reply.text()).map(|()| exit(&reply))
    }

    /// Makes the call, and prints the text that `text` builds from the reply.
    fn show_with_text<O: Callable>(
        &self,
        operation: O,
        text: impl FnOnce(&O::Reply) -> String,
    ) -> CommandResult {
        let reply = self.call(operation)?;
        self.out.result(&reply, text(&reply)).map(|()| Exit::Yes)
    }
}
