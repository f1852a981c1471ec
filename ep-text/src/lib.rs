//! Protected text: files whose marked parts are encrypted, moved to a store, or signed.
//!
//! enprot is a separate command-line tool for such files, and EPT is its markup format. This crate
//! reads and writes EPT, and stays compatible with enprot.
//!
//! # Terms
//!
//! - A *directive* is a line of markup, written as a comment of the file's own language, such as
//!   `// <( BEGIN Secret )>`. Its *separators* are the `// <(` and the `)>`.
//! - A *block* is a part of the file that directives mark. It is *clear* (plain text), *encrypted*
//!   or *stored*.
//! - A *word* is a block's label: `Secret` above. Operations select blocks by word, and each word
//!   can have its own password.
//! - The *store* is a content-addressed folder. Each *blob* in it holds one block's content, and is
//!   named by its hash.
//! - An *anchor* is a signed directive that covers all the text above it.
//!
//! # Entry points
//!
//! A [`Document`] is parsed text, and its methods return an [`Edit`] or a report. A [`Project`]
//! runs the same operations on files: it applies the folder's settings and policies, and replaces
//! each file atomically.
//!
//! Error messages never quote a file's content.

mod anchors;
mod crypto;
mod edit;
mod error;
mod markup;
mod outline;
mod project;
mod verify;

pub use self::anchors::{AnchorOptions, ChainReport, ChainRules, EarlierAnchors, Tip};
pub use self::crypto::{
    Algorithm, Cipher, CryptoProfile, Kdf, PrivateKey, PublicKey, Random, system_random,
};
pub use self::edit::{Blobs, Decryption, Edit, Encryption, FormerKeys, WordSet};
pub use self::error::{Error, ErrorCause};
pub use self::markup::{Document, Separators, head};
pub use self::outline::{AnchorEntry, NestedEntry, Outline, OutlineEntry};
pub use self::project::{
    CapabilityCheck, ChainsReport, Changed, FileAccess, FileReport, Inspection, ListedPassword,
    Project, TextFile, TextOperation, ToolPolicy, Verification, read_password,
};
pub use self::verify::Issue;

/// The maximum size of a file in bytes, both before and after a change.
pub const MAX_BYTES: usize = 512 << 20;
/// The maximum nesting depth of blocks, including those inside encrypted and stored blocks.
pub const MAX_DEPTH: usize = 100;

/// Text that is zeroed when it is dropped.
pub type SecretString = zeroize::Zeroizing<String>;

type Result<T> = std::result::Result<T, Error>;
type SecretBytes = zeroize::Zeroizing<Vec<u8>>;
