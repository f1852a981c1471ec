"""Compares a scan of published MCP servers and toolkits with the tools that each lists when run.

Usage: packages.py EP FOLDER [SET...]

`packages.json` holds the packages, in sets. A package's `dangerous` tools are all those that do
more than read, and the rest are its reads. The packages are installed in the folder without their
install scripts, and run without a network under `unshare`. This needs Linux and Node.
"""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

SETS: dict[str, dict[str, Any]] = json.loads(Path(__file__).with_suffix(".json").read_text())
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"sampling": {}, "roots": {}, "elicitation": {}},
    "clientInfo": {"name": "measure", "version": "1"},
}


def install(name: str, package: dict[str, Any], folder: Path) -> None:
    """Installs a package and its dependencies in `folder`."""
    others = package.get("with", [])
    if package["language"] == "typescript":
        (folder / "package.json").write_text("{}")
        npm = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit"]
        subprocess.run([*npm, f"{name}@{package['version']}", *others], cwd=folder, check=True)
        return
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", f"{folder}/bin/python", "install"]
    wanted = [f"{name}=={package['version']}", *others]
    subprocess.run([*pip, "--no-compile", "--only-binary", ":all:", *wanted], check=True)


def source_of(name: str, package: dict[str, Any], folder: Path) -> Path:
    """Returns the folder of an installed package's own files."""
    if package["language"] == "typescript":
        return folder / "node_modules" / name
    (source,) = folder.glob(f"lib/*/site-packages/{package['module']}")
    return source


def listed(package: dict[str, Any], folder: Path) -> list[dict[str, Any]]:
    """Runs a server and returns the tools that it lists."""
    (home := folder / "home").mkdir(exist_ok=True)
    path = f"{folder}/node_modules/.bin:{folder}/bin:{os.environ['PATH']}"
    server = subprocess.Popen(
        ["unshare", "--map-root-user", "--net", "timeout", "120", *package["command"]],
        cwd=folder,
        env={"PATH": path, "HOME": str(home)} | package.get("env", {}),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=(folder / "stderr.txt").open("w"),
        text=True,
    )
    assert server.stdin and server.stdout

    def send(**message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)

    send(id=1, method="initialize", params=HELLO)
    for message in (json.loads(text) for text in server.stdout if text.startswith('{"')):
        if "result" in message and message["id"] == 1:
            send(method="notifications/initialized")
            send(id=2, method="tools/list", params={})
        elif "result" in message:
            server.terminate()
            return list(message["result"]["tools"])
        elif message.get("method") == "roots/list":
            send(id=message["id"], result={"roots": []})
    raise RuntimeError(f"no tools were listed: see {folder}/stderr.txt")


def drafted(ep: str, project: Path, *options: str) -> dict[str, bool]:
    """Maps a project and drafts its policy. Returns whether each action is allowed."""
    with tempfile.TemporaryDirectory() as scratch:
        saved, policy = project / "pctr.json", Path(scratch) / "policy.toml"
        saved.unlink(missing_ok=True)
        subprocess.run([ep, "map", "init", project, *options], check=True, capture_output=True)
        if not saved.exists():
            return {}
        line = [ep, "map", "policy", "--map", str(saved), "--output", str(policy)]
        subprocess.run(line, check=True, capture_output=True)
        rules = tomllib.loads(policy.read_text()).get("rule", [])
    return {rule["action"]: rule["decision"] == "allow" for rule in rules}


def measure(ep: str, name: str, package: dict[str, Any], folder: Path) -> dict[str, set[str]]:
    """Returns the names of a package's tools that count in each column of the report."""
    listing = folder / "listing.json"
    if not listing.exists():
        folder.mkdir(parents=True, exist_ok=True)
        install(name, package, folder)
        listing.write_text(json.dumps(listed(package, folder)))
    real = {tool["name"] for tool in json.loads(listing.read_text())}
    dangerous = set(package["dangerous"].split())
    assert dangerous <= real, dangerous - real

    from_source = drafted(ep, source_of(name, package, folder))
    with tempfile.TemporaryDirectory() as empty:
        from_listing = drafted(ep, Path(empty), "--tools", f"s={listing}")
    allowed = {tool for tool in real if from_listing[f"s.{tool}"]}
    allowed_in_source = {tool for tool in real if from_source.get(tool)}
    return {
        "listed": real,
        "missed": real - set(from_source),
        "extra": set(from_source) - real,
        "dangerous": dangerous,
        "allowed": dangerous & (allowed | allowed_in_source),
        "reads": real - dangerous,
        "held": real - dangerous - allowed,
        "held in source": (real & set(from_source)) - dangerous - allowed_in_source,
    }


def main(ep: str, root: str, *sets: str) -> None:
    for title in sets or SETS:
        totals: Counter[str] = Counter()
        for name, package in SETS[title].items():
            folder = Path(root).resolve() / f"{name.replace('/', '-')}-{package['version']}"
            columns = measure(ep, name, package, folder)
            totals.update({label: len(names) for label, names in columns.items()})
            print(name, *(f"{len(names)} {label}" for label, names in columns.items()), sep=", ")
            for label in ("missed", "allowed", "held"):
                if columns[label]:
                    print(f"    {label}:", *sorted(columns[label]))
        print(f"Set {title}", *(f"{count} {label}" for label, count in totals.items()), sep=", ")


if __name__ == "__main__":
    main(*sys.argv[1:])
