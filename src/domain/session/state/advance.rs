//! Decides what the active Run does next. Live work and recovery take the same path.

use super::SessionState;
use super::finish::Ending;
use crate::domain::DateTime;
use crate::domain::common::limits;
use crate::domain::session::attachment::Shown;
use crate::domain::session::call::action_call::ActionCall;
use crate::domain::session::call::approval::ApprovalStatus;
use crate::domain::session::event::EventData;
use crate::domain::session::failure::{Failure, FailureCode};
use crate::domain::session::run::{RunKind, RunStatus};
use crate::domain::session::session::TAINTED_BY_ATTACHMENT;
use crate::domain::session::transcript::Entry;
use crate::domain::session::{artifact, output};

/// What the holder of the Run's lease does once the state is committed.
#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// Call the model.
    Turn,
    /// Have the model summarise the Session's earlier Runs.
    Summarise,
    /// Send these calls, which are now `running`.
    Send(Vec<String>),
    /// Give the lease back. The job is due again at this time, or sooner if it is woken.
    Rest(DateTime),
    /// The Run has ended.
    Done,
}

impl SessionState {
    /// Only the holder of the Run's lease may call this, and only with no call of its own in flight.
    /// Without `may_work`, it brings the Run up to date and starts nothing.
    pub fn advance(&mut self, id: &str, may_work: bool) -> Step {
        let Some(run) = self.active_index().filter(|&index| self.runs[index].run.id == id) else {
            return Step::Done;
        };
        self.expire_approvals(run);
        self.review_unsent(run);
        self.escalate(run);
        self.remind(run);
        self.unpark(run);
        let still_out = self.recover_lost_calls(run);
        self.review_after_restore(run);
        if let Some(settle_after) = still_out {
            self.show_status(run);
            return Step::Rest(self.next_deadline(run).map_or(settle_after, |other| other.min(settle_after)));
        }
        loop {
            if let Some(ending) = self.forced_ending(run) {
                self.finish(run, ending);
                return Step::Done;
            }
            if let Some(until) = self.reason_to_rest(run, may_work) {
                self.show_status(run);
                return Step::Rest(until);
            }
            if self.runs[run].run.status == RunStatus::Queued {
                self.start(run);
            }
            self.show_status(run);
            if self.lacks_time_to_send(run) {
                // Not at once, or this same worker would claim it again.
                return Step::Rest(self.now + limits::OVERDUE_TIME);
            }
            if !self.sendable(run).is_empty() {
                match self.dispatch(run) {
                    sent if sent.is_empty() => continue,
                    sent => return Step::Send(sent),
                }
            }
            if self.runs[run].run.kind == RunKind::Reply {
                return self.between_turns(run);
            }
            let is_undo = self.runs[run].run.compensation.is_some();
            if let Some(ending) = if is_undo { self.undo_next(run) } else { self.make_given_calls(run) } {
                self.finish(run, ending);
                return Step::Done;
            }
        }
    }

    fn forced_ending(&self, run: usize) -> Option<Ending> {
        if self.runs[run].run.cancel_requested || self.is_retired(run) {
            return Some(Ending::Canceled);
        }
        if self.surroundings.tenant_disabled {
            return Some(Ending::Failed(
                FailureCode::TenantDisabled.because("The operator has disabled this tenant."),
            ));
        }
        let fatal = self.calls_where(run, |call| {
            call.verifies.is_none() && call.code().is_some_and(FailureCode::stops_the_run)
        });
        let call = &self.calls[*fatal.first()?];
        // An outside agent has only this to go by.
        let doubtful = self.calls_where(run, |call| call.is_in_doubt() && self.session().gateway);
        if let Some(unknown) = doubtful.first().and_then(|&index| self.calls[index].error.clone()) {
            return Some(Ending::Failed(unknown));
        }
        let error = call.error.as_ref()?;
        Some(Ending::Failed(error.code.because(format!(
            "`{}` did not go through. {}",
            call.label(),
            error.message
        ))))
    }

    fn reason_to_rest(&self, run: usize, may_work: bool) -> Option<DateTime> {
        if self.is_held(run) {
            self.next_deadline(run)
        } else if self.surroundings.setup.deployment.paused {
            Some(self.now + limits::PAUSE_RECHECK)
        } else if !may_work {
            Some(self.read_at)
        } else {
            self.runs[run]
                .progress
                .route
                .retry_at
                .filter(|at| *at > self.now)
                .max(self.awaits_reconciling(run))
        }
    }

    /// When the first of the Run's waits runs out.
    fn next_deadline(&self, run: usize) -> Option<DateTime> {
        let pending = self.pending_approvals(run).into_iter().map(|index| &self.approvals[index]);
        let times =
            pending.flat_map(|one| [Some(one.terms.expires_at), one.next_escalation(), one.next_reminder()]);
        times.chain([self.next_unparking(run)]).flatten().min()
    }

