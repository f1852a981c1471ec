//! The server: the HTTP API and the approvers' pages, for a whole team.

mod api;
mod decision_metrics;
mod deliveries;
mod limits;
mod openapi;
mod parse;
mod sweeper;
mod telemetry;

use std::fs::File;
use std::net::{SocketAddr, TcpListener};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use ep_core::InputError;
use ep_core::base::keys::KeyClass;
use tokio::sync::watch;

use crate::admin::site::move_site;
use crate::approvers::keys::revoke_keys;
use crate::http::async_gate::AsyncGate;
use crate::http::{listener, pages};
use crate::{Authority, Error, Site, Unavailable};

/// How many operations can run at once. There is a thread for each connection, so no call waits for one
/// behind another key's calls. Threads are started as they are needed.
const WORKERS: usize = 1024;
/// How often the server checks that it can reach the store, so that it notices a stall.
const PROBE_INTERVAL: Duration = Duration::from_millis(500);
/// How long the server waits for its port. While it was down, an embedded agent may have been
/// serving the pages there.
const BIND_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a shutdown waits for the calls under way.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(20);

/// The server's settings.
#[derive(Debug, Clone)]
pub struct Options {
    /// Where to accept connections. Anywhere but loopback needs a public site.
    pub listen: SocketAddr,
    /// The public URL of the pages, which the gate stores. A gate that has none uses `localhost`.
    pub public_site: Option<Site>,
    /// Confirms that every passkey is to be revoked if the site's host has changed.
    pub confirm_new_host: bool,
    /// The origins of Android apps in which approvers may sign.
    pub app_origins: Vec<String>,
    /// Lets a caller with no key read the registry, and register an entity.
    pub public_registry: bool,
    /// Calls a second for each API key, and for each address that calls without one.
    pub rate_limit: NonZeroU32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: SocketAddr::from(([127, 0, 0, 1], 7411)),
            public_site: None,
            confirm_new_host: false,
            app_origins: Vec::new(),
            public_registry: false,
            rate_limit: const { NonZeroU32::new(2000).unwrap() },
        }
    }
}

/// A server that is listening, and does not answer until it is [run](Server::run).
#[derive(Debug)]
pub struct Server {
    authority: Authority,
    listeners: Vec<TcpListener>,
    address: SocketAddr,
    rate_limit: NonZeroU32,
    closing: watch::Sender<bool>,
    _lock: File,
}

impl Server {
    /// Binds the address, and makes this server the site of the gate's pages.
    pub fn bind(mut authority: Authority, options: &Options) -> Result<Self, Error> {
        authority.has_public_registry = options.public_registry;
        let lock = authority.shared.home.lock_as_server()?;
        let stored_site = authority.site()?;
        let public_site = match &options.public_site {
            Some(site) => Some(site.clone()),
            None if stored_site.local_port().is_none() => Some(stored_site),
            None => None,
        };
        if public_site.is_none() && !options.listen.ip().is_loopback() {
            let message = "to listen beyond loopback, give the --public-url at which TLS ends \
                           in front of this server";
            return Err(InputError::new(message).into());
        }
        let cannot_listen = |error: std::io::Error| {
            InputError::new(format!(
                "cannot listen at {}: {error}. Give another --listen",
                options.listen
            ))
        };
        let listeners =
            listener::listen_with_retry(options.listen, BIND_TIMEOUT).map_err(cannot_listen)?;
        let address = match listeners.first() {
            Some(listener) => listener.local_addr().map_err(cannot_listen)?,
            None => options.listen,
        };
        let site = public_site.unwrap_or_else(|| Site::local(address.port()));
        authority.shared.writers.stalls.note_restart();
        set_site(&authority, &site.with_apps(&options.app_origins)?, options.confirm_new_host)?;
        Ok(Self {
            authority,
            listeners,
            address,
            rate_limit: options.rate_limit,
            closing: watch::Sender::new(false),
            _lock: lock,
        })
    }

    /// The address that it listens at.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Returns a function that makes [`Server::run`] stop accepting, finish the calls under way,
    /// and return.
    pub fn stopper(&self) -> impl Fn() + Send + Sync + use<> {
        let closing = self.closing.clone();
        move || closing.send_modify(|closing| *closing = true)
    }

