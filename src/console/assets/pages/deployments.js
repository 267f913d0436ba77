// Deployments, with their bindings, policy and limits.

import { can } from "../core/access.js";
import { all, find, get, path, post, put } from "../core/api.js";
import { exact, h } from "../core/dom.js";
import { go, refresh } from "../core/router.js";
import { editBinding } from "../deployment/binding.js";
import { agreeToChange, settingsOf } from "../deployment/change_plan.js";
import { limitsPanel } from "../deployment/limits.js";
import { casesPanel } from "../evaluation/cases.js";
import { button, choice, dialog, field, literalInput, submit } from "../parts/forms.js";
import { list } from "../parts/list.js";
import { modeSwitch, observeBadge, observeBanner, observedCalls } from "../deployment/observe.js";
import {
  back,
  badge,
  code,
  count,
  empty,
  fold,
  heading,
  meta,
  notice,
  panel,
  row,
  when,
  words,
} from "../parts/parts.js";
import { policyPanel, policyWarnings } from "../deployment/policy.js";
import { policyDraftPage } from "../deployment/policy_draft.js";
import { reportPanel } from "../deployment/policy_report.js";
import { runsScripts, scriptSources } from "../deployment/runner_settings.js";
import { schedulesPanel } from "../deployment/schedules.js";
import { triggersPanel } from "../deployment/triggers.js";
import { drainNotice, reviewUpgrade } from "../deployment/upgrade.js";
import { skillLink } from "./catalog.js";

/** @param {Api.Deployment} deployment */
const state = ({ id, paused, retired }) =>
  retired ? badge("retired") : [paused && badge("paused"), observeBadge(id) || (!paused && badge("active"))];

/** A button that changes a record, if it is still at the version shown.
 * @param {string} label @param {string} route @param {number} version @param {() => Promise<boolean>} [agreed] */
const command = (label, route, version, agreed) =>
  button(label, async () => {
    if (!agreed || (await agreed())) await post(route, { expected_version: version }).finally(refresh);
  });

/** @param {Api.Deployment} deployment */
function retirement({ id, name, retired, version }) {
  const route = path`/deployments/${id}`;
  const bringBack = () => put(route, { retired: false, expected_version: version }).finally(refresh);
  if (retired) return can("update_deployment") && button("Bring back", bringBack);
  const warning = h(
    "p",
    "Its unfinished Runs and its schedules are canceled, and it takes no more. Its history stays.",
  );
  const question = { title: `Retire ${name}?`, label: "Retire", warning };
  return (
    can("retire_deployment") &&
    command("Retire", `${route}/retire`, version, () => agreeToChange(id, { retired: true }, question))
  );
}

function create() {
  const name = literalInput({ required: true });
  const observes = h("input", { type: "checkbox" });
  const fields = [
    h(
      "p.muted",
      "It has no Agent, and takes outside agents' calls. Reads are allowed, and the rest are held.",
    ),
    field("Name", name),
    choice(
      observes,
      "Only observe",
      h("small", "Let every call through, and record what policy would decide."),
    ),
  ];
  dialog("New deployment", fields, submit("Create"), async () => {
    const mode = observes.checked ? "observe" : "enforce";
    const { id } = await post("/deployments", { name: name.value.trim(), mode });
    go(path`/console/deployments/${id}`);
  });
}

/** @param {Api.Deployment} each */
const deploymentRow = (each) =>
  row(
    path`/console/deployments/${each.id}`,
    each.name,
    meta(
      each.team ? "Team" : each.agent ? "Agent" : "Outside agents",
      count(each.policy.rules?.length ?? 0, "policy rule"),
      ["updated ", when(each.updated_at)],
    ),
    state(each),
  );

/** @param {Visit} visit */
export async function deploymentsPage({ signal }) {
  const { element } = await list({
    signal,
    route: "/deployments",
    noun: "deployment",
    search: "Search deployments",
    order: "newest",
    row: deploymentRow,
    none: empty("layers", "No deployments yet", ["Create one with ", h("code", "countersign apply"), "."]),
  });
  return h(
    "div.page",
    heading(
      "Deployments",
      "Agents, Teams and outside agents at work. Each can do only what is bound to it.",
      can("create_deployment") && button("New deployment", create),
    ),
    element,
  );
}

/** @param {Api.Binding} binding */
const fixedArguments = ({ fixed_arguments }) =>
  Object.entries(fixed_arguments).map(([name, expression]) =>
    h("p", h("code.name", name), " is fixed to ", h("code.chip", exact(expression))),
  );

/** @param {Api.BindingChange} entry */
const changeView = ({ change, principal, skill_upgrade: upgrade, created_at }) =>
  h(
    "li",
    h(
      "div.moment.plain",
      h(
        "header",
        h("span", words(change), upgrade && ` to v${upgrade.to.version}`, ` by ${principal}`),
        when(created_at),
      ),
    ),
  );

