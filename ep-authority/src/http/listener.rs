//! Accepts connections, and limits the time and resources that a slow or idle one can take.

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

/// How long a client has to send a request's head, and again its body. It is also the idle timeout.
pub(crate) const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// Below the 1,024 open files that most systems allow a process.
const MAX_CONNECTIONS: u32 = 900;
/// How many connections beyond [`MAX_CONNECTIONS`] can be getting a 503 at one time.
const MAX_REJECTIONS: usize = 32;
const MAX_HEAD_BYTES: usize = 32 << 10;
/// The longest that a connection is kept. This ends one whose client has stopped reading.
const MAX_CONNECTION_AGE: Duration = Duration::from_mins(5);
/// How long a connection that is being closed has to finish its current request.
const CLOSE_TIMEOUT: Duration = Duration::from_mins(1);

const BUSY_RESPONSE: &str = concat!(
    "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\nretry-after: 1\r\ncontent-type: application/problem+json\r\n\r\n",
    r#"{"code":"too_many_connections","detail":"the server has too many connections","status":503}"#,
);

/// Binds `address`. For 127.0.0.1 it also binds `::1`: browsers try that first, so another process
/// that held it would receive every link.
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

/// Like [`listen`], but retries for up to `max_wait` while the address is in use. The process that
/// has it may just have been killed, or be handing the pages back to a server.
pub(crate) fn listen_with_retry(
    address: SocketAddr,
    max_wait: Duration,
) -> io::Result<Vec<TcpListener>> {
    let started = std::time::Instant::now();
    loop {
        match listen(address) {
            Err(error) if error.kind() == ErrorKind::AddrInUse && started.elapsed() < max_wait => {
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
    let connection_slots = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
    let mut accept_tasks = JoinSet::new();
    for listener in listeners {
        listener.set_nonblocking(true)?;
        accept_tasks.spawn(accept(
            tokio::net::TcpListener::from_std(listener)?,
            router.clone(),
            Arc::clone(&connection_slots),
            closing.clone(),
        ));
    }
    let _ = closing.wait_for(|closing| *closing).await;
    accept_tasks.shutdown().await;
    let _ = timeout(grace, connection_slots.acquire_many(MAX_CONNECTIONS)).await;
    Ok(())
}

async fn accept(
    listener: tokio::net::TcpListener,
    router: Router,
    connection_slots: Arc<Semaphore>,
    closing: watch::Receiver<bool>,
) {
    let rejection_slots = Arc::new(Semaphore::new(MAX_REJECTIONS));
    loop {
        match (listener.accept().await, Arc::clone(&connection_slots).try_acquire_owned()) {
            (Ok((stream, peer)), Ok(permit)) => {
                let connection = serve_connection(stream, peer, router.clone(), closing.clone());
                tokio::spawn(async move {
                    connection.await;
                    drop(permit);
                });
            }
            (Ok((stream, _)), Err(_)) => {
                // If too many are already being rejected, the connection is closed without a reply.
                if let Ok(permit) = Arc::clone(&rejection_slots).try_acquire_owned() {
                    tokio::spawn(async move {
                        let _ = timeout(Duration::from_millis(250), reject_as_busy(stream)).await;
                        drop(permit);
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

/// Replies with a 503, then drains the request. Closing with the request unread would reset the
/// connection, and the client would lose the reply.
async fn reject_as_busy(mut stream: TcpStream) -> io::Result<u64> {
    stream.write_all(BUSY_RESPONSE.as_bytes()).await?;
    stream.shutdown().await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}

/// Serves HTTP/1 on one connection, until it ends, reaches [`MAX_CONNECTION_AGE`] or the server
/// closes.
async fn serve_connection(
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
        .header_read_timeout(READ_TIMEOUT)
        .max_buf_size(MAX_HEAD_BYTES)
        .max_header_size(MAX_HEAD_BYTES);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        _ = &mut connection => return,
        _ = timeout(MAX_CONNECTION_AGE, closing.wait_for(|closing| *closing)) => {}
    }
    connection.as_mut().graceful_shutdown();
    let _ = timeout(CLOSE_TIMEOUT, connection).await;
}
