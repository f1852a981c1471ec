//! Fuzzes the `.ttp` parser and evaluator. Any text must parse, or give an error at a line that
//! exists. Scores must be from 0 to 1, and no proof may be valid below its threshold.
#![no_main]

use ep_core::Timestamp;
use ep_core::trust::{Attestations, ProofResult, TrustFile, TrustQuery};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let file = match TrustFile::parse(text) {
        Ok(file) => file,
        Err(error) => return assert!(error.line <= Some(text.split('\n').count())),
    };
    file.summary();
    let at = Timestamp::from_millis(1_782_900_000_000);
    for subject in ["bot", "helper"].into_iter().filter_map(|agent| file.subject_of(agent)) {
        for action in [None, Some("orders.ship")] {
            let issued_at = Some(Timestamp::from_millis(at.millis() - 60_000));
            let question = TrustQuery { subject, at, issued_at, action, resource: None };
            if let Ok(found) = file.evaluate(&question, &Attestations::new()) {
                assert!((0.0..=1.0).contains(&found.effective_score));
                let is_valid = found.result == ProofResult::TrustProofValid;
                assert!(!is_valid || found.effective_score >= found.required_score);
            }
        }
    }
});
