//! A Session's state in memory, with the I/O that loads and commits it.

use std::time::Duration;

use crate::domain::DateTime;
use crate::domain::access::caller::Caller;
use crate::domain::access::identity::{Principal, TenantId};
use crate::domain::common::error::{Error, Result};
use crate::domain::common::limits;
use crate::domain::deployment::deployment::Deployment;
use crate::domain::deployment::team::Member;
use crate::domain::policy::budget::Allowance;
use crate::domain::session::call::claim::{self, Claim};
use crate::domain::session::call::simulation::Simulation;
use crate::domain::session::session::{NewSession, UnknownOutcome};
use crate::domain::session::state::{Changes, History, SessionState, Surroundings};
use crate::service::Services;
use crate::service::common::retry::persist;
use crate::store::access::credential::ReadAhead;
use crate::store::db::clock::Clock;
use crate::store::deployment::profile;
use crate::store::policy::budget;
use crate::store::queue::idle_runners::Ready;
use crate::store::queue::job::Lease;
use crate::store::queue::pool::Offer;
use crate::store::queue::watch::Progress;
use crate::store::session::call::action_call;
use crate::store::session::call::earlier::{self, Depth};
use crate::store::session::call::{standing, total, unsettled};
use crate::store::session::commit::{Commit, JobChange, Terms, Verdict};
use crate::store::session::session::{self, Around, JobState, Loaded, Locator};
use crate::store::session::transcript;

pub struct Live {
    pub state: SessionState,
    pub clock: Clock,
    /// The active Run's job, as loaded.
    pub job: Option<JobState>,
    /// What the change in hand has claimed for its own caller.
    pub claims: Vec<Claim>,
    /// As of the last commit.
    pub credentials: ReadAhead,
    /// The Run whose earlier calls `state.history` holds.
    history_of: Option<String>,
    /// Otherwise only the latest is read.
    reads_all_evidence: bool,
}

impl Live {
    fn new(state: SessionState, clock: Clock, job: Option<JobState>) -> Self {
        let (claims, credentials) = Default::default();
        Self { state, clock, job, claims, credentials, history_of: None, reads_all_evidence: false }
    }

    pub async fn open(
        services: &Services,
        caller: &Caller,
        id: String,
        new: &NewSession,
        simulation: Option<Simulation>,
    ) -> Result<Self> {
        let around = session::around_deployment(&services.database, &caller.tenant, &new.deployment).await?;
        let around = around.ok_or_else(|| Error::missing("deployment", &new.deployment))?;
        let clock = around.clock;
        let surroundings =
            surroundings(services, &caller.tenant, around, None, simulation.as_ref(), None).await?;
        caller.check_reaches(&surroundings.setup.deployment.id)?;
        let state = SessionState::open(id, caller, new.clone(), simulation, surroundings, clock.now());
        Ok(Self::new(state, clock, None))
    }

    pub async fn load(services: &Services, tenant: &TenantId, locator: Locator<'_>) -> Result<Option<Self>> {
        let Some(loaded) = session::load(&services.database, tenant, locator).await? else { return Ok(None) };
        Self::from_loaded(services, tenant, locator, loaded).await.map(Some)
    }

    pub async fn from_loaded(
        services: &Services,
        tenant: &TenantId,
        locator: Locator<'_>,
        loaded: Loaded,
    ) -> Result<Self> {
        let clock = loaded.around.clock;
        let active = loaded.runs.iter().find(|record| !record.run.status.has_ended());
        let started_at = active.and_then(|record| record.progress.revision.as_deref());
        let focus = match locator {
            Locator::Session(_) => None,
            Locator::Run(id) => Some(id.into()),
            Locator::Claim(id) => Some(claim::run_of(id)),
            Locator::Approval(id) => loaded
                .approvals
                .iter()
                .find(|approval| approval.id == id)
                .map(|approval| approval.run.clone()),
        };
        let state = SessionState {
            tenant: tenant.clone(),
            focus,
            surroundings: surroundings(
                services,
                tenant,
                loaded.around,
                started_at,
                loaded.record.simulation.as_ref(),
                loaded.record.session.member.as_ref(),
            )
            .await?,
            record: loaded.record,
            runs: loaded.runs,
            calls: loaded.calls,
            approvals: loaded.approvals,
            transcript: loaded.transcript,
            history: History::default(),
            now: clock.now(),
            read_at: clock.read_at,
            changes: Changes::default(),
        };
        let mut live = Self::new(state, clock, loaded.job);
        // An earlier release kept no count.
        if live.state.record.transcript_bytes == 0 {
            live.load_transcript(services).await?;
            live.state.measure_transcript();
        }
        if let Locator::Claim(id) = locator
            && live.state.calls.iter().flat_map(|call| &call.claims).all(|known| known.id != id)
            && let Some(call) =
                action_call::claimed_as(&services.database, tenant, &live.state.session().id, id).await?
        {
            live.load_call(services, call).await?;
        }
        Ok(live)
    }

