//! Serves the pages without a daemon. Whichever process holds a lock file in the home serves them.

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

use super::inbox::review::review_while_read;
use super::routes::router;
use crate::admin::site::move_site;
use crate::base::home::Home;
use crate::base::random;
use crate::http::async_gate::AsyncGate;
use crate::http::listener;
use crate::{Authority, Error, Site, Unavailable};

/// The ports to choose from. They are below those that operating systems use for outgoing
/// connections.
const PORTS: Range<u16> = 20_000..32_000;
const TAKEOVER_INTERVAL: Duration = Duration::from_millis(200);
/// A pause before shutdown, in which an open page can poll once more and show the result.
const FINAL_POLL_DELAY: Duration = Duration::from_millis(250);
const DRAIN_LIMIT: Duration = Duration::from_millis(500);

/// Keeps a home's pages served until it is dropped. If another process is serving them, it takes
/// over when that one ends. It does nothing while `ep serve` serves them.
#[derive(Debug)]
pub struct Host {
    stop: watch::Sender<bool>,
    thread: Option<JoinHandle<()>>,
}

impl Host {
    /// Starts the background thread. Once this returns, links work, unless the process that is
    /// serving the pages has been suspended.
    pub fn start(authority: &Authority) -> Result<Self, Error> {
        let reservation = Reservation::try_acquire(authority)?;
        let (stop, stopping) = watch::channel(false);
        let authority = authority.clone();
        let serve = move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            if let Err(error) =
                runtime.and_then(|runtime| runtime.block_on(run(authority, reservation, stopping)))
            {
                tracing::error!(%error, "cannot serve the approvers' pages");
            }
        };
        let thread = std::thread::Builder::new().name("ep-pages".to_owned()).spawn(serve);
        Ok(Self { stop, thread: Some(thread.map_err(Unavailable::io("start the pages"))?) })
    }

    /// Whether the processes that use this gate must serve its pages, because no `ep serve` does.
    pub fn is_needed(authority: &Authority) -> Result<bool, Error> {
        Ok(embedded_port(authority)?.is_some())
    }

    /// Whether the local pages should be served but do not answer within two seconds. A suspended
    /// process keeps its port, and the system goes on accepting connections for it.
    pub fn is_stuck(authority: &Authority) -> Result<bool, Error> {
        let ask = |port| {
            let mut connection = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
            connection.set_read_timeout(Some(Duration::from_secs(2)))?;
            connection.write_all(b"HEAD / HTTP/1.0\r\n\r\n")?;
            connection.read_exact(&mut [0])
        };
        Ok(embedded_port(authority)?.is_some_and(|port| ask(port).is_err()))
    }
}

/// The local port of the pages, or `None` if a server is responsible for them.
fn embedded_port(authority: &Authority) -> Result<Option<u16>, Error> {
    if authority.shared.home_id.is_some() || authority.shared.home.has_server()? {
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

/// Serves whenever this process can get the lock, until `stopping` is true.
async fn run(
    authority: Authority,
    mut reservation: Option<Reservation>,
    mut stopping: watch::Receiver<bool>,
) -> io::Result<()> {
    while !*stopping.borrow() {
        if let Some(reservation) = reservation {
            serve(&authority, reservation, stopping.clone()).await?;
        }
        if timeout(TAKEOVER_INTERVAL, stopping.changed()).await.is_ok() {
            break;
        }
        reservation = Reservation::try_acquire(&authority)
            .inspect_err(|error| tracing::warn!(%error, "cannot take over the pages"))
            .unwrap_or(None);
    }
    Ok(())
}

/// Serves the pages until this process stops, or an `ep serve` wants their port.
async fn serve(
    authority: &Authority,
    reservation: Reservation,
    mut stopping: watch::Receiver<bool>,
) -> io::Result<()> {
    let Reservation { listeners, lock } = reservation;
    let (close, closing) = watch::channel(false);
    let gate = AsyncGate::new(authority.clone(), closing.clone()).embedded();
    let port = match listeners.first() {
        Some(listener) => Some(listener.local_addr()?.port()),
        None => None,
    };
    let server_wants_port = move |authority: &Authority| {
        Ok(authority.shared.home.has_server()? && authority.site()?.local_port() == port)
    };
    let stop = async {
        // A server that is starting on another port seems to want this one until it has moved the
        // pages, so require two checks in a row.
        let mut confirmations = 0;
        while confirmations < 2
            && timeout(TAKEOVER_INTERVAL, stopping.wait_for(|stop| *stop)).await.is_err()
        {
            confirmations = if gate.call(server_wants_port).await.unwrap_or(false) {
                confirmations + 1
            } else {
                0
            };
        }
        if gate.was_polled() {
            sleep(FINAL_POLL_DELAY).await;
        }
        close.send_replace(true);
    };
    let router = router(gate.clone()).layer(from_fn(defer_api_calls));
    let review = tokio::spawn(review_while_read(gate.clone()));
    let (served, ()) = tokio::join!(listener::serve(listeners, router, closing, DRAIN_LIMIT), stop);
    review.abort();
    drop(lock);
    served
}

/// Middleware that answers API calls with a 503. The port may belong to a server that is
/// restarting, and its clients must retry.
async fn defer_api_calls(request: Request, next: Next) -> Response {
    if request.headers().contains_key(header::AUTHORIZATION) {
        return (StatusCode::SERVICE_UNAVAILABLE, [(header::RETRY_AFTER, "1")]).into_response();
    }
    next.run(request).await
}

/// The lock and the sockets that make this process the one that serves the pages.
struct Reservation {
    listeners: Vec<TcpListener>,
    lock: File,
}

impl Reservation {
    /// Takes the lock and binds the port. Returns `None` while another process serves the pages.
    ///
    /// If an unrelated program has the port, the pages move to another, because a link must never
    /// lead to that program.
    fn try_acquire(authority: &Authority) -> Result<Option<Self>, Error> {
        let Some(lock) = authority.shared.home.try_lock(Home::PAGES_LOCK)? else { return Ok(None) };
        let Some(port) = embedded_port(authority)? else { return Ok(None) };
        let cannot_listen = |port| Unavailable::io(format!("listen at localhost:{port}"));
        match listener::listen_with_retry(
            (Ipv4Addr::LOCALHOST, port).into(),
            Duration::from_secs(1),
        ) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => {}
            listeners => {
                return Ok(Some(Self { listeners: listeners.map_err(cannot_listen(port))?, lock }));
            }
        }
        // The port's holder may be an `ep serve` that has just started.
        if embedded_port(authority)?.is_none() {
            return Ok(None);
        }
        let port = choose_port()?;
        let listeners = listen(port).map_err(cannot_listen(port))?;
        authority.write(move |txn| Ok(move_site(txn, &Site::local(port))?))?;
        Ok(Some(Self { listeners, lock }))
    }
}

/// Picks a random port that is not in use. It succeeds even in a sandbox that forbids listening,
/// because actions that the policy allows need no pages.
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