    /// Serves on this thread until it is stopped.
    pub fn run(mut self) -> Result<(), Error> {
        let metrics = Arc::new(telemetry::Metrics::default());
        let measured = Arc::clone(&metrics);
        self.authority.on_measurement =
            Some(Arc::new(move |measurement| measured.decisions.add(measurement)));
        let gate = AsyncGate::new(self.authority, self.closing.subscribe());
        let limits = Arc::new(limits::Limits::new(self.rate_limit));
        let pages = pages::router(gate.clone())
            .layer(axum::middleware::from_fn_with_state(Arc::clone(&limits), limits::by_address));
        let api = api::Api {
            gate: gate.clone(),
            limits: Arc::clone(&limits),
            metrics: Arc::clone(&metrics),
        };
        let router = api
            .router()
            .merge(pages)
            .layer(axum::middleware::from_fn_with_state(metrics, telemetry::observe));

        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(WORKERS)
            .build();
        let served = runtime.and_then(|runtime| {
            let shared = &gate.authority().shared;
            runtime.spawn(shared.database.listen(Arc::clone(&shared.writers.changes)));
            runtime.spawn(watch_for_stalls(gate.clone()));
            runtime.spawn(sweeper::sweep(gate.clone()));
            runtime.spawn(maintain(gate.clone()));
            runtime.spawn(pages::review_while_read(gate.clone()));
            runtime.spawn(deliveries::deliver(gate));
            runtime.spawn(limits.evict_idle());
            let served = runtime.block_on(listener::serve(
                self.listeners,
                router,
                self.closing.subscribe(),
                SHUTDOWN_GRACE,
            ));
            runtime.shutdown_timeout(Duration::from_secs(1));
            served
        });
        Ok(served.map_err(Unavailable::io("serve"))?)
    }
}

/// Probes the store, forever. After a stall it makes an empty write, which extends the leases.
async fn watch_for_stalls(gate: AsyncGate) {
    loop {
        let probe = gate.call(|authority| {
            let now = authority.read(|txn| Ok(txn.now))?;
            match authority.shared.writers.stalls.note_probe(now) {
                true => authority.write(|_| Ok(())),
                false => Ok(()),
            }
        });
        // A failure of the store is ignored here. The API calls that fail log it.
        let _ = probe.await;
        tokio::time::sleep(PROBE_INTERVAL).await;
    }
}

/// Moves the pages to `site`. A passkey works only at the host that it was made for, so a change of
/// host revokes every passkey, and must be `confirmed`.
fn set_site(authority: &Authority, site: &Site, confirmed: bool) -> Result<(), Error> {
    let site = site.clone();
    authority.write(move |txn| {
        let old = txn.settings.site.rp_id();
        let new = site.rp_id();
        let mut unusable = Vec::new();
        if old != new {
            unusable = [txn.store.roster()?.0, txn.store.all_guest_keys()?].concat();
            unusable.retain(|key| key.revoked_at.is_none() && key.class() == KeyClass::Passkey);
        }
        if !unusable.is_empty() && !confirmed {
            return Err(InputError::new(format!(
                "the approvers' passkeys belong to {old}, and would not work at {new}. \
                 To revoke all {} of them and enrol everyone again, add --confirm-new-host",
                unusable.len()
            ))
            .into());
        }
        if !unusable.is_empty() {
            revoke_keys(txn, &mut unusable, false)?;
        }
        Ok(move_site(txn, &site)?)
    })
}

/// Once a minute, forever: deletes expired results, and proposes an edited policy that must be signed.
async fn maintain(gate: AsyncGate) {
    loop {
        tokio::time::sleep(Duration::from_mins(1)).await;
        // A failure of the store is ignored here. The API calls that fail log it.
        let _ = gate.call(crate::gate::results::remove_expired_results).await;
        let propose = |authority: &Authority| {
            authority.propose_edited_policy();
            Ok(())
        };
        let _ = gate.call(propose).await;
    }
}
