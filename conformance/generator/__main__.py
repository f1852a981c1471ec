"""Writes the vector files into the folder given on the command line."""

import json
import re
import sys
from pathlib import Path

from . import reports, weak_spots
from .primitives import Json, without


def serialize(suite: Json) -> str:
    """Formats a suite as JSON, with one vector on each line.

    A string such as "#1e300" becomes a number with exactly that spelling.
    """
    vectors = ",\n".join(json.dumps(vector, separators=(",", ":")) for vector in suite["vectors"])
    text = (
        json.dumps(without(suite, "vectors")).removesuffix("}")
        + f', "vectors": [\n{vectors}\n]}}\n'
    )
    return re.sub(r'"#([0-9.e]+)"', r"\1", text)


def main(folder: str) -> None:
    for name, suite in {
        "weak-spots.v1.json": weak_spots.suite(),
        "reports.v1.json": reports.suite(),
    }.items():
        Path(folder, name).write_text(serialize(suite), newline="\n")


main(*sys.argv[1:])
