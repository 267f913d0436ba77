//! A process's connections, and the line for them.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use deadpool_postgres::{Hook, HookError, Manager, Object, PoolError, Runtime};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;

use super::connection::Target;
use super::database::cause;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::limits;

pub struct Pool {
    connections: deadpool_postgres::Pool,
    pub(super) demotion: Demotion,
    /// One for each connection. The line forms here, so that what skips it gets the next that is free.
    turns: Arc<Semaphore>,
    /// Cloned by each that is in line.
    ticket: Arc<()>,
}

pub(super) struct Connection {
    object: Object,
    _turn: Option<OwnedSemaphorePermit>,
}

impl Connection {
    pub fn client(&self) -> &Client {
        &self.object
    }

    pub fn close(self) {
        drop(Object::take(self.object));
    }
}

impl Pool {
    pub(super) fn new(target: &Target, size: usize) -> Result<Self> {
        let demotion = Demotion::default();
        let connections =
            deadpool_postgres::Pool::builder(Manager::new(target.config.clone(), target.tls.clone()))
                .max_size(size)
                // The connection used last has its plans ready.
                .queue_mode(deadpool::managed::QueueMode::Lifo)
                .wait_timeout(Some(limits::DATABASE_CONNECT_TIME))
                .create_timeout(Some(target.connect_time()))
                .pre_recycle(demotion.clone().hook())
                .runtime(Runtime::Tokio1)
                .build()
                .map_err(|error| Error::internal(error.to_string()))?;
        Ok(Self { connections, demotion, turns: Semaphore::new(size).into(), ticket: Arc::default() })
    }

    pub(super) async fn get(&self) -> Result<Connection> {
        let ticket = self.ticket.clone();
        let turn = timeout(limits::DATABASE_CONNECT_TIME, self.turns.clone().acquire_owned()).await;
        drop(ticket);
        let turn = turn.map_err(|_| Error::unavailable("no database connection came free in time"))?.ok();
        Ok(Connection { _turn: turn, ..self.get_next().await? })
    }

    /// Skips the line.
    pub(super) async fn get_next(&self) -> Result<Connection> {
        Ok(Connection { object: self.connections.get().await?, _turn: None })
    }

    /// How many statements are waiting for a connection.
    pub fn waiting(&self) -> usize {
        Arc::strong_count(&self.ticket) - 1
    }

    /// Opens connections for the first claim and the first request, while the rest of the process starts.
    pub async fn connect_ahead(self: Arc<Self>) {
        drop(tokio::join!(self.get(), self.get()));
    }

    pub fn close_connections(&self) {
        self.connections.retain(|_, _| false);
    }

    /// Checks every idle connection, and closes those that do not answer at once.
    pub async fn drop_dead_connections(&self) {
        let checks = (0..self.connections.status().available).map(async |_| {
            let connection = timeout(limits::CONNECTION_CHECK_TIME, self.get()).await.ok()?.ok()?;
            match timeout(limits::CONNECTION_CHECK_TIME, connection.client().batch_execute("")).await {
                Ok(Ok(())) => Some(connection),
                _ => {
                    connection.close();
                    None
                }
            }
        });
        futures_util::future::join_all(checks).await;
    }
}

/// When the server was last found to be read-only, as the old primary is after a failover.
/// No connection from before then is used again, and new ones go only to a server that takes writes.
#[derive(Clone, Default)]
pub(super) struct Demotion(Arc<Mutex<Option<Instant>>>);

impl Demotion {
    pub fn note(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }

    pub fn watch<T>(&self, answer: Result<T, tokio_postgres::Error>) -> Result<T, tokio_postgres::Error> {
        answer.inspect_err(|error| {
            if error.code() == Some(&SqlState::READ_ONLY_SQL_TRANSACTION) {
                self.note();
            }
        })
    }

    fn hook(self) -> Hook {
        Hook::sync_fn(move |_, connection| match *self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(found) if connection.created <= found => Err(HookError::message("its server was read-only")),
            _ => Ok(()),
        })
    }
}

impl From<PoolError> for Error {
    fn from(error: PoolError) -> Self {
        match error {
            PoolError::Backend(error) => Self::unavailable(cause(&error)),
            other => Self::unavailable(other.to_string()),
        }
    }
}
