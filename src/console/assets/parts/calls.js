// Shows an action call: its arguments, its request and its result.

import { path } from "../core/api.js";
import { exact, h } from "../core/dom.js";
import { stringify } from "../core/json.js";
import { fileLink, files } from "./files.js";
import { explain } from "./forms.js";
import { icon } from "./icons.js";
import { isInDoubt, ofCall, outcomeBadge } from "./outcome.js";
import { badge, clip, code, facts, fold, notice, when } from "./parts.js";

const STOPPED = ["denied", "failed", "canceled", "rejected", "changes_requested", "expired"];

/** @param {{ binding: string, action: string }} call */
export const callName = (call) => `${call.binding}.${call.action}`;

/** Strings keep their quotes, so that "7" is not taken for 7. @param {unknown} value */
const valueText = (value) => (typeof value === "string" ? `"${value}"` : stringify(value, 2));

/** @param {{ arguments: Fields }} call */
export function argumentsLine(call) {
  return exact(
    clip(
      Object.entries(call.arguments)
        .map(([name, value]) => `${name}: ${stringify(value)}`)
        .join(", "),
      160,
    ),
  );
}

/** Every argument in full, with what a reviewer changed. @param {{ arguments: Fields, original_arguments?: Fields | null }} call */
export function argumentsTable({ arguments: now, original_arguments: before }) {
  const [present, earlier] = [new Map(Object.entries(now)), new Map(Object.entries(before ?? now))];
  const names = [...new Set([...present.keys(), ...earlier.keys()])];
  if (!names.length) return h("p.muted", "No arguments.");
  return h(
    "dl.arguments",
    names.map((name) => {
      const [is, was] = [present, earlier].map((values) => values.has(name) && valueText(values.get(name)));
      return h(
        "div",
        h("dt", exact(name)),
        h("dd", was && was !== is && h("del", exact(was)), is && h(was === is ? "span" : "ins", exact(is))),
      );
    }),
  );
}

/** @param {string} pool */
export const poolLine = (pool, verb = "Executed by") =>
  h("p.pool", icon("server"), h("span", `${verb} a Runner of the pool `, h("code.name", pool)));

/** Where a call goes. @param {Api.ActionCall | Api.Approval} call */
export function destination(call) {
  const { request, pool, status } = call;
  if (request) return h("div.request", h("b", request.method), h("span", exact(request.url)));
  const isUnsent = STOPPED.includes(status) && !("claims" in call && call.claims?.length);
  const verb = isUnsent ? "Meant for" : "Executed by";
  if (pool && call.executor === "caller")
    return h("p.pool", icon("server"), `${verb} the outside agent itself`);
  return pool && poolLine(pool, verb);
}

/** @param {Api.HttpUpload} upload */
const uploadDetail = ({ multipart, fields, files: sent }) =>
  h(
    "div.field",
    h("small", multipart ? "Uploaded as a form:" : "This file is the whole body:"),
    h(
      "dl.upload",
      fields.map(({ name, value }) => h("div", h("dt", exact(name)), h("dd", exact(value)))),
      sent.map(({ name, value }) =>
        h("div", h("dt", exact(name)), h("dd", h("span", "File ", fileLink(value)))),
      ),
    ),
  );

