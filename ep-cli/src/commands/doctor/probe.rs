//! Calls a server's open routes, with no key and no retry. Unlike a client, it also reads the `Date` header.

use std::time::SystemTime;

use ep_core::api::{Address, GetPublicKeys, Health, Operation as _, Problem};
use ep_core::base::keys::PublicKey;
use ep_core::{Json, Timestamp};
use ep_http::Runtime;
use reqwest::StatusCode;

use super::TIMEOUT;
use super::report::{Check, Report, cause};

const MAX_REPLY_BYTES: usize = 1 << 20;

/// A server that has passed its health check.
pub(super) struct Probe<'a> {
    base: &'a Address,
    /// The server's clock minus this machine's, in milliseconds. It is exact to about a second.
    pub(super) skew_ms: Option<i64>,
}

struct Reply {
    status: StatusCode,
    skew_ms: Option<i64>,
    body: Vec<u8>,
}

/// Why there was no reply.
enum Failure {
    Timeout,
    Tls(String),
    Other(String),
}

impl<'a> Probe<'a> {
    /// Makes the health check, and reports the fault if that fails.
    pub(super) fn healthy(base: &'a Address, report: &mut Report) -> Option<Self> {
        let (code, problem, advice) = match get(base, Health::ROUTE.path) {
            Ok(reply) if reply.status.is_success() && !reply.json().get("status").is_null() => {
                return Some(Self { base, skew_ms: reply.skew_ms });
            }
            Ok(reply) if reply.status.is_redirection() => (
                "not_a_gate",
                "answers with a redirect, which ep never follows".to_owned(),
                "Use the final address, and let /api past any sign-in page.",
            ),
            Ok(Reply { status, body, .. }) if status.is_server_error() => (
                "server_failing",
                format!("answers {status}: {}", cause(&Problem::read(status.as_u16(), &body))),
                "Check that `ep serve` runs behind any proxy, and run `ep doctor` in its home.",
            ),
            Ok(Reply { status, .. }) => (
                "not_a_gate",
                format!("answers {status}, and not as a gate does"),
                "Use the address that `ep serve` prints, with no path, and check that it is running.",
            ),
            Err(Failure::Timeout) => (
                "authority_unreachable",
                format!("did not answer within {} seconds", TIMEOUT.as_secs()),
                "Check that the server and its database are not suspended, and that no firewall \
                 drops the connection.",
            ),
            Err(Failure::Tls(why)) => (
                "tls_failed",
                format!("fails the TLS handshake: {why}"),
                "`ep serve` needs a TLS proxy, with a current certificate for this name. Clients \
                 and browsers must trust its issuer; on Linux, SSL_CERT_FILE can name a private one.",
            ),
            Err(Failure::Other(why)) => (
                "authority_unreachable",
                format!("cannot be reached: {why}"),
                "Start `ep serve` and any proxy in front of it, or correct the address.",
            ),
        };
        report.fault(Check::Server, code, format_args!("{} {problem}", base.origin()), advice);
        None
    }

    /// The public key of the server's ledger, which tells one gate from another.
    pub(super) fn log_key(&self) -> Option<PublicKey> {
        get(self.base, GetPublicKeys::ROUTE.path).ok()?.json().get("log_public_key").to_typed().ok()
    }
}

impl Reply {
    fn json(&self) -> Json {
        Json::parse(&String::from_utf8_lossy(&self.body)).unwrap_or(Json::Null)
    }
}

fn get(base: &Address, path: &str) -> Result<Reply, Failure> {
    let client = ep_http::client(base).map_err(|error| Failure::Tls(error.to_string()))?;
    let runtime = Runtime::build(&mut tokio::runtime::Builder::new_current_thread());
    let runtime = runtime.map_err(|error| Failure::Other(error.to_string()))?;
    let mut url = base.url().clone();
    url.set_path(&format!("{}{path}", base.url().path().trim_end_matches('/')));
    let exchange = async {
        let mut response = client.get(url).timeout(TIMEOUT).send().await?;
        let now = Timestamp::from(SystemTime::now());
        let date = ep_http::date(&response).map(Timestamp::from);
        let mut body = Vec::new();
        while body.len() < MAX_REPLY_BYTES
            && let Some(chunk) = response.chunk().await?
        {
            body.extend_from_slice(&chunk);
        }
        let skew_ms = date.map(|date| date.millis() - now.millis());
        Ok(Reply { status: response.status(), skew_ms, body })
    };
    runtime.block_on(exchange).map_err(|error: reqwest::Error| {
        // The URL is left out, because its path may hold a secret.
        let error = error.without_url();
        let why = ep_http::root_cause(&error);
        if error.is_timeout() {
            Failure::Timeout
        } else if ep_http::is_tls_failure(&error) {
            Failure::Tls(why)
        } else {
            Failure::Other(why)
        }
    })
}
