//! A client's settings, from code and from the environment.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use ep_core::api::{Address, Confidential, KEY_PREFIX};
use ep_core::{AgentName, ApproverId, DelegationId, InputError};

use crate::backend::upstream::Upstream;
use crate::http::Http;
#[cfg(feature = "testing")]
use crate::testing::redirect;
use crate::{Client, Connection, Error};

/// Upstream's hosted service. The address without `www` redirects, and redirects are never followed.
const HOSTED_SERVICE: &str = "https://www.emiliaprotocol.ai";

/// Platforms that run many short-lived copies of a program, each with its own disk, and variables
/// that they set. Some also set another platform's variables, so the more specific come first.
const REPLICATING_PLATFORMS: &[(&str, &[&str])] = &[
    ("Vercel", &["VERCEL", "VERCEL_REGION"]),
    ("AWS Lambda", &["AWS_LAMBDA_FUNCTION_NAME"]),
    ("AWS Batch", &["AWS_BATCH_JOB_ID"]),
    (
        "Amazon ECS",
        &["ECS_CONTAINER_METADATA_URI_V4", "ECS_CONTAINER_METADATA_URI", "ECS_AGENT_URI"],
    ),
    ("App Engine", &["GAE_INSTANCE", "GAE_SERVICE"]),
    ("Cloud Run", &["K_SERVICE", "CLOUD_RUN_JOB", "CLOUD_RUN_WORKER_POOL"]),
    (
        "Azure Container Apps",
        &["CONTAINER_APP_NAME", "CONTAINER_APP_REPLICA_NAME", "CONTAINER_APP_JOB_NAME"],
    ),
    ("Azure App Service or Functions", &["WEBSITE_INSTANCE_ID", "WEBSITE_SITE_NAME"]),
    ("Fly.io", &["FLY_MACHINE_ID", "FLY_ALLOC_ID", "FLY_APP_NAME"]),
    ("Heroku", &["DYNO"]),
    ("Render", &["RENDER", "RENDER_INSTANCE_ID"]),
    ("Railway", &["RAILWAY_REPLICA_ID", "RAILWAY_PROJECT_NAME"]),
    ("Koyeb", &["KOYEB_INSTANCE_ID"]),
    ("Modal", &["MODAL_TASK_ID"]),
    ("Cloud Foundry", &["CF_INSTANCE_GUID", "CF_INSTANCE_INDEX", "VCAP_APPLICATION"]),
    ("Nomad", &["NOMAD_ALLOC_ID"]),
    ("Kubernetes", &["KUBERNETES_SERVICE_HOST"]),
];

/// Where a gate is.
#[derive(Debug, Clone)]
pub enum Location {
    /// Embedded: this process opens the gate in this folder.
    Home(PathBuf),
    /// Served by `ep serve` at this address, and called with this API key.
    Server(Address, Confidential),
    /// Served by upstream's API at this address, and called with this API key.
    Upstream(Address, Confidential),
}

impl Location {
    /// Reads `EP_BASE_URL`, `EP_API_KEY` and `EP_HOME`. Nothing is opened or sent.
    pub fn from_environment() -> Result<Self, InputError> {
        let text = |name| variable(name).map(|value| value.to_string_lossy().into_owned());
        match (text("EP_BASE_URL"), text("EP_API_KEY")) {
            (None, None) => home_from_environment().map(Self::Home),
            (Some(_), None) => Err(InputError::new(
                "EP_BASE_URL needs EP_API_KEY too; `ep key create NAME` makes one",
            )),
            (base, Some(key)) => {
                Self::remote(base.as_deref(), &key).map_err(|error| error.within("EP_BASE_URL"))
            }
        }
    }

    /// A remote gate. The key's prefix tells `ep serve` from upstream's API. The default `base` is
    /// upstream's hosted service.
    pub fn remote(base: Option<&str>, key: &str) -> Result<Self, InputError> {
        let address: Address = base.unwrap_or(HOSTED_SERVICE).trim().parse()?;
        let key = key.trim();
        let is_hosted =
            format!(".{}.", address.host().trim_end_matches('.')).ends_with(".emiliaprotocol.ai.");
        // The prefix counts anywhere in the key, so that a stray quote cannot send our key to upstream.
        match (key.contains(KEY_PREFIX), is_hosted) {
            (true, true) => {
                Err(InputError::new("this key is for an `ep serve`; give that server's address"))
            }
            (true, false) => Ok(Self::Server(address, Confidential(key.to_owned()))),
            (false, _) => Ok(Self::Upstream(address, Confidential(key.to_owned()))),
        }
    }
}

