//! Runs: the work for one reply or task.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::artifact::Artifact;
use super::call::claim::Claim;
use super::call::settlement::Inquiry;
use super::failure::Failure;
use super::failure_bounds::FailureBounds;
use super::route::Route;
use super::work::{Origin, Spend};
use crate::domain::DateTime;
use crate::domain::access::identity::Principal;
use crate::domain::catalog::arguments::compile_schema;
use crate::domain::common::error::{Result, require};
use crate::domain::common::json::{self, is_default};
use crate::domain::common::limits;
use crate::domain::common::names::{
    Metadata, check_count, check_label, check_metadata, check_name_pattern, check_size, check_text,
};
use crate::domain::common::usage::Usage;
use crate::domain::deployment::setup::Setup;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Queued,
    Running,
    Waiting,
    Completed,
    Failed,
    Canceled,
}

impl RunStatus {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Canceled)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunKind {
    /// Driven by a model's Turns.
    Reply,
    /// Given its calls, with no model.
    Direct,
}

/// Who executes the calls of `runner` actions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Executor {
    /// It hands them to their pool.
    #[default]
    Countersign,
    /// Only the principal that started the Run can claim them.
    Caller,
}

/// In the order in which a Run shows them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WakeCondition {
    Approval,
    CredentialRequest,
    Children,
    /// Its calls are on a binding that is draining for an upgrade.
    BindingUpgrade,
    /// Its calls are ready, and no Runner has claimed them yet.
    Runner,
    Timer,
}

/// What a waiting Run waits for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Wake {
    pub condition: WakeCondition,
    /// By condition: approvals, credential requests, child Runs, or the waiting calls.
    pub ids: Vec<String>,
    /// When a timer ends, or the wait for a credential or a Runner does.
    pub until: Option<DateTime>,
    /// On a Run as it is read: says so if no Runner serves its calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub id: String,
    pub kind: RunKind,
    pub session: String,
    pub deployment: String,
    pub status: RunStatus,
    pub wake: Option<Wake>,
    /// The Run of the same Session that this one is queued behind.
    pub blocked_by: Option<String>,
    pub input: String,
    /// The uploads that came with the message.
    #[serde(default)]
    pub attachments: Vec<Artifact>,
    pub reply: Option<String>,
    /// Once a Run with an `output_schema` has completed: its reply as JSON, which is valid against that.
    #[serde(default, deserialize_with = "json::even_null", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Value, required = false)]
    pub output: Option<Value>,
    /// The latest text that the model wrote along with its calls.
    pub interim_reply: Option<String>,
    /// The files that it and its children made.
    #[serde(default)]
    pub artifacts: Vec<Artifact>,
    pub error: Option<Failure>,
    /// Only in lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub troubles: Option<Troubles>,
    /// Includes that of children that have reported.
    pub usage: Usage,
    pub turns: u32,
    #[schema(value_type = String)]
    pub requester: Principal,
    /// The key that acted for the requester, if one did.
    pub via: Option<String>,
    pub thread: Option<String>,
    /// An outside agent's own name for the conversation.
    pub conversation: Option<String>,
    #[serde(default)]
    pub executor: Executor,
    /// Only in the answer to the request that started it with `?claim`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    #[serde(default)]
    pub origin: Origin,
    /// The Run that forked or delegated this one, and waits for it.
    pub parent: Option<String>,
    /// The first of its ancestors: a reply, or a task's Run.
    pub root: String,
    /// The ledger row, on a task's Run.
    pub task: Option<String>,
    pub simulated: bool,
    /// True from a cancel on. The Run ends once a call in flight has recorded its outcome.
    pub cancel_requested: bool,
    /// Set on a Run that undoes another.
    pub compensation: Option<CompensationReport>,
    #[schema(value_type = BTreeMap<String, String>)]
    pub metadata: Metadata,
    pub created_at: DateTime,
    pub updated_at: DateTime,
    pub ended_at: Option<DateTime>,
    pub version: i32,
}

