// A loopback model, tool and webhook receiver. It takes STUB_PORT, MODEL_TOKEN and ACTION_TOKEN.
//   POST /v1/chat/completions  answers a user with one `send_note` call, and its result with a reply
//   POST /tool                 counts calls, and their Idempotency-Key headers
//   POST /open/…               the same two, for a client that has no credentials
//   POST /webhook              counts the Runs whose `run.completed` has come
//   POST /slow {ms}            from now on, the model takes so long
//   POST /hold, /release       from the one to the other, the model's answers wait
//   POST /hold-tool            until /release, the tool's answers wait, though each call is counted
//   POST /counts               gives the counts
//   POST /reset                gives them, and when each Run's tool was first called, and forgets them
import { serve } from "./wire.mjs";

/** @typedef {Record<string, any>} Json */
/** @typedef {import("./wire.mjs").Request} Request */

const BEARER = /\r\nauthorization: *Bearer (\S+)/i;
const KEY = /\r\nidempotency-key: *(\S+)/i;
const USAGE = '"usage":{"prompt_tokens":20,"completion_tokens":10,"total_tokens":30}';

/** @type {(message: string, reason: string) => string} */
const completion = (message, reason) =>
  `{"object":"chat.completion","model":"stub","choices":[{"index":0,"message":{"role":"assistant",${message}},"finish_reason":"${reason}"}],${USAGE}}`;
const REPLY = completion('"content":"Note sent."', "stop");

const fresh = () => ({
  modelCalls: 0,
  modelBytes: 0,
  toolCalls: 0,
  refused: 0,
  keys: new Set(),
  notified: new Set(),
  firstHit: new Map(),
});
let state = fresh();
let callIds = 0;
let modelMs = 0;
/** @type {{ route: Route, answers: (() => void)[] } | null} */
let held = null;

/** @typedef {(request: Request) => string} Route */

/** @type {Route} */
function model({ body }) {
  state.modelCalls += 1;
  state.modelBytes += body.length;
  /** @type {{ messages: Json[], tools?: Json[] }} */
  const { messages, tools } = JSON.parse(body);
  const last = messages[messages.length - 1];
  // A request for a summary has no tools.
  if (last.role === "tool" || !tools) return REPLY;
  const name = tools.find((tool) => tool.function.name.endsWith("send_note"))?.function.name;
  // The user's message names the Run. Echoed in the arguments, it lets /tool tell Runs apart.
  const text = JSON.stringify(JSON.stringify({ text: last.content }));
  const call = `{"id":"call_${++callIds}","type":"function","function":{"name":"${name}","arguments":${text}}}`;
  return completion(`"content":null,"tool_calls":[${call}]`, "tool_calls");
}

/** @type {Route} */
function tool({ head, body }) {
  state.toolCalls += 1;
  const key = KEY.exec(head);
  if (key) state.keys.add(key[1]);
  const { text } = JSON.parse(body);
  if (!state.firstHit.has(text)) state.firstHit.set(text, Number(process.hrtime.bigint()) / 1e6);
  return '{"sent":true}';
}

/** @type {Route} */
function webhook({ body }) {
  const { type, data } = JSON.parse(body);
  if (type === "run.completed") state.notified.add(data.id);
  return "{}";
}

const counts = () => ({
  model_calls: state.modelCalls,
  model_bytes: state.modelBytes,
  tool_calls: state.toolCalls,
  keys: state.keys.size,
  webhooks: state.notified.size,
  refused: state.refused,
});

/** @type {(route: Route) => Json} */
const hold = (route) => ({ held: (held ??= { route, answers: [] }).answers.length });

/** @type {Record<string, (body: string) => Json>} */
const controls = {
  "/slow": (body) => ({ ms: (modelMs = JSON.parse(body).ms) }),
  "/hold": () => hold(model),
  "/hold-tool": () => hold(tool),
  "/release"() {
    held?.answers.forEach((answer) => answer());
    held = null;
    return {};
  },
  "/counts": counts,
  "/reset"() {
    const all = { ...counts(), first_hit_ms: Object.fromEntries(state.firstHit) };
    state = fresh();
    return all;
  },
};

/** @type {Map<string, { route: Route, token?: string }>} */
const routes = new Map([
  ["/v1/chat/completions", { route: model, token: process.env.MODEL_TOKEN }],
  ["/tool", { route: tool, token: process.env.ACTION_TOKEN }],
  ["/open/v1/chat/completions", { route: model }],
  ["/open/tool", { route: tool }],
  ["/webhook", { route: webhook }],
]);

serve(Number(process.env.STUB_PORT), (request) => {
  const { path, head, body, answer } = request;
  const found = routes.get(path);
  if (!found) return answer(200, JSON.stringify(controls[path](body)));
  if (BEARER.exec(head)?.[1] !== found.token) {
    state.refused += 1;
    return answer(401, '{"error":{"message":"Wrong credential."}}');
  }
  const json = found.route(request);
  if (held?.route === found.route) held.answers.push(() => answer(200, json));
  else if (modelMs && found.route === model) setTimeout(answer, modelMs, 200, json);
  else answer(200, json);
});
