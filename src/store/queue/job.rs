//! The job queue. Every time here is the database's.

use std::time::Duration;

use crate::domain::DateTime;
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::Result;
use crate::store::db::batch::Batched;
use crate::store::db::database::{Database, Sql};

/// The right to work on one job, until another claim raises its epoch.
#[derive(Debug, Clone)]
pub struct Lease {
    pub tenant: TenantId,
    pub id: String,
    pub epoch: i64,
}

#[derive(Debug)]
pub struct Job {
    pub lease: Lease,
    pub kind: String,
    /// How many workers in a row were lost on it with nothing committed.
    pub losses: i32,
}

/// Whose jobs a claim takes.
#[derive(PartialEq)]
pub enum Among {
    All,
    /// Those of the next tenant that has any.
    After(TenantId),
    Only(TenantId),
}

impl From<Option<TenantId>> for Among {
    fn from(served_last: Option<TenantId>) -> Self {
        served_last.map_or(Self::All, Self::After)
    }
}

/// The first tenant after `previous`, wrapping round, that has a job to claim.
pub async fn next_tenant(sql: &impl Sql, kinds: Vec<&str>, previous: &TenantId) -> Result<Option<TenantId>> {
    Ok(sql.one("SELECT next_tenant_with_work($1, $2)", &[&previous, &kinds]).await?.try_get(0)?)
}

/// Claims due jobs of the kinds that this release knows, oldest first. It touches only `jobs`.
pub async fn claim(
    sql: &impl Sql,
    kinds: Vec<&str>,
    most: usize,
    lease: Duration,
    among: &Among,
) -> Result<Vec<Job>> {
    let (function, tenant) = match among {
        Among::All => ("claim_jobs", None),
        Among::After(tenant) => ("claim_jobs", Some(tenant.as_str())),
        Among::Only(tenant) => ("claim_jobs_of", Some(tenant.as_str())),
    };
    let query = format!(
        "SELECT tenant_id, id, epoch, kind, losses FROM {function}($1, $2, make_interval(secs => $3), $4)"
    );
    let rows = sql.rows(&query, &[&kinds, &(most as i64), &lease.as_secs_f64(), &tenant]).await?;
    let jobs = rows.iter().map(|row| {
        let lease = Lease { tenant: row.try_get(0)?, id: row.try_get(1)?, epoch: row.try_get(2)? };
        Ok(Job { lease, kind: row.try_get(3)?, losses: row.try_get(4)? })
    });
    jobs.collect()
}

/// How long until the next job that nobody holds is due.
pub async fn next_due(sql: &impl Sql, kinds: Vec<&str>) -> Result<Option<Duration>> {
    let query = "SELECT greatest(extract(epoch FROM due_at - clock_timestamp()), 0)::float8 FROM jobs
        WHERE leased_until IS NULL AND kind = ANY ($1) ORDER BY due_at LIMIT 1";
    Ok(sql.value(query, &[&kinds]).await?.map(Duration::from_secs_f64))
}

/// Asks for more time on a lease. The answer is whether it is still ours.
///
/// These go ahead of other statements. Otherwise a busy process would be taken for lost, and its work done again.
pub struct Renewal(pub Lease, pub Duration);

impl Batched for Renewal {
    type Answer = bool;

    async fn send(database: &Database, all: Vec<Self>) -> Result<Vec<bool>> {
        // Waiting for one job's lock would let the others lapse, and nobody can claim it meanwhile.
        let query = "WITH held AS (
                SELECT place, (SELECT ctid FROM jobs WHERE tenant_id = l.tenant AND id = l.id AND epoch = l.epoch AND leased_until IS NOT NULL) AS address
                FROM unnest($1, $2, $3) WITH ORDINALITY AS l (tenant, id, epoch, place)
            ), renewed AS (
                UPDATE jobs SET leased_until = clock_timestamp() + make_interval(secs => $4)
                WHERE ctid = ANY (ARRAY(SELECT ctid FROM jobs WHERE ctid = ANY (ARRAY(SELECT address FROM held)) FOR UPDATE SKIP LOCKED)))
            SELECT address IS NOT NULL FROM held ORDER BY place";
        let (tenants, ids, epochs): (Vec<_>, Vec<_>, Vec<_>) = all
            .iter()
            .map(|Self(lease, _)| (lease.tenant.as_str(), lease.id.as_str(), lease.epoch))
            .collect();
        let time = all.first().map_or(0.0, |Self(_, time)| time.as_secs_f64());
        let rows = database.rows_urgently(query, &[&tenants, &ids, &epochs, &time]).await?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }
}

/// Keeps the job from others until the transaction ends. Returns whether the lease is still ours.
pub async fn lock(sql: &impl Sql, lease: &Lease) -> Result<bool> {
    let query = "SELECT 1 FROM jobs WHERE tenant_id = $1 AND id = $2 AND epoch = $3 AND leased_until IS NOT NULL FOR UPDATE";
    Ok(sql.row(query, &[&lease.tenant, &lease.id, &lease.epoch]).await?.is_some())
}

/// Makes a job due now, creating it if need be. A live lease is left alone.
pub async fn wake(sql: &impl Sql, tenant: &TenantId, id: &str, kind: &str) -> Result<()> {
    let query = "INSERT INTO jobs AS j (tenant_id, id, kind, due_at) VALUES ($1, $2, $3, now())
        ON CONFLICT (tenant_id, id) DO UPDATE SET due_at = least(j.due_at, now())";
    sql.execute(query, &[&tenant, &id, &kind]).await
}

