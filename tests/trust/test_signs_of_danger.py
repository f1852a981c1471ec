"""Tests of how `ep map` detects dangerous tools from their descriptions and schemas."""

from projects import classes, scan

PYTHON = """
class Step(str, Enum):
    SHOW = "show"
    CLEAN = "delete"

class Ask(BaseTool):
    name: str = "read_rows"
    description: str = "Gives rows"
    def _run(self, sql: str): ...

@mcp.tool()
def list_a(what: Literal["show", "delete"]): ...

@mcp.tool()
def list_b(what: Step): ...

@mcp.tool()
def list_c(state: Literal["open", "closed"]): ...

@mcp.tool()
def get_a():
    "Returns the password of the database."
"""
TYPESCRIPT = """
const steps = ["show", "delete"];
server.tool("list_d", "d", { what: z.enum(["show", "delete"]).optional() }, run);
server.tool("list_e", "d", { what: z.enum(steps) }, run);
server.registerTool("get_b", { description: "d", outputSchema: { apiKey: z.string() } }, run);
const tools = [{ name: "list_f", inputSchema: { type: "object", properties: { what: { type: "string", enum: ["delete"] } } } }];
"""  # noqa: E501


def test_source_shows_its_choices_its_outputs_and_its_methods_inputs(gate):
    found = classes(scan(gate, {"a.py": PYTHON, "b.ts": TYPESCRIPT}))
    assert found == {f"list_{each}": "DATA_DELETED" for each in "abdef"} | {
        "list_c": "DATA_READ",
        "read_rows": "CODE_EXECUTED",
        "get_a": "SECRET_EXPOSED",
        "get_b": "SECRET_EXPOSED",
    }


def test_so_does_an_openapi_file(gate):
    def get(name, **more):
        return {"get": {"operationId": name} | more}

    step = {"name": "what", "in": "query", "schema": {"$ref": "#/components/schemas/step"}}
    login = {"content": {"*/*": {"schema": {"properties": {"password": {"type": "string"}}}}}}
    paths = {
        "/a": get("list_a", parameters=[step]),
        "/b": get("get_b", responses={"200": login}),
        "/c": get("get_c", responses={"401": login}),
    }
    steps = {"schemas": {"step": {"oneOf": [{"enum": ["show", "delete"]}]}}}
    api = {"openapi": "3.0.0", "paths": paths, "components": steps}
    assert classes(scan(gate, {"s.json": api})) == {
        "s.list_a": "DATA_DELETED",
        "s.get_b": "SECRET_EXPOSED",
        "s.get_c": "DATA_READ",
    }


def test_making_keys_or_editing_access_is_no_mere_write(gate):
    keys = ["create_key", "keys.create", "add_ssh_key", "create_service_account"]
    access = ["update_access_rules", "set_iam_policy", "put_policies", "add_collaborator"]
    expected = (
        dict.fromkeys([*keys, "create_a"], "SECRET_EXPOSED")
        | dict.fromkeys([*access, "update_a"], "ACCESS_GRANTED")
        | dict.fromkeys(["update_note", "add_foreign_key"], "DATA_WRITTEN")
    )
    about = {"create_a": "Generates a new key.", "update_a": "Edits the roles of a user."}
    tools = [{"name": name, "description": about.get(name), "parameters": {}} for name in expected]
    assert classes(scan(gate, {"tools.json": tools})) == expected
