//! The total of a limit over its sliding window, for one value of its `per`.

use std::time::Duration;

use crate::Timestamp;
use crate::base::grant::Amount;

/// The most entries in a tally. Past that, the two that are closest in time are merged, so that a
/// decision costs the same however many runs the window has.
const MAX_ENTRIES: usize = 128;
const HEADER_BYTES: usize = 16;
const ENTRY_BYTES: usize = 24;

/// The amounts that runs have booked, oldest first.
///
/// A merged entry takes the later time. So the total is never too low, and a run is counted for at
/// most 2% longer than the window.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tally {
    window: Duration,
    /// Nothing that was booked up to this time is in `entries`.
    start: Timestamp,
    /// Each entry holds what was booked after the one before it, up to its own time.
    entries: Vec<(Timestamp, Amount)>,
}

impl Tally {
    /// A tally with nothing booked before `now`.
    pub fn new(window: Duration, now: Timestamp) -> Self {
        Self { window, start: Timestamp::from_millis(now.millis() - 1), entries: Vec::new() }
    }

    /// The same bookings under another window.
    #[must_use]
    pub fn with_window(self, window: Duration) -> Self {
        Self { window, ..self }
    }

    /// The sum of what was booked in the window that ends at `now`.
    pub fn total(&self, now: Timestamp) -> Amount {
        self.live(now).fold(Amount::default(), |total, (_, amount)| total.plus(*amount))
    }

    /// When the total next falls, unless it is 0.
    pub fn next_release(&self, now: Timestamp) -> Option<Timestamp> {
        let (at, _) = self.live(now).find(|(_, amount)| *amount > Amount::default())?;
        Some(*at + self.window)
    }

    /// When the last booking leaves the window.
    pub fn expires_at(&self) -> Timestamp {
        self.newest() + self.window
    }

    /// The time under which a run at `now` is booked. It is later if the clock has stepped back.
    pub fn booking_time(&self, now: Timestamp) -> Timestamp {
        now.max(self.newest()).max(self.start + Duration::from_millis(1))
    }

    /// Adds `amount` at a [`Tally::booking_time`], which is an earlier one if a refund is undone.
    pub fn add(&mut self, at: Timestamp, amount: Amount) {
        if at > self.newest() {
            self.drop_expired(at);
            self.entries.push((at, amount));
            self.merge_closest();
        } else if let Some(total) = self.entry_for(at) {
            *total = total.plus(amount);
        }
    }

    /// Reverses [`Tally::add`].
    pub fn remove(&mut self, at: Timestamp, amount: Amount) {
        if let Some(total) = self.entry_for(at) {
            *total = total.minus(amount);
        }
    }

    fn newest(&self) -> Timestamp {
        self.entries.last().map_or(self.start, |(at, _)| *at)
    }

    fn live(&self, now: Timestamp) -> impl Iterator<Item = &(Timestamp, Amount)> {
        self.entries.iter().skip_while(move |(at, _)| *at + self.window <= now)
    }

    fn entry_for(&mut self, booked_at: Timestamp) -> Option<&mut Amount> {
        let entry = self.entries.iter_mut().find(|(at, _)| *at >= booked_at);
        entry.filter(|_| booked_at > self.start).map(|(_, amount)| amount)
    }

    fn drop_expired(&mut self, now: Timestamp) {
        let expired = self.entries.partition_point(|(at, _)| *at + self.window <= now);
        if let Some((at, _)) = self.entries.drain(..expired).next_back() {
            self.start = at;
        }
    }

    /// Merges the second and the third of the three entries in a row that span the least time.
    fn merge_closest(&mut self) {
        if self.entries.len() <= MAX_ENTRIES {
            return;
        }
        let times = || self.entries.iter().map(|(at, _)| *at);
        let spans = times().zip(times().skip(2)).map(|(first, third)| third.since(first));
        let Some((_, second)) = spans.zip(1..).min() else { return };
        let (_, amount) = self.entries.remove(second);
        if let Some((_, total)) = self.entries.get_mut(second) {
            *total = total.plus(amount);
        }
    }
}