/** @param {string} deployment @param {Api.Binding} binding */
async function bindingView(deployment, binding) {
  const { name, skill, pending_upgrade: pending, version } = binding;
  const route = path`/deployments/${deployment}/bindings/${name}`;
  /** @type {Api.Skill | null} */
  const latest = can("list_skills") ? await find(path`/skills/${skill.id}?source=${skill.source}`) : null;
  const newer = latest && latest.version > skill.version && latest.version;
  const scripts = latest && runsScripts(latest) && scriptSources(binding.config).join(", ");
  const mayDisable = () =>
    agreeToChange(
      deployment,
      { bindings: { [name]: { ...settingsOf(binding), disabled: true } } },
      { title: `Disable ${name}?`, label: "Disable anyway" },
    );
  return h(
    "article.item",
    { "aria-label": `Binding ${name}` },
    h(
      "header",
      h(
        "div",
        h(
          "div.actions",
          h("h3", name),
          binding.disabled && badge("disabled"),
          newer && badge(`version ${newer} available`, "info"),
        ),
        meta(
          h(latest ? "a" : "span", { href: latest && skillLink(skill) }, `${skill.id} v${skill.version}`),
          skill.source,
          binding.base_url,
          binding.pool && `pool: ${binding.pool}`,
          binding.runner_wait_seconds && `waits ${binding.runner_wait_seconds} s for a Runner`,
          scripts && `runs the scripts of ${scripts}`,
          ...Object.entries(binding.credentials).map(([slot, credential]) => `${slot}: ${credential}`),
        ),
      ),
      h(
        "div.actions",
        can("upgrade_binding") &&
          (pending
            ? command("Cancel upgrade", `${route}/cancel-upgrade`, version)
            : newer && button("Review upgrade", () => reviewUpgrade(deployment, binding, newer, refresh))),
        can("save_binding") && [
          !pending &&
            can("list_skills") &&
            button("Configure", () => editBinding({ deployment, skill, binding, saved: refresh })),
          binding.disabled
            ? command("Enable", `${route}/enable`, version)
            : command("Disable", `${route}/disable`, version, mayDisable),
        ],
      ),
    ),
    pending && drainNotice(pending),
    h(
      "div.actions",
      binding.actions.map((action) => h("code.chip", action)),
    ),
    fixedArguments(binding),
    fold("History", h("ol.timeline", binding.history?.toReversed().map(changeView))),
  );
}

/** @param {Visit} visit */
export async function deploymentPage({ id, query, signal }) {
  const route = path`/deployments/${id}`;
  /** @type {Api.Deployment} */
  const deployment = await get(route);
  if (query.has("draft") && can("try_policy")) return policyDraftPage(deployment);
  const { name, agent, team, paused, retired } = deployment;
  const [bindings, worker, observed, schedules, triggers, report, cases] = await Promise.all([
    can("list_bindings") &&
      all(`${route}/bindings`).then((found) => Promise.all(found.map((each) => bindingView(id, each)))),
    team
      ? can("get_team") && find(path`/teams/${team}/versions/${deployment.team_version ?? 1}`)
      : agent && can("get_agent") && find(path`/agents/${agent}/versions/${deployment.agent_version ?? 1}`),
    can("list_action_calls") && observedCalls(deployment),
    agent && can("list_schedules") && schedulesPanel(deployment),
    agent && can("list_triggers") && triggersPanel(deployment),
    can("get_policy_report") && reportPanel(deployment),
    agent && can("list_cases") && casesPanel(deployment),
  ]);
  return h(
    "div.page",
    back("/console/deployments", "Deployments"),
    heading(
      name,
      meta(
        worker && `${team ? "Team" : "Agent"} ${worker.name} v${worker.version}`,
        worker?.model_routing_profile_key &&
          h("a", { href: "/console/models" }, `Model profile ${worker.model_routing_profile_key}`),
        !agent && "Outside agents only",
      ),
      state(deployment),
      can("list_runs") && h("a.button.secondary", { href: path`/console/runs?deployment=${name}` }, "Runs"),
      can("pause_deployment") &&
        !retired &&
        command(paused ? "Resume" : "Pause", `${route}/${paused ? "resume" : "pause"}`, deployment.version),
      !retired && modeSwitch(deployment),
      retirement(deployment),
      can("start_run") &&
        agent &&
        !paused &&
        !retired &&
        h("a.button.primary", { href: path`/console/chat/new?deployment=${name}` }, "Chat"),
    ),
    retired && notice("plain", "It is retired, and starts no Runs. Its history stays."),
    observeBanner(deployment.id),
    policyWarnings(deployment.warnings, "Its policy"),
    bindings &&
      panel(
        "Bindings",
        bindings.length
          ? bindings
          : h("p.muted", `Nothing is bound, so it ${agent ? "can only talk" : "takes no calls"}.`),
        can("save_binding") &&
          can("list_skills") &&
          h("div.item", h("a", { href: "/console/catalog" }, "Bind a Skill from the catalog")),
      ),
    observed,
    schedules,
    triggers,
    policyPanel(deployment, signal),
    report,
    cases,
    limitsPanel(deployment),
    worker?.instructions && h("div.panel", fold("Instructions", code(worker.instructions))),
    worker?.output_schema != null &&
      h(
        "div.panel",
        fold("Output schema", h("small", "Its answers are JSON that fits this."), code(worker.output_schema)),
      ),
  );
}
