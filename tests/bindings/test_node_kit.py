"""Runs the tests of `ep-sdk/testing`, from the packed Node package."""

import re

from packages import run


def test_nodes_test_kit(node):
    report = run("node", "--test", "--test-reporter=tap", "testing.test.js", cwd=node)
    assert re.findall(r"^# (?:pass|skipped) (\d+)", report, re.M) == ["6", "0"]
