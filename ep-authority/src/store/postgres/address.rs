//! Parsing a database's URL. No error message quotes it, since it may hold a password.

use std::time::Duration;

use ep_core::InputError;
use ep_http::Roots;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

/// Parses `url`. A remote host requires TLS with a verified certificate, unless `sslmode=disable`.
pub(super) fn parse(url: &str) -> Result<(Config, MakeRustlsConnect), InputError> {
    if !["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme)) {
        return Err(InputError::new("a database's URL begins postgres://"));
    }
    // The driver supports neither `sslmode=verify-*` nor `sslrootcert`, so both are handled here.
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let option = |wanted| {
        form_urlencoded::parse(query.as_bytes())
            .find(|(name, _)| name == wanted)
            .map(|(_, value)| value)
    };
    let mode = option("sslmode");
    let roots = option("sslrootcert");
    let others = query
        .split('&')
        .filter(|pair| !pair.starts_with("sslmode=") && !pair.starts_with("sslrootcert="));
    let mut config: Config =
        format!("{base}?{}", Vec::from_iter(others).join("&")).parse().map_err(|error| {
            InputError::new(format!("the database's URL: {}", super::describe(&error)))
        })?;

    let is_local = config.get_hosts().iter().all(is_loopback)
        && config.get_hostaddrs().iter().all(|address| address.is_loopback());
    let encrypted = match mode.as_deref() {
        Some("disable") => false,
        None | Some("allow" | "prefer") => !is_local || roots.is_some(),
        Some("require" | "verify-ca" | "verify-full") => true,
        Some(_) => return Err(InputError::new("the database's URL has an unknown sslmode")),
    };
    config.ssl_mode(if encrypted { SslMode::Require } else { SslMode::Disable });
    config.application_name("ep").keepalives_idle(Duration::from_secs(30));
    let roots = match roots.as_deref() {
        _ if !encrypted => Roots::None,
        None | Some("system") => Roots::System,
        Some(file) => Roots::File(file),
    };
    Ok((config, MakeRustlsConnect::new(ep_http::tls(roots)?)))
}

fn is_loopback(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => {
            name == "localhost"
                || name.parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}
