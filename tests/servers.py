"""Helpers that run `ep serve` and PostgreSQL on loopback."""

import glob
import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from http.client import HTTPConnection
from pathlib import Path

from harness import EP, PATIENCE, ROOT, Gate, give_up, program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    """A temporary PostgreSQL server, run by `scripts/postgres`."""

    def __init__(self):
        if not glob.glob("/usr/lib/postgresql/*/bin/pg_ctl") and not shutil.which("pg_ctl"):
            give_up("PostgreSQL is not installed")
        self.folder, self.port = Path(tempfile.mkdtemp()), free_port()
        self.url, self.env = f"postgres://ep@127.0.0.1:{self.port}", dict(os.environ)

    def start(self, *settings):
        self.control("start", self.port, *settings)

    def crash(self):
        """Stops the server at once, without a checkpoint."""
        self.control("crash")

    def control(self, command, *args, check=True):
        line = [ROOT / "scripts/postgres", command, self.folder, *map(str, args)]
        subprocess.run(line, check=check, env=self.env, stdout=subprocess.DEVNULL)

    def sql(self, statement, url=None):
        line = [program("psql"), url or f"{self.url}/postgres", "-XAtc", statement]
        return subprocess.run(line, check=True, capture_output=True, text=True).stdout.strip()

    def new_database(self):
        """Creates an empty database, and returns its URL."""
        name = "t" + secrets.token_hex(8)
        self.sql(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"

    def close(self):
        self.control("crash", check=False)
        shutil.rmtree(self.folder)


class Server:
    """An `ep serve` process on the home of `gate`. Closing the gate kills it."""

    def __init__(self, gate, *options, port=None):
        self.gate, self.port = gate, port or free_port()
        self.url, self.log = f"http://localhost:{self.port}", gate.folder / f"{self.port}.log"
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [
                    *gate.prefix,
                    EP,
                    "--json",
                    "serve",
                    "--listen",
                    f"127.0.0.1:{self.port}",
                    *options,
                ],
                env=gate.env,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        gate.started.append(self.process)
        assert "listen" in (first := json.loads(self.process.stdout.readline())), first

    def stop(self):
        """Stops the server gracefully, and returns its log."""
        self.process.terminate()
        assert self.process.wait() == 0
        return self.log.read_text()

    def key(self, name, *options):
        """Creates an API key, and returns its secret."""
        return self.gate.run("key", "create", name, *options).stdout.strip()

    def user(self, name, *options):
        """Returns a `Gate` whose commands call this server with a new API key, as a remote user."""
        user = another_home(self.gate, name)
        user.key = self.key(name, *options)
        user.env |= {"EP_BASE_URL": self.url, "EP_API_KEY": user.key}
        return user

    def call(self, path, body=None, key=None, headers=None, method=None, source="127.0.0.1"):
        """Makes an HTTP call. Returns the status, the parsed JSON or the text, and the headers."""
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        sent = ({"Authorization": f"Bearer {key}"} if key else {}) | (headers or {})
        connection = HTTPConnection("127.0.0.1", self.port, PATIENCE, (source, 0))
        try:
            connection.request(method or ("GET" if data is None else "POST"), path, data, sent)
            reply = connection.getresponse()
            text, is_json = reply.read().decode(), "json" in reply.getheader("Content-Type", "")
            return reply.status, json.loads(text) if is_json else text, reply.headers
        finally:
            connection.close()


class Bot:
    """An agent that makes its calls through a server, with no command."""

    def __init__(self, server, name="bot"):
        self.server, self.key = server, server.key(name)

    def run(self, action, outcome="succeeded", context=None, **args):
        """Asks for an action, and reports `outcome` if it may run. Returns the request."""
        lease = secrets.token_hex(32)
        body = {"action": {"name": action, "args": args, "context": context}, "lease": lease}
        status, reply, _ = self.server.call("/api/ep/v1/runs", body, self.key)
        assert status == 200, reply
        if reply["granted"]:
            path = f"/api/ep/v1/requests/{reply['request']['id']}/outcome"
            assert self.server.call(path, {"lease": lease, "outcome": outcome}, self.key)[0] == 200
        return reply["request"]


def another_home(gate, name):
    """Returns a `Gate` with a separate home. Closing `gate` kills its processes too."""
    (gate.folder / name).mkdir()
    other = Gate(gate.folder / name)
    other.started = gate.started
    return other
