//! Carries one Run forward: do a step, record it, commit, and take the next.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::worker::Shift;
use super::{dispatch, late, turn};
use crate::domain::common::error::{Error, ErrorKind, Result};
use crate::domain::common::limits;
use crate::domain::policy::budget::Charge;
use crate::domain::session::state::{SessionState, Step};
use crate::service::common::retry::Backoff;
use crate::service::session::commit::{Ended, Patience, Transition, commit};
use crate::service::session::live::Live;
use crate::service::session::write_off::write_off;
use crate::store::policy::usage;
use crate::store::session::commit::Terms;
use crate::store::session::session::Locator;

/// What a step found out. It may be applied again, to a fresh state, if the first commit is sent back.
pub type Finding = Box<dyn Fn(&mut SessionState) + Send + Sync>;

pub fn nothing() -> Finding {
    Box::new(|_| {})
}

/// `loaded` may be from just before the claim.
pub async fn resume(shift: &Shift, losses: i32, mut loaded: Option<Live>) -> Result<()> {
    if losses > 0 {
        loaded = match shift.load(Locator::Run(&shift.lease.id)).await {
            Err(error) if losses >= limits::JOB_LOSSES && error.kind != ErrorKind::Unavailable => {
                tracing::error!(%error, "a Session cannot be loaded, so its Runs are ended");
                return write_off(&shift.services, &shift.lease).await;
            }
            loaded => loaded?,
        };
        if loaded.as_ref().is_some_and(|live| losses >= live.state.bearable_losses()) {
            let id = shift.lease.id.clone();
            let finding: Finding = Box::new(move |state| state.abandon(&id));
            return Record { shift, finding, reads: Reads::Nothing }.commit(loaded).await.map(drop);
        }
        // After an outage the last worker may be alive, with an answer that it has yet to record.
        if loaded.as_ref().is_some_and(|live| live.state.has_overdue_change()) {
            tokio::time::sleep(limits::POLL_INTERVAL).await;
        }
    }
    match (Record { shift, finding: nothing(), reads: Reads::History }).commit(loaded).await? {
        Some((live, step)) => carry_on(shift, live, step).await,
        None => Ok(()),
    }
}

pub async fn carry_on(shift: &Shift, mut live: Live, mut step: Step) -> Result<()> {
    loop {
        if matches!(step, Step::Turn | Step::Summarise) {
            load_transcript(shift, &mut live).await?;
        }
        let (finding, usage) = match &step {
            Step::Turn => turn::take(shift, &live).await?,
            Step::Summarise => turn::summarise(shift, &live).await?,
            Step::Send(calls) => {
                let Some(next) = send(shift, live, calls).await? else { return Ok(()) };
                (live, step) = next;
                continue;
            }
            Step::Rest(_) | Step::Done => return Ok(()),
        };
        let payer = live.state.active().zip(live.state.model()).filter(|_| usage.total_tokens > 0).map(
            |(active, model)| {
                (
                    active.run.deployment.clone(),
                    Charge { principal: active.run.requester.clone(), model: model.model.clone(), usage },
                )
            },
        );
        match (Record { shift, finding, reads: Reads::HistoryAndTranscript }.commit(Some(live)).await?, payer)
        {
            (Some(next), _) => (live, step) = next,
            // The Run is no longer ours, but the provider will bill for the answer all the same.
            (None, Some((deployment, charge))) => {
                let (database, tenant) = (&shift.services.database, &shift.lease.tenant);
                return usage::charge(database, tenant, &deployment, &charge).await;
            }
            (None, None) => return Ok(()),
        }
    }
}

async fn send(shift: &Shift, live: Live, calls: &[String]) -> Result<Option<(Live, Step)>> {
    let started = Instant::now();
    let reports: Arc<[_]> = dispatch::send(shift, &live, calls).await.into();
    let (took, sent) = (started.elapsed(), reports.clone());
    let finding: Finding = Box::new(move |state| {
        sent.iter().for_each(|report| state.record_outcome(report));
        state.record_sending_time(took);
    });
    let recorded = Record { shift, finding, reads: Reads::History }.commit(Some(live)).await;
    if !matches!(recorded, Ok(Some(_))) {
        for report in reports.iter() {
            late::record(shift, report).await?;
        }
    }
    recorded
}

/// What is read before a finding is applied.
#[derive(Clone, Copy, PartialEq)]
enum Reads {
    History,
    /// For a model's answer, which may be a summary or call for one.
    HistoryAndTranscript,
    /// For ending a Run, which admits no call. The history may be what keeps failing.
    Nothing,
}

async fn load_transcript(shift: &Shift, live: &mut Live) -> Result<()> {
    let mut backoff = Backoff::new(limits::COMMIT_RETRY_TIME);
    while let Err(error) = live.load_transcript(&shift.services).await {
        backoff.after(error).await?;
    }
    Ok(())
}

/// A finding, together with the start of the next step.
struct Record<'a> {
    shift: &'a Shift,
    finding: Finding,
    reads: Reads,
}

impl Record<'_> {
    /// None if the Run is no longer ours.
    async fn commit(self, held: Option<Live>) -> Result<Option<(Live, Step)>> {
        match commit(&self.shift.services, &self, held).await? {
            Ended::Committed(mut live, step) => {
                live.state.committed();
                Ok(Some((*live, step)))
            }
            Ended::Moot => Ok(None),
            Ended::Outrun => Err(Error::unavailable("a step could not be recorded in time")),
        }
    }
}

impl Transition for Record<'_> {
    type Found = Step;

    const PATIENCE: Patience = Patience::STEP;

    async fn load(&self) -> Result<Option<Live>> {
        self.shift.load(Locator::Run(&self.shift.lease.id)).await
    }

    async fn apply(&self, live: &mut Live) -> Result<Option<(Terms<'_>, Step)>> {
        let Shift { services, lease, deadline, .. } = self.shift;
        if !live.is_answering(lease) {
            return Ok(None);
        }
        let mut backoff = Backoff::new(limits::COMMIT_RETRY_TIME);
        while self.reads != Reads::Nothing
            && let Err(error) = live.refresh(services).await
        {
            backoff.after(error).await?;
        }
        if self.reads == Reads::HistoryAndTranscript {
            load_transcript(self.shift, live).await?;
        }
        (self.finding)(&mut live.state);
        live.state.surroundings.time_left = deadline.is_spare.then(|| deadline.cap(Duration::MAX));
        let step = live.state.advance(&lease.id, !deadline.stop.is_cancelled());
        let release_until = if let Step::Rest(until) = step { Some(until) } else { None };
        Ok(Some((Terms { fence: Some(lease), release_until, job: live.wake(), idempotency: None }, step)))
    }
}
