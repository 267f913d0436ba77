//! Tenants.

use super::database::Sql;
use crate::domain::error::Result;

pub async fn ensure(sql: &impl Sql, name: &str) -> Result<()> {
    sql.execute("INSERT INTO tenants (id) VALUES ($1) ON CONFLICT DO NOTHING", &[&name]).await
}

/// Returns whether the tenant exists.
pub async fn set_disabled(sql: &impl Sql, name: &str, disabled: bool) -> Result<bool> {
    Ok(sql
        .row("UPDATE tenants SET disabled = $2 WHERE id = $1 RETURNING id", &[&name, &disabled])
        .await?
        .is_some())
}

/// None if there is no such tenant.
pub async fn disabled(sql: &impl Sql, name: &str) -> Result<Option<bool>> {
    Ok(sql
        .row("SELECT disabled FROM tenants WHERE id = $1", &[&name])
        .await?
        .map(|row| row.try_get(0))
        .transpose()?)
}

pub async fn is_disabled(sql: &impl Sql, name: &str) -> Result<bool> {
    Ok(disabled(sql, name).await?.unwrap_or(true))
}
