//! Cases: conversations that are kept to be replayed.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::expect::Expect;
use crate::domain::DateTime;
use crate::domain::access::identity::Principal;
use crate::domain::authoring::proposal::ProposalRecord;
use crate::domain::catalog::manifest::Effect;
use crate::domain::common::error::{Result, require};
use crate::domain::common::json::is_default;
use crate::domain::common::names::{
    Metadata, check_count, check_name, check_principal, check_size, check_text,
};
use crate::domain::common::{json, limits};
use crate::domain::session::artifact::Artifact;
use crate::domain::session::call::action_call::ActionCall;
use crate::domain::session::call::simulation::Recorded;
use crate::domain::session::run::{RunKind, RunRecord};
use crate::domain::session::session::{Session, TAINTED_BY_TRIGGER};
use crate::domain::session::state::Incoming;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Case {
    pub name: String,
    pub deployment: String,
    pub messages: Vec<CaseMessage>,
    #[schema(value_type = Object)]
    pub context: Value,
    /// Whom policy and fixed arguments take the calls to be for. Null means whoever starts the evaluation.
    #[schema(value_type = Option<String>)]
    pub principal: Option<Principal>,
    /// Whether a trigger sent its messages, which taints a Session.
    pub triggered: bool,
    /// Left out of lists.
    pub recorded: Vec<Recorded>,
    pub expect: Expect,
    /// The Session that it was saved from.
    pub session: Option<String>,
    /// The adopted Skill that it was written for, with its source and its proposal.
    pub skill: Option<String>,
    pub skill_source: Option<String>,
    pub proposal: Option<String>,
    pub updated_at: DateTime,
    pub version: i32,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct CaseMessage {
    pub input: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Artifact>,
    #[serde(skip_serializing_if = "is_default")]
    pub trusted_attachments: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub hidden_attachments: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub output_schema: Option<Value>,
}

/// Give `session` or `messages`. With neither, only `expect` changes.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "messages": ["Refund order 7"], "expect": {"calls": [{"action": "refund", "decision": "require_approval"}]}
})))]
pub struct SaveCase {
    /// Its messages, context, owner and the results of its calls are copied.
    pub session: Option<String>,
    pub messages: Option<Vec<String>>,
    /// With `messages`.
    #[schema(value_type = Option<Object>)]
    pub context: Option<Value>,
    /// With `messages`.
    #[schema(value_type = Option<String>)]
    pub principal: Option<Principal>,
    /// With `session`, the default is the changes that it made, and no others.
    pub expect: Option<Expect>,
    pub expected_version: Option<i32>,
}

impl SaveCase {
    pub fn check(&self) -> Result<()> {
        require!(self.session.is_none() || self.messages.is_none(), "Send either `session` or `messages`.");
        require!(
            self.messages.is_some() || self.context.is_none() && self.principal.is_none(),
            "`context` and `principal` go only with `messages`."
        );
        self.messages
            .iter()
            .flatten()
            .try_for_each(|text| check_text("messages", text, limits::INPUT_BYTES))?;
        self.context
            .iter()
            .try_for_each(|context| json::check_object("context", context, limits::CONTEXT_BYTES))?;
        self.principal.iter().try_for_each(|principal| check_principal("principal", principal))?;
        self.expect.iter().try_for_each(Expect::check)
    }
}

impl Case {
    pub fn written(name: &str, deployment: &str, messages: Vec<String>, now: DateTime) -> Self {
        Self {
            name: name.into(),
            deployment: deployment.into(),
            messages: messages
                .into_iter()
                .map(|input| CaseMessage { input, ..CaseMessage::default() })
                .collect(),
            context: json::empty_object(),
            principal: None,
            triggered: false,
            recorded: Vec::new(),
            expect: Expect::default(),
            session: None,
            skill: None,
            skill_source: None,
            proposal: None,
            updated_at: now,
            version: 1,
        }
    }

