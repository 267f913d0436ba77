// Deployments, with their bindings, policy and limits.

import { can, deployments } from "./access.js";
import { all, find, get, path, post } from "./api.js";
import { editBinding, reviewUpgrade } from "./binding.js";
import { skillLink } from "./catalog.js";
import { h } from "./dom.js";
import { button } from "./forms.js";
import {
  back,
  badge,
  code,
  count,
  empty,
  facts,
  fold,
  heading,
  meta,
  notice,
  panel,
  row,
  when,
  words,
} from "./parts.js";
import { refresh } from "./router.js";

/** @param {Api.Deployment} deployment */
const state = (deployment) => badge(deployment.paused ? "paused" : "active");

/** A button that changes a record, if it is still at the version shown. @param {string} label @param {string} route @param {number} version */
const command = (label, route, version) =>
  button(label, () => post(route, { expected_version: version }).finally(refresh));

export async function deploymentsPage() {
  const rows = (await deployments()).map((each) =>
    row(
      path`/console/deployments/${each.id}`,
      each.name,
      meta(each.team ? "Team" : "Agent", count(each.policy.rules.length, "policy rule"), [
        "updated ",
        when(each.updated_at),
      ]),
      state(each),
    ),
  );
  return h(
    "div.page",
    heading("Deployments", "Agents and Teams at work. Each can do only what is bound to it."),
    rows.length
      ? h("div.rows", rows)
      : empty("layers", "No deployments yet", ["Create one with ", h("code", "countersign apply"), "."]),
  );
}

/** @param {string} deployment @param {Api.Binding} binding */
async function bindingView(deployment, binding) {
  const { name, skill, pending_upgrade: pending, version } = binding;
  const route = path`/deployments/${deployment}/bindings/${name}`;
  /** @type {Api.Skill | null} */
  const latest = can("list_skills") ? await find(path`/skills/${skill.id}?source=${skill.source}`) : null;
  const newer = latest && latest.version > skill.version && latest.version;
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
          command(
            binding.disabled ? "Enable" : "Disable",
            `${route}/${binding.disabled ? "enable" : "disable"}`,
            version,
          ),
        ],
      ),
    ),
    pending &&
      notice("warn", `Upgrading to v${pending.to.version} once the calls on the old version have ended.`),
    h(
      "div.actions",
      binding.actions.map((action) => h("code.chip", action)),
    ),
  );
}

/** @param {Api.Rule} rule */
function ruleView(rule) {
  return h(
    "div.item",
    h("header", h("span", rule.reason ?? h("span.muted", "No reason given")), badge(rule.decision)),
    code(rule.when),
    meta(rule.approvers?.join(", "), (rule.quorum ?? 1) > 1 && `${rule.quorum} approvers`),
  );
}

/** @param {Visit} visit */
export async function deploymentPage({ id }) {
  const route = path`/deployments/${id}`;
  /** @type {Api.Deployment} */
  const deployment = await get(route);
  const { name, team, paused, policy } = deployment;
  const [bindings, worker] = await Promise.all([
    can("list_bindings") &&
      all(`${route}/bindings`).then((found) => Promise.all(found.map((each) => bindingView(id, each)))),
    team
      ? can("get_team") && find(path`/teams/${team}/versions/${deployment.team_version ?? 1}`)
      : can("get_agent") && find(path`/agents/${deployment.agent}/versions/${deployment.agent_version}`),
  ]);
  return h(
    "div.page",
    back("/console/deployments", "Deployments"),
    heading(
      name,
      meta(
        worker && `${team ? "Team" : "Agent"} ${worker.name} v${worker.version}`,
        h("code", deployment.id),
      ),
      state(deployment),
      can("list_runs") && h("a.button.secondary", { href: path`/console/runs?deployment=${name}` }, "Runs"),
      can("pause_deployment") &&
        command(paused ? "Resume" : "Pause", `${route}/${paused ? "resume" : "pause"}`, deployment.version),
      can("start_run") &&
        !paused &&
        h("a.button.primary", { href: path`/console/chat/new?deployment=${name}` }, "Chat"),
    ),
    bindings &&
      panel(
        "Bindings",
        bindings.length ? bindings : h("p.muted", "Nothing is bound, so it can only talk."),
        can("save_binding") &&
          can("list_skills") &&
          h("div.item", h("a", { href: "/console/catalog" }, "Bind a Skill from the catalog")),
      ),
    panel(
      "Policy",
      policy.rules.map(ruleView),
      h(
        "p.muted",
        "The first rule that matches decides. With no match, reads and internal actions are allowed, and the rest need approval.",
      ),
    ),
    panel(
      "Limits",
      facts(
        Object.fromEntries(
          Object.entries(deployment.limits).map(([limit, value]) => [
            words(limit),
            value?.toLocaleString("en"),
          ]),
        ),
      ),
    ),
    worker?.instructions && h("div.panel", fold("Instructions", code(worker.instructions))),
  );
}
