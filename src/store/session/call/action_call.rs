//! Reads of action calls. `commit` writes them.

use serde::Deserialize;
use serde_json::Value;
use tokio_postgres::Row;
use utoipa::IntoParams;

use crate::domain::DateTime;
use crate::domain::access::caller::Caller;
use crate::domain::access::identity::{Principal, TenantId};
use crate::domain::common::error::Result;
use crate::domain::common::page::{Page, Paging};
use crate::domain::common::{json, limits};
use crate::domain::policy::policy::PolicyDecision;
use crate::domain::session::call::action_call::{ActionCall, CallStatus};
use crate::domain::session::call::claim;
use crate::domain::session::run::Run;
use crate::domain::session::session::Session;
use crate::store::db::database::{Sql, Stored, record};
use crate::store::db::select::{Order, Select};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CallFilter {
    pub run: Option<String>,
    pub session: Option<String>,
    /// A deployment's id or name.
    pub deployment: Option<String>,
    #[param(inline)]
    pub status: Option<CallStatus>,
    pub binding: Option<String>,
    pub action: Option<String>,
    /// Keeps the calls that an observing deployment let through, and would have decided so.
    #[param(inline)]
    pub observed: Option<PolicyDecision>,
    /// Keeps the calls whose outcome is unknown, or with false, the others.
    pub unsettled: Option<bool>,
    /// Newest first.
    #[serde(default)]
    #[param(required = false)]
    pub latest: bool,
}

pub(super) fn with_output(row: &Row) -> Result<ActionCall> {
    let output = row.try_get::<_, Option<Stored<Value>>>(1)?.map_or(Value::Null, |stored| stored.0);
    Ok(ActionCall { output, ..record(row, 0)? })
}

fn select(tenant: &TenantId) -> Select {
    Select::from("action_calls", tenant).columns("t.record, t.output")
}

pub async fn get(sql: &impl Sql, caller: &Caller, id: &str) -> Result<ActionCall> {
    with_output(
        &select(&caller.tenant).equal("id", Some(id)).visible_to(caller).row(sql, "action call", id).await?,
    )
}

/// For a caller who may settle, and so reaches any call of its deployments.
pub async fn to_settle(sql: &impl Sql, caller: &Caller, id: &str) -> Result<ActionCall> {
    with_output(
        &select(&caller.tenant)
            .equal("id", Some(id))
            .within_deployments(caller)
            .row(sql, "action call", id)
            .await?,
    )
}

pub async fn in_session(sql: &impl Sql, tenant: &TenantId, session: &str, id: &str) -> Result<ActionCall> {
    with_output(
        &select(tenant)
            .equal("id", Some(id))
            .equal("session_id", Some(session))
            .row(sql, "action call", id)
            .await?,
    )
}

pub async fn list(
    sql: &impl Sql,
    caller: &Caller,
    filter: CallFilter,
    paging: &Paging,
) -> Result<Page<ActionCall>> {
    select(&caller.tenant)
        .visible_to(caller)
        .run(filter.run)
        .equal("session_id", filter.session)
        .deployment(filter.deployment)
        .equal("status", filter.status.as_ref().map(json::word))
        .equal("binding", filter.binding)
        .equal("action", filter.action)
        .filter(
            "? AND t.id IN (SELECT id FROM unsettled_calls WHERE tenant_id = $1)",
            filter.unsettled.filter(|wanted| *wanted),
        )
        .filter(
            "? OR NOT EXISTS (SELECT FROM unsettled_calls WHERE tenant_id = $1 AND id = t.id)",
            filter.unsettled.filter(|wanted| !wanted),
        )
        .equal("observed", filter.observed.as_ref().map(json::word))
        .page_of(
            sql,
            if filter.latest { Order::Descending("t.id") } else { Order::Ascending("t.id") },
            paging,
            with_output,
        )
        .await
}

/// One past the limit, so that admission can tell that there are too many.
pub(super) const HISTORY_ROWS: i64 = limits::POLICY_HISTORY_CALLS as i64 + 1;

/// A principal's calls in a deployment's other Sessions, without outputs.
pub async fn elsewhere(
    sql: &impl Sql,
    tenant: &TenantId,
    deployment: &str,
    principal: &Principal,
    except_session: &str,
    since: DateTime,
) -> Result<Vec<ActionCall>> {
    let query = "SELECT record FROM action_calls
        WHERE tenant_id = $1 AND deployment_id = $2 AND principal = $3 AND session_id <> $4 AND created_at >= $5
            AND call_counts(status) AND NOT in_simulation
        ORDER BY created_at LIMIT $6";
    sql.records(query, &[&tenant, &deployment, &principal, &except_session, &since, &HISTORY_ROWS]).await
}

/// A deployment's latest calls, newest first, without outputs.
pub async fn latest(
    sql: &impl Sql,
    tenant: &TenantId,
    deployment: &str,
    most: i64,
) -> Result<Vec<ActionCall>> {
    let query =
        "SELECT record FROM action_calls WHERE tenant_id = $1 AND deployment_id = $2 AND NOT in_simulation
        ORDER BY id DESC LIMIT $3";
    sql.records(query, &[&tenant, &deployment, &most]).await
}

