//! Tests of `ep-core`, in one binary to keep builds quick.
#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test's helpers may panic too"
)]

mod action;
mod consequence;
mod evidence;
mod formats;
mod json;
mod merkle;
mod model;
mod policy;
mod policy_loading;
mod prepared;
mod primitives;
mod reputation;
mod statements;
mod trust;
mod webauthn;

use ep_core::Json;
use ep_core::base::keys::Secret;

fn json(text: &str) -> Json {
    Json::parse(text).unwrap()
}

fn secret(byte: u8) -> Secret {
    Secret::new([byte; 32])
}

#[track_caller]
fn assert_mentions(error: impl ToString, words: &str) {
    let message = error.to_string();
    assert!(message.contains(words), "{message:?} does not mention {words:?}");
}
