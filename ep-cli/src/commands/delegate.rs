//! `ep delegate`: proposes, lists and revokes delegations, and passes on parts of them.

use std::io::{self, IsTerminal as _};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use ep_core::api::{Delegate, GetDelegation, ProposeGrant, RevokeDelegation};
use ep_core::base::Score;
use ep_core::base::grant::{Amount, ArgPath, Commands, Currency, ScopeToken};
use ep_core::delegation::{Bounds, DelegationView};
use ep_core::gate::Status;
use ep_core::{AgentName, DelegationId, Remark, Timestamp};

use super::approve;
use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Failure, Output};
use crate::{describe, input};

const DEFAULT_LIFETIME: Duration = Duration::from_hours(1);
const MONEY: &str = "Money";
const PASSING_ON: &str = "Passing on a part, as an agent";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The agent that may act
    #[arg(long, value_name = "AGENT", required = true)]
    to: Option<AgentName>,
    #[command(flatten)]
    limits: LimitArgs,
    /// Require this many signatures, if that is more than the policy appears to need
    #[arg(long, value_name = "N", conflicts_with = "parent")]
    quorum: Option<u8>,
    /// Wait until it is signed, even if the output is not a terminal
    #[arg(long, conflicts_with = "parent")]
    wait: bool,
    /// Pass on a part of this delegation. Needs no signature, and prints the new id
    #[arg(long, value_name = "ID", help_heading = PASSING_ON)]
    parent: Option<DelegationId>,
    /// The agent that holds the parent [default: EP_AGENT, or "local"]
    #[arg(long, value_name = "NAME", requires = "parent", help_heading = PASSING_ON)]
    agent: Option<String>,
}

#[derive(clap::Args)]
struct LimitArgs {
    /// The actions that it covers, separated by commas: names, prefix.* or *
    #[arg(long, value_name = "ACTIONS", value_delimiter = ',', required_unless_present = "parent")]
    scope: Vec<ScopeToken>,
    /// How long it lasts, such as 30m or 7d [default: 1h, or as long as its parent]
    #[arg(long = "for", value_name = "DURATION", value_parser = input::duration)]
    lifetime: Option<Duration>,
    /// When it ends, such as 2027-01-31T17:00:00Z
    #[arg(long, value_name = "TIME", conflicts_with = "lifetime")]
    until: Option<Timestamp>,
    /// The maximum number of actions
    #[arg(long, value_name = "N")]
    uses: Option<u32>,
    /// A CEL condition, as in a policy
    #[arg(long, value_name = "CEL")]
    when: Option<String>,
    /// Cover `ep protect` with any command. Such a command can do anything
    #[arg(long, conflicts_with = "argv")]
    any_command: bool,
    /// The maximum trust score of the agent that acts under it, from 0 to 1
    #[arg(long, value_name = "SCORE")]
    max_score: Option<Score>,
    /// Whether parts of it may be passed on. With a trust file or a map in force, a part can be
    /// used only if this is true
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    transferable: Option<bool>,
    /// The maximum amount for one action
    #[arg(long, value_name = "AMOUNT", allow_negative_numbers = true, help_heading = MONEY)]
    cap: Option<Amount>,
    /// The maximum amount for all actions together
    #[arg(long, value_name = "AMOUNT", allow_negative_numbers = true, help_heading = MONEY)]
    budget: Option<Amount>,
    /// The currency of the cap and the budget, such as USD
    #[arg(long, value_name = "CODE", help_heading = MONEY)]
    currency: Option<Currency>,
    /// The argument that holds the amount [default: amount]
    #[arg(long, value_name = "PATH", help_heading = MONEY)]
    amount_arg: Option<ArgPath>,
    /// The argument that holds the currency [default: currency]
    #[arg(long, value_name = "PATH", help_heading = MONEY)]
    currency_arg: Option<ArgPath>,
    /// Assume that an action with no currency argument is in --currency
    #[arg(long, help_heading = MONEY)]
    assume_currency: bool,
    /// A file that will be given to `ep protect --bind`. May be repeated
    #[arg(long, value_name = "FILE", requires = "argv")]
    bind: Vec<PathBuf>,
    /// Cover `ep protect` with this command, in this directory, while its scripts are unchanged. By
    /// default no command is covered
    #[arg(last = true, value_name = "CMD")]
    argv: Vec<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the delegations in force, with the remaining allowance of each
    List {
        /// Include those that have expired or were revoked
        #[arg(long)]
        all: bool,
    },
    /// Show one delegation
    Show { id: DelegationId },
    /// Revoke a delegation and all its parts, and print the signed revocation
    Revoke {
        id: DelegationId,
        /// The reason. Recorded in the revocation and the ledger
        #[arg(long, value_name = "TEXT")]
        reason: Option<Remark>,
    },
}

