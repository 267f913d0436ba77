// What the signed-in key may do here. The server enforces it; this only keeps dead ends off the screen.

import { all, get } from "./api.js";

/** Who may call each operation, besides an admin. `tenant` excludes keys that are limited to some deployments. */
const NEEDS = {
  list_action_approvals: "any",
  decide_action_approval: "approver",
  list_action_calls: "any",
  list_runs: "any",
  start_run: "member",
  cancel_run: "member",
  get_session_changes: "any",
  download_artifact: "any",
  save_credential: "member",
  list_credentials: "member",
  authorize_credential: "tenant admin",
  resolve_credential_request: "member",
  complete_setup_request: "member",
  dismiss_setup_request: "member",
  list_deployments: "viewer",
  pause_deployment: "admin",
  list_bindings: "viewer",
  save_binding: "admin",
  upgrade_binding: "admin",
  get_agent: "tenant viewer",
  get_team: "tenant viewer",
  list_skills: "tenant viewer",
  search_clawhub: "tenant viewer",
  install_clawhub_skill: "tenant admin",
  list_skill_proposals: "tenant viewer",
  verify_skill_proposal: "tenant admin",
  list_skill_sources: "tenant viewer",
};

/** @typedef {keyof typeof NEEDS} Operation */

/** @type {Api.Caller} */
export let me;
/** @type {Api.Capability[]} */
let capabilities = [];
/** @type {Map<string, string>} */
const names = new Map();

export async function loadAccess() {
  [me, { capabilities }] = await Promise.all([get("/me"), get("/support/capabilities")]);
  await deployments();
}

/** @param {string} role */
export const has = (role) => me.roles.includes(role) || me.roles.includes("admin");

/** @param {Operation} operation */
export const offered = (operation) => capabilities.some((each) => each.operations.includes(operation));

/** @param {Operation} operation */
export function can(operation) {
  const met = (/** @type {string} */ need) =>
    need === "any" || (need === "tenant" ? !me.deployments : has(need));
  return offered(operation) && NEEDS[operation].split(" ").every(met);
}

/** Why a capability is not wholly offered. @param {string} id */
export const withheld = (id) => capabilities.find((each) => each.id === id)?.reason;

/** Only a Session's owner and admins may send it messages and answer its cards. @param {Api.Session} session */
export const drives = (session) => session.owner === me.principal || has("admin");

/** None, for a key that may not list them. @returns {Promise<Api.Deployment[]>} */
export async function deployments() {
  const found = can("list_deployments") ? await all("/deployments") : [];
  found.forEach(({ id, name }) => names.set(id, name));
  return found;
}

/** @param {string} id */
export const deploymentName = (id) => names.get(id);