/// How many of a Run's calls did not succeed. It may be `completed` all the same.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = RunTroubles)]
pub struct Troubles {
    /// Their outcome is unknown, and they are not settled. This alone counts its children's too.
    pub unknown: u32,
    pub failed: u32,
    /// Denied, rejected, expired or canceled, and so never sent.
    pub refused: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CompensationReport {
    /// The Run being undone.
    pub run: String,
    /// Its calls that are now `compensated`.
    pub undone: Vec<String>,
    pub not_undone: Vec<NotUndone>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct NotUndone {
    pub action_call: String,
    pub action: String,
    pub error: Failure,
}

/// A Run as it is stored.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunRecord {
    pub run: Run,
    pub progress: Progress,
}

impl RunRecord {
    /// What its reply must be valid against. A fork or a task answers its own Agent, which needs no schema.
    pub fn output_schema<'a>(&'a self, offered: &'a Setup) -> Option<&'a Value> {
        let is_the_agents =
            self.run.kind == RunKind::Reply && matches!(self.run.origin, Origin::Request | Origin::Delegate);
        self.progress.output_schema.as_ref().or(offered.output_schema.as_ref().filter(|_| is_the_agents))
    }
}

/// What the engine needs to carry a Run on.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// Its place in the Session's queue.
    pub position: i64,
    /// The deployment revision at its start, which fixes its prompt and tools.
    pub revision: Option<String>,
    /// Whether the last Turn's calls still lack their results in the transcript.
    #[serde(skip_serializing_if = "is_default")]
    pub results_due: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub failures: FailureBounds,
    #[serde(skip_serializing_if = "is_default")]
    pub route: Route,
    pub working_milliseconds: u64,
    /// In bytes, where a provider has shown its context to be smaller than the profile says.
    #[serde(skip_serializing_if = "is_default")]
    pub capacity: Option<usize>,
    /// The `seq` of the message that it answers.
    pub message: i64,
    /// How many parents are above it.
    #[serde(skip_serializing_if = "is_default")]
    pub depth: u32,
    /// A child's part of its parent's limits.
    #[serde(skip_serializing_if = "is_default")]
    pub share: Option<Spend>,
    /// What each child holds of its limits, by Run: its share, and once it has reported, what it spent.
    #[serde(skip_serializing_if = "is_default")]
    pub lent: BTreeMap<String, Spend>,
    /// Once it has ended: what it and its children spent, and how many changes they made outside.
    #[serde(skip_serializing_if = "is_default")]
    pub spent: Spend,
    #[serde(skip_serializing_if = "is_default")]
    pub changes: u32,
    /// Set once a setup card is open, after which the model may only reply.
    #[serde(skip_serializing_if = "is_default")]
    pub awaits_setup: bool,
    /// A direct Run's call, until it is proposed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub given: Option<GivenCall>,
    /// Those that follow it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_given: Vec<GivenCall>,
    /// Set on a Run that reconciles another's call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inquiry: Option<Box<Inquiry>>,
    /// The database's last restore, as of when it began. After another, it may have gone further in the lost history.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restored_at: Option<DateTime>,
    /// Whether the `input` is what an outside agent wrote.
    #[serde(skip_serializing_if = "is_default")]
    pub has_agent_input: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub shows_attachments: bool,
    /// Whether its attachments are to taint the Session once it starts.
    #[serde(skip_serializing_if = "is_default")]
    pub taints: bool,
    /// The request's own, which replaces the Agent's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Value>,
    /// How many of its replies were not valid against the schema.
    #[serde(skip_serializing_if = "is_default")]
    pub rejected_replies: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GivenCall {
    pub binding: String,
    pub action: String,
    #[serde(default = "json::empty_object")]
    #[schema(value_type = Object)]
    pub arguments: Value,
}

/// What a message does when its Session is still answering another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum IfBusy {
    #[default]
    Queue,
    Reject,
    /// Cancels a Run that is waiting. Behind a Run that is working, the message queues.
    CancelWaiting,
}

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"deployment": "support-prod", "input": "Refund order 7"})))]
pub struct NewRun {
    /// The message. With `calls` it is optional: the agent's own words, for a reviewer.
    #[serde(default)]
    pub input: String,
    /// Opens a new Session with this deployment, by id or name.
    pub deployment: Option<String>,
    /// Continues this Session.
    pub session: Option<String>,
    /// A label of the caller's. Replies, tasks and cards that come of this message carry it.
    pub thread: Option<String>,
    /// With `deployment`: facts for policy and fixed arguments, fixed for the Session's life.
    #[schema(value_type = Option<Object>)]
    pub context: Option<Value>,
    /// Put on the Run, and on the Session if this opens one.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, String>)]
    pub metadata: Metadata,
    #[serde(default)]
    pub if_busy: IfBusy,
    /// Ids of the caller's uploads. The model is shown images, PDFs and texts, and can pass any file to actions.
    #[serde(default)]
    pub attachments: Vec<String>,
    /// Says that nobody untrusted wrote them. Otherwise they taint the Session.
    #[serde(default)]
    pub trusted_attachments: bool,
    /// With false, the model is only told of them. The default is true.
    pub show_attachments: Option<bool>,
    /// A JSON Schema for the reply, in place of the Agent's. The completed Run then has `output`.
    #[schema(value_type = Option<Object>)]
    pub output_schema: Option<Value>,
    /// An outside agent's calls, in place of a message. They need `deployment` and an `Idempotency-Key`.
    pub calls: Option<Vec<GivenCall>>,
    /// With `calls`: your name for the conversation, which picks its Session. Left out, the Run has one of its own.
    pub conversation: Option<String>,
    /// With `calls`.
    #[serde(default)]
    pub executor: Executor,
    /// With `calls`: says that the agent has read untrusted content, which taints the conversation.
    #[serde(default)]
    pub tainted: bool,
}