pub(crate) fn run(args: Args, out: Output) -> CommandResult {
    match (args.command, args.to, args.parent) {
        (Some(Command::List { all }), ..) => list(all, out),
        (Some(Command::Show { id }), ..) => show(&Gate::open()?.call(GetDelegation::new(id))?, out),
        (Some(Command::Revoke { id, reason }), ..) => {
            let revoked = Gate::open()?.call(RevokeDelegation::new(id).reason(reason))?;
            out.note(format_args!(
                "{} is revoked, with all its parts. The signed statement:",
                revoked.id
            ));
            out.document(&revoked.revocation).map(|()| Exit::Yes)
        }
        (None, Some(agent), None) => {
            let bounds = args.limits.into_bounds(Some(DEFAULT_LIFETIME))?;
            propose(
                ProposeGrant::new(agent, bounds).quorum(args.quorum),
                args.wait || io::stdout().is_terminal(),
                out,
            )
        }
        (None, Some(agent), parent) => {
            let bounds = args.limits.into_bounds(None)?;
            let part = crate::gate::client(args.agent)?
                .send(Delegate::new(agent, bounds).parent(parent))?;
            out.note(describe::delegation(&part));
            out.result(&part, &part.id).map(|()| Exit::Yes)
        }
        (None, None, _) => Err(Failure::usage("say which agent may act, with --to")),
    }
}

impl LimitArgs {
    fn into_bounds(self, default_lifetime: Option<Duration>) -> Result<Bounds, Failure> {
        let commands = if !self.argv.is_empty() {
            Some(Commands::Only(crate::guarded_command::bind(self.argv, &self.bind)?))
        } else if self.any_command {
            Some(Commands::Any)
        } else {
            None
        };
        let from_now = |lifetime| Timestamp::from(SystemTime::now()) + lifetime;
        Ok(Bounds {
            scope: self.scope,
            expires_at: self.until.or(self.lifetime.or(default_lifetime).map(from_now)),
            uses: self.uses,
            cap: self.cap,
            budget: self.budget,
            currency: self.currency,
            amount_arg: self.amount_arg,
            currency_arg: self.currency_arg,
            assume_currency: self.assume_currency.then_some(true),
            when: self.when,
            commands,
            max_score: self.max_score,
            transferable: self.transferable,
            ..Bounds::default()
        })
    }
}

fn propose(proposal: ProposeGrant, wait: bool, out: Output) -> CommandResult {
    let gate = Gate::open()?;
    let _pages = if wait { gate.serve_pages()? } else { None };
    let request = gate.call(proposal)?;
    let text = format!(
        "A standing approval:\n{}\n{}",
        describe::action(&request),
        describe::waiting(&request)
    );
    if !wait {
        return out
            .result(&request, format_args!("{text}It takes effect as soon as it is signed."))
            .map(|()| Exit::Waiting);
    }
    out.result_on_stderr(&request, text);
    let request = approve::sign_here_if_possible(&gate, &request.id)?.unwrap_or(request);
    let request = gate.wait_for_decision(request)?;
    if request.status == Status::Succeeded {
        return show(&gate.call(GetDelegation::new(DelegationId::granted_by(&request.id)))?, out);
    }
    Err(match request.obstacle() {
        Some(refusal) => refusal.into(),
        None => Failure::new("not_granted", ep_display::standing::standing(&request)),
    })
}

fn list(all: bool, out: Output) -> CommandResult {
    let gate = Gate::open()?;
    let mut delegations = gate.delegations(all).peekable();
    if delegations.peek().is_none() {
        out.note(if all {
            "There have been no delegations."
        } else {
            "No delegation is in force."
        });
    }
    for delegation in delegations {
        show(&delegation?, out)?;
    }
    Ok(Exit::Yes)
}

fn show(delegation: &DelegationView, out: Output) -> CommandResult {
    out.result(delegation, format_args!("\n{}", describe::delegation(delegation)))
        .map(|()| Exit::Yes)
}
