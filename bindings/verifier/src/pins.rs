//! Cache of the pins that were used last. Parsing keys costs about as much as verifying, and callers
//! usually pass the same ones.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use ep_core::InputError;
use ep_core::evidence::{Pins, PreparedPins};

const MAX_CACHED: usize = 4;
/// How many documents it takes for the tables of bulk verification to repay their cost.
const BULK_THRESHOLD: usize = 500;

/// The most recently used come first. Nothing waits for the lock, since a forked child may inherit
/// it locked.
static CACHE: Mutex<Vec<Arc<CachedPins>>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PinsForm {
    Pins,
    PinsCountingGuests,
    IssuerKey,
}

pub(crate) struct CachedPins {
    form: PinsForm,
    text: String,
    pub(crate) pins: PreparedPins,
    documents: AtomicUsize,
}

impl CachedPins {
    pub(crate) fn parse(form: PinsForm, text: &str) -> Result<Arc<Self>, InputError> {
        if let Some(cached) = Self::find(form, text) {
            return Ok(cached);
        }
        let trimmed = text.trim_start_matches('\u{feff}').trim();
        let pins = PreparedPins::new(match form {
            PinsForm::Pins => Pins::parse(trimmed)?,
            PinsForm::PinsCountingGuests => Pins::parse(trimmed)?.counting_guests(),
            PinsForm::IssuerKey => Pins::issuer(trimmed.parse()?),
        });
        let parsed = Arc::new(Self { form, text: text.to_owned(), pins, documents: 0.into() });
        if let Ok(mut cache) = CACHE.try_lock()
            && !cache.iter().any(|cached| cached.is(form, text))
        {
            cache.truncate(MAX_CACHED - 1);
            cache.insert(0, Arc::clone(&parsed));
        }
        Ok(parsed)
    }

    /// Counts more documents, and says whether these pins have had enough for the bulk path.
    pub(crate) fn count_towards_bulk(&self, documents: usize) -> bool {
        self.documents.load(Ordering::Relaxed) >= BULK_THRESHOLD
            || self.documents.fetch_add(documents, Ordering::Relaxed) + documents >= BULK_THRESHOLD
    }

    fn find(form: PinsForm, text: &str) -> Option<Arc<Self>> {
        let mut cache = CACHE.try_lock().ok()?;
        let place = cache.iter().position(|cached| cached.is(form, text))?;
        cache.get_mut(..=place)?.rotate_right(1);
        cache.first().cloned()
    }

    fn is(&self, form: PinsForm, text: &str) -> bool {
        self.form == form && self.text == text
    }
}
