//! Verification: paired trials with and without a Skill, graded blind, and the verdict on them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::authoring::read_form;
use super::{ProposalRecord, ProposalStatus, Task};
use crate::domain::DateTime;
use crate::domain::access::identity::Principal;
use crate::domain::catalog::skill::SkillRef;
use crate::domain::common::error::{Error, Result, require};
use crate::domain::common::names::new_id;
use crate::domain::common::{json, limits};
use crate::domain::deployment::prompt::Prompt;
use crate::domain::session::transcript::Answer;
use crate::scrub::Scrubber;

/// A shorter line of a Skill could turn up in any reply by chance.
const TELLING_LINE_BYTES: usize = 24;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Verification {
    /// The first trial with the Skill.
    pub session: String,
    pub started_at: DateTime,
    #[schema(required)]
    pub result: Option<VerificationResult>,
    /// The proposal's version when this was requested.
    pub source_version: i32,
    #[schema(value_type = String)]
    pub principal: Principal,
    /// When its Sessions had all been opened.
    #[schema(required)]
    pub launched_at: Option<DateTime>,
    /// What its trials' `task` counts in. Empty if an earlier release began it.
    #[serde(default)]
    pub tasks: Vec<Task>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct VerificationResult {
    pub verdict: Verdict,
    pub explanation: String,
    /// Of all its trials and their grading.
    pub cost_tokens: u64,
    pub completed_at: DateTime,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Satisfied,
    NotSatisfied,
    Regressed,
    NoBenefit,
    Inconclusive,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"trials": 3, "require_benefit": true})))]
pub struct NewVerification {
    /// A deployment of the proposal's Agent. The default is that of the first source Session.
    pub deployment: Option<String>,
    /// Pairs of Sessions for each task. The default is 3.
    #[schema(minimum = 1, maximum = 10)]
    pub trials: Option<u32>,
    /// Tasks that the author has not seen, to use in place of its own.
    #[schema(min_items = 1, max_items = 8)]
    pub tasks: Option<Vec<Task>>,
    /// Whether the Skill must beat the baseline, not just match it.
    #[serde(default)]
    pub require_benefit: bool,
    pub expected_version: Option<i32>,
}

