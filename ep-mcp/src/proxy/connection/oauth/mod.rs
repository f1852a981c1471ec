//! OAuth for a Streamable HTTP server. `rmcp` speaks the protocol; this module keeps the tokens.
//!
//! A person signs in once, outside any MCP session. The tokens are then in a private file of the
//! home, which is named by the hash of the server's URL, so that no other URL can be sent them.

mod http_client;
mod login;

use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use ep_client::InputError;
use ep_client::api::{Address, Confidential};
use ep_client::internal::home_from_environment;
use ep_core::Digest;
use oauth2::TokenResponse as _;
use reqwest::StatusCode;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, CredentialStore as _, InMemoryCredentialStore,
    OAuthClientConfig, StoredCredentials, WWWAuthenticateParams,
};
use serde::{Deserialize, Serialize};

use self::http_client::HttpClient;
pub use self::login::{LoginOptions, login, logout};
use crate::log;

const ASK_TO_LOGIN: &str = "Ask a person to run `ep proxy` for this server with --login";
/// How long before it expires an access token is refreshed.
const REFRESH_MARGIN: Duration = Duration::from_secs(30);

/// The stored tokens for one server. The file is read for each request, so that a sign-in, a
/// sign-out or another process's refresh takes effect at once.
#[derive(Clone)]
pub(super) struct Tokens {
    address: Address,
    folder: PathBuf,
    file: PathBuf,
}

/// The content of the file.
#[derive(Serialize, Deserialize)]
struct SignIn {
    credentials: StoredCredentials,
    client_secret: Option<Confidential>,
}

impl Tokens {
    pub(super) fn of(address: &Address) -> Result<Self, InputError> {
        let folder = home_from_environment()?.join("oauth");
        let name = Digest::of(address.url().as_str()).to_string().replace(':', "-");
        Ok(Self { address: address.clone(), file: folder.join(name + ".json"), folder })
    }

    pub(super) fn exist(&self) -> bool {
        self.file.exists()
    }

    /// The token to send, if a person has signed in. One that is about to expire is refreshed. If
    /// that fails it is sent anyway, and the server decides.
    pub(super) async fn access_token(&self) -> Option<Confidential> {
        let sign_in = self.read()?;
        let token = sign_in.access_token()?;
        if sign_in.expires_soon() {
            self.refresh(&token).await.ok().or(Some(token))
        } else {
            Some(token)
        }
    }

