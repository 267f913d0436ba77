//! Evaluations: saved cases, replayed against a change beside the live deployment.

pub mod case;
pub mod change;
pub mod expect;

use case::Case;
use expect::{CallPattern, without_prose};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::proposal::submission::Benefit;
use crate::domain::DateTime;
use crate::domain::access::identity::Principal;
use crate::domain::common::names::new_id;
use crate::domain::common::usage::Usage;
use crate::domain::common::{json, limits};
use crate::domain::session::call::action_call::ActionCall;
use crate::domain::session::route::Route;
use crate::domain::session::run::Run;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Evaluation {
    pub id: String,
    pub deployment: String,
    pub status: EvaluationStatus,
    /// Null unless it has completed.
    pub verdict: Option<EvaluationVerdict>,
    /// The fields of the `change` that it tries. Empty if only the live deployment is replayed.
    pub changed: Vec<String>,
    pub results: Vec<CaseResult>,
    /// Of the Runs on each side.
    pub live_usage: Usage,
    pub candidate_usage: Usage,
    /// Of all its replays and their grading.
    pub usage: Usage,
    #[schema(value_type = String)]
    pub created_by: Principal,
    pub created_at: DateTime,
    pub ended_at: Option<DateTime>,
    pub version: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EvaluationStatus {
    Running,
    Completed,
    Canceled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EvaluationVerdict {
    /// No case regressed. Some may fail on both sides.
    Passed,
    Regressed,
    Inconclusive,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CaseOutcome {
    Passed,
    /// As often on both sides.
    Failed,
    /// The candidate passed less often than the live deployment. With no change: it did not always pass.
    Regressed,
    Improved,
    /// A replay could not be run or judged.
    Inconclusive,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CaseResult {
    pub case: String,
    /// The adopted Skill whose case it is, and its proposal.
    pub skill: Option<String>,
    pub proposal: Option<String>,
    /// Null until its replays have ended.
    pub outcome: Option<CaseOutcome>,
    /// Whether the two sides made other calls, or policy ruled otherwise on them. Prose in arguments is left aside.
    pub differs: bool,
    /// For a Skill's case: whether it passed more often with the Skill than without.
    pub beats_baseline: Option<bool>,
    /// The replays. All three are empty in lists.
    pub live: Vec<Replay>,
    pub candidate: Vec<Replay>,
    /// For a Skill's case: the candidate without it, or with no change, the live deployment.
    pub without_skill: Vec<Replay>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Replay {
    /// It exists once `started` is true.
    pub session: String,
    pub started: bool,
    /// Null until it is judged, and for good if it cannot be.
    pub passed: Option<bool>,
    /// What fell short, the grader's reason, or why it was not judged. Null while it is under way.
    pub explanation: Option<String>,
    /// The first 64. Long arguments are left out.
    pub calls: Vec<CallPattern>,
    /// The start of the last.
    pub reply: Option<String>,
    pub usage: Usage,
    /// Grades that could not be read.
    pub grading_errors: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Side {
    Live,
    Candidate,
    WithoutSkill,
}

/// An evaluation as it is stored.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EvaluationRecord {
    pub evaluation: Evaluation,
    /// The id of the revision that has the change.
    pub candidate: Option<String>,
    pub grader_profile: String,
    pub route: Route,
    pub grading_usage: Usage,
    /// The proposals that have cases which were not chosen.
    pub partly_covered: Vec<String>,
}

impl Replay {
    pub fn is_settled(&self) -> bool {
        self.explanation.is_some()
    }

    pub fn settle(&mut self, passed: Option<bool>, why: &str) {
        if !self.is_settled() {
            (self.passed, self.explanation) =
                (passed, Some(json::clip(why, limits::ERROR_BODY_BYTES).into()));
        }
    }

    pub fn note(&mut self, runs: &[Run], calls: &[ActionCall]) {
        let shown = calls.iter().take(limits::LIST_ITEMS).map(CallPattern::of).map(|call| CallPattern {
            arguments: call
                .arguments
                .iter()
                .flat_map(|all| [all.clone(), without_prose(all)])
                .find(|shown| shown.to_string().len() <= limits::SHORT_TEXT_BYTES),
            ..call
        });
        self.calls = shown.collect();
        self.reply = runs
            .last()
            .and_then(|run| run.reply.as_ref())
            .map(|reply| json::clip(reply, limits::ERROR_BODY_BYTES).into());
        self.usage = runs.iter().map(|run| run.usage).sum();
    }

    fn outline(&self) -> Vec<String> {
        let calls = self.calls.iter();
        let mut calls: Vec<_> = calls
            .map(|call| {
                json::digest(&(
                    &call.binding,
                    &call.action,
                    call.decision,
                    call.arguments.as_ref().map(without_prose),
                ))
            })
            .collect();
        calls.sort();
        calls
    }
}

/// None unless there are some, and each was judged.
fn passes(replays: &[Replay]) -> Option<usize> {
    replays
        .iter()
        .map(|replay| replay.passed.map(usize::from))
        .sum::<Option<usize>>()
        .filter(|_| !replays.is_empty())
}

impl CaseResult {
    pub fn new(case: &Case, trials: u32, has_change: bool) -> Self {
        let replays = |is_wanted: bool| {
            (0..trials)
                .filter(|_| is_wanted)
                .map(|_| Replay { session: new_id("sess"), ..Replay::default() })
                .collect()
        };
        Self {
            case: case.name.clone(),
            skill: case.skill.clone(),
            proposal: case.proposal.clone(),
            outcome: None,
            differs: false,
            beats_baseline: None,
            live: replays(true),
            candidate: replays(has_change),
            without_skill: replays(case.skill.is_some()),
        }
    }

    pub fn replays(&mut self) -> impl Iterator<Item = (Side, &mut Replay)> {
        let sides = [
            (Side::Live, &mut self.live),
            (Side::Candidate, &mut self.candidate),
            (Side::WithoutSkill, &mut self.without_skill),
        ];
        sides.into_iter().flat_map(|(side, replays)| replays.iter_mut().map(move |replay| (side, replay)))
    }

    fn judge(&mut self) {
        if !self.replays().all(|(_, replay)| replay.is_settled()) {
            return;
        }
        let trials = self.live.len();
        let (before, after) = match self.candidate.is_empty() {
            true => (Some(trials), passes(&self.live)),
            false => (passes(&self.live), passes(&self.candidate)),
        };
        self.outcome = Some(match before.zip(after) {
            None => CaseOutcome::Inconclusive,
            Some((before, after)) if after < before => CaseOutcome::Regressed,
            Some((before, after)) if after > before => CaseOutcome::Improved,
            Some((_, after)) if after == trials => CaseOutcome::Passed,
            Some(_) => CaseOutcome::Failed,
        });
        self.differs = self
            .live
            .iter()
            .zip(&self.candidate)
            .any(|(live, candidate)| live.outline() != candidate.outline());
        self.beats_baseline = after.zip(passes(&self.without_skill)).map(|(with, without)| with > without);
    }
}

impl EvaluationRecord {
    pub fn is_running(&self) -> bool {
        self.evaluation.status == EvaluationStatus::Running
    }

    /// Each with its case's name.
    pub fn replays(&mut self) -> impl Iterator<Item = (String, Side, &mut Replay)> {
        self.evaluation.results.iter_mut().flat_map(|result| {
            let case = result.case.clone();
            result.replays().map(move |(side, replay)| (case.clone(), side, replay))
        })
    }

    pub fn break_off(&mut self, why: &str) {
        self.replays().for_each(|(.., replay)| replay.settle(None, why));
    }

    /// Brings outcomes and totals up to date, and ends it if every case has an outcome.
    pub fn tally(&mut self, now: DateTime) {
        let mut used = |wanted: Side| {
            self.replays()
                .filter(|(_, side, _)| *side == wanted)
                .map(|(.., replay)| replay.usage)
                .sum::<Usage>()
        };
        let [live, candidate, without_skill] =
            [Side::Live, Side::Candidate, Side::WithoutSkill].map(&mut used);
        let evaluation = &mut self.evaluation;
        (evaluation.live_usage, evaluation.candidate_usage) = (live, candidate);
        evaluation.usage = [live, candidate, without_skill, self.grading_usage].into_iter().sum();
        evaluation.results.iter_mut().for_each(CaseResult::judge);
        let Some(outcomes) =
            evaluation.results.iter().map(|result| result.outcome).collect::<Option<Vec<_>>>()
        else {
            return;
        };
        (evaluation.status, evaluation.ended_at) = (EvaluationStatus::Completed, Some(now));
        evaluation.verdict = Some(match () {
            () if outcomes.contains(&CaseOutcome::Regressed) => EvaluationVerdict::Regressed,
            () if outcomes.contains(&CaseOutcome::Inconclusive) => EvaluationVerdict::Inconclusive,
            () => EvaluationVerdict::Passed,
        });
    }

    /// What it has found of adopted Skills, by proposal. A change that is only being tried says nothing of them.
    pub fn benefits(&self) -> Vec<(&str, Benefit)> {
        let Evaluation { id, results, ended_at, .. } = &self.evaluation;
        let Some(checked_at) = ended_at.filter(|_| self.candidate.is_none()) else { return Vec::new() };
        let mut proposals: Vec<_> = results
            .iter()
            .filter_map(|result| result.proposal.as_ref())
            .filter(|id| !self.partly_covered.contains(id))
            .collect();
        proposals.sort();
        proposals.dedup();
        let benefits = proposals.into_iter().filter_map(|proposal| {
            let own = results.iter().filter(|result| result.proposal.as_ref() == Some(proposal));
            let passed_with_skill = own.clone().map(|result| passes(&result.live)).sum::<Option<usize>>()?;
            let passed_without = own.map(|result| passes(&result.without_skill)).sum::<Option<usize>>()?;
            let beats_baseline = passed_with_skill > passed_without;
            Some((
                proposal.as_str(),
                Benefit {
                    evaluation: id.clone(),
                    beats_baseline,
                    passed_with_skill,
                    passed_without,
                    checked_at,
                },
            ))
        });
        benefits.collect()
    }
}
