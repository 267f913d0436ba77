// One approval: what will be sent, why it was held and what led to it.

import { can, deploymentName } from "./access.js";
import { all, find, get, path } from "./api.js";
import { argumentsTable, callFold, callName, failure, requestDetail, requestLine } from "./calls.js";
import { decisionBar, votes } from "./decide.js";
import { fill, h } from "./dom.js";
import { button, explain } from "./forms.js";
import { icon } from "./icons.js";
import { poll } from "./live.js";
import { back, badge, clip, code, facts, heading, meta, notice, panel, when, words } from "./parts.js";

const VERBS = /** @type {Record<string, string>} */ ({
  approve: "approved",
  reject: "rejected",
  request_changes: "requested changes",
});
const MESSAGES_SHOWN = 6;

/** @param {Api.Decision} decision */
export const decisionText = (decision) => [
  h("strong", decision.principal),
  ` ${decision.arguments ? "edited and " : ""}${VERBS[decision.decision] ?? decision.decision}`,
  decision.lapsed && " (no longer counts)",
  decision.reason && [": ", h("q", decision.reason)],
];

/** @param {string | null} taintedBy @param {Api.ActionCall | null} [source] */
export function taint(taintedBy, source) {
  if (!taintedBy) return null;
  const cause =
    taintedBy === "gateway"
      ? "It comes from an outside agent, and what that agent has read is unknown."
      : [
          "The Agent read outside content",
          source && [" through ", h("code", callName(source))],
          ", which may have steered it.",
        ];
  return notice("warn", h("strong", "Untrusted content. "), cause);
}

/** @param {Api.Approval} approval */
const decisions = (approval) =>
  approval.decisions.map((each) => h("p", decisionText(each), " ", h("small", when(each.created_at))));

/** @param {Api.Approval} approval */
const sending = (approval) => [
  approval.request && requestLine(approval.request),
  argumentsTable(approval),
  approval.request && requestDetail(approval.request),
];

/**
 * Redraws an approval as it changes. New arguments never slide in under a finger that is on its way to
 * Approve: the reviewer has to ask for them.
 * @param {HTMLElement} element @param {Api.Approval} shown
 * @param {(approval: Api.Approval, bar: Child) => Child} draw
 */
function tracking(element, shown, draw) {
  let newest = shown.version;
  /** @param {Api.Approval} next */
  const show = (next) => {
    [shown, newest] = [next, Math.max(newest, next.version)];
    fill(element, draw(next, decisionBar(next, show)));
  };
  show(shown);
  return (/** @type {Api.Approval} */ next) => {
    if (next.version <= newest) return;
    if (next.status !== "pending" || next.digest === shown.digest) return show(next);
    newest = next.version;
    fill(
      element,
      draw(
        shown,
        h(
          "div.decide",
          notice(
            "warn",
            "Someone has edited the arguments. ",
            button("Show the new arguments", () => show(next), "link"),
          ),
        ),
      ),
    );
  };
}

/** The approval as a card in a conversation. @param {Api.Approval} first */
export function approvalCard(first) {
  const element = h("article.card", { "aria-label": `Approval of ${callName(first)}` });
  const update = tracking(element, first, (approval, bar) => [
    h(
      "header",
      icon("shield"),
      h("h2", h("a", { href: path`/console/approvals/${approval.id}` }, callName(approval))),
      badge(approval.effect),
      badge(approval.status),
    ),
    h("p", explain(approval.reason)),
    taint(approval.tainted_by),
    sending(approval),
    decisions(approval),
    bar,
  ]);
  return { element, update };
}

/** The messages and calls that came before it, in order. @param {Api.Approval} approval */
async function history(approval) {
  const [messages, calls] = await Promise.all([
    can("get_session_changes") ? all(path`/sessions/${approval.session}/messages`) : [],
    can("list_action_calls") ? all(path`/action-calls?run=${approval.run}`) : [],
  ]);
  const before = (/** @type {{ created_at: string }} */ each) =>
    Date.parse(each.created_at) <= Date.parse(approval.created_at);
  const steps = [
    ...messages.filter(before).slice(-MESSAGES_SHOWN),
    ...calls.filter((call) => before(call) && call.id !== approval.action_call),
  ];
  steps.sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
  return steps.map((step) =>
    "text" in step
      ? h("div.said", h("small", step.role === "user" ? "User" : "Agent"), h("p", clip(step.text, 1200)))
      : callFold(step),
  );
}

/** @param {string} id @param {AbortSignal} signal */
export async function approvalDetail(id, signal) {
  const route = path`/action-approvals/${id}`;
  /** @type {Api.Approval} */
  const first = await get(route);
  const [steps, source] = await Promise.all([
    history(first).catch((error) => notice("warn", "The conversation could not be read. ", explain(error))),
    first.tainted_by?.startsWith("call_") ? find(path`/action-calls/${first.tainted_by}`) : null,
  ]);
  const [element, outcome] = [h("article.approval"), h("div.stack")];
  let [status, settled] = [first.status, false];
  const readOutcome = async () => {
    if (status !== "approved" || settled) return;
    /** @type {Api.ActionCall | null} */
    const call = await find(path`/action-calls/${first.action_call}`);
    settled = !call || !["ready", "running"].includes(call.status);
    if (call)
      fill(
        outcome,
        failure(call.error) ??
          notice(
            settled ? "good" : "info",
            settled ? `The call was sent. ${words(call.status)}.` : "The call is being sent.",
          ),
      );
  };
  const update = tracking(element, first, (approval, bar) => {
    const pending = (status = approval.status) === "pending";
    readOutcome().catch(() => {});
    return [
      h(
        "div.page",
        back("/console/approvals", "Approvals"),
        heading(
          callName(approval),
          meta(deploymentName(approval.deployment), `for ${approval.requester}`, when(approval.created_at)),
          badge(approval.effect),
          badge(approval.status),
        ),
        taint(approval.tainted_by, source),
        approval.decisions.length > 0 && panel("Decisions", decisions(approval), outcome),
        panel(
          pending ? "What will be sent" : status === "approved" ? "What was approved" : "What was not sent",
          sending(approval),
        ),
        panel(
          "Why it was held",
          h("p.lead", explain(approval.reason)),
          approval.rule && code(approval.rule.when),
          facts({
            "Who decides":
              (approval.approvers.join(", ") || "Any approver") +
              (approval.exclude_requester ? ", but not the requester" : ""),
            Approvals: `${votes(approval).length} of ${approval.quorum}`,
            Expires: pending && when(approval.expires_at),
            Skill: approval.skill && `${approval.skill.id} v${approval.skill.version}`,
          }),
        ),
        panel(
          "What led to it",
          first.tainted_by === "gateway" &&
            h("p.muted", "The outside agent's conversation is not kept here."),
          steps,
          meta(
            can("list_runs") && h("a", { href: path`/console/runs/${approval.run}` }, "Run timeline"),
            can("get_session_changes") &&
              h("a", { href: path`/console/chat/${approval.session}` }, "Whole conversation"),
          ),
        ),
      ),
      bar ??
        (first.status === "pending" &&
          h("div.decide", h("a.button.secondary", { href: "/console/approvals" }, "Back to the inbox"))),
    ];
  });
  addEventListener("decided", () => element.parentElement?.scrollTo(0, 0), { signal });
  poll(signal, async () => (status === "pending" ? update(await get(route)) : readOutcome()));
  return element;
}
