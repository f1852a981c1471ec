"""Tests each installation method in an empty folder, and each example in the manual."""

import os
import re
import shlex
import shutil
import signal
import sys
from pathlib import Path

import pytest
from harness import ALLOW, BUILT, PATIENCE, ROOT, program
from packages import NPM, PACKAGES, conda_tool, examples, run, signing_everything, wheel
from servers import another_home

PAGES = ["README.md", *(f"docs/{page.name}" for page in sorted(ROOT.glob("docs/*.md")))]
TSC_OPTIONS = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"]
REFUNDED = "refunded 40 on p_1\n"


@pytest.fixture(scope="session")
def git_url(tmp_path_factory):
    """The URL of a Git snapshot of the working tree, so that uncommitted changes are tested too."""
    bare = tmp_path_factory.mktemp("git") / "ep.git"
    run("git", "init", "--bare", bare)
    git = ["git", "--git-dir", bare, "--work-tree", ROOT, "-c", "user.name=ep", "-c", "user.email="]
    run(*git, "add", "--all")
    run(*git, "commit", "--message", "All")
    return f"file://localhost{bare}"


@pytest.fixture
def without_rust(gate):
    folders = os.environ["PATH"].split(os.pathsep)
    kept = [folder for folder in folders if not (Path(folder) / "cargo").exists()]
    return gate.env | {"PATH": os.pathsep.join(kept)}


@pytest.fixture
def already_built(tmp_path, monkeypatch):
    """Backdates the files in each Git clone, so that cargo reuses the existing build."""
    hook = tmp_path / "post-checkout"
    hook.write_text("#!/bin/sh\ngit ls-files -z | xargs -0 touch -d 2020-01-01\n")
    hook.chmod(0o755)
    for name, value in {"COUNT": "1", "KEY_0": "core.hooksPath", "VALUE_0": str(tmp_path)}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)


def with_a_signoff(gate, *line):
    with signing_everything(gate) as signed:
        said = run(*line, cwd=gate.folder, env=gate.env)
    (request,) = signed
    assert gate.json("receipt", request)["signoffs"]
    return said


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip(request, gate, without_rust, already_built, source):
    tools = gate.folder / "venv/bin"
    run(sys.executable, "-m", "venv", tools.parent)
    if source == "wheel":
        gate.env = without_rust
        run(tools / "pip", "install", wheel(), env=without_rust)
    else:
        url = request.getfixturevalue("git_url")
        run(tools / "pip", "install", f"ep-sdk @ git+{url}#subdirectory=bindings/python")
    quickstart = examples("docs/python.md", "python")[0]
    assert with_a_signoff(gate, tools / "python", "-c", quickstart) == REFUNDED
    assert "succeeded" in run(tools / "ep", "log", env=without_rust)
    assert list(tools.parent.glob("lib/*/site-packages/ep_sdk/py.typed"))

    (gate.folder / "test_refund.py").write_text("\n".join(examples("docs/testing.md", "python")))
    run(tools / "pip", "install", "pytest==9.2.0", env=without_rust)
    assert " passed" in run(tools / "pytest", "test_refund.py", cwd=gate.folder, env=without_rust)


def test_pipx(gate, without_rust):
    env = without_rust | {"PIPX_HOME": str(gate.folder / "pipx"), "PIPX_DEFAULT_BACKEND": "pip"}
    assert "log_public_key" in run(
        sys.executable, "-m", "pipx", "run", "--spec", wheel(), "ep", "pins", env=env
    )


def test_the_stand_alone_command(gate, without_rust):
    """Without a folder of packages, this takes a copy of the debug build."""
    if PACKAGES:
        shutil.unpack_archive(*PACKAGES.glob("ep-[0-9]*"), gate.folder)
    else:
        shutil.copy(BUILT / "ep", gate.folder)
    gate.env = without_rust
    line = [gate.folder / "ep", "protect", "payments.refund", "--wait", "--", "echo", "ran"]
    assert with_a_signoff(gate, *line) == "ran\n"


@pytest.fixture(scope="session")
def npm_12(tmp_path_factory):
    """The folders that put npm 12 on the PATH, with a Node that is new enough for it."""
    folder = tmp_path_factory.mktemp("npm")
    run(program("npm"), "install", *NPM, "--prefix", folder, "npm@12.2.3")
    return f"{folder}/node_modules/.bin{os.pathsep}{conda_tool('nodejs', '24')}"


@pytest.fixture(params=["installed npm", "npm 12"])
def each_npm(request, monkeypatch):
    if request.param == "npm 12":
        monkeypatch.setenv("PATH", request.getfixturevalue("npm_12"), prepend=os.pathsep)
        assert run("npm", "--version").startswith("12.")
    program("npm")


@pytest.mark.parametrize("source", ["packed", "git"])
def test_npm(request, each_npm, gate, without_rust, already_built, source):
    (gate.folder / "package.json").write_text("{}")
    if source == "packed":
        gate.env = without_rust
        packed = request.getfixturevalue("packed")
        run("npm", "install", *NPM, "--offline", *packed, cwd=gate.folder, env=gate.env)
    else:
        (line,) = re.findall(r"^npm .*git\+.*", (ROOT / "docs/installing.md").read_text(), re.M)
        line = line.replace("https://example.com/ep.git", request.getfixturevalue("git_url"))
        run(*shlex.split(line), *NPM, cwd=gate.folder)
    (gate.folder / "refund.mjs").write_text(examples("docs/node.md", "js")[0])
    assert with_a_signoff(gate, "node", "refund.mjs") == REFUNDED
    assert "succeeded" in run("npx", "--no", "ep", "log", cwd=gate.folder, env=without_rust)

    (gate.folder / "refund.test.mts").write_text(examples("docs/testing.md", "ts")[0])
    tsc = ["npx", "--yes", "--package", "typescript@5.9.3", "tsc", "--noCheck", *TSC_OPTIONS]
    run(*tsc, "refund.test.mts", cwd=gate.folder, env=without_rust)
    test = ["node", "--test", "--test-reporter=tap", "refund.test.mjs"]
    assert "ok 1 - a refund" in run(*test, cwd=gate.folder, env=without_rust)


