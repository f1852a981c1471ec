"""Runs a module that imports `ep-sdk/verify` in each runtime that the package supports."""

import json
import shutil
import subprocess

from harness import ROOT, give_up
from packages import NPM, run

RUNTIMES = ["node", "node, bundled", "chromium", "workerd", "edge-light"]
WORKER = """import { main } from "./program.js";
export default { test: async () => console.log(JSON.stringify(await main())) };"""


def built_for_the_web(project):
    """The folder of the installed package's files for browsers. Skips if it has no WebAssembly."""
    folder = project / "node_modules/ep-sdk/bindings/node/dist/web"
    if not (folder / "ep.wasm").exists():
        give_up("Rust's target wasm32-unknown-unknown is not installed")
    return folder


def web_project(node):
    """A project inside `node`, and so with its `ep-sdk`, that has a bundler and edge runtimes."""
    built_for_the_web(node)
    folder = shutil.copytree(ROOT / "tests/web", node / "web")
    run("npm", "install", "--ignore-scripts", *NPM, cwd=folder)
    return folder


def bundle(web, entry, *options):
    return run(web / "node_modules/.bin/esbuild", entry, "--bundle", *options, cwd=web)


def run_in(request, runtime, source):
    """Returns what the async function `main` of the module `source` returns, through JSON."""
    web = request.getfixturevalue("web")
    (web / "program.js").write_text(source)
    if runtime == "chromium":
        page = request.getfixturevalue("person")()
        page.add_script_tag(content=bundle(web, "program.js", "--global-name=program"))
        return page.evaluate("program.main()")
    if runtime == "edge-light":
        return json.loads(run("node", "edge.js", "program.js", cwd=web))
    if runtime == "workerd":
        (web / "entry.js").write_text(WORKER)
        copying = ["--loader:.wasm=copy", "--asset-names=[name]", "--outfile=worker.js"]
        bundle(web, "entry.js", "--format=esm", "--conditions=workerd", *copying)
        line = [web / "node_modules/.bin/workerd", "test", "workerd.capnp"]
        done = subprocess.run(line, cwd=web, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)
    entry = web / "entry.js"
    entry.write_text(
        'import { main } from "./program.js";\n'
        "main().then((said) => console.log(JSON.stringify(said)));"
    )
    if runtime == "node":
        return json.loads(run("node", entry))
    # Away from the project, the bundle can find no file of the package.
    alone = request.getfixturevalue("tmp_path") / "bundle.cjs"
    alone.write_text(bundle(web, entry, "--platform=node"))
    return json.loads(run("node", alone))
