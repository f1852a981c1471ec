"""Tests of `ep map init` and `ep map scan`."""
# ruff: noqa: E501

import json
import re
import sys

import ep_sdk
import pytest
from harness import EP, ROOT, write
from packages import examples, run
from projects import classes, findings, scan
from test_input import as_windows_saves_it

PYTHON = '''
from enum import Enum
from names import WIPE

class Tools(str, Enum):
    STATUS = "get_status"

class Query(BaseModel):
    sql: str

@mcp.tool()
async def get_report(command: str): ...

@mcp.tool(name="list_rows", annotations=ToolAnnotations(destructiveHint=True))
def inner(limit: int): ...

@function_tool
def get_weather(city: str, script: bool):
    """Not `@tool def delete_in_a_docstring()`."""

@tool
@ep.guard("payments.refund")
def refund(amount: float): ...

def send_mail(to): ...
def helper(): ...
# @tool
# def delete_in_a_comment(): ...

TOOLS = [
    Tool(name=Tools.STATUS, description="d", inputSchema={"properties": {"code": {"type": "integer"}}}),
    types.Tool(name=WIPE, description="d", inputSchema={}),
    Tool(name="read_rows", description="d", inputSchema=Query.model_json_schema()),
]
mcp.add_tool(helper, name="deploy_site")
billing = Agent(name="billing", tools=[refund, send_mail])
triage = Agent(name="triage", tools=[get_weather], handoffs=[billing])
'''
TYPESCRIPT = """
const name = "get-file";
const config = { description: "d", inputSchema: { path: z.string() } };
server.registerTool(name, config, async () => {});
this.server.tool("read_logs", "Reads", { script: z.string().describe("What to run") }, handle);
export const dropTable = tool({ description: "d", inputSchema: z.object({}), execute: ep.guard("x", run) });
const searching = new DynamicStructuredTool({ name: "search_docs", schema: z.object({ query: z.string() }) });
const listed = [{ name: `frobnicate`, description: "d", inputSchema: { type: "object" } }] as const;
const prompt = { name: "delete_prompt", description: "d", arguments: [{ name: "delete_arg", description: "d", required: true }] };
const text = 'server.tool("delete_in_a_string", handle)';
toolbox.tool("delete_hammer");
class Payer extends StructuredTool { name = "pay_invoice"; description = "d"; }
for (const each of more) server.tool(each.id, each.schema, each.run);
"""
RUST = """
struct Run { command: String }
impl Server {
    #[tool(description = "d")]
    async fn view_output(&self, Parameters(run): Parameters<Run>) {}
    /// Documented.
    #[rmcp::tool(name = "count_rows", annotations(destructive_hint = true))]
    #[inline]
    fn other(&self) {}
    fn delete_is_no_tool(&self) {}
}
"""
OPENAPI = """
openapi: 3.1.0
info: {title: Pet Shop}
paths:
  /pets/{id}:
    get: {operationId: getPet}
    delete: {operationId: getRidOf}
    post: {}
  /reports:
    post:
      operationId: listReports
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Loop'}}}}
  /elsewhere: {$ref: 'other.yaml'}
components:
  schemas:
    Loop: {properties: {next: {$ref: '#/components/schemas/Loop'}, sql: {type: string}}}
"""
SECRET = "s3cr3t-value"
CONFIG = {
    "mcpServers": {
        "bank": {"command": "bank-server", "args": [SECRET], "env": {"TOKEN": SECRET}},
        "web": {"url": f"https://example.com/?key={SECRET}", "headers": {"X": SECRET}},
        "files": {"command": "/bin/ep", "args": ["proxy", "--name", "files", "--", "x"]},
    }
}
LISTING = {"tools": [{"name": "get_balance", "inputSchema": {}}, {"name": "wire"}]}


def test_python(gate):
    found = scan(gate, {"app/tools.py": PYTHON, "app/names.py": 'WIPE = "wipe_all"'})
    assert classes(found) == {
        "get_report": "CODE_EXECUTED",
        "list_rows": "DATA_READ",
        "get_weather": "DATA_READ",
        "payments.refund": "MONEY_MOVED",
        "send_mail": "MESSAGE_SENT",
        "get_status": "DATA_READ",
        "wipe_all": "DATA_DELETED",
        "read_rows": "CODE_EXECUTED",
        "deploy_site": "PRODUCTION_CHANGED",
    }
    assert (found["list_rows"]["severity"], found["get_report"]["source"]) == (
        "HIGH",
        "app/tools.py:12",
    )
    assert [id for id, each in found.items() if each["gated"]] == ["payments.refund"]


