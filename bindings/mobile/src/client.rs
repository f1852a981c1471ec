use std::sync::{Arc, OnceLock};
use std::time::Duration;

use ep_core::api::Confidential;
use ep_facade::{Gate, Options, Settings};

use crate::error::{Result, parsed};

/// One agent's way to the gate. It has a method for every operation, which takes and gives JSON.
#[derive(uniffi::Object)]
pub(crate) struct Client(Arc<Gate>);

/// What a call says besides its action.
#[derive(uniffi::Record)]
pub(crate) struct CallOptions {
    /// With the same action, this always finds the same request.
    #[uniffi(default)]
    call_id: Option<String>,
    /// The delegation that it acts under.
    #[uniffi(default)]
    delegation: Option<String>,
    /// The handshake that it spends.
    #[uniffi(default)]
    handshake: Option<String>,
    /// A request that was made before, to be consumed instead of asking.
    #[uniffi(default)]
    request_id: Option<String>,
    /// How long to wait for people.
    #[uniffi(default)]
    wait_seconds: u32,
}

#[uniffi::export]
impl Client {
    /// A gate in the folder `home`, or behind `base_url` with `api_key`. With neither, the environment says.
    #[uniffi::constructor(default(home = None, base_url = None, api_key = None, agent = None, approver = None, delegation = None))]
    fn new(
        home: Option<String>,
        base_url: Option<String>,
        api_key: Option<String>,
        agent: Option<String>,
        approver: Option<String>,
        delegation: Option<String>,
    ) -> Result<Self> {
        let (home, api_key) = (home.map(Into::into), api_key.map(Confidential));
        Ok(Self(Arc::new(Gate::open(Settings {
            home,
            base_url,
            api_key,
            agent,
            approver,
            delegation,
        })?)))
    }

    /// Binds an action, to be taken through the gate in steps. `guard` does them all.
    fn prepare(&self, action: &str, args: &str, options: CallOptions) -> Result<Run> {
        let options = Options {
            call_id: options.call_id,
            delegation: parsed("delegation", options.delegation)?,
            handshake: parsed("handshake", options.handshake)?,
            request: parsed("request_id", options.request_id)?,
            command: None,
            wait_ms: u64::from(options.wait_seconds) * 1000,
        };
        Ok(Run(ep_facade::Run::new(&self.0, action, args, options)?, OnceLock::new()))
    }

    /// The request, once it is no longer pending or about a second has passed.
    fn poll(&self, id: &str) -> Result<String> {
        Ok(self.0.wait_a_little(id, Duration::MAX)?)
    }
}

macro_rules! export {
    ($($request:ident => $reply:ty, $columns:tt;)+) => {
        pastey::paste! {
            #[uniffi::export]
            impl Client {$(
                #[uniffi::method(default(members = "{}"))]
                fn [<$request:snake>](&self, members: String) -> Result<String> {
                    Ok(self.0.call(stringify!($request), &members)?)
                }
            )+}
        }
    };
}
ep_core::operations!(export);

/// One call through the gate: `step` until it is true, then `start`, the tool, and `report`.
#[derive(uniffi::Object)]
pub(crate) struct Run(ep_facade::Run, OnceLock<Arc<Running>>);

/// One run of a guarded action.
#[derive(uniffi::Object)]
pub(crate) struct Running(ep_facade::Running);

#[uniffi::export]
impl Running {
    /// The request that was spent on it. A retry has another.
    fn request_id(&self) -> String {
        self.0.request_id()
    }

    /// A key for the provider that the tool calls. A doubtful run and its retries share it.
    fn idempotency_key(&self) -> String {
        self.0.idempotency_key()
    }

    /// Why it no longer holds the action, if it was settled or retried while it was silent.
    fn lost(&self) -> Option<String> {
        self.0.lost()
    }
}

/// How a run ended.
#[derive(uniffi::Enum)]
pub(crate) enum Outcome {
    Succeeded,
    Failed,
    Unknown,
    NotExecuted,
}

#[uniffi::export]
impl Run {
    /// Asks, or waits for up to a second. True once the action may run.
    fn step(&self) -> Result<bool> {
        Ok(self.0.step()?)
    }

    /// The request as JSON, if it has changed.
    fn news(&self) -> Result<Option<String>> {
        Ok(self.0.news()?.map(|news| news.request))
    }

    /// Gives the arguments as they were hashed. From here on the tool may have had its effect.
    fn start(&self) -> Result<String> {
        let running = self.0.start()?;
        self.1.get_or_init(|| Arc::new(Running(running)));
        Ok(self.0.args())
    }

    /// What the tool may read of its run, once that has started.
    fn running(&self) -> Option<Arc<Running>> {
        self.1.get().cloned()
    }

    /// Says how it ended.
    #[uniffi::method(default(note = None))]
    fn report(&self, outcome: Outcome, note: Option<String>) -> Result<()> {
        let outcome = match outcome {
            Outcome::Succeeded => "succeeded",
            Outcome::Failed => "failed",
            Outcome::Unknown => "unknown",
            Outcome::NotExecuted => "not_executed",
        };
        Ok(self.0.report(outcome, note)?)
    }

    /// Gives up, from any thread. Before `start`, nothing is said to have run.
    fn abandon(&self) {
        self.0.abandon();
    }
}