    /// Only a model's call needs more of it than its end.
    pub async fn load_transcript(&mut self, services: &Services) -> Result<()> {
        let (state, missing) = (&self.state, self.state.entries_not_loaded());
        if !missing.is_empty() {
            let start =
                transcript::entries(&services.database, &state.tenant, &state.session().id, missing).await?;
            self.state.transcript.splice(..0, start);
        }
        Ok(())
    }

    /// As `refresh`, for when evidence may lie further back than the latest calls.
    pub(super) async fn refresh_in_full(&mut self, services: &Services) -> Result<()> {
        (self.reads_all_evidence, self.history_of) = (true, None);
        self.refresh(services).await
    }

    /// Adds a call of a Run that has ended, and any that it undoes, for a late outcome.
    pub async fn load_call(&mut self, services: &Services, id: String) -> Result<()> {
        let (state, mut wanted) = (&mut self.state, Some(id));
        while let Some(id) = wanted.take().filter(|id| state.calls.iter().all(|call| call.id != *id)) {
            let call =
                action_call::in_session(&services.database, &state.tenant, &state.session().id, &id).await?;
            wanted.clone_from(&call.compensates);
            state.calls.push(call);
        }
        Ok(())
    }

    /// Brings the state's time and history up to date for the active Run. Most deployments need no
    /// query for this.
    pub async fn refresh(&mut self, services: &Services) -> Result<()> {
        self.forget_settled(services).await?;
        if let Some(active) = self.state.active() {
            let (run, principal, is_first) = (
                active.run.id.clone(),
                active.run.requester.clone(),
                active.progress.position == 1 && !self.state.session().gateway,
            );
            // An undo rests on what was read before the call that it undoes.
            let is_undo = active.run.compensation.is_some();
            self.load_allowance(services, &principal).await?;
            let (state, database) = (&self.state, &services.database);
            let setup = &state.surroundings.setup;
            let across_sessions = setup.policy.names("principal_calls");
            let all = across_sessions || setup.policy.names("calls");
            let needed = !is_first && self.history_of.as_ref() != Some(&run);
            if needed {
                let depth = match () {
                    () if all => Depth::Everything,
                    () if is_undo || self.reads_all_evidence => Depth::AllEvidence,
                    () => Depth::LatestEvidence,
                };
                let (calls, has_gaps) = earlier::load(
                    database,
                    &state.tenant,
                    (state.session(), state.open_runs()),
                    setup,
                    depth,
                )
                .await?;
                (self.state.history.earlier, self.state.history.has_gaps) = (calls, has_gaps);
            }
            self.history_of = Some(run);
            let state = &mut self.state;
            if state.surroundings.setup.is_under_source_policy() {
                state.history.sources =
                    Some(crate::store::policy::source_policy::get(database, &state.tenant).await?);
            }
            if state.surroundings.setup.policy.takes_standing() {
                state.history.standing =
                    standing::in_force(database, &state.tenant, state.session(), &principal).await?;
            }
            if state.record.has_kin() && state.surroundings.setup.policy.names("calls") {
                let version = total::version(database, &state.tenant, state.session().conversation()).await?;
                state.history.kin = action_call::kin(database, &state.tenant, state.session()).await?;
                state.history.kin_total = Some(version);
            }
            if across_sessions && self.state.record.replay().is_none() {
                let (state, since) =
                    (&self.state, self.clock.now() - chrono::Duration::days(limits::PRINCIPAL_CALLS_DAYS));
                let session = state.session();
                let version =
                    total::version(database, &state.tenant, &format!("{}{principal}", session.deployment))
                        .await?;
                self.state.history.elsewhere = action_call::elsewhere(
                    database,
                    &state.tenant,
                    &session.deployment,
                    &principal,
                    &session.id,
                    since,
                )
                .await?;
                self.state.history.elsewhere_total = Some((principal, version));
            }
        }
        (self.state.now, self.state.read_at) = (self.clock.now(), self.clock.read_at);
        Ok(())
    }

    /// Children and parents copy each other's doubts, and a settlement reaches only the call's own Session.
    async fn forget_settled(&mut self, services: &Services) -> Result<()> {
        let SessionState { record, calls, tenant, .. } = &mut self.state;
        let is_copy =
            |lost: &UnknownOutcome| lost.arguments.is_none() && calls.iter().all(|call| call.id != lost.call);
        let copies: Vec<_> = record
            .unknown_outcomes
            .iter()
            .filter(|lost| is_copy(lost))
            .map(|lost| lost.call.as_str())
            .collect();
        if record.has_kin() && !copies.is_empty() {
            let unsettled = unsettled::among(&services.database, tenant, copies).await?;
            record.unknown_outcomes.retain(|lost| !is_copy(lost) || unsettled.contains(&lost.call));
        }
        Ok(())
    }

