"""The modules of `ep-core` and `ep-authority` form the layers that their `lib.rs` lists."""

import re

import pytest
from harness import ROOT

CRATES = ["ep-core", "ep-authority"]


def code(path):
    return re.sub(r"//.*", "", path.read_text())


def declared_order(src):
    """The first column of the table of layers in the crate's documentation."""
    layers = (src / "lib.rs").read_text().split("# Layers")[1]
    return re.findall(r"^//! \| `(\w+)` \|", layers, re.MULTILINE)


def modules(src):
    return {path.stem for path in src.iterdir()} - {"lib"}


def owners(src):
    """Maps each name at the crate's root to the module that defines it."""
    found = {module: module for module in modules(src)}
    for module, rest in re.findall(r"^pub use (\w+)::([^;]+);", code(src / "lib.rs"), re.MULTILINE):
        if module in modules(src):
            found |= {name: module for name in re.findall(r"(\w+)\s*(?:[,}]|$)", rest)}
    for path in src.rglob("*.rs"):
        for name in re.findall(r"#\[macro_export\]\s*macro_rules! (\w+)", code(path)):
            found[name] = module_of(src, path)
    return found


def module_of(src, path):
    return path.relative_to(src).parts[0].removesuffix(".rs")


def root_names(src, path):
    """The names that a file imports from the crate's root, through `crate::` or `super::`."""
    depth = len(path.relative_to(src).parts) - (path.name == "mod.rs")
    text = code(path).split("#[cfg(test)]")[0]
    root = rf"(?:\bcrate::|(?<!::)(?:super::){{{depth}}})"
    names = re.findall(root + r"(\w+)", text)
    for group in re.findall(root + r"\{([^;]*)\};", text):
        names += re.findall(r"(?:^|,)\s*(\w+)", re.sub(r"\{[^}]*\}", "", group))
    return names


def upward_imports(src):
    order, owner = declared_order(src), owners(src)
    return sorted(
        f"{path.relative_to(src)} uses {owner[name]}"
        for path in src.rglob("*.rs")
        if path != src / "lib.rs"
        for name in set(root_names(src, path))
        if name in owner and order.index(owner[name]) > order.index(module_of(src, path))
    )


@pytest.mark.parametrize("crate", CRATES)
def test_every_module_is_in_the_table(crate):
    src = ROOT / crate / "src"
    assert sorted(declared_order(src)) == sorted(modules(src))


@pytest.mark.parametrize("crate", CRATES)
def test_a_module_uses_only_those_above_it(crate):
    assert upward_imports(ROOT / crate / "src") == []


def test_the_core_has_at_most_14_modules():
    assert len(modules(ROOT / "ep-core/src")) <= 14


def test_only_its_own_file_gives_the_transaction_methods():
    """Methods need no import, so adding one from a feature module would hide a dependency on it."""
    src = ROOT / "ep-authority/src"
    adding = [path for path in src.rglob("*.rs") if re.search(r"impl\S* Txn\b", code(path))]
    assert adding == [src / "txn.rs"]


@pytest.mark.parametrize(
    "line",
    [
        "use crate::high::Thing;",
        "use crate::{Other, Thing};",
        "use super::super::high;",
        "fn f() { crate::high::g() }",
    ],
)
def test_the_check_finds_an_upward_import(tmp_path, line):
    table = "//! # Layers\n//! | `low` | |\n//! | `high` | |\n"
    (tmp_path / "lib.rs").write_text(table + "pub use high::{Thing};\n")
    (tmp_path / "high.rs").write_text("use crate::low::part;\n")
    (tmp_path / "low").mkdir()
    (tmp_path / "low/part.rs").write_text(line)
    assert upward_imports(tmp_path) == ["low/part.rs uses high"]
