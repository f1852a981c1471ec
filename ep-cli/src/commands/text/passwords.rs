//! Reads passwords from files, variables or a prompt. Arguments are visible to other users.

use std::collections::BTreeMap;
use std::path::Path;

use ep_core::base::visible::Quoted;
use ep_text::{SecretString, WordSet};

use super::failure;
use crate::output::Failure;
use crate::terminal;

#[derive(clap::Args)]
pub(super) struct PasswordArgs {
    /// A one-line file with the password for WORD, or for all words. May be repeated
    #[arg(long, value_name = "[WORD=]FILE")]
    password_file: Vec<String>,
    /// An environment variable with the password for WORD, or for all words. May be repeated
    #[arg(long, value_name = "[WORD=]VARIABLE")]
    password_env: Vec<String>,
}

/// How many times to prompt for a password that has no other source.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Prompt {
    Never,
    Once,
    Twice,
}

impl PasswordArgs {
    pub(super) fn read(
        &self,
        words: &WordSet,
        prompt: Prompt,
    ) -> Result<BTreeMap<String, SecretString>, Failure> {
        // The errors do not name the file or variable, in case the password was given there by
        // mistake.
        let from_file = |path: &str| {
            if Path::new(path).exists() {
                ep_text::read_password(Path::new(path)).map_err(failure)
            } else {
                Err(Failure::usage(
                    "--password-file: there is no such file, or its WORD is not among the words",
                ))
            }
        };
        let from_env = |name: &str| {
            let unset =
                "--password-env: that variable is not set, or its WORD is not among the words";
            std::env::var(name).map(SecretString::new).map_err(|_| Failure::usage(unset))
        };
        let mut given = BTreeMap::new();
        let files = self.password_file.iter().map(|source| (source, true));
        for (source, is_a_file) in
            files.chain(self.password_env.iter().map(|source| (source, false)))
        {
            let for_one_word = words
                .iter()
                .find_map(|word| Some((Some(word), source.strip_prefix(word)?.strip_prefix('=')?)));
            let (word, location) = for_one_word.unwrap_or((None, source));
            let password = if is_a_file { from_file(location)? } else { from_env(location)? };
            if given.insert(word, password).is_some() {
                return Err(Failure::usage(
                    "a word has two passwords. Write WORD= before each source",
                ));
            }
        }
        let mut passwords = BTreeMap::new();
        for word in words.iter() {
            let password = match given.get(&Some(word)).or(given.get(&None)) {
                Some(password) => password.clone(),
                None if prompt == Prompt::Never => continue,
                None => ask(word, prompt)?,
            };
            passwords.insert(word.to_owned(), password);
        }
        Ok(passwords)
    }
}

fn ask(word: &str, prompt: Prompt) -> Result<SecretString, Failure> {
    let word = Quoted(word);
    terminal::require(&format!(
        "without --password-file or --password-env, the password of {word}"
    ))?;
    let password = terminal::passphrase(&format!("Password for {word}: "))?;
    if prompt == Prompt::Twice && terminal::passphrase("Again: ")? != password {
        return Err(Failure::usage("the two passwords differ"));
    }
    Ok(password)
}