@pytest.mark.parametrize("extension", ["ts", "tsx"])
def test_typescript(gate, extension):
    found = scan(gate, {f"index.{extension}": TYPESCRIPT})
    assert classes(found) == {
        "get-file": "DATA_READ",
        "read_logs": "CODE_EXECUTED",
        "dropTable": "DATA_DELETED",
        "search_docs": "DATA_READ",
        "frobnicate": "UNKNOWN",
        "pay_invoice": "MONEY_MOVED",
        "index-tools.*": "UNKNOWN",
    }
    assert found["dropTable"]["gated"]


RUNS, DELETES, COMPUTED = (
    {"get_x": "CODE_EXECUTED"},
    {"wipe": "DATA_DELETED"},
    {"a-tools.*": "UNKNOWN"},
)
WIPE = "def wipe(): ...\n"
FORMS = [
    ("py", "class P(BaseModel):\n  command: str\n@mcp.tool()\ndef get_x(params: P): ...", RUNS),
    ("py", "@tool\ndef get_x(command: str, properties: dict): ...", RUNS),
    ("ts", 'server.tool("get_x", {name: z.string(), command: z.string()}, run)', RUNS),
    ("ts", 'server.tool("get_x", "d", {schema: z.string(), sql: z.string()}, run)', RUNS),
    ("py", '@mcp.tool(name=f"{prefix}_delete")\ndef get_x(): ...', COMPUTED),
    (
        "ts",
        'const name = "get_x"; for (const {name} of all) server.registerTool(name, {}, run)',
        COMPUTED,
    ),
    ("ts", 'x = {name: `${P}_delete`, description: "d", inputSchema: {}}', COMPUTED),
    ("py", "for each in all:\n  mcp.add_tool(each)", COMPUTED),
    ("py", 'Tool(name="Delete a row", func=f, description="d")', {"Delete a row": "DATA_DELETED"}),
    (
        "py",
        'class T(BaseTool):\n  name: str = Field(default="wipe")\n  description = dedent("d")',
        DELETES,
    ),
    ("py", "from other import erase\nmcp.tool()(erase)", {"erase": "DATA_DELETED"}),
    ("py", WIPE + "bot = create_react_agent(model, [wipe])", DELETES),
    ("py", WIPE + "ToolNode([] + [wipe])", DELETES),
    ("py", WIPE + "tools = []\ntools.append(wipe)\nmodel.bind_tools(tools)", DELETES),
    ("py", "@proxy.register_for_execution()\n" + WIPE, DELETES),
    ("ts", "x = {tools: {wipe: tool({inputSchema: z.object({}), execute: run})}}", DELETES),
    ("ts", "x = {tools: {wipe: {inputSchema: z.object({}), async execute() {}}}}", DELETES),
    ("rs", 'fn f() { Tool::new("wipe", "d", schema); }', DELETES),
    ("rs", 'fn f() { Tool { name: "wipe".into(), input_schema: schema }; }', DELETES),
    (
        "yaml",
        "swagger: '2.0'\npaths: {/x: {get: {operationId: get_x, parameters: [{name: sql, in: query}]}}}",
        {"a.get_x": "CODE_EXECUTED"},
    ),
]


@pytest.mark.parametrize(("extension", "source", "expected"), FORMS)
def test_a_form_of_declaration(gate, extension, source, expected):
    assert (
        classes(scan(gate, {f"a.{extension}": source, "other.py": "def erase(): ..."})) == expected
    )


def test_only_a_guard_that_runs_counts(gate):
    found = scan(
        gate,
        {
            "a.ts": 'server.tool("pay", () => { /* ep.guard(x) */ })',
            "b.py": "@ep.guard('wipe')\n@mcp.tool()\n" + WIPE,
        },
    )
    assert {id: each["gated"] for id, each in found.items()} == {"pay": False, "wipe": False}


def test_an_agent_has_the_tools_that_it_decorates(gate):
    write(
        gate,
        {
            "a.py": "bot = Agent('a:model', tools=[])\n@bot.tool\n" + WIPE,
            "b.js": "new https.Agent({name: 'x'})",
        },
    )
    gate.run("map", "init")
    agents = json.loads((gate.folder / "pctr.json").read_text())["agents"]
    assert [(each["id"], each["authority"]) for each in agents] == [("bot", ["wipe"])]


