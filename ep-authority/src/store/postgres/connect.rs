//! Opening a connection: finding, among a URL's hosts, one that answers and accepts writes.

use std::error::Error as _;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use ep_core::InputError;
use parking_lot::Mutex;
use scopeguard::ScopeGuard;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_postgres::config::SslMode;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{AsyncMessage, Client, SimpleQueryMessage};

use super::address::{Address, Host, TcpOptions};
use super::backend_key;
use super::tls::{self, Tls};
use crate::Unavailable;

/// It goes as a simple query, which leaves nothing behind in a pooler's session.
const PROBE: &str = "SELECT pg_catalog.pg_is_in_recovery(), \
    pg_catalog.current_setting('transaction_read_only'), pg_catalog.pg_backend_pid()";

/// Opens connections to the database that a URL names.
pub(super) struct Connector {
    address: Address,
    tls: Tls,
    /// The index and address of the host that last gave a session. It is tried first, so that
    /// each new connection does not wait for a dead host again.
    last_good: Mutex<(usize, Option<IpAddr>)>,
}

/// An open connection to a host that accepts writes.
pub(super) struct Session {
    pub(super) client: Client,
    /// Payloads of NOTIFY messages. It closes when the connection does.
    pub(super) notifications: UnboundedReceiver<String>,
    /// Whether the peer is certainly PostgreSQL itself and not a pooler, so that LISTEN is safe.
    /// False when in doubt.
    pub(super) is_direct: bool,
}

impl Connector {
    /// Checks `url` and the files that it names. It opens no connection.
    pub(super) fn new(url: &str) -> Result<Self, InputError> {
        let in_url = |error: InputError| error.within("the database's URL");
        let address = Address::parse(url).map_err(in_url)?;
        let is_used = address.hosts.iter().any(|host| host.uses_tls);
        let tls = if is_used { Tls::new(address.tls.clone()) } else { Tls::unused() };
        Ok(Self { address, tls: tls.map_err(in_url)?, last_good: Mutex::default() })
    }

    /// Tries each address of each host in turn, each under its own timeout. The task that drives
    /// the socket is spawned on the caller's runtime. It ends when the peer hangs up, or when the
    /// client has been dropped and all its queries have been answered.
    pub(super) async fn connect(&self) -> Result<Session, Unavailable> {
        let (good_index, good_ip) = *self.last_good.lock();
        let mut hosts = Vec::from_iter(self.address.hosts.iter().enumerate());
        hosts.sort_by_key(|&(index, _)| index != good_index);
        let mut failures = Vec::new();
        for (index, host) in hosts {
            let mut peers = self.in_time(resolve(host)).await.unwrap_or_else(|cause| {
                failures.push(format!("{host}: {cause}"));
                Vec::new()
            });
            peers.sort_by_key(|peer| peer.map(|peer| peer.ip()) != good_ip);
            for peer in peers {
                let ip = peer.map(|peer| peer.ip());
                let cause = match self.in_time(self.open(host, peer)).await {
                    Ok(session) => {
                        *self.last_good.lock() = (index, ip);
                        return Ok(session);
                    }
                    Err(cause) => cause,
                };
                failures.push(match ip.filter(|ip| host.name.parse() != Ok(*ip)) {
                    Some(ip) => format!("{host} ({ip}): {cause}"),
                    None => format!("{host}: {cause}"),
                });
            }
        }
        Err(Unavailable::failed("connect to the database", failures.join("; ")))
    }

    async fn in_time<T>(&self, step: impl Future<Output = Result<T, String>>) -> Result<T, String> {
        let limit = self.address.connect_timeout;
        tokio::time::timeout(limit, step).await.unwrap_or_else(|_| {
            Err(format!("no answer within connect_timeout ({} s)", limit.as_secs()))
        })
    }

