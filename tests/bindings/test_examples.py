"""Runs the Python and Node programs in `examples/` against the built packages."""

import json
import shutil
import subprocess
import sys

import pytest
from harness import PATIENCE, ROOT
from packages import run, signing_everything

EXAMPLES = ROOT / "examples"
REFUNDED = "refunded 40 on p_1\n"


@pytest.fixture(params=["python", "node"])
def example(request, gate):
    """A function that runs the named example in one language, and returns the finished process."""

    def command(name):
        if request.param == "python":
            return [sys.executable, EXAMPLES / f"{name}.py"]
        # Copy the program into the project, because Node resolves `ep-sdk` from its folder.
        return ["node", shutil.copy(EXAMPLES / f"{name}.mjs", request.getfixturevalue("node"))]

    def run_example(name, *args):
        return subprocess.run(
            [*command(name), *args],
            cwd=gate.folder,
            env=gate.env,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    gate.policy((EXAMPLES / "policy.toml").read_text())
    return run_example


def test_refund_runs_once_for_each_payment(example):
    first = example("refund", "p_1", "40")
    assert (first.returncode, first.stdout) == (0, REFUNDED), first.stderr

    second = example("refund", "p_1", "40")
    assert (second.returncode, second.stdout) == (1, "")
    assert "once" in second.stderr


def test_refund_waits_for_a_signature(gate, example):
    gate.policy("[default]\n")
    with signing_everything(gate) as signed:
        done = example("refund", "p_1", "40")
    assert (done.returncode, done.stdout) == (0, REFUNDED), done.stderr
    assert len(signed) == 1


def test_refund_reports_a_bad_payment_id_as_not_executed(gate, example):
    done = example("refund", "order_1", "40")
    assert (done.returncode, done.stderr) == (1, "that is not a payment id\n")
    assert gate.json("log")["status"] == "not_executed"


def test_verify_accepts_only_the_action_that_ran(gate, example):
    example("refund", "p_1", "40")
    receipt = gate.save("receipt.json", "receipt", gate.json("log")["id"])
    pins = gate.save("pins.json", "pins")

    def verify(amount):
        arguments = json.dumps({"payment_id": "p_1", "amount": amount})
        return example("verify", receipt, pins, "payments.refund", arguments)

    same = verify(40)
    assert same.returncode == 0, same.stderr
    assert same.stdout.endswith("authorizes that action now.\n")

    other = verify(41)
    assert other.returncode == 1
    assert "passed" in other.stdout
    assert "authorizes that action now" not in other.stdout


def test_the_node_examples_pass_the_type_checker(node):
    programs = [shutil.copy(program, node) for program in EXAMPLES.glob("*.mjs")]
    checks = ["--noEmit", "--allowJs", "--checkJs", "--strict", "--skipLibCheck"]
    target = ["--module", "nodenext", "--target", "es2022"]
    run("npx", "--no", "--", "tsc", *checks, *target, *programs, cwd=node)
