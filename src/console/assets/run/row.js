// A Run's title, and its row in a list.

import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { deploymentLabel } from "../deployment/observe.js";
import { cost } from "../parts/cost.js";
import { explain } from "../parts/forms.js";
import { dated } from "../parts/list.js";
import { ofRun, outcomeBadge, waitingFor } from "../parts/outcome.js";
import { badge, clip, meta, row } from "../parts/parts.js";

/** @type {Record<Api.RunOrigin, string | null>} */
export const ORIGINS = {
  request: null,
  fork: "Forked from another Run",
  delegate: "Delegated by another Run",
  task: "A task of another Run",
  reconcile: "Checks an unknown outcome",
};

/** @param {Api.Run} run */
export const isOutside = (run) => run.kind === "direct" && run.origin === "request" && !run.compensation;

/** An outside agent's words never make a title, and nor do the ids in the server's. @param {Api.Run} run */
export function runTitle(run) {
  if (run.compensation) return "Undo the changes of a Run";
  if (run.origin === "reconcile") return "Look for what became of a call";
  if (isOutside(run)) return ["Direct calls", run.conversation && ` in ${clip(run.conversation, 80)}`];
  const attached = run.attachments?.map(({ name }) => name).join(", ") ?? "";
  return explain(clip(run.input.trim() || attached, 120) || "Direct calls");
}

/** @param {string} id @param {Child} label */
export const runLink = (id, label) => h("a", { href: path`/console/runs/${id}` }, label);

/** @param {Api.Run} run */
export const runRow = (run) =>
  row(
    path`/console/runs/${run.id}`,
    runTitle(run),
    [
      meta(
        deploymentLabel(run.deployment),
        run.requester,
        run.origin && ORIGINS[run.origin],
        dated(run.created_at),
        cost(run.usage),
        run.wake && waitingFor(run.wake, run),
      ),
      run.wake?.notice && h("p.aside.warn", explain(run.wake.notice)),
    ],
    run.simulated && badge("trial"),
    outcomeBadge(ofRun(run)),
  );