/// Builds a [`Client`]. Settings that are not given come from the environment.
#[derive(Debug, Default)]
#[must_use]
pub struct Builder {
    location: Option<Result<Location, InputError>>,
    agent: Option<String>,
    approver: Option<String>,
    delegation: Option<String>,
}

impl Builder {
    /// Uses the gate in this folder, whatever the environment says.
    pub fn home(self, home: impl Into<PathBuf>) -> Self {
        Self { location: Some(Ok(Location::Home(home.into()))), ..self }
    }

    /// Uses the gate behind this URL, whatever the environment says.
    pub fn remote(self, base_url: &str, api_key: &str) -> Self {
        Self { location: Some(Location::remote(Some(base_url), api_key)), ..self }
    }

    /// The name that policies and approvers see. The default is `EP_AGENT`, or else `local`.
    /// A remote gate uses the key's name instead, which a test gate cannot know.
    pub fn agent(self, name: impl Into<String>) -> Self {
        Self { agent: Some(name.into()), ..self }
    }

    /// The approver who must sign. Only upstream's API needs this. The default is `EP_APPROVER`.
    pub fn approver(self, id: impl Into<String>) -> Self {
        Self { approver: Some(id.into()), ..self }
    }

    /// The delegation that every call is made [under](crate::Call::under). The default is `EP_DELEGATION`.
    pub fn delegation(self, id: impl Into<String>) -> Self {
        Self { delegation: Some(id.into()), ..self }
    }

    /// Opens an embedded gate, creating its home on first use. Nothing is sent to a remote gate yet.
    pub fn build(self) -> Result<Client, Error> {
        self.resolve()?.open()
    }

    fn resolve(self) -> Result<Config, InputError> {
        #[cfg(feature = "embedded")]
        let wants_database = self.location.is_none() && variable("EP_DATABASE").is_some();
        let agent = setting::<AgentName>(self.agent, "EP_AGENT");
        let gate = match self.location.unwrap_or_else(Location::from_environment)? {
            #[cfg(feature = "embedded")]
            Location::Home(home)
                if wants_database && !ep_authority::Authority::is_shared(&home) =>
            {
                return Err(InputError::new(
                    "EP_DATABASE is for `ep serve`; give this program that server's EP_BASE_URL",
                ));
            }
            #[cfg(feature = "embedded")]
            Location::Home(home) => {
                let home = std::path::absolute(&home)
                    .map_err(|error| InputError::caused_by(error).within("the home"))?;
                Gate::Embedded(home)
            }
            #[cfg(not(feature = "embedded"))]
            Location::Home(_) => return Err(no_embedded_gate()),
            Location::Server(base, key) => Gate::Server(base, key),
            Location::Upstream(base, key) => {
                Gate::Upstream(base, key, setting(self.approver, "EP_APPROVER")?)
            }
        };
        // A server ignores the name, so a wrong one is no error there.
        let agent = if matches!(gate, Gate::Server(..) | Gate::Upstream(..)) {
            agent.ok().flatten().filter(|name| *name != AgentName::operator())
        } else {
            agent?
        };
        let agent = agent.map_or_else(|| "local".parse(), Ok)?;
        Ok(Config { gate, agent, delegation: setting(self.delegation, "EP_DELEGATION")? })
    }
}

/// A client's complete settings. They open the same gate again after a fork, even if the environment
/// has changed.
#[derive(Debug, Clone)]
pub struct Config {
    gate: Gate,
    /// The agent's name at an embedded gate or a test gate.
    agent: AgentName,
    delegation: Option<DelegationId>,
}

#[derive(Debug, Clone)]
enum Gate {
    #[cfg(feature = "embedded")]
    Embedded(PathBuf),
    Server(Address, Confidential),
    Upstream(Address, Confidential, Option<ApproverId>),
}

impl Config {
    /// Fills in from the environment whatever `builder` was not given.
    pub fn resolve(builder: Builder) -> Result<Self, InputError> {
        builder.resolve()
    }

