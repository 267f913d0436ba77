//! Trying a draft policy against calls that have already been decided.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::action_call::{ActionCall, CallStatus};
use super::admit::Door;
use crate::domain::common::json;
use crate::domain::deployment::setup::Setup;
use crate::domain::policy::budget::Allowance;
use crate::domain::policy::compiled::CompiledPolicy;
use crate::domain::policy::counter::Totals;
use crate::domain::policy::policy::{MatchedRule, Policy, PolicyDecision};
use crate::domain::session::session::{SessionRecord, UnknownOutcome};

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "policy": {"rules": [{"when": "action == 'refund' && arguments.cents <= 5000", "decision": "allow"}]}
})))]
pub struct NewPolicyTrial {
    pub policy: Policy,
    /// How many of the latest calls to look at. The default is 200.
    #[schema(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PolicyTrial {
    /// How many calls had reached policy, and so were tried.
    pub evaluated: usize,
    /// The calls that the draft decides differently, newest first.
    pub changes: Vec<ChangedDecision>,
    /// What in the draft is likely to be a mistake.
    #[schema(required = false)]
    pub warnings: Vec<String>,
    /// The draft as an `apply` file would have it, under the key `policy`.
    #[schema(required = false)]
    pub yaml: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ChangedDecision {
    pub action_call: String,
    pub run: String,
    pub binding: String,
    pub action: String,
    #[schema(value_type = Object)]
    pub arguments: Value,
    /// What policy said at the time.
    pub before: PolicyDecision,
    pub after: PolicyDecision,
    pub reason: String,
    /// The draft's rule, or null if none matched.
    pub rule: Option<MatchedRule>,
}

/// A past call with what surrounded it. The lists may run on past the call.
pub struct Past<'a> {
    pub call: &'a ActionCall,
    /// The deployment as it was when the call was admitted.
    pub setup: &'a Setup,
    pub session: SessionRecord,
    pub in_session: Vec<ActionCall>,
    pub elsewhere: Vec<ActionCall>,
    pub kin: Vec<ActionCall>,
    pub sources: &'a crate::domain::policy::source_policy::SourcePolicy,
}

impl Past<'_> {
    /// None if the draft would decide as before. `tried` has the older calls as the draft counts them, and gains this one.
    pub fn under(mut self, draft: &CompiledPolicy, tried: &mut Vec<ActionCall>) -> Option<ChangedDecision> {
        self.rewind();
        let (call, before) = (self.call, self.call.policy_decision?);
        let (grant, action) = self.setup.action(&call.binding, &call.action)?;
        let earlier = self.in_session.iter().collect();
        let door = Door {
            lacked_evidence: &Default::default(),
            setup: self.setup,
            policy: draft,
            session: &self.session,
            earlier,
            elsewhere: &self.elsewhere,
            kin: &self.kin,
            totals: &Totals::default(),
            in_hand: tried.iter().collect(),
            now: call.created_at,
            doubts: &[],
            is_after_restore: false,
            sources: Some(self.sources),
            allowance: Allowance::default(),
        };
        let ruling = door.rule(
            call,
            grant,
            &door.evidence(call, action).unwrap_or_else(|_| json::empty_object()),
            &[],
        );
        if !ruling.counted.is_empty() {
            tried.push(ActionCall { counted: ruling.counted.clone(), ..call.clone() });
        }
        (ruling.decision != before).then(|| ChangedDecision {
            action_call: call.id.clone(),
            run: call.run.clone(),
            binding: call.binding.clone(),
            action: call.action.clone(),
            arguments: call.arguments.clone(),
            before,
            after: ruling.decision,
            rule: ruling.matched(),
            reason: ruling.reason,
        })
    }

    /// Takes away what happened after the call.
    fn rewind(&mut self) {
        let call = self.call;
        let came_first = |other: &ActionCall| (other.created_at, &other.id) < (call.created_at, &call.id);
        self.in_session.retain(came_first);
        self.elsewhere.retain(came_first);
        self.kin.retain(came_first);
        for undone in self
            .in_session
            .iter_mut()
            .filter(|other| other.status == CallStatus::Compensated && other.updated_at > call.created_at)
        {
            undone.status = CallStatus::Succeeded;
        }
        let session = &mut self.session.session;
        session.tainted = call.tainted;
        session.tainted_by = session.tainted_by.take().filter(|_| call.tainted);
        let lost = self.in_session.iter().filter(|other| other.updated_at <= call.created_at);
        self.session.unknown_outcomes =
            lost.filter(|call| call.is_in_doubt()).filter_map(UnknownOutcome::of).collect();
    }
}
