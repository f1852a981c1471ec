//! Files in a folder, under that folder's settings and policies.

mod capabilities;
mod files;
mod keys_file;
mod paths;
mod protection;
mod reports;
mod settings;
mod store;
mod tool_policy;

use std::path::{Path, PathBuf};

use self::capabilities::Capabilities;
pub use self::capabilities::{CapabilityCheck, Operation};
pub use self::files::{TextFile, read_password};
pub use self::paths::Access;
use self::paths::Paths;
pub use self::reports::{ChainsReport, Changed, FileReport, Inspection, Verification};
use self::settings::Settings;
use self::store::Folder;
pub use self::tool_policy::{ListedPassword, ToolPolicy};
use crate::error::invalid;
use crate::markup::Node;
use crate::{
    Anchoring, Document, Earlier, Edit, Encryption, Issue, PrivateKey, PublicKey, Result, Secrets,
    Separators, Words, head, system_random,
};

/// A folder. Its settings are read once, and its capability policy for each operation.
pub struct Project {
    paths: Paths,
    settings: Settings,
    separators: Separators,
    store: Option<PathBuf>,
}

impl Project {
    /// For a person, who may also spell out a path that is not under `root`.
    pub fn open(root: &Path) -> Result<Self> {
        Self::new(Paths::new(root, None)?, false)
    }

    /// For an agent's tools, which reach only what `policy` allows under `root`.
    pub fn confined(root: &Path, policy: &ToolPolicy) -> Result<Self> {
        Self::new(Paths::new(root, Some(policy.paths.clone()))?, true)
    }

    fn new(paths: Paths, is_confined: bool) -> Result<Self> {
        let settings = Settings::read(&paths.root, is_confined)?;
        Ok(Self { paths, separators: settings.separators()?, settings, store: None })
    }

    /// Each that is given replaces what the settings say.
    #[must_use]
    pub fn with(self, separators: Option<Separators>, store: Option<PathBuf>) -> Self {
        Self { separators: separators.unwrap_or(self.separators), store, ..self }
    }

    /// Those with which its files are read.
    pub fn separators(&self) -> &Separators {
        &self.separators
    }

    /// The folder, with no symlink in its path.
    pub fn root(&self) -> &Path {
        &self.paths.root
    }

    /// Reads a file, which can be changed only if `access` is to write.
    pub fn read(&self, path: &Path, access: Access) -> Result<TextFile> {
        TextFile::read(self.paths.resolve(path, access)?, access)
    }

    /// Reads a public key.
    pub fn public_key(&self, path: &Path) -> Result<PublicKey> {
        self.paths.resolve(path, Access::Read)?.parse(PublicKey::parse)
    }

    /// Reads a private key.
    pub fn private_key(&self, path: &Path) -> Result<PrivateKey> {
        self.paths.resolve(path, Access::Read)?.parse(PrivateKey::parse)
    }

