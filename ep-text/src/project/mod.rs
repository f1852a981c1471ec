//! [`Project`]: operations on the files in a folder, subject to its settings and policies.

mod capabilities;
mod files;
mod keys_file;
mod paths;
mod permissions;
mod reports;
mod settings;
mod store;
mod tool_policy;

use std::path::{Path, PathBuf};

use self::capabilities::Capabilities;
pub use self::capabilities::{CapabilityCheck, TextOperation};
pub use self::files::{TextFile, read_password};
pub use self::paths::FileAccess;
use self::paths::Paths;
pub use self::reports::{ChainsReport, Changed, FileReport, Inspection, Verification};
use self::settings::Settings;
use self::store::BlobDir;
pub use self::tool_policy::{ListedPassword, ToolPolicy};
use crate::error::invalid;
use crate::markup::Node;
use crate::{
    AnchorOptions, Decryption, Document, EarlierAnchors, Edit, Encryption, Issue, PrivateKey,
    PublicKey, Result, Separators, WordSet, head, system_random,
};

/// A folder of protected files.
///
/// Its settings are read once, when it is opened. Its capability policy is reread for each
/// operation.
pub struct Project {
    paths: Paths,
    settings: Settings,
    separators: Separators,
    store: Option<PathBuf>,
}

impl Project {
    /// Opens a project for a person, who may also give explicit paths outside `root`.
    pub fn open(root: &Path) -> Result<Self> {
        Self::new(Paths::new(root, None)?, false)
    }

    /// Opens a project for an agent's tools, which can access only what `policy` allows under
    /// `root`.
    pub fn confined(root: &Path, policy: &ToolPolicy) -> Result<Self> {
        Self::new(Paths::new(root, Some(policy.paths.clone()))?, true)
    }

    fn new(paths: Paths, is_confined: bool) -> Result<Self> {
        let settings = Settings::read(&paths.root, is_confined)?;
        Ok(Self { paths, separators: settings.separators()?, settings, store: None })
    }

    /// Overrides the configured separators, the configured store folder, or both.
    #[must_use]
    pub fn with(self, separators: Option<Separators>, store: Option<PathBuf>) -> Self {
        Self { separators: separators.unwrap_or(self.separators), store, ..self }
    }

    /// Returns the separators used to parse the project's files.
    pub fn separators(&self) -> &Separators {
        &self.separators
    }

    /// Returns the project's folder, with symlinks resolved.
    pub fn root(&self) -> &Path {
        &self.paths.root
    }

    /// Reads a file. It can be changed later only if `access` is [`FileAccess::Write`].
    pub fn read(&self, path: &Path, access: FileAccess) -> Result<TextFile> {
        TextFile::read(self.paths.resolve(path, access)?, access)
    }

    /// Reads a public key.
    pub fn public_key(&self, path: &Path) -> Result<PublicKey> {
        self.paths.resolve(path, FileAccess::Read)?.parse(PublicKey::parse)
    }

    /// Reads a private key.
    pub fn private_key(&self, path: &Path) -> Result<PrivateKey> {
        self.paths.resolve(path, FileAccess::Read)?.parse(PrivateKey::parse)
    }

