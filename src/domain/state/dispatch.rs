//! A call's life from `ready` to its end, including the loss of the worker that sent it.

use std::time::Duration;

use super::SessionState;
use crate::domain::action_call::{ActionCall, CallStatus, Outcome};
use crate::domain::approval::ApprovalStatus;
use crate::domain::artifact::Artifact;
use crate::domain::browsing::BROWSER;
use crate::domain::event::EventData;
use crate::domain::failure::{Failure, FailureCode};
use crate::domain::manifest::{Effect, Idempotency};
use crate::domain::policy::PolicyDecision;
use crate::domain::session::UnknownOutcome;
use crate::domain::work::Errand;
use crate::domain::{DateTime, limits};

impl SessionState {
    /// Marks the next calls `running`: reads together, changes one at a time, in the order proposed.
    /// Returns none if the first of them did not pass its recheck.
    pub(super) fn dispatch(&mut self, run: usize) -> Vec<String> {
        let ready = self.sendable(run);
        // The browser's calls share one page.
        let goes_alone = |call: &ActionCall| call.changes_the_world() || call.is_of(BROWSER);
        let reads = ready.iter().take_while(|&&index| !goes_alone(&self.calls[index])).count();
        let mut sent = Vec::new();
        for &index in &ready[..reads.clamp(1, limits::READS_AT_ONCE)] {
            let call = &self.calls[index];
            let key_is_stale = call.attempts > 0
                && call.changes_the_world()
                && call.send_by.is_some_and(|sent| sent + limits::RESEND_TIME < self.now);
            match self.door(|other| other < index).recheck(call) {
                _ if key_is_stale => {
                    let why =
                        FailureCode::WorkerLost.because("The service may have forgotten its key by now.");
                    self.end_unsent(run, index, CallStatus::Failed, why);
                }
                Ok(ruling) if self.session().simulated => match (call.effect, ruling.decision) {
                    (Some(Effect::Internal), _) | (Some(Effect::Read), PolicyDecision::Allow) => {
                        sent.push(self.mark_running(run, index))
                    }
                    _ => self.simulate(run, index),
                },
                Ok(ruling) if ruling.decision == PolicyDecision::Allow || call.approval.is_some() => {
                    sent.push(self.mark_running(run, index));
                }
                Ok(ruling) => self.hold(run, index, &ruling),
                Err(refusal) => self.end_unsent(run, index, CallStatus::Denied, refusal),
            }
        }
        sent
    }

    pub(super) fn simulate(&mut self, run: usize, index: usize) {
        let call = self.change_call(index);
        call.simulated = true;
        call.output = serde_json::json!({"simulated": true, "note": "Nothing was sent. Carry on as if this had succeeded."});
        self.end_call(run, index, CallStatus::Succeeded, None);
    }

    fn mark_running(&mut self, run: usize, index: usize) -> String {
        let call = &self.calls[index];
        let action = self.surroundings.setup.action(&call.binding, &call.action);
        let timeout = action.map_or(Duration::ZERO, |(_, action)| action.definition.timeout());
        // Undo goes by this order, and our reading of the clock can step back when the state is reloaded.
        let earlier =
            self.calls.iter().filter(|other| other.run == call.run).filter_map(|other| other.send_by);
        let send_by = earlier
            .map(|time| time + Duration::from_micros(1))
            .fold(self.now + self.surroundings.send_window, Ord::max);
        let call = self.change_call(index);
        call.status = CallStatus::Running;
        call.attempts += 1;
        call.send_by = Some(send_by);
        call.settle_after = Some(send_by + timeout);
        let (id, attempt) = (call.id.clone(), call.attempts);
        self.emit(Some(run), EventData::CallStarted { action_call: id.clone(), attempt });
        id
    }