    /// Opens a session at `peer`, or at the host's Unix socket.
    async fn open(&self, host: &Host, peer: Option<SocketAddr>) -> Result<Session, String> {
        match peer {
            Some(address) => {
                let stream =
                    TcpStream::connect(address).await.map_err(|error| error.to_string())?;
                configure(&stream, &self.address.tcp)
                    .map_err(|error| format!("cannot set the TCP keepalive options: {error}"))?;
                self.log_in(stream, host, peer).await
            }
            #[cfg(unix)]
            None => {
                let path = format!("{}/.s.PGSQL.{}", host.name, host.port);
                let stream = tokio::net::UnixStream::connect(path).await;
                self.log_in(stream.map_err(|error| error.to_string())?, host, peer).await
            }
            #[cfg(not(unix))]
            None => Err("this system has no Unix sockets".into()),
        }
    }

    /// Logs in over `socket`, and checks that the server accepts writes.
    async fn log_in<S: AsyncRead + AsyncWrite + Send + Unpin + 'static>(
        &self,
        socket: S,
        host: &Host,
        peer: Option<SocketAddr>,
    ) -> Result<Session, String> {
        let (mut maker, server_name) =
            self.tls.for_host(host, peer).map_err(|error| error.to_string())?;
        let Ok(tls) = MakeTlsConnect::<S>::make_tls_connect(&mut maker, &server_name);
        let mut login = self.address.login.clone();
        login.ssl_mode(if host.uses_tls { SslMode::Require } else { SslMode::Disable });
        let (client, mut connection) = login.connect_raw(socket, tls).await.map_err(describe)?;

        let (sender, notifications) = unbounded_channel();
        let driver = tokio::spawn(async move {
            while let Some(Ok(message)) =
                std::future::poll_fn(|cx| connection.poll_message(cx)).await
            {
                if let AsyncMessage::Notification(notification) = message {
                    // The client may still be in use when nobody listens.
                    let _ = sender.send(notification.payload().to_owned());
                }
            }
        });
        // After a timeout the task would otherwise wait for the probe's answer, and keep the socket.
        let driver = scopeguard::guard(driver, |driver| driver.abort());

        let answer = client.simple_query(PROBE).await.map_err(describe)?;
        let column = |index: usize| {
            answer.iter().find_map(|message| match message {
                SimpleQueryMessage::Row(row) => row.try_get(index).ok().flatten(),
                _ => None,
            })
        };
        match (column(0), column(1)) {
            (Some("f"), Some("off")) => {}
            (Some("t"), _) => return Err("it is a standby, and so read-only".into()),
            (_, Some("on")) => return Err("it is read-only (default_transaction_read_only)".into()),
            _ => return Err("it does not say whether it accepts writes".into()),
        }
        // A pooler makes up the process id that it announces, since its backend keeps changing.
        let announced = backend_key::process_id(&client);
        let is_direct =
            announced.is_some() && announced == column(2).and_then(|id| id.parse().ok());
        drop(ScopeGuard::into_inner(driver));
        Ok(Session { client, notifications, is_direct })
    }
}

/// The addresses of `host`. `None` stands for its Unix socket.
async fn resolve(host: &Host) -> Result<Vec<Option<SocketAddr>>, String> {
    match host.ip {
        Some(ip) => Ok(vec![Some(SocketAddr::new(ip, host.port))]),
        None if host.is_unix_socket() => Ok(vec![None]),
        None => match tokio::net::lookup_host((host.name.as_str(), host.port)).await {
            Ok(found) => Ok(found.map(Some).collect()),
            Err(error) => Err(error.to_string()),
        },
    }
}

