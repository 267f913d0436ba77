//! Starting and canceling evaluations.

use super::candidate;
use crate::domain::authoring::evaluation::change::NewEvaluation;
use crate::domain::authoring::evaluation::{CaseResult, Evaluation, EvaluationRecord, EvaluationStatus};
use crate::domain::common::error::{Error, Result, check_version, require};
use crate::domain::common::limits;
use crate::domain::common::names::new_id;
use crate::domain::common::usage::Usage;
use crate::service::Services;
use crate::service::common::command::{Command, Done};
use crate::service::common::lock;
use crate::service::deployment::profile::check_can_call_models;
use crate::store::authoring::{case, evaluation};
use crate::store::db::database::Transaction;
use crate::store::deployment::deployment;
use crate::store::queue::job;
use crate::store::queue::watch::Progress;

pub const JOB: &str = "evaluation";

pub async fn start(services: &Services, command: &Command, new: NewEvaluation) -> Result<Done<Evaluation>> {
    let (caller, tenant, trials) = (&command.caller, command.tenant(), new.trials.unwrap_or(1));
    require!(
        (1..=limits::TRIALS_PER_TASK).contains(&trials),
        "`trials` must be from 1 to {}.",
        limits::TRIALS_PER_TASK
    );
    let changed = new.change.as_ref().map(|change| change.parts()).unwrap_or_default();
    let starting = async |sql: &Transaction, now| {
        let live = deployment::get(sql, caller, &new.deployment).await?;
        live.check_answers()?;
        if live.paused {
            return Err(Error::state_conflict(format!(
                "The deployment `{}` is paused. Resume it first.",
                live.name
            )));
        }
        let all = case::names(sql, tenant, &live.id).await?;
        if let Some(unknown) = new.cases.iter().flatten().find(|name| !all.contains(name)) {
            return Err(Error::missing("case", unknown));
        }
        let (mut results, mut sources, mut partly_covered, mut has_rubrics) =
            (Vec::new(), Vec::new(), Vec::new(), false);
        for name in &all {
            let Some(case) = case::find(sql, tenant, &live.id, name).await? else { continue };
            if new.cases.as_ref().is_none_or(|chosen| chosen.contains(name)) {
                results.push(CaseResult::new(&case, trials, !changed.is_empty()));
                has_rubrics |= case.expect.rubric.is_some();
                sources.extend(
                    case.principal.map(|principal| principal.to_string()).into_iter().chain(case.session),
                );
            } else {
                partly_covered.extend(case.proposal);
            }
        }
        require!(
            !results.is_empty(),
            "There is no case to replay. Save one with PUT /v1/deployments/{}/cases/{{name}}.",
            live.name
        );
        let replays = results.iter_mut().flat_map(CaseResult::replays).count();
        require!(
            replays <= limits::EVALUATION_REPLAYS,
            "This would take {replays} replays, and the limit is {}. Choose fewer `cases` or `trials`.",
            limits::EVALUATION_REPLAYS
        );

        let published =
            deployment::revision(sql, tenant, &deployment::revision_id(sql, tenant, &live.id).await?).await?;
        let own_profile = published.agent.map(|agent| agent.model_routing_profile_key).unwrap_or_default();
        check_can_call_models(services, sql, tenant, &own_profile).await?;
        if let Some(key) = new.grader_profile.as_ref().filter(|_| has_rubrics) {
            check_can_call_models(services, sql, tenant, key).await?;
        }
        let (id, mut candidate) = (live.id.clone(), None);
        if let Some(change) = new.change.filter(|_| !changed.is_empty()) {
            let revision = candidate::revise(services, sql, tenant, live, change, now).await?;
            deployment::keep_unpublished(sql, tenant, &revision).await?;
            candidate = Some(revision.id);
        }
        let record = EvaluationRecord {
            evaluation: Evaluation {
                id: new_id("eval"),
                deployment: id,
                status: EvaluationStatus::Running,
                verdict: None,
                changed,
                results,
                live_usage: Usage::default(),
                candidate_usage: Usage::default(),
                usage: Usage::default(),
                created_by: caller.principal.clone(),
                created_at: now,
                ended_at: None,
                version: 1,
            },
            candidate,
            grader_profile: new.grader_profile.unwrap_or(own_profile),
            route: Default::default(),
            grading_usage: Usage::default(),
            partly_covered,
        };
        evaluation::save(sql, tenant, &record, sources.iter().map(String::as_str).collect()).await?;
        job::wake(sql, tenant, &record.evaluation.id, JOB).await?;
        Ok(record.evaluation)
    };
    command.once(services, lock::PROPOSALS, starting).await.inspect(|_| services.announce_job())
}

/// Replays that are under way go on to their end, and no more start.
pub async fn cancel(
    services: &Services,
    command: &Command,
    id: &str,
    expected: Option<i32>,
) -> Result<Done<Evaluation>> {
    let canceling = async |sql: &Transaction, now| {
        let mut record = evaluation::get(sql, command.tenant(), id).await?;
        check_version(record.evaluation.version, expected)?;
        match record.evaluation.status {
            EvaluationStatus::Completed => {
                return Err(Error::state_conflict("The evaluation has already completed."));
            }
            EvaluationStatus::Canceled => return Ok(record.evaluation),
            EvaluationStatus::Running => record.break_off("The evaluation was canceled."),
        }
        let own = &mut record.evaluation;
        (own.status, own.ended_at, own.version) = (EvaluationStatus::Canceled, Some(now), own.version + 1);
        evaluation::save(sql, command.tenant(), &record, Vec::new()).await.map(|()| record.evaluation)
    };
    command.once(services, lock::PROPOSALS, canceling).await.inspect(|done| announce(services, &done.value))
}

/// After the commit: wakes those who wait for it.
pub fn announce(services: &Services, evaluation: &Evaluation) {
    services
        .signals
        .session_changed(&evaluation.id, Progress { seq: evaluation.version.into(), ..Progress::default() });
}
