//! What a database's URL asks for. The parameters have libpq's names and units.

use std::fmt;
use std::net::IpAddr;
use std::num::NonZeroU16;
use std::time::Duration;

use ep_core::InputError;
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslNegotiation};

use super::parameters::Parameters;
use super::tls::TlsOptions;

const DEFAULT_PORT: u16 = 5432;
const DEFAULT_CONNECT_TIMEOUT_SECONDS: u32 = 5;

/// Parameters that hosted databases add for other clients, and that ask nothing of ep.
const IGNORED: [&str; 5] =
    ["pgbouncer", "connection_limit", "pool_timeout", "supa", "sslcompression"];

/// Where a database is, and how to connect to it.
pub(super) struct Address {
    /// Never empty.
    pub(super) hosts: Vec<Host>,
    /// The start-up message and the credentials.
    pub(super) login: Config,
    pub(super) tls: TlsOptions,
    /// The limit for each network address, from the first packet to the first answered query.
    pub(super) connect_timeout: Duration,
    pub(super) tcp: TcpOptions,
}

/// One entry in the list of hosts.
pub(super) struct Host {
    /// A host name, an IP address, or the folder of a Unix socket.
    pub(super) name: String,
    /// From `hostaddr`. With it, `name` is not looked up, and serves only for TLS.
    pub(super) ip: Option<IpAddr>,
    pub(super) port: u16,
    pub(super) uses_tls: bool,
}

/// How soon TCP gives up on a peer that has gone. `None` leaves the system's setting.
pub(super) struct TcpOptions {
    pub(super) keepalives: bool,
    pub(super) idle_seconds: Option<u32>,
    pub(super) interval_seconds: Option<u32>,
    pub(super) count: Option<u32>,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux has the option"))]
    pub(super) user_timeout_ms: Option<u32>,
}

impl Address {
    /// Parses `url`. A remote host requires TLS, unless `sslmode=disable`.
    pub(super) fn parse(url: &str) -> Result<Self, InputError> {
        let mut parameters = Parameters::parse(url)?;
        let mut hosts = hosts(&mut parameters)?;
        let login = login(&mut parameters)?;
        let mode = parameters.choice(
            "sslmode",
            &["disable", "allow", "prefer", "require", "verify-ca", "verify-full"],
        )?;
        let roots = parameters.text("sslrootcert")?;
        let identity = match (parameters.text("sslcert")?, parameters.text("sslkey")?) {
            (Some(certificate), Some(key)) => Some((certificate, key)),
            (None, None) => None,
            _ => return Err(InputError::new("sslcert and sslkey must be given together")),
        };
        let is_direct = login.get_ssl_negotiation() == SslNegotiation::Direct;
        let needs_tls = is_direct || login.get_channel_binding() == ChannelBinding::Require;
        if needs_tls && mode == Some("disable") {
            return Err(InputError::new(
                "channel_binding=require and sslnegotiation=direct need TLS, but sslmode is disable",
            ));
        }
        let asks_for_tls = needs_tls || roots.is_some() || identity.is_some();
        for host in &mut hosts {
            host.uses_tls = match mode {
                _ if host.is_unix_socket() => false,
                Some("disable") => false,
                None | Some("allow" | "prefer") => asks_for_tls || !host.is_loopback(),
                Some(_) => true,
            };
        }
        let tls = TlsOptions {
            root_file: roots.filter(|roots| roots != "system"),
            checks_name: mode != Some("verify-ca"),
            identity,
            sends_name: parameters.choice("sslsni", &["0", "1"])? != Some("0"),
            sends_alpn: is_direct,
        };
        if !tls.checks_name && tls.root_file.is_none() {
            return Err(InputError::new(
                "sslmode=verify-ca needs sslrootcert=FILE, because anyone can get a certificate \
                 that the system's roots accept. With those roots, use sslmode=verify-full",
            ));
        }

        // libpq reads zero as no limit, but a server must not wait for ever.
        let seconds = positive(parameters.integer("connect_timeout")?.unwrap_or(0));
        let connect_timeout =
            Duration::from_secs(seconds.unwrap_or(DEFAULT_CONNECT_TIMEOUT_SECONDS).into());
        let tcp = tcp_options(&mut parameters)?;

        // Only a host that accepts writes is ever used, which each of these allows.
        parameters
            .choice("target_session_attrs", &["any", "read-write", "primary", "prefer-standby"])?;
        parameters.choice("gssencmode", &["disable", "prefer"])?;
        parameters.choice("client_encoding", &["UTF8", "UTF-8", "auto"])?;
        if parameters.choice("load_balance_hosts", &["disable", "random"])? == Some("random") {
            hosts.sort_by_cached_key(|_| getrandom::u32().unwrap_or_default());
        }
        if parameters.bytes("sslpassword").is_some() {
            return Err(InputError::new(
                "sslpassword is not supported. Decrypt the key with `openssl pkey`",
            ));
        }
        for name in IGNORED {
            parameters.bytes(name);
        }
        parameters.finish()?;
        Ok(Self { hosts, login, tls, connect_timeout, tcp })
    }
}

