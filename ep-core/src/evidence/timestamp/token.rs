//! Parses the DER of an RFC 3161 token, and builds requests for one.
//!
//! The parser walks the sequences by hand. A typed decoder would sort the signed attributes, reject
//! a time with a fraction, and validate certificates that are not used here.

use cms::content_info::ContentInfo;
use cms::signed_data::EncapsulatedContentInfo;
use der::asn1::{AnyRef, ObjectIdentifier as Oid};
use der::{Any, Decode as _, Encode as _, Reader as _, SliceReader, Tag, TagNumber, Tagged as _};

use crate::base::digest::Sha2;
use crate::{InputError, Sha2Digest, Timestamp};

const MAX_BYTES: usize = 1 << 20;
const UNPARSEABLE: &str = "unparseable_token";

const SIGNED_DATA: Oid = Oid::new_unwrap("1.2.840.113549.1.7.2");
const TST_INFO: Oid = Oid::new_unwrap("1.2.840.113549.1.9.16.1.4");
const CONTENT_TYPE: Oid = Oid::new_unwrap("1.2.840.113549.1.9.3");
const MESSAGE_DIGEST: Oid = Oid::new_unwrap("1.2.840.113549.1.9.4");
const HASHES: [(Oid, Sha2); 3] = [
    (Oid::new_unwrap("2.16.840.1.101.3.4.2.1"), Sha2::S256),
    (Oid::new_unwrap("2.16.840.1.101.3.4.2.2"), Sha2::S384),
    (Oid::new_unwrap("2.16.840.1.101.3.4.2.3"), Sha2::S512),
];

/// The DER of a `TimeStampReq` for `digest`, to post to an authority as `application/timestamp-query`.
pub fn request(digest: &Sha2Digest) -> Result<Vec<u8>, InputError> {
    let encode = || {
        let function = HASHES.iter().filter(|(_, function)| *function == digest.function);
        let algorithm = function.map(|(oid, _)| Any::encode_from(oid)).chain([Ok(Any::null())]);
        let algorithm = Any::encode_from(&algorithm.collect::<Result<Vec<_>, _>>()?)?;
        let imprint = vec![algorithm, Any::new(Tag::OctetString, digest.bytes.as_slice())?];
        vec![Any::encode_from(&1_u8)?, Any::encode_from(&imprint)?].to_der()
    };
    encode().map_err(InputError::caused_by)
}

/// The token inside a `TimeStampResp`, if the authority granted the request.
pub fn token_in_reply(reply: &[u8]) -> Option<Vec<u8>> {
    if reply.len() > MAX_BYTES {
        return None;
    }
    let [status, token] = sequence(AnyRef::from_der(reply).ok()?)?[..] else { return None };
    let granted = sequence(status)?.first()?.decode_as::<u8>().ok()? <= 1;
    if granted { token.to_der().ok() } else { None }
}

/// A well-formed token with one signer. Its signature has not been checked.
pub(super) struct Token {
    /// The `TSTInfo`, as it was signed.
    content: Vec<u8>,
    imprint: (Oid, Vec<u8>),
    time: Any,
    signer: SignerInfo,
}

struct SignerInfo {
    digest_algorithm: Oid,
    /// The signed attributes as received, except that they are re-tagged as a `SET`, which is the
    /// form that was signed.
    attributes: Option<Vec<u8>>,
    signature_algorithm: Oid,
    signature: Vec<u8>,
}

/// The message and the signature to check under an authority's key.
pub(super) struct SignedMessage<'a> {
    pub(super) message: &'a [u8],
    pub(super) function: Sha2,
    pub(super) algorithm: Oid,
    pub(super) signature: &'a [u8],
}

