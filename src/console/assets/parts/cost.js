// Dollars and tokens. A cost that leaves tokens out never passes for the whole.

import { count } from "./parts.js";

/** @typedef {Pick<Api.Usage, "total_tokens" | "cost_usd" | "unpriced_tokens">} Spent */

/** In cents, or finer where those would hide most of it. @param {number} amount */
export const dollars = (amount) =>
  Number(amount).toLocaleString("en", {
    style: "currency",
    currency: "USD",
    maximumFractionDigits: amount < 0.001 ? 6 : amount < 1 ? 4 : 2,
  });

/** Nothing, if no model had prices. @param {Spent} usage */
export const cost = ({ cost_usd, unpriced_tokens }) =>
  cost_usd == null ? null : `${unpriced_tokens ? "At least " : ""}${dollars(cost_usd)}`;

/** @param {Spent} usage */
export const unpriced = (usage) =>
  usage.cost_usd == null ? usage.total_tokens : (usage.unpriced_tokens ?? 0);

/** @param {Spent} usage */
export const costAndTokens = (usage) =>
  [count(usage.total_tokens, "token"), cost(usage)].filter(Boolean).join(" · ");
