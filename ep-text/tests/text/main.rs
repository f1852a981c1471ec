//! Tests of the EPT format through the library, and their shared helpers.
//!
//! Tests that need a process or a gate are in the repository's top-level `tests/text`.
#![allow(
    clippy::indexing_slicing,
    clippy::unwrap_used,
    clippy::panic,
    reason = "a test's helpers may panic too"
)]

mod properties;
mod vectors;
mod weak_spots;

use std::collections::BTreeMap;

use ep_text::{
    Decryption, Document, Edit, Encryption, Error, SecretString, Separators, WordSet, system_random,
};

/// The cheapest Argon2 costs, to keep the tests fast.
const CHEAP_KDF: &str = "$argon2$m=8,p=1,t=1";

type Store = BTreeMap<String, zeroize::Zeroizing<Vec<u8>>>;

fn block(word: &str, body: &str) -> String {
    format!("// <( BEGIN {word} )>\n{body}// <( END {word} )>\n")
}

fn words(list: &str) -> WordSet {
    WordSet::new([list]).unwrap()
}

fn passwords(list: &str, password: &str) -> BTreeMap<String, SecretString> {
    list.split(',').map(|word| (word.to_owned(), password.to_owned().into())).collect()
}

fn cheap_options(list: &str) -> Encryption {
    Encryption {
        passwords: passwords(list, "pw"),
        kdf: CHEAP_KDF.parse().ok(),
        ..Encryption::default()
    }
}

fn with_document<T>(
    text: &str,
    work: impl FnOnce(Document<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    work(Document::parse(text, &Separators::default())?)
}

fn encrypt(text: &str, list: &str, options: &Encryption, store: &Store) -> Result<Edit, Error> {
    with_document(text, |document| document.encrypt(&words(list), options, store, system_random))
}

/// Encrypts the words in `list` with the password `pw`.
fn encrypted(text: &str, list: &str) -> String {
    encrypt(text, list, &cheap_options(list), &Store::new()).unwrap().text().to_string()
}

fn decrypted(text: &str, list: &str, store: &Store) -> Result<String, Error> {
    let secrets = Decryption { passwords: passwords(list, "pw"), ..Decryption::default() };
    with_document(text, |document| {
        Ok(document.decrypt(&words(list), &secrets, store)?.text().to_string())
    })
}

#[track_caller]
fn assert_fails<T>(result: Result<T, Error>, expected: &str) {
    let error = result.err().unwrap().to_string();
    assert!(error.contains(expected), "{error}");
}