    /// Gives `file` to `look`, parsed with this project's separators.
    pub fn parsed<T>(
        &self,
        file: &TextFile,
        look: impl FnOnce(&Document<'_>) -> Result<T>,
    ) -> Result<T> {
        Document::parse(file.text(), &self.separators)
            .and_then(|document| look(&document))
            .map_err(|error| error.within(file.name()))
    }

    /// Lists a file's blocks, anchors and conflicts.
    pub fn inspect(&self, file: &TextFile) -> Result<Inspection> {
        self.parsed(file, |document| Ok(Inspection::new(file, document.outline())))
    }

    /// Checks a file's blobs, fields and immutable blocks. One that does not parse has that as its issue.
    pub fn verify(&self, file: &TextFile) -> Result<Verification> {
        let (store, capabilities) = (self.store()?, Capabilities::read(self.root())?);
        let checked = self.parsed(file, |document| {
            let mut words = document.walk().map(|(node, _)| node).filter_map(Node::word);
            Ok(words
                .try_for_each(|word| capabilities.require(word))
                .map(|()| document.verify(&store, self.settings.policy())))
        });
        let issues =
            checked.unwrap_or_else(|error| Ok(vec![Issue { message: error.to_string() }]))?;
        Ok(Verification::new(file, issues))
    }

    /// Checks a file's anchors under `roots`, and under the policy's `[chain]`.
    pub fn verify_chain(
        &self,
        file: &TextFile,
        roots: &[PublicKey],
        allow_trailing_text: bool,
    ) -> Result<ChainsReport> {
        let rules =
            crate::ChainRules { allow_trailing_text, ..Capabilities::read(self.root())?.chain };
        Ok(ChainsReport::new(
            file,
            self.parsed(file, |document| document.verify_chain(roots, &rules)),
        ))
    }

    /// Writes a file's [`head`] to `FILE.snapshot`, and gives it.
    pub fn snapshot(&self, file: &TextFile) -> Result<String> {
        let (beside, head) =
            (self.paths.resolve(&file.snapshot_path(), Access::Write)?, file.head()?);
        if !beside.name.ends_with(".snapshot") {
            return Err(
                invalid("its snapshot is a symlink to another kind of file").within(file.name())
            );
        }
        beside.write([format!("{head}\n").as_bytes()], None).map(|()| head)
    }

    /// What the capability policy says. `has_secret` is whether the caller can get one for `word`.
    pub fn check(
        &self,
        word: &str,
        operation: Operation,
        has_secret: bool,
    ) -> Result<CapabilityCheck> {
        Ok(Capabilities::read(self.root())?.check(word, operation, has_secret))
    }

    /// Fails unless the capability policy allows every one of `words`.
    pub fn require_allowed(&self, words: &Words) -> Result<()> {
        let capabilities = Capabilities::read(self.root())?;
        words.iter().try_for_each(|word| capabilities.require(word))
    }

    /// [`Document::encrypt`]. The settings give the profiles, and a `casdir` in them turns on `store`.
    /// The former keys are those that [`Project::decrypt`] left beside the file.
    pub fn encrypt(&self, file: &TextFile, words: &Words, how: Encryption) -> Result<Changed> {
        let capabilities = Capabilities::read(self.root())?;
        how.recipient.iter().try_for_each(|key| {
            words.iter().try_for_each(|word| capabilities.require_accepted(word, key))
        })?;
        let former_keys = keys_file::read(file)?;
        let mut settled = Vec::new();
        let changed = self.change(
            file,
            words,
            if how.store { "encrypt-store" } else { "encrypt" },
            |document, store| {
                let (defaults, policy) = (self.settings.defaults(), self.settings.policy());
                let how = Encryption {
                    former_keys,
                    defaults,
                    policy,
                    store: how.store || self.settings.casdir.is_some(),
                    ..how
                };
                settled = keys_file::rule_out_loss(file, document, words, &how)?;
                document.encrypt(words, &how, store, system_random)
            },
        )?;
        // The blocks are encrypted either way, and the next decrypt replaces an entry that is left.
        let _ = keys_file::update(file, |keys| settled.iter().for_each(|word| keys.remove(word)));
        Ok(changed)
    }

    /// [`Document::decrypt`]. The settings give the profile. The blocks' keys are saved beside the file first.
    pub fn decrypt(&self, file: &TextFile, words: &Words, secrets: Secrets) -> Result<Changed> {
        self.change(file, words, "decrypt", |document, store| {
            let secrets = Secrets { policy: self.settings.policy(), ..secrets };
            let edit = document.decrypt(words, &secrets, store)?;
            keys_file::update(file, |keys| {
                keys.update(&edit.former_keys, &document.clear_words())
            })?;
            Ok(edit)
        })
    }

    /// [`Document::store`].
    pub fn move_to_store(&self, file: &TextFile, words: &Words) -> Result<Changed> {
        self.change(file, words, "store", |document, _| document.store(words))
    }

    /// [`Document::fetch`].
    pub fn fetch(&self, file: &TextFile, words: &Words) -> Result<Changed> {
        self.change(file, words, "fetch", |document, store| document.fetch(words, store))
    }

    /// [`Document::anchor`].
    pub fn anchor(&self, file: &TextFile, how: &Anchoring<'_>) -> Result<Changed> {
        let edit = self.parsed(file, |document| document.anchor(how))?;
        file.replace(&edit).map(|()| Changed::new(file, &edit, 0))
    }

    /// The one way in which blocks are changed. Blobs are on disk before the file names them.
    fn change(
        &self,
        file: &TextFile,
        words: &Words,
        operation: &str,
        make: impl FnOnce(&Document<'_>, &Folder<'_>) -> Result<Edit>,
    ) -> Result<Changed> {
        self.require_allowed(words)?;
        let (store, signer) = (self.store()?, self.settings.signer(self.root())?);
        let (edit, broken) = self.parsed(file, |document| {
            let edit = make(document, &store)?;
            let broken = if edit.changed > 0 { document.anchors_after(words) } else { 0 };
            let Some(signer) = signer.filter(|_| edit.changed > 0) else {
                return Ok((edit, broken));
            };
            let operation = format!("{operation}+{words}");
            let how = Anchoring {
                keys: &[signer],
                operation: &operation,
                time: None,
                earlier: Earlier::Kept,
            };
            let text = Document::parse(&edit.text(), document.separators)?.anchor(&how)?.text;
            Ok((Edit { text, ..edit }, broken))
        })?;
        if edit.changed > 0 {
            edit.blobs.iter().try_for_each(|(name, bytes)| store.put(name, bytes, file))?;
            file.replace(&edit)?;
        }
        Ok(Changed::new(file, &edit, broken))
    }

    fn store(&self) -> Result<Folder<'_>> {
        Folder::of(&self.paths, self.store.as_deref(), self.settings.casdir.as_deref())
    }
}

impl TextFile {
    /// Its [`head`].
    pub fn head(&self) -> Result<String> {
        head(self.text()).map_err(|error| error.within(self.name()))
    }
}
