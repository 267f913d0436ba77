// Small pieces that every page shows.

import { page, path } from "../core/api.js";
import { exact, fill, h } from "../core/dom.js";
import { stringify } from "../core/json.js";
import { button, explain } from "./forms.js";
import { icon } from "./icons.js";

/** @import { Icon } from "./icons.js" */

const TONES = Object.entries({
  good: "approved succeeded completed verified satisfied submitted allow active passed improved installed",
  warn: "pending waiting waiting_for_approval require_approval changes_requested write external paused no_benefit inconclusive needs_review outcome_unknown",
  bad: "rejected failed denied deny destructive authoring_failed verification_failed regressed not_satisfied not_applied runner_unavailable",
  info: "running queued ready authoring verifying submitting drafted compensating",
});

/** `changes_requested` as "Changes requested". @param {string} word */
export const words = (word) => word.charAt(0).toUpperCase() + word.slice(1).replace(/[_.]/g, " ");

/** @param {string} word */
export const toneOf = (word) =>
  /** @type {Tone} */ (TONES.find(([, all]) => all.split(" ").includes(word))?.[0] ?? "plain");

/** @param {string | null | undefined} word @param {Tone} [tone] */
export const badge = (word, tone) => word && h(`span.badge.${tone ?? toneOf(word)}`, words(word));

/** @param {number} amount @param {string} noun */
export const count = (amount, noun) => `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;

/** Roughly, as in "15 minutes" or "1.5 hours". @param {number} seconds */
export function lengthOfTime(seconds) {
  const units = Object.entries({ day: 86400, hour: 3600, minute: 60 });
  const [unit, size] = units.find(([, each]) => seconds >= each) ?? ["second", 1];
  return count(Math.round((10 * Math.max(seconds, 1)) / size) / 10, unit);
}

/** @param {string} text @param {number} most */
export const clip = (text, most) =>
  text.length > most ? `${text.slice(0, most).replace(/\p{Cs}$/u, "")}…` : text;

/** @param {string} at */
function relative(at) {
  const minutes = (Date.parse(at) - Date.now()) / 60000;
  const format = new Intl.RelativeTimeFormat("en");
  if (Math.abs(minutes) < 1) return minutes > 0.1 ? "in under a minute" : "just now";
  if (Math.abs(minutes) < 60) return format.format(Math.round(minutes), "minute");
  if (Math.abs(minutes) < 2880) return format.format(Math.round(minutes / 60), "hour");
  return format.format(Math.round(minutes / 1440), "day");
}

/** @param {string} at */
export const when = (at) =>
  h("time.relative", { datetime: at, title: new Date(at).toLocaleString() }, relative(at));

setInterval(() => {
  for (const time of document.querySelectorAll("time.relative"))
    time.textContent = relative(time.getAttribute("datetime") ?? "");
}, 30000);

/** Items with dots between them. @param {Child[]} items */
export const meta = (...items) =>
  h(
    "div.meta",
    items.filter(Boolean).map((item) => h("span", item)),
  );

/** @param {Child} title @param {Child} [about] @param {Child[]} actions */
export const heading = (title, about, ...actions) =>
  h("header.heading", h("div", h("h1", title), about && h("div.muted", about)), h("div.actions", actions));

/** @param {string} href @param {string} label */
export const back = (href, label) => h("a.back", { href }, icon("back"), label);

/** @param {Child} title @param {Child[]} children */
export const panel = (title, ...children) => h("section.panel", h("h2", title), children);

/** @param {Tone} tone @param {Child[]} children */
export const notice = (tone, ...children) =>
  h(
    `div.notice.${tone}`,
    icon(tone === "good" ? "check" : tone === "bad" || tone === "warn" ? "warning" : "info"),
    h("div", children),
  );

/** @param {Icon} picture @param {string} title @param {Child[]} children */
export const empty = (picture, title, ...children) =>
  h(
    "div.empty",
    icon(picture),
    h("h2", title),
    children.map((child) => child && h("p", child)),
  );

/** Labelled values. Those without a value are left out. @param {Record<string, Child>} entries */
export const facts = (entries) =>
  h(
    "dl.facts",
    Object.entries(entries).map(
      ([label, value]) => (value || value === 0) && h("div", h("dt", label), h("dd", value)),
    ),
  );

/** @param {unknown} value Text is shown as it is, and anything else as JSON. */
export const code = (value) =>
  h("pre", { tabindex: 0 }, exact(typeof value === "string" ? value : stringify(value, 2)));

/** @param {Child} summary @param {Child[]} children */
export const fold = (summary, ...children) => h("details", h("summary", summary), h("div.stack", children));

/** A fold whose content is made afresh each time it opens. @param {Child} summary @param {() => Child | Promise<Child>} load */
export function lazyFold(summary, load) {
  const content = h("div.stack");
  const element = h("details", h("summary", summary), content);
  element.ontoggle = async () => {
    if (!element.open) return;
    fill(content, h("p.muted", "Loading…"));
    try {
      fill(content, await load());
    } catch (error) {
      fill(content, notice("bad", explain(error)));
    }
  };
  return element;
}

/** @param {unknown} before @param {unknown} after */
export const beforeAndAfter = (before, after) =>
  h(
    "div.pair",
    h("div.before", h("small", "Before"), code(before)),
    h("div.after", h("small", "After"), code(after)),
  );

/** @param {[label: string, href: string, current: boolean][]} entries */
export const tabs = (entries) =>
  h(
    "nav.tabs",
    { "aria-label": "Filter" },
    entries.map(([label, href, current]) => h("a", { href, "aria-current": current && "true" }, label)),
  );

/** @param {string} href @param {Child} title @param {Child} detail @param {Child[]} aside */
export const row = (href, title, detail, ...aside) =>
  h("a.row", { href }, h("div", h("strong", title), detail), h("div.actions", aside));

/** @param {string} href @param {Child} title @param {Child} text @param {Child[]} foot */
export const tile = (href, title, text, ...foot) =>
  h("a.tile", { href }, h("h2", title), h("p.muted", text), meta(...foot));

/** @param {Api.SkillRef} skill */
export const skillRoute = (skill) =>
  path`/skills/${skill.id}?source=${skill.source}&version=${skill.version}`;

/** Searches here, for a list that the server does not search.
 * @template T @param {T[]} found @param {string} sought @param {(record: T) => string} textOf */
export function matching(found, sought, textOf) {
  const terms = sought.toLowerCase().split(/\s+/);
  const records = found.filter((record) =>
    terms.every((term) => textOf(record).toLowerCase().includes(term)),
  );
  return { records, total: records.length };
}

/** A list's first page, with a button for the next.
 * @param {string} route @param {HTMLElement} list @param {(record: any) => Child} draw @param {Child} none */
export async function paged(route, list, draw, none, size = 50) {
  /** @type {string | null | undefined} */
  let cursor = null;
  const load = async () => {
    const { data, next_cursor } = await page(route, size, cursor);
    list.append(...h("div", data.map(draw)).childNodes);
    cursor = next_cursor;
    more.hidden = !cursor;
  };
  const more = button("Show more", load, "more instant");
  await load();
  return list.childElementCount || cursor ? [list, more] : none;
}
