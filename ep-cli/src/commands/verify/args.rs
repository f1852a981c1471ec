//! The options of `ep verify`, and their conversion to pins, expectations and a query.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ep_core::base::keys::{PublicKey, Secret};
use ep_core::evidence::webauthn::Sites;
use ep_core::evidence::{Demands, Evidence, Expectations, Format, Pins};
use ep_core::{Digest, InputError, Json, Sha2Digest, Timestamp};

use super::query::AuthorizationQuery;
use crate::input;

const AUTHORIZATION: &str = "Does it authorize this action?";
const EXPECTATIONS: &str = "What you expect";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Evidence as JSON, JSON Lines, JWS or an RFC 3161 token; a folder of it; or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub(super) files: Vec<PathBuf>,
    /// The keys that you trust: the output of `ep pins`
    #[arg(long, value_name = "FILE", required_unless_present_any = ["key", "format"])]
    pins: Option<PathBuf>,
    /// Trust only this issuer's public key. Evidence other than its receipts needs --pins
    #[arg(long, conflicts_with = "pins")]
    key: Option<PublicKey>,
    /// Accept passkey signatures made for any site, if the pins name no site
    #[arg(long, requires = "pins")]
    any_site: bool,
    /// Count guests' signatures. The pins must have their keys: see `ep pins --guest`
    #[arg(long, requires = "pins")]
    guests: bool,
    /// For JSON Lines, report every line, and not only those that fail
    #[arg(long)]
    pub(super) each: bool,
    /// Verify as of this time instead of now
    #[arg(long, value_name = "TIME")]
    at: Option<Timestamp>,

    /// Accept only this format, such as trust_receipt. An unsigned one is accepted only if named
    #[arg(long, value_name = "NAME", help_heading = EXPECTATIONS)]
    format: Option<Format>,
    /// The receipt, checkpoint or action that the evidence must be about
    #[arg(long, value_name = "FILE", help_heading = EXPECTATIONS)]
    about: Option<PathBuf>,
    /// The digest that a time-stamp must cover, such as sha256:…
    #[arg(long, help_heading = EXPECTATIONS)]
    digest: Option<Sha2Digest>,
    /// A revocation that you know of. May be repeated
    #[arg(long, value_name = "FILE", help_heading = EXPECTATIONS)]
    revocation: Vec<PathBuf>,
    /// All your other expectations, as JSON: see docs/formats.md
    #[arg(long, value_name = "FILE", help_heading = EXPECTATIONS)]
    expect: Option<PathBuf>,

    /// Also check that each document authorizes the action with this name
    #[arg(long, value_name = "NAME", help_heading = AUTHORIZATION)]
    action: Option<String>,
    /// That action's arguments: JSON, or @FILE [default: {}]
    #[arg(long, value_name = "JSON", requires = "action", allow_hyphen_values = true, help_heading = AUTHORIZATION)]
    params: Option<String>,
    /// That action's context: a JSON object, or @FILE [default: none]
    #[arg(long, value_name = "JSON", requires = "action", help_heading = AUTHORIZATION)]
    context: Option<String>,
    /// Accept an authorization that has since expired, as in an audit
    #[arg(long, requires = "action", conflicts_with = "max_age", help_heading = AUTHORIZATION)]
    any_time: bool,
    /// Require an authorization no older than this, such as 10m
    #[arg(long, value_name = "DURATION", requires = "action", value_parser = input::duration, help_heading = AUTHORIZATION)]
    max_age: Option<Duration>,
    /// Require signatures from this many distinct people
    #[arg(long, value_name = "N", requires = "action", default_value_t = 0, help_heading = AUTHORIZATION)]
    approvals: usize,
    /// Count only passkey signatures, and require at least one
    #[arg(long, requires = "action", help_heading = AUTHORIZATION)]
    passkey_only: bool,
    /// Require that this agent requested the action
    #[arg(long, value_name = "NAME", requires = "action", help_heading = AUTHORIZATION)]
    agent: Option<String>,
    /// Your own name, for evidence that names its audience
    #[arg(long, value_name = "NAME", requires = "action", help_heading = AUTHORIZATION)]
    audience: Option<String>,
    /// Require that the action was decided under this policy
    #[arg(long, value_name = "DIGEST", requires = "action", help_heading = AUTHORIZATION)]
    policy_hash: Option<Digest>,
    /// The file from `ep protect --save-secret-key`, to compare secret arguments
    #[arg(long, value_name = "FILE", requires = "action", help_heading = AUTHORIZATION)]
    secret_key: Option<PathBuf>,
    /// Require that the receipt is for this command. Without it, the command is shown but not
    /// compared
    #[arg(last = true, value_name = "CMD", requires = "action")]
    command: Vec<String>,
}

