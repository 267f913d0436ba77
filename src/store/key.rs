//! Bearer keys, of which only a hash is kept.

use super::database::{Sql, record};
use super::select::{Order, Select};
use crate::domain::error::Result;
use crate::domain::key::Key;
use crate::domain::page::{Page, Paging};
use crate::domain::{DateTime, json};

pub struct Bearer {
    pub key: Key,
    pub tenant: String,
    pub tenant_disabled: bool,
    pub now: DateTime,
}

pub async fn by_token_hash(sql: &impl Sql, hash: &str) -> Result<Option<Bearer>> {
    let query = "SELECT record, tenant_id, (SELECT disabled FROM tenants WHERE id = tenant_id), now()
        FROM keys WHERE token_hash = $1";
    let Some(row) = sql.row(query, &[&hash]).await? else { return Ok(None) };
    Ok(Some(Bearer {
        key: record(&row, 0)?,
        tenant: row.try_get(1)?,
        tenant_disabled: row.try_get(2)?,
        now: row.try_get(3)?,
    }))
}

pub async fn insert(sql: &impl Sql, tenant: &str, key: &Key, token_hash: &str) -> Result<()> {
    sql.execute(
        "INSERT INTO keys (tenant_id, id, token_hash, principal, record) VALUES ($1, $2, $3, $4, $5)",
        &[&tenant, &key.id, &token_hash, &key.principal, &json::text(key)],
    )
    .await
}

pub async fn update(sql: &impl Sql, tenant: &str, key: &Key) -> Result<()> {
    sql.execute(
        "UPDATE keys SET record = $3 WHERE tenant_id = $1 AND id = $2",
        &[&tenant, &key.id, &json::text(key)],
    )
    .await
}

pub async fn get(sql: &impl Sql, tenant: &str, id: &str) -> Result<Key> {
    Select::from("keys", tenant).equal("id", Some(id)).record(sql, "key", id).await
}

pub async fn list(
    sql: &impl Sql,
    tenant: &str,
    principal: Option<String>,
    paging: &Paging,
) -> Result<Page<Key>> {
    Select::from("keys", tenant)
        .equal("principal", principal)
        .page(sql, Order::Ascending("t.id"), paging)
        .await
}
