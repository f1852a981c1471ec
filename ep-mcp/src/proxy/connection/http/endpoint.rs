//! Sends one HTTP request to the server, with the user's credentials, and follows its redirects.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use ep_client::InputError;
use ep_client::api::{Address, Confidential};
use reqwest::header::{
    ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION,
};
use reqwest::{Method, Response, StatusCode, Url};

use super::super::oauth::Tokens;
use super::Failure;
use super::reply::{EVENT_STREAM, Rejection, Reply};

const MAX_REDIRECTS: usize = 5;
/// How long a server has to show that it speaks the HTTP+SSE transport.
const SSE_PROBE_TIMEOUT: Duration = Duration::from_secs(3);

/// The server's URL, and the credentials for it.
pub(super) struct Endpoint {
    client: reqwest::Client,
    address: Address,
    /// The headers for every request, including those that the user gave.
    headers: HeaderMap,
    /// The values of the headers that the user gave, without any scheme such as `Bearer`, and the
    /// parts of the URL's path and query. Any of them may be a key.
    given_values: Arc<[String]>,
    /// `None` if the user gave an `Authorization` header, or there is no home to keep tokens in.
    tokens: Option<Tokens>,
}

impl Endpoint {
    pub(super) fn new(
        address: Address,
        user_headers: &[(String, Confidential)],
    ) -> Result<Self, InputError> {
        let header = |(name, Confidential(value)): &(String, Confidential)| {
            // What is not a name may be a whole header, with its secret.
            let name = HeaderName::try_from(name)
                .map_err(|_| InputError::new("a header's name is not valid"))?;
            let value = HeaderValue::try_from(value.trim())
                .map_err(|_| InputError::new("its value cannot be a header").within(&name))?;
            Ok::<_, InputError>((name, value))
        };
        let mut headers: HeaderMap = user_headers.iter().map(header).collect::<Result<_, _>>()?;
        let accepted = HeaderValue::try_from(format!("application/json, {EVENT_STREAM}"));
        headers.entry(ACCEPT).or_insert(accepted.map_err(InputError::caused_by)?);
        let tokens =
            if headers.contains_key(AUTHORIZATION) { None } else { Tokens::of(&address).ok() };
        let url = address.url();
        let url_parts =
            url.path().split('/').chain(url.query().unwrap_or_default().split(['&', '=']));
        let given_values = user_headers
            .iter()
            .filter_map(|(_, Confidential(value))| value.split_whitespace().next_back())
            .chain(url_parts)
            .map(str::to_owned)
            .collect();
        Ok(Self { client: ep_http::client(&address)?, address, headers, given_values, tokens })
    }

    pub(super) fn is_signed_in(&self) -> bool {
        self.tokens.as_ref().is_some_and(Tokens::exist)
    }

    /// Posts a message. It is posted again with a new token only if `may_resend` then says so.
    pub(super) async fn post(
        &self,
        mut headers: HeaderMap,
        body: Bytes,
        may_resend: impl Fn() -> bool,
    ) -> Result<Reply, Failure> {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        self.send_signed_in(Method::POST, headers, Some(body), may_resend).await
    }

    /// Sends a request that has no body.
    pub(super) async fn send(&self, method: Method, headers: HeaderMap) -> Result<Reply, Failure> {
        self.send_signed_in(method, headers, None, || true).await
    }

    /// Sends a request. If the server refuses its OAuth token, the token is refreshed and the
    /// request is sent once more, unless the refusal has a result or `may_resend` says no.
    async fn send_signed_in(
        &self,
        method: Method,
        own_headers: HeaderMap,
        body: Option<Bytes>,
        may_resend: impl Fn() -> bool,
    ) -> Result<Reply, Failure> {
        let mut headers = self.headers.clone();
        headers.extend(own_headers);
        let token = match &self.tokens {
            Some(tokens) => tokens.access_token().await,
            None => None,
        };
        let mut reply =
            self.follow_redirects(&method, &headers, body.as_ref(), token.as_ref()).await?;
        let (Some(tokens), Some(refused), StatusCode::UNAUTHORIZED) =
            (&self.tokens, &token, reply.status())
        else {
            return Ok(reply);
        };
        if reply.holds_result().await {
            return Ok(reply);
        }
        let token = tokens.refresh(refused).await.map_err(|problem| {
            Failure::unread(format!("the server answered {}, and {problem}", reply.status()))
        })?;
        if !may_resend() {
            return Ok(reply);
        }
        self.follow_redirects(&method, &headers, body.as_ref(), Some(&token)).await
    }

