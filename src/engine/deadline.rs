//! When a worker has to stop.

use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::domain::limits;

#[derive(Clone)]
pub struct Deadline {
    /// Once this fires, no new step starts and jobs are handed back.
    pub stop: CancellationToken,
    /// When steps in flight must have ended, where the host will end the process soon after.
    pub at: Option<Instant>,
}

impl Deadline {
    /// Shortens a call's timeout, so that whatever becomes of the call can still be recorded.
    pub fn cap(&self, timeout: Duration) -> Duration {
        self.at.map_or(timeout, |at| timeout.min(at.saturating_duration_since(Instant::now())))
    }

    /// Runs work that is safe to drop and repeat. None if time ran out first.
    pub async fn allow<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let out_of_time = async {
            match self.at {
                Some(at) => tokio::time::sleep_until(at).await,
                None => {
                    self.stop.cancelled().await;
                    tokio::time::sleep(limits::SHUTDOWN_TURN_TIME).await;
                }
            }
        };
        tokio::select! {
            done = work => Some(done),
            () = out_of_time => None,
        }
    }
}
