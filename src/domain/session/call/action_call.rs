//! Action calls: the durable record of each invocation.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::claim::ClaimRecord;
use super::settlement::{AfterRestore, Reconciliation, Settlement};
use crate::domain::DateTime;
use crate::domain::access::identity::Principal;
use crate::domain::catalog::http_action::HttpRequest;
use crate::domain::catalog::manifest::{Effect, Idempotency};
use crate::domain::catalog::skill::SkillRef;
use crate::domain::common::{fields, json};
use crate::domain::deployment::checks::{Ask, Checks, Proposed};
use crate::domain::deployment::setup::Setup;
use crate::domain::policy::counter::{self, Counted, Entry};
use crate::domain::policy::policy::PolicyDecision;
use crate::domain::session::artifact::Artifact;
use crate::domain::session::failure::{Failure, FailureCode};
use crate::domain::session::run::{Executor, Wake, WakeCondition};
use crate::domain::session::work::{Child, Intent};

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
    #[schema(value_type = String)]
    pub principal: Principal,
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
    /// Covers the arguments and the action, and the Skill's and the binding's versions as it was admitted.
    pub digest: Option<String>,
    pub request: Option<HttpRequest>,
    /// The Runners that execute it, if any do.
    pub pool: Option<String>,
    /// Who claims it, if it has a `pool`.
    #[serde(default)]
    pub executor: Executor,
    /// The Skill whose files its Runner is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scripts: Option<SkillRef>,
    /// Each time that a Runner took it, oldest first.
    #[serde(default)]
    pub claims: Vec<ClaimRecord>,
    /// What policy said. Null if the proposal did not get that far.
    pub policy_decision: Option<PolicyDecision>,
    /// What it adds to the policy's counters, unless it definitely did not happen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counted: Vec<Counted>,
    /// Set if it was let through by a deployment that only observes.
    pub observed: Option<Observed>,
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
    /// For an undo with `for_each`: how many items are left after this one.
    #[serde(default, skip_serializing_if = "json::is_default")]
    pub items_left: u32,
    /// How many of its items an undo with `for_each` has taken back.
    #[serde(default, skip_serializing_if = "json::is_default")]
    pub items_undone: u32,
    /// The call whose evidence this read repeats. The model is not told of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verifies: Option<String>,
    /// The latest reads that repeated its evidence since it was approved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verified_by: Vec<String>,
    /// True if it was never sent, and only said to have succeeded, in a trial.
    pub simulated: bool,
    /// How many times it was handed to a worker to send.
    pub attempts: u32,
    /// A worker that has not sent the call by this time never will.
    pub send_by: Option<DateTime>,
    /// Until this time, only the worker that sent the call may record its outcome.
    pub settle_after: Option<DateTime>,
    /// When it was first handed to a worker or a Runner.
    pub sent_at: Option<DateTime>,
    /// Set once a person, or its action's `reconcile`, has found out what became of it.
    pub settlement: Option<Settlement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reconciliation: Option<Reconciliation>,
    /// The call that this read is to find out about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reconciles: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_restore: Option<AfterRestore>,
    #[serde(default)]
    pub output: Value,
    /// The images in its result, which a model is shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Artifact>,
    /// Something to know about a successful call's output, such as that it was cut.
    pub warning: Option<String>,
    pub error: Option<Failure>,
    pub created_at: DateTime,
    pub updated_at: DateTime,
}

/// What would have become of a call, had policy been enforced.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Observed {
    pub decision: PolicyDecision,
    pub reason: String,
}

impl ActionCall {
    pub fn may_have_changed_the_world(&self) -> bool {
        self.is_in_doubt() || self.changes_the_world() && self.status == CallStatus::Succeeded
    }

    /// Whether it failed in a way that leaves open if it took effect. MCP servers report even a
    /// timeout of their own upstream as a tool's error.
    pub fn is_in_doubt(&self) -> bool {
        self.changes_the_world()
            && matches!(self.code(), Some(FailureCode::OutcomeUnknown | FailureCode::ToolError))
    }

