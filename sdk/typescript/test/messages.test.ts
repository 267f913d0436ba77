import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  Countersign,
  InvalidOutput,
  LocalFile,
  type Run,
  ToolImage,
} from "countersign";
import * as v from "valibot";
import { z } from "zod";
import { startPools } from "./support/pool.js";
import { until } from "./support/process.js";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
const ANSWER = { order: "7", due: "2026-01-02" };
const VERDICT = { order: "7", due: new Date("2026-01-02") };
const Verdict = z.object({
  order: z.string().refine((id) => id === "7", "There is no such order."),
  due: z.iso.date().transform((day) => new Date(day)),
});

const { server, admin, openPool, model } = await startPools();
await admin.deployments.create({ name: "desk", agent: "agent" });
const desk = { deployment: "desk", wait: 30 };
const judge = { ...desk, input: "Judge.", output_schema: Verdict };

const answer = (value: unknown) => (model.reply = JSON.stringify(value));
const wasTold = (text: string) => JSON.stringify(model.request).includes(text);
const wasShown = (bytes: Buffer) =>
  wasTold(`;base64,${bytes.toString("base64")}`);

function watched() {
  const sent: Request[] = [];
  const client = new Countersign({
    url: server.url,
    key: server.key,
    fetch: (request, init) => (
      sent.push(request.clone()),
      fetch(request, init)
    ),
  });
  return { client, sent };
}

test("a Standard Schema is parsed, and a JSON Schema is not", async () => {
  answer(ANSWER);
  const run = await admin.runs.create(judge);
  // @ts-expect-error It may not have completed.
  run.output.due;
  assert.ok(run.status === "completed");
  assert.deepEqual(run.output satisfies { due: Date }, VERDICT);
  assert.ok(wasTold('"strict":true'));
  const output_schema = { type: "object" };
  const plain: Run = await admin.runs.create({ ...judge, output_schema });
  assert.deepEqual(plain.output, ANSWER);

  const valibot = { output_schema: v.object({ order: v.string() }) };
  await assert.rejects(
    admin.runs.create({ ...judge, ...valibot }),
    /has no JSON Schema/,
  );
  const read = await admin.runs.retrieve(plain.id, valibot);
  assert.equal(read.output?.order, "7");
});

test("an Agent takes a Standard Schema too", async () => {
  answer(ANSWER);
  await admin.agents.create({
    name: "judge",
    instructions: "Judge.",
    model_routing_profile_key: "default",
    output_schema: Verdict,
  });
  await admin.deployments.create({ name: "court", agent: "judge" });
  const message = { ...desk, deployment: "court", input: "Judge." };
  assert.deepEqual((await admin.runs.create(message)).output, ANSWER);
});

test("an output is parsed after an approval", async (t) => {
  answer(ANSWER);
  const { pool, runner, deploy } = await openPool(t);
  const payer = runner();
  payer.action("held", { description: "Pay." }, () => "Paid.");
  await deploy(payer);
  const input = JSON.stringify({ name: "tools__held", arguments: "{}" });
  const run = await admin.runs.create({ ...judge, deployment: pool, input });
  assert.deepEqual([run.status, run.output], ["waiting", undefined]);
  const { id } = await until(
    async () => (await admin.approvals.list({ run: run.id })).data[0],
  );
  await admin.approvals.decide(id, { decision: "approve" });
  const { output } = await admin.runs.retrieve(run.id, {
    output_schema: Verdict,
    wait: 30,
    until: "ended",
  });
  assert.deepEqual(output, VERDICT);
});

test("an output that does not fit comes with its Run", async () => {
  answer({ ...ANSWER, order: "8" });
  const refused = await admin.runs.create(judge).catch((error) => error);
  assert.ok(refused instanceof InvalidOutput);
  assert.match(refused.message, /order: There is no such order/);
  assert.deepEqual(refused.run.output, { ...ANSWER, order: "8" });
  answer("Prose.");
  const { error, output } = await admin.runs.create(judge);
  assert.deepEqual([error?.code, output], ["invalid_output", undefined]);
  const { id } = await admin.runs.create({ ...desk, input: "Chat." });
  await assert.rejects(
    admin.runs.retrieve(id, { output_schema: Verdict }),
    /has no output/,
  );
});

