"""Runs the Rust suites that need a server or external vectors, which `cargo test` lacks."""

import os
import re
import subprocess

import pytest
from harness import ROOT

# File names that do not appear in a test's module path.
ROOTS = ("main", "mod")
TEST = r"^#\[test\]\n((?:#\[.*\n)*)fn (\w+)"


def written(crate, suite, ignored=False):
    """Returns the names of the tests in the suite's source files."""
    folder = ROOT / crate / "tests" / suite
    names = set()
    for path in folder.rglob("*.rs"):
        module = [
            part for part in path.relative_to(folder).with_suffix("").parts if part not in ROOTS
        ]
        for attributes, name in re.findall(TEST, path.read_text(), re.MULTILINE):
            if ("#[ignore" in attributes) == ignored:
                names.add("::".join([*module, name]))
    assert names, f"{folder} has no such tests"
    return names


def passed(suite, *args, **variables):
    """Runs the suite, and returns the names of the tests that passed."""
    line = ["cargo", "test", "--locked", "--workspace", "--test", suite, "--", *args]
    done = subprocess.run(
        line, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    return set(re.findall(r"^test (\S+) .*\.\.\. ok$", done.stdout, re.MULTILINE))


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_the_behaviour_suite_passes_over_http(request, store):
    gate = store if store == "sqlite" else request.getfixturevalue("postgres").url
    assert passed("gate", EP_TEST_GATE=gate) == written("ep-authority", "gate")


@pytest.mark.parametrize(
    ("crate", "suite"), [("ep-client", "client"), ("ep-core", "core"), ("ep-text", "text")]
)
def test_the_suites_pass_on_others_vectors_and_recordings(shared, crate, suite):
    found = passed(suite, "--ignored", EP_SHARED=str(shared.resolve()))
    assert found == written(crate, suite, ignored=True)


def test_a_plain_cargo_test_skips_no_crates_suite():
    """Cargo silently leaves out a test target whose `required-features` are off."""
    manifests = [*ROOT.glob("*/Cargo.toml"), *ROOT.glob("bindings/*/Cargo.toml")]
    assert [path for path in manifests if "required-features" in path.read_text()] == []
