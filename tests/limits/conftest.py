"""Fixtures for the limit tests: resource caps on each `ep` process, and a server to call."""

import subprocess
import sys
from dataclasses import dataclass

import harness
import pytest
from harness import ALLOW, EP, ROOT, program

pytest.register_assert_rewrite("limits", "wire")
sys.path += [str(ROOT / "tests/mcp"), str(ROOT / "conformance")]

from limits import Api, MiB  # noqa: E402


@dataclass
class Caps:
    """Resource limits for a runaway process. `seconds` is CPU time, so load does not affect it."""

    memory: int = 256 * MiB
    seconds: int = 30


@pytest.fixture(autouse=True)
def caps(request, monkeypatch):
    """Applies `Caps` to every `ep` process that a test starts."""
    caps, prlimit = Caps(), program("prlimit")
    if "limit" in request.fixturenames:
        limit = request.getfixturevalue("limit")
        caps.memory = limit.memory or caps.memory
        if limit.long:
            caps.seconds = 900
            monkeypatch.setattr(harness, "PATIENCE", 3600)

    class Capped(subprocess.Popen):
        def __init__(self, line, **options):
            under = [prlimit, f"--data={caps.memory}", f"--cpu={caps.seconds}", "--core=0"]
            super().__init__([*under, *line] if line[0] == EP else line, **options)

    monkeypatch.setattr(subprocess, "Popen", Capped)
    return caps


@pytest.fixture
def api(gate):
    gate.policy(ALLOW.replace("'*'", "'pay'") + ALLOW.replace("'*'", "'transact'"))
    return Api(gate)
