//! Property tests on random documents with varied indentation, spacing and line endings.

use ep_text::{
    Algorithm, AnchorOptions, ChainRules, Cipher, Decryption, EarlierAnchors, Encryption,
    PrivateKey, head, system_random,
};
use fastrand::Rng;

use crate::{Store, cheap_options, decrypted, encrypt, passwords, with_document, words};

const LINES: [&str; 8] = [
    "",
    "  spaced\t",
    "päss → 鍵",
    "x(); // <( BEGIN OTHER )>",
    "a\rb",
    "// <( )>",
    "//\t<( not ours",
    "// <(DATA QQ QUI=)>",
];

fn body(rng: &mut Rng, newline: &str, depth: u8) -> String {
    let part = |rng: &mut Rng| {
        let word = rng.choice(["A", "B", "OTHER"]).unwrap();
        if depth < 3 && rng.u8(..3) == 0 {
            return block(rng, word, newline, depth + 1);
        }
        rng.choice(LINES).unwrap().to_owned() + if rng.u8(..9) == 0 { "\n" } else { newline }
    };
    (0..rng.u8(..5)).map(|_| part(rng)).collect()
}

fn block(rng: &mut Rng, word: &str, newline: &str, depth: u8) -> String {
    let indent = rng.choice(["", "  ", "\t"]).unwrap();
    let gap = rng.choice(["", " ", "  "]).unwrap();
    let line = |keyword| format!("{indent}// <({gap}{keyword} {word}{gap})>{newline}");
    line("BEGIN") + &body(rng, newline, depth) + &line("END")
}

/// Generates a document with blocks of `A` and `B`. It may have a byte-order mark, LF or CRLF line
/// endings, and no final line ending.
fn document(rng: &mut Rng) -> String {
    let newline = rng.choice(["\n", "\r\n"]).unwrap();
    let bom = if rng.bool() { "\u{feff}" } else { "" };
    let text = [
        bom.to_owned(),
        block(rng, "A", newline, 0),
        body(rng, newline, 0),
        block(rng, "B", newline, 0),
    ]
    .concat();
    if rng.bool() { text } else { text.trim_end().to_owned() }
}

#[test]
fn encrypting_and_then_decrypting_gives_the_same_bytes() {
    for case in 0..300 {
        let mut rng = Rng::with_seed(case);
        let text = document(&mut rng);
        let options = Encryption {
            cipher: rng.choice(Cipher::ALL),
            store: rng.bool(),
            ..cheap_options("A,B")
        };
        let edit = encrypt(&text, "A,B", &options, &Store::new()).unwrap();
        assert!(
            !edit.text().lines().any(|line| line.contains("BEGIN B") || line.contains("BEGIN A")),
            "{case}"
        );
        assert_eq!(
            (decrypted(&edit.text(), "A,B", &edit.blobs).unwrap(), edit.derivations),
            (text, 1),
            "{case}"
        );
    }
}

#[test]
fn storing_and_then_fetching_gives_the_same_bytes() {
    for case in 0..200 {
        let text = document(&mut Rng::with_seed(case));
        let stored = with_document(&text, |document| document.store(&words("A,B"))).unwrap();
        let fetched =
            with_document(&stored.text(), |document| document.fetch(&words("A,B"), &stored.blobs))
                .unwrap();
        assert_eq!((fetched.text().as_str(), fetched.changed), (&*text, stored.changed), "{case}");
    }
}

#[test]
fn the_head_is_that_of_the_canonical_form_and_of_any_line_ends() {
    for case in 0..200 {
        let text = document(&mut Rng::with_seed(case));
        let canonical = with_document(&text, |document| document.canonical()).unwrap();
        assert_eq!(
            [head(&canonical), head(&canonical.replace('\n', "\r\n"))],
            [head(&text), head(&text)],
            "{case}"
        );
    }
}

#[test]
fn no_change_to_a_block_goes_unnoticed_or_panics() {
    let mut rng = Rng::with_seed(1);
    let text = crate::block("A", "secret\n");
    for cipher in Cipher::ALL {
        let encrypted = encrypt(
            &text,
            "A",
            &Encryption { cipher: Some(cipher), ..cheap_options("A") },
            &Store::new(),
        )
        .unwrap()
        .text();
        for index in 0..encrypted.len() {
            let mut bytes = encrypted.as_bytes().to_vec();
            bytes[index] = rng.choice(*b"A2$=, \n").unwrap();
            let got = decrypted(str::from_utf8(&bytes).unwrap(), "A", &Store::new());
            assert!(got.is_err() || got.unwrap().contains("\nsecret\n"));
        }
    }
}

#[test]
fn each_kind_of_key_does_its_job_after_being_saved() {
    let saved = |algorithm| {
        PrivateKey::parse(&PrivateKey::generate(algorithm, system_random).unwrap().pem()).unwrap()
    };
    let text = document(&mut Rng::with_seed(2));
    let empty_store = Store::new();

    let key = saved(Algorithm::MlKem);
    let escrow = Encryption {
        recovery_keys: vec![saved(Algorithm::MlKem).public().clone(), key.public().clone()],
        ..cheap_options("A")
    };
    let direct = Encryption { recipient: Some(key.public().clone()), ..Encryption::default() };
    let by_key = Decryption { key: Some(key), ..Decryption::default() };
    for cipher in [None, Some(Cipher::Siv), Some(Cipher::GcmSiv)] {
        let by_password = Decryption { passwords: passwords("A", "pw"), ..Decryption::default() };
        for (options, secrets) in [(&escrow, &by_key), (&escrow, &by_password), (&direct, &by_key)]
        {
            let encrypted =
                encrypt(&text, "A", &Encryption { cipher, ..options.clone() }, &empty_store)
                    .unwrap()
                    .text();
            assert_eq!(
                *with_document(&encrypted, |document| document.decrypt(
                    &words("A"),
                    secrets,
                    &empty_store
                ))
                .unwrap()
                .text(),
                text
            );
        }
    }

    let keys = [Algorithm::Composite, Algorithm::Ed25519, Algorithm::MlDsa].map(saved);
    let options = AnchorOptions {
        keys: &keys,
        operation: "append",
        time: None,
        earlier: EarlierAnchors::RequireValid,
    };
    let anchored = with_document(&text, |document| document.anchor(&options)).unwrap().text();
    let roots = Vec::from_iter(keys.iter().map(|key| key.public().clone()));
    let problems = |roots| {
        with_document(&anchored, |document| document.verify_chain(roots, &ChainRules::default()))
            .unwrap()
            .problems
            .len()
    };
    assert_eq!((problems(&roots), problems(&roots[..2])), (0, 1));
}
