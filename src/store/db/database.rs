//! The pool, and the one way that statements are sent.
//!
//! Statements are unnamed and carry their parameter types: each takes one round trip, and works
//! through a transaction-mode pooler.

use std::future::Future;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use deadpool_postgres::{Hook, HookError, Manager, Object, Pool, PoolError, Runtime};
use serde::de::DeserializeOwned;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{FromSql, FromSqlOwned, ToSql, Type};
use tokio_postgres::{Client, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::batch::Batchers;
use super::clock::Moment;
use super::connection::Target;
use crate::domain::DateTime;
use crate::domain::access::identity::Principal;
use crate::domain::access::identity::TenantId;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::limits;

pub const IS_READ_ONLY: &str = "SELECT current_setting('transaction_read_only')::bool";

/// A value that knows its SQL type.
pub trait Param: Send + Sync {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type);
}

macro_rules! params {
    ($($rust:ty => $sql:ident),* $(,)?) => {$(
        impl Param for $rust {
            fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
                (self, Type::$sql)
            }
        }
    )*};
}

params! {
    &str => TEXT, String => TEXT, Option<&str> => TEXT, Option<String> => TEXT, Vec<String> => TEXT_ARRAY, Vec<&str> => TEXT_ARRAY,
    bool => BOOL, i32 => INT4, i64 => INT8, Option<i64> => INT8, f64 => FLOAT8, Vec<u8> => BYTEA,
    DateTime => TIMESTAMPTZ, serde_json::Value => JSONB,
    Vec<i64> => INT8_ARRAY, Vec<Vec<u8>> => BYTEA_ARRAY, Vec<Option<&str>> => TEXT_ARRAY, Option<Vec<String>> => TEXT_ARRAY,
}

macro_rules! identities {
    ($($name:ident),*) => {$(
        impl Param for $name {
            fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
                (&**self, Type::TEXT)
            }
        }

        impl Param for &$name {
            fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
                (*self).typed()
            }
        }

        impl<'a> FromSql<'a> for $name {
            fn from_sql(sql: &Type, raw: &'a [u8]) -> Result<Self, Box<dyn std::error::Error + Sync + Send>> {
                String::from_sql(sql, raw).map(Self::new)
            }

            fn accepts(sql: &Type) -> bool {
                <String as FromSql>::accepts(sql)
            }
        }
    )*};
}

identities!(TenantId, Principal);

/// A `record` column, read as the type that was stored in it.
pub struct Stored<T>(pub T);

impl<'a, T: DeserializeOwned> FromSql<'a> for Stored<T> {
    fn from_sql(_: &Type, raw: &'a [u8]) -> Result<Self, Box<dyn std::error::Error + Sync + Send>> {
        Ok(Self(serde_json::from_slice(raw)?))
    }

    fn accepts(sql: &Type) -> bool {
        *sql == Type::TEXT
    }
}

pub fn record<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    Ok(row.try_get::<_, Stored<T>>(column)?.0)
}

/// The pool, or an open transaction.
pub trait Sql: Sync {
    fn rows(&self, sql: &str, params: &[&dyn Param]) -> impl Future<Output = Result<Vec<Row>>> + Send;

    fn execute(&self, sql: &str, params: &[&dyn Param]) -> impl Future<Output = Result<()>> + Send {
        async { self.rows(sql, params).await.map(drop) }
    }

    fn row(&self, sql: &str, params: &[&dyn Param]) -> impl Future<Output = Result<Option<Row>>> + Send {
        async { Ok(self.rows(sql, params).await?.into_iter().next()) }
    }

    fn one(&self, sql: &str, params: &[&dyn Param]) -> impl Future<Output = Result<Row>> + Send {
        async { self.row(sql, params).await?.ok_or_else(|| Error::internal("a statement returned no row")) }
    }

    /// The first column of each row.
    fn values<T: FromSqlOwned>(
        &self,
        sql: &str,
        params: &[&dyn Param],
    ) -> impl Future<Output = Result<Vec<T>>> + Send {
        async { self.rows(sql, params).await?.iter().map(|row| Ok(row.try_get(0)?)).collect() }
    }

