//! The revision that an evaluation tries: a deployment with a change, checked as if it were being saved.

use crate::domain::DateTime;
use crate::domain::access::identity::TenantId;
use crate::domain::authoring::evaluation::change::Change;
use crate::domain::catalog::skill::Skill;
use crate::domain::common::error::{Error, Result, require};
use crate::domain::common::limits;
use crate::domain::common::names::{check_count, check_name};
use crate::domain::deployment::binding::{Binding, SaveBinding};
use crate::domain::deployment::deployment::Deployment;
use crate::domain::deployment::profile::Profile;
use crate::domain::deployment::setup::{Revision, Unsaved};
use crate::service::Services;
use crate::service::deployment::{binding, deployment, profile};
use crate::store;
use crate::store::db::database::Transaction;

pub async fn revise(
    services: &Services,
    sql: &Transaction,
    tenant: &TenantId,
    live: Deployment,
    mut change: Change,
    now: DateTime,
) -> Result<Revision> {
    let is_a_teams = live.team.is_some();
    require!(
        change.agent_version.is_none() || !is_a_teams,
        "A Team's version fixes its Agents'. Send `change.team_version`."
    );
    require!(
        change.team_version.is_none() || is_a_teams,
        "`change.team_version` is for a Team's deployment."
    );
    let (bindings, skills) = rebind(services, sql, tenant, &live.id, &mut change, now).await?;
    let changed = Deployment {
        agent_version: change.agent_version.or(live.agent_version),
        team_version: change.team_version.or(live.team_version),
        policy: change.policy.unwrap_or(live.policy),
        limits: change.limits.unwrap_or(live.limits),
        ..live
    };
    let mut revision = deployment::revise(sql, tenant, changed, bindings).await?;

    check_count("change.profiles", change.profiles.len(), limits::TEAM_MEMBERS)?;
    let mut profiles = Vec::new();
    for (key, save) in change.profiles {
        check_name("change.profiles", &key)?;
        save.check()?;
        profile::check_authority(services, sql, tenant, &save.models).await?;
        profiles.push(Profile { key, models: save.models, updated_at: now, version: 0 });
    }
    if let Some(agent) = &mut revision.agent {
        change.instructions.into_iter().for_each(|text| agent.instructions = text);
        change.model_routing_profile_key.into_iter().for_each(|key| agent.model_routing_profile_key = key);
        change.output_schema.into_iter().for_each(|schema| agent.output_schema = schema);
        agent.check()?;
        let key = &agent.model_routing_profile_key;
        if profiles.iter().all(|own| own.key != *key) {
            profile::check_can_call_models(services, sql, tenant, key).await?;
        }
        require!(
            is_a_teams || profiles.iter().all(|own| own.key == *key),
            "The candidate's Agent uses the profile `{key}`, so any other in `change.profiles` would change nothing."
        );
    }
    Ok(Revision { unsaved: Some(Unsaved { skills, profiles }), ..revision })
}

/// All the bindings, and the Skills among theirs that the catalog lacks.
async fn rebind(
    services: &Services,
    sql: &Transaction,
    tenant: &TenantId,
    deployment: &str,
    change: &mut Change,
    now: DateTime,
) -> Result<(Vec<Binding>, Vec<Skill>)> {
    let (mut bindings, mut unsaved) =
        (store::deployment::binding::all(sql, tenant, deployment).await?, Vec::new());
    let mut names: Vec<_> = change.bindings.keys().chain(change.manifests.keys()).cloned().collect();
    names.sort();
    names.dedup();
    check_count("change.bindings", names.len(), limits::BINDINGS_PER_DEPLOYMENT)?;
    for name in names {
        let current = bindings.iter().position(|bound| bound.name == name).map(|at| bindings.remove(at));
        let mut save =
            change.bindings.remove(&name).or(current.as_ref().map(SaveBinding::of)).ok_or_else(|| {
                Error::malformed(format!(
                    "`change.manifests.{name}` needs a binding of that name, live or in `change.bindings`."
                ))
            })?;
        let skill = match change.manifests.remove(&name) {
            Some(manifest) => {
                manifest.check()?;
                require!(
                    !save.skill.is_in_the_binary(),
                    "`change.manifests.{name}` cannot replace a Skill that is in the binary."
                );
                // No version of the catalog's is below 1, so no other binding can be taken to mean this one.
                let skill = Skill::new(manifest, &save.skill.source, -(unsaved.len() as i32), now);
                save.skill = skill.reference();
                unsaved.push(skill.clone());
                skill
            }
            None => store::catalog::skill::get(sql, tenant, &save.skill).await?,
        };
        let disabled = save.disabled.unwrap_or(current.is_some_and(|current| current.disabled));
        let bound = Binding {
            disabled,
            honours_since: None,
            ..Binding::implied(&name, deployment, &skill, Vec::new()).with(save, &skill)
        };
        if !disabled {
            binding::check(services, sql, tenant, &bound, &skill).await?;
        }
        bindings.push(bound);
    }
    // Nothing would ever end the drain of a revision that is not published.
    bindings.iter_mut().for_each(|bound| bound.pending_upgrade = None);
    Ok((bindings, unsaved))
}
