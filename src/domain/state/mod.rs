//! A Session's live state, and every transition that it can make.
//!
//! A use case or a worker loads the state, applies transitions in memory, and commits what
//! changed in one statement. The commit fails if the Session has moved meanwhile, so nothing is
//! locked while we think.

mod admit;
mod advance;
mod cards;
mod children;
mod compensate;
mod decide;
mod direct;
mod dispatch;
mod finish;
mod gateway;
mod message;
mod park;
mod summary;
mod tasks;
mod turn;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use advance::Step;
pub use decide::Decided;
pub use message::Incoming;

use super::DateTime;
use super::action_call::ActionCall;
use super::admit::Door;
use super::approval::Approval;
use super::budget::Allowance;
use super::card::Card;
use super::event::{Event, EventData, MessageRole};
use super::profile::Profile;
use super::run::RunRecord;
use super::schedule::Schedule;
use super::session::{Session, SessionRecord};
use super::setup::Setup;
use super::source_policy::SourcePolicy;
use super::task::Task;
use super::transcript::Entry;
use super::work::Errand;
use crate::domain::run::Run;

pub struct SessionState {
    pub tenant: String,
    pub record: SessionRecord,
    /// The unfinished Runs in queue order, and those finished since the last commit.
    pub runs: Vec<RunRecord>,
    /// The calls of those Runs, oldest first.
    pub calls: Vec<ActionCall>,
    pub approvals: Vec<Approval>,
    pub transcript: Vec<Entry>,
    pub surroundings: Surroundings,
    pub history: History,
    /// In a gateway Session, where no Run waits for another: the one that counts as active.
    pub focus: Option<String>,
    /// Never behind the database's clock.
    pub now: DateTime,
    /// Never ahead of the database's clock.
    pub read_at: DateTime,
    pub changes: Changes,
}

/// What the Session's transitions read and never change.
#[derive(Clone)]
pub struct Surroundings {
    /// The deployment as it is now, which admission uses.
    pub setup: Arc<Setup>,
    /// The deployment as it was when the active Run started, which the model is shown.
    pub offered: Arc<Setup>,
    pub profile: Option<Profile>,
    pub tenant_disabled: bool,
    pub has_budget: bool,
    pub has_webhooks: bool,
    /// How long a worker has, from marking a call `running`, to send it.
    pub send_window: std::time::Duration,
}

/// What admission needs from beyond the active Run. Loaded only as far as the deployment uses it.
#[derive(Default)]
pub struct History {
    /// Calls of the Session's finished Runs.
    pub earlier: Vec<ActionCall>,
    /// The principal's recent calls in other Sessions.
    pub elsewhere: Vec<ActionCall>,
    /// Identifies `elsewhere`, so that the commit can tell if another Session added to it.
    pub elsewhere_since: Option<(String, DateTime)>,
    /// The calls of the conversation's other Sessions, where policy looks at them.
    pub kin: Option<Vec<ActionCall>>,
    pub sources: Option<SourcePolicy>,
    pub allowance: Allowance,
}

/// What has changed since the last commit.
#[derive(Default)]
pub struct Changes {
    pub events: Vec<Event>,
    pub runs: BTreeSet<String>,
    pub calls: BTreeSet<String>,
    pub approvals: BTreeSet<String>,
    pub cards: Vec<Card>,
    pub tasks: Vec<Task>,
    pub schedules: Vec<Schedule>,
    /// New Sessions, for children and tasks, that are committed with this one.
    pub spawned: Vec<SessionState>,
    /// Jobs to make due: now, or at the time given.
    pub errands: Vec<(Errand, Option<DateTime>)>,
    pub dropped_errands: Vec<Errand>,
    /// How many entries at the transcript's end are new.
    pub entries: usize,
    /// Tokens to charge, by principal.
    pub usage: Vec<(String, u64)>,
    /// How long the model took, if the change records its answer.
    pub model_milliseconds: u64,
    /// Who queued a Run, for the limit on Runs a minute.
    pub queued_by: Option<String>,
    /// Whether the active Run has new work for a worker.
    pub wake: bool,
    /// Whether a call was admitted against `History::elsewhere`.
    pub admitted: bool,
    /// The commit must fail once the database's clock has passed this.
    pub not_after: Option<DateTime>,
}

impl SessionState {
    pub fn session(&self) -> &Session {
        &self.record.session
    }