    /// See [`Builder::build`].
    pub fn open(&self) -> Result<Client, Error> {
        #[cfg(feature = "testing")]
        redirect::require_unforked()?;
        let mut client = match &self.gate {
            #[cfg(feature = "testing")]
            Gate::Embedded(home)
                if let Some(gate) = redirect::Deferred::while_redirected(home, &self.agent)? =>
            {
                Client::on_own_gate(Connection::deferred(gate))
            }
            #[cfg(feature = "embedded")]
            Gate::Embedded(home) => {
                let caller = ep_authority::Authority::open(home)?.agent(self.agent.clone())?;
                Client::on_own_gate(caller.into())
            }
            Gate::Server(base, key) => Client::on_own_gate(Connection::remote(base, &key.0)?),
            Gate::Upstream(base, key, approver) => {
                let http = Http::new(base, &key.0)?;
                let gate = Upstream::new(http.clone(), approver.clone());
                Client::on(Arc::new(gate), Connection::over_http(http))
            }
        };
        client.delegation.clone_from(&self.delegation);
        client.test_agent = Some(Arc::new(self.agent.clone()));
        Ok(client)
    }
}

impl Client {
    /// This client, fixed to the gate that a call must use if it begins now: an open test gate, or else
    /// the client's own. Every call begins here, and keeps the result until it has ended.
    pub(crate) fn pinned(&self) -> Self {
        #[cfg(feature = "testing")]
        if let Some(mut client) = self.test_agent.as_deref().and_then(redirect::client_for) {
            client.delegation.clone_from(&self.delegation);
            return client;
        }
        let mut client = self.clone();
        client.test_agent = None;
        client
    }
}

/// `EP_HOME`, or else `ep` in the user's data folder. It fails on platforms where that default would
/// give each replica a gate of its own, because an action could then run once in each.
pub fn home_from_environment() -> Result<PathBuf, InputError> {
    if variable("EP_HOME").or_else(|| variable("EP_DATABASE")).is_none()
        && let Some((platform, name)) = replicating_platform()
    {
        return Err(InputError::new(format!(
            "on {platform} ({name} is set), each replica would get a gate of its own; set EP_BASE_URL to an `ep serve`, EP_DATABASE for that server itself, or EP_HOME to a lasting folder on one host"
        )));
    }
    home_with_database()
}

/// The home of a gate that is kept in a database: `EP_HOME`, or else `ep` in the user's data folder.
/// Replicas that use the same database share one gate, even if their homes differ.
pub fn home_with_database() -> Result<PathBuf, InputError> {
    variable("EP_HOME").map_or_else(default_home, |home| Ok(home.into()))
}

#[cfg(feature = "embedded")]
fn default_home() -> Result<PathBuf, InputError> {
    let data = dirs::data_local_dir()
        .ok_or_else(|| InputError::new("this user has no data folder; set EP_HOME"))?;
    Ok(data.join("ep"))
}

#[cfg(not(feature = "embedded"))]
fn default_home() -> Result<PathBuf, InputError> {
    Err(no_embedded_gate())
}

#[cfg(not(feature = "embedded"))]
fn no_embedded_gate() -> InputError {
    InputError::new("this build has no embedded gate; set EP_BASE_URL and EP_API_KEY")
}

/// The platform that this process seems to run on, and the variable that says so.
fn replicating_platform() -> Option<(&'static str, &'static str)> {
    for (platform, names) in REPLICATING_PLATFORMS {
        if let Some(name) = names.iter().find(|name| variable(name).is_some()) {
            return Some((platform, name));
        }
    }
    // AWS also sets this variable in CloudShell, so its value must be checked.
    if variable("AWS_EXECUTION_ENV")?.as_encoded_bytes().starts_with(b"AWS_ECS") {
        return Some(("Amazon ECS", "AWS_EXECUTION_ENV"));
    }
    None
}

/// Parses the value that was given in code or, without one, the environment variable `name`.
fn setting<T: FromStr<Err = InputError>>(
    given: Option<String>,
    name: &str,
) -> Result<Option<T>, InputError> {
    if let Some(text) = given {
        return text.parse().map(Some);
    }
    let Some(value) = variable(name) else { return Ok(None) };
    value.to_string_lossy().parse::<T>().map(Some).map_err(|error| error.within(name))
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}
