//! Accepting connections, and bounding what a slow or idle one can hold.

use std::io;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::service::Service as _;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt as _;
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

/// For a request's head, and again for its body. An idle connection is closed after it too.
pub(crate) const SENDING_LIMIT: Duration = Duration::from_secs(10);
/// Below the 1,024 open files that most systems allow a process.
const MAX_CONNECTIONS: u32 = 900;
const MAX_TURNED_AWAY: usize = 32;
const MAX_HEAD_BYTES: usize = 32 << 10;
/// Ends a connection whose client has stopped reading.
const MAX_AGE: Duration = Duration::from_mins(5);
const LAST_REQUEST: Duration = Duration::from_mins(1);

const BUSY: &str = concat!(
    "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\nretry-after: 1\r\ncontent-type: application/problem+json\r\n\r\n",
    r#"{"code":"too_many_connections","detail":"the server has too many connections","status":503}"#,
);

/// Takes both loopback addresses in place of 127.0.0.1. Browsers try `::1` first, so whoever held
/// that one would be sent every link.
pub(crate) fn listen(address: SocketAddr) -> io::Result<Vec<TcpListener>> {
    let first = TcpListener::bind(address)?;
    if address.ip() != Ipv4Addr::LOCALHOST {
        return Ok(vec![first]);
    }
    match TcpListener::bind((Ipv6Addr::LOCALHOST, first.local_addr()?.port())) {
        Ok(v6) => Ok(vec![first, v6]),
        Err(error) if error.kind() == ErrorKind::AddrInUse => Err(error),
        Err(_without_ipv6) => Ok(vec![first]),
    }
}

/// [`listen`], waiting for a process that is about to let go: one that was killed, or that is
/// giving the pages back to a server.
pub(crate) fn listen_patiently(
    address: SocketAddr,
    patience: Duration,
) -> io::Result<Vec<TcpListener>> {
    let started = std::time::Instant::now();
    loop {
        match listen(address) {
            Err(error) if error.kind() == ErrorKind::AddrInUse && started.elapsed() < patience => {
                std::thread::sleep(Duration::from_millis(50));
            }
            listeners => return listeners,
        }
    }
}

/// Serves until `closing` turns true, then gives the requests under way `grace` to finish. Each
/// request has its peer's `SocketAddr` as an extension.
pub(crate) async fn serve(
    listeners: Vec<TcpListener>,
    router: Router,
    mut closing: watch::Receiver<bool>,
    grace: Duration,
) -> io::Result<()> {
    let (room, mut accepting) =
        (Arc::new(Semaphore::new(MAX_CONNECTIONS as usize)), JoinSet::new());
    for listener in listeners {
        listener.set_nonblocking(true)?;
        accepting.spawn(accept(
            tokio::net::TcpListener::from_std(listener)?,
            router.clone(),
            Arc::clone(&room),
            closing.clone(),
        ));
    }
    let _ = closing.wait_for(|closing| *closing).await;
    accepting.shutdown().await;
    let _ = timeout(grace, room.acquire_many(MAX_CONNECTIONS)).await;
    Ok(())
}

async fn accept(
    listener: tokio::net::TcpListener,
    router: Router,
    room: Arc<Semaphore>,
    closing: watch::Receiver<bool>,
) {
    let doorstep = Arc::new(Semaphore::new(MAX_TURNED_AWAY));
    loop {
        match (listener.accept().await, Arc::clone(&room).try_acquire_owned()) {
            (Ok((stream, peer)), Ok(place)) => {
                let conversation = converse(stream, peer, router.clone(), closing.clone());
                tokio::spawn(async move { (conversation.await, place) });
            }
            (Ok((stream, _)), Err(_)) => {
                // With no room even for that, it is just closed.
                if let Ok(place) = Arc::clone(&doorstep).try_acquire_owned() {
                    tokio::spawn(async move {
                        (timeout(Duration::from_millis(250), turn_away(stream)).await, place)
                    });
                }
            }
            (Err(error), _) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// Closing with the request unread would reset the connection, and lose the answer.
async fn turn_away(mut stream: TcpStream) -> io::Result<u64> {
    stream.write_all(BUSY.as_bytes()).await?;
    stream.shutdown().await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}

async fn converse(
    stream: TcpStream,
    peer: SocketAddr,
    router: Router,
    mut closing: watch::Receiver<bool>,
) {
    let _ = stream.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service =
        hyper::service::service_fn(|mut request: hyper::Request<hyper::body::Incoming>| {
            request.extensions_mut().insert(peer);
            router.call(request)
        });
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(SENDING_LIMIT)
        .max_buf_size(MAX_HEAD_BYTES)
        .max_header_size(MAX_HEAD_BYTES);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        _ = &mut connection => return,
        _ = timeout(MAX_AGE, closing.wait_for(|closing| *closing)) => {}
    }
    connection.as_mut().graceful_shutdown();
    let _ = timeout(LAST_REQUEST, connection).await;
}
