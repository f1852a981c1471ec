// An MCP server built on the official TypeScript package. It logs to standard output.
// Given a port, it serves one session over HTTP.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { UrlElicitationRequiredError } from "@modelcontextprotocol/sdk/types.js";

const server = new McpServer({ name: "shop", version: "1" });

server.registerTool("pay", {}, ({ requestId }) => {
  console.log("paying");
  console.log({ id: requestId, result: "pending" });
  console.log(JSON.stringify({ level: 50, id: requestId, error: { message: "retrying" } }));
  return { content: [{ type: "text", text: "paid" }] };
});

server.registerTool("link", {}, () => {
  const url = "https://shop.invalid/link";
  throw new UrlElicitationRequiredError([{ mode: "url", message: "Link", url, elicitationId: "1" }]);
});

server.registerTool("print", {}, () => {
  process.stdout.write("Printing...");
  return { content: [{ type: "text", text: "printed" }] };
});

let resumptions = 0;
server.registerTool("poll", {}, async ({ closeSSEStream }) => {
  while (resumptions < 5) {
    closeSSEStream();
    await sleep(20);
  }
  return { content: [{ type: "text", text: "polled" }] };
});

const events = [];
const eventStore = {
  storeEvent: async (stream, message) => String(events.push({ stream, message })),
  async replayEventsAfter(id, { send }) {
    resumptions += 1;
    const { stream } = events[id - 1];
    for (const [index, event] of events.entries()) {
      if (index >= id && event.stream === stream) await send(String(index + 1), event.message);
    }
    return stream;
  },
};

console.log("shop 1.0 {ready}");
const port = process.argv[2];
if (port) {
  const options = { sessionIdGenerator: () => "only", eventStore, retryInterval: 100 };
  const transport = new StreamableHTTPServerTransport(options);
  await server.connect(transport);
  createServer((...exchange) => transport.handleRequest(...exchange)).listen(port, "127.0.0.1");
} else {
  await server.connect(new StdioServerTransport());
}
