"""Writes the types and methods that uniffi exports, from the operations' schemas on stdin."""

import json
import re
import sys
import textwrap
from pathlib import Path

from generate import NOTICE, Schema, about, choices, is_record, members

# An agent's key has none of the other permissions.
AGENTS_PERMISSIONS = {None, "rate", "act"}
# Upstream's routes repeat the gate's own, and `Approval` does what an approver's link allows.
OTHER_CALLERS = ("/api/v1/", "/api/ep/v1/links/", "/api/ep/v1/enrolments/")

# The schemas whose types are in `values.rs`.
VALUES = {
    "Amount": "Amount",
    "Confidential": "Secret",
    "Exact": "Json",
    "Json": "Json",
    "Pins": "Pins",
    "Secret": "Secret",
    "Timestamp": "Timestamp",
}
# Records that are signed as a whole, and so also keep their text.
SIGNED = {"Commit"}
# Names that would hide a type of Apple's frameworks in an app, or that say too little.
RENAMED = {
    "Alert": "AnomalyAlert",
    "Binding": "HandshakeBinding",
    "Commands": "CommandScope",
    "EventKind": "RunEventKind",
    "Measurement": "ProbeMeasurement",
    "Mode2": "HandshakeMode",
    "Observation": "ObservedDecision",
    "Preview": "ActionPreview",
    "Probed": "ProbeResult",
    "Vouch": "VerifiedAttestation",
}
# Swift reads `.none` as `nil`, and a Kotlin class called `Any` would hide the language's own.
RENAMED_VARIANTS = {("Commands", "none"): "NoCommand", ("Commands", "any"): "AnyCommand"}
RESERVED = re.compile(
    r"Any|Array|Data|Date|Decimal|Duration|Error|Exception|List|Map|Never|Nothing|Optional|Pointer"
    r"|Protocol|Result|Self|Set|State|String|Structure|Task|Text|Type|Unit|View"
)
KEYWORDS = {"as", "final", "in", "match", "ref", "return", "type", "use", "where"}
DEFAULTS = {"Option": "None", "Vec": "[]", "bool": "false", "u32": "0", "u64": "0"}
NUMBERS = {"double": "f64", "uint": "u64"} | {f"uint{n}": f"u{n}" for n in (8, 16, 32, 64)}


def doc(*paragraphs: str) -> str:
    """A doc comment. Comments nest in Kotlin and Swift, so none may open or close in it."""
    text = "\n\n".join(textwrap.fill(each, 90) for each in paragraphs if each)
    text = text.replace("/*", "/ *").replace("*/", "* /")
    return "".join(f"/// {line}\n" for line in text.splitlines())


def snake(name: str) -> str:
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower().lstrip("@_")
    return f"r#{name}" if name in KEYWORDS else name


def pascal(name: str) -> str:
    return "".join(word.capitalize() for word in re.split(r"[-_]", name))


class Types:
    """Spells schemas in Rust, and notes the named types that each direction needs."""

    def __init__(self, schemas: dict[str, Schema]) -> None:
        self.schemas = schemas
        self.derives: dict[str, set[str]] = {}

    def spell(self, schema: Schema, derive: str) -> str:
        if schema is True:
            return "Json"
        if "$ref" in schema:
            return self.named(schema["$ref"].rsplit("/")[-1], derive)
        if options := choices(schema):
            (some,) = [each for each in options if each is True or each.get("type") != "null"]
            return f"Option<{self.spell(some, derive)}>"
        match schema["type"]:
            case "array":
                return f"Vec<{self.spell(schema['items'], derive)}>"
            case "object":
                values = self.spell(schema.get("additionalProperties", True), derive)
                is_free = schema.get("additionalProperties", True) is True
                return "Json" if is_free else f"HashMap<String, {values}>"
            case "integer" | "number":
                return NUMBERS[schema["format"]]
            case kind:
                return {"string": "String", "boolean": "bool"}[kind]

    def named(self, name: str, derive: str) -> str:
        schema = self.schemas[name]
        if name in VALUES:
            return VALUES[name]
        if not (is_record(schema) or choices(schema) or schema.get("type") == "string"):
            return self.spell(schema, derive)
        spelled = RENAMED.get(name, name)
        if RESERVED.fullmatch(spelled):
            raise ValueError(f"{name} is a type of Kotlin or Swift: add it to RENAMED")
        if derive not in self.derives.setdefault(name, set()):
            self.derives[name].add(derive)
            for part in [schema, *choices(schema)]:
                for _, each, _ in members(part):
                    self.spell(each, derive)
        return spelled

    def member(self, schema: Schema, required: bool, derive: str) -> str:
        """A member's type. If it may be absent, the type's default means the same."""
        spelled = self.spell(schema, derive)
        is_empty = schema is not True and not schema.get("default")
        has_default = is_empty and re.match(r"(Vec|HashMap)<|(bool|u\d+)$", spelled)
        if required or has_default or spelled.startswith("Option<"):
            return spelled
        return f"Option<{spelled}>"

    def declare(self, name: str) -> str:
        schema, derives = self.schemas[name], sorted(self.derives[name])
        if name.startswith("Unverified"):
            content = name.removeprefix("Unverified") + "Content"
            return self.record(content, schema, derives) + f"document!({name}, {content});\n"
        if is_record(schema):
            return self.record(name, schema, derives)
        if choices(schema):
            return self.enum(name, schema, derives)
        return f"text!(\n{doc(about(schema))}{name});\n"

    def record(self, name: str, schema: Schema, derives: list[str]) -> str:
        text = f"{doc(about(schema))}#[derive(uniffi::Record, {', '.join(derives)})]\n"
        text += '#[serde(remote = "Self")]\n' * (name in SIGNED)
        name = RENAMED.get(name, name)
        text += f"pub(crate) struct {name} {{\n"
        if name in SIGNED:
            text += doc("The signed document, to verify or to hand on.")
            text += "#[serde(skip)]\npub(crate) json: Json,\n"
        for member, each, required in members(schema):
            spelled, note = self.member(each, required, derives[0]), ""
            if spelled == f"Option<{name}>":
                spelled, note = "Option<Json>", "It is JSON, as a Swift struct cannot hold itself."
            serde = [f'rename = "{member}"'] * (snake(member).removeprefix("r#") != member)
            serde += ["default"] * (not required and not spelled.startswith("Option<"))
            if spelled.startswith("Option<") and "Serialize" in derives:
                serde.append('skip_serializing_if = "Option::is_none"')
            text += doc(about(each), note) + f"#[serde({', '.join(serde)})]\n" * bool(serde)
            text += "#[uniffi(default)]\n" * (not required)
            text += f"pub(crate) {snake(member)}: {spelled},\n"
        return text + "}\n" + f"signed!({name});\n" * (name in SIGNED)

    def enum(self, name: str, schema: Schema, derives: list[str]) -> str:
        text = f"{doc(about(schema))}#[derive(uniffi::Enum, {', '.join(derives)})]\n"
        text += f"pub(crate) enum {RENAMED.get(name, name)} {{\n"
        for option in choices(schema):
            if "const" in option:
                tag, fields = option["const"], ""
            else:
                ((tag, each, _),) = members(option)
                fields = f"({self.spell(each, derives[0])})"
            variant = RENAMED_VARIANTS.get((name, tag), pascal(tag))
            text += f'{doc(about(option))}#[serde(rename = "{tag}")]\n{variant}{fields},\n'
        return text + "}\n"