pub async fn of_session(sql: &impl Sql, tenant: &TenantId, session: &str) -> Result<Vec<ActionCall>> {
    let query = "SELECT record, output FROM action_calls WHERE tenant_id = $1 AND session_id = $2";
    sql.rows(query, &[&tenant, &session]).await?.iter().map(with_output).collect()
}

/// Those of its children and tasks too, oldest first.
pub async fn of_conversation(sql: &impl Sql, tenant: &TenantId, id: &str) -> Result<Vec<ActionCall>> {
    let query = "SELECT record, output FROM action_calls WHERE tenant_id = $1
            AND session_id = ANY ($2 || ARRAY(SELECT id FROM sessions WHERE tenant_id = $1 AND conversation_id = $2))
        ORDER BY created_at, id LIMIT $3";
    sql.rows(query, &[&tenant, &id, &HISTORY_ROWS]).await?.iter().map(with_output).collect()
}

/// The calls of a conversation's other Sessions, without outputs.
pub async fn kin(sql: &impl Sql, tenant: &TenantId, session: &Session) -> Result<Vec<ActionCall>> {
    let query = "SELECT record FROM kin_calls($1, $2, $3) ORDER BY created_at LIMIT $4";
    sql.records(query, &[&tenant, &session.conversation(), &session.id, &HISTORY_ROWS]).await
}

/// A Session's latest successful calls of one action.
pub async fn successes(
    sql: &impl Sql,
    tenant: &TenantId,
    session: &str,
    like: &ActionCall,
    action: &str,
) -> Result<Vec<ActionCall>> {
    let select = select(tenant)
        .equal("session_id", Some(session))
        .equal("binding", Some(&like.binding))
        .equal("action", Some(action))
        .equal("status", Some("succeeded"));
    Ok(select.page_of(sql, Order::Descending("t.id"), &Paging::default(), with_output).await?.data)
}

/// A binding's calls that have not ended, found by way of the jobs so that finished Runs are never read.
pub async fn unfinished(
    sql: &impl Sql,
    tenant: &TenantId,
    deployment: &str,
    binding: &str,
) -> Result<Vec<ActionCall>> {
    let query = "SELECT c.record FROM jobs j JOIN runs r USING (tenant_id, id)
        JOIN action_calls c ON (c.tenant_id, c.session_id, c.run_id) = (r.tenant_id, r.session_id, r.id)
        WHERE j.tenant_id = $1 AND r.deployment_id = $2 AND c.binding = $3
            AND c.status IN ('ready', 'waiting_for_approval', 'running')
        ORDER BY c.id";
    sql.records(query, &[&tenant, &deployment, &binding]).await
}

/// The deployment's Runs that have a call yet to be sent, oldest first.
pub async fn runs_with_unsent(
    sql: &impl Sql,
    tenant: &TenantId,
    deployment: &str,
    most: Option<i64>,
) -> Result<Vec<String>> {
    let query = "SELECT r.id FROM jobs j JOIN runs r USING (tenant_id, id)
        WHERE j.tenant_id = $1 AND r.deployment_id = $2 AND EXISTS (
            SELECT FROM action_calls c WHERE (c.tenant_id, c.session_id, c.run_id) = (r.tenant_id, r.session_id, r.id)
                AND c.status IN ('ready', 'waiting_for_approval'))
        ORDER BY r.id LIMIT $3";
    sql.values(query, &[&tenant, &deployment, &most]).await
}

/// The Session's latest call that succeeded in reaching outside, of this action if one is named.
pub async fn latest_result(
    sql: &impl Sql,
    tenant: &TenantId,
    session: &str,
    action: Option<&str>,
) -> Result<Option<ActionCall>> {
    let select = select(tenant)
        .equal("session_id", Some(session))
        .equal("status", Some("succeeded"))
        .equal("action", action);
    let latest = select.page_of(sql, Order::Descending("t.id"), &Paging::first(16), with_output).await?;
    Ok(latest
        .data
        .into_iter()
        .find(|call| call.effect != Some(crate::domain::catalog::manifest::Effect::Internal)))
}

/// The one call of a direct Run, if it got as far as proposing it.
pub async fn given_to(sql: &impl Sql, tenant: &TenantId, run: &Run) -> Result<Option<ActionCall>> {
    let query = "SELECT record, output FROM action_calls WHERE tenant_id = $1 AND session_id = $2 AND run_id = $3 ORDER BY id LIMIT 1";
    sql.row(query, &[&tenant, &run.session, &run.id]).await?.as_ref().map(with_output).transpose()
}

/// The id of the call that has this claim.
pub async fn claimed_as(
    sql: &impl Sql,
    tenant: &TenantId,
    session: &str,
    claim: &str,
) -> Result<Option<String>> {
    let query = "SELECT record FROM action_calls WHERE tenant_id = $1 AND session_id = $2 AND run_id = $3 AND strpos(record, $4) > 0";
    let calls: Vec<ActionCall> =
        sql.records(query, &[&tenant, &session, &claim::run_of(claim), &claim]).await?;
    Ok(calls.into_iter().find(|call| call.claims.iter().any(|known| known.id == claim)).map(|call| call.id))
}
