// DBOS Transact (TypeScript SDK): the twin of peer_dbos.py, with the HTTP face of peer_common.py.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { DBOS } from "@dbos-inc/dbos-sdk";
import { PENDING, callModel, callTool } from "./peer_common.mjs";

/** @typedef {Record<string, any>} Json */

const agent = DBOS.registerWorkflow(
  /** @type {(id: string, approval: boolean) => Promise<string>} */
  async (id, approval) => {
    /** @type {Json[]} */
    const messages = [{ role: "user", content: id }];
    messages.push(await DBOS.runStep(() => callModel(messages), { name: "model" }));
    const call = messages[1].tool_calls[0];
    if (approval) {
      await DBOS.setEvent(PENDING, call);
      if (!(await DBOS.recv("decision", 3600))) return "denied";
    }
    messages.push(await DBOS.runStep(() => callTool(id, call), { name: "tool" }));
    return (await DBOS.runStep(() => callModel(messages), { name: "model" })).content;
  },
  { name: "agent" },
);

// A local handle awaits the promise itself; a retrieved one would poll the database.
const parked = new Map();
/** @type {Record<string, (body: any) => Promise<string>>} */
const routes = {
  async "/start"({ id, approval }) {
    if (!approval) return DBOS.withNextWorkflowID(id, () => agent(id, false));
    parked.set(id, await DBOS.startWorkflow(agent, { workflowID: id })(id, true));
    return (await DBOS.getEvent(id, PENDING)) ? PENDING : "timed out";
  },
  async "/decide"({ id }) {
    await DBOS.send(id, true, "decision");
    const handle = parked.get(id);
    parked.delete(id);
    return handle.getResult();
  },
};

DBOS.setConfig({
  name: "anchor",
  systemDatabaseUrl: process.env.DATABASE_URL,
  systemDatabasePoolSize: 32,
  notificationCoalesceMs: 1, // the minimum; the default is 10
  applicationVersion: "1",
  enableOTLP: false,
  logLevel: "error",
});
await DBOS.launch();

createServer({ keepAliveTimeout: 600_000 }, async (incoming, response) => {
  response.setHeader("content-type", "application/json");
  try {
    response.end(JSON.stringify(await routes[String(incoming.url)](await json(incoming))));
  } catch (error) {
    console.error(error);
    response.writeHead(500).end(JSON.stringify(String(error)));
  }
}).listen(Number(process.env.PEER_PORT), "127.0.0.1");
