// One Run: what became of it, and its timeline.

import { can, drives } from "../core/access.js";
import { all, find, get, path, post } from "../core/api.js";
import { exact, fill, h, keyed } from "../core/dom.js";
import { stringify } from "../core/json.js";
import { Feed } from "../core/live.js";
import { refresh } from "../core/router.js";
import { deploymentLabel, observeBanner } from "../deployment/observe.js";
import { saveCase } from "../evaluation/cases.js";
import { agentWords, callName, settleLink } from "../parts/calls.js";
import { cost } from "../parts/cost.js";
import { isPaused, readDeployments } from "../parts/deployments.js";
import { button, dialog, explain, submit } from "../parts/forms.js";
import { dated } from "../parts/list.js";
import { isInDoubt, ofRun, outcomeBadge, outcomeNotice, waitingFor } from "../parts/outcome.js";
import {
  back,
  badge,
  code,
  count,
  facts,
  heading,
  lengthOfTime,
  meta,
  notice,
  panel,
} from "../parts/parts.js";
import { turnsPanel } from "../parts/turns.js";
import { wakeNotice } from "../parts/wake.js";
import { moment } from "./events.js";
import { ORIGINS, isOutside, runLink, runRow, runTitle } from "./row.js";
import { trialPanel } from "./trial.js";
import { undoButton, undoNotice, undoReport } from "./undo.js";

/** The `input` that the server writes where the agent gave none. */
const STAND_IN = /^Call `[^ ]+`(, `[^ ]+`)* for an outside agent\.$/;

/** @param {string} [run] @returns {Promise<Api.ActionCall[] | undefined>} */
const callsOf = async (run) =>
  run && can("list_action_calls") ? all(path`/action-calls?run=${run}`) : undefined;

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

/** @param {Api.Run} run */
const runFacts = (run) =>
  facts({
    Deployment: deploymentLabel(run.deployment),
    Requester: run.requester,
    Conversation: run.conversation && h("code", exact(run.conversation)),
    Executor: run.executor === "caller" && "Its caller",
    Started: dated(run.created_at),
    Took: run.ended_at && lengthOfTime((Date.parse(run.ended_at) - Date.parse(run.created_at)) / 1000),
    Now: run.wake && waitingFor(run.wake, run),
    "Wait ends": run.wake?.until && dated(run.wake.until),
    Turns: run.turns,
    Tokens: run.usage.total_tokens.toLocaleString("en"),
    Cost: cost(run.usage),
    "With no prices": !!run.usage.unpriced_tokens && count(run.usage.unpriced_tokens, "token"),
    "For the API": h("small.mono", run.id),
  });

/** A case is a whole conversation with an Agent, as it really went. @param {Api.Run} run @param {Api.Session} session */
const makesCase = (run, session) =>
  can("save_case") &&
  run.status === "completed" &&
  !session.gateway &&
  !session.conversation &&
  !session.simulated;

/** What went wrong comes before the timeline, however long that is. @param {Api.Run} run @param {Api.ActionCall[]} [calls] */
function warnings(run, calls) {
  const doubts = calls?.filter(isInDoubt) ?? [];
  const rest = ofRun(
    { ...run, wake: null },
    calls?.filter((call) => !isInDoubt(call)),
  );
  return [
    doubts.map((call) =>
      notice("warn", h("code", callName(call)), " may or may not have taken effect. ", settleLink(call)),
    ),
    ["warn", "bad"].includes(rest.tone) && outcomeNotice(rest),
    run.origin === "reconcile" && run.reply && notice("info", explain({ message: run.reply })),
  ];
}

/** @param {Visit} visit */
export async function runPage({ id, signal }) {
  /** @type {Api.Run} */
  const first = await get(path`/runs/${id}`);
  const feed = new Feed(first.session);
  /** @type {[Api.Session | null, Child]} */
  const [session, trial] = await Promise.all([find(path`/sessions/${first.session}`), trialPanel(first)]);
  if (session) await feed.load();
  const [head, children, timeline] = [h("div.stack"), h("div.stack"), h("ol.timeline")];
  const [place, warning] = [keyed(timeline), wakeNotice(signal)];
  let [drawn, mayChange] = [-1, true];

  const draw = async () => {
    const undos = [...feed.runs.values()].filter((each) => each.compensation?.run === id);
    const news = feed.events.filter(
      (event) => event.run === id || undos.some((undo) => undo.id === event.run),
    );
    if (news.length === drawn) return;
    const run = feed.runs.get(id) ?? first;
    const [calls, undone = [], /** @type {Api.Run[]} */ offspring] = await Promise.all([
      callsOf(id),
      callsOf(run.compensation?.run),
      all(path`/runs?parent=${id}`),
    ]);
    // No event tells of a pause, or of its end.
    if (drawn >= 0 && (isPaused(run.deployment) || calls?.some(({ status }) => status === "ready")))
      await readDeployments();
    drawn = news.length;
    mayChange = [run, ...undos].some((each) => !each.ended_at) || Boolean(calls?.some(isInDoubt));
    const outcome = ofRun(run, calls, offspring);
    warning.update(run);
    fill(
      head,
      heading(
        runTitle(run),
        meta(
          run.parent && runLink(run.parent, ORIGINS[run.origin ?? "request"] ?? "Parent Run"),
          run.compensation && runLink(run.compensation.run, "See the Run that it undoes"),
        ),
        run.simulated && badge("trial"),
        outcomeBadge(outcome),
        session && h("a.button.secondary", { href: path`/console/chat/${run.session}` }, "Conversation"),
        session && makesCase(run, session) && button("Save as a case", () => saveCase(session)),
        session &&
          drives(session) && [
            !run.ended_at && can("cancel_run") && button("Cancel Run", () => cancel(run), "secondary bad"),
            undoButton(run, calls ?? [], undos),
          ],
      ),
      observeBanner(run.deployment),
      warnings(run, calls),
      offspring.map(
        ({ id, troubles }) =>
          !!troubles?.unknown &&
          notice("warn", runLink(id, "A child Run"), " has a call whose outcome is unknown."),
      ),
      undos.map(undoNotice),
      warning.element,
      run.compensation && undoReport(run.compensation, undone),
      trial,
      h("div.panel", runFacts(run)),
      run.output !== undefined && panel("Output", code(stringify(run.output, 2))),
      isOutside(run) && !STAND_IN.test(run.input) && agentWords(run.input),
    );
    fill(children, offspring.length > 0 && [h("h2", "Child Runs"), h("div.rows", offspring.map(runRow))]);
    const known = new Map([...(calls ?? []), ...undone].map((call) => [call.id, call]));
    news
      .filter((event) => event.run === id)
      .forEach((event, index, events) => {
        const { seq, type, data } = event;
        const call = "action_call" in data ? known.get(String(data.action_call)) : undefined;
        const stamp = type.startsWith("run.") ? outcome.label : `${call?.status} ${call?.updated_at}`;
        place(seq, stamp, () =>
          moment(event, { run, outcome, offspring, feed, seq, call }, events[index - 1]),
        );
      });
  };
  await draw();
  if (session && mayChange) feed.follow(signal, draw);
  return h(
    "div.page",
    back("/console/runs", "Runs"),
    head,
    session && panel("Timeline", timeline),
    first.kind !== "direct" && can("list_run_turns") && turnsPanel(id),
    children,
  );
}
