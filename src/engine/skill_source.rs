//! A Skill source's timer.

use super::worker::Shift;
use crate::domain::error::Result;
use crate::domain::limits;
use crate::service::skill_source::{NOUN, look, record};
use crate::store::{job, skill_source, tenant};

pub async fn sync(shift: &Shift, losses: i32) -> Result<()> {
    let (services, lease) = (&*shift.services, &shift.lease);
    // A repository that keeps killing its workers waits for the next round.
    if losses >= limits::JOB_LOSSES || tenant::is_disabled(&services.database, &lease.tenant).await? {
        return job::release(&services.database, lease, limits::SYNC_INTERVAL).await.map(drop);
    }
    let seen = skill_source::get(&services.database, &lease.tenant, &lease.id).await?;
    let Some(found) = shift.deadline.allow(look(services, &lease.tenant, &seen)).await else {
        return job::release(&services.database, lease, Default::default()).await.map(drop);
    };
    let sql = services.database.begin().await?;
    let now = sql.lock(&lease.tenant, NOUN).await?;
    let recorded = record(&sql, &lease.tenant, &seen, found?, now).await?;
    if job::release(&sql, lease, recorded.map_or_else(Default::default, |_| limits::SYNC_INTERVAL)).await? {
        sql.commit().await?;
    }
    Ok(())
}
