"""A raw MCP client of `ep mcp`, which checks whether each call succeeds."""

from wire import Client, text_of


class Tools(Client):
    def __init__(self, gate, *options, **details):
        super().__init__(gate, "mcp", *options, **details)
        self.greet()

    def facts(self, tool, **arguments):
        result = self.call(tool, arguments)
        assert not result.get("isError"), result
        return result["structuredContent"]

    def words(self, tool, **arguments):
        result = self.call(tool, arguments)
        assert not result.get("isError"), result
        return text_of(result)

    def error(self, tool, **arguments):
        result = self.call(tool, arguments)
        assert result["isError"], result
        return text_of(result)

    def ask_for(self, **action):
        return {"receipt_id": self.facts("ep_guard_action", **action)["receipt_id"]}

    def listed(self):
        return {tool["name"]: tool for tool in self.ask("tools/list")["result"]["tools"]}
