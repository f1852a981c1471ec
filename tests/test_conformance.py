"""Runs the conformance runner on upstream's vectors and on our own."""

import json
import re
import subprocess
import sys

import emilia_verify
import pytest
from harness import BUILT, ROOT

RUNNER = str(BUILT / "ep-conformance")
OURS = ROOT / "conformance" / "vectors"


def vectors(file):
    return {vector["id"]: vector for vector in json.loads(file.read_text())["vectors"]}


def results(file):
    """Returns each vector in `file`, paired with the runner's result for it."""
    rows = json.loads(subprocess.check_output([RUNNER, file]))
    rows = {row.pop("id"): row for row in rows}
    return [(vector, rows[name]) for name, vector in vectors(file).items()]


def test_upstreams_official_vectors(shared):
    report = subprocess.check_output([sys.executable, shared / "tools/check-vectors", "--", RUNNER])
    assert report.splitlines()[-1] == b"332 passed, 0 failed"


def test_upstreams_files_outside_its_runner(shared):
    names = ["jws", "delegation-integrity.v1", "tool-call-binding.v1"]
    jws, delegations, calls = (results(shared / f"vectors/ep/{name}.json") for name in names)
    assert [len(jws), len(delegations), len(calls)] == [10, 14, 6]
    for vector, row in jws + delegations:
        assert row["valid"] == vector["expect"]["valid"], vector["id"]
    for vector, row in delegations:
        assert row["valid"] or vector["expect"]["check"] in row["failed"], vector["id"]
    for vector, row in calls:
        assert row["identifier"] == vector["expected_caid"]


def test_upstreams_scenarios_that_have_no_documents(shared):
    built = {
        "wysiwys.v1": {
            "a": "display_of_a_smaller_amount",
            "b": "display_missing",
            "c": "display_signature_over_other_bytes",
            "c2": "display_by_another_key",
            "c3": "display_signer_not_pinned",
            "d": "display_for_another_action",
            "z": "display_signed",
            "z2": "display_not_needed",
        },
        "execution-integrity.v1": {
            "a": "execution_of_another_action",
            "b": "execution_hash_not_recomputed",
            "c": "execution_missing",
            "d": "execution_forged",
            "e": "execution_altered",
            "f": "execution_by_a_stranger",
            "g": "format_execution_attestation",
        },
    }
    rows = {vector["id"]: row for vector, row in results(OURS / "reports.v1.json")}
    for name, ours in built.items():
        catalogue = json.loads((shared / f"vectors/ep/{name}.json").read_text())
        for scenario in catalogue["must_reject"] + catalogue["must_accept"]:
            row, expected = rows[ours[scenario["id"].split("_")[0]]], scenario["expected"]
            assert row["valid"] == expected["valid"], scenario["id"]
            assert row["valid"] or expected["failing_check"] in row["failed"], scenario["id"]


@pytest.mark.parametrize("name", ["weak-spots.v1.json", "reports.v1.json"])
def test_our_own_vectors(name):
    wrong = {}
    for vector, row in results(OURS / name):
        if (words := vector["expect"].get("reason_contains")) and words in " ".join(
            row.pop("reasons")
        ):
            row["reason_contains"] = words
        if row != vector["expect"]:
            wrong[vector["id"]] = row
    assert wrong == {}


def test_each_weak_spot_has_a_vector():
    ids = " ".join(name for file in OURS.iterdir() for name in vectors(file))
    rows = {f"W{n}" for n in range(1, 27)} | {f"X{n}" for n in range(1, 13)}
    assert set(re.findall(r"\b([WX]\d+)_", ids)) == rows


def test_the_generator_gives_the_committed_files(tmp_path):
    subprocess.check_call([sys.executable, "-m", "conformance.generator", tmp_path], cwd=ROOT)
    made, kept = ({f.name: f.read_bytes() for f in folder.iterdir()} for folder in (tmp_path, OURS))
    assert made == kept


def upstream_verdict(v):
    """Returns the verdict of upstream's verifier, or None if this kind of vector is skipped."""
    site = {"rpId": "emiliaprotocol.ai", "allowedOrigins": ["https://www.emiliaprotocol.ai"]}
    if "document" in v:
        return emilia_verify.verify_receipt(v["document"], v["public_key"]).valid
    if "quorum" in v:
        return emilia_verify.verify_quorum(v["quorum"], site)["valid"]
    if "trust_receipt" in v:
        keys = v["verification"]
        pins = {"approverKeys": keys["approver_keys"], "logPublicKey": keys["log_public_key"]}
        return emilia_verify.verify_trust_receipt(v["trust_receipt"], pins)["valid"]
    if "provenance_chain" in v:
        pins = {
            "rootVerification": v["root_verification"],
            "actionVerification": v["action_verification"],
        }
        pins |= {"delegationKeys": v["delegation_keys"], "now": v["now_ms"]}
        return emilia_verify.verify_provenance_offline(v["provenance_chain"], pins)["valid"]
    if "timestamp_proof" in v:
        inputs = v["timestamp_proof"], v["expected_digest"], v["pinned_tsa_keys"]
        return emilia_verify.verify_timestamp_proof(*inputs)["verified"]
    if "witness_quorum" in v:
        return emilia_verify.require_witness_quorum(*v["witness_quorum"].values())["ok"]
    return None


def test_upstream_agrees_that_the_controls_are_sound_and_falls_for_the_weak_spots():
    suite = vectors(OURS / "weak-spots.v1.json")
    controls = [upstream_verdict(v) for name, v in suite.items() if name.startswith("control_")]
    assert (controls.count(True), controls.count(False)) == (27, 0)
    for name in [
        "W1_identity_key",
        "W6_anchor_without_a_path",
        "W9_signed_denials",
        "W10_one_key_in_two_spellings",
        "W13_consumption_denied",
        "W14_approver_is_the_contexts_initiator",
        "W15_index_beyond_the_tree",
        "W18_software_key_claims_class_a",
        "W19_delegator_never_signed",
        "W20_wildcard_from_a_plain_scope",
        "X2_one_key_under_two_ids",
        "X3_rsa_1024",
    ]:
        assert upstream_verdict(suite[name]), name


@pytest.mark.parametrize("content", ["", "{}", '{"vectors": [], "vectors": []}'])
def test_a_file_that_is_no_suite_is_an_error(tmp_path, content):
    (tmp_path / "suite.json").write_text(content)
    done = subprocess.run([RUNNER, tmp_path / "suite.json"], capture_output=True)
    assert (done.returncode, done.stdout) == (2, b"")
