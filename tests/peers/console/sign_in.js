import assert from "node:assert/strict";
import { api, ask, button, look, open, perform, refund, scene, sees, signIn, writes } from "./stage.js";

await perform(async () => {
  const [id] = (await ask("Refund order 7", refund("7", 500))).wake.ids;
  const key = await api("POST", "/keys", { principal: "user:bo", roles: ["approver"] });
  const page = await open(`/console/approvals/${id}`, { key: null });
  await sees(page, "API key");
  await look(page, "sign-in");
  await page.getByLabel("API key").fill("csk_wrong");
  await button(page, "Sign in").click();
  await page.getByRole("alert").getByText(/key/).first().waitFor();

  await signIn(page, key.token);
  await sees(page, "What will be sent");
  assert(page.url().endsWith(id));
  const policy = (await page.reload()).headers()["content-security-policy"];
  assert.match(policy, /default-src 'none'.*frame-ancestors 'none'/);
  assert.doesNotMatch(policy, /unsafe/);
  await sees(page, "What will be sent");

  // Scripts can reach neither the key nor the cookie.
  const [cookie] = await page.context().cookies();
  assert.deepEqual(
    [cookie.httpOnly, cookie.sameSite, cookie.value.includes(key.token)],
    [true, "Strict", false],
  );
  assert.deepEqual(await page.evaluate(() => [document.cookie, localStorage.length, sessionStorage.length]), [
    "",
    0,
    0,
  ]);

  for (const token of [{}, { "x-csrf-token": "none" }]) {
    const forged = await fetch(`${scene.url}/console/api/action-approvals/${id}/decisions`, {
      method: "POST",
      body: '{"decision": "approve"}',
      headers: { cookie: `${cookie.name}=${cookie.value}`, "content-type": "application/json", ...token },
    });
    assert.equal(forged.status, 403);
    assert.match((await forged.json()).error.message, /csrf/);
  }
  assert.equal((await api("GET", `/action-approvals/${id}`)).status, "pending");

  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await ground();
  await button(page, "Switch theme").click();
  await page.reload();
  await sees(page, "What will be sent");
  assert.notEqual(await ground(), light);

  await api("POST", `/keys/${key.id}/revoke`, {});
  await sees(page, "You were signed out");
  await signIn(page, scene.key);
  await sees(page, "What will be sent");
  await button(page, "Sign out").click();
  await sees(page, "API key");
  assert.deepEqual(await page.context().cookies(), []);
  assert.deepEqual(await writes(), []);
});
