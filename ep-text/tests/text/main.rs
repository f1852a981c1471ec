//! The format, through the library. What needs a process or a gate is in `tests/text`.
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
    Document, Edit, Encryption, Error, Secret, Secrets, Separators, Words, system_random,
};

const CHEAP: &str = "$argon2$m=8,p=1,t=1";

type Store = BTreeMap<String, zeroize::Zeroizing<Vec<u8>>>;

fn block(word: &str, body: &str) -> String {
    format!("// <( BEGIN {word} )>\n{body}// <( END {word} )>\n")
}

fn words(list: &str) -> Words {
    Words::new([list]).unwrap()
}

fn passwords(list: &str, password: &str) -> BTreeMap<String, Secret> {
    list.split(',').map(|word| (word.to_owned(), password.to_owned().into())).collect()
}

fn cheaply(list: &str) -> Encryption {
    Encryption {
        passwords: passwords(list, "pw"),
        kdf: CHEAP.parse().ok(),
        ..Encryption::default()
    }
}

fn with<T>(text: &str, work: impl FnOnce(Document<'_>) -> Result<T, Error>) -> Result<T, Error> {
    work(Document::parse(text, &Separators::default())?)
}

fn encrypt(text: &str, list: &str, how: &Encryption, store: &Store) -> Result<Edit, Error> {
    with(text, |document| document.encrypt(&words(list), how, store, system_random))
}

/// Under the password `pw`.
fn sealed(text: &str, list: &str) -> String {
    encrypt(text, list, &cheaply(list), &Store::new()).unwrap().text().to_string()
}

fn opened(text: &str, list: &str, store: &Store) -> Result<String, Error> {
    let secrets = Secrets { passwords: passwords(list, "pw"), ..Secrets::default() };
    with(text, |document| Ok(document.decrypt(&words(list), &secrets, store)?.text().to_string()))
}

#[track_caller]
fn assert_fails<T>(result: Result<T, Error>, saying: &str) {
    let error = result.err().unwrap().to_string();
    assert!(error.contains(saying), "{error}");
}
