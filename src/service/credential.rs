//! The write-only vault, seen together with the operator's references.

use super::Services;
use super::command::{Command, Done};
use crate::domain::credential::{Credential, CredentialSource, SaveCredential, Secret, parse_origins};
use crate::domain::error::{Error, Result, check_version, next_version};
use crate::domain::limits;
use crate::domain::names::{check_name, check_size};
use crate::domain::page::{Page, Paging};
use crate::outbound::vault::check_origin;
use crate::store::credential::{self, Sealed};
use crate::store::database::{Sql, Transaction};

pub async fn find(
    services: &Services,
    sql: &impl Sql,
    tenant: &str,
    name: &str,
) -> Result<Option<Credential>> {
    match services.vault.reference(tenant, name) {
        Some(reference) => Ok(Some(reference.credential())),
        None => credential::find(sql, tenant, name).await,
    }
}

pub async fn list(services: &Services, tenant: &str, paging: &Paging) -> Result<Page<Credential>> {
    let (stored, after) = (credential::list(&services.database, tenant, paging).await?, paging.position()?);
    let declared =
        services.vault.references(tenant).filter(|reference| Some(&reference.name) > after.as_ref());
    let mut data: Vec<_> = declared.map(|reference| reference.credential()).chain(stored.data).collect();
    data.sort_by(|a, b| a.name.cmp(&b.name));
    data.dedup_by(|a, b| a.name == b.name);
    let more = stored.next_cursor.is_some() || data.len() > paging.size();
    data.truncate(paging.size());
    let next_cursor = data.last().filter(|_| more).map(|last| Paging::cursor_after(&last.name));
    Ok(Page { data, next_cursor })
}

/// Tells the operator on saving what a worker would otherwise find on sending.
pub async fn check_usable(
    services: &Services,
    sql: &impl Sql,
    tenant: &str,
    field: &str,
    name: &str,
    origins: &[String],
) -> Result<()> {
    let missing = || {
        Error::malformed(format!(
            "`{field}` names `{name}`, which is no credential. Save it with PUT /v1/credentials/{{name}}."
        ))
    };
    let credential = find(services, sql, tenant, name).await?.ok_or_else(missing)?;
    let checked = origins.iter().try_for_each(|origin| check_origin(&credential, origin));
    checked.map_err(|cause| {
        Error::malformed(format!(
            "`{field}`: {cause} Correct the address, such as with `base_url`, or save the credential again with that origin."
        ))
    })
}

fn check_not_declared(services: &Services, tenant: &str, name: &str) -> Result<()> {
    match services.vault.reference(tenant, name) {
        Some(_) => Err(Error::state_conflict(format!(
            "The operator declares `{name}`, so the API cannot change it."
        ))),
        None => Ok(()),
    }
}

pub async fn save(
    services: &Services,
    command: &Command,
    name: &str,
    save: SaveCredential,
) -> Result<Done<Credential>> {
    let tenant = command.tenant();
    check_name("credential name", name)?;
    check_not_declared(services, tenant, name)?;
    let label = save.label.unwrap_or_else(|| name.into());
    check_size("label", label.len(), limits::SHORT_TEXT_BYTES)?;
    let origins = parse_origins(&save.origins)?;
    if let Some(secret) = &save.secret {
        Secret::parse(save.kind, secret)?;
    }
    let saving = async |sql: &Transaction, now| {
        let current = credential::sealed(sql, tenant, vec![name]).await?.pop();
        let version =
            next_version(current.as_ref().map(|sealed| sealed.credential.version), save.expected_version)?;
        let credential = Credential {
            name: name.into(),
            kind: save.kind,
            label,
            origins,
            source: CredentialSource::Vault,
            updated_at: Some(now),
            version,
        };
        let same_use = |old: &Sealed| {
            old.credential.origins == credential.origins && old.credential.kind == credential.kind
        };
        let ciphertext = match (&save.secret, current.filter(same_use)) {
            (Some(secret), _) => services.vault.seal(tenant, &credential, secret)?,
            (None, Some(unchanged)) => unchanged.ciphertext,
            (None, None) => {
                return Err(Error::malformed(
                    "`secret` is required to create a credential, or to change its `origins` or `kind`.",
                ));
            }
        };
        let sealed = Sealed { credential, ciphertext };
        credential::save(sql, tenant, &sealed).await?;
        Ok(sealed.credential)
    };
    command.once(services, "credentials", saving).await
}

/// Never refused for being in use: a leaked secret must be removable at once.
pub async fn delete(services: &Services, command: &Command, name: &str, expected: Option<i32>) -> Result<()> {
    check_not_declared(services, command.tenant(), name)?;
    let deleting = async |sql: &Transaction, _| {
        let current = credential::find(sql, command.tenant(), name)
            .await?
            .ok_or_else(|| Error::missing("credential", name))?;
        check_version(current.version, expected)?;
        credential::delete(sql, command.tenant(), name).await
    };
    command.once(services, "credentials", deleting).await.map(drop)
}
