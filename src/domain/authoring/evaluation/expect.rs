//! What a case expects of the calls and the reply.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::domain::common::decimal::Decimal;
use crate::domain::common::error::Result;
use crate::domain::common::names::{check_count, check_text};
use crate::domain::common::{json, limits};
use crate::domain::policy::policy::PolicyDecision;
use crate::domain::session::call::action_call::{ActionCall, CallStatus};
use crate::domain::session::run::Run;

/// Every Run must also complete.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = CaseExpectations)]
pub struct Expect {
    /// Each needs a call of its own, in any order.
    pub calls: Vec<CallPattern>,
    pub never: Vec<CallPattern>,
    /// Whether a change that none of `calls` accounts for fails the case.
    pub only_these_changes: bool,
    /// Of the last reply, in any letter case.
    pub reply_contains: Vec<String>,
    pub reply_lacks: Vec<String>,
    /// A part of the last typed answer.
    #[schema(value_type = Option<Value>)]
    pub output: Option<Value>,
    /// What a good conversation looks like, for a model to judge.
    pub rubric: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CallPattern {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<String>,
    pub action: String,
    /// Those that are left out may have any value.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub arguments: Option<Value>,
    /// What policy said. Left out, a call that was denied does not match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<PolicyDecision>,
}

fn went_ahead(call: &ActionCall) -> bool {
    !matches!(call.status, CallStatus::Denied | CallStatus::Canceled)
}

impl CallPattern {
    pub fn of(call: &ActionCall) -> Self {
        let (binding, action) = (Some(call.binding.clone()), call.action.clone());
        Self { binding, action, arguments: Some(call.arguments.clone()), decision: call.policy_decision }
    }

    fn matches(&self, call: &ActionCall) -> bool {
        self.action == call.action
            && self.binding.as_ref().is_none_or(|binding| *binding == call.binding)
            && self.arguments.as_ref().is_none_or(|part| is_part_of(part, &call.arguments))
            && self.decision.map_or(went_ahead(call), |decision| call.policy_decision == Some(decision))
    }

    fn describe(&self) -> String {
        let binding = self.binding.as_ref().map(|binding| format!("{binding}.")).unwrap_or_default();
        let arguments = self.arguments.as_ref().map(|arguments| format!(" {arguments}")).unwrap_or_default();
        let decision =
            self.decision.map(|decision| format!(" ({})", json::word(&decision))).unwrap_or_default();
        format!("`{binding}{}`{}{decision}", self.action, json::clip(&arguments, limits::SUMMARY_PART_BYTES))
    }
}

fn is_part_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(_)) => {
            part.iter().all(|(name, field)| is_part_of(field, &whole[name]))
        }
        (Value::Array(part), Value::Array(whole)) => {
            part.len() == whole.len() && part.iter().zip(whole).all(|(a, b)| is_part_of(a, b))
        }
        (Value::Number(a), Value::Number(b)) => Decimal::new(a) == Decimal::new(b),
        _ => part == whole,
    }
}

/// A model words a sentence differently each time.
pub fn without_prose(arguments: &Value) -> Value {
    let is_prose = |value: &Value| match value {
        Value::Array(items) => {
            items.iter().any(|item| item.as_str().is_some_and(|text| text.contains(char::is_whitespace)))
        }
        _ => value.as_str().is_some_and(|text| text.contains(char::is_whitespace)),
    };
    match arguments {
        Value::Object(fields) => fields
            .iter()
            .filter(|(_, field)| !is_prose(field))
            .map(|(name, field)| (name, without_prose(field)))
            .collect(),
        Value::Array(items) => items.iter().map(without_prose).collect(),
        other => other.clone(),
    }
}

