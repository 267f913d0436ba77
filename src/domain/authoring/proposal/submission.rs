//! Submitting a verified proposal as a git branch, and seeing it adopted.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ProposalRecord, ProposalStatus};
use crate::domain::DateTime;
use crate::domain::access::identity::Principal;
use crate::domain::catalog::skill_source::{Repository, SkillSource};
use crate::domain::common::error::{Error, Result};

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"skill_source": "team"})))]
pub struct NewSubmission {
    /// A Skill source's id or name.
    pub skill_source: String,
    pub expected_version: Option<i32>,
}

/// Recorded before anything is pushed.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SubmissionAttempt {
    /// The proposal's version when this was requested.
    pub source_version: i32,
    pub skill_source: String,
    /// The principal who submitted it.
    #[schema(value_type = String)]
    pub acted_as: Principal,
    pub branch: String,
    pub base_commit_sha: String,
    /// Of the `SKILL.md` that it replaces. Null for a new Skill.
    #[schema(required)]
    pub base_content_sha256: Option<String>,
    /// Of the Skill that the source had when the proposal was verified. Null if it had none.
    #[schema(required)]
    pub expected_base_digest: Option<String>,
    pub prepared_commit_sha: String,
    pub started_at: DateTime,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Submission {
    pub skill_source: String,
    pub branch: String,
    pub commit_sha: String,
    pub submitted_at: DateTime,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Adoption {
    pub skill_id: String,
    pub skill_version: i32,
    pub observed_at: DateTime,
    /// What the latest evaluation of all its cases found, with nothing changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub benefit: Option<Benefit>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = SkillBenefit)]
pub struct Benefit {
    pub evaluation: String,
    /// False flags a Skill that the Agent does as well without.
    pub beats_baseline: bool,
    pub passed_with_skill: usize,
    pub passed_without: usize,
    pub checked_at: DateTime,
}

/// All that a worker needs to push the prepared commit, and no other.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Push {
    pub repository: Repository,
    /// The Skill's folder in the repository.
    pub folder: String,
    /// The commit's objects, in base64.
    pub pack: String,
    pub failures: u32,
}

/// `found` is the digest of the Skill's folder on the branch now.
pub fn check_base(folder: &str, expected: Option<&String>, found: Option<&String>) -> Result<()> {
    let what = match (expected, found) {
        _ if expected == found => return Ok(()),
        (None, _) => "was added",
        (_, None) => "was removed",
        _ => "has changed",
    };
    Err(Error::state_conflict(format!(
        "The Skill at `{folder}` {what} on the base branch since this proposal was verified. Nothing was pushed. \
         Sync the source and verify again, so that the proposal is measured against it."
    )))
}

impl ProposalRecord {
    /// The same for each attempt, so that two can never make two branches.
    pub fn branch(&self) -> Result<String> {
        let (name, id) = (self.skill()?.name.replace('.', "-"), &self.proposal.id);
        Ok(format!("countersign/{name}-{}", &id[id.len() - 12..]))
    }

    pub fn commit_message(&self) -> Result<String> {
        let (skill, proposal) = (self.skill()?, &self.proposal);
        let result = proposal.verifications.last().and_then(|verification| verification.result.as_ref());
        let measured = result.map_or("", |result| &result.explanation);
        let caution =
            if self.sources_tainted { " Its source Sessions had read untrusted content." } else { "" };
        Ok(format!(
            "Propose the {} Skill\n\nWritten by a model.{caution} {measured}\n\nSkill-Proposal: {}\n",
            skill.name, proposal.id
        ))
    }

    pub fn start_submission(&mut self, attempt: SubmissionAttempt, push: Push, now: DateTime) {
        self.enter(
            ProposalStatus::Submitting,
            Some(&attempt.acted_as),
            &format!("Prepared the commit {}.", attempt.prepared_commit_sha),
            now,
        );
        (self.proposal.submission_attempt, self.push) = (Some(attempt), Some(push));
    }

    pub fn complete_submission(&mut self, now: DateTime) {
        let Some(SubmissionAttempt { skill_source, branch, prepared_commit_sha, .. }) =
            self.proposal.submission_attempt.clone()
        else {
            return;
        };
        self.enter(ProposalStatus::Submitted, None, &format!("Pushed the branch `{branch}`."), now);
        self.proposal.submission =
            Some(Submission { skill_source, branch, commit_sha: prepared_commit_sha, submitted_at: now });
        self.push = None;
    }

    /// Goes back to `verified`, so that it can be submitted again.
    pub fn withdraw_submission(&mut self, why: &str, now: DateTime) {
        (self.proposal.submission_attempt, self.push) = (None, None);
        self.enter(ProposalStatus::Verified, None, &format!("The submission did not go through. {why}"), now);
    }

    /// Returns whether the source that it was submitted to now has its content on the main branch.
    pub fn observe(&mut self, source: &SkillSource, now: DateTime) -> bool {
        let proposal = &self.proposal;
        let submitted_here =
            proposal.submission.as_ref().is_some_and(|submission| submission.skill_source == source.id);
        let mut on_branch = source.last_sync.iter().flat_map(|sync| &sync.skills);
        let same = on_branch.find(|found| {
            proposal.skill.as_ref().is_some_and(|skill| skill.content_sha256 == found.content_sha256)
        });
        let Some(found) = same.filter(|_| submitted_here && proposal.adoption.is_none()) else {
            return false;
        };
        self.proposal.adoption = Some(Adoption {
            skill_id: found.id.clone(),
            skill_version: found.version,
            observed_at: now,
            benefit: None,
        });
        self.enter(
            ProposalStatus::Submitted,
            None,
            &format!("Adopted as version {} in `{}`.", found.version, source.source),
            now,
        );
        true
    }
}
