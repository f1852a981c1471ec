//! Integrity checks that need no secret: blobs, the syntax of fields, and immutable blocks.

use std::collections::HashSet;

use serde::Serialize;
use sha2::digest::DynDigest;

use crate::crypto::parse_nonce;
use crate::edit::BlobReader;
use crate::error::invalid;
use crate::markup::{Document, Kind, Node, Payload, find_foreign_directives, walk};
use crate::{Blobs, CryptoProfile, Kdf, Result};

/// The maximum number of issues in one report.
pub(crate) const MAX_ISSUES: usize = 100;
/// Keywords that are reported if they appear with another language's separators, because such a
/// directive is read as plain text and would go unchecked.
const VERIFIED_KEYWORDS: &[&str] = &["ENCRYPTED", "IMMUTABLE", "MUTED", "STORED"];

/// A problem found in a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Issue {
    /// A description of the problem, starting with its line number.
    pub message: String,
}

impl Document<'_> {
    /// Checks the document's blobs, encryption fields and immutable blocks.
    ///
    /// It decrypts nothing, and skips anchors and the contents of `CONFLICT` blocks.
    pub fn verify(&self, blobs: &dyn Blobs, policy: CryptoProfile) -> Vec<Issue> {
        let store = BlobReader::new(blobs);
        let mut seen = HashSet::new();
        let mut blob = |name| if seen.insert(name) { store.read(name).map(drop) } else { Ok(()) };
        let nodes = walk(&self.nodes, |node| !matches!(node.kind, Kind::Conflict(..)));
        let faults = nodes.filter_map(|(node, _)| {
            let checked = match &node.kind {
                Kind::Stored { hash, .. } => blob(*hash),
                Kind::Muted { digest, .. } => {
                    blob(digest.split_once('=').map_or(*digest, |(_, name)| name))
                }
                Kind::Encrypted(block) => (block.fields.get("cipher").map(parse_nonce).transpose())
                    .and_then(|_| block.fields.get("pbkdf").map_or(Ok(()), Kdf::check_syntax))
                    .and_then(|()| {
                        if let Payload::Blob(name) = block.payload { blob(name) } else { Ok(()) }
                    }),
                Kind::Immutable(block, digest) => self.check_digest(&block.nodes, digest, policy),
                Kind::Plain
                    if let Some((line, _)) =
                        find_foreign_directives(node, VERIFIED_KEYWORDS).next() =>
                {
                    let error =
                        invalid("this directive has other separators. Give the file's language");
                    return Some(Issue { message: error.at_line(line).to_string() });
                }
                _ => Ok(()),
            };
            checked.err().map(|error| Issue { message: error.at_line(node.line).to_string() })
        });
        faults.take(MAX_ISSUES).collect()
    }

    fn check_digest(&self, body: &[Node<'_>], digest: &str, policy: CryptoProfile) -> Result<()> {
        let (algorithm, expected) = digest.split_once('=').unwrap_or_default();
        policy.require(algorithm.starts_with("sha3-"), "SHA-3")?;
        let mut hash: Box<dyn DynDigest> = match algorithm {
            "sha256" => Box::<sha2::Sha256>::default(),
            "sha512" => Box::<sha2::Sha512>::default(),
            "sha3-256" => Box::<sha3::Sha3_256>::default(),
            "sha3-512" => Box::<sha3::Sha3_512>::default(),
            _ => return Err(invalid("its hash is not sha256, sha512, sha3-256 or sha3-512")),
        };
        self.write_canonical(body, &mut |piece| hash.update(piece.as_bytes()))?;
        let mut found = vec![0; hash.output_size()];
        hash.finalize_into_reset(&mut found).map_err(invalid)?;
        if !const_hex::encode(found).eq_ignore_ascii_case(expected) {
            return Err(invalid("this immutable block has changed"));
        }
        Ok(())
    }
}
