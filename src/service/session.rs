//! Opening a Session before its first message.

use super::Services;
use super::change::{Change, Target};
use super::command::{Command, Done};
use crate::domain::error::Result;
use crate::domain::session::{NewSession, Session};
use crate::store::session;

pub async fn open(services: &Services, command: &Command, new: NewSession) -> Result<Done<Session>> {
    new.check()?;
    let change = Change { services, command, target: Target::New(&new), spends_tokens: false };
    let (Done { value, replayed }, _) = change.make(None, |state| Ok(Ok(state.session().id.clone()))).await?;
    let value = match value.session {
        Some(session) => session,
        None => session::get(&services.database, &command.caller, &value.id).await?,
    };
    Ok(Done { value, replayed })
}
