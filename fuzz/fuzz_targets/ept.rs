//! Any text is a document or an error. A document's canonical form has the same structure, and a
//! block that is stored and fetched leaves that form as it was.
#![no_main]

use ep_text::{ChainRules, CryptoProfile, Document, Edit, Separators, WordSet};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (separators, none) = (Separators::default(), Edit::default().blobs);
    let canonical = |text: &str| Document::parse(text, &separators).unwrap().canonical().unwrap();
    let Ok(document) = Document::parse(text, &separators) else { return };
    document.verify(&none, CryptoProfile::Default);
    assert!(!document.verify_chain(&[], &ChainRules::default()).unwrap().problems.is_empty());

    let (outline, form) = (document.outline(), document.canonical().unwrap());
    // A block with no ciphertext at all has no canonical `DATA` line.
    if let Ok(again) = Document::parse(&form, &separators) {
        assert_eq!(again.outline().conflict_count, outline.conflict_count);
        assert_eq!(again.outline().chain_anchors.len(), outline.chain_anchors.len());
    }

    let words = WordSet::new(["W"]).unwrap();
    let Ok(stored) = document.store(&words) else { return };
    let moved = stored.text();
    // It may have had stored blocks already, which come back too.
    if let Ok(expected) = document.fetch(&words, &stored.blobs) {
        let fetched = Document::parse(&moved, &separators).unwrap().fetch(&words, &stored.blobs);
        assert_eq!(canonical(&fetched.unwrap().text()), canonical(&expected.text()));
    }
});
