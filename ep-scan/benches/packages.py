"""Compares a scan of published MCP servers with the tools that each lists when it runs.

The servers are installed in the given folder, and run without a network under `unshare`.
This needs Linux and Node.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

PACKAGES: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_text())
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"sampling": {}, "roots": {}, "elicitation": {}},
    "clientInfo": {"name": "measure", "version": "1"},
}


def install(name: str, package: dict[str, Any], folder: Path) -> tuple[Path, Path]:
    """Installs a package. Returns the folder of its source, and the folder of its commands."""
    if package["language"] == "typescript":
        (folder / "package.json").write_text("{}")
        line = ["npm", "install", "--silent", "--ignore-scripts", f"{name}@{package['version']}"]
        if not (folder / "node_modules").exists():
            subprocess.run(line, cwd=folder, check=True)
        return folder / "node_modules" / name, folder / "node_modules/.bin"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", f"{folder}/bin/python", "install"]
    wanted = [f"{name}=={package['version']}", *package.get("with", [])]
    subprocess.run([*pip, "--no-compile", *wanted], check=True)
    (source,) = folder.glob(f"lib/*/site-packages/{package['module']}")
    return source, folder / "bin"


def listed(command: list[str], env: dict[str, str], folder: Path) -> list[dict[str, Any]]:
    """Runs a server and returns the tools that it lists."""
    line = ["unshare", "--map-root-user", "--net", "timeout", "60", *command]
    server = subprocess.Popen(
        line,
        cwd=folder,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    assert server.stdin and server.stdout

    def send(**message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)

    send(id=1, method="initialize", params=HELLO)
    for message in (json.loads(text) for text in server.stdout if text.startswith("{")):
        if "result" in message and message["id"] == 1:
            send(method="notifications/initialized")
            send(id=2, method="tools/list", params={})
        elif "result" in message:
            server.terminate()
            return list(message["result"]["tools"])
    raise RuntimeError(f"{command[0]} listed no tools")


def findings(ep: str, *args: str | Path) -> dict[str, Any]:
    """Runs `ep map scan` and returns its findings by action id."""
    report = json.loads(subprocess.check_output([ep, "--json", "map", "scan", *args]))
    return {each["id"]: each for each in report["protected"] + report["unprotected"]}


def main(ep: str, root: str) -> None:
    totals = [0, 0, 0, 0, 0]
    print("package, listed, found, others, labelled dangerous, of them called harmless")
    for name, package in PACKAGES.items():
        folder = Path(root).resolve() / name.replace("/", "-")
        (empty := folder / "home").mkdir(parents=True, exist_ok=True)
        source, commands = install(name, package, folder)
        env = {"PATH": f"{commands}:{os.environ['PATH']}", "HOME": str(empty)}
        tools = listed(package["command"], env | package.get("env", {}), folder)
        (listing := folder / "listing.json").write_text(json.dumps(tools))

        real = {tool["name"] for tool in tools}
        dangerous = set(package["dangerous"].split())
        assert dangerous <= real, dangerous - real
        in_source = findings(ep, source)
        in_listing = findings(ep, empty, "--tools", f"s={listing}")
        classified = [*in_source.items(), *((id[2:], each) for id, each in in_listing.items())]
        harmless = dangerous & {id for id, each in classified if each["severity"] == "LOW"}
        missed = real - set(in_source)
        others = set(in_source) - real
        row = [len(real), len(real - missed), len(others), len(dangerous), len(harmless)]
        totals = [sum(pair) for pair in zip(totals, row, strict=True)]
        print(name, *row, sep=", ")
        for label, names in [("missed", missed), ("others", others), ("harmless", harmless)]:
            if names:
                print(f"    {label}:", *sorted(names))
    print("all", *totals, sep=", ")


if __name__ == "__main__":
    main(*sys.argv[1:])
