//! The cases that evaluations replay.

use super::proposal;
use crate::domain::access::identity::TenantId;
use crate::domain::authoring::evaluation::case::Case;
use crate::domain::common::error::Result;
use crate::domain::common::page::{Page, Paging};
use crate::domain::common::{json, limits};
use crate::store::catalog::skill_source;
use crate::store::db::database::Sql;
use crate::store::db::select::{Order, Select};

pub async fn find(sql: &impl Sql, tenant: &TenantId, deployment: &str, name: &str) -> Result<Option<Case>> {
    sql.record(
        "SELECT record FROM cases WHERE tenant_id = $1 AND deployment_id = $2 AND name = $3",
        &[&tenant, &deployment, &name],
    )
    .await
}

/// Without what they recorded, which may be large.
pub async fn list(
    sql: &impl Sql,
    tenant: &TenantId,
    deployment: &str,
    paging: &Paging,
) -> Result<Page<Case>> {
    let page = Select::from("cases", tenant)
        .equal("deployment_id", Some(deployment))
        .page(sql, Order::Ascending("t.name"), paging)
        .await?;
    Ok(page.map(|case| Case { recorded: Vec::new(), ..case }))
}

pub async fn names(sql: &impl Sql, tenant: &TenantId, deployment: &str) -> Result<Vec<String>> {
    sql.values(
        "SELECT name FROM cases WHERE tenant_id = $1 AND deployment_id = $2 ORDER BY name",
        &[&tenant, &deployment],
    )
    .await
}

pub async fn save(sql: &impl Sql, tenant: &TenantId, case: &Case) -> Result<()> {
    let query = "INSERT INTO cases VALUES ($1, $2, $3, $4, $5, $6, $7)
        ON CONFLICT (tenant_id, deployment_id, name) DO UPDATE SET session_id = $4, principal = $5, skill = $6, record = $7";
    sql.execute(
        query,
        &[
            &tenant,
            &case.deployment,
            &case.name,
            &case.session,
            &case.principal.as_ref().map(|principal| principal.as_str()),
            &case.skill,
            &json::text(case),
        ],
    )
    .await
}

pub async fn delete(sql: &impl Sql, tenant: &TenantId, case: &Case) -> Result<()> {
    sql.execute(
        "DELETE FROM cases WHERE tenant_id = $1 AND deployment_id = $2 AND name = $3",
        &[&tenant, &case.deployment, &case.name],
    )
    .await
}

/// For one tenant, or for all. A later adoption of a Skill replaces the cases of an earlier one. Safe to repeat.
pub async fn keep_those_of_adopted_skills(sql: &impl Sql, tenant: Option<&TenantId>) -> Result<()> {
    let query = "SELECT tenant_id, id FROM skill_proposals WHERE adoption IS NOT NULL AND NOT has_cases AND tenant_id = coalesce($1, tenant_id)
        ORDER BY id LIMIT $2";
    for row in
        sql.rows(query, &[&tenant.map(|tenant| tenant.as_str()), &(limits::ERASED_AT_ONCE as i64)]).await?
    {
        let (tenant, id): (TenantId, String) = (row.try_get(0)?, row.try_get(1)?);
        let record = proposal::get(sql, &tenant, &id).await?;
        let submitted_to = record.proposal.submission.as_ref().map(|submission| &submission.skill_source);
        let source = skill_source::all(sql, &tenant)
            .await?
            .into_iter()
            .find(|source| Some(&source.id) == submitted_to);
        let cases = source.map(|source| Case::of_adoption(&record, &source.source)).unwrap_or_default();
        if let Some(Case { deployment, skill, .. }) = cases.first() {
            sql.execute(
                "DELETE FROM cases WHERE tenant_id = $1 AND deployment_id = $2 AND skill = $3",
                &[&tenant, deployment, skill],
            )
            .await?;
        }
        for mut case in cases {
            // Somebody's own case may have the name.
            while find(sql, &tenant, &case.deployment, &case.name).await?.is_some() {
                case.name += "-skill";
            }
            save(sql, &tenant, &case).await?;
        }
        sql.execute(
            "UPDATE skill_proposals SET has_cases = true WHERE tenant_id = $1 AND id = $2",
            &[&tenant, &id],
        )
        .await?;
    }
    Ok(())
}
