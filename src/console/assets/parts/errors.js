// The API's errors in a person's words, with the way out. The server writes them for programmers.

import { deploymentName } from "../core/access.js";
import { h } from "../core/dom.js";

const ASK = "whoever runs this server";

/** In place of the server's message, where that has no cause that a person could use. @type {Record<string, string>} */
const INSTEAD = {
  "validation.version_conflict":
    "Someone changed this meanwhile, so nothing was done. Look at it as it is now, then try again.",
  "validation.idempotency_conflict": "This was already sent in another form. Reload the page to see it.",
  "validation.method_not_allowed": "The server has changed since this page was loaded. Reload the page.",
  "auth.disabled_tenancy": `This tenant is disabled. Ask ${ASK}.`,
  "review.required": "Read the changes, and tick that you have reviewed them.",
  "rate.limited": "The server has too much to do. Wait a moment, then try again.",
  "runtime.internal": `Something went wrong in the server. Try again, and if it lasts, tell ${ASK}.`,
  "runtime.unavailable": "The server is busy, or cannot reach its database. Try again in a moment.",
  "capability.unavailable": `This server does not offer that. Ask ${ASK}.`,
  "clawhub.locally_modified":
    "Its stored files are not those that were installed. Uninstall it, then install it again.",
  "clawhub.canceled": "The server had to stop before ClawHub answered. Try again.",
};

/** After the server's cause. @type {Record<string, string>} */
const WAY_OUT = {
  "auth.forbidden": "If you need to do this, ask an admin.",
  "policy.refused": "Only a change to the policy would allow it.",
  "clawhub.unavailable": "Try again later.",
  "source.unavailable": "Check its address and credential, then try again.",
};

/** Whole messages that one code does not tell apart. @type {[RegExp, string][]} */
const KNOWN = [
  [/`x-csrf-token`/, "You have signed in again in another tab. Reload this page, then try again."],
  [
    /^This key is unknown/,
    "This key is not known here. Check that you copied all of it, or ask an admin for one.",
  ],
  [/^There is no such route/, INSTEAD["validation.method_not_allowed"]],
  [
    /^The binding is draining/,
    "The binding is waiting to be upgraded. Wait for that, or cancel the upgrade.",
  ],
  [
    /^These calls on the old version/,
    "Calls on the old version must finish first. Wait, or choose to drain.",
  ],
  [/^The request is in the phase/, "The binding must be upgraded first. Review its upgrade."],
  [
    /^The files are no longer those/,
    "Its files have changed since you opened it. Reload the page, and read them again.",
  ],
];

/** Remedies that only a program could follow, in order. @type {[RegExp, string][]} */
const REWORDED = [
  [/Start (again )?with POST \S+authorize/g, "Press Authorize, and sign in there"],
  [/, or send `dismiss`: true/g, ", or dismiss the request"],
  [/Raise `monthly_(tokens|usd)` with PUT [^\s,]+/g, "Ask an admin to raise it"],
  [/, or (send|change that \w+ with) [^.]*\./g, "."],
  [/,? with (GET|POST|PUT|DELETE) \/v1\/\S*[^\s.,]/g, ""],
  [/(?<=\. )(Send `|GET \/v1|`countersign ).*?\.( |$)/g, ""],
  [/Read it again( and retry)?\./g, "Reload the page to see how it stands."],
  [/ `[a-z]+_[0-9a-f]+` that this key can see\./g, " at this address that you may see."],
  [/ that this key can see\./g, " that you may see."],
  [/^The `name` /g, "The name "],
];

const ID = /`?\b([a-z]+)_[0-9a-f]{32}\b`?/g;
const INSTANT = /`?(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z| UTC|[+-]\d\d:\d\d))`?/g;
const STATE = /(?<=\b(?:is|be|or) )`([a-z]+(?:_[a-z]+)+)`/g;

/** Only our own ids are replaced: a service's error may name one of its own. @type {Record<string, string>} */
const NOUNS = {
  run: "a Run",
  sess: "a conversation",
  call: "a call",
  apr: "an approval",
  sap: "a standing approval",
  req: "a request",
  art: "a file",
  key: "a key",
  agent: "an Agent",
  team: "a Team",
  dep: "a deployment",
  sched: "a schedule",
  trg: "a trigger",
  skp: "a proposal",
  eval: "an evaluation",
  sks: "a Skill source",
};

/** @param {{ type?: string | null, message: string }} error */
function reword({ type, message }) {
  const whole = KNOWN.find(([pattern]) => pattern.test(message))?.[1] ?? INSTEAD[type ?? ""];
  if (whole) return whole;
  const cause = REWORDED.reduce((text, [from, to]) => text.replace(from, to), message)
    .replace(ID, (id, kind) => deploymentName(id.replaceAll("`", "")) ?? NOUNS[kind] ?? id)
    .replace(INSTANT, (_, at) => new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }))
    .replace(STATE, (quoted, word) =>
      type === "validation.state_conflict" ? `“${word.replaceAll("_", " ")}”` : quoted,
    );
  return [cause.trim(), WAY_OUT[type ?? ""]].filter(Boolean).join(" ");
}

/** An error, thrown or from a record, is reworded. Text is left as it is. Backticks mark names in both.
 * @param {unknown} error */
export function explain(error) {
  const isError = error instanceof Object && "message" in error;
  const text = isError ? reword(/** @type {Error} */ (error)) : String(error);
  return text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
}
