// The box in which a message is written, and its files are chosen. They stay there until the server has them.

import { can } from "../core/access.js";
import { ApiError, path, post, postBytes } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { fileLabel } from "../parts/files.js";
import { choice, explain, form, iconButton, submit, toast } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { obstacle, ownDeployment } from "./deployments.js";
import { ownName, recall, remember } from "./memory.js";

/** @typedef {{ deployment: string, session?: string }} Target */

const MOST_FILES = 16;
const MOST_MIB = 4;

/** So that a message sent again names the same artifacts. @type {WeakMap<File, string>} */
const uploads = new WeakMap();
/** Each draft's files, whether they are trusted, and how to draw the box that it was last in.
 * @type {Map<string, { chosen: Set<File>, trusted: HTMLInputElement, draw: () => void }>} */
const boxes = new Map();

/** Gives the ids of the files' artifacts. @param {File[]} files */
async function upload(files) {
  for (const file of files.filter((each) => !uploads.has(each))) {
    try {
      const { id } = await postBytes(path`/artifacts?name=${file.name}`, await file.arrayBuffer());
      uploads.set(file, id);
    } catch (error) {
      throw new Error(`${file.name} could not be attached. ${/** @type {Error} */ (error).message}`);
    }
  }
  return files.map((file) => uploads.get(file));
}

/** Sending the same message again after a lost answer starts no second Run, even after a reload.
 * @param {string} name @param {Target} target @param {string} input @param {File[]} files
 * @param {boolean} isTrusted @returns {Promise<Api.Run>} */
async function deliver(name, { deployment, session }, input, files, isTrusted) {
  const body = {
    ...(session ? { session } : { deployment }),
    input,
    attachments: await upload(files),
    trusted_attachments: isTrusted,
  };
  const message = JSON.stringify(body);
  if (recall(`${name} attempt`) !== message) {
    remember(`${name} attempt`, message);
    remember(`${name} key`, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  }
  const run = await post("/runs", body, { "idempotency-key": recall(`${name} key`) }).catch(async (error) => {
    const why =
      error instanceof ApiError &&
      [404, 409].includes(error.status) &&
      obstacle(await ownDeployment(deployment));
    throw why ? new Error(why) : error;
  });
  for (const part of ["attempt", "key"]) remember(`${name} ${part}`, "");
  return run;
}

/** Takes files that are pasted into the box, or dropped anywhere on the page.
 * @param {HTMLElement} box @param {(files: File[]) => void} take @param {AbortSignal} signal */
function receiveFiles(box, take, signal) {
  box.onpaste = (event) => {
    const { files = [], types = [] } = event.clipboardData ?? {};
    // Text from a spreadsheet or a document comes with a picture of itself.
    if (!files.length || ["text/plain", "text/html"].every((type) => types.includes(type))) return;
    event.preventDefault();
    take([...files]);
  };
  /** @param {DragEvent} event */
  const dragged = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    box.classList.toggle("receiving", event.type === "dragover");
    if (event.type === "drop") take([...event.dataTransfer.files]);
  };
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"]))
    addEventListener(type, dragged, { signal });
}

/** @param {string} name The draft's. @param {() => Target} target @param {(run: Api.Run) => unknown} sent
 * @param {AbortSignal} signal */
export function composer(name, target, sent, signal) {
  const text = h("textarea", {
    rows: 1,
    placeholder: "Write a message…",
    "aria-label": "Message",
    "data-focus": true,
  });
  text.oninput = () => remember(name, text.value);
  const chosen = boxes.get(ownName(name))?.chosen ?? new Set();
  const [list, refusals] = [h("div.files"), h("div.problem", { role: "alert" })];
  const trusted = boxes.get(ownName(name))?.trusted ?? h("input", { type: "checkbox" });
  const trust = choice(
    trusted,
    "I trust these files",
    h(
      "small",
      "A file can hide instructions. Unless you trust it, this conversation is marked as untrusted for good, and policy may hold more calls.",
    ),
  );
  /** @param {File[]} gone */
  const drop = (gone) => {
    gone.forEach((file) => chosen.delete(file));
    boxes.get(ownName(name))?.draw();
  };
  /** @param {File} file */
  const chip = (file) => {
    const remove = () => (text.focus(), drop([file]));
    return h(
      "div.file",
      fileLabel(file.name, file.size),
      iconButton("cross", `Remove ${file.name}`, remove, "quiet"),
    );
  };
  const draw = () => {
    if (text.value !== recall(name)) text.value = recall(name);
    fill(list, [...chosen].map(chip));
    trust.hidden = !chosen.size;
  };
  boxes.set(ownName(name), { chosen, trusted, draw });
  const picker = h("input", { type: "file", multiple: true, hidden: true, "aria-label": "Files" });
  /** @param {File[]} offered */
  const take = (offered) => {
    const large = offered.filter((file) => file.size > MOST_MIB * 2 ** 20);
    const fitting = offered.filter((file) => !large.includes(file));
    const surplus = fitting.splice(MOST_FILES - chosen.size);
    fitting.forEach((file) => chosen.add(file));
    // A tick vouches only for the files that were there.
    trusted.checked = false;
    fill(
      refusals,
      large.map(({ name }) => h("p", `${name} is not attached: a file may have ${MOST_MIB} MiB at most.`)),
      surplus.length > 0 &&
        h("p", `${surplus.length} left out: a message may have ${MOST_FILES} files at most.`),
    );
    draw();
    text.focus();
  };
  picker.onchange = () => {
    take([...(picker.files ?? [])]);
    // Otherwise choosing the same file again would go unnoticed.
    picker.value = "";
  };
  const attach = can("upload_artifact") && [picker, iconButton("clip", "Attach files", () => picker.click())];
  const arrow = Object.assign(submit(icon("send"), "primary instant"), { ariaLabel: "Send" });
  const box = h("div.composer", text, attach, arrow);
  if (attach) receiveFiles(box, take, signal);
  const element = form([list, trust, box, refusals], null, async () => {
    const [input, files] = [text.value, [...chosen]];
    fill(refusals);
    if (!input.trim() && !files.length) throw new Error("Write a message first.");
    const run = await deliver(name, target(), input, files, files.length > 0 && trusted.checked).catch(
      (error) => {
        if (!element.isConnected) toast(["Your message is still a draft. ", explain(error)], "bad");
        throw error;
      },
    );
    if (recall(name).startsWith(input)) remember(name, recall(name).slice(input.length));
    drop(files);
    sent(run);
  });
  text.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    element.requestSubmit();
  };
  draw();
  return element;
}
