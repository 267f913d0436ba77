//! `?wait`: holds an answer, without holding a database connection.

use std::time::Duration;

use serde::Deserialize;
use tokio::time::Instant;
use utoipa::IntoParams;

use crate::api::ApiState;
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::{Result, require};
use crate::domain::common::limits;
use crate::service::common::command::Done;
use crate::store::queue::watch::{Progress, Watch};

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
    tenant: &TenantId,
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
