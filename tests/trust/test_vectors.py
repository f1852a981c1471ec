"""Tests against the trust protocol's own examples and recorded outputs."""

import json

import pytest


@pytest.fixture
def vectors(shared):
    return shared / "vectors/ttp"


def cases(vectors, name):
    return json.loads((vectors / f"{name}.json").read_text())["cases"]


def assert_matches(found, expected, id):
    """Compares with `expected`, allowing extra keys and tiny differences in unrounded numbers."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            own = [each["code"] for each in found[key]] if key == "failureReasons" else found[key]
            assert_matches(own, value, f"{id}.{key}")
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_matches(*pair, id)
    else:
        assert found == pytest.approx(expected, abs=1e-12), id


def check(gate, case, folder):
    done = gate.run("trust", *case["args"], expect=None, cwd=folder)
    if "error" in case:
        assert (json.loads(done.stderr)["error"], done.returncode) == (case["error"], 2), case["id"]
    else:
        assert_matches(found := json.loads(done.stdout), case["output"], case["id"])
        assert done.returncode == (found.get("decision", "allow") != "allow"), case["id"]


def test_check_and_eval(gate, vectors):
    for case in (every := cases(vectors, "cli")):
        check(gate, case, vectors)
    assert len(every) == 62 and not gate.home.exists()


def test_where_we_differ_on_purpose(gate, vectors):
    for case in (every := cases(vectors, "differences")):
        (gate.folder / "case.ttp").write_text(case["source"])
        check(gate, case, gate.folder)
    assert len(every) == 19


def test_the_primitives(gate, vectors):
    for case in (every := cases(vectors, "primitives")):
        said = gate.run("trust", "primitive", case["op"], json.dumps(case["input"]), expect=None)
        assert_matches(json.loads(said.stdout), case["output"], case["id"])
    assert len(every) == 37


def test_receipts_and_an_authority(gate, vectors):
    suite = json.loads((vectors / "receipts.json").read_text())

    def failures(document, *options, key=suite["pinned_key"]):
        (gate.folder / "sealed.json").write_text(json.dumps(document))
        line = ["trust", "verify", "sealed.json", "--key", key, "--at", suite["now"], *options]
        return {each["code"] for each in gate.json(*line, expect=None)["failures"]}

    for case in suite["cases"]:
        (chain,) = [value for key, value in case.items() if key not in ("id", "failures")]
        assert failures(chain) == set(case["failures"]), case["id"]
    assert (
        failures(suite["authority"]) == failures(suite["authority"], key=suite["key_id"]) == set()
    )
    assert failures(suite["authority"], key="ed25519:" + "0" * 32) == {"UNTRUSTED_SIGNER"}


def test_the_compact_example_runs_at_the_gate(gate, vectors):
    gate.run("trust", "apply", str(vectors / "compact-example.ttp"))
    attester = gate.run("trust", "keygen", "trust-issuer:finance-control", "--output", "key").stdout
    gate.policy(f"{attester}[[rule]]\naction = '*'\ndecision = 'allow'\nwhen = 'command != null'")
    write = ["protect", "invoice.write", "--agent", "invoice-bot", "--", "true"]
    assert "step_up" in gate.run(*write, expect=3).stderr
    gate.run("trust", "attest", "agent:invoice-bot", "--key", "key")
    gate.run(*write)
