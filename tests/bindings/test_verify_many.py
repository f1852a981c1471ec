"""`verify_many` in Python, and Node's tests of it."""

import itertools
import json
import re
import sys
import threading

import ep_sdk
import pytest
from ep_sdk import offline
from harness import ALLOW
from packages import run


@pytest.fixture
def issuer():
    """A new key, so that no earlier test has put it on the bulk path."""
    return offline.generate_key()


def issue(issuer, order):
    return offline.issue_receipt(payload={"order": order}, secret_key=issuer["secret_key"])


def details(report):
    return report.valid, report.format, report.checks, report.statement, report.error


def test_a_bad_document_does_not_fail_the_rest(issuer):
    good, text = issue(issuer, 1), json.dumps(issue(issuer, 2))
    forged = good | {"payload": {"order": 3}}
    unreadable = {
        "line 1, column 2": "{",
        "lone surrogate": "\ud800",
        "no exact JSON form": {"at": object()},
        "known format": None,
        "limit of 33554432": b" " * (2**25 + 1),
    }
    documents = [good, forged, *unreadable.values(), text, text.encode("utf-16")]
    reports = ep_sdk.verify_many(iter(documents), key=issuer["public_key"])

    orders = [report.statement and report.statement["payload"]["order"] for report in reports]
    assert orders == [1, *[None] * 6, 2, 2]
    assert details(reports[1]) == details(ep_sdk.verify(forged, key=issuer["public_key"]))
    for cause, report in zip(unreadable, reports[2:7], strict=True):
        assert cause in report.error and cause in report.why_not("pay", {})
        assert (report.valid, report.format) == (False, "unknown")
        assert report.checks == [{"name": "readable", "passed": False, "problem": report.error}]


def test_the_bulk_path_gives_the_reports_of_the_ordinary_one(gate, issuer):
    gate.policy(ALLOW)
    ep, args = ep_sdk.Client(home=gate.home), {"amount": 12.5, "account": 2**60}
    with ep.permit("pay", args) as permit:
        receipt = ep.receipt(permit.request["id"])
    altered = json.loads(json.dumps(receipt).replace("12.5", "99.5"))
    kinds = [json.dumps(each) for each in (receipt, altered, issue(issuer, 1))]
    pins = json.dumps(ep.pins())
    ordinary = [details(ep_sdk.verify(each, pins=pins)) for each in kinds]
    assert [valid for valid, *_ in ordinary] == [True, False, False]

    reports = ep_sdk.verify_many(kinds * 400, pins=pins)
    assert [details(report) for report in reports] == ordinary * 400
    assert reports[0].authorizes("pay", args)
    assert reports[0].why_not("pay", args | {"amount": 1}) == "it is for other arguments"
    # These pins now have their tables, which single calls use too.
    assert [details(ep_sdk.verify(each, pins=pins)) for each in kinds] == ordinary
    assert not ep_sdk.verify(kinds[0], key=issuer["public_key"]).valid

    revocation = offline.issue_revocation(
        target_type="receipt",
        target_id=reports[0].statement["id"],
        action_hash=reports[0].statement["action_hash"],
        secret_key=issuer["secret_key"],
    )
    (revoked,) = ep_sdk.verify_many([receipt], pins=pins, expect={"revocations": [revocation]})
    assert [check["name"] for check in revoked.checks if not check["passed"]] == ["revocation"]


def test_bad_settings_and_lists_are_refused(issuer):
    key = {"key": issuer["public_key"]}
    assert ep_sdk.verify_many([], **key) == []
    for documents, settings, cause in [
        ([], {"pins": "{"}, "^pins: "),
        ([], {"key": "\ud800"}, "lone surrogate"),
        ([], {"key": b"x"}, "key must be text"),
        ([], key | {"at": 3}, "at must be text"),
        ([], {"pins": b"{}"}, "pins is text or a mapping"),
        ([issue(issuer, 1)], {}, "own keys count for nothing"),
        ([""] * 1_000_001, key, "limit is 1000000"),
        *((one, key, "use verify") for one in ("{}", b"{}", issue(issuer, 1), None)),
    ]:
        with pytest.raises(ep_sdk.InvalidInput, match=cause):
            ep_sdk.verify_many(documents, **settings)


def test_a_document_may_be_any_bytes_but_no_path(issuer, tmp_path):
    data = bytearray(json.dumps(issue(issuer, 1)).encode())
    reports = ep_sdk.verify_many([data, memoryview(data), tmp_path], key=issuer["public_key"])
    assert [report.valid for report in reports] == [True, True, False]
    assert "read the file" in reports[2].error


def test_other_threads_run_meanwhile(issuer):
    """With so long a switch interval, only releasing the GIL lets the other thread run."""
    documents = itertools.repeat(json.dumps(issue(issuer, 1)), 1000)
    go, ran, interval = threading.Event(), [], sys.getswitchinterval()
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    sys.setswitchinterval(600)
    try:
        other.start()
        go.set()
        ep_sdk.verify_many(documents, key=issuer["public_key"])
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_nodes_tests_of_verifying(node):
    report = run("node", "--test", "--test-reporter=tap", "verify.test.js", cwd=node)
    assert re.findall(r"^# (?:pass|skipped) (\d+)", report, re.M) == ["10", "0"]
