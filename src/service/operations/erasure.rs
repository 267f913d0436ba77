//! Deleting a Session, or all that a principal has.

use crate::domain::access::identity::Principal;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::names::{check_principal, listed};
use crate::service::Services;
use crate::service::common::command::Command;
use crate::service::common::lock;
use crate::store::db::database::Transaction;
use crate::store::operations::erasure;
use crate::store::queue::job;
use crate::store::session::session;

pub const JOB: &str = "erasure";
/// The rest of the job's id is the principal.
pub const JOB_PREFIX: &str = "erase:";

pub async fn delete_session(services: &Services, command: &Command, id: &str) -> Result<()> {
    let deleting = async |sql: &Transaction, _| {
        if let Some(conversation) = session::get(sql, &command.caller, id).await?.conversation {
            return Err(Error::state_conflict(format!(
                "This Session is a child's or a task's. Delete its conversation, {conversation}."
            )));
        }
        match &erasure::erase_conversation(sql, command.tenant(), id).await?[..] {
            [] => erasure::erase_copies(sql, command.tenant(), id).await,
            unfinished => Err(Error::state_conflict(format!(
                "These Runs have not ended: {}. Cancel them first.",
                listed(unfinished)
            ))),
        }
    };
    command.once(services, &format!("erasure of {id}"), deleting).await.map(drop)
}

pub async fn erase_principal(services: &Services, command: &Command, principal: &Principal) -> Result<()> {
    check_principal("principal", principal)?;
    if command.caller.via.is_some() && command.caller.principal != *principal {
        return Err(Error::forbidden("On someone's behalf, only their own data can be deleted."));
    }
    let erasing = async |sql: &Transaction, _| {
        erasure::erase_belongings(sql, command.tenant(), principal).await?;
        job::wake(sql, command.tenant(), &format!("{JOB_PREFIX}{principal}"), JOB).await
    };
    command.once(services, lock::CREDENTIALS, erasing).await.map(|_| services.announce_job())
}
