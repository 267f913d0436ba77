//! The vault's rows. Secrets arrive here already sealed.

use std::time::Duration;

use tokio_postgres::Row;

use crate::domain::DateTime;
use crate::domain::access::credential::Credential;
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::Result;
use crate::domain::common::json;
use crate::domain::common::page::{Page, Paging};
use crate::store::db::database::{Param, Sql, record};
use crate::store::db::select::{Order, Select};

/// The `owner` of the tenant's own credentials.
pub const SHARED: &str = "";

#[derive(Clone)]
pub struct Sealed {
    pub credential: Credential,
    pub ciphertext: Vec<u8>,
    /// The database's time when it was read.
    pub read_at: DateTime,
}

async fn read(sql: &impl Sql, condition: &str, params: &[&dyn Param]) -> Result<Vec<Sealed>> {
    let query =
        format!("SELECT record, ciphertext, now() FROM credentials WHERE tenant_id = $1 AND ({condition})");
    let rows = sql.rows(&query, params).await?;
    rows.iter()
        .map(|row| {
            Ok(Sealed { credential: record(row, 0)?, ciphertext: row.try_get(1)?, read_at: row.try_get(2)? })
        })
        .collect()
}

pub async fn find(sql: &impl Sql, tenant: &TenantId, owner: &str, name: &str) -> Result<Option<Sealed>> {
    Ok(read(sql, "owner = $2 AND name = $3", &[&tenant, &owner, &name]).await?.pop())
}

/// The tenant's credentials that a commit brought back, for the step that follows it.
#[derive(Default)]
pub struct ReadAhead(pub Vec<Sealed>);

/// What `load_credentials` gave. The commit beside it stands, so one that is unreadable is left to be read again.
pub fn loaded(row: &Row, column: usize, read_at: DateTime) -> Vec<Option<Sealed>> {
    let Ok(pairs) = row.try_get::<_, Option<Vec<Option<&[u8]>>>>(column) else { return Vec::new() };
    let read = |[record, ciphertext]: &[Option<&[u8]>; 2]| {
        Some(Sealed {
            credential: serde_json::from_slice((*record)?).ok()?,
            ciphertext: (*ciphertext)?.into(),
            read_at,
        })
    };
    pairs.unwrap_or_default().as_chunks().0.iter().map(read).collect()
}

pub async fn shared(
    sql: &impl Sql,
    tenant: &TenantId,
    mut names: Vec<&str>,
    ahead: Option<&ReadAhead>,
) -> Result<Vec<Sealed>> {
    let ahead = ahead.iter().flat_map(|ahead| &ahead.0);
    let mut found: Vec<_> =
        ahead.filter(|sealed| names.contains(&sealed.credential.name.as_str())).cloned().collect();
    names.retain(|name| found.iter().all(|sealed| sealed.credential.name != *name));
    if !names.is_empty() {
        found.extend(read(sql, "owner = '' AND name = ANY ($2)", &[&tenant, &names]).await?);
    }
    Ok(found)
}

pub async fn owned_by(sql: &impl Sql, tenant: &TenantId, owner: &str) -> Result<Vec<Sealed>> {
    read(sql, "owner = $2", &[&tenant, &owner]).await
}

/// The tenant's own, and those of these Sessions' owners.
pub async fn around(sql: &impl Sql, tenant: &TenantId, sessions: Vec<String>) -> Result<Vec<Sealed>> {
    let condition =
        "owner = '' OR owner IN (SELECT owner FROM sessions WHERE tenant_id = $1 AND id = ANY ($2))";
    read(sql, condition, &[&tenant, &sessions]).await
}

pub async fn list(
    sql: &impl Sql,
    tenant: &TenantId,
    owners: Vec<String>,
    paging: &Paging,
) -> Result<Page<Credential>> {
    Select::from("credentials", tenant)
        .filter("t.owner = ANY (?)", Some(owners))
        .page(sql, Order::Ascending("t.name"), paging)
        .await
}

fn owner(credential: &Credential) -> &str {
    credential.owner.as_ref().map_or(SHARED, |owner| owner)
}

pub async fn save(
    sql: &impl Sql,
    tenant: &TenantId,
    Sealed { credential, ciphertext, .. }: &Sealed,
) -> Result<()> {
    let query = "INSERT INTO credentials AS c (tenant_id, owner, name, record, ciphertext) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (tenant_id, owner, name) DO UPDATE SET record = $4, ciphertext = $5,
            refreshing_until = CASE WHEN c.ciphertext = $5 THEN c.refreshing_until END";
    sql.execute(query, &[&tenant, &owner(credential), &credential.name, &json::text(credential), ciphertext])
        .await
}

pub async fn delete(sql: &impl Sql, tenant: &TenantId, credential: &Credential) -> Result<()> {
    let query = "DELETE FROM credentials WHERE tenant_id = $1 AND owner = $2 AND name = $3";
    sql.execute(query, &[&tenant, &owner(credential), &credential.name]).await
}

/// Takes the sole right to refresh this very grant, for `time`. Says whether it did.
pub async fn claim_refresh(sql: &impl Sql, tenant: &TenantId, seen: &Sealed, time: Duration) -> Result<bool> {
    let query = "UPDATE credentials SET refreshing_until = clock_timestamp() + make_interval(secs => $4)
        WHERE tenant_id = $1 AND owner = '' AND name = $2 AND ciphertext = $3
            AND (refreshing_until IS NULL OR refreshing_until < now())
        RETURNING name";
    Ok(sql
        .row(query, &[&tenant, &seen.credential.name, &seen.ciphertext, &time.as_secs_f64()])
        .await?
        .is_some())
}

pub async fn release_refresh(sql: &impl Sql, tenant: &TenantId, seen: &Sealed) -> Result<()> {
    let query = "UPDATE credentials SET refreshing_until = NULL
        WHERE tenant_id = $1 AND owner = '' AND name = $2 AND ciphertext = $3";
    sql.execute(query, &[&tenant, &seen.credential.name, &seen.ciphertext]).await
}
