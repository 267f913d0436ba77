//! How a request changes a Session, and starts its Run in the same commit where it can.

use std::sync::{Arc, Mutex};

use super::commit::{Ended, Patience, Transition, commit};
use super::live::Live;
use super::outside::Outside;
use super::thread::Thread;
use crate::domain::common::error::{Error, ErrorKind, Result};
use crate::domain::common::names::new_id;
use crate::domain::session::call::action_call::ActionCall;
use crate::domain::session::call::approval::Approval;
use crate::domain::session::call::claim::Claim;
use crate::domain::session::run::Run;
use crate::domain::session::session::{NewSession, Session};
use crate::domain::session::state::{SessionState, Step};
use crate::service::Services;
use crate::service::common::command::{Command, Done};
use crate::service::common::slots::Slot;
use crate::store::db::idempotency;
use crate::store::queue::job::Lease;
use crate::store::session::commit::{JobChange, Terms};
use crate::store::session::session::{Loaded, Locator};

/// A Run whose lease was taken in the commit that gave it work, to be carried on at once.
pub struct Work {
    pub live: Live,
    pub lease: Lease,
    pub step: Step,
    pub slot: Slot,
}

#[derive(Clone, Default)]
pub struct LoadedAhead(Arc<Mutex<Option<Loaded>>>);

impl LoadedAhead {
    pub fn new(loaded: Option<Loaded>) -> Self {
        Self(Arc::new(loaded.into()))
    }

    fn take(&self) -> Option<Loaded> {
        self.0.lock().ok()?.take()
    }
}

