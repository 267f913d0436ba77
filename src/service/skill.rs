//! Adding to the Skill catalog.

use super::Services;
use super::command::{Command, Done};
use crate::domain::error::Result;
use crate::domain::manifest::Manifest;
use crate::domain::skill::{LOCAL, Skill};
use crate::store::database::Transaction;
use crate::store::skill;

/// Also says whether the content was new.
pub async fn register(
    services: &Services,
    command: &Command,
    manifest: Manifest,
) -> Result<Done<(Skill, bool)>> {
    let tenant = command.tenant();
    manifest.check()?;
    let registering = async |sql: &Transaction, now| {
        let latest = skill::find(sql, tenant, &manifest.id, LOCAL, None).await?;
        let new = Skill::new(manifest, LOCAL, latest.map_or(1, |skill| skill.version + 1), now);
        if let Some(same) = skill::by_digest(sql, tenant, &new).await? {
            return Ok((same, false));
        }
        skill::insert(sql, tenant, &new).await?;
        Ok((new, true))
    };
    command.once(services, "skills", registering).await
}
