//! Starting and canceling Runs.

use super::Services;
use super::change::{Change, Changed, Slot, Target, Work};
use super::command::{Command, Done};
use crate::domain::access::{Caller, Role};
use crate::domain::error::{Error, Result, check_version, require};
use crate::domain::limits;
use crate::domain::names::{check_metadata, check_text};
use crate::domain::run::{NewRun, Run, RunStatus};
use crate::domain::session::NewSession;
use crate::domain::state::{Incoming, SessionState};
use crate::store::job;
use crate::store::run;
use crate::store::session::Locator;
use crate::store::signals::Watch;

/// A Run as a request left it.
pub struct RunAt {
    pub run: Run,
    /// Set if it is fresh from a commit, which saves a waiter one read.
    pub watch: Option<Watch>,
}

pub type Started<T> = Result<(Done<T>, Option<Work>)>;

pub async fn start(
    services: &Services,
    command: &Command,
    new: NewRun,
    slot: Option<Slot>,
) -> Started<RunAt> {
    check_text("input", &new.input, limits::INPUT_BYTES)?;
    check_metadata(&new.metadata)?;
    new.thread.iter().try_for_each(|thread| check_text("thread", thread, limits::SHORT_TEXT_BYTES))?;
    let opening = new.deployment.map(|deployment| NewSession {
        deployment,
        context: new.context.clone(),
        metadata: new.metadata.clone(),
    });
    let target = match (&opening, &new.session) {
        (Some(opening), None) => opening.check().map(|()| Target::New(opening))?,
        (None, Some(session)) => {
            require!(
                new.context.is_none(),
                "`context` is fixed when a Session opens. Leave it out, or send `deployment` to open another."
            );
            Target::Existing(Locator::Session(session))
        }
        _ => {
            return Err(Error::malformed(
                "Send either `deployment`, to open a Session, or `session`, to continue one.",
            ));
        }
    };
    if slot.is_none()
        && job::is_backlogged(&services.database, command.tenant(), limits::QUEUE_TIME).await?
        && !command.is_repeat(services).await?
    {
        services.announce_job();
        return Err(Error::rate_limited(format!(
            "This tenant has Runs that have waited over {} seconds for a worker, so no more are taken.",
            limits::QUEUE_TIME.as_secs()
        )));
    }
    let caller = &command.caller;
    let change = Change { services, command, target, spends_tokens: true };
    let message =
        Incoming { input: &new.input, thread: new.thread, metadata: new.metadata, if_busy: new.if_busy };
    let receive = |state: &mut SessionState| {
        check_drives(caller, state, Locator::Session(&state.session().id))?;
        state.receive(caller, &message).map(Ok)
    };
    with_run(services, command, change.make(slot, receive).await?).await
}

pub async fn cancel(
    services: &Services,
    command: &Command,
    id: &str,
    expected: Option<i32>,
    slot: Option<Slot>,
) -> Started<RunAt> {
    let change =
        Change { services, command, target: Target::Existing(Locator::Run(id)), spends_tokens: false };
    let cancel = |state: &mut SessionState| {
        check_drives(&command.caller, state, Locator::Run(id))?;
        if let Some(record) = state.run(id) {
            check_version(record.run.version, expected)?;
            state.cancel(id, &command.caller);
        }
        Ok(Ok(id.into()))
    };
    let (done, work) = with_run(services, command, change.make(slot, cancel).await?).await?;
    match done.value.run.status {
        RunStatus::Completed => Err(Error::state_conflict("The Run has already completed.")),
        RunStatus::Failed => Err(Error::state_conflict("The Run has already failed.")),
        _ => Ok((done, work)),
    }
}

/// Takes no slot: the calls to undo are loaded along with the Run that this queues.
pub async fn compensate(
    services: &Services,
    command: &Command,
    id: &str,
    expected: Option<i32>,
) -> Started<RunAt> {
    let target = run::get(&services.database, &command.caller, id).await?;
    let change =
        Change { services, command, target: Target::Existing(Locator::Run(id)), spends_tokens: false };
    let compensate = |state: &mut SessionState| {
        check_drives(&command.caller, state, Locator::Run(id))?;
        check_version(target.version, expected)?;
        if !target.status.has_ended() {
            return Err(Error::state_conflict("The Run has not ended. Wait for it, or cancel it first."));
        }
        if target.compensation.is_some() {
            return Err(Error::state_conflict("This Run is itself an undo, and cannot be undone."));
        }
        state.compensate(&command.caller, id).map(Ok)
    };
    with_run(services, command, change.make(None, compensate).await?).await
}

/// Someone who cannot read the Session does not learn that it exists.
pub(super) fn check_drives(caller: &Caller, state: &SessionState, asked_for: Locator) -> Result<()> {
    if caller.may_drive(state.session()) {
        Ok(())
    } else if caller.has_for_others(Role::Viewer) {
        Err(Error::forbidden(format!(
            "Only the Session's owner, `{}`, or an admin may do this.",
            state.session().owner
        )))
    } else {
        Err(asked_for.missing())
    }
}

pub(super) async fn with_run(
    services: &Services,
    command: &Command,
    (done, work): (Done<Changed>, Option<Work>),
) -> Started<RunAt> {
    let value = run_at(services, command.tenant(), &done.value, &done.value.id).await?;
    Ok((Done { value, replayed: done.replayed }, work))
}

pub(super) async fn run_at(services: &Services, tenant: &str, changed: &Changed, id: &str) -> Result<RunAt> {
    if let Some(run) = changed.runs.iter().find(|run| run.id == id) {
        return Ok(RunAt { watch: Some(services.signals.watch(tenant, &run.session)), run: run.clone() });
    }
    let found = run::by_ids(&services.database, tenant, vec![id]).await?.pop();
    Ok(RunAt { run: found.ok_or_else(|| Error::missing("Run", id))?, watch: None })
}