pub enum Target<'a> {
    New(&'a NewSession),
    Existing(Locator<'a>),
    /// The same, where the first attempt may use what was read along with the key.
    Ahead(Locator<'a>, &'a LoadedAhead),
    /// That of a call, which is loaded even if its Run has ended.
    Call(&'a ActionCall),
    /// One of the caller's Sessions as an outside agent, opened if need be.
    Outside(&'a Outside<'a>),
    /// Likewise for an AG-UI thread.
    Thread(&'a Thread<'a>),
}

/// The record that a request was about, and what the commit left of its Session.
/// A replay has only the id, and the caller reads the rest.
#[derive(Default)]
pub struct Changed {
    pub id: String,
    pub session: Option<Session>,
    pub runs: Vec<Run>,
    pub approvals: Vec<Approval>,
    /// The calls whose approvals it changed.
    pub decided: Vec<ActionCall>,
    pub claims: Vec<Claim>,
}

pub struct Change<'a> {
    pub services: &'a Services,
    pub command: &'a Command,
    pub target: Target<'a>,
    /// Whether `apply` looks at the caller's token budgets.
    pub spends_tokens: bool,
}

/// What `apply` gives: the id of its subject, or an error to report once its change is committed.
pub type Applied = Result<String>;

impl Change<'_> {
    pub async fn make(
        &self,
        slot: Option<Slot>,
        apply: impl Fn(&mut SessionState) -> Result<Applied> + Sync,
    ) -> Result<(Done<Changed>, Option<Work>)> {
        let refusal = match self.attempt(slot, apply).await {
            Ok((changed, work)) => return Ok((Done { value: changed, replayed: false }, work)),
            Err(refusal) => refusal,
        };
        // What stands in a repeat's way may be the first request's own doing, so only now is the key read.
        if let Some(key) =
            self.command.idempotency.as_ref().filter(|_| refusal.kind != ErrorKind::Unavailable)
            && let Some(id) = idempotency::find(&self.services.database, self.command.tenant(), key).await?
        {
            return Ok((Done { value: Changed { id, ..Changed::default() }, replayed: true }, None));
        }
        Err(refusal)
    }

    async fn attempt(
        &self,
        slot: Option<Slot>,
        apply: impl Fn(&mut SessionState) -> Result<Applied> + Sync,
    ) -> Result<(Changed, Option<Work>)> {
        let request = Request { change: self, has_slot: slot.is_some(), apply };
        let Ended::Committed(mut live, (applied, start)) = commit(self.services, &request, None).await?
        else {
            return Err(Error::unavailable("the Session kept changing under this request"));
        };
        let (claims, state) = (std::mem::take(&mut live.claims), &mut live.state);
        let is_decided = |call: &&ActionCall| {
            call.approval.as_ref().is_some_and(|id| state.changes.approvals.contains(id))
        };
        let changed = Changed {
            claims,
            id: applied?,
            session: Some(state.session().clone()),
            runs: state.runs.iter().map(|record| record.run.clone()).collect(),
            approvals: state.approvals.clone(),
            decided: state.calls.iter().filter(is_decided).cloned().collect(),
        };
        state.committed();
        Ok((changed, start.zip(slot).map(|((lease, step), slot)| Work { live: *live, lease, step, slot })))
    }

    async fn load(&self) -> Result<Live> {
        let (services, caller) = (self.services, &self.command.caller);
        let mut live = match self.target {
            Target::New(new) => Live::open(services, caller, new_id("sess"), new, None).await?,
            Target::Outside(outside) => outside.load(services, caller).await?,
            Target::Thread(thread) => thread.load(services, caller).await?,
            Target::Call(call) => {
                let mut live = self.load_existing(Locator::Run(&call.run), None).await?;
                live.load_call(services, call.id.clone()).await.map(|()| live)?
            }
            Target::Existing(locator) => self.load_existing(locator, None).await?,
            Target::Ahead(locator, ahead) => self.load_existing(locator, ahead.take()).await?,
        };
        live.refresh(services).await?;
        if self.spends_tokens {
            live.load_allowance(services, &caller.principal).await?;
        }
        Ok(live)
    }

    async fn load_existing(&self, locator: Locator<'_>, loaded: Option<Loaded>) -> Result<Live> {
        let (services, caller) = (self.services, &self.command.caller);
        let live = match loaded {
            Some(loaded) => Some(Live::from_loaded(services, &caller.tenant, locator, loaded).await?),
            None => Live::load(services, &caller.tenant, locator).await?,
        };
        live.filter(|live| caller.reaches(&live.state.session().deployment)).ok_or_else(|| locator.missing())
    }

    /// Takes the active Run's first step in this same commit, unless another worker holds it.
    async fn start_work(&self, live: &mut Live) -> Result<(Option<JobChange>, Option<Start>)> {
        let Some(JobChange::Wake { id, .. }) = live.wake() else { return Ok((None, None)) };
        let job = live.job.clone().filter(|job| job.id == id);
        // Until this commit, the stored calls of a Run that it cancels would count as held.
        let ends_a_run = live.state.runs.iter().any(|record| record.run.status.has_ended());
        if ends_a_run || job.as_ref().is_some_and(|job| job.leased) {
            return Ok((live.wake(), None));
        }
        live.refresh(self.services).await?;
        Ok(match live.state.advance(&id, true) {
            Step::Done => (live.wake(), None),
            Step::Rest(until) => {
                if let Some(taker) = live.state.changes.taker.take() {
                    live.claims = live.state.claim_own(&taker, usize::MAX, false);
                }
                let due_at = Some(live.state.first_lapse().map_or(until, |lapse| lapse.min(until)));
                (Some(JobChange::Wake { id, due_at }), None)
            }
            step => {
                let lease = Lease {
                    tenant: live.state.tenant.clone(),
                    id,
                    epoch: job.map_or(0, |job| job.epoch) + 1,
                };
                (Some(JobChange::Take(lease.clone())), Some((lease, step)))
            }
        })
    }
}

/// The lease that a commit takes, and the step that it leaves to its holder.
type Start = (Lease, Step);

struct Request<'a, F> {
    change: &'a Change<'a>,
    has_slot: bool,
    apply: F,
}

impl<F: Fn(&mut SessionState) -> Result<Applied> + Sync> Transition for Request<'_, F> {
    type Found = (Applied, Option<Start>);

    const PATIENCE: Patience = Patience::REQUEST;

    async fn load(&self) -> Result<Option<Live>> {
        self.change.load().await.map(Some)
    }

    async fn apply(&self, live: &mut Live) -> Result<Option<(Terms<'_>, Self::Found)>> {
        let applied = (self.apply)(&mut live.state)?;
        let (job, start) = match (self.has_slot || live.state.needs_no_worker()) && applied.is_ok() {
            true => self.change.start_work(live).await?,
            false => (live.wake(), None),
        };
        let idempotency = self.change.command.idempotency.as_ref().zip(applied.clone().ok());
        Ok(Some((Terms { job, idempotency, ..Terms::default() }, (applied, start))))
    }
}
