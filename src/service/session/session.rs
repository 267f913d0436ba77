//! Opening a Session: empty, or as a simulation with its messages.

use super::change::{Change, Target};
use super::commit::{Ended, Patience, Transition, commit};
use super::live::Live;
use crate::domain::access::caller::Caller;
use crate::domain::common::error::{Error, Result};
use crate::domain::session::call::simulation::Simulation;
use crate::domain::session::session::{NewSession, Session};
use crate::domain::session::state::{Incoming, SessionState};
use crate::service::Services;
use crate::service::common::command::{Command, Done};
use crate::store::session::commit::Terms;
use crate::store::session::session;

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

/// Does nothing if a Session with this id exists. `are_events` says that a trigger sent the messages.
pub async fn open_simulated(
    services: &Services,
    caller: &Caller,
    id: &str,
    new: &NewSession,
    simulation: Simulation,
    (messages, are_events): (&[Incoming<'_>], bool),
) -> Result<()> {
    match commit(services, &Trial { services, caller, id, new, simulation, messages, are_events }, None)
        .await?
    {
        Ended::Committed(..) | Ended::Moot => Ok(()),
        Ended::Outrun => Err(Error::unavailable("the deployment kept changing while a trial was opening")),
    }
}

struct Trial<'a> {
    services: &'a Services,
    caller: &'a Caller,
    id: &'a str,
    new: &'a NewSession,
    simulation: Simulation,
    messages: &'a [Incoming<'a>],
    are_events: bool,
}

impl Transition for Trial<'_> {
    type Found = ();

    const PATIENCE: Patience = Patience::REQUEST;

    async fn load(&self) -> Result<Option<Live>> {
        let Self { services, caller, id, new, .. } = *self;
        if session::exists(&services.database, &caller.tenant, id).await? {
            return Ok(None);
        }
        Live::open(services, caller, id.into(), new, Some(self.simulation.clone())).await.map(Some)
    }

    async fn apply(&self, live: &mut Live) -> Result<Option<(Terms<'_>, ())>> {
        let receive = if self.are_events { SessionState::receive_event } else { SessionState::receive };
        for message in self.messages {
            receive(&mut live.state, self.caller, message)?;
        }
        Ok(Some((Terms { job: live.wake(), ..Terms::default() }, ())))
    }
}