// The stored form: big-endian milliseconds of the window and the start, then each entry's time and amount.
impl Tally {
    /// The stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(HEADER_BYTES + ENTRY_BYTES * self.entries.len());
        bytes.extend((self.window.as_millis() as u64).to_be_bytes());
        bytes.extend(self.start.millis().to_be_bytes());
        for (at, amount) in &self.entries {
            bytes.extend(at.millis().to_be_bytes());
            bytes.extend(amount.to_bytes());
        }
        bytes
    }

    /// Reads the stored form.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let time = |bytes: &[u8; 8]| Timestamp::from_millis(i64::from_be_bytes(*bytes));
        let (window, bytes) = bytes.split_first_chunk()?;
        let (start, bytes) = bytes.split_first_chunk()?;
        let (entries, []) = bytes.as_chunks::<ENTRY_BYTES>() else { return None };
        let entry = |bytes: &[u8; ENTRY_BYTES]| {
            Some((time(bytes.first_chunk()?), Amount::from_bytes(*bytes.last_chunk()?)?))
        };
        Some(Self {
            window: Duration::from_millis(u64::from_be_bytes(*window)),
            start: time(start),
            entries: entries.iter().map(entry).collect::<Option<_>>()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WINDOW: Duration = Duration::from_secs(1000);

    fn at(millis: i64) -> Timestamp {
        Timestamp::from_millis(millis)
    }

    #[test]
    fn a_booking_leaves_at_the_end_of_its_window_and_a_late_refund_takes_from_no_other() {
        let mut tally = Tally::new(WINDOW, at(0));
        tally.add(at(0), 5.into());
        tally.add(at(10), 7.into());
        assert_eq!(tally.total(at(999_999)), 12.into());
        assert_eq!(tally.total(at(1_000_000)), 7.into());
        assert_eq!(tally.next_release(at(1_000_000)), Some(at(1_000_010)));

        tally.add(at(1_000_005), 1.into());
        tally.remove(at(0), 5.into());
        assert_eq!(tally.total(at(1_000_005)), 8.into());
        tally.remove(at(10), 7.into());
        assert_eq!(tally.total(at(1_000_005)), 1.into());
        tally.add(at(10), 7.into());
        assert_eq!(tally.total(at(1_000_005)), 8.into());
    }

    #[test]
    fn a_clock_that_steps_back_frees_nothing() {
        let mut tally = Tally::new(WINDOW, at(5000));
        tally.add(tally.booking_time(at(5000)), 1.into());
        tally.add(tally.booking_time(at(0)), 1.into());
        assert_eq!([0, 1_004_999].map(|now| tally.total(at(now))), [2.into(); 2]);
    }

    /// Compares a tally with the full list of its bookings, through bursts, pauses and refunds.
    #[test]
    fn the_total_is_never_too_low_and_counts_no_run_two_percent_too_long() {
        let mut state = 7_u64;
        let mut random = |below: u64| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) % below
        };
        let mut tally = Tally::new(WINDOW, at(0));
        let mut bookings = Vec::<(Timestamp, Amount)>::new();
        let mut now = at(0);
        for step in 0..6000 {
            now = now + Duration::from_millis(random([3, 900, 9000, 40][step / 500 % 4]));
            if random(9) == 0 && !bookings.is_empty() {
                let (booked_at, amount) = bookings.remove(random(bookings.len() as u64) as usize);
                tally.remove(booked_at, amount);
            }
            let booking = (tally.booking_time(now), Amount::from(random(500) as u32));
            tally.add(booking.0, booking.1);
            bookings.push(booking);
            tally = Tally::from_bytes(&tally.to_bytes()).unwrap();

            let within = |window: Duration| {
                let live = bookings.iter().filter(|(at, _)| *at + window > now);
                live.fold(Amount::default(), |total, (_, amount)| total.plus(*amount))
            };
            assert!((within(WINDOW)..=within(WINDOW * 102 / 100)).contains(&tally.total(now)));
            assert!(tally.entries.len() <= MAX_ENTRIES);
        }
    }
}
