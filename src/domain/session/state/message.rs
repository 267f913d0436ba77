//! Opening a Session, queueing a message and canceling a Run.

use serde_json::Value;

use super::finish::Ending;
use super::{Changes, History, SessionState, Surroundings};
use crate::domain::DateTime;
use crate::domain::access::caller::Caller;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::names::{Metadata, new_id};
use crate::domain::common::usage::Usage;
use crate::domain::common::{json, limits};
use crate::domain::session::artifact::Artifact;
use crate::domain::session::attachment;
use crate::domain::session::call::action_call::ActionCall;
use crate::domain::session::call::simulation::Simulation;
use crate::domain::session::event::{EventData, MessageRole};
use crate::domain::session::failure::FailureCode;
use crate::domain::session::run::{Executor, IfBusy, Progress, Run, RunKind, RunRecord, RunStatus};
use crate::domain::session::session::{
    NewSession, Session, SessionRecord, TAINTED_BY_ATTACHMENT, TAINTED_BY_TRIGGER, Taken,
};
use crate::domain::session::work::Origin;

/// A message to answer.
#[derive(Default)]
pub struct Incoming<'a> {
    pub input: &'a str,
    pub attachments: Vec<Artifact>,
    pub trusts_attachments: bool,
    pub hides_attachments: bool,
    pub output_schema: Option<Value>,
    pub thread: Option<String>,
    pub metadata: Metadata,
    pub if_busy: IfBusy,
}

impl SessionState {
    pub fn open(
        id: String,
        caller: &Caller,
        new: NewSession,
        simulation: Option<Simulation>,
        surroundings: Surroundings,
        now: DateTime,
    ) -> Self {
        let session = Session {
            id,
            simulated: simulation.is_some(),
            deployment: surroundings.setup.deployment.id.clone(),
            owner: caller.principal.clone(),
            via: caller.via.clone(),
            parent: None,
            conversation: None,
            member: None,
            gateway: false,
            name: None,
            context: new.context.unwrap_or_else(json::empty_object),
            metadata: new.metadata,
            tainted: false,
            tainted_by: None,
            usage: Usage::default(),
            last_seq: 0,
            created_at: now,
            updated_at: now,
        };
        let mut state = Self {
            tenant: caller.tenant.clone(),
            record: SessionRecord {
                session,
                transcript_length: 0,
                transcript_from: 0,
                transcript_bytes: 0,
                summary: None,
                summary_is_partial: false,
                unknown_outcomes: Vec::new(),
                simulation,
                has_offspring: false,
                open_tasks: Vec::new(),
                schedules: Vec::new(),
                notes: Vec::new(),
                findings: Vec::new(),
                uncollected: Vec::new(),
                taken: Vec::new(),
                outside_key: None,
                is_written_off: false,
            },
            runs: Vec::new(),
            calls: Vec::new(),
            approvals: Vec::new(),
            transcript: Vec::new(),
            surroundings,
            history: History::default(),
            focus: None,
            now,
            read_at: now,
            changes: Changes::default(),
        };
        state.emit(
            None,
            EventData::SessionOpened { owner: caller.principal.clone(), via: caller.via.clone() },
        );
        state
    }

    /// Queues a Run that will reply to the message, and returns its id.
    pub fn receive(&mut self, caller: &Caller, message: &Incoming) -> Result<String> {
        if let Some(conversation) = &self.session().conversation {
            return Err(Error::state_conflict(format!(
                "This Session is a child's or a task's, and takes no messages. Send them to {conversation}."
            )));
        }
        if self.session().gateway {
            return Err(Error::state_conflict("This Session is an outside agent's, and takes no messages."));
        }
        if self.surroundings.setup.deployment.agent.is_none() {
            return Err(Error::state_conflict(
                "This deployment has no Agent to answer a message. Send `calls`.",
            ));
        }
        let Some(profile) = &self.surroundings.profile else {
            return Err(Error::no_eligible_model(self.missing_profile()));
        };
        if !message.hides_attachments {
            attachment::check_showable(&profile.models, &message.attachments)?;
        }
        if let Some(spent) = self.history.allowance.spent {
            return Err(Error::budget_exceeded(spent));
        }
        if let Some(active) = self.active_index() {
            let run = &self.runs[active].run;
            match message.if_busy {
                IfBusy::Reject => {
                    return Err(Error::state_conflict(format!(
                        "The Session is busy with {}. Wait for it, or send `if_busy`: `queue`.",
                        run.id
                    )));
                }
                IfBusy::CancelWaiting if run.status == RunStatus::Waiting => self.cancel_at(active, caller),
                _ => {}
            }
        }
        let index = self.queue(caller, RunKind::Reply, message)?;
        let is_untrusted = !message.attachments.is_empty() && !message.trusts_attachments;
        // A Run that is ahead of this one reads nothing of them, so then the taint waits for this one's start.
        if is_untrusted && self.active_index() == Some(index) {
            self.taint(Some(index), TAINTED_BY_ATTACHMENT);
        }
        self.runs[index].progress.taints = is_untrusted;
        Ok(self.runs[index].run.id.clone())
    }

