//! Encrypting and decrypting, with passwords that are given or only named.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ep_client::Json;
use ep_core::base::json::Object;
use ep_core::object;
use ep_text::Access::Write;
use ep_text::{Cause, Changed, Cipher, Encryption, PublicKey, Secret, Secrets, TextFile, Words};
use schemars::JsonSchema;
use serde::Deserialize;

use super::gating::Terms;
use super::{Session, Stop, Tool, tool};
use crate::downstream::ToolCall;
use crate::serving::Answer;
use crate::serving::Effect::Ends;

type Passwords = BTreeMap<String, Secret>;
type References = BTreeMap<String, String>;

/// A misspelt `recovery_keys` must not go unnoticed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Encrypt {
    /// From the project's root.
    path: PathBuf,
    /// The words of the blocks.
    words: Vec<String>,
    /// For each word, its password.
    #[serde(default)]
    #[schemars(with = "References")]
    passwords: Passwords,
    /// For each word, the name of a password that the operator holds. enprot_cap_check lists them.
    #[serde(default)]
    password_refs: References,
    /// Leave it out unless the user names one.
    #[schemars(extend("enum" = Cipher::ALL.map(|cipher| cipher.to_string())))]
    cipher: Option<String>,
    /// The paths of ML-KEM public keys that can open the blocks too. Those that they had before a decrypt are kept without this.
    #[serde(default)]
    recovery_keys: Vec<PathBuf>,
    /// Moves the ciphertext out of the file, to the store.
    #[serde(default)]
    store: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Decrypt {
    /// From the project's root.
    path: PathBuf,
    /// The words of the blocks.
    words: Vec<String>,
    /// For each word, its password.
    #[serde(default)]
    #[schemars(with = "References")]
    passwords: Passwords,
    /// For each word, the name of a password that the operator holds. A person may have to sign.
    #[serde(default)]
    password_refs: References,
    /// The path of a recovery key or a recipient's, for words with no password.
    key_file: Option<PathBuf>,
}

pub(super) fn tools() -> [Tool; 2] {
    let encrypt_about = "Encrypts the blocks of some words, in place. Without its password, a block is lost. \
        Anchors below a changed block stop verifying: if enprot_inspect shows any, tell the user first.";
    let decrypt_about = "Decrypts the blocks of some words, in place. Their text then stays on disk, in clear, until it is encrypted again. \
        Anchors below a changed block stop verifying: if enprot_inspect shows any, tell the user first.";
    [
        tool(("enprot_encrypt", Ends, encrypt_about), encrypt),
        tool(("enprot_decrypt", Ends, decrypt_about), decrypt),
    ]
}

fn encrypt(session: &Session, call: &ToolCall, asked: Encrypt) -> Result<Answer, Stop> {
    let (project, words) = (&session.project, Words::new(&asked.words)?);
    let cipher = asked.cipher.as_deref().map(str::parse::<Cipher>).transpose()?;
    // With equal ciphertext for equal text, a model could test guesses at a block by encrypting them.
    if !asked.password_refs.is_empty() && cipher.is_some_and(Cipher::is_deterministic) {
        return Err(
            invalid("with password_refs, the cipher is aes-256-gcm or aes-256-gcm-siv").into()
        );
    }
    let recovery_keys = asked
        .recovery_keys
        .iter()
        .map(|path| project.public_key(path))
        .collect::<Result<Vec<_>, _>>()?;
    for (word, given) in &asked.passwords {
        let listed =
            || session.passwords_for(word).filter_map(|name| session.policy.passwords.get(name));
        let mut has_guessed = session.has_guessed.lock();
        if listed().next().is_some()
            && (*has_guessed || listed().all(|listed| listed.password != *given))
        {
            *has_guessed = true;
            return Err(invalid(format_args!(
                "the operator holds the password of {word:?}. Name it in password_refs"
            ))
            .into());
        }
    }
    let passwords = session.passwords(&words, asked.passwords, &asked.password_refs)?;
    // Whoever has such a key could open the block ever after, with nobody signing.
    let is_always_gated = !recovery_keys.is_empty() && !asked.password_refs.is_empty();
    let more = object! { "recovery_keys": Json::from_iter(recovery_keys.iter().map(PublicKey::to_string)), "store": asked.store };
    let more = more.with_some("cipher", cipher.map(|cipher| cipher.to_string()));
    let terms = |file: &TextFile| {
        Ok(Terms {
            details: session.details(file, &words, &asked.password_refs)?.with_all(&more),
            is_always_gated,
        })
    };
    let how = Encryption {
        passwords,
        cipher,
        recovery_keys,
        store: asked.store,
        ..Encryption::default()
    };
    session.on_file(call, (&asked.path, Write), terms, |file| {
        done(&project.encrypt(file, &words, how)?)
    })
}

