//! Issuers' keys and their attestations, and where an agent stands.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use ep_authority::random_secret;
use ep_core::api::{AssessedAction, Exact, GetTrust, RevokeAttestation, SubmitAttestation};
use ep_core::base::Score;
use ep_core::base::keys::{Secret, SigningKey};
use ep_core::base::visible::Quoted;
use ep_core::trust::{Attestation, RuntimeDecision, VerifiedAttestation};
use ep_core::{ActionName, AgentName, Digest, InputError, Json, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::describe::Facts;
use crate::gate::Gate;
use crate::output::{Answer, Exit, Failure, Output};
use crate::{files, input};

#[derive(clap::Args)]
pub(crate) struct Keygen {
    /// The issuer's name
    issuer: AgentName,
    /// A file that does not exist yet. Keep it from the agents that it vouches for
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
}

#[derive(clap::Args)]
pub(crate) struct Attest {
    /// The agent
    subject: AgentName,
    /// What `ep trust keygen` wrote
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The score to start again from [default: that of its claim]
    #[arg(long)]
    score: Option<Score>,
    /// Add this to its decayed score instead, from -1 to 1
    #[arg(
        long,
        allow_negative_numbers = true,
        conflicts_with = "score",
        default_value_t = 0.0,
        hide_default_value = true
    )]
    delta: f64,
    /// How long it makes trust count as attested
    #[arg(long = "for", value_name = "DURATION", value_parser = input::duration, default_value = "1h")]
    life: Duration,
    /// Its name, by which it can be revoked [default: a new one]
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<AgentName>,
    /// What was checked
    #[arg(long = "type", value_name = "TYPE", default_value = "review")]
    kind: String,
    /// What was found: a JSON object, or @FILE
    #[arg(long, value_name = "JSON", default_value = "{}")]
    claims: String,
    /// Only print it, for `ep trust submit`
    #[arg(long)]
    print: bool,
}

#[derive(clap::Args)]
pub(crate) struct Revoke {
    issuer: AgentName,
    #[arg(value_name = "REF")]
    reference: AgentName,
}

#[derive(clap::Args)]
pub(crate) struct Show {
    agent: AgentName,
    /// Only this action, in full. The exit status is then what trust alone would give
    #[arg(long)]
    action: Option<ActionName>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct KeyFile {
    issuer: AgentName,
    secret_key: Secret,
}

pub(super) fn keygen(Keygen { issuer, output }: &Keygen, out: Output) -> Answer {
    let file = KeyFile { issuer: issuer.clone(), secret_key: random_secret()? };
    let text = zeroize::Zeroizing::new(
        serde_json::to_string(&file).map_err(Failure::usage)?
            + "
",
    );
    files::create(output, &text, files::PRIVATE)?;
    let key = SigningKey::new(&file.secret_key).public_key();
    out.note(format_args!(
        "Wrote {}. For its attestations to count, add this to the policy:",
        output.display()
    ));
    let table = format_args!("[attesters]\n{} = \"{key}\"", Json::from(issuer));
    out.result(&json!({ "issuer": issuer, "public_key": key }), table).map(|()| Exit::Yes)
}

pub(super) fn attest(args: Attest, out: Output) -> Answer {
    // The reader's own message could quote the key.
    let unreadable = |_| InputError::new("it is not what `ep trust keygen` wrote");
    let KeyFile { issuer, secret_key } =
        input::parse(&args.key, |text| serde_json::from_str(text).map_err(unreadable))?;
    let (now, fresh) = (
        Timestamp::from(SystemTime::now()),
        format!("att-{:.16}", Digest::of(random_secret()?.expose()).bare()),
    );
    let attestation = Attestation {
        reference: args.reference.map_or_else(|| fresh.parse(), Ok)?,
        subject: args.subject,
        issuer,
        kind: args.kind,
        issued_at: now.to_string(),
        expires_at: (now + args.life).to_string(),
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

pub(super) fn submit(attestation: Json, out: Output) -> Answer {
    let vouch = Gate::open()?.call(SubmitAttestation::new(Exact(attestation)))?;
    out.result(&vouch, format_args!("Accepted for {}: {}", vouch.agent, in_words(&vouch)))
        .map(|()| Exit::Yes)
}

pub(super) fn revoke(Revoke { issuer, reference }: Revoke, out: Output) -> Answer {
    Gate::open()?.call(RevokeAttestation::new(issuer, reference))?;
    out.result(&json!({ "revoked": true }), "Revoked.").map(|()| Exit::Yes)
}

pub(super) fn show(Show { agent, action }: Show, out: Output) -> Answer {
    let found = Gate::open()?.call(GetTrust::new(agent.clone()).action(action.clone()))?;
    let mut text = String::new();
    for AssessedAction { action: name, assessment } in &found.actions {
        let mut facts = Facts::default();
        let lines = assessment
            .in_words()
            .into_iter()
            .filter(|(label, _)| action.is_some() || ["Trust", "Concern"].contains(label));
        lines.for_each(|(label, words)| facts.add(label, words));
        text += &format!("{name}: {}\n{facts}", assessment.decision);
    }
    if found.actions.is_empty() {
        text += &format!("No trust file or map in force names an action for {agent}.\n");
    }
    text.extend(
        found
            .attestations
            .iter()
            .rev()
            .take(5)
            .map(|vouch| format!("Attested: {}\n", in_words(vouch))),
    );
    out.result(&found, text)?;
    Ok(match found.actions.first().filter(|_| action.is_some()).map(|only| &only.assessment) {
        Some(found) if found.decision == RuntimeDecision::Deny || found.retry_after.is_some() => {
            Exit::No
        }
        Some(found) if found.decision >= RuntimeDecision::StepUp => Exit::Waiting,
        _ => Exit::Yes,
    })
}

fn in_words(vouch: &VerifiedAttestation) -> String {
    let effect = match (vouch.score, vouch.delta) {
        (Some(score), _) => format!("a score of {score}"),
        (None, 0.0) => "its full score".to_owned(),
        (None, delta) => format!("a change of {delta}"),
    };
    format!(
        "{} by {}, {effect}, from {} until {}",
        Quoted(&vouch.reference),
        vouch.issuer,
        vouch.issued_at,
        vouch.expires_at
    )
}
