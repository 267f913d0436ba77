//! Adding to the Skill catalog.

use super::Services;
use super::command::{Command, Done};
use crate::domain::DateTime;
use crate::domain::error::Result;
use crate::domain::skill::{BUNDLED, Skill};
use crate::store::database::Transaction;
use crate::store::skill;

pub const NOUN: &str = "skills";

pub async fn register(
    services: &Services,
    command: &Command,
    new: Skill,
    dry_run: bool,
) -> Result<Done<(Skill, bool)>> {
    command
        .unless_dry(services, NOUN, dry_run, async |sql: &Transaction, now| {
            add(sql, command.tenant(), new, now).await
        })
        .await
}

/// Gives the Skill its version, and says whether its content was new.
pub(super) async fn add(sql: &Transaction, tenant: &str, new: Skill, now: DateTime) -> Result<(Skill, bool)> {
    // Its number is fixed in the binary.
    if new.source == BUNDLED {
        return match skill::find(sql, tenant, &new.id, BUNDLED, Some(new.version)).await? {
            Some(installed) => Ok((installed, false)),
            None => skill::insert(sql, tenant, &new).await.map(|()| (new, true)),
        };
    }
    let (version, is_new) = skill::version_for(sql, tenant, &new).await?;
    let added = Skill { version, created_at: now, ..new };
    if !is_new {
        return Ok((skill::get(sql, tenant, &added.reference()).await?, false));
    }
    skill::insert(sql, tenant, &added).await?;
    Ok((added, true))
}
