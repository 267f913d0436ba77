//! A call's life from `ready` to its end, including the loss of the worker that sent it.

use std::time::Duration;

use serde::Deserialize;

use std::collections::BTreeSet;

use super::SessionState;
use crate::domain::DateTime;
use crate::domain::catalog::manifest::{Effect, Idempotency};
use crate::domain::common::limits;
use crate::domain::policy::policy::PolicyDecision;
use crate::domain::session::artifact::Artifact;
use crate::domain::session::attachment;
use crate::domain::session::call::action_call::{ActionCall, CallStatus, Outcome, Report};
use crate::domain::session::call::approval::ApprovalStatus;
use crate::domain::session::call::simulation::Recorded;
use crate::domain::session::event::EventData;
use crate::domain::session::failure::{Failure, FailureCode};
use crate::domain::session::work::Errand;

impl SessionState {
    /// The names of those that the active Run's next step will use: its calls', or else its model's.
    pub fn next_credentials(&self) -> Vec<String> {
        let started =
            self.calls.iter().filter(|call| call.is_in_flight() && self.changes.calls.contains(&call.id));
        let grants: Vec<_> =
            started.filter_map(|call| self.surroundings.setup.grants.get(&call.binding)).collect();
        let model = self.model().filter(|_| grants.is_empty()).and_then(|model| model.credential.as_ref());
        let names = grants.iter().flat_map(|grant| grant.binding.credentials.values()).chain(model);
        names.cloned().collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Marks the next calls `running`, or offers them to Runners: reads together, changes one at a time,
    /// in the order proposed. Returns those that the worker is to send.
    pub(super) fn dispatch(&mut self, run: usize) -> Vec<String> {
        let ready = self.sendable(run);
        // A worker never has calls out beside a Runner's, so its copy of a claim cannot go stale.
        let is_for_runners = self.calls[ready[0]].pool.is_some();
        let goes_along = |call: &ActionCall| {
            !call.changes_the_world()
                && !call.checks(&self.surroundings.setup).shares_a_view
                && call.pool.is_some() == is_for_runners
        };
        let reads = ready.iter().take_while(|&&index| goes_along(&self.calls[index])).count();
        let mut sent = Vec::new();
        for &index in &ready[..reads.clamp(1, limits::READS_AT_ONCE)] {
            match self.recheck(run, index) {
                true if is_for_runners => self.offer(run, index),
                true => sent.push(self.mark_running(run, index)),
                false => {}
            }
        }
        sent
    }

    /// Says whether the call may go now. If not, it has been ended or held, or reads are to go first.
    pub(super) fn recheck(&mut self, run: usize, index: usize) -> bool {
        let call = &self.calls[index];
        self.changes.ruled.insert(call.id.clone());
        let key_is_stale = call.attempts > 0
            && call.changes_the_world()
            && call.send_by.is_some_and(|sent| sent + limits::RESEND_TIME < self.now);
        match self.door_for(index).recheck(call) {
            _ if key_is_stale => {
                let why = FailureCode::WorkerLost.because("The service may have forgotten its key by now.");
                self.end_unsent(run, index, CallStatus::Failed, why);
            }
            Ok(ruling) if self.session().simulated => match (call.effect, ruling.decision) {
                (Some(Effect::Internal), _) => return true,
                (Some(Effect::Read), PolicyDecision::Allow) if self.recording_of(index).is_none() => {
                    return true;
                }
                _ => self.simulate(run, index),
            },
            Ok(ruling) if ruling.decision == PolicyDecision::Allow || call.approval.is_some() => {
                let may_go = self.verify(run, index, &ruling);
                // Policy may have gained a counter since it was admitted.
                if may_go && self.calls[index].attempts == 0 && self.calls[index].counted != ruling.counted {
                    self.change_call(index).counted = ruling.counted;
                }
                return may_go;
            }
            Ok(ruling) => self.hold(run, index, &ruling),
            Err(refusal) => self.end_unsent(run, index, CallStatus::Denied, refusal),
        }
        false
    }

    /// What the case that is being replayed recorded for the same call. A repeat gets the next, or else the last.
    fn recording_of(&self, index: usize) -> Option<&Recorded> {
        let (call, recorded) = (&self.calls[index], &self.record.simulation.as_ref()?.recorded);
        let mut same = recorded.iter().filter(|one| one.is_of(call));
        same.clone().find(|one| !one.is_used).or_else(|| same.next_back())
    }

    pub(super) fn simulate(&mut self, run: usize, index: usize) {
        let recording = self.recording_of(index).cloned();
        let failed = if recording.as_ref().is_some_and(Recorded::is_a_reviewers_no) {
            CallStatus::Denied
        } else {
            CallStatus::Failed
        };
        let call = self.change_call(index);
        call.simulated = true;
        let Some(Recorded { output, error, images, .. }) = recording else {
            call.output = serde_json::json!({"simulated": true, "note": "Nothing was sent. Carry on as if this had succeeded."});
            return self.end_call(run, index, CallStatus::Succeeded, None);
        };
        (call.output, call.images) = (output, images);
        let call = &self.calls[index];
        let mut recorded = self.record.simulation.iter_mut().flat_map(|simulation| &mut simulation.recorded);
        if let Some(next) = recorded.find(|one| one.is_of(call) && !one.is_used) {
            next.is_used = true;
        }
        let action = self.surroundings.setup.action(&call.binding, &call.action);
        if action.is_some_and(|(_, action)| action.definition.untrusted_output) {
            self.taint(Some(run), &call.id.clone());
        }
        self.end_call(run, index, if error.is_some() { failed } else { CallStatus::Succeeded }, error);
    }

    pub(super) fn mark_running(&mut self, run: usize, index: usize) -> String {
        let call = &self.calls[index];
        let action = self.surroundings.setup.action(&call.binding, &call.action);
        let timeout = action.map_or(Duration::ZERO, |(_, action)| action.definition.timeout());
        // Undo goes by this order, and our reading of the clock can step back when the state is reloaded.
        let earlier =
            self.calls.iter().filter(|other| other.run == call.run).filter_map(|other| other.send_by);
        let send_by = earlier
            .map(|time| time + Duration::from_micros(1))
            .fold(self.now + self.surroundings.send_window, Ord::max);
        let bound = action.map(|(grant, _)| (grant.binding.skill.clone(), grant.binding.version));
        let (read_at, call) = (self.read_at, self.change_call(index));
        // It may have been carried over from an earlier version.
        (call.skill, call.binding_version) = bound.unzip();
        call.sent_at.get_or_insert(read_at);
        call.status = CallStatus::Running;
        call.attempts += 1;
        call.send_by = Some(send_by);
        call.settle_after = Some(send_by + timeout);
        let (id, attempt) = (call.id.clone(), call.attempts);
        self.emit(Some(run), EventData::CallStarted { action_call: id.clone(), attempt });
        id
    }

    /// Does nothing unless the call is still in flight on that attempt.
    pub fn record_outcome(&mut self, Report { call: id, send_by, outcome, images, untrusted }: &Report) {
        let running = self
            .call_index(id)
            .filter(|&index| self.calls[index].is_in_flight() && self.calls[index].send_by == *send_by);
        let (Some(run), Some(index)) = (self.active_index(), running) else { return };
        // An error's body is the stranger's text too.
        if *untrusted && matches!(outcome, Outcome::Succeeded { .. } | Outcome::Failed(_)) {
            self.taint(Some(run), id);
        }
        let call = self.change_call(index);
        match outcome.clone() {
            Outcome::Succeeded { output, warning } => {
                call.output = output;
                call.warning = warning;
                let made = artifact_of(call);
                call.images = attachment::images(images.iter().chain(&made));
                if let Some(artifact) = made {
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
                call.take_back_attempt();
                self.await_grant(run, index, credential);
            }
            Outcome::NotSent => {
                call.take_back_attempt();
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

    /// Outcomes that came too late to be recorded change nothing, and neither does their time.
    pub fn record_sending_time(&mut self, took: Duration) {
        if let Some(run) = self.active_index().filter(|_| !self.changes.events.is_empty()) {
            self.change_run(run).progress.working_milliseconds += took.as_millis() as u64;
        }
    }

    /// Whether a change is still `running` although its time is up.
    pub fn has_overdue_change(&self) -> bool {
        let is_overdue = |call: &ActionCall| call.settle_after.is_some_and(|at| at <= self.read_at);
        self.calls.iter().any(|call| call.is_in_flight() && call.changes_the_world() && is_overdue(call))
    }

    /// Whether a call that is next might be cut short, which could leave its outcome unknown.
    pub(super) fn lacks_time_to_send(&self, run: usize) -> bool {
        let Some(time_left) = self.surroundings.time_left else { return false };
        let next =
            self.sendable(run).into_iter().map(|index| &self.calls[index]).filter(|call| call.pool.is_none());
        let mut actions = next.filter_map(|call| self.surroundings.setup.action(&call.binding, &call.action));
        actions.any(|(_, action)| action.definition.timeout() > time_left)
    }

    /// Deals with calls that an earlier worker or a silent Runner left `running`. If one may still be
    /// in flight, returns the time from which it can be settled.
    pub(super) fn recover_lost_calls(&mut self, run: usize) -> Option<DateTime> {
        let mut still_out = Vec::new();
        for index in self.calls_where(run, ActionCall::is_in_flight) {
            let call = &self.calls[index];
            let (changes, lapses_at) = (call.changes_the_world(), call.claim().map(|claim| claim.lapses_at));
            if let Some(at) =
                lapses_at.or(call.settle_after.filter(|_| changes)).filter(|at| *at > self.read_at)
            {
                still_out.push(at);
                continue;
            }
            let (code, cause) = match lapses_at {
                None => (
                    FailureCode::WorkerLost,
                    "The worker was lost while sending this call, so it may or may not have arrived.",
                ),
                at if at == call.settle_after => {
                    (FailureCode::Timeout, "Its Runner gave no result within the action's `timeout_seconds`.")
                }
                _ => {
                    (FailureCode::WorkerLost, "Its Runner fell silent, and may or may not have executed it.")
                }
            };
            let may_repeat =
                (!changes || call.idempotency == Idempotency::Keyed) && code != FailureCode::Timeout;
            if may_repeat && call.attempts < limits::SENDS_PER_CALL {
                let sender = if lapses_at.is_some() { "Runner" } else { "worker" };
                self.requeue(run, index, &format!("Its {sender} was lost, and it is safe to send again."));
            } else {
                let code = if changes { FailureCode::OutcomeUnknown } else { code };
                let lost = code.because(format!("{cause} It was not sent again."));
                self.end_call(run, index, CallStatus::Failed, Some(lost));
            }
        }
        still_out.into_iter().min()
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
        if self.calls[index].is_in_doubt() {
            self.record.beware_of(&self.calls[index]);
            self.start_reconciling(run, index);
        }
        self.emit(Some(run), EventData::CallEnded { action_call, status, error });
        self.settle_compensation(run, index);
        let call = &self.calls[index];
        if self.surroundings.setup.is_draining(&call.binding) {
            self.send(Errand::Upgrade(call.deployment.clone(), call.binding.clone()));
        }
    }
}

/// Only our own actions are believed.
fn artifact_of(call: &ActionCall) -> Option<Artifact> {
    call.skill.as_ref().filter(|skill| skill.is_in_the_binary() && call.request.is_none())?;
    Artifact::deserialize(&call.output["artifact"]).ok().filter(|artifact| artifact.action_call == call.id)
}
