//! Tests that this crate avoids known weaknesses of enprot. A name's `wN` prefix is the weakness's
//! number.
//!
//! The remaining numbers are covered in the repository's top-level `tests/text`.

use ep_text::{
    Algorithm, AnchorOptions, ChainRules, Cipher, CryptoProfile, Decryption, EarlierAnchors,
    Encryption, Kdf, MAX_DEPTH, PrivateKey, PublicKey, head, system_random,
};
use sha3::Digest as _;

use crate::{
    CHEAP_KDF, Store, assert_fails, block, cheap_options, decrypted, encrypt, encrypted, passwords,
    with_document, words,
};

fn key(algorithm: Algorithm) -> PrivateKey {
    PrivateKey::generate(algorithm, system_random).unwrap()
}

fn anchored(text: &str, keys: &[PrivateKey]) -> String {
    let options = AnchorOptions {
        keys,
        operation: "append",
        time: None,
        earlier: EarlierAnchors::RequireValid,
    };
    with_document(text, |document| document.anchor(&options)).unwrap().text().to_string()
}

fn problems(text: &str, keys: &[PrivateKey]) -> String {
    let roots = Vec::from_iter(keys.iter().map(|key| key.public().clone()));
    with_document(text, |document| document.verify_chain(&roots, &ChainRules::default()))
        .unwrap()
        .problems
        .join("; ")
}

fn field<'t>(text: &'t str, name: &str) -> Vec<&'t str> {
    text.split_whitespace()
        .filter_map(|token| token.strip_prefix(name)?.strip_prefix(':'))
        .collect()
}

fn hash(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(sha3::Sha3_256::digest(bytes))
}

#[test]
fn w1_an_encrypted_block_keeps_its_fields_in_the_store_and_out_of_it() {
    let clear = block("A", "secret\n");
    let empty_store = Store::new();
    let inline = encrypted(&clear, "A");
    let by_encrypting =
        encrypt(&inline, "A", &Encryption { store: true, ..Encryption::default() }, &empty_store);
    for stored in [
        by_encrypting.unwrap(),
        with_document(&inline, |document| document.store(&words("A"))).unwrap(),
    ] {
        assert_eq!(
            (
                stored.text().lines().count(),
                &decrypted(&stored.text(), "A", &stored.blobs).unwrap()
            ),
            (1, &clear)
        );
        assert_eq!(
            *with_document(&stored.text(), |document| document.fetch(&words("A"), &stored.blobs))
                .unwrap()
                .text(),
            inline
        );
    }
}

#[test]
fn w2_no_password_and_an_empty_one_encrypt_nothing() {
    for passwords in [passwords("B", "pw"), passwords("A", "")] {
        assert_fails(
            encrypt(
                &block("A", ""),
                "A",
                &Encryption { passwords, ..cheap_options("A") },
                &Store::new(),
            ),
            "needs a password",
        );
    }
    assert_fails(
        with_document(&encrypted(&block("A", ""), "A"), |document| {
            document.decrypt(&words("A"), &Decryption::default(), &Store::new())
        }),
        "needs its password",
    );
}

#[test]
fn w3_blocks_open_under_their_own_salts_and_new_ones_share_the_files() {
    let clear = block("A", "secret\n");
    let empty_store = Store::new();
    let one = encrypted(&clear, "A");
    let other = encrypted(&clear, "A");
    assert_eq!(decrypted(&(one.clone() + &other), "A", &empty_store).unwrap(), clear.repeat(2));
    let stale = one.replace(field(&one, "pbkdf")[0], field(&other, "pbkdf")[0]);
    assert_eq!(decrypted(&(one.clone() + &stale), "A", &empty_store).unwrap(), clear.repeat(2));

    assert_eq!(
        field(&encrypted(&(one.clone() + &block("B", "")), "B"), "pbkdf"),
        [field(&one, "pbkdf")[0]; 2]
    );
    assert!(
        field(&encrypted(&(one.clone() + &other + &block("B", "")), "B"), "pbkdf")[2]
            .starts_with("$argon2$m=16,")
    );
    let another = Encryption { passwords: passwords("A", "typo"), ..cheap_options("A") };
    assert_fails(encrypt(&(one + &clear), "A", &another, &empty_store), "has another password");
}

