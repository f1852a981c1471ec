//! Where passwords come from. An argument would show one to every user of the machine.

use std::collections::BTreeMap;
use std::path::Path;

use ep_core::base::visible::Quoted;
use ep_text::{Secret, Words};

use super::failure;
use crate::output::Failure;
use crate::terminal;

#[derive(clap::Args)]
pub(super) struct Sources {
    /// A file of one line, with the password of that word or of all. May be repeated
    #[arg(long, value_name = "[WORD=]FILE")]
    password_file: Vec<String>,
    /// The same, for an environment variable
    #[arg(long, value_name = "[WORD=]VARIABLE")]
    password_env: Vec<String>,
}

/// How a person is asked for a password that has no other source.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Prompt {
    Never,
    Once,
    Twice,
}

impl Sources {
    pub(super) fn read(
        &self,
        words: &Words,
        prompt: Prompt,
    ) -> Result<BTreeMap<String, Secret>, Failure> {
        // Neither error names its source, which may be the password itself, given by mistake.
        let from_file = |path: &str| match Path::new(path).exists() {
            true => ep_text::read_password(Path::new(path)).map_err(failure),
            false => Err(Failure::usage(
                "--password-file: there is no such file, or its WORD is not among the words",
            )),
        };
        let from_env = |name: &str| {
            let unset =
                "--password-env: that variable is not set, or its WORD is not among the words";
            std::env::var(name).map(Secret::new).map_err(|_| Failure::usage(unset))
        };
        let mut given = BTreeMap::new();
        let files = self.password_file.iter().map(|source| (source, true));
        for (source, is_a_file) in
            files.chain(self.password_env.iter().map(|source| (source, false)))
        {
            let own = words
                .iter()
                .find_map(|word| Some((Some(word), source.strip_prefix(word)?.strip_prefix('=')?)));
            let (word, place) = own.unwrap_or((None, source));
            if given
                .insert(word, if is_a_file { from_file(place) } else { from_env(place) }?)
                .is_some()
            {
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

fn ask(word: &str, prompt: Prompt) -> Result<Secret, Failure> {
    let word = Quoted(word);
    terminal::require(&format!(
        "without --password-file or --password-env, the password of {word}"
    ))?;
    let password = terminal::passphrase(&format!("Password for {word}: "))?;
    match prompt == Prompt::Twice && terminal::passphrase("Again: ")? != password {
        true => Err(Failure::usage("the two passwords differ")),
        false => Ok(password),
    }
}