fn decrypt(session: &Session, call: &ToolCall, asked: Decrypt) -> Result<Answer, Stop> {
    let (project, words) = (&session.project, Words::new(&asked.words)?);
    let key = asked.key_file.as_deref().map(|path| project.private_key(path)).transpose()?;
    let (passwords, opener) = (
        session.passwords(&words, asked.passwords, &asked.password_refs)?,
        key.as_ref().map(|key| key.public().to_string()),
    );
    if let Some((word, name)) = words
        .iter()
        .filter(|word| key.is_none() && !passwords.contains_key(*word))
        .find_map(|word| Some((word, session.passwords_for(word).next()?)))
    {
        return Err(invalid(format_args!(
            "{word:?} needs a password. Name {name:?} for it in password_refs"
        ))
        .into());
    }
    let is_by_name = !asked.password_refs.is_empty();
    let terms = |file: &TextFile| {
        let details = session.details(file, &words, &asked.password_refs)?.with_some("key", opener);
        let blocks = is_by_name
            .then(|| project.parsed(file, |document| document.count_encrypted(&words)))
            .transpose()?;
        Ok(Terms {
            details: details.with_some("blocks", blocks.map(|count| count as u64)),
            is_always_gated: blocks > Some(0),
        })
    };
    let secrets = Secrets { passwords, key, only_in_sight: is_by_name, ..Secrets::default() };
    session.on_file(call, (&asked.path, Write), terms, |file| {
        done(&project.decrypt(file, &words, secrets)?)
    })
}

impl Session {
    /// The names of the operator's passwords that may be used for `word`.
    pub(super) fn passwords_for<'s>(&'s self, word: &'s str) -> impl Iterator<Item = &'s str> {
        let usable = self
            .policy
            .passwords
            .iter()
            .filter(move |(_, listed)| listed.words.iter().any(|each| each == word));
        usable.map(|(name, _)| name.as_str())
    }

    /// A block's word is not authenticated, so a password is tied to its words here.
    fn passwords(
        &self,
        words: &Words,
        mut given: Passwords,
        references: &References,
    ) -> Result<Passwords, ep_text::Error> {
        for (word, name) in references {
            let listed =
                self.policy.passwords.get(name).filter(|listed| listed.words.contains(word));
            let listed = listed.ok_or_else(|| {
                let usable = Vec::from_iter(self.passwords_for(word));
                Cause::Denied.because(format_args!(
                    "no such password is listed for {word:?}. These are: {usable:?}"
                ))
            })?;
            if !words.contains(word)
                || given.insert(word.clone(), listed.password.clone()).is_some()
            {
                return Err(invalid(format_args!(
                    "{word:?} must be among the words, and in only one of passwords and password_refs"
                )));
            }
        }
        Ok(given)
    }

    /// Nobody is asked to sign what the capability policy would then refuse.
    fn details(
        &self,
        file: &TextFile,
        words: &Words,
        references: &References,
    ) -> Result<Object, Stop> {
        self.project.require_allowed(words)?;
        let broken = self.project.parsed(file, |document| Ok(document.anchors_after(words)))?;
        let named = Object::from_iter(
            references.iter().map(|(word, name)| (word.as_str(), Json::from(name))),
        );
        Ok(object! { "words": Json::from_iter(words.iter()), "separators": self.project.separators().to_string() }
            .with_some("password_refs", (!named.is_empty()).then_some(named))
            .with_some("anchors_broken", (broken > 0).then_some(broken as u64)))
    }
}

fn done(changed: &Changed) -> Result<Answer, Stop> {
    let Changed { anchors_broken, still_encrypted, .. } = *changed;
    let notes = [
        (changed.changed == 0, "No block was changed.".to_owned()),
        (
            changed.keys_file.is_some(),
            "It wrote keys_file, from which the next encrypt keeps the blocks' keys. Move or rename that with the file.".to_owned(),
        ),
        (anchors_broken > 0, format!("Anchors that no longer verify: {anchors_broken}.")),
        (
            still_encrypted > 0,
            format!(
                "Blocks of these words that are still encrypted: {still_encrypted}. enprot_inspect shows where."
            ),
        ),
    ];
    Ok(notes
        .into_iter()
        .filter(|(holds, _)| *holds)
        .fold(Answer::new("ok", changed)?, |answer, (_, note)| answer.and(note)))
}

fn invalid(problem: impl std::fmt::Display) -> ep_text::Error {
    Cause::Invalid.because(problem)
}
