"""Fixtures that install the official TypeScript MCP client and the reference servers."""

import shutil

import pytest

pytest.register_assert_rewrite("official", "tool_client", "wire")

from harness import ROOT, program  # noqa: E402
from packages import NPM, run  # noqa: E402


@pytest.fixture(scope="session")
def peers(tmp_path_factory):
    """A folder with the official TypeScript client and two of the reference servers."""
    folder = tmp_path_factory.mktemp("peers")
    for name in ("package.json", "client.js", "shop.js"):
        shutil.copy(ROOT / "tests/mcp" / name, folder)
    run(program("npm"), "install", *NPM, cwd=folder)
    return folder


@pytest.fixture
def reference(peers):
    """A function that returns the command line of the named reference server."""
    return lambda name: [str(peers / f"node_modules/.bin/mcp-server-{name}")]
