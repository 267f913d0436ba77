// One approval: what will be sent, why it was held and what led to it.

import { me } from "../core/access.js";
import { find, get, path } from "../core/api.js";
import { exact, fill, focus, h } from "../core/dom.js";
import { poll } from "../core/live.js";
import { approverFacts, heldBecause } from "./approvers.js";
import {
  agentWords,
  argumentsTable,
  callName,
  destination,
  requestDetail,
  serviceDefaults,
} from "../parts/calls.js";
import { decisionBar } from "./decide.js";
import { changesSince, evidence, summaryLine } from "./evidence.js";
import { button, explain } from "../parts/forms.js";
import { history } from "./history.js";
import { icon } from "../parts/icons.js";
import { deploymentLabel } from "../deployment/observe.js";
import { callOutcome, verdict } from "./outcome.js";
import { decisions, versions } from "./record.js";
import { back, badge, code, facts, heading, meta, notice, panel, when } from "../parts/parts.js";

/** @type {Record<string, string>} */
const TAINTS = {
  gateway: "It comes from an outside agent, and what that agent has read is unknown.",
  trigger: "Another service's webhook started this Session. Anyone may have written its payload.",
  attachment: "A file came with a message, and may have steered the Agent.",
  caller: "The outside agent says that it has read untrusted content, which may have steered it.",
};
// Only the server's wording of the reason tells these holds apart.
const REPEATS = /may already have been sent|outcome of .* is unknown|This would repeat it/;

/** @param {string | null | undefined} taintedBy @param {Api.ActionCall | null} [source] */
export function taint(taintedBy, source) {
  if (!taintedBy) return null;
  const cause = TAINTS[taintedBy] ?? [
    "The Agent read outside content",
    source && [" through ", h("code", callName(source))],
    ", which may have steered it.",
  ];
  return notice("warn", h("strong", "Untrusted content. "), cause);
}

/** Whether approving it could do something twice. @param {Api.Approval} approval */
export const mayRepeat = (approval) => approval.status === "pending" && REPEATS.test(approval.reason);

/** @param {Api.Approval} approval */
export function repeatWarning(approval) {
  if (!mayRepeat(approval)) return null;
  const earlier = approval.reason.match(/\((call_\w+)\)/)?.[1];
  const warning = notice(
    "bad",
    h("strong", "Approving may do this twice. "),
    heldBecause(approval),
    earlier && [" ", h("a", { href: path`/console/approvals/${earlier}` }, "See the earlier call")],
  );
  warning.classList.add("loud");
  return warning;
}

/** @param {Api.Approval} approval */
const cancellation = ({ canceled_because: why }) =>
  why && notice("warn", h("strong", "Canceled by a change to its deployment. "), explain({ message: why }));

/** @param {Api.Approval} approval */
const sending = (approval) => [
  summaryLine(approval),
  destination(approval),
  argumentsTable(approval),
  approval.request && requestDetail(approval.request),
  approval.request && serviceDefaults(approval.request),
];

/**
 * Redraws an approval as it changes. New arguments never slide in under a finger that is on its way to
 * Approve: the reviewer has to ask for them.
 * @param {HTMLElement} element @param {Api.Approval} shown
 * @param {(approval: Api.Approval, bar: Child) => Child} draw
 * @param {ReturnType<typeof callOutcome>} outcome Is told of each change.
 */
function tracking(element, shown, draw, outcome) {
  let newest = shown.version;
  /** @param {Api.Approval} next */
  const show = (next) => fill(element, draw((shown = next), decisionBar(next, update)));
  /** @param {Api.Approval} next */
  const reveal = (next) => {
    const table = /** @type {HTMLElement | null} */ (show(next).querySelector(".arguments"));
    table?.scrollIntoView({ block: "nearest" });
    focus(table);
  };
  /** @param {Api.Approval} next @param {Api.ActionCall} [call] */
  const update = (next, call) => {
    if (next.version <= newest) return;
    newest = next.version;
    outcome.follow(next, call);
    if (next.status !== "pending" || next.digest === shown.digest) return void show(next);
    const editor = next.decisions.findLast((each) => each.arguments)?.principal;
    const warning = notice(
      "warn",
      `${editor === me.principal ? "You have" : "Someone has"} edited the arguments. `,
      button("Show the new arguments", () => reveal(next), "link"),
    );
    fill(element, draw(shown, h("div.decide", { role: "alert" }, warning)));
  };
  show(shown);
  outcome.follow(shown);
  return update;
}

/** @param {Api.Approval} approval */
function sendingTitle({ status, reason }) {
  if (status === "pending") return "What will be sent";
  if (status === "approved") return "What was approved";
  // After a restore, a canceled or refused call may have been sent in the lost history.
  return status === "canceled" || REPEATS.test(reason) ? "What was held" : "What was not sent";
}

/** The approval as a card in a conversation. @param {Api.Approval} first @param {AbortSignal} signal */
export function approvalCard(first, signal) {
  const element = h("article.card", { "aria-label": `Approval of ${callName(first)}` });
  const outcome = callOutcome(signal);
  /** @param {Api.Approval} approval @param {Child} bar */
  const draw = (approval, bar) => [
    h(
      "header",
      icon("shield"),
      h("h2", h("a", { href: path`/console/approvals/${approval.id}` }, callName(approval))),
      badge(approval.effect),
      outcome.marks[0],
    ),
    cancellation(approval),
    changesSince(approval),
    repeatWarning(approval) ?? h("p", heldBecause(approval)),
    taint(approval.tainted_by),
    sending(approval),
    evidence(approval),
    agentWords(approval.agent_input),
    decisions(approval),
    outcome.element,
    bar,
  ];
  return { element, update: tracking(element, first, draw, outcome) };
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
  const [element, outcome] = [h("article.approval"), callOutcome(signal)];
  let status = first.status;
  /** @param {Api.Approval} approval @param {Child} bar */
  const draw = (approval, bar) => {
    const pending = (status = approval.status) === "pending";
    const [reads, edits] = [evidence(approval), versions(approval)];
    return [
      h(
        "div.page",
        back("/console/approvals", "Inbox"),
        heading(
          callName(approval),
          meta(deploymentLabel(approval.deployment), `for ${approval.requester}`, when(approval.created_at)),
          badge(approval.effect),
          outcome.marks[0],
        ),
        cancellation(approval),
        changesSince(approval),
        repeatWarning(approval),
        taint(approval.tainted_by, source),
        outcome.element,
        approval.decisions.length > 0 && panel("Decisions", decisions(approval)),
        panel(sendingTitle(approval), sending(approval)),
      ),
      // Drawn at the bottom, but the keyboard reaches it straight after what will be sent.
      bar ?? (first.status === "pending" && h("div.decide", verdict(approval, outcome.marks[1]))),
      h(
        "div.page",
        reads && panel("Evidence", reads),
        agentWords(approval.agent_input),
        panel(
          "Why it was held",
          h("p.lead", heldBecause(approval)),
          approval.rule && code(approval.rule.when),
          facts({
            ...approverFacts(approval),
            Expires: pending && when(approval.expires_at),
            Skill: approval.skill && `${approval.skill.id} v${approval.skill.version}`,
            Conversation: approval.conversation && h("code", exact(approval.conversation)),
          }),
        ),
        edits && panel("Every version", edits),
        panel("What led to it", steps),
      ),
    ];
  };
  const update = tracking(element, first, draw, outcome);
  addEventListener("decided", () => element.parentElement?.scrollTo(0, 0), { signal });
  poll(signal, async () => status === "pending" && update(await get(route)));
  return element;
}
