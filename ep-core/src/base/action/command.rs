//! The command that carries an action out.

use serde::{Deserialize, Serialize};

use crate::base::json::Object;
use crate::{Digest, Json, object};

/// A program to run, its working directory, and the content of the files that it depends on.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Command {
    /// The program, then its arguments.
    pub argv: Vec<String>,
    /// The working directory.
    pub cwd: String,
    /// The command's scripts, and any other files that the caller binds to the action.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<BoundFile>,
}

/// A snapshot of a file, taken when the command was requested.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct BoundFile {
    /// The file's path. A relative path starts from the command's working directory.
    pub path: String,
    /// The SHA-256 of its bytes.
    pub digest: Digest,
    /// The content, for approvers to read. Absent if the file is long, is not text, or may hold
    /// settings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Command {
    pub(crate) fn to_json(&self) -> Object {
        let command = self.to_json_without_files();
        if self.files.is_empty() {
            return command;
        }
        command.with("files", Json::from_iter(self.files.iter().map(BoundFile::to_json)))
    }

    /// The command without its files. This part does not change when a script is edited.
    pub(crate) fn to_json_without_files(&self) -> Object {
        object! { "argv": Json::from_iter(&self.argv), "cwd": &self.cwd }
    }
}

impl BoundFile {
    fn to_json(&self) -> Object {
        object! { "digest": &self.digest, "path": &self.path }.with_some("text", self.text.as_ref())
    }
}
