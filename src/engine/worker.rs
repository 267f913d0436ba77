//! Claims jobs into free slots, and keeps their leases alive.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use super::authoring::{agent_draft, evaluation, proposal};
use super::{Deadline, browser_context, errand, monitor, run, skill_source, sweep};
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::{Error, ErrorKind, Result};
use crate::domain::common::limits;
use crate::domain::session::work::Errand;
use crate::service::common::retry::persist;
use crate::service::common::slots::Slot;
use crate::service::session::change::Work;
use crate::service::session::live::Live;
use crate::service::{self, Services};
use crate::store::queue::job::{self, Among, Lease, Renewal};
use crate::store::session::session::Locator;

/// Each kind of job, and what runs it. The second argument is the job's `losses`.
const KINDS: &[(&str, Handler)] = &[
    ("run", |shift, losses| Box::pin(run::resume(shift, losses, None))),
    (service::authoring::proposal::JOB, |shift, losses| Box::pin(proposal::step(shift, losses))),
    (service::catalog::skill_source::JOB, |shift, losses| Box::pin(skill_source::sync(shift, losses))),
    (Errand::JOB, |shift, losses| Box::pin(shift.unless_deleted(errand::run(shift, losses)))),
    (service::authoring::agent_draft::JOB, |shift, losses| Box::pin(agent_draft::step(shift, losses))),
    (service::authoring::evaluation::JOB, |shift, losses| {
        Box::pin(shift.unless_deleted(evaluation::step(shift, losses)))
    }),
    (service::shipped::project::MONITOR_JOB, |shift, losses| Box::pin(monitor::read(shift, losses))),
    (crate::store::shipped::browser_context::JOB, |shift, _| Box::pin(browser_context::close_if_idle(shift))),
    (crate::store::operations::webhook::JOB, |shift, losses| {
        Box::pin(shift.unless_deleted(super::webhook::deliver(shift, losses)))
    }),
    (service::operations::erasure::JOB, |shift, _| Box::pin(super::erasure::erase_principal(shift))),
    ("sweep", |shift, _| Box::pin(sweep::sweep(shift))),
];

/// The kinds that someone is waiting for, and that are worth waking a sleeping database for.
pub const ESSENTIAL_JOBS: &[&str] = &[
    "run",
    Errand::JOB,
    service::operations::erasure::JOB,
    crate::store::operations::webhook::JOB,
    service::shipped::project::MONITOR_JOB,
    service::authoring::proposal::JOB,
    service::authoring::agent_draft::JOB,
    service::authoring::evaluation::JOB,
];

type Handler = for<'a> fn(&'a Shift, i32) -> BoxFuture<'a, Result<()>>;

/// One worker's hold on one job.
pub struct Shift {
    pub services: Arc<Services>,
    pub lease: Lease,
    pub deadline: Deadline,
    /// Fires if the lease turns out to be gone.
    pub lost: CancellationToken,
}

#[derive(Clone)]
pub struct Worker {
    services: Arc<Services>,
    stopping: CancellationToken,
    /// Requests that change a Session, and the work that they take on.
    handed: TaskTracker,
    /// Set while more is due than there are slots for: the tenant that was served last.
    backlog: Arc<Mutex<Option<TenantId>>>,
}

impl Worker {
    pub fn new(services: Arc<Services>, stopping: CancellationToken) -> Self {
        Self { services, stopping, handed: TaskTracker::new(), backlog: Arc::default() }
    }

    /// Works until the process is told to stop, then finishes or hands back what is in flight.
    pub async fn run(&self, claims_jobs: bool) {
        while claims_jobs && !self.stopping.is_cancelled() {
            let next_due = self.drain(&self.until_stopped()).await;
            self.stopping.run_until_cancelled(self.idle(next_due)).await;
        }
        self.stopping.cancelled().await;
        self.handed.close();
        self.handed.wait().await;
    }

