// The catalog: every Skill that a deployment could be given.

import { can, deployments } from "../core/access.js";
import { all, get, path } from "../core/api.js";
import { exact, h } from "../core/dom.js";
import { go } from "../core/router.js";
import { editBinding } from "../deployment/binding.js";
import { adoptions, benefitFlag, benefitNotice } from "../evaluation/benefit.js";
import { poolLine } from "../parts/calls.js";
import { button, dialog, field, select, submit } from "../parts/forms.js";
import { list } from "../parts/list.js";
import { deploymentOption } from "../deployment/observe.js";
import {
  back,
  badge,
  code,
  count,
  empty,
  fold,
  heading,
  lazyFold,
  matching,
  meta,
  panel,
  tile,
} from "../parts/parts.js";

/** @param {Api.SkillRef} skill */
export const skillLink = (skill) =>
  path`/console/catalog/${skill.id}?source=${skill.source}&version=${skill.version}`;

/** @param {Api.Skill} skill @param {Child} flag */
function skillTile(skill, flag) {
  const actions = Object.keys(skill.actions).length;
  const has = actions ? count(actions, "action") : "instructions";
  return tile(skillLink(skill), skill.id, skill.description, skill.source, `v${skill.version}`, has, flag);
}

/** @param {Visit} visit */
export async function catalogPage({ signal }) {
  const [skills, adoptionOf] = await Promise.all([all("/skills"), adoptions()]);
  // The list tells records apart by `id`, which two sources may share.
  const entries = skills.map((skill) => ({ id: `${skill.source} ${skill.id}`, skill }));
  const { element } = await list({
    signal,
    route: "/skills",
    read: async ({ q }) => matching(entries, q, ({ id, skill }) => `${id} ${skill.description}`),
    noun: "Skill",
    search: "Search Skills",
    layout: "tiles",
    row: ({ skill }) => skillTile(skill, benefitFlag(adoptionOf(skill))),
    none: empty("grid", "The catalog is empty"),
  });
  return h(
    "div.page",
    heading("Catalog", "A Skill grants nothing until it is bound to a deployment."),
    element,
  );
}

/** @param {Api.Skill} skill */
function filesPanel({ files, folder }) {
  const entries = [
    ...Object.entries({ ...(folder && { "SKILL.md": folder.entry }), ...files }).map(([name, text]) =>
      lazyFold(h("code", exact(name)), () => code(text)),
    ),
    ...Object.keys(folder?.binary_files ?? {}).map((name) =>
      h("p.muted", h("code", exact(name)), " is not text, so an Agent cannot read it."),
    ),
  ];
  return entries.length > 0 && panel("Files", entries);
}

/** @param {Api.Skill} skill */
async function bind(skill) {
  const known = await deployments();
  if (!known.length) throw new Error("There is no deployment to bind it to yet.");
  const chosen = select(known.map((each) => [each.id, deploymentOption(each)]));
  dialog(`Bind ${skill.id}`, field("Deployment", chosen), submit("Next"), () =>
    editBinding({
      deployment: chosen.value,
      skill,
      saved: () => go(path`/console/deployments/${chosen.value}`),
    }),
  );
}

/** @param {Visit} visit */
export async function skillPage({ id, query }) {
  const which = new URLSearchParams([...query].filter(([name]) => name === "source" || name === "version"));
  /** @type {Api.Skill} */
  const skill = await get(`${path`/skills/${id}`}?${which}`);
  const [/** @type {Api.Skill[]} */ versions, adoptionOf] = await Promise.all([
    all(path`/skills/${id}/versions?source=${skill.source}`),
    adoptions(),
  ]);
  const actions = Object.entries(skill.actions).map(([name, action]) =>
    h(
      "div.item",
      h("header", h("h3.mono", name), badge(action.effect)),
      h("p", action.description),
      action.http && h("div.request", h("b", action.http.method), h("span", action.http.url)),
      action.runner && poolLine(action.runner.pool),
      fold("Input schema", code(action.input_schema)),
    ),
  );
  const slots = Object.entries(skill.credentials).map(([slot, { label }]) =>
    h("p", h("code.chip", slot), " ", label),
  );
  return h(
    "div.page",
    back("/console/catalog", "Catalog"),
    heading(
      skill.id,
      meta(
        skill.source,
        ...versions.map((each) =>
          each.version === skill.version
            ? h("strong", `v${each.version}`)
            : h("a", { href: skillLink(each) }, `v${each.version}`),
        ),
      ),
      can("save_binding") &&
        can("list_deployments") &&
        button("Bind to a deployment", () => bind(skill), "primary"),
    ),
    benefitNotice(adoptionOf(skill)),
    h("p.lead", skill.description),
    actions.length > 0 && panel("Actions", actions),
    slots.length > 0 && panel("Credentials", slots),
    skill.instructions && panel("Instructions", code(skill.instructions)),
    filesPanel(skill),
  );
}
