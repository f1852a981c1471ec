//! A client, with its operations called by name.

use std::path::PathBuf;

#[allow(clippy::wildcard_imports, reason = "the table names every type of the module")]
use ep_client::api::*;
use ep_client::internal::{self, Config, Tags};
use ep_client::{Client, InputError};
use ep_core::base::visible::Quoted;
use serde::Deserialize;

use crate::fault::catch_panic;
use crate::process::ProcessLocal;
use crate::wait::MAX_POLL;
use crate::{Fault, read, write};

/// A client's settings. Those that are not given come from the environment.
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

/// One agent's client for a gate.
#[derive(Debug)]
pub struct Gate {
    pub(crate) client: ProcessLocal<Client>,
    config: Config,
    home: Option<PathBuf>,
}

impl Gate {
    /// Opens an embedded gate, or prepares to call a remote one.
    pub fn open(settings: Settings) -> Result<Self, Fault> {
        catch_panic(|| {
            let Settings { home, base_url, api_key, agent, approver, delegation } = settings;
            let mut builder = match (home, base_url, api_key) {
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
            if let Some(agent) = agent {
                builder = builder.agent(agent);
            }
            if let Some(approver) = approver {
                builder = builder.approver(approver);
            }
            if let Some(delegation) = delegation {
                builder = builder.delegation(delegation);
            }
            Self::on(Config::resolve(builder)?)
        })
    }

    /// Opens the same gate with the same rights in a forked child, even if the environment has changed.
    pub fn reopen(&self) -> Result<Self, Fault> {
        catch_panic(|| Self::on(self.config.clone()))
    }

    fn on(config: Config) -> Result<Self, Fault> {
        let client = config.open()?;
        Ok(Self { home: client.home().map(Into::into), client: ProcessLocal::new(client), config })
    }

    /// This client at the open test gate, if there is one. A binding takes it before it hands a call to
    /// another thread, since the test gate may have closed by the time that runs.
    pub fn at_test_gate(&self) -> Option<Self> {
        let client = ProcessLocal::new(internal::test_client(self.client.get().ok()?)?);
        Some(Self { client, config: self.config.clone(), home: self.home.clone() })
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

    /// Calls the operation `name` with the JSON object `members`.
    pub fn call(&self, name: &str, members: &str) -> Result<String, Fault> {
        catch_panic(|| {
            let client = self.client.get()?;
            // These use the client's methods, which also start the approval pages and work with upstream's API.
            match name {
                "Ask" => {
                    let Ask { action, call_id, delegation, handshake, note, origin, .. } =
                        read(members)?;
                    let tags =
                        Tags { call_id, delegation, handshake, note, origin, signoff_reason: None };
                    write(&internal::tagged_call(client, tags).request(&action)?)
                }
                "Get" => write(&client.get(&read::<Get>(members)?.id)?),
                "Cancel" => write(&client.cancel(&read::<Cancel>(members)?.id)?),
                "GetReceipt" => write(&client.receipt(&read::<GetReceipt>(members)?.id)?),
                "GetAttestation" => {
                    write(&client.attestation(&read::<GetAttestation>(members)?.id)?)
                }
                "GetPins" => {
                    read::<GetPins>(members)?;
                    write(&client.pins()?)
                }
                _ => send(client, name, members),
            }
        })
    }

    /// The request `id`, as soon as it is no longer pending, or as it is after about a second.
    pub fn poll(&self, id: &str) -> Result<String, Fault> {
        catch_panic(|| write(&self.client.get()?.wait(&id.parse()?, MAX_POLL)?))
    }

    /// See [`internal::suspend`]. It does nothing to a gate that was inherited from another process.
    pub fn suspend(&self) {
        if let Ok(client) = self.client.get() {
            internal::suspend(client);
        }
    }

    /// See [`internal::resume`].
    pub fn resume(&self) {
        if let Ok(client) = self.client.get() {
            internal::resume(client);
        }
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
