//! Tests the dependencies of a client that is built without the `embedded` feature.

use std::process::Command;

#[test]
fn a_remote_only_client_has_no_policy_engine_or_database() {
    let tree = Command::new(env!("CARGO"))
        .args(["tree", "--locked", "--package", "ep-client", "--no-default-features"])
        .args(["--edges", "normal", "--prefix", "none"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    let tree = String::from_utf8(tree.stdout).unwrap();
    let crates = Vec::from_iter(tree.lines().filter_map(|line| line.split(' ').next()));
    assert!(crates.contains(&"reqwest"));
    for name in ["cel", "toml", "rusqlite", "ep-authority"] {
        assert!(!crates.contains(&name), "it depends on {name}");
    }
}
