//! Carries OAuth's HTTP requests, under the same rules as ep's other connections.

use std::time::Duration;

use ep_client::api::Address;
use oauth2::{HttpRequest, HttpResponse};
use rmcp::transport::auth::{
    OAuthHttpClient, OAuthHttpClientError, OAuthHttpClientFuture, OAuthHttpRequest,
};

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_BODY_BYTES: usize = 1 << 20;

/// An HTTP client for the URLs that a server's metadata names. It follows no redirect.
pub(super) struct HttpClient {
    server_is_loopback: bool,
}

impl HttpClient {
    pub(super) fn for_server(server: &Address) -> Self {
        Self { server_is_loopback: server.is_loopback() }
    }

    /// Requires HTTPS, or loopback if the server is there too. A remote server must not be able to
    /// send ep or a browser to this machine's own services.
    pub(super) fn require_allowed(&self, url: &str) -> Result<Address, OAuthHttpClientError> {
        let address: Address = url.parse()?;
        if address.is_loopback() && !self.server_is_loopback {
            return Err("a remote server's metadata names an address on this machine".into());
        }
        Ok(address)
    }

    async fn send(&self, request: HttpRequest) -> Result<HttpResponse, OAuthHttpClientError> {
        let address = self.require_allowed(&request.uri().to_string())?;
        let unreachable = |error: reqwest::Error| {
            let cause = ep_http::root_cause(&error.without_url());
            format!("{} could not be reached: {cause}", address.origin())
        };
        let mut request = reqwest::Request::try_from(request).map_err(unreachable)?;
        *request.timeout_mut() = Some(TIMEOUT);
        let client = ep_http::client(&address)?;
        let mut response = client.execute(request).await.map_err(unreachable)?;

        let mut whole = HttpResponse::new(Vec::new());
        *whole.status_mut() = response.status();
        *whole.headers_mut() = response.headers().clone();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            if whole.body().len() + chunk.len() > MAX_BODY_BYTES {
                return Err(format!("a response is over {MAX_BODY_BYTES} bytes").into());
            }
            whole.body_mut().extend_from_slice(&chunk);
        }
        Ok(whole)
    }
}

impl OAuthHttpClient for HttpClient {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(self.send(request.request))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_server_may_name_a_local_address_and_none_may_name_plain_http() {
        let allows = |server: &str, url| {
            HttpClient::for_server(&server.parse().unwrap()).require_allowed(url).is_ok()
        };
        assert!(allows("https://bank.invalid/mcp", "https://login.invalid/token"));
        assert!(allows("http://localhost:1/mcp", "http://127.0.0.1:2/token"));
        assert!(!allows("https://bank.invalid/mcp", "http://127.0.0.1:2/token"));
        assert!(!allows("http://localhost:1/mcp", "http://login.invalid/token"));
    }
}
