//! Creating and changing deployments.

use crate::domain::DateTime;
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::{Error, Result, check_version, next_version, require};
use crate::domain::common::names::new_id;
use crate::domain::common::{json, limits};
use crate::domain::deployment::binding::Binding;
use crate::domain::deployment::deployment::{Deployment, NewDeployment, SaveDeployment};
use crate::domain::deployment::setup::Revision;
use crate::service::Services;
use crate::service::common::command::{Command, Done};
use crate::service::common::lock;
use crate::store::db::database::Transaction;
use crate::store::deployment::{agent, binding, deployment, team};
use crate::store::queue::job;
use crate::store::session::call::action_call;

pub async fn create(services: &Services, command: &Command, new: NewDeployment) -> Result<Done<Deployment>> {
    command
        .once(services, lock::DEPLOYMENTS, async |sql: &Transaction, now| {
            insert(sql, command.tenant(), new, now).await
        })
        .await
}

/// They follow the bindings too, so they are not stored. A save that is committed does not fail for want of them.
pub async fn add_warnings(services: &Services, tenant: &TenantId, deployment: &mut Deployment) {
    if let Ok(setup) = services.setups.current(&services.database, tenant, &deployment.id).await {
        deployment.warnings =
            tokio::task::spawn_blocking(move || setup.policy_warnings().to_vec()).await.unwrap_or_default();
    }
}

pub async fn insert(
    sql: &Transaction,
    tenant: &TenantId,
    new: NewDeployment,
    now: DateTime,
) -> Result<Deployment> {
    let (agent, agent_version, team) = match (&new.agent, &new.team) {
        (Some(agent), None) if new.team_version.is_none() => {
            let agent = agent::get(sql, tenant, agent).await?;
            (Some(agent.id), new.agent_version.or(Some(agent.version)), None)
        }
        (None, Some(team)) if new.agent_version.is_none() => {
            // `publish` puts the Team's lead in.
            (None, None, Some(team::get(sql, tenant, team).await?))
        }
        (None, None) if new.agent_version.is_none() && new.team_version.is_none() => (None, None, None),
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
        warnings: Vec::new(),
        limits: new.limits,
        mode: new.mode,
        paused: false,
        retired: false,
        managed_by: new.managed_by,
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

pub async fn retire(
    services: &Services,
    command: &Command,
    id_or_name: &str,
    expected_version: Option<i32>,
) -> Result<Done<Deployment>> {
    let save = SaveDeployment { retired: Some(true), expected_version, ..SaveDeployment::default() };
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
                Some(agent::get(sql, tenant, named).await?.id) == current.agent,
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
                save.agent_version.is_none_or(|version| Some(version) == current.agent_version),
                "A Team's version fixes its Agents'. Send `team_version`, not `agent_version`."
            ),
            None => require!(save.team_version.is_none(), "`team_version` is for a Team's deployment."),
        }
        require!(
            current.agent.is_some() || save.agent_version.is_none(),
            "This deployment has no Agent, so it takes no `agent_version`."
        );
        if save.retired == Some(true) {
            sql.lock(tenant, &current.id).await?;
            job::wake_all_of(sql, tenant, &current.id).await?;
        } else if save.policy.as_ref().is_some_and(|policy| json::text(policy) != json::text(&current.policy))
        {
            wake_unsent(sql, tenant, &current.id).await?;
        }
        if current.paused && save.paused == Some(false) {
            job::wake_deployment(sql, tenant, &current.id).await?;
        }
        let next = Deployment {
            name: save.name.unwrap_or(current.name),
            agent_version: save.agent_version.or(current.agent_version),
            team_version: save.team_version.or(current.team_version),
            policy: save.policy.unwrap_or(current.policy),
            limits: save.limits.unwrap_or(current.limits),
            mode: save.mode.unwrap_or(current.mode),
            paused: save.paused.unwrap_or(current.paused),
            retired: save.retired.unwrap_or(current.retired),
            managed_by: save.managed_by.or(current.managed_by),
            updated_at: now,
            version: current.version + 1,
            ..current
        };
        publish(sql, tenant, next).await
    };
    let done = command.once(services, lock::DEPLOYMENTS, updating).await?;
    services.announce_job();
    Ok(done)
}

/// Has workers look again at the calls that wait. The lock waits for commits in flight, so none is missed.
pub async fn wake_unsent(sql: &Transaction, tenant: &TenantId, deployment: &str) -> Result<()> {
    sql.lock(tenant, deployment).await?;
    let runs = action_call::runs_with_unsent(sql, tenant, deployment, None).await?;
    job::hasten(sql, tenant, runs.iter().map(String::as_str).collect()).await
}

/// Saves the deployment with a new revision, which every later commit of its Sessions must have read.
pub async fn publish(sql: &Transaction, tenant: &TenantId, new: Deployment) -> Result<Deployment> {
    if let Some(other) = deployment::find(sql, tenant, &new.name).await?.filter(|other| other.id != new.id) {
        return Err(Error::state_conflict(format!(
            "The `name` `{}` is taken by {}. Choose another, or change that deployment with PUT.",
            new.name, other.id
        )));
    }
    let bindings = binding::all(sql, tenant, &new.id).await?;
    let revision = revise(sql, tenant, new, bindings).await?;
    deployment::publish(sql, tenant, &revision).await?;
    Ok(revision.deployment)
}

/// Checks a deployment with these bindings, and adds its Agent or Team.
pub async fn revise(
    sql: &Transaction,
    tenant: &TenantId,
    mut new: Deployment,
    mut bindings: Vec<Binding>,
) -> Result<Revision> {
    new.check()?;
    bindings.iter_mut().for_each(|binding| binding.history.clear());
    require!(
        bindings.len() <= limits::BINDINGS_PER_DEPLOYMENT,
        "A deployment can have at most {} bindings.",
        limits::BINDINGS_PER_DEPLOYMENT
    );
    check_grants(&bindings)?;
    let team = match new.team.as_ref().zip(new.team_version) {
        Some((id, version)) => Some(team::version(sql, tenant, id, version).await?),
        None => None,
    };
    if let Some(lead) = team.as_ref().map(|team| team.leader()).transpose()? {
        (new.agent, new.agent_version) = (Some(lead.agent.clone()), Some(lead.agent_version));
    }
    let agent = match new.agent.as_ref().zip(new.agent_version) {
        Some((id, version)) => Some(agent::version(sql, tenant, id, version).await?),
        None => None,
    };
    Ok(Revision { id: new_id("rev"), deployment: new, agent, team, bindings, unsaved: None })
}

pub fn check_grants<'a>(bindings: impl IntoIterator<Item = &'a Binding>) -> Result<()> {
    let granted: usize =
        bindings.into_iter().filter(|binding| !binding.disabled).map(|binding| binding.actions.len()).sum();
    require!(
        granted <= limits::ACTIONS_PER_DEPLOYMENT,
        "The deployment would grant {granted} `actions`. The limit is {}, since providers refuse longer tool lists.",
        limits::ACTIONS_PER_DEPLOYMENT
    );
    Ok(())
}
