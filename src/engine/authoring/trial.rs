//! Reading a simulated Session that has ended, for a verification or an evaluation.

use crate::domain::authoring::proposal::session_log::SessionLog;
use crate::domain::common::error::Result;
use crate::domain::common::limits;
use crate::domain::session::failure::FailureCode;
use crate::domain::session::run::{Run, RunStatus};
use crate::engine::worker::Shift;
use crate::store::session::call::action_call;
use crate::store::session::event;

/// None if the Session has too many events.
pub async fn log(shift: &Shift, session: &str) -> Result<Option<SessionLog>> {
    let (database, tenant) = (&shift.services.database, &shift.lease.tenant);
    let events = event::after(database, tenant, session, 0, None, limits::LOGGED_EVENTS + 1).await?;
    if events.len() > limits::LOGGED_EVENTS {
        return Ok(None);
    }
    Ok(Some(SessionLog { events, calls: action_call::of_session(database, tenant, session).await? }))
}

/// A Run that failed for a reason of its own is graded. One that the platform stopped says nothing about what is on trial.
pub fn obstacle(run: &Run) -> Option<String> {
    use FailureCode::*;
    match &run.error {
        Some(error)
            if matches!(
                error.code,
                ModelUnavailable | BudgetExceeded | RateLimited | TenantDisabled | WorkerLost
            ) =>
        {
            Some(error.message.clone())
        }
        _ => (run.status == RunStatus::Canceled).then(|| "Its Run was canceled.".into()),
    }
}