#[test]
fn a_words_blocks_share_their_keys_and_salt_even_with_one_in_the_store() {
    let clear = block("A", "secret\n");
    let empty_store = Store::new();
    let public = || key(Algorithm::MlKem).public().clone();
    let for_someone = || Encryption { recipient: Some(public()), ..Encryption::default() };
    let in_escrow = Encryption { recovery_keys: vec![public()], ..cheap_options("A") };
    for (first, then) in [(for_someone(), for_someone()), (in_escrow.clone(), cheap_options("A"))] {
        let text = encrypt(&clear, "A", &first, &empty_store).unwrap().text().to_string() + &clear;
        assert_fails(
            encrypt(&text, "A", &then, &empty_store),
            "other recovery keys or another recipient",
        );
    }
    let one = encrypted(&clear, "A");
    assert_fails(encrypt(&one, "A", &in_escrow, &empty_store), "Decrypt it first");

    let stored = with_document(&block("B", &one), |document| document.store(&words("B"))).unwrap();
    let again =
        |options| encrypt(&(stored.text().to_string() + &clear), "A", &options, &stored.blobs);
    assert_eq!(field(&again(cheap_options("A")).unwrap().text(), "pbkdf"), field(&one, "pbkdf"));
    assert_fails(
        again(Encryption { passwords: passwords("A", "typo"), ..cheap_options("A") }),
        "another password",
    );
}

#[test]
fn w5_a_chain_must_exist_be_whole_and_reach_the_end() {
    let keys = [key(Algorithm::Ed25519)];
    let first = anchored("one\n", &keys);
    let both = anchored(&(first.clone() + "two\n"), &keys);
    assert_eq!(problems(&both, &keys), "");
    for (text, expected) in [
        ("one\n".to_owned(), "no sound anchor"),
        (both.clone() + "three\n", "line 5: no anchor covers"),
        (first.replace(" sig:", " gone:"), "malformed"),
        (both.replacen(first.lines().last().unwrap(), "", 1), "parent is not above"),
        (block("A", &first), "inside a block"),
        (both.replace("two", "2"), "line 4: the text above"),
    ] {
        assert!(problems(&text, &keys).contains(expected), "{expected}");
    }
}

#[test]
fn w6_every_signature_is_checked() {
    let keys = [key(Algorithm::Ed25519), key(Algorithm::Ed25519)];
    let text = anchored("one\n", &keys);
    let second = field(&text, "sigs")[0].split(',').next_back().unwrap();
    assert_eq!(
        problems(&text.replace(second, &"0".repeat(128)), &keys),
        "line 2: a signature is wrong"
    );
    assert_eq!(problems(&text, &keys[..1]), "line 2: a signer is not among the trust roots");
}

#[test]
fn w7_no_block_is_written_with_the_unsalted_derivation() {
    assert!(["legacy", "", "$legacy$i=1"].iter().all(|name| name.parse::<Kdf>().is_err()));
    let text = encrypted(&block("A", "secret\n"), "A");
    assert_fails(
        decrypted(&text.replace(" pbkdf:", " gone:"), "A", &Store::new()),
        "password is wrong",
    );
}

#[test]
fn w8_encrypting_fails_if_a_named_block_would_stay_in_clear() {
    let clear = block("A", "secret\n");
    let [stored, outer] = [("A", clear.clone()), ("B", block("B", &clear))]
        .map(|(word, text)| with_document(&text, |document| document.store(&words(word))).unwrap());
    for (text, blobs, expected) in [
        (block("B", ""), Store::new(), "no block in reach has the word"),
        (
            clear.clone() + &clear.replace("//", "#"),
            Store::new(),
            "line 4: text would stay in clear",
        ),
        (
            format!("// <( CONFLICT X )>\n{clear}// <( END X )>\n"),
            Store::new(),
            "inside a CONFLICT",
        ),
        (
            format!("{clear}// <( IMMUTABLE n sha256=0 )>\n{clear}// <( MUTABLE n )>\n"),
            Store::new(),
            "inside an IMMUTABLE",
        ),
        (stored.text().to_string(), Store::new(), "Fetch it first"),
        (clear.clone(), stored.blobs.clone(), "is a copy"),
        (block("B", &clear), outer.blobs.clone(), "is a copy"),
        (block("A", &outer.text()), outer.blobs.clone(), "Fetch it first"),
        (clear.clone() + &clear.replace("// ", "//"), Store::new(), "other separators"),
        (block("A", "") + &outer.text(), outer.blobs.clone(), "inside a stored block"),
    ] {
        assert_fails(encrypt(&text, "A", &cheap_options("A"), &blobs), expected);
    }
    assert_fails(ep_text::WordSet::new(["a:b"]), "colon");
    let changed =
        |text: &str| encrypt(text, "A", &cheap_options("A"), &Store::new()).unwrap().changed;
    assert_eq!((changed(&block("A", &clear)), changed(&encrypted(&clear, "A"))), (2, 0));
}

