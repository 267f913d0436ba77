//! Opens the secrets for one call, with any OAuth token among them fresh.

use super::oauth;
use crate::domain::access::credential::PERSONAL_LOGIN;
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::Result;
use crate::outbound::keyring::Keyring;
use crate::scrub::Scrubber;
use crate::service::Services;
use crate::store::access::credential::{self, ReadAhead, Sealed};

#[derive(Default)]
pub struct Wanted<'a> {
    /// The credential that will be sent.
    pub used: Option<&'a str>,
    /// Others that the answer might echo.
    pub scrubbed: Vec<&'a str>,
    /// Whose logins and cards may be used.
    pub owner: Option<&'a str>,
    pub ahead: Option<&'a ReadAhead>,
}

pub struct Opened {
    pub keyring: Keyring,
    /// The used credential, if it is of kind `oauth`.
    pub oauth: Option<Sealed>,
}

impl Opened {
    /// The used credential's name, if only a new authorization can make it work.
    pub fn lacks_grant(&self) -> Option<&String> {
        self.oauth
            .as_ref()
            .filter(|sealed| !sealed.credential.is_usable(sealed.read_at))
            .map(|sealed| &sealed.credential.name)
    }
}

pub async fn open(services: &Services, tenant: &TenantId, wanted: &Wanted<'_>) -> Result<Opened> {
    let (vault, database) = (&services.vault, &services.database);
    let names: Vec<_> =
        wanted.used.iter().chain(&wanted.scrubbed).copied().filter(|name| *name != PERSONAL_LOGIN).collect();
    let references =
        vault.references(tenant).filter(|reference| names.contains(&reference.name.as_str())).collect();
    let in_vault = names.iter().copied().filter(|name| vault.reference(tenant, name).is_none()).collect();
    let mut stored = credential::shared(database, tenant, in_vault, wanted.ahead).await?;

    let (mut oauth, mut obstacle) = (None, None);
    let is_used_grant = |sealed: &&mut Sealed| {
        sealed.credential.oauth.is_some() && wanted.used == Some(&sealed.credential.name)
    };
    if let Some(sealed) = stored.iter_mut().find(is_used_grant) {
        obstacle = oauth::freshen(services, tenant, sealed).await?;
        oauth = Some(sealed.clone());
    }
    if let Some(owner) = wanted.owner {
        stored.extend(credential::owned_by(database, tenant, owner).await?);
    }
    let mut keyring = vault.keyring(tenant, references, &stored).await;
    keyring.tenant = tenant.clone();
    if let Some((name, cause)) = wanted.used.zip(obstacle) {
        keyring.withhold(name, &cause);
    }
    Ok(Opened { keyring, oauth })
}

/// For a connection that has at most one credential.
pub async fn with(services: &Services, tenant: &TenantId, used: Option<&str>) -> Result<Keyring> {
    Ok(open(services, tenant, &Wanted { used, ..Wanted::default() }).await?.keyring)
}

/// Knows the secrets of the tenant and of these Sessions' owners, and gives none out.
pub async fn scrubber(services: &Services, tenant: &TenantId, sessions: Vec<String>) -> Result<Scrubber> {
    let stored = credential::around(&services.database, tenant, sessions).await?;
    Ok(services.vault.keyring(tenant, services.vault.references(tenant).collect(), &stored).await.scrubber)
}
