//! Approvals, and who may decide them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::error::{Error, Result, check_version, require};
use super::http_action::HttpRequest;
use super::manifest::Effect;
use super::names::{check_size, listed};
use super::policy::{MatchedRule, Ruling};
use super::skill::SkillRef;
use super::{DateTime, json, limits};

pub const STANDALONE_APPROVER: &str = "user:local";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalStatus {
    Pending,
    Approved,
    Rejected,
    ChangesRequested,
    Expired,
    Canceled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecisionKind {
    Approve,
    Reject,
    RequestChanges,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Decision {
    pub decision: DecisionKind,
    pub principal: String,
    /// The key that acted for the principal, if one did.
    pub via: Option<String>,
    pub reason: Option<String>,
    /// The arguments as this decision edited them, if it did.
    #[schema(value_type = Option<Object>)]
    pub arguments: Option<Value>,
    /// The digest of the call that was decided on.
    pub digest: String,
    /// True once a later edit has made this vote count for nothing.
    pub lapsed: bool,
    pub created_at: DateTime,
}

/// Why a call is held, and who can release it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ApprovalTerms {
    pub reason: String,
    /// Null if no rule matched.
    pub rule: Option<MatchedRule>,
    /// Empty means any approver.
    pub approvers: Vec<String>,
    pub quorum: u32,
    pub exclude_requester: bool,
    pub expires_at: DateTime,
}

impl ApprovalTerms {
    pub fn new(ruling: &Ruling, now: DateTime) -> Self {
        let rule = ruling.rule.as_ref().map(|(_, rule)| rule);
        let seconds =
            rule.and_then(|rule| rule.expires_in_seconds).unwrap_or(limits::DEFAULT_APPROVAL_SECONDS);
        Self {
            reason: ruling.reason.clone(),
            rule: ruling.matched(),
            approvers: rule.map(|rule| rule.approvers.clone()).unwrap_or_default(),
            quorum: rule.and_then(|rule| rule.quorum).unwrap_or(1),
            exclude_requester: rule.is_some_and(|rule| rule.exclude_requester),
            expires_at: now + chrono::Duration::seconds(seconds.into()),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Approval {
    pub id: String,
    pub status: ApprovalStatus,
    pub action_call: String,
    pub run: String,
    pub session: String,
    pub deployment: String,
    pub requester: String,
    pub binding: String,
    pub action: String,
    pub skill: Option<SkillRef>,
    pub effect: Option<Effect>,
    /// Exactly what will be sent.
    #[schema(value_type = Object)]
    pub arguments: Value,
    /// What was held first, if a reviewer then edited it.
    #[schema(value_type = Option<Object>)]
    pub original_arguments: Option<Value>,
    pub digest: String,
    pub request: Option<HttpRequest>,
    #[serde(flatten)]
    pub terms: ApprovalTerms,
    /// The call that brought untrusted content into the Session, if one had.
    pub tainted_by: Option<String>,
    pub decisions: Vec<Decision>,
    pub created_at: DateTime,
    pub updated_at: DateTime,
    pub version: i32,
}

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"decision": "approve"})))]
pub struct NewDecision {
    pub decision: DecisionKind,
    /// Shown to the model with a rejection or a request for changes.
    pub reason: Option<String>,
    /// With `approve`: the whole arguments to send instead. They pass admission again.
    #[schema(value_type = Option<Object>)]
    pub arguments: Option<Value>,
    /// The digest that the reviewer saw. Required once the arguments have been edited.
    pub digest: Option<String>,
    pub expected_version: Option<i32>,
}

impl NewDecision {
    pub fn check(&self) -> Result<()> {
        check_size("reason", self.reason.as_ref().map_or(0, String::len), limits::DESCRIPTION_BYTES)?;
        if let Some(arguments) = &self.arguments {
            require!(
                self.decision == DecisionKind::Approve,
                "`arguments` goes only with the decision `approve`."
            );
            json::check_object("arguments", arguments, limits::ARGUMENTS_BYTES)?;
        }
        Ok(())
    }
}

#[derive(Debug, Clone)]
pub struct Reviewer {
    /// Who is asking.
    pub principal: String,
    pub via: Option<String>,
    /// Whether the installation has the one approver, `user:local`.
    pub standalone: bool,
}

impl Reviewer {
    pub fn recorded_as(&self) -> &str {
        if self.standalone { STANDALONE_APPROVER } else { &self.principal }
    }
}

impl Approval {
    /// The decisions that count.
    pub fn votes(&self) -> impl DoubleEndedIterator<Item = &Decision> {
        self.decisions.iter().filter(|decision| !decision.lapsed)
    }

    /// What someone who comes too late is told.
    pub fn already_closed(&self) -> Error {
        let last = self.votes().next_back().map(|vote| vote.decision);
        let deciders =
            listed(self.votes().filter(|vote| Some(vote.decision) == last).map(|vote| &vote.principal));
        Error::state_conflict(match self.status {
            ApprovalStatus::Approved => format!("This approval was already approved by {deciders}."),
            ApprovalStatus::Rejected => format!("This approval was already rejected by {deciders}."),
            ApprovalStatus::ChangesRequested => {
                format!("This approval already has changes requested by {deciders}.")
            }
            ApprovalStatus::Canceled => "This approval was canceled along with its call.".into(),
            ApprovalStatus::Expired | ApprovalStatus::Pending => format!(
                "This approval expired at {}, and the call will not be sent. Ask the Agent again.",
                json::word(&self.terms.expires_at)
            ),
        })
    }

    /// Checks that the reviewer is deciding on what they saw.
    pub fn check_seen(&self, request: &NewDecision) -> Result<()> {
        check_version(self.version, request.expected_version)?;
        match &request.digest {
            Some(seen) if *seen != self.digest => Err(Error::version_conflict(
                "`digest` is not the approval's: its arguments have changed. Read it again.",
            )),
            None if self.original_arguments.is_some() => Err(Error::version_conflict(
                "A reviewer has edited the arguments. Read the approval again and send its `digest` with your decision.",
            )),
            _ => Ok(()),
        }
    }

    pub fn check_eligible(&self, reviewer: &Reviewer) -> Result<()> {
        let (terms, principal) = (&self.terms, &reviewer.principal);
        if !reviewer.standalone && !terms.approvers.is_empty() && !terms.approvers.contains(principal) {
            return Err(Error::forbidden(format!(
                "Only {} may decide this call, and you are `{principal}`.",
                listed(&terms.approvers)
            )));
        }
        if terms.exclude_requester && *principal == self.requester {
            return Err(Error::forbidden(format!(
                "`{principal}` started this Run, and policy wants someone else to decide."
            )));
        }
        Ok(())
    }
}
