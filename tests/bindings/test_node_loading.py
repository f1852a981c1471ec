"""Tests that the Node package finds its addon from a bundle, and what it says when it cannot."""

import json
import shutil
import subprocess

import pytest
from harness import ALLOW, PATIENCE, Gate, eventually, http, is_served, program, write
from packages import NPM, run
from servers import free_port

GUARD = """
import { Client, current } from "ep-sdk";
const tool = ({ amount }) => `${amount} ${current().requestId}`;
const refund = new Client().guard("payments.refund", tool);
"""
ROUTE = """
export const GET = () => new Response("ready");
export const POST = async (request) => new Response(await refund(await request.json()));
"""


@pytest.fixture(scope="module")
def bundlers(tmp_path_factory, packed):
    """A project that has the package, esbuild and Next.js installed."""
    folder = tmp_path_factory.mktemp("bundlers")
    (folder / "package.json").write_text("{}")
    tools = ["esbuild@0.28.2", "next@16.5.3", "react@19", "react-dom@19"]
    run(program("npm"), "install", *NPM, "--ignore-scripts", *tools, *packed, cwd=folder)
    return folder


def assert_refunded(gate, said):
    request = gate.json("log")
    assert (said, request["status"]) == (f"40 {request['id']}", "succeeded")


@pytest.mark.parametrize(("form", "file"), [("cjs", "out.cjs"), ("esm", "out.mjs")])
def test_esbuild(gate, bundlers, form, file):
    source = GUARD + 'import "ep-sdk/ai"; refund({ amount: 40 }).then(console.log);'
    bundle = gate.folder / "deployed/dist" / file
    options = ["--bundle", "--minify", "--platform=node", f"--format={form}", "--log-level=warning"]
    esbuild = [bundlers / "node_modules/.bin/esbuild", *options, f"--outfile={bundle}"]
    done = subprocess.run(esbuild, cwd=bundlers, input=source, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")

    # The bundle needs only the addon's package, and does not depend on the working folder.
    (addon,) = bundlers.glob("node_modules/ep-sdk-*")
    (modules := gate.folder / "deployed/node_modules").mkdir()
    (modules / addon.name).symlink_to(addon)
    gate.policy(ALLOW)
    assert_refunded(gate, run("node", bundle, cwd=gate.folder, env=gate.env).strip())


@pytest.mark.parametrize("bundler", ["--turbopack", "--webpack"])
def test_next(gate, bundlers, bundler):
    write(Gate(bundlers), {"app/refund/route.js": GUARD + ROUTE})
    gate.env["NEXT_TELEMETRY_DISABLED"] = "1"
    gate.policy(ALLOW)
    command, port = bundlers / "node_modules/.bin/next", free_port()
    built = run(
        "sh", "-c", '"$@" 2>&1', "sh", command, "build", bundler, cwd=bundlers, env=gate.env
    )
    assert "warning" not in built.lower()

    gate.start("start", bundlers, "--hostname=127.0.0.1", f"--port={port}", executable=command)
    eventually(lambda: is_served(f"http://127.0.0.1:{port}/refund"))
    assert_refunded(gate, http(f"http://127.0.0.1:{port}/refund", {"amount": 40})[1])


@pytest.mark.parametrize(
    ("version", "cause"),
    [
        (None, "there is none for"),
        ("0.0.1", "has version 0.0.1"),
        ("the same", "does not load on this system"),
    ],
)
def test_a_missing_or_wrong_addon_gets_a_plain_error(gate, bundlers, packed, version, cause):
    modules = gate.folder / "node_modules"
    shutil.copytree(bundlers / "node_modules/ep-sdk", modules / "ep-sdk")
    (addon,) = bundlers.glob("node_modules/ep-sdk-*")
    if version:
        manifest = json.loads((addon / "package.json").read_text())
        manifest |= {} if version == "the same" else {"version": version}
        folder = modules / addon.name
        write(gate, {folder / "package.json": manifest, folder / "ep.node": "another platform's"})

    # A package in the working folder must not be loaded in its place.
    line = ["node", modules / "ep-sdk/bindings/node/dist/command.js", "pins"]
    done = subprocess.run(
        line, cwd=bundlers, env=gate.env, capture_output=True, text=True, timeout=PATIENCE
    )
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert cause in message
    assert f"Install the file {packed[1].name} by its path" in message


def test_the_packages_make_npm_fetch_and_run_nothing(bundlers):
    main, addon = sorted(bundlers.glob("node_modules/ep-sdk*"))
    for folder in (main, addon):
        manifest = json.loads((folder / "package.json").read_text())
        assert not {"dependencies", "optionalDependencies", "scripts"} & set(manifest)
        for peer in manifest.get("peerDependencies", []):
            assert manifest["peerDependenciesMeta"][peer]["optional"]
    assert not list(main.rglob("*.node"))
