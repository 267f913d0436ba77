//! An outcome from a Runner, or from a worker that no longer holds the Run. A definite answer is never thrown away.

use crate::domain::access::caller::Caller;
use crate::domain::access::identity::Principal;
use crate::domain::session::call::action_call::{ActionCall, CallStatus, Outcome, Report};
use crate::domain::session::call::settlement::{Found, LATE_ANSWER};
use crate::domain::session::failure::{Failure, FailureCode};
use crate::domain::session::state::SessionState;

impl SessionState {
    /// If the call's Run has ended, the caller must have added the call, and any that it undoes, to `calls`.
    pub fn record_late(&mut self, report: &Report) {
        let Some(index) = self.call_index(&report.call) else { return };
        let call = &self.calls[index];
        let run = self.active_index().filter(|&run| self.runs[run].run.id == call.run);
        // The service's own answer overrules a settlement, unless that has been acted on by an undo.
        let is_given_up = call.is_unsettled()
            || call.settlement.is_some() && matches!(call.status, CallStatus::Succeeded | CallStatus::Failed);
        if call.is_in_flight() && call.send_by == report.send_by {
            self.record_outcome(report);
        } else if let Some(ending) = definite(call, report).filter(|_| is_given_up || !call.has_ended()) {
            if report.untrusted {
                self.taint(run, &report.call);
            }
            let error = ending.err();
            if let Outcome::Succeeded { output, warning } = &report.outcome {
                let call = self.change_call(index);
                (call.output, call.warning, call.images) =
                    (output.clone(), warning.clone(), report.images.clone());
            }
            match run.filter(|_| !is_given_up) {
                Some(run) => self.end_without_sending(run, index, error),
                None => {
                    self.end_again(index, error);
                    self.settle_by_late_answer(index);
                    // Whoever was told that it failed may still try it again.
                    if self.calls[index].may_have_changed_the_world() {
                        self.record.beware_of(&self.calls[index]);
                    }
                }
            }
        } else {
            return;
        }
        // Whoever holds the Run now may be resting until the call's time is up.
        if let Some(run) = run {
            self.show_status(run);
            self.changes.wake = true;
        }
    }

    /// So that neither the call nor the audit log is left with a finding that the answer has overruled.
    fn settle_by_late_answer(&mut self, index: usize) {
        let call = self.change_call(index);
        let outcome = if call.error.is_none() { Found::Applied } else { Found::NotApplied };
        let overruled =
            call.settlement.take().map(|first| format!("It overrules {}, by {}.", first.id, first.principal));
        if outcome == Found::NotApplied {
            call.output = Default::default();
        }
        if !call.is_in_doubt() {
            let by = Caller::on_behalf(&self.tenant, &Principal::new(LATE_ANSWER), None);
            self.note_settlement(index, &by, outcome, overruled);
        }
    }
}

/// Any attempt's success settles a change. A failure does so only if there was no other attempt.
fn definite(call: &ActionCall, report: &Report) -> Option<Result<(), Failure>> {
    // An attempt that was taken back leaves its `send_by`, but no `settle_after`.
    let is_the_only = call.attempts == 1 && call.settle_after.is_some() && call.send_by == report.send_by;
    match &report.outcome {
        // It would otherwise wait for another Runner, with its answer already here.
        Outcome::Succeeded { .. } if call.pool.is_some() => Some(Ok(())),
        _ if !call.changes_the_world() => None,
        Outcome::Succeeded { .. } => Some(Ok(())),
        _ if !is_the_only => None,
        Outcome::Failed(failure) => {
            (failure.code != FailureCode::OutcomeUnknown).then(|| Err(failure.clone()))
        }
        // One that is waiting to be sent again can simply be sent.
        Outcome::NotSent | Outcome::NeedsGrant(_) if call.has_ended() => {
            Some(Err(FailureCode::WorkerLost.because("Its worker stalled, and never sent it.")))
        }
        _ => None,
    }
}
