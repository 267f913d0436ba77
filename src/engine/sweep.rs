//! Housekeeping: rolls usage up, and forgets old idempotency keys.

use std::time::Duration;

use super::worker::Shift;
use crate::domain::error::Result;
use crate::domain::limits;
use crate::store::{budget, idempotency, job};

pub async fn sweep(shift: &Shift) -> Result<()> {
    let database = &shift.services.database;
    let rolled_up = budget::roll_up(database, limits::SWEEP_ROWS).await?;
    let pruned = idempotency::prune(database, limits::SWEEP_ROWS).await?;
    let behind = rolled_up.max(pruned) == limits::SWEEP_ROWS;
    job::release(database, &shift.lease, if behind { Duration::ZERO } else { limits::SWEEP_INTERVAL })
        .await
        .map(drop)
}
