//! An evaluation's job. Each claim judges the replays that have ended, starts more, and commits.

use std::time::Duration;

use futures_util::future::try_join_all;

use super::trial::{log, obstacle};
use crate::domain::access::caller::Caller;
use crate::domain::authoring::evaluation::case::Case;
use crate::domain::authoring::evaluation::{EvaluationRecord, Replay, Side};
use crate::domain::authoring::proposal::Task;
use crate::domain::authoring::proposal::authoring::read_form;
use crate::domain::authoring::proposal::verification::{Grade, grader_prompt, grading_request};
use crate::domain::catalog::skill::Skill;
use crate::domain::common::error::{Error, ErrorKind, Result};
use crate::domain::common::names::Metadata;
use crate::domain::common::usage::Usage;
use crate::domain::common::{json, limits};
use crate::domain::deployment::binding::CONTEXT_BINDING;
use crate::domain::session::call::simulation::Simulation;
use crate::domain::session::session::NewSession;
use crate::domain::session::transcript::ModelError;
use crate::engine::turn::consult;
use crate::engine::worker::Shift;
use crate::outbound::model::Failed;
use crate::service::access::keyring;
use crate::service::authoring::evaluation::announce;
use crate::service::common::lock;
use crate::service::common::retry::persist;
use crate::service::deployment::profile;
use crate::service::session::session::open_simulated;
use crate::store::authoring::{case, evaluation, proposal};
use crate::store::catalog::skill;
use crate::store::deployment::deployment;
use crate::store::queue::job;
use crate::store::session::call::action_call;
use crate::store::session::run;

const CASE_IS_GONE: &str = "Its case was deleted.";

pub async fn step(shift: &Shift, losses: i32) -> Result<()> {
    let (database, lease) = (&shift.services.database, &shift.lease);
    let (before, now) = (evaluation::get(database, &lease.tenant, &lease.id).await?, database.now().await?);
    if !before.is_running() {
        return job::delete(database, lease).await;
    }
    let mut record = before.clone();
    if losses >= limits::JOB_LOSSES {
        record.break_off(&format!("{losses} workers in a row were lost while working on the evaluation."));
    } else if now > record.evaluation.created_at + limits::VERIFICATION_TIME {
        record.break_off("The evaluation ran out of time.");
    } else {
        let job = Job { shift, before: &before };
        job.judge_ended(&mut record).await?;
        job.start_more(&mut record).await?;
    }
    record.tally(now);
    persist(limits::COMMIT_RETRY_TIME, || commit(shift, &before, record.clone())).await
}

/// Keeps nothing if the evaluation was canceled meanwhile, or our own earlier commit landed.
async fn commit(shift: &Shift, before: &EvaluationRecord, mut record: EvaluationRecord) -> Result<()> {
    let (services, lease, tenant) = (&*shift.services, &shift.lease, &shift.lease.tenant);
    if json::text(before) == json::text(&record) {
        return job::release(&services.database, lease, limits::TRIAL_POLL_INTERVAL).await.map(drop);
    }
    let sql = services.database.begin().await?;
    let now = sql.lock(tenant, lock::PROPOSALS).await?;
    if evaluation::get(&sql, tenant, &lease.id).await?.evaluation.version == before.evaluation.version {
        record.evaluation.version += 1;
        evaluation::save(&sql, tenant, &record, Vec::new()).await?;
        for (id, benefit) in record.benefits() {
            let unchecked = proposal::get(&sql, tenant, id).await?;
            let mut checked = unchecked.clone();
            checked
                .proposal
                .adoption
                .iter_mut()
                .for_each(|adoption| adoption.benefit = Some(benefit.clone()));
            proposal::advance(&sql, tenant, &unchecked, checked, now).await?;
        }
    }
    let backoff = record.route.retry_at.and_then(|at| (at - now).to_std().ok());
    if job::release(&sql, lease, backoff.unwrap_or(Duration::ZERO)).await? {
        sql.commit().await?;
        announce(services, &record.evaluation);
    }
    Ok(())
}

struct Job<'a> {
    shift: &'a Shift,
    before: &'a EvaluationRecord,
}

/// What asking the grader cost, and why its model gave no answer, if it gave none.
type Grading = (Usage, Option<ModelError>);

