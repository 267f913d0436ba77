// The tenant's monthly budget, and how much of it is used.

import { can } from "../core/access.js";
import { get, put } from "../core/api.js";
import { h } from "../core/dom.js";
import { refresh } from "../core/router.js";
import { dollars } from "../parts/cost.js";
import { button, field, numberInput, numberOf, submit } from "../parts/forms.js";
import { count, notice, panel } from "../parts/parts.js";
import { recordDialog } from "../parts/stale.js";
import { bar } from "../parts/tables.js";

/** @param {number} amount */
const tokens = (amount) => count(amount, "token");

/** @param {number} used @param {number | null | undefined} most @param {(amount: number) => string} written */
function allowance(used, most, written) {
  if (most == null) return h("p", h("strong", written(used)), " used, with no limit");
  const share = used >= most ? 1 : used / most;
  return h(
    "div.field",
    h("p", h("strong", written(used)), ` used of ${written(most)}`),
    h("div.shares.meter", bar(share === 1 ? "bad" : share >= 0.8 ? "warn" : "info", share)),
    share === 1 && notice("bad", "This is spent. No Run starts until it is raised, or the month ends."),
  );
}

/** @param {Api.Budget} record */
const edit = (record) =>
  recordDialog(
    {
      title: "Monthly budget",
      confirm: submit("Save"),
      record,
      read: () => get("/budget"),
      compared: (now) => ({ dollars: now.monthly_usd, tokens: now.monthly_tokens }),
    },
    ({ monthly_usd, monthly_tokens, version }) => {
      const [usd, amount] = [numberInput(monthly_usd, "any"), numberInput(monthly_tokens, "1")];
      return {
        fields: [
          h("p.muted", "Once either is spent, Runs stop and no more start. Leave one empty for no limit."),
          field("Dollars", usd, "A model with no prices counts for nothing here."),
          field("Tokens", amount),
        ],
        work: () =>
          put("/budget", {
            monthly_usd: numberOf(usd),
            monthly_tokens: numberOf(amount),
            expected_version: version,
          }).then(refresh),
      };
    },
  );

export async function budgetPanel() {
  /** @type {Api.Budget} */
  const budget = await get("/budget");
  const { used_usd = 0, monthly_usd, used_tokens, monthly_tokens, unpriced_tokens = 0 } = budget;
  return panel(
    "The tenant's budget for this month",
    h("div.pair", allowance(used_usd, monthly_usd, dollars), allowance(used_tokens, monthly_tokens, tokens)),
    unpriced_tokens > 0 &&
      h("small", `The dollars leave out ${tokens(unpriced_tokens)} of models with no prices.`),
    h("div.actions", can("save_budget") && button("Change the budget", () => edit(budget))),
  );
}