    pub fn is_unsettled(&self) -> bool {
        self.code() == Some(FailureCode::OutcomeUnknown) && self.status == CallStatus::Failed
    }

    /// The same for identical requests, in any Session and under any binding.
    pub fn request_digest(&self) -> String {
        json::digest(&(self.skill.as_ref().map(|skill| &skill.id), &self.action, &self.arguments))
    }

    pub fn changes_the_world(&self) -> bool {
        self.effect.is_some_and(Effect::changes_the_world)
    }

    /// Whether a worker or a Runner may be sending it at this moment.
    pub fn is_in_flight(&self) -> bool {
        self.status == CallStatus::Running && self.waits_for.is_none()
    }

    /// Whether it waits for a Runner to claim it.
    pub fn is_offered(&self) -> bool {
        self.waits_for.as_ref().is_some_and(|wake| wake.condition == WakeCondition::Runner)
    }

    /// The claim under which a Runner may be executing it at this moment.
    pub fn claim(&self) -> Option<&ClaimRecord> {
        self.claims.last().filter(|_| self.is_in_flight())
    }

    /// Whether the model proposed it in that Turn.
    pub fn is_of_turn(&self, turn: u32) -> bool {
        self.turn == turn && self.verifies.is_none()
    }

    pub fn has_ended(&self) -> bool {
        !self.status.is_unsent() && self.status != CallStatus::Running
    }

    /// The name of the credential that it is sent with.
    pub fn credential(&self) -> Option<&String> {
        Some(&self.request.as_ref()?.auth.as_ref()?.credential)
    }

    /// Whether policy and limits count it: all do but those that were ended before they could be sent.
    /// The SQL function `call_counts` says the same.
    pub fn counts(&self) -> bool {
        !matches!(self.status, CallStatus::Denied | CallStatus::Canceled)
    }

    /// What it takes up of counters as it stands. Its windows open once it is sent.
    pub fn counter_entries(&self) -> Vec<Entry> {
        let is_released = !self.counts() || self.status == CallStatus::Failed && !self.is_in_doubt();
        let opened = self.sent_at.or(self.has_ended().then_some(self.created_at));
        let entries = self.counted.iter().filter(|_| !is_released).map(|own| Entry {
            key: own.key.clone(),
            amount: counter::decimal(&own.amount).unwrap_or_default(),
            expires_at: opened
                .zip(own.window_seconds)
                .map(|(at, window)| at + chrono::Duration::seconds(window.into())),
        });
        entries.collect()
    }

    /// For one that is known not to have left. A counter's window must not run while it waits.
    pub fn take_back_attempt(&mut self) {
        (self.attempts, self.settle_after) = (self.attempts - 1, None);
        self.sent_at.take_if(|_| self.attempts == 0);
    }

    pub fn proposed(&self) -> Proposed<'_> {
        Proposed { id: &self.id, action: &self.action, arguments: &self.arguments }
    }

    /// Those of the Skill that it was admitted for, whether or not that is still bound.
    pub fn checks(&self, setup: &Setup) -> &'static Checks {
        self.skill.as_ref().map_or(&Checks::NONE, setup.checks_of)
    }

    pub fn ask(&self, setup: &Setup) -> Option<Ask> {
        self.checks(setup).ask(&self.action)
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

/// One sending of a call, and what came of it.
#[derive(Debug, Clone)]
pub struct Report {
    pub call: String,
    /// Tells this attempt from any other. Its number would not, since an unsent one's is used again.
    pub send_by: Option<DateTime>,
    pub outcome: Outcome,
    /// Those of its result, already stored.
    pub images: Vec<Artifact>,
    /// Whether the action is marked `untrusted_output`.
    pub untrusted: bool,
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

    /// With only the action's `output_fields`, if it names any.
    pub fn keeping(mut self, paths: &[String]) -> Self {
        if let Self::Succeeded { output, warning } = &mut self {
            if output.is_string() && !paths.is_empty() {
                warning.get_or_insert_with(|| {
                    "The output is left out: it is text, and has no fields to keep.".into()
                });
            }
            fields::keep(output, paths);
        }
        self
    }
}
