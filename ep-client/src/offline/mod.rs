//! Functions that need no gate, such as issuing evidence, hashing an action, and auditing a ledger.
//!
//! Each is a type, which is built as a request is: `new` takes the required fields, and each optional
//! field has a method of its name. `run` calls the function.
//!
//! ```
//! use ep_client::offline::{GenerateKey, IssueReceipt};
//! use ep_client::{Evidence, Pins};
//!
//! let issuer = GenerateKey::new().run()?;
//! let receipt = IssueReceipt::new(r#"{"order": 7}"#.parse()?, issuer.secret_key).run()?;
//! assert!(Evidence::from_json(receipt)?.verify(&Pins::issuer(issuer.public_key)).valid());
//! # Ok::<(), ep_client::InputError>(())
//! ```

mod evidence;
mod trust;

use std::time::SystemTime;

pub use ep_core::consequence::{
    BlastRadius, Candidate, FigureSource, FigureSources, Preview, Routing, TrustState,
};
pub use ep_core::ledger::Audited;
pub use ep_core::trust::primitives::Primitive;
pub use ep_core::trust::sealed::SealReport;
pub use ep_core::trust::{Failure, FileSummary, ProofResult, TrustEvaluation};
pub use evidence::*;
pub use trust::*;

use crate::Timestamp;

/// Declares a function's type. The bindings read it from JSON, and take their own types from its schema.
macro_rules! function {
    ($(#[$meta:meta])* $name:ident {
        $($(#[$($required_meta:tt)*])* pub $required:ident: $required_type:ty,)*
        $([optional] $($(#[$($optional_meta:tt)*])* pub $optional:ident: $optional_type:ty,)+)?
    }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$($required_meta)*])* pub $required: $required_type,)*
            $($($(#[$($optional_meta)*])* pub $optional: $optional_type,)+)?
        }

        impl $name {
            /// Takes the required fields.
            #[must_use = "call `run`"]
            #[allow(clippy::new_without_default, reason = "every function is built in one way")]
            pub fn new($($required: $required_type),*) -> Self {
                Self { $($required,)* $($($optional: None,)+)? }
            }

            $($(
                #[doc = concat!("Sets `", stringify!($optional), "`.")]
                #[must_use]
                pub fn $optional(self, $optional: $optional_type) -> Self {
                    Self { $optional, ..self }
                }
            )+)?
        }
    };
}
use function;

fn now() -> Timestamp {
    SystemTime::now().into()
}
