//! `ep trust keygen`, `attest`, `submit`, `revoke` and `show`.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use ep_authority::random_secret;
use ep_core::api::{AssessedAction, Exact, GetTrust, RevokeAttestation, SubmitAttestation};
use ep_core::base::Score;
use ep_core::base::keys::{Secret, SigningKey};
use ep_core::base::visible::Quoted;
use ep_core::trust::{RuntimeDecision, TrustAttestation, VerifiedAttestation};
use ep_core::{ActionName, AgentName, Digest, InputError, Json, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::describe::FactList;
use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Failure, Output};
use crate::{files, input};

#[derive(clap::Args)]
pub(crate) struct KeygenArgs {
    /// The issuer's name
    issuer: AgentName,
    /// The key file to write, which must not exist. Keep it away from the agents that it attests
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
}

#[derive(clap::Args)]
pub(crate) struct AttestArgs {
    /// The agent that the attestation is about
    subject: AgentName,
    /// The key file from `ep trust keygen`
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The score to reset the agent to [default: the score of its claim in the trust file]
    #[arg(long)]
    score: Option<Score>,
    /// Add this to the agent's decayed score instead, from -1 to 1
    #[arg(
        long,
        allow_negative_numbers = true,
        conflicts_with = "score",
        default_value_t = 0.0,
        hide_default_value = true
    )]
    delta: f64,
    /// How long the agent's trust counts as attested
    #[arg(long = "for", value_name = "DURATION", value_parser = input::duration, default_value = "1h")]
    lifetime: Duration,
    /// The attestation's name, used to revoke it [default: a random one]
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<AgentName>,
    /// What was checked
    #[arg(long = "type", value_name = "TYPE", default_value = "review")]
    kind: String,
    /// What was found: a JSON object, or @FILE
    #[arg(long, value_name = "JSON", default_value = "{}")]
    claims: String,
    /// Print the attestation instead of submitting it, for `ep trust submit`
    #[arg(long)]
    print: bool,
}

#[derive(clap::Args)]
pub(crate) struct RevokeArgs {
    issuer: AgentName,
    #[arg(value_name = "REF")]
    reference: AgentName,
}

#[derive(clap::Args)]
pub(crate) struct ShowArgs {
    agent: AgentName,
    /// Show only this action, in full. The exit status then gives the decision by trust alone
    #[arg(long)]
    action: Option<ActionName>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct IssuerKeyFile {
    issuer: AgentName,
    secret_key: Secret,
}

pub(super) fn keygen(KeygenArgs { issuer, output }: &KeygenArgs, out: Output) -> CommandResult {
    let file = IssuerKeyFile { issuer: issuer.clone(), secret_key: random_secret()? };
    let text =
        zeroize::Zeroizing::new(serde_json::to_string(&file).map_err(Failure::usage)? + "\n");
    files::create(output, &text, files::PRIVATE)?;
    let key = SigningKey::new(&file.secret_key).public_key();
    out.note(format_args!(
        "Wrote {}. For its attestations to count, add this to the policy:",
        output.display()
    ));
    let table = format_args!("[attesters]\n{} = \"{key}\"", Json::from(issuer));
    out.result(&json!({ "issuer": issuer, "public_key": key }), table).map(|()| Exit::Yes)
}

pub(super) fn attest(args: AttestArgs, out: Output) -> CommandResult {
    // serde's error message is discarded, because it could quote the secret key.
    let unreadable = |_| InputError::new("it is not what `ep trust keygen` wrote");
    let IssuerKeyFile { issuer, secret_key } =
        input::parse(&args.key, |text| serde_json::from_str(text).map_err(unreadable))?;
    let now = Timestamp::from(SystemTime::now());
    let random_reference = format!("att-{:.16}", Digest::of(random_secret()?.expose()).bare());
    let attestation = TrustAttestation {
        reference: args.reference.map_or_else(|| random_reference.parse(), Ok)?,
        subject: args.subject,
        issuer,
        kind: args.kind,
        issued_at: now.to_string(),
        expires_at: (now + args.lifetime).to_string(),
        claims: input::json("--claims", &args.claims)?
            .to_typed()
            .map_err(|error| error.within("--claims"))?,
        score: args.score,
        trust_score_delta: args.delta,
        revoked: false,
    };
    let signed = attestation.sign(&SigningKey::new(&secret_key))?;
    if args.print { out.document(&signed).map(|()| Exit::Yes) } else { submit(signed, out) }
}

pub(super) fn submit(attestation: Json, out: Output) -> CommandResult {
    let attestation = Gate::open()?.call(SubmitAttestation::new(Exact(attestation)))?;
    out.result(
        &attestation,
        format_args!("Accepted for {}: {}", attestation.agent, describe_attestation(&attestation)),
    )
    .map(|()| Exit::Yes)
}

pub(super) fn revoke(RevokeArgs { issuer, reference }: RevokeArgs, out: Output) -> CommandResult {
    Gate::open()?.call(RevokeAttestation::new(issuer, reference))?;
    out.result(&json!({ "revoked": true }), "Revoked.").map(|()| Exit::Yes)
}

pub(super) fn show(ShowArgs { agent, action }: ShowArgs, out: Output) -> CommandResult {
    let found = Gate::open()?.call(GetTrust::new(agent.clone()).action(action.clone()))?;
    let mut text = String::new();
    for AssessedAction { action: name, assessment } in &found.actions {
        let mut facts = FactList::default();
        let lines = assessment
            .describe()
            .into_iter()
            .filter(|(label, _)| action.is_some() || ["Trust", "Concern"].contains(label));
        for (label, value) in lines {
            facts.add(label, value);
        }
        text += &format!("{name}: {}\n{facts}", assessment.decision);
    }
    if found.actions.is_empty() {
        text += &format!("No trust file or map in force names an action for {agent}.\n");
    }
    for attestation in found.attestations.iter().rev().take(5) {
        text += &format!("Attested: {}\n", describe_attestation(attestation));
    }
    out.result(&found, text)?;
    let requested = if action.is_some() { found.actions.first() } else { None };
    Ok(match requested.map(|only| &only.assessment) {
        Some(found) if found.decision == RuntimeDecision::Deny || found.retry_after.is_some() => {
            Exit::No
        }
        Some(found) if found.decision >= RuntimeDecision::StepUp => Exit::Waiting,
        _ => Exit::Yes,
    })
}

fn describe_attestation(attestation: &VerifiedAttestation) -> String {
    let effect = match (attestation.score, attestation.delta) {
        (Some(score), _) => format!("a score of {score}"),
        (None, 0.0) => "its full score".to_owned(),
        (None, delta) => format!("a change of {delta}"),
    };
    format!(
        "{} by {}, {effect}, from {} until {}",
        Quoted(&attestation.reference),
        attestation.issuer,
        attestation.issued_at,
        attestation.expires_at
    )
}
