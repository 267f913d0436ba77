// A new conversation: whom it is with, and its first message.

import { can, has, me } from "../core/access.js";
import { path } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { amend, go } from "../core/router.js";
import { field, literalInput, select } from "../parts/forms.js";
import { back, empty, notice } from "../parts/parts.js";
import { composer } from "./composer.js";
import { obstacle, ownDeployment } from "./deployments.js";

/** No deployment can have this name. */
const ANOTHER = "?";

/** @param {Api.OwnDeployment} deployment @returns {[string, string]} */
const option = ({ name, paused, mode }) => [
  name,
  `${name}${paused ? " (paused)" : ""}${mode === "observe" ? " (OBSERVE ONLY)" : ""}`,
];

/** @param {Api.OwnDeployment[]} own @param {string | null} linked @param {AbortSignal} signal */
export async function newChat(own, linked, signal) {
  if (!can("start_run"))
    return empty("chat", "Choose a conversation", "You can read conversations, but not start one.");
  const named = linked ? await ownDeployment(linked) : undefined;
  const offered = [...own.filter(({ id }) => id !== named?.id), ...(named ? [named] : [])]
    .filter((each) => each.has_agent && !each.retired)
    .sort((one, other) => one.name.localeCompare(other.name));
  // A member's list has only those that they have used.
  const knowsAll = has("viewer") || has("approver") || Boolean(me.deployments);
  if (knowsAll && !offered.length && !linked)
    return empty("chat", "No Agent to talk to", "No deployment that is in use has one. An admin can add it.");

  // A link that names one deployment never selects another.
  const first = offered.find((each) => (linked ? each === named : !each.paused));
  const options = offered.map(option);
  if (!first) options.unshift(["", "Choose…"]);
  if (!knowsAll) options.push([ANOTHER, "Another, by its name…"]);
  const [menu, typed] = [select(options, first?.name), literalInput()];
  const picks = knowsAll || offered.length > 0;
  const byName = field(picks ? "Its name" : "Deployment", typed, "Type it once. It is offered from then on.");
  const problem = h("div.stack", { role: "status" });
  const chosen = () => (byName.hidden ? menu.value : typed.value.trim());
  /** @param {Child} why */
  const show = (why) => {
    byName.hidden = picks && menu.value !== ANOTHER;
    fill(problem, why && notice("warn", why));
  };
  // So that a draft comes back with the deployment that it was meant for.
  const keep = () => amend(["deployment"], new URLSearchParams(chosen() ? { deployment: chosen() } : {}));
  menu.onchange = () => {
    const picked = offered.find(({ name }) => name === menu.value);
    show(picked && obstacle(picked));
    keep();
  };
  typed.oninput = () => (show(null), keep());
  show(named ? obstacle(named) : linked && ["This link names ", h("q", linked), ". ", obstacle(named)]);

  const target = () => {
    if (!chosen()) throw new Error(`${byName.hidden ? "Choose" : "Name"} the deployment to talk to.`);
    return { deployment: chosen() };
  };
  return h(
    "div.page.start",
    back("/console/chat", "Conversations"),
    h("h1", "New conversation"),
    h("p.muted", "Anything that policy holds comes back here for a decision."),
    picks && field("Deployment", menu),
    byName,
    problem,
    composer("new", target, (run) => signal.aborted || go(path`/console/chat/${run.session}`), signal),
  );
}
