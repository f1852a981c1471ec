//! The two questions, for a document and pins that come as text.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use ep_client::{
    Action, Command, Demands, Evidence, Expectations, InputError, Pins, Timestamp, Verifier,
};
use ep_core::Digest;
use ep_core::base::keys::Secret;
use serde::Deserialize;

use crate::fault::contained;
use crate::{Fault, write};

thread_local! {
    /// Reading keys costs about as much as verifying, and callers give the same ones again and again.
    static LAST_PINS: RefCell<Option<(bool, String, Rc<Pins>)>> = const { RefCell::new(None) };
}

/// What a verifier brings. It needs `pins` or `key`, unless it expects an unsigned format.
#[derive(Debug, Default)]
pub struct Inquiry<'a> {
    /// What `ep pins` printed.
    pub pins: Option<&'a str>,
    /// One issuer's public key.
    pub key: Option<&'a str>,
    /// The time to judge by, if not the present.
    pub at: Option<&'a str>,
    /// [`Expectations`], as JSON.
    pub expect: Option<&'a str>,
}

/// What a relying party demands beyond the action: [`Demands`], and the action's command.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs, reason = "each is a member of `Demands`")]
pub struct Question {
    pub any_time: bool,
    pub max_age_ms: Option<u64>,
    pub approvals: usize,
    pub passkey_only: bool,
    pub agent: Option<String>,
    pub audience: Option<String>,
    pub policy_hash: Option<Digest>,
    pub secret_key: Option<Secret>,
    pub command: Option<Command>,
}

/// What verification found.
#[derive(Debug)]
pub struct Report {
    report: ep_client::VerificationReport,
    at: Option<Timestamp>,
}

impl Report {
    /// Verifies the bytes of a file. Those that are no evidence at all are a fault.
    pub fn of(evidence: &[u8], inquiry: &Inquiry<'_>) -> Result<Self, Fault> {
        contained(|| {
            let expected = inquiry
                .expect
                .map(Expectations::parse)
                .transpose()
                .map_err(|error| error.within("expect"))?;
            let at = inquiry
                .at
                .map(str::parse::<Timestamp>)
                .transpose()
                .map_err(|error| error.within("at"))?;
            let pins = match (inquiry.pins, inquiry.key) {
                (Some(pins), None) => {
                    remembered(false, pins).map_err(|error| error.within("pins"))?
                }
                (None, Some(key)) => remembered(true, key).map_err(|error| error.within("key"))?,
                (None, None)
                    if expected
                        .as_ref()
                        .and_then(|expected| expected.format)
                        .is_some_and(|format| !format.is_signed()) =>
                {
                    Rc::default()
                }
                _ => {
                    return Err(InputError::new(
                        "give either pins or a key: a document's own keys count for nothing",
                    )
                    .into());
                }
            };
            let verifier = Verifier::new(&pins).at(at.unwrap_or_else(now));
            let verifier = expected.iter().try_fold(verifier, Verifier::expecting)?;
            Ok(Self { report: verifier.verify(&Evidence::read(evidence)?), at })
        })
    }

    /// Whether the document is authentic.
    pub fn valid(&self) -> bool {
        self.report.valid()
    }

    /// `valid`, `format`, `checks` and `statement`.
    pub fn to_json(&self) -> Result<String, Fault> {
        contained(|| write(&self.report))
    }

    /// Why it does not authorize the action `name` with the JSON text `args`. `None` if it does.
    pub fn why_not(
        &self,
        name: &str,
        args: &str,
        question: Question,
    ) -> Result<Option<String>, Fault> {
        contained(|| {
            let action = question
                .command
                .into_iter()
                .try_fold(Action::parse(name, args)?, Action::run_as)?;
            let demands = Demands {
                now: (!question.any_time).then(|| self.at.unwrap_or_else(now)),
                max_age: question.max_age_ms.map(Duration::from_millis),
                approvals: question.approvals,
                passkey_only: question.passkey_only,
                agent: question.agent,
                audience: question.audience,
                policy_hash: question.policy_hash,
                secret_key: question.secret_key,
            };
            Ok(self.report.authorizes(&action, &demands).err().map(|why| why.to_string()))
        })
    }
}

pub(crate) fn now() -> Timestamp {
    SystemTime::now().into()
}

fn remembered(is_key: bool, text: &str) -> Result<Rc<Pins>, InputError> {
    LAST_PINS.with_borrow_mut(|last| match last {
        Some((was_key, known, pins)) if *was_key == is_key && known == text => Ok(Rc::clone(pins)),
        _ => {
            let clean = text.trim_start_matches('\u{feff}').trim();
            let pins = if is_key { Pins::issuer(clean.parse()?) } else { Pins::parse(clean)? };
            Ok(Rc::clone(&last.insert((is_key, text.to_owned(), Rc::new(pins))).2))
        }
    })
}
