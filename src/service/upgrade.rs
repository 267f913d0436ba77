//! Planning and applying a binding's upgrade, at once or after a drain.

use super::Services;
use super::binding::{check, end_drain, get, store};
use super::command::{Command, Done};
use super::deployment::NOUN;
use crate::domain::access::Caller;
use crate::domain::binding::{Binding, ChangeKind};
use crate::domain::deployment::Deployment;
use crate::domain::error::{Error, ErrorKind, Result, check_version, require};
use crate::domain::skill::SkillRef;
use crate::domain::upgrade::{NewUpgrade, SkillUpgrade, Target, UpgradePlan};
use crate::domain::work::Errand;
use crate::domain::{DateTime, limits};
use crate::store::database::{Sql, Transaction};
use crate::store::job::{self, Lease};
use crate::store::{action_call, card, skill};

/// Calls that a drain holds have not been admitted, so they have no Skill yet.
async fn accepted_calls(sql: &impl Sql, tenant: &str, binding: &Binding) -> Result<Vec<String>> {
    let unfinished = action_call::unfinished(sql, tenant, &binding.deployment, &binding.name).await?;
    Ok(unfinished.into_iter().filter(|call| call.skill.is_some()).map(|call| call.id).collect())
}

pub async fn plan(
    services: &Services,
    sql: &impl Sql,
    tenant: &str,
    binding: &Binding,
    to: &Target,
) -> Result<UpgradePlan> {
    let bound = &binding.skill;
    require!(
        to.id.as_ref().is_none_or(|id| *id == bound.id)
            && to.source.as_ref().is_none_or(|source| *source == bound.source),
        "`to` must be a version of `{}` from `{}`. Bind another Skill under a new name.",
        bound.id,
        bound.source
    );
    if to.version == bound.version {
        return Err(Error::state_conflict(format!("The binding is already at version {}.", to.version)));
    }
    let to = skill::get(sql, tenant, &SkillRef { version: to.version, ..bound.clone() }).await?;
    let gap = match check(services, sql, tenant, &binding.moved_to(&to), &to).await {
        Err(error) if error.kind != ErrorKind::Malformed => return Err(error),
        checked => checked.err().map(|gap| gap.message),
    };
    Ok(UpgradePlan::new(
        binding,
        &skill::even_if_withdrawn(sql, tenant, bound)
            .await?
            .ok_or_else(|| Error::missing("Skill", &bound.id))?,
        &to,
        gap,
        accepted_calls(sql, tenant, binding).await?,
    ))
}

pub async fn upgrade(
    services: &Services,
    command: &Command,
    deployment: &str,
    name: &str,
    request: NewUpgrade,
) -> Result<Done<Binding>> {
    let (caller, tenant) = (&command.caller, command.tenant());
    let upgrading = async |sql: &Transaction, _| {
        let (deployment, mut binding) = get(sql, caller, deployment, name).await?;
        // Waits for the deployment's commits in flight, and holds up new ones.
        let now = sql.lock(tenant, &deployment.id).await?;
        let plan = plan(services, sql, tenant, &binding, &request.to).await?;
        plan.check(&request)?;
        let upgrade = SkillUpgrade {
            from: plan.from,
            to: plan.to,
            digest: plan.digest,
            reviewed: request.reviewed,
            principal: caller.principal.clone(),
            via: caller.via.clone(),
            requested_at: now,
        };
        if plan.unfinished_calls.is_empty() {
            return apply(sql, tenant, deployment, &binding, upgrade, now).await;
        }
        binding.pending_upgrade = Some(upgrade);
        job::wake(sql, tenant, &Errand::Upgrade(deployment.id.clone(), name.into()).id(), Errand::JOB)
            .await?;
        store(sql, tenant, deployment, binding).await
    };
    command.once(services, NOUN, upgrading).await.inspect(|_| services.announce_job())
}

pub async fn cancel(
    services: &Services,
    command: &Command,
    deployment: &str,
    name: &str,
    expected: Option<i32>,
) -> Result<Done<Binding>> {
    let canceling = async |sql: &Transaction, _| {
        let (deployment, mut binding) = get(sql, &command.caller, deployment, name).await?;
        check_version(binding.version, expected)?;
        binding
            .pending_upgrade
            .take()
            .ok_or_else(|| Error::state_conflict("The binding has no pending upgrade."))?;
        end_drain(sql, command.tenant(), &binding).await?;
        store(sql, command.tenant(), deployment, binding).await
    };
    command.once(services, NOUN, canceling).await.inspect(|_| services.announce_job())
}

/// The drain's job. It is woken as each call on the binding ends.
pub async fn finish_drain(services: &Services, lease: &Lease, deployment: &str, name: &str) -> Result<()> {
    let (sql, tenant) = (services.database.begin().await?, &lease.tenant);
    sql.lock(tenant, NOUN).await?;
    let now = sql.lock(tenant, deployment).await?;
    if !job::release(&sql, lease, limits::PAUSE_RECHECK).await? {
        return Ok(());
    }
    let (deployment, binding) = get(&sql, &Caller::on_behalf(tenant, "", None), deployment, name).await?;
    if let Some(upgrade) = binding.pending_upgrade.clone() {
        if !accepted_calls(&sql, tenant, &binding).await?.is_empty() {
            return sql.commit().await;
        }
        apply(&sql, tenant, deployment, &binding, upgrade, now).await?;
    }
    job::delete(&sql, lease).await?;
    sql.commit().await.inspect(|()| services.announce_job())
}

async fn apply(
    sql: &Transaction,
    tenant: &str,
    deployment: Deployment,
    binding: &Binding,
    upgrade: SkillUpgrade,
    now: DateTime,
) -> Result<Binding> {
    let mut moved = binding.moved_to(&skill::get(sql, tenant, &upgrade.to).await?);
    moved.record(ChangeKind::Upgraded, &upgrade.principal.clone(), Some(upgrade), now);
    for mut request in card::pending_setups(sql, tenant, &deployment.id).await? {
        if request.rebase(&moved, now) {
            card::update(sql, tenant, &request).await?;
            job::wake(sql, tenant, &Errand::Relay(request.head.id, request.head.version).id(), Errand::JOB)
                .await?;
        }
    }
    end_drain(sql, tenant, &moved).await?;
    store(sql, tenant, deployment, moved).await
}
