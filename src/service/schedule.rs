//! Canceling a schedule.

use super::Services;
use super::change::{Change, Target};
use super::command::{Command, Done};
use super::run::check_drives;
use crate::domain::error::{Error, Result, check_version};
use crate::domain::schedule::{Schedule, ScheduleStatus};
use crate::domain::state::SessionState;
use crate::store::schedule;
use crate::store::session::Locator;

pub async fn cancel(
    services: &Services,
    command: &Command,
    id: &str,
    expected: Option<i32>,
) -> Result<Done<Schedule>> {
    let seen = schedule::get(&services.database, &command.caller, id).await?;
    let conversation = Locator::Session(&seen.source.session);
    let change = Change { services, command, target: Target::Existing(conversation), spends_tokens: false };
    let canceling = |state: &mut SessionState| {
        check_drives(&command.caller, state, conversation)?;
        check_version(state.active_schedule(id).unwrap_or(&seen).version, expected)?;
        if !state.cancel_schedule(id) && seen.status != ScheduleStatus::Canceled {
            return Err(Error::state_conflict("The schedule has already ended."));
        }
        Ok(Ok(id.into()))
    };
    let (Done { replayed, .. }, _) = change.make(None, canceling).await?;
    Ok(Done { value: schedule::get(&services.database, &command.caller, id).await?, replayed })
}
