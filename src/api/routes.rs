//! The one table of operations, from which come the router, its gates, the capability list and
//! the OpenAPI document.

use super::access::{credential, key, sign_in};
use super::authoring::{agent_draft, case, evaluation, proposal};
use super::catalog::import::clawhub;
use super::catalog::{skill, skill_source};
use super::deployment::{agent, binding, deployment, profile, team, upgrade};
use super::http::capabilities::{self, Capability};
use super::operations::{audit, overview, retention, trigger, webhook};
use super::policy::{budget, source_policy};
use super::session::call::{action_call, approval, claim, policy, settlement, standing};
use super::session::{ag_ui, artifact, card, gateway, run, session, task};
use super::shipped::{outreach, project};
use crate::domain::access::caller::Caller;
use crate::domain::authoring::proposal::JOURNEY;

const SUPPORT: &str = "support";

pub const CAPABILITIES: &[Capability] = &[
    Capability::beta("runs", run::operations),
    Capability::beta("action-approvals", approval::operations),
    Capability::beta("standing-approvals", standing::operations),
    Capability::beta("action-calls", action_call::operations),
    Capability::beta("settlements", settlement::operations),
    Capability::beta("runners", claim::operations),
    Capability::beta("sessions", session::operations),
    Capability::beta("skills", skill::operations),
    Capability::beta("skill-imports", skill::import_operations),
    Capability::beta("clawhub", clawhub::operations),
    Capability::beta("skill-sources", skill_source::operations),
    Capability::alpha("skill-proposals", JOURNEY, proposal::operations),
    Capability::beta("agents", agent::operations),
    Capability::beta("teams", team::operations),
    Capability::beta("agent-drafts", agent_draft::operations),
    Capability::beta("deployments", || {
        deployment::operations().into_iter().chain(policy::operations()).collect()
    }),
    Capability::beta("bindings", binding::operations),
    Capability::beta("credentials", credential::operations),
    Capability::beta("binding-upgrades", upgrade::operations),
    Capability::beta("credential-requests", card::credential_operations),
    Capability::beta("setup-requests", card::setup_operations),
    Capability::beta("tasks", task::operations),
    Capability::beta("model-routing-profiles", profile::operations),
    Capability::beta("artifacts", artifact::operations),
    Capability::beta("source-policy", source_policy::operations),
    Capability::beta("projects", project::operations),
    Capability::beta("outreach", outreach::operations),
    Capability::beta("webhooks", webhook::operations),
    Capability::beta(trigger::CAPABILITY, trigger::operations),
    Capability::beta("mcp-gateway", gateway::operations),
    Capability::beta("ag-ui", ag_ui::operations),
    Capability::beta("evaluations", || {
        case::operations().into_iter().chain(evaluation::operations()).collect()
    }),
    Capability::beta("budget", budget::operations),
    Capability::beta("keys", key::operations),
    Capability::beta(crate::domain::access::sign_in::CAPABILITY, sign_in::operations),
    Capability::beta("audit-log", audit::operations),
    Capability::beta("overview", overview::operations),
    Capability::beta("retention", retention::operations),
    Capability::beta(SUPPORT, capabilities::operations),
];

/// The capabilities that `--disable` takes.
pub fn capability_ids() -> Vec<&'static str> {
    CAPABILITIES.iter().map(|capability| capability.id).filter(|id| *id != SUPPORT).collect()
}

/// The ids of the operations that the caller's roles and deployments reach, offered here or not.
pub fn permitted(caller: &Caller) -> Vec<String> {
    let all = CAPABILITIES.iter().flat_map(|capability| (capability.operations)());
    all.filter(|operation| operation.access.check(caller).is_ok()).map(|operation| operation.id()).collect()
}
