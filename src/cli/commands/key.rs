//! `countersign keys`.

use anyhow::Result;
use clap::Subcommand;
use serde_json::{Value, json};

use crate::cli::client::{Client, encoded, text};
use crate::cli::output::Output;
use crate::domain::DateTime;
use crate::domain::access::caller::Role;

#[derive(Subcommand)]
pub enum Command {
    /// List keys (the default)
    List {
        /// List sign-ins instead, newest first
        #[arg(long)]
        sign_ins: bool,
    },
    /// Create a key, and print it alone
    Create {
        /// Who the key speaks for, as in user:ana or service:ci
        #[arg(long)]
        principal: String,
        /// May be given more than once
        #[arg(long = "role", required = true, value_delimiter = ',', value_name = "ROLE")]
        roles: Vec<Role>,
        /// Limit the key to this deployment. May be given more than once
        #[arg(long = "deployment", value_name = "NAME")]
        deployments: Option<Vec<String>>,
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
        /// As in 2030-01-01T00:00:00Z
        #[arg(long, value_name = "TIME")]
        expires_at: Option<DateTime>,
    },
    /// Create a short-lived key for one end user's browser, and print it alone
    EndUser {
        deployment: String,
        principal: String,
        /// Facts for policy and fixed arguments, as a JSON object
        #[arg(long, value_parser = super::run::json_object, default_value = "{}")]
        context: Value,
        /// [default: 900]
        #[arg(long, value_name = "SECONDS")]
        expires_in_seconds: Option<u32>,
    },
    /// Refuse a key from now on
    Revoke { id: String },
}

pub async fn run(command: Option<Command>, output: Output) -> Result<()> {
    let api = Client::find()?;
    match command.unwrap_or(Command::List { sign_ins: false }) {
        Command::List { sign_ins } => {
            let columns = [
                ("ID", "/id"),
                ("PRINCIPAL", "/principal"),
                ("ROLES", "/roles"),
                ("GROUPS", "/groups"),
                ("POOLS", "/pools"),
                ("LABEL", "/label"),
                ("EXPIRES", "/expires_at"),
                ("REVOKED", "/revoked_at"),
            ];
            output.table(
                &api.list(if sign_ins { "/keys?sign_ins=true" } else { "/keys" }, usize::MAX).await?,
                &columns,
                "No keys.",
            );
        }
        Command::Create { principal, roles, deployments, acts_for, pools, groups, label, expires_at } => {
            let mut new = json!({
                "principal": principal, "roles": roles, "deployments": deployments,
                "acts_for": acts_for, "label": label, "expires_at": expires_at,
            });
            // An older server would refuse even an empty list.
            for (field, list) in
                [("pools", pools), ("groups", groups)].into_iter().filter(|(_, list)| !list.is_empty())
            {
                new[field] = list.into();
            }
            let key = api.post("/keys", &new).await?;
            eprintln!("Created {}. This is the only time that it is shown.", text(&key["id"]));
            output.record(&key, text(&key["token"]));
        }
        Command::EndUser { deployment, principal, context, expires_in_seconds } => {
            let new =
                json!({"principal": principal, "context": context, "expires_in_seconds": expires_in_seconds});
            let key = api.post(&format!("/deployments/{}/end-user-keys", encoded(&deployment)), &new).await?;
            eprintln!("Created {}, for AG-UI at {}", text(&key["id"]), text(&key["url"]));
            output.record(&key, text(&key["token"]));
        }
        Command::Revoke { id } => output.record(
            &api.post(&format!("/keys/{}/revoke", encoded(&id)), &json!({})).await?,
            format!("Revoked {id}."),
        ),
    }
    Ok(())
}
