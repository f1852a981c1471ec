//! Where an event stream is resumed from, when, and how often.

use std::time::Duration;

use reqwest::header::HeaderValue;

const DEFAULT_DELAY: Duration = Duration::from_secs(1);
const MIN_DELAY: Duration = Duration::from_millis(100);
const MAX_DELAY: Duration = Duration::from_secs(30);
/// How many times in a row a stream may end with no new event id. A server may close the stream
/// whenever it likes, and have the client poll until the answer is ready.
const MAX_IDLE_STREAMS: u32 = 300;
/// How many tries in a row may fail to open the stream.
const MAX_FAILURES: u32 = 3;

/// What lasts from one connection of an event stream to the next.
#[derive(Default)]
pub(super) struct Resumption {
    last_event_id: Option<HeaderValue>,
    /// The delay that the server last asked for.
    retry: Option<Duration>,
    idle_streams: u32,
    failures: u32,
}

impl Resumption {
    pub(super) fn last_event_id(&self) -> Option<&HeaderValue> {
        self.last_event_id.as_ref()
    }

    /// Records a connection that has ended, with the last event id and `retry` that it gave.
    pub(super) fn note_stream(&mut self, event_id: Option<HeaderValue>, retry: Option<Duration>) {
        self.retry = retry.or(self.retry);
        self.failures = 0;
        if event_id.is_some() && event_id != self.last_event_id {
            self.last_event_id = event_id;
            self.idle_streams = 0;
        } else {
            self.idle_streams = self.idle_streams.saturating_add(1);
        }
    }

    /// Records a try that opened no stream.
    pub(super) fn note_failure(&mut self) {
        self.failures += 1;
    }

    /// The delay before a stream that has ended is opened again.
    pub(super) fn delay(&self) -> Duration {
        self.retry.unwrap_or(DEFAULT_DELAY).clamp(MIN_DELAY, MAX_DELAY)
    }

    /// The delay before the next try to get a request's answer, or `None` if it is time to give up.
    pub(super) fn next_try(&self) -> Option<Duration> {
        if self.idle_streams >= MAX_IDLE_STREAMS || self.failures >= MAX_FAILURES {
            return None;
        }
        Some((0..self.failures).fold(self.delay(), |delay, _| backoff(delay)))
    }
}

/// The delay after a failed try, given the one before it.
pub(super) fn backoff(delay: Duration) -> Duration {
    (2 * delay).clamp(DEFAULT_DELAY, MAX_DELAY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle_streams_keep_the_id_and_the_delay_until_there_are_too_many() {
        let asked = Some(Duration::from_secs(7));
        let mut resumption = Resumption::default();
        for id in ["1", "2"].map(HeaderValue::from_static) {
            resumption.note_stream(Some(id.clone()), asked);
            for repeated in [None, Some(&id)].into_iter().cycle().take(MAX_IDLE_STREAMS as usize) {
                assert_eq!((resumption.next_try(), resumption.last_event_id()), (asked, Some(&id)));
                resumption.note_stream(repeated.cloned(), None);
            }
            assert_eq!(resumption.next_try(), None);
        }
    }
}
