// The list of Runs.

import { can } from "../core/access.js";
import { h } from "../core/dom.js";
import { deploymentFilter } from "../parts/deployments.js";
import { list } from "../parts/list.js";
import { empty, heading, words } from "../parts/parts.js";
import { runRow } from "../run/row.js";

/** @import { Filter } from "../parts/list.js" */

const OUTCOMES = ["", "unknown", "failed", "waiting", "running", "queued", "completed", "canceled"];

/** @type {Filter} */
const TRIALS = {
  name: "trials",
  label: "Kind",
  type: "tabs",
  options: [
    ["", "Real Runs"],
    ["true", "Trials"],
  ],
};

/** When a day starts where the browser is, or one some days later. @param {string} day Such as 2026-08-27. */
function startOf(day, later = 0) {
  const at = new Date(`${day}T00:00`);
  at.setDate(at.getDate() + later);
  return at.getFullYear() >= 1970 && at.getFullYear() <= 9999 ? at.toISOString() : "";
}

/** @param {Visit} visit */
export async function runsPage({ signal }) {
  const { element } = await list({
    signal,
    route: "/runs",
    noun: ({ trials }) => (trials ? "trial" : "Run"),
    search: "Search by words or id",
    order: "newest",
    filters: [
      ...(can("list_skill_proposals") || can("list_evaluations") ? [TRIALS] : []),
      { name: "status", label: "Outcome", options: OUTCOMES.map((each) => [each, words(each || "all")]) },
      deploymentFilter(),
      { name: "requester", label: "Requester", type: "text" },
      { name: "from", label: "From", type: "date" },
      { name: "to", label: "To", type: "date" },
      { name: "metadata.schedule", label: "Of one schedule", type: "link" },
      { name: "metadata.trigger", label: "Of one trigger", type: "link" },
    ],
    request: ({ trials, status, from, to, ...rest }) => ({
      ...rest,
      ...(status === "unknown" ? { unsettled: "true" } : { status }),
      simulated: String(Boolean(trials)),
      since: from && startOf(from),
      before: to && startOf(to, 1),
    }),
    row: runRow,
    none: ({ trials }) => empty("pulse", trials ? "No trials here" : "No Runs here"),
  });
  return h("div.page", heading("Runs", "The work for each reply or task."), element);
}
