//! What requests do to Skill proposals: author, verify, submit and discard.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::domain::DateTime;
use crate::domain::authoring::proposal::authoring::NewProposal;
use crate::domain::authoring::proposal::submission::{NewSubmission, Push, SubmissionAttempt, check_base};
use crate::domain::authoring::proposal::verification::{NewVerification, Plan};
use crate::domain::authoring::proposal::{Proposal, ProposalRecord, ProposalStatus};
use crate::domain::catalog::skill::SkillRef;
use crate::domain::catalog::skill_folder::{self, ENTRY, is_entry};
use crate::domain::common::error::{Error, Result, require};
use crate::domain::common::names::new_id;
use crate::domain::common::usage::Usage;
use crate::domain::common::{json, limits};
use crate::outbound::git::NewCommit;
use crate::service::Services;
use crate::service::catalog::skill_source;
use crate::service::common::command::{Command, Done};
use crate::service::common::lock;
use crate::service::deployment::profile::check_can_call_models;
use crate::store;
use crate::store::authoring::proposal;
use crate::store::db::database::Transaction;
use crate::store::deployment::{binding, deployment};
use crate::store::queue::job;
use crate::store::queue::watch::Progress;
use crate::store::session::session;

pub const JOB: &str = "skill_proposal";

pub async fn author(services: &Services, command: &Command, new: NewProposal) -> Result<Done<Proposal>> {
    new.check()?;
    let (caller, tenant) = (&command.caller, command.tenant());
    let authoring = async |sql: &Transaction, now| {
        let mut sources = Vec::new();
        for id in &new.source_session_ids {
            let session = session::get(sql, caller, id).await?;
            let mut deployment = deployment::get(sql, caller, &session.deployment).await?;
            if let Some(member) = session.member {
                deployment.agent = Some(member.agent);
            }
            sources.push((deployment, session.tainted));
        }
        let first = &sources[0].0;
        require!(
            sources.iter().all(|(other, _)| other.agent == first.agent),
            "`source_session_ids` must all be Sessions of one Agent."
        );
        let agent = first.agent.clone().ok_or_else(|| {
            Error::malformed("`source_session_ids` must be Sessions of a deployment that has an Agent.")
        })?;
        check_can_call_models(services, sql, tenant, &new.model_routing_profile_key).await?;
        let mut record = ProposalRecord {
            proposal: Proposal {
                id: new_id("skp"),
                status: ProposalStatus::Authoring,
                source_session_ids: new.source_session_ids,
                agent,
                model_routing_profile_key: new.model_routing_profile_key,
                instructions: new.instructions,
                skill: None,
                verification_material: None,
                verifications: Vec::new(),
                submission: None,
                adoption: None,
                error: None,
                usage: Usage::default(),
                created_at: now,
                updated_at: now,
                version: 1,
                submission_attempt: None,
            },
            author: caller.principal.clone(),
            deployment: first.id.clone(),
            skill_name: new.skill_name,
            sources_tainted: sources.iter().any(|(_, tainted)| *tainted),
            notes: Vec::new(),
            step: 0,
            route: Default::default(),
            rejected: None,
            plan: None,
            trials: Vec::new(),
            task_digests: Vec::new(),
            push: None,
        };
        record.enter(ProposalStatus::Authoring, Some(&caller.principal), "Requested.", now);
        proposal::save(sql, tenant, &record).await?;
        job::wake(sql, tenant, &record.proposal.id, JOB).await?;
        Ok(record.proposal)
    };
    command.once(services, lock::PROPOSALS, authoring).await.inspect(|done| announce(services, &done.value))
}

pub async fn verify(
    services: &Services,
    command: &Command,
    id: &str,
    new: NewVerification,
) -> Result<Done<Proposal>> {
    new.check()?;
    let (caller, tenant) = (&command.caller, command.tenant());
    let verifying = async |sql: &Transaction, record: &mut ProposalRecord, now| {
        let proposal = &record.proposal;
        let deployment =
            deployment::get(sql, caller, new.deployment.as_ref().unwrap_or(&record.deployment)).await?;
        require!(
            deployment.agent.as_ref() == Some(&proposal.agent),
            "`deployment` must be one of the proposal's Agent, {}.",
            proposal.agent
        );
        if deployment.paused {
            return Err(Error::state_conflict(format!(
                "The deployment `{}` is paused. Resume it, or name another.",
                deployment.name
            )));
        }
        check_can_call_models(services, sql, tenant, &proposal.model_routing_profile_key).await?;
        let name = &record.skill()?.name;
        let is_bound = binding::all(sql, tenant, &deployment.id)
            .await?
            .iter()
            .any(|bound| !bound.disabled && bound.skill.id == *name);
        let sources = store::catalog::skill_source::all(sql, tenant).await?;
        let holders: Vec<_> =
            sources.iter().filter_map(|source| Some((source, source.synced(name)?))).collect();
        let replaces = holders.first().filter(|_| !is_bound);
        let plan = Plan {
            context: session::record_of(sql, tenant, &proposal.source_session_ids[0]).await?.session.context,
            deployment: deployment.id,
            tasks: new.tasks.unwrap_or_else(|| proposal.verification_material.clone().into_iter().collect()),
            require_benefit: new.require_benefit,
            replaces: replaces.map(|(source, skill)| SkillRef {
                id: skill.id.clone(),
                source: source.source.clone(),
                version: skill.version,
            }),
            base_digests: holders
                .iter()
                .map(|(source, skill)| (source.id.clone(), skill.digest.clone()))
                .collect(),
        };
        record.start_verification(plan, new.trials.unwrap_or(limits::DEFAULT_TRIALS), &caller.principal, now)
    };
    change(services, command, id, ProposalStatus::Verifying, new.expected_version, verifying).await
}

