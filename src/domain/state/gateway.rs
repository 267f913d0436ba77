//! A gateway Session: one direct Run for each distinct call, until its result is collected.

use super::{Incoming, SessionState};
use crate::domain::access::Caller;
use crate::domain::error::Result;
use crate::domain::event::EventData;
use crate::domain::gateway::{Uncollected, fingerprint};
use crate::domain::limits;
use crate::domain::run::GivenCall;

impl SessionState {
    /// For a Session that has just opened. Nobody here knows what the outside agent has read.
    pub fn become_gateway(&mut self) {
        let session = &mut self.record.session;
        (session.gateway, session.tainted, session.tainted_by) = (true, true, Some("gateway".into()));
    }

    /// Returns the id of the call's Run: that of the same call, if one is uncollected.
    pub fn take_call(&mut self, caller: &Caller, call: &GivenCall) -> Result<String> {
        let fingerprint = fingerprint(&self.surroundings.setup, call);
        if let Some(first) = self.record.uncollected.iter().find(|known| known.fingerprint == fingerprint) {
            return Ok(first.run.clone());
        }
        let input = &format!("Call `{}.{}` for an outside agent.", call.binding, call.action);
        let run = self.direct(caller, &Incoming { input, ..Incoming::default() }, call.clone())?;
        if self.record.uncollected.len() >= limits::UNCOLLECTED_CALLS
            && let Some(oldest) =
                self.record.uncollected.iter().position(|known| self.run(&known.run).is_none())
        {
            self.record.uncollected.remove(oldest);
        }
        self.record.uncollected.push(Uncollected { fingerprint, run: run.clone() });
        Ok(run)
    }

    /// From now on, the same call is a new one.
    pub fn collect(&mut self, run: &str) {
        if let Some(at) = self.record.uncollected.iter().position(|known| known.run == run) {
            self.record.uncollected.remove(at);
            self.emit_for(run, EventData::RunCollected {});
        }
    }
}
