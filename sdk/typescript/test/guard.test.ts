import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import {
  Denied,
  Failed,
  type Guard,
  Held,
  OutcomeUnknown,
  Refused,
  Unreachable,
} from "countersign";
import { z } from "zod";
import { proxy } from "./support/http.js";
import { startOutside } from "./support/outside.js";
import { start, until } from "./support/process.js";
import { BINARY } from "./support/server.js";

const { server, admin, memberKey, open } = await startOutside();
const REFUND = { description: "Refund.", input: z.object({ cents: z.int() }) };
const SAME = { conversation: "thread", callId: "call_0" };
const caught = (work: Promise<unknown>) =>
  work.then(
    () => assert.fail("It returned."),
    (error) => error,
  );

function refunds(guard: Guard, description = "Refund.") {
  const sent: number[] = [];
  const refund = guard.action(
    "refund",
    { ...REFUND, description },
    ({ cents }) => ({ number: sent.push(cents) }),
  );
  return { guard, refund, sent };
}

test("a write is held, runs once as edited, and replays its output", async () => {
  const { guard, held, approve, binding } = open();
  const { refund, sent } = refunds(guard());
  const edits: object[] = [];
  const options = {
    ...SAME,
    input: "They asked.",
    onEdit: (edit: object) => edits.push(edit),
  };
  const waiting = refund({ cents: 500 }, options);
  assert.equal((await held()).agent_input, "They asked.");
  assert.deepEqual(sent, []);
  await approve({ cents: 300 });
  assert.deepEqual(await waiting, { number: 1 });
  assert.deepEqual(await refund({ cents: 500 }, options), { number: 1 });
  assert.deepEqual(sent, [300]);
  assert.deepEqual(edits, [{ cents: 300 }, { cents: 300 }]);
  assert.deepEqual((await binding()).config, { managed_by: "guard" });
});

test("an allowed call is two requests, and is new without a call id", async () => {
  const { guard, policy } = open();
  await policy("allow");
  const paths: string[] = [];
  const { refund, sent } = refunds(
    guard({
      fetch: (request, init) => (paths.push(request.url), fetch(request, init)),
    }),
  );
  await refund({ cents: 1 });
  paths.length = 0;
  await refund({ cents: 1 });
  assert.equal(paths.length, 2);
  assert.deepEqual(sent, [1, 1]);
});

test("equal calls in one block differ, and the block replays", async () => {
  const { guard: make, policy } = open();
  await policy("allow");
  const { guard, refund, sent } = refunds(make());
  const outer = guard.action("outer", { description: "Nest." }, () =>
    refund({ cents: 1 }),
  );
  const block = () =>
    guard.conversation("thread", { callId: "call_0" }, async () => [
      await outer({}),
      await refund({ cents: 1 }),
      await refund({ cents: 1 }),
    ]);
  const outputs = [{ number: 1 }, { number: 2 }, { number: 3 }];
  assert.deepEqual([await block(), await block()], [outputs, outputs]);
  await refund({ cents: 1 }, { ...SAME, step: 2 });
  await refund({ cents: 1 }, { ...SAME, conversation: "other" });
  assert.equal(sent.length, 5);
});

test("`Held` is resumed by the same call, in a block or by its id", async () => {
  const { guard: make, approve, held } = open();
  const { guard, refund, sent } = refunds(make());
  await guard.conversation("thread", { callId: "a", wait: false }, async () => {
    const error = await caught(refund({ cents: 1 }));
    assert.ok(error instanceof Held);
    assert.equal(
      error.url,
      `${server.url}/console/approvals/${(await held()).id}`,
    );
    await approve();
    await refund({ cents: 1 });
  });
  const { callId } = await caught(refund({ cents: 2 }, { wait: false }));
  await approve();
  await refund({ cents: 2 }, { callId, wait: false });
  assert.deepEqual(sent, [1, 2]);
});

test("a call inside a guarded function waits, though its block does not", async () => {
  const { guard: make, approve } = open();
  const { guard, refund, sent } = refunds(make());
  const outer = guard.action(
    "outer",
    { description: "Nest.", effect: "read" },
    () => refund({ cents: 1 }),
  );
  const options = { callId: "a", wait: false };
  const output = guard.conversation("thread", options, () => outer({}));
  await Promise.all([output, approve()]);
  assert.deepEqual(sent, [1]);
});

