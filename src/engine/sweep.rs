//! Housekeeping: rolls usage up, chains the audit log, deletes what has run out, and moves secrets to a new master key.

use std::time::Duration;

use super::worker::Shift;
use crate::domain::common::error::Result;
use crate::domain::common::limits;
use crate::service::access::master_key;
use crate::service::operations::{audit, retention};
use crate::store::access::{key, sign_out};
use crate::store::authoring::{case, evaluation};
use crate::store::db::idempotency;
use crate::store::policy::usage;
use crate::store::queue::{job, pool};
use crate::store::session::call::{counter, total, unsettled};
use crate::store::session::{artifact, listing};
use crate::store::shipped::outreach;

pub async fn sweep(shift: &Shift) -> Result<()> {
    let database = &shift.services.database;
    let rolled_up = usage::roll_up(database, limits::SWEEP_ROWS).await?;
    let pruned = idempotency::prune(database, limits::SWEEP_ROWS).await?;
    total::prune(database, limits::SWEEP_ROWS).await?;
    sign_out::prune(database).await?;
    key::prune_sign_ins(database).await?;
    let lapsed = key::prune_end_users(database).await?;
    evaluation::prune(database).await?;
    case::keep_those_of_adopted_skills(database, None).await?;
    outreach::prune_mail(database).await?;
    artifact::prune_uploads(database).await?;
    pool::prune_runners(database).await?;
    let resealed = master_key::reseal_some(database, &shift.services.vault).await?;
    let noted = unsettled::complete_some(database).await?;
    let unlisted = listing::complete_some(database).await?;
    let unchained = audit::chain_all(&shift.services).await?;
    let behind = retention::enforce(&shift.services).await?
        || unchained
        || unlisted
        || counter::prune(database).await?
        || noted == limits::ERASED_AT_ONCE
        || rolled_up.max(pruned).max(lapsed) == limits::SWEEP_ROWS
        || resealed == limits::ERASED_AT_ONCE;
    job::release(database, &shift.lease, if behind { Duration::ZERO } else { limits::SWEEP_INTERVAL })
        .await
        .map(drop)
}
