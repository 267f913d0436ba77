// How each type of event reads in a Run's timeline.

import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { approverNames } from "../approval/approvers.js";
import { decisionText } from "../approval/record.js";
import { callName, failure, settlementText, wholeCallFold } from "../parts/calls.js";
import { costAndTokens } from "../parts/cost.js";
import { files } from "../parts/files.js";
import { explain } from "../parts/forms.js";
import { dated } from "../parts/list.js";
import { markdown } from "../parts/markdown.js";
import { ofApproval, ofCall, ofRun, ofUndo, outcomeBadge, waitingFor } from "../parts/outcome.js";
import { code, fold } from "../parts/parts.js";
import { runLink } from "./row.js";

/** @import { Outcome } from "../parts/outcome.js" */

/**
 * @typedef {object} Scene
 * @property {Api.Run} run
 * @property {Outcome} outcome The Run's.
 * @property {Api.Run[]} offspring
 * @property {import("../core/live.js").Feed} feed
 * @property {number} seq The event's.
 * @property {Api.ActionCall} [call] The one that the event is about, as it is now.
 */

/** A colour, a headline and any detail. @typedef {[Tone, Child, Child?]} Moment */

/** @param {Scene} scene */
const named = ({ call }) => call?.action ?? "the call";
/** @param {Child} text */
const aside = (text) => text && h("p.muted", text);
/** @param {string} id @param {string} label */
const approvalLink = (id, label) => h("a", { href: path`/console/approvals/${id}` }, label);
/** @param {Child} subject @param {Outcome} outcome @returns {Moment} */
const became = (subject, outcome) => [
  outcome.tone,
  [subject, " ", outcomeBadge(outcome)],
  outcome.error && failure(outcome.error, undefined, outcome.tone),
];
/** @param {string} id @param {Api.RunStatus} status @param {Scene} scene */
const ofChild = (id, status, { offspring }) =>
  ofRun({ ...offspring.find((each) => each.id === id), status, wake: null });

/** @param {string} thing @param {Api.RequestStatus} status @param {Scene} scene @returns {Moment} */
function card(thing, status, { run }) {
  if (status !== "pending") return ["plain", `The request for ${thing} was ${status}`];
  return ["warn", h("a", { href: path`/console/chat/${run.session}` }, `Asked for ${thing}`)];
}

/** One approval is asked for again when its terms get stricter, and one call may have several.
 * @param {{ approval: string, action_call: string }} request @param {Scene} scene */
function holdTitle({ approval, action_call }, { feed, seq }) {
  const earlier = feed.events
    .filter((each) => each.type === "approval.requested")
    .filter((each) => each.seq < seq);
  if (earlier.some(({ data }) => data.approval === approval)) return "Its approval got stricter terms";
  return earlier.some(({ data }) => data.action_call === action_call) ? "Held again" : "Held for approval";
}

