// The dialog that saves a binding.

import { can } from "../core/access.js";
import { all, get, path, post, put } from "../core/api.js";
import { escapeUnseen, h } from "../core/dom.js";
import { parseField, stringify } from "../core/json.js";
import { agreeToChange } from "./change_plan.js";
import { button, choice, field, outside, select, submit, toast } from "../parts/forms.js";
import { badge, fold, skillRoute } from "../parts/parts.js";
import { recordDialog } from "../parts/stale.js";
import { poolFields, runsScripts, scriptChoices } from "./runner_settings.js";

const NEW_TOKEN = ":new";

/** @param {string} name An OAuth credential. */
export function authorizeButton(name) {
  if (!can("authorize_credential")) return null;
  const element = button(`Authorize ${name}`, async () => {
    const { authorization_url: url } = await post(path`/credentials/${name}/authorize`);
    const link = outside(url, `Sign in at ${new URL(url).host}`);
    link.className = "button secondary";
    element.replaceWith(link);
    link.focus();
  });
  return element;
}

/** Fills one of a Skill's slots, with a saved credential or a new token.
 * @param {string} slot @param {Api.Skill} skill @param {Api.Credential[]} saved @param {string} [current] */
function slotField(slot, skill, saved, current) {
  const names = new Set([
    // Only a model can use a service account.
    ...saved.filter((each) => !each.owner && each.kind !== "google_service_account").map((each) => each.name),
    ...(current ? [current] : []),
  ]);
  names.delete("personal:website_login");
  /** @type {[string, string][]} */
  const options = [...names].map((name) => [name, name]);
  options.push(["personal:website_login", "Each user's own login"]);
  if (can("save_credential")) options.push([NEW_TOKEN, "Save a new token…"]);
  const chosen = select([["", "None"], ...options], current);
  const hosts = Object.values(skill.actions).flatMap(
    (action) => action.http?.url.match(/^https?:\/\/[^/?#]+/) ?? [],
  );
  const name = h("input", { required: true, value: `${skill.id}-${slot}` });
  const origins = h("input", { required: true, value: [...new Set(hosts)].join(" ") });
  const token = h("input", { required: true, type: "password", autocomplete: "new-password" });
  const fresh = h(
    "fieldset.stack",
    { hidden: true, disabled: true },
    field("Credential name", name),
    field("Token", token),
    field("Origins", origins, "The token is sent to these and nowhere else."),
  );
  chosen.onchange = () => (fresh.hidden = fresh.disabled = chosen.value !== NEW_TOKEN);
  const read = async () => {
    if (chosen.value === NEW_TOKEN) {
      await put(path`/credentials/${name.value}`, {
        kind: "token",
        origins: origins.value.trim().split(/[\s,]+/),
        secret: { token: token.value },
      });
      // If the binding is then refused, the next try uses what was saved.
      chosen.append(h("option", { value: name.value }, name.value));
      [chosen.value, token.value, fresh.hidden, fresh.disabled] = [name.value, "", true, true];
    }
    return chosen.value ? [[slot, chosen.value]] : [];
  };
  const isOauth = saved.some((each) => each.name === current && each.kind === "oauth");
  return {
    read,
    element: [
      field(skill.credentials[slot].label || slot, chosen),
      fresh,
      current && isOauth && h("div.actions", authorizeButton(current)),
    ],
  };
}

/** @typedef {{ deployment: string, skill: Api.SkillRef, binding?: Api.Binding | null, wanted?: string[], saved: () => unknown }} Options */

/** @param {Options} options */
export function editBinding(options) {
  const { deployment, skill, binding = null } = options;
  const title = binding ? `Configure ${binding.name}` : `Bind ${skill.id} v${skill.version}`;
  const read = async () => binding && get(path`/deployments/${deployment}/bindings/${binding.name}`);
  return recordDialog({ title, confirm: submit("Save binding"), record: binding, read }, (now) =>
    bindingForm({ ...options, binding: now }),
  );
}

/** @param {Options} options */
async function bindingForm({ deployment, skill: reference, binding, wanted = [], saved }) {
  /** @type {[Api.Skill, Api.Credential[]]} */
  const [skill, credentials] = await Promise.all([
    get(skillRoute(binding?.skill ?? reference)),
    can("list_credentials") ? all("/credentials") : [],
  ]);
  const name = h("input", { required: true, value: binding?.name ?? skill.id, readonly: Boolean(binding) });
  const grants = Object.entries(skill.actions).map(([value, action]) => {
    const granted = binding?.actions.includes(value) ?? false;
    const box = h("input", { type: "checkbox", value, checked: granted || wanted.includes(value) });
    return {
      box,
      element: choice(
        box,
        h("code.name", value),
        " ",
        badge(action.effect),
        " ",
        !granted && box.checked && badge("requested", "info"),
        h("small", action.description),
      ),
    };
  });
  const slots = Object.keys(skill.credentials).map((slot) =>
    slotField(slot, skill, credentials, binding?.credentials[slot]),
  );
  const baseUrl = h("input", { type: "url", value: binding?.base_url });
  const pool = poolFields(skill, binding);
  const scripts = runsScripts(skill) ? await scriptChoices(deployment, binding?.config ?? {}) : null;
  const [config, fixed] = [scripts?.rest ?? binding?.config, binding?.fixed_arguments].map((value) =>
    h("textarea.mono", { rows: 3, spellcheck: "false", value: escapeUnseen(stringify(value ?? {}, 2)) }),
  );
  const enabled = h("input", { type: "checkbox", checked: !binding?.disabled });
  let version = binding?.version;
  return {
    fields: [
      field("Binding name", name),
      grants.length > 0 &&
        h(
          "fieldset.stack",
          h("legend", "Actions to grant"),
          grants.map((each) => each.element),
        ),
      scripts?.element,
      pool.element,
      slots.map((each) => each.element),
      binding?.disabled && choice(enabled, "Enable this binding"),
      fold(
        "More settings",
        field("Base URL", baseUrl, "Replaces the Skill's host, as for staging."),
        field("Config", config, "JSON. Never put a secret here."),
        field(
          "Fixed arguments",
          fixed,
          "JSON: a CEL expression for each argument that the model may not choose.",
        ),
      ),
    ],
    work: async () => {
      const typed = parseField("Config", config.value);
      const settings = {
        ...pool.read(),
        config: scripts ? scripts.read(typed) : typed,
        fixed_arguments: parseField("Fixed arguments", fixed.value),
        skill: { id: skill.id, source: skill.source, version: skill.version },
        actions: grants.filter(({ box }) => box.checked).map(({ box }) => box.value),
        credentials: Object.fromEntries((await Promise.all(slots.map((each) => each.read()))).flat()),
        base_url: baseUrl.value || null,
        disabled: !enabled.checked,
      };
      const question = { title: `Save ${name.value}?`, label: "Save anyway" };
      if (!(await agreeToChange(deployment, { bindings: { [name.value]: settings } }, question)))
        return false;
      const route = path`/deployments/${deployment}/bindings/${name.value}`;
      ({ version } = await put(route, { ...settings, expected_version: version }).catch((error) => {
        const isTaken = !version && error.type === "validation.version_conflict";
        throw isTaken
          ? new Error(
              `The deployment already has a binding named ${name.value}. Choose another name, or configure that one.`,
            )
          : error;
      }));
      toast(`Saved the binding ${name.value}.`);
      await saved();
    },
  };
}
