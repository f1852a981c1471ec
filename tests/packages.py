"""Helpers that build and install the packages as users do, and extract the manual's examples."""

import os
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from harness import BUILT, ROOT, program

# Build packages in debug mode, to reuse the dependencies already compiled for the other tests.
BUILD = {
    "CARGO_TARGET_DIR": str(BUILT.parent),
    "EP_PROFILE": "dev",
    "MATURIN_PEP517_ARGS": "--profile dev",
}
NPM = ["--no-audit", "--no-fund", "--prefer-offline"]
# A folder that `scripts/package` made. Without it, the tests package the debug build.
PACKAGES = os.environ.get("EP_PACKAGES") and Path(os.environ["EP_PACKAGES"]).resolve()


def run(*line, cwd=ROOT, env=None, input=""):
    """Runs a command that must succeed, and returns its output."""
    line = [str(word) for word in line]
    env = env or os.environ | BUILD
    done = subprocess.run(
        line, cwd=cwd, env=env, input=input, capture_output=True, text=True, timeout=1200
    )
    assert done.returncode == 0, f"{line}\n{done.stdout[-8000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def examples(page, language):
    """Returns the code blocks in `language` from a Markdown page."""
    return re.findall(rf"^```{language}\b.*\n((?:.*\n)*?)```", (ROOT / page).read_text(), re.M)


def conda_tool(name, version):
    """Installs a program from conda-forge, and returns its bin folder."""
    program("micromamba")
    return Path(run(ROOT / "scripts/conda-tool", name, version).strip())


def wheel():
    (found,) = (PACKAGES or BUILT.parent / "wheel").glob("*-cp310-abi3-*.whl")
    return found


def pack(folder):
    """Returns the tarballs of `ep-sdk` and of this platform's addon, built in `folder`."""
    if not PACKAGES:
        run(program("npm"), "install", "--ignore-scripts", *NPM)
        # If this fails, the package has no WebAssembly, and the tests that need it give up.
        subprocess.run([ROOT / "scripts/wasm-tools"], env=os.environ | BUILD, check=False)
        run("node", "bindings/node/build.mjs")
        (addon,) = ROOT.glob("bindings/node/dist/*.node")
        run("node", "bindings/node/pack.mjs", addon, folder, "--optional")
    main, platform = sorted((PACKAGES or folder).glob("*.tgz"))
    return main, platform


def node_project(folder, packed):
    """Copies `tests/node` to `folder`, and installs the packed package there."""
    shutil.copytree(ROOT / "tests/node", folder, dirs_exist_ok=True)
    run("npm", "install", *NPM, *packed, cwd=folder)
    return folder


def kotlin_project(folder):
    """Compiles `tests/kotlin` with the manual's examples. Returns a command that takes a class."""
    java, maven, mobile = program("java"), program("mvn"), BUILT.parent / "mobile"
    run(ROOT / "scripts/mobile")
    shutil.copytree(ROOT / "tests/kotlin", folder, dirs_exist_ok=True)
    shutil.copy(ROOT / "tests/scenario/Scenario.kt", folder / "src")
    for name, source in zip(
        ["Quickstart", "Typed", "Sign"], examples("docs/mobile.md", "kotlin"), strict=True
    ):
        (folder / f"src/{name}.kt").write_text(source)
    goals = ["kotlin:compile", "dependency:copy-dependencies"]
    run(maven, "--batch-mode", f"-Dep.mobile={mobile}", *goals, cwd=folder)
    classes = f"{folder}/target/classes:{folder}/target/dependency/*"
    # As for the compiler, turn off the optimising JIT. It costs a short run more than it saves.
    options = [*(folder / ".mvn/jvm.config").read_text().split(), "-Dfile.encoding=UTF-8"]
    return [java, *options, f"-Djna.library.path={mobile}/lib", "-cp", classes]


@contextmanager
def signing_everything(gate):
    """Signs every pending request in the background. Yields the growing list of signed ids."""
    gate.serve()
    person, signed, done = gate.enrol("dana"), [], threading.Event()

    def sign():
        while not done.wait(0.1):
            for request in gate.lines("pending"):
                if request["status"] == "pending":
                    person.approve(request["url"])
                    signed.append(request["id"])

    thread = threading.Thread(target=sign)
    thread.start()
    try:
        yield signed
    finally:
        done.set()
        thread.join()
