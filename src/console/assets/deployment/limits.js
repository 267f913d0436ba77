// A deployment's limits.

import { can } from "../core/access.js";
import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { dollars } from "../parts/cost.js";
import { facts, panel, words } from "../parts/parts.js";

/** @param {Api.Deployment} deployment */
export function limitsPanel({ name, limits: { monthly_usd, principal_usd_per_day, ...counts } }) {
  const href = path`/console/usage?period=month&deployment=${name}`;
  return panel(
    "Limits",
    facts({
      ...Object.fromEntries(
        Object.entries(counts).map(([limit, value]) => [words(limit), value?.toLocaleString("en")]),
      ),
      "Monthly cost": monthly_usd != null && dollars(monthly_usd),
      "Principal cost per day": principal_usd_per_day != null && dollars(principal_usd_per_day),
    }),
    can("get_usage") && h("p", h("a", { href }, "Its usage this month")),
  );
}
