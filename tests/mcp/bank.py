"""An MCP server built on the official Python package. Its one tool asks the user a question."""

import sys
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("bank")


class Memo(BaseModel):
    text: str


def ask_for_memo():
    return Elicit("What is it for?", Memo)


@server.tool()
def pay(amount: int, memo: Annotated[Memo, Resolve(ask_for_memo)]) -> str:
    with Path("effects").open("a") as effects:
        print(amount, memo.text, file=effects)
    return "paid"


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
