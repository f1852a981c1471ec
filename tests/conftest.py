"""Fixtures shared by all the end-to-end tests. Most tests start from `gate`."""

import os
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("browsing", "harness", "packages", "registry", "servers")

from browsing import browser, person  # noqa: E402, F401
from gecko import firefox  # noqa: E402, F401
from harness import Gate, give_up  # noqa: E402
from packages import kotlin_project, node_project, pack  # noqa: E402
from runtimes import web_project  # noqa: E402
from servers import Postgres, Server  # noqa: E402
from tls import tls_server  # noqa: E402, F401

# Restore SIGINT: a shell's background job ignores it, and child processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def gate(tmp_path):
    """A `Gate` in a new temporary folder. Its processes are killed after the test."""
    gate = Gate(tmp_path)
    yield gate
    gate.close()


@pytest.fixture
def shared():
    """The folder of external test vectors, from EP_SHARED. Skips the test if that is unset."""
    if not os.environ.get("EP_SHARED"):
        give_up("EP_SHARED is not set")
    return Path(os.environ["EP_SHARED"])


@pytest.fixture(scope="session")
def postgres():
    """A running PostgreSQL server, shared by the whole test run."""
    server = Postgres()
    server.start("max_connections=200")
    yield server
    server.close()


@pytest.fixture
def own_postgres():
    """A PostgreSQL server for this test alone, which it may stop. The test must start it."""
    server = Postgres()
    yield server
    server.close()


@pytest.fixture
def server(gate):
    """A running `ep serve` for `gate`, on SQLite."""
    return Server(gate)


@pytest.fixture(params=["sqlite", "postgres"])
def either_server(request, gate):
    """Like `server`, but runs the test twice: on SQLite and on PostgreSQL."""
    if request.param == "sqlite":
        return Server(gate)
    return Server(gate, "--database", request.getfixturevalue("postgres").new_database())


@pytest.fixture
def dana(gate):
    """An enrolled approver. The fixture also serves the approval pages."""
    gate.serve()
    return gate.enrol("dana")


@pytest.fixture(scope="session")
def packed(tmp_path_factory):
    """The paths of the Node package's tarball, and of its addon's."""
    return pack(tmp_path_factory.mktemp("packed"))


@pytest.fixture(scope="session")
def node(tmp_path_factory, packed):
    """The folder of a Node project that has the package installed."""
    return node_project(tmp_path_factory.mktemp("node"), packed)


@pytest.fixture(scope="session")
def web(node):
    """The folder of a project that can bundle the package, and run it in edge runtimes."""
    return web_project(node)


@pytest.fixture(scope="session")
def kotlin(tmp_path_factory):
    """The command line that runs a compiled Kotlin class, once its name is appended."""
    return kotlin_project(tmp_path_factory.mktemp("kotlin"))
