//! Opens a verification's simulated Sessions, and has each graded when its Run ends.

use futures_util::future::try_join_all;

use super::Step;
use crate::domain::access::caller::Caller;
use crate::domain::access::identity::Principal;
use crate::domain::authoring::proposal::Task;
use crate::domain::authoring::proposal::verification::{Plan, grader_prompt, grading_request};
use crate::domain::catalog::skill::Skill;
use crate::domain::catalog::skill_folder::read_entry;
use crate::domain::common::error::{Error, ErrorKind, Result};
use crate::domain::common::limits;
use crate::domain::common::names::Metadata;
use crate::domain::deployment::binding::CONTEXT_BINDING;
use crate::domain::deployment::setup::{LOAD_SKILL, Setup};
use crate::domain::session::call::action_call::CallStatus;
use crate::domain::session::call::simulation::Simulation;
use crate::domain::session::session::NewSession;
use crate::domain::session::state::Incoming;
use crate::engine::authoring::trial::{log, obstacle};
use crate::service::session::live::Live;
use crate::service::session::session::open_simulated;
use crate::store::catalog::skill;
use crate::store::session::run;
use crate::store::session::session::Locator;

pub async fn carry_on(step: &mut Step<'_>) -> Result<()> {
    let (plan, verification) = (step.record.plan.clone(), step.record.proposal.verifications.last().cloned());
    let (plan, verification) =
        plan.zip(verification).ok_or_else(|| Error::internal("a verification has no plan"))?;
    if verification.launched_at.is_none() {
        match launch(step, &plan, &verification.principal).await {
            Ok(()) => step
                .record
                .proposal
                .verifications
                .iter_mut()
                .rev()
                .take(1)
                .for_each(|last| last.launched_at = Some(step.now)),
            Err(error) if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Internal) => {
                return Err(error);
            }
            Err(refusal) => step
                .record
                .break_off_verification(&format!("The trials could not start. {refusal}"), step.now),
        }
    } else if step.now > verification.started_at + limits::VERIFICATION_TIME {
        step.record.break_off_verification("The verification ran out of time.", step.now);
    } else {
        grade_ended(step, &plan).await?;
        step.record.conclude_if_settled(step.now);
    }
    Ok(())
}

/// The Sessions' ids were fixed with the request, so launching again opens none twice.
async fn launch(step: &Step<'_>, plan: &Plan, principal: &Principal) -> Result<()> {
    let (services, record) = (&*step.shift.services, &step.record);
    let caller = Caller::on_behalf(step.tenant(), principal, None);
    let candidate =
        read_entry(&format!("proposal:{}", record.proposal.id), record.skill()?.entry.as_bytes())?;
    let replaced: Option<Skill> = match &plan.replaces {
        Some(old) => {
            skill::find(&services.database, step.tenant(), &old.id, &old.source, Some(old.version)).await?
        }
        None => None,
    };
    for trial in record.latest_trials() {
        for (side, skill) in trial.sides().into_iter().zip([Some(&candidate), replaced.as_ref()]) {
            let metadata = Metadata::from([("skill_proposal".into(), record.proposal.id.clone())]);
            let new = NewSession {
                deployment: plan.deployment.clone(),
                context: Some(plan.context.clone()),
                metadata,
            };
            let simulation =
                Simulation { skill: skill.cloned().map(Skill::without_original), ..Simulation::default() };
            let message = Incoming {
                input: &plan.tasks[trial.task].task,
                metadata: new.metadata.clone(),
                ..Incoming::default()
            };
            open_simulated(services, &caller, &side.session, &new, simulation, (&[message], false)).await?;
        }
    }
    Ok(())
}

async fn grade_ended(step: &mut Step<'_>, plan: &Plan) -> Result<()> {
    let open = step
        .record
        .latest_trials()
        .flat_map(|trial| trial.sides().map(|side| (side, &plan.tasks[trial.task])));
    let open: Vec<(String, &Task)> = open
        .filter(|(side, _)| !side.is_settled())
        .map(|(side, task)| (side.session.clone(), task))
        .collect();
    let runs = run::first_of_each(
        &step.shift.services.database,
        step.tenant(),
        open.iter().map(|(id, _)| id.as_str()).collect(),
    )
    .await?;
    let ended = open.iter().filter_map(|(id, task)| {
        Some((runs.iter().find(|run| run.session == *id && run.status.has_ended())?, *task))
    });
    let ended: Vec<_> = ended.take(limits::GRADES_AT_ONCE).collect();
    if ended.is_empty() {
        step.delay = limits::TRIAL_POLL_INTERVAL;
        return Ok(());
    }
    let (profile, scrubber, prompt) = (step.profile().await?, step.scrubber().await?, grader_prompt());
    let reading = &*step;
    let grades = try_join_all(ended.iter().map(|&(run, task)| async {
        let mut log = log(reading.shift, &run.session)
            .await?
            .ok_or_else(|| Error::internal("a trial has too many events"))?;
        log.events.retain(|event| event.run.as_ref() == Some(&run.id));
        let name = binding_of_skill(reading, &run.session).await?;
        let loaded = log.calls.iter().any(|call| {
            (call.binding.as_str(), call.action.as_str(), call.status)
                == (CONTEXT_BINDING, LOAD_SKILL, CallStatus::Succeeded)
                && call.run == run.id
                && name.as_ref().is_some_and(|name| call.arguments["name"] == **name)
        });
        let grade = match (&profile, obstacle(run)) {
            (_, Some(why)) => Err(why),
            (Err(why), _) => Err(why.clone()),
            (Ok(profile), None) => {
                let skill = reading.record.skill()?;
                let request =
                    grading_request(task, &log.for_grader(&scrubber), &[&skill.entry, &skill.description]);
                Ok(reading.ask(profile, &prompt, request).await?)
            }
        };
        Ok::<_, Error>((loaded, grade))
    }))
    .await?;

    let errors = grades.iter().filter_map(|(_, grade)| grade.as_ref().ok()?.as_ref()?.as_ref().err());
    let exhausted = match (errors.clone().next(), &profile) {
        (Some(failed), Ok(profile)) => step.model_failed(profile, &failed.error).await?,
        _ => None,
    };
    if exhausted.is_some() || errors.count() == 0 {
        step.record.route.answered();
    }
    for ((run, _), (loaded, grade)) in ended.iter().zip(&grades) {
        let Some(side) = step.record.trial_sessions().find(|side| side.session == run.session) else {
            continue;
        };
        (side.loaded_skill, side.tokens) = (*loaded, side.tokens.max(run.usage.total_tokens));
        match (grade, &exhausted) {
            (Ok(Some(Ok(answer))), _) => {
                side.record_grade(answer, &scrubber);
            }
            (Err(why), _) | (Ok(Some(Err(_))), Some(why)) => side.leave_ungraded(why),
            _ => {}
        }
    }
    Ok(())
}

/// The name under which the Session was offered the Skill, or the version that it would replace.
async fn binding_of_skill(step: &Step<'_>, session: &str) -> Result<Option<String>> {
    let id = &step.record.skill()?.name;
    let offered_as = |setup: &Setup| {
        setup
            .grants
            .iter()
            .find(|(_, grant)| {
                grant.skill.id == *id && grant.binding.name != CONTEXT_BINDING && grant.actions.is_empty()
            })
            .map(|(name, _)| name.clone())
    };
    let live = Live::load(&step.shift.services, step.tenant(), Locator::Session(session)).await?;
    Ok(live.and_then(|live| offered_as(&live.state.surroundings.setup)))
}
