//! Housekeeping: rolls usage up, deletes what has run out, and moves secrets to a new master key.

use std::time::Duration;

use super::worker::Shift;
use crate::domain::error::Result;
use crate::domain::limits;
use crate::service::{master_key, retention};
use crate::store::{budget, idempotency, job};

pub async fn sweep(shift: &Shift) -> Result<()> {
    let database = &shift.services.database;
    let rolled_up = budget::roll_up(database, limits::SWEEP_ROWS).await?;
    let pruned = idempotency::prune(database, limits::SWEEP_ROWS).await?;
    let resealed = master_key::reseal_some(database, &shift.services.vault).await?;
    let behind = retention::enforce(database).await?
        || rolled_up.max(pruned) == limits::SWEEP_ROWS
        || resealed == limits::ERASED_AT_ONCE;
    job::release(database, &shift.lease, if behind { Duration::ZERO } else { limits::SWEEP_INTERVAL })
        .await
        .map(drop)
}
