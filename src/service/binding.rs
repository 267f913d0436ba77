//! Saving, disabling and enabling bindings.

use super::command::{Command, Done};
use super::deployment::publish;
use super::{Services, credential};
use crate::domain::binding::{Binding, SaveBinding};
use crate::domain::error::{Error, Result, check_version, next_version};
use crate::domain::skill::Skill;
use crate::store::database::Transaction;
use crate::store::{binding, deployment, skill};

pub async fn save(
    services: &Services,
    command: &Command,
    deployment: &str,
    name: &str,
    save: SaveBinding,
) -> Result<Done<Binding>> {
    let tenant = command.tenant();
    let saving = async |sql: &Transaction, now| {
        let deployment = deployment::get(sql, &command.caller, deployment).await?;
        let current = binding::find(sql, tenant, &deployment.id, name).await?;
        let version = next_version(current.as_ref().map(|binding| binding.version), save.expected_version)?;
        if let Some(bound) =
            current.as_ref().map(|binding| &binding.skill).filter(|bound| **bound != save.skill)
        {
            return Err(Error::state_conflict(format!(
                "A save cannot change the binding's `skill`, which is `{}` version {} from `{}`. Disable it, and bind the other under a new name.",
                bound.id, bound.version, bound.source
            )));
        }
        let wanted = &save.skill;
        let skill = skill::find(sql, tenant, &wanted.id, &wanted.source, Some(wanted.version)).await?;
        let skill = skill.ok_or_else(|| {
            Error::missing(&format!("version {} of the {} Skill", wanted.version, wanted.source), &wanted.id)
        })?;
        let saved = Binding {
            name: name.into(),
            deployment: deployment.id.clone(),
            skill: save.skill,
            actions: save.actions,
            credentials: save.credentials,
            base_url: save.base_url,
            config: save.config,
            fixed_arguments: save.fixed_arguments,
            disabled: save.disabled.unwrap_or(current.is_some_and(|binding| binding.disabled)),
            updated_at: now,
            version,
        };
        saved.check(&skill)?;
        for (slot, name) in &saved.credentials {
            credential::check_usable(
                services,
                sql,
                tenant,
                &format!("credentials.{slot}"),
                name,
                &origins(&saved, &skill, slot),
            )
            .await?;
        }
        binding::save(sql, tenant, &saved).await?;
        publish(sql, tenant, deployment).await?;
        Ok(saved)
    };
    command.once(services, "deployments", saving).await
}

/// Where the granted actions would send the credential in this slot.
fn origins(binding: &Binding, skill: &Skill, slot: &str) -> Vec<String> {
    let granted = binding.actions.iter().filter_map(|name| skill.actions.get(name)?.http.as_ref());
    let users = granted.filter(|http| http.auth.as_ref().is_some_and(|auth| auth.credential == slot));
    users.filter_map(|http| http.origin(binding.base_url.as_deref())).collect()
}

pub async fn set_disabled(
    services: &Services,
    command: &Command,
    deployment: &str,
    name: &str,
    disabled: bool,
    expected: Option<i32>,
) -> Result<Done<Binding>> {
    let tenant = command.tenant();
    let switching = async |sql: &Transaction, now| {
        let deployment = deployment::get(sql, &command.caller, deployment).await?;
        let current = binding::find(sql, tenant, &deployment.id, name)
            .await?
            .ok_or_else(|| Error::missing("binding", name))?;
        check_version(current.version, expected)?;
        // A new version would end the binding's held calls for nothing.
        if current.disabled == disabled {
            return Ok(current);
        }
        let saved = Binding { disabled, updated_at: now, version: current.version + 1, ..current };
        binding::save(sql, tenant, &saved).await?;
        publish(sql, tenant, deployment).await?;
        Ok(saved)
    };
    command.once(services, "deployments", switching).await
}
