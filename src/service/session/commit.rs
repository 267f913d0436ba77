//! The one loop that changes a Session: load, apply, commit, and again if the Session moved meanwhile.

use std::time::{Duration, Instant};

use super::live::Live;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::limits;
use crate::domain::policy::counter::{Known, Totals};
use crate::domain::session::state::SessionState;
use crate::service::Services;
use crate::service::common::retry::Backoff;
use crate::store::session::call::{counter, unsettled};
use crate::store::session::commit::{Terms, Verdict};

/// A change to a Session, which may be applied more than once, each time to a fresh state.
pub trait Transition: Sync {
    /// What the applying finds out.
    type Found: Send;

    const PATIENCE: Patience;

    /// None if there is no Session to change.
    fn load(&self) -> impl Future<Output = Result<Option<Live>>> + Send;

    /// None if there turns out to be nothing to commit.
    fn apply(&self, live: &mut Live)
    -> impl Future<Output = Result<Option<(Terms<'_>, Self::Found)>>> + Send;
}

pub struct Patience {
    /// How often the change may be sent back.
    pub conflicts: u32,
    /// How long to keep trying through an outage, and if that is longer than `CONFLICT_TIME`, through those.
    pub time: Duration,
}

impl Patience {
    pub const REQUEST: Self = Self { conflicts: limits::COMMIT_CONFLICTS, time: limits::REQUEST_RETRY_TIME };
    pub const ERRAND: Self = Self { conflicts: limits::COMMIT_CONFLICTS, time: limits::COMMIT_RETRY_TIME };
    /// What a call did must be recorded if it possibly can be.
    pub const STEP: Self = Self { conflicts: u32::MAX, time: limits::COMMIT_RETRY_TIME };
}

pub enum Ended<T> {
    /// The caller calls `state.committed()` once it has read what it needs.
    Committed(Box<Live>, T),
    /// There was no Session or nothing to commit, or the lease has passed to another worker.
    Moot,
    /// The Session kept moving.
    Outrun,
}

/// Makes a transition on what `load` gives, and keeps nothing of it. None if there is no Session.
pub async fn rehearse<T, F: Future<Output = Result<Option<Live>>>>(
    services: &Services,
    load: impl Fn() -> F,
    apply: impl Fn(&mut SessionState) -> T,
) -> Result<Option<T>> {
    let (mut known, mut found) = (Known::new(), None);
    // No commit will check what counters were guessed to hold, so a second look has them read.
    for _ in 0..2 {
        let Some(mut live) = load().await? else { break };
        live.refresh_in_full(services).await?;
        live.state.history.totals = Totals::new(known.clone());
        found = Some(apply(&mut live.state));
        if !counter::read_again(&services.database, &live.state, &mut known).await? {
            break;
        }
    }
    Ok(found)
}

/// The first try uses `held`, if there is one. Should that be stale, its commit is sent back.
pub async fn commit<T: Transition>(
    services: &Services,
    transition: &T,
    mut held: Option<Live>,
) -> Result<Ended<T::Found>> {
    let (started, mut doubts, mut known) = (Instant::now(), Vec::new(), Known::new());
    let mut needs_all_evidence = false;
    let time_left = || T::PATIENCE.time.saturating_sub(started.elapsed());
    // Each conflict is another's progress, as when an agent makes many calls at once.
    let has_time = || started.elapsed() < T::PATIENCE.time.max(limits::CONFLICT_TIME);
    for _ in (0..T::PATIENCE.conflicts).take_while(|_| has_time()) {
        if held.is_none() {
            held = transition.load().await?;
        }
        let Some(mut live) = held.take() else { return Ok(Ended::Moot) };
        let mut backoff = Backoff::new(time_left());
        while needs_all_evidence && let Err(error) = live.refresh_in_full(services).await {
            backoff.after(error).await?;
        }
        live.state.history.doubts.clone_from(&doubts);
        live.state.history.totals = live
            .state
            .record
            .replay()
            .map_or_else(|| Totals::new(known.clone()), |replay| Totals::whole(replay.totals()));
        let applied = transition.apply(&mut live).await;
        if live.state.history.may_hide_evidence() {
            needs_all_evidence = true;
            continue;
        }
        // A guess is worth making only if a commit will check it, and a near miss will do.
        let is_unchecked = !matches!(applied, Ok(Some(_)));
        let must_read =
            live.state.history.totals.premises().iter().any(|one| {
                one.is_guess && (is_unchecked || one.edges.is_none() || services.miscounts.has(one))
            });
        if must_read && counter::read_again(&services.database, &live.state, &mut known).await? {
            continue;
        }
        let Some((terms, found)) = applied? else { return Ok(Ended::Moot) };
        match live.commit(services, &terms, time_left()).await? {
            Verdict::Committed(..) => return Ok(Ended::Committed(Box::new(live), found)),
            Verdict::Moved => {}
            // Hardly any call has an unsettled twin, so they are read only once the commit has found one.
            Verdict::Doubtful => doubts = unsettled::twins(&services.database, &live.state).await?,
            Verdict::Miscounted => {
                services.miscounts.note(live.state.history.totals.premises());
                counter::read_again(&services.database, &live.state, &mut known).await?;
            }
            Verdict::Restored => services.notice_restore().await?,
            Verdict::Fenced => return Ok(Ended::Moot),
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
    }
    Ok(Ended::Outrun)
}
