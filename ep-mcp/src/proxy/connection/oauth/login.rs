//! Signs a person in to a server with the authorization code flow, and signs them out.

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::OnceLock;
use std::time::Duration;

use ep_client::InputError;
use ep_client::api::{Address, Confidential};
use ep_core::base::visible::Escaped;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use reqwest::Url;
use rmcp::transport::auth::{AuthError, AuthorizationCallback, OAuthClientConfig};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;

use super::http_client::HttpClient;
use super::{Tokens, store_error};

/// How long the person has to finish in the browser.
const BROWSER_TIMEOUT: Duration = Duration::from_mins(10);

/// The choices of a sign-in.
#[derive(Debug)]
pub struct LoginOptions {
    /// The id of a client that is already registered. Without one, ep registers itself.
    pub client_id: Option<String>,
    /// That client's secret, if it has one.
    pub client_secret: Option<Confidential>,
    /// The scopes to ask for. If there are none, those that the server names are used.
    pub scopes: Vec<String>,
    /// The loopback port to which the browser returns, or 0 for any free one.
    pub callback_port: u16,
}

/// Signs in to the server at `address`, and stores the tokens. `show_link` is given the URL that the
/// person must open, and this blocks until their browser returns.
pub fn login(
    address: &Address,
    options: LoginOptions,
    show_link: impl FnOnce(&str),
) -> Result<(), InputError> {
    let tokens = Tokens::of(address)?;
    run(authorize(&tokens, options, show_link)).map_err(|error| error.within("cannot sign in"))
}

/// Deletes the stored tokens for the server at `address`. Returns whether there were any.
pub fn logout(address: &Address) -> Result<bool, InputError> {
    let tokens = Tokens::of(address)?;
    if !tokens.exist() {
        return Ok(false);
    }
    run(async {
        let _lock = tokens.lock().await?;
        std::fs::remove_file(&tokens.file).map(|()| true).map_err(store_error)
    })
}

fn run<T>(work: impl Future<Output = Result<T, AuthError>>) -> Result<T, InputError> {
    let runtime = ep_http::Runtime::build(&mut tokio::runtime::Builder::new_current_thread());
    runtime.map_err(InputError::new)?.block_on(work).map_err(|error| {
        let text = match error {
            // This error's own text has a URL, whose path may hold a secret.
            AuthError::DiscoveryRequestFailed { source, .. } => source.to_string(),
            AuthError::AuthorizationFailed(text) => text,
            other => other.to_string(),
        };
        InputError::new(format!("{:.1000}", Escaped(&text).to_string()))
    })
}

async fn authorize(
    tokens: &Tokens,
    LoginOptions { client_id, client_secret, scopes, callback_port }: LoginOptions,
    show_link: impl FnOnce(&str),
) -> Result<(), AuthError> {
    let cannot_listen = |error| failed(format!("cannot listen on port {callback_port}: {error}"));
    let listener =
        TcpListener::bind((Ipv4Addr::LOCALHOST, callback_port)).await.map_err(cannot_listen)?;
    let redirect_uri = format!("http://{}/callback", listener.local_addr().map_err(cannot_listen)?);

    let (mut manager, store) = tokens.manager().await?;
    let found = manager.resolve_metadata().await?;
    HttpClient::for_server(&tokens.address)
        .require_allowed(&found.metadata.authorization_endpoint)
        .map_err(|error| failed(format!("its authorization endpoint is refused: {error}")))?;
    manager.set_metadata(found.metadata);
    let scopes = if scopes.is_empty() { manager.select_initial_scopes(&[]).await } else { scopes };
    let scopes = Vec::from_iter(scopes.iter().map(String::as_str));

    let client = match client_id {
        Some(id) => {
            let mut client = OAuthClientConfig::new(id, &redirect_uri);
            client.client_secret = client_secret.map(|Confidential(secret)| secret);
            client
        }
        None => manager.register_client("ep", &redirect_uri, &scopes).await.map_err(|error| {
            failed(if found.source.is_discovered() {
                format!("{error}. Register a client with the server's owner, and give --client-id")
            } else {
                "the server does not offer OAuth. If it takes a key, use --header-env".to_owned()
            })
        })?,
    };
    let client_secret = client.client_secret.clone().map(Confidential);
    manager.configure_client(client)?;

    let link = manager.get_authorization_url(&scopes).await?;
    let state = parameter(&link.parse()?, "state").unwrap_or_default();
    show_link(&link);
    let returned = tokio::time::timeout(BROWSER_TIMEOUT, wait_for_browser(listener, state)).await;
    let returned = returned.ok().flatten().ok_or_else(|| failed("the browser did not return"))?;
    if let Some(error) = parameter(&returned, "error") {
        let detail = parameter(&returned, "error_description").unwrap_or_default();
        return Err(failed(
            format!("the authorization server answered {error} {detail}").trim_end(),
        ));
    }

    let AuthorizationCallback { code, csrf_token, issuer, .. } =
        AuthorizationCallback::from_redirect_url(returned.as_str())?;
    manager.exchange_code_for_token_with_issuer(&code, &csrf_token, issuer.as_deref()).await?;
    let _lock = tokens.lock().await?;
    tokens.save(&store, client_secret).await.map(drop)
}

/// Returns the URL of the first request that carries `state`. Any other gets a 404, so that neither
/// a web page nor another user of the machine can end the sign-in.
async fn wait_for_browser(listener: TcpListener, state: String) -> Option<Url> {
    let (found, mut callbacks) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        // A browser may open a connection and leave it idle, so each has its own task.
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve(stream, state.clone(), found.clone()));
        }
    });
    callbacks.recv().await
}

async fn serve(stream: TcpStream, state: String, found: mpsc::UnboundedSender<Url>) {
    let callback = OnceLock::new();
    let respond = |request: Request<_>| {
        let mut response = Response::new(String::new());
        match Url::parse(&format!("http://localhost{}", request.uri())) {
            Ok(url) if parameter(&url, "state").as_ref() == Some(&state) => {
                response
                    .body_mut()
                    .push_str("You can close this page, and return to the terminal.");
                callback.get_or_init(|| url);
            }
            _ => *response.status_mut() = StatusCode::NOT_FOUND,
        }
        std::future::ready(Ok::<_, Infallible>(response))
    };
    let mut server = http1::Builder::new();
    let _ =
        server.keep_alive(false).serve_connection(TokioIo::new(stream), service_fn(respond)).await;
    if let Some(url) = callback.into_inner() {
        let _ = found.send(url);
    }
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(each, _)| each == name).map(|(_, value)| value.into_owned())
}

fn failed(problem: impl Into<String>) -> AuthError {
    AuthError::AuthorizationFailed(problem.into())
}