/** @param {Api.HttpRequest} request */
export function requestDetail({ method, url, headers, body, upload, auth }) {
  const lines = [`${method} ${url}`, ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`)];
  return [
    upload && uploadDetail(upload),
    fold(
      "The exact request",
      code([...lines, ...(body ? ["", body] : [])].join("\n")),
      upload && h("small", "Its body is the upload above."),
      auth &&
        h("small", "The credential in the slot ", h("code", auth.credential), " is added when it is sent."),
    ),
  ];
}

/** What the service says that it assumes where the request is silent. @param {Api.HttpRequest} request */
export function serviceDefaults(request) {
  const defaults = Object.entries(request.service_defaults ?? {});
  if (!defaults.length) return null;
  return h(
    "div.field",
    h("small", "Not sent. The service says that it applies these defaults itself:"),
    h(
      "dl.defaults",
      defaults.map(([name, value]) => h("div", h("dt", exact(name)), h("dd", exact(valueText(value))))),
    ),
  );
}

/** @param {Api.Failure | null | undefined} error @param {string} [lead] @param {Tone} [tone] */
export const failure = (error, lead, tone = error?.code === "outcome_unknown" ? "warn" : "bad") =>
  error && notice(tone, lead && h("strong", lead), explain(error));

/** @param {Api.ActionCall} call */
export const settleLink = (call) =>
  isInDoubt(call) &&
  h("a", { href: path`/console/approvals/${call.id}` }, "See what was sent, and settle it");

/** @param {Api.Settlement} settlement */
export const settlementText = ({ principal, outcome, reason }) => [
  h("strong", principal),
  ` settled it as ${outcome === "applied" ? "applied" : "not applied"}`,
  reason && [": ", h("q", principal === "system:reconcile" ? explain({ message: reason }) : reason)],
];

/** @param {Api.Settlement | null | undefined} settlement */
export const settlementNotice = (settlement) =>
  settlement && notice("info", settlementText(settlement), " ", h("small", when(settlement.created_at)));

/** @type {Record<Api.PolicyDecision, [string, Tone]>} */
const RULINGS = { allow: ["allowed", "plain"], require_approval: ["held", "warn"], deny: ["denied", "bad"] };

/** @param {Api.Observed | null | undefined} observed */
export function observedNotice(observed) {
  if (!observed) return null;
  const [ruling, tone] = RULINGS[observed.decision];
  return notice(tone, h("strong", `Only observed. It would have been ${ruling}. `), explain(observed.reason));
}

/** @param {Api.Observed | null | undefined} observed */
function observedBadge(observed) {
  if (!observed || observed.decision === "allow") return null;
  const [ruling, tone] = RULINGS[observed.decision];
  return badge(`would_be_${ruling}`, tone);
}

/** Nobody has checked these, and they may have been steered. @param {string | null | undefined} text */
export const agentWords = (text) =>
  text &&
  h(
    "section.panel.unverified",
    h("div.actions", h("h2", "The agent's own words"), badge("unverified", "warn")),
    h("div.said", h("p", text)),
    h("small", "The outside agent wrote this, and nothing has checked it. Go by the arguments."),
  );

/** @param {Api.ActionCall} call */
export const runnerFacts = ({ scripts, claims = [] }) =>
  facts({
    Scripts: scripts && [`${scripts.id} v${scripts.version} `, h("small", scripts.source)],
    "Claimed by":
      claims.length > 0 &&
      claims.map(({ runner, principal, claimed_at }) =>
        h("div", h("code", runner), " ", h("small", `${principal} · `, when(claimed_at))),
      ),
  });

/** Marks a read that the server made, and not the model. @param {Api.ActionCall | null | undefined} call */
export const checkBadge = (call) => call?.verifies && badge("check_before_sending", "info");

/** One line, which opens to the arguments and the result. @param {Api.ActionCall} call */
export function callFold(call) {
  const element = fold(
    [
      h("code.name", callName(call)),
      h("span.line", argumentsLine(call)),
      checkBadge(call),
      observedBadge(call.observed),
      outcomeBadge(ofCall(call)),
    ],
    destination(call),
    argumentsTable(call),
    runnerFacts(call),
    observedNotice(call.observed),
    failure(call.error),
    settleLink(call),
    settlementNotice(call.settlement),
    call.warning && notice("warn", call.warning),
    call.output != null && [h("small", "Result"), code(call.output)],
    files(call.images),
  );
  element.className = "call";
  return element;
}

/** The same, with all that was sent. @param {Api.ActionCall} call */
export function wholeCallFold(call) {
  const element = callFold(call);
  const detail = call.request
    ? [requestDetail(call.request), serviceDefaults(call.request)]
    : call.pool && facts({ "Idempotency key": h("code", call.id) });
  element.lastElementChild?.append(h("div.stack", detail));
  return element;
}