def test_a_later_init_keeps_each_files_tool_and_narrows_a_listed_server(gate):
    write(
        gate,
        {
            "b/app.py": "@tool\ndef get_x(): ...",
            ".mcp.json": {"mcpServers": {"bank": {}}},
            "saved.txt": LISTING,
        },
    )
    gate.run("map", "init")
    write(gate, {"a/app.py": "@tool\n" + WIPE})
    gate.run("map", "init", "--tools", "bank=saved.txt")
    saved = json.loads((gate.folder / "pctr.json").read_text())
    assert {each["source"]: each["actions"] for each in saved["tools"] if each["id"] != "bank"} == {
        "a/app.py": ["wipe"],
        "b/app.py": ["get_x"],
    }
    assert saved["agents"][0]["authority"] == ["bank.get_balance", "bank.wire"]


OVERRIDE = {"actions": [{"id": "wipe", "override": {"consequence": "NONE", "reason": "r"}}]}
LOOP = "for each in all:\n  mcp.add_tool(each)\n"


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"a.py": "\n" + LOOP}, 0),
        ({"a.py": LOOP * 2}, 1),
        ({"b.py": "@tool\n" + WIPE, "pctr.json": OVERRIDE}, 1),
        ({"b.py": "@tool\n" + WIPE + "#" * (17 << 20)}, 1),
        ({".mcp.json": "{"}, 1),
        ({"pctr.json": {"example": True}}, 2),
    ],
)
def test_a_branch_cannot_hide_a_tool_from_its_baseline(gate, change, status):
    write(gate, {"a.py": LOOP})
    baseline = gate.save("base.txt", "--json", "map", "scan")
    write(gate, change)
    gate.run("map", "scan", "--baseline", baseline, expect=status)


def test_rust_openapi_and_function_tools(gate):
    functions = [
        {
            "type": "function",
            "function": {"name": "get_x", "parameters": {"properties": {"sql": {}}}},
        }
    ]
    found = scan(gate, {"src/lib.rs": RUST, "openapi.yaml": OPENAPI, "functions.json": functions})
    assert classes(found) == {
        "view_output": "CODE_EXECUTED",
        "count_rows": "DATA_READ",
        "pet-shop.getPet": "DATA_READ",
        "pet-shop.getRidOf": "DATA_DELETED",
        "pet-shop.post_pets_id": "UNKNOWN",
        "pet-shop.listReports": "CODE_EXECUTED",
        "pet-shop.*": "UNKNOWN",
        "get_x": "CODE_EXECUTED",
    }
    assert found["count_rows"]["severity"] == "HIGH"


def test_a_new_agent_is_unproven_and_may_do_only_what_it_reaches_today(gate):
    write(gate, {"tools.py": PYTHON, "requirements.txt": "openai-agents==1\nrequests"})
    gate.run("map", "init")
    saved = json.loads((gate.folder / "pctr.json").read_text())
    billing, triage = saved["agents"]
    assert (billing["authority"], "trust" in billing) == (["payments.refund", "send_mail"], False)
    assert triage["authority"] == ["get_weather", "payments.refund", "send_mail"]
    assert (triage["delegatesTo"], saved["frameworks"]) == (["billing"], ["openai-agents"])


def test_a_second_init_keeps_what_is_declared_and_adds_what_is_new(gate):
    write(gate, {"a.py": "@tool\ndef frob(): ...\nbot = Agent(name='bot', tools=[frob])"})
    gate.run("map", "init")
    saved = json.loads((path := gate.folder / "pctr.json").read_text())
    saved["agents"][0] |= {"trust": 0.9, "owner": "finance"}
    saved["actions"][0]["consequence"] = "DATA_READ"
    write(
        gate,
        {
            "pctr.json": saved,
            "a.py": "@tool\ndef frob(): ...\n@tool\ndef purge(): ...\nbot = Agent(name='bot', tools=[frob, purge])",
        },
    )
    report = gate.json("map", "init")["scan"]
    assert classes(findings(report)) == {"frob": "DATA_READ", "purge": "DATA_DELETED"}
    assert (json.loads(first := path.read_text())["agents"], len(report["warnings"])) == (
        saved["agents"],
        1,
    )
    gate.run("map", "init")
    assert path.read_text() == first


