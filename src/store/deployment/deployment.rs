//! Deployments, and the revision that each change leaves.

use serde::Deserialize;
use utoipa::IntoParams;

use crate::domain::access::caller::Caller;
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::json;
use crate::domain::common::page::{Page, Paging};
use crate::domain::deployment::deployment::Deployment;
use crate::domain::deployment::setup::Revision;
use crate::store::db::database::Sql;
use crate::store::db::select::{Order, Select};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DeploymentFilter {
    name: Option<String>,
    /// An Agent's id or name.
    agent: Option<String>,
    /// A Team's id or name.
    team: Option<String>,
}

pub async fn find(sql: &impl Sql, tenant: &TenantId, id_or_name: &str) -> Result<Option<Deployment>> {
    sql.record(
        "SELECT record FROM deployments WHERE tenant_id = $1 AND $2 IN (id, name)",
        &[&tenant, &id_or_name],
    )
    .await
}

pub async fn get(sql: &impl Sql, caller: &Caller, id_or_name: &str) -> Result<Deployment> {
    let deployment = find(sql, &caller.tenant, id_or_name)
        .await?
        .ok_or_else(|| Error::missing("deployment", id_or_name))?;
    caller.check_reaches(&deployment.id)?;
    Ok(deployment)
}

pub async fn list(
    sql: &impl Sql,
    caller: &Caller,
    DeploymentFilter { name, agent, team }: DeploymentFilter,
    paging: &Paging,
) -> Result<Page<Deployment>> {
    Select::from("deployments", &caller.tenant)
        .filter("t.id = ANY (?)", caller.deployments.clone())
        .equal("name", name)
        .filter("t.agent_id = (SELECT id FROM agents WHERE tenant_id = $1 AND ? IN (id, name))", agent)
        .filter("t.team_id = (SELECT id FROM teams WHERE tenant_id = $1 AND ? IN (id, name))", team)
        .page(sql, Order::Ascending("t.id"), paging)
        .await
}

/// Saves the deployment, and makes this revision its current one.
pub async fn publish(sql: &impl Sql, tenant: &TenantId, revision: &Revision) -> Result<()> {
    let (deployment, profile_key) =
        (&revision.deployment, &revision.agent.as_ref().map_or("", |agent| &agent.model_routing_profile_key));
    sql.execute(
        "WITH current AS (
            INSERT INTO deployments (tenant_id, id, name, agent_id, profile_key, revision_id, record, team_id)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $9)
            ON CONFLICT (tenant_id, id) DO UPDATE SET name = $3, agent_id = $4, profile_key = $5, revision_id = $6, record = $7)
         INSERT INTO deployment_revisions (tenant_id, id, deployment_id, record) VALUES ($1, $6, $2, $8)",
        &[&tenant, &deployment.id, &deployment.name, &deployment.agent, profile_key, &revision.id, &json::text(deployment), &json::text(revision), &deployment.team],
    )
    .await
}

/// Stores a revision that only simulations will use.
pub async fn keep_unpublished(sql: &impl Sql, tenant: &TenantId, revision: &Revision) -> Result<()> {
    let query =
        "INSERT INTO deployment_revisions (tenant_id, id, deployment_id, record) VALUES ($1, $2, $3, $4)";
    sql.execute(query, &[&tenant, &revision.id, &revision.deployment.id, &json::text(revision)]).await
}

pub async fn revision(sql: &impl Sql, tenant: &TenantId, id: &str) -> Result<Revision> {
    Select::from("deployment_revisions", tenant).equal("id", Some(id)).record(sql, "revision", id).await
}

pub async fn revision_id(sql: &impl Sql, tenant: &TenantId, id: &str) -> Result<String> {
    let found = sql
        .value("SELECT revision_id FROM deployments WHERE tenant_id = $1 AND id = $2", &[&tenant, &id])
        .await?;
    found.ok_or_else(|| Error::missing("deployment", id))
}
