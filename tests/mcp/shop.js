// An MCP server built on the official TypeScript package. It logs to standard output.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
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

console.log("shop 1.0 {ready}");
await server.connect(new StdioServerTransport());