/// Prepares the commit here, so that the caller hears at once if the base has changed. A job pushes it.
pub async fn submit(
    services: &Services,
    command: &Command,
    id: &str,
    new: NewSubmission,
) -> Result<Done<Proposal>> {
    let (database, tenant) = (&services.database, command.tenant());
    let seen = proposal::get(database, tenant, id).await?;
    if let Some(replay) = command.replay(services).await? {
        return Ok(replay);
    }
    seen.check_request(ProposalStatus::Submitting, new.expected_version)?;
    let (source, skill) =
        (store::catalog::skill_source::get(database, tenant, &new.skill_source).await?, seen.skill()?);
    let repository = &source.repository;
    let remote = skill_source::remote(services, tenant, repository).await?;
    let base = remote.fetch(remote.branches().await?.required_tip(&repository.branch)?).await?;
    let folder = source.folder_for(&skill.name)?;
    let files = base.skill_folder(folder.clone()).await?;
    let expected_base_digest = seen.plan.as_ref().and_then(|plan| plan.base_digests.get(&source.id));
    check_base(&folder, expected_base_digest, files.as_ref().map(skill_folder::digest).as_ref())?;
    let entry = files.iter().flatten().find(|(path, _)| is_entry(path));
    if entry.is_some_and(|(_, bytes)| bytes == skill.entry.as_bytes()) {
        return Err(Error::state_conflict(format!(
            "`{folder}` on the base branch already has this very content."
        )));
    }
    let path = format!("{folder}/{}", entry.map_or(ENTRY, |(path, _)| path));
    let commit = NewCommit {
        path,
        content: skill.entry.clone(),
        message: seen.commit_message()?,
        time: seen.proposal.created_at,
    };
    let (prepared_commit_sha, pack) = base.prepare(commit).await?;
    let submitting = async |_: &Transaction, record: &mut ProposalRecord, now| {
        let attempt = SubmissionAttempt {
            source_version: record.proposal.version,
            skill_source: source.id.clone(),
            acted_as: command.caller.principal.clone(),
            branch: record.branch()?,
            base_commit_sha: base.commit.clone(),
            base_content_sha256: entry.map(|(_, bytes)| json::sha256(bytes)),
            expected_base_digest: expected_base_digest.cloned(),
            prepared_commit_sha,
            started_at: now,
        };
        record.start_submission(
            attempt,
            Push { repository: repository.clone(), folder, pack: STANDARD.encode(pack), failures: 0 },
            now,
        );
        Ok(())
    };
    change(services, command, id, ProposalStatus::Submitting, Some(seen.proposal.version), submitting).await
}

pub async fn discard(
    services: &Services,
    command: &Command,
    id: &str,
    expected: Option<i32>,
) -> Result<Done<Proposal>> {
    let discarding = async |_: &Transaction, record: &mut ProposalRecord, now| {
        record.enter(ProposalStatus::Discarded, Some(&command.caller.principal), "Discarded.", now);
        Ok(())
    };
    change(services, command, id, ProposalStatus::Discarded, expected, discarding).await
}

async fn change(
    services: &Services,
    command: &Command,
    id: &str,
    to: ProposalStatus,
    expected_version: Option<i32>,
    apply: impl AsyncFnOnce(&Transaction, &mut ProposalRecord, DateTime) -> Result<()>,
) -> Result<Done<Proposal>> {
    let tenant = command.tenant();
    let changing = async |sql: &Transaction, now| {
        let before = proposal::get(sql, tenant, id).await?;
        before.check_request(to, expected_version)?;
        let mut after = before.clone();
        apply(sql, &mut after, now).await?;
        let saved = proposal::advance(sql, tenant, &before, after, now).await?;
        if to.is_working() {
            job::wake(sql, tenant, id, JOB).await?;
        }
        Ok(saved.proposal)
    };
    command.once(services, lock::PROPOSALS, changing).await.inspect(|done| announce(services, &done.value))
}

/// After the commit: wakes those who wait for the proposal, and a worker, for its job or its webhooks.
pub fn announce(services: &Services, proposal: &Proposal) {
    services
        .signals
        .session_changed(&proposal.id, Progress { seq: proposal.version.into(), ..Progress::default() });
    services.announce_job();
}
