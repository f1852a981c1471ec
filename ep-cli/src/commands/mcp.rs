//! `ep mcp`, `ep proxy` and `ep policy draft`: the commands that speak MCP.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use ep_client::Location;
use ep_core::api::{Address, Confidential};
use ep_core::{ActionName, AgentName, InputError, RequestId};
use ep_mcp::proxy::{self, ServerName, Target};
use ep_mcp::server::{self, Options};

use super::mcp_demo::DemoGate;
use super::policy;
use crate::output::{CommandResult, Exit, Failure, Output, print_stderr};

#[derive(clap::Args)]
pub(crate) struct McpArgs {
    /// Serve a throw-away gate with made-up entities and history, and list every tool. Your own
    /// gate is not opened
    #[arg(long)]
    demo: bool,
    /// Also list the registry's 19 tools
    #[arg(long, env = "EP_INCLUDE_REGISTRY_TOOLS", value_parser = BoolishValueParser::new())]
    registry: bool,
    /// Submit a registry receipt for each call that succeeds. If false, no tool can turn this on
    #[arg(long, env = "EP_AUTO_RECEIPT_OPT_IN", value_name = "BOOL", value_parser = BoolishValueParser::new())]
    auto_receipt: Option<bool>,
    /// The only entity that automatic receipts may be about
    #[arg(long, env = "EP_AUTO_RECEIPT_ENTITY_ID", value_name = "ENTITY")]
    auto_receipt_entity: Option<AgentName>,
    #[command(flatten)]
    gate_args: GateArgs,
}

#[derive(clap::Args)]
pub(crate) struct ProxyArgs {
    /// Instead of proxying, list the tools and open an approval request for each one that has
    /// changed
    #[arg(long, conflicts_with_all = ["wait", "login", "logout"])]
    review: bool,
    #[command(flatten)]
    sign_in: SignInArgs,
    #[command(flatten)]
    gate_args: GateArgs,
    #[command(flatten)]
    server: ServerArgs,
}

#[derive(clap::Args)]
struct SignInArgs {
    /// Instead of proxying, sign in to the server at --url with OAuth, and keep the tokens
    #[arg(long, conflicts_with_all = ["command", "logout"])]
    login: bool,
    /// Instead of proxying, delete the tokens for the server at --url
    #[arg(long, conflicts_with = "command")]
    logout: bool,
    /// With --login, the scopes to ask for [default: those that the server names]
    #[arg(long, value_name = "SCOPE,…", value_delimiter = ',', requires = "login")]
    scope: Vec<String>,
    /// With --login, a client that you have registered [default: ep registers itself]
    #[arg(long, value_name = "ID", requires = "login")]
    client_id: Option<String>,
    /// The environment variable that holds that client's secret
    #[arg(long, value_name = "VARIABLE", requires = "client_id")]
    client_secret_env: Option<String>,
    /// With --login, the port in the redirect URI http://127.0.0.1:PORT/callback [default: any]
    #[arg(long, value_name = "PORT", requires = "login")]
    callback_port: Option<u16>,
}

#[derive(clap::Args)]
pub(crate) struct GateArgs {
    /// The agent's name, for an embedded gate [default: EP_AGENT, or "local"]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// How long a call waits for a person before it answers "pending". Keep it below the client's
    /// timeout [default: under 3, or 30 for a client that asks for progress or opens the link]
    #[arg(long, value_name = "SECONDS")]
    wait: Option<u32>,
}

#[derive(clap::Args)]
pub(crate) struct ServerArgs {
    /// The server's name in the policy. Its tool TOOL becomes the action NAME.TOOL
    #[arg(long)]
    name: ServerName,
    /// The server's Streamable HTTP endpoint, in place of a command
    #[arg(long, conflicts_with = "command", required_unless_present = "command")]
    url: Option<String>,
    /// Send this header, with the value of that environment variable. May be repeated
    #[arg(long, value_name = "HEADER=VARIABLE", conflicts_with = "command")]
    header_env: Vec<String>,
    /// The server's command
    #[arg(last = true, value_name = "CMD")]
    command: Vec<OsString>,
}

pub(crate) fn serve(args: McpArgs) -> CommandResult {
    let McpArgs { demo, registry, auto_receipt, auto_receipt_entity, gate_args } = args;
    let mut options = Options {
        includes_registry: registry || demo,
        longest_wait: gate_args.wait(),
        auto_receipt,
        auto_receipt_entity,
        demo: None,
    };
    let connect = if demo {
        let gate = DemoGate::create(gate_args.agent.as_deref())?;
        let connect = gate.connect();
        options.demo = Some(Box::new(gate));
        connect
    } else {
        gate_args.lazy_connection()?.0
    };
    server::serve(connect, options)?;
    Ok(Exit::Yes)
}

