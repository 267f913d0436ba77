// A model's prices, and changing them.

import { get, path, put } from "../core/api.js";
import { h } from "../core/dom.js";
import { refresh } from "../core/router.js";
import { field, numberInput, numberOf, submit } from "../parts/forms.js";
import { count, facts } from "../parts/parts.js";
import { recordDialog } from "../parts/stale.js";

const RATES = /** @type {const} */ ([
  ["input", "Input"],
  ["output", "Output"],
  ["cached_input", "Cached input"],
  ["cache_write_input", "Cache write"],
]);

/** A price keeps every digit. @param {Omit<Api.ModelPrices, "long_context">} prices */
function rates(prices) {
  const written = (/** @type {number | null | undefined} */ rate) =>
    rate != null &&
    Number(rate).toLocaleString("en", { style: "currency", currency: "USD", maximumFractionDigits: 9 });
  return facts(Object.fromEntries(RATES.map(([name, label]) => [label, written(prices[name])])));
}

/** @param {Api.Model} model */
export function pricesView({ prices }) {
  if (!prices) return h("p.aside.warn", "It has no prices, so it counts toward no cost or limit in dollars.");
  const long = prices.long_context;
  return [
    rates(prices),
    long && [
      h("small", `For a request with over ${count(long.above_input_tokens, "input token")}:`),
      rates(long),
    ],
  ];
}

/** @param {Api.Model} model */
function priceFields(model) {
  const inputs = RATES.map(([name]) => numberInput(model.prices?.[name], "any"));
  const read = () => {
    const given = RATES.map(([name], index) => [name, numberOf(inputs[index])]);
    if (given.every(([, rate]) => rate === null)) return { ...model, prices: undefined };
    const prices = { ...model.prices, ...Object.fromEntries(given) };
    if (prices.input === null || prices.output === null)
      throw new Error(`Give ${model.model} a price for both input and output, or no prices at all.`);
    return { ...model, prices };
  };
  const fields = RATES.map(([, label], index) => field(label, inputs[index]));
  return { element: h("fieldset", h("legend", model.model), h("div.pair.tight", fields)), read };
}

/** @param {Api.ModelRoutingProfile} record */
export function editPrices(record) {
  const route = path`/model-routing-profiles/${record.key}`;
  const title = `Prices in ${record.key}`;
  return recordDialog({ title, confirm: submit("Save"), record, read: () => get(route) }, (now) => {
    const models = /** @type {Api.Model[]} */ (now.models).map(priceFields);
    return {
      fields: [
        h(
          "p.muted",
          "In dollars for a million tokens, from now on. A cache price that is left empty is that of input.",
        ),
        models.map(({ element }) => element),
      ],
      work: () =>
        put(route, { models: models.map(({ read }) => read()), expected_version: now.version }).then(refresh),
    };
  });
}
