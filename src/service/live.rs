//! A Session's state in memory, with the I/O that loads and commits it.

use std::time::{Duration, Instant};

use super::Services;
use crate::domain::access::Caller;
use crate::domain::budget::Allowance;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::limits;
use crate::domain::session::{NewSession, Simulation};
use crate::domain::state::{Changes, History, SessionState, Surroundings};
use crate::domain::team::Member;
use crate::store::clock::Clock;
use crate::store::commit::{Commit, JobChange, Terms, Verdict};
use crate::store::job::Lease;
use crate::store::session::{self, Around, JobState, Loaded, Locator};
use crate::store::signals::Progress;
use crate::store::{action_call, budget, profile};

pub struct Live {
    pub state: SessionState,
    pub clock: Clock,
    /// The active Run's job, as loaded.
    pub job: Option<JobState>,
    /// The Run whose earlier calls `state.history` holds.
    history_of: Option<String>,
}

impl Live {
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
        Ok(Self { state, clock, job: None, history_of: None })
    }

    pub async fn load(services: &Services, tenant: &str, locator: Locator<'_>) -> Result<Option<Self>> {
        let Some(loaded) = session::load(&services.database, tenant, locator).await? else { return Ok(None) };
        Self::from_loaded(services, tenant, locator, loaded).await.map(Some)
    }

    pub async fn from_loaded(
        services: &Services,
        tenant: &str,
        locator: Locator<'_>,
        loaded: Loaded,
    ) -> Result<Self> {
        let clock = loaded.around.clock;
        let active = loaded.runs.iter().find(|record| !record.run.status.has_ended());
        let started_at = active.and_then(|record| record.progress.revision.as_deref());
        let focus = match locator {
            Locator::Session(_) => None,
            Locator::Run(id) => Some(id.into()),
            Locator::Approval(id) => loaded
                .approvals
                .iter()
                .find(|approval| approval.id == id)
                .map(|approval| approval.run.clone()),
        };
        let state = SessionState {
            tenant: tenant.into(),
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
        Ok(Self { state, clock, job: loaded.job, history_of: None })
    }

    /// Brings the state's time and history up to date for the active Run. Most deployments need no
    /// query for this.
    pub async fn refresh(&mut self, services: &Services) -> Result<()> {
        if let Some(active) = self.state.active() {
            let (run, principal, is_first) = (
                active.run.id.clone(),
                active.run.requester.clone(),
                active.progress.position == 1 && !self.state.session().gateway,
            );
            self.load_allowance(services, &principal).await?;
            let (state, database) = (&self.state, &services.database);
            let (session, setup) = (state.session(), &state.surroundings.setup);
            let across_sessions = setup.policy.names("principal_calls");
            let all = across_sessions || setup.policy.names("calls");
            let needed = !is_first && self.history_of.as_ref() != Some(&run);
            if needed && (all || setup.checks_observations() || !setup.evidence_actions().is_empty()) {
                self.state.history.earlier =
                    action_call::earlier(database, &state.tenant, session, state.open_runs(), setup, all)
                        .await?;
            }
            self.history_of = Some(run);
            let state = &mut self.state;
            if state.surroundings.setup.is_under_source_policy() {
                state.history.sources =
                    Some(crate::store::source_policy::get(database, &state.tenant).await?);
            }
            if state.record.has_kin() && state.surroundings.setup.policy.names("calls") {
                state.history.kin = Some(action_call::kin(database, &state.tenant, state.session()).await?);
            }
            if across_sessions {
                let (state, since) =
                    (&self.state, self.clock.now() - chrono::Duration::days(limits::PRINCIPAL_CALLS_DAYS));
                let session = state.session();
                self.state.history.elsewhere = action_call::elsewhere(
                    database,
                    &state.tenant,
                    &session.deployment,
                    &principal,
                    &session.id,
                    since,
                )
                .await?;
                self.state.history.elsewhere_since = Some((principal, since));
            }
        }
        (self.state.now, self.state.read_at) = (self.clock.now(), self.clock.read_at);
        Ok(())
    }

    pub async fn load_allowance(&mut self, services: &Services, principal: &str) -> Result<()> {
        let (state, mut allowance) = (&self.state, Allowance::default());
        if state.surroundings.has_budget {
            allowance.tenant_tokens = budget::get(&services.database, &state.tenant).await?.left();
        }
        let deployment = &state.surroundings.setup.deployment;
        if let Some(most) = deployment.limits.principal_tokens_per_day {
            let used =
                budget::used_today(&services.database, &state.tenant, &deployment.id, principal).await?;
            allowance.principal_tokens = Some(i64::from(most) - used);
        }
        self.state.history.allowance = allowance;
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

    /// Commits, sending the same change again for up to `patience` if no answer comes. The caller
    /// calls `state.committed()` once it has read what it needs.
    pub async fn commit(
        &mut self,
        services: &Services,
        terms: &Terms<'_>,
        patience: Duration,
    ) -> Result<Verdict> {
        let commit = Commit::new(&self.state, terms, services.lease);
        let verdict = persist(patience, || commit.send(&services.database)).await?;
        if let Verdict::Committed(clock) = verdict {
            self.clock = clock;
            let state = &self.state;
            // A job that is due later is found by the workers' own poll.
            let due_soon =
                terms.release_until.is_some_and(|at| at < clock.read_at + 2 * limits::POLL_INTERVAL);
            let leaves_work = !state.changes.errands.is_empty()
                || !state.changes.spawned.is_empty()
                || state.surroundings.has_webhooks && state.has_notices();
            if let Some(JobChange::Wake { id, .. }) = &terms.job {
                services.signals.run_due(services.has_room(), &state.tenant, id);
            } else if due_soon || leaves_work {
                services.announce_job();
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
    tenant: &str,
    around: Around,
    started_at: Option<&str>,
    simulation: Option<&Simulation>,
    member: Option<&Member>,
) -> Result<Surroundings> {
    let skill = simulation.and_then(|simulation| simulation.skill.as_ref());
    let setup = services.setups.get(&services.database, tenant, &around.revision, skill, member).await?;
    let offered = services
        .setups
        .get(&services.database, tenant, started_at.unwrap_or(&around.revision), skill, member)
        .await?;
    let Around { mut profile, tenant_disabled, has_budget, has_webhooks, .. } = around;
    if member.is_some() {
        profile = profile::find(&services.database, tenant, &setup.profile_key).await?;
    }
    Ok(Surroundings {
        setup,
        offered,
        profile,
        tenant_disabled,
        has_budget,
        has_webhooks,
        send_window: limits::SEND_WINDOW.min(services.lease),
    })
}

/// Tries again while the database is unavailable, for up to `patience`.
pub async fn persist<T, F: Future<Output = Result<T>>>(
    patience: Duration,
    attempt: impl Fn() -> F,
) -> Result<T> {
    let (started, mut pause) = (Instant::now(), Duration::from_millis(5));
    loop {
        match attempt().await {
            Err(error) if error.kind == ErrorKind::Unavailable && started.elapsed() < patience => {
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(limits::POLL_INTERVAL / 2);
            }
            outcome => return outcome,
        }
    }
}
