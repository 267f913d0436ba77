//! Saving and deleting cases.

use crate::domain::DateTime;
use crate::domain::access::caller::Caller;
use crate::domain::authoring::evaluation::case::{Case, SaveCase};
use crate::domain::common::error::{Error, Result, check_version, next_version, require};
use crate::domain::common::names::check_count;
use crate::domain::common::{json, limits};
use crate::service::Services;
use crate::service::common::command::{Command, Done};
use crate::service::common::lock;
use crate::store::authoring::case;
use crate::store::db::database::{Sql, Transaction};
use crate::store::deployment::deployment;
use crate::store::session::call::action_call;
use crate::store::session::{run, session};

pub async fn get(sql: &impl Sql, caller: &Caller, deployment: &str, name: &str) -> Result<Case> {
    let deployment = deployment::get(sql, caller, deployment).await?;
    case::find(sql, &caller.tenant, &deployment.id, name).await?.ok_or_else(|| Error::missing("case", name))
}

pub async fn save(
    services: &Services,
    command: &Command,
    deployment: &str,
    name: &str,
    save: SaveCase,
) -> Result<Done<Case>> {
    save.check()?;
    let (caller, tenant) = (&command.caller, command.tenant());
    let saving = async |sql: &Transaction, now| {
        let deployment = deployment::get(sql, caller, deployment).await?;
        deployment.check_answers()?;
        let current = case::find(sql, tenant, &deployment.id, name).await?;
        let version = next_version(current.as_ref().map(|current| current.version), save.expected_version)?;
        if current.is_none() {
            check_count(
                "the deployment's cases",
                case::names(sql, tenant, &deployment.id).await?.len() + 1,
                limits::CASES_PER_DEPLOYMENT,
            )?;
        }
        let base = match (&save.session, save.messages, current) {
            (Some(id), ..) => of_session(sql, caller, name, id, now).await?,
            (_, Some(messages), _) => Case {
                context: save.context.unwrap_or_else(json::empty_object),
                principal: save.principal,
                ..Case::written(name, &deployment.id, messages, now)
            },
            (.., Some(current)) => current,
            _ => return Err(Error::malformed("A new case needs `session` or `messages`.")),
        };
        let expect = save.expect.unwrap_or_else(|| base.expect.clone());
        let saved = Case { deployment: deployment.id, expect, updated_at: now, version, ..base };
        saved.check()?;
        case::save(sql, tenant, &saved).await.map(|()| saved)
    };
    command.once(services, lock::PROPOSALS, saving).await
}

/// It may be another deployment's, as when staging is to replay what happened in production.
async fn of_session(sql: &Transaction, caller: &Caller, name: &str, id: &str, now: DateTime) -> Result<Case> {
    let session = session::get(sql, caller, id).await?;
    require!(
        !session.gateway && !session.simulated && session.conversation.is_none(),
        "`session` must be a conversation with an Agent, and not an outside agent's, a child's, a task's or a trial's."
    );
    let runs = run::of_session(sql, &caller.tenant, id, limits::PAGE_SIZE as usize).await?;
    if let Some(open) = runs.iter().find(|record| !record.run.status.has_ended()) {
        return Err(Error::state_conflict(format!(
            "The Session's Run {} has not ended. Wait for it, or cancel it.",
            open.run.id
        )));
    }
    Ok(Case::of_session(
        name,
        session,
        runs,
        &action_call::of_conversation(sql, &caller.tenant, id).await?,
        now,
    ))
}

pub async fn delete(
    services: &Services,
    command: &Command,
    deployment: &str,
    name: &str,
    expected: Option<i32>,
) -> Result<()> {
    let deleting = async |sql: &Transaction, _| {
        let current = get(sql, &command.caller, deployment, name).await?;
        check_version(current.version, expected)?;
        case::delete(sql, command.tenant(), &current).await
    };
    command.once(services, lock::PROPOSALS, deleting).await.map(drop)
}
