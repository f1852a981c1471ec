use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ep_core::base::keys::{PublicKey, Secret};
use ep_core::evidence::webauthn::Sites;
use ep_core::evidence::{Demands, Evidence, Expectations, Format, Pins};
use ep_core::{Action, Digest, InputError, Json, Sha2Digest, Timestamp};

use super::question::Question;
use crate::input;

const SECOND_QUESTION: &str = "Does it authorize this action?";
const EXPECTATIONS: &str = "What you expect";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Evidence as JSON, JSON Lines, JWS or an RFC 3161 token; a folder of it; or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub(super) files: Vec<PathBuf>,
    /// The keys that you trust, as `ep pins` printed them
    #[arg(long, value_name = "FILE", required_unless_present_any = ["key", "format"])]
    pins: Option<PathBuf>,
    /// Trust just this issuer's public key. Anything but its receipts needs --pins
    #[arg(long, conflicts_with = "pins")]
    key: Option<PublicKey>,
    /// Accept a passkey's signature whichever site asked for it, for pins that name none
    #[arg(long, requires = "pins")]
    any_site: bool,
    /// In JSON Lines, give an account of every line, and not only of those that fail
    #[arg(long)]
    pub(super) each: bool,
    /// Judge as of this time, and not the present
    #[arg(long, value_name = "TIME")]
    at: Option<Timestamp>,

    /// Accept only this format, such as trust_receipt. An unsigned one is accepted only if named
    #[arg(long, value_name = "NAME", help_heading = EXPECTATIONS)]
    format: Option<Format>,
    /// The receipt, checkpoint or action that the evidence must be about
    #[arg(long, value_name = "FILE", help_heading = EXPECTATIONS)]
    about: Option<PathBuf>,
    /// What a time-stamp must cover, such as sha256:…
    #[arg(long, help_heading = EXPECTATIONS)]
    digest: Option<Sha2Digest>,
    /// A revocation that you know of. Repeat it for more
    #[arg(long, value_name = "FILE", help_heading = EXPECTATIONS)]
    revocation: Vec<PathBuf>,
    /// All your other expectations, as JSON: see docs/formats.md
    #[arg(long, value_name = "FILE", help_heading = EXPECTATIONS)]
    expect: Option<PathBuf>,

    /// Also ask whether each one authorizes the action of this name
    #[arg(long, value_name = "NAME", help_heading = SECOND_QUESTION)]
    action: Option<String>,
    /// That action's arguments: JSON, or @FILE [default: {}]
    #[arg(long, value_name = "JSON", requires = "action", allow_hyphen_values = true, help_heading = SECOND_QUESTION)]
    params: Option<String>,
    /// For an audit: the leave may have run out since
    #[arg(long, requires = "action", conflicts_with = "max_age", help_heading = SECOND_QUESTION)]
    any_time: bool,
    /// Demand leave that is no older than this, such as 10m
    #[arg(long, value_name = "DURATION", requires = "action", value_parser = input::duration, help_heading = SECOND_QUESTION)]
    max_age: Option<Duration>,
    /// Demand the signatures of this many distinct people
    #[arg(long, value_name = "N", requires = "action", default_value_t = 0, help_heading = SECOND_QUESTION)]
    approvals: usize,
    /// Count passkeys only, and demand at least one
    #[arg(long, requires = "action", help_heading = SECOND_QUESTION)]
    passkey_only: bool,
    /// Demand that this agent asked for it
    #[arg(long, value_name = "NAME", requires = "action", help_heading = SECOND_QUESTION)]
    agent: Option<String>,
    /// Your own name, for evidence that names its audience
    #[arg(long, value_name = "NAME", requires = "action", help_heading = SECOND_QUESTION)]
    audience: Option<String>,
    /// Demand that it was decided under this policy
    #[arg(long, value_name = "DIGEST", requires = "action", help_heading = SECOND_QUESTION)]
    policy_hash: Option<Digest>,
    /// What `ep protect --save-secret-key` wrote, to compare secret arguments
    #[arg(long, value_name = "FILE", requires = "action", help_heading = SECOND_QUESTION)]
    secret_key: Option<PathBuf>,
    /// Demand that the receipt is for this command. Without it, the command is shown, not compared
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
        let names_none = pins.rp_id.is_none() && pins.earlier.relying_parties.is_empty();
        Ok(if self.any_site && names_none { pins.at(Sites::unpinned(None, None)) } else { pins })
    }

    pub(super) fn now(&self) -> Timestamp {
        self.at.unwrap_or_else(|| SystemTime::now().into())
    }

    /// A flag takes the place of the same member in the file.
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

    pub(super) fn question(&self) -> Result<Option<Question>, InputError> {
        let Some(name) = &self.action else { return Ok(None) };
        let read_secret = |path: &PathBuf| input::parse(path, |text| text.trim().parse::<Secret>());
        let demands = Demands {
            now: (!self.any_time).then(|| self.now()),
            max_age: self.max_age,
            approvals: self.approvals,
            passkey_only: self.passkey_only,
            agent: self.agent.clone(),
            audience: self.audience.clone(),
            policy_hash: self.policy_hash,
            secret_key: self.secret_key.as_ref().map(read_secret).transpose()?,
        };
        let action = Action::from_json(name, input::params(self.params.as_deref())?)?;
        Ok(Some(Question { action, argv: self.command.clone(), demands }))
    }

    /// The caller's own settings, which are not evidence even if they lie in a folder of it.
    pub(super) fn own_files(&self) -> Vec<&Path> {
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
    let evidence =
        Some(Evidence::parse(text)?).filter(|evidence| evidence.format() == Format::Revocation);
    evidence.map(Json::from).ok_or_else(|| InputError::new("not a revocation"))
}
