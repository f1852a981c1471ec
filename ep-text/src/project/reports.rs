//! The reports that project operations return. Their JSON is enprot's, with some members added.

use serde::Serialize;

use super::{TextFile, keys_file};
use crate::{ChainReport, Edit, Issue, Outline, Result, Tip};

/// The result of [`Project::inspect`](super::Project::inspect).
#[derive(Debug, Clone, Serialize)]
pub struct Inspection {
    #[serde(flatten)]
    schema: Schema,
    /// The file's name.
    pub file: String,
    /// The file's blocks and anchors.
    #[serde(flatten)]
    pub outline: Outline,
    capabilities: [Tier; 2],
}

/// The result of [`Project::verify`](super::Project::verify).
#[derive(Debug, Clone, Serialize)]
pub struct Verification {
    #[serde(flatten)]
    schema: Schema,
    /// The file's name.
    pub file: String,
    /// Whether no issues were found.
    pub ok: bool,
    /// The issues found, up to 100.
    pub issues: Vec<Issue>,
}

/// The result of [`Project::verify_chain`](super::Project::verify_chain).
#[derive(Debug, Clone, Serialize)]
pub struct ChainsReport {
    #[serde(flatten)]
    schema: Schema,
    /// Whether the chain is valid.
    pub ok: bool,
    /// The report for the file. It is an array to match enprot's JSON.
    pub files: [FileReport; 1],
}

/// The result of verifying one file's chain.
#[derive(Debug, Clone, Serialize)]
pub struct FileReport {
    /// The file's name.
    pub path: String,
    /// Whether no errors were found.
    pub ok: bool,
    /// The number of anchors in the chain.
    pub anchors_total: usize,
    /// The primary signer of each anchor.
    pub signers: Vec<String>,
    /// The ends of the chain. A chain without forks has exactly one.
    pub forks: Vec<Tip>,
    /// Empty if the chain is valid. Otherwise one issue, whose message lists all the problems.
    pub errors: Vec<Issue>,
}

/// The result of an operation that changes a file.
#[derive(Debug, Clone, Serialize)]
pub struct Changed {
    #[serde(flatten)]
    schema: Schema,
    /// The file's name.
    pub file: String,
    ok: bool,
    /// The number of blocks changed. If it is zero, the file was not written.
    pub changed: usize,
    /// The number of keys derived from passwords.
    pub derivations: usize,
    /// The number of anchors after the first block of the selected words. The change breaks them.
    pub anchors_broken: usize,
    /// After decrypting, the number of blocks of the selected words that are still encrypted.
    pub still_encrypted: usize,
    /// After encrypting, the words that kept the recovery keys they had before decryption.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keys_kept: Vec<String>,
    /// After encrypting, up to 100 other words that still have an unencrypted block.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub still_clear: Vec<String>,
    /// After decrypting blocks that had keys, the name of the `.ep-keys` file that records them. It
    /// must be kept with the decrypted file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys_file: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct Schema {
    #[serde(rename = "$schema")]
    version: &'static str,
}

#[derive(Debug, Clone, Serialize)]
struct Tier {
    tier: &'static str,
}

impl Inspection {
    pub(super) fn new(file: &TextFile, outline: Outline) -> Self {
        let capabilities = ["reader", "viewer"].map(|tier| Tier { tier });
        Self { schema: Schema::default(), file: file.name().to_owned(), outline, capabilities }
    }
}

impl Verification {
    pub(super) fn new(file: &TextFile, issues: Vec<Issue>) -> Self {
        Self {
            schema: Schema::default(),
            file: file.name().to_owned(),
            ok: issues.is_empty(),
            issues,
        }
    }
}

impl ChainsReport {
    pub(super) fn new(file: &TextFile, report: Result<ChainReport>) -> Self {
        let ChainReport { signers, tips, problems } = report.unwrap_or_else(|error| ChainReport {
            problems: vec![error.to_string()],
            ..ChainReport::default()
        });
        let ok = problems.is_empty();
        let errors = if ok { Vec::new() } else { vec![Issue { message: problems.join("; ") }] };
        let only = FileReport {
            path: file.name().to_owned(),
            ok,
            anchors_total: signers.len(),
            signers,
            forks: tips,
            errors,
        };
        Self { schema: Schema::default(), ok, files: [only] }
    }
}

impl Changed {
    pub(super) fn new(file: &TextFile, edit: &Edit, anchors_broken: usize) -> Self {
        Self {
            schema: Schema::default(),
            file: file.name().to_owned(),
            ok: true,
            changed: edit.changed,
            derivations: edit.derivations,
            still_encrypted: edit.still_encrypted,
            keys_kept: edit.keys_kept.clone(),
            still_clear: edit.still_clear.clone(),
            keys_file: edit.former_keys.has_keys().then(|| keys_file::name(file)),
            anchors_broken,
        }
    }
}

impl Default for Schema {
    fn default() -> Self {
        Self { version: "enprot/v1" }
    }
}