    /// Returns an access token to replace `stale`. The error is fit for a model to read.
    pub(super) async fn refresh(&self, stale: &Confidential) -> Result<Confidential, String> {
        // A refresh token may work only once. So the refresh has a task of its own, which saves the
        // new one even if the request that needed it is cancelled.
        let task = tokio::spawn(self.clone().refresh_and_save(stale.clone()));
        let refreshed = task.await.unwrap_or_else(|error| Err(store_error(error)));
        refreshed.map_err(|error| match error {
            AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_) => {
                format!("the sign-in has expired. {ASK_TO_LOGIN}")
            }
            AuthError::CredentialStoreError(cause) => {
                format!("a new token cannot be stored: {cause}")
            }
            AuthError::DiscoveryRequestFailed { source, .. } => {
                format!("its authorization server cannot be found: {source}")
            }
            // The text of other errors comes from the authorization server, and may quote a token.
            _ => format!("no new token was given. Try again later. If it lasts: {ASK_TO_LOGIN}"),
        })
    }

    /// What to do about a response with this status and `WWW-Authenticate` header, if signing in
    /// would help.
    pub(super) fn advice(&self, status: StatusCode, challenge: Option<&str>) -> Option<String> {
        if status == StatusCode::UNAUTHORIZED {
            return Some(format!("{ASK_TO_LOGIN}, or to give it a key with --header-env"));
        }
        let challenge = WWWAuthenticateParams::parse(challenge?, self.address.url());
        if !challenge.is_insufficient_scope() {
            return None;
        }
        let mut scopes = self.read()?.credentials.granted_scopes;
        scopes.extend(challenge.scope?.split_whitespace().map(str::to_owned));
        scopes.sort();
        scopes.dedup();
        // A person may paste the advice into a shell, so it names only plain scopes.
        let is_plain = |each: char| each.is_ascii_alphanumeric() || "_-.:/".contains(each);
        scopes.retain(|scope| scope.chars().all(is_plain));
        Some(format!("{ASK_TO_LOGIN} --scope {:.300}", scopes.join(",")))
    }

    async fn refresh_and_save(self, stale: Confidential) -> Result<Confidential, AuthError> {
        let _lock = self.lock().await?;
        let sign_in = self.read().ok_or(AuthError::AuthorizationRequired)?;
        if let Some(token) = sign_in.access_token()
            && token.0 != stale.0
        {
            // Another request or process has refreshed it.
            return Ok(token);
        }
        let SignIn { credentials, client_secret } = sign_in;
        let (mut manager, store) = self.manager().await?;
        let metadata = manager.resolve_metadata().await?.metadata;
        manager.set_metadata(metadata);
        let mut client = OAuthClientConfig::new(&credentials.client_id, self.address.origin());
        client.client_secret = client_secret.clone().map(|Confidential(secret)| secret);
        manager.configure_client(client)?;
        store.save(credentials).await?;
        // This refuses if the server now names another authorization server than the token's own.
        manager.refresh_token().await?;
        let sign_in = self.save(&store, client_secret).await?;
        sign_in.access_token().ok_or(AuthError::AuthorizationRequired)
    }

    /// A new OAuth client for the server, and the store into which it puts the tokens that it gets.
    async fn manager(&self) -> Result<(AuthorizationManager, InMemoryCredentialStore), AuthError> {
        let http = Arc::new(HttpClient::for_server(&self.address));
        let url = self.address.url().clone();
        let mut manager = AuthorizationManager::new_with_oauth_http_client(url, http).await?;
        let store = InMemoryCredentialStore::new();
        manager.set_credential_store(store.clone());
        Ok((manager, store))
    }

    /// Takes the lock that every process holds while it changes the file.
    async fn lock(&self) -> Result<File, AuthError> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.folder).map_err(store_error)?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create(true).truncate(false).write(true);
        let file = options.open(self.file.with_extension("lock")).map_err(store_error)?;
        let locked = tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await;
        locked.map_err(store_error)?.map_err(store_error)
    }

    fn read(&self) -> Option<SignIn> {
        let problem = match fs::read(&self.file).map(|bytes| serde_json::from_slice(&bytes)) {
            Ok(Ok(sign_in)) => return Some(sign_in),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
            Err(error) => error.to_string(),
            // The parser's error could quote a token.
            Ok(Err(_)) => "it is damaged".to_owned(),
        };
        log(format_args!("{} cannot be read: {problem}", self.file.display()));
        None
    }

    /// Replaces the file with the credentials in `store`. Only its owner can read it.
    async fn save(
        &self,
        store: &InMemoryCredentialStore,
        client_secret: Option<Confidential>,
    ) -> Result<SignIn, AuthError> {
        let credentials = store.load().await?.ok_or(AuthError::AuthorizationRequired)?;
        let sign_in = SignIn { credentials, client_secret };
        let write = || -> io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(&serde_json::to_vec(&sign_in)?)?;
            file.as_file().sync_all()?;
            file.persist(&self.file)?;
            Ok(())
        };
        write().map_err(store_error)?;
        Ok(sign_in)
    }
}

impl SignIn {
    fn access_token(&self) -> Option<Confidential> {
        let response = self.credentials.token_response.as_ref()?;
        Some(Confidential(response.access_token().secret().clone()))
    }

    fn expires_soon(&self) -> bool {
        let life = self.credentials.token_response.as_ref().and_then(|it| it.expires_in());
        let (Some(life), Some(received_at)) = (life, self.credentials.token_received_at) else {
            return false;
        };
        let now = UNIX_EPOCH.elapsed().unwrap_or_default();
        let age = now.saturating_sub(Duration::from_secs(received_at));
        life.saturating_sub(age) <= REFRESH_MARGIN.min(life / 2)
    }
}

fn store_error(error: impl std::fmt::Display) -> AuthError {
    AuthError::CredentialStoreError(error.to_string())
}
