// One case of an evaluation, with its replays side by side.

import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { costAndTokens } from "../parts/cost.js";
import { explain } from "../parts/forms.js";
import { badge, meta } from "../parts/parts.js";
import { callView } from "./cases.js";

/** @param {Api.Replay} replay @param {boolean} isRunning */
const replayView = ({ session, started, passed, explanation, calls, reply, usage }, isRunning) =>
  h(
    "div.item",
    h(
      "div.actions",
      badge(
        passed == null
          ? isRunning && !explanation
            ? started
              ? "running"
              : "queued"
            : "not_graded"
          : passed
            ? "passed"
            : "failed",
      ),
      meta(costAndTokens(usage), started && h("a", { href: path`/console/chat/${session}` }, "Read")),
    ),
    explanation && h("p", explain(explanation)),
    calls.map((call) => h("p", callView(call))),
    reply && h("div.said.reply", { tabindex: 0 }, h("p", reply)),
  );

/** @param {Api.CaseResult} result @param {boolean} isRunning */
export function resultView(result, isRunning) {
  const { live, candidate, without_skill, outcome, differs, beats_baseline } = result;
  const sides = Object.entries({
    Live: live,
    "With the change": candidate,
    "Without its Skill": without_skill,
  });
  return h(
    "section.panel",
    h(
      "div.actions",
      h("h2", result.case),
      badge(outcome),
      differs && badge("behaves_differently", "info"),
      beats_baseline === false && badge("no_longer_beats_the_baseline", "warn"),
    ),
    h(
      "div.pair",
      sides.map(
        ([title, replays]) =>
          replays.length > 0 &&
          h(
            "div.stack",
            h("h3", title),
            replays.map((replay) => replayView(replay, isRunning)),
          ),
      ),
    ),
  );
}
