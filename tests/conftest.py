import os
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("browsing", "harness", "packages", "registry", "servers")

from browsing import browser, person  # noqa: E402, F401
from harness import Gate, give_up  # noqa: E402
from packages import kotlin_project, node_project, pack  # noqa: E402
from servers import Postgres, Server  # noqa: E402

# A shell's background job ignores Ctrl-C, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def gate(tmp_path):
    gate = Gate(tmp_path)
    yield gate
    gate.close()


@pytest.fixture
def shared():
    if not os.environ.get("EP_SHARED"):
        give_up("EP_SHARED is not set")
    return Path(os.environ["EP_SHARED"])


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    server.start("max_connections=200")
    yield server
    server.close()


@pytest.fixture
def own_postgres():
    """One that a test may stop. It is not started yet."""
    server = Postgres()
    yield server
    server.close()


@pytest.fixture
def server(gate):
    return Server(gate)


@pytest.fixture(params=["sqlite", "postgres"])
def either_server(request, gate):
    if request.param == "sqlite":
        return Server(gate)
    return Server(gate, "--database", request.getfixturevalue("postgres").new_database())


@pytest.fixture
def dana(gate):
    """An approver, and the pages."""
    gate.serve()
    return gate.enrol("dana")


@pytest.fixture(scope="session")
def packed(tmp_path_factory):
    return pack(tmp_path_factory.mktemp("packed"))


@pytest.fixture(scope="session")
def node(tmp_path_factory, packed):
    return node_project(tmp_path_factory.mktemp("node"), packed)


@pytest.fixture(scope="session")
def kotlin(tmp_path_factory):
    return kotlin_project(tmp_path_factory.mktemp("kotlin"))
