//! What sets a trial's Session apart: its calls pass the door, and no change is sent.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::action_call::ActionCall;
use crate::domain::access::identity::Principal;
use crate::domain::catalog::skill::Skill;
use crate::domain::common::json::is_default;
use crate::domain::policy::counter::Known;
use crate::domain::policy::policy::PolicyDecision;
use crate::domain::session::artifact::Artifact;
use crate::domain::session::failure::{Failure, FailureCode};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Simulation {
    /// Offered as if it were bound, in place of any instruction-only Skill with the same id.
    pub skill: Option<Skill>,
    /// The id of an instruction-only Skill that is taken away.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without_skill: Option<String>,
    /// A revision that was never published, to use in place of the deployment's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// Whom policy and fixed arguments take the calls to be for. The Session is still not theirs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub principal: Option<Principal>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recorded: Vec<Recorded>,
    /// Whether it replays a case. Then nothing counts from other Sessions, which include the one that it replays.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_replay: bool,
    /// What a replay's finished Runs have added to counters.
    #[serde(default, skip_serializing_if = "is_default")]
    pub counted: BTreeMap<String, String>,
}

impl Simulation {
    pub fn totals(&self) -> Known {
        self.counted.iter().filter_map(|(key, total)| Some((key.clone(), total.parse().ok()?))).collect()
    }

    pub fn count<'a>(&mut self, calls: impl Iterator<Item = &'a ActionCall>) {
        let mut totals = self.totals();
        calls
            .flat_map(ActionCall::counter_entries)
            .for_each(|entry| *totals.entry(entry.key).or_default() += entry.amount);
        self.counted = totals.into_iter().map(|(key, total)| (key, total.to_string())).collect();
    }
}

/// What a call once gave. A replay that makes the same call gets this, since the world has moved on.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = RecordedCall)]
pub struct Recorded {
    pub binding: String,
    pub action: String,
    #[schema(value_type = Object)]
    pub arguments: Value,
    #[serde(default)]
    pub output: Value,
    pub error: Option<Failure>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Artifact>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[schema(ignore)]
    pub is_used: bool,
}

impl Recorded {
    pub fn of(call: &ActionCall) -> Self {
        let ActionCall { binding, action, arguments, output, error, images, .. } = call.clone();
        Self { binding, action, arguments, output, error, images, is_used: false }
    }

    pub fn is_a_reviewers_no(&self) -> bool {
        self.error
            .as_ref()
            .is_some_and(|error| matches!(error.code, FailureCode::Rejected | FailureCode::ChangesRequested))
    }

    /// A reviewer says no again only to a call that is held again.
    pub fn is_of(&self, call: &ActionCall) -> bool {
        (!self.is_a_reviewers_no() || call.policy_decision == Some(PolicyDecision::RequireApproval))
            && (&self.binding, &self.action, &self.arguments)
                == (&call.binding, &call.action, &call.arguments)
    }
}
