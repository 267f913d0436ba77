//! The write-only vault, seen together with the operator's references.

use crate::domain::access::caller::{Caller, Role};
use crate::domain::access::credential::{
    Credential, CredentialKind, CredentialSource, SaveCredential, parse_origins,
};
use crate::domain::access::identity::TenantId;
use crate::domain::access::secret::Secret;
use crate::domain::common::error::{Error, Result, check_version, next_version, require};
use crate::domain::common::names::{check_count, check_name, check_size};
use crate::domain::common::page::{Page, Paging};
use crate::domain::common::{json, limits};
use crate::outbound::keyring::check_origin;
use crate::service::Services;
use crate::service::common::command::{Command, Done};
use crate::service::common::lock;
use crate::store::access::credential::{self, SHARED, Sealed};
use crate::store::db::database::{Sql, Transaction};

/// One of the tenant's own.
pub async fn find(
    services: &Services,
    sql: &impl Sql,
    tenant: &TenantId,
    name: &str,
) -> Result<Option<Credential>> {
    match services.vault.reference(tenant, name) {
        Some(reference) => Ok(Some(reference.credential())),
        None => Ok(credential::find(sql, tenant, SHARED, name).await?.map(|sealed| sealed.credential)),
    }
}

/// Whether the caller has the role over the whole tenant. Anyone else has only their logins and cards.
fn reaches_shared(caller: &Caller, role: Role) -> bool {
    caller.has(role) && caller.deployments.is_none()
}

fn check_admin(caller: &Caller) -> Result<()> {
    if reaches_shared(caller, Role::Admin) {
        return Ok(());
    }
    Err(Error::forbidden(
        "This needs an admin key that is not limited to some `deployments`. Other keys have only their own logins and cards.",
    ))
}

/// The caller's own login or card, or the tenant's credential. Where both have the name, an admin
/// gets the tenant's, so that a leaked secret is never hidden from them.
pub async fn get(services: &Services, sql: &impl Sql, caller: &Caller, name: &str) -> Result<Credential> {
    let own = credential::find(sql, &caller.tenant, &caller.principal, name).await?.map(|own| own.credential);
    let shared =
        find(services, sql, &caller.tenant, name).await?.filter(|_| reaches_shared(caller, Role::Viewer));
    let found = if reaches_shared(caller, Role::Admin) { shared.or(own) } else { own.or(shared) };
    found.ok_or_else(|| Error::missing("credential", name))
}

pub async fn list(services: &Services, caller: &Caller, paging: &Paging) -> Result<Page<Credential>> {
    let (tenant, sees_shared) = (&caller.tenant, reaches_shared(caller, Role::Viewer));
    let owners =
        sees_shared.then(|| SHARED.to_owned()).into_iter().chain([caller.principal.to_string()]).collect();
    let (stored, after) =
        (credential::list(&services.database, tenant, owners, paging).await?, paging.position()?);
    let declared = services
        .vault
        .references(tenant)
        .filter(|reference| sees_shared && Some(&reference.name) > after.as_ref());
    let mut data: Vec<_> = declared.map(|reference| reference.credential()).chain(stored.data).collect();
    let is_admin = reaches_shared(caller, Role::Admin);
    data.sort_by_cached_key(|credential| (credential.name.clone(), credential.owner.is_some() == is_admin));
    data.dedup_by(|a, b| a.name == b.name);
    let more = stored.next_cursor.is_some() || data.len() > paging.size();
    data.truncate(paging.size());
    let next_cursor = data.last().filter(|_| more).map(|last| Paging::cursor_after(&last.name));
    Ok(Page::new(data, next_cursor))
}

/// Tells the operator on saving what a worker would otherwise find on sending.
pub async fn check_usable(
    services: &Services,
    sql: &impl Sql,
    tenant: &TenantId,
    field: &str,
    name: &str,
    origins: &[String],
) -> Result<()> {
    require!(
        reaching(services, sql, tenant, field, name, origins).await?.kind
            != CredentialKind::GoogleServiceAccount,
        "`{field}` names a service account, which only a model with the cloud `vertex` can use."
    );
    Ok(())
}

