//! Answering credential and setup requests.

use super::change::{Change, Target};
use super::run::{RunAt, Started, check_drives, with_run};
use crate::domain::common::error::{Error, ErrorKind, Result, check_version};
use crate::domain::session::card::{
    Card, CardStatus, Complete, CredentialRequest, Head, Resolve, SetupRequest,
};
use crate::domain::session::state::SessionState;
use crate::service::Services;
use crate::service::access::credential;
use crate::service::common::command::{Command, Done};
use crate::service::common::slots::Slot;
use crate::store;
use crate::store::deployment::binding;
use crate::store::session::card;
use crate::store::session::session::Locator;

fn check_open(command: &Command, state: &SessionState, head: &Head, expected: Option<i32>) -> Result<()> {
    check_drives(&command.caller, state, Locator::Session(&head.session))?;
    head.check_pending()?;
    check_version(head.version, expected)
}

/// Gives the Run that carries on: the one that asked, or a new reply.
pub async fn resolve(
    services: &Services,
    command: &Command,
    id: &str,
    resolve: Resolve,
    slot: Option<Slot>,
) -> Started<RunAt> {
    let (database, tenant) = (&services.database, command.tenant());
    let request: CredentialRequest = card::get(database, &command.caller, id).await?;
    let head = &request.head;
    let saved = match &request.credential {
        Some(name) => store::access::credential::shared(database, tenant, vec![name], None).await?,
        None => store::access::credential::owned_by(database, tenant, &head.principal).await?,
    };
    let saved: Vec<_> = saved.into_iter().map(|sealed| sealed.credential).collect();
    let resolving = |state: &mut SessionState, may_reply: bool| {
        check_open(command, state, head, resolve.expected_version)?;
        if !resolve.dismiss {
            request.check_met_by(&saved, state.now)?;
        }
        let mut closed = request.clone();
        let status = if resolve.dismiss { CardStatus::Dismissed } else { CardStatus::Completed };
        closed.head.close(status, &command.caller.principal, state.now);
        if state.resume_with(&closed) {
            return Ok(Ok(head.run.clone()));
        }
        if !may_reply {
            return Err(Error::not_found("The Run no longer waits."));
        }
        state.note(closed.guidance());
        let input = closed.answer();
        state.reply_to(&command.caller, Card::Credential(closed), &input).map(Ok)
    };
    let change = |locator, spends_tokens| Change {
        services,
        command,
        target: Target::Existing(locator),
        spends_tokens,
    };

    let made = match change(Locator::Run(&head.run), false).make(slot, |state| resolving(state, false)).await
    {
        Err(error) if error.kind == ErrorKind::NotFound => {
            change(Locator::Session(&head.session), true).make(None, |state| resolving(state, true)).await
        }
        made => made,
    };
    with_run(services, command, made?).await
}

pub async fn complete(
    services: &Services,
    command: &Command,
    id: &str,
    echo: Complete,
) -> Result<Done<SetupRequest>> {
    let (database, tenant) = (&services.database, command.tenant());
    let request: SetupRequest = card::get(database, &command.caller, id).await?;
    let mut candidates = Vec::new();
    for binding in binding::all(database, tenant, &request.head.deployment).await? {
        if request.concerns(&binding) {
            let mut credentials = Vec::new();
            for name in binding.credentials.values() {
                credentials.extend(credential::find(services, database, tenant, name).await?);
            }
            candidates.push((binding, credentials));
        }
    }
    close(services, command, &request, echo.expected_version, echo.carry_on, |state, mut closed| {
        request.check_echo(&echo)?;
        let checked = candidates.iter().map(|(binding, credentials)| {
            request.check_met_by(binding, credentials, state.now).map(|()| &binding.name)
        });
        let unbound = || {
            Error::state_conflict(format!(
                "The deployment has no binding of `{}` yet. Save one first.",
                request.skill.id
            ))
        };
        closed.binding = Some(checked.max_by_key(Result::is_ok).ok_or_else(unbound)??.clone());
        closed.head.close(CardStatus::Completed, &command.caller.principal, state.now);
        let news = format!("The Skill `{}` is now set up.", request.skill.id);
        if echo.carry_on {
            state.reply_to(&command.caller, Card::Setup(closed), &format!("{news} Please carry on."))?;
        } else {
            state.note_card(Card::Setup(closed), news);
        }
        Ok(())
    })
    .await
}

pub async fn dismiss(
    services: &Services,
    command: &Command,
    id: &str,
    expected: Option<i32>,
) -> Result<Done<SetupRequest>> {
    let request: SetupRequest = card::get(&services.database, &command.caller, id).await?;
    close(services, command, &request, expected, false, |state, mut closed| {
        closed.head.close(CardStatus::Dismissed, &command.caller.principal, state.now);
        state.note_card(Card::Setup(closed), format!("The user declined to set up `{}`.", request.skill.id));
        Ok(())
    })
    .await
}

async fn close(
    services: &Services,
    command: &Command,
    request: &SetupRequest,
    expected: Option<i32>,
    spends_tokens: bool,
    apply: impl Fn(&mut SessionState, SetupRequest) -> Result<()> + Sync,
) -> Result<Done<SetupRequest>> {
    let head = &request.head;
    let change = Change {
        services,
        command,
        target: Target::Existing(Locator::Session(&head.session)),
        spends_tokens,
    };
    let closing = |state: &mut SessionState| {
        check_open(command, state, head, expected)?;
        apply(state, request.clone()).map(|()| Ok(head.id.clone()))
    };
    let (Done { replayed, .. }, _) = change.make(None, closing).await?;
    Ok(Done { value: card::get(&services.database, &command.caller, &head.id).await?, replayed })
}
