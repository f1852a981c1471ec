// Drives the official MCP client from stdin. Each input line is [method, ...arguments], and gets one line in reply.
import { createInterface } from "node:readline";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const say = (value) => console.log(JSON.stringify(value));
const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { url: {} } } });
client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
  say({ link: params.url });
  return { action: "accept" };
});
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

for await (const line of createInterface({ input: process.stdin })) {
  const [method, ...rest] = JSON.parse(line);
  say(await client[method](...rest).then((result) => ({ result }), (error) => ({ error: String(error) })));
}
await client.close();
