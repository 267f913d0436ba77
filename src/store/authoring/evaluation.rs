//! Evaluations.

use serde::Deserialize;
use utoipa::IntoParams;

use crate::domain::access::identity::TenantId;
use crate::domain::authoring::evaluation::{CaseResult, Evaluation, EvaluationRecord};
use crate::domain::common::error::Result;
use crate::domain::common::page::{Page, Paging};
use crate::domain::common::{json, limits};
use crate::store::db::database::Sql;
use crate::store::db::select::{Order, Select};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EvaluationFilter {
    /// A deployment's id or name.
    deployment: Option<String>,
}

pub async fn get(sql: &impl Sql, tenant: &TenantId, id: &str) -> Result<EvaluationRecord> {
    Select::from("evaluations", tenant).equal("id", Some(id)).record(sql, "evaluation", id).await
}

pub async fn list(
    sql: &impl Sql,
    tenant: &TenantId,
    filter: EvaluationFilter,
    paging: &Paging,
) -> Result<Page<Evaluation>> {
    let select = Select::from("evaluations", tenant).columns("t.outline").deployment(filter.deployment);
    select.page(sql, Order::Descending("t.id"), paging).await
}

/// `sources` are the principals and Sessions of its cases, and are stored only the first time.
pub async fn save(
    sql: &impl Sql,
    tenant: &TenantId,
    record: &EvaluationRecord,
    sources: Vec<&str>,
) -> Result<()> {
    let query = "INSERT INTO evaluations (tenant_id, id, deployment_id, ended_at, sources, outline, record)
        VALUES ($1, $2, $3, CASE WHEN $4 THEN NULL ELSE now() END, $5, $6, $7)
        ON CONFLICT (tenant_id, id) DO UPDATE SET ended_at = excluded.ended_at, outline = $6, record = $7";
    let mut outline = record.evaluation.clone();
    for CaseResult { live, candidate, without_skill, .. } in &mut outline.results {
        [live, candidate, without_skill].into_iter().for_each(Vec::clear);
    }
    let texts = (json::text(&outline), json::text(record));
    sql.execute(
        query,
        &[&tenant, &outline.id, &outline.deployment, &record.is_running(), &sources, &texts.0, &texts.1],
    )
    .await
}

pub async fn prune(sql: &impl Sql) -> Result<()> {
    let query = "DELETE FROM evaluations WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM evaluations WHERE ended_at < now() - make_interval(days => $1) LIMIT $2))";
    sql.execute(query, &[&limits::EVALUATION_DAYS, &(limits::ERASED_AT_ONCE as i64)]).await
}
