//! Serving the pages without a daemon: processes take turns, by a lock on a file in the home.

use std::fs::File;
use std::io;
use std::io::{ErrorKind, Read as _, Write as _};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::ops::Range;
use std::thread::JoinHandle;
use std::time::Duration;

use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse as _, Response};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::routes::router;
use crate::admin::site::move_site;
use crate::base::random;
use crate::http::async_gate::AsyncGate;
use crate::http::listener;
use crate::{Authority, Error, Site, Unavailable};

/// Below the ports that operating systems hand to outgoing connections.
const PORTS: Range<u16> = 20_000..32_000;
const TAKEOVER_INTERVAL: Duration = Duration::from_millis(200);
/// Lets an open page ask once more, and so show the result, before its server goes.
const LAST_CALL: Duration = Duration::from_millis(250);
const DRAIN_LIMIT: Duration = Duration::from_millis(500);

/// Keeps a home's pages served for as long as it lives: by this process, or by another until that
/// one ends. It does nothing while `ep serve` has them.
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

    /// Whether this gate's pages are for its own processes to serve, and not for `ep serve`.
    pub fn is_needed(authority: &Authority) -> Result<bool, Error> {
        Ok(own_port(authority)?.is_some())
    }

    /// Whether local pages that should be served are silent for two seconds. A suspended process
    /// keeps its port, and the system goes on accepting connections for it.
    pub fn is_stuck(authority: &Authority) -> Result<bool, Error> {
        let ask = |port| {
            let mut connection = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
            connection.set_read_timeout(Some(Duration::from_secs(2)))?;
            connection.write_all(b"HEAD / HTTP/1.0\r\n\r\n")?;
            connection.read_exact(&mut [0])
        };
        Ok(own_port(authority)?.is_some_and(|port| ask(port).is_err()))
    }
}

/// The port of the pages, unless they are a server's to serve.
fn own_port(authority: &Authority) -> Result<Option<u16>, Error> {
    if authority.shared.member.is_some() || authority.shared.home.has_server()? {
        return Ok(None);
    }
    Ok(authority.site()?.local_port())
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
    while !*stopping.borrow() {
        if let Some(turn) = turn {
            serve(&authority, turn, stopping.clone()).await?;
        }
        if timeout(TAKEOVER_INTERVAL, stopping.changed()).await.is_ok() {
            break;
        }
        turn = Turn::take(&authority)
            .inspect_err(|error| tracing::warn!(%error, "cannot take over the pages"))
            .unwrap_or(None);
    }
    Ok(())
}

/// Until this process stops, or an `ep serve` wants its port back.
async fn serve(
    authority: &Authority,
    Turn { listeners, lock }: Turn,
    mut stopping: watch::Receiver<bool>,
) -> io::Result<()> {
    let (close, closing) = watch::channel(false);
    let gate = AsyncGate::new(authority.clone(), closing.clone());
    let port = listeners.first().map(TcpListener::local_addr).transpose()?.map(|own| own.port());
    let is_wanted = move |authority: &Authority| {
        Ok(authority.shared.home.has_server()? && authority.site()?.local_port() == port)
    };
    let stop = async {
        // A server that listens elsewhere looks the same until it has moved the pages, so look twice.
        let mut sightings = 0;
        while sightings < 2
            && timeout(TAKEOVER_INTERVAL, stopping.wait_for(|stop| *stop)).await.is_err()
        {
            sightings = if gate.call(is_wanted).await.unwrap_or(false) { sightings + 1 } else { 0 };
        }
        if gate.was_waited_on() {
            sleep(LAST_CALL).await;
        }
        close.send_replace(true);
    };
    let (served, ()) = tokio::join!(
        listener::serve(
            listeners,
            router(gate.clone()).layer(from_fn(put_off_api_calls)),
            closing,
            DRAIN_LIMIT
        ),
        stop
    );
    drop(lock);
    served
}

/// The port may be that of a server that is restarting, whose clients must try again.
async fn put_off_api_calls(request: Request, next: Next) -> Response {
    match request.headers().contains_key(header::AUTHORIZATION) {
        true => (StatusCode::SERVICE_UNAVAILABLE, [(header::RETRY_AFTER, "1")]).into_response(),
        false => next.run(request).await,
    }
}

/// This process's turn to serve.
struct Turn {
    listeners: Vec<TcpListener>,
    lock: File,
}

impl Turn {
    /// `None` while another process serves. If a stranger holds the port, the pages move, since a
    /// link must never lead there.
    fn take(authority: &Authority) -> Result<Option<Self>, Error> {
        let Some(lock) = authority.shared.home.try_lock("pages.lock")? else { return Ok(None) };
        let Some(port) = own_port(authority)? else { return Ok(None) };
        let cannot_listen = |port| Unavailable::io(format!("listen at localhost:{port}"));
        match listener::listen_patiently((Ipv4Addr::LOCALHOST, port).into(), Duration::from_secs(1))
        {
            Err(error) if error.kind() == ErrorKind::AddrInUse => {}
            listeners => {
                return Ok(Some(Self { listeners: listeners.map_err(cannot_listen(port))?, lock }));
            }
        }
        // It is no stranger if a server has just started.
        if own_port(authority)?.is_none() {
            return Ok(None);
        }
        let port = choose_port()?;
        let listeners = listen(port).map_err(cannot_listen(port))?;
        authority.write(move |txn| Ok(move_site(txn, &Site::local(port))?))?;
        Ok(Some(Self { listeners, lock }))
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

fn listen(port: u16) -> io::Result<Vec<TcpListener>> {
    listener::listen((Ipv4Addr::LOCALHOST, port).into())
}
