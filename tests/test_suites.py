"""The Rust suites that need something more than `cargo test` gives them."""

import os
import subprocess

import pytest
from harness import ROOT


def passed(*args, **variables):
    line = ["cargo", "test", "--locked", "--workspace", *args]
    done = subprocess.run(
        line, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    return done.stdout.count("... ok")


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_the_behaviour_suite_passes_over_http(request, store):
    gate = store if store == "sqlite" else request.getfixturevalue("postgres").url
    assert passed("--test", "gate", EP_TEST_GATE=gate) > 160


def test_the_client_reads_upstreams_recorded_exchanges(shared):
    assert passed("--test", "client", "--", "--ignored", EP_SHARED=str(shared.resolve())) == 12


def test_the_scorer_meets_upstreams_reputation_vectors(shared):
    assert passed("--test", "core", "--", "--ignored", EP_SHARED=str(shared.resolve())) == 1


def test_protected_text_meets_enprots_vectors(shared):
    assert passed("--test", "text", "--", "--ignored", EP_SHARED=str(shared.resolve())) == 2
