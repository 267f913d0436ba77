// Model profiles: where each model is, what it costs, and whether it works.

import { can } from "../core/access.js";
import { all, path, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { costAndTokens } from "../parts/cost.js";
import { button, explain } from "../parts/forms.js";
import { badge, empty, heading, meta, notice, words } from "../parts/parts.js";
import { editPrices, pricesView } from "../usage/prices.js";

const CLOUDS = { azure: "Azure OpenAI", bedrock: "Amazon Bedrock", vertex: "Vertex AI" };
const FILES = { image: "images", pdf: "PDFs", text: "text files" };
/** @type {Partial<Record<Api.CredentialKind, string>>} */
const KINDS = { google_service_account: "Google service account", oauth: "OAuth grant" };

/** @param {Api.Model} model @param {Api.Credential[]} credentials */
function signsWith({ credential, aws_role }, credentials) {
  if (aws_role) return "the server's AWS role";
  const kind = credentials.find(({ name }) => name === credential)?.kind;
  return credential && [`${(kind && KINDS[kind]) ?? "credential"} `, h("code", credential)];
}

/** @param {Api.ModelCheck} check */
const checkView = ({ ok, steps, warnings, milliseconds, usage }) => [
  notice(
    ok ? "good" : "bad",
    h("strong", ok ? "It works." : "It does not work."),
    ` The check took ${(milliseconds / 1000).toFixed(1)} s and ${costAndTokens(usage)}.`,
    h(
      "ul",
      steps.map(({ step, ok, message }) =>
        h("li", `${words(step)}: ${ok ? "yes" : "no"}. `, message && explain({ message })),
      ),
    ),
  ),
  warnings.map((warning) => notice("warn", explain(warning))),
];

/** @param {Api.Model} model @param {number} index @param {Api.Credential[]} credentials @param {HTMLElement} result */
function modelView(model, index, credentials, result) {
  const takes = model.accepts?.map((kind) => FILES[kind]) ?? Object.values(FILES);
  return h(
    "div.item",
    h("div.actions", h("h3.mono", model.model), index > 0 && badge("fallback")),
    meta(
      model.cloud && CLOUDS[model.cloud],
      model.provider,
      model.project,
      model.region,
      model.base_url,
      signsWith(model, credentials),
      `takes ${takes.join(", ") || "no files"}`,
    ),
    pricesView(model),
    result,
  );
}

/** @param {Api.ModelRoutingProfile} profile @param {Api.Credential[]} credentials */
function profileView(profile, credentials) {
  const { key, models } = profile;
  const results = models.map(() => h("div.stack", { role: "status" }));
  const check = async () => {
    results.forEach((result) => fill(result, h("p.muted", "Checking…")));
    /** @type {Api.ProfileCheck} */
    const checked = await post(path`/model-routing-profiles/${key}/check`).finally(() =>
      results.forEach((result) => fill(result)),
    );
    if (checked.models.map(({ model }) => model).join() !== models.map(({ model }) => model).join())
      throw new Error("This profile has changed since the page was loaded. Reload it, then check again.");
    checked.models.forEach((each, index) => fill(results[index], checkView(each)));
  };
  return h(
    "section.panel.record",
    { "aria-label": `Profile ${key}` },
    h(
      "header",
      h("h2", key),
      h(
        "div.actions",
        can("save_model_routing_profile") && button("Set prices", () => editPrices(profile)),
        can("check_model_routing_profile") && button("Check", check),
      ),
    ),
    models.map((model, index) => modelView(model, index, credentials, results[index])),
  );
}

export async function modelsPage() {
  const [profiles, credentials] = await Promise.all([
    all("/model-routing-profiles"),
    can("list_credentials") ? all("/credentials") : [],
  ]);
  return h(
    "div.page",
    heading("Models", [
      "Each profile tries its models in order. Prices are for a million tokens.",
      can("check_model_routing_profile") && " A check sends each model a short, real exchange.",
    ]),
    profiles.length
      ? profiles.map((profile) => profileView(profile, credentials))
      : empty("chip", "No model profiles yet", explain("Create one with `countersign apply`.")),
  );
}
