"""Tests that every binding gives our vectors' verdicts, as Rust does in `test_conformance.py`."""

import hashlib
import json

import ep_sdk
import pytest
from harness import ROOT
from packages import run
from runtimes import RUNTIMES, run_in

SUITE = json.loads((ROOT / "conformance/vectors/reports.v1.json").read_text())
VECTORS = [vector for vector in SUITE["vectors"] if "evidence" in vector]
EXPECTED = [{k: v for k, v in each["expect"].items() if k != "says"} for each in VECTORS]
AWKWARD = {"\U00010000": 1e-7, "\uffff": 2**60, "\U0001f600": []}
DIGEST = (ROOT / "tests/bindings/digest.txt").read_text().strip()


def as_text(vector):
    vector = SUITE["common"] | vector
    case = {name: json.dumps(vector[name]) for name in ("evidence", "pins")} | {"at": vector["now"]}
    if isinstance(vector["evidence"], str):
        case["evidence"] = vector["evidence"]
    if "expectations" in vector:
        case["expect"] = json.dumps(vector["expectations"])
    if question := vector.get("question"):
        case["question"] = question | {"args": json.dumps(question["args"])}
    return case


def among_others(evidence, **settings):
    return ep_sdk.verify_many(["", evidence, evidence], **settings)[1]


def in_python(evidence, question=None, verify=ep_sdk.verify, **settings):
    try:
        report = verify(evidence, **settings)
    except ep_sdk.InvalidInput:
        return {"valid": False, "error": True}
    if report.error:
        return {"valid": report.valid, "error": True}
    failed = [c["name"] for c in report.checks if c.get("problem") and not c.get("advisory")]
    row = {"valid": report.valid, "failed": failed}
    if question:
        row["authorizes"] = report.authorizes(**question | {"args": json.loads(question["args"])})
    return row


@pytest.mark.parametrize("language", ["python", "node", "kotlin"])
def test_the_same_verdicts_and_one_digest(request, language):
    cases = [as_text(vector) for vector in VECTORS]
    if language == "python":
        digest = ep_sdk.offline.digest_action(action={"name": "pay", "args": AWKWARD})
        said = {"rows": [in_python(**case) for case in cases], "digest": digest}
        said["listed"] = [in_python(**case, verify=among_others) for case in cases]
    else:
        built = request.getfixturevalue(language)
        line = ["node", built / "verdicts.js"] if language == "node" else [*built, "VerdictsKt"]
        said = json.loads(run(*line, input=json.dumps(cases)))

    assert said["rows"] == EXPECTED and len(EXPECTED) > 100
    assert language == "kotlin" or said["listed"] == EXPECTED
    assert said["digest"] == DIGEST


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_same_verdicts_from_webassembly(request, runtime):
    program = f"""import * as sdk from "ep-sdk/verify";
        import {{ rows }} from "../rows.js";
        export const main = () => rows(sdk, {json.dumps([as_text(each) for each in VECTORS])});"""
    assert run_in(request, runtime, program) == {"rows": EXPECTED, "listed": EXPECTED}


def test_that_digest_is_of_the_canonical_text():
    """Names sort by UTF-16 code unit, so characters above U+FFFF sort before U+FFFF."""
    args = '{"\U00010000":0.0000001,"\U0001f600":[],"\uffff":1152921504606846976}'
    text = f'{{"args":{args},"name":"pay"}}'
    assert "sha256:" + hashlib.sha256(text.encode()).hexdigest() == DIGEST
