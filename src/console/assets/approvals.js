// The inbox: a list of approvals, beside the one that is open.

import { deploymentName } from "./access.js";
import { page, path } from "./api.js";
import { approvalDetail } from "./approval.js";
import { argumentsLine, callName } from "./calls.js";
import { fill, h } from "./dom.js";
import { button, explain, select } from "./forms.js";
import { poll } from "./live.js";
import { badge, empty, meta, when, words } from "./parts.js";
import { go } from "./router.js";

const STATUSES = ["pending", "approved", "rejected", "changes_requested", "expired", "canceled"];

/** @param {Visit} visit */
export async function approvalsPage({ id, query, signal }) {
  const status = query.get("status") ?? "pending";
  const suffix = status === "pending" ? "" : path`?status=${status}`;
  const list = h("div.entries");
  let [pages, drawn] = [1, ""];

  const read = async () => {
    /** @type {Api.Approval[]} */
    const approvals = [];
    let cursor = null;
    for (let number = 0; number < pages && (cursor || !number); number++) {
      const { data, next_cursor } = await page(path`/action-approvals?status=${status}`, 50, cursor);
      approvals.push(...data);
      cursor = next_cursor;
    }
    return { approvals, more: Boolean(cursor) };
  };
  const first = await read();
  const open = id || (matchMedia("(min-width: 1000px)").matches && first.approvals[0]?.id);

  /** @param {Api.Approval} approval */
  const entry = (approval) =>
    h(
      "a.entry",
      {
        href: path`/console/approvals/${approval.id}` + suffix,
        "aria-current": approval.id === open && "true",
      },
      h(
        "div.actions",
        h("strong", callName(approval)),
        approval.tainted_by && badge("untrusted", "warn"),
        approval.effect === "destructive" && badge(approval.effect),
      ),
      h("div.line.mono", argumentsLine(approval)),
      h("div.line", explain(approval.reason)),
      meta(deploymentName(approval.deployment), approval.requester, when(approval.created_at)),
    );
  /** @param {typeof first} found */
  const draw = ({ approvals, more }) => {
    const stamp = `${more} ${approvals.map((each) => each.id + each.version)}`;
    if (stamp === drawn) return;
    drawn = stamp;
    const focused = list.querySelector("a:focus")?.getAttribute("href");
    fill(
      list,
      approvals.map(entry),
      more && button("Show more", () => (pages++, reload()), "more"),
      !approvals.length &&
        (status === "pending"
          ? empty("check", "All clear", "Calls that policy holds appear here.")
          : empty("inbox", "None yet")),
    );
    [...list.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
  };
  const reload = async () => draw(await read());
  draw(first);
  poll(signal, reload);
  addEventListener("decided", () => reload().catch(() => {}), { signal });

  const filter = select(
    STATUSES.map((each) => [each, words(each)]),
    status,
  );
  filter.ariaLabel = "Status";
  filter.onchange = () => go(path`/console/approvals?status=${filter.value}`);
  if (!id && query.has("status")) filter.dataset.focus = "";
  return h(
    `div.split${id ? ".opened" : ""}`,
    h("section.index", h("header", h("h1", "Approvals"), filter), list),
    h(
      "div.detail",
      open
        ? await approvalDetail(open, signal)
        : empty(
            "shield",
            "Nothing is open",
            "An approval shows exactly what will be sent, and why it was held.",
          ),
    ),
  );
}