/// Gives the lease back, with the job due after `delay`. Returns whether the lease was still ours.
pub async fn release(sql: &impl Sql, lease: &Lease, delay: Duration) -> Result<bool> {
    let query = "UPDATE jobs SET leased_until = NULL, losses = 0, due_at = now() + make_interval(secs => $4)
        WHERE tenant_id = $1 AND id = $2 AND epoch = $3 AND leased_until IS NOT NULL RETURNING id";
    Ok(sql.row(query, &[&lease.tenant, &lease.id, &lease.epoch, &delay.as_secs_f64()]).await?.is_some())
}

pub async fn delete(sql: &impl Sql, lease: &Lease) -> Result<()> {
    sql.execute(
        "DELETE FROM jobs WHERE tenant_id = $1 AND id = $2 AND epoch = $3",
        &[&lease.tenant, &lease.id, &lease.epoch],
    )
    .await
}

/// Makes due the Runs that a pause held up. One that this misses looks again by itself.
pub async fn wake_deployment(sql: &impl Sql, tenant: &TenantId, deployment: &str) -> Result<()> {
    let query = "UPDATE jobs SET due_at = now() WHERE ctid = ANY (ARRAY(
        SELECT j.ctid FROM jobs j JOIN runs r USING (tenant_id, id)
        WHERE j.tenant_id = $1 AND j.due_at > now() AND r.deployment_id = $2 AND r.status <> 'waiting'
        FOR UPDATE OF j SKIP LOCKED))";
    sql.execute(query, &[&tenant, &deployment]).await
}

/// Makes due the deployment's Runs and schedules.
pub async fn wake_all_of(sql: &impl Sql, tenant: &TenantId, deployment: &str) -> Result<()> {
    let query = "UPDATE jobs SET due_at = least(due_at, now()) WHERE tenant_id = $1 AND id = ANY (ARRAY(
        SELECT j.id FROM jobs j JOIN runs r USING (tenant_id, id) WHERE j.tenant_id = $1 AND r.deployment_id = $2
        UNION ALL SELECT 'fire:' || id FROM schedules WHERE tenant_id = $1 AND deployment_id = $2 AND status = 'active'))";
    sql.execute(query, &[&tenant, &deployment]).await
}

/// Makes a job due at this time, or with none, deletes it. Either way, whoever holds it can commit nothing.
pub async fn reset(
    sql: &impl Sql,
    tenant: &TenantId,
    id: &str,
    kind: &str,
    due_at: Option<DateTime>,
) -> Result<()> {
    let Some(due_at) = due_at else {
        return sql.execute("DELETE FROM jobs WHERE tenant_id = $1 AND id = $2", &[&tenant, &id]).await;
    };
    let query = "INSERT INTO jobs AS j (tenant_id, id, kind, due_at) VALUES ($1, $2, $3, $4)
        ON CONFLICT (tenant_id, id) DO UPDATE SET due_at = $4, leased_until = NULL, epoch = j.epoch + 1";
    sql.execute(query, &[&tenant, &id, &kind, &due_at]).await
}

/// How long until one of these kinds of job is due, or its lease would run out.
pub async fn next_needed(sql: &impl Sql, kinds: Vec<&str>) -> Result<Option<Duration>> {
    let query = "SELECT extract(epoch FROM least(
            (SELECT due_at FROM jobs WHERE leased_until IS NULL AND kind = ANY ($1) ORDER BY due_at LIMIT 1),
            (SELECT min(leased_until) FROM jobs WHERE due_at <= now() AND kind = ANY ($1))) - clock_timestamp())::float8";
    let seconds: Option<f64> = sql.one(query, &[&kinds]).await?.try_get(0)?;
    Ok(seconds.map(|seconds| Duration::from_secs_f64(seconds.max(0.0))))
}

/// Makes these jobs due now, where they exist.
pub async fn hasten(sql: &impl Sql, tenant: &TenantId, ids: Vec<&str>) -> Result<()> {
    let query = "UPDATE jobs SET due_at = least(due_at, now()) WHERE tenant_id = $1 AND id = ANY ($2)";
    sql.execute(query, &[&tenant, &ids]).await
}

/// Whether one of the tenant's Runs has been due for this long with no worker.
pub async fn is_backlogged(sql: &impl Sql, tenant: &TenantId, age: Duration) -> Result<bool> {
    let query = "SELECT 1 FROM jobs WHERE tenant_id = $1 AND due_at < now() - make_interval(secs => $2)
        AND leased_until IS NULL AND kind = 'run' ORDER BY due_at LIMIT 1";
    Ok(sql.row(query, &[&tenant, &age.as_secs_f64()]).await?.is_some())
}

/// Whether a job of one of these kinds has been due for this long with no worker.
pub async fn has_overdue(sql: &impl Sql, kinds: Vec<&str>, age: Duration) -> Result<bool> {
    let query = "SELECT 1 FROM jobs WHERE due_at < now() - make_interval(secs => $2)
        AND (leased_until IS NULL OR leased_until < now()) AND kind = ANY ($1) ORDER BY due_at LIMIT 1";
    Ok(sql.row(query, &[&kinds, &age.as_secs_f64()]).await?.is_some())
}
