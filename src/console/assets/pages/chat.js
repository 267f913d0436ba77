// Chat: your conversations, and the one that is open.

import { can, drives, has } from "../core/access.js";
import { all, get, path } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { Feed } from "../core/live.js";
import { taint } from "../approval/approval.js";
import { composer } from "../chat/composer.js";
import { conversation } from "../chat/conversation.js";
import { nameOf, obstacle, ownDeployment } from "../chat/deployments.js";
import { progress } from "../chat/progress.js";
import { newChat } from "../chat/start.js";
import { icon } from "../parts/icons.js";
import { list } from "../parts/list.js";
import { ofRun, outcomeBadge } from "../parts/outcome.js";
import { back, badge, clip, empty, meta, notice, when } from "../parts/parts.js";

/** @param {Api.Session} session @param {Api.OwnDeployment | undefined} deployment @param {() => unknown} sent
 * @param {AbortSignal} signal */
function foot(session, deployment, sent, signal) {
  if (session.gateway) return notice("plain", "These are an outside agent's calls. Nobody can write here.");
  if (deployment?.retired) return notice("plain", obstacle(deployment));
  if (!can("start_run") || !drives(session) || session.conversation || session.simulated)
    return notice("plain", "You can read this conversation, but not write in it.");
  const paused = deployment?.paused && notice("warn", obstacle(deployment));
  const target = { session: session.id, deployment: session.deployment };
  return [
    paused,
    composer(
      session.id,
      () => target,
      () => (paused && paused.remove(), sent()),
      signal,
    ),
  ];
}

/** @param {string} id @param {AbortSignal} signal */
async function openChat(id, signal) {
  /** @type {[Api.Session, Feed]} */
  const [session, feed] = await Promise.all([get(path`/sessions/${id}`), new Feed(id).load()]);
  const [log, state] = [conversation(feed, session, signal), progress(feed, session, signal)];
  const flags = h("div.actions");
  // Laid out in reverse, which makes the browser keep to the end as it grows.
  const scroller = h(
    "section.scroller",
    { tabindex: 0, "aria-label": "Conversation" },
    h(
      "div.thread",
      (session.gateway || session.tainted_by === "trigger") && taint(session.tainted_by),
      log.element,
      state.element,
    ),
  );
  const draw = async () => {
    await log.update();
    state.update();
    fill(
      flags,
      session.simulated && badge("simulated"),
      (session.tainted_by || feed.events.some(({ type }) => type === "session.tainted")) &&
        badge("untrusted_content", "warn"),
    );
  };
  const [deployment] = await Promise.all([ownDeployment(session.deployment), draw()]);
  feed.follow(signal, draw);

  return h(
    "div.chat",
    h(
      "header",
      back("/console/chat", "Conversations"),
      h(
        "div",
        h("h1", nameOf(deployment) ?? "Conversation"),
        h("small", session.owner.replace(/:sched_\w+$/, ""), session.name && ` · ${session.name}`),
      ),
      flags,
    ),
    scroller,
    h(
      "footer",
      foot(session, deployment, () => (scroller.scrollTop = 0), signal),
    ),
  );
}

/** @param {string} open @param {Api.OwnDeployment[]} own @param {AbortSignal} signal */
function conversations(open, own, signal) {
  /** @param {Api.Conversation} conversation @param {import("../parts/list.js").View<Api.Conversation>} view */
  const row = ({ id, title, deployment, status, created_at }, view) =>
    h(
      "a.entry",
      { href: view.link(path`/console/chat/${id}`), "aria-current": id === open && "true" },
      h("strong.line", clip(title || (status ? "Files" : "No messages yet"), 120)),
      meta(
        nameOf(own.find((each) => each.id === deployment)),
        when(created_at),
        status &&
          status !== "completed" &&
          status !== "canceled" &&
          outcomeBadge(ofRun({ status, deployment })),
      ),
    );
  const others = (has("viewer") || has("approver")) && "Other people's are reached from their Runs.";
  return list({
    signal,
    route: "/me/conversations",
    noun: "conversation",
    search: "Search conversations",
    order: "newest",
    layout: "entries",
    live: true,
    row,
    none: empty("chat", "No conversations yet", others),
  });
}

/** @param {Visit} visit */
export async function chatPage({ id, query, signal }) {
  /** @type {Promise<Api.OwnDeployment[]>} */
  const own = all("/me/deployments");
  const [detail, index] = await Promise.all([
    id && id !== "new"
      ? openChat(id, signal)
      : own.then((known) => newChat(known, query.get("deployment"), signal)),
    own.then((known) => conversations(id, known, signal)),
  ]);
  return h(
    `div.split${id ? ".opened" : ""}`,
    h(
      "section.index",
      h(
        "header",
        h("h1", "Chat"),
        can("start_run") && h("a.button.secondary", { href: "/console/chat/new" }, icon("plus"), "New"),
      ),
      index.element,
    ),
    h("div.detail", detail),
  );
}
