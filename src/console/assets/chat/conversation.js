// A Session's messages, files and cards, and the reply that is being written.

import { h, keyed } from "../core/dom.js";
import { approvalCard } from "../approval/approval.js";
import { files } from "../parts/files.js";
import { icon } from "../parts/icons.js";
import { growingMarkdown, markdown, prepareMarkdown } from "../parts/markdown.js";
import { ofCall } from "../parts/outcome.js";
import { credentialCard, setupCard } from "./cards.js";
import { recall, remember } from "./memory.js";
import { failed, fromAgent, message } from "./messages.js";
import { callsOf, step } from "./steps.js";

/** @param {import("../core/live.js").Feed} feed @param {Api.Session} session @param {AbortSignal} signal */
export function conversation(feed, session, signal) {
  const [log, draft] = [h("ol.conversation"), growingMarkdown()];
  const place = keyed(log);
  /** @type {Map<string, ReturnType<typeof approvalCard>>} */
  const cards = new Map();

  /** @param {Api.Event} event @param {ReturnType<typeof callsOf>} calls */
  const draw = (event, calls) => {
    const { type, data, seq } = event;
    const run = feed.runs.get(event.run ?? "");
    const approval = "approval" in data && feed.approvals.get(data.approval);
    const credential = "credential_request" in data && feed.credentials.get(data.credential_request);
    const setup = "setup_request" in data && feed.setups.get(data.setup_request);
    // A call's files come as soon as it ends, since the reply may be long in coming, or never come.
    const unshown = (/** @type {Api.Artifact[]} */ artifacts = []) =>
      artifacts.filter((each) => !calls.has(each.action_call));
    if (type === "message.created")
      place(seq, `${run?.id} ${data.role !== "user" && [run?.error?.code, run?.output === undefined]}`, () =>
        message(event, feed, unshown(data.artifacts)),
      );
    // The server's reply says it, where there is one.
    else if (type === "run.failed" && feed.events[seq - 2]?.type !== "message.created")
      place(seq, 1, () => failed(data.error));
    else if (type === "reply.rejected")
      place(seq, 1, () => h("p.step", icon("repeat"), "An answer did not fit its schema"));
    else if (type === "run.canceled") {
      const [text, left] = [recall(`stopped ${event.run}`), files(unshown(run?.artifacts))];
      if (text || left) place(`${seq} left`, 1, () => fromAgent(text && markdown(text), left));
      place(seq, 1, () => h("p.step", icon("cross"), "Stopped"));
    } else if (type === "action_call.proposed") {
      const call = calls.get(data.action_call);
      if (call) place(seq, ofCall(call).label, () => step(event, call, feed));
    } else if (type === "action_call.ended") {
      const made = run?.artifacts?.filter((each) => each.action_call === data.action_call);
      if (made?.length) place(seq, 1, () => fromAgent(files(made)));
    } else if (approval) {
      const card = cards.get(approval.id) ?? approvalCard(approval, signal);
      cards.set(approval.id, card);
      place(approval.id, 1, () => card.element);
      card.update(approval);
    } else if (credential)
      place(credential.id, credential.version, () => credentialCard(credential, session));
    else if (setup) place(setup.id, setup.version, () => setupCard(setup, session));
  };

  let [seen, isWhole, written] = [0, false, ""];
  const update = async () => {
    const fresh = feed.events.slice(seen);
    seen = feed.events.length;
    // The server keeps nothing of a reply that was stopped.
    const ending = fresh.find(({ type }) => /^(turn|run)\.(completed|failed|canceled)$/.test(type));
    if (written && ending?.type === "run.canceled") remember(`stopped ${ending.run}`, written);
    if (fresh.length || !isWhole) {
      await prepareMarkdown(
        fresh.flatMap(({ type, data }) =>
          type === "message.created" && data.role !== "user" ? data.text : [],
        ),
      );
      // While the feed is cut off, the records may lag behind the events.
      isWhole = feed.connected;
      const calls = callsOf(feed, session);
      feed.events.forEach((event) => draw(event, calls));
    }
    written = feed.draft ? (feed.draft.start ? "… " : "") + feed.draft.characters.join("") : "";
    draft.update(written);
  };
  return { element: [h("div", { role: "log" }, log), h("div.message.agent.draft", draft.element)], update };
}
