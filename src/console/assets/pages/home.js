// An operator's first look: what waits, what went wrong, and how much was done.

import { can } from "../core/access.js";
import { get, page, path } from "../core/api.js";
import { fill, focus, h } from "../core/dom.js";
import { poll } from "../core/live.js";
import { figure } from "../parts/list.js";
import { count, heading, lengthOfTime, panel, tabs } from "../parts/parts.js";
import { bar, bars, table, tableRow } from "../parts/tables.js";
import { runRow } from "../run/row.js";

const PERIODS = [7, 14, 30];
const FEW = 3;
const MOST_COUNTED_A_DAY = 100000;
/** Counting costs the database more than reading a list does. */
const REREAD_MS = 20000;

/** As a date field has it, where the browser is. @param {string} at */
const dayOf = (at) =>
  new Date(Date.parse(at) - new Date(at).getTimezoneOffset() * 60000).toISOString().slice(0, 10);

/** @param {string} label @param {string} value @param {string} href @param {Tone | false} [tone] @param {Child} [note] */
const gauge = (label, value, href, tone, note) =>
  h(
    `a.tile.gauge${tone ? `.${tone}` : ""}`,
    { href },
    h("span", label),
    " ",
    h("strong", value),
    " ",
    note && h("small", note),
  );

/** @param {string} title @param {Child[]} children */
const group = (title, ...children) => h("section.stack", h("h2", title), children);

/** @param {Api.Overview} overview */
function waiting({ pending_approvals, unsettled_calls, setup_requests, credential_requests }) {
  /** @type {[string, number, string][]} */
  const kinds = [
    ["Approvals", pending_approvals, "pending"],
    ["Unsettled calls", unsettled_calls, "unsettled"],
    ["Setup cards", setup_requests, "setup"],
    ["Credential cards", credential_requests, "credential"],
  ];
  return kinds.map(([label, amount, status]) =>
    gauge(label, figure(amount), `/console/approvals?status=${status}`, amount > 0 && "warn"),
  );
}

/** @param {Api.Overview} overview */
function totals({ days, decided, median_seconds_to_decide: median, p90_seconds_to_decide: slow }) {
  const runs = `/console/runs?from=${dayOf(days[0].starts_at)}`;
  const sum = (/** @type {"runs" | "failed"} */ name) => days.reduce((total, day) => total + day[name], 0);
  const shown = (/** @type {"runs" | "failed"} */ name) =>
    sum(name).toLocaleString("en") + (days.some((day) => day[name] > MOST_COUNTED_A_DAY) ? "+" : "");
  return [
    gauge("Runs", shown("runs"), runs),
    gauge("Failed Runs", shown("failed"), `${runs}&status=failed`, sum("failed") > 0 && "bad"),
    gauge(
      "Time to decision",
      median == null ? "None yet" : lengthOfTime(median),
      "/console/approvals?status=approved",
      false,
      slow != null &&
        `The median of ${count(decided, "decision")}. Nine in ten came within ${lengthOfTime(slow)}.`,
    ),
  ];
}

/** @param {Api.OverviewDay[]} days */
function chart(days) {
  const most = Math.max(1, ...days.map((day) => day.runs));
  const rows = days.toReversed().map(({ starts_at, runs, failed }) => {
    const name = new Date(starts_at).toLocaleDateString([], {
      weekday: "short",
      month: "short",
      day: "numeric",
    });
    const href = `/console/runs?from=${dayOf(starts_at)}&to=${dayOf(starts_at)}`;
    /** @param {number} amount @param {string} noun @param {string} href */
    const link = (amount, noun, href) =>
      amount
        ? h(
            "a",
            { href, "aria-label": `${count(amount, noun)} on ${name}` },
            figure(amount, MOST_COUNTED_A_DAY),
          )
        : h("span.muted", 0);
    return tableRow(
      name,
      bars([bar("info", (runs - failed) / most), bar("bad", failed / most)], link(runs, "Run", href)),
      link(failed, "failed Run", `${href}&status=failed`),
    );
  });
  return table("chart", ["Day", "Runs", "Failed"], rows);
}

/** @param {string} title @param {Api.Run[]} runs @param {string} status @param {string} label */
const latest = (title, runs, status, label) =>
  runs.length > 0 &&
  h(
    "section.stack",
    h("div.tally", h("h2", title), h("a", { href: `/console/runs?status=${status}` }, label)),
    h("div.rows", runs.map(runRow)),
  );

/** @param {Visit} visit */
export async function homePage({ query, signal }) {
  const days = PERIODS.find((each) => String(each) === query.get("days")) ?? PERIODS[0];
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const body = h("div.stack.overview");
  /** @param {string} filter */
  const few = async (filter) =>
    can("list_runs") ? (await page(`/runs?simulated=false&${filter}`, FEW)).data : [];
  let readAt = 0;
  const read = async () => {
    if (Date.now() - readAt < REREAD_MS) return;
    /** @type {[Api.Overview, Api.Run[], Api.Run[]]} */
    const [overview, unknown, failed] = await Promise.all([
      get(path`/overview?days=${days}&time_zone=${zone}`),
      few("unsettled=true"),
      few("status=failed"),
    ]);
    readAt = Date.now();
    const next = h(
      "div",
      group("Waiting on a person", h("div.gauges", waiting(overview))),
      latest("Outcome unknown", unknown, "unknown", "All unknown"),
      group(
        `The last ${days} days`,
        tabs(PERIODS.map((each) => [`${each} days`, `/console?days=${each}`, each === days])),
        h("div.gauges", totals(overview)),
      ),
      panel("Runs by day", chart(overview.days)),
      latest("Latest failures", failed, "failed", "All failed"),
    );
    if (next.textContent === body.textContent) return;
    const focused = body.querySelector("a:focus")?.getAttribute("href");
    fill(body, [...next.children]);
    if (focused)
      focus([...body.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused) ?? body);
  };
  await read();
  poll(signal, read);
  return h(
    "div.page",
    heading("Home", "What waits, what went wrong and what was done. Trials are left out."),
    body,
  );
}
