//! The TLS set-up of a connection to the database: whom it trusts, and its client certificate.

use std::fs::File;
use std::io::Read as _;
use std::net::SocketAddr;
use std::sync::Arc;

use ep_core::InputError;
use ep_http::Roots;
use rustls::client::Resumption;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig};
use tokio_postgres_rustls::MakeRustlsConnect;
use zeroize::Zeroizing;

use super::address::Host;
use super::certificate::Certificate;
use super::verifier::Verifier;
use crate::base::files::decoded;

/// A URL's TLS parameters.
#[derive(Clone, Default)]
pub(super) struct TlsOptions {
    /// Without it, the system's roots are trusted, and the name is always checked.
    pub(super) root_file: Option<String>,
    pub(super) checks_name: bool,
    /// The files of the client's certificate and of its key.
    pub(super) identity: Option<(String, String)>,
    /// Whether the handshake names the host (SNI).
    pub(super) sends_name: bool,
    /// Whether the handshake names the protocol, which direct negotiation requires.
    pub(super) sends_alpn: bool,
}

/// Makes the TLS configuration of each connection. It reads the files each time, so that a renewed
/// certificate needs no restart.
pub(super) struct Tls {
    options: TlsOptions,
    base: ClientConfig,
}

impl Tls {
    /// Fails if a file in `options` cannot be used.
    pub(super) fn new(options: TlsOptions) -> Result<Self, InputError> {
        let mut base =
            ep_http::tls(if options.root_file.is_some() { Roots::None } else { Roots::System })?;
        base.enable_sni = options.sends_name;
        // A resumed session would skip the files.
        base.resumption = Resumption::disabled();
        if options.sends_alpn {
            base.alpn_protocols = vec![b"postgresql".to_vec()];
        }
        let tls = Self { options, base };
        tls.config("")?;
        Ok(tls)
    }

    /// For a URL none of whose hosts uses TLS. It trusts nobody, and reads no file.
    pub(super) fn unused() -> Result<Self, InputError> {
        Ok(Self { options: TlsOptions::default(), base: ep_http::tls(Roots::None)? })
    }

    /// The connector for `host`, and the server name to give it.
    pub(super) fn for_host(
        &self,
        host: &Host,
        peer: Option<SocketAddr>,
    ) -> Result<(MakeRustlsConnect, String), InputError> {
        let config = if host.uses_tls { self.config(&host.name)? } else { self.base.clone() };
        // A common name need not be a DNS name: Cloud SQL's is `project:instance`. rustls cannot
        // carry such a name, but the verifier of a root file has its own copy.
        let needs_substitute =
            self.options.root_file.is_some() && ServerName::try_from(host.name.as_str()).is_err();
        let server_name = match peer {
            Some(peer) if needs_substitute => peer.ip().to_string(),
            _ => host.name.clone(),
        };
        Ok((MakeRustlsConnect::new(config), server_name))
    }

    fn config(&self, host: &str) -> Result<ClientConfig, InputError> {
        let mut config = self.base.clone();
        let provider = self.base.crypto_provider();
        if let Some(file) = &self.options.root_file {
            let verifier = read_certificates(file)
                .and_then(|roots| {
                    let name = self.options.checks_name.then(|| host.to_owned());
                    Verifier::new(roots, name, provider.signature_verification_algorithms)
                })
                .map_err(|error| error.within(format!("sslrootcert {file}")))?;
            config.dangerous().set_certificate_verifier(Arc::new(verifier));
        }
        if let Some((certificate_file, key_file)) = &self.options.identity {
            let identity = read_identity(certificate_file, key_file, provider)?;
            config.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
        }
        Ok(config)
    }
}

/// Why a handshake failed, with the remedy if there is a usual one.
pub(super) fn describe(error: &rustls::Error) -> String {
    const UNTRUSTED: &str = "its certificate is not from a trusted root";
    const REMEDY: &str = "sslrootcert=FILE names the root";
    match error {
        rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer | CertificateError::BadSignature,
        ) => format!("{UNTRUSTED} ({REMEDY})"),
        rustls::Error::InvalidCertificate(CertificateError::Other(cause)) => {
            match cause.0.downcast_ref::<InputError>() {
                Some(refusal) => refusal.to_string(),
                None => format!("its certificate is refused: {cause} ({REMEDY})"),
            }
        }
        _ => format!("TLS failed: {error}"),
    }
}

fn read_identity(
    certificate_file: &str,
    key_file: &str,
    provider: &CryptoProvider,
) -> Result<CertifiedKey, InputError> {
    let in_certificate = |error: InputError| error.within(format!("sslcert {certificate_file}"));
    let in_key = |error: InputError| error.within(format!("sslkey {key_file}"));
    let chain = read_certificates(certificate_file).map_err(in_certificate)?;
    let key = provider.key_provider.load_private_key(read_key(key_file).map_err(in_key)?);
    let key = key.map_err(|_| {
        in_key(InputError::new("it must be RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519"))
    })?;
    // rustls makes this comparison only for certificates of version 3.
    let certified = chain.first().and_then(Certificate::parse).and_then(|leaf| leaf.public_key());
    match (certified, key.public_key()) {
        (None, _) => Err(in_certificate(InputError::new("its certificate is malformed"))),
        (Some(certified), Some(held)) if certified != held => {
            Err(in_key(InputError::new("it is not the key of the certificate in sslcert")))
        }
        _ => Ok(CertifiedKey::new(chain, Arc::clone(&key))),
    }
}

fn read_certificates(file: &str) -> Result<Vec<CertificateDer<'static>>, InputError> {
    let mut pem = Vec::new();
    File::open(file)
        .and_then(|file| decoded(file).read_to_end(&mut pem))
        .map_err(InputError::caused_by)?;
    // The parser's errors can quote a line, and the file may also hold a key.
    match CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => Err(InputError::new("it holds no certificate in PEM, or a damaged one")),
    }
}

/// Reads a key in PKCS#8, PKCS#1 or SEC1, as PEM or DER.
fn read_key(path: &str) -> Result<PrivateKeyDer<'static>, InputError> {
    let file = File::open(path).map_err(InputError::caused_by)?;
    let mut bytes = Zeroizing::new(Vec::new());
    decoded(&file).read_to_end(&mut bytes).map_err(InputError::caused_by)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt as _;
        let metadata = file.metadata().map_err(InputError::caused_by)?;
        // As in libpq, root may share a key with a group.
        let forbidden = if metadata.uid() == 0 { 0o037 } else { 0o077 };
        if metadata.mode() & forbidden != 0 {
            return Err(InputError::new(
                "other users have access to it. Its mode must be 0600, or 0640 if root owns it",
            ));
        }
    }
    let holds = |marker: &[u8]| bytes.windows(marker.len()).any(|window| window == marker);
    if holds(b"BEGIN ENCRYPTED PRIVATE KEY") || holds(b"Proc-Type: 4,ENCRYPTED") {
        return Err(InputError::new("it is encrypted. Decrypt it with `openssl pkey`"));
    }
    PrivateKeyDer::from_pem_slice(&bytes)
        .or_else(|_| PrivateKeyDer::try_from(bytes.as_slice()).map(|key| key.clone_key()))
        .map_err(|_| InputError::new("it holds no unencrypted private key"))
}
