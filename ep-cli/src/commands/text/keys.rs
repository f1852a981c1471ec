//! `ep text keygen`: generates a key pair.

use std::path::PathBuf;

use ep_text::{Algorithm, PrivateKey, system_random};
use serde_json::json;

use super::failure;
use crate::files;
use crate::output::{CommandResult, Exit, Output};

#[derive(clap::Args)]
pub(crate) struct KeygenArgs {
    /// Writes NAME.priv.pem and NAME.pub.pem. Neither may exist
    name: PathBuf,
    /// ed25519, mldsa or composite-ed25519-mldsa for signing; mlkem for encrypting blocks
    #[arg(long, default_value = "ed25519")]
    alg: Algorithm,
}

pub(super) fn generate(KeygenArgs { name, alg }: &KeygenArgs, out: Output) -> CommandResult {
    let key = PrivateKey::generate(*alg, system_random).map_err(failure)?;
    let [private, public] = ["priv.pem", "pub.pem"].map(|end| name.with_added_extension(end));
    files::require_creatable(&public)?;
    files::require_creatable(&private)?;
    files::create(&private, &key.pem(), files::PRIVATE)?;
    files::create(&public, &key.public().pem(), files::ORDINARY)?;
    let private = private.display().to_string();
    let public = public.display().to_string();
    let message = format!(
        "{}\nWrote {public} and {private}. That one is not encrypted: keep it out of an agent's reach.",
        key.public()
    );
    let facts = json!({ "alg": alg.to_string(), "fingerprint": key.public().fingerprint(), "private": private, "public": public });
    out.result(&facts, message).map(|()| Exit::Yes)
}
