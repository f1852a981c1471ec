//! `ep text keygen`.

use std::path::PathBuf;

use ep_text::{Algorithm, PrivateKey, system_random};
use serde_json::json;

use super::failure;
use crate::files;
use crate::output::{Answer, Exit, Output};

#[derive(clap::Args)]
pub(crate) struct Generate {
    /// It writes NAME.priv.pem and NAME.pub.pem, over nothing
    name: PathBuf,
    /// ed25519, mldsa or composite-ed25519-mldsa, to sign; mlkem, to open blocks
    #[arg(long, default_value = "ed25519")]
    alg: Algorithm,
}

pub(super) fn generate(Generate { name, alg }: &Generate, out: Output) -> Answer {
    let key = PrivateKey::generate(*alg, system_random).map_err(failure)?;
    let [private, public] = ["priv.pem", "pub.pem"].map(|end| name.with_added_extension(end));
    files::require_creatable(&public)?;
    files::require_creatable(&private)?;
    files::create(&private, &key.pem(), files::PRIVATE)?;
    files::create(&public, &key.public().pem(), files::ORDINARY)?;
    let (private, public) = (private.display().to_string(), public.display().to_string());
    let words = format!(
        "{}\nWrote {public} and {private}. That one is not encrypted: keep it out of an agent's reach.",
        key.public()
    );
    let facts = json!({ "alg": alg.to_string(), "fingerprint": key.public().fingerprint(), "private": private, "public": public });
    out.result(&facts, words).map(|()| Exit::Yes)
}
