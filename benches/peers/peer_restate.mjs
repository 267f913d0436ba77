// Restate (TypeScript SDK): the service that Restate's server calls. Clients call that server's ingress.
import { createServer } from "node:http2";
import * as restate from "@restatedev/restate-sdk";
import { PENDING, callModel, callTool } from "./peer_common.mjs";

/** @typedef {Record<string, any>} Json */

// The SDK expects Node.js 22.
/** @type {any} */ (Promise).withResolvers ??= () => {
  /** @type {Json} */
  const parts = {};
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
};

/** @type {(context: restate.Context, id: string) => Promise<Json[]>} */
async function propose(context, id) {
  const messages = [{ role: "user", content: id }];
  return [...messages, await context.run("model", () => callModel(messages))];
}

/** @type {(context: restate.Context, id: string, proposed: Json[]) => Promise<string>} */
async function finish(context, id, proposed) {
  const messages = [...proposed, await context.run("tool", () => callTool(id, proposed[1].tool_calls[0]))];
  return (await context.run("model", () => callModel(messages))).content;
}

const free = restate.service({
  name: "free",
  handlers: {
    /** @type {(context: restate.Context, id: string) => Promise<string>} */
    run: async (context, id) => finish(context, id, await propose(context, id)),
  },
});

// An object for each Run takes two invocations. A workflow would take a third, to say that it is waiting.
const held = restate.object({
  name: "held",
  handlers: {
    /** @type {(context: restate.ObjectContext, id: string) => Promise<string>} */
    async start(context, id) {
      context.set("proposed", await propose(context, id));
      return PENDING;
    },
    /** @type {(context: restate.ObjectContext, isApproved: boolean) => Promise<string>} */
    async decide(context, isApproved) {
      /** @type {Json[] | null} */
      const proposed = await context.get("proposed");
      if (!proposed) throw new restate.TerminalError("Nothing is pending.");
      context.clear("proposed");
      return isApproved ? finish(context, context.key, proposed) : "denied";
    },
  },
});

// HTTP/2 keeps one stream open for an invocation, so no step is replayed.
createServer(restate.createEndpointHandler({ services: [free, held] })).listen(
  Number(process.env.PEER_PORT),
  "127.0.0.1",
);
