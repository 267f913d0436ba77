//! Starting and canceling Runs.

use super::change::{Change, Changed, Target, Work};
use super::outside::Outside;
use crate::domain::access::caller::{Caller, Role};
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::{Error, Result, check_version, require};
use crate::domain::common::limits;
use crate::domain::session::call::claim::Taker;
use crate::domain::session::gateway::Conversation;
use crate::domain::session::run::{Executor, NewRun, Run, RunStatus, WakeCondition};
use crate::domain::session::session::NewSession;
use crate::domain::session::state::{Incoming, SessionState};
use crate::service::Services;
use crate::service::common::command::{Command, Done};
use crate::service::common::slots::Slot;
use crate::store::queue::watch::Watch;
use crate::store::queue::{job, pool};
use crate::store::session::session::Locator;
use crate::store::session::{artifact, run};

/// A Run as a request left it.
pub struct RunAt {
    pub run: Run,
    /// Set if it is fresh from a commit, which saves a waiter one read.
    pub watch: Option<Watch>,
}

pub type Started<T> = Result<(Done<T>, Option<Work>)>;

/// `taker` is given the calls that are ready at once.
pub async fn start(
    services: &Services,
    command: &Command,
    new: NewRun,
    taker: Option<Taker>,
    slot: Option<Slot>,
) -> Started<RunAt> {
    new.check()?;
    let opening = new.deployment.clone().map(|deployment| NewSession {
        deployment,
        context: new.context.clone(),
        metadata: new.metadata.clone(),
    });
    opening.iter().try_for_each(NewSession::check)?;
    let outside = opening.clone().filter(|_| new.calls.is_some()).map(|opening| Outside {
        opening,
        conversation: new.conversation.as_deref().map_or(Conversation::Single, Conversation::Named),
        keyless: None,
    });
    let target = match (&outside, &opening, &new.session) {
        (Some(outside), ..) => Target::Outside(outside),
        (None, Some(opening), None) => Target::New(opening),
        (None, None, Some(session)) => {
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
    check_backlog(services, command, slot.as_ref()).await?;
    let caller = &command.caller;
    let change = Change { services, command, target, spends_tokens: outside.is_none() };
    let attachments =
        artifact::by_ids(&services.database, &caller.tenant, &new.attachments, Some(&caller.principal))
            .await?;
    let (thread, metadata) = (new.thread.clone(), new.metadata.clone());
    let message = Incoming {
        input: &new.input,
        attachments,
        thread,
        metadata,
        if_busy: new.if_busy,
        trusts_attachments: new.trusted_attachments,
        hides_attachments: new.show_attachments == Some(false),
        output_schema: new.output_schema.clone(),
    };
    let receive = |state: &mut SessionState| {
        check_drives(caller, state, Locator::Session(&state.session().id))?;
        state.changes.taker.clone_from(&taker);
        match outside {
            Some(_) => state.take_calls(caller, &new, &message.attachments).map(Ok),
            None => state.receive(caller, &message).map(Ok),
        }
    };
    with_run(services, command, change.make(slot, receive).await?).await
}

pub async fn check_backlog(services: &Services, command: &Command, slot: Option<&Slot>) -> Result<()> {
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
    Ok(())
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
pub fn check_drives(caller: &Caller, state: &SessionState, asked_for: Locator) -> Result<()> {
    if state.session().may_be_driven_by(caller) {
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

pub async fn with_run(
    services: &Services,
    command: &Command,
    (done, work): (Done<Changed>, Option<Work>),
) -> Started<RunAt> {
    let value = run_at(services, command.tenant(), &done.value, &done.value.id).await?;
    Ok((Done { value, replayed: done.replayed }, work))
}

pub async fn run_at(services: &Services, tenant: &TenantId, changed: &Changed, id: &str) -> Result<RunAt> {
    if let Some(run) = changed.runs.iter().find(|run| run.id == id) {
        let run = Run { claims: changed.claims.clone(), ..run.clone() };
        return Ok(RunAt { watch: Some(services.signals.watch(tenant, &run.session)), run });
    }
    let found = run::by_ids(&services.database, tenant, vec![id]).await?.pop();
    Ok(RunAt { run: found.ok_or_else(|| Error::missing("Run", id))?, watch: None })
}

/// Who is present changes with no event, so it is looked up as a Run is read. That is never worth failing for.
pub async fn note_empty_pools(services: &Services, tenant: &TenantId, runs: &mut [Run]) {
    let wakes = runs
        .iter_mut()
        .filter(|run| run.executor == Executor::Countersign)
        .filter_map(|run| run.wake.as_mut());
    let mut wakes: Vec<_> = wakes.filter(|wake| wake.condition == WakeCondition::Runner).collect();
    if wakes.is_empty() {
        return;
    }
    let calls = wakes.iter().flat_map(|wake| wake.ids.clone()).collect();
    for [call, pool, skill] in pool::unserved(&services.database, tenant, calls).await.unwrap_or_default() {
        for wake in wakes.iter_mut().filter(|wake| wake.ids.contains(&call)) {
            wake.notice =
                Some(format!("No Runner of the pool `{pool}` is serving the Skill `{skill}`. Start one."));
        }
    }
}