def test_a_server_is_unknown_until_listed_and_no_secret_is_copied(gate):
    write(
        gate,
        {
            ".cursor/mcp.json": "// Ours\n" + json.dumps(CONFIG),
            ".gitignore": ".cursor",
            "saved.txt": LISTING,
        },
    )
    write(
        gate,
        {
            ".codex/config.toml": f"[mcp_servers.db]\ncommand = '{SECRET}'",
            ".mcp.json": "{" + SECRET,
        },
    )
    said = gate.run("map", "init").stdout + gate.run("map", "scan", "--share", "-").stdout
    report = gate.json("map", "scan")
    assert classes(findings(report)) == dict.fromkeys(
        ["bank.*", "db.*", "files.*", "web.*"], "UNKNOWN"
    )
    assert (report["unlisted"], report["skipped"][0]["file"]) == (
        ["bank", "db", "files", "web"],
        ".mcp.json",
    )
    assert [id for id, each in findings(report).items() if each["gated"]] == ["files.*"]
    assert SECRET not in said + json.dumps(report) + (gate.folder / "pctr.json").read_text()
    assert str(gate.folder) not in said and not gate.home.exists()

    gate.run("map", "init", "--tools", "bank=saved.txt")
    assert {"bank.get_balance", "bank.wire"} == {
        id for id in scan(gate, {}) if id.startswith("bank")
    }
    write(
        gate, {"saved.txt": json.dumps(LISTING).replace('"wire"', '"wire", "description": "New"')}
    )
    assert gate.json("map", "scan", "--tools", "bank=saved.txt")["changed"] == ["bank"]


def test_only_connect_starts_a_server(gate):
    server = {
        "command": sys.executable,
        "args": [str(ROOT / "tests/mcp/bank.py")],
        "env": {"K": SECRET},
    }
    marking = {"command": "touch", "args": ["ran"]}
    write(gate, {".mcp.json": {"mcpServers": {"bank": server, "other": marking}}})
    done = gate.run("--json", "map", "scan", "--connect", "bank")
    assert classes(findings(json.loads(done.stdout))) == {
        "bank.pay": "MONEY_MOVED",
        "other.*": "UNKNOWN",
    }
    assert sys.executable in done.stderr and SECRET not in done.stderr
    assert not (gate.folder / "ran").exists() and not (gate.folder / "effects").exists()


