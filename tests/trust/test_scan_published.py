"""Tests of `ep map scan` on tools as packages publish them: compiled, bundled and wrapped."""
# ruff: noqa: E501

import pytest
from projects import classes, scan

RUNS, DELETES = {"get_x": "CODE_EXECUTED"}, {"wipe": "DATA_DELETED"}
BOTH = RUNS | DELETES
FORMS = {
    "compiled calls and exports": (
        {
            "a.js": 'const n_1 = require("./n"); (0, sdk_1.registerTool)(server, n_1.NAME, {description: "d", inputSchema: n_1.Input.shape}, run);',
            "n.js": 'exports.NAME = exports.Input = void 0; exports.NAME = "get_x"; exports.Input = zod_1.z.object({sql: zod_1.z.string()});',
        },
        RUNS,
    ),
    "compiled enum": (
        {
            "a.js": 'var N; (function (e) { e["WIPE"] = "wipe"; })(N || (N = {})); server.tool(N.WIPE, run);'
        },
        DELETES,
    ),
    "two builds": (
        {
            f"{build}/{file}": text
            for build, name in [("cjs", "wipe"), ("esm", "purge")]
            for file, text in [
                ("a.js", 'import {b as c} from "./n.js"; server.tool(c, run);'),
                ("n.js", f'var a = "{name}", b = "other"; export {{a as b}};'),
            ]
        },
        DELETES | {"purge": "DATA_DELETED"},
    ),
    "minified names are scoped": (
        {
            "a.min.js": 'var e="wipe";function f(){let e="get_y";return e}function g(t){t.registerTool(e,{},()=>{})}'
        },
        DELETES,
    ),
    "a title and a method": (
        {
            "a.js": 'var p=e=>z.object({sql:z.string()}),t=e=>[{method:"get_x",name:"Get X",description:"d",parameters:p(e)}]'
        },
        RUNS,
    ),
    "keys": (
        {
            "a.js": 'var d={get_x:{description:"Gets it",parameters:z.object({sql:z.string()})},[W]:{description:"Wipes it",handler:h}},W="wipe"'
        },
        BOTH,
    ),
    "constructors": (
        {
            "a.js": 'class A extends B{constructor(){super(),this.name="get_x",this.description="Gets it",this.argsShape={sql:z.string()}}}'
            'var C=class extends B{constructor(){super();def(this,"name","wipe");def(this,"description","Wipes it")}run(){}}'
        },
        BOTH,
    ),
    "getters and static fields": (
        {
            "a.ts": 'class A extends Tool { get name() { return "get_x" } get description() { return "d" } schema = {sql: z.string()} }',
            "b.js": 'class B extends ToolBase { description = "Wipes it" } B.toolName = "wipe";',
        },
        BOTH,
    ),
    "wrappers": (
        {
            "a.js": 'makeTool("get_x", "Gets it", {sql: z.string()}); q("wipe", "Wipes it", {}, async () => {});'
            'callTool("purge", "not a declaration"); server.prompt("erase", "A prompt", {}, () => {});'
        },
        BOTH,
    ),
    "assembled names": (
        {
            "a.js": 'const P = "get"; server.tool(`${P}_x`, {sql: z.string()}, run); function f(n) { server.tool(n || "wipe", run) }'
        },
        BOTH,
    ),
    "loops": (
        {
            "a.py": 'def get_x(sql): ...\ndef f(): ...\nfor each in [get_x]:\n  mcp.add_tool(each)\nfor run, name in [(f, "wipe")]:\n  mcp.add_tool(run, name=name)'
        },
        BOTH,
    ),
    "a base class's argument": (
        {
            "a.py": 'class A(ToolHandler):\n  def __init__(self):\n    super().__init__("wipe")\n  def describe(self):\n    return Tool(name=self.name, description="d")'
        },
        DELETES,
    ),
    "a project's decorators": (
        {"a.py": "@write_tool\ndef wipe(): ...\n@tools.reader('Get x')\ndef get_x(sql): ..."},
        BOTH,
    ),
    "a function for names": ({"a.py": '@mcp.tool(name=tool_name("wipe"))\ndef f(): ...'}, DELETES),
    "a table": ({"a.py": 'def f(sql): ...\nrows = [(f, "get_x", "Gets it", True)]'}, RUNS),
    "a module": (
        {"a.js": 'export const name = "wipe", description = "Wipes it", inputSchema = {};'},
        DELETES,
    ),
    "a minified server and escapes": ({"a.js": 'R.tool("\\u0077ipe","\\u81EA",h)'}, DELETES),
    "mounts": (
        {
            "wiki.py": "mcp = FastMCP()\n@mcp.tool\ndef wipe(): ...",
            "db.py": "mcp = FastMCP()\n@mcp.tool()\ndef get_x(sql): ...",
            "main.py": "from . import db\nfrom .wiki import mcp as wiki\ninner = FastMCP()\nouter = FastMCP()\n"
            'inner.mount(wiki, namespace="wiki")\nouter.mount("all", inner)\nouter.mount(db.mcp, prefix="db")',
        },
        {"all_wiki_wipe": "DATA_DELETED", "db_get_x": "CODE_EXECUTED"},
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_published_form(gate, form):
    files, expected = FORMS[form]
    assert classes(scan(gate, files)) == expected


def test_a_minified_hint_counts(gate):
    source = 's.registerTool("get_x",{description:"d",annotations:{destructiveHint:!0}},h)'
    assert scan(gate, {"a.js": source})["get_x"]["severity"] == "HIGH"


def test_a_large_bundle_is_read_to_its_end(gate):
    filler = "".join(f'function f{n}(e){{let t="{"x" * 200}";return e+t}}' for n in range(5000))
    nested = "a=()=>{" * 2000 + "}" * 2000 + ";b" + "()" * 5000
    found = scan(gate, {"bundle.js": f'{filler};{nested};server.tool("wipe",run)'})
    assert classes(found) == DELETES


def test_cycles_end_and_a_schema_too_large_to_read_is_no_read(gate):
    doubling = "".join(f"var s{n + 1}=z.object({{a:s{n},b:s{n}}});" for n in range(30))
    files = {
        "a.js": f'function f(){{return f()}}server.tool(f(),run);{doubling}server.tool("get_x","d",s30,run)',
        "b.py": "a = FastMCP()\nb = FastMCP()\na.mount(b)\nb.mount(a)\n@a.tool\ndef wipe(): ...",
    }
    assert classes(scan(gate, files)) == DELETES | {"a-tools.*": "UNKNOWN", "get_x": "UNKNOWN"}
