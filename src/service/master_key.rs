//! Checking the master key against the database, and moving secrets to a new one.

use crate::domain::error::{Error, Result};
use crate::outbound::vault::Vault;
use crate::store::database::Database;
use crate::store::sealed::{self, Holder};

pub async fn check(database: &Database, vault: &Vault) -> Result<()> {
    let given = vault.fingerprints();
    let Some((missing, count)) =
        sealed::census(database).await?.into_iter().find(|(used, _)| !given.contains(used))
    else {
        return Ok(());
    };
    let (missing, given) =
        (hex::encode(missing), given.iter().map(hex::encode).collect::<Vec<_>>().join(", "));
    Err(Error::state_conflict(format!(
        "COUNTERSIGN_MASTER_KEY is not this database's: {count} secret(s) are sealed under the key {missing}, and it has {given}. \
         Give that key, or add it after a comma. If it is lost, `countersign admin forget-master-key {missing}` deletes those secrets"
    )))
}

/// Seals some of the secrets that are under the other keys again, under the first. Says how many.
pub async fn reseal_some(database: &Database, vault: &Vault) -> Result<usize> {
    let (others, mut moved) = (vault.fingerprints().split_off(1), 0);
    if others.is_empty() {
        return Ok(0);
    }
    for old in sealed::under(database, others).await? {
        let (tenant, ciphertext) = (&old.tenant, &old.ciphertext);
        let resealed = match &old.holder {
            Holder::Credential(credential) => vault.reseal(tenant, credential, ciphertext),
            Holder::Webhook(id) => vault
                .open_endpoint(tenant, id, ciphertext)
                .and_then(|endpoint| vault.seal_endpoint(tenant, id, &endpoint).ok()),
        };
        if let Some(resealed) = resealed {
            moved += usize::from(sealed::replace(database, &old, resealed).await?);
        }
    }
    Ok(moved)
}
