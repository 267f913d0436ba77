//! Budgets, and how much of them is used.

use super::usage::{DOLLARS, dollars};
use crate::domain::access::identity::{Principal, TenantId};
use crate::domain::common::dollars::Usd;
use crate::domain::common::error::Result;
use crate::domain::deployment::deployment::Deployment;
use crate::domain::policy::budget::{Budget, Used};
use crate::store::db::database::Sql;

const MONTH: &str = "date_trunc('month', now() AT TIME ZONE 'UTC')::date";

pub async fn get(sql: &impl Sql, tenant: &TenantId) -> Result<Budget> {
    let query = format!(
        "SELECT b.monthly_tokens, b.monthly_cost, coalesce(b.version, 0), used.* FROM (
            SELECT coalesce(sum(tokens), 0)::bigint, {DOLLARS}, coalesce(sum(tokens - priced_tokens), 0)::bigint FROM (
                SELECT tokens, cost, priced_tokens FROM usage_days WHERE tenant_id = $1 AND deployment_id = '' AND principal = '' AND day >= {MONTH}
                UNION ALL SELECT tokens, cost, priced_tokens FROM usage_entries WHERE tenant_id = $1 AND day >= {MONTH}) parts
        ) used LEFT JOIN budgets b ON b.tenant_id = $1"
    );
    let row = sql.one(&query, &[&tenant]).await?;
    Ok(Budget {
        monthly_tokens: row.try_get(0)?,
        monthly_usd: dollars(&row, 1)?,
        version: row.try_get(2)?,
        used_tokens: row.try_get(3)?,
        used_usd: dollars(&row, 4)?.unwrap_or_default(),
        unpriced_tokens: row.try_get(5)?,
    })
}

pub async fn save(sql: &impl Sql, tenant: &TenantId, budget: &Budget) -> Result<()> {
    sql.execute(
        "INSERT INTO budgets (tenant_id, monthly_tokens, monthly_cost, version) VALUES ($1, $2, $3, $4)
         ON CONFLICT (tenant_id) DO UPDATE SET monthly_tokens = $2, monthly_cost = $3, version = $4",
        &[&tenant, &budget.monthly_tokens, &budget.monthly_usd.map(Usd::billionths), &budget.version],
    )
    .await
}

/// The principal's use of the deployment today, and what all of it has cost this month if that is limited.
pub async fn used_in(
    sql: &impl Sql,
    tenant: &TenantId,
    deployment: &Deployment,
    principal: &Principal,
) -> Result<(Used, Usd)> {
    let query = format!(
        "SELECT coalesce(sum(tokens), 0)::bigint, {DOLLARS}, (
            SELECT {DOLLARS} FROM (
                SELECT cost FROM usage_days WHERE tenant_id = $1 AND deployment_id = $2 AND principal = '' AND day >= {MONTH}
                UNION ALL SELECT cost FROM usage_entries WHERE tenant_id = $1 AND deployment_id = $2 AND day >= {MONTH}) whole WHERE $4)
        FROM (
            SELECT tenant_id, deployment_id, principal, day, tokens, cost FROM usage_days
            UNION ALL SELECT tenant_id, deployment_id, principal, day, tokens, cost FROM usage_entries) used
        WHERE tenant_id = $1 AND deployment_id = $2 AND principal = $3 AND day = (now() AT TIME ZONE 'UTC')::date"
    );
    let row = sql
        .one(&query, &[&tenant, &deployment.id, &principal, &deployment.limits.monthly_usd.is_some()])
        .await?;
    let today = Used { tokens: row.try_get(0)?, cost: dollars(&row, 1)?.unwrap_or_default() };
    Ok((today, dollars(&row, 2)?.unwrap_or_default()))
}