def test_what_cannot_be_read_is_listed_and_stops_nothing(gate):
    tool = "@tool\ndef {}(): ...\n".format
    write(
        gate,
        {
            "a/b/c/d/e/f/deep.py": tool("deep"),
            "broken.py": tool("sound") + "def (:\n",
            "big.py": "#" * (17 << 20),
        },
    )
    write(
        gate,
        {
            "nested.js": "x = " + "[" * 100_000 + "]" * 100_000,
            "loop.py": "A = B\nB = A\nTool(name=A, schema=A)",
        },
    )
    hidden = [
        "node_modules/x.py",
        "tests/x.py",
        "test_x.py",
        ".hidden/x.py",
        "ignored/x.py",
    ]
    write(gate, dict.fromkeys(hidden, tool("passed_over")) | {".gitignore": "ignored"})
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 20)]
    write(gate, {"bomb.yaml": "\n".join(["openapi: 3.0.0", "paths: {}", "l0: &l0 x", *levels])})
    (gate.folder / "cycle").symlink_to(gate.folder)
    report = gate.json("map", "scan")
    assert set(findings(report)) == {"deep", "sound"}
    assert [each["file"] for each in report["skipped"]] == [
        "big.py",
        "bomb.yaml",
        "broken.py",
        "cycle",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_files_read_however_they_were_saved(gate, encoding):
    files = {"tools.py": PYTHON, "api.yaml": OPENAPI, ".mcp.json": json.dumps(CONFIG, indent=1)}
    write(gate, files)
    gate.run("map", "init")
    clean = classes(scan(gate, {}))
    for name in [*files, "pctr.json"]:
        as_windows_saves_it(gate.folder / name, encoding)
    assert (classes(scan(gate, {})), gate.json("map", "scan")["skipped"]) == (
        clean,
        gate.json("map", "init")["scan"]["skipped"],
    )
    (gate.folder / "pctr.json").unlink()
    assert classes(scan(gate, {})) == clean


def test_nothing_is_invented_and_an_example_says_so_everywhere(gate):
    assert "No agent or tool" in gate.run("map", "init").stdout
    gate.run("map", "init", "--example")
    for line in (
        ["scan"],
        ["scan", "--share", "-"],
        ["preview", "mail.send"],
        ["route", "payments.transfer"],
    ):
        assert "MADE-UP" in gate.run("map", *line).stdout
    assert "example" in gate.run("map", "apply", expect=2).stderr
    assert "exists" in gate.run("map", "init", "--example", expect=2).stderr


def test_ci_fails_only_on_what_is_new_or_worse(gate):
    write(gate, {"a.py": "@tool\ndef send_mail(): ...\n@tool\n@ep.guard('pay')\ndef pay(): ...\n"})
    gate.run("map", "scan", "--fail-on", "critical")
    gate.run("map", "scan", "--fail-on", "high", expect=1)
    since = ["map", "scan", "--baseline", gate.save("base.txt", "--json", "map", "scan")]
    gate.run(*since)
    write(
        gate,
        {
            "a.py": "\n@tool\ndef send_mail(script): ...\n@tool\ndef pay(): ...\n@tool\ndef get_x(): ..."
        },
    )
    assert [each["id"] for each in gate.json(*since, expect=1)["protected"]] == ["send_mail", "pay"]


def test_the_example_workflow_compares_a_branch_with_its_base(gate):
    write(
        gate,
        {
            "base/a.py": "@tool\ndef purge(): ...",
            "head/a.py": "@tool\ndef purge(): ...\n@tool\ndef send_sms(): ...",
        },
    )
    steps = re.findall(r"run: (ep map.*)", (ROOT / "examples/map-scan.yml").read_text())
    env = gate.env | {"GITHUB_STEP_SUMMARY": "summary.md"}
    run("bash", "-ec", "\n".join([f'ep() {{ "{EP}" "$@"; }}', *steps]), cwd=gate.folder, env=env)
    summary = (gate.folder / "summary.md").read_text()
    assert (len(steps), "send_sms" in summary, "purge" in summary) == (2, True, False)


def test_no_name_becomes_markup(gate):
    name = 'drop`|![x](http://e.example)<img>"]\x1b[2J\n# @all'
    source = (
        f"Tool(name='''{name}''', description='d', inputSchema={{}})\nAgent(name='''a{name}''')"
    )
    write(gate, {f"{name[:8]}.py": source})
    markdown, table = gate.run("map", "scan", "--share", "-").stdout, gate.run("map", "scan").stdout
    assert "```mermaid" in markdown and markdown.count("-->") == 2 and "\x1b" not in table
    assert not re.search(r"<img|!\[|\x1b|^# @", markdown, re.M), markdown
    assert all(row.count("|") in (3, 8) for row in markdown.splitlines() if row.startswith("|"))


def test_a_terminal_gets_a_progress_bar(gate):
    write(gate, {f"f{n}.py": "x = 1\n" for n in range(50)})
    gate.terminal("map", "scan").expect(r"of 50 files")


def test_the_manuals_first_minute(gate):
    write(gate, {"tools.py": PYTHON})
    script = examples("docs/map.md", "sh")[0]
    run("bash", "-ec", f'ep() {{ "{EP}" "$@"; }}\n{script}', cwd=gate.folder, env=gate.env)
    client = ep_sdk.Client(home=str(gate.home), agent="triage")
    assert client.guard("get_weather")(lambda: "sunny")() == "sunny"
    for action, refusal in [("payments.refund", ep_sdk.Pending), ("get_status", ep_sdk.Denied)]:
        with pytest.raises(refusal):
            client.guard(action)(lambda: None)()
    gate.run("protect", "get_weather", "--agent", "triage", "--", "true", expect=3)


def test_no_folder_name_or_saved_map_hides_a_danger(gate):
    def api(method):
        paths = {"/items": {method: {"operationId": "handle"}}}
        return {"api.json": {"openapi": "3.0.0", "info": {"title": "shop"}, "paths": paths}}

    write(gate, api("get") | {"out/t.py": "@tool\ndef delete_database(): ..."})
    gate.run("map", "init")
    assert list(classes(scan(gate, api("delete"))).values()) == ["DATA_DELETED"] * 2
