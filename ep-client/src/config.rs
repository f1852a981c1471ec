//! Finding the gate.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use ep_authority::Authority;
use ep_core::InputError;

use crate::{Client, Error};

/// Set by platforms that run many short-lived copies of a program, each with its own disk.
const REPLICATING_PLATFORMS: [(&str, &str); 4] = [
    ("KUBERNETES_SERVICE_HOST", "Kubernetes"),
    ("AWS_LAMBDA_FUNCTION_NAME", "AWS Lambda"),
    ("K_SERVICE", "Cloud Run"),
    ("CLOUD_RUN_JOB", "Cloud Run"),
];

/// A [`Client`] with settings of the program's own. What it leaves out comes from the environment.
#[derive(Debug, Default)]
#[must_use]
pub struct Builder {
    home: Option<PathBuf>,
    agent: Option<String>,
}

impl Builder {
    /// Uses the gate in this folder, whatever the environment says.
    pub fn home(self, home: impl Into<PathBuf>) -> Self {
        Self { home: Some(home.into()), ..self }
    }

    /// The name that policies and approvers see. Otherwise `EP_AGENT`, or `local`.
    pub fn agent(self, name: impl Into<String>) -> Self {
        Self { agent: Some(name.into()), ..self }
    }

    /// Opens the gate, making its home on first use.
    pub fn build(self) -> Result<Client, Error> {
        let agent = match (self.agent, variable("EP_AGENT")) {
            (Some(name), _) => name.parse()?,
            (None, Some(name)) => name
                .to_string_lossy()
                .parse()
                .map_err(|error: InputError| error.within("EP_AGENT"))?,
            (None, None) => "local".parse()?,
        };
        let home = self.home.map_or_else(home_from_environment, Ok)?;
        Client::embedded(Authority::open(home)?, agent)
    }
}

/// `EP_HOME`, or else `ep` in the user's data folder. It is an error wherever that could quietly
/// give each replica a gate of its own, and so run an action once in each.
pub fn home_from_environment() -> Result<PathBuf, InputError> {
    if let Some(name) =
        ["EP_BASE_URL", "EP_API_KEY"].into_iter().find(|name| variable(name).is_some())
    {
        return Err(InputError::new(format!(
            "{name} asks for a remote authority, and this version has only the embedded one; unset it to use that"
        )));
    }
    if let Some(home) = variable("EP_HOME") {
        return Ok(home.into());
    }
    if let Some((_, platform)) =
        REPLICATING_PLATFORMS.into_iter().find(|(name, _)| variable(name).is_some())
    {
        return Err(InputError::new(format!(
            "on {platform}, each replica would get a gate of its own; set EP_HOME to a lasting folder on one host"
        )));
    }
    let data = dirs::data_local_dir()
        .ok_or_else(|| InputError::new("this user has no data folder; set EP_HOME"))?;
    Ok(data.join("ep"))
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}
