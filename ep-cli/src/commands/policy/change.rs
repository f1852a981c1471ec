//! `ep policy check`, `apply` and `add`: change the policy, and report the differences.

use std::io;
use std::path::{Path, PathBuf};

use ep_core::api::{self, ApplyPolicy, GetPolicy, PolicyApplied, PolicyText};
use ep_core::policy::Policy;
use ep_core::{Code, InputError};
use serde_json::json;

use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Failure, Output, print_stderr};
use crate::terminal::RecoverArgs;
use crate::{describe, input, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The policy file, or - for standard input
    file: PathBuf,
    /// Proceed even if an action loses its last deny or signoff rule, or the default loosens
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    recover: RecoverArgs,
}

pub(super) fn apply(args: &Args, out: Output) -> CommandResult {
    let text = input::parse(&args.file, Policy::parse)?.text().to_owned();
    send(ApplyPolicy::new(text), args, out)
}

pub(super) fn add(args: &Args, out: Output) -> CommandResult {
    let text = input::parse(&args.file, not_empty)?;
    send(ApplyPolicy::new(text).add(true), args, out)
}

/// Checks a policy file with a dry run of `apply`. If there is no gate, or no permission to change
/// its policy, only the file itself is checked.
pub(super) fn check(file: &Path, replace: bool, out: Output) -> CommandResult {
    let policy = input::parse(file, |text| Policy::parse(&not_empty(text)?))?;
    let text = policy.text().to_owned();
    let dry_run = ApplyPolicy::new(text).replace(replace).dry_run(true);
    match Gate::open_if_exists()?.map(|gate| gate.call(dry_run)) {
        Some(Err(api::Error::Api(problem))) if problem.status == 403 => {
            out.note("This key cannot change the policy, so the two were not compared.");
        }
        Some(compared) => {
            return report(&compared.map_err(with_advice)?, "The policy is sound", out);
        }
        None => {}
    }
    report(&PolicyApplied::unchanged(&policy), "The policy is sound", out)
}

/// Checks the policy in force, and passes on any notice that the file is not that policy.
pub(super) fn check_in_force(out: Output) -> CommandResult {
    let PolicyText { text, notice, .. } = Gate::open()?.call(GetPolicy::new())?;
    let checked = PolicyApplied { notice, ..PolicyApplied::unchanged(&Policy::parse(&text)?) };
    report(&checked, "The policy is sound", out)
}

fn report(applied: &PolicyApplied, state: &str, out: Output) -> CommandResult {
    let PolicyApplied { policy_hash, rules, changes, notice, .. } = applied;
    let mut summary =
        json!({ "valid": true, "rules": rules, "policy_hash": policy_hash, "changes": changes });
    if let (Some(members), Some(notice)) = (summary.as_object_mut(), notice) {
        members.insert("notice".to_owned(), notice.as_str().into());
        out.note(notice);
    }
    out.result(
        &summary,
        format_args!("{}{state}: {}.", differences(applied), describe::count(*rules, "rule")),
    )
    .map(|()| Exit::Yes)
}

fn send(change: ApplyPolicy, args: &Args, out: Output) -> CommandResult {
    let change = change.replace(args.replace).recover(args.recover.confirmed()?);
    let gate = Gate::open_quietly()?;
    let applied = match gate.call(change.clone()) {
        Err(api::Error::Refused(refusal))
            if refusal.code == Code::PolicyLoosens && terminal::is_present() && !out.json =>
        {
            let change = change.replace(true);
            let preview = gate.call(change.clone().dry_run(true))?;
            if !is_confirmed(&preview)? {
                return Err(with_advice(refusal.into()));
            }
            gate.call(change)?
        }
        // `add` leaves parsing to the gate, whose error does not name the file.
        Err(api::Error::Invalid(error)) => return Err(error.within(args.file.display()).into()),
        applied => applied.map_err(with_advice)?,
    };
    // Only now, since the new policy may have another mode.
    gate.warn_of_state()?;
    if let Some(request) = &applied.pending {
        let text = format!(
            "{}{}The new policy is NOT in force. The present one stays until this is signed.",
            differences(&applied),
            describe::waiting(request)
        );
        out.result(request, text)?;
        if let Some(notice) = &applied.notice {
            out.note(notice);
        }
        return Ok(Exit::Waiting);
    }
    let is_same = applied.changes.added.is_empty() && applied.changes.removed.is_empty();
    report(&applied, if is_same { "Nothing changes. In force" } else { "In force" }, out)
}

fn is_confirmed(preview: &PolicyApplied) -> Result<bool, Failure> {
    let losses =
        String::from_iter(preview.changes.losses.iter().map(|loss| format!("WARNING: {loss}.\n")));
    print_stderr(format_args!("{}{losses}Replace it all the same? [y/N]", differences(preview)));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).map_err(Failure::usage)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn differences(applied: &PolicyApplied) -> String {
    let removed = applied.changes.removed.iter().map(|line| format!("- {line}\n"));
    removed.chain(applied.changes.added.iter().map(|line| format!("+ {line}\n"))).collect()
}

/// Converts `error`. If the policy was refused for loosening, adds the commands to try next.
fn with_advice(error: api::Error) -> Failure {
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