test("files are attached by path, bytes or id", async () => {
  const name = "tea pot é.png";
  writeFileSync(name, PNG);
  const { id } = await admin.artifacts.upload("First", { name: "a.txt" });
  const run = await admin.runs.create({
    ...desk,
    attachments: [new LocalFile(`./${name}`), id, new File(["lid,0"], "b.csv")],
  });
  const names = ({ attachments }: Run) => attachments?.map((one) => one.name);
  assert.deepEqual(names(run), [name, "a.txt", "b.csv"]);
  assert.ok(wasShown(PNG) && wasTold("lid,0"));
  assert.equal((await admin.sessions.retrieve(run.session)).tainted, true);

  const quiet = await admin.runs.create({
    ...desk,
    attachments: [new LocalFile(pathToFileURL(name))],
    trusted_attachments: true,
    show_attachments: false,
  });
  assert.deepEqual(names(quiet), [name]);
  assert.ok(wasTold(quiet.attachments![0].id) && !wasShown(PNG));
  assert.ok(!(await admin.sessions.retrieve(quiet.session)).tainted);
});

test("a repeat under one key is the same Run", async () => {
  const send = (text: string) => {
    const attachments = [text, "Same"].map((one) => new File([one], "a.txt"));
    const idempotencyKey = "k".repeat(255);
    return admin.runs.create({ ...desk, attachments }, { idempotencyKey });
  };
  const run = await send("Same");
  await assert.rejects(send("Other"), { status: 409 });
  assert.equal((await send("Same")).id, run.id);
  const kept = await admin.artifacts.download(run.attachments![0].id);
  assert.equal(await kept.text(), "Same");
});

test("a refused message leaves no upload of its own", async () => {
  const { client, sent } = watched();
  const file = new File(["A"], "a.txt");
  const send = (...attachments: (string | File | LocalFile)[]) =>
    client.runs.create({ deployment: "absent", attachments });
  await assert.rejects(send(file, new LocalFile("absent.png")), /ENOENT/);
  // @ts-expect-error No JSON can name a file.
  await assert.rejects(send({ path: "package.json" }), /An attachment is/);
  assert.equal(sent.length, 0);

  const earlier = await admin.artifacts.upload("B", { name: "b.txt" });
  await assert.rejects(send(file, earlier.id), { status: 404 });
  const { attachments } = (await sent[1].json()) as { attachments: string[] };
  await assert.rejects(admin.artifacts.download(attachments[0]), {
    status: 404,
  });
  assert.equal((await admin.artifacts.download(attachments[1])).size, 1);
});

test("a plain message sends nothing new", async () => {
  const { client, sent } = watched();
  await client.runs.create({ ...desk, input: "Hi" });
  assert.deepEqual(await Promise.all(sent.map((one) => one.json())), [
    { deployment: "desk", input: "Hi" },
  ]);
});

test("a Runner's images reach the model and not the reply", async (t) => {
  // A decoder stops at the image's end, so what follows only sets each apart.
  const padded = (bytes: number) => Buffer.concat([PNG, Buffer.alloc(bytes)]);
  const { runner, deploy, call } = await openPool(t);
  const camera = runner();
  const read = { description: "Look.", effect: "read" } as const;
  camera.action("alone", read, () => new ToolImage(padded(2_500_000)));
  camera.action("many", read, () => ({
    shots: [4_000_000, 0, 1, 2, 3, 4].map((n) => new ToolImage(padded(n))),
  }));
  await deploy(camera);

  const alone = await call("alone");
  assert.equal(alone.output, "[image 1]");
  assert.ok(wasShown(padded(2_500_000)));
  assert.ok(!(await admin.runs.retrieve(alone.run)).artifacts?.length);
  const { output, images } = await call("many");
  assert.deepEqual(
    (output as { shots: string[] }).shots.map((one) => /left out/.test(one)),
    [true, false, false, false, false, true],
  );
  assert.ok(images?.length === 4 && wasShown(PNG));
});

test("keys, usage, budgets, checks, cases and evaluations are resources", async () => {
  model.reply = "Done.";
  const { token, url } = await admin.endUserKeys.create("desk", {
    principal: "customer:42",
  });
  assert.ok(token && url.endsWith("/ag-ui"));
  const check = await admin.profiles.check("default");
  assert.equal(check.models[0].steps[0].ok, true);

  const { session } = await admin.runs.create({ ...desk, input: "Hi" });
  const { data } = await admin.usage.retrieve({ group_by: "deployment" });
  assert.ok(data.some((row) => row.deployment_name === "desk"));
  assert.equal((await admin.budget.save({ monthly_usd: 5 })).monthly_usd, 5);

  const expect = { reply_contains: ["Done"] };
  await admin.cases.save("desk", "greets", { session, expect });
  assert.equal((await admin.cases.retrieve("desk", "greets")).session, session);
  const change = { instructions: "Be brief." };
  const { id, verdict } = await admin.evaluations.create({ ...desk, change });
  assert.equal(verdict, "passed");
  assert.equal(
    (await admin.evaluations.retrieve(id)).results[0].case,
    "greets",
  );
  assert.equal((await admin.evaluations.list()).data[0].id, id);
  await admin.cases.delete("desk", "greets");
  assert.deepEqual((await admin.cases.list("desk")).data, []);
});