    fn value<T: FromSqlOwned>(
        &self,
        sql: &str,
        params: &[&dyn Param],
    ) -> impl Future<Output = Result<Option<T>>> + Send {
        async { Ok(self.values(sql, params).await?.into_iter().next()) }
    }

    fn record<T: DeserializeOwned>(
        &self,
        sql: &str,
        params: &[&dyn Param],
    ) -> impl Future<Output = Result<Option<T>>> + Send {
        async { self.row(sql, params).await?.map(|row| record(&row, 0)).transpose() }
    }

    fn records<T: DeserializeOwned>(
        &self,
        sql: &str,
        params: &[&dyn Param],
    ) -> impl Future<Output = Result<Vec<T>>> + Send {
        async { self.rows(sql, params).await?.iter().map(|row| record(row, 0)).collect() }
    }
}

/// When the server was last found to be read-only, as the old primary is after a failover.
/// No connection from before then is used again, and new ones go only to a server that takes writes.
#[derive(Clone, Default)]
struct Demotion(Arc<Mutex<Option<Instant>>>);

impl Demotion {
    fn note(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }

    fn watch<T>(&self, answer: Result<T, tokio_postgres::Error>) -> Result<T, tokio_postgres::Error> {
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

#[derive(Clone)]
pub struct Database {
    pool: Pool,
    demotion: Demotion,
    tls: MakeRustlsConnect,
    /// How long an open transaction may wait for a lock or sit idle.
    patience: Duration,
    pub(super) batchers: Arc<Batchers>,
}

impl Database {
    pub fn new(target: &Target, connections: usize, lease: Duration) -> Result<Self> {
        let demotion = Demotion::default();
        let pool = Pool::builder(Manager::new(target.config.clone(), target.tls.clone()))
            .max_size(connections)
            // The connection used last has its plans ready.
            .queue_mode(deadpool::managed::QueueMode::Lifo)
            .wait_timeout(Some(limits::DATABASE_CONNECT_TIME))
            .create_timeout(Some(target.connect_time()))
            .pre_recycle(demotion.clone().hook())
            .runtime(Runtime::Tokio1)
            .build()
            .map_err(|error| Error::internal(error.to_string()))?;
        Ok(Self {
            pool,
            demotion,
            tls: target.tls.clone(),
            batchers: Arc::default(),
            patience: (lease * 3 / 4).min(limits::STATEMENT_TIME * 3 / 4),
        })
    }

    /// Sends one statement, and says when. An error from Postgres itself is left to the caller.
    pub async fn send(
        &self,
        sql: &str,
        params: &[&dyn Param],
    ) -> Result<(Moment, Result<Vec<Row>, tokio_postgres::Error>)> {
        let connection = self.pool.get().await?;
        let sent = Moment::now();
        match within_time(query(&connection, sql, params)).await {
            Ok(answer) => Ok((sent, self.demotion.watch(answer))),
            Err(silence) => {
                // Whatever it is stuck on, the next statement must not queue behind it, nor pile up beside it.
                let (token, tls) = (connection.cancel_token(), self.tls.clone());
                tokio::spawn(within_time(async move { token.cancel_query(tls).await }));
                drop(Object::take(connection));
                Err(silence)
            }
        }
    }

    pub async fn begin(&self) -> Result<Transaction> {
        let transaction = Transaction(Some(self.pool.get().await?), self.demotion.clone());
        let patience = self.patience.as_millis();
        let begin = format!(
            "BEGIN; SET LOCAL lock_timeout = {patience}; SET LOCAL idle_in_transaction_session_timeout = {patience}"
        );
        within_time(transaction.client()?.batch_execute(&begin)).await??;
        Ok(transaction)
    }

    /// How many statements are waiting for a connection.
    pub fn waiting(&self) -> usize {
        self.pool.status().waiting
    }

    /// Opens connections for the first claim and the first request, while the rest of the process starts.
    pub async fn connect_ahead(self) {
        drop(tokio::join!(self.pool.get(), self.pool.get()));
    }

    pub fn close_connections(&self) {
        self.pool.retain(|_, _| false);
    }

    /// Checks every idle connection, and closes those that do not answer at once.
    pub async fn drop_dead_connections(&self) {
        let checks = (0..self.pool.status().available).map(async |_| {
            let connection =
                tokio::time::timeout(limits::CONNECTION_CHECK_TIME, self.pool.get()).await.ok()?.ok()?;
            match tokio::time::timeout(limits::CONNECTION_CHECK_TIME, connection.batch_execute("")).await {
                Ok(Ok(())) => Some(connection),
                _ => {
                    drop(Object::take(connection));
                    None
                }
            }
        });
        futures_util::future::join_all(checks).await;
    }

    pub async fn check_writable(&self) -> Result<()> {
        // The second try is on a new connection, which may reach a new primary.
        for _ in 0..2 {
            if self.value(IS_READ_ONLY, &[]).await? == Some(false) {
                return Ok(());
            }
            self.demotion.note();
        }
        Err(Error::unavailable("the database does not allow writes"))
    }

    pub async fn now(&self) -> Result<DateTime> {
        Ok(self.one("SELECT now()", &[]).await?.try_get(0)?)
    }
}

impl Sql for Database {
    async fn rows(&self, sql: &str, params: &[&dyn Param]) -> Result<Vec<Row>> {
        Ok(self.send(sql, params).await?.1?)
    }
}

/// Rolls back unless it is committed.
pub struct Transaction(Option<Object>, Demotion);

impl Transaction {
    fn client(&self) -> Result<&Object> {
        self.0.as_ref().ok_or_else(|| Error::internal("the transaction has ended"))
    }

    /// Makes other changes to the tenant's records of this kind wait, and returns the time.
    pub async fn lock(&self, tenant: &TenantId, noun: &str) -> Result<DateTime> {
        let query = "SELECT clock_timestamp() FROM pg_advisory_xact_lock(hashtextextended($1, 0))";
        Ok(self.one(query, &[&format!("{tenant}/{noun}")]).await?.try_get(0)?)
    }

    pub async fn commit(mut self) -> Result<()> {
        within_time(self.client()?.batch_execute("COMMIT")).await??;
        self.0 = None;
        Ok(())
    }
}

impl Sql for Transaction {
    async fn rows(&self, sql: &str, params: &[&dyn Param]) -> Result<Vec<Row>> {
        Ok(self.1.watch(within_time(query(self.client()?, sql, params)).await?)?)
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let Some(connection) = self.0.take() {
            tokio::spawn(async move {
                if !matches!(within_time(connection.batch_execute("ROLLBACK")).await, Ok(Ok(()))) {
                    drop(Object::take(connection));
                }
            });
        }
    }
}

pub(super) async fn query(
    client: &Client,
    sql: &str,
    params: &[&dyn Param],
) -> Result<Vec<Row>, tokio_postgres::Error> {
    let typed: Vec<_> = params.iter().map(|param| param.typed()).collect();
    client.query_typed(sql, &typed).await
}

async fn within_time<T>(work: impl Future<Output = T>) -> Result<T> {
    tokio::time::timeout(limits::STATEMENT_TIME, work)
        .await
        .map_err(|_| Error::unavailable("the database did not answer in time"))
}

/// An error with its sources, which is where tokio-postgres keeps the useful part.
pub fn cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(database) = error.as_db_error() else {
            let lost = error.is_closed()
                || std::error::Error::source(&error).is_some_and(|source| source.is::<std::io::Error>());
            return if lost { Self::unavailable(cause(&error)) } else { Self::internal(cause(&error)) };
        };
        // Not the detail, which can quote a whole row.
        let message = format!("{} ({})", database.message(), database.code().code());
        match database.code() {
            &SqlState::CHARACTER_NOT_IN_REPERTOIRE | &SqlState::UNTRANSLATABLE_CHARACTER => {
                Self::malformed("A name, id or filter must not contain the NUL character.")
            }
            code if ["08", "25", "40", "53", "55", "57"]
                .iter()
                .any(|class| code.code().starts_with(class)) =>
            {
                Self::unavailable(message)
            }
            _ => Self::internal(message),
        }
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
