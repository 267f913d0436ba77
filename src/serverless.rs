//! The API and the worker for a host that runs code only while it handles an invocation.
//!
//! This exists for `countersign-lambda`. Settings come from the same variables as for `serve`.

use std::time::{Duration, SystemTime};

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tower_service::Service;

use crate::api::{answer_by, refuse};
use crate::domain::access::caller::Role;
use crate::domain::access::identity::Principal;
use crate::domain::access::identity::TenantId;
use crate::domain::access::key::NewKey;
use crate::domain::common::{error, limits};
use crate::engine::{Deadline, ESSENTIAL_JOBS};
use crate::outbound::vault::MasterKey;
pub use crate::server::block_on;
use crate::server::migrate;
use crate::server::{Host, ProcessRole, Server};
use crate::service::access::{key, master_key, operator};
use crate::service::common::retry::persist;
use crate::settings::Settings;
use crate::store::access::sealed;
use crate::store::db::connection::Target;
use crate::store::db::restore;
use crate::store::queue::job;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl From<error::Error> for Error {
    fn from(error: error::Error) -> Self {
        Self(error.message)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Function {
    Api,
    Worker,
}

/// What only an operator may do. No HTTP route leads to one.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub struct Command(Action);

#[derive(Debug, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
enum Action {
    Migrate {},
    CreateKey {
        tenant: TenantId,
        principal: Principal,
        roles: Vec<Role>,
        #[serde(default)]
        pools: Vec<String>,
    },
    DisableTenant {
        tenant: TenantId,
    },
    EnableTenant {
        tenant: TenantId,
    },
    DeleteTenant {
        tenant: TenantId,
    },
    Restored {},
    CountSecrets {},
    ForgetMasterKey {
        fingerprint: String,
    },
}

impl Command {
    /// `database_url` should be a direct connection, where there is one.
    pub async fn run(self, database_url: &str) -> Result<Value, Error> {
        let target = target(database_url)?;
        let database = crate::store::db::database::Database::new(&target, 1, limits::STATEMENT_TIME)?;
        persist(limits::DATABASE_RESUME_TIME, || database.now()).await?;
        let disable = async |name: &str, disabled| {
            operator::set_disabled(&database, &TenantId::new(name), disabled).await?;
            Ok(json!({"tenant": name, "disabled": disabled}))
        };
        match self.0 {
            Action::Migrate {} => Ok(migrate(&target).await.map(|()| json!({"migrated": true}))?),
            Action::CreateKey { tenant, principal, roles, pools } => Ok(json!(
                key::bootstrap(&database, &tenant, NewKey { principal, roles, pools, ..NewKey::default() })
                    .await?
            )),
            Action::DisableTenant { tenant } => disable(&tenant, true).await,
            Action::EnableTenant { tenant } => disable(&tenant, false).await,
            Action::DeleteTenant { tenant } => {
                Ok(operator::delete_tenant(&database, &tenant).await.map(|()| json!({"deleted": tenant}))?)
            }
            Action::Restored {} => {
                Ok(restore::declare(&database).await.map(|()| json!({"restored": true}))?)
            }
            Action::CountSecrets {} => Ok(sealed::census(&database)
                .await?
                .into_iter()
                .map(|(key, count)| (hex::encode(key), count))
                .collect()),
            Action::ForgetMasterKey { fingerprint } => {
                Ok(json!({"deleted": master_key::forget(&database, &fingerprint).await?}))
            }
        }
    }
}

fn target(url: &str) -> Result<Target, Error> {
    Target::parse(url.trim()).map_err(|error| Error(format!("the database URL cannot be used: {error}")))
}

/// One execution environment. It handles one invocation at a time, and may be frozen between them.
pub struct Instance {
    server: Server,
    /// Whether the database sleeps when it has no connections.
    sleeps: bool,
    /// Set once the master key is known to open every secret.
    key_checked: OnceCell<()>,
}

impl Instance {
    pub fn new(
        function: Function,
        database_url: &str,
        master_key: &str,
        sleeps: bool,
    ) -> Result<Self, Error> {
        let master_key = MasterKey::parse(master_key)
            .ok_or_else(|| Error("the master key must be 32 bytes in base64".into()))?;
        let database = target(database_url)?;
        let config = Settings::from_environment().and_then(|settings| settings.config(database, master_key));
        let mut config = config.map_err(|error| Error(format!("{error:#}")))?;
        let (role, connections) = match function {
            Function::Api => (ProcessRole::Api, limits::FUNCTION_API_CONNECTIONS),
            Function::Worker => (ProcessRole::Worker, limits::FUNCTION_WORKER_CONNECTIONS),
        };
        (config.host, config.role) = (Host::Function, role);
        config.database_connections.get_or_insert(connections);
        let server = Server::new(config)?;
        // Waiting requests learn of changes from this. It does nothing while none waits.
        let services = server.services.clone();
        tokio::spawn(async move { services.signals.poll_sessions(&services.database).await });
        Ok(Self { server, sleeps, key_checked: OnceCell::new() })
    }

    /// Answers before `deadline`. `wake` starts a worker, and has been awaited before this returns.
    pub async fn respond<F: Future<Output = ()>>(
        &self,
        request: Request,
        deadline: SystemTime,
        wake: impl Fn() -> F,
    ) -> Response {
        let by = Instant::now() + time_left(deadline).min(limits::FUNCTION_WAIT);
        self.thaw(by).await;
        if let Err(error) = self.check_master_key().await {
            self.settle();
            // The caller may have no key, so only the log has the cause.
            tracing::error!(%error, "refusing requests");
            let refusal =
                error::Error::unavailable("This server has the wrong master key. Its log says more.");
            return refuse(&self.server.services, request.headers(), refusal);
        }
        let (mut router, headers) = (self.server.router.clone(), request.headers().clone());
        let handling = tokio::spawn(answer_by(by, async move { router.call(request).await }));
        let handled = self.with_wakes(handling, wake).await;
        self.settle();
        handled.map_or_else(
            |_| {
                refuse(
                    &self.server.services,
                    &headers,
                    error::Error::internal(error::ErrorKind::Internal.meaning()),
                )
            },
            IntoResponse::into_response,
        )
    }

    /// Runs due jobs, and stops before `deadline`. `wake` starts another worker, to hand work over to.
    ///
    /// Returns how long until a worker is next needed, housekeeping aside.
    pub async fn drain<F: Future<Output = ()>>(
        &self,
        deadline: SystemTime,
        wake: impl Fn() -> F,
    ) -> Result<Option<Duration>, Error> {
        let (services, started, whole) = (&self.server.services, Instant::now(), time_left(deadline));
        // The longest step then fits in an invocation of Lambda's longest. In a shorter one, steps get two thirds of it.
        let stop_at = started
            + whole
                .saturating_sub(limits::MODEL_TIME.max(Duration::from_secs(limits::ACTION_SECONDS.into())))
                .max(whole / 3);
        let deadline =
            Deadline { stop: CancellationToken::new(), at: Some(started + whole), is_spare: false };
        self.thaw(stop_at).await;
        self.check_master_key().await.inspect_err(|_| self.settle())?;
        services.signals.hand_over(false);
        let timer = async {
            if Instant::now() < stop_at {
                tokio::time::sleep_until(stop_at).await;
            }
            services.signals.hand_over(true);
            deadline.stop.cancel();
            std::future::pending().await
        };
        let working = async {
            loop {
                self.work(&deadline, started + whole - whole / 10).await;
                let next = job::next_needed(&services.database, ESSENTIAL_JOBS.to_vec()).await?;
                // A short backoff is cheaper to sit out than to schedule.
                match next.filter(|wait| *wait <= limits::FUNCTION_LINGER) {
                    Some(_) if deadline.stop.is_cancelled() => services.announce_job(),
                    Some(wait) => {
                        tokio::time::sleep(
                            wait.clamp(limits::BRISK_POLL_INTERVAL / 10, limits::POLL_INTERVAL),
                        )
                        .await;
                        continue;
                    }
                    None => {}
                }
                return Ok(next);
            }
        };
        let drained = self
            .with_wakes(
                async {
                    tokio::select! { biased; never = timer => never, drained = working => drained }
                },
                wake,
            )
            .await;
        self.settle();
        drained
    }

    /// A long step can keep an invocation going well after it has stopped taking work. If the function is
    /// then at its concurrency, no other can start, so this one takes what is overdue until `last_start`.
    async fn work(&self, deadline: &Deadline, last_start: Instant) {
        let (Server { worker, services, .. }, finished) = (&self.server, CancellationToken::new());
        let spare = Deadline { stop: CancellationToken::new(), at: deadline.at, is_spare: true };
        let own = async {
            worker.drain(deadline).await;
            finished.cancel();
        };
        let others = async {
            while finished.run_until_cancelled(tokio::time::sleep(limits::POLL_INTERVAL)).await.is_some() {
                let is_overdue =
                    job::has_overdue(&services.database, ESSENTIAL_JOBS.to_vec(), limits::OVERDUE_TIME);
                if deadline.stop.is_cancelled() && is_overdue.await.unwrap_or(false) {
                    worker.drain(&spare).await;
                }
            }
        };
        let timer = async {
            tokio::time::sleep_until(last_start).await;
            spare.stop.cancel();
            std::future::pending().await
        };
        tokio::select! { never = timer => never, _ = async { tokio::join!(own, others) } => {} }
    }

    /// Wakes a worker as soon as `work` asks for one, so that it runs while a request waits.
    async fn with_wakes<T, F: Future<Output = ()>>(
        &self,
        work: impl Future<Output = T>,
        wake: impl Fn() -> F,
    ) -> T {
        let (signals, done) = (&self.server.services.signals, CancellationToken::new());
        let working = async {
            let _ending = done.drop_guard_ref();
            work.await
        };
        let waking = async {
            loop {
                tokio::select! {
                    biased;
                    () = signals.worker_wanted.notified() => wake().await,
                    () = done.cancelled() => return,
                }
            }
        };
        tokio::join!(working, waking).0
    }

    /// Connections may have died unnoticed while the process was frozen.
    async fn thaw(&self, by: Instant) {
        let database = &self.server.services.database;

        if self.sleeps {
            // If it does not resume in time, the first statement says so.
            let patience = by
                .saturating_duration_since(Instant::now())
                .saturating_sub(limits::DATABASE_CONNECT_TIME * 2);
            persist(patience, || database.now()).await.ok();
        } else {
            database.pool.drop_dead_connections().await;
        }
    }

    /// Not done at start-up, when the database may be asleep, or waiting for this function to migrate it.
    async fn check_master_key(&self) -> error::Result<()> {
        let services = &self.server.services;
        match self
            .key_checked
            .get_or_try_init(|| master_key::check(&services.database, &services.vault))
            .await
        {
            Err(wrong) if wrong.kind == error::ErrorKind::StateConflict => Err(wrong),
            _ => Ok(()),
        }
    }

    fn settle(&self) {
        self.server.services.traces.flush();
        if self.sleeps {
            self.server.services.database.pool.close_connections();
        }
    }
}

/// Keeps some time back, for recording outcomes and answering.
fn time_left(deadline: SystemTime) -> Duration {
    let left = deadline.duration_since(SystemTime::now()).unwrap_or_default();
    left - (left / 5).min(limits::STATEMENT_TIME * 2)
}
