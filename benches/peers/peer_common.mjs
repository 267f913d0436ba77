// What the Node.js peers share: the two outbound calls, on kept connections.
import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";

/** @typedef {Record<string, any>} Json */

export const PENDING = "pending";
const { STUB_URL, MODEL_TOKEN, ACTION_TOKEN } = process.env;
const parameters = { type: "object", properties: { text: { type: "string" } } };
const tools = [{ type: "function", function: { name: "send_note", parameters } }];
const keepAlive = new Agent({ keepAlive: true });

/** @type {(path: string, body: string, headers: Record<string, string>) => Promise<any>} */
function post(path, body, headers) {
  const options = {
    method: "POST",
    agent: keepAlive,
    headers: { "content-type": "application/json", ...headers },
  };
  return new Promise((resolve, reject) => {
    request(STUB_URL + path, options, (response) =>
      response.statusCode === 200 ? resolve(json(response)) : reject(new Error(`${response.statusCode}`)),
    )
      .on("error", reject)
      .end(body);
  });
}

/** @type {(messages: Json[]) => Promise<Json>} */
export async function callModel(messages) {
  const body = JSON.stringify({ model: "stub", messages, tools });
  const reply = await post("/v1/chat/completions", body, { authorization: `Bearer ${MODEL_TOKEN}` });
  return reply.choices[0].message;
}

/** @type {(id: string, call: Json) => Promise<Json>} */
export async function callTool(id, call) {
  const headers = { authorization: `Bearer ${ACTION_TOKEN}`, "idempotency-key": `${id}:${call.id}` };
  const result = await post("/tool", call.function.arguments, headers);
  return { role: "tool", tool_call_id: call.id, content: JSON.stringify(result) };
}
