import assert from "node:assert/strict";
import { ask, button, open, perform, refund, sections, sees } from "./stage.js";

await perform(async () => {
  const run = await ask("Refund order 7", refund("7", 500));
  const page = await open(`/console/approvals/${run.wake.ids[0]}`);
  await sees(page, "What will be sent");
  await sees(page, "can be read but not decided");
  assert.equal(await button(page, "Approve").count(), 0);
  assert.deepEqual(await sections(page), [
    "console",
    "approvals",
    "standing",
    "chat",
    "runs",
    "deployments",
    "evaluations",
    "models",
    "usage",
    "runners",
    "catalog",
    "keys",
    "audit",
  ]);
  await page.goto("/console/proposals");
  await sees(page, "Not available");
});
