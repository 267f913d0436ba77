// One message, under the name of whoever really wrote it.

import { me } from "../core/access.js";
import { h } from "../core/dom.js";
import { stringify } from "../core/json.js";
import { files } from "../parts/files.js";
import { explain } from "../parts/forms.js";
import { markdown } from "../parts/markdown.js";
import { code, fold, notice } from "../parts/parts.js";

/** @import { Feed } from "../core/live.js" */
/** @typedef {Extract<Api.Event, { type: "message.created" }>} Said */

/** @param {Feed} feed @param {Api.Event} event @param {number} steps */
const earlier = (feed, { seq }, steps) => feed.events[seq - 1 - steps];

/** Nothing, for the reader's own words. @param {Said} event @param {Feed} feed */
function sender(event, feed) {
  // The server carries on after a card in its owner's name, in the same commit that closes the card.
  const cause = earlier(feed, event, 2);
  if (cause?.type.endsWith("_request.changed") && cause.created_at === event.created_at)
    return "Countersign, after the card was answered";
  const run = feed.runs.get(event.run ?? "");
  if (!run) return "Someone";
  if (run.origin === "task") return "Countersign, starting a background task";
  if (run.origin !== "request") return "The Agent that handed this over";
  const [, starter, name] = /^(schedule|trigger):(.*)/.exec(run.requester) ?? [];
  // One that was given no name goes by its id.
  if (starter) return /_[0-9a-f]{32}$/.test(name) ? `A ${starter}` : `The ${starter} “${name}”`;
  if (run.via) return `An application, for ${run.requester}`;
  return run.requester === me.principal ? "" : run.requester;
}

/** @param {Api.Failure} error @param {string} [reply] The server's, which ends with the way out. */
export function failed(error, reply = "") {
  const remedy = reply.split(error.message)[1];
  const lead = h("strong", "This could not be finished. ");
  if (error.code !== "model_unavailable") return notice("bad", lead, explain(error), remedy);
  const [cause, lasting] = error.message.split(/(?=Waiting will not help)/);
  return notice(
    "bad",
    h("p", lead, "The model gave no answer. ", lasting, remedy),
    fold("Details for an admin", h("p", explain({ message: cause }))),
  );
}

/** @param {Child[]} children */
export const fromAgent = (...children) => h("div.message.agent", h("span.spoken", "Agent: "), children);

/** @param {Said} event @param {Feed} feed @param {Api.Artifact[]} artifacts Those of its files that are not shown yet. */
export function message(event, feed, artifacts) {
  const { role, text, interim } = event.data;
  if (role === "user") {
    const name = sender(event, feed);
    const label = name ? h("small.sender", name) : h("span.spoken", "You: ");
    return h(`div.message.user${name && ".other"}`, label, text, files(artifacts));
  }
  const isReport = earlier(feed, event, 1)?.type === "task.ended";
  const { error, output } = (!interim && feed.runs.get(event.run ?? "")) || {};
  if (error) return h("div.message", failed(error, text), files(artifacts));
  if (!text.trim() && !artifacts.length)
    return notice("warn", "The model answered with nothing. Ask again, perhaps in other words.");
  return fromAgent(
    isReport && h("small.sender", "Report of a background task"),
    output === undefined ? markdown(text) : code(stringify(output, 2)),
    files(artifacts),
  );
}
