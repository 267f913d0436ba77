//! Bearer keys, of which only a hash is kept.

use std::collections::HashMap;

use super::batch::Batcher;
use super::database::Database;
use super::database::{Sql, record};
use super::select::{Order, Select};
use crate::domain::error::Result;
use crate::domain::key::Key;
use crate::domain::page::{Page, Paging};
use crate::domain::{DateTime, json};

#[derive(Clone)]
pub struct Bearer {
    pub key: Key,
    pub tenant: String,
    pub tenant_disabled: bool,
    pub now: DateTime,
}

pub async fn by_token_hash(database: &Database, hash: &str) -> Result<Option<Bearer>> {
    Batcher::ask(database, |database| &database.batchers.keys, hash.into()).await
}

pub(super) async fn find_bearers(database: &Database, hashes: Vec<String>) -> Result<Vec<Option<Bearer>>> {
    let mut found = HashMap::<String, _>::new();
    for row in database.rows("SELECT * FROM load_keys($1)", &[&hashes]).await? {
        let bearer = Bearer {
            key: record(&row, 0)?,
            tenant: row.try_get(1)?,
            tenant_disabled: row.try_get(2)?,
            now: row.try_get(3)?,
        };
        found.insert(row.try_get(4)?, bearer);
    }
    Ok(hashes.iter().map(|hash| found.get(hash).cloned()).collect())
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