    /// What a person can do about `rejection`, if it is about signing in.
    pub(super) fn sign_in_advice(&self, rejection: &Rejection) -> Option<String> {
        self.tokens.as_ref()?.advice(rejection.status, rejection.challenge.as_deref())
    }

    /// Whether the URL is the event stream of MCP's earlier HTTP+SSE transport, which begins with
    /// an `endpoint` event.
    pub(super) async fn is_sse_only(&self) -> bool {
        let probe = async {
            let reply = self.send(Method::GET, HeaderMap::new()).await.ok();
            let mut stream = reply.filter(Reply::is_event_stream)?;
            while stream.next_event().await.ok()??.event != "endpoint" {}
            Some(())
        };
        matches!(tokio::time::timeout(SSE_PROBE_TIMEOUT, probe).await, Ok(Some(())))
    }

    /// Sends a request, and follows each 307 or 308 that stays on the server's origin. Other
    /// statuses may mean that the request was carried out, and another origin must not get the
    /// credentials.
    async fn follow_redirects(
        &self,
        method: &Method,
        headers: &HeaderMap,
        body: Option<&Bytes>,
        token: Option<&Confidential>,
    ) -> Result<Reply, Failure> {
        let given = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let given = given.and_then(|value| value.split_whitespace().next_back());
        let credential = token.map(|Confidential(token)| token.as_str()).or(given);
        let mut url = self.address.url().clone();
        let mut visited = Vec::new();
        loop {
            let mut request =
                self.client.request(method.clone(), url.clone()).headers(headers.clone());
            if let Some(Confidential(token)) = token {
                request = request.bearer_auth(token);
            }
            if let Some(body) = body {
                request = request.body(body.clone());
            }
            let response = request.send().await.map_err(|error| self.unreachable(error))?;
            let Some(next) = redirect_target(&response) else {
                return Ok(Reply::new(response, credential, Arc::clone(&self.given_values)));
            };
            let status = response.status();
            let keeps_request =
                matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
            if !keeps_request || next.origin() != url.origin() {
                return Err(Failure::unknown(describe_redirect(status, &url, &next)));
            }
            visited.push(url);
            if visited.contains(&next) || visited.len() > MAX_REDIRECTS {
                return Err(Failure::unknown("the server redirects in a loop"));
            }
            url = next;
        }
    }

    fn unreachable(&self, error: reqwest::Error) -> Failure {
        let is_unsent = error.is_connect();
        let cause = ep_http::root_cause(&error.without_url());
        let problem = format!("{} could not be reached: {cause}", self.address.origin());
        if is_unsent { Failure::unread(problem) } else { Failure::unknown(problem) }
    }
}

fn redirect_target(response: &Response) -> Option<Url> {
    if !response.status().is_redirection() {
        return None;
    }
    response.url().join(response.headers().get(LOCATION)?.to_str().ok()?).ok()
}

/// Describes a redirect that is not followed. Paths are left out, since they may hold a secret.
fn describe_redirect(status: StatusCode, from: &Url, to: &Url) -> String {
    let advice = if to.path().strip_suffix('/') == Some(from.path()) {
        "Add a `/` to the end of the URL's path"
    } else if from.path().strip_suffix('/') == Some(to.path()) {
        "Remove the `/` from the end of the URL's path"
    } else {
        "Give the server's final URL"
    };
    format!(
        "the server answered {status}, to an address at {}, and ep follows only a 307 or 308 \
         within one origin. {advice}",
        to.origin().ascii_serialization()
    )
}
