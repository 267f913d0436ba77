// Speaks to the gateway with the official TypeScript SDK, and prints what it got.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, key] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
const requestInit = { headers: { authorization: `Bearer ${key}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
const { tools } = await client.listTools();
const result = await client.callTool({
  name: "payments__get_order",
  arguments: { order_id: "7" },
});
const names = tools.map((tool) => tool.name);
console.log(JSON.stringify({ names, order: result.structuredContent }));
await client.close();
