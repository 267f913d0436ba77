// Starts the console, and draws the page that the address names.

import { can, loadAccess } from "./core/access.js";
import { ApiError, signIn } from "./core/api.js";
import { fill, h } from "./core/dom.js";
import { keepPlaceOverReloads, notePlace, takePlace } from "./core/places.js";
import { arrivalOf, refresh } from "./core/router.js";
import { guardPresses } from "./core/steady.js";
import { approvalsPage } from "./pages/approvals.js";
import { auditPage } from "./pages/audit.js";
import { catalogPage, skillPage } from "./pages/catalog.js";
import { chatPage } from "./pages/chat.js";
import { deploymentPage, deploymentsPage } from "./pages/deployments.js";
import { evaluationPage, evaluationsPage } from "./pages/evaluations.js";
import { homePage } from "./pages/home.js";
import { keysPage } from "./pages/keys.js";
import { listingPage, marketplacePage } from "./pages/marketplace.js";
import { modelsPage } from "./pages/models.js";
import { proposalPage, proposalsPage } from "./pages/proposals.js";
import { runnersPage } from "./pages/runners.js";
import { runsPage } from "./pages/runs.js";
import { signInPage, takeSignInFailure } from "./pages/sign_in.js";
import { standingListPage, standingPage } from "./pages/standing.js";
import { usagePage } from "./pages/usage.js";
import { readDeployments } from "./parts/deployments.js";
import { button, explain } from "./parts/forms.js";
import { watchConnection } from "./parts/offline.js";
import { empty, notice } from "./parts/parts.js";
import { shell } from "./parts/shell.js";
import { runPage } from "./run/page.js";

/** @import { Section } from "./parts/shell.js" */

/** @type {Section[]} */
const SECTIONS = [
  { name: "", label: "Home", icon: "home", needs: "get_overview", list: homePage, one: homePage },
  {
    name: "approvals",
    label: "Inbox",
    icon: "inbox",
    needs: "list_action_approvals",
    list: approvalsPage,
    one: approvalsPage,
  },
  {
    name: "standing",
    label: "Standing approvals",
    icon: "repeat",
    needs: "list_standing_approvals",
    list: standingListPage,
    one: standingPage,
  },
  { name: "chat", icon: "chat", needs: "get_session_changes", list: chatPage, one: chatPage },
  { name: "runs", icon: "pulse", needs: "list_runs", list: runsPage, one: runPage },
  {
    name: "deployments",
    icon: "layers",
    needs: "list_deployments",
    list: deploymentsPage,
    one: deploymentPage,
  },
  {
    name: "evaluations",
    icon: "scales",
    needs: "list_evaluations",
    list: evaluationsPage,
    one: evaluationPage,
  },
  { name: "models", icon: "chip", needs: "list_model_routing_profiles", list: modelsPage, one: modelsPage },
  { name: "usage", icon: "bars", needs: "get_usage", list: usagePage, one: usagePage },
  { name: "runners", icon: "server", needs: "list_runners", list: runnersPage, one: runnersPage },
  { name: "catalog", icon: "grid", needs: "list_skills", list: catalogPage, one: skillPage },
  { name: "marketplace", icon: "bag", needs: "search_clawhub", list: marketplacePage, one: listingPage },
  { name: "proposals", icon: "flask", needs: "list_skill_proposals", list: proposalsPage, one: proposalPage },
  { name: "keys", icon: "key", needs: "list_keys", list: keysPage, one: keysPage },
  { name: "audit", icon: "file", needs: "list_audit_entries", list: auditPage, one: auditPage },
];

const root = /** @type {HTMLElement} */ (document.getElementById("app"));
let visit = new AbortController();
let signedIn = new AbortController();

function leave() {
  visit.abort();
  visit = new AbortController();
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
}

/** @param {unknown} error @param {() => unknown} retry */
function trouble(error, retry) {
  const missing = error instanceof ApiError && error.status === 404;
  return h(
    "div.page",
    empty(
      "warning",
      missing ? "Not found" : "This page could not be shown",
      explain(error),
      !missing && button("Try again", retry),
    ),
  );
}

/** @param {Section | undefined} section @param {string} id @param {AbortSignal} signal */
async function draw(section, id, signal) {
  if (!section) throw new ApiError(404, "The console has no such page.");
  if (!can(section.needs))
    return h(
      "div.page",
      empty("lock", "Not available", "Your key does not reach this page, or the server does not offer it."),
    );
  // A deployment may have begun to observe, or been paused, since the last page.
  await readDeployments();
  return (id ? section.one : section.list)({
    id: decodeURIComponent(id),
    query: new URLSearchParams(location.search),
    signal,
  });
}

async function enter() {
  await loadAccess();
  signedIn = new AbortController();
  const sections = SECTIONS.filter((section) => can(section.needs));
  const { frame, main, mark } = shell(sections, signedIn.signal);
  fill(root, frame);
  keepPlaceOverReloads(main);
  /** @param {PopStateEvent} [event] */
  const show = async (event) => {
    if (!main.ariaBusy) notePlace(main);
    leave();
    const { signal } = visit;
    const [, , named, id = ""] = location.pathname.split("/");
    const onlyTalks = !can("get_overview") && !can("decide_action_approval") && can("start_run");
    const home = sections.find(({ name }) => name === "chat" && onlyTalks) ?? sections[0];
    const section = named ? SECTIONS.find(({ name }) => name === named) : home;
    mark(section);
    main.setAttribute("aria-busy", "true");
    const page = await draw(section, id, signal).catch((error) => trouble(error, refresh));
    if (signal.aborted) return;
    fill(main, page).removeAttribute("aria-busy");
    const title = [...main.querySelectorAll("h1")].at(-1);
    document.title = [title?.textContent, "Countersign"].filter(Boolean).join(" · ");
    takePlace(main, event ? arrivalOf(event) : "first");
  };
  addEventListener("popstate", show, { signal: signedIn.signal });
  const signedOut = () => askToSignIn(notice("info", "You were signed out. Sign in to carry on."));
  addEventListener("signed-out", signedOut, { signal: signedIn.signal });
  await show();
}

/** The address is left alone, so a link survives signing in. @param {Child} [why] */
async function askToSignIn(why) {
  leave();
  signedIn.abort();
  document.title = "Sign in · Countersign";
  const page = fill(root, await signInPage(enter, why));
  /** @type {HTMLElement | null} */ (page.querySelector("input, button"))?.focus();
}

async function start() {
  const failure = takeSignInFailure();
  if (failure) return askToSignIn(failure);
  try {
    await signIn();
    await enter();
  } catch (error) {
    if (error instanceof ApiError && [401, 403].includes(error.status)) askToSignIn();
    else fill(root, trouble(error, start));
  }
}

guardPresses();
watchConnection();
start();
