//! Bearer keys, of which only a hash is kept.

use std::collections::HashMap;

use crate::domain::DateTime;
use crate::domain::access::identity::{Principal, TenantId};
use crate::domain::access::key::Key;
use crate::domain::common::error::Result;
use crate::domain::common::page::{Page, Paging};
use crate::domain::common::{json, limits};
use crate::store::db::batch::Batched;
use crate::store::db::database::{Database, Sql, record};
use crate::store::db::select::{Order, Select};

#[derive(Clone)]
pub struct Bearer {
    pub key: Key,
    pub tenant: TenantId,
    pub tenant_disabled: bool,
    pub now: DateTime,
}

pub async fn by_token_hash(database: &Database, hash: &str) -> Result<Option<Bearer>> {
    database.ask(TokenHash(hash.into())).await
}

struct TokenHash(String);

impl Batched for TokenHash {
    type Answer = Option<Bearer>;

    async fn send(database: &Database, hashes: Vec<Self>) -> Result<Vec<Self::Answer>> {
        let hashes: Vec<_> = hashes.into_iter().map(|hash| hash.0).collect();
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
}

pub async fn insert(sql: &impl Sql, tenant: &TenantId, key: &Key, token_hash: &str) -> Result<()> {
    sql.execute(
        "INSERT INTO keys (tenant_id, id, token_hash, principal, record, signed_in_at, made_by, lapses_at)
         VALUES ($1, $2, $3, $4, $5, CASE WHEN $6 THEN now() END, $7, CASE WHEN $7 IS NOT NULL THEN $8 END)",
        &[
            &tenant,
            &key.id,
            &token_hash,
            &key.principal,
            &json::text(key),
            &key.sign_in,
            &key.end_user.as_ref().map(|end_user| end_user.made_by.as_str()),
            &key.expires_at.unwrap_or_default(),
        ],
    )
    .await
}

pub async fn update(sql: &impl Sql, tenant: &TenantId, key: &Key) -> Result<()> {
    sql.execute(
        "UPDATE keys SET record = $3 WHERE tenant_id = $1 AND id = $2",
        &[&tenant, &key.id, &json::text(key)],
    )
    .await
}

pub async fn get(sql: &impl Sql, tenant: &TenantId, id: &str) -> Result<Key> {
    Select::from("keys", tenant).equal("id", Some(id)).record(sql, "key", id).await
}

pub async fn list(
    sql: &impl Sql,
    tenant: &TenantId,
    principal: Option<String>,
    sign_ins: bool,
    paging: &Paging,
) -> Result<Page<Key>> {
    Select::from("keys", tenant)
        .equal("principal", principal)
        .filter("(t.signed_in_at IS NOT NULL) = ? AND t.made_by IS NULL", Some(sign_ins))
        .page(sql, if sign_ins { Order::Descending("t.id") } else { Order::Ascending("t.id") }, paging)
        .await
}

/// Their newest keys, and their latest sign-in.
pub async fn of_person(sql: &impl Sql, tenant: &TenantId, principal: &Principal) -> Result<Vec<Key>> {
    let query = "(SELECT record FROM keys WHERE tenant_id = $1 AND principal = $2 AND signed_in_at IS NULL AND made_by IS NULL ORDER BY id DESC LIMIT $3)
        UNION ALL (SELECT record FROM keys WHERE tenant_id = $1 AND principal = $2 AND signed_in_at IS NOT NULL ORDER BY id DESC LIMIT 1)";
    sql.records(query, &[&tenant, &principal, &(limits::LIST_ITEMS as i64)]).await
}

/// One person's, or everyone's.
pub async fn end_sign_ins(sql: &impl Sql, tenant: &TenantId, principal: Option<&str>) -> Result<()> {
    let query = "DELETE FROM keys WHERE tenant_id = $1 AND signed_in_at IS NOT NULL AND principal = coalesce($2, principal)";
    sql.execute(query, &[&tenant, &principal]).await
}

pub async fn prune_sign_ins(sql: &impl Sql) -> Result<()> {
    let query = "DELETE FROM keys WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM keys WHERE signed_in_at < now() - make_interval(days => $1) LIMIT $2))";
    sql.execute(query, &[&(limits::SIGN_IN_DAYS as i32), &limits::SWEEP_ROWS]).await
}

/// Deletes the end users' keys that would outlast the one that made them.
pub async fn end_those_made_by(
    sql: &impl Sql,
    tenant: &TenantId,
    maker: &str,
    ends_at: DateTime,
) -> Result<()> {
    sql.execute(
        "DELETE FROM keys WHERE tenant_id = $1 AND made_by = $2 AND lapses_at > $3",
        &[&tenant, &maker, &ends_at],
    )
    .await
}

/// Says how many went.
pub async fn prune_end_users(sql: &impl Sql) -> Result<i64> {
    let query = "WITH gone AS (DELETE FROM keys WHERE ctid = ANY (ARRAY(SELECT ctid FROM keys WHERE lapses_at < now() LIMIT $1)) RETURNING 1)
        SELECT count(*) FROM gone";
    Ok(sql.one(query, &[&limits::SWEEP_ROWS]).await?.try_get(0)?)
}
