"""Tests that the inbox holds the pending requests and runs in doubt of a store of format 1."""

import json
import time
from pathlib import Path

import pytest
from harness import page_at, program
from servers import Server
from test_kept_stores import put_in_place


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_what_waited_before_the_upgrade_is_in_the_inbox(request, gate, database):
    kept = put_in_place(request, gate, Path(__file__).parent / "format-1", database)
    said = json.loads(kept["said.json"])
    offset = said["at"] + 2 - int(time.time())
    gate.prefix = [program("faketime"), "--exclude-monotonic", "-f", f"{offset:+}"]
    Server(gate, "--confirm-new-host")
    inbox = page_at(gate.serve()[1])
    waiting = gate.lines("pending")
    assert {"pending", "unknown"} <= {each["status"] for each in waiting}
    assert all(f'id="{each["id"]}"' in inbox for each in waiting)