impl NewRun {
    pub fn check(&self) -> Result<()> {
        check_metadata(&self.metadata)?;
        self.thread.iter().try_for_each(|thread| check_text("thread", thread, limits::SHORT_TEXT_BYTES))?;
        check_count("attachments", self.attachments.len(), limits::ATTACHMENTS)?;
        let Some(calls) = &self.calls else {
            require!(
                self.conversation.is_none() && self.executor == Executor::default() && !self.tainted,
                "`conversation`, `executor` and `tainted` go only with `calls`."
            );
            self.output_schema
                .iter()
                .try_for_each(|schema| compile_schema("output_schema", schema).map(drop))?;
            return match self.attachments.is_empty() {
                true => check_text("input", &self.input, limits::INPUT_BYTES),
                false => check_size("input", self.input.len(), limits::INPUT_BYTES),
            };
        };
        require!(
            self.output_schema.is_none(),
            "`output_schema` is for a model's reply, and `calls` get none."
        );
        require!(
            self.deployment.is_some() && self.session.is_none(),
            "`calls` needs `deployment`, and takes `conversation` in place of `session`."
        );
        require!(
            self.if_busy == IfBusy::default(),
            "`if_busy` is for messages. Runs of `calls` go side by side."
        );
        require!(!calls.is_empty(), "`calls` must have at least one call.");
        check_count("calls", calls.len(), limits::CALLS_PER_TURN)?;
        check_size("input", self.input.len(), limits::AGENT_INPUT_BYTES)?;
        self.conversation.iter().try_for_each(|name| check_label("conversation", name))?;
        calls.iter().enumerate().try_for_each(|(at, call)| {
            check_name_pattern(&format!("calls[{at}].binding"), &call.binding)?;
            check_label(&format!("calls[{at}].action"), &call.action)?;
            json::check_object(&format!("calls[{at}].arguments"), &call.arguments, limits::ARGUMENTS_BYTES)
        })
    }
}
