//! Sessions: conversations with one deployment.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::action_call::ActionCall;
use super::error::Result;
use super::failure::FailureCode;
use super::gateway::Uncollected;
use super::json::is_default;
use super::names::{Metadata, check_metadata};
use super::schedule::Schedule;
use super::skill::Skill;
use super::team::Member;
use super::usage::Usage;
use super::{DateTime, json, limits};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Session {
    pub id: String,
    pub deployment: String,
    /// The principal who opened it.
    pub owner: String,
    /// The key that acted for the owner, if one did.
    pub via: Option<String>,
    /// For a child's or a task's Session: the one that started it.
    pub parent: Option<String>,
    /// For a child's or a task's Session: the one that a person opened.
    pub conversation: Option<String>,
    /// The Team member that works here, if it is not the lead.
    pub member: Option<Member>,
    /// True for the Session of a principal's calls through the MCP gateway. Its Runs go side by side.
    #[serde(default)]
    pub gateway: bool,
    /// Facts that the caller fixed when it opened the Session.
    #[schema(value_type = Object)]
    pub context: Value,
    #[schema(value_type = BTreeMap<String, String>)]
    pub metadata: Metadata,
    /// Whether the Session has read untrusted content. This never clears.
    pub tainted: bool,
    /// The action call that tainted it, or `gateway`.
    pub tainted_by: Option<String>,
    /// True for a verification trial: reads that policy allows are sent, and nothing else is.
    pub simulated: bool,
    pub usage: Usage,
    /// The `seq` of its latest event.
    pub last_seq: i64,
    pub created_at: DateTime,
    pub updated_at: DateTime,
}

/// A Session as it is stored.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SessionRecord {
    pub session: Session,
    /// How many entries the transcript has.
    pub transcript_length: i64,
    /// The first entry that no summary covers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub transcript_from: i64,
    /// Stands in for the entries before that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// Whether it has yet to catch up with the active Run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub summary_is_partial: bool,
    /// Actions whose outcome was once unknown here, with the call that was lost.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown_outcomes: Vec<UnknownOutcome>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub simulation: Option<Simulation>,
    /// Whether it has ever started a child or a task.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_offspring: bool,
    /// The Runs of its tasks that have yet to report.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub open_tasks: Vec<String>,
    /// The active ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub schedules: Vec<Schedule>,
    /// What happened between Runs, for the model to read with the next message.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Gateway calls whose result has yet to be handed over, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncollected: Vec<Uncollected>,
}

impl Session {
    /// The Session that a person opened: this one, or the one that it descends from.
    pub fn conversation(&self) -> &str {
        self.conversation.as_ref().unwrap_or(&self.id)
    }
}

impl SessionRecord {
    /// Whose logins and cards a call may use: the owner's, and only for the owner's own requests.
    pub fn vault_owner<'a>(&self, call: &'a ActionCall) -> Option<&'a str> {
        (call.principal == self.session.owner && !self.session.simulated).then_some(&call.principal)
    }

    /// Whether other Sessions share its conversation.
    pub fn has_kin(&self) -> bool {
        self.has_offspring || self.session.conversation.is_some()
    }

    pub fn remember(&mut self, lost: UnknownOutcome) {
        self.unknown_outcomes.retain(|known| (&known.skill, &known.action) != (&lost.skill, &lost.action));
        self.unknown_outcomes.push(lost);
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Simulation {
    /// Offered as if it were bound, in place of any instruction-only Skill with the same id.
    pub skill: Option<Skill>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct UnknownOutcome {
    pub skill: String,
    pub action: String,
    pub call: String,
}

impl UnknownOutcome {
    pub fn of(call: &ActionCall) -> Option<Self> {
        let skill = call.skill.as_ref().filter(|_| call.code() == Some(FailureCode::OutcomeUnknown))?;
        Some(Self { skill: skill.id.clone(), action: call.action.clone(), call: call.id.clone() })
    }
}

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"deployment": "support-prod", "context": {"customer_id": "42"}})))]
pub struct NewSession {
    /// A deployment's id or name.
    pub deployment: String,
    /// Facts for policy and fixed arguments. The model does not see them, and they never change.
    #[schema(value_type = Option<Object>)]
    pub context: Option<Value>,
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, String>)]
    pub metadata: Metadata,
}

impl NewSession {
    pub fn check(&self) -> Result<()> {
        if let Some(context) = &self.context {
            json::check_object("context", context, limits::CONTEXT_BYTES)?;
        }
        check_metadata(&self.metadata)
    }
}