    pub async fn load_allowance(&mut self, services: &Services, principal: &Principal) -> Result<()> {
        let (SessionState { tenant, record, surroundings, history, .. }, database) =
            (&mut self.state, &services.database);
        let deployment @ Deployment { limits, .. } = &surroundings.setup.deployment;
        let mut spent = match surroundings.has_budget {
            true => budget::get(database, tenant).await?.spent(),
            false => None,
        };
        if spent.is_none() && limits.has_budgets() {
            let (today, this_month) = budget::used_in(database, tenant, deployment, principal).await?;
            // A cap that is meant for one customer would stop a whole evaluation.
            spent = limits.spent(Some(today).filter(|_| record.replay().is_none()), this_month);
        }
        history.allowance = Allowance { spent, run_actions: None };
        Ok(())
    }

    pub fn is_answering(&self, lease: &Lease) -> bool {
        self.state.tenant == lease.tenant
            && self.state.active().is_some_and(|active| active.run.id == lease.id)
    }

    /// The job change that makes a worker pick the active Run up, if it has new work.
    pub fn wake(&self) -> Option<JobChange> {
        let active = self.state.active().filter(|_| self.state.changes.wake)?;
        Some(JobChange::Wake { id: active.run.id.clone(), due_at: None })
    }

    /// Commits, sending the same change again for up to `patience` if no answer comes.
    pub(super) async fn commit(
        &mut self,
        services: &Services,
        terms: &Terms<'_>,
        patience: Duration,
    ) -> Result<Verdict> {
        let commit = Commit::new(&self.state, terms, services.lease);
        let mut verdict = persist(patience, || commit.send(&services.database)).await?;
        if let Verdict::Committed(clock, ref mut credentials) = verdict {
            (self.clock, self.credentials) = (clock, std::mem::take(credentials));
            let state = &self.state;
            // A job that is due later is found by the workers' own poll.
            let is_soon = |at: DateTime| at < clock.read_at + 2 * limits::POLL_INTERVAL;
            let leaves_work = !state.changes.errands.is_empty()
                || !state.changes.spawned.is_empty()
                || state.surroundings.has_webhooks && state.has_notices();
            match &terms.job {
                Some(JobChange::Wake { id, due_at }) if due_at.is_none_or(is_soon) => {
                    services.signals.run_due(services.slots.has_room_for(&state.tenant), &state.tenant, id)
                }
                _ if terms.release_until.is_some_and(is_soon) || leaves_work => services.announce_job(),
                Some(JobChange::Wake { .. }) => services.signals.job_due_later(),
                _ => {}
            }
            let offered =
                state.calls.iter().filter(|call| call.is_offered() && state.changes.calls.contains(&call.id));
            for Offer { pool, skill, deployment, is_read, .. } in offered.filter_map(Offer::of) {
                services.signals.call_ready(Ready::new(&state.tenant, pool, skill, deployment, is_read));
            }
            if !state.changes.events.is_empty() {
                services.metrics.count_events(&state.changes.events);
                services.traces.record(state);
                let changed = state.runs.iter().filter(|record| state.changes.runs.contains(&record.run.id));
                let progress = Progress {
                    seq: state.session().last_seq,
                    runs: changed.map(|record| record.run.clone()).collect(),
                };
                services.signals.session_changed(&state.session().id, progress);
            }
        }
        Ok(verdict)
    }
}

async fn surroundings(
    services: &Services,
    tenant: &TenantId,
    around: Around,
    started_at: Option<&str>,
    simulation: Option<&Simulation>,
    member: Option<&Member>,
) -> Result<Surroundings> {
    let Around { revision: published, mut profile, tenant_disabled, has_budget, has_webhooks, .. } = around;
    let unpublished = simulation.and_then(|simulation| simulation.revision.as_deref());
    let (database, current) = (&services.database, unpublished.unwrap_or(&published));
    let setup = services.setups.get(database, tenant, current, simulation, member).await?;
    let offered =
        services.setups.get(database, tenant, started_at.unwrap_or(current), simulation, member).await?;
    if setup.unsaved_profile.is_some() {
        profile.clone_from(&setup.unsaved_profile);
    } else if member.is_some() || unpublished.is_some() {
        profile = profile::find(database, tenant, &setup.profile_key).await?;
    }
    Ok(Surroundings {
        published,
        setup,
        offered,
        profile,
        tenant_disabled,
        restored_at: services.restores.last(),
        has_budget,
        has_webhooks,
        send_window: limits::SEND_WINDOW.min(services.lease),
        lease: services.lease,
        time_left: None,
    })
}
