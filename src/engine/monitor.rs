//! A source monitor's timer.

use std::time::Duration;

use super::worker::Shift;
use crate::domain::error::Result;
use crate::domain::limits;
use crate::service::project::{NOUN, look, record};
use crate::store::{job, project, tenant};

pub async fn read(shift: &Shift, losses: i32) -> Result<()> {
    let (services, lease) = (&*shift.services, &shift.lease);
    let (database, tenant) = (&services.database, &lease.tenant);
    let interval =
        Duration::from_secs(project::monitor(database, tenant, &lease.id).await?.interval_seconds.into());
    // A feed that keeps killing its workers waits for the next round.
    if losses >= limits::JOB_LOSSES || tenant::is_disabled(database, tenant).await? {
        return job::release(database, lease, interval).await.map(drop);
    }
    let Some(found) = shift.deadline.allow(look(services, tenant, &lease.id)).await else {
        return job::release(database, lease, Duration::ZERO).await.map(drop);
    };
    let sql = database.begin().await?;
    let now = sql.lock(tenant, NOUN).await?;
    if job::release(&sql, lease, interval).await? {
        record(&sql, tenant, &lease.id, found?, now).await?;
        sql.commit().await?;
    }
    Ok(())
}
