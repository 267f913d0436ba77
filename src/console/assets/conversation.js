// A Session's messages, files and cards, kept up to date.

import { can } from "./access.js";
import { path } from "./api.js";
import { approvalCard } from "./approval.js";
import { callName, failure } from "./calls.js";
import { credentialCard, setupCard } from "./cards.js";
import { h, keyed } from "./dom.js";
import { icon } from "./icons.js";
import { markdown } from "./markdown.js";
import { badge } from "./parts.js";

/** @param {Api.Artifact} artifact */
export function artifactView({ id, name, media_type, bytes }) {
  if (!can("download_artifact")) return h("p.muted", name);
  const href = path`/console/api/artifacts/${id}`;
  return media_type === "image/png"
    ? h("a.picture", { href, target: "_blank" }, h("img", { src: href, alt: name }))
    : h(
        "a.file",
        { href, target: "_blank", download: name },
        icon("file"),
        h("strong", name),
        h("small", `${Math.ceil(bytes / 1000)} kB`),
      );
}

/** @param {Api.Event} event */
function message({ data }) {
  return data.role === "user"
    ? h("div.message.user", h("span.spoken", "User: "), data.text)
    : h(
        "div.message.agent",
        h("span.spoken", "Agent: "),
        markdown(data.text),
        data.artifacts?.map(artifactView),
      );
}

/** @param {import("./live.js").Feed} feed @param {Api.Session} session */
export function conversation(feed, session) {
  const element = h("ol.conversation");
  const place = keyed(element);
  /** @type {Map<string, ReturnType<typeof approvalCard>>} */
  const cards = new Map();

  /** @param {Api.Event} event @param {Map<string, string>} endings */
  const draw = (event, endings) => {
    const { type, data, seq } = event;
    const approval = feed.approvals.get(data.approval);
    const credential = feed.credentials.get(data.credential_request);
    const setup = feed.setups.get(data.setup_request);
    if (type === "message.created") place(seq, 1, () => message(event));
    else if (type === "run.failed") place(seq, 1, () => failure(data.error));
    else if (type === "run.canceled") place(seq, 1, () => h("p.step", icon("cross"), "Stopped"));
    else if (type === "action_call.proposed") {
      const status = endings.get(data.action_call) ?? "";
      const name = callName({ binding: data.binding, action: data.action });
      place(seq, status, () =>
        h(
          "a.step",
          { href: path`/console/runs/${event.run ?? ""}` },
          icon("bolt"),
          h("code", name),
          status === "succeeded" ? icon("check") : badge(status),
        ),
      );
    } else if (approval) {
      const card = cards.get(approval.id) ?? approvalCard(approval);
      cards.set(approval.id, card);
      place(approval.id, 1, () => card.element);
      card.update(approval);
    } else if (credential)
      place(credential.id, credential.version, () => credentialCard(credential, session));
    else if (setup) place(setup.id, setup.version, () => setupCard(setup, session));
  };
  let drawn = -1;
  const update = () => {
    if (drawn === feed.events.length) return;
    // While the feed is cut off, the records may lag behind the events.
    drawn = feed.connected ? feed.events.length : -1;
    const ended = feed.events.filter(({ type }) => type === "action_call.ended");
    const endings = new Map(
      ended.map(({ data }) => [
        data.action_call,
        data.error?.code === "outcome_unknown" ? "outcome_unknown" : data.status,
      ]),
    );
    feed.events.forEach((event) => draw(event, endings));
  };
  return { element, update };
}
