//! Creating and changing deployments.

use super::Services;
use super::command::{Command, Done};
use crate::domain::DateTime;
use crate::domain::deployment::{Deployment, NewDeployment, SaveDeployment};
use crate::domain::error::{Error, Result, check_version, next_version, require};
use crate::domain::limits;
use crate::domain::names::new_id;
use crate::domain::setup::Revision;
use crate::store::database::Transaction;
use crate::store::{agent, binding, deployment, job, team};

pub const NOUN: &str = "deployments";

pub async fn create(services: &Services, command: &Command, new: NewDeployment) -> Result<Done<Deployment>> {
    command
        .once(services, NOUN, async |sql: &Transaction, now| insert(sql, command.tenant(), new, now).await)
        .await
}

pub(super) async fn insert(
    sql: &Transaction,
    tenant: &str,
    new: NewDeployment,
    now: DateTime,
) -> Result<Deployment> {
    let (agent, agent_version, team) = match (&new.agent, &new.team) {
        (Some(agent), None) if new.team_version.is_none() => {
            let agent = agent::get(sql, tenant, agent).await?;
            (agent.id, new.agent_version.unwrap_or(agent.version), None)
        }
        (None, Some(team)) if new.agent_version.is_none() => {
            // `publish` puts the Team's lead in.
            (String::new(), 0, Some(team::get(sql, tenant, team).await?))
        }
        _ => {
            return Err(Error::malformed(
                "Send either `agent`, with any `agent_version`, or `team`, with any `team_version`.",
            ));
        }
    };
    let first = Deployment {
        id: new_id("dep"),
        name: new.name,
        agent,
        agent_version,
        team_version: team.as_ref().map(|team| new.team_version.unwrap_or(team.version)),
        team: team.map(|team| team.id),
        policy: new.policy,
        limits: new.limits,
        paused: false,
        created_at: now,
        updated_at: now,
        version: 1,
    };
    publish(sql, tenant, first).await
}

pub async fn update(
    services: &Services,
    command: &Command,
    id_or_name: &str,
    save: SaveDeployment,
) -> Result<Done<Deployment>> {
    change(services, command, id_or_name, save, |current, expected| {
        next_version(Some(current), expected).map(drop)
    })
    .await
}

pub async fn set_paused(
    services: &Services,
    command: &Command,
    id_or_name: &str,
    paused: bool,
    expected_version: Option<i32>,
) -> Result<Done<Deployment>> {
    let save = SaveDeployment { paused: Some(paused), expected_version, ..SaveDeployment::default() };
    change(services, command, id_or_name, save, check_version).await
}

async fn change(
    services: &Services,
    command: &Command,
    id_or_name: &str,
    save: SaveDeployment,
    check_version: fn(i32, Option<i32>) -> Result<()>,
) -> Result<Done<Deployment>> {
    let tenant = command.tenant();
    let updating = async |sql: &Transaction, now| {
        let current = deployment::get(sql, &command.caller, id_or_name).await?;
        check_version(current.version, save.expected_version)?;
        if let Some(named) = &save.agent {
            require!(
                agent::get(sql, tenant, named).await?.id == current.agent,
                "A deployment's `agent` cannot change. Create another deployment."
            );
        }
        if let Some(named) = &save.team {
            require!(
                Some(team::get(sql, tenant, named).await?.id) == current.team,
                "A deployment's `team` cannot change. Create another deployment."
            );
        }
        match current.team {
            Some(_) => require!(
                save.agent_version.is_none_or(|version| version == current.agent_version),
                "A Team's version fixes its Agents'. Send `team_version`, not `agent_version`."
            ),
            None => require!(save.team_version.is_none(), "`team_version` is for a Team's deployment."),
        }
        if current.paused && save.paused == Some(false) {
            job::wake_deployment(sql, tenant, &current.id).await?;
        }
        let next = Deployment {
            name: save.name.unwrap_or(current.name),
            agent_version: save.agent_version.unwrap_or(current.agent_version),
            team_version: save.team_version.or(current.team_version),
            policy: save.policy.unwrap_or(current.policy),
            limits: save.limits.unwrap_or(current.limits),
            paused: save.paused.unwrap_or(current.paused),
            updated_at: now,
            version: current.version + 1,
            ..current
        };
        publish(sql, tenant, next).await
    };
    let done = command.once(services, NOUN, updating).await?;
    services.announce_job();
    Ok(done)
}

/// Saves the deployment with a new revision, which every later commit of its Sessions must have read.
pub(super) async fn publish(sql: &Transaction, tenant: &str, mut new: Deployment) -> Result<Deployment> {
    new.check()?;
    if let Some(other) = deployment::find(sql, tenant, &new.name).await?.filter(|other| other.id != new.id) {
        return Err(Error::state_conflict(format!(
            "The `name` `{}` is taken by {}. Choose another, or change that deployment with PUT.",
            new.name, other.id
        )));
    }
    let mut bindings = binding::all(sql, tenant, &new.id).await?;
    bindings.iter_mut().for_each(|binding| binding.history.clear());
    require!(
        bindings.len() <= limits::BINDINGS_PER_DEPLOYMENT,
        "A deployment can have at most {} bindings.",
        limits::BINDINGS_PER_DEPLOYMENT
    );
    let granted: usize =
        bindings.iter().filter(|binding| !binding.disabled).map(|binding| binding.actions.len()).sum();
    require!(
        granted <= limits::ACTIONS_PER_DEPLOYMENT,
        "The deployment would grant {granted} `actions`. The limit is {}, since providers refuse longer tool lists.",
        limits::ACTIONS_PER_DEPLOYMENT
    );
    let team = match new.team.as_ref().zip(new.team_version) {
        Some((id, version)) => Some(team::version(sql, tenant, id, version).await?),
        None => None,
    };
    if let Some(lead) = team.as_ref().map(|team| team.leader()).transpose()? {
        (new.agent, new.agent_version) = (lead.agent.clone(), lead.agent_version);
    }
    let agent = agent::version(sql, tenant, &new.agent, new.agent_version).await?;
    let revision = Revision { id: new_id("rev"), deployment: new, agent, team, bindings };
    deployment::publish(sql, tenant, &revision).await?;
    Ok(revision.deployment)
}
