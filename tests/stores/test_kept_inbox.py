"""Tests that the inbox holds the pending requests and runs in doubt of a store of format 1."""

import json
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from harness import faketime
from servers import Server
from test_kept_stores import put_in_place


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_what_waited_before_the_upgrade_is_in_the_inbox(request, gate, database):
    kept = put_in_place(request, gate, Path(__file__).parent / "format-1", database)
    said = json.loads(kept["said.json"])
    offset = said["at"] + 2 - int(time.time())
    gate.prefix = faketime("-f", f"{offset:+}")
    server = Server(gate, "--public-url", said["url"])
    link = urlsplit(gate.serve()[1])
    inbox = server.call(link.path, headers={"Host": link.netloc})[1]
    waiting = gate.lines("pending")
    assert {"pending", "unknown"} <= {each["status"] for each in waiting}
    assert [each for each in waiting if f'id="{each["id"]}"' not in inbox] == []
