//! Reads of Runs. `commit` writes them.

use chrono::Datelike;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::domain::DateTime;
use crate::domain::access::caller::Caller;
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::{Result, require};
use crate::domain::common::json;
use crate::domain::common::names::{Metadata, first_id_at};
use crate::domain::common::page::{Page, Paging};
use crate::domain::session::run::{Run, RunRecord, RunStatus};
use crate::store::db::database::{Sql, record};
use crate::store::db::select::{Order, Select};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RunFilter {
    pub session: Option<String>,
    /// A deployment's id or name.
    pub deployment: Option<String>,
    #[param(inline)]
    pub status: Option<RunStatus>,
    pub requester: Option<String>,
    /// The Run that forked or delegated it.
    pub parent: Option<String>,
    /// Keeps those created at this time or later.
    pub since: Option<DateTime>,
    /// Keeps those created before this time.
    pub before: Option<DateTime>,
    /// Keeps those that have a call whose outcome is unknown, or with false, the others.
    pub unsettled: Option<bool>,
    /// Keeps verification trials, or with false, the others.
    pub simulated: Option<bool>,
}

const ID_DRIFT: chrono::Duration = chrono::Duration::minutes(5);
/// Each unsettled call's Run, and every Run above that one.
const UNSETTLED: &str = "WITH RECURSIVE doubtful (id) AS (
        SELECT c.run_id FROM unsettled_calls JOIN action_calls c USING (tenant_id, id) WHERE tenant_id = $1
        UNION ALL SELECT (SELECT parent_id FROM runs WHERE tenant_id = $1 AND id = d.id) FROM doubtful d WHERE d.id IS NOT NULL
    ) SELECT id FROM doubtful WHERE id IS NOT NULL";

/// No index has `status`, so each is said again in a way that one does have.
pub fn with_status(select: Select, status: Option<RunStatus>) -> Select {
    let condition = match status {
        Some(RunStatus::Failed | RunStatus::Canceled) => {
            "t.status = ? AND (t.bad_end = ? OR t.words IS NULL)"
        }
        Some(RunStatus::Running | RunStatus::Waiting) => {
            "t.status = ? AND t.id IN (SELECT id FROM jobs WHERE tenant_id = $1)"
        }
        _ => "t.status = ?",
    };
    select.filter(condition, status.as_ref().map(json::word))
}

pub async fn get(sql: &impl Sql, caller: &Caller, id: &str) -> Result<Run> {
    let select = Select::from("runs", &caller.tenant).equal("id", Some(id)).visible_to(caller);
    Ok(select.record::<RunRecord>(sql, "Run", id).await?.run)
}

/// For a caller whose access is already settled.
pub async fn by_ids(sql: &impl Sql, tenant: &TenantId, ids: Vec<&str>) -> Result<Vec<Run>> {
    let query = "SELECT record FROM runs WHERE tenant_id = $1 AND id = ANY ($2) ORDER BY id";
    Ok(sql
        .records::<RunRecord>(query, &[&tenant, &ids])
        .await?
        .into_iter()
        .map(|record| record.run)
        .collect())
}

/// For a caller whose access is already settled.
pub async fn record_of(sql: &impl Sql, tenant: &TenantId, id: &str) -> Result<RunRecord> {
    Select::from("runs", tenant).equal("id", Some(id)).record(sql, "Run", id).await
}

pub async fn list(
    sql: &impl Sql,
    caller: &Caller,
    filter: RunFilter,
    metadata: &Metadata,
    paging: &Paging,
) -> Result<Page<Run>> {
    let mut times = filter.since.iter().chain(&filter.before);
    require!(
        times.all(|time| (1..=9999).contains(&time.year())),
        "`since` and `before` must be in the years 1 to 9999."
    );
    let select = with_status(Select::from("runs", &caller.tenant), filter.status)
        .visible_to(caller)
        .equal("session_id", filter.session)
        .filter("? AND t.deployment_id <> ''", filter.deployment.as_ref().map(|_| true))
        .deployment(filter.deployment)
        // The deployment leads the index of requesters.
        .filter("t.requester = ? AND t.deployment_id = ANY (ARRAY(SELECT id FROM deployments WHERE tenant_id = $1))", filter.requester)
        // An id has about the time of its Run, and an index.
        .filter("t.id >= ?", filter.since.map(|at| first_id_at("run", at - ID_DRIFT)))
        .filter("t.id < ?", filter.before.map(|at| first_id_at("run", at + ID_DRIFT)))
        .filter("t.created_at >= ?", filter.since)
        .filter("t.created_at < ?", filter.before)
        .filter(&format!("? AND t.id = ANY (ARRAY({UNSETTLED}))"), filter.unsettled.filter(|wanted| *wanted))
        .filter(&format!("? OR t.id NOT IN ({UNSETTLED})"), filter.unsettled.filter(|wanted| !wanted))
        .filter("? AND t.is_trial", filter.simulated.filter(|wanted| *wanted))
        .filter("? OR t.is_trial IS NOT TRUE", filter.simulated.filter(|wanted| !wanted))
        .equal("parent_id", filter.parent)
        .metadata(metadata);
    let columns = format!("t.record, (SELECT json_build_object(
            'unknown', cardinality(array_positions(ARRAY({UNSETTLED}), t.id)), 'failed', count(*) FILTER (WHERE c.status = 'failed' AND u.id IS NULL),
            'refused', count(*) FILTER (WHERE c.status IN ('denied', 'canceled')))::text
        FROM action_calls c LEFT JOIN unsettled_calls u USING (tenant_id, id)
        WHERE (c.tenant_id, c.session_id, c.run_id) = (t.tenant_id, t.session_id, t.id) AND c.status IN ('failed', 'denied', 'canceled'))");
    let read = |row: &_| Ok(Run { troubles: Some(record(row, 1)?), ..record::<RunRecord>(row, 0)?.run });
    select.columns(columns).page_of(sql, Order::Descending("t.id"), paging, read).await
}

pub async fn has_one_marked(
    sql: &impl Sql,
    tenant: &TenantId,
    session: &str,
    mark: &Metadata,
) -> Result<bool> {
    Ok(Select::from("runs", tenant).equal("session_id", Some(session)).metadata(mark).count(sql).await? > 0)
}

/// The first of a Session's Runs, in order.
pub async fn of_session(
    sql: &impl Sql,
    tenant: &TenantId,
    session: &str,
    most: usize,
) -> Result<Vec<RunRecord>> {
    let query = "SELECT record FROM runs WHERE tenant_id = $1 AND session_id = $2 ORDER BY id LIMIT $3";
    let mut runs: Vec<RunRecord> = sql.records(query, &[&tenant, &session, &(most as i64)]).await?;
    runs.sort_by_key(|record| record.progress.position);
    Ok(runs)
}

pub async fn first_of_each(sql: &impl Sql, tenant: &TenantId, sessions: Vec<&str>) -> Result<Vec<Run>> {
    let query =
        "SELECT DISTINCT ON (session_id) record FROM runs WHERE tenant_id = $1 AND session_id = ANY ($2)
        ORDER BY session_id, id";
    Ok(sql
        .records::<RunRecord>(query, &[&tenant, &sessions])
        .await?
        .into_iter()
        .map(|record| record.run)
        .collect())
}
