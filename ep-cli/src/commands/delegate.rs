//! Standing approvals, and the parts of them that agents pass on.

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
use crate::output::{Answer, Exit, Failure, Output};
use crate::{describe, input};

const DEFAULT_LIFE: Duration = Duration::from_hours(1);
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
    limits: Limits,
    /// Ask this many people to sign, if that is more than the policy seems to need
    #[arg(long, value_name = "N", conflicts_with = "parent")]
    quorum: Option<u8>,
    /// Wait until it is signed, even if the output is not a terminal
    #[arg(long, conflicts_with = "parent")]
    wait: bool,
    /// The delegation that it is part of. Nobody signs, and it prints the new id
    #[arg(long, value_name = "ID", help_heading = PASSING_ON)]
    parent: Option<DelegationId>,
    /// Who holds the parent [default: EP_AGENT, or "local"]
    #[arg(long, value_name = "NAME", requires = "parent", help_heading = PASSING_ON)]
    agent: Option<String>,
}

#[derive(clap::Args)]
struct Limits {
    /// The actions: names, prefix.* or *, with commas between
    #[arg(long, value_name = "ACTIONS", value_delimiter = ',', required_unless_present = "parent")]
    scope: Vec<ScopeToken>,
    /// How long it lasts, such as 30m or 7d [default: 1h, or as long as its parent]
    #[arg(long = "for", value_name = "DURATION", value_parser = input::duration)]
    life: Option<Duration>,
    /// When it ends, such as 2027-01-31T17:00:00Z
    #[arg(long, value_name = "TIME", conflicts_with = "life")]
    until: Option<Timestamp>,
    /// The most actions
    #[arg(long, value_name = "N")]
    uses: Option<u32>,
    /// A CEL condition, as in a policy
    #[arg(long, value_name = "CEL")]
    when: Option<String>,
    /// DelegationMatch `ep protect` whatever its command, which can then do anything
    #[arg(long, conflicts_with = "argv")]
    any_command: bool,
    /// The most trust that its holder has under it, from 0 to 1
    #[arg(long, value_name = "SCORE")]
    max_score: Option<Score>,
    /// Whether parts of it may be passed on. With a trust file or a map in force, they need this
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    transferable: Option<bool>,
    /// The most for one action
    #[arg(long, value_name = "AMOUNT", allow_negative_numbers = true, help_heading = MONEY)]
    cap: Option<Amount>,
    /// The most for all actions together
    #[arg(long, value_name = "AMOUNT", allow_negative_numbers = true, help_heading = MONEY)]
    budget: Option<Amount>,
    /// Of the cap and the budget, such as USD
    #[arg(long, value_name = "CODE", help_heading = MONEY)]
    currency: Option<Currency>,
    /// The argument that holds the amount [default: amount]
    #[arg(long, value_name = "PATH", help_heading = MONEY)]
    amount_arg: Option<ArgPath>,
    /// The argument that holds the currency [default: currency]
    #[arg(long, value_name = "PATH", help_heading = MONEY)]
    currency_arg: Option<ArgPath>,
    /// Take an action that has no such argument to be in --currency
    #[arg(long, help_heading = MONEY)]
    assume_currency: bool,
    /// A file that `ep protect` will be told to bind. May be repeated
    #[arg(long, value_name = "FILE", requires = "argv")]
    bind: Vec<PathBuf>,
    /// DelegationMatch `ep protect` with this command, in this directory, while its scripts stay as they are. Otherwise no command is covered
    #[arg(last = true, value_name = "CMD")]
    argv: Vec<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the delegations in force, with what is left of each
    List {
        /// Include those that have expired or were revoked
        #[arg(long)]
        all: bool,
    },
    /// Show one delegation
    Show { id: DelegationId },
    /// End a delegation and all its parts, and print the signed statement of that
    Revoke {
        id: DelegationId,
        /// Why. The statement and the ledger keep this
        #[arg(long, value_name = "TEXT")]
        reason: Option<Remark>,
    },
}

pub(crate) fn run(args: Args, out: Output) -> Answer {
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
            let bounds = args.limits.into_bounds(Some(DEFAULT_LIFE))?;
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

impl Limits {
    fn into_bounds(self, default_life: Option<Duration>) -> Result<Bounds, Failure> {
        let command = (!self.argv.is_empty())
            .then(|| crate::command::bind(self.argv, &self.bind))
            .transpose()?;
        let from_now = |life| Timestamp::from(SystemTime::now()) + life;
        Ok(Bounds {
            scope: self.scope,
            expires_at: self.until.or(self.life.or(default_life).map(from_now)),
            uses: self.uses,
            cap: self.cap,
            budget: self.budget,
            currency: self.currency,
            amount_arg: self.amount_arg,
            currency_arg: self.currency_arg,
            assume_currency: self.assume_currency.then_some(true),
            when: self.when,
            commands: command.map(Commands::Only).or(self.any_command.then_some(Commands::Any)),
            max_score: self.max_score,
            transferable: self.transferable,
        })
    }
}

fn propose(proposal: ProposeGrant, wait: bool, out: Output) -> Answer {
    let gate = Gate::open()?;
    let _pages = wait.then(|| gate.serve_pages()).transpose()?;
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
    out.aside(&request, text);
    let request = approve::sign_here_if_possible(&gate, &request.id)?.unwrap_or(request);
    match gate.decided(request)? {
        signed if signed.status == Status::Succeeded => {
            show(&gate.call(GetDelegation::new(DelegationId::granted_by(&signed.id)))?, out)
        }
        refused => Err(refused
            .obstacle()
            .map_or_else(|| Failure::new("not_granted", refused.advice()), Failure::from)),
    }
}

fn list(all: bool, out: Output) -> Answer {
    let gate = Gate::open()?;
    let mut delegations = gate.delegations(all).peekable();
    if delegations.peek().is_none() {
        out.note(if all {
            "There have been no delegations."
        } else {
            "No delegation is in force."
        });
    }
    delegations.try_fold(Exit::Yes, |_, delegation| show(&delegation?, out))
}

fn show(delegation: &DelegationView, out: Output) -> Answer {
    out.result(delegation, format_args!("\n{}", describe::delegation(delegation)))
        .map(|()| Exit::Yes)
}