/// The credential, which must list these origins.
pub async fn reaching(
    services: &Services,
    sql: &impl Sql,
    tenant: &TenantId,
    field: &str,
    name: &str,
    origins: &[String],
) -> Result<Credential> {
    let missing = || {
        Error::malformed(format!(
            "`{field}` names `{name}`, which is no credential. Save it with PUT /v1/credentials/{{name}}."
        ))
    };
    let credential = find(services, sql, tenant, name).await?.ok_or_else(missing)?;
    let checked = origins.iter().try_for_each(|origin| check_origin(&credential, origin));
    checked.map(|()| credential).map_err(|cause| {
        Error::malformed(format!(
            "`{field}`: {cause} Correct the address, such as with `base_url`, or save the credential again with that origin."
        ))
    })
}

fn check_not_declared(services: &Services, tenant: &TenantId, name: &str) -> Result<()> {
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
    let (tenant, kind) = (command.tenant(), save.kind);
    let owner = kind.is_personal().then(|| command.caller.principal.clone());
    check_name("credential name", name)?;
    if owner.is_none() {
        check_admin(&command.caller)?;
        check_not_declared(services, tenant, name)?;
    }
    let label = save.label.unwrap_or_else(|| name.into());
    check_size("label", label.len(), limits::SHORT_TEXT_BYTES)?;
    let origins = parse_origins(&save.origins)?;
    let is_oauth = kind == CredentialKind::Oauth;
    require!(save.oauth.is_some() == is_oauth, "`oauth` goes with kind `oauth`, and with no other.");
    save.oauth.iter().try_for_each(|client| client.check())?;
    save.secret.iter().try_for_each(|secret| Secret::check(kind, secret))?;

    let saving = async |sql: &Transaction, now| {
        save.secret.iter().try_for_each(|secret| Secret::check_current(kind, secret, now))?;
        let current =
            credential::find(sql, tenant, owner.as_ref().map_or(SHARED, |owner| owner), name).await?;
        let version =
            next_version(current.as_ref().map(|sealed| sealed.credential.version), save.expected_version)?;
        if current.is_none()
            && reaches_shared(&command.caller, Role::Admin)
            && let Ok(other) = get(services, sql, &command.caller, name).await
        {
            return Err(Error::state_conflict(format!(
                "`{name}` is taken by a credential of kind `{}`. Choose another name.",
                json::word(&other.kind)
            )));
        }
        if let Some(owner) = owner.as_ref().filter(|_| current.is_none()) {
            check_count(
                "your logins and cards",
                credential::owned_by(sql, tenant, owner).await?.len() + 1,
                limits::LIST_ITEMS,
            )?;
        }
        let mut credential = Credential {
            name: name.into(),
            kind,
            label,
            origins,
            source: CredentialSource::Vault,
            owner,
            oauth: save.oauth,
            grant: None,
            saved_at: (!is_oauth).then_some(now),
            updated_at: Some(now),
            version,
        };
        let same_use = |Sealed { credential: old, .. }: &Sealed| {
            (&old.origins, old.kind, &old.oauth) == (&credential.origins, kind, &credential.oauth)
        };
        let has_client_secret = current.as_ref().is_some_and(|sealed| matches!(services.vault.open(tenant, sealed), Ok(Secret::Oauth(old)) if old.client_secret.is_some()));
        let ciphertext = match (&save.secret, current.filter(same_use)) {
            (Some(secret), _) => services.vault.seal(tenant, &credential, secret)?,
            (None, Some(unchanged)) => {
                (credential.grant, credential.saved_at) =
                    (unchanged.credential.grant, unchanged.credential.saved_at);
                unchanged.ciphertext
            }
            // A public client has no secret.
            (None, None) if is_oauth && !has_client_secret => {
                services.vault.seal(tenant, &credential, &json::empty_object())?
            }
            (None, None) => {
                return Err(Error::malformed(
                    "`secret` is required to create a credential, or to change its `origins`, `kind` or `oauth`.",
                ));
            }
        };
        let sealed = Sealed { credential, ciphertext, read_at: now };
        credential::save(sql, tenant, &sealed).await?;
        Ok(sealed.credential)
    };
    command.once(services, lock::CREDENTIALS, saving).await
}

/// Never refused for being in use: a leaked secret must be removable at once.
pub async fn delete(services: &Services, command: &Command, name: &str, expected: Option<i32>) -> Result<()> {
    let deleting = async |sql: &Transaction, _| {
        let current = get(services, sql, &command.caller, name).await?;
        if current.owner.is_none() {
            check_admin(&command.caller)?;
            check_not_declared(services, command.tenant(), name)?;
        }
        check_version(current.version, expected)?;
        credential::delete(sql, command.tenant(), &current).await
    };
    command.once(services, lock::CREDENTIALS, deleting).await.map(drop)
}
