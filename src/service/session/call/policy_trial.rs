//! Gathers a deployment's past calls, and tries a draft policy on them. It changes nothing.

use crate::domain::access::caller::Caller;
use crate::domain::common::document::to_yaml;
use crate::domain::common::error::{Result, require};
use crate::domain::common::limits;
use crate::domain::session::call::policy_trial::{NewPolicyTrial, Past, PolicyTrial};
use crate::service::Services;
use crate::store::deployment::deployment;
use crate::store::policy::source_policy;
use crate::store::session::call::action_call;
use crate::store::session::call::earlier::{self, Depth};
use crate::store::session::session;

pub async fn run(
    services: &Services,
    caller: &Caller,
    id_or_name: &str,
    new: NewPolicyTrial,
) -> Result<PolicyTrial> {
    let (database, tenant) = (&services.database, &caller.tenant);
    let deployment = deployment::get(database, caller, id_or_name).await?.id;
    let (draft, most) = (new.policy.compile()?, new.limit.unwrap_or(limits::PAGE_SIZE));
    require!(
        (1..=limits::POLICY_TRIAL_CALLS).contains(&most),
        "`limit` must be from 1 to {}.",
        limits::POLICY_TRIAL_CALLS
    );
    let mut calls = action_call::latest(database, tenant, &deployment, most.into()).await?;
    calls.retain(|call| call.policy_decision.is_some());
    let (sources, mut changes) = (source_policy::get(database, tenant).await?, Vec::new());
    let mut tried = Vec::new();
    for call in calls.iter().rev() {
        let setup = services.setups.get(database, tenant, &call.deployment_revision, None, None).await?;
        let since = call.created_at - chrono::Duration::days(limits::PRINCIPAL_CALLS_DAYS);
        let elsewhere = match draft.names("principal_calls") {
            true => {
                action_call::elsewhere(database, tenant, &deployment, &call.principal, &call.session, since)
                    .await?
            }
            false => Vec::new(),
        };
        let session = session::record_of(database, tenant, &call.session).await?;
        let kin = match draft.names("calls") && session.has_kin() {
            true => action_call::kin(database, tenant, &session.session).await?,
            false => Vec::new(),
        };
        let (in_session, _) =
            earlier::load(database, tenant, (&session.session, Vec::new()), &setup, Depth::Everything)
                .await?;
        changes.extend(
            Past { call, setup: &setup, session, in_session, elsewhere, kin, sources: &sources }
                .under(&draft, &mut tried),
        );
    }
    changes.reverse();
    let warnings = draft.warnings(&services.setups.current(database, tenant, &deployment).await?.granted());
    let yaml = to_yaml(&serde_json::json!({"policy": new.policy}));
    Ok(PolicyTrial { evaluated: calls.len(), changes, warnings, yaml })
}
