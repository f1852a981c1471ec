"""One interface to the official Python and TypeScript MCP clients.

Each client passes any link that the server asks it to open to `open_link`.
"""

import json
import queue
from contextlib import contextmanager

import mcp
from anyio.from_thread import start_blocking_portal
from harness import PATIENCE, program
from mcp import types


class TypeScript:
    def __init__(self, process, open_link):
        self.process, self.open_link = process, open_link

    def send(self, *line):
        print(json.dumps(line), file=self.process.stdin, flush=True)
        while "link" in (said := json.loads(self.process.stdout.readline())):
            self.open_link(said["link"])
        assert "result" in said, said
        return said["result"]

    def tools(self):
        return self.send("listTools")["tools"]

    def call(self, name, arguments):
        return self.send("callTool", {"name": name, "arguments": arguments})

    def templates(self):
        return self.send("listResourceTemplates")["resourceTemplates"]

    def read(self, uri):
        return self.send("readResource", {"uri": uri})["contents"]

    def prompts(self):
        return self.send("listPrompts")["prompts"]

    def prompt(self, name, arguments):
        return self.send("getPrompt", {"name": name, "arguments": arguments})["messages"]


class Python:
    def __init__(self, portal, client, events, open_link):
        self.portal, self.client, self.events, self.open_link = portal, client, events, open_link

    def send(self, method, *args):
        """Calls `method`. Links are opened on the calling thread, which may own a browser."""
        answer = self.portal.start_task_soon(getattr(self.client, method), *args)
        answer.add_done_callback(lambda _: self.events.put(None))
        while link := self.events.get(timeout=PATIENCE):
            self.open_link(link)
        return answer.result().model_dump(mode="json", by_alias=True, exclude_none=True)

    def tools(self):
        return self.send("list_tools")["tools"]

    def call(self, name, arguments):
        return self.send("call_tool", name, arguments)

    def templates(self):
        return self.send("list_resource_templates")["resourceTemplates"]

    def read(self, uri):
        return self.send("read_resource", uri)["contents"]

    def prompts(self):
        return self.send("list_prompts")["prompts"]

    def prompt(self, name, arguments):
        return self.send("get_prompt", name, arguments)["messages"]


@contextmanager
def connected(kind, gate, peers, command, open_link):
    """Connects a client to `command`. `kind` is `typescript`, or the Python client's mode."""
    if kind == "typescript":
        process = gate.start(str(peers / "client.js"), *command, executable=program("node"))
        yield TypeScript(process, open_link)
        process.stdin.close()
        assert process.wait(PATIENCE) == 0
        return

    events = queue.Queue()

    async def elicit(_, params):
        if params.mode == "form":
            return types.ElicitResult(action="accept", content={"text": "rent"})
        events.put(params.url)
        return types.ElicitResult(action="accept")

    server = mcp.StdioServerParameters(
        command=command[0], args=command[1:], env=gate.env, cwd=gate.folder
    )
    client = mcp.Client(server, mode=kind, elicitation_callback=elicit)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Python(portal, client, events, open_link)
