"""Writes the Python and TypeScript forms of the operations, from their schemas on stdin."""

import json
import keyword
import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Schema = Any
NOTICE = "Written by scripts/generate from the table of operations. Do not edit."


@dataclass(frozen=True)
class Dialect:
    plain: dict[str, str]
    reference: str
    literal: str
    array: str
    mapping: str

    def spell(self, schema: Schema) -> str:
        if schema is True:
            return self.plain["any"]
        if "$ref" in schema:
            return self.reference.format(schema["$ref"].rsplit("/")[-1])
        if options := choices(schema):
            constants = [json.dumps(each["const"]) for each in options if "const" in each]
            others = [self.spell(each) for each in options if "const" not in each]
            return " | ".join(others + [self.join(constants)] * bool(constants))
        if schema["type"] == "array":
            return self.array.format(self.spell(schema["items"]))
        if schema["type"] == "object":
            values = schema.get("additionalProperties") or True
            return self.mapping.format(self.spell(values))
        return self.plain[schema["type"]]

    def join(self, constants: list[str]) -> str:
        return self.literal.format((", " if "[" in self.literal else " | ").join(constants))


def choices(schema: Schema) -> list[Schema]:
    """The alternatives of a union, however the schema writes it."""
    if "const" in schema:
        return [schema]
    if "enum" in schema:
        return [{"const": value} for value in schema["enum"]]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": kind} for kind in schema["type"]]
    options = schema.get("anyOf", schema.get("oneOf", []))
    return [inner for option in options for inner in choices(option) or [option]]


def members(schema: Schema) -> list[tuple[str, Schema, bool]]:
    """Each member's name and schema, and whether it is required. Required members come first."""
    required = schema.get("required", [])
    found = [(name, each, name in required) for name, each in schema.get("properties", {}).items()]
    return sorted(found, key=lambda member: not member[2])


def is_record(schema: Schema) -> bool:
    return schema is not True and schema.get("type") == "object" and not is_open(schema)


def is_open(schema: Schema) -> bool:
    return bool(schema.get("additionalProperties")) and "properties" not in schema


def about(schema: Schema) -> str:
    """The first paragraph of its description."""
    text = "" if schema is True else schema.get("description", "")
    return " ".join(text.split("\n\n")[0].split())


PYTHON = Dialect(
    {
        "any": "Any",
        "string": "str",
        "integer": "int",
        "number": "float",
        "boolean": "bool",
        "null": "None",
    },
    "{}",
    "Literal[{}]",
    "list[{}]",
    "dict[str, {}]",
)
PYTHON_METHODS = Dialect(PYTHON.plain, "types.{}", PYTHON.literal, PYTHON.array, PYTHON.mapping)
TYPESCRIPT = Dialect(
    {
        "any": "any",
        "string": "string",
        "integer": "number",
        "number": "number",
        "boolean": "boolean",
        "null": "null",
    },
    "{}",
    "{}",
    "({})[]",
    "Record<string, {}>",
)


def docstring(indent: str, *paragraphs: str) -> str:
    def wrap(text: str) -> str:
        return textwrap.fill(text, 90 - len(indent)).replace("\\", "\\\\")

    text = "\n\n".join(wrap(paragraph) for paragraph in paragraphs if paragraph)
    closing = "\n" if "\n" in text or text.endswith('"') else ""
    return textwrap.indent(f'"""{text}{closing}"""\n', indent) if text else ""


def quoted(annotation: str) -> str:
    """A forward reference. A long one is wrapped, since the formatter breaks no string."""
    if len(annotation) <= 70:
        return repr(annotation)
    return f'"""(\n{textwrap.indent(textwrap.fill(annotation, 90), "    ")}\n)"""'


def python_types(types: dict[str, Schema]) -> str:
    text = f'''"""The gate's requests and replies, which are dictionaries.

{NOTICE}
"""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    from typing_extensions import NotRequired

Amount: TypeAlias = str | float | Decimal
'''
    for name, schema in types.items():
        if name == "Amount":
            continue
        if not is_record(schema):
            spelled = PYTHON.spell(schema)
            is_forward = any(re.search(rf"(?<!\")\b{other}\b", spelled) for other in types)
            text += f"\n{name}: TypeAlias = {quoted(spelled) if is_forward else spelled}\n"
            continue
        fields = {
            member: PYTHON.spell(each) if required else f"NotRequired[{PYTHON.spell(each)}]"
            for member, each, required in members(schema)
        }
        if all(member.isidentifier() and not keyword.iskeyword(member) for member in fields):
            text += f"\nclass {name}(TypedDict):\n{docstring('    ', about(schema)) or '    ...'}\n"
            text += "".join(f"    {member}: {spelled}\n" for member, spelled in fields.items())
        else:
            text += f'\n{name} = TypedDict("{name}", {fields!r})\n'
    return text


