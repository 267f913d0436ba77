//! What the metrics read from the database, across tenants.

use super::database::Sql;
use crate::domain::error::Result;

pub struct Gauges {
    pub queue_seconds: f64,
    pub jobs_due: i64,
    pub approvals_pending: i64,
}

pub async fn read(sql: &impl Sql) -> Result<Gauges> {
    let query = "SELECT coalesce(extract(epoch FROM now() - min(greatest(due_at, leased_until))), 0)::float8, count(*),
            (SELECT count(*) FROM approvals WHERE status = 'pending')
        FROM jobs WHERE due_at <= now() AND (leased_until IS NULL OR leased_until < now())";
    let row = sql.one(query, &[]).await?;
    Ok(Gauges {
        queue_seconds: row.try_get(0)?,
        jobs_due: row.try_get(1)?,
        approvals_pending: row.try_get(2)?,
    })
}
