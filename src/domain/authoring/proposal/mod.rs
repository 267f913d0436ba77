//! Skill proposals: a model-authored Skill on its way to the catalog.

pub mod authoring;
pub mod session_log;
pub mod submission;
pub mod verification;

use authoring::Rejected;
use serde::{Deserialize, Serialize};
use submission::{Adoption, Push, Submission, SubmissionAttempt};
use utoipa::ToSchema;
use verification::{Plan, Trial, Verification};

use crate::domain::DateTime;
use crate::domain::access::identity::Principal;
use crate::domain::common::error::{Error, Result, check_version};
use crate::domain::common::names::listed;
use crate::domain::common::usage::Usage;
use crate::domain::common::{json, limits};
use crate::domain::session::route::Route;

/// The evidence journey that an adoption completes.
pub const JOURNEY: &str = "skill-delivery";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProposalStatus {
    Authoring,
    Drafted,
    AuthoringFailed,
    Verifying,
    Verified,
    VerificationFailed,
    Submitting,
    Submitted,
    Discarded,
}

impl ProposalStatus {
    /// Whether a job has the proposal. Only that job changes it until it is done.
    pub fn is_working(self) -> bool {
        matches!(self, Self::Authoring | Self::Verifying | Self::Submitting)
    }

    /// The statuses that a request can take it to `self` from.
    fn requested_from(self) -> &'static [Self] {
        match self {
            Self::Verifying | Self::Discarded => &[Self::Drafted, Self::Verified, Self::VerificationFailed],
            Self::Submitting => &[Self::Verified],
            _ => &[],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AuthoringError {
    InputSessionUnavailable,
    InputSessionsTooLarge,
    AuthoringFailed,
    Internal,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = SkillProposal)]
pub struct Proposal {
    #[schema(pattern = "^skp_[0-9a-f]{32}$")]
    pub id: String,
    pub status: ProposalStatus,
    #[schema(min_items = 1, max_items = 8, pattern = "^sess_[0-9a-f]{32}$")]
    pub source_session_ids: Vec<String>,
    #[schema(pattern = "^agent_[0-9a-f]{32}$")]
    pub agent: String,
    pub model_routing_profile_key: String,
    #[schema(required)]
    pub instructions: Option<String>,
    #[schema(required)]
    pub skill: Option<ProposedSkill>,
    #[schema(required)]
    pub verification_material: Option<Task>,
    #[schema(max_items = 8)]
    pub verifications: Vec<Verification>,
    #[schema(required)]
    pub submission: Option<Submission>,
    #[schema(required)]
    pub adoption: Option<Adoption>,
    #[schema(required)]
    pub error: Option<AuthoringError>,
    /// What authoring used. Each verification has its own `cost_tokens`.
    pub usage: Usage,
    pub created_at: DateTime,
    pub updated_at: DateTime,
    #[schema(minimum = 1)]
    pub version: i32,
    pub submission_attempt: Option<SubmissionAttempt>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SkillKind {
    Instructional,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ProposedSkill {
    pub name: String,
    pub description: String,
    pub kind: SkillKind,
    /// The text of `SKILL.md`.
    pub entry: String,
    pub content_sha256: String,
}

/// A message to send the Agent, and what a good handling of it looks like.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = VerificationTask)]
pub struct Task {
    pub task: String,
    pub rubric: String,
}

/// One change of status, and why.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = SkillProposalNote)]
pub struct Note {
    pub status: ProposalStatus,
    /// Null for the work of a job.
    #[schema(value_type = Option<String>)]
    pub principal: Option<Principal>,
    pub message: String,
    pub created_at: DateTime,
}

/// A proposal as it is stored, with what its jobs need to carry on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ProposalRecord {
    pub proposal: Proposal,
    pub author: Principal,
    /// That of the first source Session. Authoring is charged to it, and trials default to it.
    pub deployment: String,
    pub skill_name: Option<String>,
    pub sources_tainted: bool,
    pub notes: Vec<Note>,
    /// Counts every save, so that a job's step applies only to the record that it read.
    pub step: i64,
    pub route: Route,
    pub rejected: Option<Rejected>,
    /// The latest verification's terms.
    pub plan: Option<Plan>,
    /// Those of every verification.
    pub trials: Vec<Trial>,
    /// Of each verification's tasks, to tell which attempts ran the same ones.
    pub task_digests: Vec<String>,
    pub push: Option<Push>,
}

impl ProposalRecord {
    /// Checks that a request may take the proposal to `status`.
    pub fn check_request(&self, status: ProposalStatus, expected_version: Option<i32>) -> Result<()> {
        check_version(self.proposal.version, expected_version)?;
        if status.requested_from().contains(&self.proposal.status) {
            return Ok(());
        }
        Err(Error::state_conflict(format!(
            "The proposal is `{}`. This needs it to be {}.",
            json::word(&self.proposal.status),
            listed(status.requested_from().iter().map(json::word)).replace(", ", " or ")
        )))
    }

    pub fn enter(
        &mut self,
        status: ProposalStatus,
        principal: Option<&Principal>,
        message: &str,
        now: DateTime,
    ) {
        self.proposal.status = status;
        self.route = Route::default();
        if self.notes.len() >= limits::PAGE_SIZE as usize {
            self.notes.remove(0);
        }
        let message = json::clip(message, limits::DESCRIPTION_BYTES).into();
        self.notes.push(Note { status, principal: principal.cloned(), message, created_at: now });
    }

    pub fn skill(&self) -> Result<&ProposedSkill> {
        self.proposal
            .skill
            .as_ref()
            .ok_or_else(|| Error::state_conflict("The proposal has not been drafted, so it has no Skill."))
    }

    /// Ends the work in progress without its result.
    pub fn give_up(&mut self, cause: &str, now: DateTime) {
        match self.proposal.status {
            ProposalStatus::Authoring => self.fail_authoring(AuthoringError::Internal, cause, now),
            ProposalStatus::Verifying => self.break_off_verification(cause, now),
            ProposalStatus::Submitting => self.withdraw_submission(cause, now),
            _ => {}
        }
    }
}
