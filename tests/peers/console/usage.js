// Prices, files in chat, typed answers, and what they all cost.

import assert from "node:assert/strict";
import {
  api,
  ask,
  button,
  call,
  look,
  open,
  panel,
  perform,
  press,
  refusal,
  say,
  script,
  sees,
  send,
} from "./stage.js";

async function aModelIsPricedAndChecked(page) {
  await sees(page, "These costs leave out 120 tokens");
  await page.getByRole("link", { name: "Set prices" }).click();
  await press(button(page, "Set prices"));
  await page.getByLabel("Input", { exact: true }).fill("100");
  await press(button(page, "Save"));
  await sees(page, "both input and output");
  await page.getByLabel("Output").fill("500");
  await press(button(page, "Save"));
  await sees(page, "$500.00");
  await script(refusal(401, { error: { message: "No such key" } }));
  await press(button(page, "Check"));
  await sees(page, "It does not work.");
  await sees(page, "No such key");
  await look(page, "models");
}

/** Drops or pastes a picture that the browser draws. */
const give = (page, how, name) =>
  page.getByLabel("Message").evaluate(
    async (box, [how, name]) => {
      const canvas = new OffscreenCanvas(120, 80);
      canvas.getContext("2d").fillRect(10, 10, 60, 60);
      const data = new DataTransfer();
      data.items.add(new File([await canvas.convertToBlob()], name));
      const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
      box.dispatchEvent(new (how === "drop" ? DragEvent : ClipboardEvent)(how, options));
    },
    [how, name],
  );

async function filesTaintUnlessTrusted(page) {
  await page.goto("/console/chat/new?deployment=support-prod");
  const trust = page.getByLabel("I trust these files");
  await give(page, "drop", "vase.png");
  await press(trust);
  await script(say("A vase."));
  await send(page, "");
  await sees(page.getByRole("log"), "A vase.");
  await page.waitForFunction(() => document.querySelector(".user .picture img")?.naturalWidth === 120);
  const id = page.url().split("/").pop();
  assert.equal((await api("GET", `/sessions/${id}`)).tainted, false);

  await give(page, "paste", "crack.png");
  await press(trust);
  await give(page, "paste", "box.png");
  assert.equal(await trust.isChecked(), false);
  await look(page, "chat-trust");
  await script(say("Cracked."));
  await send(page, "And these?");
  await sees(page.getByRole("log"), "Cracked.");
  await sees(page, "Untrusted content");
  await page.goto("/console/runs");
  await page.getByRole("link", { name: /^vase\.png.*\$0\.02/ }).click();
  await page.getByRole("img", { name: "vase.png" }).waitFor();
}

async function aRunShowsItsOutputAndCost(page) {
  const { source, version } = (await api("GET", "/skills")).data.find((skill) => skill.id === "chart");
  await api("PUT", "/deployments/support-prod/bindings/chart", {
    skill: { id: "chart", source, version },
    actions: ["draw"],
  });
  const output_schema = { type: "object", properties: { total: { type: "integer" } }, required: ["total"] };
  await api("PUT", "/agents/support", { output_schema, expected_version: 1 });
  await api("PUT", "/deployments/support-prod", {
    agent_version: 2,
    limits: { monthly_usd: 25, principal_usd_per_day: 0.5 },
    expected_version: (await api("GET", "/deployments/support-prod")).version,
  });
  const chart = call("chart__draw", { type: "bar", title: "Sum", data: [["Jan", 12]], x: "0", y: ["1"] });
  const run = await ask("Add up", chart, say('{"total": "12"}'), say('{"total": 12}'));
  await page.goto(`/console/runs/${run.id}`);
  await sees(panel(page, "Output"), '"total": 12');
  await sees(page.locator(".facts"), "$0.06");
  await sees(page, "The answer did not fit its schema");
  await page.locator("summary", { hasText: "chart.draw" }).click();
  await page.locator(".call img").waitFor();
  await look(page, "run-typed");
  await page.goto("/console/deployments/support-prod");
  await sees(page, "Output schema");
  await sees(panel(page, "Limits"), /\$25\.00.*\$0\.50/);
}

async function usageIsSummedAndBudgeted(page) {
  await page.getByRole("link", { name: "Its usage this month" }).click();
  await sees(page.locator(".figures"), "At least $0.10");
  await sees(panel(page, "Cost by day"), "$0.10");
  await page.getByLabel("Group by").selectOption("model");
  await page.getByRole("columnheader", { name: "Model" }).waitFor();
  await page.getByRole("link", { name: "7 days" }).click();
  await page.locator(".tabs [aria-current]", { hasText: "7 days" }).waitFor();
  assert.equal(await page.getByLabel("Group by").inputValue(), "model");
  await press(button(page, "Change the budget"));
  await page.getByLabel("Dollars").fill("0.05");
  await press(button(page, "Save"));
  await sees(page, "$0.10 used of $0.05");
  await sees(page, "This is spent.");
  await panel(page, "Cost by day").scrollIntoViewIfNeeded();
  await look(page, "usage");
  await press(button(page, "Change the budget"));
  await page.getByLabel("Dollars").fill("");
  await press(button(page, "Save"));
  await sees(page, "$0.10 used, with no limit");
}

await perform(async () => {
  await ask("Hello", say("Hello."));
  const page = await open("/console/usage");
  await aModelIsPricedAndChecked(page);
  await filesTaintUnlessTrusted(page);
  await aRunShowsItsOutputAndCost(page);
  await usageIsSummedAndBudgeted(page);
});