    /// `calls` are in the order in which they were made.
    pub fn of_session(
        name: &str,
        session: Session,
        runs: Vec<RunRecord>,
        calls: &[ActionCall],
        now: DateTime,
    ) -> Self {
        let messages = runs.into_iter().filter(|record| record.run.kind == RunKind::Reply).map(
            |RunRecord { run, progress }| CaseMessage {
                trusted_attachments: !run.attachments.is_empty() && !progress.taints,
                hidden_attachments: !run.attachments.is_empty() && !progress.shows_attachments,
                input: run.input,
                attachments: run.attachments,
                output_schema: progress.output_schema,
            },
        );
        // An unknown outcome is not played again: it would hold the deployment's real calls.
        let was_answered = |call: &&ActionCall| {
            (call.attempts > 0 || Recorded::of(call).is_a_reviewers_no())
                && call.has_ended()
                && !call.is_in_doubt()
                && call.verifies.is_none()
                && call.effect != Some(Effect::Internal)
        };
        // Its tasks are left aside, since a replay only pretends to start one.
        let (mut sessions, mut own) = (vec![&session.id], Vec::new());
        for call in calls {
            if sessions.contains(&&call.session) {
                sessions.extend(call.children.iter().map(|child| &child.session));
                own.push(call.clone());
            }
        }
        let (calls, mut room) = (&own, limits::RECORDED_BYTES);
        let fits = |recorded: &Recorded| {
            room.checked_sub(json::text(recorded).len()).inspect(|left| room = *left).is_some()
        };
        Self {
            messages: messages.collect(),
            recorded: calls.iter().filter(was_answered).map(Recorded::of).filter(fits).collect(),
            expect: Expect::as_in(calls),
            triggered: session.tainted_by.as_deref() == Some(TAINTED_BY_TRIGGER),
            context: session.context,
            principal: Some(session.owner),
            session: Some(session.id),
            ..Self::written(name, &session.deployment, Vec::new(), now)
        }
    }

    /// The tasks that an adopted Skill was verified on, in the deployment of its last verification.
    pub fn of_adoption(record: &ProposalRecord, source: &str) -> Vec<Self> {
        let Some((adoption, plan)) = record.proposal.adoption.as_ref().zip(record.plan.as_ref()) else {
            return Vec::new();
        };
        let mut tasks = Vec::new();
        for task in
            plan.tasks.iter().chain(record.proposal.verifications.iter().flat_map(|earlier| &earlier.tasks))
        {
            if !tasks.contains(&task) {
                tasks.push(task);
            }
        }
        let cases = tasks.into_iter().zip(1..).map(|(task, number)| Self {
            context: plan.context.clone(),
            expect: Expect { rubric: Some(task.rubric.clone()), ..Expect::default() },
            skill: Some(adoption.skill_id.clone()),
            skill_source: Some(source.into()),
            proposal: Some(record.proposal.id.clone()),
            ..Self::written(
                &format!("{}-{number}", adoption.skill_id),
                &plan.deployment,
                vec![task.task.clone()],
                adoption.observed_at,
            )
        });
        cases.collect()
    }

    pub fn check(&self) -> Result<()> {
        check_name("case name", &self.name)?;
        require!(
            (1..=limits::CASE_MESSAGES).contains(&self.messages.len()),
            "A case has 1 to {} messages, and this would have {}.",
            limits::CASE_MESSAGES,
            self.messages.len()
        );
        check_count("expect.calls", self.expect.calls.len(), limits::LIST_ITEMS)?;
        check_size("the case", json::text(self).len(), limits::CASE_BYTES)
    }

    pub fn incoming(&self, metadata: &Metadata) -> Vec<Incoming<'_>> {
        let messages = self.messages.iter().map(|message| Incoming {
            input: &message.input,
            attachments: message.attachments.clone(),
            trusts_attachments: message.trusted_attachments,
            hides_attachments: message.hidden_attachments,
            output_schema: message.output_schema.clone(),
            metadata: metadata.clone(),
            ..Incoming::default()
        });
        messages.collect()
    }
}
