// Evaluations: a deployment's cases replayed, as it is and with a change.

import { can, deploymentName } from "../core/access.js";
import { get, page, path, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { stringify } from "../core/json.js";
import { watch } from "../core/live.js";
import { refresh } from "../core/router.js";
import { resultView } from "../evaluation/results.js";
import { cost, costAndTokens } from "../parts/cost.js";
import { deploymentFilter } from "../parts/deployments.js";
import { button } from "../parts/forms.js";
import { dated, list } from "../parts/list.js";
import { back, badge, count, empty, facts, heading, meta, notice, row } from "../parts/parts.js";

const MOST_AT_ONCE = 200;
/** What most needs a look comes first. */
const OUTCOMES = ["regressed", "inconclusive", "failed", "improved", "passed", null];

/** @type {Record<string, string>} */
const CHANGES = {
  agent_version: "Agent version",
  team_version: "Team version",
  model_routing_profile_key: "model profile",
};

/** @param {Api.Evaluation} evaluation */
const subject = ({ changed }) =>
  changed.length
    ? `Changed ${changed.map((name) => CHANGES[name] ?? name.replaceAll("_", " ")).join(", ")}`
    : "As it is";

/** @param {Api.Evaluation} evaluation */
const title = ({ deployment }) => deploymentName(deployment) ?? "A deployment";

/** @param {Api.Evaluation} evaluation */
function state({ status, verdict, results }) {
  const hasFailures = results.some(({ outcome }) => outcome === "failed");
  return verdict === "passed" && hasFailures ? badge("no_worse", "warn") : badge(verdict ?? status);
}

/** @param {Api.Evaluation} each */
const evaluationRow = (each) =>
  row(
    path`/console/evaluations/${each.id}`,
    title(each),
    meta(
      subject(each),
      count(each.results.length, "case"),
      each.created_by,
      dated(each.created_at),
      cost(each.usage),
    ),
    state(each),
  );

/** @param {Visit} visit */
export async function evaluationsPage({ signal }) {
  const { element } = await list({
    signal,
    route: "/evaluations",
    read: async ({ deployment }, wanted, cursor) => {
      const route = deployment ? path`/evaluations?deployment=${deployment}` : "/evaluations";
      const { data, next_cursor } = await page(route, Math.min(wanted, MOST_AT_ONCE), cursor);
      return { records: data, cursor: next_cursor };
    },
    noun: "evaluation",
    filters: [deploymentFilter()],
    live: true,
    row: evaluationRow,
    none: empty(
      "scales",
      "No evaluations here",
      "Save a conversation as a case on a Run's page. Then press “Evaluate” on its deployment's.",
    ),
  });
  return h(
    "div.page",
    heading("Evaluations", "Saved conversations, replayed to see what a change would do."),
    element,
  );
}

/** A case that fails on both sides is no regression, and is still not green. @param {Api.Evaluation} evaluation */
function summary({ status, verdict, results }) {
  const having = (/** @type {string | null} */ outcome) =>
    results.filter((each) => (each.outcome ?? null) === outcome).length;
  const tally = OUTCOMES.filter(having).map((outcome) => `${having(outcome)} ${outcome ?? "unfinished"}`);
  const text = `Of ${count(results.length, "case")}: ${tally.join(", ")}.`;
  if (status === "running") return notice("info", h("strong", "Under way. "), text);
  if (status === "canceled") return notice("plain", h("strong", "Canceled. "), text);
  if (verdict === "regressed") return notice("bad", h("strong", "It regressed. "), text);
  if (verdict !== "passed") return notice("warn", h("strong", "Not every case could be judged. "), text);
  return notice(having("failed") ? "warn" : "good", h("strong", "Nothing regressed. "), text);
}

/** @param {Visit} visit */
export async function evaluationPage({ id, signal }) {
  const route = path`/evaluations/${id}`;
  const [head, news, body] = [h("div.stack"), h("div.stack", { role: "status" }), h("div.stack")];
  let [drawn, status] = ["", ""];
  const draw = async () => {
    /** @type {Api.Evaluation} */
    const evaluation = await get(route);
    const { results, changed, deployment } = evaluation;
    const isRunning = evaluation.status === "running";
    if (stringify(evaluation) === drawn) return !isRunning;
    if (evaluation.status !== status)
      fill(
        head,
        heading(
          `Evaluation of ${title(evaluation)}`,
          meta(subject(evaluation), evaluation.created_by, dated(evaluation.created_at)),
          state(evaluation),
          h("a.button.secondary", { href: path`/console/deployments/${deployment}` }, "Deployment"),
          isRunning &&
            can("cancel_evaluation") &&
            button("Cancel", () => post(`${route}/cancel`).finally(refresh), "secondary bad"),
        ),
      );
    [drawn, status] = [stringify(evaluation), evaluation.status];
    const said = summary(evaluation);
    if (said.textContent !== news.textContent) fill(news, said);
    const rank = (/** @type {Api.CaseResult} */ each) => OUTCOMES.indexOf(each.outcome ?? null);
    fill(
      body,
      h(
        "div.panel",
        facts({
          Live: costAndTokens(evaluation.live_usage),
          "With the change": changed.length > 0 && costAndTokens(evaluation.candidate_usage),
          "In all, with grading": costAndTokens(evaluation.usage),
        }),
      ),
      results.toSorted((one, other) => rank(one) - rank(other)).map((each) => resultView(each, isRunning)),
    );
    return !isRunning;
  };
  if (!(await draw())) watch(signal, draw);
  return h("div.page", back("/console/evaluations", "Evaluations"), head, news, body);
}