/** @type {{ [E in Api.EventData as E["type"]]: (data: E["data"], scene: Scene) => Moment }} */
export const MOMENTS = {
  "session.opened": ({ owner }) => ["plain", `${owner} opened the conversation`],
  "session.tainted": () => ["warn", "Untrusted content entered the Session"],
  "session.summarised": ({ summary }) => [
    "plain",
    "Earlier messages were summarised, to fit the model",
    fold("The summary", h("p", summary)),
  ],
  "message.created": ({ role, text, artifacts, interim }, { run }) => {
    const isTyped = !interim && run.output !== undefined;
    const body = role === "user" ? text && h("p", text) : isTyped ? code(text) : markdown(text);
    const said = h("div.said", body, files(artifacts));
    // The server writes these for programs. The page says the same in a person's words.
    if (run.compensation || run.origin === "reconcile")
      return ["plain", role === "user" ? "Asked" : "Reported", fold("As it was recorded", said)];
    return [
      "info",
      role === "user" ? "Message" : run.kind === "direct" ? "Summary" : "The Agent wrote",
      said,
    ];
  },

  "run.queued": ({ requester }) => ["plain", `Queued for ${requester}`],
  "run.started": ({ agent_version }) => [
    "plain",
    ["Started ", agent_version > 0 && h("small", `Agent version ${agent_version}`)],
  ],
  "run.waiting": ({ wake }, { run }) => ["warn", waitingFor(wake, run)],
  "run.resumed": () => ["plain", "Carried on"],
  "run.cancel_requested": ({ principal }) => ["plain", `${principal} asked to cancel`],
  "run.completed": (_, { outcome }) => became("Ended", outcome),
  "run.failed": ({ error }, { run, outcome }) =>
    became("Stopped", { ...outcome, error: run.compensation ? null : error }),
  "run.canceled": (_, { outcome }) => became("Stopped on request", outcome),
  "run.collected": () => ["plain", "The outside agent collected the result"],

  "turn.completed": ({ turn, model, usage }) => [
    "plain",
    [`Turn ${turn} `, h("small", `${model} · ${costAndTokens(usage)}`)],
  ],
  "reply.rejected": ({ message }) => ["warn", "The answer did not fit its schema", aside(explain(message))],
  "turn.closed": ({ turn }) => ["plain", `Turn ${turn} has all its results`],
  "turn.failed": ({ model, message, retry_at }) => [
    "bad",
    `The model ${model} failed`,
    aside([explain({ message }), retry_at && [" Next try: ", dated(retry_at), "."]]),
  ],

  "action_call.proposed": (data, { call }) => [
    "info",
    call?.verifies ? "Read its evidence again" : "Proposed a call",
    call ? wholeCallFold(call) : h("code", callName(data)),
  ],
  "action_call.parked": ({ wake }, scene) => {
    const { pool, executor } = scene.call ?? {};
    if (wake.condition !== "runner" || !pool)
      return ["plain", `${waitingFor(wake, {})}, for ${named(scene)}`];
    return [
      "plain",
      [`Offered ${named(scene)} to `, executor === "caller" ? "its caller" : ["the pool ", h("code", pool)]],
    ];
  },
  "action_call.requeued": ({ reason }, scene) => [
    "plain",
    `Queued ${named(scene)} again`,
    aside(explain({ message: reason })),
  ],
  "action_call.started": ({ attempt }, scene) => {
    const { pool, executor } = scene.call ?? {};
    const verb = !pool ? "Sent" : executor === "caller" ? "Its caller claimed" : "A Runner claimed";
    return ["plain", [`${verb} ${named(scene)}`, attempt > 1 && `, attempt ${attempt}`]];
  },
  "action_call.ended": (data, { call }) =>
    became(call?.action ?? "The call", ofCall({ effect: call?.effect, simulated: call?.simulated, ...data })),
  "action_call.settled": ({ settlement }) => ["info", settlementText(settlement)],
  "action_call.compensation": (data, { call }) =>
    became(call ? callName(call) : "An earlier call", ofUndo(data)),

  "approval.requested": (data, scene) => [
    "warn",
    approvalLink(data.approval, holdTitle(data, scene)),
    aside(explain(data.reason)),
  ],
  "approval.reminded": () => ["plain", "Reminded the approvers"],
  "approval.escalated": ({ approvers }) => [
    "warn",
    `Escalated to ${approverNames(approvers, "conjunction")}`,
  ],
  "approval.decided": ({ decision }) => [
    decision.decision === "reject" ? "bad" : "info",
    decisionText(decision),
  ],
  "approval.closed": ({ approval, status }, { feed }) => {
    const [tone, headline] = became("The approval closed", ofApproval({ status }));
    const why = feed.approvals.get(approval)?.canceled_because;
    return [tone, headline, why && aside(explain(why))];
  },
  "approval.relayed": ({ approval, status }) =>
    became(approvalLink(approval, "A child Run's approval"), ofApproval({ status })),

  "child.reported": ({ child_run, status }, scene) => {
    const isRead = scene.offspring.some((each) => each.id === child_run && each.origin === "reconcile");
    const link = runLink(child_run, isRead ? "A read looked for the outcome" : "A child Run reported");
    return became(link, ofChild(child_run, status, scene));
  },
  "task.started": ({ work_run }) => ["info", runLink(work_run, "Started a task")],
  "task.ended": ({ work_run, status }, scene) =>
    became(runLink(work_run, "A task ended"), ofChild(work_run, status, scene)),
  "schedule.changed": ({ status, next_at }) => [
    "plain",
    {
      active: "A schedule is set",
      completed: "A schedule ran for the last time",
      canceled: "A schedule was canceled",
    }[status],
    next_at && aside(["Next: ", dated(next_at)]),
  ],
  "credential_request.changed": ({ status }, scene) => card("a credential", status, scene),
  "setup_request.changed": ({ status, phase }, scene) =>
    card(phase === "binding_upgrade" ? "a binding's upgrade" : "a Skill's setup", status, scene),
};

/** A server that is newer than this page may have more types. @returns {Moment} */
const unheardOf = () => ["plain", "Something happened that this page cannot show. Reload it."];

/** @param {Api.Event} event @param {Scene} scene @param {Api.Event} [before] */
export function moment({ type, data, created_at }, scene, before) {
  const [tone, headline, detail] = (MOMENTS[type] ?? unheardOf)(/** @type {never} */ (data), scene);
  const at = new Date(created_at);
  const isSameDay = before && new Date(before.created_at).toDateString() === at.toDateString();
  const time = at.toLocaleString([], { dateStyle: isSameDay ? undefined : "medium", timeStyle: "medium" });
  return h(
    `div.moment.${tone}`,
    h("header", h("span", headline), h("time", { datetime: created_at }, time)),
    detail,
  );
}
