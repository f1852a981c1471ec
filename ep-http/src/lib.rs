//! The settings for all of ep's outgoing HTTP and TLS connections. Each of those carries a secret, so
//! they share one strict configuration.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ep_core::InputError;
use ep_core::api::Address;

/// The root certificates that a TLS connection trusts.
#[derive(Debug, Clone, Copy)]
pub enum Roots {
    /// No roots. It is for a connection without TLS or with a verifier of its own, which must also work on
    /// a machine that has none.
    None,
    /// The operating system's. On Android, Mozilla's.
    System,
}

/// An HTTP client for `address`. It never follows a redirect, and uses no proxy for a loopback address.
pub fn client(address: &Address) -> Result<reqwest::Client, InputError> {
    let roots = if address.url().scheme() == "https" { Roots::System } else { Roots::None };
    let mut builder = reqwest::Client::builder()
        .tls_backend_preconfigured(tls(roots)?)
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(Duration::from_secs(5))
        // Our server closes a connection that has been idle for ten seconds.
        .pool_idle_timeout(Duration::from_secs(4))
        .user_agent(concat!("ep/", env!("CARGO_PKG_VERSION")));
    if address.is_loopback() {
        builder = builder.no_proxy();
    }
    builder.build().map_err(InputError::caused_by)
}

/// A TLS configuration that trusts `roots`. It sets its own crypto provider, so
/// that a program that uses ep need not install one.
pub fn tls(roots: Roots) -> Result<rustls::ClientConfig, InputError> {
    #[allow(
        deprecated,
        reason = "it lacks post-quantum key exchange, but builds in seconds for every target"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let builder = rustls::ClientConfig::builder_with_provider(Arc::new(provider));
    let builder = builder.with_safe_default_protocol_versions().map_err(InputError::caused_by)?;
    let builder = match roots {
        Roots::None => builder.with_root_certificates(rustls::RootCertStore::empty()),
        #[cfg(target_os = "android")]
        Roots::System => builder.with_root_certificates(rustls::RootCertStore {
            roots: webpki_roots::TLS_SERVER_ROOTS.to_vec(),
        }),
        #[cfg(not(target_os = "android"))]
        Roots::System => {
            use rustls_platform_verifier::BuilderVerifierExt as _;
            builder.with_platform_verifier().map_err(InputError::caused_by)?
        }
    };
    Ok(builder.with_no_client_auth())
}

/// How long `response` says to wait, if it has a `Retry-After` in seconds or as a date in the future.
pub fn retry_after(response: &reqwest::Response) -> Option<Duration> {
    let text = response.headers().get(reqwest::header::RETRY_AFTER)?.to_str().ok()?;
    match text.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok(),
    }
}

/// The time in the `Date` header of `response`.
pub fn date(response: &reqwest::Response) -> Option<SystemTime> {
    httpdate::parse_http_date(response.headers().get(reqwest::header::DATE)?.to_str().ok()?).ok()
}

/// Whether `error` comes from TLS, as for a certificate that is not trusted.
pub fn is_tls_failure(error: &(dyn std::error::Error + 'static)) -> bool {
    // The `source` of an I/O error skips the error that it wraps.
    let inner = match error.downcast_ref::<std::io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as &dyn std::error::Error),
        None => error.source(),
    };
    error.is::<rustls::Error>() || inner.is_some_and(is_tls_failure)
}

/// The innermost cause of `error`, such as an expired certificate or a refused connection. An HTTP
/// client's own message says only that the request failed.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    match error.source() {
        Some(source) => root_cause(source),
        None => error.to_string(),
    }
}

/// A Tokio runtime for the I/O of blocking callers. Unlike Tokio's own, it may be dropped in an async task.
#[derive(Debug)]
pub struct Runtime(Option<tokio::runtime::Runtime>);

impl Runtime {
    /// Builds the runtime, with I/O and timers enabled.
    pub fn build(builder: &mut tokio::runtime::Builder) -> std::io::Result<Self> {
        builder.enable_all().build().map(Some).map(Self)
    }
}

impl std::ops::Deref for Runtime {
    type Target = tokio::runtime::Runtime;

    #[expect(clippy::expect_used, reason = "only dropping takes it")]
    fn deref(&self) -> &Self::Target {
        self.0.as_ref().expect("not yet dropped")
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