impl Job<'_> {
    async fn case(&self, name: &str) -> Result<Option<Case>> {
        case::find(
            &self.shift.services.database,
            &self.shift.lease.tenant,
            &self.before.evaluation.deployment,
            name,
        )
        .await
    }

    /// The latest version of the Skill that the case was written for.
    async fn skill_of(&self, case: &Case) -> Result<Option<Skill>> {
        let Some((id, source)) = case.skill.as_ref().zip(case.skill_source.as_ref()) else { return Ok(None) };
        skill::find(&self.shift.services.database, &self.shift.lease.tenant, id, source, None).await
    }

    /// The Sessions' ids were fixed with the request, so a step that is repeated opens none twice.
    async fn start_more(&self, record: &mut EvaluationRecord) -> Result<()> {
        let unsettled = record.replays().filter(|(.., replay)| !replay.is_settled());
        let next: Vec<_> =
            unsettled.take(limits::REPLAYS_AT_ONCE).filter(|(.., replay)| !replay.started).collect();
        let Shift { services, lease, .. } = self.shift;
        // It may have been canceled while others were being judged.
        if next.is_empty()
            || !evaluation::get(&services.database, &lease.tenant, &lease.id).await?.is_running()
        {
            return Ok(());
        }
        for (name, side, replay) in next {
            match self.open(&name, side, &replay.session).await {
                Ok(()) => replay.started = true,
                Err(error) if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Internal) => {
                    return Err(error);
                }
                Err(refusal) => replay.settle(None, &format!("It could not start. {refusal}")),
            }
        }
        Ok(())
    }

    async fn open(&self, name: &str, side: Side, session: &str) -> Result<()> {
        let (services, tenant, evaluation) =
            (&*self.shift.services, &self.shift.lease.tenant, &self.before.evaluation);
        let case = self.case(name).await?.ok_or_else(|| Error::not_found(CASE_IS_GONE))?;
        let mut simulation = Simulation {
            without_skill: case.skill.clone().filter(|_| side == Side::WithoutSkill),
            revision: self.before.candidate.clone().filter(|_| side != Side::Live),
            principal: case.principal.clone(),
            recorded: case.recorded.clone(),
            is_replay: true,
            ..Simulation::default()
        };
        // Adoption binds nothing, so a Skill that is not bound yet is offered as it was in its verification.
        if let Some(skill) = self.skill_of(&case).await?.filter(|_| side != Side::WithoutSkill) {
            let published =
                deployment::revision_id(&services.database, tenant, &evaluation.deployment).await?;
            let revision = deployment::revision(
                &services.database,
                tenant,
                simulation.revision.as_ref().unwrap_or(&published),
            )
            .await?;
            simulation.skill = revision
                .bindings
                .iter()
                .all(|bound| bound.skill.id != skill.id)
                .then(|| skill.without_original());
        }
        let mut metadata =
            Metadata::from([("evaluation".into(), evaluation.id.clone()), ("case".into(), name.into())]);
        metadata.extend(case.principal.as_ref().map(|principal| ("principal".into(), principal.to_string())));
        metadata.extend(case.session.clone().map(|source| ("replay_of".into(), source)));
        let new = NewSession {
            deployment: evaluation.deployment.clone(),
            context: Some(case.context.clone()),
            metadata,
        };
        let caller = Caller::on_behalf(tenant, &evaluation.created_by, None);
        open_simulated(
            services,
            &caller,
            session,
            &new,
            simulation,
            (&case.incoming(&new.metadata), case.triggered),
        )
        .await
    }

    async fn judge_ended(&self, record: &mut EvaluationRecord) -> Result<()> {
        let (database, tenant) = (&self.shift.services.database, &self.shift.lease.tenant);
        let mut open: Vec<_> =
            record.replays().filter(|(.., replay)| replay.started && !replay.is_settled()).collect();
        let gradings =
            try_join_all(open.iter_mut().map(|(name, _, replay)| self.judge(name, replay))).await?;
        let error = gradings.iter().find_map(|(_, error)| error.as_ref());
        let mut route = self.before.route.clone();
        if let Some(error) = error {
            let models = profile::usable(database, tenant, &self.before.grader_profile)
                .await?
                .map_or(0, |profile| profile.models.len());
            if !route.failed(error, models, database.now().await?, rand::random()) {
                let unjudged = open.into_iter().zip(&gradings).filter(|(_, (_, error))| error.is_some());
                unjudged.for_each(|((.., replay), _)| {
                    replay.settle(None, &format!("The grader gave no answer. {}", error.message))
                });
                route.answered();
            }
        } else if gradings.iter().any(|(usage, _)| usage.total_tokens > 0) {
            route.answered();
        }
        record.route = route;
        record.grading_usage += gradings.iter().map(|(usage, _)| *usage).sum();
        Ok(())
    }

    /// Leaves a replay that is still under way as it is.
    async fn judge(&self, name: &str, replay: &mut Replay) -> Result<Grading> {
        let (database, tenant) = (&self.shift.services.database, &self.shift.lease.tenant);
        let runs = run::of_session(database, tenant, &replay.session, limits::PAGE_SIZE as usize).await?;
        let runs: Vec<_> = runs.into_iter().map(|record| record.run).collect();
        if runs.iter().any(|run| !run.status.has_ended()) {
            return Ok(Grading::default());
        }
        let mut calls = action_call::of_conversation(database, tenant, &replay.session).await?;
        calls.retain(|call| call.binding != CONTEXT_BINDING);
        replay.note(&runs, &calls);
        let children = calls.iter().flat_map(|call| &call.children).map(|child| child.run.as_str()).collect();
        let children = run::by_ids(database, tenant, children).await?;
        let (case, unjudged) = (self.case(name).await?, runs.iter().chain(&children).find_map(obstacle));
        match (case.as_ref().map(|case| (case, case.expect.faults(&runs, &calls))), unjudged) {
            (_, Some(why)) => replay.settle(None, &why),
            (None, _) => replay.settle(None, CASE_IS_GONE),
            _ if runs.is_empty() => replay.settle(None, "Its Session was deleted."),
            (Some((_, faults)), _) if !faults.is_empty() => replay.settle(Some(false), &faults.join(" ")),
            (Some((case, _)), _) => match &case.expect.rubric {
                Some(rubric) => return self.grade(case, rubric, replay).await,
                None => replay.settle(Some(true), "It met every expectation."),
            },
        }
        Ok(Grading::default())
    }

    async fn grade(&self, case: &Case, rubric: &str, replay: &mut Replay) -> Result<Grading> {
        let (services, tenant, evaluation) =
            (&*self.shift.services, &self.shift.lease.tenant, &self.before.evaluation);
        let profile = profile::usable(&services.database, tenant, &self.before.grader_profile).await?;
        let model = profile.as_ref().ok().and_then(|profile| self.before.route.model(profile));
        let Some((model, log)) = model.zip(log(self.shift, &replay.session).await?) else {
            replay.settle(
                None,
                profile.as_ref().err().map_or("It has too many events to grade.", String::as_str),
            );
            return Ok(Grading::default());
        };
        let scrubber = keyring::scrubber(services, tenant, case.session.iter().cloned().collect()).await?;
        let messages: Vec<_> = case.messages.iter().map(|message| message.input.as_str()).collect();
        let task = Task { task: scrubber.text(&messages.join("\n\n")), rubric: rubric.into() };
        let skill = self.skill_of(case).await?;
        let hidden = skill
            .iter()
            .flat_map(|skill| skill.instructions.iter().chain([&skill.description]))
            .map(String::as_str);
        let request = grading_request(&task, &log.for_grader(&scrubber), &hidden.collect::<Vec<_>>());
        match consult(
            self.shift,
            (&evaluation.deployment, &evaluation.created_by),
            model,
            &grader_prompt(),
            request,
        )
        .await?
        {
            Some(Ok(answer)) => {
                match read_form::<Grade>(&answer, &scrubber) {
                    Ok(grade) => replay.settle(Some(grade.passed), &grade.explanation),
                    Err(_) if replay.grading_errors < limits::DRAFT_REPAIRS => replay.grading_errors += 1,
                    Err(error) => replay.settle(None, &format!("The grader gave no usable grade: {error}")),
                }
                Ok((answer.usage, None))
            }
            Some(Err(Failed { error, usage })) => Ok((usage, Some(error))),
            None => Ok(Grading::default()),
        }
    }
}
