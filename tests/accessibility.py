"""Checks a page in Chromium with axe-core, which is installed from npm on first use."""

import functools
import shutil
import tempfile
from pathlib import Path

from harness import ROOT, program
from packages import NPM, run


@functools.cache
def axe_source():
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(ROOT / "tests/axe/package.json", folder)
        run(program("npm"), "install", "--ignore-scripts", *NPM, cwd=folder)
        return (Path(folder) / "node_modules/axe-core/axe.min.js").read_text()


def assert_accessible(page):
    """Fails on any serious or critical finding in the page as it is now, light or dark."""
    # The page's content security policy stays in force. It does not apply to the debugger's code.
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {axe_source()} }}")
    was_dark = page.evaluate("matchMedia('(prefers-color-scheme: dark)').matches")
    findings = []
    for scheme in ("light", "dark") if was_dark else ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        report = page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")
        findings += [
            f"{scheme}: {rule['id']} at {node['html'][:200]}\n{node['failureSummary']}"
            for rule in report["violations"]
            for node in rule["nodes"]
            if node["impact"] in ("serious", "critical")
        ]
    assert not findings, "\n\n".join(findings)
