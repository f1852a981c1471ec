//! Reads the home's `policy.toml`, and caches the parsed policy.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ep_core::policy::Policy;
use ep_core::{InputError, policy};
use parking_lot::Mutex;

use crate::base::files;

/// Half of a policy may be valid TOML without its deny rules, so a changed file is believed only
/// once it has been left alone for this long.
const SETTLING_TIME: Duration = Duration::from_millis(50);

const SETTLING_ATTEMPTS: usize = 10;

pub(crate) struct PolicySource {
    pub(crate) path: PathBuf,
    pub(crate) parsed: Mutex<Arc<Policy>>,
}

impl PolicySource {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, parsed: Mutex::default() }
    }

    /// The file is read for every decision: a time stamp could miss a quick edit.
    pub(crate) fn read(&self) -> io::Result<Option<String>> {
        let mut before_the_wait = None;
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
            let rest = match file.metadata()?.modified()?.elapsed() {
                Ok(age) => SETTLING_TIME.checked_sub(age),
                // Its time is ahead of the clock, so only watching it can tell.
                Err(_) => (before_the_wait.as_ref() != Some(&text)).then_some(SETTLING_TIME),
            };
            let Some(rest) = rest else { return Ok(Some(text)) };
            before_the_wait = Some(text);
            std::thread::sleep(rest);
        }
        Err(io::Error::other("it keeps changing"))
    }

    pub(crate) fn parse(&self, text: &str) -> Result<Arc<Policy>, InputError> {
        let mut parsed = self.parsed.lock();
        if parsed.text() != text {
            *parsed = Arc::new(Policy::parse(text)?);
        }
        Ok(Arc::clone(&parsed))
    }
}
