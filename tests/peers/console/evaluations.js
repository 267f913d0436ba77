// Cases, evaluations, and the flag on a Skill that no longer helps.

import assert from "node:assert/strict";
import { api, button, ended, look, open, panel, perform, press, sees, writes } from "./stage.js";

const DEPLOYMENT = "/deployments/support-prod";

async function aRunIsSaved(page, run) {
  await press(button(page, "Save as a case"));
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Name").fill("damaged-goods-1");
  await press(button(dialog, "Save"));
  await sees(dialog, "has a case of that name");
  await dialog.getByLabel("Name").fill("refund");
  await dialog.getByLabel("The reply must contain").fill("Sorry\n\n done ");
  await press(button(dialog, "Save"));
  await sees(page, "Saved.");
  const { expect, session } = await api("GET", `${DEPLOYMENT}/cases/refund`);
  assert.deepEqual(
    [session, expect.reply_contains, expect.calls.map(({ action }) => action)],
    [run.session, ["Sorry", "done"], ["refund"]],
  );
}

async function aChangeRegresses(page) {
  await page.goto(`/console${DEPLOYMENT}`);
  const saved = page.getByRole("article", { name: "Case refund" });
  await saved.locator("summary").click();
  await sees(saved, /Calls payments.refund with .*cents: 500.*held by policy/);
  await look(page, "cases");
  await press(button(page, "Evaluate"));
  await page.getByRole("dialog").getByLabel("Agent").selectOption("2");
  assert.equal(await page.getByLabel("Instructions").inputValue(), "Be lavish.");
  await look(page, "evaluation-start");
  await press(button(page, "Start"));
  await sees(page, "It regressed. Of 2 cases: 1 regressed, 1 passed.");
  await sees(page, /^Changed Agent version$/);
  const [live, changed] = await panel(page, "refund").locator(".pair > *").allTextContents();
  assert.match(live, /^LivePassed.*\$0\.04.*cents: 500\b/);
  assert.match(changed, /^With the changeFailed.*cents: 5000/);
  await look(page, "evaluation");
  await panel(page, "refund").getByRole("link", { name: "Read" }).last().click();
  await page.locator("a.step").click();
  await page.getByRole("link", { name: "See the evaluation" }).waitFor();
}

async function aSkillIsFlagged(page) {
  await page.goto(`/console${DEPLOYMENT}`);
  await press(button(page.getByRole("article", { name: "Case refund" }), "Delete"));
  await press(button(page.getByRole("dialog"), "Delete"));
  await page.getByRole("article", { name: "Case refund" }).waitFor({ state: "detached" });
  await press(button(page, "Evaluate"));
  await press(button(page, "Start"));
  await sees(page, "Nothing regressed. Of 1 case: 1 passed.");
  await sees(page, "Without its Skill");
  await page.goto("/console/evaluations?deployment=support-prod");
  await sees(page.locator(".row").first(), "As it is");
  await look(page, "evaluations");
  for (const list of ["catalog", "proposals"]) {
    await page.goto(`/console/${list}`);
    await page.getByRole("link", { name: /damaged-goods.*No longer beats the baseline/ }).click();
    await sees(page, "1 replay passed with it and 1 without");
  }
}

await perform(async () => {
  await api("PUT", "/agents/support", { instructions: "Be lavish.", expected_version: 1 });
  const run = await api("POST", "/runs?wait=80", { deployment: "support-prod", input: "Refund order 7" });
  await api("POST", `/action-approvals/${run.wake.ids[0]}/decisions`, { decision: "approve" });
  await ended(run);
  const page = await open(`/console/runs/${run.id}`);
  await aRunIsSaved(page, run);
  await aChangeRegresses(page);
  await aSkillIsFlagged(page);
  assert.equal((await writes()).length, 1);
});
