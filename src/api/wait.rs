//! `?wait`: holds an answer, without holding a database connection.

use std::time::Duration;

use serde::Deserialize;
use tokio::time::Instant;
use utoipa::{IntoParams, ToSchema};

use super::ApiState;
use crate::domain::error::{Result, require};
use crate::domain::limits;
use crate::domain::run::{Run, RunStatus};
use crate::service::command::Done;
use crate::service::run::RunAt;
use crate::store::run;
use crate::store::signals::{Progress, Watch};

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    Ended,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Wait {
    /// Seconds to hold the answer until the Run is waiting, is queued behind another, or has ended.
    #[param(maximum = 120)]
    wait: Option<u32>,
    /// With `ended`, waits through parking and queueing too.
    #[param(inline)]
    until: Option<Until>,
}

tokio::task_local! {
    static ANSWER_BY: Instant;
}

/// Handles a request for a host that takes only a whole answer, and takes it by this time.
pub async fn answer_by<T>(time: Instant, handling: impl Future<Output = T>) -> T {
    ANSWER_BY.scope(time, handling).await
}

pub fn host_deadline() -> Option<Instant> {
    ANSWER_BY.try_get().ok()
}

pub fn deadline(wait: Option<u32>) -> Result<Instant> {
    let seconds = wait.unwrap_or(0);
    require!(seconds <= limits::WAIT_SECONDS, "`wait` must be at most {} seconds.", limits::WAIT_SECONDS);
    let asked = Instant::now() + Duration::from_secs(seconds.into());
    Ok(host_deadline().map_or(asked, |latest| asked.min(latest)))
}

/// Waits for the Session to pass `seq`. None if time runs out or the process is stopping.
pub async fn next_change(api: &ApiState, watch: &mut Watch, seq: i64, deadline: Instant) -> Option<Progress> {
    api.stopping.run_until_cancelled(tokio::time::timeout_at(deadline, watch.past(seq))).await?.ok()
}

impl Wait {
    /// Call before making a change, so that a bad `wait` refuses the whole request.
    pub fn start(self) -> Result<Waiter> {
        Ok(Waiter { deadline: deadline(self.wait)?, until_ended: self.until == Some(Until::Ended) })
    }
}

pub struct Waiter {
    deadline: Instant,
    until_ended: bool,
}

impl Waiter {
    pub fn until_ended(time: Duration) -> Self {
        let asked = Instant::now() + time;
        Self { deadline: host_deadline().map_or(asked, |latest| asked.min(latest)), until_ended: true }
    }

    fn is_over(&self, run: &Run) -> bool {
        let parked = run.status == RunStatus::Waiting || run.blocked_by.is_some();
        run.status.has_ended() || (parked && !self.until_ended) || Instant::now() >= self.deadline
    }

    /// Never fails: the change is committed, so the Run as last seen is a true answer.
    pub async fn run(&self, api: &ApiState, tenant: &str, RunAt { mut run, watch }: RunAt) -> Run {
        if self.is_over(&run) {
            return run;
        }
        let mut stale = watch.is_none();
        let mut watch = watch.unwrap_or_else(|| api.services.signals.watch(tenant, &run.session));
        let mut seq = 0;
        loop {
            if stale {
                match run::by_ids(&api.services.database, tenant, vec![&run.id])
                    .await
                    .map(|mut found| found.pop())
                {
                    Ok(Some(fresh)) => run = fresh,
                    // Forget how far we have seen, so that the next pass reads again.
                    _ => {
                        seq = 0;
                        tokio::time::sleep(limits::BRISK_POLL_INTERVAL).await;
                    }
                }
            }
            if self.is_over(&run) {
                return run;
            }
            let Some(progress) = next_change(api, &mut watch, seq, self.deadline).await else { return run };
            let carried =
                progress.runs.iter().find(|changed| changed.id == run.id && changed.version >= run.version);
            (seq, stale) = (progress.seq, carried.is_none());
            run = carried.cloned().unwrap_or(run);
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WaitForJob {
    /// Seconds to hold the answer while a job is working on the record.
    #[param(maximum = 120)]
    pub wait: Option<u32>,
}

/// `working_on` gives the record's version, for as long as a job has it.
pub async fn for_job<T, F: Future<Output = Result<T>>>(
    api: &ApiState,
    tenant: &str,
    id: &str,
    mut done: Done<T>,
    deadline: Instant,
    working_on: fn(&T) -> Option<i32>,
    read: impl Fn() -> F,
) -> Done<T> {
    let mut watch = api.services.signals.watch(tenant, id);
    // A replay has the record as it once was.
    if done.replayed
        && let Ok(fresh) = read().await
    {
        done.value = fresh;
    }
    while let Some(version) =
        working_on(&done.value).filter(|_| Instant::now() < deadline && !api.stopping.is_cancelled())
    {
        let next_poll = Instant::now() + api.services.signals.poll_interval();
        next_change(api, &mut watch, version.into(), deadline.min(next_poll)).await;
        let Ok(fresh) = read().await else { break };
        done.value = fresh;
    }
    done
}
