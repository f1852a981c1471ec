//! Compatibility tests against files and results that enprot produced.
//!
//! The vectors are in the folder that `EP_SHARED` names, so these tests run only with `--ignored`.

use std::path::{Path, PathBuf};

use ep_text::{
    AnchorOptions, Decryption, Document, EarlierAnchors, Encryption, Error, ErrorCause, FileAccess,
    PrivateKey, Project, Separators, ToolPolicy, WordSet,
};
use serde_json::{Value, json};

use crate::{Store, with_document};

fn folder() -> PathBuf {
    Path::new(&std::env::var("EP_SHARED").unwrap()).join("vectors/ept")
}

fn read(name: &str) -> String {
    std::fs::read_to_string(folder().join(name)).unwrap()
}

fn copy(name: &str, root: &Path, to: &str) {
    std::fs::create_dir_all(root.join(to).parent().unwrap()).unwrap();
    std::fs::write(root.join(to), std::fs::read(folder().join(name)).unwrap()).unwrap();
}

/// Supplies the nonce that every known-answer vector uses, in place of random bytes.
fn fixed_nonce(nonce: &mut [u8]) -> Result<(), Error> {
    nonce.iter_mut().zip(0xa0..).for_each(|(byte, value)| *byte = value);
    Ok(())
}

/// Copies the case's files into a project at `root`, runs its operation, and returns the result.
fn run(case: &Value, root: &Path) -> Result<Value, Error> {
    let text = |name: &str| case[name].as_str().unwrap_or_default();
    let list = |name: &str| {
        Vec::from_iter(
            case[name].as_array().into_iter().flatten().map(|each| each.as_str().unwrap()),
        )
    };
    let blobs = folder()
        .join("cas")
        .read_dir()
        .unwrap()
        .map(|blob| format!("cas/{}", blob.unwrap().file_name().display()));
    let files =
        [text("file"), text("key_file")].into_iter().chain(list("trust_roots")).map(str::to_owned);
    blobs.chain(files).filter(|name| !name.is_empty()).for_each(|name| copy(&name, root, &name));
    if let Some(policy) = case["policy"].as_str() {
        let is_capability_policy = case["op"] == "cap_check";
        let to =
            if is_capability_policy { ".enprot/policy.toml" } else { ".enprot/mcp-policy.toml" };
        copy(policy, root, to);
    }
    let separators = if let [left, right] = list("separators")[..] {
        Separators::new(left, right)?
    } else {
        Separators::default()
    };
    let project = Project::open(root)?.with(Some(separators.clone()), None);
    let file = project.read(text("file").as_ref(), FileAccess::Write);
    let words = WordSet::new(list("words"));
    let passwords = serde_json::from_value(case["passwords"].clone()).unwrap_or_default();
    Ok(match text("op") {
        "encrypt" => {
            assert!(["", "a0a1a2a3a4a5a6a7a8a9aaab"].contains(&text("nonce_hex")));
            let options = Encryption {
                passwords,
                cipher: Some(text("cipher").parse()?),
                kdf: Some(text("pbkdf").parse()?),
                ..Encryption::default()
            };
            let edit = project.parsed(&file?, |document| {
                document.encrypt(&words?, &options, &Store::new(), fixed_nonce)
            })?;
            json!({ "ok": true, "output": *edit.text() })
        }
        "decrypt" => {
            let key = case["key_file"]
                .as_str()
                .map(|path| project.private_key(path.as_ref()))
                .transpose()?;
            project.decrypt(
                &file?,
                &words?,
                Decryption { passwords, key, ..Decryption::default() },
            )?;
            json!({ "ok": true, "output": std::fs::read_to_string(root.join(text("file")))? })
        }
        "inspect" => json!(project.inspect(&file?)?),
        "verify" => json!(project.verify(&file?)?),
        "verify_chain" => {
            let roots = list("trust_roots")
                .into_iter()
                .map(|path| project.public_key(path.as_ref()))
                .collect::<Result<Vec<_>, _>>()?;
            json!(project.verify_chain(&file?, &roots, false)?.files[0])
        }
        "snapshot" => json!({ "head": project.snapshot(&file?)? }),
        "canon" => json!({ "output": project.parsed(&file?, |document| document.canonical())? }),
        "parse" => json!({ "ok": Document::parse(text("text"), &separators).is_ok() }),
        "cap_check" => json!(project.check(
            text("word"),
            text("operation").parse()?,
            case["has_password"] == true
        )?),
        "path_policy" => {
            let access =
                if text("access") == "read" { FileAccess::Read } else { FileAccess::Write };
            let refusal = Project::confined(root, &ToolPolicy::read(root)?)?
                .read(text("path").as_ref(), access)
                .err();
            json!({ "allowed": refusal.is_none_or(|error| error.cause != ErrorCause::Denied) })
        }
        other => panic!("{other}"),
    })
}

#[test]
#[ignore = "needs EP_SHARED"]
fn every_case() {
    let index: Value = serde_json::from_str(&read("index.json")).unwrap();
    let cases = index["cases"].as_array().unwrap();
    let wrong = cases.iter().filter_map(|case| {
        let got = run(case, tempfile::tempdir().unwrap().path())
            .unwrap_or_else(|error| json!({ "ok": false, "why": error.to_string() }));
        let differs = |(name, expected): (&String, &Value)| match name.as_str() {
            "output" => got[name] != read(expected.as_str().unwrap()),
            _ => got[name] != *expected,
        };
        case["expect"]
            .as_object()
            .unwrap()
            .iter()
            .any(differs)
            .then(|| format!("{}: {got}", case["id"]))
    });
    assert_eq!((cases.len(), Vec::from_iter(wrong)), (153, Vec::new()));

    for key in index["keys"].as_object().unwrap().values() {
        let [private, public] = ["private", "public"].map(|half| read(key[half].as_str().unwrap()));
        let parsed = PrivateKey::parse(&private).unwrap();
        assert_eq!(
            (&*parsed.pem(), parsed.public().pem(), &json!(parsed.public().fingerprint())),
            (&private, public, &key["fingerprint"])
        );
    }
}

#[test]
#[ignore = "needs EP_SHARED"]
fn our_anchor_is_enprots_byte_for_byte() {
    let theirs = read("chain/single.ept");
    let keys = [PrivateKey::parse(&read("keys/alice.test-only.priv.pem")).unwrap()];
    let options = AnchorOptions {
        keys: &keys,
        operation: "encrypt+API_KEY",
        time: None,
        earlier: EarlierAnchors::Remove,
    };
    assert_eq!(
        *with_document(&theirs, |document| document.anchor(&options)).unwrap().text(),
        theirs
    );
}