test("a rejection, a denial and bad arguments say what to do", async () => {
  const [one, other] = [open(), open()];
  const { refund, sent } = refunds(one.guard());
  const [rejected] = await Promise.all([
    caught(refund({ cents: 1 })),
    one.reject("Too much"),
  ]);
  assert.ok(rejected instanceof Denied);
  assert.match(rejected.message, /^rejected: .*Too much.*Tell the user/);
  await assert.rejects(refund({ cents: 1.5 }), {
    code: "invalid_arguments",
    message: /Correct the arguments/,
  });
  await other.policy("deny");
  const denied = refunds(other.guard());
  await assert.rejects(denied.refund({ cents: 1 }), {
    name: "Denied",
    code: "policy_denied",
  });
  assert.deepEqual([...sent, ...denied.sent], []);
});

for (const [effect, cause, kind, code] of [
  ["write", new Error("Broke"), OutcomeUnknown, "outcome_unknown"],
  ["write", new Refused("Broke"), Failed, "not_applied"],
  ["read", new Error("Broke"), Failed, "tool_error"],
] as const) {
  test(`a function's exception is ${code}, in a replay too`, async () => {
    const { guard, policy } = open();
    await policy("allow");
    let runs = 0;
    const act = guard().action("act", { description: "Act.", effect }, () => {
      runs++;
      throw cause;
    });
    const [first, again] = [
      await caught(act({}, SAME)),
      await caught(act({}, SAME)),
    ];
    assert.ok(first instanceof kind && again instanceof kind);
    assert.deepEqual(
      [first.code, first.cause, again.message, runs],
      [code, cause, first.message, 1],
    );
    assert.match(first.message, /Broke/);
  });
}

test("principal, context and taint reach the server", async () => {
  const { guard, policy } = open();
  await policy("allow");
  const who = guard().action(
    "who",
    { description: "Who." },
    (_, { principal, context }) => [principal, context],
  );
  const options = { onBehalfOf: "customer:42", context: { tier: "gold" } };
  assert.deepEqual(await who({}, options), ["customer:42", { tier: "gold" }]);
  await assert.rejects(who({}, { tainted: true, wait: false }), Held);
  await assert.rejects(who({}, { onBehalfOf: "a\nb" }), TypeError);
});

test("a signal ends the wait and leaves the call to be resumed", async () => {
  const { guard, held, approve } = open();
  const { refund, sent } = refunds(guard());
  const stop = new AbortController();
  const waiting = caught(
    refund({ cents: 1 }, { ...SAME, signal: stop.signal }),
  );
  await held();
  stop.abort();
  assert.equal((await waiting).name, "AbortError");
  await approve();
  assert.deepEqual(sent, []);
  await refund({ cents: 1 }, SAME);
  assert.deepEqual(sent, [1]);
});

test("two invocations of one call at once share one execution", async () => {
  const { guard, policy } = open();
  await policy("allow");
  const both = [refunds(guard()), refunds(guard())];
  const outputs = await Promise.all(
    both.map(({ refund }) => refund({ cents: 1 }, SAME)),
  );
  assert.deepEqual(outputs, [{ number: 1 }, { number: 1 }]);
  assert.deepEqual(
    both.flatMap(({ sent }) => sent),
    [1],
  );
});

test("a claim whose answer was lost is fetched again", async (t) => {
  const { guard, policy } = open();
  await policy("allow");
  let lost = 0;
  const { url } = await proxy(t, server.url, async ({ path }, forward) => {
    const answer = await forward();
    return path.startsWith("/v1/runs?") && !lost++ ? undefined : answer;
  });
  const { refund, sent } = refunds(guard({ url }));
  assert.deepEqual(await refund({ cents: 1 }), { number: 1 });
  assert.deepEqual([sent, lost], [[1], 2]);
});

test("without the server nothing starts, and a result gets there later", async () => {
  const { guard: make, policy, calls } = open();
  await policy("allow");
  const { guard, refund, sent } = refunds(make({ retryMs: 100 }));
  const crash = guard.action("crash", { description: "Crash." }, () =>
    server.kill().then(() => "Done"),
  );
  assert.equal(await crash({}), "Done");
  await assert.rejects(refund({ cents: 1 }), Unreachable);
  const late = refunds(make({ retryMs: 100 }));
  await assert.rejects(late.refund({ cents: 1 }), Unreachable);
  assert.deepEqual([...sent, ...late.sent], []);
  await server.restart();
  await until(async () => (await calls())[0].status === "succeeded");
  assert.deepEqual(await late.refund({ cents: 1 }), { number: 1 });
});

test("Guards that start together all succeed, and upgrade together", async () => {
  const { guard, binding } = open();
  const together = (description: string, more?: string) =>
    Promise.all(
      [1, 2, 3, 4].map(() => {
        const one = refunds(guard(), description).guard;
        if (more) one.action(more, { description }, () => null);
        return one.setup();
      }),
    );
  await together("First.");
  await together("First.");
  assert.equal((await binding()).version, 1);
  await together("Second.", "void");
  const { skill, actions } = await binding();
  assert.deepEqual([skill.version, actions], [2, ["refund", "void"]]);
});

