import assert from "node:assert/strict";
import { once } from "node:events";
import {
  createServer,
  type IncomingMessage,
  type ServerResponse,
} from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { test, type TestContext } from "node:test";
import { inspect } from "node:util";
import * as sdk from "countersign";

type Answer = (response: ServerResponse) => void;

const NEW_RUN = { body: { deployment: "d", input: "Hello" } };
const NEVER_MS = 3_600_000;

async function serve(
  t: TestContext,
  answers: Answer[],
  options: Partial<sdk.CountersignOptions> = {},
) {
  const requests: IncomingMessage[] = [];
  const bodies: string[] = [];
  const server = createServer(async (request, response) => {
    requests.push(request);
    bodies.push(await text(request));
    (answers.shift() ?? refusal(400, "unexpected.request"))(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const client = new sdk.Countersign({
    url,
    key: "secret",
    pauseMs: 1,
    ...options,
  });
  const sent = (name: string) => requests.map(({ headers }) => headers[name]);
  return { client, requests, bodies, sent };
}

function json(body: object, status = 200, headers = {}): Answer {
  return (response) =>
    response
      .writeHead(status, { "content-type": "application/json", ...headers })
      .end(JSON.stringify(body));
}

function refusal(status: number, type: string, retryAfter = ""): Answer {
  return json({ error: { type, message: "No." } }, status, {
    "retry-after": retryAfter,
  });
}

const whole =
  (body: string, status = 200): Answer =>
  (response) =>
    response.writeHead(status).end(body);
const broken =
  (body: string): Answer =>
  (response) =>
    response.write(body, () => response.socket?.end());
const frame = (seq: number) =>
  `id: ${seq}\ndata: ${JSON.stringify({ seq, type: "new.kind", data: "a\u2028ö" })}\n\n`;

test("acting for someone leaves the first client alone", async (t) => {
  const { client, sent } = await serve(t, [json({}), json({})]);
  await client.onBehalfOf("customer:42").getCaller();
  await client.getCaller();
  assert.deepEqual(sent("countersign-on-behalf-of"), [
    "customer:42",
    undefined,
  ]);
  assert.equal(sent("countersign-version")[0], sdk.API_VERSION);
  assert.equal(sent("authorization")[0], "Bearer secret");
  assert.equal(sent("idempotency-key")[0], undefined);
  assert.doesNotMatch(inspect(client, { depth: null }), /secret/);
});

test("a POST keeps its key and body across retries", async (t) => {
  const run = json({ status: "new_status" }, 201);
  const { client, sent, bodies } = await serve(t, [
    (response) => response.destroy(),
    broken("{"),
    whole("<html>", 504),
    refusal(429, "rate.limited"),
    run,
    run,
    run,
  ]);
  assert.equal((await client.startRun(NEW_RUN)).status, "new_status");
  await client.startRun(NEW_RUN);
  await client.startRun({ ...NEW_RUN, headers: { "Idempotency-Key": "mine" } });
  const keys = sent("idempotency-key");
  assert.equal(new Set(keys.slice(0, 5)).size, 1);
  assert.notEqual(keys[5], keys[0]);
  assert.equal(keys[6], "mine");
  assert.deepEqual([...new Set(bodies)], [JSON.stringify(NEW_RUN.body)]);
});

test("Retry-After sets the pause", { timeout: 30_000 }, async (t) => {
  const { client } = await serve(t, [
    refusal(429, "rate.limited", "1"),
    json({}),
  ]);
  const start = performance.now();
  await client.getCaller();
  assert.ok(performance.now() - start > 990);
});

test("retries run out", async (t) => {
  const { client, requests } = await serve(t, Array(9).fill(whole("Bad", 502)));
  await assert.rejects(client.getCaller(), {
    name: "ServerError",
    type: undefined,
  });
  assert.equal(requests.length, 5);
});

test("a silent server times out", async (t) => {
  const { client } = await serve(t, [() => {}], {
    timeoutMs: 20,
    maxRetries: 0,
  });
  await assert.rejects(client.getCaller(), { name: "TimeoutError" });
});

for (const [status, type, retryAfter, expected] of [
  [400, "validation.malformed", "", sdk.InvalidRequestError],
  [401, "auth.invalid_key", "", sdk.AuthError],
  [404, "validation.not_found", "", sdk.NotFoundError],
  [409, "validation.version_conflict", "", sdk.ConflictError],
  [418, "new.kind", "", sdk.ApiError],
  [429, "budget.exceeded", "1", sdk.BudgetExceededError],
  [429, "rate.limited", "3600", sdk.RateLimitedError],
  [500, "runtime.internal", "", sdk.ServerError],
] as const) {
  test(`${type} is thrown at once`, async (t) => {
    const { client, requests } = await serve(t, [
      refusal(status, type, retryAfter),
    ]);
    await assert.rejects(client.startRun(NEW_RUN), {
      name: expected.name,
      message: "No.",
      status,
      type,
    });
    assert.equal(requests.length, 1);
  });
}

test("paging follows cursors", async (t) => {
  const { client, requests } = await serve(t, [
    json({ data: [{ id: "1" }], next_cursor: "a" }),
    json({ data: [{ id: "2" }], next_cursor: null }),
  ]);
  const ids = [];
  const runs = sdk.paginate((cursor) => client.listRuns({ query: { cursor } }));
  for await (const run of runs) ids.push(run.id);
  assert.deepEqual(ids, ["1", "2"]);
  assert.deepEqual(
    requests.map(({ url }) => url),
    ["/v1/runs", "/v1/runs?cursor=a"],
  );
});

test("following resumes with no gap or repeat, until it is refused", async (t) => {
  const { client, sent } = await serve(t, [
    whole(frame(4) + frame(5)),
    whole(":\n\n"),
    broken(frame(6).slice(0, -1)),
    whole(frame(6)),
    refusal(401, "auth.invalid_key"),
  ]);
  const seqs: number[] = [];
  await assert.rejects(async () => {
    for await (const event of client.follow("s", { after: 3 }))
      seqs.push(event.seq);
  }, sdk.AuthError);
  assert.deepEqual(seqs, [4, 5, 6]);
  assert.deepEqual(sent("last-event-id"), ["3", "5", "5", "5", "6"]);
});

test("following pauses only when idle", { timeout: 30_000 }, async (t) => {
  const answers = [whole(frame(1)), whole(frame(2)), whole("")];
  const { client, requests } = await serve(t, answers, { pauseMs: NEVER_MS });
  const stop = new AbortController();
  const schedule = globalThis.setTimeout;
  t.mock.method(
    globalThis,
    "setTimeout",
    (...args: Parameters<typeof schedule>) => {
      if (args[1] === NEVER_MS) queueMicrotask(() => stop.abort());
      return schedule(...args);
    },
  );
  const events = client.follow("s", { signal: stop.signal });
  assert.equal((await events.next()).value?.seq, 1);
  assert.equal((await events.next()).value?.seq, 2);
  await assert.rejects(events.next(), { name: "AbortError" });
  assert.equal(requests.length, 3);
});

test("leaving the loop hangs up", { timeout: 30_000 }, async (t) => {
  const { client, requests } = await serve(t, [
    (response) => response.write(frame(1)),
  ]);
  const events = client.follow("s");
  await events.next();
  const { socket } = requests[0];
  const closed = new Promise((resolve) => socket.once("close", resolve));
  await events.return();
  await closed;
  assert.ok(socket.destroyed);
});
