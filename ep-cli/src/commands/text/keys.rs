//! `ep text keygen`.

use std::io::Write as _;
use std::path::{Path, PathBuf};

use ep_text::{Algorithm, PrivateKey, system_random};
use serde_json::json;

use super::failure;
use crate::output::{Answer, Exit, Failure, Output};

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
    if let Some(taken) =
        [&private, &public].into_iter().find(|path| path.symlink_metadata().is_ok())
    {
        return Err(Failure::usage(format_args!("{}: it exists", taken.display())));
    }
    create(&private, &key.pem(), 0o600)?;
    create(&public, &key.public().pem(), 0o644)?;
    let (private, public) = (private.display().to_string(), public.display().to_string());
    let words = format!(
        "{}\nWrote {public} and {private}. That one is not encrypted: keep it out of an agent's reach.",
        key.public()
    );
    let facts = json!({ "alg": alg.to_string(), "fingerprint": key.public().fingerprint(), "private": private, "public": public });
    out.result(&facts, words).map(|()| Exit::Yes)
}

fn create(
    path: &Path,
    text: &str,
    #[cfg_attr(not(unix), expect(unused, reason = "there are no modes"))] mode: u32,
) -> Result<(), Failure> {
    let write = || {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
        let mut file = builder.tempfile_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
        file.write_all(text.as_bytes()).and_then(|()| file.as_file().sync_all())?;
        file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error: std::io::Error| {
        Failure::usage(format_args!("{}: {error}", path.display()))
    })
}
