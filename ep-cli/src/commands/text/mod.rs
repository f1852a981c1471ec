//! `ep text`: files whose marked parts are encrypted, stored or signed.

mod changing;
mod checking;
mod keys;
mod passwords;

use std::path::{Path, PathBuf};

use ep_text::{Access, Cause, Operation, Project, Separators, TextFile};

use super::mcp::Asking;
use crate::output::{Answer, Exit, Failure, Output};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List a file's blocks, anchors and conflicts
    Inspect(Target),
    /// Encrypt the blocks of some words, in place
    Encrypt(changing::Encrypt),
    /// Decrypt them, in place
    Decrypt(changing::Decrypt),
    /// Move them to the store. This encrypts nothing
    Store(changing::Blocks),
    /// Bring them back from the store
    Fetch(changing::Blocks),
    /// Check a file's structure, blobs and immutable blocks
    Verify(Target),
    /// Sign all of a file, by adding an anchor at its end
    Anchor(changing::Anchor),
    /// Check a file's anchors under keys that you trust
    VerifyChain(checking::Chain),
    /// Print a file's hash, and write that to FILE.snapshot
    Snapshot { file: PathBuf },
    /// Check that a file has that hash
    Pin(checking::Pin),
    /// Ask whether .enprot/policy.toml allows an operation on a word
    CapCheck {
        word: String,
        /// encrypt, decrypt, store, fetch or verify
        operation: Operation,
    },
    /// Make a key for anchors, or one that opens blocks
    Keygen(keys::Generate),
    /// Offer enprot's eight tools to a model, on one project's files
    Mcp {
        /// The project
        #[arg(long, value_name = "FOLDER", default_value = ".")]
        root: PathBuf,
        #[command(flatten)]
        asking: Asking,
    },
}

#[derive(clap::Args)]
pub(crate) struct Target {
    file: PathBuf,
    /// Whose comments its directives are: c, raw, python, html or latex [default: c]
    #[arg(long)]
    lang: Option<Separators>,
    /// What its directives begin and end with
    #[arg(long, num_args = 2, value_names = ["LEFT", "RIGHT"], conflicts_with = "lang", allow_hyphen_values = true)]
    separators: Vec<String>,
    /// The store [default: cas]
    #[arg(long, value_name = "FOLDER")]
    cas: Option<PathBuf>,
}

pub(crate) fn run(command: Command, out: Output) -> Answer {
    match command {
        Command::Inspect(target) => checking::inspect(target, out),
        Command::Encrypt(args) => changing::encrypt(args, out),
        Command::Decrypt(args) => changing::decrypt(args, out),
        Command::Store(args) => changing::move_blocks(args, Project::move_to_store, "Stored", out),
        Command::Fetch(args) => {
            out.note("The store keeps its copy, and that of a clear block is in clear.");
            changing::move_blocks(args, Project::fetch, "Fetched", out)
        }
        Command::Verify(target) => checking::verify(target, out),
        Command::Anchor(args) => changing::anchor(args, out),
        Command::VerifyChain(args) => checking::verify_chain(args, out),
        Command::Snapshot { file } => checking::snapshot(&file, out),
        Command::Pin(args) => checking::pin(args, out),
        Command::CapCheck { word, operation } => checking::cap_check(&word, operation, out),
        Command::Keygen(args) => keys::generate(&args, out),
        Command::Mcp { root, asking } => {
            let (connect, wait) = asking.lazily()?;
            Ok(ep_mcp::text::serve(&root, connect, wait).map(|()| Exit::Yes)?)
        }
    }
}

impl Target {
    fn open(self, access: Access) -> Result<(Project, TextFile), Failure> {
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
    if error.cause == Cause::Invalid {
        Failure::usage(error)
    } else {
        Failure::new(error.cause.code(), error)
    }
}
