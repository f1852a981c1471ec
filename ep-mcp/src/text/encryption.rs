//! The tools `enprot_encrypt` and `enprot_decrypt`.
//!
//! A block is labelled with a *word*. For each word, the model either gives a password, or names
//! one that the operator holds and that the model never sees.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ep_client::Json;
use ep_core::base::json::Object;
use ep_core::object;
use ep_text::FileAccess::Write;
use ep_text::{
    Changed, Cipher, Decryption, Encryption, ErrorCause, PublicKey, SecretString, TextFile, WordSet,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::gate::GateTerms;
use super::{TextSession, TextTool, TextToolError, tool};
use crate::downstream::ToolCall;
use crate::server_common::Answer;
use crate::server_common::Effect::Destroys;

/// For each word, its password.
type Passwords = BTreeMap<String, SecretString>;
/// For each word, the name of one of the operator's passwords.
type PasswordRefs = BTreeMap<String, String>;

// Unknown members are refused, so that a misspelt `recovery_keys` is not silently ignored.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EncryptArgs {
    /// From the project's root.
    path: PathBuf,
    /// The words of the blocks.
    words: Vec<String>,
    /// For each word, its password.
    #[serde(default)]
    #[schemars(with = "PasswordRefs")]
    passwords: Passwords,
    /// For each word, the name of a password that the operator holds. enprot_cap_check lists them.
    #[serde(default)]
    password_refs: PasswordRefs,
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
struct DecryptArgs {
    /// From the project's root.
    path: PathBuf,
    /// The words of the blocks.
    words: Vec<String>,
    /// For each word, its password.
    #[serde(default)]
    #[schemars(with = "PasswordRefs")]
    passwords: Passwords,
    /// For each word, the name of a password that the operator holds. A person may have to sign.
    #[serde(default)]
    password_refs: PasswordRefs,
    /// The path of a recovery key or a recipient's, for words with no password.
    key_file: Option<PathBuf>,
}

pub(super) fn tools() -> [TextTool; 2] {
    let encrypt_description = "Encrypts the blocks of some words, in place. Without its \
        password, a block is lost. Anchors below a changed block stop verifying: if \
        enprot_inspect shows any, tell the user first.";
    let decrypt_description = "Decrypts the blocks of some words, in place. Their text then \
        stays on disk, in clear, until it is encrypted again. Anchors below a changed block \
        stop verifying: if enprot_inspect shows any, tell the user first.";
    [
        tool("enprot_encrypt", Destroys, encrypt_description, encrypt),
        tool("enprot_decrypt", Destroys, decrypt_description, decrypt),
    ]
}

fn encrypt(
    session: &TextSession,
    call: &ToolCall,
    args: EncryptArgs,
) -> Result<Answer, TextToolError> {
    let project = &session.project;
    let words = WordSet::new(&args.words)?;
    let cipher = args.cipher.as_deref().map(str::parse::<Cipher>).transpose()?;
    // A deterministic cipher gives equal ciphertext for equal text. With a password that it does
    // not know, a model could then test guesses about a block by encrypting them.
    if !args.password_refs.is_empty() && cipher.is_some_and(Cipher::is_deterministic) {
        return Err(
            invalid("with password_refs, the cipher is aes-256-gcm or aes-256-gcm-siv").into()
        );
    }
    let recovery_keys = args
        .recovery_keys
        .iter()
        .map(|path| project.public_key(path))
        .collect::<Result<Vec<_>, _>>()?;
    // Where the operator holds a word's password, a given password must match it. After one wrong
    // guess, even the right one is refused.
    for (word, given) in &args.passwords {
        let listed =
            || session.passwords_for(word).filter_map(|name| session.policy.passwords.get(name));
        let mut has_guessed_wrong = session.has_guessed_wrong.lock();
        if listed().next().is_some()
            && (*has_guessed_wrong || listed().all(|listed| listed.password != *given))
        {
            *has_guessed_wrong = true;
            return Err(invalid(format_args!(
                "the operator holds the password of {word:?}. Name it in password_refs"
            ))
            .into());
        }
    }
    let passwords = session.resolve_passwords(&words, args.passwords, &args.password_refs)?;
    // The holder of a recovery key could decrypt the block at any time without a signature, so
    // adding one to a block under a named password always needs the gate.
    let is_always_gated = !recovery_keys.is_empty() && !args.password_refs.is_empty();
    let public_keys = Json::from_iter(recovery_keys.iter().map(PublicKey::to_string));
    let extra_details = object! { "recovery_keys": public_keys, "store": args.store };
    let extra_details = extra_details.with_some("cipher", cipher.map(|cipher| cipher.to_string()));
    let terms = |file: &TextFile| {
        Ok(GateTerms {
            details: session.details(file, &words, &args.password_refs)?.with_all(&extra_details),
            is_always_gated,
        })
    };
    let encryption =
        Encryption { passwords, cipher, recovery_keys, store: args.store, ..Encryption::default() };
    session.with_file(call, &args.path, Write, terms, |file| {
        changed_answer(&project.encrypt(file, &words, encryption)?)
    })
}

fn decrypt(
    session: &TextSession,
    call: &ToolCall,
    args: DecryptArgs,
) -> Result<Answer, TextToolError> {
    let project = &session.project;
    let words = WordSet::new(&args.words)?;
    let key = args.key_file.as_deref().map(|path| project.private_key(path)).transpose()?;
    let passwords = session.resolve_passwords(&words, args.passwords, &args.password_refs)?;
    let public_key = key.as_ref().map(|key| key.public().to_string());
    for word in words.iter() {
        if key.is_none()
            && !passwords.contains_key(word)
            && let Some(name) = session.passwords_for(word).next()
        {
            return Err(invalid(format_args!(
                "{word:?} needs a password. Name {name:?} for it in password_refs"
            ))
            .into());
        }
    }
    let uses_named_passwords = !args.password_refs.is_empty();
    let terms = |file: &TextFile| {
        let details =
            session.details(file, &words, &args.password_refs)?.with_some("key", public_key);
        // Decrypting any block with one of the operator's passwords always needs the gate.
        let blocks = if uses_named_passwords {
            Some(project.parsed(file, |document| document.count_encrypted(&words))?)
        } else {
            None
        };
        Ok(GateTerms {
            details: details.with_some("blocks", blocks.map(|count| count as u64)),
            is_always_gated: blocks > Some(0),
        })
    };
    let secrets =
        Decryption { passwords, key, visible_only: uses_named_passwords, ..Decryption::default() };
    session.with_file(call, &args.path, Write, terms, |file| {
        changed_answer(&project.decrypt(file, &words, secrets)?)
    })
}

impl TextSession {
    /// The names of the operator's passwords that may be used for `word`.
    pub(super) fn passwords_for<'s>(&'s self, word: &'s str) -> impl Iterator<Item = &'s str> {
        let usable = self
            .policy
            .passwords
            .iter()
            .filter(move |(_, listed)| listed.words.iter().any(|each| each == word));
        usable.map(|(name, _)| name.as_str())
    }

    /// Adds the operator's passwords that `references` name to the `given` ones.
    ///
    /// Each may be used only for the words that the policy lists with it. That is checked here
    /// because the encryption does not authenticate a block's word.
    fn resolve_passwords(
        &self,
        words: &WordSet,
        mut given: Passwords,
        references: &PasswordRefs,
    ) -> Result<Passwords, ep_text::Error> {
        for (word, name) in references {
            let listed =
                self.policy.passwords.get(name).filter(|listed| listed.words.contains(word));
            let listed = listed.ok_or_else(|| {
                let usable = Vec::from_iter(self.passwords_for(word));
                ErrorCause::Denied.because(format_args!(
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

    /// Describes the operation for approvers. It fails if the capability policy forbids these
    /// words, so that nobody is asked to sign something that would then be refused.
    fn details(
        &self,
        file: &TextFile,
        words: &WordSet,
        references: &PasswordRefs,
    ) -> Result<Object, TextToolError> {
        self.project.require_allowed(words)?;
        let broken = self.project.parsed(file, |document| Ok(document.anchors_after(words)))?;
        let named = Object::from_iter(
            references.iter().map(|(word, name)| (word.as_str(), Json::from(name))),
        );
        let mut details = object! {
            "words": Json::from_iter(words.iter()),
            "separators": self.project.separators().to_string(),
        };
        if !named.is_empty() {
            details = details.with("password_refs", named);
        }
        if broken > 0 {
            details = details.with("anchors_broken", broken as u64);
        }
        Ok(details)
    }
}

/// The answer after a file was rewritten, with a note on anything that the user should know.
fn changed_answer(changed: &Changed) -> Result<Answer, TextToolError> {
    let Changed { anchors_broken, still_encrypted, .. } = *changed;
    let mut answer = Answer::new("ok", changed)?;
    if changed.changed == 0 {
        answer = answer.with_note("No block was changed.");
    }
    if changed.keys_file.is_some() {
        answer = answer.with_note(
            "It wrote keys_file, from which the next encrypt keeps the blocks' keys. Move or \
             rename that with the file.",
        );
    }
    if anchors_broken > 0 {
        answer = answer.with_note(format_args!("Anchors that no longer verify: {anchors_broken}."));
    }
    if still_encrypted > 0 {
        answer = answer.with_note(format_args!(
            "Blocks of these words that are still encrypted: {still_encrypted}. enprot_inspect \
             shows where."
        ));
    }
    Ok(answer)
}

fn invalid(problem: impl std::fmt::Display) -> ep_text::Error {
    ErrorCause::Invalid.because(problem)
}
