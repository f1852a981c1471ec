//! Serving the pages without a daemon: processes take turns, by a lock on a file in the home.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener};
use std::ops::Range;
use std::thread::JoinHandle;
use std::time::Duration;

use ep_core::object;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::Site;
use super::routes::Pages;
use crate::{Authority, Error, Unavailable, random};

/// Below the ports that operating systems hand to outgoing connections.
const PORTS: Range<u16> = 20_000..32_000;
const TAKEOVER_INTERVAL: Duration = Duration::from_millis(200);
/// Lets an open page ask once more, and so show the result, before its server goes.
const LAST_CALL: Duration = Duration::from_millis(250);
const DRAIN_LIMIT: Duration = Duration::from_millis(500);

/// Keeps a home's pages served for as long as it lives: by this process, or by another until that
/// one ends.
#[derive(Debug)]
pub struct Host {
    stop: watch::Sender<bool>,
    thread: Option<JoinHandle<()>>,
}

impl Host {
    /// Once this returns, links work, unless the process whose turn it is has been suspended.
    pub fn start(authority: &Authority) -> Result<Self, Error> {
        let turn = Turn::take(authority)?;
        let (stop, stopping) = watch::channel(false);
        let authority = authority.clone();
        let serve = move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            if let Err(error) =
                runtime.and_then(|runtime| runtime.block_on(run(authority, turn, stopping)))
            {
                tracing::error!(%error, "cannot serve the approvers' pages");
            }
        };
        let thread = std::thread::Builder::new().name("ep-pages".to_owned()).spawn(serve);
        Ok(Self { stop, thread: Some(thread.map_err(Unavailable::io("start the pages"))?) })
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.stop.send_replace(true);
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("the approvers' pages stopped with a panic");
        }
    }
}

async fn run(
    authority: Authority,
    mut turn: Option<Turn>,
    mut stopping: watch::Receiver<bool>,
) -> io::Result<()> {
    let Turn { listeners, site, lock } = loop {
        if let Some(turn) = turn {
            break turn;
        }
        if timeout(TAKEOVER_INTERVAL, stopping.changed()).await.is_ok() {
            return Ok(());
        }
        turn = Turn::take(&authority)
            .inspect_err(|error| tracing::warn!(%error, "cannot take over the pages"))
            .unwrap_or(None);
    };

    let (close, closing) = watch::channel(false);
    let pages = Pages::new(authority, site, closing.clone());
    let mut servers = tokio::task::JoinSet::new();
    for listener in listeners {
        listener.set_nonblocking(true)?;
        let mut closing = closing.clone();
        let server = axum::serve(tokio::net::TcpListener::from_std(listener)?, pages.router());
        servers.spawn(
            server
                .with_graceful_shutdown(async move { closing.changed().await.unwrap_or_default() })
                .into_future(),
        );
    }
    stopping.changed().await.unwrap_or_default();
    if pages.is_watched() {
        sleep(LAST_CALL).await;
    }
    close.send_replace(true);
    let _ = timeout(DRAIN_LIMIT, servers.join_all()).await;
    drop(lock);
    Ok(())
}

/// This process's turn to serve.
struct Turn {
    listeners: Vec<TcpListener>,
    site: Site,
    lock: File,
}

impl Turn {
    /// `None` while another process serves. If a stranger holds the port, the pages move, since a
    /// link must never lead there.
    fn take(authority: &Authority) -> Result<Option<Self>, Error> {
        let Some(lock) = authority.shared.home.try_lock("pages.lock")? else { return Ok(None) };
        let site = authority.approvers().site()?;
        // A process that was killed may lose its lock a moment before its sockets.
        for _ in 0..20 {
            match listen(site.port) {
                Err(error) if error.kind() == ErrorKind::AddrInUse => {
                    std::thread::sleep(Duration::from_millis(50))
                }
                listeners => {
                    let listeners = listeners
                        .map_err(Unavailable::io(format_args!("listen at {}", site.origin())))?;
                    return Ok(Some(Self { listeners, site, lock }));
                }
            }
        }

        let site = Site::at(choose_port()?);
        let listeners = listen(site.port)
            .map_err(Unavailable::io(format_args!("listen at {}", site.origin())))?;
        authority.write(|work| {
            work.change_settings(|settings| {
                settings.earlier_ports.push(std::mem::replace(&mut settings.port, site.port))
            })?;
            Ok(work.record("pages_moved", object! { "origin": site.origin() })?)
        })?;
        Ok(Some(Self { listeners, site, lock }))
    }
}

/// A port that is free now. A sandbox that forbids listening gets one all the same: allowed
/// actions need no pages.
pub(crate) fn choose_port() -> Result<u16, Unavailable> {
    for _ in 0..100 {
        let port = PORTS.start + u16::from_le_bytes(random::bytes()?) % (PORTS.end - PORTS.start);
        if !listen(port).is_err_and(|error| error.kind() == ErrorKind::AddrInUse) {
            return Ok(port);
        }
    }
    Err(Unavailable::io("find a port for the pages")(ErrorKind::AddrInUse.into()))
}

/// Takes both loopback addresses. Browsers try `::1` first, so whoever held that one would be sent
/// every link.
fn listen(port: u16) -> io::Result<Vec<TcpListener>> {
    let v4 = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    match TcpListener::bind((Ipv6Addr::LOCALHOST, port)) {
        Ok(v6) => Ok(vec![v4, v6]),
        Err(error) if error.kind() == ErrorKind::AddrInUse => Err(error),
        Err(_without_ipv6) => Ok(vec![v4]),
    }
}
