//! `ep policy check`, `apply` and `add`: one change of the policy, and what it would lose.

use std::io;
use std::path::{Path, PathBuf};

use ep_core::api::{self, ApplyPolicy, PolicyApplied};
use ep_core::policy::Policy;
use ep_core::{Code, InputError};
use serde_json::json;

use crate::gate::Gate;
use crate::output::{Answer, Exit, Failure, Output, tell};
use crate::{describe, input, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The policy, or - for standard input
    file: PathBuf,
    /// Go ahead even if an action loses its last deny or signoff rule, or the default loosens
    #[arg(long)]
    replace: bool,
}

pub(super) fn apply(args: &Args, out: Output) -> Answer {
    let text = input::parse(&args.file, Policy::parse)?.text().to_owned();
    send(ApplyPolicy::new(text).replace(args.replace), &args.file, out)
}

pub(super) fn add(args: &Args, out: Output) -> Answer {
    let text = input::parse(&args.file, not_empty)?;
    send(ApplyPolicy::new(text).add(true).replace(args.replace), &args.file, out)
}

/// Without a gate, or the right to change its policy, only the file itself is checked.
pub(super) fn check(file: &Path, replace: bool, out: Output) -> Answer {
    let policy = input::parse(file, |text| Policy::parse(&not_empty(text)?))?;
    let text = policy.text().to_owned();
    let trial = ApplyPolicy::new(text).replace(replace).dry_run(true);
    match Gate::open_if_there()?.map(|gate| gate.call(trial)) {
        Some(Err(api::Error::Api(problem))) if problem.status == 403 => {
            out.note("This key cannot change the policy, so the two were not compared.");
        }
        Some(compared) => return report(&compared.map_err(advised)?, "The policy is sound", out),
        None => {}
    }
    report(&PolicyApplied::unchanged(&policy), "The policy is sound", out)
}

pub(super) fn report(applied: &PolicyApplied, state: &str, out: Output) -> Answer {
    let PolicyApplied { policy_hash, rules, changes } = applied;
    let summary =
        json!({ "valid": true, "rules": rules, "policy_hash": policy_hash, "changes": changes });
    out.result(
        &summary,
        format_args!("{}{state}: {}.", differences(applied), describe::count(*rules, "rule")),
    )
    .map(|()| Exit::Yes)
}

fn send(change: ApplyPolicy, file: &Path, out: Output) -> Answer {
    let gate = Gate::open()?;
    let applied = match gate.call(change.clone()) {
        Err(api::Error::Refused(refusal))
            if refusal.code == Code::PolicyLoosens && terminal::is_present() && !out.json =>
        {
            let change = change.replace(true);
            let trial = gate.call(change.clone().dry_run(true))?;
            if !is_confirmed(&trial)? {
                return Err(advised(refusal.into()));
            }
            gate.call(change)?
        }
        // An addition is first read by the gate, beside the policy that it joins.
        Err(api::Error::Invalid(error)) => return Err(error.within(file.display()).into()),
        applied => applied.map_err(advised)?,
    };
    let is_same = applied.changes.added.is_empty() && applied.changes.removed.is_empty();
    report(&applied, if is_same { "Nothing changes. In force" } else { "In force" }, out)
}

fn is_confirmed(trial: &PolicyApplied) -> Result<bool, Failure> {
    let losses =
        String::from_iter(trial.changes.losses.iter().map(|loss| format!("WARNING: {loss}.\n")));
    tell(format_args!("{}{losses}Replace it all the same? [y/N]", differences(trial)));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).map_err(Failure::usage)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn differences(applied: &PolicyApplied) -> String {
    let removed = applied.changes.removed.iter().map(|line| format!("- {line}\n"));
    removed.chain(applied.changes.added.iter().map(|line| format!("+ {line}\n"))).collect()
}

/// Gives a refusal the command's own next step.
fn advised(error: api::Error) -> Failure {
    match error {
        api::Error::Refused(refusal) if refusal.code == Code::PolicyLoosens => Failure::new(
            &refusal.code.to_string(),
            format_args!(
                "{}. Nothing was changed. `ep policy add FILE` keeps the present rules, and --replace drops them",
                refusal.reason
            ),
        ),
        other => other.into(),
    }
}

fn not_empty(text: &str) -> Result<String, InputError> {
    match text.trim() {
        "" => Err(InputError::new("it is empty; a policy with no rules is just `[default]`")),
        _ => Ok(text.to_owned()),
    }
}
