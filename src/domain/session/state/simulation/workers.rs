//! Workers, with the model and the shop that they call. Each does one small thing at a time, so that
//! anything else can come between: a worker that is not picked while time passes is a frozen one.

use std::time::Duration;

use serde_json::json;

use super::World;
use super::people::customer;
use super::storage::{Fence, LEASE, Verdict};
use crate::domain::common::limits;
use crate::domain::common::names::new_id;
use crate::domain::common::usage::Usage;
use crate::domain::session::call::action_call::{ActionCall, Outcome, Report};
use crate::domain::session::failure::FailureCode;
use crate::domain::session::state::{SessionState, Step};
use crate::domain::session::transcript::{Answer, Assistant, ModelError, ModelErrorKind, ToolCall};
use crate::domain::session::work::{Errand, Intent};

type Finding = Box<dyn Fn(&mut SessionState)>;

pub struct Worker {
    run: String,
    epoch: u32,
    state: SessionState,
    next: Next,
}

enum Next {
    Take(Step),
    /// With what it found out by sending, if it did.
    Record(Finding, Vec<Report>),
}

impl World {
    /// Says whether there was anything to do.
    pub fn work(&mut self) -> bool {
        let (now, workers) = (self.storage.now, self.workers.len());
        let due = self.storage.jobs.iter().enumerate().filter(|(_, job)| job.claimable_at() <= now);
        let choices: Vec<_> = (0..workers).chain(due.map(|(job, _)| workers + job)).collect();
        match self.pick(choices) {
            Some(worker) if worker < workers => {
                let worker = self.workers.swap_remove(worker);
                self.carry_on(worker);
            }
            Some(job) => self.claim(job - workers),
            None => return false,
        }
        true
    }

    pub fn lose_a_worker(&mut self) {
        if let Some(worker) = self.pick(0..self.workers.len()) {
            self.workers.swap_remove(worker);
        }
    }

    fn claim(&mut self, job: usize) {
        let job = &mut self.storage.jobs[job];
        job.losses += i32::from(job.leased_until.is_some());
        (job.epoch, job.leased_until) = (job.epoch + 1, Some(self.storage.now + LEASE));
        let (run, epoch, is_hopeless) = (job.id.clone(), job.epoch, job.losses >= limits::JOB_LOSSES);
        if let Some(errand) = Errand::parse(&run) {
            return self.run_errand(errand);
        }
        let (state, id) = (self.storage.load(&run), run.clone());
        let finding: Finding =
            if is_hopeless { Box::new(move |state| state.abandon(&id)) } else { Box::new(|_| {}) };
        self.carry_on(Worker { run, epoch, state, next: Next::Record(finding, Vec::new()) });
    }

    fn run_errand(&mut self, errand: Errand) {
        let storage = &mut self.storage;
        let mut state = match &errand {
            Errand::Report(id) => {
                let its = storage.session(id);
                let mut state = storage.load(its.record.session.parent.as_ref().unwrap());
                state.receive_report(
                    its.runs.iter().find(|record| record.run.id == *id).unwrap(),
                    &its.record,
                );
                state
            }
            Errand::Cancel(id) => {
                let mut state = storage.load(id);
                state.cancel(id, &customer());
                state
            }
            _ => return storage.jobs.retain(|job| job.id != errand.id()),
        };
        state.changes.dropped_errands.push(errand);
        assert_eq!(storage.commit(&mut state, None), Verdict::Committed);
    }

