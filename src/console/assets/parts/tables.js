// Tables, and the bars that make one a chart which reads as well aloud as it looks.

import { h } from "../core/dom.js";

/** @param {string} kind Its class. @param {string[]} titles @param {Child} rows */
export function table(kind, titles, rows) {
  const heads = titles.map((title) => h("th", { scope: "col" }, title));
  return h(`table.${kind}`, h("thead", h("tr", heads)), h("tbody", rows));
}

/** @param {Child} name @param {Child[]} cells */
export const tableRow = (name, ...cells) =>
  h(
    "tr",
    h("th", { scope: "row" }, name),
    cells.map((cell) => h("td", cell)),
  );

/** @param {Tone} tone @param {number} share Of the whole width, from 0 to 1. */
export function bar(tone, share) {
  const element = h(`span.${tone}`);
  element.style.width = `${100 * share}%`;
  return share > 0 && element;
}

/** @param {Child} drawn @param {Child} value What they come to. */
export const bars = (drawn, value) => h("div.bars", h("div", drawn), value);