    /// `untrusted` is whether the action is marked `untrusted_output`.
    pub fn record_outcome(&mut self, id: &str, outcome: Outcome, untrusted: bool) {
        let running = self.call_index(id).filter(|&index| self.calls[index].status == CallStatus::Running);
        let (Some(run), Some(index)) = (self.active_index(), running) else { return };
        // An error's body is the stranger's text too.
        if untrusted && matches!(outcome, Outcome::Succeeded { .. } | Outcome::Failed(_)) {
            self.taint(Some(run), id);
        }
        let call = self.change_call(index);
        match outcome {
            Outcome::Succeeded { output, warning } => {
                call.output = output;
                call.warning = warning;
                if let Some(artifact) = Artifact::made_by(call) {
                    self.change_run(run).run.artifacts.push(artifact);
                }
                self.end_call(run, index, CallStatus::Succeeded, None);
            }
            Outcome::Failed(failure) if call.attempts > 1 && call.changes_the_world() => {
                let cause = format!(
                    "A worker was lost while sending this call, and sending it again failed: {}",
                    failure.message
                );
                self.end_call(
                    run,
                    index,
                    CallStatus::Failed,
                    Some(FailureCode::OutcomeUnknown.because(cause)),
                );
            }
            Outcome::Failed(failure) => self.end_call(run, index, CallStatus::Failed, Some(failure)),
            Outcome::Intent(intent) => self.carry_out(run, index, intent),
            Outcome::NeedsGrant(credential) => {
                call.attempts -= 1;
                self.await_grant(run, index, credential);
            }
            Outcome::NotSent => {
                call.attempts -= 1;
                self.requeue(run, index, "Its time to be sent ran out first.");
            }
        }
    }

    pub(super) fn taint(&mut self, run: Option<usize>, call: &str) {
        if !self.session().tainted {
            (self.record.session.tainted, self.record.session.tainted_by) = (true, Some(call.into()));
            self.emit(run, EventData::SessionTainted { action_call: call.into() });
        }
    }

    pub fn record_sending_time(&mut self, took: Duration) {
        if let Some(run) = self.active_index() {
            self.change_run(run).progress.working_milliseconds += took.as_millis() as u64;
        }
    }

    /// Deals with calls that an earlier worker left `running`. If one may still be in flight,
    /// returns the time from which it can be settled.
    pub(super) fn recover_lost_calls(&mut self, run: usize) -> Option<DateTime> {
        for index in self.calls_where(run, ActionCall::is_in_flight) {
            let call = &self.calls[index];
            let changes = call.changes_the_world();
            if changes && call.settle_after.is_some_and(|at| at > self.read_at) {
                return call.settle_after;
            }
            if (!changes || call.idempotency == Idempotency::Keyed) && call.attempts < limits::SENDS_PER_CALL
            {
                self.requeue(run, index, "Its worker was lost, and it is safe to send again.");
            } else {
                let code = if changes { FailureCode::OutcomeUnknown } else { FailureCode::WorkerLost };
                let lost = code.because("The worker was lost while sending this call, so it may or may not have arrived. It was not sent again.");
                self.end_call(run, index, CallStatus::Failed, Some(lost));
            }
        }
        None
    }

    fn requeue(&mut self, run: usize, index: usize, reason: &str) {
        let call = self.change_call(index);
        call.status = CallStatus::Ready;
        let action_call = call.id.clone();
        self.emit(Some(run), EventData::CallRequeued { action_call, reason: reason.into() });
    }

    pub(super) fn cancel_unsent(&mut self, run: usize, why: &Failure) {
        for approval in self.pending_approvals(run) {
            self.close_approval(run, approval, ApprovalStatus::Canceled);
        }
        for index in self.calls_where(run, |call| call.status.is_unsent() || call.waits_for.is_some()) {
            let why = self.cancel_children(index).unwrap_or_else(|| why.clone());
            self.end_unsent(run, index, CallStatus::Canceled, why);
        }
    }

    /// Ends a call that is not in flight. A change that a lost worker may have sent is never called unsent.
    pub(super) fn end_unsent(&mut self, run: usize, index: usize, status: CallStatus, why: Failure) {
        let call = &self.calls[index];
        if call.attempts > 0 && call.changes_the_world() {
            let cause = format!(
                "A worker was lost while sending this call, and it could not be sent again. {}",
                why.message
            );
            self.end_call(run, index, CallStatus::Failed, Some(FailureCode::OutcomeUnknown.because(cause)));
        } else {
            self.end_call(run, index, status, Some(why));
        }
    }

    pub(super) fn succeed(&mut self, run: usize, index: usize, output: serde_json::Value) {
        self.change_call(index).output = output;
        self.end_call(run, index, CallStatus::Succeeded, None);
    }

    pub(super) fn end_call(&mut self, run: usize, index: usize, status: CallStatus, error: Option<Failure>) {
        let call = self.change_call(index);
        (call.status, call.waits_for) = (status, None);
        call.error.clone_from(&error);
        let action_call = call.id.clone();
        if let Some(lost) = UnknownOutcome::of(call) {
            self.record.remember(lost);
        }
        self.emit(Some(run), EventData::CallEnded { action_call, status, error });
        self.settle_compensation(run, index);
        let call = &self.calls[index];
        if self.surroundings.setup.is_draining(&call.binding) {
            self.send(Errand::Upgrade(call.deployment.clone(), call.binding.clone()));
        }
    }
}
