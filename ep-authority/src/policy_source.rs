//! Which policy is in force: the file in the home, or failing that the last one in the ledger.
//!
//! Where several homes share a database, a home's file counts only when it changes. Otherwise each
//! server would put its own copy back.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ep_core::ledger::EventKind;
use ep_core::policy::{self, Policy, PolicyChanges};
use ep_core::{ActionName, Code, Digest, InputError, object};
use parking_lot::Mutex;

use crate::store::PolicyVersion;
use crate::work::Work;
use crate::{Error, Unavailable, files};

/// Half of a policy may be valid TOML without its deny rules, so a changed file is believed only
/// once it has been left alone for this long.
const SETTLING_TIME: Duration = Duration::from_millis(50);
const SETTLING_ATTEMPTS: usize = 10;

pub(crate) struct PolicySource {
    path: PathBuf,
    parsed: Mutex<Arc<Policy>>,
}

impl PolicySource {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, parsed: Mutex::default() }
    }

    /// The file is read for every decision: a time stamp could miss a quick edit.
    fn read(&self) -> io::Result<Option<String>> {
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

    fn parse(&self, text: &str) -> Result<Arc<Policy>, InputError> {
        let mut parsed = self.parsed.lock();
        if parsed.text() != text {
            *parsed = Arc::new(Policy::parse(text)?);
        }
        Ok(Arc::clone(&parsed))
    }
}

impl Work<'_> {
    /// The policy that governs `action`. Administration falls back on the last good one, so that a
    /// typo cannot keep people from unfreezing or enrolling.
    pub(crate) fn policy_for(
        &mut self,
        action: &ActionName,
    ) -> Result<Result<Arc<Policy>, InputError>, Unavailable> {
        match self.policy()? {
            Err(_) if action.is_administration() => self.recorded_policy(),
            policy => Ok(policy),
        }
    }

    /// The policy in force, for an operation that cannot go on without it.
    pub(crate) fn readable_policy(&mut self) -> Result<Arc<Policy>, Error> {
        let unreadable =
            |error| Code::PolicyUnreadable.because(format!("the policy cannot be read: {error}"));
        Ok(self.policy()?.map_err(unreadable)?)
    }

    /// The policy in force, or why it cannot be read. A changed file is logged before it is used.
    pub(crate) fn policy(&mut self) -> Result<Result<Arc<Policy>, InputError>, Unavailable> {
        let source = &self.shared.policy;
        let (text, member) = (source.read(), self.shared.member.as_deref());
        let policy = match &text {
            Ok(None) => return self.recorded_policy(),
            Ok(Some(text)) => {
                match member.map(|home| self.store.policy_file(home)).transpose()?.flatten() {
                    Some(seen) if seen == Digest::of(text) => return self.recorded_policy(),
                    _ => source.parse(text),
                }
            }
            Err(error) => Err(InputError::new(error)),
        };
        match policy.and_then(|policy| self.refuse_if_emptied(&policy).map(|()| policy)) {
            Ok(policy) => {
                member
                    .map(|home| self.store.put_policy_file(home, Digest::of(policy.text())))
                    .transpose()?;
                self.adopt(&policy).map(|()| Ok(policy))
            }
            Err(error) => Ok(Err(error.within(source.path.display()))),
        }
    }

    /// On a shared store, lets the home's file count for nothing until it next changes.
    pub(crate) fn pass_over_policy_file(&mut self) -> Result<(), Unavailable> {
        match (&self.shared.member, self.shared.policy.read()) {
            (Some(home), Ok(Some(text))) => self.store.put_policy_file(home, Digest::of(text)),
            _ => Ok(()),
        }
    }

    /// How `policy` differs from the one in force or, if that cannot be read, from the last that could.
    pub(crate) fn changes_to(&mut self, policy: &Policy) -> Result<PolicyChanges, Error> {
        // Reading also logs a hand edit, which would otherwise be replaced without a trace.
        let present = match self.policy()? {
            Ok(present) => Ok(present),
            Err(_) => self.recorded_policy()?,
        };
        self.refuse_if_emptied(policy)?;
        Ok(match present {
            Ok(present) => present.changes_to(policy),
            Err(error) => PolicyChanges::unknown(&error),
        })
    }

    /// Puts `policy` in force and, unless the store is shared, in the file. Returns whether it is there.
    pub(crate) fn replace_policy(&mut self, policy: &Policy) -> Result<bool, Error> {
        self.adopt(policy)?;
        if self.shared.member.is_some() {
            return Ok(self.pass_over_policy_file().map(|()| false)?);
        }
        let source = &self.shared.policy;
        files::write_private(&source.path, policy.text().as_bytes())
            .map_err(Unavailable::io("write policy.toml"))?;
        Ok(source.parse(policy.text()).map(|_| true)?)
    }

    /// A failed save or a broken pipe leaves an empty text, which would drop every deny and secret.
    fn refuse_if_emptied(&self, policy: &Policy) -> Result<(), InputError> {
        match self.settings.policy {
            Some(recorded) if recorded.hash != policy.hash() && policy.text().trim().is_empty() => {
                Err(InputError::new(
                    "the policy is empty; to drop every rule, write just `[default]`",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Makes `policy` the newest version in the ledger.
    fn adopt(&mut self, policy: &Policy) -> Result<(), Unavailable> {
        let hash = policy.hash();
        if self.settings.policy.is_some_and(|recorded| recorded.hash == hash) {
            return Ok(());
        }
        let entry = self
            .record(EventKind::Policy, object! { "policy_hash": &hash, "text": policy.text() })?;
        self.change_settings(|settings| settings.policy = Some(PolicyVersion { hash, entry }))
    }

    fn recorded_policy(&mut self) -> Result<Result<Arc<Policy>, InputError>, Unavailable> {
        let Some(recorded) = self.settings.policy else { return Ok(Ok(Arc::default())) };
        let parsed = Arc::clone(&self.shared.policy.parsed.lock());
        if parsed.hash() == recorded.hash {
            return Ok(Ok(parsed));
        }
        let entry = self.ledger().content(recorded.entry)?;
        let text = entry.as_ref().and_then(|entry| entry.get("text").as_str());
        let text = text.ok_or_else(|| Unavailable::corrupt("the policy's entry has no text"))?;
        Ok(self.shared.policy.parse(text))
    }
}
