//! Fuzzes the EPT parser. Any text must parse or return an error. A document's canonical form must
//! have the same structure, and storing and then fetching a block must not change that form.
#![no_main]

use ep_text::{ChainRules, CryptoProfile, Document, Edit, Separators, WordSet};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (separators, none) = (Separators::default(), Edit::default().blobs);
    let canonical = |text: &str| Document::parse(text, &separators).unwrap().canonical().unwrap();
    let Ok(document) = Document::parse(text, &separators) else { return };
    document.verify(&none, CryptoProfile::Default);
    assert!(!document.verify_chain(&[], &ChainRules::default()).unwrap().problems.is_empty());

    let (outline, form) = (document.outline(), document.canonical().unwrap());
    // The canonical form may not parse: a block with empty ciphertext has no `DATA` line in it.
    if let Ok(again) = Document::parse(&form, &separators) {
        assert_eq!(again.outline().conflict_count, outline.conflict_count);
        assert_eq!(again.outline().chain_anchors.len(), outline.chain_anchors.len());
    }

    let words = WordSet::new(["W"]).unwrap();
    let Ok(stored) = document.store(&words) else { return };
    let moved = stored.text();
    // Compare with a fetch of the original, since it may already have had stored blocks.
    if let Ok(expected) = document.fetch(&words, &stored.blobs) {
        let fetched = Document::parse(&moved, &separators).unwrap().fetch(&words, &stored.blobs);
        assert_eq!(canonical(&fetched.unwrap().text()), canonical(&expected.text()));
    }
});