    /// Parses `file` with the project's separators, and passes the document to `use_document`.
    pub fn parsed<T>(
        &self,
        file: &TextFile,
        use_document: impl FnOnce(&Document<'_>) -> Result<T>,
    ) -> Result<T> {
        Document::parse(file.text(), &self.separators)
            .and_then(|document| use_document(&document))
            .map_err(|error| error.context(file.name()))
    }

    /// Lists a file's blocks, anchors and conflicts.
    pub fn inspect(&self, file: &TextFile) -> Result<Inspection> {
        self.parsed(file, |document| Ok(Inspection::new(file, document.outline())))
    }

    /// Checks a file's blobs, fields and immutable blocks. A parse error is reported as an issue.
    pub fn verify(&self, file: &TextFile) -> Result<Verification> {
        let store = self.store()?;
        let capabilities = Capabilities::read(self.root())?;
        let issues = match Document::parse(file.text(), &self.separators) {
            Ok(document) => {
                let mut words = document.walk().map(|(node, _)| node).filter_map(Node::word);
                words.try_for_each(|word| capabilities.require(word))?;
                document.verify(&store, self.settings.policy())
            }
            Err(error) => vec![Issue { message: error.context(file.name()).to_string() }],
        };
        Ok(Verification::new(file, issues))
    }

    /// Verifies a file's anchors against the keys in `roots` and the policy's `[chain]` rules.
    pub fn verify_chain(
        &self,
        file: &TextFile,
        roots: &[PublicKey],
        allow_trailing_text: bool,
    ) -> Result<ChainsReport> {
        let rules =
            crate::ChainRules { allow_trailing_text, ..Capabilities::read(self.root())?.chain };
        let report = self.parsed(file, |document| document.verify_chain(roots, &rules));
        Ok(ChainsReport::new(file, report))
    }

    /// Writes a file's [`head`] hash to `FILE.snapshot`, and returns the hash.
    pub fn snapshot(&self, file: &TextFile) -> Result<String> {
        let snapshot = self.paths.resolve(&file.snapshot_path(), FileAccess::Write)?;
        let head = file.head()?;
        if !snapshot.name.ends_with(".snapshot") {
            return Err(
                invalid("its snapshot is a symlink to another kind of file").context(file.name())
            );
        }
        snapshot.write([format!("{head}\n").as_bytes()], None)?;
        Ok(head)
    }

    /// Asks the capability policy whether `operation` is allowed on `word`. `has_secret` says
    /// whether the caller has a password or key for that word.
    pub fn check(
        &self,
        word: &str,
        operation: TextOperation,
        has_secret: bool,
    ) -> Result<CapabilityCheck> {
        Ok(Capabilities::read(self.root())?.check(word, operation, has_secret))
    }

    /// Fails unless the capability policy allows every one of `words`.
    pub fn require_allowed(&self, words: &WordSet) -> Result<()> {
        let capabilities = Capabilities::read(self.root())?;
        words.iter().try_for_each(|word| capabilities.require(word))
    }

    /// Runs [`Document::encrypt`] on a file and saves the result.
    ///
    /// The profiles come from the settings, and a configured `casdir` turns on `store`. The former
    /// keys come from the `FILE.ep-keys` that [`Project::decrypt`] wrote.
    pub fn encrypt(
        &self,
        file: &TextFile,
        words: &WordSet,
        options: Encryption,
    ) -> Result<Changed> {
        let capabilities = Capabilities::read(self.root())?;
        if let Some(key) = &options.recipient {
            words.iter().try_for_each(|word| capabilities.require_accepted(word, key))?;
        }
        let former_keys = keys_file::read(file)?;
        let mut obsolete_words = Vec::new();
        let operation = if options.store { "encrypt-store" } else { "encrypt" };
        let changed = self.change(file, words, operation, |document, store| {
            let options = Encryption {
                former_keys,
                defaults: self.settings.defaults(),
                policy: self.settings.policy(),
                store: options.store || self.settings.casdir.is_some(),
                ..options
            };
            obsolete_words = keys_file::check_no_key_loss(file, document, words, &options)?;
            document.encrypt(words, &options, store, system_random)
        })?;
        // A failure to clean up is ignored: the blocks are already encrypted, and the next
        // decryption replaces any stale entry.
        let _ = keys_file::update(file, |keys| {
            obsolete_words.iter().for_each(|word| keys.remove(word))
        });
        Ok(changed)
    }

    /// Runs [`Document::decrypt`] on a file and saves the result.
    ///
    /// The profile comes from the settings. The blocks' keys are saved to `FILE.ep-keys` before the
    /// file is replaced.
    pub fn decrypt(
        &self,
        file: &TextFile,
        words: &WordSet,
        secrets: Decryption,
    ) -> Result<Changed> {
        self.change(file, words, "decrypt", |document, store| {
            let secrets = Decryption { policy: self.settings.policy(), ..secrets };
            let edit = document.decrypt(words, &secrets, store)?;
            keys_file::update(file, |keys| {
                keys.update(&edit.former_keys, &document.clear_words())
            })?;
            Ok(edit)
        })
    }

    /// Runs [`Document::store`] on a file and saves the result.
    pub fn move_to_store(&self, file: &TextFile, words: &WordSet) -> Result<Changed> {
        self.change(file, words, "store", |document, _| document.store(words))
    }

    /// Runs [`Document::fetch`] on a file and saves the result.
    pub fn fetch(&self, file: &TextFile, words: &WordSet) -> Result<Changed> {
        self.change(file, words, "fetch", |document, store| document.fetch(words, store))
    }

    /// Runs [`Document::anchor`] on a file and saves the result.
    pub fn anchor(&self, file: &TextFile, options: &AnchorOptions<'_>) -> Result<Changed> {
        let edit = self.parsed(file, |document| document.anchor(options))?;
        file.replace(&edit)?;
        Ok(Changed::new(file, &edit, 0))
    }

    /// The common path for every change to blocks: check the policy, build the edit, anchor it if
    /// `auto_anchor` is on, and save it. New blobs are written before the file that refers to them.
    fn change(
        &self,
        file: &TextFile,
        words: &WordSet,
        operation: &str,
        make: impl FnOnce(&Document<'_>, &BlobDir<'_>) -> Result<Edit>,
    ) -> Result<Changed> {
        self.require_allowed(words)?;
        let store = self.store()?;
        let signer = self.settings.signer(self.root())?;
        let (edit, broken) = self.parsed(file, |document| {
            let edit = make(document, &store)?;
            if edit.changed == 0 {
                return Ok((edit, 0));
            }
            let broken = document.anchors_after(words);
            let Some(signer) = signer else { return Ok((edit, broken)) };
            let operation = format!("{operation}+{words}");
            let options = AnchorOptions {
                keys: &[signer],
                operation: &operation,
                time: None,
                earlier: EarlierAnchors::Keep,
            };
            let text = Document::parse(&edit.text(), document.separators)?.anchor(&options)?.text;
            Ok((Edit { text, ..edit }, broken))
        })?;
        if edit.changed > 0 {
            edit.blobs.iter().try_for_each(|(name, bytes)| store.put(name, bytes, file))?;
            file.replace(&edit)?;
        }
        Ok(Changed::new(file, &edit, broken))
    }

    fn store(&self) -> Result<BlobDir<'_>> {
        BlobDir::new(&self.paths, self.store.as_deref(), self.settings.casdir.as_deref())
    }
}

impl TextFile {
    /// Returns the file's [`head`] hash.
    pub fn head(&self) -> Result<String> {
        head(self.text()).map_err(|error| error.context(self.name()))
    }
}
