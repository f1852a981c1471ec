//! Reads the home's `policy.toml`, and caches the parsed policy.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ep_core::policy::Policy;
use ep_core::{Digest, InputError, policy};
use parking_lot::Mutex;

use crate::base::files;

/// A changed file is used only after it has stayed unmodified for this long. A half-written policy
/// could be valid TOML that lacks its deny rules.
const SETTLING_TIME: Duration = Duration::from_millis(50);

const SETTLING_ATTEMPTS: usize = 10;

/// The path of `policy.toml`, and the policy that was parsed last.
pub(crate) struct PolicySource {
    pub(crate) path: PathBuf,
    pub(crate) parsed: Mutex<Arc<Policy>>,
    /// What the last transaction that looked found to be in force.
    pub(crate) in_force: Mutex<Option<InForce>>,
    /// Whether a transaction has found an edit that must be signed, and has not been proposed.
    pub(crate) has_new_edit: AtomicBool,
    /// Held while an edit is proposed, so that concurrent calls do not all compare the versions.
    pub(crate) proposing: Mutex<()>,
}

/// The policy in force for one transaction.
pub(crate) struct InForce {
    /// The transaction's serial number, and the hash of the newest policy in its ledger.
    pub(crate) found_at: (u64, Option<Digest>),
    pub(crate) policy: Result<Arc<Policy>, InputError>,
}

impl PolicySource {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self {
            path,
            parsed: Mutex::default(),
            in_force: Mutex::default(),
            has_new_edit: false.into(),
            proposing: Mutex::default(),
        }
    }

    /// The file's text, or `None` if there is no file. It is read for every transaction that decides, because
    /// comparing modification times could miss a quick edit.
    pub(crate) fn read(&self) -> io::Result<Option<String>> {
        let mut previous_text = None;
        for _ in 0..SETTLING_ATTEMPTS {
            let file = match File::open(&self.path) {
                Err(error)
                    if error.kind() == io::ErrorKind::NotFound && !self.path.is_symlink() =>
                {
                    return Ok(None);
                }
                opened => opened?,
            };
            let text = files::read_text(&file, policy::MAX_BYTES)?;
            if !text.is_empty() && text == self.parsed.lock().text() {
                return Ok(Some(text));
            }
            let wait = match file.metadata()?.modified()?.elapsed() {
                Ok(age) => SETTLING_TIME.checked_sub(age),
                // The modification time is in the future, so compare two reads instead.
                Err(_) if previous_text.as_ref() == Some(&text) => None,
                Err(_) => Some(SETTLING_TIME),
            };
            let Some(wait) = wait else { return Ok(Some(text)) };
            previous_text = Some(text);
            std::thread::sleep(wait);
        }
        Err(io::Error::other("it keeps changing"))
    }

    /// Parses `text`, unless it is the text of the cached policy. `checked` is the hash of a policy that is
    /// known to be valid. Its expressions are compiled only when they are used, which is far quicker.
    pub(crate) fn parse(
        &self,
        text: &str,
        checked: Option<Digest>,
    ) -> Result<Arc<Policy>, InputError> {
        let mut parsed = self.parsed.lock();
        if parsed.text() != text {
            let is_checked = checked.is_some_and(|hash| hash == Policy::hash_of(text));
            *parsed = Arc::new(if is_checked {
                Policy::parse_checked(text)?
            } else {
                Policy::parse(text)?
            });
        }
        Ok(Arc::clone(&parsed))
    }
}