    fn carry_on(&mut self, Worker { run, epoch, mut state, next }: Worker) {
        let next = match next {
            Next::Take(Step::Turn) => Next::Record(self.ask_the_model(&state), Vec::new()),
            Next::Take(Step::Send(calls)) => self.send(&state, &calls),
            Next::Take(step) => unreachable!("{step:?}"),
            Next::Record(finding, reports) => loop {
                if state.active().is_none_or(|active| active.run.id != run) {
                    return self.record_late(&run, &reports);
                }
                (state.now, state.read_at) = (self.storage.now, self.storage.now);
                finding(&mut state);
                let step = state.advance(&run, true);
                let release_until = if let Step::Rest(until) = step { Some(until) } else { None };
                match self.storage.commit(&mut state, Some(Fence { job: &run, epoch, release_until })) {
                    Verdict::Moved => state = self.storage.load(&run),
                    Verdict::Committed if !matches!(step, Step::Rest(_) | Step::Done) => {
                        break Next::Take(step);
                    }
                    Verdict::Committed => return,
                    Verdict::Fenced => return self.record_late(&run, &reports),
                }
            },
        };
        // A real worker keeps its state between steps, and loads it again only if it must.
        if matches!(next, Next::Take(_)) && self.roll(2) == 0 {
            state = self.storage.load(&run);
        }
        self.workers.push(Worker { run, epoch, state, next });
    }

    fn ask_the_model(&mut self, state: &SessionState) -> Finding {
        let model = state.model().unwrap().clone();
        if !self.is_closing && self.roll(12) == 0 {
            let kind = [ModelErrorKind::Passing(None), ModelErrorKind::Lasting][self.roll(2)];
            let error = ModelError { kind, message: "Overloaded.".into() };
            return Box::new(move |state| state.record_model_error(&model, &error, Duration::ZERO, 0.5));
        }
        let count = if self.is_closing { 0 } else { [0, 1, 1, 1, 2, 3][self.roll(6)] };
        let calls = (0..count).map(|_| self.proposal()).collect();
        let message = Assistant { text: "So.".into(), calls, original: None };
        let answer = Answer { message, usage: Usage::default(), cut_short: None };
        Box::new(move |state| state.record_answer(&model, answer.clone(), Duration::ZERO))
    }

    fn proposal(&mut self) -> ToolCall {
        let cents = json!({"cents": self.cents()});
        let (name, arguments) = match self.roll(20) {
            0..8 => ("shop__refund", cents),
            8..12 => ("shop__charge", cents),
            12 => ("shop__look", cents),
            13 => ("shop__browse", cents),
            14 => ("shop__refund", json!({"cents": "all"})),
            15 => ("no__such_tool", cents),
            16 => ("work__wait", json!({})),
            17 => ("work__start_task", json!({})),
            _ => ("work__fork", json!({"tasks": vec!["Help"; 1 + self.roll(2)]})),
        };
        ToolCall { call: new_id("call"), provider_id: None, name: name.into(), arguments, unusable: None }
    }

    fn send(&mut self, state: &SessionState, ids: &[String]) -> Next {
        let calls = state.calls.iter().filter(|call| ids.contains(&call.id));
        let reports = calls.map(|call| Report {
            images: Vec::new(),
            call: call.id.clone(),
            send_by: call.send_by,
            outcome: self.outcome(call),
            untrusted: call.action == "browse",
        });
        let reports: Vec<_> = reports.collect();
        let sent = reports.clone();
        Next::Record(
            Box::new(move |state| sent.iter().for_each(|report| state.record_outcome(report))),
            reports,
        )
    }

    fn record_late(&mut self, run: &str, reports: &[Report]) {
        for report in reports {
            let mut state = self.storage.load_with_ended_calls(run);
            state.record_late(report);
            assert_eq!(self.storage.commit(&mut state, None), Verdict::Committed);
            super::checker::is_kept(report, self.storage.session(run));
        }
    }

    fn outcome(&mut self, call: &ActionCall) -> Outcome {
        if call.send_by < Some(self.storage.now) {
            return Outcome::NotSent;
        }
        match call.action.as_str() {
            "wait" => return Outcome::Intent(Intent::Wait(self.storage.now + Duration::from_secs(60))),
            "start_task" => return Outcome::Intent(Intent::StartTask("Help".into())),
            "fork" => {
                return Outcome::Intent(Intent::Fork(super::scene::from(call.arguments["tasks"].clone())));
            }
            _ => self.storage.checker.arrived(call),
        }
        match self.roll(10) {
            0 => Outcome::Failed(FailureCode::HttpError.because("400")),
            1 if call.changes_the_world() => Outcome::Failed(FailureCode::OutcomeUnknown.because("503")),
            _ => Outcome::done(json!({"ok": true})),
        }
    }
}
