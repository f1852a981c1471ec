//! The facts of one X.509 certificate, of any version. rustls reads only version 3, and shows few.

use std::net::IpAddr;

use rustls::pki_types::{
    CertificateDer, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use x509_cert::der::asn1::AnyRef;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::{rfc4519, rfc5280};
use x509_cert::der::{Decode, Encode as _, Reader as _, SliceReader};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};
use x509_cert::spki::AlgorithmIdentifierOwned;
use x509_cert::{TbsCertificate, Version};

type Algorithms = &'static [&'static dyn SignatureVerificationAlgorithm];

/// A parsed certificate. Nothing about it has been verified.
pub(super) struct Certificate<'a> {
    /// The bytes that the issuer signed, as they were received.
    signed: &'a [u8],
    content: TbsCertificate,
    signature: Vec<u8>,
}

impl<'a> Certificate<'a> {
    pub(super) fn parse(der: &'a CertificateDer<'_>) -> Option<Self> {
        let parsed = x509_cert::Certificate::from_der(der).ok()?;
        let signed =
            SliceReader::new(AnyRef::from_der(der).ok()?.value()).ok()?.tlv_bytes().ok()?;
        let signature = parsed.signature.as_bytes()?.to_vec();
        let content = parsed.tbs_certificate;
        (content.signature == parsed.signature_algorithm).then_some(Self {
            signed,
            content,
            signature,
        })
    }

    /// Whether it is of version 1, which has no extensions.
    pub(super) fn is_version_1(&self) -> bool {
        self.content.version == Version::V1 && self.content.extensions.is_none()
    }

    pub(super) fn is_valid_at(&self, now: UnixTime) -> bool {
        let validity = &self.content.validity;
        let seconds = |time: x509_cert::time::Time| time.to_unix_duration().as_secs();
        (seconds(validity.not_before)..=seconds(validity.not_after)).contains(&now.as_secs())
    }

    pub(super) fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'static>> {
        self.content.subject_public_key_info.to_der().ok().map(Into::into)
    }

    /// Whether it claims to be from `issuer`. This compares only the names.
    pub(super) fn names_as_issuer(&self, issuer: &Certificate<'_>) -> bool {
        self.content.issuer == issuer.content.subject
    }

    pub(super) fn is_signed_by(&self, issuer: &Certificate<'_>, algorithms: Algorithms) -> bool {
        self.names_as_issuer(issuer)
            && algorithms.iter().any(|&algorithm| {
                is_algorithm(&self.content.signature, &algorithm.signature_alg_id())
                    && issuer.verifies(algorithm, self.signed, &self.signature)
            })
    }

    /// Whether `signature` was made over `message` with this certificate's key.
    pub(super) fn verifies(
        &self,
        algorithm: &dyn SignatureVerificationAlgorithm,
        message: &[u8],
        signature: &[u8],
    ) -> bool {
        let key = &self.content.subject_public_key_info;
        is_algorithm(&key.algorithm, &algorithm.public_key_alg_id())
            && (key.subject_public_key.as_bytes())
                .is_some_and(|key| algorithm.verify_signature(key, message, signature).is_ok())
    }

    /// Whether it says that it is not an authority. A root of version 1 says neither.
    pub(super) fn denies_being_authority(&self) -> bool {
        !self.allows(|constraints: BasicConstraints| constraints.ca)
    }

    /// Whether it may be an intermediate authority for a server, with `below` others under it.
    pub(super) fn may_issue(&self, below: usize) -> bool {
        let understood = [BasicConstraints::OID, KeyUsage::OID, ExtendedKeyUsage::OID];
        let mut extensions = self.content.extensions.iter().flatten();
        self.has::<BasicConstraints>()
            && self.allows(|constraints: BasicConstraints| {
                constraints.ca
                    && constraints.path_len_constraint.is_none_or(|most| below <= most.into())
            })
            && self.allows(|usage: KeyUsage| usage.key_cert_sign())
            && self.may_serve()
            && extensions.all(|each| !each.critical || understood.contains(&each.extn_id))
    }

    /// Whether its extended key usage allows a TLS server.
    pub(super) fn may_serve(&self) -> bool {
        self.allows(|usage: ExtendedKeyUsage| usage.0.contains(&rfc5280::ID_KP_SERVER_AUTH))
    }

    pub(super) fn has_name_constraints(&self) -> bool {
        self.has::<NameConstraints>()
    }

    /// Whether it is for `host`, by libpq's rules. The common name counts only if there is no
    /// alternative name of the host's kind, and an IP address may also be written as a name.
    pub(super) fn is_for(&self, host: &str) -> bool {
        let Ok(extension) = self.content.get::<SubjectAltName>() else { return false };
        let ip = host.parse().ok().map(|ip| match ip {
            IpAddr::V4(ip) => ip.octets().to_vec(),
            IpAddr::V6(ip) => ip.octets().to_vec(),
        });
        let parent = host.split_once('.').filter(|_| ip.is_none()).map(|(_, parent)| parent);
        let matches = |name: &[u8]| match (name.strip_prefix(b"*."), parent) {
            (Some(domain), Some(parent)) => domain.eq_ignore_ascii_case(parent.as_bytes()),
            _ => name.eq_ignore_ascii_case(host.as_bytes()),
        };
        let mut has_hosts_kind = false;
        for name in extension.iter().flat_map(|(_critical, names)| &names.0) {
            match name {
                GeneralName::DnsName(name) if matches(name.as_bytes()) => return true,
                GeneralName::DnsName(_) => has_hosts_kind |= ip.is_none(),
                GeneralName::IpAddress(octets) if ip.as_deref() == Some(octets.as_bytes()) => {
                    return true;
                }
                GeneralName::IpAddress(_) => has_hosts_kind |= ip.is_some(),
                _ => {}
            }
        }
        let mut attributes = self.content.subject.0.iter().flat_map(|part| part.0.iter());
        let common_name = attributes.find(|attribute| attribute.oid == rfc4519::CN);
        !has_hosts_kind && common_name.is_some_and(|name| matches(name.value.value()))
    }

    fn has<T: AssociatedOid>(&self) -> bool {
        self.content.extensions.iter().flatten().any(|extension| extension.extn_id == T::OID)
    }

    /// Whether the extension `T` is absent or passes `test`. A malformed or repeated one fails.
    fn allows<T: AssociatedOid + for<'b> Decode<'b>>(&self, test: impl FnOnce(T) -> bool) -> bool {
        self.content
            .get::<T>()
            .is_ok_and(|found| found.is_none_or(|(_critical, value)| test(value)))
    }
}

/// Compares `identifier` with rustls's form of one, which lacks the outer SEQUENCE.
fn is_algorithm(identifier: &AlgorithmIdentifierOwned, wanted: &[u8]) -> bool {
    identifier
        .to_der()
        .is_ok_and(|der| AnyRef::from_der(&der).is_ok_and(|any| any.value() == wanted))
}
