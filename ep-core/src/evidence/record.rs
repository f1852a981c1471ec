//! `EP-EVIDENCE-RECORD-v1`: a chain of time attestations, each covering the previous one.
//!
//! Renewing the attestation keeps an artifact credible after the first one's algorithms have
//! weakened.

use super::time_attestation::{self, TimeAttestation, TimeExpectations};
use super::verdict::require;
use super::{FormatVerdict, Pins, Statement, shape};
use crate::{Json, Sha2Digest, object};

pub(super) const VERSION: &str = "EP-EVIDENCE-RECORD-v1";
const MAX_STAMPS: usize = 1024;
const CHECKS: &[&str] = &[
    "version",
    "chain_nonempty",
    "protected_bound",
    "all_timestamps_valid",
    "chain_linked",
    "monotonic_time",
];

/// The attestations of a valid record, oldest first.
#[derive(Debug, Clone)]
pub struct EvidenceRecord(pub Vec<TimeAttestation>);

/// Checks that `record` protects `artifact`, which is the hash of what the caller holds.
pub fn verify(record: &Json, artifact: &Sha2Digest, pins: &Pins) -> FormatVerdict<EvidenceRecord> {
    FormatVerdict::of(CHECKS, |checks| {
        checks.record("version", shape::version(record, VERSION))?;
        let stamps = record.get("archive_timestamps").items();
        let fits = (1..=MAX_STAMPS).contains(&stamps.len());
        checks.require(
            "chain_nonempty",
            fits,
            format_args!("`archive_timestamps` is not an array of 1 to {MAX_STAMPS} items"),
        )?;
        let stamps = Vec::from_iter(stamps.iter().map(|stamp| stamp.get("time_attestation")));

        let protected = labelled(record.get("protected_hash"));
        checks.require(
            "protected_bound",
            protected.as_ref() == Some(artifact),
            "it protects another artifact",
        );
        let attested = stamps.iter().enumerate().filter_map(|(index, stamp)| {
            let attested =
                time_attestation::verify(stamp, pins, &TimeExpectations::default()).into_result();
            checks.record(
                "all_timestamps_valid",
                attested.map_err(|problem| format!("archive_timestamps[{index}]: {problem}")),
            )
        });
        let attested = Vec::from_iter(attested);
        checks.record("chain_linked", linked(protected, &stamps));
        let times = stamps
            .iter()
            .map(|stamp| shape::instant(stamp.get("time")))
            .collect::<Option<Vec<_>>>();
        checks.require(
            "monotonic_time",
            times.is_some_and(|times| times.is_sorted_by(|a, b| a < b)),
            "the times do not increase",
        );
        Some(EvidenceRecord(attested))
    })
}

fn linked(protected: Option<Sha2Digest>, stamps: &[&Json]) -> Result<(), String> {
    let first = stamps.first().and_then(|first| labelled(first.get("hashed")));
    require(
        first.is_some() && first == protected,
        "the first attestation does not cover `protected_hash`",
    )?;
    let renews = |[previous, next]: &[&Json; 2]| {
        let covered = labelled(next.get("hashed")).zip(previous.signed_text());
        covered.is_some_and(|(hash, text)| hash.function.hash(text.as_bytes()) == hash.bytes)
    };
    require(
        stamps.array_windows().all(renews),
        "a renewal does not cover the attestation before it",
    )
}

fn labelled(hash: &Json) -> Option<Sha2Digest> {
    Sha2Digest::labelled(hash.as_str()?)
}

impl From<EvidenceRecord> for Statement {
    fn from(EvidenceRecord(stamps): EvidenceRecord) -> Self {
        let mut signed_by = Vec::from_iter(stamps.iter().map(|stamp| stamp.authority.clone()));
        signed_by.dedup();
        let facts = object! {
            "covers": stamps.first().map(|first| first.hashed.clone()),
            "last_renewed": stamps.last().map(|last| &last.time),
        };
        Self { signed_by, at: stamps.first().map(|first| first.time), facts, ..Self::default() }
    }
}
