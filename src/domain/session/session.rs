//! Sessions: conversations with one deployment.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::call::action_call::{ActionCall, CallStatus};
use super::call::simulation::Simulation;
use super::failure::FailureCode;
use super::gateway::Uncollected;
use super::schedule::Schedule;
use crate::domain::DateTime;
use crate::domain::access::caller::{Caller, Role};
use crate::domain::access::identity::Principal;
use crate::domain::common::error::Result;
use crate::domain::common::json::is_default;
use crate::domain::common::names::{Metadata, check_metadata};
use crate::domain::common::usage::Usage;
use crate::domain::common::{json, limits};
use crate::domain::deployment::team::Member;

pub const TAINTED_BY_GATEWAY: &str = "gateway";
pub const TAINTED_BY_CALLER: &str = "caller";
pub const TAINTED_BY_ATTACHMENT: &str = "attachment";
pub const TAINTED_BY_TRIGGER: &str = "trigger";

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Session {
    pub id: String,
    pub deployment: String,
    /// The principal who opened it.
    #[schema(value_type = String)]
    pub owner: Principal,
    /// The key that acted for the owner, if one did.
    pub via: Option<String>,
    /// For a child's or a task's Session: the one that started it.
    pub parent: Option<String>,
    /// For a child's or a task's Session: the one that a person opened.
    pub conversation: Option<String>,
    /// The Team member that works here, if it is not the lead.
    pub member: Option<Member>,
    /// True for the Session of an outside agent's calls, direct or through the MCP gateway. Its Runs go side by side.
    #[serde(default)]
    pub gateway: bool,
    /// The outside agent's own name for the conversation, if it gave one.
    pub name: Option<String>,
    /// Facts that the caller fixed when it opened the Session.
    #[schema(value_type = Object)]
    pub context: Value,
    #[schema(value_type = BTreeMap<String, String>)]
    pub metadata: Metadata,
    /// Whether the Session has read untrusted content. This never clears.
    pub tainted: bool,
    /// The action call that tainted it, or `gateway`, `trigger`, `attachment`, or `caller` if an outside agent said so.
    pub tainted_by: Option<String>,
    /// True for a trial or a replay: reads that policy allows are sent, and nothing else is.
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
    /// About how much of the model's context the entries from there on take.
    #[serde(default, skip_serializing_if = "is_default")]
    pub transcript_bytes: usize,
    /// Stands in for the entries before that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// Whether it has yet to catch up with the active Run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub summary_is_partial: bool,
    /// The calls that may or may not have taken effect here, oldest first.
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
    /// What has been found out about earlier calls, for the model to read on its next Turn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<String>,
    /// Gateway calls whose result has yet to be handed over, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncollected: Vec<Uncollected>,
    /// The latest messages that came through AG-UI, so that one which comes again starts no second Run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub taken: Vec<Taken>,
    /// What an outside agent's Session or an AG-UI thread's is found by, among its owner's in the deployment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outside_key: Option<String>,
    /// Set once its Runs were ended because some of its records could not be read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_written_off: bool,
}

impl Session {
    /// Whether the caller may send it messages and answer its cards.
    pub fn may_be_driven_by(&self, caller: &Caller) -> bool {
        caller.reaches(&self.deployment)
            && (self.owner == caller.principal || caller.has_for_others(Role::Admin))
    }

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

    pub fn replay(&self) -> Option<&Simulation> {
        self.simulation.as_ref().filter(|simulation| simulation.is_replay)
    }

    /// Whether other Sessions share its conversation.
    pub fn has_kin(&self) -> bool {
        self.has_offspring || self.session.conversation.is_some()
    }

    /// Holds later calls like this one.
    pub fn beware_of(&mut self, call: &ActionCall) {
        if let Some(lost) = UnknownOutcome::of(call) {
            self.remember(lost);
        }
    }

    /// Keeps each action's latest few. A doubt about one request never displaces one about the whole action.
    pub fn remember(&mut self, lost: UnknownOutcome) {
        let is_alike = |known: &UnknownOutcome| {
            (&known.skill, &known.action, known.arguments.is_some())
                == (&lost.skill, &lost.action, lost.arguments.is_some())
        };
        self.unknown_outcomes.retain(|known| known.call != lost.call);
        if self.unknown_outcomes.iter().filter(|known| is_alike(known)).count() >= limits::DOUBTS_PER_ACTION
            && let Some(oldest) = self.unknown_outcomes.iter().position(is_alike)
        {
            self.unknown_outcomes.remove(oldest);
        }
        self.unknown_outcomes.push(lost);
    }
}

/// A message of an AG-UI client's, and the Run that it started.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Taken {
    /// Of the client's id for it.
    pub digest: String,
    pub run: String,
    /// The `seq` before the Run's first event.
    pub after: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct UnknownOutcome {
    pub skill: String,
    pub action: String,
    pub call: String,
    /// Their digest, if only the same request is to be held, and not every call of the action.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<String>,
    /// Set once it turns out to have succeeded. Whoever was told that it failed may still try it again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub succeeded: bool,
}

impl UnknownOutcome {
    pub fn of(call: &ActionCall) -> Option<Self> {
        let (skill, succeeded) = (call.skill.as_ref()?.id.clone(), call.status == CallStatus::Succeeded);
        let arguments =
            (call.code() != Some(FailureCode::OutcomeUnknown)).then(|| json::digest(&call.arguments));
        Some(Self { skill, action: call.action.clone(), call: call.id.clone(), arguments, succeeded })
    }

    /// For whoever is asked to approve a call that it holds.
    pub fn warning(&self) -> String {
        let Self { action, call, .. } = self;
        match self.succeeded {
            true => {
                format!("The same `{action}` ({call}) succeeded after it was given up. This would repeat it.")
            }
            false => format!(
                "The outcome of an earlier `{action}` ({call}) is unknown. Check it before approving."
            ),
        }
    }

    pub fn holds(&self, skill: &str, call: &ActionCall) -> bool {
        (&*self.skill, &self.action) == (skill, &call.action)
            && self.arguments.as_ref().is_none_or(|digest| *digest == json::digest(&call.arguments))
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
