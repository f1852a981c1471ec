//! The gate's own signing keys, one for each role.

use ep_core::base::json::Object;
use ep_core::base::keys::{PublicKey, SigningKey};
use ep_core::gate::GateKey;
use ep_core::{Digest, object};
use serde::{Deserialize, Serialize};

use crate::Unavailable;
use crate::base::random;

/// The stored state of the gate's signing keys. The current keys are derived from the root secret
/// and the salt, so rotating them takes one transaction, which every server sees.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SigningKeys {
    pub(crate) salt: Digest,
    /// The keys that were retired by a rotation.
    pub(crate) earlier: Vec<PublicKeys>,
    /// The keys that were declared stolen.
    pub(crate) revoked: Vec<PublicKeys>,
}

/// The role of a signing key. Each role has its own key, so that a signature made for one purpose
/// cannot be presented for another.
#[derive(Debug, Clone, Copy)]
pub(crate) enum KeyFor {
    Issuer,
    Log,
    Executor,
    Commit,
    Revoker,
    Export,
}

/// One generation of the gate's public keys.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PublicKeys {
    pub(crate) issuer: PublicKey,
    pub(crate) log: PublicKey,
    pub(crate) executor: PublicKey,
    pub(crate) commit: PublicKey,
    pub(crate) revoker: PublicKey,
}

impl SigningKeys {
    /// A new set of keys, with a random salt and no history.
    pub(crate) fn new() -> Result<Self, Unavailable> {
        Ok(Self { salt: Digest(random::bytes()?), earlier: Vec::new(), revoked: Vec::new() })
    }

    /// Derives the current key for `role`.
    pub(crate) fn key(&self, gate: &GateKey, role: KeyFor) -> SigningKey {
        let name = match role {
            KeyFor::Issuer => "issuer",
            KeyFor::Log => "log",
            KeyFor::Executor => "executor",
            KeyFor::Commit => "commit",
            KeyFor::Revoker => "revoker",
            KeyFor::Export => "export",
        };
        SigningKey::new(&gate.secret(&["signing", name, &self.salt.bare()]))
    }

    pub(crate) fn public_keys(&self, gate: &GateKey) -> PublicKeys {
        let of = |role| self.key(gate, role).public_key();
        PublicKeys {
            issuer: of(KeyFor::Issuer),
            log: of(KeyFor::Log),
            executor: of(KeyFor::Executor),
            commit: of(KeyFor::Commit),
            revoker: of(KeyFor::Revoker),
        }
    }
}

impl PublicKeys {
    pub(crate) fn to_json(&self) -> Object {
        object! {
            "commit_public_key": &self.commit,
            "executor_public_key": &self.executor,
            "issuer_public_key": &self.issuer,
            "log_public_key": &self.log,
            "revoker_public_key": &self.revoker,
        }
    }
}
