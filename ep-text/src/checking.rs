//! What can be checked with no secret: blobs, the shape of fields, and immutable blocks.

use std::collections::HashSet;

use serde::Serialize;
use sha2::digest::DynDigest;

use crate::crypto::nonce_in;
use crate::editing::Store;
use crate::error::invalid;
use crate::markup::{Document, Kind, Node, Payload, look_alikes, walk};
use crate::{Blobs, Kdf, Profile, Result};

/// How many are listed in one report.
pub(crate) const MAX_ISSUES: usize = 100;
const CHECKED: &[&str] = &["ENCRYPTED", "IMMUTABLE", "MUTED", "STORED"];

/// A fault in a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Issue {
    /// It begins with the line.
    pub message: String,
}

impl Document<'_> {
    /// It decrypts nothing, and does not look at anchors or into conflicts.
    pub fn verify(&self, blobs: &dyn Blobs, policy: Profile) -> Vec<Issue> {
        let (store, mut seen) = (Store::new(blobs), HashSet::new());
        let mut blob = |name| if seen.insert(name) { store.read(name).map(drop) } else { Ok(()) };
        let nodes = walk(&self.nodes, |node| !matches!(node.kind, Kind::Conflict(..)));
        let faults = nodes.filter_map(|(node, _)| {
            let checked = match &node.kind {
                Kind::Stored { hash, .. } => blob(*hash),
                Kind::Muted { digest, .. } => {
                    blob(digest.split_once('=').map_or(*digest, |(_, name)| name))
                }
                Kind::Encrypted(block) => (block.fields.get("cipher").map(nonce_in).transpose())
                    .and_then(|_| block.fields.get("pbkdf").map_or(Ok(()), Kdf::check_shape))
                    .and_then(|()| {
                        if let Payload::Blob(name) = block.payload { blob(name) } else { Ok(()) }
                    }),
                Kind::Immutable(block, digest) => self.check_digest(&block.nodes, digest, policy),
                Kind::Plain if let Some((line, _)) = look_alikes(node, CHECKED).next() => {
                    let error =
                        invalid("this directive has other separators. Give the file's language");
                    return Some(Issue { message: error.at(line).to_string() });
                }
                _ => Ok(()),
            };
            checked.err().map(|error| Issue { message: error.at(node.line).to_string() })
        });
        faults.take(MAX_ISSUES).collect()
    }

    fn check_digest(&self, body: &[Node<'_>], digest: &str, policy: Profile) -> Result<()> {
        let (algorithm, expected) = digest.split_once('=').unwrap_or_default();
        policy.require(algorithm.starts_with("sha3-"), "SHA-3")?;
        let mut hash: Box<dyn DynDigest> = match algorithm {
            "sha256" => Box::<sha2::Sha256>::default(),
            "sha512" => Box::<sha2::Sha512>::default(),
            "sha3-256" => Box::<sha3::Sha3_256>::default(),
            "sha3-512" => Box::<sha3::Sha3_512>::default(),
            _ => return Err(invalid("its hash is not sha256, sha512, sha3-256 or sha3-512")),
        };
        self.write_canon(body, &mut |piece| hash.update(piece.as_bytes()))?;
        let mut found = vec![0; hash.output_size()];
        hash.finalize_into_reset(&mut found).map_err(invalid)?;
        match const_hex::encode(found).eq_ignore_ascii_case(expected) {
            true => Ok(()),
            false => Err(invalid("this immutable block has changed")),
        }
    }
}
