//! `ep text`: the subcommands for files whose marked parts are encrypted, stored or signed.

mod check;
mod edit;
mod keys;
mod passwords;

use std::path::{Path, PathBuf};

use ep_text::{ErrorCause, FileAccess, Project, Separators, TextFile, TextOperation};

use super::mcp::GateArgs;
use crate::output::{CommandResult, Exit, Failure, Output};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List a file's blocks, anchors and conflicts
    Inspect(FileArgs),
    /// Encrypt the blocks with the given words (labels), in place
    Encrypt(edit::EncryptArgs),
    /// Decrypt blocks, in place
    Decrypt(edit::DecryptArgs),
    /// Move blocks to the content-addressed store. This encrypts nothing
    Store(edit::BlocksArgs),
    /// Bring blocks back from the store
    Fetch(edit::BlocksArgs),
    /// Check a file's structure, blobs and immutable blocks
    Verify(FileArgs),
    /// Sign a whole file, by appending an anchor (a signature block)
    Anchor(edit::AnchorArgs),
    /// Verify a file's anchors with keys that you trust
    VerifyChain(check::VerifyChainArgs),
    /// Print a file's hash, and write it to FILE.snapshot
    Snapshot { file: PathBuf },
    /// Check that a file still has the hash from `snapshot`
    Pin(check::PinArgs),
    /// Check whether the capability policy, .enprot/policy.toml, allows an operation on a word
    CapCheck {
        word: String,
        /// encrypt, decrypt, store, fetch or verify
        operation: TextOperation,
    },
    /// Generate a key pair, for signing anchors or for decrypting blocks
    Keygen(keys::KeygenArgs),
    /// Serve a project's files over MCP, with the eight tools of enprot, a separate program that
    /// uses the same file format
    Mcp {
        /// The project's folder
        #[arg(long, value_name = "FOLDER", default_value = ".")]
        root: PathBuf,
        #[command(flatten)]
        gate_args: GateArgs,
    },
}

#[derive(clap::Args)]
pub(crate) struct FileArgs {
    file: PathBuf,
    /// The comment style of the file's directives: c, raw, python, html or latex [default: c]
    #[arg(long)]
    lang: Option<Separators>,
    /// The text that opens and closes each directive
    #[arg(long, num_args = 2, value_names = ["LEFT", "RIGHT"], conflicts_with = "lang", allow_hyphen_values = true)]
    separators: Vec<String>,
    /// The store's folder [default: cas]
    #[arg(long, value_name = "FOLDER")]
    cas: Option<PathBuf>,
}

pub(crate) fn run(command: Command, out: Output) -> CommandResult {
    match command {
        Command::Inspect(target) => check::inspect(target, out),
        Command::Encrypt(args) => edit::encrypt(args, out),
        Command::Decrypt(args) => edit::decrypt(args, out),
        Command::Store(args) => edit::move_blocks(args, Project::move_to_store, "Stored", out),
        Command::Fetch(args) => {
            out.note("The store keeps its copy, and that of a clear block is in clear.");
            edit::move_blocks(args, Project::fetch, "Fetched", out)
        }
        Command::Verify(target) => check::verify(target, out),
        Command::Anchor(args) => edit::anchor(args, out),
        Command::VerifyChain(args) => check::verify_chain(args, out),
        Command::Snapshot { file } => check::snapshot(&file, out),
        Command::Pin(args) => check::pin(args, out),
        Command::CapCheck { word, operation } => check::cap_check(&word, operation, out),
        Command::Keygen(args) => keys::generate(&args, out),
        Command::Mcp { root, gate_args } => {
            let (connect, wait) = gate_args.lazy_connection()?;
            Ok(ep_mcp::text::serve(&root, connect, wait).map(|()| Exit::Yes)?)
        }
    }
}

impl FileArgs {
    fn open(self, access: FileAccess) -> Result<(Project, TextFile), Failure> {
        let pair = if let [left, right] = &*self.separators {
            Some(Separators::new(left, right).map_err(failure)?)
        } else {
            None
        };
        let project = project()?.with(self.lang.or(pair), self.cas);
        let file = project.read(&self.file, access).map_err(failure)?;
        Ok((project, file))
    }

    fn of(file: &Path) -> Self {
        Self { file: file.to_owned(), lang: None, separators: Vec::new(), cas: None }
    }
}

fn project() -> Result<Project, Failure> {
    Project::open(Path::new(".")).map_err(failure)
}

fn failure(error: ep_text::Error) -> Failure {
    if error.cause == ErrorCause::Invalid {
        Failure::usage(error)
    } else {
        Failure::new(error.cause.code(), error)
    }
}
