// Shows an action call: its arguments, its request and its result.

import { exact, h } from "./dom.js";
import { explain } from "./forms.js";
import { stringify } from "./json.js";
import { badge, clip, code, fold, notice } from "./parts.js";

/** @param {{ binding: string, action: string }} call */
export const callName = (call) => `${call.binding}.${call.action}`;

/** Strings keep their quotes, so that "7" is not taken for 7. @param {unknown} value */
const valueText = (value) => (typeof value === "string" ? `"${value}"` : stringify(value, 2));

/** @param {Api.Call} call */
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

/** Every argument in full, with what a reviewer changed. @param {Api.Call} call */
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

/** @param {Api.HttpRequest} request */
export const requestLine = ({ method, url }) => h("div.request", h("b", method), h("span", exact(url)));

/** @param {Api.HttpRequest} request */
export function requestDetail({ method, url, headers, body, auth }) {
  const lines = [`${method} ${url}`, ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`)];
  return fold(
    "The exact request",
    code([...lines, ...(body ? ["", body] : [])].join("\n")),
    auth &&
      h("small", "The credential in the slot ", h("code", auth.credential), " is added when it is sent."),
  );
}

/** @param {Api.Failure | null} error */
export const failure = (error) =>
  error &&
  notice(
    error.code === "outcome_unknown" ? "warn" : "bad",
    explain(error.message),
    " ",
    h("code", error.code),
  );

/** One line, which opens to the arguments and the result. @param {Api.ActionCall} call */
export function callFold(call) {
  const element = fold(
    [
      h("code.name", callName(call)),
      h("span.line", argumentsLine(call)),
      call.simulated && badge("simulated"),
      badge(call.status),
    ],
    call.request && requestLine(call.request),
    argumentsTable(call),
    failure(call.error),
    call.warning && notice("warn", call.warning),
    call.output != null && [h("small", "Result"), code(call.output)],
  );
  element.className = "call";
  return element;
}
