//! The WebAssembly module that `bindings/node/lib/portable/abi.ts` calls.
//!
//! The host pushes a call's arguments, calls the function, and reads its reply from the output. A
//! function returns false if the output is an error's message. The module imports nothing, so it
//! can reach nothing outside its memory, and it never follows a pointer of the host's.
#![allow(unsafe_code, reason = "`no_mangle` names the exports; there is no unsafe block")]

mod page;

use std::borrow::Cow;
use std::cell::RefCell;

use ep_core::evidence::{Evidence, decode_text};
use ep_core::{InputError, Json, Timestamp};
use ep_verifier::{Verification, VerifyOptions};

thread_local! {
    static ARGUMENTS: RefCell<Vec<Option<Vec<u8>>>> = const { RefCell::new(Vec::new()) };
    static OUTPUT: RefCell<String> = const { RefCell::new(String::new()) };
    /// The result of the last `verify`. Only one is kept, so the host has nothing to free.
    static LAST: RefCell<Option<Verification>> = const { RefCell::new(None) };
}

/// The most bytes in an argument. One byte more is enough to have it refused.
#[unsafe(no_mangle)]
pub extern "C" fn max_bytes() -> usize {
    Evidence::MAX_BYTES
}

/// Adds an argument, and returns the address at which the host must write its bytes.
#[unsafe(no_mangle)]
pub extern "C" fn push_argument(length: usize) -> *mut u8 {
    ARGUMENTS
        .with_borrow_mut(|arguments| arguments.push_mut(None).insert(vec![0; length]).as_mut_ptr())
}

/// Adds an argument that was not given.
#[unsafe(no_mangle)]
pub extern "C" fn push_absent() {
    ARGUMENTS.with_borrow_mut(|arguments| arguments.push(None));
}

/// The address of the last call's output, which is UTF-8.
#[unsafe(no_mangle)]
pub extern "C" fn output_address() -> *const u8 {
    OUTPUT.with_borrow(|output| output.as_ptr())
}

/// The length of that output.
#[unsafe(no_mangle)]
pub extern "C" fn output_length() -> usize {
    OUTPUT.with_borrow(String::len)
}

/// Takes the options and a document, and replies `true` or `false`: whether it is authentic.
#[unsafe(no_mangle)]
pub extern "C" fn verify(now: f64) -> bool {
    call(|arguments| {
        let verification = arguments.with_options(|options| {
            ep_verifier::verify(arguments.bytes(5).unwrap_or_default(), options, time(now))
        })?;
        Ok(keep(Some(verification)))
    })
}

/// Like `verify`, but a document that cannot be read gets a result too. In place of the document, a
/// further argument may say why it could not be encoded. With neither, it only checks the options.
#[unsafe(no_mangle)]
pub extern "C" fn verify_listed(now: f64) -> bool {
    call(|arguments| {
        let problem = arguments.text(6, "evidence")?.map(Cow::into_owned);
        let documents = Vec::from_iter(arguments.bytes(5).map(Ok).or(problem.map(Err)));
        let mut results = arguments
            .with_options(|options| ep_verifier::verify_many(&documents, options, time(now)))?;
        Ok(keep(results.pop()))
    })
}

/// Replies with the last result, as JSON.
#[unsafe(no_mangle)]
pub extern "C" fn to_json(_now: f64) -> bool {
    call(|_| with_last(Verification::to_json))
}

/// Takes an action's name, its arguments and the demands. Replies with why the last result does not
/// authorize that, as a JSON string, or with `null`.
#[unsafe(no_mangle)]
pub extern "C" fn why_not(now: f64) -> bool {
    call(|arguments| {
        let name = arguments.exact_text(0, "action")?;
        let args = arguments.exact_text(1, "arguments")?;
        let demands = Json::parse(arguments.exact_text(2, "demands")?)?.to_members()?;
        let why = with_last(|last| last.why_not(name, args, demands, time(now)))?;
        Ok(Json::from(why).to_string())
    })
}

/// Takes the document, the pins, the time, the expectations and whether guests count. Replies with
/// what the auditor's page shows, as JSON.
#[unsafe(no_mangle)]
pub extern "C" fn describe(now: f64) -> bool {
    call(|arguments| page::describe(arguments, time(now)))
}

/// The arguments of one call, by position.
struct Arguments(Vec<Option<Vec<u8>>>);

impl Arguments {
    fn bytes(&self, position: usize) -> Option<&[u8]> {
        self.0.get(position)?.as_deref()
    }

    /// An argument that may be the content of a file.
    fn text(&self, position: usize, name: &str) -> Result<Option<Cow<'_, str>>, InputError> {
        self.bytes(position).map(decode_text).transpose().map_err(|error| error.within(name))
    }

    /// An argument in which a byte-order mark is a character like any other.
    fn exact_text(&self, position: usize, name: &str) -> Result<&str, InputError> {
        self.text(position, name)?;
        str::from_utf8(self.bytes(position).unwrap_or_default()).map_err(InputError::new)
    }

    /// Reads the first five arguments as the options.
    fn with_options<T>(
        &self,
        work: impl FnOnce(&VerifyOptions<'_>) -> Result<T, InputError>,
    ) -> Result<T, InputError> {
        let given = |position, name| {
            self.bytes(position).map(|_| self.exact_text(position, name)).transpose()
        };
        work(&VerifyOptions {
            pins: given(0, "pins")?,
            key: given(1, "key")?,
            at: given(2, "at")?,
            expect: given(3, "expect")?,
            guests: self.bytes(4).is_some(),
        })
    }
}

fn call(work: impl FnOnce(&Arguments) -> Result<String, InputError>) -> bool {
    let reply = work(&Arguments(ARGUMENTS.take()));
    let succeeded = reply.is_ok();
    OUTPUT.set(reply.unwrap_or_else(|error| error.to_string()));
    succeeded
}

/// Keeps the result, and says whether it is valid.
fn keep(verification: Option<Verification>) -> String {
    let valid = verification.as_ref().is_some_and(Verification::valid);
    LAST.set(verification);
    valid.to_string()
}

fn with_last<T>(
    read: impl FnOnce(&Verification) -> Result<T, InputError>,
) -> Result<T, InputError> {
    LAST.with_borrow(|last| {
        read(last.as_ref().ok_or_else(|| InputError::new("nothing was verified"))?)
    })
}

/// Converts the value of `Date.now()`.
fn time(millis: f64) -> Timestamp {
    Timestamp::from_millis(millis as i64)
}
