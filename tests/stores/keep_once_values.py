"""Saves a store whose `once` values are not in folded form, for both databases, in a new folder.

This script made `once-in-format-1` with a build of format 1, which indexed only exact values.
"""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ALLOW, Gate, protect
from servers import Postgres

if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir()
    gate, postgres = Gate(Path(tempfile.mkdtemp())), Postgres()
    gate.policy(ALLOW + "once = 'args.old_id'")
    gate.run(*protect({"old_id": "Under_An_Old_Rule"}, command=["true"]), cwd="/")
    gate.policy(ALLOW + "once = 'args.id'")
    for id, program in [("Pay_1", "true"), ([" Acme", 12.5], "true"), ("Failed_1", "false")]:
        gate.run(*protect({"id": id}, command=[program]), cwd="/", expect=None)
    files = {name: (gate.home / name).read_bytes() for name in ("store.db", "keys.json")}
    try:
        postgres.start()
        gate.run("migrate", "--database", url := postgres.new_database())
        files["dump.sql"] = subprocess.check_output(["pg_dump", "--schema=ep", "--no-owner", url])
    finally:
        postgres.close()
    for name, content in files.items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))
