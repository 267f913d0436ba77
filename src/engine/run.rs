//! Carries one Run forward: do a step, record it, commit, and take the next.

use std::time::Instant;

use super::worker::Shift;
use super::{dispatch, turn};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::limits;
use crate::domain::state::{SessionState, Step};
use crate::service::live::{Live, persist};
use crate::store::commit::{Terms, Verdict};
use crate::store::session::Locator;
use crate::store::{budget, job};

/// What a step found out. It may be applied again, to a fresh state, if the first commit is sent back.
pub type Finding = Box<dyn Fn(&mut SessionState) + Send + Sync>;

pub fn nothing() -> Finding {
    Box::new(|_| {})
}

/// `loaded` may be from just before the claim. If it is stale, the first commit is sent back.
pub async fn resume(shift: &Shift, losses: i32, loaded: Option<Live>) -> Result<()> {
    let mut live = match loaded {
        Some(live) => live,
        None => load(shift).await?,
    };
    if losses >= limits::JOB_LOSSES {
        let id = shift.lease.id.clone();
        let abandon: Finding = Box::new(move |state| state.abandon(&id));
        return record(shift, &mut live, &abandon, Reads::Nothing).await.map(drop);
    }
    match record(shift, &mut live, &nothing(), Reads::History).await? {
        Some(step) => carry_on(shift, live, step).await,
        None => Ok(()),
    }
}

pub async fn carry_on(shift: &Shift, mut live: Live, mut step: Step) -> Result<()> {
    loop {
        let (finding, tokens) = match &step {
            Step::Turn => turn::take(shift, &live.state).await?,
            Step::Summarise => turn::summarise(shift, &live.state).await?,
            Step::Send(calls) => (dispatch::send(shift, &live, calls).await, 0),
            Step::Rest(_) | Step::Done => return Ok(()),
        };
        let payer = live
            .state
            .active()
            .filter(|_| tokens > 0)
            .map(|active| (active.run.deployment.clone(), active.run.requester.clone()));
        match (record(shift, &mut live, &finding, Reads::History).await?, payer) {
            (Some(next), _) => step = next,
            // The Run is no longer ours, but the provider will bill for the answer all the same.
            (None, Some((deployment, requester))) => {
                let (database, tenant) = (&shift.services.database, &shift.lease.tenant);
                return budget::charge(database, tenant, &deployment, &requester, tokens).await;
            }
            (None, None) => return Ok(()),
        }
    }
}

async fn load(shift: &Shift) -> Result<Live> {
    let lease = &shift.lease;
    let live = persist(limits::COMMIT_RETRY_TIME, || {
        Live::load(&shift.services, &lease.tenant, Locator::Run(&lease.id))
    })
    .await?;
    if live.is_none() {
        job::delete(&shift.services.database, lease).await?;
    }
    live.ok_or_else(|| Error::internal("the job's Run is gone"))
}

/// What is read before a finding is applied.
#[derive(Clone, Copy, PartialEq)]
enum Reads {
    History,
    /// For ending a Run, which admits no call. The history may be what keeps failing.
    Nothing,
}

/// Commits a finding together with the start of the next step. None if the Run is no longer ours.
async fn record(shift: &Shift, live: &mut Live, finding: &Finding, reads: Reads) -> Result<Option<Step>> {
    let (services, lease, started) = (&*shift.services, &shift.lease, Instant::now());
    // What a call did must be recorded if it possibly can be, so conflicts are bounded by time alone.
    while started.elapsed() < limits::COMMIT_RETRY_TIME {
        if !live.is_answering(lease) {
            return Ok(None);
        }
        let refreshed = if reads == Reads::History { live.refresh(services).await } else { Ok(()) };
        match refreshed {
            Err(error) if error.kind == ErrorKind::Unavailable => {
                tokio::time::sleep(limits::BRISK_POLL_INTERVAL).await;
                continue;
            }
            refreshed => refreshed?,
        }
        finding(&mut live.state);
        let step = live.state.advance(&lease.id, !shift.deadline.stop.is_cancelled());
        let release_until = if let Step::Rest(until) = step { Some(until) } else { None };
        let terms = Terms { fence: Some(lease), release_until, job: live.wake(), idempotency: None };
        let patience = limits::COMMIT_RETRY_TIME.saturating_sub(started.elapsed());
        match live.commit(services, &terms, patience).await? {
            Verdict::Committed(_) => {
                live.state.committed();
                return Ok(Some(step));
            }
            Verdict::Moved => *live = load(shift).await?,
            _ => return Ok(None),
        }
    }
    Err(Error::unavailable("a step could not be recorded in time"))
}
