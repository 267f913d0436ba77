// Starting an evaluation, of a deployment as it is or with a change.

import { all, path, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { parseField, stringify } from "../core/json.js";
import { go } from "../core/router.js";
import { dialog, field, select, submit } from "../parts/forms.js";
import { fold } from "../parts/parts.js";

/** @typedef {{ fields: Child, read: () => Fields }} Part */

/** Only a difference is a change. @template T @param {T} value @param {T} present */
const ifOther = (value, present) => (stringify(value) === stringify(present) ? undefined : value);

/** @param {{ version: number }[]} versions @param {number | null | undefined} live */
const versionMenu = (versions, live) =>
  select(
    versions.map(({ version }) => [`${version}`, `Version ${version}${version === live ? " (live)" : ""}`]),
    `${live}`,
  );

/** @param {Api.Deployment} deployment @returns {Promise<Part>} */
async function teamPart({ team, team_version }) {
  const menu = versionMenu(await all(path`/teams/${team ?? ""}/versions`), team_version);
  return {
    fields: field("Team", menu),
    read: () => ({ team_version: ifOther(Number(menu.value), team_version) }),
  };
}

/** @param {Api.Deployment} deployment @returns {Promise<Part>} */
async function agentPart({ agent, agent_version }) {
  /** @type {[Api.Agent[], Api.ModelRoutingProfile[]]} */
  const [versions, profiles] = await Promise.all([
    all(path`/agents/${agent ?? ""}/versions`),
    all("/model-routing-profiles"),
  ]);
  const menu = versionMenu(versions, agent_version);
  const chosen = () => versions.find(({ version }) => `${version}` === menu.value) ?? versions[0];
  let base = chosen();
  const instructions = h("textarea", { rows: 6, value: base.instructions });
  const profile = select([
    ["", "The Agent's own"],
    ...profiles.map(({ key }) => /** @type {[string, string]} */ ([key, key])),
  ]);
  // A text area has its own line ends.
  const edited = () => ifOther(instructions.value, base.instructions.replace(/\r\n?/g, "\n"));
  menu.onchange = () => {
    if (edited() === undefined) instructions.value = chosen().instructions;
    base = chosen();
  };
  return {
    fields: [
      h("div.pair", field("Agent", menu), field("Model profile", profile)),
      field("Instructions", instructions),
    ],
    read: () => ({
      agent_version: ifOther(base.version, agent_version),
      instructions: edited(),
      model_routing_profile_key: ifOther(profile.value, base.model_routing_profile_key) || undefined,
    }),
  };
}

/** @param {Api.Deployment} deployment */
export async function startEvaluation(deployment) {
  const worker = await (deployment.team ? teamPart : agentPart)(deployment);
  const policy = h("textarea.mono", {
    rows: 10,
    spellcheck: "false",
    value: stringify(deployment.policy, 2),
  });
  const trials = h("input", { type: "number", min: 1, max: 10, value: 1, required: true });
  const fields = [
    h(
      "p.muted",
      "Every case is replayed, which uses tokens. Reads may be real, and no change is sent. ",
      "What you alter here is tried beside the live deployment, and is not saved.",
    ),
    worker.fields,
    fold("Policy", field("The policy, as JSON", policy)),
    field("Trials", trials, "How often each case is replayed. A model does not always answer alike."),
  ];
  dialog(`Evaluate ${deployment.name}`, fields, submit("Start"), async () => {
    const change = {
      ...worker.read(),
      policy: ifOther(parseField("The policy", policy.value), deployment.policy),
    };
    const { id } = await post("/evaluations", {
      deployment: deployment.id,
      change: ifOther(change, /** @type {Fields} */ ({})),
      trials: trials.valueAsNumber,
    });
    go(path`/console/evaluations/${id}`);
  });
}