impl Args {
    pub(super) fn pins(&self) -> Result<Pins, InputError> {
        let pins = match &self.pins {
            Some(path) => input::parse(path, Pins::parse)?,
            None if self.key.is_none() && self.format.is_some_and(Format::is_signed) => {
                return Err(InputError::new("this format is signed, so it needs --pins or --key"));
            }
            None => self.key.clone().map(Pins::issuer).unwrap_or_default(),
        };
        let pins = if self.guests { pins.counting_guests() } else { pins };
        let names_none = pins.rp_id.is_none() && pins.earlier.relying_parties.is_empty();
        Ok(if self.any_site && names_none { pins.at(Sites::unpinned(None, None)) } else { pins })
    }

    pub(super) fn now(&self) -> Timestamp {
        self.at.unwrap_or_else(|| SystemTime::now().into())
    }

    /// Reads `--expect`. Other options override the matching members of that file.
    pub(super) fn expectations(&self) -> Result<Expectations, InputError> {
        let from_file = self.expect.as_ref().map(|path| input::parse(path, Expectations::parse));
        let mut expected = from_file.transpose()?.unwrap_or_default();
        let subject =
            |text: &str| Evidence::parse(text).map(Json::from).or_else(|_| Json::parse(text));
        let about = self.about.as_ref().map(|path| input::parse(path, subject)).transpose()?;
        expected.about = about.or(expected.about);
        expected.format = self.format.or(expected.format);
        expected.digest = self.digest.clone().or(expected.digest);
        for path in &self.revocation {
            expected.revocations.push(input::parse(path, revocation)?);
        }
        Ok(expected)
    }

    pub(super) fn query(&self) -> Result<Option<AuthorizationQuery>, InputError> {
        let Some(name) = &self.action else { return Ok(None) };
        let read_secret = |path: &PathBuf| input::parse(path, |text| text.trim().parse::<Secret>());
        let demands = Demands {
            now: if self.any_time { None } else { Some(self.now()) },
            max_age: self.max_age,
            approvals: self.approvals,
            passkey_only: self.passkey_only,
            agent: self.agent.clone(),
            audience: self.audience.clone(),
            policy_hash: self.policy_hash,
            secret_key: self.secret_key.as_ref().map(read_secret).transpose()?,
        };
        let action = input::action(name, self.params.as_deref(), self.context.as_deref())?;
        Ok(Some(AuthorizationQuery { action, argv: self.command.clone(), demands }))
    }

    /// The files named by options. They are not verified as evidence, even if they are in a folder
    /// that is.
    pub(super) fn option_files(&self) -> Vec<&Path> {
        self.pins
            .iter()
            .chain(&self.expect)
            .chain(&self.about)
            .chain(&self.revocation)
            .map(PathBuf::as_path)
            .collect()
    }
}

fn revocation(text: &str) -> Result<Json, InputError> {
    let evidence = Evidence::parse(text)?;
    if evidence.format() != Format::Revocation {
        return Err(InputError::new("not a revocation"));
    }
    Ok(evidence.into())
}