test("an upgrade keeps a held call, and grants new actions at once", async () => {
  const { guard, binding, approve } = open();
  await assert.rejects(
    refunds(guard()).refund({ cents: 1 }, { ...SAME, wait: false }),
    Held,
  );
  const next = refunds(guard(), "Reworded.");
  const ping = next.guard.action(
    "ping",
    { description: "Ping.", effect: "read" },
    () => "pong",
  );
  assert.equal(await ping({}), "pong");
  assert.equal((await binding()).skill.version, 2);
  await approve();
  await next.refund({ cents: 1 }, SAME);
  assert.deepEqual(next.sent, [1]);
});

test("an upgrade waits for a held call that it would end", async () => {
  const { guard, binding, reject, logs } = open();
  const [old, next] = [refunds(guard()), guard()];
  await assert.rejects(old.refund({ cents: 1 }, { wait: false }), Held);
  next.action("refund", { ...REFUND, effect: "destructive" }, () => null);
  next.action("ping", { description: "Ping." }, () => null);
  await next.setup();
  assert.match(logs[0], /stays on version 1/);
  assert.deepEqual((await binding()).pending_upgrade?.parks, ["refund"]);
  await old.guard.setup();
  assert.ok(!(await binding()).pending_upgrade);
  await next.setup();
  await reject("No");
  await until(async () => (await binding()).actions.includes("ping"));
});

test("every safeguard of an action is registered", async () => {
  const { guard: make, skill } = open();
  const guard = make();
  guard.action("look", { ...REFUND, effect: "read" }, () => null);
  guard.action("charge", REFUND, () => null);
  const same = { cents: "/arguments/cents" };
  const fields = {
    summary: "Refund {arguments.cents}",
    output_fields: ["/number"],
    requires_evidence: [
      { action: "look", matching: ["cents"], unchanged: ["/paid"] },
    ],
    compensation: { action: "charge", arguments: same },
    reconcile: {
      action: "look",
      arguments: same,
      applied_when: "output.refunded",
      after_seconds: 5,
    },
  };
  guard.action("refund", { ...REFUND, ...fields }, () => null);
  await guard.setup();
  const { actions } = await admin.skills.retrieve(skill, {
    source: `runner:${skill}`,
  });
  assert.deepEqual({ ...actions.refund, ...fields }, actions.refund);
});

test("a disabled binding is left alone", async () => {
  const { guard, binding, deployment, skill } = open();
  await refunds(guard()).guard.setup();
  const disabled = await admin.bindings.disable(deployment, skill);
  await assert.rejects(refunds(guard(), "Reworded.").refund({ cents: 1 }), {
    code: "unknown_action",
  });
  assert.equal((await binding()).version, disabled.version);
});

test("a member key changes nothing, and is told what is missing", async () => {
  const { guard, policy, skill } = open();
  const { refund } = refunds(guard({ key: memberKey }));
  await assert.rejects(
    refund({ cents: 1 }),
    /Create the deployment .* admin key/,
  );
  await policy("allow");
  await assert.rejects(refund({ cents: 1 }), /unknown_action: .* must bind/);
  assert.deepEqual(
    (await admin.skills.list({ source: `runner:${skill}` })).data,
    [],
  );
});

for (const isFresh of [true, false]) {
  test(`apply takes over ${isFresh ? "from a manifest" : "after first use"}`, async () => {
    const { guard, binding, deployment, skill, approve } = open();
    const first = refunds(guard()).guard;
    if (isFresh)
      writeFileSync(`${skill}.json`, JSON.stringify(first.manifest()));
    else await first.setup();
    const bound = {
      actions: ["refund"],
      source: isFresh ? undefined : `runner:${skill}`,
    };
    const file = {
      skills: isFresh ? { [skill]: { path: `${skill}.json` } } : {},
      deployments: { [deployment]: { bindings: { [skill]: bound } } },
    };
    writeFileSync(`${deployment}.yaml`, JSON.stringify(file));
    const variables = {
      COUNTERSIGN_URL: server.url,
      COUNTERSIGN_API_KEY: server.key,
    };
    const apply = () =>
      start(
        [BINARY, "apply", `${deployment}.yaml`, "--reviewed"],
        variables,
      ).output();
    await apply();
    const applied = await binding();
    assert.deepEqual(applied.config, {});

    await refunds(guard(), "Reworded.").guard.setup();
    assert.deepEqual(await binding(), applied);
    const { refund, sent } = refunds(guard({ key: memberKey }));
    await Promise.all([refund({ cents: 1 }), approve()]);
    assert.deepEqual(sent, [1]);
    await apply();
    assert.equal((await binding()).skill.version, isFresh ? 1 : 2);
  });
}