def under_the_readmes_policy(gate, *line, cwd):
    """Runs a program that refunds 40, and asserts that the README's policy needed no signature."""
    gate.policy(examples("README.md", "toml")[0])
    run(*line, cwd=cwd, env=gate.env)
    request = gate.json("log")
    assert (request["status"], request["approvals"]) == ("succeeded", [])


def test_the_readmes_python_is_allowed_by_its_policy(gate):
    source = examples("README.md", "python")[0] + '\nrefund("p_1", 40)'
    under_the_readmes_policy(gate, sys.executable, "-c", source, cwd=gate.folder)


def test_the_readmes_typescript_is_allowed_by_its_policy(gate, node):
    call = '\nawait refund({ payment_id: "p_1", amount: 40 });'
    (node / "readme.mts").write_text(examples("README.md", "ts")[0] + call)
    run("npx", "--no", "--", "tsc", *TSC_OPTIONS, "readme.mts", cwd=node)
    under_the_readmes_policy(gate, "node", "readme.mjs", cwd=node)


def test_cargo(gate, git_url):
    run("cargo", "init", "--name", "newcomer", "--vcs", "none", cwd=gate.folder)
    workspace = (ROOT / "Cargo.toml").read_text()
    with (gate.folder / "Cargo.toml").open("a") as manifest:
        manifest.write(f'ep-client = {{ git = "{git_url}" }}\nserde_json = "1"\n')
        manifest.write(workspace[workspace.index("[profile.dev]") :])
    shutil.copy(ROOT / "Cargo.lock", gate.folder)
    (gate.folder / "src/main.rs").write_text(examples("docs/rust.md", "rust")[0])
    run("cargo", "build", cwd=gate.folder)
    assert with_a_signoff(gate, BUILT / "newcomer") == REFUNDED

    main = '\nfn main() { refund(&ep_client::Client::new().unwrap(), "p_1", 40).unwrap() }'
    (gate.folder / "src/main.rs").write_text(examples("README.md", "rust")[0] + main)
    run("cargo", "build", cwd=gate.folder)
    under_the_readmes_policy(another_home(gate, "readme"), BUILT / "newcomer", cwd=gate.folder)


def test_kotlin(gate, kotlin):
    said = with_a_signoff(gate, *kotlin, "QuickstartKt")
    assert said.endswith('refunded {"amount":40,"payment_id":"p_1"}\n')


def test_the_manuals_typed_kotlin_runs(gate, kotlin):
    gate.policy("[[rule]]\naction = 'payments.refund'\ndecision = 'allow'")
    assert run(*kotlin, "TypedKt", env=gate.env) == "17.5\npayments.refund\ntrue\n"


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")])
def test_the_manuals_python_runs(gate, page):
    (gate.folder / "page.py").write_text("\n".join(examples(page, "python")))
    with signing_everything(gate):
        run(sys.executable, "page.py", cwd=gate.folder, env=gate.env)
    for number, example in enumerate(examples(page, "python") if "frameworks" in page else []):
        (gate.folder / f"part{number}.py").write_text(example)
    checked = gate.folder.glob("part*.py" if "frameworks" in page else "page.py")
    mypy = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", ROOT / ".mypy_cache"]
    run(*mypy, *checked, cwd=gate.folder)


def test_the_manuals_typescript_runs(gate, node):
    sources = [source for page in PAGES for source in examples(page, "ts")]
    files = [node / f"example{number}.ts" for number in range(len(sources))]
    for file, source in zip(files, sources, strict=True):
        file.write_text(source)
    (commonjs := node / "example.cts").write_text(examples("README.md", "ts")[0])
    run("npx", "--no", "--", "tsc", *TSC_OPTIONS, *files, commonjs, cwd=node)
    with signing_everything(gate):
        for file in [*(file.with_suffix(".js") for file in files), commonjs.with_suffix(".cjs")]:
            run("node", file, env=gate.env)
    assert len(files) >= 4


@pytest.fixture(params=["python", "node"])
def packaged_ep(request):
    if request.param == "python":
        return Path(sys.executable).with_name("ep")
    return request.getfixturevalue("node") / "node_modules/.bin/ep"


def test_the_packaged_command_passes_on_input_and_status(gate, packaged_ep):
    gate.policy(ALLOW)
    guarded = gate.start("protect", "a", "--", "sh", "-c", "cat; exit 7", executable=packaged_ep)
    assert guarded.communicate("é\n", timeout=PATIENCE)[0] == "é\n"
    assert (guarded.returncode, gate.json("log")["status"]) == (4, "failed")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_the_packaged_command_records_an_interrupted_run(gate, packaged_ep, sent):
    gate.policy(ALLOW)
    line = ["protect", "a", "--", "sh", "-c", "echo started; exec sleep 600"]
    guarded = gate.start(*line, executable=packaged_ep)
    assert guarded.stdout.readline() == "started\n"
    os.killpg(guarded.pid, sent)
    guarded.wait(PATIENCE)
    assert gate.json("log")["status"] == "unknown"
