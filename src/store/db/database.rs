//! The one way that statements are sent.
//!
//! Statements are unnamed and carry their parameter types: each takes one round trip, and works
//! through a transaction-mode pooler.

use std::future::Future;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{FromSql, FromSqlOwned, ToSql, Type};
use tokio_postgres::{Client, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::batch::Batchers;
use super::clock::Moment;
use super::connection::Target;
use super::pool::{Connection, Demotion, Pool};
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

#[derive(Clone)]
pub struct Database {
    pub pool: Arc<Pool>,
    tls: MakeRustlsConnect,
    /// How long an open transaction may wait for a lock or sit idle.
    patience: Duration,
    pub(super) batchers: Arc<Batchers>,
}

impl Database {
    pub fn new(target: &Target, connections: usize, lease: Duration) -> Result<Self> {
        Ok(Self {
            pool: Pool::new(target, connections)?.into(),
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
        self.send_on(self.pool.get().await?, sql, params).await
    }

    /// Goes ahead of the statements that are waiting for a connection.
    pub async fn rows_urgently(&self, sql: &str, params: &[&dyn Param]) -> Result<Vec<Row>> {
        Ok(self.send_on(self.pool.get_next().await?, sql, params).await?.1?)
    }

    async fn send_on(
        &self,
        connection: Connection,
        sql: &str,
        params: &[&dyn Param],
    ) -> Result<(Moment, Result<Vec<Row>, tokio_postgres::Error>)> {
        let sent = Moment::now();
        match within_time(query(connection.client(), sql, params)).await {
            Ok(answer) => Ok((sent, self.pool.demotion.watch(answer))),
            Err(silence) => {
                // Whatever it is stuck on, the next statement must not queue behind it, nor pile up beside it.
                let (token, tls) = (connection.client().cancel_token(), self.tls.clone());
                tokio::spawn(within_time(async move { token.cancel_query(tls).await }));
                connection.close();
                Err(silence)
            }
        }
    }

    pub async fn begin(&self) -> Result<Transaction> {
        let transaction = Transaction(Some(self.pool.get().await?), self.pool.demotion.clone());
        let patience = self.patience.as_millis();
        let begin = format!(
            "BEGIN; SET LOCAL lock_timeout = {patience}; SET LOCAL idle_in_transaction_session_timeout = {patience}"
        );
        within_time(transaction.client()?.batch_execute(&begin)).await??;
        Ok(transaction)
    }

    pub async fn check_writable(&self) -> Result<()> {
        // The second try is on a new connection, which may reach a new primary.
        for _ in 0..2 {
            if self.value(IS_READ_ONLY, &[]).await? == Some(false) {
                return Ok(());
            }
            self.pool.demotion.note();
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
pub struct Transaction(Option<Connection>, Demotion);

impl Transaction {
    fn client(&self) -> Result<&Client> {
        self.0.as_ref().map(Connection::client).ok_or_else(|| Error::internal("the transaction has ended"))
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
                if !matches!(within_time(connection.client().batch_execute("ROLLBACK")).await, Ok(Ok(()))) {
                    connection.close();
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
