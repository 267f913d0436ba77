//! Opening a Session: empty, or as a simulation with its one message.

use super::Services;
use super::change::{Change, Target};
use super::command::{Command, Done};
use super::live::Live;
use crate::domain::access::Caller;
use crate::domain::error::{Error, Result};
use crate::domain::limits;
use crate::domain::session::{NewSession, Session, Simulation};
use crate::domain::state::Incoming;
use crate::store::commit::{Terms, Verdict};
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

/// Does nothing if a Session with this id exists.
pub async fn open_simulated(
    services: &Services,
    caller: &Caller,
    id: &str,
    new: &NewSession,
    simulation: Simulation,
    input: &str,
) -> Result<()> {
    if !session::last_seqs(&services.database, vec![caller.tenant.clone()], vec![id.into()]).await?.is_empty()
    {
        return Ok(());
    }
    let mut live = Live::open(services, caller, id.into(), new, Some(simulation)).await?;
    live.state.receive(caller, &Incoming { input, metadata: new.metadata.clone(), ..Incoming::default() })?;
    let terms = Terms { job: live.wake(), ..Terms::default() };
    match live.commit(services, &terms, limits::REQUEST_RETRY_TIME).await? {
        Verdict::Committed(_) => Ok(()),
        _ => Err(Error::unavailable("the deployment changed while a trial was opening")),
    }
}