    /// The same, unless the message with this `digest` has started a Run already.
    pub fn receive_once(&mut self, caller: &Caller, digest: &str, message: &Incoming) -> Result<String> {
        if let Some(known) = self.record.taken.iter().find(|known| known.digest == digest) {
            return Ok(known.run.clone());
        }
        let (after, run) = (self.session().last_seq, self.receive(caller, message)?);
        let taken = &mut self.record.taken;
        taken.push(Taken { digest: digest.into(), run: run.clone(), after });
        taken.drain(..taken.len().saturating_sub(limits::UNFINISHED_RUNS_PER_SESSION));
        Ok(run)
    }

    /// The same, for a message that has another service's event in it.
    pub fn receive_event(&mut self, caller: &Caller, message: &Incoming) -> Result<String> {
        if self.surroundings.tenant_disabled {
            return Err(Error::disabled_tenancy("The tenant is disabled."));
        }
        let id = self.receive(caller, message)?;
        self.taint(self.active_index(), TAINTED_BY_TRIGGER);
        Ok(id)
    }

    pub(super) fn queue(&mut self, caller: &Caller, kind: RunKind, message: &Incoming) -> Result<usize> {
        if self.record.is_written_off {
            return Err(Error::state_conflict(format!(
                "Some records of {} cannot be read, so it takes no more Runs. Open another Session, or delete this one.",
                self.session().id
            )));
        }
        let deployment = &self.surroundings.setup.deployment;
        if deployment.retired {
            return Err(Error::state_conflict(format!(
                "The deployment `{}` is retired, and takes no Runs.",
                deployment.name
            )));
        }
        if deployment.paused {
            return Err(Error::state_conflict(format!(
                "The deployment `{}` is paused. Resume it first.",
                deployment.name
            )));
        }
        if self.runs.iter().filter(|record| !record.run.status.has_ended()).count()
            >= limits::UNFINISHED_RUNS_PER_SESSION
        {
            return Err(Error::state_conflict(format!(
                "The Session has {} unfinished Runs, which is the limit. Wait for one, or cancel it.",
                limits::UNFINISHED_RUNS_PER_SESSION
            )));
        }
        self.changes.queued_by = (!self.session().simulated).then(|| caller.principal.clone());
        Ok(self.enqueue(caller, kind, message))
    }

    pub(super) fn enqueue(&mut self, caller: &Caller, kind: RunKind, message: &Incoming) -> usize {
        let id = new_id("run");
        self.focus = Some(id.clone());
        let blocked_by = self.active().map(|active| active.run.id.clone());
        self.changes.wake |= blocked_by.is_none();
        // A replay only borrows them.
        if !self.session().simulated {
            self.changes
                .attached
                .extend(message.attachments.iter().map(|upload| (upload.id.clone(), id.clone())));
        }
        let run = Run {
            troubles: None,
            root: id.clone(),
            id,
            kind,
            session: self.session().id.clone(),
            deployment: self.session().deployment.clone(),
            status: RunStatus::Queued,
            wake: None,
            blocked_by,
            input: message.input.into(),
            attachments: message.attachments.clone(),
            reply: None,
            output: None,
            interim_reply: None,
            artifacts: Vec::new(),
            error: None,
            usage: Usage::default(),
            turns: 0,
            requester: caller.principal.clone(),
            via: caller.via.clone(),
            thread: message.thread.clone(),
            conversation: self.session().name.clone(),
            executor: Executor::Countersign,
            claims: Vec::new(),
            origin: Origin::Request,
            parent: None,
            task: None,
            simulated: self.session().simulated,
            cancel_requested: false,
            compensation: None,
            metadata: message.metadata.clone(),
            created_at: self.now,
            updated_at: self.now,
            ended_at: None,
            version: 0,
        };
        self.runs.push(RunRecord {
            run,
            progress: Progress {
                position: self.session().last_seq,
                restored_at: self.surroundings.restored_at,
                shows_attachments: !message.attachments.is_empty() && !message.hides_attachments,
                output_schema: message.output_schema.clone(),
                ..Progress::default()
            },
        });
        let index = self.runs.len() - 1;
        self.change_run(index);
        self.emit(
            Some(index),
            EventData::RunQueued { requester: caller.principal.clone(), via: caller.via.clone() },
        );
        if kind == RunKind::Reply {
            self.say(index, MessageRole::User, message.input.into(), false);
            self.runs[index].progress.message = self.session().last_seq;
        }
        index
    }

    pub fn cancel(&mut self, id: &str, caller: &Caller) {
        let cancelable = |record: &RunRecord| record.run.id == id && !record.run.status.has_ended();
        if let Some(index) = self.runs.iter().position(cancelable) {
            self.cancel_at(index, caller);
        }
    }

    fn cancel_at(&mut self, run: usize, caller: &Caller) {
        if self.runs[run].run.cancel_requested {
            return;
        }
        self.change_run(run).run.cancel_requested = true;
        self.emit(
            Some(run),
            EventData::RunCancelRequested { principal: caller.principal.clone(), via: caller.via.clone() },
        );
        if self.calls_where(run, ActionCall::is_in_flight).is_empty() {
            self.finish(run, Ending::Canceled);
        } else {
            self.cancel_unsent(
                run,
                &FailureCode::Canceled.because("The Run was canceled before this call was sent."),
            );
        }
    }

    pub(super) fn missing_profile(&self) -> String {
        let key = &self.surroundings.setup.profile_key;
        format!(
            "There is no model routing profile `{key}`. Save one with PUT /v1/model-routing-profiles/{key}."
        )
    }
}
