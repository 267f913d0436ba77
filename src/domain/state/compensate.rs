//! Undoing a finished Run: a direct Run that takes its changes back one at a time, newest first.

use serde_json::{Value, json};

use super::finish::Ending;
use super::{Incoming, SessionState};
use crate::domain::access::Caller;
use crate::domain::action_call::{ActionCall, CallStatus};
use crate::domain::error::{Error, Result};
use crate::domain::event::EventData;
use crate::domain::failure::{Failure, FailureCode};
use crate::domain::names::{listed, new_id};
use crate::domain::run::{CompensationReport, NotUndone, RunKind};
use crate::domain::work::Child;

impl SessionState {
    /// Queues the Run that will undo `target`, and returns its id.
    pub fn compensate(&mut self, caller: &Caller, target: &str) -> Result<String> {
        let undoes_it = |report: &CompensationReport| report.run == target;
        if let Some(other) =
            self.runs.iter().find(|record| record.run.compensation.as_ref().is_some_and(undoes_it))
        {
            return Err(Error::state_conflict(format!(
                "This Run is already being undone by {}.",
                other.run.id
            )));
        }
        let input = &format!("Undo the changes made in {target}.");
        let index = self.queue(caller, RunKind::Direct, &Incoming { input, ..Incoming::default() })?;
        let run = &mut self.change_run(index).run;
        run.compensation =
            Some(CompensationReport { run: target.into(), undone: Vec::new(), not_undone: Vec::new() });
        Ok(run.id.clone())
    }

    /// The changes that the report has yet to account for, the last sent at the end.
    fn left_to_undo(&self, run: usize) -> Vec<usize> {
        let Some(report) = &self.runs[run].run.compensation else { return Vec::new() };
        let is_left = |call: &ActionCall| {
            let reported = report.not_undone.iter().any(|left| left.action_call == call.id);
            let by_children = call.children.iter().any(Child::may_have_made_changes);
            call.run == report.run && (by_children || call.may_have_changed_the_world()) && !reported
        };
        let mut left: Vec<_> = (0..self.calls.len()).filter(|&index| is_left(&self.calls[index])).collect();
        left.sort_by_key(|&index| self.calls[index].send_by);
        left
    }

    /// Proposes the next undo, or says how the Run ends.
    pub(super) fn undo_next(&mut self, run: usize) -> Option<Ending> {
        let Some(original) = self.left_to_undo(run).pop() else { return Some(self.compensation_ending(run)) };
        match self.undo_of(&self.calls[original]) {
            Ok((action, arguments)) => {
                let mut call =
                    self.new_call(run, new_id("call"), &self.calls[original].binding, &action, arguments);
                call.compensates = Some(self.calls[original].id.clone());
                self.mark_compensation(run, original, CallStatus::Compensating, None);
                self.admit(run, call, None);
            }
            Err(why) => self.mark_compensation(run, original, self.calls[original].status, Some(why)),
        }
        None
    }

    /// The action and arguments that the manifest gives for undoing a call.
    fn undo_of(&self, call: &ActionCall) -> Result<(String, Value), Failure> {
        let impossible = |why: String| FailureCode::NoCompensation.because(why);
        let children: Vec<_> = call
            .children
            .iter()
            .filter(|child| child.may_have_made_changes())
            .map(|child| &child.run)
            .collect();
        if !children.is_empty() {
            return Err(impossible(format!(
                "Its children's changes are their own. Compensate {}.",
                listed(children)
            )));
        }
        if call.status != CallStatus::Succeeded {
            return Err(FailureCode::OutcomeUnknown
                .because("It is unknown whether it took effect. Check it by hand."));
        }
        let grant = self.surroundings.setup.grants.get(&call.binding);
        let grant = grant.ok_or_else(|| {
            FailureCode::BindingChanged.because(format!("The binding `{}` is disabled.", call.binding))
        })?;
        let compensation =
            grant.skill.actions.get(&call.action).and_then(|action| action.compensation.as_ref());
        let compensation =
            compensation.ok_or_else(|| impossible("Its manifest gives no `compensation`.".into()))?;
        let record = json!({"arguments": call.arguments, "output": call.output});
        let arguments = compensation.arguments.iter().map(|(name, pointer)| {
            let value = record
                .pointer(pointer)
                .ok_or_else(|| impossible(format!("The call has nothing at `{pointer}`.")))?;
            Ok((name.clone(), value.clone()))
        });
        Ok((compensation.action.clone(), arguments.collect::<Result<_, _>>()?))
    }

    /// Passes the end of an undo on to the call that it was undoing.
    pub(super) fn settle_compensation(&mut self, run: usize, undo: usize) {
        let Some(original) = self.calls[undo].compensates.as_ref().and_then(|id| self.call_index(id)) else {
            return;
        };
        match self.calls[undo].error.clone() {
            None => self.mark_compensation(run, original, CallStatus::Compensated, None),
            why => self.mark_compensation(run, original, CallStatus::Succeeded, why),
        }
    }

    /// A Run that stops early still accounts for every change.
    pub(super) fn report_the_rest(&mut self, run: usize, why: &Failure) {
        for original in self.left_to_undo(run).into_iter().rev() {
            self.mark_compensation(run, original, self.calls[original].status, Some(why.clone()));
        }
    }

    fn mark_compensation(&mut self, run: usize, original: usize, status: CallStatus, error: Option<Failure>) {
        let call = self.change_call(original);
        call.status = status;
        let (action_call, action) = (call.id.clone(), call.label());
        match (&mut self.change_run(run).run.compensation, error.clone()) {
            (Some(report), Some(error)) => {
                report.not_undone.push(NotUndone { action_call: action_call.clone(), action, error })
            }
            (Some(report), None) if status == CallStatus::Compensated => {
                report.undone.push(action_call.clone())
            }
            _ => {}
        }
        self.emit(Some(run), EventData::CallCompensation { action_call, status, error });
    }

    fn compensation_ending(&self, run: usize) -> Ending {
        let report = self.runs[run].run.compensation.iter();
        let undone = report.clone().flat_map(|report| &report.undone).filter_map(|id| self.call_index(id));
        let undone: Vec<_> = undone
            .map(|index| format!("`{}` ({})", self.calls[index].label(), self.calls[index].id))
            .collect();
        let done = if undone.is_empty() {
            "Nothing was undone.".into()
        } else {
            format!("Undone: {}.", undone.join(", "))
        };
        let left = report.flat_map(|report| &report.not_undone);
        let left: String = left
            .map(|left| {
                format!(" `{}` ({}) was not undone. {}", left.action, left.action_call, left.error.message)
            })
            .collect();
        if left.is_empty() {
            Ending::Completed(done)
        } else {
            Ending::Failed(FailureCode::CompensationIncomplete.because(done + &left))
        }
    }
}
