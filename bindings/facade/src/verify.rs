//! Offline verification of a document and pins that are given as text.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use ep_client::{
    Command, Demands, Evidence, Exact, Expectations, InputError, Pins, Timestamp, Verifier,
};
use ep_core::Digest;
use ep_core::base::keys::Secret;
use serde::Deserialize;

use crate::call::parse_action;
use crate::fault::catch_panic;
use crate::{Fault, write};

thread_local! {
/// Cache of the pins that were parsed last. Parsing keys costs about as much as verifying, and callers
    /// usually pass the same ones.
    static LAST_PINS: RefCell<Option<CachedPins>> = const { RefCell::new(None) };
}

struct CachedPins {
    form: PinsForm,
    text: String,
    pins: Rc<Pins>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum PinsForm {
    Pins,
    PinsCountingGuests,
    IssuerKey,
}

/// What to verify against. Either `pins` or `key` is required, unless `expect` names an unsigned format.
#[derive(Debug, Default)]
pub struct VerifyOptions<'a> {
    /// What `ep pins` printed.
    pub pins: Option<&'a str>,
    /// One issuer's public key.
    pub key: Option<&'a str>,
    /// The time at which the evidence must be valid. The default is now.
    pub at: Option<&'a str>,
    /// [`Expectations`], as JSON.
    pub expect: Option<&'a str>,
    /// Whether guests' signatures count. See [`Pins::counting_guests`].
    pub guests: bool,
}

/// What a relying party demands beyond the action: [`Demands`], and the action's context and command.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs, reason = "each is a member of `Demands`")]
pub struct DemandOptions {
    pub any_time: bool,
    pub max_age_ms: Option<u64>,
    pub approvals: usize,
    pub passkey_only: bool,
    pub agent: Option<String>,
    pub audience: Option<String>,
    pub policy_hash: Option<Digest>,
    pub secret_key: Option<Secret>,
    pub context: Option<Exact>,
    pub command: Option<Command>,
}

/// The result of verifying one document.
#[derive(Debug)]
pub struct Verification {
    report: ep_client::VerificationReport,
    at: Option<Timestamp>,
}

impl Verification {
    /// Verifies the bytes of a file. It fails only if the input cannot be read; see also `valid`.
    pub fn new(evidence: &[u8], options: &VerifyOptions<'_>) -> Result<Self, Fault> {
        catch_panic(|| {
            let expected = options
                .expect
                .map(Expectations::parse)
                .transpose()
                .map_err(|error| error.within("expect"))?;
            let at = options
                .at
                .map(str::parse::<Timestamp>)
                .transpose()
                .map_err(|error| error.within("at"))?;
            let format = expected.as_ref().and_then(|expected| expected.format);
            let is_unsigned = format.is_some_and(|format| !format.is_signed());
            let pins = match (options.pins, options.key) {
                (Some(pins), None) => {
                    let form =
                        if options.guests { PinsForm::PinsCountingGuests } else { PinsForm::Pins };
                    parse_pins(form, pins).map_err(|error| error.within("pins"))?
                }
                (None, Some(key)) => {
                    parse_pins(PinsForm::IssuerKey, key).map_err(|error| error.within("key"))?
                }
                (None, None) if is_unsigned => Rc::default(),
                _ => {
                    return Err(InputError::new(
                        "give either pins or a key: a document's own keys count for nothing",
                    )
                    .into());
                }
            };
            let mut verifier = Verifier::new(&pins).at(at.unwrap_or_else(now));
            if let Some(expected) = &expected {
                verifier = verifier.expecting(expected)?;
            }
            Ok(Self { report: verifier.verify(&Evidence::read(evidence)?), at })
        })
    }

    /// Whether the document is authentic.
    pub fn valid(&self) -> bool {
        self.report.valid()
    }

    /// `valid`, `format`, `checks` and `statement`.
    pub fn to_json(&self) -> Result<String, Fault> {
        catch_panic(|| write(&self.report))
    }

    /// Why it does not authorize the action `name` with the JSON text `args`. `None` if it does.
    pub fn why_not(
        &self,
        name: &str,
        args: &str,
        options: DemandOptions,
    ) -> Result<Option<String>, Fault> {
        catch_panic(|| {
            let action = parse_action(name, args, options.context, options.command)?;
            let demands = Demands {
                now: if options.any_time { None } else { Some(self.at.unwrap_or_else(now)) },
                max_age: options.max_age_ms.map(Duration::from_millis),
                approvals: options.approvals,
                passkey_only: options.passkey_only,
                agent: options.agent,
                audience: options.audience,
                policy_hash: options.policy_hash,
                secret_key: options.secret_key,
            };
            Ok(self.report.authorizes(&action, &demands).err().map(|why| why.to_string()))
        })
    }
}

pub(crate) fn now() -> Timestamp {
    SystemTime::now().into()
}

fn parse_pins(form: PinsForm, text: &str) -> Result<Rc<Pins>, InputError> {
    LAST_PINS.with_borrow_mut(|cache| {
        if let Some(cached) = cache
            && cached.form == form
            && cached.text == text
        {
            return Ok(Rc::clone(&cached.pins));
        }
        let trimmed = text.trim_start_matches('\u{feff}').trim();
        let pins = Rc::new(match form {
            PinsForm::Pins => Pins::parse(trimmed)?,
            PinsForm::PinsCountingGuests => Pins::parse(trimmed)?.counting_guests(),
            PinsForm::IssuerKey => Pins::issuer(trimmed.parse()?),
        });
        *cache = Some(CachedPins { form, text: text.to_owned(), pins: Rc::clone(&pins) });
        Ok(pins)
    })
}