fn configure(stream: &TcpStream, options: &TcpOptions) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let socket = SockRef::from(stream);
    #[cfg(target_os = "linux")]
    socket
        .set_tcp_user_timeout(options.user_timeout_ms.map(|ms| Duration::from_millis(ms.into())))?;
    if !options.keepalives {
        return Ok(());
    }
    let mut keepalive = TcpKeepalive::new();
    if let Some(seconds) = options.idle_seconds {
        keepalive = keepalive.with_time(Duration::from_secs(seconds.into()));
    }
    if let Some(seconds) = options.interval_seconds {
        keepalive = keepalive.with_interval(Duration::from_secs(seconds.into()));
    }
    if let Some(count) = options.count {
        keepalive = keepalive.with_retries(count);
    }
    socket.set_tcp_keepalive(&keepalive)
}

/// Why a host gave no session.
fn describe(error: tokio_postgres::Error) -> String {
    let tls_error = error
        .source()
        .and_then(|cause| cause.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref());
    match (error.as_db_error(), tls_error, error.source()) {
        (Some(refusal), ..) => refusal.message().to_owned(),
        (_, Some(cause), _) => tls::describe(cause),
        (.., Some(cause)) => format!("{error}: {cause}"),
        _ => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};

    use super::*;

    fn message(kind: u8, body: &[u8]) -> Vec<u8> {
        [&[kind][..], &(body.len() as u32 + 4).to_be_bytes(), body].concat()
    }

    /// Plays a server whose backend is process 7. It announces `announced`, answers the probe,
    /// sends a notification, and hangs up.
    async fn serve(listener: tokio::net::TcpListener, announced: u8) {
        let (mut socket, _) = listener.accept().await.unwrap();
        let ready = message(b'Z', b"I");
        let key = message(b'K', &[0, 0, 0, announced, 1, 2, 3, 4]);
        let login = [message(b'R', &[0; 4]), key, ready.clone()];
        let answer = [
            message(b'T', &[&[0, 3][..], &[0; 3 * 19]].concat()),
            message(b'D', b"\0\x03\0\0\0\x01f\0\0\0\x03off\0\0\0\x017"),
            message(b'C', b"SELECT 1\0"),
            ready,
            message(b'A', b"\0\0\0\x07channel\0payload\0"),
        ];
        for reply in [login.concat(), answer.concat()] {
            assert!(socket.read(&mut [0; 1024]).await.unwrap() > 0);
            socket.write_all(&reply).await.unwrap();
        }
    }

    #[tokio::test]
    async fn a_session_is_direct_only_if_the_announced_process_answers() {
        for (announced, is_direct) in [(7, true), (8, false)] {
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("postgres://ep@{}", listener.local_addr().unwrap());
            let connector = Connector::new(&url).unwrap();
            tokio::spawn(serve(listener, announced));
            let opened = tokio::spawn(async move { connector.connect().await });
            let mut session = opened.await.unwrap().unwrap();
            assert_eq!(session.is_direct, is_direct);
            assert_eq!(session.notifications.recv().await.as_deref(), Some("payload"));
            assert_eq!(session.notifications.recv().await, None);
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_socket_gets_the_urls_keepalive_options_or_the_defaults() {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let custom =
            "keepalives_idle=7&keepalives_interval=2&keepalives_count=4&tcp_user_timeout=900";
        for (query, idle, interval, count, user_timeout) in
            [("", 10, 5, 3, 25_000), (custom, 7, 2, 4, 900)]
        {
            let address = Address::parse(&format!("postgres://localhost?{query}")).unwrap();
            let stream =
                runtime.block_on(TcpStream::connect(listener.local_addr().unwrap())).unwrap();
            configure(&stream, &address.tcp).unwrap();
            let socket = SockRef::from(&stream);
            assert!(socket.keepalive().unwrap());
            assert_eq!(socket.tcp_keepalive_time().unwrap().as_secs(), idle);
            assert_eq!(socket.tcp_keepalive_interval().unwrap().as_secs(), interval);
            assert_eq!(socket.tcp_keepalive_retries().unwrap(), count);
            assert_eq!(socket.tcp_user_timeout().unwrap().unwrap().as_millis(), user_timeout);
        }
    }
}