    pub(super) fn pending_approvals(&self, run: usize) -> Vec<usize> {
        let id = &self.runs[run].run.id;
        let pending = |index: &usize| {
            self.approvals[*index].run == *id && self.approvals[*index].status == ApprovalStatus::Pending
        };
        (0..self.approvals.len()).filter(pending).collect()
    }

    /// Whether nothing can move until something outside the Run happens.
    fn is_held(&self, run: usize) -> bool {
        let moving =
            !self.sendable(run).is_empty() || !self.calls_where(run, ActionCall::is_in_flight).is_empty();
        !moving && self.awaited(run).is_some() && self.forced_ending(run).is_none()
    }

    /// Makes `status` and `wake` agree with the Run's calls.
    pub(super) fn show_status(&mut self, run: usize) {
        let wake = self.awaited(run).filter(|_| self.is_held(run));
        if wake == self.runs[run].run.wake {
            return;
        }
        let shown = &mut self.change_run(run).run;
        shown.status = if wake.is_some() { RunStatus::Waiting } else { RunStatus::Running };
        shown.wake.clone_from(&wake);
        self.emit(Some(run), wake.map_or(EventData::RunResumed {}, |wake| EventData::RunWaiting { wake }));
    }

    fn start(&mut self, run: usize) {
        let setup = self.surroundings.setup.clone();
        let record = self.change_run(run);
        record.run.status = RunStatus::Running;
        record.progress.revision = Some(setup.revision.clone());
        let mut input = record.run.input.clone() + &artifact::announce(&record.run.attachments);
        if record.progress.taints {
            self.taint(Some(run), TAINTED_BY_ATTACHMENT);
        }
        self.surroundings.offered = setup.clone();
        input.extend(self.output_schema().map(output::request));
        let files = Shown::all(self.shown_attachments(), self.capacity() / 4);
        let notes: String = self
            .record
            .notes
            .drain(..)
            .chain(self.record.findings.drain(..))
            .map(|note| format!("[{note}]\n\n"))
            .collect();
        if !self.session().gateway {
            self.append(Entry::user(notes + &input, files));
        }
        let agent_version = self
            .session()
            .member
            .as_ref()
            .map_or(setup.deployment.agent_version.unwrap_or(0), |member| member.agent_version);
        self.emit(Some(run), EventData::RunStarted { agent_version });
    }

    /// With every call ended: hand the results over, and take another Turn if the bounds allow.
    fn between_turns(&mut self, run: usize) -> Step {
        match self.close_turn(run).and_then(|()| self.check_limits(run)) {
            Ok(()) if self.should_summarise(run) => Step::Summarise,
            Ok(()) => Step::Turn,
            Err(failure) => {
                self.finish(run, Ending::Failed(failure));
                Step::Done
            }
        }
    }

    fn check_limits(&self, run: usize) -> Result<(), Failure> {
        let (used, most) = (self.own_spend(run), self.own_limits(run));
        let spent = [
            ("run_turns", "Turns", used.turns, most.turns),
            ("run_tokens", "tokens", used.tokens, most.tokens),
            ("run_seconds", "seconds", used.seconds, most.seconds),
        ];
        if let Some((field, unit, _, limit)) = spent.into_iter().find(|(_, _, used, limit)| used >= limit) {
            let progress = &self.runs[run].progress;
            let shared = progress.share.is_some() || !progress.lent.is_empty();
            let share = if shared { "its share of " } else { "" };
            return Err(FailureCode::LimitExceeded
                .because(format!("The Run reached its limit of {limit} {unit} ({share}`limits.{field}`).")));
        }
        if let Some(message) = self.history.allowance.spent {
            return Err(FailureCode::BudgetExceeded.because(message));
        }
        match self.model() {
            Some(_) => Ok(()),
            None if self.surroundings.profile.is_some() => Err(FailureCode::ModelUnavailable
                .because("No model in the profile `accepts` this message's attachments any more.")),
            None => Err(FailureCode::ModelUnavailable.because(self.missing_profile())),
        }
    }

    /// How many workers in a row the active Run may lose. A reconciling read begins just when they are being lost.
    pub fn bearable_losses(&self) -> i32 {
        match self.active().is_some_and(|active| active.progress.inquiry.is_some()) {
            true => limits::RECONCILE_LOSSES,
            false => limits::JOB_LOSSES,
        }
    }

    /// Ends a Run whose job keeps outliving its workers.
    pub fn abandon(&mut self, id: &str) {
        let Some(run) = self.active_index().filter(|&index| self.runs[index].run.id == id) else { return };
        if self.recover_lost_calls(run).is_none() {
            let cause =
                format!("{} workers in a row were lost while working on this Run.", self.bearable_losses());
            self.finish(run, Ending::Failed(FailureCode::WorkerLost.because(cause)));
        }
    }
}
