// Runs, and the timeline of one.

import { can, deploymentName, drives } from "./access.js";
import { all, find, get, path, post } from "./api.js";
import { decisionText } from "./approval.js";
import { callFold, failure } from "./calls.js";
import { artifactView } from "./conversation.js";
import { fill, h, keyed } from "./dom.js";
import { button, dialog, explain, submit } from "./forms.js";
import { Feed } from "./live.js";
import { markdown } from "./markdown.js";
import {
  back,
  badge,
  clip,
  count,
  empty,
  facts,
  heading,
  meta,
  paged,
  panel,
  row,
  tabs,
  toneOf,
  when,
  words,
} from "./parts.js";
import { refresh } from "./router.js";

/** @param {Api.Run} run */
const title = (run) => clip(run.input, 120) || "Direct calls";

/** @param {Api.Run} run */
const runRow = (run) =>
  row(
    path`/console/runs/${run.id}`,
    title(run),
    meta(
      deploymentName(run.deployment),
      run.requester,
      run.parent && words(run.origin),
      when(run.created_at),
    ),
    run.simulated && badge("simulated"),
    badge(run.status),
  );

/** @param {Visit} visit */
export async function runsPage({ query }) {
  /** @param {string} status */
  const filter = (status) =>
    new URLSearchParams(
      Object.entries({ status, deployment: query.get("deployment") ?? "" }).filter(([, value]) => value),
    );
  const [status, deployment] = [query.get("status") ?? "", query.get("deployment")];
  return h(
    "div.page",
    heading(
      "Runs",
      deployment ? `Of ${deployment}, newest first.` : "The work for each reply or task, newest first.",
    ),
    tabs(
      ["", "running", "waiting", "completed", "failed", "canceled"].map((each) => [
        words(each || "all"),
        `/console/runs?${filter(each)}`,
        each === status,
      ]),
    ),
    await paged(`/runs?${filter(status)}`, h("div.rows"), runRow, empty("pulse", "No Runs here")),
  );
}

/** An event's colour, headline and detail. @param {Api.Event} event @param {Api.ActionCall} [call] @returns {[Tone, Child, Child?]} */
function describe({ type, data }, call) {
  /** @param {string} id @param {string} label */
  const runLink = (id, label) => h("a", { href: path`/console/runs/${id}` }, label);
  switch (type) {
    case "message.created":
      return [
        "info",
        data.role === "user" ? "Message" : "The Agent wrote",
        h(
          "div.said",
          data.role === "user" ? h("p", data.text) : markdown(data.text),
          data.artifacts?.map(artifactView),
        ),
      ];
    case "run.queued":
      return ["plain", `Queued for ${data.requester}`];
    case "run.waiting":
      return ["warn", `Waiting for ${words(data.wake.condition).toLowerCase()}`];
    case "run.completed":
      return ["good", "Completed"];
    case "run.failed":
      return ["bad", "Failed", failure(data.error)];
    case "run.cancel_requested":
      return ["plain", `${data.principal} asked to cancel`];
    case "turn.completed":
      return [
        "plain",
        [`Turn ${data.turn} `, h("small", `${data.model} · ${count(data.usage.total_tokens, "token")}`)],
      ];
    case "turn.failed":
      return ["bad", `The model ${data.model} failed`, h("p.muted", data.message)];
    case "action_call.proposed":
      return ["info", "Proposed a call", call ? callFold(call) : h("code", `${data.binding}.${data.action}`)];
    case "action_call.started":
      return [
        "plain",
        [`Sent ${call?.action ?? "the call"}`, data.attempt > 1 && `, attempt ${data.attempt}`],
      ];
    case "action_call.ended":
      return [toneOf(data.status), `${call?.action ?? "The call"} ${data.status}`, failure(data.error)];
    case "approval.requested":
      return [
        "warn",
        h("a", { href: path`/console/approvals/${data.approval}` }, "Held for approval"),
        h("p.muted", explain(data.reason)),
      ];
    case "approval.decided":
      return [data.decision.decision === "approve" ? "good" : "bad", decisionText(data.decision)];
    case "session.tainted":
      return ["warn", "Untrusted content entered the Session"];
    case "child.reported":
      return [toneOf(data.status), runLink(data.child_run, `A child Run ${data.status}`)];
    case "task.started":
      return ["info", runLink(data.work_run, "Started a task")];
    default:
      return ["plain", [words(type), " ", typeof data.status === "string" && badge(data.status)]];
  }
}

/** @param {Api.Run} run */
function duration({ created_at, ended_at }) {
  if (!ended_at) return null;
  const seconds = (Date.parse(ended_at) - Date.parse(created_at)) / 1000;
  return seconds < 120 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`;
}

/** @param {Api.Run} run */
function cancel(run) {
  dialog(
    "Cancel this Run?",
    h("p", "Unsent calls and pending approvals end. What has been sent is not undone."),
    submit("Cancel the Run", "danger"),
    async () => {
      await post(path`/runs/${run.id}/cancel`);
      refresh();
    },
  );
}

/** @param {Visit} visit */
export async function runPage({ id, signal }) {
  /** @type {Api.Run} */
  const first = await get(path`/runs/${id}`);
  const feed = new Feed(first.session);
  /** @type {Api.Session | null} */
  const session = await find(path`/sessions/${first.session}`);
  if (session) await feed.load();
  const [head, children, timeline] = [h("div.stack"), h("div.stack"), h("ol.timeline")];
  const place = keyed(timeline);
  let drawn = -1;
  const draw = async () => {
    const events = feed.events.filter((event) => event.run === id && event.type !== "turn.closed");
    if (events.length === drawn) return;
    /** @type {[Api.ActionCall[], Api.Run[]]} */
    const [calls, offspring] = await Promise.all([
      can("list_action_calls") ? all(path`/action-calls?run=${id}`) : [],
      all(path`/runs?parent=${id}`),
    ]);
    drawn = events.length;
    const run = feed.runs.get(id) ?? first;
    fill(
      head,
      heading(
        title(run),
        meta(
          h("code", run.id),
          run.parent && h("a", { href: path`/console/runs/${run.parent}` }, "Parent Run"),
        ),
        run.simulated && badge("simulated"),
        badge(run.status),
        session && h("a.button.secondary", { href: path`/console/chat/${run.session}` }, "Conversation"),
        session &&
          !run.ended_at &&
          drives(session) &&
          can("cancel_run") &&
          button("Cancel Run", () => cancel(run), "secondary bad"),
      ),
      h(
        "div.panel",
        facts({
          Deployment: deploymentName(run.deployment),
          Requester: run.requester,
          Started: when(run.created_at),
          Took: duration(run),
          Turns: run.turns,
          Tokens: run.usage.total_tokens.toLocaleString("en"),
        }),
      ),
    );
    fill(children, offspring.length > 0 && [h("h2", "Child Runs"), h("div.rows", offspring.map(runRow))]);
    for (const event of events) {
      const call = calls.find((each) => each.id === event.data.action_call);
      place(event.seq, call?.status ?? "", () => {
        const [tone, headline, detail] = describe(event, call);
        const at = new Date(event.created_at);
        return h(
          `div.moment.${tone}`,
          h(
            "header",
            h("span", headline),
            h("time", { datetime: event.created_at, title: at.toLocaleString() }, at.toLocaleTimeString()),
          ),
          detail,
        );
      });
    }
  };
  await draw();
  if (session && !first.ended_at) feed.follow(signal, draw);
  return h("div.page", back("/console/runs", "Runs"), head, session && panel("Timeline", timeline), children);
}
