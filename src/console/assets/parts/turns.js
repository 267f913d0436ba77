// What the model was sent in each of a Run's Turns, and what it answered.

import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { costAndTokens } from "./cost.js";
import { explain } from "./forms.js";
import { code, lazyFold, meta, notice, paged } from "./parts.js";

/** Few, since each request repeats the conversation before it. */
const PAGE_SIZE = 10;

/** @param {Api.Turn} turn */
const turnView = ({ turn, model, provider, usage, errors, request, answer }) =>
  h(
    "article.item",
    { "aria-label": `Turn ${turn}` },
    h("header", h("h3", `Turn ${turn}`), meta(model, provider, usage && costAndTokens(usage))),
    errors.map((error) => notice("bad", explain({ message: error }))),
    request ? lazyFold("Request", () => code(request)) : h("p.muted", "The request cannot be rebuilt."),
    answer == null ? h("p.muted", "No answer was kept.") : lazyFold("Answer", () => code(answer)),
  );

/** @param {string} run */
export const turnsPanel = (run) =>
  h(
    "div.panel",
    lazyFold("What the model saw", async () => [
      h("small", "Requests are rebuilt from the transcript, with the profile's present options."),
      await paged(
        path`/runs/${run}/turns`,
        h("div.stack"),
        turnView,
        h("p.muted", "The model has taken no Turn."),
        PAGE_SIZE,
      ),
    ]),
  );