impl Expect {
    /// The changes that these calls proposed, as the model wrote them, and no others. One that policy denied need not be tried again.
    pub fn as_in(calls: &[ActionCall]) -> Self {
        let changes = calls.iter().filter(|call| {
            call.changes_the_world()
                && call.policy_decision.is_some_and(|said| said != PolicyDecision::Deny)
                && call.compensates.is_none()
        });
        let calls = changes.map(|call| CallPattern {
            arguments: Some(without_prose(call.original_arguments.as_ref().unwrap_or(&call.arguments))),
            // An edit is ruled on afresh, but there was only something to edit because the first was held.
            decision: call
                .original_arguments
                .as_ref()
                .map(|_| PolicyDecision::RequireApproval)
                .or(call.policy_decision),
            ..CallPattern::of(call)
        });
        Self { calls: calls.collect(), only_these_changes: true, ..Self::default() }
    }

    pub fn check(&self) -> Result<()> {
        for (field, patterns) in [("expect.calls", &self.calls), ("expect.never", &self.never)] {
            check_count(field, patterns.len(), limits::LIST_ITEMS)?;
            for (at, pattern) in patterns.iter().enumerate() {
                check_text(&format!("{field}[{at}].action"), &pattern.action, limits::SHORT_TEXT_BYTES)?;
                let mut arguments = pattern.arguments.iter();
                arguments.try_for_each(|given| {
                    json::check_object(&format!("{field}[{at}].arguments"), given, limits::ARGUMENTS_BYTES)
                })?;
            }
        }
        for (field, texts) in
            [("expect.reply_contains", &self.reply_contains), ("expect.reply_lacks", &self.reply_lacks)]
        {
            check_count(field, texts.len(), limits::LIST_ITEMS)?;
            texts.iter().try_for_each(|text| check_text(field, text, limits::SHORT_TEXT_BYTES))?;
        }
        self.rubric.iter().try_for_each(|rubric| check_text("expect.rubric", rubric, limits::TASK_BYTES))
    }

    /// Each way in which a replay falls short, the rubric aside.
    pub fn faults(&self, runs: &[Run], calls: &[ActionCall]) -> Vec<String> {
        let mut faults: Vec<_> = runs
            .iter()
            .filter_map(|run| Some(format!("A Run failed: {}", run.error.as_ref()?.message)))
            .collect();
        let mut claimed_by = vec![None; calls.len()];
        for (at, pattern) in self.calls.iter().enumerate() {
            if !self.claim(at, calls, &mut claimed_by, &mut vec![false; calls.len()]) {
                faults.push(format!("No call matched {}.", pattern.describe()));
            }
        }
        for (call, claimant) in calls.iter().zip(claimed_by) {
            let is_stray =
                self.only_these_changes && claimant.is_none() && call.changes_the_world() && went_ahead(call);
            if is_stray || self.never.iter().any(|pattern| pattern.matches(call)) {
                faults.push(format!("{} was not to be called.", CallPattern::of(call).describe()));
            }
        }
        let last = runs.last();
        let reply = last.and_then(|run| run.reply.as_deref()).unwrap_or_default().to_lowercase();
        for (texts, is_wanted, verb) in
            [(&self.reply_contains, true, "lacks"), (&self.reply_lacks, false, "has")]
        {
            let wrong = texts.iter().filter(|text| reply.contains(&text.to_lowercase()) != is_wanted);
            faults.extend(wrong.map(|text| format!("The reply {verb} {}.", json::text(text))));
        }
        let output = last.and_then(|run| run.output.as_ref());
        if let Some(part) =
            self.output.as_ref().filter(|part| output.is_none_or(|whole| !is_part_of(part, whole)))
        {
            faults.push(format!(
                "The `output` does not have {}.",
                json::clip(&part.to_string(), limits::SUMMARY_PART_BYTES)
            ));
        }
        faults
    }

    /// Finds the pattern a call, moving an earlier pattern on to another if that makes room.
    fn claim(
        &self,
        pattern: usize,
        calls: &[ActionCall],
        claimed_by: &mut [Option<usize>],
        tried: &mut [bool],
    ) -> bool {
        for at in (0..calls.len()).filter(|&at| self.calls[pattern].matches(&calls[at])) {
            if !std::mem::replace(&mut tried[at], true)
                && claimed_by[at].is_none_or(|other| self.claim(other, calls, claimed_by, tried))
            {
                claimed_by[at] = Some(pattern);
                return true;
            }
        }
        false
    }
}