def python_function(operation: Schema, indent: str, prefix: str, caller: str) -> str:
    schema, parameters, given, notes = operation["members"], [], [], []
    for member, each, required in members(schema):
        name, spelled = member + "_" * keyword.iskeyword(member), PYTHON_METHODS.spell(each)
        spelled = spelled.removesuffix(" | None").replace("types.Timestamp", "str | datetime")
        parameters.append(f"{name}: {spelled}" + " | None = None" * (not required))
        given.append(f'"{member}": {name}')
        notes.append(f"{name}: {about(each)}" * bool(about(each)))
    parameters = ["self"] * bool(indent) + ["*"] * bool(parameters) + parameters
    if schema.get("additionalProperties"):
        parameters.append("**more: Any")
        given.append("**more")
    name = re.sub(r"(?<!^)(?=[A-Z])", "_", operation["name"]).lower()
    reply = PYTHON_METHODS.spell(operation["reply"])
    call = f'{caller}("{operation["name"]}", {{{", ".join(given)}}})'
    return (
        f"\n{indent}{prefix}def {name}({', '.join(parameters)}) -> {reply}:\n"
        + docstring(indent + "    ", about(schema), *notes)
        + f'{indent}    return cast("{reply}", {call})\n'
    )


def python_api(operations: list[Schema]) -> str:
    text = f'''"""Every operation of the gate.

{NOTICE}
"""

from __future__ import annotations

from datetime import datetime
from typing import Any, cast

from . import types
from ._gate import Gate
'''
    for name, prefix, caller in [
        ("Api", "", "self._gate.call"),
        ("AsyncApi", "async ", "await self._gate.call_async"),
    ]:
        text += f'''
class {name}:
    """Every operation of the gate, with the client's own rights."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
'''
        text += "".join(
            python_function(operation, "    ", prefix, caller) for operation in operations
        )
    return text


def python_offline(functions: list[Schema]) -> str:
    text = f'''"""Functions that need no gate.

{NOTICE}
"""

from __future__ import annotations

from datetime import datetime
from typing import cast

from . import types
from ._gate import call_offline
'''
    return text + "".join(python_function(each, "", "", "call_offline") for each in functions)


def comment(indent: str, schema: Schema) -> str:
    return f"{indent}/** {about(schema).replace('*/', '* /')} */\n" * bool(about(schema))


def typescript_record(schema: Schema, indent: str) -> str:
    lines = [
        f"{comment(indent + '  ', each)}{indent}  "
        f"{name if name.isidentifier() else json.dumps(name)}"
        f"{'?' * (not required)}: {TYPESCRIPT.spell(each)};\n"
        for name, each, required in members(schema)
    ]
    lines += [f"{indent}  [other: string]: unknown;\n"] * bool(schema.get("additionalProperties"))
    return f"{{\n{''.join(lines)}{indent}}}" if lines else "Record<string, never>"


def typescript(table: Schema) -> str:
    text = f"// {NOTICE}\n"
    for name, schema in table["types"].items():
        spelled = typescript_record(schema, "") if is_record(schema) else TYPESCRIPT.spell(schema)
        text += f"\n{comment('', schema)}export type {name} = {spelled};\n"
    for name, rows, result in [
        ("Api", "operations", "Promise<{}>"),
        ("Offline", "functions", "{}"),
    ]:
        text += f"\nexport interface {name} {{\n"
        for row in table[rows]:
            schema, method = row["members"], row["name"][0].lower() + row["name"][1:]
            parameters = (
                f"members{'?' * (not schema.get('required'))}: {typescript_record(schema, '  ')}"
            )
            parameters += ", options?: { signal?: AbortSignal }" * (name == "Api")
            reply = result.format(TYPESCRIPT.spell(row["reply"]))
            text += f"{comment('  ', schema)}  {method}({parameters}): {reply};\n"
        text += "}\n"
    return text


def main() -> None:
    table, here = json.load(sys.stdin), Path(__file__).parent
    files = {
        "python/ep_sdk/types.py": python_types(table["types"]),
        "python/ep_sdk/_api.py": python_api(table["operations"]),
        "python/ep_sdk/offline.py": python_offline(table["functions"]),
        "node/lib/types.ts": typescript(table),
    }
    for name, text in files.items():
        (here / name).write_text(text)


if __name__ == "__main__":
    main()
