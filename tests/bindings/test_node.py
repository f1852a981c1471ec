"""Runs the packed Node package's own tests, and tests that it works together with Python's."""

import json
import re

import ep_sdk
import pytest
from harness import PATIENCE
from packages import run

CONSUME = """
const { Client } = require("ep-sdk");
const args = { amount: 1e-7, account: 2n ** 60n };
new Client().consume(process.argv[1], "pay", args).then(
  (permit) => permit.run(() => console.log("ran")),
  (error) => console.log(error.name),
);
"""


@pytest.mark.parametrize(
    ("file", "tests"),
    [("client.test.js", 24), ("ai.test.js", 19), ("instances.test.js", 5), ("spans.test.js", 3)],
)
def test_nodes_own_tests(node, file, tests):
    report = run("node", "--test", "--test-reporter=tap", file, cwd=node)
    assert re.findall(r"^# (?:pass|skipped) (\d+)", report, re.M) == [str(tests), "0"]


def test_a_request_made_in_python_is_consumed_from_node_once(gate, dana, node):
    pay = ep_sdk.Client(home=gate.home).guard("pay", call_id="c")(lambda amount, account: ...)
    with pytest.raises(ep_sdk.Pending) as held:
        pay(1e-7, 2**60)
    dana.approve(held.value.url)

    gate.env["NODE_PATH"] = str(node / "node_modules")
    racers = [gate.start("-e", CONSUME, held.value.request_id, executable="node") for _ in range(6)]
    said = [racer.communicate(timeout=PATIENCE)[0].strip() for racer in racers]
    assert said.count("ran") == 1 and set(said) <= {"ran", "AlreadyDone", "Denied"}, said
    with pytest.raises(ep_sdk.AlreadyDone):
        pay(1e-7, 2**60)


def test_it_has_the_operations_that_python_has(gate, node):
    program = """const { Client, offline } = require("ep-sdk");
        console.log(JSON.stringify(Object.keys({ ...new Client().api, ...offline })))"""
    theirs = json.loads(run("node", "-e", program, cwd=node, env=gate.env))
    for name in (re.sub("([A-Z])", r"_\1", name).lower() for name in theirs):
        assert hasattr(ep_sdk.Client(home=gate.home).api, name) or hasattr(ep_sdk.offline, name)
    assert len(theirs) > 80
