//! Creating and retiring bearer keys.

use crate::domain::DateTime;
use crate::domain::access::caller::Role;
use crate::domain::access::end_user::{EndUserKey, NewEndUserKey};
use crate::domain::access::identity::TenantId;
use crate::domain::access::key::{CreatedKey, GROUP_PREFIX, Key, NewKey, new_token, token_hash};
use crate::domain::common::error::{Error, Result, check_version};
use crate::domain::common::json;
use crate::domain::common::names::check_name;
use crate::domain::operations::audit::Act;
use crate::service::Services;
use crate::service::common::command::{Command, Done};
use crate::service::common::lock;
use crate::store;
use crate::store::access::tenant;
use crate::store::db::database::{Database, Transaction};

pub async fn create(services: &Services, command: &Command, new: NewKey) -> Result<Done<CreatedKey>> {
    command.once(services, lock::KEYS, async |sql, now| insert(sql, command.tenant(), new, now).await).await
}

/// For the operator, who needs no key. Creates the tenant if it is new.
pub async fn bootstrap(database: &Database, tenant: &TenantId, new: NewKey) -> Result<CreatedKey> {
    check_name("tenant", tenant)?;
    let sql = database.begin().await?;
    let now = sql.lock(tenant, lock::KEYS).await?;
    tenant::ensure(&sql, tenant).await?;
    let created = insert(&sql, tenant, new, now).await?;
    store::operations::audit::append(
        &sql,
        tenant,
        Act::of_operator("keys", "create_key"),
        json::text(&created.key),
        now,
    )
    .await?;
    sql.commit().await?;
    Ok(created)
}

async fn insert(sql: &Transaction, tenant: &TenantId, mut new: NewKey, now: DateTime) -> Result<CreatedKey> {
    new.check(now)?;
    for named in new.deployments.iter_mut().flatten() {
        *named = store::deployment::deployment::find(sql, tenant, named)
            .await?
            .ok_or_else(|| Error::missing("deployment", named))?
            .id;
    }
    for group in &mut new.groups {
        // As a rule spells it, an admin can only mean the same group.
        *group = group.strip_prefix(GROUP_PREFIX).unwrap_or(group).into();
    }
    issue(sql, tenant, new.into_key(now)).await
}

pub async fn issue(sql: &Transaction, tenant: &TenantId, key: Key) -> Result<CreatedKey> {
    let token = new_token();
    store::access::key::insert(sql, tenant, &key, &token_hash(&token)).await?;
    Ok(CreatedKey { key, token: Some(token) })
}

/// `maker` is the id of the caller's key. It is read under the lock, so that no revocation is missed.
pub async fn create_for_end_user(
    services: &Services,
    (command, maker): (&Command, &str),
    deployment: &str,
    new: NewEndUserKey,
    base_url: &str,
) -> Result<Done<EndUserKey>> {
    let (caller, tenant) = (&command.caller, command.tenant());
    let creating = async |sql: &Transaction, now| {
        let maker = store::access::key::get(sql, tenant, maker).await?;
        maker.check_current(now)?;
        let deployment = store::deployment::deployment::get(sql, caller, deployment).await?;
        deployment.check_answers()?;
        let key = new.into_key(&maker, &deployment.id, now)?;
        let is_covered = caller.via.is_none()
            && (maker.may_act_for(&key.principal) || caller.has(Role::Admin) && caller.deployments.is_none());
        if key.principal != caller.principal && !is_covered {
            return Err(Error::forbidden(format!(
                "This key's `acts_for` does not cover `{}`.",
                key.principal
            )));
        }
        let CreatedKey { key, token } = issue(sql, tenant, key).await?;
        let url = format!("{base_url}/v1/deployments/{}/ag-ui", deployment.id);
        Ok(EndUserKey {
            id: key.id,
            token,
            principal: key.principal,
            deployment: deployment.id,
            expires_at: key.expires_at.unwrap_or(now),
            url,
        })
    };
    command.once(services, lock::KEYS, creating).await
}

pub async fn revoke(
    services: &Services,
    command: &Command,
    id: &str,
    expected: Option<i32>,
) -> Result<Done<Key>> {
    retire(services, command, id, expected, |key, now| key.revoked_at = key.revoked_at.or(Some(now))).await
}

/// Brings the key's expiry forward, to now by default. It never extends a key's life.
pub async fn expire(
    services: &Services,
    command: &Command,
    id: &str,
    at: Option<DateTime>,
    expected: Option<i32>,
) -> Result<Done<Key>> {
    let bring_forward =
        |key: &mut Key, now| key.expires_at = key.expires_at.into_iter().chain([at.unwrap_or(now)]).min();
    retire(services, command, id, expected, bring_forward).await
}

async fn retire(
    services: &Services,
    command: &Command,
    id: &str,
    expected: Option<i32>,
    change: impl FnOnce(&mut Key, DateTime),
) -> Result<Done<Key>> {
    let retiring = async |sql: &Transaction, now| {
        let mut key = store::access::key::get(sql, command.tenant(), id).await?;
        check_version(key.version, expected)?;
        change(&mut key, now);
        key.version += 1;
        store::access::key::update(sql, command.tenant(), &key).await?;
        if let Some(ends_at) = key.revoked_at.or(key.expires_at) {
            store::access::key::end_those_made_by(sql, command.tenant(), &key.id, ends_at).await?;
        }
        Ok(key)
    };
    command.once(services, lock::KEYS, retiring).await
}