    /// Runs jobs until none is due or the deadline fires. Returns how long until the next is due.
    pub async fn drain(&self, deadline: &Deadline) -> Option<Duration> {
        let mut shifts = JoinSet::new();
        while !deadline.stop.is_cancelled() {
            let next_due = self.claim(&mut shifts, deadline).await.unwrap_or_else(|error| {
                tracing::warn!(%error, "could not claim jobs");
                None
            });
            if shifts.is_empty() {
                return next_due;
            }
            tokio::select! {
                _ = shifts.join_next() => while shifts.try_join_next().is_some() {},
                () = self.idle(next_due) => {}
                () = deadline.stop.cancelled() => {}
            }
        }
        while shifts.join_next().await.is_some() {}
        Some(Duration::ZERO)
    }

    async fn idle(&self, next_due: Option<Duration>) {
        let poll = self.services.signals.job_poll_interval();
        // A due job that another claim has locked must not make this spin.
        let wait = next_due.map_or(poll, |due| due.clamp(Duration::from_millis(2), poll));
        tokio::time::timeout(wait, self.services.signals.jobs.notified()).await.ok();
    }

    async fn claim(&self, shifts: &mut JoinSet<()>, deadline: &Deadline) -> Result<Option<Duration>> {
        let (services, kinds) = (&self.services, || KINDS.iter().map(|(kind, _)| *kind).collect());
        loop {
            let (mut slots, mut among) =
                (services.slots.take(None, limits::CLAIM_BATCH), Among::from(self.backlog().clone()));
            if slots.is_empty()
                && let Some(tenant) = self.next_with_room(kinds()).await?
            {
                (slots, among) =
                    (services.slots.take(Some(&tenant), limits::CLAIM_BATCH), Among::Only(tenant));
            }
            if slots.is_empty() || deadline.stop.is_cancelled() {
                return Ok(Some(limits::BRISK_POLL_INTERVAL));
            }
            let room = slots.len();
            let claiming = job::claim(&services.database, kinds(), room, services.lease, &among);
            let (jobs, mut hinted) = tokio::join!(claiming, self.load_hinted());
            let jobs = jobs?;
            // A claim for one tenant says nothing of the others, unless it found none.
            let more_may_be_due = jobs.len() == room || among != Among::All && !jobs.is_empty();
            *self.backlog() = jobs.last().filter(|_| more_may_be_due).map(|job| job.lease.tenant.clone());
            let found_none = jobs.is_empty();
            for (job, slot) in jobs.into_iter().zip(slots) {
                let Some((_, handler)) = KINDS.iter().find(|(kind, _)| *kind == job.kind) else { continue };
                let loaded = hinted.take_if(|live| live.is_answering(&job.lease));
                let (slot, shift) = (slot.given_to(&job.lease.tenant), self.shift(job.lease, deadline));
                shifts.spawn(async move {
                    let work = match loaded {
                        Some(_) => Box::pin(run::resume(&shift, job.losses, loaded)),
                        None => handler(&shift, job.losses),
                    };
                    shift.work(slot, work).await;
                });
            }
            if found_none {
                return job::next_due(&services.database, kinds()).await;
            }
            // Asking now would get in the way of the jobs just claimed.
            if !more_may_be_due {
                return Ok(Some(limits::BRISK_POLL_INTERVAL));
            }
        }
    }

    /// For when some tenant has its share of the slots: the next in turn that has work and does not.
    async fn next_with_room(&self, kinds: Vec<&str>) -> Result<Option<TenantId>> {
        let Services { database, slots, .. } = &*self.services;
        let (mut previous, mut passed) = (self.backlog().clone().unwrap_or_default(), Vec::new());
        while slots.has_any_free()
            && let Some(tenant) = job::next_tenant(database, kinds.clone(), &previous).await?
            && !passed.contains(&tenant)
        {
            if slots.has_room_for(&tenant) {
                return Ok(Some(tenant));
            }
            // Its new requests must not take the slots that its queued jobs are waiting for.
            self.backlog().get_or_insert_with(|| tenant.clone());
            passed.push(tenant.clone());
            previous = tenant;
        }
        Ok(None)
    }

