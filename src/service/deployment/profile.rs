//! Saving and deleting model routing profiles.

use crate::domain::access::identity::TenantId;
use crate::domain::common::address::{origin, parse_url};
use crate::domain::common::error::{Error, Result, check_version, next_version};
use crate::domain::common::names::check_name;
use crate::domain::deployment::model_host::Cloud;
use crate::domain::deployment::profile::{Model, Profile, SaveProfile};
use crate::service::Services;
use crate::service::access::credential;
use crate::service::common::command::{Command, Done};
use crate::service::common::lock;
use crate::store::db::database::{Sql, Transaction};
use crate::store::deployment::profile;
use crate::store::policy::budget;

pub async fn save(
    services: &Services,
    command: &Command,
    key: &str,
    save: SaveProfile,
) -> Result<Done<Profile>> {
    let tenant = command.tenant();
    check_name("profile key", key)?;
    save.check()?;
    let saving = async |sql: &Transaction, now| {
        let current = profile::find(sql, tenant, key).await?;
        let version = next_version(current.map(|profile| profile.version), save.expected_version)?;
        check_authority(services, sql, tenant, &save.models).await?;
        let saved = Profile { key: key.into(), models: save.models, updated_at: now, version };
        profile::save(sql, tenant, &saved).await?;
        Ok(saved)
    };
    command.once(services, lock::PROFILES, saving).await
}

/// Whether the tenant has what each model would be called with.
pub async fn check_authority(
    services: &Services,
    sql: &impl Sql,
    tenant: &TenantId,
    models: &[Model],
) -> Result<()> {
    for (index, model) in models.iter().enumerate() {
        if model.uses_role() {
            services.clouds.aws.check_allows(tenant).map_err(Error::forbidden)?;
        }
        let Some(name) = &model.credential else { continue };
        let (field, origins) =
            (format!("models[{index}].credential"), [origin(&parse_url("base_url", &model.api_root())?)]);
        match model.cloud {
            Some(Cloud::Vertex) => {
                drop(credential::reaching(services, sql, tenant, &field, name, &origins).await?)
            }
            _ => credential::check_usable(services, sql, tenant, &field, name, &origins).await?,
        }
    }
    Ok(())
}

pub async fn delete(services: &Services, command: &Command, key: &str, expected: Option<i32>) -> Result<()> {
    let tenant = command.tenant();
    let deleting = async |sql: &Transaction, _| {
        let current = profile::find(sql, tenant, key)
            .await?
            .ok_or_else(|| Error::missing("model routing profile", key))?;
        check_version(current.version, expected)?;
        if let Some(deployment) = profile::user(sql, tenant, key).await? {
            return Err(Error::state_conflict(format!(
                "The deployment `{deployment}` uses this profile. Move it to another first."
            )));
        }
        profile::delete(sql, tenant, key).await
    };
    command.once(services, lock::PROFILES, deleting).await.map(drop)
}

pub async fn check_can_call_models(
    services: &Services,
    sql: &impl Sql,
    tenant: &TenantId,
    key: &str,
) -> Result<()> {
    let missing = || {
        Error::no_eligible_model(format!(
            "There is no model routing profile `{key}`. Save it, or name another."
        ))
    };
    let mut usable = false;
    for model in profile::find(sql, tenant, key).await?.ok_or_else(missing)?.models {
        usable |= match &model.credential {
            Some(name) => credential::find(services, sql, tenant, name).await?.is_some(),
            None => model.base_url.is_some() || model.uses_role(),
        };
    }
    if !usable {
        return Err(Error::no_eligible_model(format!(
            "No model in the profile `{key}` has the credential that it needs."
        )));
    }
    budget::get(sql, tenant).await?.spent().map_or(Ok(()), |spent| Err(Error::budget_exceeded(spent)))
}

/// The profile for work outside a Run, or why no model can be called.
pub async fn usable(sql: &impl Sql, tenant: &TenantId, key: &str) -> Result<Result<Profile, String>> {
    if let Some(spent) = budget::get(sql, tenant).await?.spent() {
        return Ok(Err(spent.into()));
    }
    Ok(profile::find(sql, tenant, key)
        .await?
        .ok_or_else(|| format!("The model routing profile `{key}` is gone.")))
}
