//! Postgres as users have it: behind a pooler, over TLS, failing over or not installed,
//! and the transactions and locks that we ask of it.

mod batches;
mod failover;
mod pgbouncer;
mod postgres_download;
mod postgres_tls;
mod restores;
mod transactions;