impl Host {
    pub(super) fn is_unix_socket(&self) -> bool {
        cfg!(unix) && self.ip.is_none() && self.name.starts_with('/')
    }

    /// A remote name with a loopback `hostaddr` is a tunnel, and so does not count.
    fn is_loopback(&self) -> bool {
        (self.name == "localhost" || self.name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
            && self.ip.is_none_or(|ip| ip.is_loopback())
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.contains(':') {
            write!(formatter, "[{}]:{}", self.name, self.port)
        } else {
            write!(formatter, "{}:{}", self.name, self.port)
        }
    }
}

/// Pairs the lists `host`, `hostaddr` and `port`. A single port serves every host.
fn hosts(parameters: &mut Parameters) -> Result<Vec<Host>, InputError> {
    let names = parameters.list::<String>("host", "a name")?;
    let ips = parameters.list::<IpAddr>("hostaddr", "an IP address")?;
    let ports = parameters.list::<NonZeroU16>("port", "a number from 1 to 65535")?;
    let count = names.len().max(ips.len()).max(1);
    if !names.is_empty() && !ips.is_empty() && names.len() != ips.len() {
        return Err(InputError::new("host and hostaddr must list the same number of hosts"));
    }
    if ports.len() > 1 && ports.len() != count {
        return Err(InputError::new("give one port, or one for each host"));
    }
    let host = |index: usize| {
        let ip = ips.get(index).copied().flatten();
        let name = names.get(index).cloned().flatten().or_else(|| ip.map(|ip| ip.to_string()));
        let port = ports.get(index).or(ports.first()).copied().flatten();
        Ok(Host {
            name: name.ok_or_else(|| {
                InputError::new("a host is missing. For a Unix socket, give host=/FOLDER")
            })?,
            ip,
            port: port.map_or(DEFAULT_PORT, NonZeroU16::get),
            uses_tls: true,
        })
    };
    (0..count).map(host).collect()
}

/// ep adds only `application_name` to the start-up message, since PgBouncer refuses most others.
fn login(parameters: &mut Parameters) -> Result<Config, InputError> {
    let mut login = Config::new();
    if let Some(user) = parameters.text("user")? {
        login.user(user);
    }
    if let Some(password) = parameters.bytes("password") {
        login.password(password);
    }
    if let Some(dbname) = parameters.text("dbname")? {
        login.dbname(dbname);
    }
    if let Some(options) = parameters.text("options")? {
        login.options(options);
    }
    let fallback = parameters.text("fallback_application_name")?;
    let application = parameters.text("application_name")?.or(fallback);
    login.application_name(application.as_deref().unwrap_or("ep"));
    let binding = parameters.choice("channel_binding", &["disable", "prefer", "require"])?;
    login.channel_binding(match binding {
        Some("disable") => ChannelBinding::Disable,
        Some("require") => ChannelBinding::Require,
        _ => ChannelBinding::Prefer,
    });
    if parameters.choice("sslnegotiation", &["postgres", "direct"])? == Some("direct") {
        login.ssl_negotiation(SslNegotiation::Direct);
    }
    Ok(login)
}

/// By default a peer that has gone is noticed in 25 seconds, whether or not data is in flight.
fn tcp_options(parameters: &mut Parameters) -> Result<TcpOptions, InputError> {
    // The driver's name for `keepalives_count`.
    let retries = parameters.integer("keepalives_retries")?;
    Ok(TcpOptions {
        keepalives: parameters.integer("keepalives")? != Some(0),
        idle_seconds: positive(parameters.integer("keepalives_idle")?.unwrap_or(10)),
        interval_seconds: positive(parameters.integer("keepalives_interval")?.unwrap_or(5)),
        count: positive(parameters.integer("keepalives_count")?.or(retries).unwrap_or(3)),
        user_timeout_ms: positive(parameters.integer("tcp_user_timeout")?.unwrap_or(25_000)),
    })
}

fn positive(number: i32) -> Option<u32> {
    u32::try_from(number).ok().filter(|&number| number > 0)
}
