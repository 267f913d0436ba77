//! Each tenant's source policy.

use super::database::Sql;
use crate::domain::error::Result;
use crate::domain::json;
use crate::domain::source_policy::SourcePolicy;

pub async fn get(sql: &impl Sql, tenant: &str) -> Result<SourcePolicy> {
    Ok(sql
        .record("SELECT record FROM source_policies WHERE tenant_id = $1", &[&tenant])
        .await?
        .unwrap_or_default())
}

pub async fn save(sql: &impl Sql, tenant: &str, policy: &SourcePolicy) -> Result<()> {
    let query = "INSERT INTO source_policies (tenant_id, record) VALUES ($1, $2) ON CONFLICT (tenant_id) DO UPDATE SET record = $2";
    sql.execute(query, &[&tenant, &json::text(policy)]).await
}