pub(crate) fn proxy(ProxyArgs { review, sign_in, gate_args, server }: ProxyArgs) -> CommandResult {
    let (name, target) = server.name_and_target()?;
    if let Target::Url(address, _) = &target
        && (sign_in.login || sign_in.logout)
    {
        return sign_in.run(address);
    }
    let ep = crate::gate::client(gate_args.agent.clone())?;
    if review {
        return print_changed_tools(&proxy::propose_changes(ep, name, target)?);
    }
    match proxy::run(ep, name, target, gate_args.wait())? {
        proxy::StopReason::Requested => Ok(Exit::Yes),
        proxy::StopReason::ServerStopped(how) => Err(Failure::new("server_stopped", how)),
    }
}

fn print_changed_tools(changes: &[(ActionName, RequestId)]) -> CommandResult {
    let lines = changes.iter().map(|(tool, id)| format!("{tool} has changed: request {id}\n"));
    let (next, exit) = match changes {
        [] => ("No tool has changed.", Exit::Yes),
        _ => ("Run `ep approve` to read each change, and sign or reject it.", Exit::Waiting),
    };
    Output { json: false }.text(String::from_iter(lines) + next).map(|()| exit)
}

pub(super) fn draft(server: ServerArgs, output: Option<PathBuf>, out: Output) -> CommandResult {
    let (name, target) = server.name_and_target()?;
    let path = output.unwrap_or_else(|| format!("{name}-policy.toml").into());
    policy::write_draft(&path, || Ok(proxy::draft(crate::gate::client(None)?, name, target)?), out)
}

impl GateArgs {
    /// Returns a function that opens the gate on first use, and the value of `--wait`. The
    /// environment is checked at once, so that a wrong setting fails at start-up.
    pub(super) fn lazy_connection(self) -> Result<(ep_mcp::Connect, Option<Duration>), InputError> {
        Location::from_environment()?;
        let wait = self.wait();
        Ok((Box::new(move || crate::gate::client(self.agent.clone())), wait))
    }

    fn wait(&self) -> Option<Duration> {
        self.wait.map(|seconds| Duration::from_secs(seconds.into()))
    }
}

impl SignInArgs {
    fn run(self, address: &Address) -> CommandResult {
        let origin = address.origin();
        let done = if self.login {
            let secret = self.client_secret_env.as_deref().map(read_secret).transpose();
            let options = proxy::LoginOptions {
                client_id: self.client_id,
                client_secret: secret.map_err(|error| error.within("--client-secret-env"))?,
                scopes: self.scope,
                callback_port: self.callback_port.unwrap_or(0),
            };
            proxy::login(address, options, |link| {
                print_stderr("To sign in, open this link in a browser on this machine:");
                print_stderr(link);
            })?;
            format!("Signed in to {origin}.")
        } else if proxy::logout(address)? {
            format!("Signed out of {origin}.")
        } else {
            "There are no tokens for that URL.".to_owned()
        };
        Output { json: false }.text(done).map(|()| Exit::Yes)
    }
}

impl ServerArgs {
    /// Returns the server's name and how to reach it. The URL and the headers are parsed here
    /// because clap's error would print them, and they may hold a secret.
    fn name_and_target(self) -> Result<(ServerName, Target), InputError> {
        let target = match self.url {
            Some(url) => {
                let address = url.parse::<Address>().map_err(|error| error.within("--url"))?;
                let headers: Result<_, _> =
                    self.header_env.iter().map(|it| parse_header(it)).collect();
                Target::Url(address, headers.map_err(|error| error.within("--header-env"))?)
            }
            None if self.command.first().is_some_and(|it| it.to_string_lossy().contains("://")) => {
                return Err(InputError::new("the command is a URL. Give it with --url"));
            }
            None => Target::Command(self.command),
        };
        Ok((self.name, target))
    }
}

fn parse_header(given: &str) -> Result<(String, Confidential), InputError> {
    let (name, variable) =
        given.split_once('=').ok_or_else(|| InputError::new("it is written HEADER=VARIABLE"))?;
    Ok((name.to_owned(), read_secret(variable)?))
}

fn read_secret(variable: &str) -> Result<Confidential, InputError> {
    std::env::var(variable).map(Confidential).map_err(|_| {
        InputError::new("that environment variable is not set. Give its name, and not its value")
    })
}
