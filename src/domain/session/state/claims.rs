//! A call that a Runner executes: offered, claimed, kept alive and reported.

use std::time::Duration;

use super::SessionState;
use crate::domain::DateTime;
use crate::domain::access::caller::Caller;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::{json, limits};
use crate::domain::session::artifact::Artifact;
use crate::domain::session::attachment;
use crate::domain::session::call::action_call::{ActionCall, CallStatus, Report};
use crate::domain::session::call::claim::{self, Claim, ClaimRecord, ClaimResult, Heartbeat, Taker};
use crate::domain::session::event::EventData;
use crate::domain::session::failure::FailureCode;
use crate::domain::session::run::{Executor, WakeCondition};

impl SessionState {
    pub(super) fn offer(&mut self, run: usize, index: usize) {
        let call = &self.calls[index];
        let grant = self.surroundings.setup.grants.get(&call.binding);
        match grant.filter(|_| call.claims.len() < limits::CLAIMS_PER_CALL) {
            Some(grant) => {
                // An agent that paused for the decision may take a while to be started again.
                let may_be_away =
                    call.executor == Executor::Caller && (call.approval.is_some() || call.verifies.is_some());
                let until = self.now
                    + match grant.binding.runner_wait_seconds {
                        None if may_be_away => limits::APPROVED_CALLER_WAIT,
                        seconds => {
                            Duration::from_secs(seconds.unwrap_or(limits::DEFAULT_RUNNER_WAIT_SECONDS).into())
                        }
                    };
                self.park(run, index, WakeCondition::Runner, vec![call.id.clone()], Some(until))
            }
            None => self.give_up_on_runners(run, index, "kept handing this call back"),
        }
    }

    /// Takes an offer back for a pause, and ends one whose time is up.
    pub(super) fn review_offer(&mut self, run: usize, index: usize, is_due: bool) {
        if self.surroundings.setup.deployment.paused {
            let call = self.change_call(index);
            call.waits_for = None;
            let (action_call, reason) = (call.id.clone(), "Its deployment is paused.".into());
            self.emit(Some(run), EventData::CallRequeued { action_call, reason });
        } else if is_due {
            self.give_up_on_runners(run, index, "did not claim this call within `runner_wait_seconds`");
        }
    }

    fn give_up_on_runners(&mut self, run: usize, index: usize, why: &str) {
        let why = match (self.calls[index].executor, &self.calls[index].pool) {
            (Executor::Countersign, Some(pool)) => {
                format!("The Runners of the pool `{pool}` {why}, so it was not sent.")
            }
            _ => format!("The agent that asked {why}, so it was not executed."),
        };
        self.end_unsent(run, index, CallStatus::Failed, FailureCode::RunnerUnavailable.because(why));
    }

    /// Rechecks an offered call and marks it `running`. The same request again gets the same claim.
    pub fn claim(&mut self, id: &str, taker: &Taker) -> Option<Claim> {
        let (run, index) = (self.active_index()?, self.call_index(id)?);
        if self.restore_since(run).is_some() && self.calls[index].is_offered() {
            self.review_after_restore(run);
            self.show_status(run);
            self.changes.wake = true;
        }
        if let Some(wake) = self.calls[index].waits_for.as_ref().filter(|_| self.calls[index].is_offered()) {
            self.review_offer(run, index, wake.until <= Some(self.now));
            if self.calls[index].is_offered() && self.recheck(run, index) {
                self.hand_over(run, index, taker);
            } else {
                self.changes.wake = true;
            }
            self.show_status(run);
        }
        let call = &self.calls[index];
        let held = call.claim().filter(|held| held.request_digest == taker.request)?;
        let milliseconds = |time: chrono::Duration| time.num_milliseconds().max(0) as u64;
        Some(Claim {
            id: held.id.clone(),
            action_call: call.id.clone(),
            run: call.run.clone(),
            session: call.session.clone(),
            deployment: call.deployment.clone(),
            binding: call.binding.clone(),
            skill: call.skill.clone()?,
            action: call.action.clone(),
            effect: call.effect?,
            idempotency: call.idempotency,
            attempt: call.attempts,
            arguments: call.arguments.clone(),
            idempotency_key: call.id.clone(),
            principal: call.principal.clone(),
            context: self.session().context.clone(),
            start_within_ms: milliseconds(held.start_by - self.now),
            heartbeat_ms: self.surroundings.lease.as_millis() as u64 / 4,
            timeout_ms: milliseconds(call.settle_after? - held.start_by),
        })
    }

    /// Claims the active Run's calls that its caller is to execute.
    pub fn claim_own(&mut self, taker: &Taker, most: usize, only_reads: bool) -> Vec<Claim> {
        let is_own = |call: &ActionCall| {
            call.executor == Executor::Caller
                && call.principal == taker.principal
                && !(only_reads && call.changes_the_world())
        };
        let is_repeat =
            |call: &ActionCall| call.claim().is_some_and(|held| held.request_digest == taker.request);
        let Some(run) = self.active_index() else { return Vec::new() };
        let mut wanted = self.calls_where(run, is_repeat);
        if wanted.is_empty() {
            wanted = self.calls_where(run, |call| call.is_offered() && is_own(call));
        }
        wanted
            .into_iter()
            .take(most)
            .filter_map(|index| self.claim(&self.calls[index].id.clone(), taker))
            .collect()
    }

