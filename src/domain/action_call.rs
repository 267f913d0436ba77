//! Action calls: the durable record of each invocation.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::DateTime;
use super::failure::{Failure, FailureCode};
use super::http_action::HttpRequest;
use super::manifest::{Effect, Idempotency};
use super::policy::PolicyDecision;
use super::run::Wake;
use super::skill::SkillRef;
use super::work::{Child, Intent};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ActionCallStatus)]
pub enum CallStatus {
    Ready,
    WaitingForApproval,
    Denied,
    Running,
    Succeeded,
    Failed,
    Canceled,
    Compensating,
    Compensated,
}

impl CallStatus {
    pub fn is_unsent(self) -> bool {
        matches!(self, Self::Ready | Self::WaitingForApproval)
    }

    /// Whether the call was ended before it could be sent.
    pub fn was_refused(self) -> bool {
        matches!(self, Self::Denied | Self::Canceled)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ActionCall {
    pub id: String,
    pub run: String,
    pub session: String,
    pub deployment: String,
    /// Identifies the policy and bindings that admitted it.
    pub deployment_revision: String,
    /// The Run's requester.
    pub principal: String,
    /// The Turn that proposed it, from 1.
    pub turn: u32,
    pub status: CallStatus,
    pub binding: String,
    pub action: String,
    /// Null if the proposal named no granted action.
    pub skill: Option<SkillRef>,
    pub binding_version: Option<i32>,
    pub effect: Option<Effect>,
    pub idempotency: Idempotency,
    /// As admitted: with defaults and fixed arguments.
    #[schema(value_type = Object)]
    pub arguments: Value,
    /// What was admitted first, if a reviewer then edited it.
    #[schema(value_type = Option<Object>)]
    pub original_arguments: Option<Value>,
    /// What the model wrote, if that was not a JSON object.
    pub raw_arguments: Option<String>,
    /// Covers the arguments, the action, the Skill's version and the binding's version.
    pub digest: Option<String>,
    pub request: Option<HttpRequest>,
    /// What policy said. Null if the proposal did not get that far.
    pub policy_decision: Option<PolicyDecision>,
    /// Whether the Session was tainted when the call was proposed.
    pub tainted: bool,
    pub approval: Option<String>,
    /// Set while the call is parked on something other than an approval.
    pub waits_for: Option<Wake>,
    /// The Runs that it forked or delegated.
    #[serde(default)]
    pub children: Vec<Child>,
    /// The call that this one undoes.
    pub compensates: Option<String>,
    /// True if it was never sent, and only said to have succeeded, in a verification trial.
    pub simulated: bool,
    /// How many times it was handed to a worker to send.
    pub attempts: u32,
    /// A worker that has not sent the call by this time never will.
    pub send_by: Option<DateTime>,
    /// Until this time, only the worker that sent the call may record its outcome.
    pub settle_after: Option<DateTime>,
    #[serde(default)]
    pub output: Value,
    /// Something to know about a successful call's output, such as that it was cut.
    pub warning: Option<String>,
    pub error: Option<Failure>,
    pub created_at: DateTime,
    pub updated_at: DateTime,
}

impl ActionCall {
    pub fn may_have_changed_the_world(&self) -> bool {
        self.changes_the_world()
            && (self.status == CallStatus::Succeeded || self.code() == Some(FailureCode::OutcomeUnknown))
    }

    pub fn changes_the_world(&self) -> bool {
        self.effect.is_some_and(Effect::changes_the_world)
    }

    /// Whether a worker may be sending it at this moment.
    pub fn is_in_flight(&self) -> bool {
        self.status == CallStatus::Running && self.waits_for.is_none()
    }

    pub fn has_ended(&self) -> bool {
        !self.status.is_unsent() && self.status != CallStatus::Running
    }

    /// The name of the credential that it is sent with.
    pub fn credential(&self) -> Option<&String> {
        Some(&self.request.as_ref()?.auth.as_ref()?.credential)
    }

    pub fn is_built_in(&self, skill: &str, action: &str) -> bool {
        self.action == action && self.is_of(skill)
    }

    /// Whether it is a call of this built-in or bundled Skill.
    pub fn is_of(&self, skill: &str) -> bool {
        self.skill.as_ref().is_some_and(|own| own.is_built_in(skill))
    }

    pub fn code(&self) -> Option<FailureCode> {
        self.error.as_ref().map(|error| error.code)
    }

    /// Whether it counts against the Run's failure bounds.
    pub fn is_failure(&self) -> bool {
        self.status == CallStatus::Failed || self.code().is_some_and(FailureCode::is_rejected_proposal)
    }

    /// Object equality ignores key order, and admission has given numbers one spelling.
    pub fn is_same_request(&self, other: &Self) -> bool {
        (&self.binding, &self.action, &self.arguments) == (&other.binding, &other.action, &other.arguments)
    }

    /// Whether `other` is this request as it stood before a reviewer edited it.
    pub fn was_edited_from(&self, other: &Self) -> bool {
        (&self.binding, &self.action) == (&other.binding, &other.action)
            && self.original_arguments.as_ref() == Some(&other.arguments)
    }

    pub fn label(&self) -> String {
        format!("{}.{}", self.binding, self.action).trim_start_matches('.').to_owned()
    }
}

/// What a worker learned by sending a call.
#[derive(Debug, Clone)]
pub enum Outcome {
    Succeeded {
        output: Value,
        warning: Option<String>,
    },
    Failed(Failure),
    /// `send_by` passed first, so nothing left this process.
    NotSent,
    /// Nothing was sent, because this OAuth credential has no valid grant.
    NeedsGrant(String),
    Intent(Intent),
}

impl Outcome {
    pub fn done(output: impl Into<Value>) -> Self {
        Self::Succeeded { output: output.into(), warning: None }
    }
}
