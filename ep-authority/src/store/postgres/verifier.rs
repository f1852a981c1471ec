//! Checking a database's certificate against the roots in `sslrootcert`.
//!
//! rustls checks every chain that it can. libpq accepts three things that rustls does not, and they
//! are added here: a self-signed certificate that is itself in the file, a server's certificate of
//! version 1, and a host that is named only in the common name.

use std::sync::Arc;

use ep_core::InputError;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme,
};

use super::certificate::Certificate;

/// The most intermediates above a certificate of version 1. It bounds the work that a peer causes.
const MAX_INTERMEDIATES: usize = 6;

/// The verifier for one host.
#[derive(Debug)]
pub(super) struct Verifier {
    roots: Vec<CertificateDer<'static>>,
    /// The host that the certificate must be for. `verify-ca` has none.
    host: Option<String>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub(super) fn new(
        roots: Vec<CertificateDer<'static>>,
        host: Option<String>,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Result<Self, InputError> {
        match RootCertStore::empty().add_parsable_certificates(roots.iter().cloned()) {
            (0, _) => Err(InputError::new("its certificates are malformed")),
            _ => Ok(Self { roots, host, algorithms }),
        }
    }

    /// Checks that `leaf` is in date and comes from a root, through those authorities that are
    /// `eligible`. It is given `None` for an authority that only rustls can parse.
    fn verify_chain(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
        eligible: fn(Option<&Certificate<'_>>) -> bool,
    ) -> Result<(), Error> {
        let parsed = Certificate::parse(leaf);
        if let Some(parsed) = &parsed {
            if !parsed.is_valid_at(now) {
                return Err(refusal("its certificate has expired, or is not valid yet"));
            }
            if !parsed.may_serve() {
                return Err(refusal("its certificate is not meant for a server"));
            }
            if parsed.names_as_issuer(parsed) && self.roots.iter().any(|root| root == leaf) {
                return Ok(());
            }
        }
        let roots = self.roots.iter().filter(|root| {
            let root = Certificate::parse(root);
            eligible(root.as_ref())
                && root.is_none_or(|root| root.is_valid_at(now) && !root.denies_being_authority())
        });
        let intermediates =
            intermediates.iter().filter(|der| eligible(Certificate::parse(der).as_ref()));
        match parsed.filter(Certificate::is_version_1) {
            Some(leaf) => {
                let roots = Vec::from_iter(roots.filter_map(Certificate::parse));
                self.verify_version_1(
                    leaf,
                    intermediates.filter_map(Certificate::parse),
                    &roots,
                    now,
                )
            }
            None => {
                let mut store = RootCertStore::empty();
                store.add_parsable_certificates(roots.cloned());
                verify_server_cert_signed_by_trust_anchor(
                    &ParsedCertificate::try_from(leaf)?,
                    &store,
                    &Vec::from_iter(intermediates.cloned()),
                    now,
                    self.algorithms.all,
                )
            }
        }
    }

    /// Follows the intermediates in the order sent, up to a root. It cannot apply name
    /// constraints, so it accepts no authority that has them.
    fn verify_version_1<'a>(
        &self,
        leaf: Certificate<'a>,
        intermediates: impl Iterator<Item = Certificate<'a>>,
        roots: &[Certificate<'_>],
        now: UnixTime,
    ) -> Result<(), Error> {
        let issued = |issuer: &Certificate<'_>, subject: &Certificate<'_>| {
            !issuer.has_name_constraints() && subject.is_signed_by(issuer, self.algorithms.all)
        };
        let mut issuers = intermediates.take(MAX_INTERMEDIATES).enumerate();
        let mut subject = leaf;
        while !roots.iter().any(|root| issued(root, &subject)) {
            let next = issuers.next().filter(|(below, issuer)| {
                issuer.may_issue(*below) && issuer.is_valid_at(now) && issued(issuer, &subject)
            });
            (_, subject) = next.ok_or(CertificateError::UnknownIssuer)?;
        }
        Ok(())
    }

    /// Whether a root that one of `chain` names as its issuer is out of date.
    fn has_expired_root<'a>(
        &self,
        mut chain: impl Iterator<Item = Certificate<'a>>,
        now: UnixTime,
    ) -> bool {
        let roots = self.roots.iter().filter_map(Certificate::parse);
        let expired = Vec::from_iter(roots.filter(|root| !root.is_valid_at(now)));
        chain.any(|certificate| expired.iter().any(|root| certificate.names_as_issuer(root)))
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.verify_chain(leaf, intermediates, now, |_| true).map_err(|error| {
            let chain = intermediates.iter().chain([leaf]).filter_map(Certificate::parse);
            if error == CertificateError::UnknownIssuer.into() && self.has_expired_root(chain, now)
            {
                refusal("the root certificate in sslrootcert has expired, or is not valid yet")
            } else {
                error
            }
        })?;
        let Some(host) = &self.host else { return Ok(ServerCertVerified::assertion()) };
        if let (Ok(parsed), Ok(name)) =
            (ParsedCertificate::try_from(leaf), ServerName::try_from(host.as_str()))
            && verify_server_name(&parsed, &name).is_ok()
        {
            return Ok(ServerCertVerified::assertion());
        }
        if !Certificate::parse(leaf).is_some_and(|leaf| leaf.is_for(host)) {
            return Err(refusal(
                "its certificate is for another host (sslmode=verify-ca does not check the name)",
            ));
        }
        // rustls applied name constraints only to the names that it reads, so a name that it does
        // not read needs a chain that has none.
        self.verify_chain(leaf, intermediates, now, |authority| {
            authority.is_some_and(|authority| !authority.has_name_constraints())
        })
        .map(|()| ServerCertVerified::assertion())
        .map_err(|_| {
            refusal("its certificate needs the host in subjectAltName, as its issuer has name constraints")
        })
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(leaf) = Certificate::parse(leaf).filter(Certificate::is_version_1) else {
            return crypto::verify_tls12_signature(message, leaf, signed, &self.algorithms);
        };
        (self.algorithms.mapping.iter())
            .filter(|(scheme, _)| *scheme == signed.scheme)
            .flat_map(|(_, algorithms)| *algorithms)
            .any(|&algorithm| leaf.verifies(algorithm, message, signed.signature()))
            .then(HandshakeSignatureValid::assertion)
            .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(leaf) = Certificate::parse(leaf).filter(Certificate::is_version_1) else {
            return crypto::verify_tls13_signature(message, leaf, signed, &self.algorithms);
        };
        let key = leaf.public_key().ok_or(CertificateError::BadEncoding)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn refusal(reason: &str) -> Error {
    CertificateError::Other(OtherError(Arc::new(InputError::new(reason)))).into()
}
