// A deployment's cases, and saving a Session as one.

import { can } from "../core/access.js";
import { find, path, put, remove } from "../core/api.js";
import { exact, h } from "../core/dom.js";
import { refresh } from "../core/router.js";
import { argumentsLine } from "../parts/calls.js";
import { files } from "../parts/files.js";
import { button, dialog, field, literalInput, submit, toast } from "../parts/forms.js";
import { clip, code, count, fold, meta, paged, panel } from "../parts/parts.js";
import { startEvaluation } from "./start.js";

const PAGE_SIZE = 10;

/** @type {Record<Api.PolicyDecision, string>} */
const RULINGS = { allow: "allowed", require_approval: "held", deny: "denied" };

/** @param {Api.Session} session */
export function saveCase({ id, deployment }) {
  const name = literalInput({ required: true });
  const [contains, rubric] = [h("textarea", { rows: 2 }), h("textarea", { rows: 2 })];
  const fields = [
    h(
      "p.muted",
      "This copies the whole conversation: its messages, files and calls' results. ",
      "A replay must make the same changes, and no others.",
    ),
    field("Name", name, "Such as refund-damaged-item."),
    field("The reply must contain", contains, "Optional. One phrase on each line."),
    field("Rubric", rubric, "Optional. A model grades the replay by it."),
  ];
  dialog("Save as a case", fields, submit("Save"), async () => {
    const route = path`/deployments/${deployment}/cases/${name.value.trim()}`;
    if (await find(route)) throw new Error("This deployment has a case of that name. Choose another.");
    const phrases = contains.value.split("\n").flatMap((line) => line.trim() || []);
    /** @type {Api.Case} */
    const { expect, version } = await put(route, { session: id });
    // Sent with the Session, these would take the place of the calls that it made.
    const more = { reply_contains: phrases, rubric: rubric.value.trim() || undefined };
    if (phrases.length || more.rubric)
      await put(route, { expect: { ...expect, ...more }, expected_version: version }).catch(async (error) => {
        await remove(route);
        throw error;
      });
    toast("Saved. It is among the cases on the deployment's page.");
  });
}

/** One that a case expects, or that a replay made. @param {Api.CallPattern} call */
export const callView = ({ binding, action, arguments: given, decision }) => [
  h("code.name", binding ? `${binding}.${action}` : action),
  given && Object.keys(given).length > 0 && [" with ", h("code", argumentsLine({ arguments: given }))],
  decision && `, ${RULINGS[decision]} by policy`,
];

/** @param {Api.CaseExpectations} expect */
const expectations = ({ calls, never, only_these_changes, reply_contains, reply_lacks, output, rubric }) =>
  h(
    "ul.shifts",
    [
      ...(calls ?? []).map((call) => ["Calls ", callView(call)]),
      ...(never ?? []).map((call) => ["Never calls ", callView(call)]),
      only_these_changes && (calls?.length ? "Changes nothing else" : "Changes nothing"),
      ...(reply_contains ?? []).map((text) => ["The reply contains ", h("q", exact(text))]),
      ...(reply_lacks ?? []).map((text) => ["The reply lacks ", h("q", exact(text))]),
      output != null && ["The output has", code(output)],
      rubric && ["Meets the rubric ", h("q", rubric)],
      "Every Run completes",
    ].map((line) => line && h("li", line)),
  );

/** @param {Api.Case} record */
function caseView({ name, deployment, messages, expect, session, skill, principal, version }) {
  const discard = () =>
    dialog(`Delete ${name}?`, h("p", "Later evaluations leave it out."), submit("Delete", "danger"), () =>
      remove(path`/deployments/${deployment}/cases/${name}?expected_version=${version}`).then(refresh),
    );
  return h(
    "article.item",
    { "aria-label": `Case ${name}` },
    h(
      "header",
      h(
        "div",
        h("h3", name),
        meta(
          clip(messages[0]?.input ?? "", 80),
          principal,
          skill && "from an adopted Skill",
          session && h("a", { href: path`/console/chat/${session}` }, "Its conversation"),
        ),
      ),
      can("delete_case") && button("Delete", discard, "secondary bad"),
    ),
    fold(
      `${count(messages.length, "message")}, and what is expected`,
      messages.map(({ input, attachments }) => h("div.said", h("p", input), files(attachments))),
      expectations(expect),
    ),
  );
}

/** @param {Api.Deployment} deployment */
export async function casesPanel(deployment) {
  const { id, name, retired } = deployment;
  const cases = await paged(path`/deployments/${id}/cases`, h("div.stack"), caseView, null, PAGE_SIZE);
  return panel(
    "Cases",
    cases ?? h("p.muted", "None yet. On a Run's page, “Save as a case” keeps its conversation for replay."),
    h(
      "div.actions",
      cases && !retired && can("start_evaluation") && button("Evaluate", () => startEvaluation(deployment)),
      cases &&
        h("a.button.secondary", { href: path`/console/evaluations?deployment=${name}` }, "Its evaluations"),
    ),
  );
}
