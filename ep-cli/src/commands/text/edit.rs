//! The `ep text` commands that edit a file: `encrypt`, `decrypt`, `store`, `fetch` and `anchor`.

use std::path::PathBuf;

use ep_core::base::visible::Quoted;
use ep_text::FileAccess::Write;
use ep_text::{
    AnchorOptions, Changed, Cipher, Decryption, EarlierAnchors, Encryption, Kdf, Project, TextFile,
    WordSet,
};

use super::passwords::{PasswordArgs, Prompt};
use super::{FileArgs, failure};
use crate::describe::count;
use crate::output::{CommandResult, Exit, Failure, Output};

#[derive(clap::Args)]
pub(crate) struct BlocksArgs {
    #[command(flatten)]
    target: FileArgs,
    /// The blocks' words (labels), as in BEGIN WORD
    #[arg(required = true, value_name = "WORD")]
    words: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct EncryptArgs {
    #[command(flatten)]
    blocks: BlocksArgs,
    #[command(flatten)]
    passwords: PasswordArgs,
    /// aes-256-gcm-siv or aes-256-gcm; or aes-256-gcm-siv-det, aes-256-gcm-det or aes-256-siv, which
    /// give equal blocks equal ciphertext [default: aes-256-gcm-siv]
    #[arg(long)]
    cipher: Option<Cipher>,
    /// argon2, scrypt, pbkdf2-sha256 or pbkdf2-sha512; or one with its costs, as '$argon2$m=65536,p=1,t=3'
    #[arg(long)]
    pbkdf: Option<Kdf>,
    /// An ML-KEM public key whose private key can also decrypt the blocks. May be repeated
    #[arg(long = "recovery-key", value_name = "FILE")]
    recovery_keys: Vec<PathBuf>,
    /// Encrypt only to this ML-KEM public key, with no password
    #[arg(long, value_name = "FILE", conflicts_with_all = ["recovery_keys", "pbkdf", "password_file", "password_env"])]
    recipient: Option<PathBuf>,
    /// Drop the recovery keys or the recipient that the blocks had before they were decrypted
    #[arg(long)]
    drop_keys: bool,
    /// Put the ciphertext in the store, and not in the file
    #[arg(long)]
    store: bool,
}

#[derive(clap::Args)]
pub(crate) struct DecryptArgs {
    #[command(flatten)]
    blocks: BlocksArgs,
    #[command(flatten)]
    passwords: PasswordArgs,
    /// A recovery or recipient private key, for words that are given no password
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct AnchorArgs {
    #[command(flatten)]
    target: FileArgs,
    /// A private key to sign with. May be repeated
    #[arg(long = "key", value_name = "FILE", required = true)]
    keys: Vec<PathBuf>,
    /// Remove the earlier anchors, and begin a new chain
    #[arg(long)]
    restart: bool,
}

type MoveBlocks = fn(&Project, &TextFile, &WordSet) -> Result<Changed, ep_text::Error>;

pub(super) fn encrypt(args: EncryptArgs, out: Output) -> CommandResult {
    let (project, file, words) = args.blocks.open(out)?;
    let keys = |paths: &[PathBuf]| {
        paths
            .iter()
            .map(|path| project.public_key(path).map_err(failure))
            .collect::<Result<Vec<_>, _>>()
    };
    let recovery_keys = keys(&args.recovery_keys)?;
    let recipient = keys(args.recipient.as_slice())?.pop();
    let passwords = args
        .passwords
        .read(&words, if recipient.is_some() { Prompt::Never } else { Prompt::Twice })?;
    let encryption = Encryption {
        passwords,
        cipher: args.cipher,
        kdf: args.pbkdf,
        recovery_keys,
        recipient,
        drop_keys: args.drop_keys,
        store: args.store,
        ..Encryption::default()
    };
    print_changed(&project.encrypt(&file, &words, encryption).map_err(failure)?, "Encrypted", out)
}

pub(super) fn decrypt(args: DecryptArgs, out: Output) -> CommandResult {
    let (project, file, words) = args.blocks.open(out)?;
    let key = args.key.map(|path| project.private_key(&path)).transpose().map_err(failure)?;
    out.note("The text will stay on disk, in clear, until you encrypt it again.");
    let passwords =
        args.passwords.read(&words, if key.is_some() { Prompt::Never } else { Prompt::Once })?;
    let secrets = Decryption { passwords, key, ..Decryption::default() };
    print_changed(&project.decrypt(&file, &words, secrets).map_err(failure)?, "Decrypted", out)
}

pub(super) fn move_blocks(
    blocks: BlocksArgs,
    operation: MoveBlocks,
    done: &str,
    out: Output,
) -> CommandResult {
    let (project, file, words) = blocks.open(out)?;
    print_changed(&operation(&project, &file, &words).map_err(failure)?, done, out)
}

pub(super) fn anchor(args: AnchorArgs, out: Output) -> CommandResult {
    let (project, file) = args.target.open(Write)?;
    let keys = args
        .keys
        .iter()
        .map(|path| project.private_key(path))
        .collect::<Result<Vec<_>, _>>()
        .map_err(failure)?;
    let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string();
    let earlier = if args.restart { EarlierAnchors::Remove } else { EarlierAnchors::RequireValid };
    let done = project
        .anchor(
            &file,
            &AnchorOptions { keys: &keys, operation: "append", time: Some(&time), earlier },
        )
        .map_err(failure)?;
    out.result(&done, format_args!("Anchored {}.", done.file)).map(|()| Exit::Yes)
}

impl BlocksArgs {
    /// Opens the file for writing. Warns if the change will break anchors, while a person can still
    /// cancel at the password prompt.
    fn open(self, out: Output) -> Result<(Project, TextFile, WordSet), Failure> {
        let words = WordSet::new(&self.words).map_err(failure)?;
        let (project, file) = self.target.open(Write)?;
        project.require_allowed(&words).map_err(failure)?;
        let broken = project
            .parsed(&file, |document| Ok(document.anchors_after(&words)))
            .map_err(failure)?;
        if broken > 0 {
            out.note(format_args!("warning: this change will break {}.", count(broken, "anchor")));
        }
        Ok((project, file, words))
    }
}

fn print_changed(done: &Changed, verb: &str, out: Output) -> CommandResult {
    if done.still_encrypted > 0 {
        out.note(format_args!(
            "warning: in a CONFLICT or an IMMUTABLE block, it left {} encrypted.",
            count(done.still_encrypted, "block")
        ));
    }
    for word in &done.keys_kept {
        out.note(format_args!("{} keeps the recovery keys that it had.", Quoted(word)));
    }
    if let Some(list) = &done.keys_file {
        out.note(format_args!(
            "Wrote {}, from which the next encrypt keeps the blocks' keys. Move or rename it with the file.",
            Quoted(list)
        ));
    }
    if !done.still_clear.is_empty() {
        let words = Vec::from_iter(done.still_clear.iter().map(|word| Quoted(word).to_string()));
        out.note(format_args!("Still in clear: {}.", words.join(", ")));
    }
    out.result(done, format_args!("{verb} {} in {}.", count(done.changed, "block"), done.file))
        .map(|()| Exit::Yes)
}
