//! Evidence that can be checked offline, under keys that the caller pins.
//!
//! [`Evidence::verify`] answers whether a document is authentic. [`Report::authorizes`] answers a
//! second question: whether it authorizes the caller's own action.

mod pins;
pub mod receipt;
pub mod refusal;
mod report;
pub mod signoff;
pub mod trust_receipt;

use serde::Serialize;

pub use pins::{ApproverPin, EarlierPins, Pins};
pub use report::{Check, Demands, NotAuthorized, Report, Signer, Statement};

use crate::{InputError, Json};

/// A document whose format is known, and which nothing vouches for yet.
#[derive(Debug, Clone)]
pub struct Evidence {
    format: Format,
    document: Json,
}

impl Evidence {
    /// Reads JSON text and finds its format.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        Self::from_json(Json::parse(text)?)
    }

    /// Finds the format of a value that is already read.
    pub fn from_json(document: Json) -> Result<Self, InputError> {
        let has = |name| document.member(name).is_some();
        let format = if document.get("@version").as_str() == Some(refusal::VERSION) {
            Format::Refusal
        } else if has("@version") || has("payload") {
            Format::Receipt
        } else if has("contexts") || has("signoffs") {
            Format::TrustReceipt
        } else {
            return Err(InputError::new(
                "not a receipt: it has no `@version`, `payload` or `signoffs`",
            ));
        };
        Ok(Self { format, document })
    }

    /// Runs every check of the format. A key inside the document counts for nothing.
    pub fn verify(self, pins: &Pins) -> Report {
        let document = match self.document.into_profile() {
            Ok(document) => document,
            Err(error) => {
                return Report::new(
                    self.format,
                    vec![Check::new("number_profile", Err(error))],
                    None,
                );
            }
        };
        match self.format {
            Format::Receipt => receipt::verify(&document, pins),
            Format::TrustReceipt => trust_receipt::verify(&document, pins),
            Format::Refusal => refusal::verify(&document, pins),
        }
    }
}

/// The kinds of document.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// `EP-RECEIPT-v1`: an issuer's word. The gate issues one when its policy allows an action.
    Receipt,
    /// A trust receipt: the approvers' own signatures, and proof that they were logged.
    TrustReceipt,
    /// An issuer's word that it refused. It never authorizes.
    Refusal,
}

impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Receipt => "receipt",
            Self::TrustReceipt => "trust receipt",
            Self::Refusal => "refusal",
        })
    }
}

/// `Ok` if `holds`, else the problem.
fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}