#[test]
fn w15_a_keys_layout_does_not_matter() {
    let signer = [key(Algorithm::Ed25519)];
    let recovery_key = key(Algorithm::MlKem);
    let crlf = |key: &PrivateKey| key.public().pem().replace('\n', "\r\n");
    let root = [PublicKey::parse(&crlf(&signer[0])).unwrap()];
    assert!(
        with_document(&anchored("", &signer), |document| document
            .verify_chain(&root, &ChainRules::default()))
        .unwrap()
        .problems
        .is_empty()
    );

    let clear = block("A", "secret\n");
    let options =
        Encryption { recovery_keys: vec![recovery_key.public().clone()], ..cheap_options("A") };
    let as_enprot_would = encrypt(&clear, "A", &options, &Store::new())
        .unwrap()
        .text()
        .replace(recovery_key.public().fingerprint(), &hash(crlf(&recovery_key)));
    let secrets = Decryption { key: Some(recovery_key), ..Decryption::default() };
    assert_eq!(
        *with_document(&as_enprot_would, |document| document.decrypt(
            &words("A"),
            &secrets,
            &Store::new()
        ))
        .unwrap()
        .text(),
        clear
    );
}

#[test]
fn w16_costs_depth_and_growth_are_refused_before_the_work() {
    let text = encrypted(&block("A", ""), "A");
    let mut store = Store::new();
    for (costs, expected) in [
        ("$pbkdf2-sha256$i=2000000000", "more work"),
        ("$argon2$m=4000000,p=1,t=1", "more memory"),
        ("$scrypt$ln=2,p=900000000,r=1", "more memory"),
        ("$argon2$m=8,p=1,t=99999999999", "out of range"),
    ] {
        assert_fails(decrypted(&text.replace(CHEAP_KDF, costs), "A", &store), expected);
    }
    let many = String::from_iter(
        (1..40).map(|t| text.replace(CHEAP_KDF, &format!("$argon2$m=262144,p=1,t={t}"))),
    );
    assert_fails(decrypted(&many, "A", &store), "more work");
    assert_fails(
        decrypted(&text.replace(CHEAP_KDF, "$argon2$m=262144,p=1,t=1"), "A", &store),
        "password is wrong",
    );

    let nested = |depth| (0..depth).fold(String::new(), |body, _| block("A", &body));
    assert_fails(head(&nested(MAX_DEPTH + 1)), "line 101: blocks nest");
    assert_fails(
        encrypt(&nested(MAX_DEPTH), "A", &cheap_options("A"), &store),
        "larger than the limit",
    );
    let deep = nested(MAX_DEPTH - 1).replacen(
        "// <( END",
        &(encrypted(&block("B", &block("C", "")), "B") + "// <( END"),
        1,
    );
    assert_fails(decrypted(&deep, "B", &store), "blocks nest");

    // A "billion laughs" file: each blob refers twice to the one before it.
    let laughs = (0..40).fold("x".repeat(1 << 10), |blob, _| {
        let name = hash(&blob);
        store.insert(name.clone(), blob.into_bytes().into());
        format!("// <( STORED A {name} )>\n").repeat(2)
    });
    store.retain(|_, blob| blob.starts_with(b"//"));
    assert_fails(
        with_document(&laughs, |document| document.fetch(&words("A"), &store)),
        "not in the store",
    );
    assert_fails(
        with_document("// <( STORED A ../x )>", |document| document.fetch(&words("A"), &store)),
        "64 hex digits",
    );
}

#[test]
fn w17_default_costs_are_fixed_and_only_some_ciphers_hide_equal_blocks() {
    let twice = block("A", "same\n").repeat(2);
    let written =
        |options: Encryption| encrypt(&twice, "A", &options, &Store::new()).unwrap().text();
    assert!(
        written(Encryption { kdf: None, ..cheap_options("A") })
            .contains("cipher:aes-256-gcm-siv$iv=")
    );
    assert_eq!("argon2".parse::<Kdf>().unwrap().to_string(), "$argon2$m=65536,p=1,t=3$");
    for cipher in Cipher::ALL {
        let text = written(Encryption { cipher: Some(cipher), ..cheap_options("A") });
        let (first, second) = text.split_at(text.len() / 2);
        assert_eq!(first == second, cipher.is_deterministic(), "{cipher}");
    }
    assert_fails(
        encrypt(
            &twice,
            "A",
            &Encryption { policy: CryptoProfile::Nist, ..cheap_options("A") },
            &Store::new(),
        ),
        "allows only PBKDF2",
    );
}

#[test]
fn w18_lines_that_are_not_touched_keep_their_bytes() {
    let before = "\u{feff}  // <(CLASSIFY  B)>\r\n// <( )>\r\n";
    let after = "// <( END )>\r\nlast";
    let text = encrypted(&format!("{before}{}{after}", block("A", "secret\n")), "A");
    assert!(text.starts_with(before) && text.ends_with(after) && !text.contains("secret"));
    assert!(
        encrypted(&format!("\u{feff}{}", block("A", "")), "A")
            .starts_with("\u{feff}// <( ENCRYPTED A ")
    );
}
