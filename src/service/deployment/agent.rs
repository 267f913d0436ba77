//! Creating Agents, and new versions of them.

use crate::domain::DateTime;
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::{Error, Result, next_version};
use crate::domain::common::names::new_id;
use crate::domain::deployment::agent::{Agent, NewAgent, SaveAgent};
use crate::service::Services;
use crate::service::common::command::{Command, Done};
use crate::service::common::lock;
use crate::store::db::database::Transaction;
use crate::store::deployment::agent;

pub async fn create(services: &Services, command: &Command, new: NewAgent) -> Result<Done<Agent>> {
    command
        .once(services, lock::AGENTS, async |sql: &Transaction, now| {
            insert(sql, command.tenant(), new, now).await
        })
        .await
}

pub async fn insert(sql: &Transaction, tenant: &TenantId, new: NewAgent, now: DateTime) -> Result<Agent> {
    let NewAgent { name, description, instructions, model_routing_profile_key, output_schema } = new;
    let first = Agent {
        id: new_id("agent"),
        name,
        description,
        instructions,
        model_routing_profile_key,
        output_schema,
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
            output_schema: save.output_schema.unwrap_or(current.output_schema),
            updated_at: now,
            version: next_version(Some(current.version), save.expected_version)?,
            ..current
        };
        store(sql, command.tenant(), next).await
    };
    command.once(services, lock::AGENTS, updating).await
}

async fn store(sql: &Transaction, tenant: &TenantId, new: Agent) -> Result<Agent> {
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