impl Token {
    pub(super) fn read(der: &[u8]) -> Result<Self, &'static str> {
        if der.len() > MAX_BYTES {
            return Err("unparseable_token: it is over 1 MiB");
        }
        let info = ContentInfo::from_der(der).or(Err(UNPARSEABLE))?;
        if info.content_type != SIGNED_DATA {
            return Err("not_signed_data");
        }
        let [version, algorithms, content, .., signers] =
            sequence(info.content.to_ref()).ok_or(UNPARSEABLE)?[..]
        else {
            return Err(UNPARSEABLE);
        };
        if version.tag() != Tag::Integer || algorithms.tag() != Tag::Set {
            return Err(UNPARSEABLE);
        }
        let content = content.decode_as::<EncapsulatedContentInfo>().or(Err(UNPARSEABLE))?;
        if content.econtent_type != TST_INFO {
            return Err("not_a_timestamp_token");
        }
        let [signer] = elements(signers, Tag::Set).ok_or(UNPARSEABLE)?[..] else {
            return Err("unsupported_signerinfo_count");
        };
        let content = content.econtent.as_ref().and_then(|content| octets(content.to_ref()));
        content.and_then(|content| Self::of(content, signer)).ok_or(UNPARSEABLE)
    }

    fn of(content: Vec<u8>, signer: AnyRef<'_>) -> Option<Self> {
        let [version, policy, imprint, serial, time, ..] =
            sequence(AnyRef::from_der(&content).ok()?)?[..]
        else {
            return None;
        };
        let tags = [version, policy, serial].map(|field| field.tag());
        if tags != [Tag::Integer, Tag::ObjectIdentifier, Tag::Integer] {
            return None;
        }
        let [algorithm, hash] = sequence(imprint)?[..] else { return None };
        let imprint = (algorithm_of(algorithm)?, octets(hash)?);
        let time = Any::from(time);
        Some(Self { imprint, time, signer: SignerInfo::read(signer)?, content })
    }

    pub(super) fn imprint(&self) -> Result<Sha2Digest, &'static str> {
        let (oid, bytes) = &self.imprint;
        let function =
            hash_function(*oid).filter(|function| Sha2::of_length(bytes.len()) == Some(*function));
        Ok(Sha2Digest {
            function: function.ok_or("unsupported_digest_algorithm")?,
            bytes: bytes.clone(),
        })
    }

    /// The time, and its text in RFC 3339.
    pub(super) fn time(&self) -> Result<(Timestamp, String), &'static str> {
        let text = str::from_utf8(self.time.value()).or(Err(UNPARSEABLE))?;
        let compact = match self.time.tag() {
            Tag::GeneralizedTime => text.to_owned(),
            Tag::UtcTime if text.len() == 13 => {
                format!("{}{text}", if text < "50" { "20" } else { "19" })
            }
            _ => return Err(UNPARSEABLE),
        };
        let part = |range| compact.get(range).ok_or(UNPARSEABLE);
        let date = [part(0..4)?, part(4..6)?, part(6..8)?];
        let clock = [part(8..10)?, part(10..12)?, part(12..compact.len())?];
        let text = format!("{}T{}", date.join("-"), clock.join(":"));
        if !text.ends_with('Z') {
            return Err(UNPARSEABLE);
        }
        let time = Timestamp::parse_any_precision(&text).ok_or(UNPARSEABLE)?;
        Ok((time, text))
    }

    /// Checks the signed attributes, if there are any, and returns what the signature covers.
    pub(super) fn signed(&self) -> Result<SignedMessage<'_>, &'static str> {
        let SignerInfo { digest_algorithm, attributes, signature_algorithm, signature } =
            &self.signer;
        let function = hash_function(*digest_algorithm).ok_or("unsupported_digest_algorithm")?;
        if let Some(attributes) = attributes {
            let attributes = read_attributes(attributes).ok_or(UNPARSEABLE)?;
            let only = |oid: Oid| {
                let named = attributes.iter().filter(|(name, _)| *name == oid.as_bytes());
                <[_; 1]>::try_from(Vec::from_iter(named.flat_map(|(_, values)| values)))
                    .ok()
                    .map(|[value]| *value)
            };
            let kind = only(CONTENT_TYPE).ok_or("missing_content_type_attr")?;
            if kind.decode_as() != Ok(TST_INFO) {
                return Err("content_type_attr_mismatch");
            }
            let digest =
                only(MESSAGE_DIGEST).and_then(octets).ok_or("missing_message_digest_attr")?;
            if digest != function.hash(&self.content) {
                return Err("message_digest_attr_mismatch");
            }
        }
        Ok(SignedMessage {
            message: attributes.as_ref().unwrap_or(&self.content),
            function,
            algorithm: *signature_algorithm,
            signature,
        })
    }
}

impl SignerInfo {
    fn read(signer: AnyRef<'_>) -> Option<Self> {
        const ATTRIBUTES: Tag = Tag::ContextSpecific { constructed: true, number: TagNumber(0) };
        let mut fields = sequence(signer)?.into_iter().peekable();
        let _version = fields.next_if(|field| field.tag() == Tag::Integer)?;
        let _signer_id = fields.next()?;
        let digest_algorithm = algorithm_of(fields.next()?)?;
        let attributes = match fields.next_if(|field| field.tag() == ATTRIBUTES) {
            Some(attributes) => {
                Some(AnyRef::new(Tag::Set, attributes.value()).ok()?.to_der().ok()?)
            }
            None => None,
        };
        let signature_algorithm = algorithm_of(fields.next()?)?;
        let signature = octets(fields.next()?)?;
        Some(Self { digest_algorithm, attributes, signature_algorithm, signature })
    }
}

/// The bytes of each attribute's OID, with its values.
fn read_attributes(set: &[u8]) -> Option<Vec<(&[u8], Vec<AnyRef<'_>>)>> {
    let attribute = |attribute| {
        let [name, values] = sequence(attribute)?[..] else { return None };
        if name.tag() != Tag::ObjectIdentifier {
            return None;
        }
        Some((name.value(), elements(values, Tag::Set)?))
    };
    elements(AnyRef::from_der(set).ok()?, Tag::Set)?.into_iter().map(attribute).collect()
}

fn hash_function(oid: Oid) -> Option<Sha2> {
    HASHES.iter().find(|(known, _)| *known == oid).map(|(_, function)| *function)
}

fn algorithm_of(identifier: AnyRef<'_>) -> Option<Oid> {
    sequence(identifier)?.first()?.decode_as().ok()
}

fn octets(string: AnyRef<'_>) -> Option<Vec<u8>> {
    (string.tag() == Tag::OctetString).then(|| string.value().to_vec())
}

fn sequence(container: AnyRef<'_>) -> Option<Vec<AnyRef<'_>>> {
    elements(container, Tag::Sequence)
}

fn elements(container: AnyRef<'_>, tag: Tag) -> Option<Vec<AnyRef<'_>>> {
    if container.tag() != tag {
        return None;
    }
    let mut reader = SliceReader::new(container.value()).ok()?;
    let mut elements = Vec::new();
    while !reader.is_finished() {
        elements.push(AnyRef::decode(&mut reader).ok()?);
    }
    Some(elements)
}
