// Buttons, forms and dialogs that show their own progress and errors.

import { fill, h } from "../core/dom.js";
import { explain } from "./errors.js";
import { icon } from "./icons.js";

export { explain };

const TOAST_MS = 6000;
let lastId = 0;

/** @param {Child} text @param {Tone} [tone] */
export function toast(text, tone = "good") {
  const isTrouble = tone === "bad" || tone === "warn";
  const picture = isTrouble ? "warning" : tone === "good" ? "check" : "info";
  const note = h(`div.toast.${tone}`, icon(picture), h("span", text));
  document.getElementById("toasts")?.replaceChildren(note);
  setTimeout(() => note.remove(), isTrouble ? 2 * TOAST_MS : TOAST_MS);
}

/** Ignores a second press while the first is at work. Unlike `disabled`, that keeps the focus.
 * @param {HTMLElement} element @param {() => unknown} work @param {(error: unknown) => void} failed */
async function busy(element, work, failed) {
  if (element.hasAttribute("aria-busy")) return;
  element.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    failed(error);
  } finally {
    element.removeAttribute("aria-busy");
  }
}

/** @param {Child} label @param {() => unknown} work @param {string} [kind] */
export function button(label, work, kind = "secondary") {
  const element = h("button", { type: "button", class: `button ${kind}` }, label);
  element.onclick = () => busy(element, work, (error) => toast(explain(error), "bad"));
  return element;
}

/** @param {import("./icons.js").Icon} name @param {string} label @param {() => unknown} work */
export function iconButton(name, label, work, kind = "quiet instant") {
  return Object.assign(button(icon(name), work, kind), { title: label, ariaLabel: label });
}

/** @param {Child} label @param {string} [kind] */
export const submit = (label, kind = "primary") => h("button", { class: `button ${kind}` }, label);

/** Controls have no names, so a form that the browser submitted by itself would carry nothing.
 * @param {Child} fields @param {Child} buttons @param {() => unknown} work */
export function form(fields, buttons, work) {
  const problem = h("div.problem", { role: "alert" });
  const element = h("form.stack", fields, problem, buttons && h("div.actions", buttons));
  element.onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    busy(element, work, (error) => fill(problem, explain(error)).scrollIntoView({ block: "nearest" }));
  };
  return element;
}

/** @param {Child} label @param {HTMLElement} control @param {Child} [hint] */
export function field(label, control, hint) {
  control.id = `field-${++lastId}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div.field",
    h("label", { for: control.id }, label),
    control,
    hint && h("small", { id: `${control.id}-hint` }, hint),
  );
}

/** @param {HTMLInputElement} box @param {Child[]} label */
export const choice = (box, ...label) => h("label.choice", box, h("span", label));

/** @param {[value: string, label: string][]} options @param {string} [chosen] */
export const select = (options, chosen) =>
  h(
    "select",
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/** For a name or an expression, which a phone must not correct. @param {Record<string, string | boolean>} [more] */
export const literalInput = (more) => h("input", { autocapitalize: "off", spellcheck: "false", ...more });

/** For an amount that may be left empty. @param {number | null | undefined} value @param {"1" | "any"} step */
export const numberInput = (value, step) =>
  h("input", { type: "number", min: 0, step, value: value == null ? null : Number(value) });

/** @param {HTMLInputElement} input */
export const numberOf = (input) => (input.value ? input.valueAsNumber : null);

/** A modal form, which closes when its work succeeds, unless that gives `false`. With no work it has no Cancel.
 * @param {string} title @param {Child} fields @param {HTMLElement} confirm @param {() => unknown} [work] */
export function dialog(title, fields, confirm, work) {
  const id = `dialog-${++lastId}`;
  const element = h("dialog", { "aria-labelledby": id }, h("h2", { id }, title));
  element.onclose = () => element.remove();
  element.append(
    form(fields, [work && button("Cancel", () => element.close()), confirm], async () => {
      if ((await work?.()) !== false) element.close();
    }),
  );
  document.body.appendChild(element).showModal();
  return element;
}

/** Asks in a dialog. @param {string} title @param {Child} detail @param {HTMLElement} confirm @returns {Promise<boolean>} */
export const confirmed = (title, detail, confirm) =>
  new Promise((resolve) =>
    dialog(title, detail, confirm, () => resolve(true)).addEventListener("close", () => resolve(false)),
  );

/** A link that leaves the console, if it is to the web. @param {string} url @param {Child} label */
export function outside(url, label) {
  return /^https?:\/\//i.test(url)
    ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, label)
    : h("span", label);
}
