//! A Session's live state, and every transition that it can make.
//!
//! A use case or a worker loads the state, applies transitions in memory, and commits what
//! changed in one statement. The commit fails if the Session has moved meanwhile, so nothing is
//! locked while we think.

mod admit;
mod advance;
mod cards;
mod children;
mod claims;
mod compensate;
mod decide;
mod direct;
mod dispatch;
mod doubt;
mod finish;
mod gateway;
mod message;
mod park;
mod review;
#[cfg(test)]
mod simulation;
mod summary;
mod tasks;
mod turn;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use advance::Step;
pub use decide::Decided;
pub use message::Incoming;

use super::call::action_call::ActionCall;
use super::call::admit::Door;
use super::call::approval::Approval;
use super::call::claim::Taker;
use super::call::settlement::Doubt;
use super::call::standing::StandingApproval;
use super::card::Card;
use super::event::{Event, EventData, MessageRole};
use super::run::{Run, RunRecord};
use super::schedule::Schedule;
use super::session::{Session, SessionRecord};
use super::task::Task;
use super::transcript::Entry;
use super::work::Errand;
use crate::domain::DateTime;
use crate::domain::access::identity::{Principal, TenantId};
use crate::domain::catalog::manifest::Effect;
use crate::domain::deployment::profile::Profile;
use crate::domain::deployment::setup::Setup;
use crate::domain::policy::budget::{Allowance, Charge};
use crate::domain::policy::counter::{self, Totals};
use crate::domain::policy::source_policy::SourcePolicy;

pub struct SessionState {
    pub tenant: TenantId,
    pub record: SessionRecord,
    /// The unfinished Runs in queue order, and those finished since the last commit.
    pub runs: Vec<RunRecord>,
    /// The calls of those Runs, oldest first.
    pub calls: Vec<ActionCall>,
    pub approvals: Vec<Approval>,
    /// What no summary covers, or only the end of that.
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
    /// The id of the deployment's current revision. Only a simulation's `setup` may be of another.
    pub published: String,
    /// The deployment as it is now, which admission uses.
    pub setup: Arc<Setup>,
    /// The deployment as it was when the active Run started, which the model is shown.
    pub offered: Arc<Setup>,
    pub profile: Option<Profile>,
    pub tenant_disabled: bool,
    /// When the database was last found to have lost history.
    pub restored_at: Option<DateTime>,
    pub has_budget: bool,
    pub has_webhooks: bool,
    /// How long a worker has, from marking a call `running`, to send it.
    pub send_window: std::time::Duration,
    /// How long a claim lasts without a heartbeat.
    pub lease: std::time::Duration,
    /// Set where a call must fit in the worker's remaining time, or be left to another.
    pub time_left: Option<std::time::Duration>,
}

/// What admission needs from beyond the active Run. Loaded only as far as the deployment uses it.
#[derive(Default)]
pub struct History {
    /// Calls of the Session's finished Runs.
    pub earlier: Vec<ActionCall>,
    /// Whether older evidence has been left out of them.
    pub has_gaps: bool,
    /// Set by the door when it looks for evidence in vain.
    pub lacked_evidence: AtomicBool,
    /// The principal's recent calls in other Sessions.
    pub elsewhere: Vec<ActionCall>,
    /// Whose they are, and their version.
    pub elsewhere_total: Option<(Principal, Total)>,
    /// The calls of the conversation's other Sessions, where policy looks at them.
    pub kin: Vec<ActionCall>,
    pub kin_total: Option<Total>,
    /// Unsettled calls like those in hand. Read only once a commit has been sent back for one.
    pub doubts: Vec<Doubt>,
    pub totals: Totals,
    /// Those in force that could cover the active Run's calls.
    pub standing: Vec<StandingApproval>,
    pub sources: Option<SourcePolicy>,
    pub allowance: Allowance,
}

impl History {
    pub fn may_hide_evidence(&self) -> bool {
        self.has_gaps && self.lacked_evidence.load(Ordering::Relaxed)
    }
}

/// Lets the commit tell if another Session has since admitted or edited one of some calls.
pub struct Total {
    pub version: Option<String>,
}

