//! Saving, disabling and enabling bindings.

use super::command::{Command, Done};
use super::deployment::{NOUN, publish};
use super::{Services, credential};
use crate::domain::DateTime;
use crate::domain::access::Caller;
use crate::domain::address::origin;
use crate::domain::binding::{Binding, ChangeKind, SaveBinding};
use crate::domain::credential::PERSONAL_LOGIN;
use crate::domain::deployment::Deployment;
use crate::domain::error::{Error, Result, check_version, next_version};
use crate::domain::mail;
use crate::domain::skill::Skill;
use crate::store::database::{Sql, Transaction};
use crate::store::{action_call, binding, deployment, job, skill};

pub async fn get(
    sql: &impl Sql,
    caller: &Caller,
    deployment: &str,
    name: &str,
) -> Result<(Deployment, Binding)> {
    let deployment = deployment::get(sql, caller, deployment).await?;
    let found = binding::find(sql, &caller.tenant, &deployment.id, name).await?;
    Ok((deployment, found.ok_or_else(|| Error::missing("binding", name))?))
}

pub async fn save(
    services: &Services,
    command: &Command,
    deployment: &str,
    name: &str,
    save: SaveBinding,
) -> Result<Done<Binding>> {
    let saving = async |sql: &Transaction, now| {
        let deployment = deployment::get(sql, &command.caller, deployment).await?;
        put(services, sql, &command.caller, deployment, name, save, now).await
    };
    command.once(services, NOUN, saving).await
}

pub(super) async fn put(
    services: &Services,
    sql: &Transaction,
    caller: &Caller,
    deployment: Deployment,
    name: &str,
    save: SaveBinding,
    now: DateTime,
) -> Result<Binding> {
    let tenant = &caller.tenant;
    let current = binding::find(sql, tenant, &deployment.id, name).await?;
    let version = next_version(current.as_ref().map(|binding| binding.version), save.expected_version)?;
    current.iter().try_for_each(|current| check_replaceable(current, &save))?;
    let skill = skill::get(sql, tenant, &save.skill).await?;
    let mut saved = Binding {
        name: name.into(),
        deployment: deployment.id.clone(),
        skill: save.skill,
        actions: save.actions,
        credentials: save.credentials,
        base_url: save.base_url,
        config: save.config,
        fixed_arguments: save.fixed_arguments,
        disabled: save.disabled.unwrap_or(current.as_ref().is_some_and(|binding| binding.disabled)),
        pending_upgrade: None,
        history: current.map(|binding| binding.history).unwrap_or_default(),
        updated_at: now,
        version: version - 1,
    };
    saved.record(ChangeKind::Saved, &caller.principal, None, now);
    for (slot, default) in
        skill.credentials.iter().filter_map(|(slot, about)| Some((slot, about.default.as_ref()?)))
    {
        saved.credentials.entry(slot.clone()).or_insert_with(|| default.clone());
    }
    check(services, sql, tenant, &saved, &skill).await?;
    store(sql, tenant, deployment, saved).await
}

/// Whether the binding would work with this Skill, and with the vault as it stands.
pub(super) async fn check(
    services: &Services,
    sql: &impl Sql,
    tenant: &str,
    binding: &Binding,
    skill: &Skill,
) -> Result<()> {
    binding.check(skill)?;
    for (slot, name) in binding.credentials.iter().filter(|(_, name)| *name != PERSONAL_LOGIN) {
        let (field, origins) = (format!("credentials.{slot}"), origins(binding, skill, slot));
        credential::check_usable(services, sql, tenant, &field, name, &origins).await?;
    }
    Ok(())
}

fn check_replaceable(current: &Binding, save: &SaveBinding) -> Result<()> {
    let bound = &current.skill;
    if *bound != save.skill {
        let remedy = if bound.is_same_skill(&save.skill) {
            "Use its upgrade-plan and upgrade."
        } else {
            "Bind the other under a new name."
        };
        return Err(Error::state_conflict(format!(
            "A save cannot change the binding's `skill`, which is `{}` version {} from `{}`. {remedy}",
            bound.id, bound.version, bound.source
        )));
    }
    if current.pending_upgrade.is_some() {
        return Err(Error::state_conflict(
            "The binding is draining for an upgrade. Wait for that, or cancel it.",
        ));
    }
    Ok(())
}

pub(super) async fn store(
    sql: &Transaction,
    tenant: &str,
    deployment: Deployment,
    binding: Binding,
) -> Result<Binding> {
    binding::save(sql, tenant, &binding).await?;
    publish(sql, tenant, deployment).await?;
    Ok(binding)
}

/// Wakes the Runs whose calls a drain has held.
pub(super) async fn end_drain(sql: &Transaction, tenant: &str, binding: &Binding) -> Result<()> {
    sql.lock(tenant, &binding.deployment).await?;
    let unfinished = action_call::unfinished(sql, tenant, &binding.deployment, &binding.name).await?;
    job::hasten(
        sql,
        tenant,
        unfinished.iter().filter(|call| call.skill.is_none()).map(|call| call.run.as_str()).collect(),
    )
    .await
}

/// Where the granted actions would send the credential in this slot.
fn origins(binding: &Binding, skill: &Skill, slot: &str) -> Vec<String> {
    if binding.sends_mail() && slot == mail::SLOT {
        return mail::Config::read(&binding.config)
            .and_then(|config| config.smtp.url())
            .iter()
            .map(origin)
            .collect();
    }
    let granted = binding.actions.iter().filter_map(|name| skill.actions.get(name));
    let users = granted.filter(|action| action.auth().is_some_and(|auth| auth.credential == slot));
    users.filter_map(|action| action.origin(binding.base_url.as_deref())).collect()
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
        let (deployment, mut current) = get(sql, &command.caller, deployment, name).await?;
        check_version(current.version, expected)?;
        // A new version would end the binding's held calls for nothing.
        if current.disabled == disabled {
            return Ok(current);
        }
        if current.pending_upgrade.is_some() {
            end_drain(sql, tenant, &current).await?;
        }
        if !disabled {
            // It may have been uninstalled meanwhile.
            skill::get(sql, tenant, &current.skill).await?;
        }
        current.disabled = disabled;
        current.record(
            if disabled { ChangeKind::Disabled } else { ChangeKind::Enabled },
            &command.caller.principal,
            None,
            now,
        );
        store(sql, tenant, deployment, current).await
    };
    command.once(services, NOUN, switching).await.inspect(|_| services.announce_job())
}
