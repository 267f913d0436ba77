//! A deployment's bindings.

use super::database::Sql;
use super::select::{Order, Select};
use crate::domain::binding::Binding;
use crate::domain::error::Result;
use crate::domain::json;
use crate::domain::page::{Page, Paging};

pub async fn find(sql: &impl Sql, tenant: &str, deployment: &str, name: &str) -> Result<Option<Binding>> {
    let query = "SELECT record FROM bindings WHERE tenant_id = $1 AND deployment_id = $2 AND name = $3";
    sql.record(query, &[&tenant, &deployment, &name]).await
}

pub async fn all(sql: &impl Sql, tenant: &str, deployment: &str) -> Result<Vec<Binding>> {
    sql.records(
        "SELECT record FROM bindings WHERE tenant_id = $1 AND deployment_id = $2 ORDER BY name",
        &[&tenant, &deployment],
    )
    .await
}

pub async fn list(sql: &impl Sql, tenant: &str, deployment: &str, paging: &Paging) -> Result<Page<Binding>> {
    Select::from("bindings", tenant)
        .equal("deployment_id", Some(deployment))
        .page(sql, Order::Ascending("t.name"), paging)
        .await
}

pub async fn save(sql: &impl Sql, tenant: &str, binding: &Binding) -> Result<()> {
    sql.execute(
        "INSERT INTO bindings (tenant_id, deployment_id, name, record) VALUES ($1, $2, $3, $4)
         ON CONFLICT (tenant_id, deployment_id, name) DO UPDATE SET record = excluded.record",
        &[&tenant, &binding.deployment, &binding.name, &json::text(binding)],
    )
    .await
}

/// Those of every deployment whose text has this source in it. The caller looks closer.
pub async fn mentioning(sql: &impl Sql, tenant: &str, source: &str) -> Result<Vec<Binding>> {
    sql.records(
        "SELECT record FROM bindings WHERE tenant_id = $1 AND strpos(record, $2) > 0",
        &[&tenant, &source],
    )
    .await
}
