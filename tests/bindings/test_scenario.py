"""Runs one scenario, written with typed calls in each language, and compares what each prints.

The programs are in `tests/scenario`. `scripts/lint-bindings` checks the Python one's types.
"""

import shutil
import sys

import ep_sdk
import pytest
from harness import BUILT, PATIENCE, ROOT
from packages import run

SCENARIO = ROOT / "tests/scenario"
EXPECTED = """\
receipt: orders.ship allow true
authorizes: true false
attested: orders.ship requested
held: pending
signed: dana succeeded
again: already_done 1
refund: refunded
refund: pending
delegation: active 1 17.5
commit: allow true 600
spend: true
spend: false
handshake: accepted spent
registry: Books merchant 1 deny
"""


@pytest.fixture(params=["rust", "python", "node", "kotlin"])
def command(request):
    if request.param == "rust":
        return [BUILT / "examples/scenario"]
    if request.param == "python":
        return [sys.executable, SCENARIO / "scenario.py"]
    if request.param == "kotlin":
        return [*request.getfixturevalue("kotlin"), "ScenarioKt"]
    node = request.getfixturevalue("node")
    options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"]
    run(
        "npx", "--no", "--", "tsc", *options, shutil.copy(SCENARIO / "scenario.mts", node), cwd=node
    )
    return ["node", node / "scenario.mjs"]


def test_each_language_prints_the_same(gate, dana, command):
    issuer = ep_sdk.offline.generate_key()
    gate.policy((SCENARIO / "policy.toml").read_text().replace("ISSUER_KEY", issuer["public_key"]))
    process = gate.start(*command[1:], issuer["secret_key"], executable=command[0])
    said = ""
    for line in process.stdout:
        if line.startswith("sign "):
            dana.approve(line.split()[1])
        else:
            said += line
    assert process.wait(PATIENCE) == 0, process.stderr.read()
    assert said == EXPECTED
