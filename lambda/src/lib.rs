//! What the two functions share: their secrets, and how they get a worker to run.

mod aws;

use std::time::{Duration, SystemTime};

use aws::Aws;
use countersign::serverless::{Function, Instance};
use lambda_runtime::Context;
use serde_json::json;

/// Lambda drops about the sixteenth invocation of a chain as a loop. A schedule starts a new chain.
const LONGEST_CHAIN: u64 = 12;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("set {0}")]
    Unset(&'static str),
    #[error("{service} failed: {cause}")]
    Aws { service: &'static str, cause: String },
    #[error(transparent)]
    Countersign(#[from] countersign::serverless::Error),
}

fn variable(name: &'static str) -> Result<String, Error> {
    std::env::var(name).ok().filter(|value| !value.is_empty()).ok_or(Error::Unset(name))
}

/// When the invocation will be ended.
pub fn deadline(context: &Context) -> SystemTime {
    // cargo-lambda's emulator sends the timeout where Lambda sends the time.
    const A_DAY_IN_MILLISECONDS: u64 = 86_400_000;
    if context.deadline < A_DAY_IN_MILLISECONDS {
        SystemTime::now() + Duration::from_millis(context.deadline)
    } else {
        context.deadline()
    }
}

pub struct Environment {
    pub instance: Instance,
    aws: Aws,
    worker: String,
    /// Set where the database is allowed to sleep.
    schedules: Option<aws::Schedules>,
}

impl Environment {
    pub async fn new(function: Function) -> Result<Self, Error> {
        let (url, key) =
            (variable("COUNTERSIGN_DATABASE_URL_SECRET")?, variable("COUNTERSIGN_MASTER_KEY_SECRET")?);
        let (worker, aws) = (variable("COUNTERSIGN_WORKER_FUNCTION")?, Aws::new()?);
        let schedules = match variable("COUNTERSIGN_SCHEDULE_GROUP") {
            Ok(group) => Some(aws::Schedules { group, role: variable("COUNTERSIGN_SCHEDULE_ROLE_ARN")? }),
            Err(_) => None,
        };
        let (url, key) = tokio::try_join!(aws.secret(&url), aws.secret(&key))?;
        Ok(Self {
            instance: Instance::new(function, &url, &key, schedules.is_some())?,
            aws,
            worker,
            schedules,
        })
    }

    pub async fn direct_database_url(&self) -> Result<String, Error> {
        let direct = variable("COUNTERSIGN_DIRECT_DATABASE_URL_SECRET");
        self.aws.secret(&direct.or_else(|_| variable("COUNTERSIGN_DATABASE_URL_SECRET"))?).await
    }

    /// `hops` counts the invocations that led here. The work is committed, so a failure only delays it.
    pub async fn wake_worker(&self, context: &Context, hops: u64) {
        let invoking = async {
            if hops < LONGEST_CHAIN {
                self.aws
                    .invoke(&self.worker, &json!({"hops": hops + 1}), context.xray_trace_id.as_deref())
                    .await?;
            }
            Ok(())
        };
        // Lambda may lose the invocation, and where the database sleeps there is no sweep to notice.
        let (invoked, scheduled) = tokio::join!(invoking, self.schedule_worker(Duration::ZERO));
        if let Err(error) = invoked.and(scheduled) {
            tracing::warn!(%error, "could not wake a worker");
        }
    }

    /// Does nothing where a sweep comes each minute anyway.
    pub async fn schedule_worker(&self, after: Duration) -> Result<(), Error> {
        match &self.schedules {
            Some(schedules) => self.aws.schedule(schedules, &self.worker, SystemTime::now() + after).await,
            None => Ok(()),
        }
    }
}
