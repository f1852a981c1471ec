//! Verification, with the system's clock, and with errors and panics as faults.

use std::time::SystemTime;

pub use ep_verifier::{DemandOptions, VerifyOptions};

use crate::Fault;
use crate::fault::catch_panic;

/// The result of verifying one document.
#[derive(Debug)]
pub struct Verification(ep_verifier::Verification);

impl Verification {
    /// See [`ep_verifier::verify`].
    pub fn new(evidence: &[u8], options: &VerifyOptions<'_>) -> Result<Self, Fault> {
        catch_panic(|| Ok(Self(ep_verifier::verify(evidence, options, SystemTime::now().into())?)))
    }

    /// See [`ep_verifier::verify_many`].
    pub fn many(
        documents: &[Result<impl AsRef<[u8]>, String>],
        options: &VerifyOptions<'_>,
    ) -> Result<Vec<Self>, Fault> {
        catch_panic(|| {
            let results = ep_verifier::verify_many(documents, options, SystemTime::now().into())?;
            Ok(results.into_iter().map(Self).collect())
        })
    }

    /// Whether the document is authentic.
    pub fn valid(&self) -> bool {
        self.0.valid()
    }

    /// See [`ep_verifier::Verification::to_json`].
    pub fn to_json(&self) -> Result<String, Fault> {
        catch_panic(|| Ok(self.0.to_json()?))
    }

    /// See [`ep_verifier::Verification::why_not`].
    pub fn why_not(
        &self,
        name: &str,
        args: &str,
        options: DemandOptions,
    ) -> Result<Option<String>, Fault> {
        catch_panic(|| Ok(self.0.why_not(name, args, options, SystemTime::now().into())?))
    }
}
