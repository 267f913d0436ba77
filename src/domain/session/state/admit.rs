//! Takes a proposed call through the door, whoever proposed it, and follows the ruling.

use serde_json::Value;

use super::SessionState;
use crate::domain::catalog::manifest::Idempotency;
use crate::domain::policy::policy::{PolicyDecision, Ruling};
use crate::domain::session::call::action_call::{ActionCall, CallStatus};
use crate::domain::session::card;
use crate::domain::session::event::EventData;
use crate::domain::session::failure::Failure;
use crate::domain::session::run::{RunRecord, WakeCondition};

impl SessionState {
    pub(super) fn new_call(
        &self,
        run: usize,
        id: String,
        binding: &str,
        action: &str,
        arguments: Value,
    ) -> ActionCall {
        let RunRecord { run, progress } = &self.runs[run];
        let stands_for = self.record.simulation.as_ref().and_then(|simulation| simulation.principal.as_ref());
        ActionCall {
            id,
            run: run.id.clone(),
            session: run.session.clone(),
            deployment: run.deployment.clone(),
            principal: stands_for.unwrap_or(&run.requester).clone(),
            turn: run.turns,
            status: CallStatus::Ready,
            binding: binding.into(),
            action: action.into(),
            skill: None,
            binding_version: None,
            effect: None,
            idempotency: Idempotency::None,
            arguments,
            original_arguments: None,
            raw_arguments: None,
            digest: None,
            request: None,
            pool: None,
            executor: run.executor,
            counted: Vec::new(),
            observed: None,
            scripts: None,
            claims: Vec::new(),
            policy_decision: None,
            tainted: self.session().tainted,
            approval: None,
            waits_for: None,
            children: Vec::new(),
            compensates: None,
            items_left: 0,
            items_undone: 0,
            verifies: None,
            verified_by: Vec::new(),
            simulated: false,
            deployment_revision: self.surroundings.setup.revision.clone(),
            attempts: 0,
            send_by: None,
            settle_after: None,
            sent_at: None,
            settlement: None,
            reconciliation: None,
            reconciles: progress.inquiry.as_ref().map(|inquiry| inquiry.action_call.clone()),
            after_restore: None,
            output: Value::Null,
            images: Vec::new(),
            warning: None,
            error: None,
            created_at: self.session().updated_at.max(self.now),
            updated_at: self.now,
        }
    }

    /// Takes a new call through the door, unless it is already refused, and records what came of it.
    pub(super) fn admit(&mut self, run: usize, mut call: ActionCall, refusal: Option<Failure>) {
        // The drain may be waiting for the very call that a read verifies.
        let deferred = refusal.is_none()
            && call.verifies.is_none()
            && self.surroundings.setup.parks(&call.binding, &call.action);
        let ruling = (!deferred).then(|| refusal.map_or_else(|| self.door(|_| true).admit(&mut call), Err));
        let proposed = EventData::CallProposed {
            action_call: call.id.clone(),
            binding: call.binding.clone(),
            action: call.action.clone(),
            arguments: call.arguments.clone(),
        };
        self.emit(Some(run), proposed);
        self.changes.calls.insert(call.id.clone());
        self.calls.push(call);
        let index = self.calls.len() - 1;
        match ruling {
            Some(ruling) => self.follow(run, index, ruling),
            None => {
                self.park(run, index, WakeCondition::BindingUpgrade, vec![self.calls[index].id.clone()], None)
            }
        }
    }

    /// Acts on what the door said of a call.
    pub(super) fn follow(&mut self, run: usize, index: usize, ruling: Result<Ruling, Failure>) {
        self.changes.admitted = true;
        self.changes.ruled.insert(self.calls[index].id.clone());
        match ruling {
            // In a simulation nobody is asked: `dispatch` pretends instead.
            Ok(ruling) if ruling.decision == PolicyDecision::Allow || self.session().simulated => {}
            Ok(ruling) => self.hold(run, index, &ruling),
            Err(refusal) if refusal.code.is_rejected_proposal() && self.asks_for_card(index) => {
                self.succeed(run, index, card::refused(&refusal.message))
            }
            Err(refusal) => self.end_unsent(run, index, CallStatus::Denied, refusal),
        }
    }
}
