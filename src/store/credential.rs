//! The vault's rows. Secrets arrive here already sealed.

use super::database::{Sql, record};
use super::select::{Order, Select};
use crate::domain::credential::Credential;
use crate::domain::error::Result;
use crate::domain::json;
use crate::domain::page::{Page, Paging};

pub struct Sealed {
    pub credential: Credential,
    pub ciphertext: Vec<u8>,
}

pub async fn sealed(sql: &impl Sql, tenant: &str, names: Vec<&str>) -> Result<Vec<Sealed>> {
    let query = "SELECT record, ciphertext FROM credentials WHERE tenant_id = $1 AND name = ANY ($2)";
    let rows = sql.rows(query, &[&tenant, &names]).await?;
    rows.iter().map(|row| Ok(Sealed { credential: record(row, 0)?, ciphertext: row.try_get(1)? })).collect()
}

pub async fn find(sql: &impl Sql, tenant: &str, name: &str) -> Result<Option<Credential>> {
    sql.record("SELECT record FROM credentials WHERE tenant_id = $1 AND name = $2", &[&tenant, &name]).await
}

pub async fn list(sql: &impl Sql, tenant: &str, paging: &Paging) -> Result<Page<Credential>> {
    Select::from("credentials", tenant).page(sql, Order::Ascending("t.name"), paging).await
}

pub async fn save(sql: &impl Sql, tenant: &str, sealed: &Sealed) -> Result<()> {
    sql.execute(
        "INSERT INTO credentials (tenant_id, name, record, ciphertext) VALUES ($1, $2, $3, $4)
         ON CONFLICT (tenant_id, name) DO UPDATE SET record = excluded.record, ciphertext = excluded.ciphertext",
        &[&tenant, &sealed.credential.name, &json::text(&sealed.credential), &sealed.ciphertext],
    )
    .await
}

pub async fn delete(sql: &impl Sql, tenant: &str, name: &str) -> Result<()> {
    sql.execute("DELETE FROM credentials WHERE tenant_id = $1 AND name = $2", &[&tenant, &name]).await
}

pub async fn names(sql: &impl Sql, tenant: &str) -> Result<Vec<String>> {
    let rows = sql.rows("SELECT name FROM credentials WHERE tenant_id = $1", &[&tenant]).await?;
    rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
}
