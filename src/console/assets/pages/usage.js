// What the models were used for and what that cost: by day, and by deployment, model or principal.

import { can, deploymentName } from "../core/access.js";
import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { amend } from "../core/router.js";
import { cost, unpriced } from "../parts/cost.js";
import { explain, select } from "../parts/forms.js";
import { count, empty, facts, heading, notice, panel, tabs, words } from "../parts/parts.js";
import { bar, bars, table, tableRow } from "../parts/tables.js";
import { budgetPanel } from "../usage/budget.js";

/** @typedef {"deployment" | "model" | "principal"} Group */

/** @type {Group[]} */
const GROUPS = ["deployment", "model", "principal"];
const DAY_MS = 86400000;
const MOST_DAYS = 31;
const MOST_SHOWN = 50;

/** Each one's name in the address, its label, and its first and last day in UTC.
 * @returns {[string, string, number, number][]} */
function periods() {
  const now = new Date();
  const day = (/** @type {number} */ date, months = 0) =>
    Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + months, date);
  const date = now.getUTCDate();
  return [
    ["7", "7 days", day(date - 6), day(date)],
    ["30", "30 days", day(date - 29), day(date)],
    ["month", "This month", day(1), day(date)],
    ["last-month", "Last month", day(1, -1), day(0)],
  ];
}

/** @param {number} at */
const dateOf = (at) => new Date(at).toISOString().slice(0, 10);

/** This page, with some parameters changed. @param {Record<string, string>} changes */
function link(changes) {
  const all = { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes };
  return `/console/usage?${new URLSearchParams(Object.entries(all).filter(([, value]) => value))}`;
}

/** @param {import("../parts/cost.js").Spent} usage */
const costCell = (usage) => cost(usage) ?? h("span.muted", usage.total_tokens ? "No prices" : "–");

/** @param {Api.Usage} usage */
const totals = (usage) => [
  h(
    "div.panel.figures",
    facts({ Cost: cost(usage) ?? "Unknown", Tokens: usage.total_tokens.toLocaleString("en") }),
    h(
      "small",
      `${usage.input_tokens.toLocaleString("en")} in (${usage.cached_input_tokens.toLocaleString("en")} from a cache), `,
      `${usage.output_tokens.toLocaleString("en")} out (${usage.reasoning_output_tokens.toLocaleString("en")} for reasoning)`,
    ),
  ),
  unpriced(usage) > 0 &&
    notice(
      "warn",
      `These costs leave out ${count(unpriced(usage), "token")} of models that had no prices. `,
      can("save_model_routing_profile") && h("a", { href: "/console/models" }, "Set prices"),
    ),
];

/** @param {Api.UsageReport} report @param {number} first @param {number} last */
function chart({ data, usage }, first, last) {
  const inDollars = usage.cost_usd != null;
  /** @param {import("../parts/cost.js").Spent} day */
  const size = (day) => Number(inDollars ? (day.cost_usd ?? 0) : day.total_tokens);
  const most = Math.max(...data.map(size));
  const rows = Array.from({ length: (last - first) / DAY_MS + 1 }, (_, back) => {
    const at = last - back * DAY_MS;
    const day = data.find((each) => each.day === dateOf(at)) ?? { total_tokens: 0 };
    const name = new Date(at).toLocaleDateString([], { month: "short", day: "numeric", timeZone: "UTC" });
    const tokens = h(day.total_tokens ? "span" : "span.muted", day.total_tokens.toLocaleString("en"));
    const [drawn, beside] = inDollars ? [costCell(day), tokens] : [tokens, costCell(day)];
    return tableRow(name, bars(bar("info", size(day) / most), drawn), beside);
  });
  const titles = inDollars ? ["Cost", "Tokens"] : ["Tokens", "Cost"];
  return panel(`${titles[0]} by day`, table("chart.wide", ["Day", ...titles], rows));
}

/** @param {string} route @param {Group} group */
async function costliest(route, group) {
  /** @type {Api.UsageReport} */
  const { data, next_cursor } = await get(`${route}&group_by=${group}&limit=${MOST_SHOWN}`);
  const rows = data.map((row) => {
    const name = (group === "deployment" && row.deployment_name) || row[group];
    const none = group === "deployment" ? "Outside any deployment" : "Not recorded";
    return tableRow(
      name ? h("a", { href: link({ [group]: name }) }, name) : none,
      costCell(row),
      row.total_tokens.toLocaleString("en"),
    );
  });
  return [
    table("amounts", [words(group), "Cost", "Tokens"], rows),
    next_cursor &&
      h("small", explain(`These are the costliest ${MOST_SHOWN}. \`countersign usage\` lists them all.`)),
  ];
}

/** @param {string} route @param {string | null} by @param {() => void} regrouped */
async function breakdown(route, by, regrouped) {
  const group = (/** @type {string | null} */ name) => GROUPS.find((each) => each === name) ?? GROUPS[0];
  const menu = select(
    GROUPS.map((each) => [each, `By ${each}`]),
    group(by),
  );
  const body = h("div.stack", await costliest(route, group(by)));
  menu.ariaLabel = "Group by";
  menu.onchange = async () => {
    const chosen = menu.value;
    amend(["by"], new URLSearchParams({ by: chosen }));
    regrouped();
    const drawn = await costliest(route, group(chosen)).catch((error) => notice("bad", explain(error)));
    if (chosen === menu.value) fill(body, drawn);
  };
  return h("section.panel.record", h("header", h("h2", "Where it went"), menu), body);
}

/** @param {Visit} visit */
export async function usagePage({ query }) {
  const offered = periods();
  const [period, , first, last] = offered.find(([name]) => name === query.get("period")) ?? offered[1];
  const filters = [...query].filter(([name]) => GROUPS.some((group) => group === name));
  const route = `/usage?${new URLSearchParams([["since", dateOf(first)], ["until", dateOf(last)], ...filters])}`;
  /** @type {[Api.UsageReport, Child, Child]} */
  const [report, groups, budget] = await Promise.all([
    get(`${route}&group_by=day&limit=${MOST_DAYS}`),
    breakdown(route, query.get("by"), () => fill(narrowing, choices())),
    can("get_budget") && budgetPanel(),
  ]);
  const choices = () => [
    tabs(offered.map(([name, label]) => [label, link({ period: name }), name === period])),
    filters.map(([name, value]) =>
      notice(
        "info",
        `Only the ${name} `,
        h("strong", deploymentName(value) ?? value),
        ". ",
        h("a", { href: link({ [name]: "" }) }, `Show every ${name}`),
      ),
    ),
  ];
  const narrowing = h("div.stack", choices());
  return h(
    "div.page",
    heading("Usage", "What the models were used for, at the prices of their profiles. Days are in UTC."),
    budget,
    narrowing,
    report.usage.total_tokens
      ? [totals(report.usage), groups, chart(report, first, last)]
      : empty("bars", "No model was used in this period"),
  );
}
