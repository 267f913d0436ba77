//! Creating Agents, and new versions of them.

use super::Services;
use super::command::{Command, Done};
use crate::domain::DateTime;
use crate::domain::agent::{Agent, NewAgent, SaveAgent};
use crate::domain::error::{Error, Result, next_version};
use crate::domain::names::new_id;
use crate::store::agent;
use crate::store::database::Transaction;

pub const NOUN: &str = "agents";

pub async fn create(services: &Services, command: &Command, new: NewAgent) -> Result<Done<Agent>> {
    command
        .once(services, NOUN, async |sql: &Transaction, now| insert(sql, command.tenant(), new, now).await)
        .await
}

pub(super) async fn insert(sql: &Transaction, tenant: &str, new: NewAgent, now: DateTime) -> Result<Agent> {
    let NewAgent { name, description, instructions, model_routing_profile_key } = new;
    let first = Agent {
        id: new_id("agent"),
        name,
        description,
        instructions,
        model_routing_profile_key,
        created_at: now,
        updated_at: now,
        version: 1,
    };
    store(sql, tenant, first).await
}

pub async fn update(
    services: &Services,
    command: &Command,
    id_or_name: &str,
    save: SaveAgent,
) -> Result<Done<Agent>> {
    let updating = async |sql: &Transaction, now| {
        let current = agent::get(sql, command.tenant(), id_or_name).await?;
        let next = Agent {
            name: save.name.unwrap_or(current.name),
            description: save.description.unwrap_or(current.description),
            instructions: save.instructions.unwrap_or(current.instructions),
            model_routing_profile_key: save
                .model_routing_profile_key
                .unwrap_or(current.model_routing_profile_key),
            updated_at: now,
            version: next_version(Some(current.version), save.expected_version)?,
            ..current
        };
        store(sql, command.tenant(), next).await
    };
    command.once(services, NOUN, updating).await
}

async fn store(sql: &Transaction, tenant: &str, new: Agent) -> Result<Agent> {
    new.check()?;
    if let Some(other) = agent::find(sql, tenant, &new.name).await?.filter(|other| other.id != new.id) {
        return Err(Error::state_conflict(format!(
            "The `name` `{}` is taken by {}. Choose another, or change that Agent with PUT.",
            new.name, other.id
        )));
    }
    agent::save(sql, tenant, &new).await?;
    Ok(new)
}
