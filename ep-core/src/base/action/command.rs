//! The command that carries an action out.

use serde::{Deserialize, Serialize};

use crate::base::json::Object;
use crate::{Digest, Json, object};

/// A program to run, where, and the content of the files that decide what it does.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Command {
    /// The program, then its arguments.
    pub argv: Vec<String>,
    /// The working directory.
    pub cwd: String,
    /// Its scripts, and any other files that the caller binds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<BoundFile>,
}

/// A file as it was when its command was asked for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct BoundFile {
    /// Where it is. A relative path starts from the command's directory.
    pub path: String,
    /// The SHA-256 of its bytes.
    pub digest: Digest,
    /// Its content, for approvers to read. Absent if it is long, is not text, or may be settings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Command {
    pub(crate) fn to_json(&self) -> Object {
        let files = Json::from_iter(self.files.iter().map(BoundFile::to_json));
        self.to_json_without_files().with_some("files", (!self.files.is_empty()).then_some(files))
    }

    /// The part that stays the same when a script is edited.
    pub(crate) fn to_json_without_files(&self) -> Object {
        object! { "argv": Json::from_iter(&self.argv), "cwd": &self.cwd }
    }
}

impl BoundFile {
    fn to_json(&self) -> Object {
        object! { "digest": &self.digest, "path": &self.path }.with_some("text", self.text.as_ref())
    }
}