impl NewVerification {
    pub fn check(&self) -> Result<()> {
        require!(
            self.trials.is_none_or(|trials| (1..=limits::TRIALS_PER_TASK).contains(&trials)),
            "`trials` must be from 1 to {}.",
            limits::TRIALS_PER_TASK
        );
        let Some(tasks) = &self.tasks else { return Ok(()) };
        require!(
            (1..=limits::VERIFICATION_TASKS).contains(&tasks.len()),
            "`tasks` must list 1 to {} tasks.",
            limits::VERIFICATION_TASKS
        );
        tasks.iter().enumerate().try_for_each(|(index, task)| task.check(&format!("tasks[{index}].")))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    pub deployment: String,
    /// The first source Session's, which fixed arguments and policy may need.
    pub context: Value,
    pub tasks: Vec<Task>,
    pub require_benefit: bool,
    /// The catalog's Skill that the proposal would replace, where the deployment binds none.
    pub replaces: Option<SkillRef>,
    /// That Skill's digest in each source that had it, by source id, to notice a change before submitting.
    pub base_digests: BTreeMap<String, String>,
}

/// One task, run with the Skill and without.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = VerificationTrial)]
pub struct Trial {
    /// Which verification it belongs to, from 1.
    pub verification: usize,
    /// Which of that verification's tasks it ran, from 0.
    pub task: usize,
    pub with_skill: TrialSession,
    pub baseline: TrialSession,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct TrialSession {
    pub session: String,
    /// Whether the Agent loaded the Skill, or in a baseline the version it would replace.
    pub loaded_skill: bool,
    /// Null until it is graded, and for good if it cannot be.
    pub passed: Option<bool>,
    /// The grader's reason, or why there is no grade. Null while it is under way.
    pub explanation: Option<String>,
    /// Of its Run and its grading.
    pub tokens: u64,
    /// Grades that could not be read.
    pub grading_errors: u32,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct TrialReport {
    #[serde(flatten)]
    pub tally: Tally,
    pub tokens: u64,
    /// Whether a source Session had read untrusted content, which may then have shaped the Skill.
    pub source_sessions_tainted: bool,
    /// Those of every verification, oldest first.
    pub trials: Vec<Trial>,
}

/// Counts over the trials whose two Sessions were both graded.
#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
pub struct Tally {
    /// Passed with the Skill only.
    pub wins: u32,
    /// Passed in the baseline only.
    pub losses: u32,
    pub ties: u32,
    pub passed_with_skill: u32,
    pub loaded_skill: u32,
}

impl Tally {
    fn of<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> Self {
        let mut tally = Self::default();
        for trial in trials {
            let Some((with, without)) = trial.with_skill.passed.zip(trial.baseline.passed) else { continue };
            tally.wins += u32::from(with && !without);
            tally.losses += u32::from(!with && without);
            tally.ties += u32::from(with == without);
            tally.passed_with_skill += u32::from(with);
            tally.loaded_skill += u32::from(trial.with_skill.loaded_skill);
        }
        tally
    }

    fn graded(self) -> u32 {
        self.wins + self.losses + self.ties
    }

    fn verdict(self, require_benefit: bool) -> (Verdict, &'static str) {
        let most = |count: u32| 2 * count > self.graded();
        if self.losses > self.wins {
            (Verdict::Regressed, "The Agent did worse with the Skill than without.")
        } else if !most(self.loaded_skill) {
            (Verdict::NotSatisfied, "The Agent did not load the Skill in most trials.")
        } else if !most(self.passed_with_skill) {
            (Verdict::NotSatisfied, "Most trials with the Skill did not pass.")
        } else if require_benefit && self.wins == self.losses {
            (Verdict::NoBenefit, "The Agent did as well without the Skill.")
        } else {
            (
                Verdict::Satisfied,
                "The Skill was loaded, most of its trials passed, and it did no worse than the baseline.",
            )
        }
    }
}

impl Trial {
    pub fn sides(&self) -> [&TrialSession; 2] {
        [&self.with_skill, &self.baseline]
    }

    fn tokens(&self) -> u64 {
        self.with_skill.tokens + self.baseline.tokens
    }
}

#[derive(Deserialize)]
pub struct Grade {
    pub passed: bool,
    #[serde(default)]
    pub explanation: String,
}

pub fn grader_prompt() -> Prompt {
    let properties = json!({
        "explanation": {"type": "string", "description": "Which points of the rubric were met, and which were not."},
        "passed": {"type": "boolean", "description": "Whether the transcript meets the whole rubric."},
    });
    Prompt::with_form(include_str!("grader_prompt.md"), "submit_grade", properties)
}

/// Takes out any line of the Skill that the Agent quoted, unless the task or rubric has it too.
pub fn grading_request(task: &Task, transcript: &str, skill: &[&str]) -> String {
    let lines = skill.iter().flat_map(|part| part.lines()).map(str::trim);
    let telling = lines.filter(|line| {
        line.len() >= TELLING_LINE_BYTES && !task.task.contains(line) && !task.rubric.contains(line)
    });
    let blind = telling.fold(transcript.to_owned(), |text, line| {
        let written = json::text(&line).replace('<', "\\u003c");
        text.replace(&written[1..written.len() - 1], "[…]")
    });
    format!(
        "<task>\n{}\n</task>\n<rubric>\n{}\n</rubric>\n<transcript>\n{blind}</transcript>\n",
        task.task, task.rubric
    )
}

impl TrialSession {
    pub fn is_settled(&self) -> bool {
        self.explanation.is_some()
    }

    pub fn record_grade(&mut self, answer: &Answer, scrubber: &Scrubber) {
        self.tokens += answer.usage.total_tokens;
        match read_form::<Grade>(answer, scrubber) {
            Ok(grade) => {
                self.passed = Some(grade.passed);
                self.explanation = Some(json::clip(&grade.explanation, limits::SHORT_TEXT_BYTES).into());
            }
            Err(error) => {
                self.grading_errors += 1;
                if self.grading_errors > limits::DRAFT_REPAIRS {
                    self.leave_ungraded(&format!("The grader gave no usable grade: {error}"));
                }
            }
        }
    }

    pub fn leave_ungraded(&mut self, why: &str) {
        self.explanation.get_or_insert_with(|| json::clip(why, limits::SHORT_TEXT_BYTES).into());
    }
}

impl ProposalRecord {
    pub fn start_verification(
        &mut self,
        plan: Plan,
        trials: u32,
        principal: &Principal,
        now: DateTime,
    ) -> Result<()> {
        let verification = self.proposal.verifications.len() + 1;
        if verification > limits::VERIFICATIONS {
            return Err(Error::state_conflict(format!(
                "The proposal has been verified {} times, which is the limit. Author another.",
                limits::VERIFICATIONS
            )));
        }
        let side = || TrialSession { session: new_id("sess"), ..TrialSession::default() };
        let tasks = (0..plan.tasks.len()).flat_map(|task| std::iter::repeat_n(task, trials as usize));
        let first = self.trials.len();
        self.trials.extend(tasks.map(|task| Trial {
            verification,
            task,
            with_skill: side(),
            baseline: side(),
        }));
        self.proposal.verifications.push(Verification {
            tasks: plan.tasks.clone(),
            session: self.trials[first].with_skill.session.clone(),
            started_at: now,
            result: None,
            source_version: self.proposal.version,
            principal: principal.clone(),
            launched_at: None,
        });
        let note = format!("Started {} trials in {}.", self.trials.len() - first, plan.deployment);
        self.task_digests.push(json::digest(&plan.tasks));
        self.plan = Some(plan);
        self.enter(ProposalStatus::Verifying, Some(principal), &note, now);
        Ok(())
    }

    pub fn latest_trials(&self) -> impl Iterator<Item = &Trial> + Clone {
        self.trials.iter().filter(|trial| trial.verification == self.proposal.verifications.len())
    }

    pub fn trial_sessions(&mut self) -> impl Iterator<Item = &mut TrialSession> {
        self.trials.iter_mut().flat_map(|trial| [&mut trial.with_skill, &mut trial.baseline])
    }

    pub fn break_off_verification(&mut self, why: &str, now: DateTime) {
        self.trial_sessions().for_each(|side| side.leave_ungraded(why));
        self.conclude_if_settled(now);
    }

    /// The first verification whose tasks the Skill fails, over all the attempts that ran them.
    fn unmet_tasks(&self) -> Option<(Verdict, String)> {
        self.task_digests.iter().zip(1..).find_map(|(digest, number)| {
            let same_tasks = |trial: &&Trial| self.task_digests[trial.verification - 1] == *digest;
            let tally = Tally::of(self.trials.iter().filter(same_tasks));
            let (verdict, meaning) = tally.verdict(false);
            (tally.graded() > 0 && verdict != Verdict::Satisfied)
                .then(|| (verdict, format!("The tasks of verification {number} still count. {meaning}")))
        })
    }

    /// The trials of every attempt count, so trying again cannot wipe out a bad result.
    pub fn conclude_if_settled(&mut self, now: DateTime) {
        let latest = self.latest_trials();
        if !latest.clone().flat_map(Trial::sides).all(TrialSession::is_settled) {
            return;
        }
        let (planned, graded) = (latest.clone().count() as u32, Tally::of(latest.clone()).graded());
        let all = Tally::of(&self.trials);
        let (verdict, explanation) = if 2 * graded > planned {
            let (verdict, meaning) = all.verdict(self.plan.as_ref().is_some_and(|plan| plan.require_benefit));
            // Otherwise many trials of an easy task would outvote a hard one.
            let unmet = self.unmet_tasks().filter(|_| verdict == Verdict::Satisfied);
            let (verdict, meaning) = unmet.unwrap_or((verdict, meaning.into()));
            let Tally { wins, losses, ties, passed_with_skill, loaded_skill } = all;
            let counts = format!(
                "loaded {loaded_skill}, passed {passed_with_skill}, wins {wins}, losses {losses}, ties {ties}"
            );
            (verdict, format!("{meaning} Of {} trials in all attempts: {counts}.", all.graded()))
        } else {
            let cause = latest
                .clone()
                .flat_map(Trial::sides)
                .find(|side| side.passed.is_none())
                .and_then(|side| side.explanation.as_deref());
            (
                Verdict::Inconclusive,
                format!("Only {graded} of {planned} trials could be graded. {}", cause.unwrap_or_default()),
            )
        };
        let cost_tokens = latest.map(Trial::tokens).sum();
        let status = if verdict == Verdict::Satisfied {
            ProposalStatus::Verified
        } else {
            ProposalStatus::VerificationFailed
        };
        self.enter(status, None, &explanation, now);
        if let Some(verification) = self.proposal.verifications.last_mut() {
            verification.result =
                Some(VerificationResult { verdict, explanation, cost_tokens, completed_at: now });
        }
    }

    pub fn into_trial_report(self) -> TrialReport {
        let tokens = self.trials.iter().map(Trial::tokens).sum();
        TrialReport {
            tally: Tally::of(&self.trials),
            tokens,
            source_sessions_tainted: self.sources_tainted,
            trials: self.trials,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn only_a_loaded_passing_skill_that_matches_its_baseline_is_satisfied(
            results in prop::collection::vec((prop::bool::weighted(0.8), prop::bool::weighted(0.7), any::<bool>()), 1..8),
            require_benefit: bool,
        ) {
            let side = |passed, loaded_skill| TrialSession { passed: Some(passed), loaded_skill, ..TrialSession::default() };
            let trials: Vec<_> = results.iter()
                .map(|&(loaded, with, without)| Trial { verification: 1, task: 0, with_skill: side(with, loaded), baseline: side(without, false) })
                .collect();
            let count = |test: fn(&(bool, bool, bool)) -> bool| results.iter().filter(|result| test(result)).count();
            let (loaded, with, without) = (count(|result| result.0), count(|result| result.1), count(|result| result.2));
            let good_enough = 2 * loaded.min(with) > results.len() && with >= without + usize::from(require_benefit);
            let (verdict, _) = Tally::of(&trials).verdict(require_benefit);
            prop_assert_eq!(verdict == Verdict::Satisfied, good_enough);
            prop_assert_eq!(verdict == Verdict::Regressed, with < without);
            prop_assert!(require_benefit || verdict != Verdict::NoBenefit);
        }
    }
}
