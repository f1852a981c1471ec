"""Tests of the limits on what a scan reads, and on the size of a consequence map."""

import json

from harness import write
from limits import GiB, Limit, MiB, Refused, compact, each, ep, names

SOURCE = "from langchain_core.tools import tool\n@tool\ndef delete_user(id):\n    'Deletes'\n"
API = {"openapi": "3.0.0", "paths": {"/user": {"delete": {"operationId": "delete_user"}}}}


def scan(gate, files):
    """Scans `files`. Raises `Refused` if the report says that a file was skipped."""
    write(gate, files)
    report = json.loads(ep(gate, "--json", "map", "scan"))
    if report["skipped"]:
        raise Refused(report["skipped"])
    assert any(each["id"].endswith("delete_user") for each in report["protected"])


def files(gate, n):
    for name in names(n - 1):
        (gate.folder / f"{name}.py").touch()
    scan(gate, {"tools.py": SOURCE})


def preview(gate, agents=(), tools=(), size=0):
    document = {"agents": agents, "tools": tools, "actions": [{"id": "pay"}]}
    write(gate, {"pctr.json": compact(document).ljust(size)})
    assert json.loads(ep(gate, "--json", "map", "preview", "pay"))["action"] == "pay"


def web(n, width):
    """Returns agents that have n edges in total, to `width` tools."""
    tools = names(width, "t")
    return [{"id": f"a{start}", "tools": tools[: n - start]} for start in range(0, n, width)]


def paths(gate, n):
    preview(gate, web(n, 100), [{"id": name, "actions": ["pay"]} for name in names(100, "t")])


def assumed_edges(gate, n):
    """Scans n agents whose tool lists are computed, so each is assumed to reach all 1,000 tools."""
    agents = "".join(f"{name} = Agent(name='{name}', tools=load())\n" for name in names(n))
    tools = {f"{name}.py": SOURCE.replace("delete_user", f"get_{name}") for name in names(999, "t")}
    scan(gate, tools | {"tools.py": SOURCE, "team.py": "from agents import Agent\n" + agents})


def clique(gate, n):
    everyone = set(names(n))
    agents = [
        {
            "id": name,
            "entry": name == "a0",
            "tools": ["bank"],
            "delegatesTo": sorted(everyone - {name}),
        }
        for name in names(n)
    ]
    preview(gate, agents, [{"id": "bank", "actions": ["pay"]}])


@each(
    Limit(
        "source",
        16 * MiB,
        lambda g, n: scan(g, {"tools.py": SOURCE.ljust(n, "#")}),
        "16 MiB",
        far=32 * MiB,
    ),
    Limit(
        "data",
        16 * MiB,
        lambda g, n: scan(g, {"openapi.json": compact(API).ljust(n)}),
        "16 MiB",
        long=True,
    ),
    Limit("files", 200_000, files, "200000 files", long=True),
    Limit("map", 32 * MiB, lambda g, n: preview(g, size=n), "33554432 bytes", long=True),
    Limit("assumed edges", 1000, assumed_edges, "1000000 edges", long=True, memory=GiB),
    Limit("paths", 10_000, paths, "10000 paths", far=50_000),
    Limit("agents that all hand over", 7, clique, "10000 paths", far=100),
)
def test_a_map(gate, limit):
    limit.check(gate)