    fn active_index(&self) -> Option<usize> {
        let in_focus = |run: &Run| !self.session().gateway || self.focus.as_ref() == Some(&run.id);
        self.runs.iter().position(|record| !record.run.status.has_ended() && in_focus(&record.run))
    }

    /// The Run that the Session is answering.
    pub fn active(&self) -> Option<&RunRecord> {
        self.active_index().map(|index| &self.runs[index])
    }

    pub fn run(&self, id: &str) -> Option<&RunRecord> {
        self.runs.iter().find(|record| record.run.id == id)
    }

    /// The Runs whose rows and calls are loaded with the Session: the unfinished ones, active first,
    /// and any that they undo.
    pub fn open_runs(&self) -> Vec<&str> {
        let unfinished = self.runs.iter().filter(|record| !record.run.status.has_ended());
        let undone =
            unfinished.clone().filter_map(|record| Some(record.run.compensation.as_ref()?.run.as_str()));
        unfinished.map(|record| record.run.id.as_str()).chain(undone).collect()
    }

    /// Forgets what a commit has stored and the Session no longer needs.
    pub fn committed(&mut self) {
        self.changes = Changes::default();
        let open: Vec<String> = self.open_runs().into_iter().map(str::to_owned).collect();
        self.runs.retain(|record| open.contains(&record.run.id));
        self.calls.retain(|call| open.contains(&call.run));
        self.approvals.retain(|approval| open.contains(&approval.run));
    }

    fn emit(&mut self, run: Option<usize>, data: EventData) {
        let session = &mut self.record.session;
        session.last_seq += 1;
        session.updated_at = session.updated_at.max(self.now);
        let run = run.map(|index| self.runs[index].run.id.clone());
        self.changes.events.push(Event { seq: session.last_seq, run, created_at: session.updated_at, data });
    }

    fn say(&mut self, run: usize, role: MessageRole, text: String, interim: bool) {
        let thread = self.runs[run].run.thread.clone();
        let artifacts = if role == MessageRole::Assistant && !interim {
            self.runs[run].run.artifacts.clone()
        } else {
            Vec::new()
        };
        self.emit(Some(run), EventData::MessageCreated { role, text, interim, thread, artifacts });
    }

    fn send(&mut self, errand: Errand) {
        if !self.changes.errands.iter().any(|(known, _)| *known == errand) {
            self.changes.errands.push((errand, None));
        }
    }

    fn append(&mut self, entry: Entry) {
        self.transcript.push(entry);
        self.record.transcript_length += 1;
        self.changes.entries += 1;
    }

    fn change_run(&mut self, index: usize) -> &mut RunRecord {
        let record = &mut self.runs[index];
        if self.changes.runs.insert(record.run.id.clone()) {
            record.run.version += 1;
        }
        record.run.updated_at = self.now;
        record
    }

    fn change_call(&mut self, index: usize) -> &mut ActionCall {
        let call = &mut self.calls[index];
        self.changes.calls.insert(call.id.clone());
        call.updated_at = self.now;
        call
    }

    fn change_approval(&mut self, index: usize) -> &mut Approval {
        let approval = &mut self.approvals[index];
        if self.changes.approvals.insert(approval.id.clone()) {
            approval.version += 1;
        }
        approval.updated_at = self.now;
        approval
    }

    fn call_index(&self, id: &str) -> Option<usize> {
        self.calls.iter().position(|call| call.id == id)
    }

    /// Indexes of a Run's calls that pass a test.
    fn calls_where(&self, run: usize, test: impl Fn(&ActionCall) -> bool) -> Vec<usize> {
        let id = &self.runs[run].run.id;
        (0..self.calls.len())
            .filter(|&index| self.calls[index].run == *id && test(&self.calls[index]))
            .collect()
    }

    /// The door as seen by a call that follows those `before` it.
    fn door(&self, before: impl Fn(usize) -> bool) -> Door<'_> {
        let own = self.calls.iter().enumerate().filter(|(index, _)| before(*index)).map(|(_, call)| call);
        let setup = &*self.surroundings.setup;
        Door {
            setup,
            policy: &setup.policy,
            session: &self.record,
            earlier: self.history.earlier.iter().chain(own).collect(),
            elsewhere: &self.history.elsewhere,
            kin: self.history.kin.as_deref().unwrap_or_default(),
            sources: self.history.sources.as_ref(),
            allowance: Allowance {
                run_actions: self.active_index().map(|run| self.own_limits(run).actions),
                ..self.history.allowance
            },
        }
    }
}
