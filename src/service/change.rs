//! How a request changes a Session: load, apply, commit, and again if the Session moved meanwhile.

use std::sync::{Arc, Mutex};

use tokio::sync::OwnedSemaphorePermit;

use super::Services;
use super::command::{Command, Done};
use super::live::Live;
use crate::domain::approval::Approval;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::limits;
use crate::domain::names::new_id;
use crate::domain::run::Run;
use crate::domain::session::{NewSession, Session};
use crate::domain::state::{SessionState, Step};
use crate::store::commit::{JobChange, Terms, Verdict};
use crate::store::idempotency;
use crate::store::job::Lease;
use crate::store::session::{Loaded, Locator};

/// Room in this process for one job.
pub type Slot = OwnedSemaphorePermit;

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
    /// The caller's gateway Session with the deployment that has this id, opened if need be.
    Gateway(&'a str),
}

/// The record that a request was about, and what the commit left of its Session.
/// A replay has only the id, and the caller reads the rest.
#[derive(Default)]
pub struct Changed {
    pub id: String,
    pub session: Option<Session>,
    pub runs: Vec<Run>,
    pub approvals: Vec<Approval>,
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
        apply: impl Fn(&mut SessionState) -> Result<Applied>,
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
        apply: impl Fn(&mut SessionState) -> Result<Applied>,
    ) -> Result<(Changed, Option<Work>)> {
        for _ in 0..limits::COMMIT_CONFLICTS {
            let mut live = self.load().await?;
            let applied = apply(&mut live.state)?;
            let (job, step) = match slot.is_some() && applied.is_ok() {
                true => self.start_work(&mut live).await?,
                false => (live.wake(), None),
            };
            let idempotency = self.command.idempotency.as_ref().zip(applied.as_deref().ok());
            let terms = Terms { job, idempotency, ..Terms::default() };
            match live.commit(self.services, &terms, limits::REQUEST_RETRY_TIME).await? {
                Verdict::Committed(_) => {}
                Verdict::Moved | Verdict::Fenced => continue,
                Verdict::KeyTaken => {
                    return Err(Error::idempotency_conflict("This `Idempotency-Key` is in use."));
                }
                Verdict::CardMoved => {
                    return Err(Error::state_conflict(
                        "The request was answered or changed meanwhile. Read it again.",
                    ));
                }
                Verdict::TooManyRuns => {
                    return Err(Error::rate_limited(
                        "This principal has reached the deployment's `limits.principal_runs_per_minute`.",
                    ));
                }
            }
            let job = terms.job;
            let state = &mut live.state;
            let runs = state.runs.iter().map(|record| record.run.clone()).collect();
            let changed = Changed {
                id: applied?,
                session: Some(state.session().clone()),
                runs,
                approvals: state.approvals.clone(),
            };
            state.committed();
            let work = match (job, step, slot) {
                (Some(JobChange::Take(lease)), Some(step), Some(slot)) => {
                    Some(Work { live, lease, step, slot })
                }
                _ => None,
            };
            return Ok((changed, work));
        }
        Err(Error::unavailable("the Session kept changing under this request"))
    }

    async fn load(&self) -> Result<Live> {
        let (services, caller) = (self.services, &self.command.caller);
        let mut live = match self.target {
            Target::New(new) => Live::open(services, caller, new_id("sess"), new, None).await?,
            Target::Gateway(deployment) => super::gateway::load(services, caller, deployment).await?,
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
    async fn start_work(&self, live: &mut Live) -> Result<(Option<JobChange>, Option<Step>)> {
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
            Step::Rest(until) => (Some(JobChange::Wake { id, due_at: Some(until) }), None),
            step => {
                let lease = Lease {
                    tenant: live.state.tenant.clone(),
                    id,
                    epoch: job.map_or(0, |job| job.epoch) + 1,
                };
                (Some(JobChange::Take(lease)), Some(step))
            }
        })
    }
}
