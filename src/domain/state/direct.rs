//! A direct Run that is given one call, and ends as that call does.

use super::finish::Ending;
use super::{Incoming, SessionState};
use crate::domain::access::Caller;
use crate::domain::error::Result;
use crate::domain::names::new_id;
use crate::domain::run::{GivenCall, RunKind};

impl SessionState {
    /// Queues the Run, and returns its id.
    pub fn direct(&mut self, caller: &Caller, message: &Incoming, call: GivenCall) -> Result<String> {
        let index = self.queue(caller, RunKind::Direct, message)?;
        self.runs[index].progress.given = Some(call);
        Ok(self.runs[index].run.id.clone())
    }

    /// Proposes the call, or says how the Run ends.
    pub(super) fn make_given_call(&mut self, run: usize) -> Option<Ending> {
        if let Some(GivenCall { binding, action, arguments }) = self.change_run(run).progress.given.take() {
            self.admit(run, self.new_call(run, new_id("call"), &binding, &action, arguments), None);
            return None;
        }
        let call = self.calls_where(run, |_| true).pop().map(|index| &self.calls[index]);
        Some(match call.and_then(|call| call.error.clone()) {
            Some(failure) => Ending::Failed(failure),
            None => Ending::Completed(
                call.map(|call| format!("`{}` succeeded.", call.label())).unwrap_or_default(),
            ),
        })
    }
}
