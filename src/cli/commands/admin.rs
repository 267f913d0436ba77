//! `countersign admin`: what an operator does without a key.

use anyhow::{Result, ensure};
use clap::Subcommand;

use super::serve::prepare;
use crate::cli::required_database;
use crate::domain::access::caller::Role;
use crate::domain::access::identity::Principal;
use crate::domain::access::identity::TenantId;
use crate::domain::access::key::NewKey;
use crate::domain::common::limits;
use crate::outbound::vault::Vault;
use crate::service::access::{key, master_key, operator};
use crate::store::access::sealed;
use crate::store::db::connection::Target;
use crate::store::db::database::Database;
use crate::store::db::restore;

#[derive(Subcommand)]
pub enum Command {
    /// Create a key, and its tenant if that is new. Prints the key alone
    CreateKey {
        #[arg(long)]
        tenant: TenantId,
        /// Who the key speaks for, as in user:ana or service:ci
        #[arg(long)]
        principal: Principal,
        /// May be given more than once
        #[arg(long = "role", required = true, value_delimiter = ',', value_name = "ROLE")]
        roles: Vec<Role>,
        /// Principals that the key may act on behalf of, as in 'customer:*'
        #[arg(long, value_name = "PATTERN")]
        acts_for: Vec<String>,
        /// With --role runner: a pool that the key may serve. May be given more than once
        #[arg(long = "pool", value_delimiter = ',', value_name = "NAME")]
        pools: Vec<String>,
        /// A group that rules can name as group:NAME. May be given more than once
        #[arg(long = "group", value_name = "NAME")]
        groups: Vec<String>,
        #[arg(long)]
        label: Option<String>,
    },
    /// Refuse a tenant's keys, and send nothing more for it
    DisableTenant { name: TenantId },
    /// Undo disable-tenant
    EnableTenant { name: TenantId },
    /// Delete a disabled tenant and all that it has, for good
    DeleteTenant { name: TenantId },
    /// Seal every secret under the first key in COUNTERSIGN_MASTER_KEY, and say whether the others can go
    RotateMasterKey,
    /// Delete the credentials, webhooks and triggers that are sealed under a lost master key
    ForgetMasterKey {
        /// As a server that refused to start named it
        fingerprint: String,
    },
    /// Say that the database has lost history, so that the changes of open Runs are held
    Restored,
    /// Bring the schema up to date. `serve` does this too
    Migrate,
}

pub async fn run(command: Command) -> Result<()> {
    let target = required_database()?;
    prepare(&target).await?;
    match command {
        Command::CreateKey { tenant, principal, roles, acts_for, pools, groups, label } => {
            println!(
                "{}",
                create_key(
                    &target,
                    &tenant,
                    NewKey { principal, roles, acts_for, pools, groups, label, ..NewKey::default() }
                )
                .await?
            );
        }
        Command::DisableTenant { name } => set_disabled(&target, &name, true).await?,
        Command::EnableTenant { name } => set_disabled(&target, &name, false).await?,
        Command::DeleteTenant { name } => {
            operator::delete_tenant(&connect(&target)?, &name).await?;
            eprintln!("The tenant `{name}` is deleted.");
        }
        Command::RotateMasterKey => rotate(&connect(&target)?).await?,
        Command::ForgetMasterKey { fingerprint } => {
            let count = master_key::forget(&connect(&target)?, &fingerprint).await?;
            eprintln!("Deleted {count} secret(s). Save them again.");
        }
        Command::Restored => {
            restore::declare(&connect(&target)?).await?;
            eprintln!("Each change of a Run that is open now, or of a schedule that is due, will be held.");
        }
        Command::Migrate => eprintln!("The schema is up to date."),
    }
    Ok(())
}

pub fn connect(target: &Target) -> Result<Database> {
    Ok(Database::new(target, 1, limits::STATEMENT_TIME)?)
}

pub async fn create_key(target: &Target, tenant: &TenantId, new: NewKey) -> Result<String> {
    Ok(key::bootstrap(&connect(target)?, tenant, new).await?.token.unwrap_or_default())
}

async fn set_disabled(target: &Target, name: &TenantId, disabled: bool) -> Result<()> {
    operator::set_disabled(&connect(target)?, name, disabled).await?;
    eprintln!("The tenant `{name}` is {}.", if disabled { "disabled" } else { "enabled" });
    Ok(())
}

async fn rotate(database: &Database) -> Result<()> {
    let key = super::serve::required_master_key()?;
    let vault = Vault::new(&key, Vec::new());
    master_key::check(database, &vault).await?;
    while master_key::reseal_some(database, &vault).await? > 0 {}
    let census = sealed::census(database).await?;
    let left: i64 = census
        .iter()
        .filter(|(used, _)| hex::encode(used) != key.fingerprint())
        .map(|(_, count)| count)
        .sum();
    ensure!(left == 0, "{left} secret(s) are in use or damaged, and still under another key. Run this again");
    eprintln!(
        "Every secret is under the first key in COUNTERSIGN_MASTER_KEY ({}). The others can go, if that is the new one.",
        key.fingerprint()
    );
    Ok(())
}
