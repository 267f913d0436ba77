// Runs in the page, in a world that the page's own scripts cannot reach. It keeps no state:
// a ref is an element's place in a list that is made afresh each time.

/**
 * @typedef {HTMLElement & Partial<Pick<HTMLInputElement, "value" | "type" | "name" | "form" | "labels" |
 *   "checked" | "readOnly" | "maxLength" | "placeholder">> & {href?: string}} Control
 * @typedef {{step: string, ref?: string, origin?: string, values: Record<string, string>, hide: number[]}} Order
 * @param {Order} order
 * @returns {unknown}
 */
function inPage(order) {
  const SECRET = "data-countersign-secret";
  const HIDDEN = "data-countersign-hidden";
  const CONTROLS = "a[href], button, input, select, textarea, summary, [role], [onclick], [contenteditable=true]";
  const ROLES = ["button", "link", "checkbox", "radio", "switch", "tab", "menuitem", "option", "textbox"];
  const PAYS = /\b(pay|buy|purchase|checkout|check out|donate|subscribe|transfer|(place|confirm|complete|submit)( \w+)? (order|payment))\b/i;
  /** @type {[string, RegExp][]} */
  const CARD_PARTS = [
    ["code", /cc-csc|\bcv[vc]|security.?code/],
    ["month", /cc-exp-month|exp\w*.?(month|mm\b)/],
    ["year", /cc-exp-year|exp\w*.?(year|yy)/],
    ["expiry", /cc-exp|expir/],
    ["name", /cc-name|card.?holder|name.?on.?card/],
    ["number", /cc-number|card.?(number|num\b|no\b)/],
  ];

  /** @type {(root: ParentNode) => Element[]} */
  const within = (root) =>
    [...root.querySelectorAll("*")].flatMap((it) => (it.shadowRoot ? [it, ...within(it.shadowRoot)] : [it]));
  const everything = /** @type {Control[]} */ (within(document));
  /** @type {(text: string | null | undefined) => string} */
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();

  /** @type {(it: Control) => string | undefined} */
  const roleOf = (it) => {
    const own = it.getAttribute("role") ?? "";
    if (it.localName === "select") return "combobox";
    if (it.localName === "input") {
      if (it.type === "checkbox" || it.type === "radio") return it.type;
      if (it.type === "file") return undefined;
      return ["submit", "button", "reset", "image"].includes(it.type ?? "") ? "button" : "textbox";
    }
    if (it.localName === "textarea" || it.isContentEditable) return "textbox";
    if (ROLES.includes(own)) return own;
    if (it.localName === "a") return "link";
    return it.matches("button, summary, [onclick]") ? "button" : undefined;
  };
  /** @type {(it: Control) => string} */
  const nameOf = (it) => {
    const isField = it.matches("input, select, textarea") || it.isContentEditable;
    const names = [
      it.getAttribute("aria-label"),
      document.getElementById(it.getAttribute("aria-labelledby") ?? "")?.innerText,
      [...(it.labels?.[0]?.childNodes ?? [])].filter((node) => !node.contains(it)).map((node) => node.textContent).join(" "),
      isField ? roleOf(it) === "button" ? it.value : it.placeholder : it.innerText,
      it.title,
      it.querySelector("img")?.alt,
      it.name,
    ];
    return names.map(tidy).find(Boolean) ?? "";
  };
  const controls = everything.filter((it) => it.matches(CONTROLS) && it.checkVisibility({ visibilityProperty: true }) && roleOf(it));
  const fields = controls.filter((it) => ["textbox", "combobox"].includes(roleOf(it) ?? ""));
  /** @type {(it: Control) => string} */
  const hints = (it) => [it.getAttribute("autocomplete"), it.name, it.id, nameOf(it)].join(" ").toLowerCase();
  /** @type {(it: Control) => string | undefined} */
  const cardPart = (it) => (fields.includes(it) ? CARD_PARTS.find(([, pattern]) => pattern.test(hints(it)))?.[0] : undefined);
  /** @type {(it: Control) => boolean} */
  const isSecret = (it) => it.type === "password" || it.hasAttribute(SECRET) || ["number", "code"].includes(cardPart(it) ?? "");
  const chosen = order.ref ? controls[Number(order.ref.slice(1)) - 1] : undefined;

  /** @type {(it: Control, wanted: string[], isFromVault: boolean) => boolean} */
  const put = (it, wanted, isFromVault) => {
    if (it instanceof HTMLSelectElement) {
      const option = [...it.options].find((each) => !each.disabled && [each.value, tidy(each.text)].some((text) => wanted.includes(text)));
      if (!option) return false;
      it.value = option.value;
    } else if (it.isContentEditable) {
      it.textContent = wanted[0];
    } else {
      const room = (it.maxLength ?? -1) < 0 ? Infinity : Number(it.maxLength);
      it.value = wanted.find((text) => text.length <= room) ?? wanted[0];
    }
    if (isFromVault) it.setAttribute(SECRET, "");
    for (const type of ["input", "change"]) it.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
    return true;
  };

  /** @type {(it: Control) => string} */
  const ownText = (it) => [...it.childNodes].filter((node) => node instanceof Text).map((node) => node.data).join("") + " " + (it.value ?? "");

  /** @type {Record<string, () => unknown>} */
  const steps = {
    observe() {
      const takesCards = fields.some((it) => cardPart(it) === "number");
      const elements = controls.slice(0, 2000).map((it, index) => {
        const role = roleOf(it);
        const isField = fields.includes(it);
        const shown = it instanceof HTMLSelectElement ? it.selectedOptions[0]?.text : it.isContentEditable ? it.innerText : it.value;
        return {
          ref: `e${index + 1}`,
          role,
          name: nameOf(it),
          enabled: !it.matches(":disabled, [aria-disabled=true]"),
          value: isField ? (isSecret(it) && shown ? "[hidden]" : shown) : undefined,
          href: typeof it.href === "string" ? it.href : undefined,
          options: it instanceof HTMLSelectElement ? [...it.options].slice(0, 64).map((option) => tidy(option.text)) : undefined,
          flags: {
            editable: (role === "textbox" && !it.readOnly && it.type !== "password" && cardPart(it) !== "number") || undefined,
            password: it.type === "password" || undefined,
            checked: it.checked || it.ariaChecked === "true" || undefined,
            submits: (it.type === "submit" && Boolean(it.form)) || undefined,
            payment: (!isField && (takesCards || PAYS.test(nameOf(it)))) || undefined,
          },
        };
      });
      // What a click would send, and the page does not show.
      const unseen = everything
        .filter((it) => it.matches("form, [formaction], input[type=hidden]"))
        .map((it) => ["action", "method", "formaction", "name", "value"].map((name) => it.getAttribute(name)));
      return { url: location.href, title: document.title, text: (document.body?.innerText ?? "").slice(0, 200_000), elements, unseen };
    },
    aim() {
      if (!chosen) return { problem: "The element is gone." };
      chosen.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      const box = chosen.getClientRects()[0];
      const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
      const hit = /** @type {Document | ShadowRoot} */ (chosen.getRootNode()).elementFromPoint(x, y);
      if (!chosen.contains(hit) && !chosen.labels?.[0]?.contains(hit)) return { problem: "Something else covers the element." };
      // There is one page, so nothing may open in another.
      for (const it of [chosen, chosen.form]) if (it?.hasAttribute("target")) it.setAttribute("target", "_self");
      return { x, y };
    },
    fill: () => (chosen && put(chosen, [order.values.value], false) ? {} : { problem: "The list has no such option." }),
    signIn() {
      const password = chosen ?? fields.find((it) => it.type === "password");
      const before = fields.slice(0, password ? fields.indexOf(password) : undefined);
      const candidates = before.filter((it) => ["text", "email", "tel"].includes(it.type ?? "") && (!password || it.form === password.form));
      const user = password ? candidates.at(-1) : candidates.find((it) => /user|login/.test(hints(it)));
      const form = (password ?? user)?.form;
      if (!password && !user) return { problem: "The page has no login form." };
      if (user && !user.readOnly) put(user, [order.values.username], true);
      if (password) put(password, [order.values.password], true);
      // Anything more than a login, such as signing up or confirming a transfer, is for a click.
      const isJustLogin = form && fields.every((it) => it.form !== form || it === user || it === password) && form.method === "post";
      const button = controls.find((it) => it.form === form && it.type === "submit");
      const needsClick = !isJustLogin || (button && (PAYS.test(nameOf(button)) || /delete|remove|close|confirm/i.test(nameOf(button))));
      if (needsClick) return { note: "The login is filled in. Click the button that submits it." };
      HTMLFormElement.prototype.requestSubmit.call(form, button);
      return {};
    },
    fillCard() {
      const { number, name, month, year } = order.values;
      const [padded, short] = [month.padStart(2, "0"), year.slice(2)];
      /** @type {Record<string, string[]>} */
      const spellings = { number: [number], name: [name], month: [padded, month], year: [year, short], expiry: [`${padded}/${short}`] };
      if (!fields.some((it) => cardPart(it) === "number")) return { problem: "The page has no field for a card number. One inside a frame cannot be reached." };
      for (const it of fields) if (spellings[cardPart(it) ?? ""]) put(it, spellings[cardPart(it) ?? ""], true);
      return fields.some((it) => cardPart(it) === "code") ? { note: "The security code is not filled in, since it is never stored." } : {};
    },
    texts: () => everything.map(ownText),
    cover() {
      everything.forEach((it, index) => {
        if (!isSecret(it) && !order.hide.includes(index) && !(order.hide.length && it.matches("iframe, canvas"))) return;
        it.setAttribute(HIDDEN, it.style.cssText);
        it.style.setProperty("transition", "none", "important");
        it.style.setProperty("visibility", "hidden", "important");
      });
      return document.body?.innerText ?? "";
    },
    uncover() {
      for (const it of everything.filter((each) => each.hasAttribute(HIDDEN))) {
        it.style.cssText = it.getAttribute(HIDDEN) ?? "";
        it.removeAttribute(HIDDEN);
      }
    },
  };
  // Checked here, in the same instant as the filling, so that no navigation can come between.
  if (order.origin && order.origin !== location.origin) return { problem: "The page has moved to another site." };
  return steps[order.step]();
}