/// What has changed since the last commit.
#[derive(Default)]
pub struct Changes {
    pub events: Vec<Event>,
    pub runs: BTreeSet<String>,
    pub calls: BTreeSet<String>,
    pub approvals: BTreeSet<String>,
    /// What the changed calls took up of counters before, where that was anything.
    pub counted_before: BTreeMap<String, Vec<counter::Entry>>,
    pub standing: Vec<StandingApproval>,
    pub cards: Vec<Card>,
    pub tasks: Vec<Task>,
    pub schedules: Vec<Schedule>,
    /// Uploads that now belong to this conversation, each with its Run.
    pub attached: Vec<(String, String)>,
    /// New Sessions, for children and tasks, that are committed with this one.
    pub spawned: Vec<SessionState>,
    /// Jobs to make due: now, or at the time given.
    pub errands: Vec<(Errand, Option<DateTime>)>,
    pub dropped_errands: Vec<Errand>,
    /// How many entries at the transcript's end are new.
    pub entries: usize,
    pub usage: Vec<Charge>,
    /// How long the model took, if the change records its answer.
    pub model_milliseconds: u64,
    /// Who queued a Run, for the limit on Runs a minute.
    pub queued_by: Option<Principal>,
    /// Whether the active Run has new work for a worker.
    pub wake: bool,
    /// Who is to have the active Run's calls as soon as they are ready, in this same commit.
    pub taker: Option<Taker>,
    /// The calls that the door has ruled on. The commit must fail if one has an unsettled twin that it did not see.
    pub ruled: BTreeSet<String>,
    /// The calls that are no longer unsettled.
    pub settled: Vec<String>,
    /// Whether a call was admitted or edited, which moves the totals in `History`.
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

    /// The calls whose place in counters has changed, each with what it took up before. A trial adds nothing to them.
    pub fn recounted(&self) -> impl Iterator<Item = (&ActionCall, &[counter::Entry])> {
        let changed = self
            .calls
            .iter()
            .filter(|call| self.changes.calls.contains(&call.id) && !self.session().simulated);
        let before = changed
            .map(|call| (call, self.changes.counted_before.get(&call.id).map_or(&[][..], Vec::as_slice)));
        before.filter(|(call, before)| call.counter_entries() != *before)
    }

    /// Forgets what a commit has stored and the Session no longer needs.
    pub fn committed(&mut self) {
        self.changes = Changes::default();
        self.history.doubts.clear();
        self.history.totals = Totals::default();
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
        let artifacts = match role {
            MessageRole::User => self.runs[run].run.attachments.clone(),
            MessageRole::Assistant if interim => Vec::new(),
            MessageRole::Assistant => self.runs[run].run.artifacts.clone(),
        };
        self.emit(Some(run), EventData::MessageCreated { role, text, interim, thread, artifacts });
    }

    fn send(&mut self, errand: Errand) {
        if !self.changes.errands.iter().any(|(known, _)| *known == errand) {
            self.changes.errands.push((errand, None));
        }
    }

    fn append(&mut self, entry: Entry) {
        self.record.transcript_bytes += entry.bytes();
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
        if self.changes.calls.insert(call.id.clone()) && !call.counted.is_empty() {
            self.changes.counted_before.insert(call.id.clone(), call.counter_entries());
        }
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

    /// The call's latest approval.
    fn approval_of(&self, call: usize) -> Option<usize> {
        let id = self.calls[call].approval.as_ref()?;
        self.approvals.iter().position(|approval| approval.id == *id)
    }

    /// The door as seen by a call that has been admitted: after those before it, and the repeats of its evidence.
    fn door_for(&self, call: usize) -> Door<'_> {
        let own = &self.calls[call];
        // An edit may rest on a read that was proposed later.
        let is_later_evidence = |other: &ActionCall| {
            other.verifies.as_ref() == Some(&own.id)
                || own.original_arguments.is_some() && other.effect == Some(Effect::Read) && other.has_ended()
        };
        self.door(|other| other < call || other > call && is_later_evidence(&self.calls[other]))
    }

    /// The door as seen by a call that follows those `before` it.
    fn door(&self, before: impl Fn(usize) -> bool) -> Door<'_> {
        let own = self.calls.iter().enumerate().filter(|(index, _)| before(*index)).map(|(_, call)| call);
        let setup = &*self.surroundings.setup;
        // One that comes later and is unsent was itself judged with this one counted, and will be again.
        let in_hand =
            self.calls.iter().enumerate().filter(|(index, call)| {
                !call.counted.is_empty() && (before(*index) || !call.status.is_unsent())
            });
        Door {
            setup,
            policy: &setup.policy,
            session: &self.record,
            earlier: self.history.earlier.iter().chain(own).collect(),
            lacked_evidence: &self.history.lacked_evidence,
            elsewhere: &self.history.elsewhere,
            kin: &self.history.kin,
            totals: &self.history.totals,
            in_hand: in_hand.map(|(_, call)| call).collect(),
            now: self.now,
            doubts: &self.history.doubts,
            is_after_restore: self.active_index().and_then(|run| self.restore_since(run)).is_some(),
            sources: self.history.sources.as_ref(),
            allowance: Allowance {
                run_actions: self.active_index().map(|run| self.own_limits(run).actions),
                ..self.history.allowance
            },
        }
    }
}