def function(row: Schema, types: Types, is_method: bool) -> str:
    parameters, defaults, notes, given = ["&self"] * is_method, [], [], "Members::default()"
    for member, each, required in members(row["members"]):
        name, spelled = snake(member), types.member(each, required, "Serialize")
        parameters.append(f"{name}: {spelled}")
        if not required:
            defaults.append(f"{name} = {DEFAULTS[spelled.split('<')[0]]}")
        notes.append(f"`{name.removeprefix('r#')}`: {about(each)}" * bool(about(each)))
        method = "with_some" if spelled.startswith("Option<") else "with"
        given += f'.{method}("{member}", {name})?'
    default = f"(default({', '.join(defaults)}))" * bool(defaults)
    call = f'("{row["name"]}", {given})'
    if is_method:
        attribute, call = f"#[uniffi::method{default}]\n" * bool(default), f"self.send{call}.await"
    else:
        attribute, call = f"#[uniffi::export{default}]\n", f"run{call}"
    if row["reply"].get("$ref", "").endswith("/Done"):
        reply, call = "()", f"{call}.map(|IgnoredAny| ())"
    else:
        reply = types.spell(row["reply"], "Deserialize")
    return (
        f"\n{doc(about(row['members']), *notes)}{attribute}{'async ' * is_method}"
        f"fn {snake(row['name'])}({', '.join(parameters)}) -> Result<{reply}> {{ {call} }}\n"
    )


def is_for_agents(route: Schema) -> bool:
    return route["permission"] in AGENTS_PERMISSIONS and not route["path"].startswith(OTHER_CALLERS)


def main() -> None:
    table, folder = json.load(sys.stdin), Path(__file__).parent / "mobile/src"
    types = Types(table["types"])
    rows = [row for row in table["operations"] if is_for_agents(table["routes"][row["name"]])]
    methods = "".join(function(row, types, True) for row in rows)
    functions = "".join(function(row, types, False) for row in table["functions"])
    (
        folder / "api.rs"
    ).write_text(f"""//! The operations that an agent can call, and the offline functions.
//!
//! {NOTICE}
#![allow(clippy::too_many_arguments, reason = "Kotlin and Swift name them, and have defaults")]

use std::collections::HashMap;

use serde::de::IgnoredAny;

use crate::client::Client;
use crate::error::Result;
use crate::members::Members;
use crate::offline::run;
use crate::types::*;
use crate::values::*;

#[uniffi::export]
impl Client {{{methods}}}
{functions}""")
    declarations = "\n".join(types.declare(name) for name in sorted(types.derives))
    (folder / "types.rs").write_text(f"""//! The records and enums of the operations.
//!
//! {NOTICE}
#![allow(clippy::enum_variant_names, clippy::large_enum_variant, reason = "they follow the API")]

use std::collections::HashMap;

use serde::{{Deserialize, Serialize}};

use crate::values::*;

{declarations}""")


if __name__ == "__main__":
    main()
