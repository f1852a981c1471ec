//! Random bytes, secrets and ids, from the operating system.

use ep_core::base::keys::Secret;

use crate::Unavailable;

/// A new secret from the operating system's random source.
pub fn secret() -> Result<Secret, Unavailable> {
    bytes().map(Secret::new)
}

pub(crate) fn bytes<const N: usize>() -> Result<[u8; N], Unavailable> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| Unavailable::failed("get random bytes", error))?;
    Ok(bytes)
}

/// A random id that is not a secret: `prefix`, and 24 hexadecimal digits.
pub(crate) fn id(prefix: &str) -> Result<String, Unavailable> {
    Ok(format!("{prefix}{:.24}", ep_core::Digest(bytes()?).bare()))
}
