//! The Skill catalog. Rows never change.

use super::database::Sql;
use super::select::{Order, Select};
use crate::domain::error::Result;
use crate::domain::json;
use crate::domain::page::{Page, Paging};
use crate::domain::skill::Skill;

/// One version, or the latest.
pub async fn find(
    sql: &impl Sql,
    tenant: &str,
    id: &str,
    source: &str,
    version: Option<i32>,
) -> Result<Option<Skill>> {
    let query = "SELECT record FROM skills WHERE tenant_id = $1 AND id = $2 AND source = $3
        AND version = coalesce($4, version) ORDER BY version DESC LIMIT 1";
    sql.record(query, &[&tenant, &id, &source, &version.map(i64::from)]).await
}

pub async fn by_digest(sql: &impl Sql, tenant: &str, like: &Skill) -> Result<Option<Skill>> {
    let query = "SELECT record FROM skills WHERE tenant_id = $1 AND id = $2 AND source = $3 AND digest = $4";
    sql.record(query, &[&tenant, &like.id, &like.source, &like.digest]).await
}

pub async fn insert(sql: &impl Sql, tenant: &str, skill: &Skill) -> Result<()> {
    sql.execute(
        "INSERT INTO skills (tenant_id, id, source, version, digest, record) VALUES ($1, $2, $3, $4, $5, $6)",
        &[&tenant, &skill.id, &skill.source, &skill.version, &skill.digest, &json::text(skill)],
    )
    .await
}

/// The latest version of each Skill.
pub async fn list(
    sql: &impl Sql,
    tenant: &str,
    source: Option<String>,
    paging: &Paging,
) -> Result<Page<Skill>> {
    let latest = "NOT EXISTS (SELECT FROM skills WHERE tenant_id = ? AND id = t.id AND source = t.source AND version > t.version)";
    Select::from("skills", tenant)
        .equal("source", source)
        .filter(latest, Some(tenant.to_owned()))
        .page(sql, Order::Ascending("(t.id || ' ' || t.source)"), paging)
        .await
}

pub async fn versions(
    sql: &impl Sql,
    tenant: &str,
    id: &str,
    source: &str,
    paging: &Paging,
) -> Result<Page<Skill>> {
    let select = Select::from("skills", tenant).equal("id", Some(id)).equal("source", Some(source));
    select.page(sql, Order::BY_VERSION, paging).await
}
