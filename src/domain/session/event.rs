//! A Session's events: its audit trail, and what clients follow.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::artifact::Artifact;
use super::call::action_call::CallStatus;
use super::call::approval::{ApprovalStatus, Decision};
use super::call::settlement::Settlement;
use super::card::{CardStatus, Phase};
use super::failure::Failure;
use super::run::{RunStatus, Wake};
use super::schedule::ScheduleStatus;
use crate::domain::DateTime;
use crate::domain::access::identity::Principal;
use crate::domain::common::usage::Usage;
use crate::domain::deployment::profile::Provider;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Event {
    /// Counts from 1 in each Session, without gaps.
    pub seq: i64,
    pub run: Option<String>,
    pub created_at: DateTime,
    #[serde(flatten)]
    pub data: EventData,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MessageRole {
    User,
    Assistant,
}

/// New types may be added. Skip those you do not know.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", content = "data")]
pub enum EventData {
    #[serde(rename = "session.opened")]
    SessionOpened {
        #[schema(value_type = String)]
        owner: Principal,
        via: Option<String>,
    },
    #[serde(rename = "session.tainted")]
    SessionTainted { action_call: String },
    #[serde(rename = "session.summarised")]
    SessionSummarised { summary: String, usage: Usage },
    #[serde(rename = "message.created")]
    MessageCreated {
        role: MessageRole,
        text: String,
        interim: bool,
        thread: Option<String>,
        #[serde(default)]
        artifacts: Vec<Artifact>,
    },
    #[serde(rename = "run.queued")]
    RunQueued {
        #[schema(value_type = String)]
        requester: Principal,
        via: Option<String>,
    },
    #[serde(rename = "run.started")]
    RunStarted {
        /// 0 if the deployment has no Agent.
        agent_version: i32,
    },
    #[serde(rename = "run.waiting")]
    RunWaiting { wake: Wake },
    #[serde(rename = "run.resumed")]
    RunResumed {},
    #[serde(rename = "run.cancel_requested")]
    RunCancelRequested {
        #[schema(value_type = String)]
        principal: Principal,
        via: Option<String>,
    },
    #[serde(rename = "run.completed")]
    RunCompleted { usage: Usage },
    #[serde(rename = "run.failed")]
    RunFailed { error: Failure },
    #[serde(rename = "run.canceled")]
    RunCanceled {},
    /// The outside agent that made a gateway call has been given its result.
    #[serde(rename = "run.collected")]
    RunCollected {},
    #[serde(rename = "turn.completed")]
    TurnCompleted { turn: u32, provider: Provider, model: String, usage: Usage },
    #[serde(rename = "turn.closed")]
    TurnClosed { turn: u32 },
    #[serde(rename = "turn.failed")]
    TurnFailed { model: String, message: String, retry_at: Option<DateTime> },
    /// The model's reply is not valid against the `output_schema`.
    #[serde(rename = "reply.rejected")]
    ReplyRejected { message: String },
    #[serde(rename = "action_call.proposed")]
    CallProposed {
        action_call: String,
        binding: String,
        action: String,
        #[schema(value_type = Object)]
        arguments: Value,
    },
    #[serde(rename = "action_call.started")]
    CallStarted { action_call: String, attempt: u32 },
    #[serde(rename = "action_call.requeued")]
    CallRequeued { action_call: String, reason: String },
    #[serde(rename = "action_call.ended")]
    CallEnded { action_call: String, status: CallStatus, error: Option<Failure> },
    #[serde(rename = "action_call.settled")]
    CallSettled { action_call: String, settlement: Settlement },
    #[serde(rename = "action_call.compensation")]
    CallCompensation { action_call: String, status: CallStatus, error: Option<Failure> },
    #[serde(rename = "approval.requested")]
    ApprovalRequested { approval: String, action_call: String, reason: String },
    #[serde(rename = "approval.decided")]
    ApprovalDecided { approval: String, decision: Decision },
    #[serde(rename = "approval.closed")]
    ApprovalClosed { approval: String, status: ApprovalStatus },
    #[serde(rename = "approval.reminded")]
    ApprovalReminded { approval: String },
    #[serde(rename = "approval.escalated")]
    ApprovalEscalated { approval: String, approvers: Vec<String> },
    /// An approval of one of the conversation's children or tasks.
    #[serde(rename = "approval.relayed")]
    ApprovalRelayed { approval: String, status: ApprovalStatus },
    #[serde(rename = "action_call.parked")]
    CallParked { action_call: String, wake: Wake },
    #[serde(rename = "child.reported")]
    ChildReported { child_run: String, status: RunStatus },
    #[serde(rename = "task.started")]
    TaskStarted { task: String, work_run: String },
    #[serde(rename = "task.ended")]
    TaskEnded { work_run: String, status: RunStatus },
    #[serde(rename = "schedule.changed")]
    ScheduleChanged { schedule: String, status: ScheduleStatus, next_at: Option<DateTime> },
    #[serde(rename = "credential_request.changed")]
    CredentialRequestChanged { credential_request: String, status: CardStatus },
    #[serde(rename = "setup_request.changed")]
    SetupRequestChanged { setup_request: String, status: CardStatus, phase: Phase },
}

impl EventData {
    pub fn approval(&self) -> Option<&String> {
        match self {
            Self::ApprovalRequested { approval, .. }
            | Self::ApprovalDecided { approval, .. }
            | Self::ApprovalReminded { approval }
            | Self::ApprovalEscalated { approval, .. }
            | Self::ApprovalRelayed { approval, .. }
            | Self::ApprovalClosed { approval, .. } => Some(approval),
            _ => None,
        }
    }

    pub fn card(&self) -> Option<&String> {
        match self {
            Self::CredentialRequestChanged { credential_request: id, .. }
            | Self::SetupRequestChanged { setup_request: id, .. } => Some(id),
            _ => None,
        }
    }
}

/// What an end user should see of a Session.
#[derive(Debug, Serialize, ToSchema)]
pub struct Message {
    pub seq: i64,
    pub run: Option<String>,
    pub role: MessageRole,
    pub text: String,
    /// True for text that the model wrote on its way to the reply.
    pub interim: bool,
    pub thread: Option<String>,
    /// The files that go with it.
    pub artifacts: Vec<Artifact>,
    pub created_at: DateTime,
}

impl Event {
    pub fn into_message(self) -> Option<Message> {
        let EventData::MessageCreated { role, text, interim, thread, artifacts } = self.data else {
            return None;
        };
        Some(Message {
            seq: self.seq,
            run: self.run,
            role,
            text,
            interim,
            thread,
            artifacts,
            created_at: self.created_at,
        })
    }
}
