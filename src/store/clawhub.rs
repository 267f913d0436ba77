//! The Skills installed from ClawHub.

use super::database::Sql;
use super::select::{Order, Select};
use crate::domain::clawhub::{Install, Reference};
use crate::domain::error::Result;
use crate::domain::json;
use crate::domain::page::{Page, Paging};

/// Several, if the reference has no owner and publishers share its slug.
pub async fn matching(sql: &impl Sql, tenant: &str, reference: &Reference) -> Result<Vec<Install>> {
    let query = "SELECT record FROM clawhub_installs WHERE tenant_id = $1 AND $2 IN (reference, split_part(reference, '/', 2))";
    sql.records(query, &[&tenant, &reference.to_string()]).await
}

pub async fn all(sql: &impl Sql, tenant: &str) -> Result<Vec<Install>> {
    sql.records("SELECT record FROM clawhub_installs WHERE tenant_id = $1 ORDER BY reference", &[&tenant])
        .await
}

pub async fn list(sql: &impl Sql, tenant: &str, paging: &Paging) -> Result<Page<Install>> {
    Select::from("clawhub_installs", tenant).page(sql, Order::Ascending("t.reference"), paging).await
}

pub async fn save(sql: &impl Sql, tenant: &str, install: &Install) -> Result<()> {
    let query = "INSERT INTO clawhub_installs (tenant_id, reference, record) VALUES ($1, $2, $3)
        ON CONFLICT (tenant_id, reference) DO UPDATE SET record = $3";
    sql.execute(query, &[&tenant, &install.reference, &json::text(install)]).await
}

pub async fn delete(sql: &impl Sql, tenant: &str, install: &Install) -> Result<()> {
    sql.execute(
        "DELETE FROM clawhub_installs WHERE tenant_id = $1 AND reference = $2",
        &[&tenant, &install.reference],
    )
    .await
}
