//! `countersign admin`: what an operator does without a key.

use anyhow::{Result, ensure};
use clap::Subcommand;

use super::required_database;
use super::serve::prepare;
use crate::domain::access::Role;
use crate::domain::key::NewKey;
use crate::domain::limits;
use crate::service::key;
use crate::store::connection::Target;
use crate::store::database::Database;
use crate::store::tenant;

#[derive(Subcommand)]
pub enum Command {
    /// Create a key, and its tenant if that is new. Prints the key alone
    CreateKey {
        #[arg(long)]
        tenant: String,
        /// Who the key speaks for, as in user:ana or service:ci
        #[arg(long)]
        principal: String,
        /// May be given more than once
        #[arg(long = "role", required = true, value_delimiter = ',', value_name = "ROLE")]
        roles: Vec<Role>,
        /// Principals that the key may act on behalf of, as in 'customer:*'
        #[arg(long, value_name = "PATTERN")]
        acts_for: Vec<String>,
        #[arg(long)]
        label: Option<String>,
    },
    /// Refuse a tenant's keys, and send nothing more for it
    DisableTenant { name: String },
    /// Undo disable-tenant
    EnableTenant { name: String },
    /// Bring the schema up to date. `serve` does this too
    Migrate,
}

pub async fn run(command: Command) -> Result<()> {
    let target = required_database()?;
    prepare(&target).await?;
    match command {
        Command::CreateKey { tenant, principal, roles, acts_for, label } => {
            println!(
                "{}",
                create_key(
                    &target,
                    &tenant,
                    NewKey { principal, roles, acts_for, label, ..NewKey::default() }
                )
                .await?
            );
        }
        Command::DisableTenant { name } => set_disabled(&target, &name, true).await?,
        Command::EnableTenant { name } => set_disabled(&target, &name, false).await?,
        Command::Migrate => eprintln!("The schema is up to date."),
    }
    Ok(())
}

pub fn connect(target: &Target) -> Result<Database> {
    Ok(Database::new(target, 1, limits::STATEMENT_TIME)?)
}

pub async fn create_key(target: &Target, tenant: &str, new: NewKey) -> Result<String> {
    Ok(key::bootstrap(&connect(target)?, tenant, new).await?.token.unwrap_or_default())
}

async fn set_disabled(target: &Target, name: &str, disabled: bool) -> Result<()> {
    ensure!(tenant::set_disabled(&connect(target)?, name, disabled).await?, "there is no tenant `{name}`");
    eprintln!("The tenant `{name}` is {}.", if disabled { "disabled" } else { "enabled" });
    Ok(())
}