    /// The Run that this claim is likely to bring. Loading it meanwhile saves a round trip.
    async fn load_hinted(&self) -> Option<Live> {
        let (tenant, run) = self.services.signals.take_hint().filter(|_| self.backlog().is_none())?;
        // Nothing renews the claim's leases until this is back.
        let load = Live::load(&self.services, &tenant, Locator::Run(&run));
        tokio::time::timeout(self.services.lease / 8, load).await.ok()?.ok()?
    }

    fn backlog(&self) -> MutexGuard<'_, Option<TenantId>> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn until_stopped(&self) -> Deadline {
        Deadline { stop: self.stopping.clone(), at: None, is_spare: false }
    }

    fn shift(&self, lease: Lease, deadline: &Deadline) -> Shift {
        Shift {
            services: self.services.clone(),
            lease,
            deadline: deadline.clone(),
            lost: CancellationToken::new(),
        }
    }

    /// Offers a use case a free slot, and carries on any work that it takes.
    ///
    /// It runs in a task of its own: a client that hangs up must not strand a call marked `running`.
    pub async fn with_slot<T, F>(
        &self,
        tenant: &TenantId,
        use_case: impl FnOnce(Option<Slot>) -> F,
    ) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<(T, Option<Work>)>> + Send + 'static,
    {
        let (answer, answered) = oneshot::channel();
        // New requests must not take the slots that queued jobs are waiting for.
        let slot =
            self.backlog().is_none().then(|| self.services.slots.take(Some(tenant), 1).pop()).flatten();
        let (worker, use_case) = (self.clone(), Box::pin(use_case(slot)));
        self.handed.spawn(async move {
            let (result, work) = match use_case.await {
                Ok((value, work)) => (Ok(value), work),
                Err(error) => (Err(error), None),
            };
            answer.send(result).ok();
            if let Some(Work { live, lease, step, slot }) = work {
                let shift = worker.shift(lease, &worker.until_stopped());
                shift.work(slot, Box::pin(run::carry_on(&shift, live, step))).await;
            }
        });
        answered.await.map_err(|_| Error::internal("a use case panicked"))?
    }
}

impl Shift {
    /// If the Session is gone, so is the job.
    pub async fn load(&self, locator: Locator<'_>) -> Result<Option<Live>> {
        let load = || Live::load(&self.services, &self.lease.tenant, locator);
        let live = persist(limits::COMMIT_RETRY_TIME, load).await?;
        if live.is_none() {
            job::delete(&self.services.database, &self.lease).await?;
        }
        Ok(live)
    }

    /// After an error the lease is left to run out, which counts as a loss and lets another try.
    async fn work(&self, _slot: Slot, work: BoxFuture<'_, Result<()>>) {
        let span = tracing::error_span!("job", tenant = *self.lease.tenant, job = self.lease.id);
        tokio::select! { outcome = work.instrument(span) => if let Err(error) = outcome {
                tracing::error!(job = self.lease.id, %error, "a job stopped on an error");
            },
            () = self.renew() => {}
        }
    }

    /// Ends the job if what it is about has been deleted.
    async fn unless_deleted(&self, work: impl Future<Output = Result<()>>) -> Result<()> {
        match work.await {
            Err(error) if error.kind == ErrorKind::NotFound => {
                job::delete(&self.services.database, &self.lease).await
            }
            outcome => outcome,
        }
    }

    /// Never returns: work that has lost its lease stops at a point of its own choosing.
    async fn renew(&self) {
        let services = &self.services;
        while !self.lost.is_cancelled() {
            tokio::time::sleep(services.lease / 4).await;
            if let Ok(false) = services.database.ask(Renewal(self.lease.clone(), services.lease)).await {
                self.lost.cancel();
            }
        }
        std::future::pending().await
    }
}
