use std::path::PathBuf;
use std::time::Duration;

#[allow(clippy::wildcard_imports, reason = "the table names every type of the module")]
use ep_client::api::*;
use ep_client::{Builder, Client, Config, InputError, RequestId};
use ep_core::base::visible::Quoted;
use serde::Deserialize;

use crate::fault::contained;
use crate::process::OfThisProcess;
use crate::{Fault, read, write};

/// The longest that one step of a wait blocks, so that a caller can be interrupted.
pub(crate) const SLICE: Duration = Duration::from_secs(1);

/// A client's settings. What is left out comes from the environment.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs, reason = "each is a method of `Builder`")]
pub struct Settings {
    pub home: Option<PathBuf>,
    pub base_url: Option<String>,
    pub api_key: Option<Confidential>,
    pub agent: Option<String>,
    pub approver: Option<String>,
    pub delegation: Option<String>,
}

/// One agent's way to the gate.
#[derive(Debug)]
pub struct Gate {
    pub(crate) client: OfThisProcess<Client>,
    config: Config,
    home: Option<PathBuf>,
}

impl Gate {
    /// Opens an embedded gate, or gets ready to call a remote one.
    pub fn open(settings: Settings) -> Result<Self, Fault> {
        contained(|| {
            let Settings { home, base_url, api_key, agent, approver, delegation } = settings;
            let builder = match (home, base_url, api_key) {
                (None, None, None) => Client::builder(),
                (Some(home), None, None) if !home.as_os_str().is_empty() => {
                    Client::builder().home(home)
                }
                (None, Some(url), Some(key)) => Client::builder().remote(&url, &key.0),
                _ => {
                    return Err(InputError::new(
                        "give a home, or a base URL with an API key, or neither",
                    )
                    .into());
                }
            };
            let builder = agent.into_iter().fold(builder, Builder::agent);
            let builder = approver.into_iter().fold(builder, Builder::approver);
            Self::on(delegation.into_iter().fold(builder, Builder::delegation).resolve()?)
        })
    }

    /// The same gate with the same rights, for a forked child, whatever its environment says by now.
    pub fn reopen(&self) -> Result<Self, Fault> {
        contained(|| Self::on(self.config.clone()))
    }

    fn on(config: Config) -> Result<Self, Fault> {
        let client = config.open()?;
        Ok(Self { home: client.home().map(Into::into), client: OfThisProcess::new(client), config })
    }

    /// The folder of an embedded gate.
    pub fn home(&self) -> Option<&PathBuf> {
        self.home.as_ref()
    }

    /// The names of the table's operations.
    pub fn operations() -> Vec<&'static str> {
        macro_rules! names {
            ($($request:ident => $reply:ty, $columns:tt;)+) => {
                vec![$($request::ROUTE.name),+]
            };
        }
        ep_core::operations!(names)
    }

    /// Carries out the operation called `name`.
    pub fn call(&self, name: &str, members: &str) -> Result<String, Fault> {
        contained(|| {
            let client = self.client.get()?;
            // The client has its own ways to these, which serve the pages and speak to upstream too.
            match name {
                "Ask" => {
                    let Ask { action, call_id, delegation, handshake, note, .. } = read(members)?;
                    write(
                        &client
                            .call()
                            .tagged(call_id, delegation, handshake)
                            .request_with(&action, note)?,
                    )
                }
                "Get" => write(&client.get(&read::<Get>(members)?.id)?),
                "Cancel" => write(&client.cancel(&read::<Cancel>(members)?.id)?),
                "GetReceipt" => write(&client.receipt(&read::<GetReceipt>(members)?.id)?),
                "GetAttestation" => {
                    write(&client.attestation(&read::<GetAttestation>(members)?.id)?)
                }
                "GetPins" => write(&read::<GetPins>(members).and_then(|_| Ok(client.pins()?))?),
                _ => send(client, name, members),
            }
        })
    }

    /// The request `id`, once it is no longer pending or a second has passed, whichever is the sooner.
    pub fn wait_a_little(&self, id: &str, patience: Duration) -> Result<String, Fault> {
        contained(|| {
            write(&self.client.get()?.wait(&id.parse::<RequestId>()?, patience.min(SLICE))?)
        })
    }

    /// See [`Client::suspend`]. It does nothing to a gate of another process.
    pub fn suspend(&self) {
        self.client.get().map(Client::suspend).unwrap_or_default();
    }

    /// See [`Client::resume`].
    pub fn resume(&self) {
        self.client.get().map(Client::resume).unwrap_or_default();
    }
}

fn send(client: &Client, name: &str, members: &str) -> Result<String, Fault> {
    macro_rules! dispatch {
        ($($request:ident => $reply:ty, $columns:tt;)+) => {
            match name {
                $(stringify!($request) => write(&client.send(read::<$request>(members)?)?),)+
                _ => Err(InputError::new(format!("there is no operation {}", Quoted(name))).into()),
            }
        };
    }
    ep_core::operations!(dispatch)
}
