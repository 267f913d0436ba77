import { json } from "node:stream/consumers";
import { after, type TestContext } from "node:test";
import { type Run, Runner, type RunnerOptions } from "countersign";
import { listen } from "./http.js";
import { start, until } from "./process.js";
import { startServer } from "./server.js";

/** A model that proposes the call which the user's message spells out, and then replies. */
async function startModel() {
  const model = { reply: "Done.", request: {} };
  const listening = await listen(async (request, response) => {
    const body = (await json(request)) as {
      messages: { role: string; content: unknown }[];
    };
    model.request = body;
    const { role, content } = body.messages.at(-1)!;
    // An output schema is told on later lines.
    const [line] = String(content).split("\n");
    const proposal = () => ({
      id: crypto.randomUUID(),
      type: "function",
      function: JSON.parse(line),
    });
    const message =
      role === "user" && line.startsWith("{")
        ? { role: "assistant", tool_calls: [proposal()] }
        : { role: "assistant", content: model.reply };
    const usage = { prompt_tokens: 10, completion_tokens: 2 };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices: [{ message }], usage }));
  });
  return Object.assign(model, listening);
}

/** A server for one test file, on which each test opens a pool of its own. */
export async function startPools(...flags: string[]) {
  const [server, model] = await Promise.all([
    startServer(...flags),
    startModel(),
  ]);
  after(() => server.close().finally(model.close));
  const { admin, url } = server;
  await admin.profiles.save("default", {
    models: [
      { provider: "openai_chat", model: "scripted", base_url: model.url },
    ],
  });
  await admin.agents.create({
    name: "agent",
    instructions: "Obey.",
    model_routing_profile_key: "default",
  });
  let pools = 0;

  async function openPool(t: TestContext) {
    const pool = `pool-${++pools}`;
    const key = await admin.keys.create({
      principal: `service:${pool}`,
      roles: ["runner"],
      pools: [pool],
    });
    const logs: string[] = [];
    const log = (...parts: unknown[]) => logs.push(parts.join(" "));
    const source = `runner:${pool}`;

    const callOf = async (run: Run) =>
      (await admin.actionCalls.list({ run: run.id })).data[0];
    const ended = async (run: Run) => {
      await admin.runs.retrieve(run.id, { wait: 30, until: "ended" });
      return callOf(run);
    };
    const propose = (action: string, args: object = {}) =>
      admin.runs.create({
        deployment: pool,
        context: { shop: "north" },
        input: JSON.stringify({
          name: `tools__${action}`,
          arguments: JSON.stringify(args),
        }),
      });

    /** Binds the Skill once it is there. The action `held` needs approval. */
    async function bind() {
      const [skill] = await until(async () => {
        const { data } = await admin.skills.list({ source });
        return data.length ? data : undefined;
      });
      const rules = [
        { when: "action == 'held'", decision: "require_approval" as const },
        { when: "true", decision: "allow" as const },
      ];
      await admin.deployments.create({
        name: pool,
        agent: "agent",
        policy: { rules },
      });
      await admin.bindings.save(pool, "tools", {
        skill: { id: skill.id, source, version: skill.version },
        actions: Object.keys(skill.actions ?? {}),
      });
    }

    function serve(runner: Runner) {
      const served = runner.serve({ handleSignals: false });
      const settled = served.catch(() => undefined);
      const stop = () => (runner.stop(), served);
      t.after(() => (runner.stop(), settled));
      return { served, stop };
    }

    return {
      pool,
      source,
      key,
      logs,
      bind,
      serve,
      propose,
      callOf,
      ended,
      call: async (action: string, args?: object) =>
        ended(await propose(action, args)),
      runner: (options: Partial<RunnerOptions> = {}) =>
        new Runner({ pool, url, key: key.token!, log, ...options }),
      async deploy(runner: Runner) {
        const serving = serve(runner);
        await Promise.race([bind(), serving.served]);
        return serving;
      },
      async state() {
        return (await admin.runners.list()).data.find(
          (one) => one.pool === pool,
        );
      },
      program(name: string) {
        const program = start(
          [process.execPath, `test/programs/${name}.js`, pool],
          {
            COUNTERSIGN_URL: url,
            COUNTERSIGN_API_KEY: key.token,
          },
        );
        t.after(() => program.kill());
        return program;
      },
    };
  }

  return { server, admin, openPool, model };
}