    fn hand_over(&mut self, run: usize, index: usize, taker: &Taker) {
        self.mark_running(run, index);
        let (now, lapses_at) = (self.now, self.next_lapse(index));
        let call = self.change_call(index);
        call.waits_for = None;
        call.claims.push(ClaimRecord {
            id: claim::new_id(&call.run),
            runner: taker.runner.clone(),
            principal: taker.principal.clone(),
            claimed_at: now,
            start_by: call.send_by.unwrap_or(now),
            lapses_at,
            request_digest: taker.request.clone(),
            result_digest: None,
        });
    }

    fn next_lapse(&self, index: usize) -> DateTime {
        (self.now + self.surroundings.lease).min(self.calls[index].settle_after.unwrap_or(self.now))
    }

    /// When a worker must next look at the Run's claims.
    pub fn first_lapse(&self) -> Option<DateTime> {
        let own = self.calls_where(self.active_index()?, |_| true).into_iter();
        own.filter_map(|index| self.calls[index].claim()).map(|held| held.lapses_at).min()
    }

    /// The places of a claim's call and of the claim within it. Someone else's does not exist.
    fn find_claim(&self, id: &str, caller: &Caller) -> Result<(usize, usize)> {
        let calls = self.calls.iter().enumerate();
        let mut served = calls.filter(|(_, call)| match call.executor {
            Executor::Caller => call.principal == caller.principal,
            Executor::Countersign => call.pool.as_ref().is_some_and(|pool| caller.serves(pool)),
        });
        served
            .find_map(|(index, call)| Some((index, call.claims.iter().position(|claim| claim.id == id)?)))
            .ok_or_else(|| Error::missing("claim", id))
    }

    /// A claim's call, and whether the claim is still the one in flight.
    pub fn claimed_call(&self, id: &str, caller: &Caller) -> Result<(&ActionCall, bool)> {
        let call = &self.calls[self.find_claim(id, caller)?.0];
        Ok((call, call.claim().is_some_and(|held| held.id == id)))
    }

    /// Appends no event, so that a long call does not fill the log.
    pub fn beat(&mut self, id: &str, caller: &Caller) -> Result<Heartbeat> {
        let (index, at) = self.find_claim(id, caller)?;
        let (call, is_held) = self.claimed_call(id, caller)?;
        let is_over = call.settle_after.is_none_or(|at| at <= self.now);
        let is_canceled = self.run(&call.run).is_none_or(|record| record.run.cancel_requested);
        if is_held {
            self.change_call(index).claims[at].lapses_at = self.next_lapse(index);
        }
        Ok(Heartbeat { cancel_requested: !is_held || is_over || is_canceled })
    }

    /// If the call's Run has ended, the caller must have loaded it as for `record_late`.
    /// `made` goes with the reply, and `pictured` has the images of an MCP result.
    pub fn report(
        &mut self,
        id: &str,
        caller: &Caller,
        result: &ClaimResult,
        (made, pictured): (&[Artifact], &[Artifact]),
    ) -> Result<&ActionCall> {
        let ((index, at), digest) = (self.find_claim(id, caller)?, json::digest(result));
        let (call, setup) = (&self.calls[index], self.surroundings.setup.clone());
        let ClaimRecord { start_by, claimed_at, .. } = call.claims[at];
        match &call.claims[at].result_digest {
            Some(first) if *first == digest => return Ok(&self.calls[index]),
            Some(_) => {
                return Err(Error::state_conflict("This claim already has another result, which stands."));
            }
            None => {}
        }
        if let Some(other) = made.iter().find(|artifact| artifact.action_call != call.id) {
            return Err(Error::missing("artifact of this claim", &other.id));
        }
        let bound = setup.action(&call.binding, &call.action);
        let action = bound
            .filter(|(grant, _)| call.skill.as_ref() == Some(&grant.binding.skill))
            .map(|(_, action)| action);
        let kept_fields = bound.map_or(&[][..], |(_, action)| &action.definition.output_fields);
        let report = Report {
            images: attachment::images(pictured.iter().chain(made).filter(|_| kept_fields.is_empty())),
            call: call.id.clone(),
            send_by: Some(start_by),
            outcome: result.outcome(call, action).keeping(kept_fields),
            untrusted: action.is_none_or(|action| action.definition.untrusted_output),
        };
        if let Some(run) = self.active_index().filter(|_| call.claim().is_some_and(|held| held.id == id)) {
            self.change_run(run).run.artifacts.extend_from_slice(made);
            self.record_sending_time((self.now - claimed_at).to_std().unwrap_or_default());
        }
        self.change_call(index).claims[at].result_digest = Some(digest);
        self.record_late(&report);
        Ok(&self.calls[index])
    }
}
