"""Tests that the memory and CPU caps on the other tests in this folder take effect."""

import re
import signal
from pathlib import Path

import pytest
from harness import write
from limits import MiB


@pytest.mark.parametrize(
    ("cap", "value", "pbkdf", "death"),
    [
        ("memory", 64 * MiB, "$argon2$m=131072,p=1,t=1", signal.SIGABRT),
        ("seconds", 1, "$pbkdf2-sha512$i=30000000", signal.SIGKILL),
    ],
    ids=["memory", "time"],
)
def test_a_command_that_passes_a_cap_dies(gate, caps, cap, value, pbkdf, death):
    write(gate, {"a.ept": "// <( BEGIN A )>\nsecret\n// <( END A )>\n", "password": "made up"})
    setattr(caps, cap, value)
    command = ["text", "encrypt", "a.ept", "A", "--password-file", "password", "--pbkdf", pbkdf]
    assert gate.run(*command, expect=None).returncode == -death


def test_a_server_is_under_them_too(server, caps):
    in_force = Path(f"/proc/{server.process.pid}/limits").read_text()
    assert re.search(
        rf"Max cpu time +{caps.seconds} .*Max data size +{caps.memory} ", in_force, re.S
    )
