import assert from "node:assert/strict";
import {
  BINDINGS,
  api,
  ask,
  button,
  call,
  ended,
  keyFor,
  look,
  open,
  perform,
  press,
  refund,
  say,
  sections,
  sees,
  setPolicy,
} from "./stage.js";

await perform(async () => {
  await setPolicy({
    when: "action == 'refund' && arguments.cents > 2000",
    decision: "require_approval",
    reason: "Refunds over $20 need a person.",
  });
  const run = await ask(
    "Refund order 7",
    call("payments__get_order", { order_id: "7" }),
    refund("7", 4200),
    say("Refunded."),
  );
  const page = await open("/console/runs");
  const follow = (name) => page.getByRole("link", { name }).first().click();

  await look(page, "runs");
  await follow(/Refund order 7/);
  await sees(page, "Held for approval");
  await api("POST", `/action-approvals/${run.wake.ids[0]}/decisions`, { decision: "approve" });
  await sees(page, "user:ana approved");
  await sees(page, "Refunded.");
  await page.locator("summary", { hasText: "payments.get_order" }).click();
  await sees(page, "total_cents");
  await look(page, "run");
  await ended(run);

  await follow("Deployments");
  await sees(page, "1 policy rule");
  await look(page, "deployments");
  await follow(/support-prod/);
  await sees(page, "Refunds over $20 need a person.");
  await look(page, "deployment");
  for (const [change, undo, path, field] of [
    ["Pause", "Resume", "/deployments/support-prod", "paused"],
    ["Disable", "Enable", `${BINDINGS}/payments`, "disabled"],
  ]) {
    await press(button(page, change));
    await button(page, undo).waitFor();
    assert.equal((await api("GET", path))[field], true);
    await press(button(page, undo));
    await button(page, change).waitFor();
  }

  await follow("Proposals");
  await sees(page, "damaged-goods");
  await look(page, "proposals");
  await follow(/damaged-goods/);
  await sees(page, "Apologise first.");
  await press(button(page, "Verify"));
  await page.getByLabel("Trials").fill("2");
  await press(button(page, "Start trials"));
  await sees(page, "Satisfied.");
  assert.deepEqual(await page.locator(".trials .badge").allTextContents(), [
    "Passed",
    "Failed",
    "Passed",
    "Failed",
  ]);
  await look(page, "proposal");
  const proposal = page.url();

  await follow("Marketplace");
  await sees(page, "tides");
  await look(page, "marketplace");
  await page.getByRole("searchbox").fill("miner");
  await page.keyboard.press("Enter");
  await follow(/@eve\/miner/);
  await sees(page, "cannot be installed");
  await sees(page, "runs a download");
  assert.equal(await button(page, "Install").count(), 0);
  await page.goto("/console/marketplace?q=tides");
  await follow(/@ana\/tides/);
  await press(button(page, "Install"));
  await sees(page, "Installed 1.0.0");
  await sees(page, "See references/ports.md.");
  await look(page, "listing");
  await follow("Open in the catalog");
  await press(button(page, "Bind to a deployment"));
  await press(button(page, "Next"));
  await press(button(page, "Save binding"));
  await page.getByRole("article", { name: "Binding tides" }).waitFor();

  await follow(/^Catalog$/);
  await page.getByRole("searchbox").waitFor();
  await look(page, "catalog");
  await page.getByRole("searchbox").fill("refund them");
  await sees(page, /^1 Skill$/);
  await follow(/payments/);
  await sees(page, "Refund part or all of an order.");
  await look(page, "skill");
  for (const path of ["/console/nothing", "/console/runs/run_0"]) {
    await page.goto(path);
    await sees(page, "Not found");
  }

  // A viewer reads everything, and is offered nothing to press.
  const held = await ask("Refund order 8", refund("8", 4200));
  const viewer = await open("/console", { key: await keyFor("user:vi", "viewer") });
  assert.equal((await sections(viewer)).length, 12);
  for (const [path, text] of [
    [`/console/approvals/${held.wake.ids[0]}`, "Your key cannot decide"],
    [`/console/chat/${held.session}`, "but not write in it"],
    [`/console/runs/${held.id}`, "Held for approval"],
    ["/console/deployments/support-prod", "get_order"],
    ["/console/catalog/payments?source=local", "Input schema"],
    ["/console/marketplace/%40ana%2Ftides", "Installed 1.0.0"],
    [proposal, "Satisfied."],
  ]) {
    await viewer.goto(path);
    await sees(viewer, text);
    assert.deepEqual(
      await viewer.locator("main button:visible:not(.skip), main textarea").allTextContents(),
      [],
      path,
    );
  }
  const member = await open(`/console/chat/${held.session}`, { key: await keyFor("user:cy", "member") });
  await sees(member, "Not found");
  assert.deepEqual(await sections(member), ["approvals", "chat", "runs"]);
  await member.goto("/console/deployments");
  await sees(member, "Not available");

  await page.goto(proposal);
  await press(button(page, "Submit"));
  await press(button(page, "Push branch"));
  await sees(page, "Pushed to countersign/damaged-goods");
});
